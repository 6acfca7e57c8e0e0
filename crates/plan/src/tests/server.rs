//! Does with a world's objects what the API server would.

use headway_model::ObjectKey;
use serde_json::{Value, json};

use super::world::{World, merged};
use crate::diff::Schema;
use crate::hook::{self, Action};
use crate::options::SyncOptions;
use crate::work::{Cause, Done, Failure, Outcome, Task, Work};
use crate::write::{self, Write};

impl World {
    pub(super) fn carry_out(&mut self, work: &Work) -> Option<Done> {
        let invalid: Vec<&Task> =
            work.check_first.iter().filter(|task| self.refused.contains(&task.key().name)).collect();
        let tasks = if invalid.is_empty() { work.stages.iter().flatten().collect() } else { invalid };
        let mut outcomes = Vec::new();
        for task in tasks {
            self.survive_a_write()?;
            let key = task.key();
            let created = !self.live.contains_key(&key);
            let result = match self.refused.contains(&key.name) {
                true => Err(Failure { message: "the server says no".to_owned(), cause: self.refusal }),
                false if work.dry_run => Ok(()),
                false => self.run(task, &key, work.options),
            };
            // Replies go into the cache, however late the watch is.
            if let Some(seen) = &mut self.stale_objects {
                seen.remove(&key);
                seen.extend(self.live.get(&key).map(|object| (key.clone(), object.clone())));
            }
            outcomes.push(Outcome { task: task.clone(), result: result.map(|()| Vec::new()), created });
        }
        self.survive_a_write()?;
        Some(Done { outcomes, at: self.now })
    }

    /// None if the process dies here.
    pub(super) fn survive_a_write(&mut self) -> Option<()> {
        if self.writes_until_crash.take_if(|left| *left == 0).is_some() {
            self.crash();
            return None;
        }
        self.writes_until_crash.iter_mut().for_each(|left| *left -= 1);
        Some(())
    }

    fn run(&mut self, task: &Task, key: &ObjectKey, options: SyncOptions) -> Result<(), Failure> {
        let conflict = || Failure { message: "another object has its name".to_owned(), cause: Cause::Outage };
        let has_other_uid = |uid: &str| self.live.get(key).is_some_and(|live| uid_of(live) != uid);
        let apply = |target| write::apply(target, self.live.get(key), options, &Schema::schemaless()).unwrap();
        match task {
            Task::CreateNamespace(_) => self.write("apply", key, crate::namespace::write(&self.app)),
            Task::Apply(target) => self.write("apply", key, apply(target)),
            Task::Delete { uid, .. } if has_other_uid(uid) => return Err(conflict()),
            Task::Delete { .. } => self.delete(key),
            Task::Hook(hook) => match &hook.action {
                Action::Create(_) if self.live.contains_key(key) => return Err(conflict()),
                Action::Create(target) => self.write("run", key, Write::Create(target.marked())),
                Action::Update(target) => self.write("update", key, apply(target)),
                Action::Release { uid } => self.release(key, uid),
                Action::Remove { uid } if has_other_uid(uid) => return Err(conflict()),
                Action::Remove { uid } => {
                    self.release(key, uid);
                    self.delete(key);
                }
            },
        }
        Ok(())
    }

    fn write(&mut self, verb: &str, key: &ObjectKey, write: Write) {
        self.log.push(format!("{verb} {}", key.name));
        self.objects_written += 1;
        let live = self.live.remove(key);
        let identity = live.as_ref().map_or_else(|| self.objects_written.to_string(), |live| uid_of(live).to_owned());
        let created = live.as_ref().map_or(json!(self.now), |live| live["metadata"]["creationTimestamp"].clone());
        let metadata = json!({"metadata": {"uid": identity, "creationTimestamp": created}});
        self.live.insert(key.clone(), merged(written(live, write), metadata));
    }

    fn release(&mut self, key: &ObjectKey, uid: &str) {
        let Some(patch) = self.live.get(key).and_then(|live| hook::release_patch(live, uid)) else { return };
        let released = written(self.live.remove(key), patch);
        if released["metadata"]["deletionTimestamp"].is_null() || is_held(&released) {
            self.live.insert(key.clone(), released);
        }
    }

    fn delete(&mut self, key: &ObjectKey) {
        self.log.push(format!("delete {}", key.name));
        self.delete_unlogged(key);
    }

    pub(super) fn delete_unlogged(&mut self, key: &ObjectKey) {
        let deleting = json!({"metadata": {"deletionTimestamp": self.now}});
        let held = self.live.remove(key).filter(is_held);
        self.live.extend(held.map(|held| (key.clone(), merged(held, deleting))));
    }
}

fn uid_of(object: &Value) -> &str {
    object["metadata"]["uid"].as_str().unwrap_or_default()
}

pub(super) fn is_held(object: &Value) -> bool {
    object["metadata"]["finalizers"].as_array().is_some_and(|names| !names.is_empty())
}

pub(super) fn written(live: Option<Value>, write: Write) -> Value {
    match write {
        Write::Create(object) if object["kind"] == "PersistentVolumeClaim" => {
            merged(object, json!({"status": {"phase": "Pending"}}))
        }
        Write::MergePatch(patch)
            if patch["data"].is_object() && live.as_ref().unwrap()["status"]["phase"] == "Bound" =>
        {
            merged(merged(live.unwrap(), patch), json!({"status": {"phase": "Pending"}}))
        }
        Write::Create(object) | Write::Replace(object) | Write::ServerSideApply { object, .. } => object,
        Write::MergePatch(patch) | Write::StrategicPatch(patch) => merged(live.unwrap(), patch),
    }
}
