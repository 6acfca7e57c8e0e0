//! A sync as a state machine whose whole state is `status.operationState`.
//!
//! Each call of [`advance`] takes in what the last work did, and then asks for more work, waits or ends the
//! operation. The caller stores the state before it does the work, so a process may stop at any point.

mod attempt;
mod history;
mod inputs;
mod preflight;
mod results;
mod retry;
mod schedule;
mod step;

use headway_model::application::{Application, Operation, OperationState, Phase, SyncOperation};
use headway_model::desired::Rendered;
use headway_model::names::annotation;
use jiff::Timestamp;

pub use attempt::Attempt;
use attempt::EndedBy;
pub(crate) use attempt::record_outages;
pub use inputs::Wanted;
use results::Results;
use step::{Step, Stepper, Wait};

use crate::admission::source_faults;
use crate::comparison::Comparison;
use crate::notice::{name_some, shorten};
use crate::observed::{Observed, SyncInputs};
use crate::options::SyncOptions;
use crate::work::{Outcome, Work};
use crate::{deletion, time};

#[derive(Debug, Default)]
pub struct Progress {
    pub work: Option<Work>,
    pub wake_at: Option<Timestamp>,
}

/// How an attempt ends.
struct End {
    phase: Phase,
    message: String,
    may_retry: bool,
    by: Option<EndedBy>,
}

impl End {
    fn failed(message: impl Into<String>) -> Self {
        Self { phase: Phase::Failed, message: message.into(), may_retry: false, by: None }
    }

    fn error(message: impl Into<String>) -> Self {
        Self { phase: Phase::Error, ..Self::failed(message) }
    }

    fn retried(self) -> Self {
        Self { may_retry: true, ..self }
    }

    fn by(self, cause: EndedBy) -> Self {
        Self { by: Some(cause), ..self }
    }
}

pub fn is_active(app: &Application) -> bool {
    app.operation.is_some() || app.operation_state().is_some_and(|state| !state.phase.is_final())
}

/// Starts or goes on with the Application's operation. `outcomes` are those of the work last asked for.
pub(crate) fn advance(
    app: &mut Application,
    observed: &Observed<'_>,
    inputs: SyncInputs<'_>,
    outcomes: &[Outcome],
) -> Progress {
    let under_way = app.operation_state().filter(|state| !state.phase.is_final()).cloned();
    let mut state = match (under_way, &app.operation) {
        (Some(mut state), _) => {
            take_in(&mut state, outcomes);
            state
        }
        (None, Some(requested)) => OperationState {
            operation: (**requested).clone(),
            phase: Phase::Running,
            started_at: Some(time::recorded(observed.now)),
            ..OperationState::default()
        },
        (None, None) => return Progress::default(),
    };
    let progress = match interruption(app, &state, observed).map_or_else(|| run(app, &mut state, observed, inputs), Err)
    {
        Ok(progress) => progress,
        Err(end) => conclude(app, &mut state, end, observed.now),
    };
    let deadline = deadline(app, &state).filter(|_| !state.phase.is_final());
    app.status_mut().operation_state = Some(state);
    Progress { wake_at: progress.wake_at.into_iter().chain(deadline).min(), ..progress }
}

fn take_in(state: &mut OperationState, outcomes: &[Outcome]) {
    let dry_run = state.operation.sync.as_ref().is_some_and(SyncOperation::is_dry_run);
    if let Some(result) = state.sync_result.as_mut().filter(|_| !outcomes.is_empty()) {
        let mut results = Results::new(&mut result.resources, dry_run);
        outcomes.iter().for_each(|outcome| results.record_outcome(outcome));
    }
}

