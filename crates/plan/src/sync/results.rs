//! What a sync has done so far, as `syncResult.resources` records it.

use std::collections::HashMap;

use headway_model::application::{Phase, ResourceResult, ResultCode};
use headway_model::{ObjectKey, ObjectType};

use crate::hook::{Action, HookPhase};
use crate::notice::shorten;
use crate::work::{Cause, Outcome, Task};

/// An object, or a hook in one of its phases.
#[derive(Clone, Copy)]
pub(crate) struct Entry<'a>(pub &'a ObjectKey, pub Option<HookPhase>);

impl<'a> From<&'a ObjectKey> for Entry<'a> {
    fn from(key: &'a ObjectKey) -> Self {
        Self(key, None)
    }
}

pub(crate) struct Results<'a> {
    list: &'a mut Vec<ResourceResult>,
    index: HashMap<Option<HookPhase>, HashMap<ObjectKey, usize>>,
    dry_run: bool,
}

pub(crate) fn hook_phase_of(result: &ResourceResult) -> Option<HookPhase> {
    result.hook_type.as_deref().and_then(HookPhase::parse)
}

pub(crate) fn is_running(result: &ResourceResult) -> bool {
    result.hook_phase == Some(Phase::Running)
}

pub(crate) fn has_failed(result: &ResourceResult) -> bool {
    matches!(result.hook_phase, Some(Phase::Failed | Phase::Error))
}

pub(crate) fn finish(result: &mut ResourceResult, failure: Option<String>) {
    result.hook_phase = Some(if failure.is_some() { Phase::Failed } else { Phase::Succeeded });
    result.message = failure.map(shorten).or(result.message.take());
}

impl<'a> Results<'a> {
    pub fn new(list: &'a mut Vec<ResourceResult>, dry_run: bool) -> Self {
        let mut index: HashMap<_, HashMap<_, _>> = HashMap::new();
        for (place, result) in list.iter().enumerate() {
            index.entry(hook_phase_of(result)).or_default().insert(result.key(), place);
        }
        Self { list, index, dry_run }
    }

    fn place(&self, Entry(key, phase): Entry<'_>) -> Option<usize> {
        self.index.get(&phase)?.get(key).copied()
    }

    pub fn get<'e>(&mut self, entry: impl Into<Entry<'e>>) -> Option<&mut ResourceResult> {
        let place = self.place(entry.into())?;
        self.list.get_mut(place)
    }

    pub fn has<'e>(&self, entry: impl Into<Entry<'e>>) -> bool {
        self.place(entry.into()).is_some()
    }

    pub fn is_empty(&self) -> bool {
        self.list.is_empty()
    }

    /// An object's phase is Running from its write until its wave has been found healthy.
    pub fn record<'e>(&mut self, entry: impl Into<Entry<'e>>, version: &str, code: ResultCode, message: String) {
        let entry @ Entry(key, hook) = entry.into();
        let phase = match code {
            ResultCode::SyncFailed => Phase::Failed,
            ResultCode::PruneSkipped => Phase::Succeeded,
            _ if self.dry_run => Phase::Succeeded,
            _ => Phase::Running,
        };
        let result = ResourceResult {
            group: key.kind.group.clone(),
            version: version.to_owned(),
            kind: key.kind.kind.clone(),
            namespace: key.namespace.clone(),
            name: key.name.clone(),
            status: Some(code),
            message: Some(shorten(if self.dry_run { format!("{message} (dry run)") } else { message })),
            hook_type: hook.map(|phase| phase.to_string()),
            hook_phase: Some(phase),
            sync_phase: Some(hook.unwrap_or(HookPhase::Sync).to_string()),
            ..ResourceResult::default()
        };
        match self.get(entry) {
            Some(earlier) => *earlier = result,
            None => {
                self.index.entry(hook).or_default().insert(key.clone(), self.list.len());
                self.list.push(result);
            }
        }
    }

    /// A failure that is not the fault of the object.
    pub fn record_error(&mut self, entry: Entry<'_>, version: &str, message: String) {
        self.record(entry, version, ResultCode::SyncFailed, message);
        self.get(entry).into_iter().for_each(|recorded| recorded.hook_phase = Some(Phase::Error));
    }

    pub fn record_outcome(&mut self, Outcome { task, result, created }: &Outcome) {
        let (key, ObjectType { version, .. }) = (task.key(), task.object_type());
        let entry = match task {
            Task::Hook(hook) if hook.phase.is_none() => return,
            // Only the way has been cleared.
            Task::Hook(hook) if result.is_ok() && matches!(hook.action, Action::Remove { .. }) => return,
            Task::Hook(hook) => Entry(&key, hook.phase),
            _ => Entry(&key, None),
        };
        match (task, result) {
            (_, Err(failure)) if matches!(failure.cause, Cause::Outage | Cause::Mishap) => {
                self.record_error(entry, &version, failure.message.clone());
            }
            (_, Err(failure)) => self.record(entry, &version, ResultCode::SyncFailed, failure.message.clone()),
            (Task::Delete { .. }, Ok(_)) => self.record(entry, &version, ResultCode::Pruned, "pruned".to_owned()),
            (_, Ok(warnings)) => {
                let done = describe(&key, if *created { "created" } else { "configured" });
                let message = warnings.iter().fold(done, |message, warning| format!("{message}. Warning: {warning}"));
                self.record(entry, &version, ResultCode::Synced, message);
            }
        }
    }

    /// What becomes of the SyncFail hooks has no bearing on why the sync failed.
    fn failed(&self) -> impl Iterator<Item = &ResourceResult> {
        self.list.iter().filter(|result| has_failed(result) && hook_phase_of(result) != Some(HookPhase::SyncFail))
    }

    /// Whether no failure is the fault of an object.
    pub fn failed_only_by_outage(&self) -> bool {
        self.failed().all(|result| result.hook_phase == Some(Phase::Error))
    }

    pub fn failures(&self) -> Vec<String> {
        let describe = |result: &ResourceResult| {
            let hook = hook_phase_of(result).map(|phase| format!("the {phase} hook ")).unwrap_or_default();
            format!("{hook}{}: {}", result.key(), result.message.as_deref().unwrap_or_default())
        };
        self.failed().map(describe).collect()
    }

    pub fn running_hooks(&mut self) -> impl Iterator<Item = &mut ResourceResult> {
        self.list.iter_mut().filter(|result| is_running(result) && hook_phase_of(result).is_some())
    }

    pub fn pass_all(&mut self) {
        self.list.iter_mut().for_each(|result| result.hook_phase = Some(Phase::Succeeded));
    }
}

/// As kubectl says it: `deployment.apps/web created`.
pub(crate) fn describe(key: &ObjectKey, verb: &str) -> String {
    let dot = if key.kind.group.is_empty() { "" } else { "." };
    format!("{}{dot}{}/{} {verb}", key.kind.kind.to_lowercase(), key.kind.group, key.name)
}
