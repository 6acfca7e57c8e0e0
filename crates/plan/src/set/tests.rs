use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use headway_model::application::Application;
use headway_model::application_set::SetConditionType::{self, ErrorOccurred, ParametersGenerated, SettingWarning};
use headway_model::application_set::{ApplicationSet, set_annotation};
use headway_model::names::finalizer;
use headway_model::settings::{Parameters, Settings};
use serde_json::{Value, json};

use super::*;
use crate::admission::Unplaced;
use crate::done::Standing;
use crate::rollout::tests::{merged, noon};

const NOTHING: [&str; 0] = [];

/// Does for the planner what the controller and the API server do.
struct World {
    set: ApplicationSet,
    settings: Settings,
    generated: Result<Vec<Application>, &'static str>,
    live: BTreeMap<String, Application>,
    refusals: BTreeMap<String, Refusal>,
    made: usize,
}

fn app(name: &str, patch: Value) -> Application {
    let metadata = json!({"name": name, "labels": {"step": name}, "finalizers": [finalizer::RESOURCES]});
    let spec = json!({"project": "shop", "source": {"repoURL": "https://git.example/shop", "path": name}});
    serde_json::from_value(merged(json!({"metadata": metadata, "spec": spec}), patch)).unwrap()
}

impl World {
    /// With these Applications created.
    fn of(names: &[&str], set: Value) -> Self {
        let set = serde_json::from_value(merged(json!({"metadata": {"name": "fleet", "uid": "set"}}), set)).unwrap();
        let (settings, live, refusals) = Default::default();
        let mut world = Self { set, settings, generated: Ok(Vec::new()), live, refusals, made: 0 };
        world.generate(names, json!({})).settle();
        world
    }

    fn generate(&mut self, names: &[&str], patch: Value) -> &mut Self {
        self.generated = Ok(names.iter().map(|name| app(name, patch.clone())).collect());
        self
    }

    fn edit(&mut self, name: &str, patch: Value) -> &mut Self {
        let edited = merged(json!(self.live.get(name).cloned().unwrap_or_else(|| app(name, json!({})))), patch);
        self.live.insert(name.to_owned(), serde_json::from_value(edited).unwrap());
        self
    }

    fn edit_set(&mut self, patch: Value) -> &mut Self {
        self.set = serde_json::from_value(merged(json!(self.set), patch)).unwrap();
        self
    }

    fn configure(&mut self, parameters: &[(&str, &str)]) -> &mut Self {
        let entry = |(key, value): &(&str, &str)| (format!("applicationsetcontroller.{key}"), (*value).to_owned());
        self.settings.parameters = Parameters::new(parameters.iter().map(entry).collect());
        self
    }

    fn get(&self, name: &str) -> Value {
        json!(self.live.get(name))
    }

    #[track_caller]
    fn assert_says(&self, kind: SetConditionType, text: &str) {
        let said = &self.set.condition(&kind).unwrap().message;
        assert!(said.contains(text), "{text:?} is not in {said:?}");
    }

    fn plan(&self) -> Plan {
        let change =
            |app: &Application| match draft(&self.set, &self.settings.parameters, app, self.live.get(app.name())) {
                Draft::Settled(change) => change,
                Draft::NeedsJq(_) => panic!("there is no jq here"),
            };
        let changes: Vec<_> = self.generated.iter().flatten().map(|app| (app, change(app))).collect();
        let candidates = changes.iter().map(|(app, change)| Candidate { app, change }).collect();
        let standing =
            |app: &Application| Standing { app: Arc::new(app.clone()), rendered: None, is_catching_up: true };
        let unplaced = |app: &Application| match (app.spec.project(), app.spec.destination.name()) {
            ("absent", _) => Some(Unplaced::MissingProject("absent".to_owned())),
            (_, "gone") => Some(Unplaced::UnknownCluster("gone".to_owned())),
            _ => None,
        };
        let observed = Observed {
            now: noon(),
            settings: &self.settings,
            generation: match self.generated {
                Ok(_) => Generation::Ready(Generated { candidates, ..Generated::default() }),
                Err(message) => Generation::Failed { reason: "RenderTemplateParamsError", message },
            },
            applications: &self.live.iter().map(|(name, app)| (name.clone(), standing(app))).collect(),
            refusals: &self.refusals,
            condemned: &Default::default(),
            is_starting: false,
            unplaced: &unplaced,
            dependency: &|_| None,
            is_patient: false,
        };
        plan(&self.set, &observed)
    }

