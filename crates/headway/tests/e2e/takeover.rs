//! Taking over from Argo CD and going back. No Argo CD runs here: its workloads are stand-ins, and its states are
//! written as its source writes them.

use headway_model::names::{annotation, finalizer};
use headway_sandbox::{Launch, files};
use serde_json::{Value, json};

use crate::manifests::{Edit, config_map, deployment, hook, service};
use crate::sets::{SET, STEPS, add_set, fleet, publish, reach, rolling, says};
use crate::waiting::{consistently, eventually, seconds};
use crate::world::{NEVER, World};

scenarios![
    nothing_is_written_while_argo_cd_runs_before_a_switch_or_after_going_back,
    a_repository_that_installs_argo_cd_neither_starts_it_nor_takes_our_settings,
    a_sync_and_a_deletion_of_argo_cds_go_on_with_no_hook_run_twice,
    a_rollout_that_argo_cd_left_stuck_goes_on_in_order,
    parameters_are_honoured_or_named_once,
    an_account_that_may_not_see_workloads_says_so_and_works,
];

const CONTROLLER: &str = "cd-argo-cd-application-controller";
const SET_CONTROLLER: &str = "argocd-applicationset-controller";

fn at_home(w: &World, object: Value) -> Value {
    object.with(json!({"metadata": {"namespace": w.home}}))
}

fn part(w: &World, name: &str, replicas: u32) -> Value {
    let template = json!({"metadata": {"labels": {"app.kubernetes.io/name": name}}});
    at_home(w, deployment(name, "argocd:v3")).with(json!({"spec": {"replicas": replicas, "template": template}}))
}

/// As Argo CD applies a manifest of the Application `app`.
fn marked(w: &World, app: &str, manifest: Value) -> Value {
    let text = |value: &Value| value.as_str().unwrap_or_default().to_owned();
    let (version, kind) = (text(&manifest["apiVersion"]), text(&manifest["kind"]));
    let group = version.split_once('/').map_or("", |(group, _)| group);
    let namespace = manifest["metadata"]["namespace"].as_str().unwrap_or(&w.namespace).to_owned();
    let id = format!("{}:{group}/{kind}:{namespace}/{}", w.full_name(app), text(&manifest["metadata"]["name"]));
    let applied = manifest.with(json!({"metadata": {"namespace": namespace}})).annotated(annotation::TRACKING_ID, &id);
    applied.clone().annotated(annotation::LAST_APPLIED, &applied.to_string())
}

async fn has_leases(w: &World) -> bool {
    let leases = w.objects().list("Lease", &w.home).await.unwrap();
    leases.iter().any(|lease| lease["metadata"]["labels"]["headway/lease"] == "replica")
}

