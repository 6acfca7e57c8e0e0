//! How an attempt ends, and what ends it from outside.

use headway_model::application::{Application, Operation, OperationState, Phase};
use headway_model::names::annotation;
use jiff::Timestamp;

use super::attempt::{self, Attempt, EndedBy};
use super::results::{self, Results};
use super::{deadline, history, inherit, retry};
use crate::notice::shorten;
use crate::observed::{Observed, SyncInputs};
use crate::time;

pub(super) struct End {
    phase: Phase,
    pub message: String,
    may_retry: bool,
    by: Option<EndedBy>,
    /// Whether it takes effect at once. Any other end lets the running hooks finish first.
    pub is_abrupt: bool,
}

impl End {
    pub fn succeeded() -> Self {
        Self { phase: Phase::Succeeded, ..Self::failed("successfully synced (all tasks run)") }
    }

    pub fn failed(message: impl Into<String>) -> Self {
        Self { phase: Phase::Failed, message: message.into(), may_retry: false, by: None, is_abrupt: false }
    }

    pub fn error(message: impl Into<String>) -> Self {
        Self { phase: Phase::Error, ..Self::failed(message) }
    }

    pub fn retried(self) -> Self {
        Self { may_retry: true, ..self }
    }

    pub fn by(self, cause: EndedBy) -> Self {
        Self { by: Some(cause), ..self }
    }

    fn abrupt(self) -> Self {
        Self { is_abrupt: true, ..self }
    }
}

/// What ends an operation wherever it stands. None of these needs Git or the destination.
pub(super) fn interruption(app: &Application, state: &OperationState, observed: &Observed<'_>) -> Option<End> {
    let Some(requested) = &app.operation else {
        return Some(End::failed("`operation` was removed while the sync ran").by(EndedBy::Termination).abrupt());
    };
    // Whether a newer commit changes anything for a sync of Argo CD's shows only in the render of its own.
    let may_be_current = inherit::lacks_inputs(state) && matches!(observed.sync_inputs, SyncInputs::Pending);
    let newer = observed.latest().filter(|_| !may_be_current).map(|(rendered, _)| rendered).filter(|rendered| {
        follows_the_spec(app, state) && Attempt::of(state).is_outdated(app, rendered, observed.settings)
    });
    let replacement = match newer {
        _ if is_replaced(&state.operation, requested) => Some("replaced by a newer operation".to_owned()),
        _ if Attempt::of(state).is_for_another_destination(app) => Some("the destination has changed".to_owned()),
        Some(newer) => Some(format!("replaced by newer inputs, at {}", newer.revisions.join(", "))),
        None => None,
    };
    let is_overdue = deadline::of(app, state, observed.settings).is_some_and(|deadline| deadline <= observed.now);
    if state.phase == Phase::Terminating {
        Some(End::failed("Operation terminated").by(EndedBy::Termination).abrupt())
    } else if app.is_being_deleted() {
        Some(End::failed("the Application is being deleted").abrupt())
    } else if let Some(message) = replacement {
        Some(End { is_abrupt: is_overdue, ..End::failed(message).by(EndedBy::Replacement) })
    } else {
        is_overdue.then(|| overdue(state))
    }
}

fn overdue(state: &OperationState) -> End {
    let doing = state.message.as_deref().unwrap_or("running");
    let by = match state.finished_at {
        // Between two attempts, it lacks what the last one lacked.
        Some(_) => [EndedBy::Lack, EndedBy::Outage].into_iter().find(|cause| Attempt::of(state).ended_by(*cause)),
        None => Some(EndedBy::Deadline),
    };
    End { by, ..End::failed(format!("the sync reached its deadline ({}): {doing}", annotation::SYNC_TIMEOUT)).abrupt() }
}

/// Whether auto-sync started it, and would replace it.
pub(super) fn follows_the_spec(app: &Application, state: &OperationState) -> bool {
    state.operation.is_automated() && !state.operation.is_from_a_rollout() && app.spec.automated().is_some()
}

fn is_replaced(running: &Operation, requested: &Operation) -> bool {
    running.sync != requested.sync
        || running.initiated_by != requested.initiated_by
        || crate::rollout::admitted(running) != crate::rollout::admitted(requested)
}

/// Returns when the next attempt is due, if there is one.
pub(super) fn conclude(
    app: &mut Application,
    state: &mut OperationState,
    end: End,
    now: Timestamp,
) -> Option<Timestamp> {
    attempt::record_end(&mut state.operation, end.by);
    if let Some(result) = state.sync_result.as_mut().filter(|_| end.by == Some(EndedBy::Termination)) {
        let terminate = |hook| results::finish(hook, Some("terminated".to_owned()));
        Results::new(&mut result.resources, false).running_hooks().for_each(terminate);
    }
    state.finished_at = Some(time::recorded(now));
    let (message, retries) = (shorten(end.message), state.retry_count.unwrap_or(0));
    if end.may_retry && retry::has_retries_left(state) {
        let number = *state.retry_count.insert(retries.saturating_add(1));
        let due = retry::due(state).unwrap_or(now);
        state.message = Some(format!("{message}. Retrying attempt #{number} at {}.", time::recorded(due).0));
        return Some(due);
    }
    state.message =
        Some(if end.may_retry && retries > 0 { format!("{message} (retried {retries} times)") } else { message });
    state.phase = end.phase;
    if state.phase == Phase::Succeeded {
        history::record(app, state);
    }
    app.operation.take_if(|requested| !is_replaced(&state.operation, requested));
    None
}