    /// Plans until nothing is left to write, and returns the writes to Applications.
    fn settle(&mut self) -> Vec<String> {
        let mut log = Vec::new();
        for _ in 0..10 {
            let Plan { metadata, writes, status, .. } = self.plan();
            if writes.is_empty() && status.is_none() && metadata == self.set.metadata {
                return log;
            }
            (self.set.metadata, self.set.status) = (metadata, status.or(self.set.status.take()));
            for Write { name, action } in writes {
                log.push(format!("{} {name}", action.verb()));
                self.made += 1;
                let mut app = self.live.remove(&name).unwrap_or_default();
                if let Action::Create(shape) | Action::Update(shape) = &action {
                    let ObjectMeta { uid, deletion_timestamp, .. } = app.metadata;
                    app = Application::clone(shape);
                    (app.metadata.uid, app.metadata.deletion_timestamp) =
                        (uid.or(Some(self.made.to_string())), deletion_timestamp);
                } else {
                    app.metadata.deletion_timestamp = Some(headway_model::Time(noon()));
                }
                self.live.extend((!app.is_being_deleted() || !app.finalizers().is_empty()).then_some((name, app)));
            }
        }
        panic!("the planner does not come to rest: {log:?}");
    }

    fn finish_deletions(&mut self) -> &mut Self {
        self.live.retain(|_, app| !app.is_being_deleted());
        self
    }
}

fn moved() -> Value {
    json!({"spec": {"source": {"targetRevision": "v2"}}})
}

#[test]
fn the_policy_in_force_decides_what_is_written() {
    type Keys = &'static [(&'static str, &'static str)];
    let cases: [(&str, Keys, &[&str]); 7] = [
        ("sync", &[], &["update a", "create c", "delete b"]),
        ("create-only", &[], &["create c"]),
        ("create-update", &[], &["update a", "create c"]),
        ("create-delete", &[], &["create c", "delete b"]),
        ("sync", &[("policy", "create-only")], &["create c"]),
        ("create-update", &[("policy", "create-only"), ("enable.policy.override", "true")], &["update a", "create c"]),
        ("sync", &[("policy", "create-olny")], &[]),
    ];
    for (policy, parameters, expected) in cases {
        let mut world = World::of(&["a", "b"], json!({"spec": {"syncPolicy": {"applicationsSync": policy}}}));
        assert_eq!(
            world.configure(parameters).generate(&["a", "c"], moved()).settle(),
            expected,
            "{policy} {parameters:?}"
        );
    }
}

#[test]
fn an_unowned_application_is_adopted_and_another_sets_is_left_alone() {
    let mut world = World::of(&[], json!({}));
    let owner =
        json!({"apiVersion": "", "kind": "ApplicationSet", "name": "other", "uid": "other", "controller": true});
    world.edit("a", json!({})).edit("b", json!({"metadata": {"ownerReferences": [owner]}}));
    assert_eq!(world.generate(&["a", "b"], moved()).settle(), ["update a"]);
    world.assert_says(ErrorOccurred, "b is skipped: it belongs to the ApplicationSet other");
    assert_eq!(world.generate(&[], json!({})).settle(), ["delete a"]);
}

#[test]
fn what_others_add_is_removed_unless_it_is_preserved() {
    let mut world = World::of(&["a"], json!({"spec": {"preservedFields": {"annotations": ["mine"]}}}));
    world.configure(&[("global.preserved.labels", "team, cost")]);
    let kept = json!({"metadata": {
        "labels": {"cost": "1"},
        "annotations": {"mine": "1", "headway/inputs": "1", "notified.notifications.argoproj.io": "1"},
        "finalizers": [format!("{}/cleanup", finalizer::POST_DELETE), finalizer::RESOURCES],
    }});
    assert_eq!(world.edit("a", kept).settle(), NOTHING);
    let before = world.get("a");
    assert_eq!(
        world.edit("a", json!({"metadata": {"labels": {"x": "1"}, "annotations": {"x": "1"}}})).settle(),
        ["update a"]
    );
    assert_eq!(world.get("a"), before);

    let refresh = json!({"metadata": {"annotations": {"argocd.argoproj.io/refresh": "hard"}}});
    assert_eq!(world.generate(&["a"], refresh).settle(), NOTHING, "a template must not ask for refreshes without end");
}

