//! A rolling set in a few numbers, and the objects that the planner sees of it.

use std::collections::BTreeMap;
use std::sync::Arc;

use headway_model::Digest;
use headway_model::application::{Application, SourceType};
use headway_model::application_set::{ApplicationSet, SetConditionType};
use headway_model::desired::Rendered;
use headway_model::settings::Settings;
use jiff::Timestamp;
use serde_json::{Value, json};

use crate::done::Standing;
use crate::rollout::Target;
use crate::set::{self, Action, Candidate, Change, Generated, Generation, Observed, Plan};

pub const NAMES: [&str; 5] = ["a", "b", "c", "d", "e"];

pub fn noon() -> Timestamp {
    "2026-01-01T12:00:00Z".parse().unwrap()
}

/// Applies a JSON merge patch.
pub fn merged(base: Value, patch: Value) -> Value {
    let Value::Object(patch) = patch else { return patch };
    let mut fields = if let Value::Object(fields) = base { fields } else { Default::default() };
    for (name, value) in patch {
        let before = fields.remove(&name).unwrap_or_default();
        fields.extend((!value.is_null()).then(|| (name, merged(before, value))));
    }
    fields.into()
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Stage {
    Running,
    /// The sync has succeeded, and the workload is not Healthy yet.
    Progressing,
    Healthy,
    /// A PostSync test has failed: the objects are in sync and Healthy.
    Failed,
}

/// A commit as one Application sees it. `inputs` is the last commit up to this one that touched it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct At {
    pub commit: u8,
    pub inputs: u8,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct App {
    /// None while it is rendering.
    pub seen: Option<At>,
    pub synced: At,
    pub stage: Stage,
}

impl App {
    pub const AT_REST: Self =
        Self { seen: Some(At { commit: 0, inputs: 0 }), synced: At { commit: 0, inputs: 0 }, stage: Stage::Healthy };

    pub fn standing(self, index: usize, step: usize) -> Standing {
        let name = NAMES[index];
        let rendered = |at: At| Rendered {
            revisions: vec![at.commit.to_string()],
            source_types: vec![SourceType::Directory],
            digest: Digest::of(format!("{name}{}", at.inputs)),
            pins: Digest::of([at.commit]),
            further_pins: Vec::new(),
            manifests: Arc::new([]),
        };
        let (seen, synced) = (rendered(self.seen.unwrap_or(self.synced)), rendered(self.synced));
        let source = json!({"repoURL": "https://git.example/fleet", "path": name});
        let destination = json!({"server": "https://kubernetes.default.svc"});
        let mut app = json!({
            "metadata": {
                "name": name, "namespace": "argocd", "labels": {"step": step.to_string()},
                "annotations": {"headway/inputs": seen.digest.to_string(), "headway/automated": "rollout"},
                "ownerReferences": [{"apiVersion": "", "kind": "ApplicationSet", "name": "fleet", "uid": "set"}],
            },
            "spec": {"source": source, "destination": destination, "syncPolicy": {"automated": {"enabled": false, "prune": true}}},
        });
        let bare: Application = serde_json::from_value(app.clone()).unwrap();
        let operation = json!(Target::of(&bare, &synced).operation(&bare));
        let mut recorded = operation.clone();
        recorded["info"].as_array_mut().unwrap().extend([
            json!({"name": "headway/inputs", "value": synced.digest.to_string()}),
            json!({"name": "headway/hooks", "value": "true"}),
        ]);
        let (phase, health) = match self.stage {
            Stage::Running => ("Running", json!({"status": "Healthy"})),
            Stage::Progressing => {
                ("Succeeded", json!({"status": "Progressing", "message": "Deployment/web is Progressing"}))
            }
            Stage::Healthy => ("Succeeded", json!({"status": "Healthy"})),
            Stage::Failed => ("Failed", json!({"status": "Healthy"})),
        };
        app["operation"] = if self.stage == Stage::Running { operation } else { Value::Null };
        app["status"] = json!({
            "health": health,
            "sync": {
                "status": if seen.digest == synced.digest { "Synced" } else { "OutOfSync" },
                "revision": seen.revisions[0],
                "comparedTo": {"source": source, "destination": destination},
            },
            "operationState": {
                "operation": recorded, "phase": phase, "message": "Job/smoke",
                "syncResult": {"revision": synced.revisions[0], "source": source},
            },
        });
        let app = Arc::new(serde_json::from_value(app).unwrap());
        Standing { app, rendered: self.seen.map(|_| Arc::new(seen)), is_catching_up: self.seen.is_none() }
    }
}

/// Three steps, which select by the label `step`.
pub fn rolling_set(max_update: Value) -> ApplicationSet {
    let step = |step: &str| json!({"matchExpressions": [{"key": "step", "operator": "In", "values": [step]}], "maxUpdate": max_update});
    let strategy = json!({"type": "RollingSync", "rollingSync": {"steps": [step("1"), step("2"), step("3")]}});
    let metadata = json!({"name": "fleet", "namespace": "argocd", "uid": "set", "annotations": {}});
    serde_json::from_value(json!({"metadata": metadata, "spec": {"strategy": strategy}})).unwrap()
}

/// Plans a set whose Applications all have the specs that it generates.
pub fn plan(set: &ApplicationSet, standings: &[Standing], now: Timestamp, is_patient: bool) -> Plan {
    let applications: BTreeMap<_, _> = standings.iter().map(|it| (it.app.name().to_owned(), it.clone())).collect();
    let candidates = standings.iter().map(|it| Candidate { app: &it.app, change: &Change::None }).collect();
    let observed = Observed {
        now,
        settings: &Settings::default(),
        generation: Generation::Ready(Generated { candidates, ..Generated::default() }),
        applications: &applications,
        refusals: &BTreeMap::new(),
        condemned: &Default::default(),
        is_starting: true,
        unplaced: &|_| None,
        dependency: &|name| applications.get(name).cloned(),
        is_patient,
    };
    set::plan(set, &observed)
}

/// For tests that tell one story. Every Application hears of a commit at once.
pub struct Fleet {
    pub set: ApplicationSet,
    pub apps: Vec<App>,
    pub now: Timestamp,
    pub is_patient: bool,
    /// A merge patch for each Application.
    pub patches: Vec<Value>,
    pub last: Plan,
    steps: Vec<usize>,
    /// For each commit, the inputs of each Application.
    history: Vec<Vec<u8>>,
}

impl Fleet {
    /// One Application for each of these steps, all done.
    pub fn new(steps: &[usize], max_update: Value) -> Self {
        Self {
            set: rolling_set(max_update),
            apps: vec![App::AT_REST; steps.len()],
            now: noon(),
            is_patient: false,
            patches: vec![json!({}); steps.len()],
            last: Plan::default(),
            steps: steps.to_vec(),
            history: vec![vec![0; steps.len()]],
        }
    }

    pub fn annotate(&mut self, key: &str, value: &str) -> &mut Self {
        self.set.metadata.annotations.get_or_insert_default().insert(key.to_owned(), value.to_owned());
        self
    }

    /// `touched` are the names, as in `"ac"`.
    pub fn commit(&mut self, touched: &str) -> &mut Self {
        let commit = u8::try_from(self.history.len()).unwrap();
        let before = self.history.last().unwrap().iter().zip(NAMES);
        let inputs: Vec<_> =
            before.map(|(inputs, name)| if touched.contains(name) { commit } else { *inputs }).collect();
        self.apps.iter_mut().zip(&inputs).for_each(|(app, inputs)| app.seen = Some(At { commit, inputs: *inputs }));
        self.history.push(inputs);
        self
    }

    pub fn reach(&mut self, names: &str, stage: Stage) -> &mut Self {
        self.apps.iter_mut().zip(NAMES).filter(|(_, name)| names.contains(name)).for_each(|(app, _)| app.stage = stage);
        self
    }

    pub fn patch(&mut self, index: usize, patch: Value) -> &mut Self {
        self.patches[index] = patch;
        self
    }

    /// Plans until there is nothing to write, and returns what started at which commit, as in `"a1 b1"`.
    pub fn pass(&mut self) -> String {
        let mut started = Vec::new();
        for _ in 0..5 {
            let standing = |(index, app): (usize, &App)| {
                let standing = app.standing(index, self.steps[index]);
                let app = serde_json::from_value(merged(json!(*standing.app), self.patches[index].clone())).unwrap();
                Standing { app: Arc::new(app), ..standing }
            };
            let standings: Vec<_> = self.apps.iter().enumerate().map(standing).collect();
            self.last = plan(&self.set, &standings, self.now, self.is_patient);
            if self.last.writes.is_empty() && self.last.status.is_none() && self.last.metadata == self.set.metadata {
                return started.join(" ");
            }
            self.set.metadata = self.last.metadata.clone();
            self.set.status = self.last.status.take().or(self.set.status.take());
            for write in &self.last.writes {
                let Action::Start(operation) = &write.action else { panic!("{write:?}") };
                let commit: u8 = operation.sync.as_ref().unwrap().revisions()[0].parse().unwrap();
                let index = NAMES.iter().position(|name| *name == write.name).unwrap();
                let synced = At { commit, inputs: self.history[usize::from(commit)][index] };
                self.apps[index] = App { synced, stage: Stage::Running, ..self.apps[index] };
                started.push(format!("{}{commit}", write.name));
            }
        }
        panic!("the planner does not come to rest: {started:?}");
    }

    pub fn said(&self, kind: SetConditionType) -> &str {
        self.set.condition(&kind).map_or("", |condition| &condition.message)
    }

    #[track_caller]
    pub fn assert_waits(&mut self, reason: &str) {
        assert_eq!(self.pass(), "");
        let said = self.said(SetConditionType::RolloutProgressing);
        assert!(said.contains(reason), "{reason:?} is not in {said:?}");
    }
}
