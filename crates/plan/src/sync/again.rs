//! Whether an automated sync that failed through no fault of its inputs gets another attempt at them.

use std::time::Duration;

use headway_model::application::{Application, OperationState};
use jiff::Timestamp;

use super::attempt::{Attempt, EndedBy};
use super::{awaiting, preflight};
use crate::comparison::Comparison;
use crate::observed::Observed;
use crate::time;

const FIRST_OUTAGE_WAIT: Duration = Duration::from_secs(10);
const WAIT_FACTOR: i64 = 3;
const LONGEST_WAIT: Duration = Duration::from_secs(300);
/// A hook that always takes longer than the deadline must not be run for ever.
const DEADLINES_IN_A_ROW: i64 = 3;

pub(crate) enum Again {
    /// With the number of attempts in a row that an outage or the deadline has ended.
    Now(i64),
    At(Timestamp),
    No,
}

pub(crate) fn again(
    app: &Application,
    last: &OperationState,
    comparison: &Comparison,
    observed: &Observed<'_>,
) -> Again {
    let attempt = Attempt::of(last);
    if let Some((outages, finished)) = attempt.in_a_row(EndedBy::Outage).zip(last.finished_at.as_ref()) {
        // Nothing announces the end of an outage.
        let due = time::after(finished.0, time::backoff(FIRST_OUTAGE_WAIT, WAIT_FACTOR, outages - 1, LONGEST_WAIT));
        return if observed.now < due { Again::At(due) } else { Again::Now(outages) };
    }
    match attempt.in_a_row(EndedBy::Deadline) {
        Some(count) if count < DEADLINES_IN_A_ROW && awaiting::has_come_about(last, comparison) => Again::Now(count),
        None if has_what_it_lacked(app, last, comparison, observed) => Again::Now(0),
        _ => Again::No,
    }
}

/// Whether an attempt failed for want of a kind, a permission or its render, and would now get past that.
pub(super) fn has_what_it_lacked(
    app: &Application,
    state: &OperationState,
    comparison: &Comparison,
    observed: &Observed<'_>,
) -> bool {
    let (Some(sync), Ok(placement)) = (&state.operation.sync, observed.admission.verdict()) else { return false };
    Attempt::of(state).ended_by(EndedBy::Lack)
        && preflight::refusals(app, sync, comparison, placement).is_empty()
        && preflight::missing_kinds(comparison, sync).is_empty()
}
