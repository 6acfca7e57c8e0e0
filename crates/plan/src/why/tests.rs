//! `snapshots.txt` has what is said of each kind of wait. `UPDATE_SNAPSHOTS=1` rewrites it.

use std::collections::BTreeSet;
use std::fmt::Write;

use headway_model::application::{Application, HealthCode};
use headway_model::application_set::{ApplicationSet, RolloutPhase};
use headway_model::{GroupKind, ObjectKey};
use serde_json::{Value, json};

use super::{Explanation, Subject, of_application, of_set};
use crate::auto_sync::Reason;
use crate::dependencies::Unmet;
use crate::done::NotDone;
use crate::rollout::{self, Disagreement, Gate};
use crate::set::Approval;
use crate::sync::Wait;
use crate::tests::world::*;
use crate::tree::Tree;
use crate::windows::Closed;
use crate::work::Cause;

#[derive(Default)]
struct Scene {
    apps: Vec<Application>,
    set: Option<ApplicationSet>,
    tree: Tree,
}

impl Scene {
    fn of(world: &World) -> Self {
        Self { apps: vec![world.app.clone()], ..Self::default() }
    }

    /// Of the first Application, or else of the set.
    fn explain(&self) -> String {
        let mut explanation = Explanation::default();
        let first = self.apps.first().map(|app| Subject::application("argocd", app.name()));
        let mut next = first.or(Some(Subject::set("argocd", "shop")));
        while let Some(subject) = next.take() {
            let app = self.apps.iter().find(|app| app.name() == subject.name);
            let hop = match subject.is_set {
                true => self.set.as_ref().map(of_set),
                false => app.map(|app| of_application(app, self.set.as_ref(), &self.tree)),
            };
            next = hop.and_then(|hop| explanation.add(hop));
        }
        let lines = explanation.chain.iter().map(|link| format!("  {}\n", link.text));
        lines.chain((!explanation.done).then(|| format!("  => {}\n", explanation.remedy))).collect()
    }
}

fn healthy() -> World {
    World::synced(&[config_map("a", "1")])
}

fn named(name: &str, mut world: World) -> Application {
    world.patch(json!({"metadata": {"name": name}})).app.clone()
}

fn deployment() -> ObjectKey {
    ObjectKey::new(GroupKind::new("apps", "Deployment"), "shop", "web")
}

/// A Deployment whose Pod cannot pull its image.
fn stuck_tree() -> Tree {
    let parent = |kind, uid| json!([{"group": "apps", "kind": kind, "namespace": "shop", "name": "web", "uid": uid}]);
    let nodes = json!([
        {"group": "apps", "kind": "Deployment", "namespace": "shop", "name": "web", "uid": "d",
         "health": {"status": "Progressing", "message": "0 of 1 replicas are available"}},
        {"group": "apps", "kind": "ReplicaSet", "namespace": "shop", "name": "web", "uid": "r", "parentRefs": parent("Deployment", "d")},
        {"kind": "Pod", "namespace": "shop", "name": "web-7c9", "uid": "p", "parentRefs": parent("ReplicaSet", "r"),
         "health": {"status": "Degraded"}, "info": [{"name": "Status Reason", "value": "ImagePullBackOff"}]},
    ]);
    serde_json::from_value(json!({"nodes": nodes})).unwrap()
}

fn syncing(wait: &Wait) -> World {
    let result =
        json!({"group": "apps", "kind": "Deployment", "namespace": "shop", "name": "web", "hookPhase": "Running"});
    let state = json!({"phase": "Running", "finishedAt": null, "message": wait.to_string(), "syncResult": {"resources": [result]}});
    let mut world = healthy();
    world.sync_by_hand(json!({})).patch(json!({"status": {"operationState": state}}));
    world
}

fn closed() -> Closed {
    Closed {
        reason: "the deny window \"0 22 * * *\" of the project shop until 2026-01-02T06:00:00Z".to_owned(),
        until: None,
    }
}

/// Fails to compile when a kind is added, and fails the test until it has an example.
macro_rules! kinds {
    ($examples:expr, $($pattern:pat),+ $(,)?) => {{
        let examples = $examples;
        let kind = |example: &_| match example { $($pattern => stringify!($pattern)),+ };
        let covered: BTreeSet<_> = examples.iter().map(kind).collect();
        assert_eq!(covered, BTreeSet::from([$(stringify!($pattern)),+]));
        examples.into_iter().map(move |example| (kind(&example).split(['(', ' ', '{']).next().unwrap().to_owned(), example))
    }};
}

