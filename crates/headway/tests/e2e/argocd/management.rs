//! The commands for logins, accounts, projects, repositories, clusters and trust.

use headway_model::names::IN_CLUSTER_SERVER;
use headway_sandbox::files;
use serde_json::{Value, json};

use super::{Session, Way, squeezed};
use crate::command_line::Shell;
use crate::manifests::config_map;
use crate::signatures::Signer;
use crate::world::World;

const HOST_KEY: &str = "git.test ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAINXwe1Ze1cewZnRDyaqJFz3eCWgXdqrPFoeQW7yFNkHy\n";

pub(super) async fn run(w: &World, way: Way) {
    let Some(session) = Session::begin(w, way).await else { return };
    let argocd = &session.argocd;
    argocd.says("version --short", 0, "argocd-server: v3.5.1+headway").await;
    projects(w, argocd).await;
    repositories(w, argocd).await;
    clusters(w, argocd).await;
    trust(argocd).await;
    accounts(w, argocd, &session.address).await;
}

async fn projects(w: &World, argocd: &Shell<'_>) {
    w.commit(files!["web/a.yaml" => config_map("a", "1")]).await;
    let app = w.full_name("web");
    argocd.ok(&format!("proj create team -s {}", w.repo.url())).await;
    argocd.ok(&format!("proj add-destination team {IN_CLUSTER_SERVER} {}", w.namespace)).await;
    w.add_app_with("web", json!({"spec": {"project": "team", "syncPolicy": null}})).await;
    argocd.ok("proj role create team ci").await;
    argocd.ok("proj role add-policy team ci -a get -o *").await;
    let token = argocd.ok("proj role create-token team ci -t -i first -e 1d").await;
    let as_role = format!("--auth-token {}", token.trim());
    argocd.says(&format!("app list {as_role}"), 0, &app).await;
    argocd.says(&format!("app sync {app} {as_role}"), 20, "PermissionDenied").await;
    let issued = argocd.ok("proj role list-tokens team ci --unixtime").await;
    let issued_at = issued.split_whitespace().skip_while(|word| *word != "first").nth(1).unwrap();
    argocd.ok(&format!("proj role delete-token team ci {issued_at}")).await;
    argocd.says(&format!("app list {as_role}"), 20, "Unauthenticated").await;

    // Tabs keep the schedule one word.
    argocd.ok("proj windows add team -k deny --schedule 0\t*\t*\t*\t* --duration 2h --applications *").await;
    argocd.says("proj windows list team", 0, " Active ").await;
    argocd.says(&format!("app get {app}"), 0, "Sync Denied").await;
    argocd.says("proj get team", 0, w.repo.url()).await;
    assert_eq!(argocd.ok("proj list -o name").await, "default\nteam\n");
    argocd.says("proj delete team", 20, "referenced by 1").await;
}

async fn repositories(w: &World, argocd: &Shell<'_>) {
    let url = w.repo.url();
    argocd.says(&format!("repocreds add {url} --username ann --password private"), 0, "added").await;
    assert!(!argocd.says("repocreds list -o yaml", 0, "username: ann").await.contains("private"));
    argocd.says(&format!("repo add {url} --name shop"), 0, "added").await;
    assert!(
        squeezed(&argocd.ok("repo list").await)
            .contains(&format!("git shop {url} false false false inherited Successful"))
    );
    argocd.says(&format!("repo get {url} --refresh hard"), 0, "Successful").await;
    argocd.says(&format!("repo rm {url}"), 0, "removed").await;
    argocd.says(&format!("repocreds rm {url}"), 0, "removed").await;
    assert_eq!(argocd.ok("repo list -o url").await, "");
}

async fn clusters(w: &World, argocd: &Shell<'_>) {
    // No controller of the sandbox issues a token for the service account that the client would make by default.
    let kubeconfig = w.sandbox.admin_kubeconfig();
    let known: Value = serde_json::from_slice(&std::fs::read(&kubeconfig).unwrap()).unwrap();
    let (context, token) = (known["contexts"][0]["name"].as_str().unwrap(), &known["users"][0]["user"]["token"]);
    let credential =
        json!({"apiVersion": "client.authentication.k8s.io/v1", "kind": "ExecCredential", "status": {"token": token}});
    argocd.write("credential", &credential);
    let (file, version) = (argocd.path("credential"), credential["apiVersion"].as_str().unwrap());
    let exec =
        format!("--exec-command cat --exec-command-args {} --exec-command-api-version {version}", file.display());
    argocd
        .says(&format!("cluster add {context} --name far --kubeconfig {} {exec}", kubeconfig.display()), 0, "added")
        .await;
    argocd.says("cluster set far --label env=prod", 0, "updated").await;
    let far: Value = serde_json::from_str(&argocd.ok("cluster get far -o json").await).unwrap();
    assert_eq!([&far["labels"]["env"], &far["info"]["connectionState"]["status"]], ["prod", "Successful"]);
    argocd.says("cluster rotate-auth far", 20, "does not use the token of a service account").await;
    // The client goes on to clean up in the context of that name, and finds none.
    argocd.says(&format!("cluster rm {} --yes", far["server"].as_str().unwrap()), 20, "removed").await;
    assert_eq!(argocd.ok("cluster list -o server").await, format!("{IN_CLUSTER_SERVER}\n"));
}

async fn trust(argocd: &Shell<'_>) {
    argocd.write_text("hosts", HOST_KEY);
    argocd.says("cert add-ssh --batch --from hosts", 0, "created 1 SSH").await;
    argocd.write_text("tls", &rcgen::generate_simple_self_signed(["git.test".to_owned()]).unwrap().cert.pem());
    argocd.says("cert add-tls git.test --from tls", 0, "PEM certificates").await;
    let listed = squeezed(&argocd.ok("cert list").await);
    assert!(listed.contains("git.test ssh ssh-ed25519 SHA256:ERiL") && listed.contains("git.test https"), "{listed}");
    argocd.says("cert rm git.test", 0, "Removed cert for 'git.test' of type 'https'").await;

    let signer = Signer::new().await;
    argocd.write_text("key", &signer.gpg(&["--export", "--armor"]).await);
    argocd.says("gpg add --from key", 0, "Created 1 key").await;
    argocd.says("gpg list", 0, "signer@headway.invalid").await;
    argocd.says(&format!("gpg rm {}", signer.id()), 0, "Deleted key").await;
}

async fn accounts(w: &World, argocd: &Shell<'_>, address: &str) {
    assert!(squeezed(&argocd.ok("account list").await).contains("robot true apiKey"));
    let token = argocd.ok("account generate-token -a robot --id first -e 1h").await;
    argocd.says(&format!("account get-user-info --auth-token {}", token.trim()), 0, "Username: robot").await;
    assert_eq!(argocd.ok(&format!("account can-i sync applications */* --auth-token {}", token.trim())).await, "no\n");
    argocd.ok("account delete-token -a robot first").await;
    argocd.says("account get -a robot", 0, "NONE").await;

    let change =
        format!("account update-password --current-password={} --new-password long-enough", w.admin_password().await);
    argocd.says(&change, 0, "Password updated").await;
    argocd.says("relogin --password wrong", 20, "Unauthenticated").await;
    argocd.says("relogin --password long-enough", 0, "updated").await;
    let token = argocd.read("config")["users"][0]["auth-token"].as_str().unwrap().to_owned();
    // An older one only forgets the token.
    if super::is_recent(argocd).await {
        argocd.says(&format!("logout {address}"), 0, "token successfully invalidated").await;
        argocd.says(&format!("app list --auth-token {token}"), 20, "Unauthenticated").await;
    }
}
