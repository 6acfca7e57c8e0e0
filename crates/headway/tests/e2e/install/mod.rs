//! `headway install`, and the product with no rights but those that it gives.

pub mod chart;
mod pod;

use std::ffi::OsStr;
use std::path::Path;

use headway_model::yaml;
use headway_sandbox::{User, files};
use serde_json::{Value, json};

use crate::manifests::{Edit, config_map, deployment, namespace};
use crate::sets::{SET, add_set};
use crate::waiting::eventually;
use crate::world::World;

scenarios![
    the_cluster_wide_account_is_enough,
    roles_are_enough_and_nothing_is_asked_of_the_whole_cluster,
    beside_argo_cd_nothing_of_its_changes_until_its_services_are_taken,
];

/// What it printed, or what it complained of.
async fn run(program: impl AsRef<OsStr>, kubeconfig: &Path, words: &[&str]) -> Result<String, String> {
    let mut command = tokio::process::Command::new(program);
    command.args(words).env("KUBECONFIG", kubeconfig).env("NO_PROXY", "127.0.0.1").env("no_proxy", "127.0.0.1");
    let output = command.output().await.unwrap();
    let [printed, complaint] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    if output.status.success() { Ok(printed) } else { Err(complaint) }
}

async fn install(w: &World, words: &[&str]) -> Result<String, String> {
    let words = [&["install"], words, &["--namespace", w.home.as_str()]].concat();
    run(&w.launch.binary, &w.sandbox.admin_kubeconfig(), &words).await
}

fn objects_in(text: &str) -> Vec<Value> {
    yaml::documents(text).map(|document| document.unwrap().value).collect()
}

/// Returns the path of a file with these values, and those that make the API plain HTTP.
fn values(w: &World, values: Value) -> String {
    let file = w.launch.folder.join("values.yaml");
    std::fs::write(&file, values.with(json!({"insecure": true})).to_string()).unwrap();
    file.display().to_string()
}

