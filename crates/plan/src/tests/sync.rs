use headway_model::application::{Phase, SyncCode};
use serde_json::{Value, json};

use super::world::*;

fn two_waves(value: &str) -> [Value; 2] {
    [in_wave(-1, claim("disk")), config_map("a", value)]
}

fn waiting() -> World {
    let mut world = World::new();
    assert_eq!(world.commit(&two_waves("1")).settle(), ["apply disk"]);
    world
}

fn manual(objects: &[Value]) -> World {
    let mut world = World::synced(objects);
    world.policy(json!({"automated": null}));
    world
}

#[test]
fn objects_go_by_wave_then_kind_then_name() {
    let objects = [
        object("a.example/v1", "Widget", "widget"),
        object("v1", "Service", "service"),
        config_map("b", "1"),
        config_map("a", "1"),
        in_wave(-1, object("v1", "Secret", "early")),
        in_wave(9, object("v1", "Namespace", "shop")),
    ];
    let order = ["shop", "early", "a", "b", "service", "widget"].map(|name| format!("apply {name}"));
    assert_eq!(World::new().commit(&objects).settle(), order);
}

#[test]
fn a_wave_waits_for_the_health_of_the_one_before_and_says_so() {
    let mut world = waiting();
    assert_eq!(world.message(), "waiting for healthy state of PersistentVolumeClaim shop/disk");
    assert_eq!(world.set_claim_phase("disk", "Bound").settle(), ["apply a"]);
    assert_eq!((world.phase(), &world.app.operation), (Phase::Succeeded, &None));
}

#[test]
fn a_degraded_object_fails_its_wave() {
    let mut world = waiting();
    assert_eq!(world.set_claim_phase("disk", "Lost").settle(), NOTHING);
    assert_mentions(
        &world.message(),
        &["PersistentVolumeClaim shop/disk", "Retrying attempt #1 at 2026-01-01T12:00:05Z"],
    );
}

#[test]
fn the_last_wave_is_not_awaited() {
    let mut world = World::new();
    world.commit(&[claim("disk")]).settle();
    assert_eq!((world.phase(), &world.status()["health"]["status"]), (Phase::Succeeded, &json!("Progressing")));
}

#[test]
fn a_new_commit_replaces_a_waiting_sync_only_if_it_changes_the_inputs() {
    let mut world = waiting();
    world.commit(&two_waves("1")).settle();
    assert_eq!(world.status()["operationState"]["syncResult"]["revision"], "r0");
    assert_eq!(world.commit(&[config_map("a", "2")]).settle(), ["delete disk", "apply a"]);
    assert_eq!(world.status()["history"][0]["revision"], "r2");
}

#[test]
fn a_sync_by_hand_keeps_its_revision() {
    let mut world = manual(&[config_map("a", "0")]);
    assert_eq!(world.commit(&two_waves("1")).sync_by_hand(json!({})).settle(), ["apply disk"]);
    world.commit(&two_waves("2")).set_claim_phase("disk", "Bound").settle();
    assert_eq!((&world.get("a").unwrap()["data"]["value"], world.sync_code()), (&json!("1"), SyncCode::OutOfSync));
}

#[test]
fn terminate_removal_and_the_deadline_end_a_sync_for_good() {
    let endings: [(Change, &str); 3] = [
        (|world| world.patch(json!({"status": {"operationState": {"phase": "Terminating"}}})), "terminated"),
        (|world| world.patch(json!({"operation": null})), "was removed"),
        (
            |world| world.wait(3600),
            "deadline (headway/sync-timeout): waiting for healthy state of PersistentVolumeClaim",
        ),
    ];
    for (end, message) in endings {
        let mut world = waiting();
        assert_eq!(end(&mut world).settle(), NOTHING);
        assert_eq!((world.phase(), &world.app.operation), (Phase::Failed, &None));
        assert_mentions(&world.message(), &[message]);
    }
}

#[test]
fn an_operation_written_over_another_takes_its_place() {
    let mut world = waiting();
    let only_a = json!({"resources": [{"kind": "ConfigMap", "name": "a"}]});
    assert_eq!(world.patch(json!({"operation": null})).sync_by_hand(only_a).settle(), ["apply a"]);
}

