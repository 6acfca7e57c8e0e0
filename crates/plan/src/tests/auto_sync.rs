use headway_model::application::{Phase, SyncCode};
use serde_json::{Value, json};

use super::world::*;
use crate::done::NotDone;
use crate::work::Cause;

fn drift(world: &mut World) -> Vec<String> {
    world.edit("a", json!({"data": {"value": "edited"}})).settle()
}

#[test]
fn a_first_sync_costs_two_status_writes_and_then_none() {
    let mut world = World::new();
    assert_eq!(world.commit(&[config_map("a", "1")]).settle(), ["apply a"]);
    assert_eq!((world.status_writes, world.wake_at), (2, None));
    assert_eq!(world.wait(3600).settle(), NOTHING);
    assert_eq!(world.status_writes, 2);
}

#[test]
fn nothing_starts_unless_automated_sync_is_on() {
    for automated in [json!(null), json!({"enabled": false})] {
        let mut world = World::new();
        assert_eq!(world.policy(json!({"automated": automated})).commit(&[config_map("a", "1")]).settle(), NOTHING);
        assert_eq!(world.sync_code(), SyncCode::OutOfSync);
    }
}

#[test]
fn without_self_heal_drift_stays_until_the_next_commit() {
    let mut world = World::synced(&[config_map("a", "1")]);
    world.policy(json!({"automated": {"selfHeal": null}}));
    assert_eq!(drift(&mut world), NOTHING);
    assert_eq!(world.sync_code(), SyncCode::OutOfSync);
    assert_eq!(world.commit(&[config_map("a", "2")]).settle(), ["apply a"]);
}

#[test]
fn self_heal_backs_off_in_a_fight_and_forgets_it_afterwards() {
    let mut world = World::synced(&[config_map("a", "1"), config_map("b", "1")]);
    assert_eq!(drift(&mut world), ["apply a"]);
    for seconds in [2, 6, 18] {
        assert_eq!(drift(&mut world), NOTHING);
        assert_eq!(world.wake_at, Some(world.now + jiff::SignedDuration::from_secs(seconds)));
        assert_eq!(world.wait(seconds.unsigned_abs()).settle(), ["apply a"]);
    }
    assert_eq!(drift(world.wait(600)), ["apply a"]);
    assert_eq!(world.status()["operationState"]["operation"]["sync"]["autoHealAttemptsCount"], 1);
    assert_eq!(world.status()["history"].as_array().unwrap().len(), 1);
}

#[test]
fn leftovers_that_may_not_be_pruned_start_nothing() {
    let kept = annotated(config_map("kept", "1"), "sync-options", "Prune=false");
    let mut world = World::synced(&[config_map("a", "1"), config_map("b", "1"), kept]);
    world.policy(json!({"automated": {"prune": false}}));
    assert_eq!(world.commit(&[config_map("a", "1")]).settle(), NOTHING);
    assert_eq!(world.status()["operationState"]["syncResult"]["revision"], "r0");
    assert_eq!(world.policy(json!({"automated": {"prune": true}})).settle(), ["delete b"]);
    assert_eq!((world.sync_code(), world.wake_at), (SyncCode::OutOfSync, None));
}

#[test]
fn an_empty_render_prunes_only_where_that_is_allowed() {
    let mut world = World::synced(&[config_map("a", "1")]);
    assert_eq!(world.commit(&[]).settle(), NOTHING);
    assert_mentions(&world.conditions(), &["SyncError", "allowEmpty"]);
    assert_eq!(world.policy(json!({"automated": {"allowEmpty": true}})).settle(), ["delete a"]);
    assert_eq!(world.conditions(), "");
}

#[test]
fn a_target_that_failed_is_left_alone_until_a_commit_or_the_spec_changes() {
    let changes: [Change; 2] = [
        |world| world.commit(&[config_map("a", "1")]),
        |world| world.policy(json!({"syncOptions": ["Validate=false"]})),
    ];
    for change in changes {
        let mut world = World::new();
        world.refused.insert("a".to_owned());
        world.policy(json!({"retry": {"limit": 0}})).commit(&[config_map("a", "1")]).settle();
        world.refused.clear();
        assert_eq!(world.wait(3600).settle(), NOTHING);
        assert_mentions(&world.conditions(), &["SyncError", "the server says no"]);
        assert_eq!(change(&mut world).settle(), ["apply a"]);
    }
}

