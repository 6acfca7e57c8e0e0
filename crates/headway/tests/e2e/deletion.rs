//! Pruning and cascading deletion take what they should, and nothing else.

use headway_sandbox::files;
use headway_sandbox::git::{Availability, Content};
use serde_json::json;

use crate::manifests::{Edit, config_map, namespace, service};
use crate::waiting::{consistently, eventually, seconds};
use crate::world::{NEVER, World};

scenarios![
    a_kind_that_left_git_while_we_were_down_is_pruned_and_a_copy_is_not,
    leftovers_are_found_when_the_status_is_lost,
    an_object_that_moves_between_applications_is_never_deleted,
    an_object_that_moves_to_a_new_child_is_never_deleted,
    an_application_made_again_finds_its_leftovers,
    a_namespace_that_holds_declared_objects_is_spared,
    a_parent_deletes_its_children_and_they_their_objects_without_git,
    a_blocked_deletion_names_the_finalizer,
    a_project_with_the_finalizer_goes_after_its_last_application,
];

const CASCADE: &str = "resources-finalizer.argocd.argoproj.io";

async fn a_kind_that_left_git_while_we_were_down_is_pruned_and_a_copy_is_not(w: &World) {
    w.commit(files!["web/a.yaml" => config_map("a", "1"), "web/s.yaml" => service("s")]).await;
    w.start().await;
    w.add_app("web").await;
    w.settle("web").await;
    let annotations = w.get("ConfigMap", "a").await["metadata"]["annotations"].clone();
    w.apply(config_map("copy", "1").with(json!({"metadata": {"annotations": annotations}}))).await;

    w.kill();
    let commit = w.commit(files!["web/s.yaml" => Content::Deleted]).await;
    w.restart().await;
    w.settle_at("web", &commit).await;
    assert!(!w.exists("Service", "s").await);
    assert!(w.exists("ConfigMap", "copy").await);
}

async fn leftovers_are_found_when_the_status_is_lost(w: &World) {
    w.commit(files!["web/a.yaml" => config_map("a", "1"), "web/s.yaml" => service("s")]).await;
    w.start().await;
    w.add_app("web").await;
    w.settle("web").await;

    w.kill();
    w.patch_app("web", json!({"status": null})).await;
    w.commit(files!["web/s.yaml" => Content::Deleted]).await;
    w.restart().await;
    eventually("pruned", async || !w.exists("Service", "s").await).await;
}

async fn an_object_that_moves_between_applications_is_never_deleted(w: &World) {
    let names = ["left", "right"];
    let moving = config_map("moving", "1");
    w.commit(files!["left/a.yaml" => config_map("left", "1"), "right/a.yaml" => config_map("right", "1"), "left/m.yaml" => moving.clone()]).await;
    w.start().await;
    for name in names {
        w.add_app_with(name, json!({"spec": {"syncPolicy": {"automated": {"selfHeal": false}}}})).await;
        w.settle(name).await;
    }
    let uid = w.get("ConfigMap", "moving").await["metadata"]["uid"].clone();

    for [from, to] in [["left", "right"], ["right", "left"], ["left", "right"]] {
        let commit = w
            .commit(files![format!("{from}/m.yaml") => Content::Deleted, format!("{to}/m.yaml") => moving.clone()])
            .await;
        let owner = async || {
            w.get("ConfigMap", "moving").await["metadata"]["annotations"]["argocd.argoproj.io/tracking-id"].to_string()
        };
        eventually("the new owner's mark", async || owner().await.contains(&w.full_name(to))).await;
        w.settle_at(from, &commit).await;
        w.settle_at(to, &commit).await;
        assert_eq!(w.get("ConfigMap", "moving").await["metadata"]["uid"], uid);
    }
}

async fn a_namespace_that_holds_declared_objects_is_spared(w: &World) {
    let name = format!("{}-own", w.namespace);
    w.commit(files!["web/a.yaml" => config_map("a", "1"), "web/namespace.yaml" => namespace(&name)]).await;
    w.start().await;
    w.add_app_with("web", json!({"spec": {"destination": {"namespace": name}}})).await;
    w.settle("web").await;

    let commit = w.commit(files!["web/namespace.yaml" => Content::Deleted]).await;
    w.settle_at("web", &commit).await;
    assert_eq!(w.get("Namespace", &name).await["status"]["phase"], "Active");
}