#[test]
fn retries_back_off_and_run_out() {
    let mut world = World::new();
    world.refused.insert("a".to_owned());
    world.policy(json!({"retry": {"limit": 3, "backoff": {"duration": "10", "factor": 3, "maxDuration": "1m"}}}));
    world.commit(&[config_map("a", "1")]).settle();
    for seconds in [10, 30, 60] {
        assert_eq!(world.wake_at, Some(world.now + jiff::SignedDuration::from_secs(seconds)));
        world.wait(seconds.unsigned_abs()).settle();
    }
    assert_eq!(world.phase(), Phase::Failed);
    assert_mentions(&world.message(), &["ConfigMap shop/a: the server says no (retried 3 times)"]);
}

#[test]
fn an_invalid_change_stops_its_wave_before_any_write() {
    let mut world = World::synced(&[config_map("a", "1"), config_map("b", "1")]);
    world.refused.insert("b".to_owned());
    assert_eq!(world.commit(&[config_map("a", "2"), config_map("b", "2")]).settle(), NOTHING);
}

#[test]
fn prunes_go_in_reverse_and_each_wave_waits_until_they_are_gone() {
    let held = merged(in_wave(2, config_map("second", "1")), json!({"metadata": {"finalizers": ["a.example/guard"]}}));
    let kept = config_map("a", "1");
    let mut world = World::synced(&[
        kept.clone(),
        in_wave(1, config_map("first", "1")),
        held,
        in_wave(3, config_map("third", "1")),
    ]);
    assert_eq!(world.commit(&[kept]).settle(), ["delete third", "delete second"]);
    assert_mentions(&world.message(), &["waiting for deletion of ConfigMap shop/second", "a.example/guard"]);
    assert_eq!(world.remove("second").settle(), ["delete first"]);
}

#[test]
fn prune_last_waits_for_the_new_objects() {
    let mut world = World::synced(&[config_map("old", "1")]);
    assert_eq!(
        world.policy(json!({"syncOptions": ["PruneLast=true"]})).commit(&[claim("disk")]).settle(),
        ["apply disk"]
    );
    assert_eq!(world.set_claim_phase("disk", "Bound").settle(), ["delete old"]);
}

#[test]
fn a_prune_waits_for_confirmation_without_a_deadline() {
    let mut world =
        World::synced(&[config_map("a", "1"), annotated(config_map("b", "1"), "sync-options", "Prune=confirm")]);
    let approve = |time| json!({"metadata": {"annotations": {"argocd.argoproj.io/deletion-approved": time}}});
    world.patch(approve("2025-01-01T00:00:00Z".to_owned()));
    assert_eq!(world.commit(&[config_map("a", "1")]).settle(), NOTHING);
    assert_eq!(world.wait(7200).settle(), NOTHING);
    assert_eq!(world.patch(approve(world.now.to_string())).settle(), ["delete b"]);
}

#[test]
fn an_object_that_moves_to_another_application_is_not_pruned() {
    let mut world = World::synced(&[config_map("a", "1"), config_map("moving", "1")]);
    world.peers_caught_up = false;
    assert_eq!(world.commit(&[config_map("a", "1")]).settle(), NOTHING);
    world.declared_elsewhere.insert("moving".to_owned());
    world.peers_caught_up = true;
    assert_eq!(world.settle(), NOTHING);
    assert_eq!((world.phase(), world.app.inventory().len()), (Phase::Succeeded, 1));
}

#[test]
fn a_crd_is_served_before_its_resource_is_applied() {
    let spec = json!({"spec": {"group": "a.example", "names": {"kind": "Widget"}, "versions": [{"name": "v1", "served": true}]}});
    let crd = merged(object("apiextensions.k8s.io/v1", "CustomResourceDefinition", "widgets"), spec);
    let mut world = World::new();
    world.unserved_kinds.insert("Widget".to_owned());
    assert_eq!(world.commit(&[object("a.example/v1", "Widget", "one"), in_wave(5, crd)]).settle(), ["apply widgets"]);
    assert_mentions(&world.message(), &["serve the kind of a.example/Widget shop/one"]);
    world.unserved_kinds.clear();
    assert_eq!(world.settle(), ["apply one"]);
    assert_eq!(world.commit(&[config_map("a", "1")]).settle(), ["delete one", "apply a"]);
}