async fn nothing_is_written_while_argo_cd_runs_before_a_switch_or_after_going_back(w: &World) {
    w.commit(files!["web/web.yaml" => config_map("web", "1")]).await;
    w.apply(part(w, CONTROLLER, 1)).await;
    w.apply(part(w, SET_CONTROLLER, 1)).await;
    // That of another installation.
    w.apply(deployment("argocd-application-controller", "argocd:v3")).await;
    w.add_app("web").await;
    add_set(
        w,
        json!({"spec": {"template": {"metadata": {"name": w.full_name("made")}, "spec": {"syncPolicy": null}}}}),
    )
    .await;
    let pod = eventually("its Pod exists", async || {
        let pods = w.objects().list("Pod", &w.home).await.unwrap();
        let mut names = pods.iter().filter_map(|pod| pod["metadata"]["name"].as_str());
        names.find(|name| name.starts_with(CONTROLLER)).map(str::to_owned)
    })
    .await;
    let hold_pod = async |finalizers: Value| {
        let patch = json!({"metadata": {"finalizers": finalizers}});
        w.objects().patch("Pod", &w.home, &pod, &patch).await.unwrap();
    };
    hold_pod(json!(["example.com/slow"])).await;
    let mark = w.audit_mark();
    w.start().await;
    eventually("it is ready", async || w.probe("/readyz").await == Some(200)).await;
    w.apply(part(w, CONTROLLER, 0)).await;
    eventually("it waits for the Pod", async || w.log().contains(&format!("the Pod {pod} is gone"))).await;
    consistently(seconds(1), "nothing is written", async || w.writes_since(mark).is_empty()).await;
    assert!(!has_leases(w).await);
    let metrics = crate::metrics::scrape(w.address()).await;
    assert_eq!([metrics.sum("headway_standby", &[]), metrics.sum("argocd_app_info", &[])], [Some(1.0), None]);

    hold_pod(Value::Null).await;
    w.settle("web").await;
    assert!(w.app("made").await.is_null() && w.get_in(&w.home, SET, "fleet").await["status"].is_null());
    w.apply(part(w, SET_CONTROLLER, 0)).await;
    eventually("the set is taken over", async || !w.status("made").await.is_null()).await;
    let admin = w.admin().await;

    w.apply(part(w, CONTROLLER, 1)).await;
    eventually("it has let go", async || !has_leases(w).await).await;
    let (mark, app) = (w.audit_mark(), format!("applications/{}", w.full_name("web")));
    w.commit(files!["web/web.yaml" => config_map("web", "2")]).await;
    let (status, refusal) = admin.call(&format!("POST {app}/sync"), json!({})).await;
    assert!(status == 503 && refusal.to_string().contains("stands by"), "{status} {refusal}");
    assert!(admin.get(&format!("/api/headway/v1/{app}/why")).await["remedy"].to_string().contains(CONTROLLER));
    assert!(admin.get("settings").await["uiBannerContent"].to_string().contains("stands by"));
    consistently(seconds(2), "nothing is written", async || w.writes_since(mark).is_empty()).await;

    w.objects().delete("Deployment", &w.home, CONTROLLER).await.unwrap();
    eventually("it has taken over again", async || w.value("web").await == "2").await;
}

async fn a_repository_that_installs_argo_cd_neither_starts_it_nor_takes_our_settings(w: &World) {
    let secret = |name: &str, labels: Value| {
        at_home(w, json!({"apiVersion": "v1", "kind": "Secret", "metadata": {"name": name, "labels": labels}}))
    };
    let repository = secret("repository", json!({"argocd.argoproj.io/secret-type": "repository"}));
    w.commit(files![
        "argocd/controller.yaml" => part(w, CONTROLLER, 1),
        "argocd/server.yaml" => part(w, "argocd-server", 1),
        "argocd/service.yaml" => at_home(w, service("argocd-server")),
        "argocd/dex.yaml" => part(w, "argocd-dex-server", 1),
        "argocd/another.yaml" => deployment("argocd-server", "argocd:v3"),
        "argocd/rbac.yaml" => at_home(w, config_map("argocd-rbac-cm", "")),
        "argocd/repository.yaml" => repository.with(json!({"stringData": {"url": "http://127.0.0.1:1/none.git"}})),
        "argocd/other.yaml" => secret("other", Value::Null),
    ])
    .await;
    w.create_as("argocd-controller", marked(w, "argocd", part(w, CONTROLLER, 0))).await;
    w.add_app_with("argocd", json!({"metadata": {"finalizers": [finalizer::RESOURCES]}})).await;
    w.start().await;
    w.settle("argocd").await;
    let exists = async |kind: &str, name: &str| !w.get_in(&w.home, kind, name).await.is_null();
    assert!(
        w.conditions("argocd")
            .await
            .contains(&format!("Service argocd-server, Deployment argocd-server, Deployment {CONTROLLER}"))
    );
    assert!(!exists("Deployment", "argocd-server").await && !exists("Service", "argocd-server").await);
    assert!(exists("Deployment", "argocd-dex-server").await && w.exists("Deployment", "argocd-server").await);

    w.delete_app("argocd").await;
    eventually("the Application is gone", async || w.app("argocd").await.is_null()).await;
    assert!(!exists("Secret", "other").await && !w.exists("Deployment", "argocd-server").await);
    assert!(exists("ConfigMap", "argocd-rbac-cm").await && exists("Secret", "repository").await);
    let tells = async || w.events("argocd").await.iter().any(|event| event.ends_with("/repository"));
    eventually("an Event names the Secret", tells).await;
    assert_eq!(w.get_in(&w.home, "Deployment", CONTROLLER).await["spec"]["replicas"], 0);
}

