use std::time::Duration;

use serde_json::{Value, json};

use super::stand_in::{StandIn, answer};
use super::{Client, assert_fails};
use crate::service::Retry;

fn card_fields() -> Value {
    json!({
        "title": "{{.name}}",
        "themeColor": "good",
        "facts": r#"[{"name": "Pods", "value": 3}]"#,
        "sections": r#"[{"facts": [{"name": "App", "value": "{{.name}}"}]}]"#,
        "potentialAction": r#"[{"@type": "OpenUri", "name": "Open", "targets": [{"os": "default", "uri": "https://cd.test"}]}]"#,
    })
}

#[tokio::test]
async fn a_teams_connector_takes_a_message_card_and_fails_in_prose() {
    let server = StandIn::start(|seen| match seen.json() {
        _ if seen.line.ends_with("busy") => answer(200, "Microsoft Teams endpoint returned HTTP error 429 at s3cret"),
        card if card["text"].is_null() && card["summary"].is_null() => answer(400, "Summary or Text is required."),
        _ => answer(200, "1"),
    })
    .await;
    let urls =
        json!({"ops": format!("{}/s3cret\n", server.url), "busy": format!("{}/busy", server.url), "lost": "$s3cret"});
    let client = Client::new("teams", json!({"recipientUrls": urls}));
    let template = json!({"message": "up", "teams": card_fields()});
    client.send(&template, "ops").await.unwrap();
    client.send(&json!({"teams": {"title": "only"}}), "ops").await.unwrap();
    client.send(&json!({"message": "up", "teams": {"template": r#"{"text": "{{.name}}"}"#}}), "ops").await.unwrap();

    let seen = server.take();
    let expected = json!({
        "@type": "MessageCard",
        "@context": "https://schema.org/extensions",
        "title": "web",
        "text": "up",
        "themeColor": "good",
        "sections": [{"facts": [{"name": "App", "value": "web"}]}, {"facts": [{"name": "Pods", "value": 3}]}],
        "potentialAction": [{"@type": "OpenUri", "name": "Open", "targets": [{"os": "default", "uri": "https://cd.test"}]}],
    });
    assert_eq!([seen[0].json(), seen[2].json()], [expected, json!({"text": "web"})]);
    assert_fails(client.send(&template, "busy").await, Retry::Soon, "429");
    assert_fails(client.send(&json!({}), "ops").await, Retry::Never, "400");
    assert_fails(client.send(&template, "lost").await, Retry::Never, "is no URL");
    assert_fails(client.send(&template, "nobody").await, Retry::Never, "no entry");
}

#[tokio::test]
async fn a_teams_workflow_takes_an_adaptive_card() {
    let server = StandIn::start(|seen| {
        let message = seen.json();
        let attachment = &message["attachments"][0];
        let is_card = attachment["contentType"] == "application/vnd.microsoft.card.adaptive";
        if message["type"] == "message" && is_card && attachment["content"]["type"] == "AdaptiveCard" {
            return answer(202, "");
        }
        answer(400, json!({"error": {"code": "TriggerInputSchemaMismatch", "message": format!("Bad {}", seen.line)}}))
    })
    .await;
    let url = format!("{}/invoke?sig=long-s3cret-signature", server.url);
    let client = Client::new("teams-workflows", json!({"recipientUrls": {"ops": url}}));
    client.send(&json!({"message": "up", "teams-workflows": card_fields()}), "ops").await.unwrap();
    let own = |card: &str| json!({"teams-workflows": {"adaptiveCard": card, "title": "unused"}});
    client.send(&own(r#"{"type": "AdaptiveCard", "speak": "{{.name}}"}"#), "ops").await.unwrap();

    let cards: Vec<_> = server.take().iter().map(|seen| seen.json()["attachments"][0]["content"].clone()).collect();
    let body = json!([
        {"type": "TextBlock", "text": "web", "wrap": true, "size": "Large", "weight": "Bolder", "color": "Good"},
        {"type": "TextBlock", "text": "up", "wrap": true},
        {"type": "FactSet", "facts": [{"title": "Pods", "value": "3"}]},
        {"type": "FactSet", "facts": [{"title": "App", "value": "web"}]},
    ]);
    assert_eq!(cards[0]["body"], body);
    assert_eq!(cards[0]["actions"], json!([{"type": "Action.OpenUrl", "title": "Open", "url": "https://cd.test"}]));
    assert_eq!(cards[1], json!({"type": "AdaptiveCard", "speak": "web"}));
    assert_fails(client.send(&own("{}"), "ops").await, Retry::Never, "it says: Bad POST /invoke?sig=***");
}

#[tokio::test]
async fn telegram_gets_markdown_or_else_plain_text() {
    let server = StandIn::start(|seen| {
        let message = seen.json();
        let text = message["text"].as_str().unwrap_or("");
        let (status, description, parameters) = match message["chat_id"].as_i64() {
            _ if seen.line != "POST /bot12:s3cret/sendMessage" => (404, "Not Found", json!({})),
            _ if !(1..=4096).contains(&text.chars().count()) => (400, "Bad Request: bad length", json!({})),
            _ if message["parse_mode"] == "Markdown" && text.matches('_').count() == 1 => {
                (400, "Bad Request: can't parse entities: Can't find end of the entity", json!({}))
            }
            Some(-1) => (429, "Too Many Requests: retry after 9", json!({"retry_after": 9})),
            Some(-2) => (400, "Bad Request: group chat was upgraded", json!({"migrate_to_chat_id": -1002})),
            _ => return answer(200, json!({"ok": true, "result": {}})),
        };
        answer(status, json!({"ok": false, "error_code": status, "description": description, "parameters": parameters}))
    })
    .await;
    let client = Client::new("telegram", json!({"apiURL": server.url, "token": "12:s3cret"}));
    let message = json!({"message": "*{{.name}}*"});
    client.send(&message, "news").await.unwrap();
    client.send(&message, "-1000000000000|2").await.unwrap();
    client.send(&json!({"message": "DB_URL is unset"}), "77").await.unwrap();
    let sent: Vec<_> = server.take().iter().map(|seen| seen.json()).collect();
    let expected = [
        json!({"chat_id": "@news", "text": "*web*", "parse_mode": "Markdown"}),
        json!({"chat_id": -1_000_000_000_000_i64, "message_thread_id": 2, "text": "*web*", "parse_mode": "Markdown"}),
        json!({"chat_id": 77, "text": "DB_URL is unset", "parse_mode": "Markdown"}),
        json!({"chat_id": 77, "text": "DB_URL is unset"}),
    ];
    assert_eq!(sent, expected);

    client.send(&json!({"message": "é".repeat(5000)}), "news").await.unwrap();
    assert_fails(client.send(&message, "-1").await, Retry::After(Duration::from_secs(9)), "Too Many");
    assert_fails(client.send(&message, "-2").await, Retry::Never, "ID is now -1002");
    assert_fails(client.send(&message, "-3|general").await, Retry::Never, "topic");
}
