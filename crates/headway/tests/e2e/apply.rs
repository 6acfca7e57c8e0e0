//! How objects are compared and written, and how those of other tools are taken over.

use headway_sandbox::files;
use serde_json::{Value, json};

use crate::manifests::{Edit, config_map, deployment};
use crate::waiting::{consistently, eventually, seconds};
use crate::world::World;

scenarios![
    what_the_server_normalises_is_not_drift,
    fields_that_leave_git_go_and_those_of_others_stay,
    a_switch_to_server_side_apply_still_removes_fields,
    an_object_may_outgrow_the_annotation_and_shrink_again,
    what_argo_cd_or_kubectl_deployed_is_taken_over_without_a_write,
    what_argo_cd_has_replaced_is_taken_over_and_loses_what_leaves_git,
    the_tracking_settings_are_read_live,
    a_refused_secret_is_reported_without_its_values,
];

const LAST_APPLIED: &str = "kubectl.kubernetes.io/last-applied-configuration";
const TRACKING_ID: &str = "argocd.argoproj.io/tracking-id";

const NORMALISED: &str = "
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: web, creationTimestamp: null, annotations: null}
spec:
  selector: {matchLabels: {app: web}}
  volumeClaimTemplates:
  - metadata: {name: data}
    spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1024Mi}}}
  template:
    metadata: {labels: {app: web}}
    spec:
      hostNetwork: no
      tolerations: []
      volumes: [{name: v, secret: {secretName: s, defaultMode: 0644}}]
      containers:
      - {name: main, image: 'web:1', noSuchField: 1, env: [{name: EMPTY, value: ''}], resources: {limits: {cpu: 0.5}}}
status: {}
---
{apiVersion: v1, kind: Secret, metadata: {name: s}, stringData: {password: swordfish}}
";

async fn what_the_server_normalises_is_not_drift(w: &World) {
    w.commit(files!["web/web.yaml" => NORMALISED]).await;
    w.start().await;
    w.add_app("web").await;
    let status = w.settle("web").await;
    assert!(status["operationState"].to_string().contains("noSuchField"));

    // A new process has not seen what the server made of these.
    w.restart().await;
    let mark = w.audit_mark();
    w.refresh("web").await;
    assert_eq!(w.status("web").await["operationState"], status["operationState"]);
    assert_eq!(w.state("web").await, ["Synced", "Healthy"]);
    assert!(w.writes_since(mark).iter().all(|write| write.contains("/applications/")));
}

async fn fields_that_leave_git_go_and_those_of_others_stay(w: &World) {
    let with_env = |env: Value| {
        let containers = json!([{"name": "main", "image": "web:1", "env": env}]);
        deployment("web", "web:1")
            .with(json!({"spec": {"replicas": null, "template": {"spec": {"containers": containers}}}}))
    };
    w.commit(files!["web/web.yaml" => with_env(json!([{"name": "A", "value": "1"}, {"name": "B", "value": "1"}]))])
        .await;
    w.start().await;
    w.add_app("web").await;
    w.settle("web").await;
    w.patch("Deployment", "web", json!({"spec": {"replicas": 2}})).await;

    let recreated =
        with_env(json!([{"name": "B", "value": "2"}])).with(json!({"spec": {"strategy": {"type": "Recreate"}}}));
    let commit = w.commit(files!["web/web.yaml" => recreated]).await;
    w.settle_at("web", &commit).await;
    let spec = &w.get("Deployment", "web").await["spec"];
    assert_eq!(spec["template"]["spec"]["containers"][0]["env"], json!([{"name": "B", "value": "2"}]));
    assert_eq!([&spec["replicas"], &spec["strategy"]], [&json!(2), &json!({"type": "Recreate"})]);
}

fn with_keys(keys: &[&str]) -> Value {
    config_map("a", "1").with(json!({"data": keys.iter().map(|key| (*key, "x")).collect::<Value>()}))
}

async fn a_switch_to_server_side_apply_still_removes_fields(w: &World) {
    w.commit(files!["web/a.yaml" => with_keys(&["one", "two"])]).await;
    w.start().await;
    w.add_app("web").await;
    w.settle("web").await;
    w.patch("ConfigMap", "a", json!({"data": {"foreign": "kept"}})).await;
    w.patch_app("web", json!({"spec": {"syncPolicy": {"syncOptions": ["ServerSideApply=true"]}}})).await;

    for keys in [&["one"][..], &[]] {
        let commit = w.commit(files!["web/a.yaml" => with_keys(keys)]).await;
        w.settle_at("web", &commit).await;
        let live = w.get("ConfigMap", "a").await;
        assert_eq!(live["data"], with_keys(keys)["data"].clone().with(json!({"foreign": "kept"})));
        assert_eq!(live["metadata"]["annotations"][LAST_APPLIED], Value::Null);
    }
}

async fn an_object_may_outgrow_the_annotation_and_shrink_again(w: &World) {
    w.commit(files!["web/a.yaml" => with_keys(&["small"])]).await;
    w.start().await;
    w.add_app("web").await;
    w.settle("web").await;

    let large = |letter: &str| with_keys(&[letter]).with(json!({"data": {"value": letter.repeat(400_000)}}));
    for object in [large("a"), large("b"), with_keys(&["small"])] {
        let commit = w.commit(files!["web/a.yaml" => object.clone()]).await;
        w.settle_at("web", &commit).await;
        assert!(w.get("ConfigMap", "a").await["data"] == object["data"]);
    }
}

