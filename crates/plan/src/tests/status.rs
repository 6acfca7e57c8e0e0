use headway_model::application::{Phase, SyncCode};
use serde_json::json;

use super::world::*;
use crate::events;

#[test]
fn a_broken_commit_keeps_the_inventory_and_deletes_nothing() {
    let mut world = World::synced(&[config_map("a", "1")]);
    assert_eq!(world.commit_broken().settle(), NOTHING);
    assert_eq!(world.conditions(), "ComparisonError: all.yaml:3: broken\n");
    let status = world.status();
    assert_eq!((&status["sync"]["status"], &status["sync"]["revision"]), (&json!("Unknown"), &json!("r0")));
    assert_eq!((&status["resources"][0]["name"], &status["health"]["status"]), (&json!("a"), &json!("Healthy")));
    assert_eq!(world.sync_by_hand(json!({"prune": true})).settle(), NOTHING);
    assert_eq!(world.phase(), Phase::Error);
}

#[test]
fn an_unreadable_kind_stays_in_the_inventory_and_holds_up_no_other() {
    let mut world = World::synced(&[config_map("a", "1"), object("v1", "Secret", "s")]);
    world.unreadable_kinds.insert("Secret".to_owned());
    assert_eq!(world.commit(&[config_map("a", "2")]).settle(), ["apply a"]);
    assert_eq!(
        (world.sync_code(), world.conditions()),
        (SyncCode::Unknown, "ComparisonError: cannot list Secret\n".to_owned())
    );
    world.unreadable_kinds.clear();
    assert_eq!(world.settle(), ["delete s"]);
}

#[test]
fn health_is_the_worst_that_counts() {
    let health = |world: &mut World| {
        world.settle();
        world.status()["health"]["status"].clone()
    };
    let mut world = World::new();
    world.policy(json!({"automated": null}));
    assert_eq!(health(world.commit(&[])), "Healthy");
    let objects = [claim("x"), claim("y"), annotated(claim("ignored"), "ignore-healthcheck", "true")];
    assert_eq!(health(world.commit(&objects)), "Missing");
    assert_eq!(health(world.sync_by_hand(json!({}))), "Progressing");
    assert_eq!(health(world.set_claim_phase("y", "Lost")), "Degraded");
    assert_eq!(health(world.remove("y").set_claim_phase("x", "Bound")), "Healthy");
}

#[test]
fn a_health_check_that_only_argo_cd_has_is_reported() {
    let (kafka, widget) = (object("kafka.strimzi.io/v1beta2", "Kafka", "k"), object("example.com/v1", "Widget", "w"));
    let mut world = World::synced(&[kafka.clone(), widget.clone()]);
    let conditions = world.conditions();
    assert!(conditions.starts_with("UnsupportedSettingWarning: ") && conditions.contains("Kafka"), "{conditions}");
    assert!(!conditions.contains("Widget"), "{conditions}");
    assert_eq!(world.forecast().findings.len(), 1);
    world.commit(&[annotated(kafka, "ignore-healthcheck", "true"), widget]).settle();
    assert_eq!(world.conditions(), "");
}

#[test]
fn a_refresh_is_answered_in_one_write() {
    let mut world = World::synced(&[config_map("a", "1")]);
    let writes = world.status_writes;
    world.wait(60).patch(json!({"metadata": {"annotations": {"argocd.argoproj.io/refresh": "hard"}}})).settle();
    assert_eq!((world.app.requested_refresh(), world.status_writes), (None, writes + 1));
    let status = world.status();
    assert_eq!(status["reconciledAt"], "2026-01-01T12:01:00Z");
    assert_eq!(status["health"]["lastTransitionTime"], "2026-01-01T12:00:00Z");
}

#[test]
fn one_item_in_sources_switches_to_the_plural_fields() {
    let mut world = World::new();
    world.patch(json!({"spec": {"source": null, "sources": [{"repoURL": "https://git.example/web", "path": "."}]}}));
    world.commit(&[config_map("a", "1")]).settle();
    let status = world.status();
    let result = &status["operationState"]["syncResult"];
    for holder in [&status["sync"], result, &status["history"][0]] {
        assert_eq!(holder["revisions"], json!(["r0"]));
    }
    assert_eq!((&result["revision"], &status["sourceTypes"]), (&json!(""), &json!(["Directory"])));
}

#[test]
fn repeated_excluded_and_extraneous_objects_are_told_apart() {
    let extraneous = annotated(config_map("generated", "1"), "compare-options", "IgnoreExtraneous");
    let mut world = World::synced(&[extraneous]);
    world.commit(&[config_map("a", "1"), config_map("a", "2"), object("v1", "Event", "e")]);
    world.policy(json!({"automated": {"prune": false}})).settle();
    assert_eq!((&world.get("a").unwrap()["data"]["value"], world.sync_code()), (&json!("2"), SyncCode::Synced));
    assert_mentions(
        &world.conditions(),
        &["RepeatedResourceWarning", "all.yaml:1", "all.yaml:2", "ExcludedResourceWarning"],
    );
}

#[test]
fn a_sync_makes_two_events() {
    let mut world = World::new();
    world.commit(&[config_map("a", "1")]);
    let mut messages = Vec::new();
    for _ in 0..4 {
        let before = world.app.clone();
        world.pass();
        messages
            .extend(events::between(&before, &world.app, &[]).into_iter().map(|event| (event.reason, event.message)));
    }
    let expected = [
        ("OperationStarted", "Initiated automated sync to r0"),
        ("OperationCompleted", "Sync operation to r0 succeeded"),
    ];
    assert_eq!(messages, expected.map(|(reason, message)| (reason, message.to_owned())));
}

#[test]
fn an_automated_sync_of_one_step_is_announced_only_by_its_end() {
    let reasons = |objects: &[serde_json::Value]| {
        let (mut world, mut herald, mut reasons) = (World::new(), events::Herald::default(), Vec::new());
        world.commit(objects);
        for _ in 0..4 {
            let before = world.app.clone();
            world.pass();
            reasons.extend(herald.between(&before, &world.app, &[]).into_iter().map(|event| event.reason));
        }
        reasons
    };
    assert_eq!(reasons(&[config_map("a", "1")]), ["OperationCompleted"]);
    assert_eq!(reasons(&[config_map("a", "1"), hook("test", "PostSync")]), ["OperationStarted"]);
}

#[test]
fn only_a_commit_that_changes_nothing_is_bookkeeping() {
    let mut world = World::synced(&[config_map("a", "1")]);
    world.commit(&[config_map("a", "2")]).settle();
    world.patch(json!({"metadata": {"annotations": {"argocd.argoproj.io/refresh": "normal"}}}));
    world.commit(&[config_map("a", "2")]).settle();
    assert_eq!(world.bookkeeping_writes, 0);
    world.commit(&[config_map("a", "2")]).settle();
    assert_eq!((world.bookkeeping_writes, &world.status()["sync"]["revision"]), (1, &json!("r3")));
}
