//! The Kubernetes Events that a change of status deserves. They are few, since each is a write.

use headway_model::ObjectKey;
use headway_model::application::{Application, Condition, HealthCode, OperationState, Phase};

use crate::notice::name_some;
use crate::sync::AT_WORK;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Event {
    pub is_warning: bool,
    /// Argo CD's reasons, which alerts filter on.
    pub reason: &'static str,
    pub message: String,
}

const STARTED: &str = "OperationStarted";
const COMPLETED: &str = "OperationCompleted";

/// Holds back the start of a sync that nobody asked for until its first step is done. If that was its only one, the
/// Event of its end says it all.
#[derive(Default)]
pub struct Herald(Option<Box<Event>>);

impl Herald {
    pub fn between(&mut self, before: &Application, after: &Application, released: &[ObjectKey]) -> Vec<Event> {
        let mut events = between(before, after, released);
        let held = self.0.take().filter(|_| events.iter().all(|event| event.reason != COMPLETED));
        let is_at_work = after.operation_state().is_some_and(|state| {
            state.operation.is_automated() && initiator(state).is_none() && state.message.as_deref() == Some(AT_WORK)
        });
        if let Some(index) = events.iter().position(|event| is_at_work && event.reason == STARTED) {
            self.0 = Some(Box::new(events.remove(index)));
        }
        held.map(|event| *event).into_iter().chain(events).collect()
    }
}

/// `released` are objects of the inventory that exist, are not declared, and lack our marks or are credentials.
pub fn between(before: &Application, after: &Application, released: &[ObjectKey]) -> Vec<Event> {
    let mut events = Vec::new();
    let is_let_go = |key: &&ObjectKey| {
        before.finalizers() != after.finalizers() || after.inventory().iter().all(|entry| entry.key() != **key)
    };
    let let_go: Vec<_> = released.iter().filter(is_let_go).collect();
    if !let_go.is_empty() {
        let message = format!(
            "left in the cluster, for lack of this Application's tracking marks or as one of Headway's \
            repositories or clusters: {}",
            name_some(let_go)
        );
        events.push(Event { is_warning: true, reason: "ResourceNotPruned", message });
    }
    let was_running = before.operation_state().is_some_and(|state| !state.phase.is_final());
    if let Some(state) = after.operation_state().filter(|state| before.operation_state() != Some(state)) {
        if !was_running {
            events.push(Event { is_warning: false, reason: STARTED, message: started(state) });
        }
        if state.phase.is_final() {
            let is_warning = state.phase != Phase::Succeeded;
            events.push(Event { is_warning, reason: COMPLETED, message: completed(state) });
        }
    }
    if let (Some(old), Some(new)) = (health(before), health(after))
        && old != new
        && [old, new].contains(&&HealthCode::Degraded)
    {
        let message = format!("Updated health status: {old} -> {new}");
        events.push(Event { is_warning: *new == HealthCode::Degraded, reason: "ResourceUpdated", message });
    }
    let is_new = |kind| conditions(before).all(|old| old.r#type != kind);
    for condition in
        conditions(after).filter(|new| new.r#type.as_str().ends_with("Error") && is_new(new.r#type.clone()))
    {
        let message = format!("{}: {}", condition.r#type, condition.message);
        events.push(Event { is_warning: true, reason: "StatusRefreshed", message });
    }
    events
}

fn health(app: &Application) -> Option<&HealthCode> {
    app.status.as_ref()?.health.as_ref()?.status.as_ref()
}

fn conditions(app: &Application) -> impl Iterator<Item = &Condition> {
    app.status.iter().flat_map(|status| &status.conditions)
}

fn initiator(state: &OperationState) -> Option<&str> {
    state.operation.initiated_by.as_ref()?.username.as_deref().filter(|name| !name.is_empty())
}

fn started(state: &OperationState) -> String {
    match initiator(state) {
        Some(name) => format!("{name} initiated sync{}", to_revisions(state)),
        None if state.operation.is_automated() => format!("Initiated automated sync{}", to_revisions(state)),
        None => format!("Initiated sync{}", to_revisions(state)),
    }
}

fn completed(state: &OperationState) -> String {
    let is_partial = state.operation.sync.as_ref().is_some_and(|sync| !sync.selection().is_empty());
    let subject = format!("{} operation{}", if is_partial { "Partial sync" } else { "Sync" }, to_revisions(state));
    match state.phase {
        Phase::Succeeded => format!("{subject} succeeded"),
        _ => format!("{subject} failed: {}", state.message.as_deref().unwrap_or_default()),
    }
}

fn to_revisions(state: &OperationState) -> String {
    match state.sync_result.as_ref().map(|result| result.revisions()).unwrap_or_default() {
        [] => String::new(),
        revisions => format!(" to {}", revisions.join(", ")),
    }
}
