//! Which differences count: `ignoreDifferences` and server-side diff.

use base64::Engine as _;
use base64::prelude::BASE64_STANDARD;
use headway_sandbox::files;
use headway_sandbox::git::{Clients, Https};
use serde_json::{Value, json};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::{TcpListener, TcpStream};
use tokio_util::task::AbortOnDropHandle;

use crate::manifests::{Edit, config_map, deployment};
use crate::waiting::{consistently, eventually, seconds};
use crate::world::{OFTEN, World};

scenarios![
    ignored_fields_cost_nothing_and_survive_a_client_side_sync,
    ignored_fields_cost_nothing_and_survive_a_server_side_sync,
    a_sync_by_hand_overwrites_ignored_fields_and_a_changed_rule_counts_at_once,
    the_fields_of_a_trusted_manager_are_ignored,
    server_side_diff_counts_mutations_only_on_request,
];

fn env(entries: &[(&str, &str)]) -> Value {
    entries.iter().map(|(name, value)| json!({"name": name, "value": value})).collect()
}

async fn ignored_fields_cost_nothing_and_survive_a_client_side_sync(w: &World) {
    ignored_fields_cost_nothing_and_survive(w, false).await;
}

async fn ignored_fields_cost_nothing_and_survive_a_server_side_sync(w: &World) {
    ignored_fields_cost_nothing_and_survive(w, true).await;
}

async fn ignored_fields_cost_nothing_and_survive(w: &World, server_side: bool) {
    let manifest = |image: &str, env: Value| {
        // An unknown field leaves every comparison to a dry run. Server-side apply would refuse it.
        let container = json!({"name": "main", "image": image, "env": env});
        let container = container.with(json!({"noSuchField": (!server_side).then_some(1)}));
        deployment("web", image).with(json!({"spec": {"template": {"spec": {"containers": [container]}}}}))
    };
    w.commit(files!["web/web.yaml" => manifest("web:1", env(&[("TOKEN", "initial")]))]).await;
    let rule = json!({"group": "apps", "kind": "Deployment", "jqPathExpressions": [
        ".spec.template.spec.initContainers[].image",
        r#".spec.template.spec.containers[].env[] | select(.name == "TOKEN") | .value"#,
    ]});
    let options = ["RespectIgnoreDifferences=true".to_owned(), format!("ServerSideApply={server_side}")];
    let global = ("resource.customizations.ignoreDifferences.apps_Deployment", "jsonPointers: [/spec/replicas]");
    w.start_with(OFTEN, &[global]).await;
    w.add_app_with("web", json!({"spec": {"ignoreDifferences": [rule], "syncPolicy": {"syncOptions": options}}})).await;
    w.settle("web").await;
    let rotate = async |token| {
        let containers = manifest("web:1", env(&[("TOKEN", token)]))["spec"]["template"]["spec"]["containers"].take();
        w.patch(
            "Deployment",
            "web",
            json!({"spec": {"replicas": 2, "template": {"spec": {"containers": containers}}}}),
        )
        .await;
    };

    let (mark, began) = (w.audit_mark(), w.status("web").await["operationState"].take());
    for token in ["one", "two", "three"] {
        rotate(token).await;
        consistently(seconds(1), "Synced", async || w.state("web").await[0] == "Synced").await;
    }
    assert_eq!(w.settle("web").await["operationState"], began);
    assert!(w.writes_since(mark).iter().all(|write| !write.contains("/deployments/")));
    assert_eq!(w.conditions("web").await, "");

    w.restart().await;
    let commit = w.commit(files!["web/web.yaml" => manifest("web:2", env(&[("NEW", "1"), ("TOKEN", "other")]))]).await;
    w.settle_at("web", &commit).await;
    assert_eq!(w.get("Deployment", "web").await["spec"]["replicas"], 2);
    let container = w.get("Deployment", "web").await["spec"]["template"]["spec"]["containers"][0].take();
    assert_eq!([&container["image"], &container["env"]], [&json!("web:2"), &env(&[("NEW", "1"), ("TOKEN", "three")])]);
}

async fn a_sync_by_hand_overwrites_ignored_fields_and_a_changed_rule_counts_at_once(w: &World) {
    w.commit(files!["web/a.yaml" => config_map("a", "git").with(json!({"noSuchField": 1}))]).await;
    let rule = json!({"kind": "ConfigMap", "jsonPointers": ["/data/value"], "jqPathExpressions": [".data["]});
    w.start().await;
    w.add_app_with("web", json!({"spec": {"ignoreDifferences": [rule]}})).await;
    w.settle("web").await;
    assert!(w.conditions("web").await.starts_with("IgnoreDifferencesWarning"));
    let edit = async |value: &str| w.patch("ConfigMap", "a", json!({"data": {"value": value}})).await;

    eventually("its Event", async || w.events("web").await.len() == 1).await;
    let mark = w.audit_mark();
    for value in 0..20 {
        edit(&value.to_string()).await;
    }
    consistently(seconds(1), "no write", async || w.writes_since(mark).is_empty()).await;
    assert_eq!(w.dry_runs_since(mark), [""; 0]);

    w.sync("web").await;
    eventually("the value is overwritten", async || w.value("a").await == "git").await;
    w.settle("web").await;
    edit("again").await;
    w.patch_app("web", json!({"spec": {"ignoreDifferences": null}})).await;
    eventually("the value is healed", async || w.value("a").await == "git").await;
}

