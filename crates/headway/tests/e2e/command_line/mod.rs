//! The client commands, as a script would call them.

pub mod connecting;
pub mod editing;
mod shell;

use headway_model::names::{API_VERSION, IN_CLUSTER_SERVER};
use headway_sandbox::files;
use serde_json::{Value, json};

use crate::manifests::{config_map, deployment, hook};
use crate::waiting::eventually;
use crate::world::{NEVER, World};
pub use shell::Shell;

scenarios![
    a_script_takes_an_application_through_its_life,
    a_wait_times_out_or_ends_and_a_terminated_sync_fails,
    projects_tokens_and_repositories_are_managed,
    core_needs_only_a_kubeconfig,
];

fn creation(w: &World, folder: &str) -> String {
    let source = format!("--repo {} --revision main --path {folder}", w.repo.url());
    format!(
        "app create {} {source} --dest-server {IN_CLUSTER_SERVER} --dest-namespace {}",
        w.full_name(folder),
        w.namespace
    )
}

async fn a_script_takes_an_application_through_its_life(w: &World) {
    w.commit(files!["web/a.yaml" => config_map("a", "one"), "web/d.yaml" => deployment("d", "web:1")]).await;
    w.start_with(NEVER, &[]).await;
    let (shell, app) = (Shell::logged_in(w).await, w.full_name("web"));
    shell.says(&format!("{} -l tier=web", creation(w, "web")), 0, "created").await;
    shell.says(&format!("{} -l tier=web", creation(w, "web")), 0, "unchanged").await;
    shell.says(&format!("app diff {app}"), 1, "===== /ConfigMap").await;
    shell.says("app sync -l tier=web --timeout 60", 0, "Phase:              Succeeded").await;
    shell.says(&format!("app wait {app} --timeout 60"), 0, "Health Status:      Healthy").await;
    assert_eq!(shell.ok(&format!("app diff {app}")).await, "");
    assert_eq!(shell.ok("app list -o name").await, format!("{}/{app}\n", w.home));
    assert!(!shell.says(&format!("app sync {app} --preview-changes"), 0, "No Differences").await.contains("Phase"));
    shell.says(&format!("app get {app} -o tree"), 0, "Deployment/d").await;
    shell.says(&format!("app actions list {app} --kind Deployment"), 0, "restart").await;

    w.commit(files!["web/a.yaml" => config_map("a", "two")]).await;
    shell.says(&format!("app diff {app} --refresh --diff-exit-code 7"), 7, ">   value: two").await;
    shell.says(&format!("app sync {app} --resource :ConfigMap:b"), 1, "no resource").await;
    shell.ok(&format!("app sync {app} --timeout 60")).await;
    assert_eq!(w.value("a").await, "two");
    assert_eq!(shell.ok(&format!("app history {app} -o id")).await, "0\n1\n");
    shell.ok(&format!("app rollback {app} --timeout 60")).await;
    assert_eq!(w.value("a").await, "one");

    shell.write("local/a.yaml", &config_map("a", "three"));
    shell.says(&format!("app diff {app} --local local"), 1, ">   value: three").await;
    shell.write("copy/web/a.yaml", &config_map("a", "four"));
    shell.says(&format!("app diff {app} --local copy --server-side-generate"), 1, ">   value: four").await;
    shell.says(&format!("app sync {app} --local local --timeout 60"), 1, "1 resources require pruning").await;
    assert_eq!(w.value("a").await, "three");

    shell.ok(&format!("app set {app} --sync-policy auto --self-heal")).await;
    shell.ok(&format!("app wait {app} --timeout 60")).await;
    shell.says(&format!("app rollback {app}"), 20, "--sync-policy none").await;
    shell.says("app delete --selector=", 20, "name an Application").await;
    shell.says("app delete -l tier=none", 0, "no Application matches").await;
    shell.says(&format!("app delete {app} --wait"), 0, "deleted").await;
    assert!(!w.exists("ConfigMap", "a").await);
    shell.ok("logout").await;
    shell.says("app list", 20, "headway login").await;
}

async fn a_wait_times_out_or_ends_and_a_terminated_sync_fails(w: &World) {
    let image = w.full_name("slow");
    w.hold(&image);
    w.commit(files!["web/a.yaml" => config_map("a", "1"), "web/h.yaml" => hook("h", "PreSync", &image)]).await;
    w.start_with(NEVER, &[]).await;
    let (shell, app) = (Shell::logged_in(w).await, w.full_name("web"));
    shell.ok(&creation(w, "web")).await;
    let terminate = async {
        eventually("the hook runs", async || w.phase("web").await == "Running").await;
        shell.says(&format!("app wait {app} --operation --timeout 1"), 20, "timed out (1s)").await;
        shell.says(&format!("app sync {app}"), 20, "terminate-op").await;
        shell.ok(&format!("app terminate-op {app}")).await;
    };
    let sync = format!("app sync {app} --timeout 60");
    tokio::join!(shell.says(&sync, 1, "phase: Failed"), terminate);

    w.release(&image);
    shell.ok(&format!("app sync {app} --async")).await;
    let synced: Value = serde_json::from_str(&shell.ok(&format!("app wait {app} --timeout 60 -o json")).await).unwrap();
    assert_eq!(synced["status"]["operationState"]["phase"], "Succeeded");
}

