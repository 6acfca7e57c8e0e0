use std::time::Duration;

use serde_json::{Value, json};

use super::stand_in::{Identity, StandIn, answer, answer_with, listen};
use super::{Client, assert_fails};
use crate::service::Retry;

fn post(path: &str) -> Value {
    json!({"webhook": {"ours": {"method": "POST", "path": path, "body": "{{.name}} is up"}}})
}

#[tokio::test]
async fn the_request_is_the_one_that_the_settings_and_the_template_describe() {
    let server = StandIn::start(|_| answer(204, "")).await;
    let config = json!({
        "url": format!("{}/hook/", server.url),
        "headers": [{"name": "X-Token", "value": "s3cret\n"}],
        "basicAuth": {"username": "me", "password": "pw"},
    });
    let client = Client::new("webhook", config);
    client.send(&post("/job/{{.name}}?x=1"), "").await.unwrap();
    client.send(&json!({"message": "hello", "webhook": {"OURS": {"method": "PUT"}}}), "").await.unwrap();
    client.send(&json!({"message": "hello", "webhook": {"ours": {"method": "POST"}}}), "").await.unwrap();

    let seen = server.take();
    let sent: Vec<_> = seen.iter().map(|seen| (&*seen.line, &*seen.body, seen.header("content-length"))).collect();
    let expected =
        [("POST /hook/job/web?x=1", "web is up", "9"), ("GET /hook/", "hello", "5"), ("POST /hook/", "", "0")];
    assert_eq!(sent, expected);
    assert_eq!((seen[0].header("x-token"), seen[0].header("authorization")), ("s3cret", "Basic bWU6cHc="));
}

#[tokio::test]
async fn a_password_in_the_url_is_sent() {
    let server = StandIn::start(|_| answer(200, "")).await;
    let client = Client::new("webhook", json!({"url": server.url.replace("//", "//me:pw@")}));
    client.send(&post(""), "").await.unwrap();
    assert_eq!(server.take()[0].header("authorization"), "Basic bWU6cHc=");
}

#[tokio::test]
async fn a_failure_says_whether_and_when_to_retry() {
    let server = StandIn::start(|seen| match seen.line.rsplit('/').next().unwrap() {
        "busy" => answer_with(429, &[("retry-after", "7")], ""),
        "away" => answer_with(503, &[("retry-after", "Fri, 31 Dec 2100 23:59:59 GMT")], ""),
        status => answer(status.parse().unwrap(), format!("Cannot {}", seen.line)),
    })
    .await;
    let client = Client::new("webhook", json!({"url": format!("{}/s3cret", server.url)}));
    let cases = [
        ("busy", Retry::After(Duration::from_secs(7)), "429"),
        ("away", Retry::After(Duration::from_hours(1)), "503"),
        ("429", Retry::Soon, "429"),
        ("502", Retry::Soon, "502"),
        ("404", Retry::Never, "404"),
        ("403", Retry::Never, "credentials"),
    ];
    for (path, retry, words) in cases {
        assert_fails(client.send(&post(path), "").await, retry, words);
    }
    assert_eq!(server.take().len(), cases.len());
}

#[tokio::test]
async fn a_server_that_hangs_up_is_tried_again_later() {
    let (listener, port) = listen().await;
    let client = Client::new("webhook", json!({"url": format!("http://127.0.0.1:{port}/s3cret")}));
    let template = post("");
    let (outcome, ()) = tokio::join!(client.send(&template, ""), async { drop(listener.accept().await) });
    assert_fails(outcome, Retry::Soon, "");
}

#[tokio::test]
async fn retries_that_the_settings_ask_for_are_made_at_once() {
    let mut count = 0;
    let server = StandIn::start(move |_| {
        count += 1;
        answer(if count == 3 { 200 } else { 500 }, "")
    })
    .await;
    let client = Client::new("webhook", json!({"url": server.url, "retryMax": 2, "retryWaitMin": "1ms"}));
    client.send(&post(""), "").await.unwrap();
    assert_eq!(server.take().len(), 3);
    assert_fails(client.send(&post(""), "").await, Retry::Soon, "500");
    assert_eq!(server.take().len(), 3);
}

#[tokio::test]
async fn a_redirect_takes_neither_credentials_nor_a_body_to_another_server() {
    let other = StandIn::start(|_| answer(200, "")).await;
    let elsewhere = other.url.clone();
    let server = StandIn::start(move |seen| match seen.line.as_str() {
        "POST /here" => answer_with(307, &[("location", "/moved")], ""),
        "POST /as-get" => answer_with(301, &[("location", "/moved")], ""),
        "POST /done" => answer_with(303, &[("location", elsewhere.as_str())], ""),
        "POST /moved" => answer(if seen.body == "web is up" { 200 } else { 400 }, ""),
        _ => answer_with(307, &[("location", elsewhere.as_str())], ""),
    })
    .await;
    let client =
        Client::new("webhook", json!({"url": server.url, "headers": [{"name": "x-token", "value": "s3cret"}]}));
    client.send(&post("here"), "").await.unwrap();
    client.send(&post("done"), "").await.unwrap();
    assert_fails(client.send(&post("as-get"), "").await, Retry::Never, "redirects");
    assert_fails(client.send(&post("there"), "").await, Retry::Never, "redirects");
    assert!(other.take().is_empty());

    client.send(&json!({"message": "hello"}), "").await.unwrap();
    let seen = other.take();
    assert_eq!((seen[0].header("x-token"), seen[0].body.as_str()), ("", ""));
}

#[tokio::test]
async fn a_certificate_must_be_trusted_unless_the_check_is_off() {
    let (server, identity) = (StandIn::start(|_| answer(200, "")).await, Identity::generate());
    let url = server.behind(&identity).await;
    let client = Client::new("webhook", json!({"url": url}));
    assert_fails(client.send(&post(""), "").await, Retry::Soon, "certificate is not trusted");
    assert!(server.take().is_empty());
    client.sender.set_ca_certificates(identity.by_host);
    client.send(&post(""), "").await.unwrap();
    Client::new("webhook", json!({"url": url, "insecureSkipVerify": true})).send(&post(""), "").await.unwrap();
    assert_eq!(server.take().len(), 2);
}
