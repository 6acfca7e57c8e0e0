//! Every route has a rule, and keeps to it.

use headway_sandbox::files;
use headway_server::api::{Operation, Rule, operations};
use headway_server::{Guard, routes};
use serde_json::{Value, json};

use crate::client::Client;
use crate::manifests::{Edit, config_map};
use crate::waiting::seconds;
use crate::world::{NEVER, World};

scenarios![
    no_route_gives_anything_to_a_caller_without_a_login_or_without_permissions,
    a_stream_follows_the_policy_and_ends_with_its_token,
];

/// In the name or the content of everything that the walk asks for.
const HIDDEN: &str = "hidden";

/// What needs no permission. A new entry here is a decision to review.
const PUBLIC: [&str; 5] = [
    "SessionService_Create",
    "SessionService_Delete",
    "SessionService_GetUserInfo",
    "SettingsService_Get",
    "VersionService_Version",
];
const FOR_ANY_LOGIN: [&str; 2] = ["AccountService_CanI", "SettingsService_GetPlugins"];
const OTHER_ROUTES: [&str; 9] = [
    "/api/badge",
    "/api/dex/{*rest}",
    "/api/webhook",
    "/auth/callback",
    "/auth/login",
    "/auth/logout",
    "/healthz",
    "/readyz",
    "/swagger.json",
];

async fn fill(w: &World) {
    w.commit(files!["hidden/a.yaml" => config_map(HIDDEN, "1")]).await;
    let metadata = json!({"name": HIDDEN, "namespace": w.home});
    let argo = |kind, spec| json!({"apiVersion": "argoproj.io/v1alpha1", "kind": kind, "metadata": metadata, "spec": spec});
    w.apply(argo("AppProject", json!({"roles": [{"name": HIDDEN, "jwtTokens": [{"iat": 1, "id": HIDDEN}]}]}))).await;
    w.apply(argo("ApplicationSet", set_spec(w))).await;
    for kind in ["repository", "repo-creds", "cluster"] {
        let labels = json!({"argocd.argoproj.io/secret-type": kind});
        let data = json!({"url": hidden_url(w), "server": hidden_url(w), "name": HIDDEN, "config": "{}"});
        let metadata = json!({"name": format!("{HIDDEN}-{kind}"), "namespace": w.home, "labels": labels});
        w.apply(json!({"apiVersion": "v1", "kind": "Secret", "metadata": metadata, "stringData": data})).await;
    }
    w.start_with(NEVER, &[("accounts.hidden", "apiKey")]).await;
    w.add_app(HIDDEN).await;
    w.settle(HIDDEN).await;
}

/// On the scenario's own Git server.
fn hidden_url(w: &World) -> String {
    format!("{}/{HIDDEN}", w.repo.url())
}

fn set_spec(w: &World) -> Value {
    let template = json!({"metadata": {"name": "{{name}}"}, "spec": w.application(HIDDEN)["spec"]});
    json!({"generators": [{"list": {"elements": []}}], "template": template})
}

/// A request that is well formed and names things that exist, so that only the policy can refuse it.
fn request(w: &World, operation: &Operation) -> (String, Value) {
    let (url, app) = (hidden_url(w), w.application(HIDDEN));
    let escaped: String = url::form_urlencoded::byte_serialize(url.as_bytes()).collect();
    let parts = operation.route.split('/').map(|part| match part {
        "{repo}" | "{repo.repo}" | "{url}" | "{creds.url}" | "{id.value}" | "{source.repoURL}" => &escaped,
        "{iat}" => "1",
        _ if part.starts_with('{') => HIDDEN,
        _ => part,
    });
    let query = format!("namespace={}&resourceName={HIDDEN}&version=v1&kind=ConfigMap", w.namespace);
    let route = format!("{}?{query}", parts.collect::<Vec<_>>().join("/"));
    let set = json!({"metadata": {"name": HIDDEN}, "spec": set_spec(w)});
    let body = match operation.body_field {
        _ if operation.route.starts_with("GET") || operation.route.starts_with("DELETE") => Value::Null,
        Some("application") => app,
        Some("applicationset") => set,
        Some("spec") => app["spec"].clone(),
        Some("patch" | "action" | "repo") if !operation.id.contains("Repository") || operation.id.contains("Validate") => json!("{}"),
        Some(_) => json!({"repo": url, "url": url, "server": url, "name": HIDDEN, "items": [], "keyData": HIDDEN}),
        None => json!({
            "name": HIDDEN,
            "patch": "{}",
            "patchType": "merge",
            "source": app["spec"]["source"],
            "applicationSet": set,
        })
        .with(match operation.id {
            "ProjectService_Create" | "ProjectService_Update" => json!({"project": {"metadata": {"name": HIDDEN}, "spec": {}}}),
            _ => json!({}),
        }),
    };
    (route, body)
}