fn waits_of_a_sync() -> Vec<(String, Scene)> {
    let keys = |group, kind, name| vec![ObjectKey::new(GroupKind::new(group, kind), "shop", name)];
    let (job, old, widget) =
        (keys("batch", "Job", "migrate"), keys("", "ConfigMap", "old"), keys("a.example", "Widget", "one"));
    let examples = [
        Wait::Render,
        Wait::Sources("git.example answers 503".to_owned()),
        Wait::Cluster("edge does not answer".to_owned()),
        Wait::Window(closed()),
        Wait::Pause(World::new().now),
        Wait::Health(vec![(deployment(), None)]),
        Wait::Hooks(job.clone()),
        Wait::HooksBeforeEnd(job.clone(), "replaced by newer inputs, at r1".to_owned()),
        Wait::OthersHooks(job),
        Wait::Deletion(vec![(old[0].clone(), vec!["a.example/guard".to_owned()])]),
        Wait::Kind(widget.clone()),
        Wait::Readable(widget),
        Wait::Confirmation(old.clone()),
        Wait::Peers(old.clone()),
        Wait::NewestCommit(old),
    ];
    let examples = kinds!(
        examples,
        Wait::Render,
        Wait::Sources(_),
        Wait::Cluster(_),
        Wait::Window(_),
        Wait::Pause(_),
        Wait::Health(_),
        Wait::Hooks(_),
        Wait::HooksBeforeEnd(..),
        Wait::OthersHooks(_),
        Wait::Deletion(_),
        Wait::Kind(_),
        Wait::Readable(_),
        Wait::Confirmation(_),
        Wait::Peers(_),
        Wait::NewestCommit(_),
    );
    examples.map(|(kind, wait)| (kind, Scene { tree: stuck_tree(), ..Scene::of(&syncing(&wait)) })).collect()
}

/// The real planner gets into each of these.
fn holds_of_automated_sync() -> Vec<(String, Scene)> {
    let (time, text) = (World::new().now, String::new);
    let waits_for_db = Unmet::NotDone { name: "db".to_owned(), reason: NotDone::NeedsSync };
    let examples = [
        Reason::NotAutomated,
        Reason::NotCompared,
        Reason::NothingToDo,
        Reason::WouldPruneEverything,
        Reason::LastAttemptFailed(text()),
        Reason::SelfHealOff,
        Reason::BackoffUntil(time),
        Reason::OutageUntil(time, text()),
        Reason::Window(closed()),
        Reason::Dependency(waits_for_db),
        Reason::Dependency(Unmet::NotDoneElsewhere("platform_db".to_owned())),
        Reason::Dependency(Unmet::Cycle(["web", "db", "web"].map(str::to_owned).into())),
        Reason::Dependency(Unmet::Missing { dependant: "web".to_owned(), name: "bd".to_owned() }),
        Reason::Dependency(Unmet::TooMany),
    ];
    let examples = kinds!(
        examples,
        Reason::NotAutomated,
        Reason::NotCompared,
        Reason::NothingToDo,
        Reason::WouldPruneEverything,
        Reason::LastAttemptFailed(_),
        Reason::SelfHealOff,
        Reason::BackoffUntil(_),
        Reason::OutageUntil(..),
        Reason::Window(_),
        Reason::Dependency(Unmet::NotDone { .. }),
        Reason::Dependency(Unmet::NotDoneElsewhere(_)),
        Reason::Dependency(Unmet::Cycle(_)),
        Reason::Dependency(Unmet::Missing { .. }),
        Reason::Dependency(Unmet::TooMany),
    );
    examples.map(|(kind, reason)| (kind, held_for(reason))).collect()
}

