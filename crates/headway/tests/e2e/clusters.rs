//! Other clusters: their credentials, their limits and their loss.
//!
//! Most are the one control plane at another address.

use std::net::SocketAddr;
use std::path::Path;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use headway_model::names::{IN_CLUSTER_SERVER, annotation, finalizer, label};
use headway_sandbox::git::{Availability, Proxy};
use headway_sandbox::{Relay, Sandbox, files};
use serde_json::{Value, json};

use crate::manifests::{Edit, chart, config_map, namespace, service};
use crate::waiting::{consistently, eventually, seconds};
use crate::world::World;

scenarios![
    a_lost_cluster_harms_only_its_users_and_comes_back,
    an_application_moves_to_another_cluster,
    each_kind_of_credential_is_used_and_none_is_shown,
    a_providers_credential_is_renewed,
    a_limited_account_works_within_its_namespaces,
    a_kind_that_may_not_be_listed_is_read_with_respect_rbac,
    a_secret_can_freeze_its_applications,
    a_dead_conversion_webhook_harms_only_its_users,
];

const RBAC: &str = "rbac.authorization.k8s.io";

fn encoded(file: &Path) -> String {
    BASE64_STANDARD.encode(std::fs::read(file).unwrap())
}

fn trusting(sandbox: &Sandbox) -> Value {
    json!({"tlsClientConfig": {"caData": encoded(&sandbox.endpoint().authority)}})
}

pub fn admin_of(sandbox: &Sandbox) -> Value {
    let kubeconfig: Value = serde_json::from_slice(&std::fs::read(sandbox.admin_kubeconfig()).unwrap()).unwrap();
    trusting(sandbox).with(json!({"bearerToken": kubeconfig["users"][0]["user"]["token"]}))
}

pub fn at(address: SocketAddr, config: &Value) -> Value {
    json!({"server": format!("https://{address}"), "config": config.to_string()})
}

/// The changes to an Application that send it to the cluster of this name.
pub fn to(cluster: &str) -> Value {
    json!({"spec": {"destination": {"server": null, "name": cluster}}})
}

pub async fn register(w: &World, name: &str, data: Value) {
    let metadata = json!({"name": name, "namespace": w.home, "labels": {label::SECRET_TYPE: "cluster"}});
    let data = data.with(json!({"name": name}));
    w.apply(json!({"apiVersion": "v1", "kind": "Secret", "metadata": metadata, "stringData": data})).await;
}

pub async fn relay(w: &World) -> Relay {
    Relay::start(w.sandbox.endpoint().address).await.unwrap()
}

/// Lets a user or a service account do these things in one namespace.
async fn grant(w: &World, namespace: &str, user: &str, rules: Value) {
    let metadata = json!({"name": user.replace([':', ' '], "-").to_lowercase(), "namespace": namespace});
    let head = json!({"apiVersion": format!("{RBAC}/v1"), "metadata": metadata});
    w.apply(head.clone().with(json!({"kind": "Role", "rules": rules}))).await;
    let role = json!({"apiGroup": RBAC, "kind": "Role", "name": metadata["name"]});
    w.apply(head.with(json!({"kind": "RoleBinding", "roleRef": role, "subjects": [{"kind": "User", "name": user}]})))
        .await;
}

fn everything() -> Value {
    json!([{"apiGroups": ["*"], "resources": ["*"], "verbs": ["*"]}])
}

/// Returns the user name and the token of an account with these rights in the world's namespace.
async fn account(w: &World, name: &str, rules: Value) -> (String, Value) {
    let account = w.apply(json!({"apiVersion": "v1", "kind": "ServiceAccount", "metadata": {"name": name}})).await;
    let user = format!("system:serviceaccount:{}:{name}", w.namespace);
    grant(w, &w.namespace, &user, rules).await;
    (user, w.objects().post_to(&account, "token", &json!({"spec": {}})).await.unwrap()["status"]["token"].take())
}

async fn reports(w: &World, app: &str, words: &str) -> String {
    let found = async || Some(w.conditions(app).await).filter(|conditions| conditions.contains(words));
    eventually(&format!("{app} reports {words}"), found).await
}