#[test]
fn the_namespace_is_created_once_and_never_tracked() {
    let mut world = World::new();
    world.policy(json!({"syncOptions": ["CreateNamespace=true"]}));
    assert_eq!(world.commit(&[config_map("a", "1")]).settle(), ["apply shop", "apply a"]);
    assert_eq!(world.commit(&[config_map("a", "2")]).settle(), ["apply a"]);
    assert_eq!(world.app.inventory().len(), 1);
}

#[test]
fn a_dry_run_changes_nothing_and_enters_no_history() {
    let mut world = manual(&[config_map("old", "1")]);
    assert_eq!(world.commit(&two_waves("1")).sync_by_hand(json!({"dryRun": true, "prune": true})).settle(), NOTHING);
    let status = world.status();
    let results = status["operationState"]["syncResult"]["resources"].as_array().unwrap();
    let messages: Vec<_> = results.iter().map(|result| result["message"].as_str().unwrap()).collect();
    assert_eq!(
        messages,
        ["persistentvolumeclaim/disk created (dry run)", "pruned (dry run)", "configmap/a created (dry run)"]
    );
    assert_eq!((world.phase(), status["history"].as_array().unwrap().len()), (Phase::Succeeded, 1));
}

#[test]
fn a_rollback_lists_its_kinds_before_it_applies_them() {
    let mut world = World::synced(&[object("v1", "Secret", "old")]);
    world.commit(&[config_map("a", "1")]).settle();
    world.policy(json!({"automated": null})).sync_by_hand(json!({"revision": "r0"})).pass();
    world.crash();
    assert_eq!(world.patch(json!({"operation": null})).settle(), ["apply old"]);
    assert_eq!(world.sync_by_hand(json!({"prune": true})).settle(), ["delete old"]);
}

#[test]
fn history_keeps_the_newest_and_goes_on_counting() {
    let mut world = World::new();
    world.patch(json!({"spec": {"revisionHistoryLimit": 2}}));
    (0..4).for_each(|value| drop(world.commit(&[config_map("a", &value.to_string())]).settle()));
    let history = &world.app.status.unwrap().history;
    assert_eq!(
        history.iter().map(|entry| (entry.id, entry.revisions()[0].as_str())).collect::<Vec<_>>(),
        [(2, "r2"), (3, "r3")]
    );
}

#[test]
fn an_object_that_becomes_a_skipped_hook_is_left_alone() {
    let mut world = World::synced(&[config_map("a", "1"), config_map("b", "1")]);
    assert_eq!(
        world.commit(&[config_map("a", "1"), annotated(config_map("b", "2"), "hook", "Skip")]).settle(),
        NOTHING
    );
    assert_eq!(world.sync_code(), SyncCode::Synced);
}

#[test]
fn our_own_settings_and_namespace_are_never_pruned() {
    let at_home = |name| merged(config_map(name, "1"), json!({"metadata": {"namespace": "argocd"}}));
    let mut world = World::synced(&[at_home("argocd-cm"), at_home("other"), object("v1", "Namespace", "argocd")]);
    assert_eq!(world.commit(&[config_map("a", "1")]).settle(), ["delete other", "apply a"]);
}

#[test]
fn a_parent_applies_its_children_before_it_prunes_what_they_may_declare() {
    let mut world = World::synced(&[config_map("old", "1")]);
    let child = in_wave(1, object("argoproj.io/v1alpha1", "Application", "child"));
    assert_eq!(world.commit(&[child]).settle(), ["apply child", "delete old"]);
}

#[test]
fn a_further_pin_replaces_a_waiting_sync_and_a_new_capability_does_not() {
    for (by_a_pin, started) in [(true, "2026-01-01T12:01:00Z"), (false, "2026-01-01T12:00:00Z")] {
        let mut world = waiting();
        world.wait(60).render_again(&two_waves("2"), by_a_pin).settle();
        assert_eq!(world.status()["operationState"]["startedAt"], started);
    }
}
