use headway_model::settings::Settings;
use headway_model::{GroupKind, ObjectKey};
use serde_json::{Value, json};

use super::*;

fn workload(name: &str, labels: &Value, container: &Value) -> Value {
    json!({"metadata": {"name": name, "labels": labels}, "spec": {"template": {"spec": {"containers": [container]}}}})
}

fn labels(name: &str, component: &str) -> Value {
    json!({
        "app.kubernetes.io/name": name, "app.kubernetes.io/component": component, "app.kubernetes.io/part-of": "argocd",
    })
}

#[test]
fn workloads_are_known_by_their_program_their_labels_or_their_name() {
    use Part::{ApplicationController, Dex, Redis, RepoServer, Server, SetController};

    let (none, runs) = (Value::Null, |words: &[&str]| json!({"args": words}));
    let cases = [
        ("x", &none, runs(&["/usr/local/bin/argocd-application-controller"]), Some(ApplicationController)),
        ("x", &none, runs(&["sh", "-c", "entrypoint.sh argocd-repo-server --redis r"]), Some(RepoServer)),
        ("cd-argo-cd-application-controller", &none, runs(&[]), Some(ApplicationController)),
        ("cut-shor", &labels("cd-controller", "application-controller"), runs(&[]), Some(ApplicationController)),
        ("gitops-applicationset-controller", &labels("", "controller"), runs(&[]), Some(SetController)),
        ("gitops-server", &labels("gitops-server", "server"), runs(&[]), Some(Server)),
        ("argocd-dex-server", &labels("argocd-dex-server", "dex-server"), runs(&[]), Some(Dex)),
        ("argocd-redis-ha-server", &none, runs(&["redis-server"]), Some(Redis)),
        ("webhook-server", &labels("webhook-server", ""), runs(&["proxy", "argocd-server"]), None),
        ("kubeflow-application-controller", &none, runs(&[]), None),
        ("argocd-image-updater", &labels("argocd-image-updater", "controller"), runs(&[]), None),
        ("argocd-server", &labels("argocd-server", "server"), json!({"image": "r.example/headway:1"}), None),
    ];
    for (name, labels, container, expected) in cases {
        let found = Part::of(&GroupKind::new("apps", "Deployment"), &workload(name, labels, &container));
        assert_eq!(found, expected, "{name} {container}");
    }
}

#[test]
fn a_service_is_argo_cds_until_it_is_declared_to_lead_to_headway() {
    let part = |name: &str, selected: &str| {
        let service = json!({"metadata": {"name": name}, "spec": {"selector": {"app.kubernetes.io/name": selected}}});
        Part::of(&GroupKind::new("", "Service"), &service)
    };
    assert_eq!(part("ui", "argocd-server"), Some(Part::Server));
    assert_eq!(part("argocd-metrics", ""), Some(Part::ApplicationController));
    assert_eq!([part("argocd-server", "headway"), part("web", "web")], [None, None]);
}

#[test]
fn a_controller_runs_until_it_is_not_wanted_and_its_last_pod_has_ended() {
    let runs = |group: &str, kind: &str, mut object: Value| {
        object["metadata"]["name"] = "argocd-application-controller".into();
        running_part(&GroupKind::new(group, kind), &object).is_some()
    };
    assert!(runs("apps", "StatefulSet", json!({})));
    assert!(runs("apps", "Deployment", json!({"spec": {"replicas": 0}, "status": {"replicas": 1}})));
    assert!(!runs("apps", "StatefulSet", json!({"spec": {"replicas": 0}, "status": {"replicas": 0}})));
    assert!(runs("", "Pod", json!({"metadata": {"deletionTimestamp": "2026-01-01T00:00:00Z"}})));
    assert!(!runs("", "Pod", json!({"status": {"phase": "Failed"}})));
}

#[test]
fn each_controller_holds_back_only_its_own_work() {
    let key = |name| ObjectKey::new(GroupKind::new("apps", "Deployment"), "argocd", name);
    let mut running = Running([(key("sets"), Part::SetController)].into());
    assert_eq!((running.standby(), running.holds_notifications()), (None, None));
    assert!(running.holds_sets().unwrap().ends_with("the Deployment sets is scaled to 0"));
    running.0.insert(key("apps"), Part::ApplicationController);
    assert_eq!(running.reasons(), [running.standby().unwrap()]);
}

#[test]
fn only_our_own_installation_is_spared() {
    let is_spared = |server: &str, namespace: &str, (group, kind, object): &(&str, &str, Value)| {
        let key = ObjectKey::new(GroupKind::new(group, kind), namespace, object["metadata"]["name"].as_str().unwrap());
        Home::new(&Settings::default(), "argocd", server).spares(&key, Protection::of(&key, object)).is_some()
    };
    let secret = |annotations: Value| {
        let labels = json!({"argocd.argoproj.io/secret-type": "cluster"});
        json!({"metadata": {"name": "east", "labels": labels, "annotations": annotations}})
    };
    let (here, none) = ("https://kubernetes.default.svc", Value::Null);
    for case in [
        ("apps", "Deployment", workload("argocd-server", &none, &none)),
        ("", "ServiceAccount", workload("headway", &json!({"app.kubernetes.io/name": "headway"}), &none)),
        ("rbac.authorization.k8s.io", "Role", workload("argocd-application-controller", &none, &none)),
        ("argoproj.io", "ArgoCD", workload("gitops", &none, &none)),
        ("", "Secret", secret(Value::Null)),
    ] {
        assert!(is_spared(here, "argocd", &case) && is_spared(&format!("{here}:443"), "argocd", &case), "{case:?}");
        assert!(!is_spared(here, "team", &case) && !is_spared("https://east.example", "argocd", &case), "{case:?}");
    }
    assert!(!is_spared(here, "argocd", &("", "Secret", secret(json!({"headway/prunable": "true"})))));
    assert!(!is_spared(here, "argocd", &("apps", "Deployment", workload("argocd-dex-server", &none, &none))));
}