async fn a_lost_cluster_harms_only_its_users_and_comes_back(w: &World) {
    let apps = ["cut", "stalled", "doomed", "near"];
    let commit = async |value| w.commit(apps.map(|app| (format!("{app}/a.yaml"), config_map(app, value).into()))).await;
    commit("1").await;
    let (cut, stalled) = (relay(w).await, relay(w).await);
    register(w, "cut", at(cut.address(), &admin_of(&w.sandbox))).await;
    register(w, "stalled", at(stalled.address(), &admin_of(&w.sandbox))).await;
    w.start().await;
    assert_eq!(cut.open_connections(), 0);
    w.add_app_with("cut", to("cut")).await;
    w.add_app_with("doomed", to("cut").with(json!({"metadata": {"finalizers": [finalizer::RESOURCES]}}))).await;
    w.add_app_with("stalled", json!({"spec": {"destination": {"server": format!("https://{}/", stalled.address())}}}))
        .await;
    w.add_app("near").await;
    for app in apps {
        w.settle(app).await;
    }

    cut.set(Availability::Down);
    stalled.set(Availability::Hung);
    assert!(reports(w, "cut", "cannot be reached").await.starts_with("ComparisonError"));
    w.delete_app("doomed").await;
    reports(w, "doomed", finalizer::RESOURCES).await;
    reports(w, "stalled", "did not answer").await;
    let newest = commit("2").await;
    w.settle_at("near", &newest).await;
    assert_eq!(w.state("stalled").await, ["Unknown", "Unknown"]);
    assert_eq!(w.status("cut").await["resources"][0]["name"], "cut");
    assert_eq!(w.probe("/readyz").await, Some(200));
    let mark = w.audit_mark();
    w.restart().await;
    let is_silent = async || w.writes_since(mark).iter().all(|write| write.contains("/events"));
    consistently(seconds(6), "nothing is written, even after a restart", is_silent).await;

    cut.set(Availability::Up);
    stalled.set(Availability::Up);
    for app in ["cut", "stalled"] {
        assert_eq!(w.settle_at(app, &newest).await["conditions"], json!(null));
    }
    eventually("the deletion ends", async || w.app("doomed").await.is_null()).await;
    assert!(!w.exists("ConfigMap", "doomed").await);
    w.delete_app("cut").await;
    eventually("the unused cluster is let go", async || cut.open_connections() == 0).await;
}

async fn an_application_moves_to_another_cluster(w: &World) {
    let far = Sandbox::start(&[]).await.unwrap();
    far.objects().apply(&namespace(&w.namespace)).await.unwrap();
    let in_far = async || far.objects().get("ConfigMap", &w.namespace, "web").await.unwrap().unwrap_or_default();
    let template = "{{ .Capabilities.APIVersions.Has `argoproj.io/v1alpha1` }}";
    w.commit(chart("web", template)).await;
    w.start().await;
    w.add_app_with("web", json!({"metadata": {"finalizers": [finalizer::RESOURCES]}})).await;
    w.settle("web").await;

    let route = Relay::start(far.endpoint().address).await.unwrap();
    route.set(Availability::Down);
    register(w, "far", at(route.address(), &admin_of(&far))).await;
    w.patch_app("web", to("far")).await;
    reports(w, "web", "cannot be reached").await;
    assert_eq!(w.status("web").await["history"].as_array().unwrap().len(), 1);
    route.set(Availability::Up);
    eventually("it is rendered for the new cluster", async || in_far().await["data"]["value"] == "false").await;
    w.settle("web").await;

    w.delete_app("web").await;
    eventually("the deletion ends", async || w.app("web").await.is_null()).await;
    assert_eq!((in_far().await, w.value("web").await), (json!(null), json!("true")));
}

async fn each_kind_of_credential_is_used_and_none_is_shown(w: &World) {
    let (endpoint, proxy) = (w.sandbox.endpoint(), Proxy::start("me:swordfish").await.unwrap());
    let (admin, address) = (admin_of(&w.sandbox), endpoint.address);
    let tls = |config: &Value, tls: Value| config.clone().with(json!({"tlsClientConfig": tls}));
    grant(w, &w.namespace, endpoint.client_name, everything()).await;
    let identity = json!({"certData": encoded(&endpoint.client_certificate), "keyData": encoded(&endpoint.client_key)});
    let proxied = json!({"proxyUrl": format!("http://me:swordfish@{}", proxy.address()), "disableCompression": true});
    let provider = json!({"command": "sh", "args": ["-c", "echo swordfish >&2; exit 3"]});
    let own = json!({"command": "argocd-k8s-auth", "args": ["no-such-cloud"]});
    let clusters = [
        ("certificate", tls(&trusting(&w.sandbox), identity), None),
        ("proxied", admin.clone().with(proxied), None),
        ("insecure", tls(&admin, json!({"caData": null, "insecure": true})), None),
        ("named", tls(&admin, json!({"serverName": "localhost"})), None),
        ("misnamed", tls(&admin, json!({"serverName": "other.example.test"})), Some("other.example.test")),
        ("untrusted", tls(&admin, json!({"caData": null})), Some("certificate")),
        ("refused", admin.clone().with(json!({"bearerToken": "swordfish"})), Some("refuses the credentials")),
        ("malformed", admin.clone().with(json!({"password": ["swordfish"]})), Some("Secret malformed")),
        ("failing", admin.clone().with(json!({"execProviderConfig": provider})), Some("exit status: 3")),
        ("cloud", admin.clone().with(json!({"execProviderConfig": own})), Some("exit status: 2")),
    ];
    w.commit(clusters.iter().map(|(name, ..)| (format!("{name}/a.yaml"), config_map(name, "1").into()))).await;
    w.start().await;
    for (name, config, _) in &clusters {
        register(w, name, at(address, config).with(json!({"namespaces": w.namespace}))).await;
        w.add_app_with(name, to(name)).await;
    }
    for (name, _, fault) in clusters {
        match fault {
            Some(words) => drop(reports(w, name, words).await),
            None => drop(w.settle(name).await),
        }
        assert!(!w.app(name).await.to_string().contains("swordfish"));
    }
    assert!(proxy.tunnels() > 0);

    register(w, "refused", at(address, &admin)).await;
    w.settle("refused").await;
    assert!(!w.log().contains("swordfish") && !w.log().contains(admin["bearerToken"].as_str().unwrap()));
}