fn held_for(reason: Reason) -> Scene {
    let (mut world, change) = (healthy(), [config_map("a", "2")]);
    let mut others = Vec::new();
    match reason {
        Reason::NotAutomated => world.policy(json!({"automated": null})).commit(&change),
        Reason::NotCompared => world.commit_broken(),
        Reason::NothingToDo => world.policy(json!({"automated": {"prune": false}})).commit(&[config_map("b", "1")]),
        Reason::WouldPruneEverything => world.commit(&[]),
        Reason::LastAttemptFailed(_) | Reason::OutageUntil(..) => {
            world.refused.insert("a".to_owned());
            world.refusal = if matches!(reason, Reason::OutageUntil(..)) { Cause::Outage } else { Cause::Invalid };
            world.policy(json!({"retry": {"limit": 0}})).commit(&change)
        }
        Reason::SelfHealOff => world.policy(json!({"automated": {"selfHeal": false}})).remove("a"),
        Reason::BackoffUntil(_) => {
            world.remove("a").settle();
            world.remove("a")
        }
        Reason::Window(_) => {
            world.project["spec"]["syncWindows"] =
                json!([{"kind": "deny", "schedule": "0 12 * * *", "duration": "3h", "applications": ["*"]}]);
            world.commit(&change)
        }
        Reason::Dependency(unmet) => {
            let mut db = healthy();
            db.policy(json!({"automated": null})).commit(&change).settle();
            others.extend(matches!(unmet, Unmet::NotDone { .. }).then(|| named("db", db)));
            world.unmet_dependency = Some(unmet);
            world.commit(&change)
        }
    }
    .settle();
    Scene { apps: [vec![world.app], others].concat(), ..Scene::default() }
}

fn other_states() -> Vec<(String, Scene)> {
    let guarded = merged(config_map("a", "1"), json!({"metadata": {"finalizers": ["a.example/guard"]}}));
    let cases: [(&str, Vec<Value>, Change); 9] = [
        ("Done", vec![config_map("a", "1")], |world| world),
        ("Frozen", vec![], |world| world.patch(annotated(json!({}), "skip-reconcile", "true"))),
        ("Invalid", vec![], |world| world.patch(json!({"spec": {"destination": {"server": "https://edge.example"}}}))),
        ("Unhealthy", vec![claim("data")], |world| world.set_claim_phase("data", "Lost")),
        ("Between attempts", vec![], |world| {
            world.refused.insert("a".to_owned());
            world.commit(&[config_map("a", "1")])
        }),
        ("Deletion, finalizer", vec![guarded], World::delete_app),
        ("Deletion, confirmation", vec![annotated(claim("data"), "sync-options", "Delete=confirm")], World::delete_app),
        ("Deletion, hook", vec![hook("backup", "PreDelete")], World::delete_app),
        ("Deletion, lost cluster", vec![], |world| {
            world.destination_outage = Some("edge does not answer".to_owned());
            world.delete_app()
        }),
    ];
    let scene = |(title, objects, change): (&str, Vec<Value>, Change)| {
        let mut world = World::synced(&objects);
        change(&mut world).settle();
        world.wait(if world.app.is_being_deleted() { 60 } else { 0 }).settle();
        (title.to_owned(), Scene::of(&world))
    };
    cases.map(scene).into()
}

/// `prod` is queued in step 2. Without a holder, step 1 is done.
fn rolling(reasons: &str, holder: Option<(&rollout::Wait, World)>) -> Scene {
    let step = if holder.is_some() { 1 } else { 2 };
    let phase = |wait: &_| if matches!(wait, rollout::Wait::NotDone(_)) { "Progressing" } else { "Waiting" };
    let staging = holder.as_ref().map_or(("Healthy", String::new()), |(wait, _)| (phase(*wait), wait.to_string()));
    let queued = if holder.is_some() { "waits for the earlier steps" } else { "waits for its step to start" };
    let message = format!("ApplicationSet is performing rollout of step {step} of 2: {reasons}");
    let set = json!({"metadata": {"name": "shop", "namespace": "argocd"}, "status": {
        "conditions": [{"type": "RolloutProgressing", "status": "True", "message": message}],
        "applicationStatus": [
            {"application": "prod", "step": "2", "status": "Waiting", "message": queued},
            {"application": "staging", "step": "1", "status": staging.0, "message": staging.1},
        ],
    }});
    let apps = [named("prod", healthy())].into_iter().chain(holder.map(|(_, world)| named("staging", world)));
    Scene { apps: apps.collect(), set: Some(serde_json::from_value(set).unwrap()), tree: stuck_tree() }
}

