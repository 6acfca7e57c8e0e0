//! Charts, overlays and scripts are rendered for the cluster, and every input of theirs is followed.

use headway_sandbox::git::{Availability, Content};
use headway_sandbox::{Process, files};
use serde_json::{Value, json};

use crate::manifests::{Edit, chart, config_map, deployment};
use crate::waiting::{consistently, eventually, seconds};
use crate::world::{NEVER, World};

scenarios![
    a_webhook_for_the_values_repository_is_enough,
    a_chart_sees_the_cluster_and_is_rendered_once_across_commits_and_restarts,
    a_failed_build_is_named_and_the_next_commit_heals_it,
    a_remote_base_that_moves_replaces_a_waiting_sync,
    jsonnet_follows_its_library,
    a_sidecar_that_starts_late_renders_its_sources,
    a_sync_at_a_named_commit_renders_what_was_compared,
    a_credential_rotates_and_stays_in_its_project,
];

fn secret(w: &World, name: &str, labels: Value, data: Value) -> Value {
    let metadata = json!({"name": name, "namespace": w.home, "labels": labels});
    json!({"apiVersion": "v1", "kind": "Secret", "metadata": metadata, "stringData": data})
}

async fn a_webhook_for_the_values_repository_is_enough(w: &World) {
    let values = w.add_repo("values").await;
    values.commit(files!["web.yaml" => "colour: red"]).await.unwrap();
    let chart_commit = w.commit(chart("web", "{{ .Values.colour }}")).await;
    let part_of = json!({"app.kubernetes.io/part-of": "argocd"});
    w.apply(secret(w, "argocd-secret", json!({}), json!({"webhook.gitlab.secret": "$forge:token"}))).await;
    w.apply(secret(w, "forge", part_of, json!({"token": "right"}))).await;
    w.start_with(NEVER, &[]).await;
    let sources = json!([
        {"repoURL": values.url(), "ref": "values"},
        {"repoURL": w.repo.url(), "path": "web", "helm": {"valueFiles": ["$values/web.yaml"]}},
    ]);
    w.add_app_with("web", json!({"spec": {"source": null, "sources": sources}})).await;
    w.settle("web").await;
    assert_eq!(w.value("web").await, "red");

    let commit = values.commit(files!["web.yaml" => "colour: blue"]).await.unwrap();
    assert_eq!(w.push_event(values.url(), "wrong").await, 401);
    consistently(seconds(1), "a forged webhook does nothing", async || w.value("web").await == "red").await;
    assert_eq!(w.push_event(values.url(), "right").await, 200);
    eventually("the new values", async || w.value("web").await == "blue").await;
    let status = w.settle("web").await;
    assert_eq!(status["history"][1]["revisions"], json!([commit, chart_commit]));
    assert_eq!(status["sourceTypes"][1], "Helm");
}

async fn a_chart_sees_the_cluster_and_is_rendered_once_across_commits_and_restarts(w: &World) {
    let template = "{{ .Capabilities.KubeVersion.Major }} {{ .Capabilities.APIVersions.Has `argoproj.io/v1alpha1/Application` }} \
                    {{ .Release.Namespace }} {{ randAlphaNum 16 }}";
    // Other scenarios install CRDs, and new capabilities are new inputs.
    let fixed = json!({"spec": {"source": {"helm": {"apiVersions": ["example.test/v1"]}}}});
    w.commit(chart("web", template).into_iter().chain(chart("fixed", "{{ randAlphaNum 16 }}"))).await;
    w.start().await;
    w.add_app("web").await;
    w.add_app_with("fixed", fixed).await;
    let seen = eventually("the chart", async || w.value("web").await.as_str().map(str::to_owned)).await;
    assert!(seen.starts_with(&format!("1 true {} ", w.namespace)), "{seen}");
    w.settle("fixed").await;

    let first = w.value("fixed").await;
    w.restart().await;
    let commit = w.commit(files!["docs/notes.md" => "unrelated"]).await;
    w.settle_at("fixed", &commit).await;
    assert_eq!(w.value("fixed").await, first);
    w.patch_app("fixed", json!({"metadata": {"annotations": {"argocd.argoproj.io/refresh": "hard"}}})).await;
    eventually("a hard refresh renders again", async || w.value("fixed").await != first).await;
}

async fn a_failed_build_is_named_and_the_next_commit_heals_it(w: &World) {
    let listing = |resources: &[&str]| json!({"resources": resources});
    w.commit(files![
        "base/kustomization.yaml" => listing(&["a.yaml"]),
        "base/a.yaml" => config_map("a", "1"),
        "web/kustomization.yaml" => listing(&["../base"]),
    ])
    .await;
    w.start().await;
    w.add_app("web").await;
    w.settle("web").await;

    w.commit(files!["web/kustomization.yaml" => listing(&["../base", "a.yaml"]), "web/a.yaml" => config_map("a", "1")])
        .await;
    eventually("the tool's message", async || w.conditions("web").await.contains("already registered id")).await;
    assert!(!w.conditions("web").await.contains(w.launch.data_dir().to_str().unwrap()));
    assert_eq!(w.value("a").await, "1");
    let fix = files!["web/kustomization.yaml" => listing(&["../base"]), "web/a.yaml" => Content::Deleted, "base/a.yaml" => config_map("a", "2")];
    let fix = w.commit(fix).await;
    assert_eq!(w.settle_at("web", &fix).await["conditions"], json!(null));
    assert_eq!(w.value("a").await, "2");
}