async fn a_providers_credential_is_renewed(w: &World) {
    let file = w.launch.folder.join("credential.json");
    let issue = |token: Value, expiry: &str| {
        std::fs::write(&file, json!({"status": {"token": token, "expirationTimestamp": expiry}}).to_string()).unwrap();
    };
    let (_, expiring) = account(w, "expiring", json!([])).await;
    issue(expiring, "2000-01-01T00:00:00Z");
    let provider =
        json!({"command": "sh", "args": ["-c", "cat \"$FILE\" | tee \"$FILE.read\""], "env": {"FILE": file}});
    let config = trusting(&w.sandbox).with(json!({"execProviderConfig": provider}));
    register(w, "far", at(w.sandbox.endpoint().address, &config).with(json!({"namespaces": w.namespace}))).await;
    w.commit(files!["web/a.yaml" => config_map("a", "1")]).await;
    w.start().await;
    w.add_app_with("web", to("far")).await;
    reports(w, "web", "forbidden").await;

    issue(account(w, "revoked", everything()).await.1, "2200-01-01T00:00:00Z");
    w.settle("web").await;
    let (_, last) = account(w, "last", everything()).await;
    issue(last.clone(), "2200-01-01T00:00:00Z");
    w.delete("ServiceAccount", "revoked").await;
    let last_read = || std::fs::read_to_string(file.with_extension("json.read")).unwrap();
    eventually("a refused token is replaced", async || last_read().contains(last.as_str().unwrap())).await;
    let commit = w.commit(files!["web/a.yaml" => config_map("a", "2")]).await;
    w.settle_at("web", &commit).await;
}

async fn a_limited_account_works_within_its_namespaces(w: &World) {
    let (second, closed) = (format!("{}-second", w.namespace), format!("{}-closed", w.namespace));
    let placed =
        |name: &str, namespace: &str| config_map(name, "1").with(json!({"metadata": {"namespace": namespace}}));
    let (user, token) = account(w, "limited", everything()).await;
    w.apply(namespace(&second)).await;
    grant(w, &second, &user, everything()).await;
    let (namespaces, config) = (format!("{}, {second},{closed}", w.namespace), json!({"bearerToken": token}));
    register(w, "local", json!({"server": IN_CLUSTER_SERVER, "namespaces": namespaces, "config": config.to_string()}))
        .await;
    w.commit(files![
        "web/a.yaml" => config_map("a", "1"),
        "web/b.yaml" => placed("b", &second),
        "forbidden/a.yaml" => placed("a", &closed),
        "beyond/a.yaml" => config_map("within", "1"),
        "beyond/b.yaml" => placed("b", &w.home),
        "beyond/c.yaml" => namespace(&closed),
    ])
    .await;
    let mark = format!("{}:/Service:{}/old", w.full_name("web"), w.namespace);
    w.apply(service("old").annotated(annotation::TRACKING_ID, &mark)).await;
    w.start().await;
    w.add_app_with("web", json!({"spec": {"syncPolicy": {"syncOptions": ["CreateNamespace=true"]}}})).await;
    w.add_app("forbidden").await;
    w.add_app_with("beyond", to("in-cluster")).await;

    assert_eq!(w.settle("web").await["conditions"], json!(null));
    eventually("the scan finds the leftover", async || !w.exists("Service", "old").await).await;
    w.objects().delete("ConfigMap", &second, "b").await.unwrap();
    eventually("healed", async || !w.get_in(&second, "ConfigMap", "b").await.is_null()).await;
    reports(w, "forbidden", &user).await;
    assert!(reports(w, "beyond", "outside the `namespaces`").await.contains("`clusterResources`"));
    eventually("the sync is refused", async || w.phase("beyond").await == "Failed").await;
    assert!(!w.exists("ConfigMap", "within").await);

    let group = format!("{}.late.example.test", w.namespace);
    let widget = json!({"apiVersion": format!("{group}/v1"), "kind": "Widget", "metadata": {"name": "a"}});
    let commit = w.commit(files!["web/widget.yaml" => widget]).await;
    w.apply(definition(&group, "Widget")).await;
    w.settle_at("web", &commit).await;
}

