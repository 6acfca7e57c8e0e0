//! Does for the planner what the controller does, with a map in place of the cluster and a clock that tests move.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::time::Duration;

use headway_model::application::{Application, Phase, SourceType, SyncCode};
use headway_model::desired::{Desired, RenderFailure, Rendered};
use headway_model::settings::Settings;
use headway_model::{Digest, GroupKind, Manifest, ObjectKey, Origin};
use jiff::Timestamp;
use serde_json::{Value, json};

pub use super::objects::*;
use super::server::written;
use crate::admission::Admission;
use crate::comparison::{Comparison, Presence, Resource};
use crate::dependencies::Unmet;
use crate::diff::{self, Schema};
use crate::done::Standing;
use crate::drift::{self, Finding};
use crate::live::Facts;
use crate::observed::{Observed, SyncInputs};
use crate::options::SyncOptions;
use crate::policy::{Placement, Policy};
use crate::sync::{Wanted, local};
use crate::target::{Claimant, Kinds, Target, Targets};
use crate::work::{Cause, Done, namespace_key};
use crate::{Plan, deletion};

pub struct World {
    pub app: Application,
    pub project: Value,
    pub settings: Settings,
    pub live: BTreeMap<ObjectKey, Value>,
    pub now: Timestamp,
    /// Each change to the cluster, such as `apply a`.
    pub log: Vec<String>,
    pub status_writes: usize,
    pub bookkeeping_writes: usize,
    pub wake_at: Option<Timestamp>,
    /// Names of objects whose writes the server refuses.
    pub refused: BTreeSet<String>,
    pub refusal: Cause,
    /// Names of objects that another Application declares.
    pub declared_elsewhere: BTreeSet<String>,
    pub unserved_kinds: BTreeSet<String>,
    pub unreadable_kinds: BTreeSet<String>,
    pub peers_caught_up: bool,
    pub unmet_dependency: Option<Unmet>,
    pub destination_outage: Option<String>,
    /// What the planner sees of the cluster while the watches are late.
    pub stale_objects: Option<BTreeMap<ObjectKey, Value>>,
    /// Likewise of the Application.
    pub stale_app: Option<Application>,
    pub writes_until_crash: Option<usize>,
    pub objects_written: usize,
    commits: Vec<Result<Arc<Rendered>, RenderFailure>>,
    done: Option<Done>,
}

impl Kinds for World {
    fn is_namespaced(&self, kind: &GroupKind) -> Option<bool> {
        Some(!kind.is_namespace() && !kind.is_crd())
    }

    fn is_excluded(&self, kind: &GroupKind) -> bool {
        self.settings.resource_filter.excludes(kind, "")
    }
}

impl World {
    /// An Application that syncs automatically, with prune and self-heal.
    pub fn new() -> Self {
        let app = json!({
            "metadata": {"name": "web", "namespace": "argocd"},
            "spec": {
                "project": "default",
                "source": {"repoURL": "https://git.example/web", "path": "."},
                "destination": {"server": "https://kubernetes.default.svc", "namespace": "shop"},
                "syncPolicy": {"automated": {"prune": true, "selfHeal": true}},
            },
        });
        Self {
            app: serde_json::from_value(app).unwrap(),
            project: json!({"metadata": {"name": "default"}, "spec": {
                "sourceRepos": ["*"],
                "destinations": [{"server": "*", "namespace": "*"}],
                "clusterResourceWhitelist": [{"group": "*", "kind": "*"}],
            }}),
            settings: Settings::default(),
            live: BTreeMap::new(),
            now: "2026-01-01T12:00:00Z".parse().unwrap(),
            log: Vec::new(),
            status_writes: 0,
            bookkeeping_writes: 0,
            wake_at: None,
            refused: BTreeSet::new(),
            refusal: Cause::Invalid,
            declared_elsewhere: BTreeSet::new(),
            unserved_kinds: BTreeSet::new(),
            unreadable_kinds: BTreeSet::new(),
            peers_caught_up: true,
            unmet_dependency: None,
            destination_outage: None,
            stale_objects: None,
            stale_app: None,
            writes_until_crash: None,
            objects_written: 0,
            commits: Vec::new(),
            done: None,
        }
    }

