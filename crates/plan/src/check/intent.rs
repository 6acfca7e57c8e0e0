//! What the planner would do to one Application if it started now.

use headway_model::application::{Application, Operation, OperationState};

use super::verdict::abridged;
use super::{Action, Finding, Item, Subject, Topic};
use crate::auto_sync::{self, Decision, Reason};
use crate::observed::{Observed, SyncInputs};
use crate::options::Guard;
use crate::sync::{self, Wait, Wanted};
use crate::work::Work;
use crate::{deletion, plan};

/// The end of a sync is a plan of its own, and another sync or a deletion may follow it.
const PLANS: usize = 3;

/// Returns the Application as the last plan would store it.
pub(super) fn on_starting(current: &Application, observed: &Observed<'_>, findings: &mut Vec<Finding>) -> Application {
    let (subject, mut app) = (Subject::application(current), current.clone());
    for step in 0..PLANS {
        let sync_inputs = if step == 0 { observed.sync_inputs } else { newest_if_wanted(&app, observed) };
        let observed = &Observed { sync_inputs, now: after_backoff(&app, observed), ..*observed };
        let planned = plan(&app, observed, None);
        let was_active = sync::is_active(&app);
        match planned.app.operation_state().filter(|state| was_active || Some(*state) != app.operation_state()) {
            Some(state) if state.phase.is_final() => {
                let (sync, why) = (name(&app, &state.operation), state.message.as_deref().unwrap_or_default());
                findings.push(subject.finding(Topic::Sync, format!("{sync} would end as {}: {why}", state.phase)));
                app = planned.app;
                continue;
            }
            Some(state) => {
                let inputs = match newest_if_wanted(&planned.app, observed) {
                    newest @ SyncInputs::Ready(..) if !was_active => newest,
                    _ => sync_inputs,
                };
                findings.push(of_sync(&app, &planned.app, state, inputs, observed));
            }
            None if app.is_being_deleted() => findings.extend(of_deletion(&app, observed)),
            None => findings.extend(planned.work.as_ref().and_then(|work| of_tidying(&subject, work))),
        }
        if !app.is_being_deleted() && planned.app.finalizers() != app.finalizers() {
            findings.push(subject.finding(Topic::Bookkeeping, "its finalizers would be matched to its delete hooks"));
        }
        return planned.app;
    }
    app
}

fn newest_if_wanted<'a>(app: &Application, observed: &Observed<'a>) -> SyncInputs<'a> {
    let is_met = |rendered| Wanted::by(app).is_some_and(|wanted| wanted.is_met_by(app.spec.sources(), rendered));
    let newest = observed.latest().filter(|(rendered, _)| is_met(*rendered));
    newest.map_or(SyncInputs::Pending, |(rendered, comparison)| SyncInputs::Ready(rendered, comparison))
}

/// A sync that only waits out a pause is as good as started.
fn after_backoff(app: &Application, observed: &Observed<'_>) -> jiff::Timestamp {
    match (!sync::is_active(app) && !app.is_being_deleted()).then(|| auto_sync::decide(app, observed)) {
        Some(Decision::Hold(Reason::BackoffUntil(due) | Reason::OutageUntil(due, _))) => due,
        _ => observed.now,
    }
}

fn is_under_way(app: &Application) -> bool {
    app.operation_state().is_some_and(|state| !state.phase.is_final())
}

fn name(before: &Application, operation: &Operation) -> &'static str {
    match operation.sync.as_ref().and_then(|sync| sync.self_heal_attempts) {
        _ if is_under_way(before) => "the sync under way",
        _ if before.operation.is_some() => "the requested sync",
        Some(1..) => "a self-heal",
        _ => "an automated sync",
    }
}

fn of_sync(
    before: &Application,
    planned: &Application,
    state: &OperationState,
    inputs: SyncInputs<'_>,
    observed: &Observed<'_>,
) -> Finding {
    let verb = if is_under_way(before) { "go on" } else { "start" };
    let mut message = format!("{} would {verb}", name(before, &state.operation));
    let mut objects = Vec::new();
    if let SyncInputs::Ready(rendered, comparison) = inputs {
        message = format!("{message} at {}", abridged(&rendered.revisions));
        objects = sync::writes_ahead(planned, state, rendered, comparison, observed);
    }
    let is_news = |message: &&str| *message != sync::AT_WORK && *message != Wait::Render.to_string();
    if let Some(wait) = state.message.as_deref().filter(is_news) {
        message = format!("{message}: {wait}");
    }
    Subject::application(before).finding(Topic::Sync, message).about(objects)
}

fn of_deletion(app: &Application, observed: &Observed<'_>) -> Option<Finding> {
    let resources =
        observed.comparison.iter().filter(|_| deletion::cascade(app).is_some()).flat_map(|it| &it.resources);
    let doomed = resources.filter(|it| it.facts().is_some() && deletion::why_spared(app, it).is_none()).map(|it| {
        let is_guarded = deletion::guard(app, it) == Guard::Confirm;
        Item::new(Some(Action::Delete), &it.key, if is_guarded { "once that is confirmed" } else { "" })
    });
    let hooks = if deletion::awaits_hooks(app) { ", and its delete hooks would run" } else { "" };
    let finding = Subject::application(app).finding(Topic::Deletion, format!("it is being deleted{hooks}"));
    deletion::has_work(app).then(|| finding.about(doomed.collect()))
}

fn of_tidying(subject: &Subject, work: &Work) -> Option<Finding> {
    let hooks = work.stages.iter().flatten().map(|task| Item::new(None, &task.key(), "")).collect();
    subject.listing(Topic::Sync, "hooks that the last sync left would be let go, or deleted by their policy", hooks)
}
