//! When a sync is tried again, and when it is given up.

use std::time::Duration;

use headway_model::application::{Application, OperationState};
use headway_model::names::annotation;
use headway_model::parse_duration;
use jiff::Timestamp;

use crate::time;

const FIRST_WAIT: Duration = Duration::from_secs(5);
const FACTOR: i64 = 2;
const LONGEST_WAIT: Duration = Duration::from_secs(180);
/// Times are recorded in whole seconds, so a shorter wait would be none, and endless retries would spin.
const SHORTEST_WAIT: Duration = Duration::from_secs(1);
const DEFAULT_TIMEOUT: Duration = Duration::from_secs(3600);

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

/// None where the Application lifts the deadline.
pub(crate) fn deadline(app: &Application, since: Timestamp) -> Option<Timestamp> {
    let timeout = app.annotation(annotation::SYNC_TIMEOUT).and_then(parse_duration).unwrap_or(DEFAULT_TIMEOUT);
    (!timeout.is_zero()).then(|| time::after(since, timeout))
}