async fn projects_tokens_and_repositories_are_managed(w: &World) {
    w.commit(files!["web/a.yaml" => config_map("a", "1")]).await;
    w.start_with(NEVER, &[]).await;
    let (shell, url) = (Shell::logged_in(w).await, w.repo.url());
    shell.ok(&format!("proj create team -s {url}")).await;
    shell.says(&format!("{} --project team", creation(w, "web")), 20, "invalid").await;
    shell.ok(&format!("proj add-destination team {IN_CLUSTER_SERVER} {}", w.namespace)).await;
    shell.ok(&format!("{} --project team", creation(w, "web"))).await;
    shell.ok("proj role create team ci").await;
    shell.ok("proj role add-policy team ci -a get -o *").await;
    let token = shell.ok("proj role create-token team ci -t -i first -e 1d").await;
    let as_role = format!("--auth-token {} app", token.trim());
    shell.says(&format!("{as_role} list"), 0, &w.full_name("web")).await;
    shell.says(&format!("{as_role} sync {}", w.full_name("web")), 20, "permission denied").await;
    shell.ok("proj role delete-token team ci first").await;
    shell.says(&format!("{as_role} list"), 20, "").await;
    shell.ok("proj windows add team -k deny --schedule @hourly --duration 2h --applications *").await;
    shell.says("proj windows list team", 0, " Active ").await;

    shell.ok(&format!("repo add {url}")).await;
    shell.says("repo list", 0, "Successful").await;
    shell.ok(&format!("repo rm {url}")).await;
    assert_eq!(shell.ok("repo list -o json").await, "[]\n");
    shell.ok(&format!("repocreds add {url} --username ann --password private")).await;
    assert!(!shell.says("repocreds list -o yaml", 0, "ann").await.contains("private"));
    let columns = async |line: &str| shell.ok(line).await.split_whitespace().collect::<Vec<_>>().join(" ");
    shell.write_text("key", "private");
    shell.ok("repocreds add ssh://127.0.0.1/team --ssh-private-key-path key").await;
    assert!(columns("repocreds list").await.contains("ssh://127.0.0.1/team - true false"));
    shell.ok(&format!("repo add {url} --username bob --password private")).await;
    assert!(columns("repo list").await.contains("false false false true Successful"));
    shell.says("cluster list", 0, "in-cluster").await;

    shell.says("account update-password --current-password wrong --new-password long-enough", 20, "").await;
    let password = w.admin_password().await;
    shell.ok(&format!("account update-password --current-password={password} --new-password long-enough")).await;
    shell.says("account get-user-info", 0, "Username: admin").await;
}

async fn core_needs_only_a_kubeconfig(w: &World) {
    w.commit(files!["web/a.yaml" => config_map("a", "1")]).await;
    w.start_with(NEVER, &[]).await;
    let (shell, app) = (Shell::new(w), w.full_name("web"));
    shell.says("app list", 20, "--core").await;
    let core = format!("--core -n {} --kubeconfig {}", w.home, w.user.kubeconfig().display());
    shell.ok(&format!("{core} {}", creation(w, "web"))).await;
    shell.says(&format!("{core} app diff {app}"), 1, "ConfigMap").await;
    shell.ok(&format!("{core} app sync {app} --timeout 60")).await;
    assert_eq!(w.value("a").await, "1");

    let bare = Shell::new(w).with("PATH", "");
    bare.says(&format!("{core} app list"), 0, &app).await;
    bare.says(&format!("{core} app diff {app}"), 20, "install Git").await;

    let template = json!({"metadata": {"name": "{{name}}"}, "spec": w.application("none")["spec"]});
    let spec = json!({"generators": [{"list": {"elements": [{"name": w.full_name("made")}]}}], "template": template});
    let set = json!({"apiVersion": API_VERSION, "kind": "ApplicationSet", "metadata": {"name": "fleet"}, "spec": spec});
    shell.write("set.yaml", &set);
    shell.says(&format!("{core} appset create set.yaml --wait"), 0, "ApplicationSet 'fleet' created").await;
    shell.says(&format!("{core} rollout status fleet"), 0, "no rollout").await;
    shell.says(&format!("{core} appset delete fleet"), 0, "deleted").await;
}
