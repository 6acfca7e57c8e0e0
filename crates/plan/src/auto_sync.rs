//! Whether to sync unasked.

use std::time::Duration;

use headway_model::application::{
    Application, ConditionType, Initiator, Operation, OperationState, Phase, Retry, SelectedResource, SyncOperation,
};
use headway_model::desired::Rendered;
use headway_model::settings::Parameters;
use jiff::Timestamp;

use crate::comparison::{Comparison, Resource};
use crate::dependencies::Unmet;
use crate::notice::Notice;
use crate::observed::Observed;
use crate::options::{Guard, SyncOptions};
use crate::phrase::{Phrase, phrases};
use crate::report::unless_empty;
use crate::sync::{self, Again, Attempt, Earlier};
use crate::time;
use crate::windows::{self, Closed};

const DEFAULT_RETRIES: i64 = 5;
const FIRST_HEAL_WAIT: Duration = Duration::from_secs(2);
const WAIT_FACTOR: i64 = 3;
const LONGEST_WAIT: Duration = Duration::from_secs(300);
/// Whatever the settings say, a fight with another controller must not spin.
const SHORTEST_WAIT: Duration = Duration::from_secs(1);
/// Drift that comes this long after the back-off has run out is no fight with another controller.
const CALM: Duration = Duration::from_secs(30);

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Decision {
    Start(Cause),
    Hold(Reason),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Cause {
    NewTarget,
    SelfHeal {
        attempt: i64,
    },
    /// The last attempt failed through no fault of its inputs, as did this many in a row.
    Again {
        in_a_row: i64,
    },
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Reason {
    NotAutomated,
    NotCompared,
    /// Nothing differs that an automated sync may change.
    NothingToDo,
    WouldPruneEverything,
    LastAttemptFailed(String),
    SelfHealOff,
    BackoffUntil(Timestamp),
    OutageUntil(Timestamp, String),
    Window(Closed),
    Dependency(Unmet),
}

phrases! {
    /// How a [`Reason`] reads in the condition `SyncError`.
    pub(crate) enum Stopped {
        Empty = "the sources declare nothing, so an automated sync would delete every object; if that is meant, set \
            `syncPolicy.automated.allowEmpty` or sync by hand",
        Failed = "Failed last sync attempt: {}. A new commit or a sync by hand tries again",
        Outage = "Failed last sync attempt: {}. The next is at {}",
    }
}

impl Reason {
    /// The condition for a reason that needs a person.
    pub fn notice(&self) -> Option<Notice> {
        let message = match self {
            Self::WouldPruneEverything => Stopped::Empty.say(&[]),
            Self::LastAttemptFailed(cause) => Stopped::Failed.say(&[cause]),
            Self::OutageUntil(due, cause) => Stopped::Outage.say(&[cause, due]),
            Self::Window(closed) => {
                let message = format!("the automated sync is blocked by {}", closed.reason);
                return Some(Notice::new(ConditionType::SyncWindowWarning, message));
            }
            Self::Dependency(unmet) => return Some(unmet.notice()),
            _ => return None,
        };
        Some(Notice::new(ConditionType::SyncError, message))
    }

    /// When it ends by itself.
    pub fn until(&self) -> Option<Timestamp> {
        match self {
            Self::BackoffUntil(due) | Self::OutageUntil(due, _) => Some(*due),
            Self::Window(closed) => closed.until,
            _ => None,
        }
    }
}

/// For an Application that has no operation and is not being deleted.
pub fn decide(app: &Application, observed: &Observed<'_>) -> Decision {
    let decision = wish(app, observed);
    let (Decision::Start(cause), Ok(placement)) = (&decision, observed.admission.verdict()) else { return decision };
    let request = windows::Request { is_manual: false, began: None };
    match (windows::check(app, placement, request, observed.now), observed.unmet_dependency) {
        (Err(closed), _) => Decision::Hold(Reason::Window(closed)),
        // Undoing drift brings nothing new that could come out of order.
        (Ok(()), Some(unmet)) if !matches!(cause, Cause::SelfHeal { .. }) => {
            Decision::Hold(Reason::Dependency(unmet.clone()))
        }
        _ => decision,
    }
}

/// What the Application's own state calls for.
fn wish(app: &Application, observed: &Observed<'_>) -> Decision {
    use Decision::{Hold, Start};

    let Some(policy) = app.spec.automated() else { return resume_for_author(app, observed) };
    let Some((rendered, comparison)) = observed.latest() else { return Hold(Reason::NotCompared) };
    let earlier =
        app.operation_state().and_then(|last| Some((last, Earlier::of(last, app, rendered, observed.settings)?)));
    let failed_earlier = || Hold(Reason::LastAttemptFailed(Earlier::FAILURE.to_owned()));
    let changes_objects = fixable(app, comparison).next().is_some();
    if !changes_objects && !comparison.is_namespace_outdated {
        return match app.operation_state().filter(|state| Attempt::of(state).owes_hooks()) {
            None => Hold(Reason::NothingToDo),
            Some(state) if Attempt::of(state).was_of_inputs(app, rendered, observed.settings) => {
                after_failure(app, state, comparison, observed)
            }
            Some(_) if matches!(earlier, Some((_, Earlier::Failed))) => failed_earlier(),
            Some(_) => Start(Cause::NewTarget),
        };
    }
    if changes_objects
        && policy.allow_empty != Some(true)
        && comparison.resources.iter().all(|resource| resource.target.is_none())
    {
        return Hold(Reason::WouldPruneEverything);
    }
    let last = app.operation_state().filter(|state| Attempt::of(state).was_at(app, rendered, observed.settings));
    match last {
        None => match earlier.filter(|_| !comparison.is_namespace_outdated) {
            Some((state, Earlier::Succeeded)) if policy.self_heal == Some(true) => self_heal(state, observed),
            Some((_, Earlier::Succeeded)) => Hold(Reason::SelfHealOff),
            Some((_, Earlier::Failed)) => failed_earlier(),
            None => Start(Cause::NewTarget),
        },
        Some(state) if state.phase == Phase::Succeeded && policy.self_heal != Some(true) => Hold(Reason::SelfHealOff),
        // The cluster's kinds, a tool or a setting have changed the render. Without self-heal that is no reason to
        // undo what was done by hand since the last commit.
        Some(state) if Attempt::of(state).has_inputs_of(rendered) == Some(false) => Start(Cause::NewTarget),
        Some(state) if state.phase == Phase::Succeeded => self_heal(state, observed),
        Some(state) if policy.self_heal == Some(true) && has_new_drift(app, state, comparison) => {
            self_heal(state, observed)
        }
        Some(state) => after_failure(app, state, comparison, observed),
    }
}

/// Whether `last` was a self-heal, and other objects have drifted than those that it failed on.
fn has_new_drift(app: &Application, last: &OperationState, comparison: &Comparison) -> bool {
    Attempt::of(last).healed().is_some_and(|tried| {
        fixable(app, comparison).any(|resource| !tried.iter().any(|selection| selection.selects(&resource.key)))
    })
}

/// A rollout's sync gets the further attempts that any automated one gets. Only here is it known when they are due.
fn resume_for_author(app: &Application, observed: &Observed<'_>) -> Decision {
    let failed =
        app.operation_state().filter(|state| state.operation.is_from_a_rollout() && state.phase != Phase::Succeeded);
    let decision = match (failed, observed.latest()) {
        (Some(state), Some((rendered, comparison)))
            if Attempt::of(state).was_of_inputs(app, rendered, observed.settings) =>
        {
            after_failure(app, state, comparison, observed)
        }
        (Some(_), None) => Decision::Hold(Reason::NotCompared),
        _ => Decision::Hold(Reason::NotAutomated),
    };
    match decision {
        Decision::Hold(Reason::LastAttemptFailed(_)) => Decision::Hold(Reason::NotAutomated),
        decision => decision,
    }
}

/// The objects that are out of sync and that an automated sync would change.
fn fixable<'a>(app: &Application, comparison: &'a Comparison) -> impl Iterator<Item = &'a Resource> {
    let prunes = app.spec.automated().is_some_and(|policy| policy.prune == Some(true));
    let options = SyncOptions::parse(app.spec.sync_options());
    let is_prunable = move |resource: &Resource| {
        let guard = resource.facts().and_then(|facts| options.for_object(&facts.directives.options).prune);
        prunes && guard != Some(Guard::Never) && !resource.is_being_deleted()
    };
    comparison
        .resources
        .iter()
        .filter(move |resource| resource.needs_sync() && (resource.target.is_some() || is_prunable(resource)))
}

