//! Checks each write against the promises, by books of its own and not by what the planner recorded.

use std::collections::{BTreeMap, BTreeSet};

use headway_model::ObjectKey;
use headway_model::application::OperationState;
use serde_json::Value;

use super::commit::{Commit, declared_name};
use crate::hook::{HookPhase, Trace};
use crate::tests::world::World;

/// How often each thing that the promises are about has happened.
#[derive(Debug, Default)]
pub struct Tally(pub BTreeMap<&'static str, u64>);

impl Tally {
    pub const KINDS: usize = 5;

    pub fn plus(mut self, other: Self) -> Self {
        other.0.into_iter().for_each(|(what, count)| *self.0.entry(what).or_default() += count);
        self
    }

    fn count(&mut self, what: &'static str) {
        *self.0.entry(what).or_default() += 1;
    }
}

/// An object, or a hook in one of its phases.
type Member = (&'static str, Option<HookPhase>);

#[derive(Default)]
pub struct Witness {
    /// None for one that is broken.
    pub commits: Vec<Option<Commit>>,
    pub tally: Tally,
    /// The hooks that have been started in this attempt, with their UIDs.
    started: BTreeMap<Member, Value>,
    /// The objects that have had their declared value in this attempt.
    applied: BTreeSet<&'static str>,
    passed: BTreeSet<Member>,
    /// The UIDs of hooks whose sync was terminated, reached its deadline or lost sight of them.
    abandoned: Vec<Value>,
}

pub struct Before {
    state: Option<OperationState>,
    seen: BTreeMap<ObjectKey, Value>,
}

impl Witness {
    pub fn before_a_pass(&self, world: &World) -> Before {
        let seen = world.stale_objects.as_ref().unwrap_or(&world.live).clone();
        Before { state: world.app.operation_state().cloned(), seen }
    }

    pub fn after_a_pass(&mut self, world: &World, before: &Before, changes: &[String]) {
        let Some(state) = world.app.operation_state() else { return };
        let is_between_attempts = |state: &OperationState| state.finished_at.is_some();
        if before.state.as_ref().is_none_or(is_between_attempts) && !is_between_attempts(state) {
            (self.started, self.applied, self.passed) = Default::default();
        }
        if before.state.as_ref() != Some(state) && state.phase.is_final() {
            self.note_end(state, before);
        }
        let number =
            state.sync_result.as_ref().and_then(|result| result.revision.strip_prefix('r')?.parse::<usize>().ok());
        let commit = number.and_then(|number| self.commits[number].clone());
        commit.iter().for_each(|commit| self.note_progress(commit, before));
        for (verb, name) in changes.iter().filter_map(|change| change.split_once(' ')) {
            match (verb, &commit) {
                ("delete", _) => self.check_deletion(world, before, name, commit.as_ref()),
                (_, Some(commit)) => self.check_write(world, state, commit, name),
                _ => panic!("{name} was written by a sync with no commit"),
            }
        }
    }

    fn note_end(&mut self, state: &OperationState, before: &Before) {
        let message = state.message.as_deref().unwrap();
        let was_overdue = || {
            let took = state.finished_at.as_ref().unwrap().0.duration_since(state.started_at.as_ref().unwrap().0);
            took.as_secs() >= 3600
        };
        if message.starts_with("replaced") {
            self.tally.count("syncs replaced");
        }
        if message.contains("terminated") || message.contains("was removed") || was_overdue() {
            self.tally.count("syncs cut short");
            self.abandoned.extend(before.seen.values().map(|object| object["metadata"]["uid"].clone()));
        }
    }

    fn note_progress(&mut self, commit: &Commit, before: &Before) {
        for (key, object) in &before.seen {
            let name = declared_name(&key.name);
            if commit.values().get(name) == Some(&object["data"]["value"]) {
                self.applied.insert(name);
            }
            if self.applied.contains(name) && (name != "c" || object["status"]["phase"] == "Bound") {
                self.passed.insert((name, None));
            }
            let runs = self.started.iter().filter(|(_, uid)| **uid == object["metadata"]["uid"]);
            self.passed
                .extend(runs.map(|(run, _)| *run).filter(|_| object["status"]["conditions"][0]["type"] == "Complete"));
        }
    }

    fn check_deletion(&mut self, world: &World, before: &Before, name: &str, synced: Option<&Commit>) {
        if world.app.is_being_deleted() {
            return;
        }
        let (key, object) = before.seen.iter().find(|(key, _)| key.name == name).unwrap();
        if key.kind.kind == "Job" {
            let is_over = !object["status"].is_null() || !object["metadata"]["deletionTimestamp"].is_null();
            return assert!(is_over || self.abandoned.contains(&object["metadata"]["uid"]), "{name} was killed");
        }
        self.tally.count("prunes");
        assert!(!synced.unwrap().objects.contains_key(name), "{name} was deleted by a sync that declares it");
        if world.app.operation_state().unwrap().operation.is_automated() {
            let newest = self.commits.last().unwrap().as_ref().expect("a prune while the newest commit is broken");
            assert!(!newest.objects.contains_key(name), "{name} was deleted though it is declared");
        }
    }

    fn check_write(&mut self, world: &World, state: &OperationState, commit: &Commit, live_name: &str) {
        let (name, object) = (declared_name(live_name), world.get(live_name).unwrap());
        let phase = Trace::of(&object["metadata"]).and_then(|trace| trace.stamp).map(|(_, phase)| phase);
        let wave = object["metadata"]["annotations"]["argocd.argoproj.io/sync-wave"].as_str().unwrap().parse().unwrap();
        if phase.is_some() {
            self.tally.count("hooks run");
            let earlier = self.started.insert((name, phase), object["metadata"]["uid"].clone());
            assert!(earlier.is_none(), "{name} ran twice in one attempt");
        } else {
            self.applied.insert(name);
        }
        if phase >= Some(HookPhase::SyncFail) {
            return;
        }
        let selection = state.operation.sync.as_ref().unwrap().selection();
        let is_selected = |(name, _): &Member| selection.is_empty() || selection.iter().any(|it| it.name == *name);
        for earlier in commit.before((phase.unwrap_or(HookPhase::Sync), wave)).into_iter().filter(is_selected) {
            self.tally.count("writes after an earlier wave");
            assert!(self.passed.contains(&earlier), "{name} was written before {earlier:?} had passed");
        }
    }
}
