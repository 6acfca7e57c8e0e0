//! What a sync has done so far, as `syncResult.resources` records it.

use std::collections::HashMap;

use headway_model::application::{Phase, ResourceResult, ResultCode};
use headway_model::{ObjectKey, ObjectType};

use crate::notice::shorten;
use crate::work::{Cause, Outcome, Task};

pub(crate) struct Results<'a> {
    list: &'a mut Vec<ResourceResult>,
    index: HashMap<ObjectKey, usize>,
    dry_run: bool,
}

impl<'a> Results<'a> {
    pub fn new(list: &'a mut Vec<ResourceResult>, dry_run: bool) -> Self {
        let index = list.iter().enumerate().map(|(index, result)| (result.key(), index)).collect();
        Self { list, index, dry_run }
    }

    pub fn get(&mut self, key: &ObjectKey) -> Option<&mut ResourceResult> {
        self.list.get_mut(*self.index.get(key)?)
    }

    pub fn has(&self, key: &ObjectKey) -> bool {
        self.index.contains_key(key)
    }

    pub fn is_empty(&self) -> bool {
        self.list.is_empty()
    }

    /// An object's phase is Running from its write until its wave has been found healthy.
    pub fn record(&mut self, key: &ObjectKey, version: &str, code: ResultCode, message: String) {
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
            hook_phase: Some(phase),
            sync_phase: Some("Sync".to_owned()),
            ..ResourceResult::default()
        };
        match self.get(key) {
            Some(earlier) => *earlier = result,
            None => {
                self.index.insert(key.clone(), self.list.len());
                self.list.push(result);
            }
        }
    }

    pub fn record_outcome(&mut self, Outcome { task, result, created }: &Outcome) {
        let (key, ObjectType { version, .. }) = (task.key(), task.object_type());
        let (code, message) = match (task, result) {
            (_, Err(failure)) => (ResultCode::SyncFailed, failure.message.clone()),
            (Task::Delete { .. }, Ok(_)) => (ResultCode::Pruned, "pruned".to_owned()),
            (_, Ok(warnings)) => {
                let done = describe(&key, if *created { "created" } else { "configured" });
                (
                    ResultCode::Synced,
                    warnings.iter().fold(done, |message, warning| format!("{message}. Warning: {warning}")),
                )
            }
        };
        self.record(&key, &version, code, message);
        if result.as_ref().is_err_and(|failure| failure.cause == Cause::Outage) {
            self.get(&key).into_iter().for_each(|recorded| recorded.hook_phase = Some(Phase::Error));
        }
    }

    /// Whether no failure is the fault of an object.
    pub fn failed_only_by_outage(&self) -> bool {
        self.list.iter().all(|result| result.hook_phase != Some(Phase::Failed))
    }

    pub fn failures(&self) -> Vec<String> {
        let failed = self.list.iter().filter(|result| matches!(result.hook_phase, Some(Phase::Failed | Phase::Error)));
        failed.map(|result| format!("{}: {}", result.key(), result.message.as_deref().unwrap_or_default())).collect()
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