/// What a stream has said by then stands for all of it.
async fn answer(client: &Client<'_>, route: &str, body: &Value) -> (u16, String) {
    let mut response = client.request(route).json(body).send().await.unwrap();
    let mut text = String::new();
    while let Ok(Ok(Some(chunk))) = tokio::time::timeout(seconds(1), response.chunk()).await {
        text += &String::from_utf8_lossy(&chunk);
    }
    (response.status().as_u16(), text)
}

async fn no_route_gives_anything_to_a_caller_without_a_login_or_without_permissions(w: &World) {
    fill(w).await;
    let (nobody, powerless) = (w.client(""), w.account("powerless", "").await);
    let forged = w.client(&format!("{}.AAAA", powerless.token.rsplit_once('.').unwrap().0));
    let (mark, mut faults) = (w.audit_mark(), Vec::new());
    for operation in operations() {
        let (id, (route, body)) = (operation.id, request(w, &operation));
        assert_eq!(operation.rule == Rule::Public, PUBLIC.contains(&id), "{id}");
        assert_eq!(operation.rule == Rule::LoggedIn, FOR_ANY_LOGIN.contains(&id), "{id}");
        for (who, client) in [("nobody", &nobody), ("a forger", &forged), ("the powerless", &powerless)] {
            let (status, text) = answer(client, &route, &body).await;
            let reply: Value = serde_json::from_str(&text).unwrap_or_default();
            let lists_nothing = text.is_empty() || reply.as_object().is_some_and(|fields| {
                let is_own = id == "AccountService_ListAccounts";
                fields.iter().all(|(name, it)| name == "metadata" || is_own || it.is_null() || *it == json!([]))
            });
            let is_kept_out = match operation.rule {
                Rule::Public => true,
                _ if client.token != powerless.token => status == 401,
                Rule::LoggedIn => true,
                Rule::Policy(..) => status == 403 || status == 200 && route.starts_with("GET") && lists_nothing,
            };
            if !is_kept_out || status == 200 && text.contains(HIDDEN) {
                faults.push(format!("{id} gives {who} {status} {text}"));
            }
        }
    }
    for route in routes() {
        let Guard::Public(reason) = route.guard;
        assert!(OTHER_ROUTES.contains(&route.path), "{} is open to anyone, since {reason}", route.path);
        let (_, text) = answer(&nobody, &format!("GET {}?name={HIDDEN}", route.path), &Value::Null).await;
        assert!(!text.contains("Synced\"") && !text.contains(">Synced") && !text.contains(&w.home), "{}: {text}", route.path);
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
    let is_a_change = |write: &String| !write.contains("/events");
    assert_eq!(w.writes_since(mark).into_iter().filter(is_a_change).collect::<Vec<_>>(), [""; 0]);
}

async fn a_stream_follows_the_policy_and_ends_with_its_token(w: &World) {
    w.commit(files!["a/a.yaml" => config_map("a", "1"), "b/b.yaml" => config_map("b", "1")]).await;
    w.start_with(NEVER, &[]).await;
    for name in ["a", "b"] {
        w.add_app(name).await;
        w.settle(name).await;
    }
    let reader = w.account("reader", "p, reader, applications, get, default/a, allow").await;
    let mut stream = reader.stream("stream/applications").await;
    let name = |item: Option<Value>| item.unwrap()["result"]["application"]["metadata"]["name"].clone();
    assert_eq!(name(stream.next().await), "a");

    w.account("reader", "p, reader, applications, get, default/b, allow").await;
    for name in ["a", "b"] {
        w.patch_app(name, json!({"metadata": {"labels": {"seen": "yes"}}})).await;
    }
    assert_eq!(name(stream.next().await), "b");
    for token in reader.get("account/reader").await["tokens"].as_array().unwrap() {
        w.admin().await.ok(&format!("DELETE account/reader/token/{}", token["id"].as_str().unwrap()), Value::Null).await;
    }
    let mut last = Value::Null;
    while let Some(item) = stream.next().await {
        last = item;
    }
    assert_eq!(last["error"]["grpc_code"], 16);
}
