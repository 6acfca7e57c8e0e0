//! `headway admin settings resource-overrides`, which needs no cluster.

use std::fs;

use headway_sandbox::Scratch;
use serde_json::json;
use tokio::process::Command;

use crate::manifests::{Edit, config_map, deployment};

scenarios![standalone: it_prints_the_health_by_the_first_check_that_applies, it_lists_and_runs_actions];

const ACTIONS: &str = "mergeBuiltinActions: true
discovery.lua: return {note = {}, restart = {disabled = true}}
definitions:
- name: note
  action.lua: |
    obj.metadata.annotations = {note = actionParams.text}
    return {{operation = 'patch', resource = obj}, {operation = 'create', resource = {apiVersion = 'v1', kind = 'Pod'}}}";

fn folder() -> Scratch {
    let settings = |key: &str, text: &str| {
        let data = json!({format!("resource.customizations.{key}.apps_Deployment"): text});
        config_map("argocd-cm", "").with(json!({"data": data})).to_string()
    };
    let files = [
        ("web.yaml", deployment("web", "web:1").to_string()),
        ("plain.yaml", "{apiVersion: v1, kind: ConfigMap}".to_owned()),
        ("cm.yaml", settings("health", "return {status = 'Degraded', message = obj.metadata.name}")),
        ("broken.yaml", settings("health", "\nreturn obj.status.phase")),
        ("actions.yaml", settings("actions", ACTIONS)),
        ("library/apps/_/health.lua", "return {status = 'Suspended', message = obj.kind:upper()}".to_owned()),
    ];
    let folder = Scratch::new("headway-admin-").unwrap();
    fs::create_dir_all(folder.path().join("library/apps/_")).unwrap();
    files.iter().for_each(|(name, text)| fs::write(folder.path().join(name), text).unwrap());
    folder
}

async fn admin(folder: &Scratch, arguments: &str) -> Result<String, String> {
    let mut command = Command::new(env!("CARGO_BIN_EXE_headway"));
    command.args(["admin", "settings", "resource-overrides"]).args(arguments.split(' ')).current_dir(folder.path());
    let output = command.output().await.unwrap();
    let text = |bytes| String::from_utf8(bytes).unwrap();
    if output.status.success() { Ok(text(output.stdout)) } else { Err(text(output.stderr)) }
}

async fn it_prints_the_health_by_the_first_check_that_applies() {
    let folder = folder();
    let cases = [
        ("web.yaml --argocd-cm-path cm.yaml --resource-customizations library", "STATUS: Degraded\nMESSAGE: web\n"),
        ("web.yaml --resource-customizations library", "STATUS: Suspended\nMESSAGE: DEPLOYMENT\n"),
        ("web.yaml", "STATUS: Progressing\nMESSAGE: Waiting"),
        ("plain.yaml --argocd-cm-path cm.yaml", "Health script is not configured for '/ConfigMap'\n"),
    ];
    for (arguments, expected) in cases {
        let printed = admin(&folder, &format!("health {arguments}")).await.unwrap();
        assert!(printed.starts_with(expected), "{arguments}: {printed}");
    }
    let failures = [
        ("web.yaml --argocd-cm-path broken.yaml", "line 2: attempt to index field 'status'"),
        ("web.yaml --argocd-cm-path web.yaml", "holds no ConfigMap"),
        ("web.yaml --resource-customizations library/apps/_", "name the folder that holds the groups"),
    ];
    for (arguments, expected) in failures {
        let printed = admin(&folder, &format!("health {arguments}")).await.unwrap_err();
        assert!(printed.contains(expected), "{arguments}: {printed}");
    }
}

async fn it_lists_and_runs_actions() {
    let folder = folder();
    let run = async |arguments: &str| admin(&folder, &format!("{arguments} --argocd-cm-path actions.yaml")).await;
    let table = "NAME     DISABLED\nnote     false\npause    false\nrestart  true\nresume   true\nscale    false\n";
    assert_eq!(run("list-actions web.yaml").await.unwrap(), table);
    assert!(run("run-action web.yaml scale --param replicas=4").await.unwrap().ends_with("\nspec:\n  replicas: 4\n"));
    let printed = run("run-action web.yaml note --param text=a=b").await.unwrap();
    assert!(printed.contains("note: a=b") && printed.contains("kind: Pod") && !printed.contains("spec"), "{printed}");
    assert!(run("run-action web.yaml fly").await.unwrap_err().contains("no such action"));
}