async fn a_parent_deletes_its_children_and_they_their_objects_without_git(w: &World) {
    let cascading = json!({"metadata": {"finalizers": [CASCADE]}});
    w.commit(files![
        "root/children.yaml" => [w.application("kept"), w.application("web").with(cascading.clone())],
        "kept/a.yaml" => config_map("kept", "1"),
        "web/a.yaml" => config_map("web", "1"),
    ])
    .await;
    w.start().await;
    w.add_app_with("root", cascading).await;
    for name in ["root", "web", "kept"] {
        w.settle(name).await;
    }

    w.repo.set(Availability::Hung);
    w.restart().await;
    w.delete_app("root").await;
    eventually("the parent is gone", async || w.app("root").await.is_null()).await;
    assert!(w.app("web").await.is_null() && w.app("kept").await.is_null());
    assert_eq!([w.exists("ConfigMap", "web").await, w.exists("ConfigMap", "kept").await], [false, true]);
}

async fn a_blocked_deletion_names_the_finalizer(w: &World) {
    w.commit(
        files!["web/a.yaml" => config_map("a", "1").with(json!({"metadata": {"finalizers": ["example.test/guard"]}}))],
    )
    .await;
    w.start_with(NEVER, &[]).await;
    w.add_app_with("web", json!({"metadata": {"finalizers": [format!("{CASCADE}/background")]}})).await;
    w.settle("web").await;

    w.delete_app("web").await;
    eventually("the blocker", async || w.conditions("web").await.contains("example.test/guard")).await;
    consistently(seconds(1), "the Application stays", async || !w.app("web").await.is_null()).await;
    w.patch("ConfigMap", "a", json!({"metadata": {"finalizers": null}})).await;
    eventually("gone", async || w.app("web").await.is_null()).await;
}

async fn an_object_that_moves_to_a_new_child_is_never_deleted(w: &World) {
    let root = [w.application("old"), config_map("from-parent", "1")];
    w.commit(
        files!["root/all.yaml" => root, "old/all.yaml" => [config_map("stays", "1"), config_map("from-sibling", "1")]],
    )
    .await;
    w.start().await;
    w.add_app("root").await;
    w.settle("root").await;
    w.settle("old").await;
    let uids = async || {
        [w.get("ConfigMap", "from-parent").await, w.get("ConfigMap", "from-sibling").await]
            .map(|object| object["metadata"]["uid"].clone())
    };
    let before = uids().await;

    let commit = w
        .commit(files![
            "root/all.yaml" => [w.application("old"), w.application("new")],
            "old/all.yaml" => config_map("stays", "1"),
            "new/all.yaml" => [config_map("from-parent", "1"), config_map("from-sibling", "1")],
        ])
        .await;
    for name in ["root", "old", "new"] {
        w.settle_at(name, &commit).await;
    }
    assert_eq!(uids().await, before);
}

async fn an_application_made_again_finds_its_leftovers(w: &World) {
    w.commit(files!["web/a.yaml" => config_map("a", "1"), "web/s.yaml" => service("s")]).await;
    w.start().await;
    w.add_app("web").await;
    w.settle("web").await;

    w.delete_app("web").await;
    w.commit(files!["web/s.yaml" => Content::Deleted]).await;
    w.add_app("web").await;
    eventually("pruned", async || !w.exists("Service", "s").await).await;
}

async fn a_project_with_the_finalizer_goes_after_its_last_application(w: &World) {
    let project = json!({
        "apiVersion": "argoproj.io/v1alpha1",
        "kind": "AppProject",
        "metadata": {"name": "team", "namespace": w.home, "finalizers": [CASCADE]},
        "spec": {"sourceRepos": ["*"], "destinations": [{"server": "*", "namespace": "*"}]},
    });
    w.commit(files!["root/project.yaml" => project, "web/a.yaml" => config_map("a", "1")]).await;
    w.start().await;
    w.add_app_with("root", json!({"metadata": {"finalizers": [CASCADE]}})).await;
    w.add_app_with("web", json!({"metadata": {"finalizers": [CASCADE]}, "spec": {"project": "team"}})).await;
    w.settle("web").await;

    w.delete_app("root").await;
    eventually("the project is named", async || w.conditions("root").await.contains("AppProject")).await;
    w.delete_app("web").await;
    eventually("the project's owner is gone", async || w.app("root").await.is_null()).await;
    assert!(w.get_in(&w.home, "AppProject", "team").await.is_null() && !w.exists("ConfigMap", "a").await);
}
