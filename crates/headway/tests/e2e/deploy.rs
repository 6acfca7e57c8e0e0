//! From Git to the cluster, and what the status says of it.

use headway_sandbox::files;
use headway_sandbox::git::Content;
use serde_json::json;

use crate::manifests::{Edit, config_map, deployment, service};
use crate::waiting::{consistently, eventually, seconds};
use crate::world::{NEVER, World};

scenarios![
    a_folder_is_deployed_and_reported,
    health_follows_every_workload_without_polling,
    branches_tags_commits_and_rewritten_history_are_followed,
    a_manual_application_waits_for_an_operation_and_can_roll_back,
    a_refresh_finds_a_commit_without_polling,
    drift_is_healed_only_on_request,
    an_edit_made_during_a_heal_is_healed_too,
    waves_wait_for_health_and_a_new_commit_replaces_the_wait,
    a_crd_and_its_resource_deploy_together,
    a_project_holds_an_application_until_it_permits_it,
];

async fn a_folder_is_deployed_and_reported(w: &World) {
    let utf16: Vec<u8> =
        format!("\u{feff}{}", config_map("wide", "größe")).encode_utf16().flat_map(u16::to_le_bytes).collect();
    let manifests = files![
        "web/web.yaml" => [deployment("web", "web:1"), service("web")],
        "web/below/wide.yaml" => utf16,
        "web/below/skipped.yaml" => config_map("skipped", "1"),
        "web/values.yaml" => "colour: red",
    ];
    let commit = w.commit(manifests).await;
    w.start().await;
    w.add_app_with("web", json!({"spec": {"source": {"directory": {"recurse": true, "exclude": "*skip*"}}}})).await;

    let status = w.settle_at("web", &commit).await;
    assert_eq!(w.value("wide").await, "größe");
    assert!(!w.exists("ConfigMap", "skipped").await);
    let id = &w.get("Deployment", "web").await["metadata"]["annotations"]["argocd.argoproj.io/tracking-id"];
    assert_eq!(*id, format!("{}:apps/Deployment:{}/web", w.full_name("web"), w.namespace));
    assert_eq!(status["sync"]["comparedTo"]["source"], w.app("web").await["spec"]["source"]);
    assert_eq!(status["operationState"]["syncResult"]["revision"], commit);
    assert_eq!([&status["history"][0]["revision"], &status["sourceType"]], [&commit, "Directory"]);
    assert_eq!(status["summary"]["images"], json!(["web:1"]));
    let deployment = json!({"group": "apps", "version": "v1", "kind": "Deployment", "name": "web", "status": "Synced"});
    assert_eq!(status["resources"][2], deployment.with(json!({"namespace": w.namespace})));
    let expected = [format!("OperationCompleted: Sync operation to {commit} succeeded")];
    eventually("its one Event", async || w.events("web").await == expected).await;
}

async fn health_follows_every_workload_without_polling(w: &World) {
    let job = json!({"apiVersion": "batch/v1", "kind": "Job", "metadata": {"name": "job"}, "spec": {
        "backoffLimit": 0,
        "template": {"spec": {"restartPolicy": "Never", "containers": [{"name": "main", "image": "job:fails"}]}},
    }});
    let workloads = ["Deployment", "StatefulSet", "DaemonSet"].map(|kind| {
        deployment(&kind.to_lowercase(), "web:slow").with(json!({"kind": kind, "spec": {"replicas": null}}))
    });
    w.hold("web:slow");
    w.commit(files!["web/all.yaml" => workloads, "job/job.yaml" => job]).await;
    w.start_with(NEVER, &[]).await;
    w.add_app("web").await;
    w.add_app("job").await;

    eventually("Progressing", async || w.state("web").await == ["Synced", "Progressing"]).await;
    w.release("web:slow");
    w.settle("web").await;
    eventually("Degraded", async || w.state("job").await == ["Synced", "Degraded"]).await;
}

async fn branches_tags_commits_and_rewritten_history_are_followed(w: &World) {
    let names = ["head", "tag", "commit"];
    let release =
        async |value| w.commit(names.map(|name| (format!("{name}/a.yaml"), config_map(name, value).into()))).await;
    let first = release("1").await;
    w.git(&["tag", "--annotate", "--message=release", "stable"]).await;
    w.start().await;
    for (name, revision) in names.into_iter().zip(["HEAD", "stable", &first]) {
        w.add_app_with(name, json!({"spec": {"source": {"targetRevision": revision}}})).await;
        w.settle_at(name, &first).await;
    }

    let second = release("2").await;
    w.settle_at("head", &second).await;
    assert_eq!([w.value("head").await, w.value("tag").await, w.value("commit").await], ["2", "1", "1"]);
    w.git(&["tag", "--force", "stable"]).await;
    w.git(&["reset", "--hard", &first]).await;
    eventually("both moves", async || w.value("tag").await == "2" && w.value("head").await == "1").await;
}

async fn a_manual_application_waits_for_an_operation_and_can_roll_back(w: &World) {
    let first = w.commit(files!["web/a.yaml" => config_map("a", "1"), "web/s.yaml" => service("s")]).await;
    w.start_with(NEVER, &[]).await;
    w.add_app_with("web", json!({"spec": {"syncPolicy": null}})).await;
    eventually("compared", async || w.state("web").await == ["OutOfSync", "Missing"]).await;
    assert!(!w.exists("ConfigMap", "a").await);

    // Nothing announces this commit, but a sync that names none must find it.
    let second = w.commit(files!["web/a.yaml" => config_map("a", "2"), "web/s.yaml" => Content::Deleted]).await;
    w.sync("web").await;
    w.settle_at("web", &second).await;
    w.sync_with("web", json!({"revision": first})).await;
    eventually("rolled back", async || w.status("web").await["history"][1]["revision"] == first).await;
    assert_eq!(w.value("a").await, "1");
    assert_eq!(w.state("web").await[0], "OutOfSync");
    w.sync_with("web", json!({"prune": true})).await;
    w.settle("web").await;
    assert!(!w.exists("Service", "s").await);
}