    /// Already synced at these objects, with an empty log.
    pub fn synced(objects: &[Value]) -> Self {
        let mut world = Self::new();
        world.commit(objects).settle();
        assert_eq!(world.sync_code(), SyncCode::Synced);
        world
    }

    pub fn patch(&mut self, patch: Value) -> &mut Self {
        self.app = serde_json::from_value(merged(json!(self.app), patch)).unwrap();
        self
    }

    pub fn policy(&mut self, patch: Value) -> &mut Self {
        self.patch(json!({"spec": {"syncPolicy": patch}}))
    }

    pub fn sync_by_hand(&mut self, sync: Value) -> &mut Self {
        self.patch(json!({"operation": {"initiatedBy": {"username": "admin"}, "sync": sync}}))
    }

    pub fn delete_app(&mut self) -> &mut Self {
        let finalizers = [self.app.finalizers(), &["resources-finalizer.argocd.argoproj.io".to_owned()]].concat();
        self.patch(json!({"metadata": {"finalizers": finalizers, "deletionTimestamp": self.now}}))
    }

    /// The revisions are `r0`, `r1` and so on.
    pub fn commit(&mut self, objects: &[Value]) -> &mut Self {
        let origin = |line| Origin { file: "all.yaml".into(), line };
        let manifests = objects.iter().zip(1..).map(|(object, line)| Manifest::new(object, origin(line)).unwrap());
        self.commits.push(Ok(Arc::new(Rendered {
            revisions: vec![format!("r{}", self.commits.len())],
            source_types: vec![SourceType::Directory],
            digest: Digest::of(json!(objects).to_string()),
            pins: Digest::of(self.commits.len().to_string()),
            further_pins: Vec::new(),
            manifests: manifests.collect(),
        })));
        self
    }

    /// The inputs change with no commit: because a remote base has moved, or else because of the cluster.
    pub fn render_again(&mut self, objects: &[Value], by_a_pin: bool) -> &mut Self {
        let before = self.commits.pop().unwrap().unwrap();
        let mut rendered = Rendered::clone(&self.commit(objects).commits.pop().unwrap().unwrap());
        rendered.pins = if by_a_pin { Digest::of(before.pins) } else { before.pins };
        self.commits.push(Ok(Arc::new(rendered)));
        self
    }

    pub fn commit_broken(&mut self) -> &mut Self {
        self.commits.push(Err(RenderFailure { message: "all.yaml:3: broken".to_owned(), transient: false }));
        self
    }

    pub fn wait(&mut self, seconds: u64) -> &mut Self {
        self.now += Duration::from_secs(seconds);
        self
    }

    pub fn get(&self, name: &str) -> Option<&Value> {
        self.live.iter().find(|(key, _)| key.name == name).map(|(_, object)| object)
    }

    pub fn edit(&mut self, name: &str, patch: Value) -> &mut Self {
        for (_, object) in self.live.iter_mut().filter(|(key, _)| key.name == name) {
            *object = merged(object.take(), patch.clone());
        }
        self
    }

    pub fn remove(&mut self, name: &str) -> &mut Self {
        self.live.retain(|key, _| key.name != name);
        self
    }

    pub fn set_claim_phase(&mut self, name: &str, phase: &str) -> &mut Self {
        self.edit(name, json!({"status": {"phase": phase}}))
    }

    /// Ends a Job with the condition `Complete` or `Failed`.
    pub fn finish(&mut self, name: &str, condition: &str) -> &mut Self {
        self.edit(name, json!({"status": {"conditions": [{"type": condition, "status": "True"}]}}))
    }

    pub fn terminate(&mut self) -> &mut Self {
        self.patch(json!({"status": {"operationState": {"phase": "Terminating"}}}))
    }

