use headway_sandbox::{AuditedRequest, Sandbox, User};
use k8s_openapi::api::core::v1::{ConfigMap, Pod};
use kube::api::{LogParams, ObjectMeta, PostParams};
use kube::config::{KubeConfigOptions, Kubeconfig};
use serde_json::{Value, json};

use crate::eventually;

const NAMESPACE: &str = "default";

/// One test, since a control plane takes seconds to start.
#[tokio::test(flavor = "multi_thread")]
async fn the_sandbox_behaves_like_a_cluster() {
    let cluster = Cluster(Sandbox::start(&[widget_crd()]).await.unwrap());
    tokio::join!(
        workloads_become_ready_and_roll(&cluster),
        a_held_image_stays_pending_until_released(&cluster),
        jobs_end_as_their_image_says(&cluster),
        a_pod_has_a_log(&cluster),
        services_and_ingresses_get_addresses(&cluster),
        claims_are_bound_and_protected(&cluster),
        the_garbage_collector_knows_extra_kinds(&cluster),
        each_user_is_audited_apart(&cluster),
        webhooks_fail_without_dialling_a_made_up_address(&cluster),
    );
    let folder = cluster.0.folder().to_owned();
    drop(cluster);
    assert!(!folder.exists());
}

async fn workloads_become_ready_and_roll(cluster: &Cluster) {
    cluster.apply(workload("DaemonSet", "agent", "agent:1")).await;
    cluster.expect("DaemonSet", "agent", "/status/numberAvailable", json!(1)).await;

    // A StatefulSet rolls only if its deleted Pod goes away.
    for image in ["db:1", "db:2"] {
        cluster.apply(workload("StatefulSet", "db", image)).await;
        cluster.expect("Pod", "db-0", "/status/containerStatuses/0/image", json!(image)).await;
        cluster.expect("StatefulSet", "db", "/status/readyReplicas", json!(1)).await;
    }
}

async fn a_held_image_stays_pending_until_released(cluster: &Cluster) {
    cluster.0.node().hold(NAMESPACE, "slow:1");
    cluster.apply(workload("StatefulSet", "slow", "slow:1")).await;
    let waiting = "/status/containerStatuses/0/state/waiting/reason";
    cluster.expect("Pod", "slow-0", waiting, json!("ContainerCreating")).await;
    cluster.expect("Pod", "slow-0", "/status/phase", json!("Pending")).await;

    cluster.0.node().release(NAMESPACE, "slow:1");
    cluster.expect("Pod", "slow-0", "/status/containerStatuses/0/ready", json!(true)).await;
    cluster.expect("Pod", "slow-0", waiting, Value::Null).await;
}

async fn jobs_end_as_their_image_says(cluster: &Cluster) {
    for (name, image, count) in [("good", "job:1", "/status/succeeded"), ("bad", "job:fails", "/status/failed")] {
        let pod = json!({"restartPolicy": "Never", "containers": [{"name": "main", "image": image}]});
        cluster.apply(object("batch/v1", "Job", name, json!({"backoffLimit": 0, "template": {"spec": pod}}))).await;
        cluster.expect("Job", name, count, json!(1)).await;
    }
}

async fn a_pod_has_a_log(cluster: &Cluster) {
    let container = json!({"name": "main", "image": "job:fails", "args": ["no such table"]});
    cluster.apply(object("v1", "Pod", "talker", json!({"restartPolicy": "Never", "containers": [container]}))).await;
    cluster.expect("Pod", "talker", "/status/phase", json!("Failed")).await;
    let pods = kube::Api::<Pod>::namespaced(cluster.0.objects().client(), NAMESPACE);
    let log = pods.logs("talker", &LogParams { tail_lines: Some(2), ..LogParams::default() }).await.unwrap();
    assert_eq!(log, "no such table\nmain: exit code 1\n");
}

async fn services_and_ingresses_get_addresses(cluster: &Cluster) {
    let service = json!({"type": "LoadBalancer", "selector": {"app": "web"}, "ports": [{"port": 80}]});
    let ingress = json!({"defaultBackend": {"service": {"name": "web", "port": {"number": 80}}}});
    cluster.apply(workload("Deployment", "web", "web:1")).await;
    cluster.apply(object("v1", "Service", "web", service)).await;
    cluster.apply(object("networking.k8s.io/v1", "Ingress", "web", ingress)).await;

    cluster.expect("Deployment", "web", "/status/availableReplicas", json!(1)).await;
    cluster.expect("Endpoints", "web", "/subsets/0/addresses/0/nodeName", json!("simulated")).await;
    for kind in ["Service", "Ingress"] {
        cluster.expect(kind, "web", "/status/loadBalancer/ingress/0/ip", json!("192.0.2.1")).await;
    }
}

async fn claims_are_bound_and_protected(cluster: &Cluster) {
    const CLAIM: &str = "PersistentVolumeClaim";
    let claim = json!({"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Gi"}}});
    let pod = json!({
        "containers": [{"name": "main", "image": "user:1"}],
        "volumes": [{"name": "data", "persistentVolumeClaim": {"claimName": "data"}}],
    });
    cluster.apply(object("v1", CLAIM, "data", claim)).await;
    cluster.apply(object("v1", "Pod", "user", pod)).await;
    cluster.expect(CLAIM, "data", "/status/phase", json!("Bound")).await;
    cluster.expect("Pod", "user", "/status/phase", json!("Running")).await;

    cluster.delete(CLAIM, "data").await;
    cluster.expect(CLAIM, "data", "/metadata/finalizers/0", json!("kubernetes.io/pvc-protection")).await;
    cluster.delete("Pod", "user").await;
    cluster.expect(CLAIM, "data", "", Value::Null).await;
}

