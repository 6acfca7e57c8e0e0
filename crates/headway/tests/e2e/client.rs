//! A client of the product's API.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use reqwest::{RequestBuilder, Response};
use serde_json::{Value, json};

use crate::grpc::replies::assert_protocol_carries;
use crate::manifests::Edit;
use crate::waiting::eventually;
use crate::world::World;

/// It follows the product across restarts.
pub struct Client<'a> {
    world: &'a World,
    /// Empty for nobody.
    pub token: String,
}

/// It follows no redirect and uses no proxy.
pub fn http() -> reqwest::ClientBuilder {
    reqwest::Client::builder().no_proxy().redirect(reqwest::redirect::Policy::none()).tls_certs_only([])
}

impl World {
    pub fn client(&self, token: &str) -> Client<'_> {
        Client { world: self, token: token.to_owned() }
    }

    /// A key of a Secret beside the settings.
    pub async fn secret(&self, name: &str, key: &str) -> String {
        let secret = self.get_in(&self.home, "Secret", name).await;
        String::from_utf8(STANDARD.decode(secret["data"][key].as_str().unwrap()).unwrap()).unwrap()
    }

    pub async fn admin_password(&self) -> String {
        self.secret("argocd-initial-admin-secret", "password").await
    }

    pub async fn log_in(&self, username: &str, password: &str) -> Result<Client<'_>, (u16, Value)> {
        match self.client("").call("POST session", json!({"username": username, "password": password})).await {
            (200, reply) => Ok(self.client(reply["token"].as_str().unwrap())),
            refusal => Err(refusal),
        }
    }

    pub async fn admin(&self) -> Client<'_> {
        self.log_in("admin", &self.admin_password().await).await.unwrap()
    }

    /// Sets these keys of a ConfigMap beside the settings, and keeps the others.
    pub async fn configure_in(&self, name: &str, data: &[(&str, &str)]) {
        let old = self.get_in(&self.home, "ConfigMap", name).await;
        let data = old["data"].clone().with(data.iter().copied().collect());
        let metadata = json!({"name": name, "namespace": self.home});
        self.apply(json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata, "data": data})).await;
    }

    /// Makes a local account with these lines of policy, and returns once they are in force. The product must run.
    pub async fn account(&self, name: &str, policy: &str) -> Client<'_> {
        static MARKS: std::sync::atomic::AtomicUsize = std::sync::atomic::AtomicUsize::new(0);
        let mark = MARKS.fetch_add(1, std::sync::atomic::Ordering::Relaxed);
        let policy = format!("{policy}\np, {name}, extensions, invoke, mark-{mark}, allow");
        self.configure_in("argocd-rbac-cm", &[(&format!("policy.{name}.csv"), &policy)]).await;
        self.configure(&[(&format!("accounts.{name}"), "apiKey, login")]).await;
        let (admin, route) = (self.admin().await, format!("POST account/{name}/token"));
        let made =
            eventually("a token", async || admin.call(&route, json!({})).await.1["token"].as_str().map(String::from));
        let client = self.client(&made.await);
        eventually("the policy", async || client.may(&format!("extensions/invoke/mark-{mark}")).await).await;
        client
    }
}

fn in_full(route: &str) -> String {
    let (method, path) = route.split_once(' ').unwrap();
    format!("{method} {}{path}", if path.starts_with('/') { "" } else { "/api/v1/" })
}

impl Client<'_> {
    /// `route` is a method and a path, such as `GET applications`. A path without a `/` in front is below `/api/v1/`.
    pub fn request(&self, route: &str) -> RequestBuilder {
        let route = in_full(route);
        let (method, path) = route.split_once(' ').unwrap();
        let url = format!("http://{}{path}", self.world.address());
        let request = http().build().unwrap().request(method.parse().unwrap(), url);
        if self.token.is_empty() { request } else { request.bearer_auth(&self.token) }
    }

    /// The status and the reply, which is a string if it is not JSON. A null `body` is none.
    pub async fn call(&self, route: &str, body: Value) -> (u16, Value) {
        let request = self.request(route).header("Content-Type", "application/json");
        let response = if body.is_null() { request } else { request.body(body.to_string()) }.send().await.unwrap();
        let (status, text) = (response.status().as_u16(), response.text().await.unwrap());
        let reply = serde_json::from_str(&text).unwrap_or(Value::String(text));
        if status == 200 {
            assert_protocol_carries(&in_full(route), &reply);
        }
        (status, reply)
    }

    /// The reply to a call that must succeed.
    pub async fn ok(&self, route: &str, body: Value) -> Value {
        let (status, reply) = self.call(route, body).await;
        assert_eq!(status, 200, "{route}: {reply}");
        reply
    }

    pub async fn get(&self, path: &str) -> Value {
        self.ok(&format!("GET {path}"), Value::Null).await
    }

    pub async fn status(&self, route: &str) -> u16 {
        self.call(route, Value::Null).await.0
    }

    /// `question` is `<resource>/<action>/<object>`.
    pub async fn may(&self, question: &str) -> bool {
        self.get(&format!("account/can-i/{question}")).await["value"] == "yes"
    }

    pub async fn stream(&self, path: &str) -> Stream {
        let response = self.request(&format!("GET {path}")).send().await.unwrap();
        assert_eq!(response.status(), 200, "{path}");
        Stream { route: in_full(&format!("GET {path}")), response, unread: Vec::new() }
    }
}

pub struct Stream {
    route: String,
    response: Response,
    unread: Vec<u8>,
}

impl Stream {
    /// `{"result": ...}` or `{"error": ...}`, and None at the end.
    pub async fn next(&mut self) -> Option<Value> {
        let line = async {
            loop {
                if let Some(end) = self.unread.iter().position(|byte| *byte == b'\n') {
                    return Some(serde_json::from_slice(&self.unread.drain(..=end).collect::<Vec<_>>()).unwrap());
                }
                self.unread.extend(self.response.chunk().await.unwrap()?);
            }
        };
        let line: Option<Value> =
            tokio::time::timeout(crate::waiting::seconds(60), line).await.expect("the stream is silent");
        if let Some(item) = line.as_ref().and_then(|line| line.get("result")) {
            assert_protocol_carries(&self.route, item);
        }
        line
    }
}