async fn a_sync_and_a_deletion_of_argo_cds_go_on_with_no_hook_run_twice(w: &World) {
    let migrate = hook("", "Sync", "job:held")
        .with(json!({"metadata": {"name": null, "generateName": "migrate-"}}))
        .annotated(annotation::SYNC_WAVE, "1")
        .annotated(annotation::HOOK_DELETE_POLICY, "HookSucceeded");
    let backup = hook("backup", "PreDelete", "job:held");
    let revision = w
        .commit(files![
            "web/db.yaml" => deployment("db", "db:1"),
            "web/migrate.yaml" => migrate.clone(),
            "web/web.yaml" => config_map("web", "1").annotated(annotation::SYNC_WAVE, "2"),
            "old/old.yaml" => config_map("old", "1"),
            "old/backup.yaml" => backup.clone(),
        ])
        .await;
    w.commit(files!["README.md" => "A commit that changes nothing.".to_owned()]).await;
    w.hold("job:held");
    let job = format!("migrate-{revision:.7}-sync-1735689600");
    let held = json!({"metadata": {"name": job, "finalizers": [finalizer::HOOK]}});
    for object in [marked(w, "web", deployment("db", "db:1")), marked(w, "web", migrate).with(held)] {
        w.create_as("argocd-controller", object).await;
    }
    let source = w.application("web")["spec"]["source"].take();
    let sync = json!({"revision": revision, "prune": true, "source": source});
    let operation = json!({"initiatedBy": {"automated": true}, "retry": {"limit": 5}, "sync": sync});
    let result = json!({"version": "v1", "namespace": w.namespace, "status": "Synced", "syncPhase": "Sync"});
    let results = [
        json!({"group": "apps", "kind": "Deployment", "name": "db", "hookPhase": "Succeeded"}),
        json!({"group": "batch", "kind": "Job", "name": job, "hookType": "Sync", "hookPhase": "Running"}),
    ];
    let state = json!({
        "operation": operation, "phase": "Running", "startedAt": "2025-01-01T00:00:00Z", "message": "waiting",
        "syncResult": {"revision": revision, "source": source, "resources": results.map(|it| result.clone().with(it))},
    });
    w.add_app_with("web", json!({"operation": operation, "status": {"operationState": state}})).await;

    let pre_delete = finalizer::PRE_DELETE;
    let finalizers = json!([finalizer::RESOURCES, pre_delete, format!("{pre_delete}/cleanup")]);
    w.add_app_with("old", json!({"metadata": {"finalizers": finalizers}})).await;
    w.delete_app("old").await;
    for manifest in [config_map("old", "1"), backup] {
        w.create_as("argocd-controller", marked(w, "old", manifest)).await;
    }

    let mark = w.audit_mark();
    w.start().await;
    let message = async || w.status("web").await["operationState"]["message"].to_string();
    eventually("the sync waits for the hook", async || message().await.contains(&job)).await;
    eventually("the deletion waits for its own", async || w.conditions("old").await.contains("backup")).await;
    let in_destination = || {
        let writes = w.writes_since(mark).into_iter();
        writes.filter(|write| write.contains(&format!("/namespaces/{}/", w.namespace))).collect::<Vec<_>>()
    };
    assert!(in_destination().is_empty(), "{:?}", in_destination());
    w.release("job:held");
    assert_eq!(w.settle("web").await["history"][0]["revision"], revision);
    eventually("all is tidy", async || {
        w.app("old").await.is_null() && w.objects().list("Job", &w.namespace).await.unwrap().is_empty()
    })
    .await;
    assert!(w.exists("ConfigMap", "web").await && !w.exists("ConfigMap", "old").await);
    let repeats = |write: &String| write.contains("deployments") || (write.contains("jobs") && write.contains("(201)"));
    assert!(!in_destination().iter().any(repeats), "{:?}", in_destination());
}

