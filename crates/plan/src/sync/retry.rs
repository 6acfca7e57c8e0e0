//! When a sync is tried again.

use std::time::Duration;

use headway_model::application::{Application, OperationState, SyncOperation};
use headway_model::desired::Rendered;
use headway_model::parse_duration;
use jiff::Timestamp;

use super::{Attempt, local};
use crate::time;

const FIRST_WAIT: Duration = Duration::from_secs(5);
const FACTOR: i64 = 2;
const LONGEST_WAIT: Duration = Duration::from_secs(180);
/// Times are recorded in whole seconds, so a shorter wait would be none, and endless retries would spin.
const SHORTEST_WAIT: Duration = Duration::from_secs(1);

pub(crate) fn has_retries_left(state: &OperationState) -> bool {
    let limit = state.operation.retry.as_ref().and_then(|retry| retry.limit).unwrap_or(0);
    limit < 0 || state.retry_count.unwrap_or(0) < limit
}

/// None unless the operation is between two attempts.
pub(crate) fn due(state: &OperationState) -> Option<Timestamp> {
    let backoff = state.operation.retry.as_ref().and_then(|retry| retry.backoff.clone()).unwrap_or_default();
    let duration = |text: Option<String>, default| text.as_deref().and_then(parse_duration).unwrap_or(default);
    let wait = time::backoff(
        duration(backoff.duration, FIRST_WAIT),
        backoff.factor.unwrap_or(FACTOR),
        state.retry_count.unwrap_or(0).saturating_sub(1),
        duration(backoff.max_duration, LONGEST_WAIT),
    );
    Some(time::after(state.finished_at.as_ref()?.0, wait.max(SHORTEST_WAIT)))
}

/// With `retry.refresh`, moves a sync by hand to the newest revisions between two attempts.
pub(crate) fn refresh(app: &mut Application, state: &mut OperationState, newest: &Rendered) -> bool {
    let wants_newest = state.operation.retry.as_ref().is_some_and(|retry| retry.refresh == Some(true));
    let is_behind = Attempt::of(state).pins().is_none_or(|(_, revisions)| revisions != newest.revisions);
    let is_plural = app.spec.has_plural_sources();
    let follows_the_spec = |sync: &&mut SyncOperation| sync.sources().is_empty() && !local::is_requested(sync);
    let is_eligible = wants_newest && is_behind && !state.operation.is_automated();
    let Some(sync) = state.operation.sync.as_mut().filter(|_| is_eligible).filter(follows_the_spec) else {
        return false;
    };
    if sync.revisions() == newest.revisions {
        return false;
    }
    sync.revision = newest.revisions.first().cloned().filter(|_| !is_plural);
    sync.revisions = is_plural.then(|| newest.revisions.clone());
    app.operation.iter_mut().for_each(|requested| requested.sync = Some(sync.clone()));
    (state.sync_result, state.finished_at, state.message) = (None, None, None);
    true
}