fn after_failure(
    app: &Application,
    last: &OperationState,
    comparison: &Comparison,
    observed: &Observed<'_>,
) -> Decision {
    let cause = last.message.clone().unwrap_or_default();
    match sync::again(app, last, comparison, observed) {
        Again::Now(in_a_row) => Decision::Start(Cause::Again { in_a_row }),
        Again::At(due) => Decision::Hold(Reason::OutageUntil(due, cause)),
        Again::No => Decision::Hold(Reason::LastAttemptFailed(cause)),
    }
}

/// How long after the last sync the next self-heal may start, when there have been this many in a row.
fn heal_pause(attempts: i64, parameters: &Parameters) -> Option<Duration> {
    let least = parameters.seconds("controller.self.heal.timeout.seconds").unwrap_or_default();
    let first = parameters.seconds("controller.self.heal.backoff.timeout.seconds").unwrap_or(FIRST_HEAL_WAIT);
    let factor = parameters.number("controller.self.heal.backoff.factor").map_or(WAIT_FACTOR, i64::from);
    let longest = parameters.seconds("controller.self.heal.backoff.cap.seconds").filter(|cap| !cap.is_zero());
    if attempts <= 0 {
        return Some(least).filter(|least| first.is_zero() && !least.is_zero());
    }
    Some(time::backoff(first, factor, attempts - 1, longest.unwrap_or(LONGEST_WAIT)).max(least).max(SHORTEST_WAIT))
}

