//! Going on from the syncs and deletions that Argo CD has begun, as it stores them.

use headway_model::application::Phase;
use headway_model::{ObjectKey, ObjectType};
use serde_json::{Value, json};

use super::server::is_held;
use super::world::*;

/// Two days before the world's time.
const BEGAN: &str = "2025-12-30T12:00:00Z";
const BEGAN_SECOND: i64 = 1_767_096_000;

/// As Argo CD applies the manifest. One with a `generateName` is marked before it gets `name`.
fn put(world: &mut World, manifest: &Value, name: &str, is_held: bool) {
    let kind = ObjectType::new(manifest["apiVersion"].as_str().unwrap(), manifest["kind"].as_str().unwrap()).kind;
    let id = format!("web:{}/{}:shop/{}", kind.group, kind.kind, manifest["metadata"]["name"].as_str().unwrap_or(""));
    let namespace = if kind.is_namespace() { "" } else { "shop" };
    let metadata = json!({"name": name, "namespace": Some(namespace).filter(|it| !it.is_empty())});
    let is_annotated = world.settings.tracking.uses_annotation();
    let marked = if is_annotated { annotated(manifest.clone(), "tracking-id", &id) } else { manifest.clone() };
    let applied = merged(marked, json!({"metadata": metadata}));
    let metadata = json!({
        "uid": name,
        "creationTimestamp": BEGAN,
        "finalizers": is_held.then_some(["argocd.argoproj.io/hook-finalizer"]),
        "annotations": {"kubectl.kubernetes.io/last-applied-configuration": applied.to_string()},
    });
    world.live.insert(ObjectKey::new(kind, namespace, name), merged(applied, json!({"metadata": metadata})));
}

fn result(kind: &str, name: &str, hook: Option<&str>, phase: &str) -> Value {
    json!({
        "group": if kind == "Job" { "batch" } else { "" }, "version": "v1", "kind": kind, "namespace": "shop",
        "name": name, "status": "Synced", "hookType": hook, "hookPhase": phase, "syncPhase": hook.unwrap_or("Sync"),
    })
}

/// An automated sync of the first commit.
fn in_mid_sync(objects: &[Value], results: &[Value]) -> World {
    let mut world = World::new();
    world.commit(objects).patch(json!({"spec": {"source": {"directory": {"recurse": true}}}}));
    let source = merged(json!(world.app.spec.source), json!({"directory": {"jsonnet": {}}}));
    let sync = json!({"revision": "r0", "prune": true, "source": source});
    let operation = json!({"initiatedBy": {"automated": true}, "retry": {"limit": 5}, "sync": sync});
    let state = json!({
        "operation": operation, "phase": "Running", "message": "waiting for completion of hook", "startedAt": BEGAN,
        "syncResult": {"revision": "r0", "source": source, "resources": results},
    });
    world.patch(json!({"operation": operation, "status": {"operationState": state}}));
    world
}

fn set_state(world: &mut World, state: Value) -> &mut World {
    world.patch(json!({"status": {"operationState": state}}))
}

#[test]
fn a_running_hook_is_awaited_with_or_without_its_finalizer_and_its_policy_is_kept() {
    for has_finalizer in [true, false] {
        let pre = deleted_on("HookSucceeded", hook("pre", "PreSync"));
        let objects = [pre.clone(), config_map("a", "1"), hook("post", "PostSync")];
        let mut world = in_mid_sync(&objects, &[result("Job", "pre", Some("PreSync"), "Running")]);
        put(&mut world, &pre, "pre", has_finalizer);
        // A commit that changes nothing for it does not replace it.
        assert_eq!((world.commit(&objects).settle(), world.phase()), (vec![], Phase::Running));
        assert_eq!(world.finish("pre", "Complete").settle(), ["apply a", "run post"]);
        assert_eq!(world.finish("post", "Complete").settle(), ["delete pre"]);
        assert_eq!((world.phase(), &world.status()["operationState"]["startedAt"]), (Phase::Succeeded, &json!(BEGAN)));
        assert!(!world.live.values().any(is_held));
    }
}

#[test]
fn a_generated_name_is_found_with_or_without_the_revision_and_the_record() {
    let pre = merged(hook("", "PreSync"), json!({"metadata": {"name": null, "generateName": "pre-"}}));
    for (revision, is_recorded) in [("r0", true), ("", true), ("r0", false)] {
        let name = format!("pre-{revision}-presync-{BEGAN_SECOND}");
        let results = Vec::from_iter(is_recorded.then(|| result("Job", &name, Some("PreSync"), "Running")));
        let mut world = in_mid_sync(&[pre.clone(), config_map("a", "1")], &results);
        put(&mut world, &pre, &name, true);
        assert_eq!(world.settle(), NOTHING, "{name}");
        assert_eq!(world.finish(&name, "Complete").settle(), ["apply a"]);
    }
}

#[test]
fn waves_go_on_where_they_stand_and_a_hook_without_a_namespace_is_not_run_again() {
    let objects = [annotated(object("v1", "Namespace", "tools"), "hook", "PreSync"), claim("data")];
    let results = [
        result("Namespace", "tools", Some("PreSync"), "Succeeded"),
        result("PersistentVolumeClaim", "data", None, "Running"),
    ];
    let mut world = in_mid_sync(&[&objects[..], &[in_wave(1, config_map("a", "1"))]].concat(), &results);
    put(&mut world, &objects[0], "tools", false);
    put(&mut world, &objects[1], "data", false);
    assert_eq!(world.set_claim_phase("data", "Pending").settle(), NOTHING);
    assert_eq!(world.set_claim_phase("data", "Bound").settle(), ["apply a"]);
}

