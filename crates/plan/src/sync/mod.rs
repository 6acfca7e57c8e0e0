//! A sync as a state machine whose whole state is `status.operationState`.
//!
//! Each call of [`advance`] takes in what the last work did, and then asks for more work, waits or ends the
//! operation. The caller stores the state before it does the work, so a process may stop at any point.

mod again;
mod ahead;
mod aside;
mod attempt;
mod awaiting;
pub(crate) mod deadline;
mod end;
mod history;
mod hooks;
mod inherit;
mod inputs;
pub mod local;
mod pause;
mod preflight;
mod results;
mod retry;
mod schedule;
mod step;
mod wait;

use headway_model::ObjectKey;
use headway_model::application::{Application, Operation, OperationState, Phase, SyncOperation};
use headway_model::desired::Rendered;
use jiff::Timestamp;

pub(crate) use again::{Again, again};
pub(crate) use ahead::writes_ahead;
pub(crate) use aside::Earlier;
pub use attempt::Attempt;
use attempt::EndedBy;
pub(crate) use attempt::{record_outages, without_records};
use end::End;
pub(crate) use hooks::tidy;
pub use inputs::Wanted;
pub(crate) use preflight::refusal_of;
use results::Results;
use schedule::Schedule;
pub(crate) use schedule::kind_rank;
use step::{Step, Stepper};
pub(crate) use wait::Awaiting;
pub use wait::Wait;

use crate::admission::source_faults;
use crate::comparison::Comparison;
use crate::hook::Occasion;
use crate::notice::{name_some, shorten};
use crate::observed::{Observed, SyncInputs};
use crate::options::SyncOptions;
use crate::work::{Outcome, Task, Work};
use crate::{deletion, namespace, time, windows};

/// The message of an operation that is stored together with work.
pub(crate) const AT_WORK: &str = "one or more tasks are running";

#[derive(Debug, Default)]
pub struct Progress {
    pub work: Option<Work>,
    pub wake_at: Option<Timestamp>,
}

enum Next {
    Act(Work),
    Wait(Wait),
    /// Between two attempts, or about to begin one at other revisions.
    Retry(Option<Timestamp>),
    End(End),
}

pub fn is_active(app: &Application) -> bool {
    app.operation.is_some() || app.operation_state().is_some_and(|state| !state.phase.is_final())
}

/// Asks for the end of the operation, and returns whether there is one. One that has not begun ends in the same way,
/// since whoever waits for it would take the state of the last one for its outcome.
pub fn terminate(app: &mut Application, now: Timestamp) -> bool {
    let under_way = app.operation_state().filter(|state| !state.phase.is_final()).cloned();
    let Some(state) = under_way.or_else(|| Some(first_state(app, app.operation.as_deref()?, now))) else {
        return false;
    };
    app.status_mut().operation_state = Some(OperationState { phase: Phase::Terminating, ..state });
    true
}

fn first_state(app: &Application, requested: &Operation, now: Timestamp) -> OperationState {
    let mut operation = attempt::without_records(requested);
    app.operation_state().into_iter().for_each(|last| aside::carry_on(last, &mut operation));
    OperationState {
        operation,
        phase: Phase::Running,
        started_at: Some(time::recorded(now)),
        ..OperationState::default()
    }
}