#[test]
fn only_spellings_that_mean_something_cause_a_write() {
    let policy = |automated: Value| json!({"spec": {"syncPolicy": {"automated": automated}}});
    let cases = [
        (json!({"spec": {"syncPolicy": {"syncOptions": []}, "source": {"directory": {"recurse": false}}}}), false),
        (policy(json!({})), true),
        (json!({"spec": {"source": {"helm": {"valuesObject": {"on": false}}}}}), true),
        (json!({"spec": {"revisionHistoryLimit": 0}}), true),
    ];
    for (patch, is_written) in cases {
        assert_eq!(
            World::of(&["a"], json!({})).generate(&["a"], patch.clone()).settle().len(),
            usize::from(is_written),
            "{patch}"
        );
    }
}

#[test]
fn ignored_fields_outlast_other_changes_even_in_lists() {
    let rules = json!([
        {"jsonPointers": ["/spec/syncPolicy/automated", "/spec/sources/0/targetRevision"]},
        {"name": "other", "jsonPointers": ["/spec/project"]},
    ]);
    let sources = |revision: &str, path: &str| json!([{"repoURL": "x", "targetRevision": revision, "path": path}]);
    let mut world = World::of(&["a"], json!({"spec": {"ignoreApplicationDifferences": rules}}));
    world.generate(&["a"], json!({"spec": {"sources": sources("main", "old")}})).settle();
    let by_hand = json!({"spec": {"sources": sources("fix", "old"), "syncPolicy": {"automated": {}}}});
    assert_eq!(world.edit("a", by_hand).settle(), NOTHING);

    world.generate(&["a"], json!({"spec": {"project": "new", "sources": sources("main", "new")}})).settle();
    let spec = &world.get("a")["spec"];
    assert_eq!((&spec["sources"], &spec["project"]), (&sources("fix", "new"), &json!("new")));
    assert_eq!(spec["syncPolicy"], json!({"automated": {}}));
}

#[test]
fn an_ignored_item_of_a_list_stays_while_the_others_change() {
    let (live, wanted) = (json!([{"name": "a"}, {"name": "tag", "value": "9"}]), json!([{"name": "b"}]));
    assert_eq!(ignore::merge(&live, &wanted, &json!([{"name": "a"}]), &wanted), json!([wanted[0], live[1]]));
}

#[test]
fn a_failure_to_generate_writes_nothing_and_names_the_cause() {
    let mut world = World::of(&["a"], json!({}));
    world.generated = Err("template.metadata.name:1:4: no such key");
    assert_eq!(world.edit("a", moved()).settle(), NOTHING);
    world.assert_says(ErrorOccurred, "no such key");
    assert!(!world.set.condition(&ParametersGenerated).unwrap().is_true());
    assert_eq!(world.set.status.unwrap().resources_count, Some(1));
}

#[test]
fn an_invalid_application_is_skipped_and_kept_while_the_others_go_on() {
    let mut world = World::of(&["a", "b", "c"], json!({}));
    let invalid = json!({"spec": {"project": "absent"}});
    world.generated = Ok(vec![app("a", invalid.clone()), app("b", moved())]);
    assert_eq!(world.settle(), ["update b", "delete c"]);
    world.assert_says(ErrorOccurred, "a is skipped: Application referencing project absent");
    assert_eq!(world.generate(&["renamed"], invalid).settle(), NOTHING);
}

#[test]
fn a_rename_deletes_nothing_until_the_new_application_exists() {
    let mut world = World::of(&["old"], json!({}));
    let retry_at = noon() + Duration::from_secs(5);
    world.refusals.insert("new".to_owned(), Refusal { message: "denied".to_owned(), retry_at });
    assert_eq!(world.generate(&["new"], json!({})).settle(), NOTHING);
    world.assert_says(ErrorOccurred, "cannot create the Application new: denied");
    assert_eq!(world.plan().wake_at, Some(retry_at));
    world.refusals.clear();
    assert_eq!(world.settle(), ["create new", "delete old"]);
}

