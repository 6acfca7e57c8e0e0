//! The options that change how objects are written, and the destination namespace.

use headway_sandbox::files;
use serde_json::{Value, json};

use crate::manifests::{Edit, config_map, service};
use crate::waiting::{consistently, eventually, seconds};
use crate::world::World;

scenarios![
    replace_writes_the_whole_object_whatever_its_size,
    force_deletes_only_what_cannot_be_changed_and_can_be_created,
    a_crash_between_the_delete_and_the_create_is_made_good,
    replace_with_force_creates_the_object_in_every_sync,
    a_forced_sync_gets_past_an_immutable_field,
    a_binding_follows_its_role,
    the_namespace_follows_its_managed_metadata,
];

fn with_options(object: Value, options: &str) -> Value {
    object.annotated("argocd.argoproj.io/sync-options", options)
}

fn immutable(value: &str) -> Value {
    with_options(config_map("a", value).with(json!({"immutable": true})), "Force=true")
}

async fn uid(w: &World, kind: &str, name: &str) -> Value {
    w.get(kind, name).await["metadata"]["uid"].take()
}

async fn deploy<const N: usize>(w: &World, objects: [Value; N]) {
    let commit = w.commit(files!["web/all.yaml" => objects]).await;
    if w.app("web").await.is_null() {
        w.start().await;
        w.add_app("web").await;
    }
    w.settle_at("web", &commit).await;
}

async fn replace_writes_the_whole_object_whatever_its_size(w: &World) {
    for size in [1, 400_000] {
        let object = |extra: Value| {
            with_options(config_map("a", &"x".repeat(size)).with(json!({"data": {"extra": extra}})), "Replace=true")
        };
        deploy(w, [object(json!("1"))]).await;
        let before = w.patch("ConfigMap", "a", json!({"data": {"foreign": "1"}})).await;
        w.restart().await;
        w.refresh("web").await;
        assert_eq!(w.get("ConfigMap", "a").await["data"]["foreign"], "1");

        deploy(w, [object(Value::Null)]).await;
        let live = w.get("ConfigMap", "a").await;
        assert_eq!(live["data"].as_object().unwrap().keys().collect::<Vec<_>>(), ["value"]);
        assert_eq!(live["metadata"]["uid"], before["metadata"]["uid"]);
    }
}

async fn force_deletes_only_what_cannot_be_changed_and_can_be_created(w: &World) {
    deploy(w, [immutable("1")]).await;
    let first = uid(w, "ConfigMap", "a").await;
    deploy(w, [immutable("1").annotated("note", "mutable")]).await;
    assert_eq!(uid(w, "ConfigMap", "a").await, first);
    deploy(w, [immutable("2")]).await;
    let second = uid(w, "ConfigMap", "a").await;
    assert_ne!(second, first);

    w.commit(files!["web/all.yaml" => immutable("3").with(json!({"data": {"not a key": "1"}}))]).await;
    let says_why = async || w.status("web").await["operationState"]["message"].to_string().contains("was not deleted");
    eventually("the reason", says_why).await;
    assert_eq!([uid(w, "ConfigMap", "a").await, w.value("a").await], [second, json!("2")]);
}

async fn a_crash_between_the_delete_and_the_create_is_made_good(w: &World) {
    deploy(w, [immutable("1")]).await;
    w.patch("ConfigMap", "a", json!({"metadata": {"finalizers": ["example.com/hold"]}})).await;
    let commit = w.commit(files!["web/all.yaml" => immutable("2")]).await;
    eventually("the delete", async || w.get("ConfigMap", "a").await["metadata"]["deletionTimestamp"].is_string()).await;
    w.restart().await;
    w.patch("ConfigMap", "a", json!({"metadata": {"finalizers": null}})).await;
    w.settle_at("web", &commit).await;
    assert_eq!(w.value("a").await, "2");
}

async fn replace_with_force_creates_the_object_in_every_sync(w: &World) {
    let on_port = |port: &Value| {
        let spec = json!({"type": "NodePort", "ports": [json!({"port": 80}).with(json!({"nodePort": port}))]});
        with_options(service("web").with(json!({"spec": spec})), "Force=true,Replace=true")
    };
    deploy(w, [on_port(&Value::Null)]).await;
    let port = w.get("Service", "web").await["spec"]["ports"][0]["nodePort"].take();
    deploy(w, [on_port(&port), config_map("a", "1")]).await;
    let first = uid(w, "Service", "web").await;
    deploy(w, [on_port(&port), config_map("a", "2")]).await;
    assert_ne!(uid(w, "Service", "web").await, first);
    let mark = w.audit_mark();
    let is_quiet = async || w.writes_since(mark).iter().all(|write| !write.contains("/services"));
    consistently(seconds(1), "it is left alone", is_quiet).await;
}

async fn a_forced_sync_gets_past_an_immutable_field(w: &World) {
    let object = |value| config_map("a", value).with(json!({"immutable": true}));
    deploy(w, [object("1")]).await;
    w.patch_app("web", json!({"spec": {"syncPolicy": null}})).await;
    w.commit(files!["web/all.yaml" => object("2")]).await;
    w.sync("web").await;
    eventually("a failure", async || w.phase("web").await == "Failed").await;
    assert_eq!(w.value("a").await, "1");
    w.sync_with("web", json!({"syncStrategy": {"apply": {"force": true}}})).await;
    eventually("the new value", async || w.value("a").await == "2").await;
}

async fn a_binding_follows_its_role(w: &World) {
    let binding = |role: &str| {
        json!({
            "apiVersion": "rbac.authorization.k8s.io/v1",
            "kind": "RoleBinding",
            "metadata": {"name": "readers"},
            "roleRef": {"kind": "ClusterRole", "name": role},
            "subjects": [{"kind": "ServiceAccount", "name": "default"}],
        })
    };
    deploy(w, [binding("view"), config_map("a", "1")]).await;
    deploy(w, [binding("edit"), config_map("a", "2")]).await;
    assert_eq!(w.get("RoleBinding", "readers").await["roleRef"]["name"], "edit");
}

async fn the_namespace_follows_its_managed_metadata(w: &World) {
    let labelled = |labels: Value| {
        let policy = json!({"syncOptions": ["CreateNamespace=true"], "managedNamespaceMetadata": {"labels": labels}});
        json!({"spec": {"syncPolicy": policy.with(json!({"automated": {"selfHeal": false}}))}})
    };
    let labels = async || w.get("Namespace", &w.namespace).await["metadata"]["labels"].take();
    w.patch("Namespace", &w.namespace, json!({"metadata": {"labels": {"theirs": "1"}}})).await;
    deploy(w, [config_map("a", "1")]).await;

    w.patch_app("web", labelled(json!({"team": "a", "tier": "1"}))).await;
    eventually("the labels", async || labels().await["team"] == "a").await;
    w.patch_app("web", labelled(json!({"team": "b"}))).await;
    w.patch_app("web", json!({"spec": {"syncPolicy": {"managedNamespaceMetadata": {"labels": {"tier": null}}}}})).await;
    let expected = json!({"team": "b", "theirs": "1", "kubernetes.io/metadata.name": w.namespace});
    eventually("a label leaves", async || labels().await == expected).await;
    let recorded = w.settle("web").await["operationState"]["syncResult"]["managedNamespaceMetadata"].take();
    assert_eq!(recorded, json!({"labels": {"team": "b"}}));

    w.terminate().await;
    let mark = w.audit_mark();
    w.restart().await;
    consistently(seconds(2), "no write", async || w.writes_since(mark).is_empty()).await;
}
