use headway_model::application::Phase;
use serde_json::{Value, json};

use super::server::is_held;
use super::world::*;

fn without_retries() -> World {
    let mut world = World::new();
    world.policy(json!({"retry": {"limit": 0}}));
    world
}

fn helm_hook(name: &str, annotations: Value) -> Value {
    merged(object("batch/v1", "Job", name), json!({"metadata": {"annotations": annotations}}))
}

#[test]
fn phases_follow_each_other_and_post_sync_waits_for_health() {
    let mut world = World::new();
    world.commit(&[hook("post", "PostSync"), claim("data"), hook("pre", "PreSync"), hook("alarm", "SyncFail")]);
    assert_eq!(world.settle(), ["run pre"]);
    assert_mentions(&world.message(), &["waiting for completion of hook", "Job", "pre"]);
    assert_eq!(world.finish("pre", "Complete").settle(), ["apply data"]);
    assert_eq!(world.set_claim_phase("data", "Bound").settle(), ["run post"]);
    assert_eq!((world.finish("post", "Complete").settle(), world.phase()), (vec![], Phase::Succeeded));
    let result = &world.status()["operationState"]["syncResult"]["resources"][0];
    assert_eq!([&result["name"], &result["hookType"], &result["hookPhase"]], ["pre", "PreSync", "Succeeded"]);
    assert!(!world.live.values().any(is_held));
}

#[test]
fn helm_hooks_go_by_weight_and_tests_never_run() {
    let mut world = World::new();
    world.commit(&[
        helm_hook("a", json!({"helm.sh/hook": "pre-install,pre-upgrade", "helm.sh/hook-weight": "5"})),
        helm_hook("b", json!({"helm.sh/hook": "pre-upgrade", "helm.sh/hook-delete-policy": "hook-succeeded"})),
        helm_hook("test", json!({"helm.sh/hook": "test"})),
        annotated(helm_hook("skipped", json!({"helm.sh/hook": "pre-install"})), "hook", "Skip"),
        config_map("web", "1"),
    ]);
    assert_eq!(world.settle(), ["run b"]);
    assert_eq!(world.finish("b", "Complete").settle(), ["run a"]);
    assert_eq!(world.finish("a", "Complete").settle(), ["apply web", "delete b"]);
}

#[test]
fn delete_policies_follow_the_outcome_of_the_whole_sync() {
    for (policy, outcome, is_deleted) in [
        ("HookSucceeded", "Complete", true),
        ("HookSucceeded", "Failed", false),
        ("HookFailed", "Complete", false),
        ("HookFailed", "Failed", true),
        ("BeforeHookCreation", "Complete", false),
    ] {
        let mut world = without_retries();
        world.commit(&[deleted_on(policy, hook("pre", "PreSync")), config_map("a", "1"), hook("post", "PostSync")]);
        world.settle();
        world.finish("pre", "Complete").settle();
        world.finish("post", outcome).settle();
        assert_eq!(world.get("pre").is_none(), is_deleted, "{policy} after {outcome}");
    }
}

#[test]
fn a_failure_waits_for_the_other_hooks_and_then_runs_sync_fail() {
    let mut world = without_retries();
    world.commit(&[hook("a", "PreSync"), hook("b", "PreSync"), hook("alarm", "SyncFail"), config_map("web", "1")]);
    world.settle();
    assert_eq!(world.finish("a", "Failed").settle(), NOTHING);
    assert_eq!(world.finish("b", "Complete").settle(), ["run alarm"]);
    assert_eq!((world.finish("alarm", "Complete").settle(), world.phase()), (vec![], Phase::Failed));
    assert_mentions(&world.message(), &["the PreSync hook", "shop/a", "The Job failed"]);
}

#[test]
fn a_failed_hook_is_replaced_whatever_its_policy() {
    let mut world = without_retries();
    let commit = |value| [deleted_on("HookSucceeded", hook("pre", "PreSync")), config_map("web", value)];
    world.commit(&commit("1")).settle();
    world.finish("pre", "Failed").settle();
    assert_eq!(world.commit(&commit("2")).settle(), ["delete pre", "run pre"]);
}

#[test]
fn a_fix_to_a_failed_post_sync_hook_alone_is_synced_and_another_commit_is_not() {
    let mut world = without_retries();
    let commit = |wave| [config_map("web", "1"), in_wave(wave, hook("test", "PostSync"))];
    world.commit(&commit(0)).settle();
    world.finish("test", "Failed").settle();
    assert_eq!(world.commit(&commit(0)).settle(), NOTHING);
    assert_mentions(&world.conditions(), &["SyncError", "PostSync"]);
    assert_eq!(world.commit(&commit(1)).settle(), ["delete test", "run test"]);
}

