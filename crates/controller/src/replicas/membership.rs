//! This replica's own Lease: taking it, renewing it, and evicting the replicas that no longer renew theirs.

use std::collections::VecDeque;
use std::time::Duration;

use headway_cluster::{ApiError, Fence, Term};
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use tokio::sync::watch;
use tokio::time::{Instant, sleep, sleep_until};

use super::Replicas;
use super::lease::{self, Lease, Leases};
use super::tidings::Tiding;

/// Others evict a replica whose Lease they have seen unchanged for this long. No clocks are compared.
const DURATION: Duration = Duration::from_secs(15);
/// A renewal allows writes for this long after it was sent. The rest of the duration is for those to arrive.
const TERM: Duration = Duration::from_secs(12);
pub(super) const RENEWAL: Duration = Duration::from_secs(3);
const RETRY: Duration = Duration::from_millis(500);
const LAST_RETRY: Duration = Duration::from_secs(4);
/// A stream of webhooks must not become a stream of writes.
const LEAST_GAP: Duration = Duration::from_millis(100);
pub(super) const NOTES: &str = "headway/notes";

/// What a replica's Lease tells the others.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Notes {
    /// Where its API answers, in words that only the server reads.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub address: Option<String>,
    /// How many tidings this process has had to tell.
    pub(super) count: u64,
    /// The last of them.
    pub(super) tidings: VecDeque<Tiding>,
}

/// From when this process takes its Lease until it deletes it or is evicted.
pub(super) struct Session {
    lease: Lease,
    /// None once the Lease is lost.
    terms: Mutex<Option<watch::Sender<Term>>>,
    pub fence: Fence,
    /// Since when its renewals have got through. Before, the others' may have failed for the same reason.
    unbroken_since: Mutex<Option<Instant>>,
}

fn annotations(notes: &Notes) -> Value {
    json!({NOTES: json!(notes).to_string()})
}

fn note_failure(replicas: &Replicas, error: &ApiError) {
    let reason = lease::describe_failure("this replica writes nothing, since it cannot hold its Lease", error);
    if replicas.obstacle.lock().replace(reason.clone()).as_ref() != Some(&reason) {
        tracing::error!("{reason}");
    }
}

impl Session {
    /// A Lease of this name is that of an earlier process in this place, which is certain to have ended.
    pub async fn join(replicas: &Replicas, leases: &Leases) -> Self {
        let host = std::fs::read_to_string("/proc/sys/kernel/hostname").unwrap_or_default();
        let identity = format!("{}_{}", host.trim(), lease::random_text());
        let mut pause = RETRY;
        loop {
            let (name, notes) = (replicas.roster.lock().own.clone(), replicas.notes.borrow().clone());
            let (term, now) = (Term::from_now(TERM), lease::now());
            let spec = json!({
                "holderIdentity": identity,
                "leaseDurationSeconds": DURATION.as_secs(),
                "acquireTime": now,
                "renewTime": now,
            });
            let take = async { leases.put(&name, leases.get(&name).await?.as_ref(), annotations(&notes), spec).await };
            match take.await {
                Ok(lease) => {
                    tracing::info!(lease = name, "joined the replicas");
                    replicas.obstacle.lock().take();
                    replicas.tidings.told.send_replace(notes.count);
                    let (terms, fence) = watch::channel(term);
                    let (terms, unbroken_since) = (Mutex::new(Some(terms)), Mutex::new(Some(Instant::now())));
                    return Self { lease, terms, fence: Fence(fence), unbroken_since };
                }
                Err(error) => note_failure(replicas, &error),
            }
            sleep(pause).await;
            pause = (pause * 2).min(LAST_RETRY);
        }
    }

    pub fn name(&self) -> &str {
        self.lease.name()
    }

    pub fn as_holder(&self) -> String {
        self.lease.as_holder()
    }