async fn the_fields_of_a_trusted_manager_are_ignored(w: &World) {
    let data = |data: Value| config_map("a", "git").with(json!({"data": data}));
    w.commit(files!["web/a.yaml" => data(json!({"other": "git"}))]).await;
    let trusted = w.apply(config_map("probe", "1")).await["metadata"]["managedFields"][0]["manager"].take();
    w.start().await;
    let rule = json!({"group": "*", "kind": "*", "managedFieldsManagers": [trusted]});
    let policy = json!({"syncOptions": ["RespectIgnoreDifferences=true"]});
    w.add_app_with("web", json!({"spec": {"ignoreDifferences": [rule], "syncPolicy": policy}})).await;
    w.settle("web").await;

    eventually("its Event", async || w.events("web").await.len() == 1).await;
    let mark = w.audit_mark();
    w.apply(config_map("a", "theirs")).await;
    consistently(seconds(1), "no write", async || w.writes_since(mark).is_empty()).await;
    let commit = w.commit(files!["web/a.yaml" => data(json!({"other": "newer"}))]).await;
    w.settle_at("web", &commit).await;
    assert_eq!(w.get("ConfigMap", "a").await["data"], json!({"value": "theirs", "other": "newer"}));
}

async fn server_side_diff_counts_mutations_only_on_request(w: &World) {
    w.commit(files!["web/a.yaml" => config_map("a", "1").with(json!({"noSuchField": 1}))]).await;
    w.start().await;
    let compare_by = |options| json!({}).annotated("argocd.argoproj.io/compare-options", options);
    w.add_app_with("web", compare_by("ServerSideDiff=true").with(json!({"spec": {"syncPolicy": null}}))).await;
    w.sync("web").await;
    w.settle("web").await;

    let _webhook = StampingWebhook::start(w).await;
    w.apply(config_map("probe", "1")).await;
    let stamps = async || w.patch("ConfigMap", "probe", json!({})).await["metadata"]["labels"]["stamped"] == "yes";
    eventually("the webhook is in force", stamps).await;

    w.restart().await;
    w.refresh("web").await;
    assert_eq!(w.state("web").await[0], "Synced");
    w.patch_app("web", compare_by("ServerSideDiff=true,IncludeMutationWebhook=true")).await;
    eventually("OutOfSync", async || w.state("web").await[0] == "OutOfSync").await;
    w.sync("web").await;
    w.settle("web").await;
    assert_eq!(w.get("ConfigMap", "a").await["metadata"]["labels"]["stamped"], "yes");
}

/// Labels each ConfigMap of the world that is updated.
struct StampingWebhook {
    _tls: Https,
    _server: AbortOnDropHandle<()>,
}

impl StampingWebhook {
    async fn start(w: &World) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let address = listener.local_addr().unwrap();
        let server = tokio::spawn(async move {
            while let Ok((connection, _)) = listener.accept().await {
                tokio::spawn(Self::answer(connection));
            }
        });
        let tls = Https::start(address, Clients::Any).await.unwrap();
        let client =
            json!({"url": tls.url(&format!("http://{address}/")), "caBundle": BASE64_STANDARD.encode(&tls.authority)});
        w.apply(json!({
            "apiVersion": "admissionregistration.k8s.io/v1",
            "kind": "MutatingWebhookConfiguration",
            "metadata": {"name": w.namespace},
            "webhooks": [{
                "name": "stamp.example.com",
                "clientConfig": client,
                "rules": [{"apiGroups": [""], "apiVersions": ["v1"], "operations": ["UPDATE"], "resources": ["configmaps"]}],
                "namespaceSelector": {"matchLabels": {"kubernetes.io/metadata.name": w.namespace}},
                "admissionReviewVersions": ["v1"],
                "sideEffects": "None",
            }],
        }))
        .await;
        Self { _tls: tls, _server: AbortOnDropHandle::new(server) }
    }

    async fn answer(mut connection: TcpStream) -> Option<()> {
        let mut received = Vec::new();
        let mut review: Value = loop {
            connection.read_buf(&mut received).await.ok().filter(|count| *count > 0)?;
            let text = String::from_utf8_lossy(&received);
            if let Some(review) = text.split_once("\r\n\r\n").and_then(|(_, body)| serde_json::from_str(body).ok()) {
                break review;
            }
        };
        let patch = json!([{"op": "add", "path": "/metadata/labels", "value": {"stamped": "yes"}}]).to_string();
        let uid = review["request"].take()["uid"].take();
        review["response"] =
            json!({"uid": uid, "allowed": true, "patchType": "JSONPatch", "patch": BASE64_STANDARD.encode(patch)});
        let reply = format!("HTTP/1.1 200 OK\r\nContent-Type: application/json\r\nConnection: close\r\n\r\n{review}");
        connection.write_all(reply.as_bytes()).await.ok()
    }
}