#[test]
fn a_result_outlives_the_removal_of_its_job() {
    for (is_finished, phase) in [(true, Phase::Succeeded), (false, Phase::Failed)] {
        let mut world = without_retries();
        world.commit(&[hook("pre", "PreSync"), config_map("web", "1")]).settle();
        if is_finished {
            world.finish("pre", "Complete");
        }
        let job = world.live.keys().next().unwrap().clone();
        world.delete_unlogged(&job);
        world.crash();
        world.settle();
        assert_eq!((world.phase(), world.get("pre")), (phase, None));
    }
}

#[test]
fn a_crash_after_any_write_runs_a_generated_hook_once() {
    for writes in 0..8 {
        let mut world = World::new();
        let generated = merged(hook("", "PreSync"), json!({"metadata": {"name": null, "generateName": "once-"}}));
        world.commit(&[generated, config_map("web", "1")]).writes_until_crash = Some(writes);
        assert_eq!(world.settle(), ["run once-r0-presync-1767268800"]);
        assert_eq!(world.finish("once-r0-presync-1767268800", "Complete").settle(), ["apply web"]);
    }
}

#[test]
fn a_new_commit_waits_for_the_running_hook_and_says_how_not_to() {
    let commit = |value| [hook("migrate", "PreSync"), config_map("web", value)];
    let start = || {
        let mut world = World::new();
        world.commit(&commit("1")).settle();
        assert_eq!(world.commit(&commit("2")).settle(), NOTHING);
        assert_mentions(&world.message(), &["replaced by newer inputs", "migrate", "terminate"]);
        world
    };
    let ways_on: [Change; 3] =
        [|world| world.finish("migrate", "Complete"), World::terminate, |world| world.wait(3600)];
    for way_on in ways_on {
        assert_eq!(way_on(&mut start()).settle(), ["delete migrate", "run migrate"]);
    }
}

#[test]
fn terminating_deletes_a_running_hook_and_the_deadline_leaves_it() {
    let start = || {
        let mut world = World::new();
        world.commit(&[hook("pre", "PreSync"), config_map("web", "1")]).settle();
        world
    };
    assert_eq!(start().terminate().settle(), ["delete pre"]);
    let mut world = start();
    assert_eq!((world.wait(3600).settle(), world.phase()), (vec![], Phase::Failed));
    assert!(!is_held(world.get("pre").unwrap()));
}

#[test]
fn a_hook_that_always_outlasts_the_deadline_is_not_run_for_ever() {
    let mut world = World::new();
    let mut changes = world.commit(&[hook("pre", "PreSync"), config_map("web", "1")]).settle();
    for _ in 0..6 {
        world.wait(3600).settle();
        changes.extend(world.finish("pre", "Complete").settle());
    }
    assert_eq!(changes.iter().filter(|change| *change == "run pre").count(), 3);
}

#[test]
fn partial_and_dry_syncs_run_no_hooks() {
    let selection = json!({"resources": [{"kind": "ConfigMap", "name": "web"}]});
    for (sync, changes) in [
        (selection, vec!["apply web"]),
        (json!({"syncStrategy": {"apply": {}}}), vec!["apply web"]),
        (json!({"dryRun": true}), vec![]),
    ] {
        let mut world = World::new();
        world.policy(json!({"automated": null})).commit(&[hook("pre", "PreSync"), config_map("web", "1")]);
        assert_eq!(world.sync_by_hand(sync).settle(), changes);
        assert_eq!(world.phase(), Phase::Succeeded);
    }
}

#[test]
fn a_hook_never_deletes_what_must_stay() {
    let as_hook = |object| annotated(object, "hook", "PreSync");
    let mut world = World::new();
    world.declared_elsewhere.insert("shared".to_owned());
    let commit = |value| {
        let hooks = [object("v1", "Namespace", "jobs"), config_map("shared", value), config_map("both", value)];
        [hooks.map(as_hook).as_slice(), &[config_map("both", value)]].concat()
    };
    world.commit(&commit("1")).settle();
    let changes = world.commit(&commit("2")).settle();
    assert_eq!(changes, ["update jobs", "update both", "update shared", "apply both"]);
}

#[test]
fn a_namespace_comes_before_the_hook_that_runs_in_it() {
    let mut world = World::new();
    world.commit(&[object("v1", "Namespace", "shop"), hook("pre", "PreSync"), config_map("web", "1")]);
    assert_eq!(world.settle(), ["apply shop", "run pre"]);
}

#[test]
fn a_hook_that_the_project_forbids_stops_the_sync() {
    let mut world = World::new();
    world.project["spec"]["namespaceResourceBlacklist"] = json!([{"group": "batch", "kind": "Job"}]);
    assert_eq!(world.commit(&[hook("post", "PostSync"), config_map("web", "1")]).settle(), NOTHING);
    assert_mentions(&world.message(), &["post", "not permitted"]);
}

#[test]
fn a_sync_that_loses_its_project_waits_for_no_hook_that_has_not_started() {
    let mut world = World::new();
    world.commit(&[claim("data"), hook("post", "PostSync")]).settle();
    world.project["spec"]["destinations"] = json!([]);
    world.settle();
    assert_eq!(world.phase(), Phase::Error);
}