fn definition(group: &str, kind: &str) -> Value {
    let plural = format!("{}s", kind.to_lowercase());
    let schema = json!({"openAPIV3Schema": {"type": "object"}});
    let versions =
        ["v1", "v2"].map(|name| json!({"name": name, "served": true, "storage": name == "v1", "schema": schema}));
    json!({
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": {"name": format!("{plural}.{group}")},
        "spec": {"group": group, "scope": "Namespaced", "names": {"kind": kind, "plural": plural}, "versions": versions},
    })
}

async fn a_kind_that_may_not_be_listed_is_read_with_respect_rbac(w: &World) {
    let rules =
        json!([{"apiGroups": [""], "resources": ["configmaps"], "verbs": ["get", "create", "patch", "delete"]}]);
    let config = trusting(&w.sandbox).with(json!({"bearerToken": account(w, "blind", rules).await.1}));
    register(w, "far", at(w.sandbox.endpoint().address, &config)).await;
    w.commit(files!["web/a.yaml" => config_map("a", "1"), "web/b.yaml" => config_map("b", "1")]).await;
    w.start().await;
    w.add_app_with("web", to("far")).await;
    reports(w, "web", "cannot list").await;

    w.configure(&[("resource.respectRBAC", "normal")]).await;
    w.settle("web").await;
    let commit = w.commit(files!["web/b.yaml" => headway_sandbox::git::Content::Deleted]).await;
    w.settle_at("web", &commit).await;
    assert!(!w.exists("ConfigMap", "b").await);
    w.patch("ConfigMap", "a", json!({"data": {"value": "edited"}})).await;
    eventually("healed", async || w.value("a").await == "1").await;
}

async fn a_secret_can_freeze_its_applications(w: &World) {
    let freeze = async |value| {
        let patch = json!({}).annotated(annotation::SKIP_RECONCILE, value);
        w.objects().patch("Secret", &w.home, "local", &patch).await.unwrap();
    };
    register(w, "local", json!({"server": IN_CLUSTER_SERVER})).await;
    freeze("true").await;
    w.commit(files!["web/a.yaml" => config_map("a", "1")]).await;
    w.start().await;
    w.add_app_with("web", to("local")).await;
    consistently(seconds(2), "it is left alone", async || w.status("web").await.is_null()).await;
    freeze("false").await;
    w.settle("web").await;
}

async fn a_dead_conversion_webhook_harms_only_its_users(w: &World) {
    let group = format!("{}.convert.example.test", w.namespace);
    let gizmo = json!({"apiVersion": format!("{group}/v2"), "kind": "Gizmo", "metadata": {"name": "a"}});
    w.apply(definition(&group, "Gizmo")).await;
    w.commit(files!["user/a.yaml" => gizmo, "other/a.yaml" => config_map("a", "1")]).await;
    w.start().await;
    w.add_app("user").await;
    w.add_app("other").await;
    w.settle("user").await;

    let convert = async |conversion| {
        w.patch("CustomResourceDefinition", &format!("gizmos.{group}"), json!({"spec": {"conversion": conversion}}))
            .await
    };
    // Its Service does not exist, and the sandbox's API server can reach no Service.
    let client = json!({"service": {"namespace": w.namespace, "name": "missing"}});
    convert(json!({"strategy": "Webhook", "webhook": {"conversionReviewVersions": ["v1"], "clientConfig": client}}))
        .await;
    reports(w, "user", "cannot list").await;
    let commit = w.commit(files!["other/a.yaml" => config_map("a", "2")]).await;
    w.settle_at("other", &commit).await;
    assert_eq!(w.state("user").await[0], "Unknown");
    convert(json!({"strategy": "None", "webhook": null})).await;
    assert_eq!(w.settle_at("user", &commit).await["conditions"], json!(null));
}