/// Starts or goes on with the Application's operation. `outcomes` are those of the work last asked for.
pub(crate) fn advance(
    app: &mut Application,
    observed: &Observed<'_>,
    inputs: SyncInputs<'_>,
    outcomes: &[Outcome],
) -> Progress {
    let under_way = app.operation_state().filter(|state| !state.phase.is_final()).cloned();
    let mut is_abandoned = false;
    let mut state = match (under_way, &app.operation) {
        (Some(mut state), _) => {
            take_in(&mut state, outcomes);
            // The tidying of hooks belongs to no wave.
            if outcomes.iter().any(|outcome| !matches!(&outcome.task, Task::Hook(hook) if hook.phase.is_none())) {
                pause::note_writes(&mut state, observed.settings, observed.now);
            }
            if inherit::is_argo_cds(&state) {
                // Whoever takes `operation` from a sync of Argo CD's wants to be rid of it, and not of the next.
                is_abandoned = app.operation.is_none() && state.phase != Phase::Terminating;
                inherit::take(app, &mut state, observed.now);
            }
            if let SyncInputs::Ready(rendered, comparison) = inputs
                && app.operation.is_some()
                && inherit::lacks_inputs(&state)
            {
                inherit::take_inputs(app, &mut state, rendered, comparison, observed);
            }
            state
        }
        (None, Some(requested)) => first_state(app, requested, observed.now),
        (None, None) => return Progress::default(),
    };
    let comparison = if let SyncInputs::Ready(_, comparison) = inputs { Some(comparison) } else { observed.comparison };
    let mut tidying = comparison.map(|comparison| hooks::take_in(&mut state, comparison)).unwrap_or_default();
    let next = match end::interruption(app, &state, observed) {
        Some(end) if is_abandoned => Next::End(end.by(EndedBy::Replacement)),
        Some(end) => Next::End(end),
        None => run(app, &mut state, observed, inputs).unwrap_or_else(Next::End),
    };
    let next = match next {
        Next::End(end) if !end.is_abrupt && hooks::may_be_running(&state, comparison, observed) => {
            Next::Wait(Wait::HooksBeforeEnd(hooks::running(&state).collect(), end.message))
        }
        next => next,
    };
    deadline::set_clock(&mut state, matches!(&next, Next::Wait(wait) if wait.stops_the_clock()), observed.now);
    let (work, wake_at) = match next {
        Next::Act(work) => {
            state.message = Some(AT_WORK.to_owned());
            (Some(work), None)
        }
        Next::Wait(wait) => {
            // A restart has to render again, and that is no news.
            if wait != Wait::Render || state.message.is_none() {
                state.message = Some(shorten(wait.to_string()));
            }
            (None, wait.until(observed.now))
        }
        Next::Retry(due) => (None, due),
        Next::End(end) => {
            let due = end::conclude(app, &mut state, end, observed.now);
            tidying = comparison.map(|comparison| tidy(Some(&state), comparison)).unwrap_or_default();
            (None, due)
        }
    };
    let deadline = deadline::of(app, &state, observed.settings).filter(|_| !state.phase.is_final());
    app.status_mut().operation_state = Some(state);
    let work = match work {
        Some(mut work) => {
            work.stages.splice(..0, Some(tidying).filter(|tasks| !tasks.is_empty()));
            Some(work)
        }
        None => Work::of(tidying),
    };
    Progress { work, wake_at: wake_at.into_iter().chain(deadline).min() }
}

fn take_in(state: &mut OperationState, outcomes: &[Outcome]) {
    let dry_run = state.operation.sync.as_ref().is_some_and(SyncOperation::is_dry_run);
    if let Some(result) = state.sync_result.as_mut().filter(|_| !outcomes.is_empty()) {
        let mut results = Results::new(&mut result.resources, dry_run);
        outcomes.iter().for_each(|outcome| results.record_outcome(outcome));
    }
}

fn run(
    app: &mut Application,
    state: &mut OperationState,
    observed: &Observed<'_>,
    inputs: SyncInputs<'_>,
) -> Result<Next, End> {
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
    if let Some(next) = between_attempts(app, state, observed, inputs) {
        return Ok(next);
    }
    if let Some(outage) = observed.destination_outage {
        return Ok(Next::Wait(Wait::Cluster(outage.to_owned())));
    }
    let (rendered, comparison) = match inputs {
        SyncInputs::Ready(rendered, comparison) => (rendered, comparison),
        // Another attempt would run the hooks again.
        SyncInputs::Failed(failure) if failure.transient && Attempt::of(state).has_results() => {
            return Ok(Next::Wait(Wait::Sources(failure.message.clone())));
        }
        SyncInputs::Failed(failure) => {
            return Err(End::error(format!("ComparisonError: {}", failure.message)).retried().by(EndedBy::Lack));
        }
        SyncInputs::Pending => return Ok(Next::Wait(Wait::Render)),
    };
    if crate::rollout::has_lost_its_inputs(app, state, rendered, observed.settings) {
        return Err(End::failed("its inputs have changed since the rollout let them through").by(EndedBy::Replacement));
    }
    if Attempt::of(state).pins().is_none() {
        begin(app, state, &sync, rendered, comparison, observed);
    }
    let refusals = preflight::refusals(app, &sync, comparison, placement);
    if !refusals.is_empty() {
        return Err(End::failed(name_some(refusals)).by(EndedBy::Lack));
    }
    let began = state.started_at.as_ref().filter(|_| Attempt::of(state).has_results()).map(|started| started.0);
    let request = windows::Request { is_manual: !state.operation.is_automated(), began };
    if let Err(closed) = windows::check(app, placement, request, observed.now) {
        return Ok(Next::Wait(Wait::Window(closed)));
    }
    take_step(app, state, &sync, rendered, comparison, observed)
}

