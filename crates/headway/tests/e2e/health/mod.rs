//! Users' health checks, in the running product.

pub mod admin;

use headway_sandbox::files;
use serde_json::{Value, json};

use crate::manifests::{Edit, config_map};
use crate::waiting::eventually;
use crate::world::{OFTEN, World};

scenarios![a_wave_does_not_pass_on_the_status_from_before_our_write, a_script_that_runs_away_harms_only_its_users];

fn in_wave(wave: u8, object: Value) -> Value {
    object.with(json!({"metadata": {"annotations": {"argocd.argoproj.io/sync-wave": wave.to_string()}}}))
}

async fn a_wave_does_not_pass_on_the_status_from_before_our_write(w: &World) {
    let group = format!("{}.example.test", w.namespace);
    let schema = json!({"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": true}});
    let version =
        json!({"name": "v1", "served": true, "storage": true, "schema": schema, "subresources": {"status": {}}});
    let names = json!({"kind": "Widget", "plural": "widgets"});
    let crd = json!({
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": {"name": format!("widgets.{group}")},
        "spec": {"group": group, "scope": "Namespaced", "names": names, "versions": [version]},
    });
    let release = async |size: &str| {
        let widget = json!({"apiVersion": format!("{group}/v1"), "kind": "Widget", "metadata": {"name": "one"}});
        let (widget, next) = (widget.with(json!({"spec": {"size": size}})), in_wave(1, config_map("next", size)));
        w.commit(files!["web/crd.yaml" => crd.clone(), "web/widget.yaml" => widget, "web/next.yaml" => next]).await
    };
    let kind = format!("Widget.{group}");
    let report = async |health: &str| {
        w.objects().patch_status(&kind, &w.namespace, "one", &json!({"health": health})).await.unwrap();
    };
    let script = "return {status = obj.status and obj.status.health or 'Progressing'}";
    release("1").await;
    w.start_with(OFTEN, &[(&format!("resource.customizations.health.{group}_Widget"), script)]).await;
    w.add_app("web").await;
    eventually("the Widget is waited for", async || w.state("web").await[1] == "Progressing").await;
    eventually("the Widget exists", async || matches!(w.objects().get(&kind, &w.namespace, "one").await, Ok(Some(_))))
        .await;
    assert!(!w.exists("ConfigMap", "next").await);
    report("Healthy").await;
    w.settle("web").await;

    // Nothing answers this write, so the wave passes late. The server's own record of the two writes shows it.
    let commit = release("2").await;
    w.settle_at("web", &commit).await;
    let written_at = |object: Value| {
        let entries = object["metadata"]["managedFields"].as_array().unwrap().iter();
        entries.filter_map(|entry| entry["time"].as_str().map(str::to_owned)).max().unwrap()
    };
    assert!(written_at(w.get(&kind, "one").await) < written_at(w.get("ConfigMap", "next").await));
}

async fn a_script_that_runs_away_harms_only_its_users(w: &World) {
    let key = "resource.customizations.health.ConfigMap";
    let script = "while obj.metadata.name == 'bad' do pcall(error) end return {status = 'Healthy'}";
    w.commit(files!["web/a.yaml" => config_map("bad", "1"), "other/a.yaml" => config_map("good", "1")]).await;
    w.start_with(OFTEN, &[(key, script)]).await;
    w.add_app("web").await;
    w.add_app("other").await;
    w.settle("other").await;
    eventually("the failure is reported", async || {
        let health = &w.status("web").await["health"];
        health["status"] == "Unknown" && health["message"].as_str().is_some_and(|it| it.contains("did not finish"))
    })
    .await;
    assert_eq!(w.conditions("web").await, "");

    w.configure(&[(key, "return {status = 'Healthy'}")]).await;
    w.settle("web").await;
}
