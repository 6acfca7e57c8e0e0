//! The warning about objects that no Application manages.

use headway_model::names::{API_VERSION, DEFAULT_PROJECT};
use headway_sandbox::files;
use serde_json::json;

use crate::manifests::{config_map, deployment, service};
use crate::waiting::{consistently, eventually, seconds};
use crate::world::World;

scenarios![orphans_are_named_where_the_project_asks];

async fn orphans_are_named_where_the_project_asks(w: &World) {
    let counts = async |count: usize| {
        let words = format!("OrphanedResourceWarning: Application has {count} orphaned resources");
        eventually(&words, async || Some(w.conditions("web").await).filter(|text| text.starts_with(&words))).await
    };
    w.commit(files![
        "web/web.yaml" => deployment("web", "web:1"),
        "web/service.yaml" => service("web"),
        "other/a.yaml" => config_map("others", "1"),
    ])
    .await;
    for name in ["stray", "ignored-1", "kube-root-ca.crt"] {
        w.apply(config_map(name, "1")).await;
    }
    w.apply(json!({"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "denied"}})).await;
    let mark = w.audit_mark();
    w.start().await;
    for app in ["web", "other"] {
        w.add_app(app).await;
        assert_eq!(w.settle(app).await["conditions"], json!(null));
    }
    // Those of its own namespace say whether Argo CD runs.
    let watches_pods = |request: &headway_sandbox::AuditedRequest| {
        request.verb == "watch" && request.resource == "pods" && request.namespace != w.home
    };
    assert!(!w.user.requests_since(mark).unwrap().iter().any(watches_pods));

    let spec = json!({
        "orphanedResources": {"warn": true, "ignore": [{"kind": "ConfigMap", "name": "ignored-*"}]},
        "namespaceResourceBlacklist": [{"group": "", "kind": "Secret"}],
    });
    let project = json!({"apiVersion": API_VERSION, "spec": spec});
    w.objects().patch("AppProject", &w.home, DEFAULT_PROJECT, &project).await.unwrap();
    assert!(counts(1).await.contains("stray"));
    w.delete_app("other").await;
    assert!(counts(2).await.contains("others"));

    let mark = w.audit_mark();
    w.restart().await;
    w.patch("ConfigMap", "stray", json!({"data": {"value": "2"}})).await;
    consistently(seconds(3), "nothing is written", async || w.writes_since(mark).is_empty()).await;
    w.add_app("other").await;
    counts(1).await;
    w.commit(files!["other/b.yaml" => config_map("stray", "2")]).await;
    eventually("an object that is taken over counts no more", async || w.conditions("web").await.is_empty()).await;
    w.apply(config_map("late", "1")).await;
    counts(1).await;
    w.delete("ConfigMap", "late").await;
    eventually("the warning goes", async || w.conditions("web").await.is_empty()).await;
}