#[test]
fn a_termination_takes_the_running_hook_with_it() {
    let mut world = in_mid_sync(&[hook("pre", "PreSync")], &[result("Job", "pre", Some("PreSync"), "Running")]);
    put(&mut world, &hook("pre", "PreSync"), "pre", true);
    assert_eq!((world.terminate().settle(), world.phase()), (vec!["delete pre".to_owned()], Phase::Failed));
}

#[test]
fn a_pending_retry_comes_when_it_is_due() {
    let mut world = in_mid_sync(&[config_map("a", "1")], &[result("ConfigMap", "a", None, "Failed")]);
    let now = world.now;
    assert_eq!(set_state(&mut world, json!({"finishedAt": now, "retryCount": 2})).settle(), NOTHING);
    assert_eq!((world.wait(10).settle(), world.phase()), (vec!["apply a".to_owned()], Phase::Succeeded));
}

#[test]
fn a_request_that_was_stored_in_other_words_is_the_same_and_one_that_was_removed_makes_way() {
    let objects = [hook("pre", "PreSync"), config_map("a", "1")];
    let mut world = in_mid_sync(&objects, &[result("Job", "pre", Some("PreSync"), "Succeeded")]);
    world.patch(json!({"operation": {"sync": {"dryRun": false, "source": null}}}));
    assert_eq!(world.settle(), ["apply a"]);

    let mut world = in_mid_sync(&[config_map("a", "1")], &[]);
    assert_eq!(world.patch(json!({"operation": null})).settle(), ["apply a"]);
}

#[test]
fn a_failure_at_sources_that_only_look_different_is_not_tried_again() {
    let mut world = in_mid_sync(&[config_map("a", "1")], &[]);
    set_state(world.patch(json!({"operation": null})), json!({"phase": "Failed", "finishedAt": BEGAN}));
    assert_eq!(world.settle(), NOTHING);
    assert_eq!(world.patch(json!({"spec": {"source": {"directory": {"recurse": false}}}})).settle(), ["apply a"]);
}

#[test]
fn a_delete_hook_that_is_running_is_awaited() {
    let backup = hook("backup", "PreDelete");
    let mut world = World::synced(&[config_map("a", "1"), backup.clone()]);
    put(&mut world, &backup, "backup", false);
    assert_eq!(world.delete_app().settle(), NOTHING);
    assert_eq!(world.finish("backup", "Complete").settle(), ["delete a", "delete backup"]);
}

fn with_parameters(data: &[(&str, &str)]) -> World {
    let mut world = World::new();
    let data = data.iter().map(|(key, value)| (format!("controller.{key}"), (*value).to_owned()));
    world.settings.parameters = headway_model::settings::Parameters::new(data.collect());
    world
}

#[test]
fn argo_cds_parameters_set_the_pause_between_waves() {
    let mut world = with_parameters(&[("sync.wave.delay.seconds", "5")]);
    assert_eq!(world.commit(&[config_map("a", "1"), in_wave(1, config_map("b", "1"))]).settle(), ["apply a"]);
    assert_eq!(world.wait(4).settle(), NOTHING);
    assert_eq!((world.wait(1).settle(), world.phase()), (vec!["apply b".to_owned()], Phase::Succeeded));
}

#[test]
fn argo_cds_parameters_set_the_pauses_between_self_heals() {
    let backoff = [("self.heal.backoff.timeout.seconds", "10"), ("self.heal.backoff.cap.seconds", "15")];
    let fixed = [("self.heal.backoff.timeout.seconds", "0"), ("self.heal.timeout.seconds", "7")];
    for (data, pauses) in [(backoff, [0, 10, 15]), (fixed, [7, 7, 7])] {
        let mut world = with_parameters(&data);
        world.commit(&[config_map("a", "1")]).settle();
        for pause in pauses {
            world.edit("a", json!({"data": {"value": "drift"}}));
            if pause > 0 {
                assert_eq!(world.wait(pause - 1).settle(), NOTHING);
                world.wait(1);
            }
            assert_eq!(world.settle(), ["apply a"]);
        }
    }
}

#[test]
fn with_tracking_by_label_the_hook_is_awaited_and_nothing_is_rewritten() {
    let pre = merged(hook("", "PreSync"), json!({"metadata": {"name": null, "generateName": "pre-"}}));
    let name = format!("pre-r0-presync-{BEGAN_SECOND}");
    let objects = [pre, config_map("a", "1"), config_map("b", "1")];
    let mut world = in_mid_sync(&objects, &[result("Job", &name, Some("PreSync"), "Running")]);
    world.settings.tracking.method = headway_model::TrackingMethod::Label;
    for (manifest, name) in objects.iter().zip([name.as_str(), "a"]) {
        let labels = json!({"metadata": {"labels": {"app.kubernetes.io/instance": "web"}}});
        put(&mut world, &merged(manifest.clone(), labels), name, false);
    }
    assert_eq!(world.settle(), NOTHING);
    assert_eq!(world.finish(&name, "Complete").settle(), ["apply b"]);
}
