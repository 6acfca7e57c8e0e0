//! Arithmetic on times that cannot overflow, whatever a user writes.

use std::time::Duration;

use headway_model::Time;
use jiff::Timestamp;

/// A time as a status stores it, in whole seconds, so that what we hold equals what we read back.
pub(crate) fn recorded(now: Timestamp) -> Time {
    Time(Timestamp::from_second(now.as_second()).unwrap_or(now))
}

pub(crate) fn after(start: Timestamp, wait: Duration) -> Timestamp {
    start.checked_add(wait).unwrap_or(Timestamp::MAX)
}

/// `first` times `factor` to the power of `steps`, but at most `longest`.
pub(crate) fn backoff(first: Duration, factor: i64, steps: i64, longest: Duration) -> Duration {
    let growth = (factor.max(1) as f64).powf(steps.max(0) as f64);
    Duration::try_from_secs_f64(first.as_secs_f64() * growth).map_or(longest, |wait| wait.min(longest))
}
