use headway_model::application::Phase;
use serde_json::json;

use super::world::*;

#[test]
fn objects_go_by_falling_wave_and_then_the_finalizer() {
    let mut world = World::synced(&[in_wave(-1, config_map("first", "1")), config_map("second", "1")]);
    assert_eq!(world.commit_broken().delete_app().settle(), ["delete second", "delete first"]);
    assert_eq!(world.app.finalizers(), NOTHING);
}

#[test]
fn what_is_marked_to_stay_or_declared_elsewhere_is_spared() {
    let mut world = World::synced(&[
        annotated(config_map("guarded", "1"), "sync-options", "Delete=false"),
        merged(config_map("helm", "1"), json!({"metadata": {"annotations": {"helm.sh/resource-policy": "keep"}}})),
        object("apiextensions.k8s.io/v1", "CustomResourceDefinition", "crd"),
        config_map("shared", "1"),
        config_map("plain", "1"),
    ]);
    world.declared_elsewhere.insert("shared".to_owned());
    assert_eq!(world.delete_app().settle(), ["delete plain"]);
    assert_eq!(world.app.finalizers(), NOTHING);
}

#[test]
fn deletion_ends_a_sync_that_waits() {
    let mut world = World::new();
    world.commit(&[in_wave(-1, claim("disk")), config_map("a", "1")]).settle();
    assert_eq!(world.delete_app().settle(), ["delete disk"]);
    assert_eq!((world.phase(), world.app.finalizers().len()), (Phase::Failed, 0));
}

#[test]
fn child_applications_are_gone_before_their_project_goes() {
    let child =
        merged(object("argoproj.io/v1alpha1", "Application", "child"), json!({"metadata": {"finalizers": ["x"]}}));
    let objects = [child, object("argoproj.io/v1alpha1", "AppProject", "team"), in_wave(-1, config_map("a", "1"))];
    let removals: [Change; 2] = [World::delete_app, |world| world.commit(&[in_wave(-1, config_map("a", "1"))])];
    for remove in removals {
        let mut world = World::synced(&objects);
        assert_eq!(remove(&mut world).settle(), ["delete child"]);
        assert_eq!(world.remove("child").settle()[0], "delete team");
    }
}

#[test]
fn a_held_object_is_named_with_its_finalizer() {
    let mut world =
        World::synced(&[merged(config_map("a", "1"), json!({"metadata": {"finalizers": ["a.example/guard"]}}))]);
    world.delete_app().settle();
    assert_eq!(world.conditions(), "");
    world.now = world.wake_at.unwrap();
    assert_eq!(world.settle(), NOTHING);
    assert_mentions(&world.conditions(), &["DeletionWarning", "ConfigMap shop/a", "a.example/guard"]);
}

#[test]
fn a_refused_delete_is_reported_and_repeated() {
    let mut world = World::synced(&[config_map("a", "1")]);
    world.refused.insert("a".to_owned());
    world.delete_app().settle();
    assert_mentions(&world.conditions(), &["DeletionError", "the server says no", "remove its finalizer"]);
    let writes = world.status_writes;
    world.wait(5).settle();
    assert_eq!(world.status_writes, writes);
    world.refused.clear();
    assert_eq!(world.wait(5).settle(), ["delete a"]);
}

#[test]
fn a_kind_that_cannot_be_read_is_not_taken_for_empty() {
    let mut world = World::synced(&[config_map("a", "1")]);
    world.unreadable_kinds.insert("ConfigMap".to_owned());
    assert_eq!(world.delete_app().settle(), NOTHING);
    assert_mentions(&world.conditions(), &["DeletionError", "cannot list ConfigMap"]);
    assert_eq!(world.app.finalizers().len(), 1);
}

#[test]
fn an_unknown_cluster_releases_the_finalizer_and_deletes_nothing() {
    let mut world = World::synced(&[config_map("a", "1")]);
    world.patch(json!({"spec": {"destination": {"server": "https://gone.example"}}}));
    assert_eq!(world.delete_app().settle(), NOTHING);
    assert_eq!(world.app.finalizers(), NOTHING);
}

#[test]
fn a_project_outlasts_its_applications_whatever_their_waves() {
    let child =
        merged(object("argoproj.io/v1alpha1", "Application", "child"), json!({"metadata": {"finalizers": ["x"]}}));
    let project = in_wave(1, object("argoproj.io/v1alpha1", "AppProject", "team"));
    let mut world = World::synced(&[child, project, config_map("a", "1")]);
    assert_eq!(world.commit(&[config_map("a", "1")]).settle(), ["delete child"]);
    assert_eq!(world.remove("child").settle(), ["delete team"]);
}

#[test]
fn an_application_spares_its_own_project() {
    let project = object("argoproj.io/v1alpha1", "AppProject", "default");
    let objects = [merged(project, json!({"metadata": {"namespace": "argocd"}})), config_map("a", "1")];
    assert_eq!(World::synced(&objects).commit(&[config_map("a", "1")]).settle(), NOTHING);
    assert_eq!(World::synced(&objects).delete_app().settle(), ["delete a"]);
}

#[test]
fn a_long_wait_for_the_other_applications_of_the_repository_is_named() {
    let mut world = World::synced(&[config_map("a", "1")]);
    world.peers_caught_up = false;
    assert_eq!((world.delete_app().settle(), world.conditions()), (vec![], String::new()));
    world.wait(5).settle();
    assert_mentions(&world.conditions(), &["DeletionWarning", "share the repository"]);
    world.peers_caught_up = true;
    assert_eq!(world.settle(), ["delete a"]);
}