    /// Returns when the Lease is lost.
    pub async fn keep(&self, replicas: &Replicas, leases: &Leases) {
        tokio::select! {
            () = self.keep_renewed(replicas, leases) => {}
            () = self.keep_evicting(replicas, leases) => {}
        }
        tracing::warn!(lease = self.name(), "another replica has taken over; dropping all work, and joining anew");
        *replicas.obstacle.lock() = Some("taking a Lease anew".to_owned());
        replicas.roster.lock().has_had_company = true;
    }

    pub fn shut(&self) {
        self.terms.lock().take();
    }

    pub async fn leave(&self, leases: &Leases) {
        self.shut();
        if let Err(error) =
            leases.despite_embargo().delete_if(self.name(), json!({"uid": self.lease.metadata.uid})).await
        {
            tracing::warn!(%error, "cannot delete this replica's Lease; the others take over when it expires");
        }
    }

    async fn keep_renewed(&self, replicas: &Replicas, leases: &Leases) {
        let mut notes = replicas.notes.subscribe();
        notes.mark_changed();
        let mut due = Instant::now() + RENEWAL;
        loop {
            let has_news_for_others =
                async { while notes.changed().await.is_ok() && !replicas.roster.lock().has_others() {} };
            tokio::select! {
                () = sleep_until(due) => {}
                () = has_news_for_others => {}
            }
            let (began, term, told) = (Instant::now(), Term::from_now(TERM), notes.borrow_and_update().clone());
            let fields = [("/spec/renewTime", json!(lease::now())), ("/metadata/annotations", annotations(&told))];
            match leases.amend(&self.lease, &fields).await {
                Ok(_) => {
                    self.note_renewal(replicas, term);
                    replicas.tidings.told.send_replace(told.count);
                    due = began + RENEWAL;
                }
                Err(error) if error.code().is_some() && self.is_lost(replicas, leases).await => return,
                Err(error) => {
                    if !self.fence.is_open() {
                        note_failure(replicas, &error);
                    }
                    self.unbroken_since.lock().take_if(|_| !self.fence.is_open());
                    due = began + RETRY;
                }
            }
            sleep_until(began + LEAST_GAP).await;
        }
    }

    fn note_renewal(&self, replicas: &Replicas, term: Term) {
        let mut since = self.unbroken_since.lock();
        *since = since.filter(|_| self.fence.is_open()).or_else(|| Some(Instant::now()));
        self.terms.lock().iter().for_each(|terms| _ = terms.send_replace(term));
        if replicas.obstacle.lock().take().is_some() {
            tracing::info!("the Lease has been renewed, and work goes on");
        }
    }

    async fn is_lost(&self, replicas: &Replicas, leases: &Leases) -> bool {
        match leases.get(self.name()).await {
            Ok(Some(now)) if now.spec.holder_identity != self.lease.spec.holder_identity => {
                // Another process believes that it is in our place, and would only take the Lease back.
                replicas.set_place(&lease::random_text());
                true
            }
            Ok(now) => now.is_none_or(|now| now.metadata.uid != self.lease.metadata.uid),
            Err(_) => false,
        }
    }

    async fn keep_evicting(&self, replicas: &Replicas, leases: &Leases) {
        loop {
            sleep(if replicas.roster.lock().has_others() { RETRY } else { RENEWAL }).await;
            let since = *self.unbroken_since.lock();
            if !self.fence.is_open() || since.is_none_or(|since| since.elapsed() < DURATION) {
                continue;
            }
            let silent = replicas.roster.lock().silent_for(DURATION);
            for lease in silent {
                // This fails if it has been renewed and our watch is late.
                match leases.delete(&lease).await {
                    Ok(()) => tracing::warn!(replica = lease.spec.holder_identity, "evicted a silent replica"),
                    Err(error) if error.is_conflict() => {}
                    Err(_) => continue,
                }
                replicas.roster.lock().give_time(lease.name());
            }
        }
    }
}
