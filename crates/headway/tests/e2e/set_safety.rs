//! What a set must not delete, sync or rewrite.

use headway_model::names::finalizer::RESOURCES;
use headway_sandbox::faults::{Fault, FaultProxy};
use headway_sandbox::files;
use kube::api::DeleteParams;
use serde_json::{Value, json};

use crate::late_watches::start_behind_a_proxy;
use crate::manifests::{Edit, deployment};
use crate::sets::{SET, STEPS, add_set, fleet, publish, reach, rolled_out, rolling, says, versions};
use crate::waiting::{consistently, eventually, seconds};
use crate::world::World;

scenarios![
    a_rename_that_cannot_render_deletes_nothing_until_it_is_mended,
    resources_are_preserved_by_the_change_that_drops_their_application,
    a_sync_that_argo_cd_left_unpinned_waits_for_its_step,
    a_parent_deletes_a_reversed_set_from_its_last_step,
    a_restart_does_not_change_now,
    a_late_watch_of_the_sets_deletes_nothing_by_an_old_spec,
    a_late_watch_of_the_sets_does_not_adopt_what_was_orphaned,
];

async fn is_gone(w: &World, name: &str) {
    let name = w.full_name(name);
    eventually(&format!("{name} is gone"), async || w.get_in(&w.home, "Application", &name).await.is_null()).await;
}

async fn a_rename_that_cannot_render_deletes_nothing_until_it_is_mended(w: &World) {
    rolled_out(w, json!({})).await;
    let uid = w.get("Deployment", "prod").await["metadata"]["uid"].take();
    let renamed = |revision: &str| {
        let name = w.full_name("new-{{ .path.basename }}");
        let template = json!({"metadata": {"name": name}, "spec": {"source": {"targetRevision": revision}}});
        rolling().with(json!({"spec": {"template": template}}))
    };
    add_set(w, renamed("misspelt")).await;
    says(w, "is no longer generated, but stays while").await;
    add_set(w, renamed("main")).await;
    is_gone(w, "prod").await;
    assert_eq!(w.get("Deployment", "prod").await["metadata"]["uid"], uid);
}

async fn resources_are_preserved_by_the_change_that_drops_their_application(w: &World) {
    rolled_out(w, json!({})).await;
    let generators = json!([{"list": {"elements": [{"path": {"basename": "dev"}}]}}]);
    add_set(w, json!({"spec": {"generators": generators, "syncPolicy": {"preserveResourcesOnDeletion": true}}})).await;
    is_gone(w, "prod").await;
    assert_eq!(versions(w).await, ["1"; 3]);
}

async fn a_sync_that_argo_cd_left_unpinned_waits_for_its_step(w: &World) {
    rolled_out(w, json!({})).await;
    w.kill();
    w.hold("dev:unpinned");
    publish(w, "unpinned").await;
    let operation = json!({"initiatedBy": {"username": "applicationset-controller", "automated": true}, "sync": {}});
    w.objects().patch("Application", &w.home, &w.full_name("prod"), &json!({"operation": operation})).await.unwrap();
    w.restart().await;
    reach(w, ["unpinned", "1", "1"]).await;
    consistently(seconds(1), "prod waits", async || versions(w).await == ["unpinned", "1", "1"]).await;
    w.release("dev:unpinned");
    reach(w, ["unpinned"; 3]).await;
}

async fn a_parent_deletes_a_reversed_set_from_its_last_step(w: &World) {
    let folders = STEPS.map(|env| json!({"path": env}));
    let generators = json!([{"git": {"repoURL": w.repo.url(), "revision": "main", "directories": folders}}]);
    let reversed = json!({"spec": {"generators": generators, "strategy": {"deletionOrder": "Reverse"}}});
    w.commit(files!["parent/set.yaml" => fleet(w).with(rolling()).with(reversed)]).await;
    publish(w, "1").await;
    w.start().await;
    w.apply(w.application("parent").with(json!({"metadata": {"finalizers": [RESOURCES]}}))).await;
    says(w, "Rollout has completed").await;

    w.patch("Deployment", "staging", json!({"metadata": {"finalizers": ["example.com/hold"]}})).await;
    w.objects().delete("Application", &w.home, &w.full_name("parent")).await.unwrap();
    says(w, &format!("waits for {} to go", w.full_name("staging"))).await;
    assert_eq!(w.get_in(&w.home, SET, "fleet").await["metadata"]["finalizers"], json!([RESOURCES]));
    assert_eq!(versions(w).await, ["1", "1", ""]);
    w.patch("Deployment", "staging", json!({"metadata": {"finalizers": null}})).await;
    is_gone(w, "parent").await;
    assert_eq!(versions(w).await, [""; 3]);
}

async fn a_restart_does_not_change_now(w: &World) {
    rolled_out(w, json!({"spec": {"template": json!({}).annotated("made", "{{ now }}")}})).await;
    let name = w.full_name("dev");
    let made = async || w.get_in(&w.home, "Application", &name).await["metadata"]["annotations"]["made"].take();
    let first = made().await;
    w.restart().await;
    w.commit(files!["prod/web.yaml" => deployment("prod", "prod:2")]).await;
    reach(w, ["1", "1", "2"]).await;
    assert!(first.is_string() && made().await == first);
}

/// A set at rest, of whose changes the product no longer hears.
async fn unwatched_set(w: &World) -> FaultProxy {
    publish(w, "1").await;
    let proxy = start_behind_a_proxy(w).await;
    add_set(w, rolling()).await;
    says(w, "Rollout has completed").await;
    proxy.withhold_watches("applicationsets");
    eventually("the watch is refused", async || proxy.injected().contains_key(&Fault::FailedRead)).await;
    proxy
}

async fn a_late_watch_of_the_sets_deletes_nothing_by_an_old_spec(w: &World) {
    let _proxy = unwatched_set(w).await;
    add_set(w, rolling().annotated("headway/max-deletions", "0")).await;
    w.git(&["rm", "-r", "prod"]).await;
    w.commit([]).await;
    says(w, "It deletes 1").await;
    assert_eq!(versions(w).await, ["1"; 3]);
}

async fn a_late_watch_of_the_sets_does_not_adopt_what_was_orphaned(w: &World) {
    let _proxy = unwatched_set(w).await;
    w.objects().api(SET, &w.home).await.unwrap().delete("fleet", &DeleteParams::orphan()).await.unwrap();
    eventually("the set is gone", async || w.get_in(&w.home, SET, "fleet").await.is_null()).await;
    let is_free = |app: Value| app["metadata"]["ownerReferences"].is_null() && app["metadata"]["uid"].is_string();
    consistently(seconds(3), "it stays an orphan", async || is_free(w.app("prod").await)).await;
    assert_eq!(versions(w).await, ["1"; 3]);
}