/// A set's Application from its first sync to its deletion, and the API on the way.
async fn works(w: &World) {
    let password = async || !w.get_in(&w.home, "Secret", "argocd-initial-admin-secret").await.is_null();
    eventually("there is a first password", password).await;
    w.commit(files!["web/web.yaml" => deployment("web", "web:1")]).await;
    let owned = json!({"finalizers": ["resources-finalizer.argocd.argoproj.io"]});
    add_set(w, json!({"spec": {"template": {"metadata": owned}}})).await;
    w.settle("web").await;
    eventually("there are Events", async || !w.events("web").await.is_empty()).await;
    assert!(!w.objects().list("Lease", &w.home).await.unwrap().is_empty());

    let (admin, app) = (w.admin().await, format!("applications/{}", w.full_name("web")));
    let tree = async || admin.get(&format!("{app}/resource-tree")).await.to_string().contains(r#""kind":"Pod""#);
    eventually("the tree has the Pod", tree).await;
    for path in ["clusters", "projects", "settings", &format!("{app}/events"), &format!("{app}/managed-resources")] {
        admin.get(path).await;
    }
    admin.ok("POST repocreds", json!({"url": "https://git.example.com", "username": "u", "password": "p"})).await;

    w.objects().delete(SET, &w.home, "fleet").await.unwrap();
    eventually("the set takes its workload with it", async || !w.exists("Deployment", "web").await).await;
    eventually("the Application is gone", async || w.app("web").await.is_null()).await;
}

fn assert_nothing_was_forbidden(w: &World, account: &User, mark: headway_sandbox::AuditMark) {
    let (allowed, refused): (Vec<_>, Vec<_>) =
        account.requests_since(mark).unwrap().into_iter().partition(|request| request.code != 403);
    assert!(!allowed.is_empty());
    assert_eq!(refused, []);
    assert!(!w.log().to_lowercase().contains("forbidden"));
}

async fn the_cluster_wide_account_is_enough(w: &World) {
    let restricted = json!({"metadata": {"labels": {"pod-security.kubernetes.io/enforce": "restricted"}}});
    w.objects().apply(&namespace(&w.home).with(restricted)).await.unwrap();
    let values = values(w, json!({"sidecars": [{"name": "plugin", "image": "plugin:1"}]}));
    install(w, &["--apply", "--replicas", "2", "--values", &values]).await.unwrap();
    let ready = async || w.get_in(&w.home, "Deployment", "headway").await["status"]["readyReplicas"] == 2;
    eventually("the Pods are admitted", ready).await;

    let (account, mark) = (w.sandbox.service_account(&w.home, "headway").await.unwrap(), w.audit_mark());
    pod::start(w, &account).await;
    works(w).await;
    assert_nothing_was_forbidden(w, &account, mark);
}

async fn roles_are_enough_and_nothing_is_asked_of_the_whole_cluster(w: &World) {
    let printed = install(w, &["--namespaced", "--deploy-to", &w.namespace, "-f", &values(w, json!({}))]).await;
    for object in objects_in(&printed.unwrap()) {
        assert!(object["metadata"]["namespace"].is_string(), "{object}");
        w.objects().apply(&object).await.unwrap();
    }
    let (account, mark) = (w.sandbox.service_account(&w.home, "headway").await.unwrap(), w.audit_mark());
    pod::start(w, &account).await;

    let group = format!("{}.example.com", w.namespace);
    let version =
        json!({"name": "v1", "served": true, "storage": true, "schema": {"openAPIV3Schema": {"type": "object"}}});
    w.apply(json!({
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": {"name": format!("lates.{group}")},
        "spec": {"group": group, "scope": "Namespaced", "names": {"kind": "Late", "plural": "lates"}, "versions": [version]},
    }))
    .await;
    let other = w.add_repo("other").await;
    let late = json!({"apiVersion": format!("{group}/v1"), "kind": "Late", "metadata": {"name": "late"}});
    let files =
        files!["late/a.yaml" => late, "astray/a.yaml" => config_map("a", "1"), "wide/a.yaml" => namespace("wide")];
    other.commit(files).await.unwrap();
    for (name, destination) in [("late", w.namespace.as_str()), ("astray", "default"), ("wide", w.namespace.as_str())] {
        let spec = json!({"source": {"repoURL": other.url()}, "destination": {"namespace": destination}});
        w.add_app_with(name, json!({"spec": spec})).await;
    }

    works(w).await;
    for (name, words) in [("astray", "add default to --managed-namespaces"), ("wide", "for some namespaces only")] {
        eventually(&format!("{name} says why not"), async || w.conditions(name).await.contains(words)).await;
    }
    w.settle("late").await;
    assert_nothing_was_forbidden(w, &account, mark);
}

async fn beside_argo_cd_nothing_of_its_changes_until_its_services_are_taken(w: &World) {
    const NAME: &str = "app.kubernetes.io/name";
    let metadata = |name| json!({"name": name, "namespace": w.home, "labels": {"app.kubernetes.io/part-of": "argocd"}});
    let mut theirs = Vec::new();
    for (name, pods, port) in [
        ("argocd-server", "argocd-server", "https"),
        ("argocd-metrics", "argocd-application-controller", "metrics"),
        ("argocd-repo-server", "argocd-repo-server", "metrics"),
    ] {
        let ports = json!([{"name": port, "port": 443, "targetPort": "theirs"}]);
        let spec = json!({"selector": {NAME: pods, "app.kubernetes.io/instance": "argo"}, "ports": ports});
        theirs.push(
            w.apply(json!({"apiVersion": "v1", "kind": "Service", "metadata": metadata(name), "spec": spec})).await,
        );
    }
    let dex = json!({"podSelector": {"matchLabels": {NAME: "argocd-dex-server"}}});
    let policy = json!({"apiVersion": "networking.k8s.io/v1", "kind": "NetworkPolicy", "metadata": metadata("dex")});
    w.apply(policy.with(json!({"spec": dex}))).await;
    let get = async |kind: &str, name: &str| w.get_in(&w.home, kind, name).await;
    let services = async || {
        let mut live = Vec::new();
        for service in &theirs {
            live.push(get("Service", service["metadata"]["name"].as_str().unwrap()).await);
        }
        live
    };

    assert!(install(w, &["take-services"]).await.unwrap_err().contains("no ready Pod"));
    let clashing = values(w, json!({"service": {"argocdNames": true}}));
    assert!(install(w, &["--apply", "-f", &clashing]).await.unwrap_err().contains("nothing was changed"));
    assert!(get("ServiceAccount", "headway").await.is_null());
    let crd = get("CustomResourceDefinition", "applications.argoproj.io").await;
    install(w, &["--apply", "--replicas", "2"]).await.unwrap();
    assert!(get("CustomResourceDefinition", "applications.argoproj.io").await == crd);
    assert_eq!(services().await, theirs);

    eventually("a Pod is ready", async || install(w, &["take-services"]).await.is_ok()).await;
    install(w, &["take-services"]).await.unwrap();
    let taken = services().await;
    for (service, port) in taken.iter().zip([8080, 8082]) {
        assert_eq!(service["spec"]["selector"], json!({NAME: "headway"}));
        assert_eq!(service["spec"]["ports"][0]["targetPort"], port);
    }
    assert_eq!(taken[2], theirs[2]);
    assert_eq!(get("NetworkPolicy", "headway-dex").await["spec"]["podSelector"], dex["podSelector"]);
    install(w, &["return-services"]).await.unwrap();
    for (service, former) in services().await.iter().zip(&theirs) {
        assert_eq!((&service["spec"], &service["metadata"]["annotations"]), (&former["spec"], &Value::Null));
    }

    let binding = format!("headway-deploy-{}", w.home);
    assert!(!get("ClusterRoleBinding", &binding).await.is_null());
    install(w, &["--apply", "--namespaced"]).await.unwrap();
    assert!(get("ClusterRoleBinding", &binding).await.is_null());
    assert!(get("PodDisruptionBudget", "headway").await.is_null());
}
