//! The UI's list of Applications: counts of all of them, and one window of rows.
//!
//! What is sent does not grow with their number, so a browser shows ten thousand as soon as a hundred.

mod row;
mod survey;
#[cfg(test)]
mod tests;

use std::sync::Arc;
use std::time::{Duration, Instant};

use futures::{StreamExt, stream};
use serde::Serialize;

use super::applications::access::policy_object;
use super::{Call, Code, Items, Operation, Result, Rule, why};
use crate::auth::Resource;
use row::Row;
use survey::{Count, Query, Survey};

const SHORTEST_REST: Duration = Duration::from_millis(250);
/// A stream rests this many times as long as it has worked, which bounds its share of a core.
const REST_FACTOR: u32 = 10;
/// The policy and the rollouts change a reply too, and wake nobody.
const RECHECK: Duration = Duration::from_secs(5);

pub(super) fn operations() -> Vec<Operation> {
    let rule = Rule::Policy(Resource::Applications, "get");
    vec![
        Operation::new("OverviewService_Get", "GET /api/headway/v1/overview", rule, get),
        Operation::streaming("OverviewService_Watch", "GET /api/headway/v1/stream/overview", rule, watch),
    ]
}

#[derive(PartialEq, Serialize)]
struct Overview {
    metadata: Extent,
    counts: Vec<Count>,
    items: Vec<Row>,
}

#[derive(PartialEq, Serialize)]
struct Extent {
    /// All that the caller may see.
    total: usize,
    matching: usize,
    /// The place of the first item among those that match.
    offset: usize,
}

async fn get(call: Call, query: Query) -> Result<Overview> {
    Ok(look(&call, &Arc::new(query)).await?.0)
}

/// Also says how long the work took.
async fn look(call: &Call, query: &Arc<Query>) -> Result<(Overview, Duration)> {
    let (may_get, caller, query) = (call.filter(Resource::Applications, "get"), call.clone(), query.clone());
    let surveying = tokio::task::spawn_blocking(move || {
        let (began, mut visible) = (Instant::now(), caller.api.controller.applications().items);
        visible.retain(|app| may_get(&policy_object(&caller, app)));
        Survey::of(&visible, &query).map(|survey| (survey, began.elapsed()))
    });
    let (survey, work) = surveying.await.map_err(|_| Code::Internal.error("the call was cut short"))??;
    let mut items = Vec::new();
    for app in &survey.window {
        items.push(Row::of(app, why::owner(call, app).await.as_deref()));
    }
    let metadata = Extent { total: survey.total, matching: survey.matching, offset: survey.offset };
    Ok((Overview { metadata, counts: survey.counts, items }, work))
}

async fn watch(call: Call, query: Query) -> Result<Items<Arc<Overview>>> {
    let (query, changed) = (Arc::new(query), call.api.controller.applications_changed());
    let (first, work) = look(&call, &query).await?;
    let first = Arc::new(first);
    let later = stream::unfold((first.clone(), work, changed), move |(sent, mut work, mut changed)| {
        let (call, query) = (call.clone(), query.clone());
        async move {
            loop {
                tokio::time::sleep(SHORTEST_REST.max(work * REST_FACTOR)).await;
                let _ = tokio::time::timeout(RECHECK, changed.changed()).await;
                match look(&call, &query).await {
                    Ok((now, took)) if now == *sent => work = took,
                    Ok((now, took)) => {
                        let now = Arc::new(now);
                        return Some((Ok(now.clone()), (now, took, changed)));
                    }
                    Err(error) => return Some((Err(error), (sent, work, changed))),
                }
            }
        }
    });
    Ok(stream::iter([Ok(first)]).chain(later).boxed())
}
