//! Makes a sync that Argo CD began into one of ours, so that it goes on where it stands.

use headway_model::application::{Application, Operation, OperationState, Phase, ResultCode, Source, SyncOperation};
use headway_model::desired::Rendered;
use jiff::Timestamp;
use serde_json::{Value, json};

use super::attempt::{self, Attempt, INPUTS};
use super::results::{Entry, Results, describe};
use super::{deadline, hooks, schedule};
use crate::comparison::{Comparison, Resource};
use crate::hook::Occasion;
use crate::observed::Observed;

/// Whether Argo CD stored this state of a sync under way. Ours have a message from the first, and a name with
/// their first result.
pub(super) fn is_argo_cds(state: &OperationState) -> bool {
    Attempt::of(state).id().is_none() && (state.sync_result.is_some() || state.message.is_none())
}

/// What needs no render.
pub(super) fn take(app: &mut Application, state: &mut OperationState, now: Timestamp) {
    // Argo CD has no deadline, and its sync may have waited for days.
    deadline::start_anew(state, now);
    // It stores the request by a merge patch and without its defaults, so the two need not look alike.
    if let Some(requested) = app.operation.as_deref_mut().filter(|it| is_stored_as(it, &state.operation)) {
        requested.sync.clone_from(&state.operation.sync);
        requested.initiated_by.clone_from(&state.operation.initiated_by);
    }
    let Some(result) = &mut state.sync_result else { return };
    if are_same_sources(result.sources(), app.spec.sources()) {
        match app.spec.sources() {
            [only] if result.sources.is_empty() => result.source = Some(only.clone()),
            all => result.sources = all.to_vec(),
        }
    }
    attempt::record_new_id(&mut state.operation, app, now);
}

/// Whether it has its revisions, and no record yet of what they render to.
pub(super) fn lacks_inputs(state: &OperationState) -> bool {
    Attempt::of(state).pins().is_some() && state.operation.info(INPUTS).is_none()
}

/// What needs the render at its revisions.
pub(super) fn take_inputs(
    app: &Application,
    state: &mut OperationState,
    rendered: &Rendered,
    comparison: &Comparison,
    observed: &Observed<'_>,
) {
    let Some(sync) = state.operation.sync.clone() else { return };
    super::record_beginning(app, state, &sync, rendered, comparison, observed);
    let Some(result) = &mut state.sync_result else { return };
    // A branch's name stands there until Argo CD has rendered it.
    match &rendered.revisions[..] {
        [only] if result.sources.is_empty() => result.revision.clone_from(only),
        all => result.revisions = all.to_vec(),
    }
    let known = || comparison.resources.iter().chain(&comparison.hook_namesakes).map(|resource| &resource.key);
    for entry in &mut result.resources {
        // It puts even what has no namespace into the destination's.
        if known()
            .any(|key| key.namespace.is_empty() && key.name == entry.name && key.kind.is(&entry.group, &entry.kind))
        {
            entry.namespace.clear();
        }
        let is_leaving = comparison.find(&entry.key()).is_some_and(Resource::is_being_deleted);
        if entry.status == Some(ResultCode::Pruned) && is_leaving {
            entry.hook_phase = Some(Phase::Running);
        }
    }
    if state.finished_at.is_none() {
        record_unrecorded_hooks(state, &sync, comparison);
    }
}

/// Argo CD records a hook after it has created it, and may have stopped in between.
fn record_unrecorded_hooks(state: &mut OperationState, sync: &SyncOperation, comparison: &Comparison) {
    let earlier = hooks::recorded(state);
    let (Some(started), Some(result)) = (&state.started_at, &mut state.sync_result) else { return };
    let (mut recorded, revision) = (earlier.clone(), result.revisions().first().cloned().unwrap_or_default());
    let occasion = Occasion { attempt: "", revision: &revision, began: started.0, recorded: &earlier };
    let mut results = Results::new(&mut result.resources, false);
    for run in schedule::runs(comparison, sync, occasion) {
        let trace = run.current.facts().and_then(|facts| facts.trace.as_ref());
        let is_new = trace.is_some_and(|it| it.stamp.is_none() && it.is_held && it.created >= Some(started.0));
        if is_new && !recorded.contains(&run.key) {
            let message = describe(&run.key, "created");
            results.record(Entry(&run.key, Some(run.phase)), &run.current.version, ResultCode::Synced, message);
            recorded.push(run.key);
        }
    }
}

/// Argo CD adds some empty fields to the sources that it records, and drops others.
pub(super) fn are_same_sources(recorded: &[Source], of_the_spec: &[Source]) -> bool {
    let (left, right) = (json!(recorded), json!(of_the_spec));
    says_no_more(&left, &right) && says_no_more(&right, &left)
}

fn is_stored_as(requested: &Operation, stored: &Operation) -> bool {
    crate::rollout::admitted(requested) == crate::rollout::admitted(stored)
        && says_no_more(&json!([requested.sync, requested.initiated_by]), &json!([stored.sync, stored.initiated_by]))
}

/// Whether all that `part` sets, `whole` sets alike. The depth is that of a parsed Application.
fn says_no_more(part: &Value, whole: &Value) -> bool {
    match (part, whole) {
        // Among a chart's values, an empty one is not the same as none.
        (Value::Object(fields), _) => fields.iter().all(|(name, value)| match name.as_str() {
            "valuesObject" => *value == whole[name] || (*value == json!({}) && whole[name].is_null()),
            _ => says_no_more(value, &whole[name]),
        }),
        (Value::Array(items), _) if items.is_empty() => true,
        (Value::Array(items), Value::Array(others)) => {
            items.len() == others.len() && items.iter().zip(others).all(|(item, other)| says_no_more(item, other))
        }
        _ => part == whole || part.is_null() || *part == false || *part == "" || *part == 0,
    }
}
