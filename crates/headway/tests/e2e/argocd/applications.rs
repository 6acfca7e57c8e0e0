//! `argocd app` and `argocd appset`.

use headway_model::names::{API_VERSION, IN_CLUSTER_SERVER};
use headway_sandbox::files;
use serde_json::{Value, json};

use super::{Session, Way, is_recent, squeezed};
use crate::command_line::Shell;
use crate::manifests::{config_map, deployment, hook};
use crate::sets::says;
use crate::waiting::eventually;
use crate::world::World;

pub(super) async fn run(w: &World, way: Way) {
    let Some(session) = Session::begin(w, way).await else { return };
    let argocd = &session.argocd;
    deploy(w, argocd).await;
    change(w, argocd, session.way).await;
    terminate(w, argocd).await;
    generate(w, argocd).await;
}

fn creation(w: &World, folder: &str) -> String {
    let (app, url, namespace) = (w.full_name(folder), w.repo.url(), &w.namespace);
    let destination = format!("--dest-server {IN_CLUSTER_SERVER} --dest-namespace {namespace}");
    format!("app create {app} --repo {url} --revision main --path {folder} {destination} -l tier={folder}")
}

async fn deploy(w: &World, argocd: &Shell<'_>) {
    let secret =
        json!({"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "s"}, "stringData": {"key": "private"}});
    let web = deployment("d", "web:1");
    w.commit(files!["web/a.yaml" => config_map("a", "one"), "web/d.yaml" => web, "web/s.yaml" => secret]).await;
    let app = w.full_name("web");
    argocd.says(&creation(w, "web"), 0, "created").await;
    argocd.says(&format!("app diff {app}"), 1, "===== /ConfigMap").await;
    argocd.says("app sync -l tier=web --timeout 60", 0, "Phase:              Succeeded").await;
    argocd.says(&format!("app wait {app} --timeout 60"), 0, "Health Status:      Healthy").await;
    argocd.says(&format!("{} --upsert", creation(w, "web")), 0, "unchanged").await;
    assert_eq!(argocd.ok(&format!("app diff {app}")).await, "");
    assert!(squeezed(&argocd.ok("app list").await).contains("default Synced Healthy Manual"));
    argocd.says(&format!("app get {app} --hard-refresh -o tree"), 0, "ReplicaSet/d-").await;
    argocd.says(&format!("app logs {app} --kind Deployment"), 0, "starting web:1").await;
    argocd.says(&format!("app resources {app}"), 0, "Deployment").await;
    let manifests = argocd.says(&format!("app manifests {app}"), 0, "value: one").await;
    assert!(manifests.contains("key: ++++++++") && !manifests.contains("private"), "{manifests}");
    argocd.says(&format!("app actions list {app} --kind Deployment"), 0, "restart").await;
    argocd.ok(&format!("app actions run {app} restart --kind Deployment")).await;
    assert!(w.get("Deployment", "d").await["spec"]["template"].to_string().contains("restartedAt"));
    argocd.says("app get absent", 20, "PermissionDenied").await;
}

async fn change(w: &World, argocd: &Shell<'_>, way: Way) {
    let app = w.full_name("web");
    let commit = w.commit(files!["web/a.yaml" => config_map("a", "two")]).await;
    argocd.says(&format!("app get {app} --refresh"), 0, &format!("OutOfSync from main ({})", &commit[..7])).await;
    let server_side = if is_recent(argocd).await { " --server-side-diff" } else { "" };
    argocd.says(&format!("app diff {app}{server_side}"), 1, ">   value: two").await;
    argocd.says(&format!("app sync {app} --timeout 60"), 0, "Synced to main").await;
    assert_eq!(w.value("a").await, "two");
    assert_eq!(argocd.ok(&format!("app history {app} -o id")).await, "0\n1\n");
    argocd.says(&format!("app rollback {app} 0 --timeout 60"), 0, "Succeeded").await;
    assert_eq!(w.value("a").await, "one");

    argocd.write("copy/web/a.yaml", &config_map("a", "three"));
    // Over gRPC-Web, the client sends only the first message of a stream.
    let (code, words) = if way.is_web { (20, "--grpc-web") } else { (1, ">   value: three") };
    let said =
        argocd.says(&format!("app diff {app} --local copy --server-side-generate{server_side}"), code, words).await;
    assert!(way.is_web || said.contains("===== apps/Deployment"), "it would be pruned: {said}");
    argocd.says(&format!("app sync {app} --local copy/web --timeout 60"), 1, "2 resources require pruning").await;
    assert_eq!(w.value("a").await, "three");

    argocd.ok(&format!("app set {app} --sync-policy auto --self-heal --sync-option Validate=false")).await;
    let patch = json!({"metadata": {"labels": {"team": "shop"}}});
    argocd.says(&format!("app patch {app} --type merge --patch {patch}"), 0, "team: shop").await;
    let settled: Value =
        serde_json::from_str(&argocd.ok(&format!("app wait {app} --timeout 60 -o json")).await).unwrap();
    assert_eq!(
        settled["spec"]["syncPolicy"],
        json!({"automated": {"selfHeal": true}, "syncOptions": ["Validate=false"]})
    );
    assert_eq!(w.value("a").await, "two");
    argocd.says(&format!("app rollback {app}"), 20, "FailedPrecondition").await;
    argocd.says(&format!("app delete {app} --wait --yes"), 0, "deleted").await;
    assert!(!w.exists("ConfigMap", "a").await);
}

async fn terminate(w: &World, argocd: &Shell<'_>) {
    let (app, image) = (w.full_name("slow"), w.full_name("held"));
    w.hold(&image);
    w.commit(files!["slow/b.yaml" => config_map("b", "1"), "slow/h.yaml" => hook("h", "PreSync", &image)]).await;
    argocd.ok(&creation(w, "slow")).await;
    let terminate = async {
        eventually("the hook runs", async || w.phase("slow").await == "Running").await;
        argocd.says(&format!("app terminate-op {app}"), 0, "terminating").await;
    };
    let sync = format!("app sync {app} --timeout 60");
    tokio::join!(argocd.says(&sync, 1, "phase: Failed"), terminate);
    // It is gone before the client begins to wait.
    argocd.says(&format!("app delete {app} --cascade=false --wait"), 0, "deleted").await;
}

async fn generate(w: &World, argocd: &Shell<'_>) {
    w.commit(files!["made/c.yaml" => config_map("c", "1")]).await;
    let template = json!({"metadata": {"name": "{{name}}"}, "spec": w.application("made")["spec"]});
    let spec = json!({"generators": [{"list": {"elements": [{"name": w.full_name("made")}]}}], "template": template});
    let set = json!({"apiVersion": API_VERSION, "kind": "ApplicationSet", "metadata": {"name": "fleet"}, "spec": spec});
    argocd.write("set.yaml", &set);
    argocd.says("appset generate set.yaml", 0, &w.full_name("made")).await;
    let can_wait = is_recent(argocd).await;
    let (wait, created) = if can_wait { (" --wait", "resources are up to date") } else { ("", "created") };
    argocd.says(&format!("appset create set.yaml{wait}"), 0, created).await;
    says(w, "ResourcesUpToDate").await;
    assert_eq!(w.get_in(&w.home, "ApplicationSet", "fleet").await["spec"]["generators"], set["spec"]["generators"]);
    argocd.says("appset create set.yaml --upsert", 0, "unchanged").await;
    argocd.says("appset get fleet", 0, "ResourcesUpToDate").await;
    assert_eq!(argocd.ok("appset list -o name").await, format!("{}/fleet\n", w.home));
    argocd.says(&format!("appset delete fleet{wait} --yes"), 0, "deleted").await;
    assert!(w.get_in(&w.home, "ApplicationSet", "fleet").await.is_null());
}