/// What ends an operation wherever it stands. None of these needs Git or the destination.
fn interruption(app: &Application, state: &OperationState, observed: &Observed<'_>) -> Option<End> {
    let Some(requested) = &app.operation else {
        return Some(End::failed("`operation` was removed while the sync ran"));
    };
    let newer = observed.latest().map(|(rendered, _)| rendered).filter(|rendered| {
        follows_the_spec(app, state) && Attempt::of(state).is_outdated(app, rendered, observed.settings)
    });
    if state.phase == Phase::Terminating {
        Some(End::failed("Operation terminated"))
    } else if app.is_being_deleted() {
        Some(End::failed("the Application is being deleted"))
    } else if is_replaced(&state.operation, requested) {
        Some(End::failed("replaced by a newer operation").by(EndedBy::Replacement))
    } else if let Some(newer) = newer {
        Some(
            End::failed(format!("replaced by newer inputs, at {}", newer.revisions.join(", ")))
                .by(EndedBy::Replacement),
        )
    } else if deadline(app, state).is_some_and(|deadline| deadline <= observed.now) {
        let doing = state.message.as_deref().unwrap_or("running");
        Some(End::failed(format!("the sync reached its deadline ({}): {doing}", annotation::SYNC_TIMEOUT)))
    } else {
        None
    }
}

/// Whether auto-sync started it, and would replace it. An ApplicationSet's syncs are automated too, but named.
fn follows_the_spec(app: &Application, state: &OperationState) -> bool {
    let username = state.operation.initiated_by.as_ref().and_then(|initiator| initiator.username.as_deref());
    state.operation.is_automated() && username.unwrap_or_default().is_empty() && app.spec.automated().is_some()
}

fn is_replaced(running: &Operation, requested: &Operation) -> bool {
    running.sync != requested.sync || running.initiated_by != requested.initiated_by
}

/// The wait for a person to confirm a prune does not count.
fn deadline(app: &Application, state: &OperationState) -> Option<Timestamp> {
    let started = state.started_at.as_ref()?.0;
    match deletion::approval(app, started) {
        Some(approved) => retry::deadline(app, approved),
        None if state.message.as_deref().is_some_and(|message| message.starts_with(step::AWAITS_CONFIRMATION)) => None,
        None => retry::deadline(app, started),
    }
}

fn run(
    app: &Application,
    state: &mut OperationState,
    observed: &Observed<'_>,
    inputs: SyncInputs<'_>,
) -> Result<Progress, End> {
    let sync = state
        .operation
        .sync
        .clone()
        .ok_or_else(|| End::error("the operation has no `sync`; nothing else can be requested"))?;
    let lacks = |faults: Vec<String>| End::error(name_some(faults)).by(EndedBy::Lack);
    let placement = observed.admission.verdict().map_err(lacks)?;
    let faults = source_faults(inputs::sources_of(app, &sync), placement);
    if !faults.is_empty() {
        return Err(lacks(faults));
    }
    if let Some(due) = retry::due(state) {
        let is_supplied =
            matches!(inputs, SyncInputs::Ready(_, comparison) if has_what_it_lacked(app, state, comparison, observed));
        if observed.now < due && !is_supplied {
            return Ok(Progress { work: None, wake_at: Some(due) });
        }
        (state.finished_at, state.message) = (None, None);
        state.sync_result.iter_mut().for_each(|result| result.resources.clear());
        attempt::record_end(&mut state.operation, None);
    }
    let (rendered, comparison) = match inputs {
        SyncInputs::Ready(rendered, comparison) => (rendered, comparison),
        SyncInputs::Failed(failure) => {
            return Err(End::error(format!("ComparisonError: {}", failure.message)).retried().by(EndedBy::Lack));
        }
        SyncInputs::Pending => {
            state.message.get_or_insert_with(|| "waiting for the sources to be rendered and compared".to_owned());
            return Ok(Progress::default());
        }
    };
    if Attempt::of(state).pins().is_none() {
        begin(app, state, &sync, rendered, comparison, observed);
    }
    let refusals = preflight::refusals(app, &sync, comparison, placement, observed.settings);
    if !refusals.is_empty() {
        return Err(End::failed(name_some(refusals)).by(EndedBy::Lack));
    }
    take_step(app, state, &sync, comparison, observed)
}