async fn a_refresh_finds_a_commit_without_polling(w: &World) {
    w.commit(files!["web/a.yaml" => config_map("a", "1")]).await;
    w.start_with(NEVER, &[]).await;
    w.add_app("web").await;
    w.settle("web").await;
    for value in ["2", "3", "4"] {
        let commit = w.commit(files!["web/a.yaml" => config_map("a", value)]).await;
        w.refresh("web").await;
        assert_eq!(w.status("web").await["sync"]["revision"], commit);
    }
}

async fn drift_is_healed_only_on_request(w: &World) {
    w.commit(files!["web/a.yaml" => config_map("a", "1")]).await;
    w.start_with(NEVER, &[]).await;
    w.add_app_with("web", json!({"spec": {"syncPolicy": {"automated": {"selfHeal": false}}}})).await;
    w.settle("web").await;

    w.patch("ConfigMap", "a", json!({"data": {"value": "edited"}})).await;
    eventually("OutOfSync", async || w.state("web").await[0] == "OutOfSync").await;
    consistently(seconds(1), "the edit stays", async || w.value("a").await == "edited").await;
    w.patch_app("web", json!({"spec": {"syncPolicy": {"automated": {"selfHeal": true}}}})).await;
    eventually("the edit is undone", async || w.value("a").await == "1").await;
    w.delete("ConfigMap", "a").await;
    eventually("the object is back", async || w.value("a").await == "1").await;
}

async fn waves_wait_for_health_and_a_new_commit_replaces_the_wait(w: &World) {
    let first = |image| deployment("web", image).annotated("argocd.argoproj.io/sync-wave", "-1");
    w.hold("web:never");
    w.commit(files!["web/all.yaml" => [first("web:never"), config_map("second", "1")]]).await;
    w.start().await;
    w.add_app("web").await;
    let waiting = format!("waiting for healthy state of apps/Deployment {}/web", w.namespace);
    eventually("the reason", async || w.status("web").await["operationState"]["message"] == waiting).await;
    w.restart().await;
    consistently(seconds(1), "the second wave waits", async || !w.exists("ConfigMap", "second").await).await;

    let fix = w.commit(files!["web/all.yaml" => [first("web:fixed"), config_map("second", "2")]]).await;
    w.settle_at("web", &fix).await;
    assert_eq!(w.value("second").await, "2");
}

async fn a_crd_and_its_resource_deploy_together(w: &World) {
    let group = format!("{}.example.test", w.namespace);
    let schema = json!({"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": true}});
    let crd = json!({
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": {"name": format!("widgets.{group}")},
        "spec": {
            "group": group,
            "scope": "Namespaced",
            "names": {"kind": "Widget", "plural": "widgets"},
            "versions": [{"name": "v1", "served": true, "storage": true, "schema": schema}],
        },
    });
    let widget = |spec| json!({"apiVersion": format!("{group}/v1"), "kind": "Widget", "metadata": {"name": "one"}, "spec": spec});
    w.commit(files!["web/a.yaml" => widget(json!({"size": 1, "old": true})), "web/z.yaml" => crd]).await;
    w.start().await;
    w.add_app("web").await;
    assert_eq!(w.settle("web").await["operationState"]["retryCount"], json!(null));

    let commit = w.commit(files!["web/a.yaml" => widget(json!({"size": 2}))]).await;
    w.settle_at("web", &commit).await;
    assert_eq!(w.get(&format!("Widget.{group}"), "one").await["spec"], json!({"size": 2}));
}

async fn a_project_holds_an_application_until_it_permits_it(w: &World) {
    let project = |repository: &str| {
        let spec = json!({"sourceRepos": [repository], "destinations": [{"server": "*", "namespace": w.namespace}]});
        let metadata = json!({"name": "team", "namespace": w.home});
        json!({"apiVersion": "argoproj.io/v1alpha1", "kind": "AppProject", "metadata": metadata, "spec": spec})
    };
    w.commit(files!["web/a.yaml" => config_map("a", "1")]).await;
    w.start().await;
    w.add_app_with("web", json!({"spec": {"project": "team"}})).await;
    eventually("the missing project", async || w.conditions("web").await.contains("team which does not exist")).await;
    w.apply(project("https://git.example/*")).await;
    eventually("the refusal", async || w.conditions("web").await.contains("is not permitted in project 'team'")).await;
    assert_eq!(w.repo.contacts(), 0);

    w.apply(project(w.repo.url())).await;
    w.settle("web").await;
}

async fn an_edit_made_during_a_heal_is_healed_too(w: &World) {
    let names: Vec<_> = (0..8).map(|number| format!("app{number}")).collect();
    let data = json!({"value": "1", "other": "1"});
    w.commit(
        names.iter().map(|name| (format!("{name}/a.yaml"), config_map(name, "1").with(json!({"data": data})).into())),
    )
    .await;
    w.start_with(NEVER, &[]).await;
    for name in &names {
        w.add_app(name).await;
        w.settle(name).await;
        w.patch("ConfigMap", name, json!({"data": {"value": "edited"}})).await;
        w.patch("ConfigMap", name, json!({"data": {"other": "edited"}})).await;
    }
    for name in &names {
        eventually("both edits are undone", async || w.get("ConfigMap", name).await["data"] == data).await;
    }
}