#[test]
fn a_sync_that_lacked_a_kind_or_a_permission_goes_on_when_it_arrives() {
    for retries in [0, 5] {
        let mut world = World::new();
        world.unserved_kinds.insert("Widget".to_owned());
        world.policy(json!({"retry": {"limit": retries}}));
        assert_eq!(world.commit(&[config_map("a", "1"), object("a.example/v1", "Widget", "w")]).settle(), NOTHING);
        assert_mentions(&world.message(), &["a.example/v1 Widget", "install its CRD"]);
        world.unserved_kinds.clear();
        assert_eq!(world.settle(), ["apply a", "apply w"]);
    }
    let mut world = World::new();
    world.project["spec"]["namespaceResourceWhitelist"] = json!([]);
    assert_eq!(world.commit(&[config_map("a", "1")]).settle(), NOTHING);
    assert_eq!(world.phase(), Phase::Failed);
    world.project["spec"]["namespaceResourceWhitelist"] = json!(null);
    assert_eq!(world.settle(), ["apply a"]);
}

#[test]
fn an_attempt_that_argo_cd_made_counts() {
    let mut world = World::synced(&[config_map("a", "1")]);
    world.patch(json!({"status": {"operationState": {"operation": {"info": null}}}}));
    assert_eq!(drift(world.policy(json!({"automated": {"selfHeal": false}}))), NOTHING);
}

#[test]
fn a_sync_that_an_outage_ended_is_tried_again_at_growing_pauses() {
    let mut world = World::new();
    (world.refused, world.refusal) = (["a".to_owned()].into(), crate::work::Cause::Outage);
    world.policy(json!({"retry": {"limit": 0}})).commit(&[config_map("a", "1")]).settle();
    for seconds in [10, 30, 90] {
        assert_eq!(world.wake_at, Some(world.now + jiff::SignedDuration::from_secs(seconds)));
        assert_mentions(&world.conditions(), &["SyncError", "the server says no. The next is at"]);
        world.wait(seconds.unsigned_abs()).settle();
    }
    world.refused.clear();
    assert_eq!(world.wait(270).settle(), ["apply a"]);
}

#[test]
fn a_render_that_changes_with_no_new_pin_is_synced_only_with_self_heal() {
    for (self_heal, by_a_pin, syncs) in [(false, false, false), (false, true, true), (true, false, true)] {
        let mut world = World::synced(&[config_map("a", "1")]);
        world.policy(json!({"automated": {"selfHeal": self_heal}})).render_again(&[config_map("a", "2")], by_a_pin);
        assert_eq!(!world.settle().is_empty(), syncs, "{self_heal} {by_a_pin}");
    }
}

#[test]
fn a_dry_run_or_a_partial_sync_sets_off_no_other_sync() {
    for sync in [json!({"dryRun": true}), json!({"resources": [{"kind": "ConfigMap", "name": "b"}]})] {
        let commit = |value| [config_map("a", value), config_map("b", "1"), hook("migrate", "PreSync")];
        let mut world = World::new();
        world.policy(json!({"automated": {"selfHeal": null}})).commit(&commit("1")).settle();
        world.finish("migrate", "Complete").settle();
        drift(&mut world);
        for _ in 0..2 {
            assert_eq!(world.sync_by_hand(sync.clone()).settle(), NOTHING);
        }
        assert_eq!(world.policy(json!({"automated": {"selfHeal": true}})).settle(), ["apply a"]);
        world.sync_by_hand(sync).settle();
        assert_eq!(world.commit(&commit("2")).settle(), ["delete migrate", "run migrate"]);
    }
}