fn begin(
    app: &Application,
    state: &mut OperationState,
    sync: &SyncOperation,
    rendered: &Rendered,
    comparison: &Comparison,
    observed: &Observed<'_>,
) {
    inputs::pin(app, state, sync, rendered);
    attempt::record_inputs(&mut state.operation, app, rendered, observed.settings);
    attempt::record_prune_waves(&mut state.operation, &schedule::prune_waves(&schedule::selected(comparison, sync)));
}

fn take_step(
    app: &Application,
    state: &mut OperationState,
    sync: &SyncOperation,
    comparison: &Comparison,
    observed: &Observed<'_>,
) -> Result<Progress, End> {
    let options = SyncOptions::parse(sync.options());
    let stepper = Stepper {
        sync,
        options,
        waves: schedule::waves(&schedule::selected(comparison, sync), &Attempt::of(state).prune_waves(), options),
        namespace_to_create: preflight::namespace_to_create(app, comparison, options),
        // The first automated sync may be a takeover, which writes nothing that is in sync.
        marks_all: !state.operation.is_automated()
            || app.status.as_ref().is_some_and(|status| !status.history.is_empty()),
        prune_confirmed: state.started_at.as_ref().is_some_and(|started| deletion::approval(app, started.0).is_some()),
        peers_caught_up: observed.peers_caught_up,
        is_known_current: observed.latest().is_some() || !follows_the_spec(app, state),
    };
    let mut results = Results::new(&mut state.sync_result.get_or_insert_default().resources, sync.is_dry_run());
    match stepper.next(&mut results) {
        Step::Act(work) => {
            state.message = Some("one or more tasks are running".to_owned());
            Ok(Progress { work: Some(work), wake_at: None })
        }
        Step::Wait(wait) => {
            state.message = Some(wait.to_string());
            let wake_at = matches!(wait, Wait::Peers(_)).then(|| time::after(observed.now, deletion::PEER_RECHECK));
            Ok(Progress { work: None, wake_at })
        }
        Step::Succeed => {
            results.pass_all();
            Err(End { phase: Phase::Succeeded, ..End::failed("successfully synced (all tasks run)") })
        }
        Step::Fail(failures) => {
            let end = End::failed(format!("one or more objects failed to apply: {}", name_some(failures))).retried();
            Err(if results.failed_only_by_outage() { end.by(EndedBy::Outage) } else { end })
        }
        Step::Lack(lacking) => Err(End::failed(name_some(lacking)).retried().by(EndedBy::Lack)),
    }
}

fn conclude(app: &mut Application, state: &mut OperationState, end: End, now: Timestamp) -> Progress {
    attempt::record_end(&mut state.operation, end.by);
    state.finished_at = Some(time::recorded(now));
    let (message, retries) = (shorten(end.message), state.retry_count.unwrap_or(0));
    if end.may_retry && retry::has_retries_left(state) {
        let number = *state.retry_count.insert(retries.saturating_add(1));
        let due = retry::due(state).unwrap_or(now);
        state.message = Some(format!("{message}. Retrying attempt #{number} at {}.", time::recorded(due).0));
        return Progress { work: None, wake_at: Some(due) };
    }
    state.message =
        Some(if end.may_retry && retries > 0 { format!("{message} (retried {retries} times)") } else { message });
    state.phase = end.phase;
    if state.phase == Phase::Succeeded {
        history::record(app, state);
    }
    app.operation.take_if(|requested| !is_replaced(&state.operation, requested));
    Progress::default()
}

/// Whether an attempt failed for want of a kind, a permission or its render, and would now get past that.
pub(crate) fn has_what_it_lacked(
    app: &Application,
    state: &OperationState,
    comparison: &Comparison,
    observed: &Observed<'_>,
) -> bool {
    let (Some(sync), Ok(placement)) = (&state.operation.sync, observed.admission.verdict()) else { return false };
    Attempt::of(state).ended_by(EndedBy::Lack)
        && preflight::refusals(app, sync, comparison, placement, observed.settings).is_empty()
        && preflight::missing_kinds(&schedule::selected(comparison, sync)).is_empty()
}
