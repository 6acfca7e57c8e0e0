use serde_json::json;

use super::world::*;

fn with_hooks() -> World {
    let after = deleted_on("HookSucceeded", hook("after", "PostDelete"));
    World::synced(&[object("v1", "Namespace", "shop"), config_map("web", "1"), hook("backup", "PreDelete"), after])
}

#[test]
fn the_finalizers_come_and_go_with_the_hooks() {
    let mut world = with_hooks();
    assert_eq!(world.app.finalizers().len(), 4);
    world.commit(&[config_map("web", "1")]).settle();
    assert_eq!(world.app.finalizers(), NOTHING);
}

#[test]
fn hooks_run_before_and_after_the_objects_go_and_their_namespace_goes_last() {
    let mut world = with_hooks();
    assert_eq!(world.delete_app().settle(), ["run backup"]);
    assert_mentions(&world.conditions(), &["DeletionWarning", "backup", "remove the finalizer pre-delete-finalizer"]);
    assert_eq!(world.finish("backup", "Complete").settle(), ["delete web", "delete backup", "run after"]);
    assert_eq!(world.finish("after", "Complete").settle(), ["delete shop", "delete after"]);
    assert_eq!((world.app.finalizers().len(), world.live.len()), (0, 0));
}

#[test]
fn a_failed_hook_blocks_the_deletion_and_runs_again_after_a_pause() {
    let mut world = with_hooks();
    world.delete_app().settle();
    assert_eq!(world.finish("backup", "Failed").settle(), NOTHING);
    assert_mentions(&world.conditions(), &["DeletionError", "backup", "The Job failed"]);
    assert_eq!(world.wait(10).settle(), ["delete backup", "run backup"]);
}

#[test]
fn the_hooks_of_the_last_sync_stand_in_for_a_broken_commit() {
    let mut world = with_hooks();
    assert_eq!(world.commit_broken().delete_app().settle(), ["run backup"]);
}

#[test]
fn hooks_that_cannot_be_read_block_the_deletion_until_their_finalizer_is_removed() {
    let mut world = World::synced(&[config_map("web", "1"), hook("backup", "PreDelete")]);
    world.patch(json!({"status": {"history": null}})).commit_broken();
    assert_eq!(world.delete_app().settle(), NOTHING);
    assert_mentions(&world.conditions(), &["DeletionError", "all.yaml:3", "pre-delete-finalizer"]);
    world.app.metadata.finalizers.as_mut().unwrap().remove(0);
    assert_eq!(world.settle(), ["delete web"]);
    assert_eq!(world.app.finalizers(), NOTHING);
}

#[test]
fn a_deletion_in_mid_sync_takes_the_running_hook_with_it() {
    let mut world = World::new();
    world.commit(&[hook("pre", "PreSync"), config_map("web", "1")]).settle();
    assert_eq!(world.delete_app().settle(), ["delete pre"]);
    assert!(world.live.is_empty());
}

#[test]
fn an_application_that_never_made_its_namespace_goes_without_its_hooks() {
    let mut world = World::new();
    world.policy(json!({"automated": null, "syncOptions": ["CreateNamespace=true"]}));
    world.commit(&[config_map("web", "1"), hook("backup", "PreDelete"), hook("after", "PostDelete")]).settle();
    assert_eq!(world.delete_app().settle(), NOTHING);
    assert_eq!(world.app.finalizers(), NOTHING);
}