async fn what_argo_cd_or_kubectl_deployed_is_taken_over_without_a_write(w: &World) {
    let deploy_as = async |manager: &str, object: Value| {
        let object = object.with(json!({"metadata": {"namespace": w.namespace}}));
        w.create_as(manager, object.clone().annotated(LAST_APPLIED, &object.to_string())).await;
    };
    let tracked = |object: Value, kind: &str| {
        let name = object["metadata"]["name"].as_str().unwrap().to_owned();
        object.annotated(TRACKING_ID, &format!("{}:{kind}:{}/{name}", w.full_name("web"), w.namespace))
    };
    deploy_as("argocd-controller", tracked(deployment("argo", "web:1"), "apps/Deployment")).await;
    deploy_as("kubectl-client-side-apply", with_keys(&["old"])).await;
    w.commit(files!["web/all.yaml" => [deployment("argo", "web:1"), with_keys(&["old"])]]).await;
    w.add_app("web").await;
    let mark = w.audit_mark();
    w.start().await;
    w.settle("web").await;
    let touches_only_ours = async || w.writes_since(mark).iter().all(|write| write.contains(&w.home));
    consistently(seconds(1), "no object is written", touches_only_ours).await;

    let commit = w.commit(files!["web/all.yaml" => with_keys(&[])]).await;
    w.settle_at("web", &commit).await;
    assert_eq!(w.get("ConfigMap", "a").await["data"], json!({"value": "1"}));
    assert!(!w.exists("Deployment", "argo").await);
}

async fn what_argo_cd_has_replaced_is_taken_over_and_loses_what_leaves_git(w: &World) {
    let objects = [deployment("argo", "web:1"), with_keys(&["old"])];
    let marks = json!({"metadata": {"labels": {"app.kubernetes.io/instance": w.full_name("web")}}});
    for object in objects.clone() {
        w.create_as("argocd-application-controller", object.with(marks.clone())).await;
    }
    w.commit(files!["web/all.yaml" => objects]).await;
    w.add_app_with("web", json!({"spec": {"syncPolicy": {"syncOptions": ["Replace=true"]}}})).await;
    let mark = w.audit_mark();
    w.start_with(crate::world::OFTEN, &[("application.resourceTrackingMethod", "label")]).await;
    w.settle("web").await;
    assert!(w.writes_since(mark).iter().all(|write| write.contains(&w.home)));

    let commit = w.commit(files!["web/all.yaml" => with_keys(&[])]).await;
    w.settle_at("web", &commit).await;
    assert_eq!(w.get("ConfigMap", "a").await["data"], json!({"value": "1"}));
    assert!(!w.exists("Deployment", "argo").await);
}

async fn the_tracking_settings_are_read_live(w: &World) {
    let marks = async || {
        let metadata = &w.get("ConfigMap", "a").await["metadata"];
        let annotations = &metadata["annotations"];
        [&annotations[TRACKING_ID], &annotations["argocd.argoproj.io/installation-id"], &metadata["labels"]["team/app"]]
            .map(Value::is_string)
    };
    w.commit(files!["web/all.yaml" => [config_map("a", "1"), config_map("b", "1")]]).await;
    w.start().await;
    w.add_app("web").await;
    w.settle("web").await;
    assert_eq!(marks().await, [true, false, false]);

    let method = "application.resourceTrackingMethod";
    w.configure(&[
        (method, "annotation+label"),
        ("application.instanceLabelKey", "team/app"),
        ("installationID", "east"),
    ])
    .await;
    eventually("all three marks", async || marks().await == [true, true, true]).await;
    w.configure(&[(method, "label")]).await;
    eventually("only the label", async || marks().await == [false, false, true]).await;
    w.commit(files!["web/all.yaml" => config_map("a", "1")]).await;
    eventually("pruned by its label", async || !w.exists("ConfigMap", "b").await).await;
}

async fn a_refused_secret_is_reported_without_its_values(w: &World) {
    let secret = |more: Value| {
        json!({"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "s"}, "stringData": {"password": "swordfish"}}).with(more)
    };
    w.commit(files!["web/s.yaml" => secret(json!({}))]).await;
    w.start().await;
    w.add_app_with("web", json!({"spec": {"syncPolicy": {"retry": {"limit": 0}}}})).await;
    w.settle("web").await;

    // The server quotes the whole patch when it cannot decode the result.
    w.commit(
        files!["web/s.yaml" => secret(json!({"immutable": "perhaps", "stringData": {"password": "marlinspike"}}))],
    )
    .await;
    eventually("the failure", async || w.conditions("web").await.contains("is invalid")).await;
    assert_eq!(w.phase("web").await, "Failed");
    let shown = format!("{} {} {:?}", w.status("web").await, w.log(), w.events("web").await);
    for value in ["swordfish", "marlinspike", "c3dvcmRmaXNo", "bWFybGluc3Bpa2U"] {
        assert!(!shown.contains(value), "{value} is in {shown}");
    }
}
