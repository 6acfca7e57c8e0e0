//! What must hold of a run, whatever went wrong in it. The API server's audit log is the witness.

use std::collections::{BTreeMap, BTreeSet};

use headway_model::names::annotation;
use headway_sandbox::RecordedWrite;
use jiff::Timestamp;
use serde_json::{Value, json};

use super::workload::{self, ALARM, APPLICATIONS, BYSTANDER, FAREWELL, ORDER, RETIRED, name_of, release_of};
use crate::applications::is_settled;
use crate::sets::SET;
use crate::world::World;

/// When the run did what, each just before it took effect.
#[derive(Default)]
pub struct Deeds {
    /// The first is release 1.
    pub commits: Vec<Timestamp>,
    pub retired: Option<Timestamp>,
}

/// The promises that were broken on the way.
pub fn broken_promises(w: &World, history: &[RecordedWrite], deeds: &Deeds) -> Vec<String> {
    let mut witness = Witness::default();
    let mut broken = Vec::new();
    for write in history {
        let RecordedWrite { request, received, .. } = write;
        let verdict = match (&*request.resource, &*request.verb) {
            ("applications", "delete") if request.namespace == w.home => {
                let is_dropped =
                    request.name == w.full_name("dev-preview") && is_after(write, deeds.commits.get(1).copied());
                (!is_dropped).then(|| "an Application was deleted that its set still generates".to_owned())
            }
            _ if request.namespace != w.namespace => None,
            (_, "delete") => witness.judge_deletion(write, deeds),
            _ => witness.judge_write(write, deeds),
        };
        broken.extend(verdict.map(|verdict| format!("{received} {request}: {verdict}")));
    }
    let last = u32::try_from(deeds.commits.len()).unwrap();
    let hooks = workload::declared(last).filter(|it| is_hook(it) && name_of(it) != ALARM);
    let due = hooks.map(|hook| (name_of(&hook).to_owned(), Some(last))).chain([(FAREWELL.to_owned(), None)]);
    broken.extend(due.filter(|hook| !witness.started.contains(hook)).map(|(name, _)| format!("{name} never ran")));
    broken
}

/// An object's name in Git, and its release.
type Version = (String, Option<u32>);

#[derive(Default)]
struct Witness {
    /// By the name in the cluster.
    objects: BTreeMap<String, Version>,
    newest: BTreeMap<String, Option<u32>>,
    /// Hooks.
    started: BTreeSet<Version>,
    /// Jobs that have been complete, and Deployments that have been available.
    done: BTreeSet<Version>,
}

impl Witness {
    fn judge_write(&mut self, write: &RecordedWrite, deeds: &Deeds) -> Option<String> {
        let (object, is_new) = (&write.object, write.request.verb == "create");
        let (name, release) = (name_of(object), release_of(object));
        let version = (name.to_owned(), release);
        if is_done(object) {
            self.done.insert(version.clone());
        }
        // Any other write to a hook only lets go of it.
        if !write.is_by_the_user || (is_hook(object) && !is_new) {
            return None;
        }
        self.objects.insert(object["metadata"]["name"].as_str()?.to_owned(), version.clone());
        let newest = self.newest.insert(name.to_owned(), release).flatten();
        let awaited = ORDER.iter().filter(|(_, second)| *second == name).map(|(first, _)| first);
        if let Some(first) = awaited.into_iter().find(|first| !self.done.contains(&(first.to_string(), release))) {
            Some(format!("{name} got release {release:?} before {first} was done with it"))
        } else if release < newest {
            Some(format!("{name} went back from release {newest:?} to {release:?}"))
        } else if is_hook(object) && !self.started.insert(version) {
            Some(format!("the hook {name} ran twice for release {release:?}"))
        } else if name == ALARM {
            Some("a sync failed, though nothing was wrong with it".to_owned())
        } else {
            (name == FAREWELL && !is_after(write, deeds.retired)).then(|| format!("{name} ran before any deletion"))
        }
    }

    fn judge_deletion(&self, write: &RecordedWrite, deeds: &Deeds) -> Option<String> {
        let Some(version @ (name, release)) = self.objects.get(&write.request.name) else {
            return Some("it was never deployed".to_owned());
        };
        if self.started.contains(version) {
            return (!self.done.contains(version)).then(|| "the hook had not finished".to_owned());
        }
        if RETIRED.2.contains(&name.as_str()) {
            let is_due = is_after(write, deeds.retired) && self.done.contains(&(FAREWELL.to_owned(), None));
            return (!is_due).then(|| "its Application's PreDelete hook had not run".to_owned());
        }
        let since = (1..).zip(&deeds.commits).filter(|(later, at)| Some(*later) > *release && **at < write.received);
        let mut since = since.map(|(later, _)| later);
        let is_dropped = since.any(|later| workload::declared(later).all(|object| name_of(&object) != name));
        (!is_dropped).then(|| "no commit had dropped it".to_owned())
    }
}

fn is_after(write: &RecordedWrite, deed: Option<Timestamp>) -> bool {
    deed.is_some_and(|deed| deed < write.received)
}

fn is_hook(object: &Value) -> bool {
    object["metadata"]["annotations"][annotation::HOOK].is_string()
}

fn is_done(object: &Value) -> bool {
    let status = &object["status"];
    let is_available = status["observedGeneration"] == object["metadata"]["generation"]
        && ["replicas", "updatedReplicas", "availableReplicas"].iter().all(|count| status[count] == 1);
    is_available || status["completionTime"].is_string()
}

/// How the cluster differs from one that has converged on this release.
pub async fn differences(w: &World, release: u32, commit: &str) -> Vec<String> {
    let mut differences = Vec::new();
    let applications = w.objects().list("Application", &w.home).await.unwrap();
    for app in &applications {
        let status = &app["status"];
        let is_wanted = APPLICATIONS.iter().any(|name| w.full_name(name) == name_of(app));
        let has_synced = status["operationState"]["phase"] == "Succeeded" && status["sync"]["revision"] == commit;
        if !(is_wanted && is_settled(app) && has_synced && status["conditions"].is_null()) {
            let state = json!([status["sync"]["status"], status["operationState"]["message"], status["conditions"]]);
            differences.push(format!("{} is {state}", name_of(app)));
        }
    }
    let conditions = w.get_in(&w.home, SET, "fleet").await["status"]["conditions"].to_string();
    if applications.len() != APPLICATIONS.len() || !conditions.contains("Rollout has completed") {
        differences.push(format!("the set says {conditions}"));
    }
    if !differences.is_empty() {
        return differences;
    }

    let mut live = Vec::new();
    for kind in ["ConfigMap", "Secret", "Deployment", "Job"] {
        live.extend(w.objects().list(kind, &w.namespace).await.unwrap());
    }
    let is_left = |object: &&Value| {
        let (metadata, policy) = (&object["metadata"], annotation::HOOK_DELETE_POLICY);
        metadata["finalizers"].is_array()
            || (metadata["annotations"][policy] == "HookSucceeded" && release_of(object) == Some(release))
    };
    differences.extend(live.iter().filter(is_left).map(|object| format!("{} is not tidied up", name_of(object))));
    let version = |object: Value| (!is_hook(&object)).then(|| (name_of(&object).to_owned(), release_of(&object)));
    let live: BTreeSet<_> = live.into_iter().filter_map(version).collect();
    let wanted = workload::declared(release).filter_map(version).chain([(BYSTANDER.to_owned(), None)]).collect();
    differences.extend(live.difference(&wanted).map(|version| format!("{version:?} is left over")));
    differences.extend(wanted.difference(&live).map(|version| format!("{version:?} is missing")));
    differences
}
