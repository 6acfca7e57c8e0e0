//! Shares the work out among the replicas, through Leases. One replica alone goes the same way.
//!
//! Each replica renews one Lease of its own (`membership`). Each share has a Lease that is not renewed: it names the
//! holder's own Lease by UID, and holds for as long as that exists (`holding`). A replica that stops renewing has its
//! Lease deleted, which frees all its shares and makes its next renewal fail. So a renewal that succeeds, however late,
//! proves that nobody else has worked on them.

mod holding;
mod lease;
mod membership;
mod report;
mod roster;
mod tenure;
mod tidings;

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use headway_cluster::follow_collection_as;
use headway_plan::shares::Share;
use parking_lot::Mutex;
use tokio::sync::{Notify, watch};
use tokio::time::timeout;

use crate::configuration::create_default_project;
use crate::context::Context;
use lease::Leases;
pub(crate) use membership::Notes;
use membership::Session;
pub(crate) use report::Contact;
use roster::Roster;
pub(crate) use tenure::Tenure;
use tidings::Tidings;
pub(crate) use tidings::{Tiding, relist, tell};

const FAREWELL_PATIENCE: Duration = Duration::from_secs(3);

pub(crate) struct Replicas {
    roster: Mutex<Roster>,
    held: Mutex<HashMap<Share, Arc<Tenure>>>,
    /// The Leases or the shares that exist have changed.
    pub changed: Notify,
    /// What this replica's Lease is to tell the others.
    pub notes: watch::Sender<Notes>,
    pub tidings: Tidings,
    /// Why this replica may not write.
    obstacle: Mutex<Option<String>>,
}

impl Default for Replicas {
    fn default() -> Self {
        let replicas = Self {
            roster: Mutex::default(),
            held: Mutex::default(),
            changed: Notify::new(),
            notes: watch::Sender::default(),
            tidings: Tidings::default(),
            obstacle: Mutex::new(Some("taking a Lease".to_owned())),
        };
        replicas.set_place(&lease::random_text());
        replicas
    }
}

impl Replicas {
    pub fn set_place(&self, place: &str) {
        self.roster.lock().own = lease::replica_name(place);
    }

    /// None unless this replica works on the share.
    pub fn tenure(&self, share: &Share) -> Option<Arc<Tenure>> {
        self.held.lock().get(share).filter(|tenure| !tenure.leaving.is_cancelled()).cloned()
    }

    /// Those that this replica works on.
    pub fn shares(&self) -> Vec<Share> {
        self.held.lock().keys().cloned().collect()
    }

    pub fn count(&self) -> usize {
        self.roster.lock().replica_count()
    }

    pub fn obstacle(&self) -> Option<String> {
        let unread =
            self.roster.lock().failure.as_ref().map(|it| lease::describe_failure("cannot read the Leases", it));
        unread.or_else(|| self.obstacle.lock().clone())
    }

    pub fn has_had_company(&self) -> bool {
        self.roster.lock().has_had_company
    }

    /// Whether another replica holds the share, and keeps the statuses of its Applications current.
    pub fn is_vouched_for(&self, share: &Share) -> bool {
        self.roster.lock().of_another(share).is_some_and(|(report, _)| report.is_settled)
    }

    /// What the replica that holds this cluster knows of it.
    pub fn contact(&self, share: &Share) -> Option<Contact> {
        self.roster.lock().of_another(share)?.0.contact.clone()
    }

    /// Where the replica that holds the share answers, unless that is this one.
    pub fn address(&self, share: &Share) -> Option<String> {
        self.roster.lock().of_another(share)?.1.address.clone()
    }

    /// Stops all work, after `grace` for the passes under way.
    async fn halt(&self, grace: Duration) {
        let tenures: Vec<_> = self.held.lock().drain().map(|(_, tenure)| tenure).collect();
        tenures.iter().for_each(|tenure| tenure.leaving.cancel());
        futures::future::join_all(tenures.iter().map(|tenure| tenure.end(grace))).await;
    }
}

/// Returns at once unless Argo CD runs. Afterwards it counts as a replica that has left, and may have been ahead of us.
async fn stand_by(context: &Context) {
    if context.standby.reason().is_some() {
        context.replicas.obstacle.lock().take();
        context.standby.until(false).await;
        context.replicas.roster.lock().has_had_company = true;
        context.catch_up().await;
        create_default_project(context).await;
    }
}

/// Returns after the controller has been told to stop, once the others are free to go on.
pub(crate) async fn run(context: Arc<Context>) {
    let (replicas, leases) = (&context.replicas, Leases::of(&context));
    let all = leases.all();
    let ours = |_: &str, name: String| lease::is_ours(&name).then_some(name);
    let follow = follow_collection_as(context.cluster.api(), &all, ours, |update| {
        let mut roster = replicas.roster.lock();
        if !roster.is_a_renewal(&update) {
            replicas.changed.notify_one();
        }
        let news = roster.take_in(update);
        drop(roster);
        news.into_iter().for_each(|tiding| tidings::hear(&context, tiding));
    });
    let take_part = async {
        // A replica that has not read everything could not work on what it is given.
        let join = async || {
            context.started.cancelled().await;
            while !replicas.roster.lock().is_listed {
                replicas.changed.notified().await;
            }
            loop {
                stand_by(&context).await;
                tokio::select! {
                    biased;
                    () = context.standby.until(true) => {}
                    session = Session::join(replicas, &leases) => return session,
                }
            }
        };
        while let Some(session) = context.stopping.run_until_cancelled(join()).await {
            let work = async {
                context.stopping.run_until_cancelled(holding::tend(&context, &leases, &session)).await;
                replicas.halt(tenure::GRACE).await;
                let _ = timeout(FAREWELL_PATIENCE, replicas.tidings.all_told()).await;
            };
            tokio::select! {
                () = work => drop(timeout(FAREWELL_PATIENCE, session.leave(&leases)).await),
                () = session.keep(replicas, &leases) => {
                    session.shut();
                    replicas.halt(Duration::ZERO).await;
                }
                () = context.standby.until(true) => {
                    session.shut();
                    replicas.halt(Duration::ZERO).await;
                    let _ = timeout(FAREWELL_PATIENCE, session.leave(&leases)).await;
                }
            }
        }
    };
    tokio::select! {
        _ = follow => {}
        () = take_part => {}
    }
}
