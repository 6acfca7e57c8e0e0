//! What a user has done before a commit or a deletion counts, though no watch has told of it.

use headway_model::names::{annotation, finalizer};
use headway_sandbox::faults::{Fault, FaultProxy};
use headway_sandbox::files;
use headway_sandbox::git::Content;
use serde_json::json;

use crate::clusters::{admin_of, at, register, relay, to};
use crate::manifests::{Edit, config_map};
use crate::replicas::behind_a_proxy;
use crate::sets::fleet;
use crate::waiting::{consistently, eventually, seconds};
use crate::world::{OFTEN, World};

scenarios![
    an_annotation_on_the_live_object_spares_it,
    a_new_sync_window_holds_a_prune,
    a_new_application_keeps_what_another_drops,
    a_cluster_whose_secret_is_gone_keeps_its_objects,
    a_set_deletes_nothing_by_old_labels_of_a_cluster,
];

pub async fn start_behind_a_proxy(w: &World) -> FaultProxy {
    w.configure(&[("timeout.reconciliation", OFTEN), ("timeout.reconciliation.jitter", "0s")]).await;
    let (proxy, launch) = behind_a_proxy(w, "late").await;
    w.adopt(launch.start().await.unwrap());
    proxy
}

/// Only the watches that are open.
async fn stall(proxy: &FaultProxy, resource: &str) {
    proxy.strike_watches_of(resource, Fault::StalledWatch);
    eventually("the stall", async || proxy.injected().contains_key(&Fault::StalledWatch)).await;
}

/// The Application `web`, with the ConfigMaps `a` and `b`.
async fn deployed_and_unwatched(w: &World, resource: &str) -> FaultProxy {
    w.commit(files!["web/a.yaml" => config_map("a", "1"), "web/b.yaml" => config_map("b", "1")]).await;
    let proxy = start_behind_a_proxy(w).await;
    w.add_app("web").await;
    w.settle("web").await;
    stall(&proxy, resource).await;
    proxy
}

async fn an_annotation_on_the_live_object_spares_it(w: &World) {
    let _proxy = deployed_and_unwatched(w, "configmaps").await;
    w.patch("ConfigMap", "b", json!({}).annotated(annotation::SYNC_OPTIONS, "Prune=false")).await;
    w.commit(files!["web/b.yaml" => Content::Deleted]).await;
    eventually("the prune is skipped", async || w.status("web").await.to_string().contains("PruneSkipped")).await;
    assert!(w.exists("ConfigMap", "b").await);
}

async fn a_new_sync_window_holds_a_prune(w: &World) {
    let _proxy = deployed_and_unwatched(w, "appprojects").await;
    let window = json!({"kind": "deny", "schedule": "* * * * *", "duration": "1h", "applications": ["*"]});
    w.objects().patch("AppProject", &w.home, "default", &json!({"spec": {"syncWindows": [window]}})).await.unwrap();
    w.commit(files!["web/b.yaml" => Content::Deleted]).await;
    eventually("the window is named", async || w.status("web").await.to_string().contains("window")).await;
    assert!(w.exists("ConfigMap", "b").await);
}

async fn a_new_application_keeps_what_another_drops(w: &World) {
    let _proxy = deployed_and_unwatched(w, "applications").await;
    let uid = w.get("ConfigMap", "b").await["metadata"]["uid"].take();
    w.add_app("other").await;
    let commit = w.commit(files!["web/b.yaml" => Content::Deleted, "other/b.yaml" => config_map("b", "1")]).await;
    for name in ["other", "web"] {
        w.settle_at(name, &commit).await;
    }
    assert_eq!(w.get("ConfigMap", "b").await["metadata"]["uid"], uid);
}

async fn a_cluster_whose_secret_is_gone_keeps_its_objects(w: &World) {
    w.commit(files!["web/a.yaml" => config_map("a", "1")]).await;
    let relay = relay(w).await;
    register(w, "far", at(relay.address(), &admin_of(&w.sandbox))).await;
    let proxy = start_behind_a_proxy(w).await;
    w.apply(w.application("web").with(to("far")).with(json!({"metadata": {"finalizers": [finalizer::RESOURCES]}})))
        .await;
    w.settle("web").await;
    stall(&proxy, "secrets").await;

    w.objects().delete("Secret", &w.home, "far").await.unwrap();
    w.delete_app("web").await;
    eventually("it is gone", async || w.app("web").await.is_null()).await;
    assert!(w.exists("ConfigMap", "a").await);
}

async fn a_set_deletes_nothing_by_old_labels_of_a_cluster(w: &World) {
    w.commit(files!["web/a.yaml" => config_map("a", "1")]).await;
    let relay = relay(w).await;
    register(w, "far", at(relay.address(), &admin_of(&w.sandbox))).await;
    let label = async |key: &str| {
        w.objects().patch("Secret", &w.home, "far", &json!({"metadata": {"labels": {key: "yes"}}})).await.unwrap();
    };
    let select = async |key: &str| {
        let generators = json!([{"clusters": {"selector": {"matchLabels": {key: "yes"}}}}]);
        let template =
            json!({"metadata": {"name": w.full_name("web"), "labels": null}, "spec": {"source": {"path": "web"}}});
        w.apply(fleet(w).with(json!({"spec": {"generators": generators, "template": template}}))).await;
    };
    label("old").await;
    let proxy = start_behind_a_proxy(w).await;
    select("old").await;
    w.settle("web").await;
    let uid = w.app("web").await["metadata"]["uid"].take();
    stall(&proxy, "secrets").await;

    label("new").await;
    select("new").await;
    consistently(seconds(3), "it stays", async || w.app("web").await["metadata"]["uid"] == uid).await;
}