async fn a_rollout_that_argo_cd_left_stuck_goes_on_in_order(w: &World) {
    publish(w, "2").await;
    let set = w.apply(fleet(w).with(rolling())).await;
    let owner = json!([{
        "apiVersion": set["apiVersion"], "kind": SET, "name": "fleet", "uid": set["metadata"]["uid"], "controller": true,
    }]);
    let mut entries = Vec::new();
    for (step, (env, status)) in (1..).zip(STEPS.into_iter().zip(["Healthy", "Pending", "Progressing"])) {
        let version = if env == "dev" { 2 } else { 1 };
        w.create_as("argocd-controller", marked(w, env, deployment(env, &format!("{env}:{version}")))).await;
        // Asked for out of turn, and never begun.
        let asked = json!({"initiatedBy": {"username": "applicationset-controller", "automated": true}, "sync": {}});
        let app = json!({
            "metadata": {"labels": {"env": env}, "ownerReferences": owner},
            "spec": {"syncPolicy": {"automated": {"enabled": false}}},
            "operation": (env == "prod").then_some(asked),
        });
        w.create_as("argocd-applicationset-controller", w.application(env).with(app)).await;
        entries.push(json!({
            "application": w.full_name(env), "status": status, "step": format!("{step}"), "message": "stuck",
            "targetRevisions": ["0000000000000000000000000000000000000000"],
        }));
    }
    w.objects().patch_status(SET, &w.home, "fleet", &json!({"applicationStatus": entries})).await.unwrap();
    w.hold("staging:2");
    let mark = w.audit_mark();
    w.start().await;
    reach(w, ["2", "2", "1"]).await;
    consistently(seconds(1), "prod waits", async || crate::sets::versions(w).await == ["2", "2", "1"]).await;
    w.release("staging:2");
    reach(w, ["2"; 3]).await;
    says(w, "Rollout has completed").await;
    assert!(!w.writes_since(mark).iter().any(|write| write.contains("deployments/dev")));
}

async fn parameters_are_honoured_or_named_once(w: &World) {
    let parameters = [
        ("redis.server", "redis:6379"),
        ("otlp.address", "collector:4317"),
        ("controller.log.format", "text"),
        ("server.x.frame.options", "deny"),
        ("reposerver.max.combined.directory.manifests.size", "50"),
    ];
    w.configure_in("argocd-cmd-params-cm", &parameters).await;
    w.commit(files!["web/web.yaml" => config_map("web", "1")]).await;
    w.add_app("web").await;
    w.start_with(NEVER, &[]).await;
    eventually("the limit holds", async || w.conditions("web").await.contains("the files to read exceed")).await;
    let page = w.client("").request("GET /").send().await.unwrap();
    assert_eq!(page.headers()["x-frame-options"], "deny");
    assert!(page.headers()["content-security-policy"].to_str().unwrap().contains("frame-ancestors 'none'"));

    w.configure_in("argocd-cmd-params-cm", &[("reposerver.max.combined.directory.manifests.size", "1M")]).await;
    w.settle("web").await;
    let log = w.log();
    for (key, words) in [("redis.server", "no meaning here"), ("otlp.address", "not supported")] {
        let lines: Vec<_> = log.lines().filter(|line| line.contains(key)).collect();
        assert!(matches!(lines[..], [only] if only.contains(words)), "{lines:?}");
    }
    assert!(!log.lines().last().unwrap().starts_with('{'), "{log}");
}

async fn an_account_that_may_not_see_workloads_says_so_and_works(w: &World) {
    const RBAC: &str = "rbac.authorization.k8s.io";
    let user = w.sandbox.service_account(&w.home, "narrow").await.unwrap();
    let groups = ["argoproj.io", "coordination.k8s.io", "apiextensions.k8s.io", "apiregistration.k8s.io"];
    let rules = json!([
        {"apiGroups": groups, "resources": ["*"], "verbs": ["*"]},
        {"apiGroups": [""], "resources": ["configmaps", "secrets", "events"], "verbs": ["*"]},
    ]);
    let head = json!({"apiVersion": format!("{RBAC}/v1"), "metadata": {"name": w.home}});
    w.apply(head.clone().with(json!({"kind": "ClusterRole", "rules": rules}))).await;
    w.apply(head.with(json!({
        "kind": "ClusterRoleBinding",
        "roleRef": {"apiGroup": RBAC, "kind": "ClusterRole", "name": w.home},
        "subjects": [{"kind": "ServiceAccount", "namespace": w.home, "name": "narrow"}],
    })))
    .await;
    w.commit(files!["web/web.yaml" => config_map("web", "1")]).await;
    w.add_app("web").await;
    let _product = Launch { kubeconfig: user.kubeconfig().into(), ..w.launch.clone() }.start().await.unwrap();
    w.settle("web").await;
    assert_eq!(w.log().matches("cannot tell whether Argo CD runs, since the Pods").count(), 1);
}