/// None unless the operation has to wait for its next attempt. One that is due gets a clean slate.
fn between_attempts(
    app: &mut Application,
    state: &mut OperationState,
    observed: &Observed<'_>,
    inputs: SyncInputs<'_>,
) -> Option<Next> {
    let due = retry::due(state)?;
    if observed.latest().is_some_and(|(newest, _)| retry::refresh(app, state, newest)) {
        attempt::record_end(&mut state.operation, None);
        return Some(Next::Retry(None));
    }
    let is_supplied = match inputs {
        SyncInputs::Ready(_, comparison) => again::has_what_it_lacked(app, state, comparison, observed),
        _ => false,
    };
    if observed.now < due && !is_supplied {
        return Some(Next::Retry(Some(due)));
    }
    (state.finished_at, state.message) = (None, None);
    state.sync_result.iter_mut().for_each(|result| result.resources.clear());
    attempt::record_end(&mut state.operation, None);
    attempt::record_new_id(&mut state.operation, app, observed.now);
    None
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
    namespace::record(app, state);
    record_beginning(app, state, sync, rendered, comparison, observed);
    attempt::record_new_id(&mut state.operation, app, observed.now);
}

fn record_beginning(
    app: &Application,
    state: &mut OperationState,
    sync: &SyncOperation,
    rendered: &Rendered,
    comparison: &Comparison,
    observed: &Observed<'_>,
) {
    let operation = &mut state.operation;
    aside::let_go(operation);
    attempt::record_inputs(operation, app, rendered, observed.settings);
    attempt::record_prune_waves(operation, &schedule::prune_waves(&schedule::selected(comparison, sync)));
    attempt::record_hooks(operation, !sync.is_dry_run() && schedule::hooks(comparison, sync).next().is_some());
}

fn stepper<'a>(
    app: &'a Application,
    state: &OperationState,
    sync: &'a SyncOperation,
    (attempt, recorded): (&'a str, &'a [ObjectKey]),
    rendered: &'a Rendered,
    comparison: &'a Comparison,
    observed: &Observed<'_>,
) -> Stepper<'a> {
    let strategies = sync.sync_strategy.iter().flat_map(|strategy| [&strategy.apply, &strategy.hook]).flatten();
    let force = strategies.into_iter().any(|strategy| strategy.force == Some(true));
    let options = SyncOptions { force, ..SyncOptions::parse(sync.options()) };
    let began = state.started_at.as_ref().map_or(observed.now, |started| started.0);
    let occasion = Occasion { attempt, revision: rendered.revisions.first().map_or("", |it| it), began, recorded };
    Stepper {
        sync,
        options,
        schedule: Schedule::new(
            &schedule::selected(comparison, sync),
            schedule::runs(comparison, sync, occasion),
            &Attempt::of(state).prune_waves(),
            options,
        ),
        missing: preflight::missing_kinds(comparison, sync),
        namespace_to_create: namespace::to_write(app, comparison, options),
        // The first automated sync may be a takeover, which writes nothing that is in sync.
        marks_all: !state.operation.is_automated()
            || app.status.as_ref().is_some_and(|status| !status.history.is_empty()),
        is_by_hand: !state.operation.is_automated(),
        prune_confirmed: deletion::approval(app, began).is_some(),
        peers_caught_up: observed.peers_caught_up,
        is_known_current: observed.latest().is_some() || !end::follows_the_spec(app, state),
    }
}

fn take_step(
    app: &Application,
    state: &mut OperationState,
    sync: &SyncOperation,
    rendered: &Rendered,
    comparison: &Comparison,
    observed: &Observed<'_>,
) -> Result<Next, End> {
    let (attempt, recorded) = (Attempt::of(state).id().unwrap_or_default().to_owned(), hooks::recorded(state));
    let stepper = stepper(app, state, sync, (attempt.as_str(), recorded.as_slice()), rendered, comparison, observed);
    let pause = pause::end(state, observed.settings, observed.now).filter(|_| !sync.is_dry_run());
    let mut results = Results::new(&mut state.sync_result.get_or_insert_default().resources, sync.is_dry_run());
    if let Some(end) = pause.filter(|_| pause::is_between_waves(&stepper.schedule, &results)) {
        return Ok(Next::Wait(Wait::Pause(end)));
    }
    match stepper.next(&mut results) {
        Step::Act(work) => Ok(Next::Act(work)),
        Step::Wait(wait) => Ok(Next::Wait(wait)),
        Step::Succeed => {
            results.pass_all();
            Err(End::succeeded())
        }
        Step::Fail(failures) => {
            let end = End::failed(format!("one or more objects failed to apply: {}", name_some(failures))).retried();
            Err(match (results.failed_only_by_outage(), stepper.missing.is_empty()) {
                (false, _) => end,
                (true, true) => end.by(EndedBy::Outage),
                (true, false) => end.by(EndedBy::Lack),
            })
        }
        Step::Lack(lacking) => Err(End::failed(name_some(lacking)).retried().by(EndedBy::Lack)),
    }
}
