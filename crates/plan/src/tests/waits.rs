//! Waits for other Applications, for windows and for the destination, and what the deadline makes of them.

use std::collections::BTreeMap;
use std::sync::Arc;

use headway_model::application::{HealthCode, Phase};
use headway_model::settings::{Parameters, Settings};
use serde_json::json;

use super::world::*;
use crate::children;
use crate::dependencies::{self, Unmet};
use crate::done::{NotDone, Standing};
use crate::health::Health;
use crate::live::Facts;

fn done_ness(world: &World) -> Result<(), NotDone> {
    world.standing().check(&world.settings)
}

fn named(name: &str, depends_on: &str, mut world: World) -> (String, Standing) {
    world.patch(json!({"metadata": {"name": name, "annotations": {"headway/depends-on": depends_on}}}));
    (name.to_owned(), world.standing())
}

fn check(apps: Vec<(String, Standing)>) -> Result<(), Unmet> {
    let first = apps[0].1.app.clone();
    let apps: BTreeMap<_, _> = apps.into_iter().collect();
    dependencies::check(&first, &Settings::default(), |name| apps.get(name).cloned())
}

fn done() -> World {
    World::synced(&[config_map("a", "1")])
}

#[test]
fn an_application_is_done_once_its_newest_inputs_are_synced_and_healthy() {
    let mut world = done();
    assert_eq!(done_ness(world.commit(&[config_map("a", "1")])), Ok(()));
    assert_eq!(done_ness(world.commit(&[claim("data"), hook("test", "PostSync")])), Err(NotDone::NotCompared));
    world.policy(json!({"retry": {"limit": 0}})).settle();
    assert!(matches!(done_ness(&world), Err(NotDone::Syncing(_))));
    world.set_claim_phase("data", "Bound").settle();
    world.finish("test", "Failed").settle();
    assert!(matches!(done_ness(&world), Err(NotDone::SyncFailed(_))));
    world.sync_by_hand(json!({})).settle();
    world.finish("test", "Complete").settle();
    assert_eq!(done_ness(&world), Ok(()));
    world.set_claim_phase("data", "Lost").settle();
    assert!(matches!(done_ness(&world), Err(NotDone::Unhealthy(HealthCode::Degraded, _))));
}

#[test]
fn a_dependency_that_is_done_does_not_hide_one_behind_it() {
    let mut behind = done();
    behind.commit(&[config_map("a", "2")]);
    let unmet = check(vec![named("web", "api", done()), named("api", "db", done()), named("db", "", behind)]);
    assert_eq!(unmet, Err(Unmet::NotDone { name: "db".to_owned(), reason: NotDone::NotCompared }));
    assert_eq!(
        check(vec![named("web", "api, db", done()), named("api", "db", done()), named("db", "", done())]),
        Ok(())
    );
}

#[test]
fn cycles_and_missing_names_are_reported() {
    let cycle = check(vec![named("a", "b", done()), named("b", "c", done()), named("c", "a", done())]).unwrap_err();
    assert_mentions(&cycle.to_string(), &["a -> b -> c -> a"]);
    let mut world = done();
    world.unmet_dependency = check(vec![named("web", "bd", done())]).err();
    world.settle();
    assert_mentions(&world.conditions(), &["DependencyError", "bd, which does not exist"]);
}

#[test]
fn a_dependency_holds_new_inputs_but_neither_self_heal_nor_a_sync_by_hand() {
    let mut world = done();
    world.unmet_dependency = Some(Unmet::NotDone { name: "db".to_owned(), reason: NotDone::NeedsSync });
    assert_eq!(world.remove("a").settle(), ["apply a"]);
    assert_eq!(world.commit(&[config_map("a", "2")]).settle(), NOTHING);
    assert_mentions(&world.conditions(), &["DependencyWarning", "db, which has yet to be synced"]);
    assert_eq!(world.sync_by_hand(json!({})).settle(), ["apply a"]);
}

#[test]
fn a_child_is_progressing_until_it_is_done_but_does_not_stir_a_parent_at_rest() {
    let (mut parent, child) = (done(), done());
    let facts = |code| Facts {
        health: Some(Health { code, message: String::new() }),
        resource_version: child.app.metadata.resource_version.as_deref().map(Box::from),
        ..Facts::default()
    };
    let catching_up = Standing { is_catching_up: true, ..child.standing() };
    let corrected = |parent: &World, code, standing| {
        children::correction(&Arc::new(parent.app.clone()), &facts(code), Some(standing), &parent.settings).is_some()
    };
    assert!(!corrected(&parent, HealthCode::Healthy, &catching_up));
    parent.sync_by_hand(json!({}));
    assert!(corrected(&parent, HealthCode::Healthy, &catching_up));
    assert!(corrected(&parent, HealthCode::Degraded, &catching_up));
    assert!(!corrected(&parent, HealthCode::Healthy, &child.standing()));
}

