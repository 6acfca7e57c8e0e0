use headway_model::application::SyncCode;
use headway_model::{GroupKind, ObjectKey, TrackingMethod};
use serde_json::{Value, json};

use super::world::*;

const METHODS: [TrackingMethod; 3] =
    [TrackingMethod::Annotation, TrackingMethod::Label, TrackingMethod::AnnotationAndLabel];

/// As `kubectl apply` leaves it.
fn put(world: &mut World, object: Value) {
    let object = merged(object, json!({"metadata": {"namespace": "shop"}}));
    let key = ObjectKey::new(GroupKind::new("", "ConfigMap"), "shop", object["metadata"]["name"].as_str().unwrap());
    let applied =
        json!({"metadata": {"annotations": {"kubectl.kubernetes.io/last-applied-configuration": object.to_string()}}});
    world.live.insert(key, merged(object, applied));
}

fn labelled(object: Value) -> Value {
    merged(object, json!({"metadata": {"labels": {"app.kubernetes.io/instance": "web"}}}))
}

#[test]
fn what_kubectl_deployed_is_not_written_at_first_and_is_ours_after_the_next_sync() {
    for method in METHODS {
        let mut world = World::new();
        world.settings.tracking.method = method;
        ["a", "b"].into_iter().for_each(|name| put(&mut world, config_map(name, "1")));
        assert_eq!(world.commit(&["a", "b", "c"].map(|name| config_map(name, "1"))).settle(), ["apply c"]);
        assert_eq!(world.commit(&[config_map("a", "1"), config_map("c", "2")]).settle(), ["apply a", "apply c"]);
        assert_eq!(world.commit(&[config_map("c", "2")]).settle(), ["delete a"], "{method:?}");
    }
}

#[test]
fn a_sync_by_hand_claims_what_is_in_sync() {
    let mut world = World::new();
    put(&mut world, config_map("a", "1"));
    assert_eq!(world.commit(&[config_map("a", "1")]).settle(), NOTHING);
    assert_eq!(world.sync_by_hand(json!({})).settle(), ["apply a"]);
    assert_eq!(world.delete_app().settle(), ["delete a"]);
}

#[test]
fn the_label_of_an_older_argo_cd_is_no_difference() {
    let mut world = World::new();
    put(&mut world, labelled(config_map("a", "1")));
    assert_eq!(world.commit(&[config_map("a", "1")]).settle(), NOTHING);
    assert_eq!(world.sync_code(), SyncCode::Synced);
}

#[test]
fn marks_that_were_removed_or_changed_are_restored() {
    let id = |id: Value| json!({"metadata": {"annotations": {"argocd.argoproj.io/tracking-id": id}}});
    for edit in [id(json!(null)), id(json!("gone:/ConfigMap:shop/a"))] {
        assert_eq!(World::synced(&[config_map("a", "1")]).edit("a", edit).settle(), ["apply a"]);
    }
    let mut world = World::synced(&[config_map("a", "1")]);
    world.settings.tracking.method = TrackingMethod::Label;
    assert_eq!(world.settle(), ["apply a"]);
    assert_eq!(world.get("a").unwrap()["metadata"]["labels"]["app.kubernetes.io/instance"], "web");
}

#[test]
fn two_applications_do_not_fight_over_a_shared_object() {
    let mut world = World::new();
    put(&mut world, annotated(config_map("a", "1"), "tracking-id", "other:/ConfigMap:shop/a"));
    world.declared_elsewhere.insert("a".to_owned());
    assert_eq!(world.commit(&[config_map("a", "1")]).settle(), NOTHING);
    assert_mentions(&world.conditions(), &["SharedResourceWarning", "other"]);
    world.declared_elsewhere.clear();
    assert_eq!(world.settle(), ["apply a"]);
}

#[test]
fn objects_that_only_inherited_our_marks_are_never_pruned() {
    for method in METHODS {
        let mut world = World::new();
        world.settings.tracking.method = method;
        world.commit(&[config_map("a", "1")]).settle();
        let copy = labelled(annotated(config_map("copy", "1"), "tracking-id", "web:/ConfigMap:shop/a"));
        world.live.insert(ObjectKey::new(GroupKind::new("", "ConfigMap"), "shop", "copy"), copy);
        let child = labelled(annotated(config_map("child", "1"), "tracking-id", "web:/ConfigMap:shop/child"));
        put(&mut world, merged(child, json!({"metadata": {"ownerReferences": [{"name": "a"}]}})));
        assert_eq!((world.settle(), world.sync_code()), (Vec::new(), SyncCode::Synced), "{method:?}");
    }
}
