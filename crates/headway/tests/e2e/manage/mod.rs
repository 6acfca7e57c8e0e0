//! The API's services for projects, repositories, clusters, trust and ApplicationSets.

pub mod clusters;
pub mod details;
pub mod projects;
pub mod repositories;
pub mod sets;
pub mod trust;

use serde_json::{Value, json};

use crate::client::Client;
use crate::waiting::eventually;
use crate::world::World;

/// As one segment of a path.
fn escaped(url: &str) -> String {
    url.replace(':', "%3A").replace('/', "%2F")
}

/// The call must fail with this status, and with these words in its message.
async fn refused(client: &Client<'_>, route: &str, body: Value, status: u16, words: &str) -> String {
    let (got, reply) = client.call(route, body).await;
    let message = reply["message"].as_str().unwrap_or_default();
    assert!(got == status && message.contains(words), "{route}: {got} {reply}");
    message.to_owned()
}

async fn denied(client: &Client<'_>, route: &str, body: Value) {
    refused(client, route, body, 403, "permission denied").await;
}

/// One field of each item of a list.
fn each(list: &Value, pointer: &str) -> Value {
    list["items"].as_array().unwrap().iter().map(|item| item.pointer(pointer).cloned().unwrap_or_default()).collect()
}

async fn all_events(w: &World) -> String {
    json!(w.objects().list("Event", &w.home).await.unwrap()).to_string()
}

async fn is_recorded(w: &World, words: &str) {
    eventually(&format!("an Event says {words:?}"), async || all_events(w).await.contains(words)).await;
}

async fn assert_kept_in(w: &World, credential: &str, replies: &[&Value]) {
    assert!(!json!(replies).to_string().contains(credential), "a reply holds the credential");
    assert!(!w.log().contains(credential), "the log holds the credential");
    assert!(!all_events(w).await.contains(credential), "an Event holds the credential");
}

/// The Secrets of one `secret-type`.
async fn secrets(w: &World, secret_type: &str) -> Vec<Value> {
    let all = w.objects().list("Secret", &w.home).await.unwrap().into_iter();
    all.filter(|it| it["metadata"]["labels"][headway_model::names::label::SECRET_TYPE] == secret_type).collect()
}
