//! Every route has a rule, and keeps to it.

use headway_sandbox::files;
use headway_server::api::{Operation, Rule, operations};
use headway_server::{Guard, routes};
use serde_json::{Value, json};

use crate::client::Client;
use crate::manifests::config_map;
use crate::waiting::seconds;
use crate::world::{NEVER, World};

scenarios![
    no_route_gives_anything_to_a_caller_without_a_login_or_without_permissions,
    a_stream_follows_the_policy_and_ends_with_its_token,
];

/// In the name or the content of everything that the walk asks for.
pub const HIDDEN: &str = "hidden";

/// What needs no permission. A new entry here is a decision to review.
pub const PUBLIC: [&str; 5] = [
    "SessionService_Create",
    "SessionService_Delete",
    "SessionService_GetUserInfo",
    "SettingsService_Get",
    "VersionService_Version",
];
pub const FOR_ANY_LOGIN: [&str; 5] = [
    "AccountService_CanI",
    "NotificationService_ListServices",
    "NotificationService_ListTemplates",
    "NotificationService_ListTriggers",
    "SettingsService_GetPlugins",
];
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

/// One of everything, each by the same name.
pub async fn fill(w: &World) {
    let name = w.full_name(HIDDEN);
    w.commit(files!["hidden/a.yaml" => config_map(&name, "1")]).await;
    let metadata = json!({"name": name, "namespace": w.home});
    let argo =
        |kind, spec| json!({"apiVersion": "argoproj.io/v1alpha1", "kind": kind, "metadata": metadata, "spec": spec});
    w.apply(argo("AppProject", json!({"roles": [{"name": name, "jwtTokens": [{"iat": 1, "id": name}]}]}))).await;
    w.apply(argo("ApplicationSet", set_spec(w))).await;
    for kind in ["repository", "repo-creds", "cluster"] {
        let labels = json!({"argocd.argoproj.io/secret-type": kind});
        let data = json!({"url": hidden_url(w), "server": hidden_url(w), "name": name, "config": "{}"});
        let metadata = json!({"name": format!("{name}-{kind}"), "namespace": w.home, "labels": labels});
        w.apply(json!({"apiVersion": "v1", "kind": "Secret", "metadata": metadata, "stringData": data})).await;
    }
    w.configure_in("argocd-ssh-known-hosts-cm", &[("ssh_known_hosts", &format!("{name} ssh-ed25519 AAAA"))]).await;
    w.start_with(NEVER, &[(&format!("accounts.{name}"), "apiKey")]).await;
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
pub fn request(w: &World, operation: &Operation) -> (String, Value) {
    let (name, url, mut app) = (w.full_name(HIDDEN), hidden_url(w), w.application(HIDDEN));
    app["spec"]["revisionHistoryLimit"] = json!(3);
    let escaped: String = url::form_urlencoded::byte_serialize(url.as_bytes()).collect();
    let parts = operation.route.split('/').map(|part| match part {
        "{repo}" | "{repo.repo}" | "{url}" | "{creds.url}" | "{id.value}" | "{source.repoURL}" => &escaped,
        "{iat}" => "1",
        _ if part.starts_with('{') => &name,
        _ => part,
    });
    let query = format!("namespace={}&resourceName={name}&version=v1&kind=ConfigMap", w.namespace);
    let route = format!("{}?{query}", parts.collect::<Vec<_>>().join("/"));
    let set = json!({"metadata": {"name": name}, "spec": set_spec(w)});
    let body = match (operation.body_field, operation.id) {
        _ if route.starts_with("GET") || route.starts_with("DELETE") => Value::Null,
        (Some("application"), _) => app,
        (Some("applicationset"), _) => set,
        (Some("spec"), _) => app["spec"].clone(),
        (Some("patch" | "action"), _) | (_, "RepositoryService_ValidateAccess") => json!("{}"),
        (Some("repo"), _) => json!({"repo": url}),
        (Some(_), _) => json!({"url": url, "server": url, "name": name, "items": [], "keyData": HIDDEN}),
        (_, "ProjectService_Create" | "ProjectService_Update") => {
            json!({"project": {"metadata": {"name": name}, "spec": {"description": "new"}}})
        }
        _ => json!({
            "name": name,
            "patch": "{}",
            "patchType": "merge",
            "action": "restart",
            "source": app["spec"]["source"],
            "applicationSet": set,
            "query": {"name": name},
        }),
    };
    (route, body)
}

/// What a stream has said within a second stands for all of it.
async fn answer(client: &Client<'_>, route: &str, body: &Value) -> (u16, String) {
    let mut response = client.request(route).json(body).send().await.unwrap();
    let mut text = String::new();
    while let Ok(Ok(Some(chunk))) = tokio::time::timeout(seconds(1), response.chunk()).await {
        text += &String::from_utf8_lossy(&chunk);
    }
    (response.status().as_u16(), text)
}

pub fn is_an_empty_list(text: &str) -> bool {
    // The one item of a stream may itself be a list.
    let text = text.strip_prefix(r#"{"result":"#).and_then(|item| item.trim_end().strip_suffix('}')).unwrap_or(text);
    let is_empty = |(name, it): (&String, &Value)| name == "metadata" || it.is_null() || *it == json!([]);
    text.is_empty() || serde_json::from_str::<serde_json::Map<_, _>>(text).is_ok_and(|it| it.iter().all(is_empty))
}

async fn no_route_gives_anything_to_a_caller_without_a_login_or_without_permissions(w: &World) {
    fill(w).await;
    let (nobody, powerless) = (w.client(""), w.account("powerless", "").await);
    let reader = w.account("reader", "g, reader, role:readonly").await;
    let unsigned = w.client(&format!("{}.AAAA", reader.token.rsplit_once('.').unwrap().0));
    let (mark, mut faults) = (w.audit_mark(), Vec::new());
    for operation in operations() {
        let (id, (route, body)) = (operation.id, request(w, &operation));
        assert_eq!(operation.rule == Rule::Public, PUBLIC.contains(&id), "{id}");
        assert_eq!(operation.rule == Rule::LoggedIn, FOR_ANY_LOGIN.contains(&id), "{id}");
        let is_a_read = route.starts_with("GET");
        for (who, client) in
            [("nobody", &nobody), ("unsigned", &unsigned), ("powerless", &powerless), ("reader", &reader)]
        {
            let (status, text) = answer(client, &route, &body).await;
            let shows_nothing = status != 200 || !text.contains(HIDDEN);
            let is_right = match (operation.rule, who) {
                (Rule::Public, _) => shows_nothing,
                (_, "nobody" | "unsigned") => status == 401,
                (Rule::LoggedIn, _) => shows_nothing,
                // This shows that the others were refused for who they are, and not for what they asked.
                (Rule::Policy(_, "get"), "reader") => !is_a_read || ![401, 403].contains(&status),
                _ if id == "AccountService_ListAccounts" => shows_nothing,
                _ => status == 403 || status == 200 && is_a_read && is_an_empty_list(&text),
            };
            if !is_right {
                faults.push(format!("{id} gives {who} {status} {text:.300}"));
            }
        }
    }
    for route in routes() {
        let Guard::Public(reason) = route.guard else {
            let forwarded = nobody.request(&format!("GET {}", route.path)).header("x-forwarded-for", "192.0.2.1");
            assert_eq!(forwarded.send().await.unwrap().status(), 403, "{}", route.path);
            continue;
        };
        assert!(OTHER_ROUTES.contains(&route.path), "{} is open to anyone, since {reason}", route.path);
        let ask = async |name: &str| answer(&nobody, &format!("GET {}?name={name}", route.path), &Value::Null).await;
        assert_eq!(ask(&w.full_name(HIDDEN)).await, ask("absent").await, "{}", route.path);
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
    // The Events of the setup may still be on their way.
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
    let sees = |name| format!("p, reader, applications, get, default/{}, allow", w.full_name(name));
    let reader = w.account("reader", &sees("a")).await;
    let mut stream = reader.stream("stream/applications").await;
    let name = |item: Option<Value>| item.unwrap()["result"]["application"]["metadata"]["name"].clone();
    assert_eq!(name(stream.next().await), w.full_name("a"));

    w.account("reader", &sees("b")).await;
    for name in ["a", "b"] {
        w.patch_app(name, json!({"metadata": {"labels": {"seen": "yes"}}})).await;
    }
    assert_eq!(name(stream.next().await), w.full_name("b"));
    for token in reader.get("account/reader").await["tokens"].as_array().unwrap() {
        w.admin()
            .await
            .ok(&format!("DELETE account/reader/token/{}", token["id"].as_str().unwrap()), Value::Null)
            .await;
    }
    let mut last = Value::Null;
    while let Some(item) = stream.next().await {
        last = item;
    }
    assert_eq!(last["error"]["grpc_code"], 16);
}