pub(crate) fn self_heal(last: &OperationState, observed: &Observed<'_>) -> Decision {
    let now = observed.now;
    let attempts = last.operation.sync.as_ref().and_then(|sync| sync.self_heal_attempts).unwrap_or(0);
    let pause = last.finished_at.as_ref().zip(heal_pause(attempts, &observed.settings.parameters));
    let due = pause.map_or(now, |(finished, pause)| time::after(finished.0, pause));
    if now < due {
        return Decision::Hold(Reason::BackoffUntil(due));
    }
    let in_a_row = if now < time::after(due, CALM) { attempts } else { 0 };
    Decision::Start(Cause::SelfHeal { attempt: in_a_row.saturating_add(1) })
}

/// The operation to write, pinned to the revisions that were compared.
pub fn operation(app: &Application, cause: &Cause, rendered: &Rendered, comparison: &Comparison) -> Operation {
    let policy = app.spec.sync_policy.as_ref();
    let mut sync = SyncOperation {
        prune: app.spec.automated().and_then(|automated| automated.prune).filter(|prune| *prune),
        sync_options: policy.and_then(|policy| policy.sync_options.clone()),
        ..SyncOperation::default()
    };
    if app.spec.has_plural_sources() {
        sync.revisions = Some(rendered.revisions.clone());
    } else {
        sync.revision = rendered.revisions.first().cloned();
    }
    let heal_attempt = match cause {
        Cause::NewTarget => None,
        Cause::SelfHeal { attempt } => Some(*attempt),
        // A self-heal runs no hooks the second time either.
        Cause::Again { .. } => app.operation_state().and_then(|last| last.operation.sync.as_ref()?.self_heal_attempts),
    };
    if let Some(attempt) = heal_attempt.filter(|attempt| *attempt > 0) {
        sync.self_heal_attempts = Some(attempt);
        sync.resources = Some(fixable(app, comparison).map(select).collect());
    }
    let default_retry = || Retry { limit: Some(DEFAULT_RETRIES), ..Retry::default() };
    let mut operation = Operation {
        sync: Some(sync),
        initiated_by: Some(Initiator { automated: Some(true), ..Initiator::default() }),
        retry: Some(policy.and_then(|policy| policy.retry.clone()).unwrap_or_else(default_retry)),
        ..Operation::default()
    };
    if let Cause::Again { in_a_row } = cause {
        if let Some(last) = app.operation_state().filter(|_| app.spec.automated().is_none()) {
            operation = sync::without_records(&last.operation);
        }
        sync::record_outages(&mut operation, *in_a_row);
    }
    operation
}

pub(crate) fn select(Resource { key, .. }: &Resource) -> SelectedResource {
    SelectedResource {
        group: unless_empty(&key.kind.group),
        kind: key.kind.kind.clone(),
        name: key.name.clone(),
        namespace: unless_empty(&key.namespace),
        ..SelectedResource::default()
    }
}