fn waits_of_a_rollout() -> Vec<(String, Scene)> {
    let set = rolling("", None).set.unwrap();
    let at = |who: &str, pin: &str| (who.to_owned(), pin.to_owned());
    let (repo_url, revision) = ("https://git.example/web".to_owned(), "main".to_owned());
    let gates = [
        Gate::Unsure("prod".to_owned()),
        Gate::PinsDiffer(Disagreement { repo_url, revision, first: at("staging", "r0"), second: at("prod", "r1") }),
        Gate::Soaking { step: 1, until: World::new().now },
        Gate::Approval(Approval::of_step(&set, 2, "0123")),
        Gate::NoPlaces,
        Gate::Invalid,
    ];
    let gates = kinds!(
        gates,
        Gate::Unsure(_),
        Gate::PinsDiffer(_),
        Gate::Soaking { .. },
        Gate::Approval(_),
        Gate::NoPlaces,
        Gate::Invalid,
    );
    let gates = gates.map(|(kind, gate)| {
        let mut scene = rolling(&gate.to_string(), None);
        let error = json!({"type": "ErrorOccurred", "status": "True", "message": "headway/soak is \"long\""});
        let conditions = &mut scene.set.as_mut().unwrap().status.as_mut().unwrap().conditions;
        conditions.extend((gate == Gate::Invalid).then(|| serde_json::from_value(error).unwrap()));
        (kind, scene)
    });
    use rollout::Wait as Held;
    let holds = [
        Held::Spec("the server refuses it".to_owned()),
        Held::WouldPruneEverything,
        Held::Dependency(Unmet::NotDone { name: "db".to_owned(), reason: NotDone::NeedsSync }),
        Held::NotDone(NotDone::Unhealthy(HealthCode::Progressing, String::new())),
    ];
    let holds = kinds!(holds, Held::Spec(_), Held::WouldPruneEverything, Held::Dependency(_), Held::NotDone(_));
    let holds = holds.map(|(kind, wait)| {
        let mut staging = healthy();
        let health = json!({"status": "Progressing", "message": format!("{} is Progressing", deployment())});
        let inventory = json!([{"group": "apps", "kind": "Deployment", "namespace": "shop", "name": "web"}]);
        staging.patch(json!({"status": {"health": health, "resources": inventory}}));
        (kind, rolling(&format!("staging {wait}"), Some((&wait, staging))))
    });
    gates.chain(holds).collect()
}

#[test]
fn each_kind_of_wait_is_followed_to_its_root_and_has_a_remedy() {
    let mut said = String::new();
    for (title, scene) in
        [waits_of_a_sync(), holds_of_automated_sync(), other_states(), waits_of_a_rollout()].into_iter().flatten()
    {
        writeln!(said, "{title}\n{}", scene.explain()).unwrap();
    }
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/src/why/snapshots.txt");
    if std::env::var_os("UPDATE_SNAPSHOTS").is_some() {
        std::fs::write(path, &said).unwrap();
    }
    let expected = std::fs::read_to_string(path).unwrap();
    said.split("\n\n").zip(expected.split("\n\n")).for_each(|(said, expected)| assert_eq!(said, expected));
    assert_eq!(said.len(), expected.len());
}

#[test]
fn what_a_child_says_does_not_choose_the_remedy() {
    let child = Some(format!("is syncing: {}", Wait::Window(closed())));
    let said = Scene::of(&syncing(&Wait::Health(vec![(deployment(), child)]))).explain();
    assert!(said.ends_with("=> push a fix, or run `headway app terminate-op web`\n"), "{said}");
}

#[test]
fn a_remedy_names_the_namespace_unless_it_is_headways_own() {
    let mut scene = held_for(Reason::NotAutomated);
    scene.apps[0].status.as_mut().unwrap().controller_namespace = Some("elsewhere".to_owned());
    assert!(scene.explain().ends_with("=> run `headway app sync argocd/web`\n"), "{}", scene.explain());
}

#[test]
fn the_holder_of_a_step_is_not_sent_back_to_itself() {
    for wait in [rollout::Wait::Spec("refused".to_owned()), rollout::Wait::NotDone(NotDone::NotCompared)] {
        let mut scene = rolling(&format!("staging {wait}"), Some((&wait, healthy())));
        scene.set.as_mut().unwrap().status.as_mut().unwrap().application_status[1].status = RolloutPhase::Waiting;
        scene.apps.remove(0);
        assert_eq!(scene.explain().lines().count(), 2, "{}", scene.explain());
        assert!(!scene.explain().contains("ask someone"), "{}", scene.explain());
    }
}

#[test]
fn a_circle_is_called_one() {
    let waiting_for = |name: &str| Reason::Dependency(Unmet::NotDoneElsewhere(name.to_owned()));
    let (web, mut db) = (held_for(waiting_for("db")).apps.remove(0), held_for(waiting_for("web")).apps.remove(0));
    db.metadata.name = Some("db".to_owned());
    let said = Scene { apps: vec![web, db], ..Scene::default() }.explain();
    assert!(said.contains("db depends on web\n  => these wait for each other"), "{said}");
}
