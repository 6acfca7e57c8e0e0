//! All that a sync has yet to write, if each wave becomes healthy.

use headway_model::application::{Application, OperationState};
use headway_model::desired::Rendered;

use super::Attempt;
use super::results::{Entry, Results};
use crate::check::{Action, Item};
use crate::comparison::{Comparison, Presence, Resource};
use crate::observed::Observed;
use crate::options::{Guard, SyncOptions};
use crate::work::namespace_key;

pub(crate) fn writes_ahead(
    app: &Application,
    state: &OperationState,
    rendered: &Rendered,
    comparison: &Comparison,
    observed: &Observed<'_>,
) -> Vec<Item> {
    let Some(sync) = state.operation.sync.as_ref().filter(|sync| !sync.is_dry_run()) else { return Vec::new() };
    let (attempt, recorded) = (Attempt::of(state).id().unwrap_or_default(), super::hooks::recorded(state));
    let stepper = super::stepper(app, state, sync, (attempt, recorded.as_slice()), rendered, comparison, observed);
    // A retry begins with a clean slate.
    let so_far = state.sync_result.as_ref().filter(|_| state.finished_at.is_none());
    let mut so_far = so_far.map(|result| result.resources.clone()).unwrap_or_default();
    let results = Results::new(&mut so_far, false);

    let namespace = stepper.namespace_to_create.map(namespace_key).filter(|key| !results.has(key));
    let action =
        if matches!(comparison.namespace, Some(Presence::Present(_))) { Action::Update } else { Action::Create };
    let mut items: Vec<_> = namespace.iter().map(|key| Item::new(Some(action), key, "")).collect();
    for wave in &stepper.schedule.waves {
        let objects = wave.objects.iter().filter(|it| !results.has(&it.key) && stepper.without_a_write(it).is_none());
        items.extend(objects.map(|resource| write(resource, stepper.options_of(resource))));
        let hooks = wave.hooks.iter().filter(|run| !results.has(Entry(&run.key, Some(run.phase))));
        items.extend(hooks.map(|run| Item::new(Some(Action::Run), &run.target.key, format!("{} hook", run.phase))));
    }
    items
}

fn write(resource: &Resource, options: SyncOptions) -> Item {
    let (action, detail) = match (&resource.target, resource.facts()) {
        (None, _) if options.prune == Some(Guard::Confirm) => (Action::Prune, "once that is confirmed"),
        (None, _) => (Action::Prune, ""),
        (_, None) => (Action::Create, ""),
        _ if options.replace && options.force => (Action::Update, "by deleting and creating it"),
        _ if options.replace => (Action::Update, "by replacing it"),
        _ if resource.in_sync => (Action::Update, "though it is in sync"),
        _ => (Action::Update, ""),
    };
    Item::new(Some(action), &resource.key, detail)
}