async fn a_remote_base_that_moves_replaces_a_waiting_sync(w: &World) {
    let remote = w.add_repo("remote").await;
    let base = |image| {
        let first = deployment("web", image).annotated("argocd.argoproj.io/sync-wave", "-1");
        files!["base/kustomization.yaml" => json!({"resources": ["all.yaml"]}), "base/all.yaml" => [first, config_map("a", image)]]
    };
    w.hold("web:never");
    remote.commit(base("web:never")).await.unwrap();
    w.commit(files!["web/kustomization.yaml" => json!({"resources": [format!("{}//base?ref=main", remote.url())]})])
        .await;
    w.start().await;
    w.add_app("web").await;
    eventually("the first wave", async || w.exists("Deployment", "web").await).await;

    remote.commit(base("web:fixed")).await.unwrap();
    eventually("the fix", async || w.value("a").await == "web:fixed").await;
    remote.set(Availability::Down);
    eventually("the outage", async || w.conditions("web").await.contains("remote.git")).await;
    assert_eq!(w.state("web").await, ["Synced", "Healthy"]);
}

async fn jsonnet_follows_its_library(w: &World) {
    let main = "function(n) {apiVersion: 'v1', kind: 'ConfigMap', metadata: {name: 'web'}, data: {value: (import 'a.libsonnet') + n}}";
    w.commit(files!["web/main.jsonnet" => main, "vendor/a.libsonnet" => "'first-'"]).await;
    w.start().await;
    let jsonnet = json!({"libs": ["vendor"], "tlas": [{"name": "n", "value": "$ARGOCD_APP_NAMESPACE"}]});
    w.add_app_with("web", json!({"spec": {"source": {"directory": {"jsonnet": jsonnet}}}})).await;
    eventually("rendered", async || w.value("web").await == format!("first-{}", w.namespace)).await;

    w.commit(files!["vendor/a.libsonnet" => "'second-'"]).await;
    eventually("followed", async || w.value("web").await == format!("second-{}", w.namespace)).await;
}

async fn a_credential_rotates_and_stays_in_its_project(w: &World) {
    let credential = |password: &str| {
        let data = json!({"url": w.repo.url(), "username": "git", "password": password, "project": "default"});
        secret(w, "repo", json!({"argocd.argoproj.io/secret-type": "repository"}), data)
    };
    let first = w.commit(files!["web/a.yaml" => config_map("a", "1")]).await;
    w.repo.require_password("swordfish");
    w.start().await;
    w.add_app("web").await;
    eventually("refused", async || w.conditions("web").await.contains("ComparisonError")).await;
    w.apply(credential("swordfish")).await;
    w.settle("web").await;

    let mut project = w.get_in(&w.home, "AppProject", "default").await;
    project["metadata"] = json!({"name": "theirs", "namespace": w.home});
    w.apply(project).await;
    let spec = json!({"project": "theirs", "source": {"path": "web", "targetRevision": first}});
    w.add_app_with("other", json!({"spec": spec})).await;
    eventually("not served from the cache", async || w.conditions("other").await.contains("ComparisonError")).await;

    w.repo.require_password("marlinspike");
    let second = w.commit(files!["web/a.yaml" => config_map("a", "2")]).await;
    eventually("the old password is refused", async || !w.conditions("web").await.is_empty()).await;
    w.apply(credential("marlinspike")).await;
    w.settle_at("web", &second).await;
    let shown = format!("{} {:?}", w.log(), w.events("web").await);
    assert!(!shown.contains("swordfish") && !shown.contains("marlinspike"), "{shown}");
}

async fn a_sidecar_that_starts_late_renders_its_sources(w: &World) {
    let generate = json!({"command": ["sh", "-c", "sed \"s/COLOUR/$ARGOCD_ENV_COLOUR/\" all.template"]});
    let spec = json!({"discover": {"fileName": "*.template"}, "generate": generate});
    let plugin = json!({"apiVersion": "argoproj.io/v1alpha1", "kind": "ConfigManagementPlugin", "metadata": {"name": "sed"}, "spec": spec});
    w.commit(files!["web/all.template" => config_map("web", "COLOUR")]).await;
    w.start().await;
    w.add_app_with("web", json!({"spec": {"source": {"plugin": {"env": [{"name": "COLOUR", "value": "red"}]}}}})).await;
    eventually("no plugin yet", async || w.conditions("web").await.contains("plugin")).await;

    let folder = &w.launch.folder;
    std::fs::write(folder.join("plugin.yaml"), plugin.to_string()).unwrap();
    std::fs::create_dir(w.launch.plugin_socket_dir()).unwrap();
    let mut sidecar = std::process::Command::new(&w.launch.binary);
    sidecar.arg("plugin-server").arg("--config-dir-path").arg(folder).arg("--work-dir").arg(folder);
    sidecar.arg("--plugin-socket-dir").arg(w.launch.plugin_socket_dir());
    let _sidecar = Process::spawn("the sidecar", sidecar, &folder.join("sidecar.log")).unwrap();
    assert_eq!(w.settle("web").await["sourceType"], "Plugin");
    assert_eq!(w.value("web").await, "red");
}

async fn a_sync_at_a_named_commit_renders_what_was_compared(w: &World) {
    let commit = w.commit(chart("web", "{{ .Values.branch }}")).await;
    w.start().await;
    let parameters = json!([{"name": "branch", "value": "$ARGOCD_APP_SOURCE_TARGET_REVISION"}]);
    w.add_app_with("web", json!({"spec": {"syncPolicy": null, "source": {"helm": {"parameters": parameters}}}})).await;
    w.sync_with("web", json!({"revision": commit[..8]})).await;
    w.settle_at("web", &commit).await;
    assert_eq!(w.value("web").await, "main");
}
