//! Takes and gives up shares, as the replicas and the shares come and go.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;
use std::time::Duration;

use futures::stream::FuturesUnordered;
use futures::{FutureExt, StreamExt};
use headway_cluster::ApiError;
use headway_plan::shares::{Holder, Share, Situation, Step, next_step};
use serde_json::json;
use tokio::time::{Instant, sleep};

use super::lease::{self, Lease, Leases};
use super::membership::Session;
use super::report;
use super::tenure::{GRACE, Tenure};
use crate::context::Context;
use crate::dispatch;

/// Enough for the shares of a replica that has left to wait for the same lists.
const AT_ONCE: usize = 256;
/// Before one Lease is looked at again: the watch needs a moment to show what was done.
const PAUSE: Duration = Duration::from_millis(500);

/// By the names of their Leases.
type Shares = HashMap<String, Share>;

pub(super) async fn tend(context: &Arc<Context>, leases: &Leases, session: &Session) {
    tokio::join!(keep_up(context, leases, session), report::keep_reporting(context, leases));
}

async fn keep_up(context: &Arc<Context>, leases: &Leases, session: &Session) {
    let mut clusters = context.clusters.registered.subscribe();
    let (mut visits, mut under_way) = (FuturesUnordered::new(), HashSet::new());
    let mut visited: HashMap<String, Instant> = HashMap::new();
    loop {
        visited.retain(|_, at| at.elapsed() < PAUSE);
        let due = due(context, session);
        let is_anything_due = !due.is_empty();
        for (name, share, is_needed) in due {
            if under_way.len() < AT_ONCE && !visited.contains_key(&name) && under_way.insert(name.clone()) {
                visits.push(async move {
                    match visit(context, leases, session, &name, share, is_needed).await {
                        Err(error) if !error.is_conflict() => {
                            tracing::warn!(lease = name, %error, "cannot use a Lease")
                        }
                        _ => {}
                    }
                    name
                });
            }
        }
        tokio::select! {
            Some(name) = visits.next() => {
                // All that have ended, so that shares taken together cost one walk over the Applications.
                for name in std::iter::successors(Some(name), |_| visits.next().now_or_never().flatten()) {
                    under_way.remove(&name);
                    visited.insert(name, Instant::now());
                }
                staff(context);
            }
            () = context.replicas.changed.notified() => {}
            Ok(()) = clusters.changed() => {
                dispatch::expect_newcomers(context);
                staff(context);
            }
            () = sleep(PAUSE), if is_anything_due => {}
        }
    }
}

fn staff(context: &Arc<Context>) {
    let tenures: Vec<_> = context.replicas.held.lock().values().cloned().collect();
    dispatch::staff_all(context);
    for tenure in tenures {
        if let Share::Set(name) = &tenure.share {
            context.sets.staff(context, name);
        }
        tenure.staffed.cancel();
    }
}

/// The Leases that seem to need a step, each with its share if that is known, and whether that exists.
fn due(context: &Context, session: &Session) -> Vec<(String, Option<Share>, bool)> {
    let by_name = |share: Share| (share.lease_name(), share);
    let knows_all_sets = context.sets.is_listed();
    let sets = if context.standby.holds_sets() { Vec::new() } else { context.sets.names() };
    let clusters = context.clusters.registered.borrow().clone();
    let clusters = clusters.iter().map(|cluster| Share::Cluster(cluster.server.clone())).chain([Share::local()]);
    let needed: Shares = clusters.chain(sets.into_iter().map(Share::Set)).map(by_name).collect();
    let held: Shares = context.replicas.held.lock().keys().cloned().map(by_name).collect();

    let (roster, own) = (context.replicas.roster.lock(), session.as_holder());
    // Until the sets have been read, there is no telling which Leases are left over.
    let stored = roster.share_leases().filter(|_| knows_all_sets);
    let names: HashSet<&str> = needed.keys().chain(held.keys()).map(String::as_str).chain(stored).collect();
    let needs_a_step = |name: &&str| {
        let (holder, is_first_choice) = (roster.holder(name, &own), roster.is_first_choice(name));
        let (is_needed, is_working) = (needed.contains_key(*name), held.contains_key(*name));
        next_step(Situation { holder, is_needed, is_first_choice, is_working }).is_some()
    };
    let with_share =
        |name: &str| (name.to_owned(), needed.get(name).or(held.get(name)).cloned(), needed.contains_key(name));
    names.into_iter().filter(needs_a_step).map(with_share).collect()
}

/// Reads the Lease afresh, and takes the step that it calls for.
async fn visit(
    context: &Arc<Context>,
    leases: &Leases,
    session: &Session,
    name: &str,
    share: Option<Share>,
    is_needed: bool,
) -> Result<(), ApiError> {
    let replicas = &context.replicas;
    let lease = leases.get(name).await?;
    let holder = holder(leases, session, lease.as_ref()).await?;
    let tenure = share.as_ref().and_then(|share| replicas.held.lock().get(share).cloned());
    let is_first_choice = replicas.roster.lock().is_first_choice(name);
    let step = next_step(Situation { holder, is_needed, is_first_choice, is_working: tenure.is_some() });
    if let Some(tenure) = tenure.filter(|_| step.is_some()) {
        tenure.end(if step == Some(Step::GiveUp) { GRACE } else { Duration::ZERO }).await;
        replicas.held.lock().remove(&tenure.share);
        tracing::info!("no longer working on the {}", tenure.share);
    }
    match (step, share, &lease) {
        (Some(Step::Take), Some(share), _) => {
            // The last holder has stopped by now, and may have acted on what our watches have yet to deliver.
            if holder == Holder::Departed && replicas.has_had_company() {
                context.catch_up().await;
            }
            let spec = json!({"holderIdentity": session.as_holder(), "acquireTime": lease::now()});
            let lease = leases.put(name, lease.as_ref(), report::annotations(&share, None), spec).await?;
            begin(context, Tenure::new(share, lease, session.fence.clone()));
            Ok(())
        }
        // The Lease stays, to tell the next holder that there was one before.
        (Some(Step::GiveUp), _, Some(lease)) if is_needed => {
            leases.amend(lease, &[("/spec", json!({}))]).await.map(drop)
        }
        (Some(Step::GiveUp), _, Some(lease)) => leases.delete(lease).await,
        _ => Ok(()),
    }
}

async fn holder(leases: &Leases, session: &Session, lease: Option<&Lease>) -> Result<Holder, ApiError> {
    let Some(lease) = lease else { return Ok(Holder::NoLease) };
    let named = &lease.spec.holder_identity;
    if *named == session.as_holder() {
        return Ok(Holder::ThisReplica);
    }
    let is_alive = lease::is_of_a_replica(lease.holder_name())
        && leases.get(lease.holder_name()).await?.is_some_and(|its_own| its_own.as_holder() == *named);
    Ok(if is_alive { Holder::Another } else { Holder::Departed })
}

/// The last holder may have gone further than anything that this process has seen.
fn begin(context: &Arc<Context>, tenure: Tenure) {
    tracing::info!("working on the {}", tenure.share);
    dispatch::expect_newcomers(context);
    if let Share::Cluster(server) = &tenure.share {
        context.clusters.forget_watches(&context.cluster, server);
    }
    context.replicas.held.lock().insert(tenure.share.clone(), Arc::new(tenure));
}