#[test]
fn a_sync_that_reached_its_deadline_is_tried_again_when_the_wave_is_healthy() {
    let mut world = World::new();
    world.commit(&[in_wave(-1, claim("data")), config_map("web", "1")]).settle();
    assert_eq!((world.wait(3600).settle(), world.phase()), (vec![], Phase::Failed));
    assert_eq!(world.set_claim_phase("data", "Bound").settle(), ["apply web"]);
}

#[test]
fn the_parameter_sets_the_deadline_and_a_malformed_annotation_is_reported() {
    let mut world = World::new();
    world.settings.parameters = Parameters::new([("controller.sync.timeout.seconds".into(), "90".into())].into());
    world.patch(json!({"metadata": {"annotations": {"headway/sync-timeout": "soon"}}}));
    world.commit(&[in_wave(-1, claim("data")), config_map("web", "1")]).settle();
    assert_mentions(&world.conditions(), &["headway/sync-timeout", "soon"]);
    world.wait(90).settle();
    assert_eq!(world.phase(), Phase::Failed);
}

#[test]
fn a_window_holds_a_sync_without_using_up_its_time() {
    let mut world = World::new();
    world.commit(&[in_wave(-1, claim("data")), config_map("web", "1")]).settle();
    world.project["spec"]["syncWindows"] =
        json!([{"kind": "deny", "schedule": "0 12 * * *", "duration": "3h", "applications": ["*"]}]);
    assert_eq!(world.set_claim_phase("data", "Bound").settle(), NOTHING);
    assert_mentions(&world.message(), &["blocked by", "0 12 * * *"]);
    world.now = world.wake_at.unwrap();
    assert_eq!(world.settle(), ["apply web"]);
    assert_eq!(world.wait(22 * 3600).commit(&[config_map("web", "2")]).settle(), NOTHING);
    assert_mentions(&world.conditions(), &["SyncWindowWarning"]);
}

#[test]
fn a_lost_destination_holds_a_sync_and_a_deletion_and_both_say_so() {
    let mut world = done();
    world.destination_outage = Some("far does not answer".to_owned());
    assert_eq!(world.commit(&[config_map("b", "1")]).sync_by_hand(json!({"prune": true})).settle(), NOTHING);
    assert_mentions(&world.message(), &["far does not answer"]);
    assert_eq!(world.delete_app().settle(), NOTHING);
    assert_mentions(&world.conditions(), &["DeletionError", "far does not answer", "remove its finalizer"]);
}

#[test]
fn a_retry_moves_to_the_newest_commit_only_if_asked() {
    for (refresh, changes) in [(true, vec!["apply fixed"]), (false, vec![])] {
        let mut world = World::new();
        world.refused.insert("bad".to_owned());
        world.policy(json!({"automated": null})).commit(&[config_map("bad", "1")]).sync_by_hand(json!({}));
        world.patch(json!({"operation": {"retry": {"limit": 3, "refresh": refresh}}})).settle();
        assert_eq!(world.commit(&[config_map("fixed", "1")]).settle(), changes);
    }
}

#[test]
fn an_operation_may_bring_its_own_manifests() {
    let mut world = done();
    world.policy(json!({"automated": null})).sync_by_hand(json!({"manifests": [config_map("a", "local").to_string()]}));
    assert_eq!((world.settle(), world.phase()), (vec!["apply a".to_owned()], Phase::Succeeded));
    assert_eq!(world.get("a").unwrap()["data"]["value"], "local");
}

#[test]
fn a_sync_by_hand_does_not_follow_its_application_to_another_destination() {
    let mut world = World::new();
    world.policy(json!({"automated": null})).commit(&[in_wave(-1, claim("data")), config_map("web", "1")]);
    world.sync_by_hand(json!({})).settle();
    assert_eq!(world.patch(json!({"spec": {"destination": {"namespace": "other"}}})).settle(), NOTHING);
    assert_eq!((world.phase(), world.message()), (Phase::Failed, "the destination has changed".to_owned()));
}
