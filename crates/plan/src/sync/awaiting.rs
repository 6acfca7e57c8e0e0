//! Whether a wave that has been written is through.

use headway_model::ObjectKey;
use headway_model::application::{HealthCode, OperationState, ResourceResult, ResultCode};

use super::results::{Entry, Results, finish, has_failed, hook_phase_of, is_running};
use super::wait::Wait;
use crate::comparison::{Comparison, Presence, Resource};
use crate::hook::{Run, Verdict};

/// The finalizer that the garbage collector sets for a deletion in the foreground, and removes by itself.
const FOREGROUND: &str = "foregroundDeletion";

pub(super) fn await_hooks(runs: &[Run<'_>], results: &mut Results<'_>) -> Option<Wait> {
    let running =
        runs.iter().filter(|run| results.get(Entry(&run.key, Some(run.phase))).is_some_and(|it| is_running(it)));
    Some(running.map(|run| run.key.clone()).collect::<Vec<_>>()).filter(|keys| !keys.is_empty()).map(Wait::Hooks)
}

/// Moves on the objects that have become healthy, or are gone, and says what the next wave waits for.
pub(super) fn await_objects(objects: &[&Resource], results: &mut Results<'_>) -> Option<Wait> {
    let (mut unhealthy, mut undeleted) = (Vec::new(), Vec::new());
    for resource in objects {
        let Some(result) = results.get(&resource.key).filter(|result| is_running(result)) else { continue };
        match readiness(resource) {
            _ if resource.is_leftover() => undeleted.push(held_by(resource)),
            Verdict::Running => {
                // Other kinds' reasons change with every Pod, and each change would be a write.
                let health = resource.facts().filter(|_| resource.is_child()).and_then(|facts| facts.health.as_ref());
                let reason = health.map(|health| health.message.clone()).filter(|message| !message.is_empty());
                unhealthy.push((resource.key.clone(), reason));
            }
            Verdict::Succeeded => finish(result, None),
            Verdict::Failed(cause) => finish(result, Some(cause)),
        }
    }
    match (unhealthy.is_empty(), undeleted.is_empty()) {
        (false, _) => Some(Wait::Health(unhealthy)),
        (true, false) => Some(Wait::Deletion(undeleted)),
        (true, true) => None,
    }
}

fn readiness(resource: &Resource) -> Verdict {
    match (&resource.live, resource.facts().and_then(|facts| facts.health.as_ref())) {
        (Presence::Unknown(_), _) => Verdict::Running,
        // A finished Job may be set to remove itself.
        (Presence::Absent, _) if !resource.key.kind.is("batch", "Job") => {
            Verdict::Failed("it was deleted during the sync".to_owned())
        }
        (_, Some(health)) if health.code == HealthCode::Degraded => Verdict::Failed(health.message.clone()),
        (_, Some(health)) if health.code != HealthCode::Healthy => Verdict::Running,
        _ => Verdict::Succeeded,
    }
}

/// An object on its way out, and the finalizers that keep it.
pub(super) fn held_by(resource: &Resource) -> (ObjectKey, Vec<String>) {
    let finalizers =
        resource.facts().and_then(|facts| facts.deletion.as_ref()).into_iter().flat_map(|it| &it.finalizers);
    (resource.key.clone(), finalizers.filter(|name| *name != FOREGROUND).cloned().collect())
}

/// Whether all that a sync was waiting for when it was given up has come about since.
pub(super) fn has_come_about(state: &OperationState, comparison: &Comparison) -> bool {
    let is_through = |result: &ResourceResult| {
        let resource = comparison.find(&result.key());
        match (hook_phase_of(result), &result.status) {
            (Some(_), _) => resource.and_then(Resource::facts).is_some_and(|it| it.verdict() == Verdict::Succeeded),
            (None, Some(ResultCode::Pruned)) => resource.is_none(),
            (None, _) => resource.is_none_or(|resource| readiness(resource) == Verdict::Succeeded),
        }
    };
    let mut results = state.sync_result.iter().flat_map(|result| &result.resources);
    comparison.resources.iter().all(|resource| !matches!(resource.live, Presence::Unknown(_)))
        && results.all(|result| !has_failed(result) && (!is_running(result) || is_through(result)))
}