#[test]
fn too_many_deletions_wait_for_an_approval_of_that_very_list() {
    let limit = |text: &str| json!({"metadata": {"annotations": {set_annotation::MAX_DELETIONS: text}}});
    let approve = |world: &mut World| {
        let approved = Approval::requested(&world.set)[0].0.added_to(&world.set);
        world.edit_set(json!({"metadata": {"annotations": {set_annotation::APPROVED: approved}}}));
    };
    let mut world = World::of(&["a", "b", "c", "d"], limit("1"));
    assert_eq!(world.generate(&["a", "b", "c"], json!({})).settle(), ["delete d"]);
    assert_eq!(world.generate(&["a", "x"], json!({})).settle(), NOTHING);
    world.assert_says(ErrorOccurred, "It deletes 2: b; c");
    approve(&mut world);
    assert_eq!(world.generate(&[], json!({})).settle(), NOTHING);
    assert_eq!(world.generate(&["a"], json!({})).settle(), ["delete b", "delete c"]);

    world.finish_deletions().generate(&["a", "b", "c"], json!({})).settle();
    assert_eq!(world.generate(&["a"], json!({})).settle(), NOTHING);
    assert_eq!(world.edit_set(limit("few")).settle(), NOTHING);
    world.assert_says(ErrorOccurred, "use a whole number");
}

#[test]
fn an_application_whose_cluster_is_gone_can_still_leave() {
    let mut world = World::of(&["a"], json!({}));
    world.edit("a", json!({"spec": {"destination": {"name": "gone"}}})).generate(&[], json!({})).settle();
    assert!(world.live.is_empty());
}

fn reversed() -> Value {
    let step = |names: &[&str]| json!({"matchExpressions": [{"key": "step", "operator": "In", "values": names}]});
    let steps = [step(&["a"]), step(&["b", "c"])];
    json!({"spec": {"strategy": {"type": "RollingSync", "deletionOrder": "reverse", "rollingSync": {"steps": steps}}}})
}

#[test]
fn a_reversed_set_goes_from_its_last_step_to_its_first() {
    let mut world = World::of(&["a", "b", "c"], reversed());
    assert_eq!(world.edit_set(json!({"metadata": {"deletionTimestamp": noon()}})).settle(), ["delete b", "delete c"]);
    assert_eq!(world.finish_deletions().settle(), ["delete a"]);
    assert_eq!(world.set.finalizers(), [finalizer::RESOURCES]);
    world.finish_deletions().settle();
    assert_eq!(world.set.finalizers(), NOTHING);
}

#[test]
fn a_deleted_set_lets_its_applications_go_where_it_may_not_delete_them() {
    let by_policy = json!({"spec": {"syncPolicy": {"applicationsSync": "create-update"}}});
    for patch in [by_policy, json!({"metadata": {"finalizers": [finalizer::RESOURCES, "orphan"]}})] {
        let mut world = World::of(&["a"], reversed());
        assert_eq!(
            world.edit_set(patch).edit_set(json!({"metadata": {"deletionTimestamp": noon()}})).settle(),
            ["update a"]
        );
        assert!(
            !owns(&world.set, &world.live["a"]) && !world.set.finalizers().contains(&finalizer::RESOURCES.to_owned())
        );
    }
}

#[test]
fn a_rolling_set_turns_automated_sync_off_and_one_that_stops_rolling_turns_it_on() {
    let mut world = World::of(&[], reversed());
    world.generate(&["a"], json!({"spec": {"syncPolicy": {"automated": {"selfHeal": true}}}})).settle();
    assert!(world.live["a"].spec.automated().is_none());
    world.edit_set(json!({"spec": {"strategy": {"type": "rollingsync"}}})).settle();
    assert!(world.live["a"].spec.automated().is_some());
    world.assert_says(SettingWarning, "neither AllAtOnce nor RollingSync");
    assert!(world.set.status.unwrap().application_status.is_empty());
}
