//! The Helm chart.

use headway_sandbox::Sandbox;
use serde_json::{Value, json};

use super::{objects_in, run};
use crate::world::rendering_programs;

scenarios![standalone: helm_and_install_agree_and_an_empty_cluster_keeps_its_crds];

const CHART: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../charts/headway");
const CRD: &str = "CustomResourceDefinition";

fn every_option() -> Value {
    let on = json!({"enabled": true});
    json!({
        "image": "images.example.com/headway:1",
        "imagePullSecrets": [{"name": "pull"}],
        "replicas": 3,
        "namespaced": true,
        "namespaces": ["default", "cd"],
        "serviceAccount": {"annotations": {"role": "a"}},
        "service": {"type": "NodePort", "annotations": {"a": "b"}, "argocdNames": true},
        "ingress": {"enabled": true, "className": "edge", "host": "cd.example.com", "tlsSecret": "tls"},
        "metrics": {"serviceMonitor": {"enabled": true, "labels": {"release": "p"}}, "alerts": on, "dashboard": on},
        "dataVolume": {"emptyDir": {"sizeLimit": "1Gi"}},
        "podSecurityContext": {"runAsUser": null},
        "podLabels": {"team": "a"},
        "podAnnotations": {"a": "1"},
        "tolerations": [{"operator": "Exists"}],
        "priorityClassName": "high",
        "extraArgs": ["--log-level=debug"],
        "extraEnv": [{"name": "A", "value": "no"}],
        "extraEnvFrom": [{"secretRef": {"name": "cloud"}}],
        "extraVolumes": [{"name": "more", "emptyDir": {}}],
        "extraVolumeMounts": [{"name": "more", "mountPath": "/more"}],
        "initContainers": [{"name": "first", "image": "first:1", "securityContext": {"runAsUser": 1}}],
        "sidecars": [{"name": "plugin", "image": "plugin:1"}],
    })
}

async fn helm_and_install_agree_and_an_empty_cluster_keeps_its_crds() {
    let ([helm, _], sandbox) = (rendering_programs().await, Sandbox::start(&[]).await.unwrap());
    let (kubeconfig, file) = (sandbox.admin_kubeconfig(), sandbox.folder().join("values.yaml"));
    let (home, values) =
        (format!("--repository-config={}", sandbox.folder().join("none").display()), file.to_str().unwrap());
    let helm =
        async |words: &[&str]| run(&helm, &kubeconfig, &[words, &["-n", "cd", home.as_str()]].concat()).await.unwrap();
    let install = async |words: &[&str]| {
        run(env!("CARGO_BIN_EXE_headway"), &kubeconfig, &[&["install", "-n", "cd"], words].concat()).await.unwrap()
    };
    let sorted = |text: &str| {
        let mut objects = objects_in(text);
        objects.sort_by_key(|object| format!("{} {}", object["kind"], object["metadata"]));
        objects
    };
    for given in [json!({}), every_option()] {
        std::fs::write(&file, given.to_string()).unwrap();
        helm(&["lint", "--strict", CHART, "-f", values]).await;
        let theirs = helm(&["template", CHART, "-f", values, "--set", "crds.install=false"]).await;
        let ours =
            install(&["--existing", "-f", values]).await.replace("managed-by: headway-install", "managed-by: Helm");
        assert_eq!(sorted(&ours), sorted(&theirs));
    }

    let objects = sandbox.objects();
    helm(&["install", "headway", CHART, "--create-namespace"]).await;
    assert!(objects.get("Deployment", "cd", "headway").await.unwrap().is_some());
    helm(&["upgrade", "headway", CHART, "--set", "replicas=2"]).await;
    helm(&["uninstall", "headway"]).await;
    assert!(objects.get("Deployment", "cd", "headway").await.unwrap().is_none());
    let kept = objects.list(CRD, "").await.unwrap();
    assert_eq!(kept.iter().filter(|crd| crd["metadata"]["deletionTimestamp"].is_null()).count(), 3);

    objects.delete(CRD, "", "appprojects.argoproj.io").await.unwrap();
    crate::waiting::eventually("the CRD is gone", async || objects.list(CRD, "").await.unwrap().len() == 2).await;
    let printed = objects_in(&install(&["--kubeconfig", kubeconfig.to_str().unwrap()]).await);
    assert_eq!([&printed[0]["metadata"]["name"], &printed[1]["kind"]], ["appprojects.argoproj.io", "ServiceAccount"]);
    let report = install(&["--apply"]).await;
    assert!(report.contains("appprojects.argoproj.io created"), "{report}");
    assert!(report.contains("applications.argoproj.io exists"), "{report}");
}