    pub fn sync_code(&self) -> SyncCode {
        self.app.status.as_ref().unwrap().sync.as_ref().unwrap().status.clone()
    }

    pub fn phase(&self) -> Phase {
        self.app.operation_state().unwrap().phase.clone()
    }

    pub fn message(&self) -> String {
        self.app.operation_state().unwrap().message.clone().unwrap()
    }

    pub fn conditions(&self) -> String {
        let conditions = self.app.status.iter().flat_map(|status| &status.conditions);
        conditions.map(|condition| format!("{}: {}\n", condition.r#type, condition.message)).collect()
    }

    pub fn status(&self) -> Value {
        json!(self.app.status)
    }

    /// Makes passes until one changes nothing, and returns the changes to the cluster.
    pub fn settle(&mut self) -> Vec<String> {
        let comes_to_rest = (0..200).any(|_| !self.pass());
        assert!(comes_to_rest, "the planner does not come to rest: {:#?}", self.log);
        std::mem::take(&mut self.log)
    }

    /// The process dies, and what its last work did is never recorded.
    pub fn crash(&mut self) {
        (self.done, self.stale_objects, self.stale_app) = (None, None, None);
    }

    /// Returns whether anything was written.
    pub fn pass(&mut self) -> bool {
        let app = self.stale_app.clone().unwrap_or_else(|| self.app.clone());
        let plan = self.plan(&app);
        let changed = plan.app != app;
        if changed {
            // The resourceVersion tells, and the controller reads the Application again.
            if self.stale_app.take().is_some_and(|stale| stale != self.app) || self.survive_a_write().is_none() {
                return true;
            }
            self.status_writes += 1;
            self.bookkeeping_writes += usize::from(plan.is_bookkeeping(&app));
            // Through JSON, as through the API server.
            self.app = serde_json::from_value(json!(plan.app)).unwrap();
            self.app.metadata.resource_version = Some(self.status_writes.to_string());
        }
        if !Done::outlasts_a_plan_of(&app) {
            self.done = None;
        }
        self.wake_at = plan.wake_at;
        if let Some(work) = &plan.work {
            self.done = self.carry_out(work);
        }
        changed || plan.work.is_some()
    }

    pub fn forecast(&self) -> crate::check::Forecast {
        self.observe(&self.app, |observed| crate::check::forecast(&self.app, observed)).unwrap()
    }

    fn plan(&self, app: &Application) -> Plan {
        self.observe(app, |observed| crate::plan(app, observed, self.done.as_ref()))
    }

    fn observe<T>(&self, app: &Application, decide: impl FnOnce(&Observed<'_>) -> T) -> T {
        let policy = Arc::new(Policy::new(serde_json::from_value(self.project.clone()).unwrap()));
        let admission = Admission::of(app, Some(policy), &[], &self.settings);
        let outcome = self.commits.last().cloned().filter(|_| !app.is_being_deleted() || deletion::awaits_hooks(app));
        let desired = Desired { outcome, settled: true, outage: None };
        let compare = |outcome: Option<&Result<Arc<Rendered>, _>>| {
            let rendered = outcome.and_then(|outcome| outcome.as_deref().ok());
            let placement = if app.is_being_deleted() { admission.placement().ok() } else { admission.verdict().ok() };
            placement.map(|placement| self.compare(app, rendered, placement))
        };
        let for_sync = Wanted::local(app).map(|sync| local::render(app, sync)).or_else(|| {
            match Wanted::by(app)?.revisions[0].strip_prefix('r') {
                Some(number) => self.commits.get(number.parse::<usize>().unwrap()).cloned(),
                None => self.commits.last().cloned(),
            }
        });
        let comparison = compare(desired.outcome.as_ref());
        let sync_comparison = for_sync.as_ref().and_then(|outcome| compare(Some(outcome)));
        let observed = Observed {
            now: self.now,
            settings: &self.settings,
            admission: &admission,
            desired: &desired,
            comparison: comparison.as_ref(),
            sync_inputs: match (&for_sync, &sync_comparison) {
                (Some(Ok(rendered)), Some(comparison)) => SyncInputs::Ready(rendered, comparison),
                (Some(Err(failure)), _) => SyncInputs::Failed(failure),
                _ => SyncInputs::Pending,
            },
            peers_caught_up: self.peers_caught_up,
            destination_outage: self.destination_outage.as_deref(),
            unmet_dependency: self.unmet_dependency.as_ref(),
            notices: &[],
        };
        decide(&observed)
    }

    pub fn standing(&self) -> Standing {
        let rendered = self.commits.last().cloned().and_then(Result::ok);
        Standing { app: Arc::new(self.app.clone()), rendered, is_catching_up: false }
    }

    fn seen(&self) -> &BTreeMap<ObjectKey, Value> {
        self.stale_objects.as_ref().unwrap_or(&self.live)
    }

    fn compare(&self, app: &Application, rendered: Option<&Rendered>, placement: &Placement) -> Comparison {
        let claimant = Claimant::of(app, &self.settings);
        let targets = rendered.map(|rendered| Targets::resolve(&rendered.manifests, claimant, self));
        let targets = targets.map(|all| Arc::new(if app.is_being_deleted() { all.only_hooks() } else { all }));
        // Like the controller, this sees only the kinds that are declared or in the inventory.
        let declared = || targets.iter().flat_map(|targets| &targets.objects);
        let hooks = || targets.iter().flat_map(|targets| targets.running_hooks());
        let inventory = app.inventory().iter().map(|entry| entry.key());
        let known: BTreeSet<ObjectKey> = declared().map(|target| target.key.clone()).chain(inventory).collect();
        let watched = self.seen().keys().filter(|key| {
            known.iter().chain(hooks().map(|hook| &hook.key)).any(|known| known.kind == key.kind)
                && !self.unreadable_kinds.contains(&key.kind.kind)
        });
        let look = |key: &ObjectKey, target: Option<&Arc<Target>>| {
            let is_shared = self.declared_elsewhere.contains(&key.name);
            let in_sync = target.zip(self.seen().get(key)).is_some_and(|(target, live)| {
                let options = SyncOptions::parse(app.spec.sync_options());
                match drift::find(target, live, options, &Schema::schemaless(), is_shared) {
                    Finding::AskServer(write) => diff::same_content(live, &written(Some(live.clone()), write)),
                    finding => finding == Finding::InSync,
                }
            });
            let live = self.presence(key);
            let also_declared_by = is_shared.then(|| "other".into());
            let in_sync = in_sync && matches!(live, Presence::Present(_));
            Resource { live, in_sync, also_declared_by, ..Resource::new(key.clone(), "v1".to_owned(), target.cloned()) }
        };
        let keys: BTreeSet<&ObjectKey> = known.iter().chain(watched).collect();
        let resources = keys.into_iter().map(|key| look(key, declared().find(|target| target.key == *key)));
        Comparison {
            namespace: Some(self.presence(&namespace_key("shop"))),
            hook_namesakes: hooks().map(|hook| look(&hook.key, None)).collect(),
            ..Comparison::new(resources.collect(), targets.clone(), app, placement, &self.settings)
        }
    }

    fn presence(&self, key: &ObjectKey) -> Presence {
        match self.seen().get(key) {
            _ if self.unserved_kinds.contains(&key.kind.kind) => Presence::KindNotServed,
            _ if self.unreadable_kinds.contains(&key.kind.kind) => {
                Presence::Unknown(format!("cannot list {}", key.kind).into())
            }
            Some(object) => Presence::Present(Arc::new(Facts::of(key, object, &self.settings.tracking))),
            None => Presence::Absent,
        }
    }
}

#[track_caller]
pub fn assert_mentions(text: &str, parts: &[&str]) {
    parts.iter().for_each(|part| assert!(text.contains(part), "{part:?} is not in {text:?}"));
}

pub type Change = fn(&mut World) -> &mut World;

pub const NOTHING: [&str; 0] = [];