#[test]
fn a_dry_run_or_a_partial_sync_does_not_make_up_for_a_failed_hook() {
    let mut world = World::new();
    world.policy(json!({"retry": {"limit": 0}})).commit(&[config_map("a", "1"), hook("test", "PostSync")]).settle();
    world.finish("test", "Failed").settle();
    assert_eq!(world.sync_by_hand(json!({"dryRun": true})).settle(), NOTHING);
    assert_mentions(&world.conditions(), &["SyncError"]);
    assert!(matches!(world.standing().check(&world.settings), Err(NotDone::SyncFailed(_))));
    let partial = json!({"resources": [{"kind": "ConfigMap", "name": "a"}]});
    assert_eq!(world.sync_by_hand(partial).settle(), ["delete test", "run test"]);
}

fn terminate_before_it_begins(world: &mut World, operation: Value) -> Vec<String> {
    world.patch(json!({"operation": operation}));
    assert!(crate::sync::terminate(&mut world.app, jiff::Timestamp::UNIX_EPOCH));
    world.settle()
}

#[test]
fn a_sync_that_never_had_its_inputs_makes_up_for_no_hook_and_undoes_no_drift() {
    let mut failed = World::new();
    failed.policy(json!({"retry": {"limit": 0}})).commit(&[config_map("a", "1"), hook("test", "PostSync")]).settle();
    failed.finish("test", "Failed").settle();
    let mut drifted = World::synced(&[config_map("a", "1")]);
    drift(drifted.policy(json!({"automated": {"selfHeal": null}})));
    for world in [&mut failed, &mut drifted] {
        for _ in 0..2 {
            assert_eq!(terminate_before_it_begins(world, json!({"sync": {}})), NOTHING);
            assert_eq!((world.phase(), world.message().as_str()), (Phase::Failed, "Operation terminated"));
        }
    }
    assert!(matches!(failed.standing().check(&failed.settings), Err(NotDone::SyncFailed(_))));
    assert_eq!(failed.sync_by_hand(json!({})).settle(), ["delete test", "run test"]);
    failed.finish("test", "Complete").settle();
    assert_eq!(failed.standing().check(&failed.settings), Ok(()));
}

#[test]
fn a_rollouts_sync_that_is_terminated_before_it_begins_stays_stopped() {
    let mut world = World::synced(&[config_map("a", "1")]);
    world.policy(json!({"automated": null})).commit(&[config_map("a", "2")]).settle();
    let operation = crate::rollout::tests::operation_for(&world.app, &world.standing().rendered.unwrap());
    assert_eq!(terminate_before_it_begins(&mut world, json!(operation)), NOTHING);
    assert!(matches!(world.standing().check(&world.settings), Err(NotDone::SyncFailed(_))));
    world.commit(&[config_map("a", "3")]).settle();
    assert_eq!(world.standing().check(&world.settings), Err(NotDone::NeedsSync));
}

fn after_a_failed_heal(cause: Cause) -> World {
    let mut world = World::new();
    let objects = [config_map("a", "1"), config_map("b", "1"), hook("migrate", "PreSync")];
    world.policy(json!({"retry": {"limit": 0}})).commit(&objects).settle();
    world.finish("migrate", "Complete").settle();
    (world.refused, world.refusal) = (["a".to_owned()].into(), cause);
    assert_eq!((drift(&mut world), world.phase()), (vec![], Phase::Failed));
    world
}

#[test]
fn a_self_heal_that_met_an_outage_runs_no_hooks_when_it_is_repeated() {
    let mut world = after_a_failed_heal(Cause::Outage);
    world.refused.clear();
    assert_eq!(world.wait(10).settle(), ["apply a"]);
}

#[test]
fn a_failed_self_heal_that_was_made_good_by_hand_holds_nothing_up() {
    let mut world = after_a_failed_heal(Cause::Refused);
    let writes = world.status_writes;
    world.wait(600).settle();
    assert_eq!(world.status_writes, writes);
    world.edit("a", json!({"data": {"value": "1"}})).settle();
    assert_eq!(world.standing().check(&world.settings), Ok(()));
    assert_eq!(world.remove("b").settle(), ["apply b"]);
}
