//! Follows the hooks that a sync has started, and tidies up after them. None of it needs a render.

use headway_model::ObjectKey;
use headway_model::application::{OperationState, Phase, ResourceResult, ResultCode};

use super::attempt::{Attempt, EndedBy};
use super::results::{self, Entry, Results, describe, hook_phase_of, is_running};
use crate::comparison::{Comparison, Presence, Resource};
use crate::hook::{self, Run, Verdict};
use crate::observed::Observed;
use crate::work::Task;

/// Records the hooks of this attempt as they stand, and lets go of those whose result is thereby recorded.
///
/// A hook that has no result yet was created by a process that died before it could say so.
pub(super) fn take_in(state: &mut OperationState, comparison: &Comparison) -> Vec<Task> {
    let attempt = Attempt::of(state).id().map(str::to_owned);
    let Some(result) = &mut state.sync_result else { return Vec::new() };
    let mut results = Results::new(&mut result.resources, false);
    let mut releases = Vec::new();
    for resource in comparison.traced() {
        let Some(facts) = resource.facts() else { continue };
        let phase = match attempt.as_deref().filter(|_| facts.is_stamped()) {
            Some(attempt) => facts.phase_in(attempt),
            // Argo CD has run part of this sync, and stamps nothing.
            None => results.running_hooks().find(|it| it.key() == resource.key).and_then(|it| hook_phase_of(it)),
        };
        let Some(entry) = phase.map(|phase| Entry(&resource.key, Some(phase))) else { continue };
        if !results.has(entry) {
            results.record(entry, &resource.version, ResultCode::Synced, describe(&resource.key, "created"));
        }
        let Some(result) = results.get(entry).filter(|result| is_running(result)) else { continue };
        match facts.verdict() {
            Verdict::Running => continue,
            Verdict::Succeeded => results::finish(result, None),
            Verdict::Failed(cause) => results::finish(result, Some(cause)),
        }
        releases.extend(hook::release(resource));
    }
    releases
}

/// Fails the running hooks that someone has taken away in spite of their finalizer.
pub(super) fn note_losses<'r, 'a: 'r>(runs: impl Iterator<Item = &'r Run<'a>>, results: &mut Results<'_>) {
    for run in runs.filter(|run| is_gone(run.current)) {
        if let Some(result) = results.get(Entry(&run.key, Some(run.phase))).filter(|result| is_running(result)) {
            results::finish(result, Some("it was deleted before it finished".to_owned()));
        }
    }
}

fn is_gone(resource: &Resource) -> bool {
    !matches!(resource.live, Presence::Unknown(_)) && resource.facts().is_none_or(|facts| facts.trace.is_none())
}

pub(super) fn recorded(state: &OperationState) -> Vec<ObjectKey> {
    let results = state.sync_result.iter().flat_map(|result| &result.resources);
    results.filter(|result| hook_phase_of(result).is_some()).map(ResourceResult::key).collect()
}

pub(super) fn running(state: &OperationState) -> impl Iterator<Item = ObjectKey> {
    let recorded = state.sync_result.iter().flat_map(|result| &result.resources);
    recorded.filter(|result| is_running(result) && hook_phase_of(result).is_some()).map(ResourceResult::key)
}

/// Whether a hook of this attempt may still be at work. `comparison` is None while the cluster has yet to be read.
pub(super) fn may_be_running(state: &OperationState, comparison: Option<&Comparison>, observed: &Observed<'_>) -> bool {
    let Some(comparison) = comparison else {
        // The cluster is not read for an Application that is invalid, so the record has to do.
        let may_be_unrecorded = observed.admission.verdict().is_ok() && Attempt::of(state).has_hooks();
        return state.finished_at.is_none() && (may_be_unrecorded || running(state).next().is_some());
    };
    running(state).any(|key| {
        let mut known = comparison.find(&key).into_iter().chain(comparison.traced().filter(|it| it.key == key));
        known.any(|resource| !is_gone(resource))
    })
}

/// What is left to do about hooks once an attempt has ended: the delete policies, and the finalizers.
pub(crate) fn tidy(last: Option<&OperationState>, comparison: &Comparison) -> Vec<Task> {
    let must_go = |resource: &Resource| {
        let (state, facts) = (last?, resource.facts()?);
        let attempt = Attempt::of(state).id()?;
        let is_argo_cds = || !facts.is_stamped() && recorded(state).contains(&resource.key);
        (facts.phase_in(attempt).is_some() || is_argo_cds()).then_some(())?;
        let rules = facts.directives.hook.rules();
        Some(match facts.verdict() {
            _ if state.phase == Phase::Succeeded => rules.delete_on_success,
            Verdict::Running => Attempt::of(state).ended_by(EndedBy::Termination),
            _ => rules.delete_on_failure,
        })
    };
    let task = |resource| match must_go(resource) {
        Some(true) => hook::remove(resource, comparison),
        _ => hook::release(resource),
    };
    comparison.traced().filter_map(task).collect()
}
