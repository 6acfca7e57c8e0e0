//! What the holder of a cluster tells the other replicas of it, on its Lease.

use std::collections::HashSet;
use std::time::Duration;

use headway_plan::shares::Share;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::lease::Leases;
use super::membership::RENEWAL;
use crate::context::Context;
use crate::handle;

pub(super) const REPORT: &str = "headway/report";
/// For people.
const SHARE: &str = "headway/share";
/// One Application that cannot be compared must not hold up all who wait for the others.
const SETTLING_PATIENCE: Duration = Duration::from_secs(60);
const WHILE_SETTLING: Duration = Duration::from_millis(250);
const MAX_FAILURE_CHARS: usize = 1000;

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct Report {
    /// The holder has compared every Application since it took over, so that no status is from before an absence.
    pub is_settled: bool,
    /// None while it has no news of the cluster.
    pub contact: Option<Contact>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Contact {
    pub failure: Option<String>,
    pub version: String,
}

pub(super) fn annotations(share: &Share, report: Option<&Report>) -> Value {
    json!({SHARE: share.to_string(), REPORT: json!(report.cloned().unwrap_or_default()).to_string()})
}

/// A replica that is alone reports nothing.
pub(super) async fn keep_reporting(context: &Context, leases: &Leases) {
    loop {
        let has_others = context.replicas.roster.lock().has_others();
        let is_settling = has_others && report(context, leases).await;
        tokio::time::sleep(if is_settling { WHILE_SETTLING } else { RENEWAL / 3 }).await;
    }
}

/// Returns whether any share has yet to settle.
async fn report(context: &Context, leases: &Leases) -> bool {
    let tenures: Vec<_> = context.replicas.held.lock().values().cloned().collect();
    let mut unsettled: Option<HashSet<Share>> = None;
    let mut is_settling = false;
    for tenure in tenures {
        let Share::Cluster(server) = &tenure.share else { continue };
        let last = tenure.reported.lock().clone();
        let is_settled = last.is_settled
            || tenure.since.elapsed() > SETTLING_PATIENCE
            || tenure.staffed.is_cancelled()
                && !unsettled.get_or_insert_with(|| with_outdated_statuses(context)).contains(&tenure.share);
        let contact = handle::own_cluster_state(context, server).and_then(|state| {
            let failure = state.attempt?.failure.map(|words| words.chars().take(MAX_FAILURE_CHARS).collect());
            Some(Contact { failure, version: state.version })
        });
        let report = Report { is_settled, contact };
        is_settling |= !is_settled;
        let fields = || [("/metadata/annotations", annotations(&tenure.share, Some(&report)))];
        if report != last && leases.amend(&tenure.lease, &fields()).await.is_ok() {
            *tenure.reported.lock() = report;
        }
    }
    is_settling
}

fn with_outdated_statuses(context: &Context) -> HashSet<Share> {
    context.slots.lock().values().filter_map(|slot| slot.share_if_outdated()).collect()
}
