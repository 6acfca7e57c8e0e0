use jiff::Timestamp;
use serde_json::json;

use super::stand_in::{StandIn, answer};
use super::{Client, assert_fails};
use crate::service::Retry;

#[tokio::test]
async fn grafana_gets_an_annotation_with_the_recipients_tags() {
    let server = StandIn::start(|seen| match seen.header("authorization") {
        _ if seen.line != "POST /grafana/api/annotations" => answer(404, "<!DOCTYPE html>"),
        "Bearer s3cret" if seen.json()["text"] == "" => answer(400, json!({"message": "Failed to save annotation"})),
        "Bearer s3cret" => answer(200, json!({"message": "Annotation added", "id": 1})),
        other => answer(401, json!({"message": format!("Invalid API key\n{other}")})),
    })
    .await;
    let client = |path: &str, key: &str| {
        Client::new("grafana", json!({"apiUrl": format!("{}{path}", server.url), "apiKey": key}))
    };
    let (message, before) = (json!({"message": "{{.name}} is up"}), Timestamp::now().as_millisecond());
    client("/grafana/api/", "s3cret").send(&message, "deploy|prod").await.unwrap();
    let sent = server.take()[0].json();
    assert_eq!((&sent["text"], &sent["tags"]), (&json!("web is up"), &json!(["deploy", "prod"])));
    assert!((before..=Timestamp::now().as_millisecond()).contains(&sent["time"].as_i64().unwrap()));

    assert_fails(client("/grafana/api", "s3cret").send(&json!({}), "").await, Retry::Never, "Failed to save");
    assert_fails(client("/grafana/api", "old-s3cret").send(&message, "").await, Retry::Never, "key Bearer ***");
    assert_fails(client("/grafana", "s3cret").send(&message, "").await, Retry::Never, "ends in /api");
}

#[tokio::test]
async fn pagerduty_gets_an_incident() {
    let server = StandIn::start(|seen| {
        let headers = ["authorization", "accept", "from"].map(|name| seen.header(name));
        let expected = ["Token token=s3cret", "application/vnd.pagerduty+json;version=2", "cd@team.test"];
        if seen.line != "POST /incidents" || headers != expected {
            return answer(401, "");
        }
        if seen.json()["incident"]["title"].is_null() {
            return answer(400, json!({"error": {"message": "Invalid Input Provided", "errors": ["Title is blank"]}}));
        }
        answer(201, &seen.body)
    })
    .await;
    let config = json!({"apiURL": server.url, "token": "s3cret", "from": "cd@team.test", "serviceID": "PDEFAULT"});
    let client = Client::new("pagerduty", config);
    let section = json!({"title": "{{.name}}", "body": "is down", "urgency": "high", "priorityID": "P1"});
    client.send(&json!({"pagerduty": section}), "PWEB").await.unwrap();
    client.send(&json!({"message": "down"}), "").await.unwrap();

    let seen = server.take();
    let full = json!({
        "type": "incident",
        "title": "web",
        "urgency": "high",
        "service": {"type": "service_reference", "id": "PWEB"},
        "priority": {"type": "priority_reference", "id": "P1"},
        "body": {"type": "incident_body", "details": "is down"},
    });
    let least =
        json!({"type": "incident", "title": "down", "service": {"type": "service_reference", "id": "PDEFAULT"}});
    assert_eq!([seen[0].json(), seen[1].json()], [json!({"incident": full}), json!({"incident": least})]);
    assert_fails(client.send(&json!({}), "PWEB").await, Retry::Never, "Invalid Input Provided: Title is blank");
}

#[tokio::test]
async fn pagerduty_gets_an_event_with_the_recipients_key() {
    let server = StandIn::start(|seen| {
        let event = seen.json();
        let missing = ["summary", "severity", "source"].into_iter().find(|name| event["payload"][name].is_null());
        match missing {
            _ if seen.line != "POST /v2/enqueue" => answer(404, ""),
            Some(name) => answer(400, json!({"message": "Event object is invalid", "errors": [format!("no {name}")]})),
            None => answer(202, json!({"status": "success"})),
        }
    })
    .await;
    let client = Client::new("pagerdutyv2", json!({"apiURL": server.url, "serviceKeys": {"web": "s3cret"}}));
    let section = json!({
        "summary": "{{.name}} is down", "severity": "critical\n", "source": "cd", "component": "a", "group": "b",
        "class": "c", "url": "https://cd.test", "dedupKey": "{{.name}}",
    });
    client.send(&json!({"pagerdutyv2": section}), "web").await.unwrap();
    let payload = json!({
        "summary": "web is down", "severity": "critical", "source": "cd", "component": "a", "group": "b", "class": "c",
    });
    let expected = json!({
        "routing_key": "s3cret", "event_action": "trigger", "dedup_key": "web", "client": "ArgoCD",
        "client_url": "https://cd.test", "payload": payload,
    });
    assert_eq!(server.take()[0].json(), expected);
    assert_fails(client.send(&json!({"message": "down"}), "web").await, Retry::Never, "no severity");
    assert_fails(client.send(&json!({"message": "down"}), "shop").await, Retry::Never, "`serviceKeys` has no entry");
}
