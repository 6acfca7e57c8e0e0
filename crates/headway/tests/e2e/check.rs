//! `headway check`. Headway's own statuses stand in for Argo CD's, and it is stopped before anything changes.

use std::process::{Output, Stdio};

use headway_sandbox::{files, search_path};
use serde_json::{Value, json};
use tokio::process::Command;

use crate::manifests::{Edit, config_map};
use crate::sets::add_set;
use crate::world::{NEVER, World};

scenarios![it_foresees_syncs_and_sets_and_only_reads, what_it_cannot_judge_is_never_fine];

/// Runs a command that works on the world's installation.
pub async fn headway(w: &World, arguments: &[&str]) -> Output {
    let mut command = Command::new(env!("CARGO_BIN_EXE_headway"));
    command.args(arguments).args(["--namespace", &w.home, "--kubeconfig"]).arg(w.user.kubeconfig());
    command.env("PATH", search_path(&w.launch.programs)).env("NO_PROXY", "127.0.0.1").env("no_proxy", "127.0.0.1");
    command.stdin(Stdio::null()).kill_on_drop(true).output().await.unwrap()
}

/// The exit status, and `topic subject` for each finding that is no note, with `action name` for each of its objects.
pub async fn check(w: &World, arguments: &[&str]) -> (i32, Vec<String>) {
    let output = headway(w, &[&["check", "-o", "json"][..], arguments].concat()).await;
    let report: Value = serde_json::from_slice(&output.stdout).unwrap_or_else(|_| panic!("{output:?}"));
    let line = |a: &Value, b: &Value| format!("{a} {b}").replace('"', "").replace(&w.full_name(""), "");
    let mut lines = Vec::new();
    for finding in report["findings"].as_array().unwrap().iter().filter(|it| it["effect"] != "note") {
        lines.push(line(&finding["topic"], &finding["subject"]["name"]));
        let written = finding["objects"].as_array().unwrap().iter().filter(|it| it["action"].is_string());
        lines.extend(written.map(|it| line(&it["action"], &it["name"])));
    }
    (output.status.code().unwrap(), lines)
}

async fn it_foresees_syncs_and_sets_and_only_reads(w: &World) {
    let secret =
        |value| json!({"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "key"}, "stringData": {"a": value}});
    w.commit(files![
        "web/key.yaml" => secret("first-secret"),
        "web/old.yaml" => config_map("old", "1"),
        "web/moved.yaml" => config_map("moved", "1"),
        "db/db.yaml" => config_map("db", "1"),
        "gone/gone.yaml" => config_map("gone", "1"),
    ])
    .await;
    w.start_with(NEVER, &[]).await;
    add_set(w, json!({})).await;
    for name in ["web", "db", "gone"] {
        w.settle(name).await;
    }
    w.terminate().await;
    let mark = w.audit_mark();
    assert_eq!(check(w, &[]).await, (0, Vec::new()));

    w.git(&["rm", "-rq", "gone", "web/old.yaml", "web/moved.yaml"]).await;
    w.commit(files![
        "web/key.yaml" => secret("second-secret"),
        "db/moved.yaml" => config_map("moved", "1"),
        "new/new.yaml" => config_map("new", "1"),
    ])
    .await;
    w.configure(&[("exec.enabled", "true")]).await;
    let (status, lines) = check(w, &[]).await;
    let told = lines.join(", ");
    assert_eq!(status, 1, "{told}");
    for part in [
        "set-change fleet, delete gone, create new",
        "sync web, prune old, update key",
        "verdict web",
        "setting argocd-cm",
    ] {
        assert!(told.contains(part), "{part} is not in {told}");
    }
    assert!(!told.contains("prune moved"), "{told}");

    let output = headway(w, &["check", &w.full_name("web")]).await;
    let text = String::from_utf8(output.stdout).unwrap();
    assert!(
        text.starts_with("Switching the namespace") && text.contains("Applications     1: 1 would change"),
        "{text}"
    );
    assert!(!text.contains("-secret") && !text.contains("prune  ConfigMap moved"), "{text}");
    let requests = w.user.requests_since(mark).unwrap();
    assert!(
        !requests.is_empty() && requests.iter().all(|it| ["get", "list", "watch"].contains(&&*it.verb)),
        "{requests:?}"
    );
}

async fn what_it_cannot_judge_is_never_fine(w: &World) {
    w.commit(files!["web/a.yaml" => config_map("a", "1")]).await;
    w.start_with(NEVER, &[]).await;
    let always_asks = "ServerSideDiff=true,IncludeMutationWebhook=true";
    w.add_app_with("web", json!({}).annotated("argocd.argoproj.io/compare-options", always_asks)).await;
    w.settle("web").await;
    w.terminate().await;
    let mark = w.audit_mark();
    assert_eq!(check(w, &[]).await, (2, vec!["doubt web".to_owned()]));
    assert_eq!(w.dry_runs_since(mark), [""; 0]);
    assert_eq!(check(w, &["--dry-runs"]).await, (0, Vec::new()));
    assert_eq!(w.writes_since(mark), [""; 0]);

    w.add_app_with("other", json!({"spec": {"source": {"path": "web", "plugin": {"name": "vault"}}}})).await;
    assert_eq!(check(w, &[&w.full_name("other")]).await, (2, vec!["plugin other".to_owned()]));
    assert_eq!(headway(w, &["check", "misspelt"]).await.status.code(), Some(2));
}