async fn the_garbage_collector_knows_extra_kinds(cluster: &Cluster) {
    let owner = cluster.apply(object("example.test/v1", "Widget", "owner", json!({}))).await;
    let mut owned = object("example.test/v1", "Widget", "owned", json!({}));
    owned["metadata"]["ownerReferences"] =
        json!([{"apiVersion": "example.test/v1", "kind": "Widget", "name": "owner", "uid": owner["metadata"]["uid"]}]);
    cluster.apply(owned).await;
    cluster.delete("Widget", "owner").await;
    cluster.expect("Widget", "owned", "", Value::Null).await;
}

async fn each_user_is_audited_apart(cluster: &Cluster) {
    async fn create(user: &User, name: &str, dry_run: bool) {
        let kubeconfig = Kubeconfig::read_from(user.kubeconfig()).unwrap();
        let mut config = kube::Config::from_custom_kubeconfig(kubeconfig, &KubeConfigOptions::default()).await.unwrap();
        config.proxy_url = None;
        let metadata = ObjectMeta { name: Some(name.into()), ..ObjectMeta::default() };
        kube::Api::namespaced(config.try_into().unwrap(), NAMESPACE)
            .create(&PostParams { dry_run, field_manager: None }, &ConfigMap { metadata, ..ConfigMap::default() })
            .await
            .unwrap();
    }
    let names = |requests: Vec<AuditedRequest>| requests.into_iter().map(|request| request.name).collect::<Vec<_>>();
    let (watched, other) = (cluster.0.add_user("watched").await.unwrap(), cluster.0.add_user("other").await.unwrap());

    create(&watched, "before", false).await;
    let mark = watched.mark();
    create(&other, "foreign", false).await;
    create(&watched, "tried", true).await;
    create(&watched, "written", false).await;

    eventually("both are logged", async || watched.requests_since(mark).unwrap().len() >= 2).await;
    assert_eq!(names(watched.writes_since(mark).unwrap()), ["written"]);
    assert_eq!(names(watched.dry_runs_since(mark).unwrap()), ["tried"]);
}

async fn webhooks_fail_without_dialling_a_made_up_address(cluster: &Cluster) {
    // It leads to loopback, so nothing would leave the machine even if the call were made.
    let service = json!({"type": "ExternalName", "externalName": "localhost"});
    cluster.apply(object("v1", "Service", "hook", service)).await;
    let unused = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let port = unused.local_addr().unwrap().port();
    let webhook = json!({
        "apiVersion": "admissionregistration.k8s.io/v1",
        "kind": "ValidatingWebhookConfiguration",
        "metadata": {"name": "hook"},
        "webhooks": [{
            "name": "hook.example.test", "admissionReviewVersions": ["v1"], "sideEffects": "None",
            "clientConfig": {"service": {"namespace": NAMESPACE, "name": "hook", "port": port}},
            "rules": [{"apiGroups": [""], "apiVersions": ["v1"], "operations": ["*"], "resources": ["limitranges"]}],
        }],
    });
    cluster.apply(webhook).await;
    eventually("the simulated node refuses the call", async || {
        let outcome = cluster.0.objects().apply(&object("v1", "LimitRange", "guarded", json!({}))).await;
        outcome.is_err_and(|error| error.to_string().contains("No container runs in the sandbox"))
    })
    .await;
}

struct Cluster(Sandbox);

impl Cluster {
    async fn apply(&self, object: Value) -> Value {
        self.0.objects().apply(&object).await.unwrap()
    }

    async fn delete(&self, kind: &str, name: &str) {
        self.0.objects().delete(kind, NAMESPACE, name).await.unwrap();
    }

    /// Null stands for what is absent.
    async fn expect(&self, kind: &str, name: &str, pointer: &str, expected: Value) {
        eventually(&format!("{kind} {name} has {expected} at {pointer:?}"), async || {
            let object = self.0.objects().get(kind, NAMESPACE, name).await.unwrap().unwrap_or_default();
            *object.pointer(pointer).unwrap_or(&Value::Null) == expected
        })
        .await;
    }
}

fn object(api_version: &str, kind: &str, name: &str, spec: Value) -> Value {
    json!({"apiVersion": api_version, "kind": kind, "metadata": {"name": name, "namespace": NAMESPACE}, "spec": spec})
}

fn workload(kind: &str, name: &str, image: &str) -> Value {
    let pod =
        json!({"metadata": {"labels": {"app": name}}, "spec": {"containers": [{"name": "main", "image": image}]}});
    object("apps/v1", kind, name, json!({"selector": {"matchLabels": {"app": name}}, "template": pod}))
}

fn widget_crd() -> Value {
    let schema = json!({"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": true}});
    let spec = json!({
        "group": "example.test", "scope": "Namespaced", "names": {"kind": "Widget", "plural": "widgets"},
        "versions": [{"name": "v1", "served": true, "storage": true, "schema": schema}],
    });
    json!({
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": {"name": "widgets.example.test"},
        "spec": spec,
    })
}
