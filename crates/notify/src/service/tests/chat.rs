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

#[tokio::test]
async fn google_chat_gets_text_or_cards_in_a_thread() {
    let server = StandIn::start(|seen| match seen.body.as_str() {
        "{}" => answer(400, json!({"error": {"code": 400, "message": "Message cannot be empty."}})),
        _ => answer(200, json!({"name": "spaces/a/messages/b"})),
    })
    .await;
    let client =
        Client::new("googlechat", json!({"webhooks": {"ops": format!("{}/messages?token=s3cret", server.url)}}));
    client.send(&json!({"message": "up"}), "ops").await.unwrap();
    let cards = "- header: {title: {{.name}}, subtitle: 1234567}\n  sections: [{uncollapsibleWidgetsCount: 1}]";
    let section = json!({"cardsV2": cards, "threadKey": "{{.name}}"});
    client.send(&json!({"message": "unused", "googlechat": section}), "ops").await.unwrap();

    let seen = server.take();
    assert_eq!((seen[0].line.as_str(), seen[0].json()), ("POST /messages?token=s3cret", json!({"text": "up"})));
    assert_eq!(seen[1].line, "POST /messages?token=s3cret&messageReplyOption=REPLY_MESSAGE_FALLBACK_TO_NEW_THREAD");
    let card =
        json!({"header": {"title": "web", "subtitle": "1234567"}, "sections": [{"uncollapsibleWidgetsCount": 1}]});
    assert_eq!(seen[1].json(), json!({"cardsV2": [{"cardId": "0", "card": card}], "thread": {"threadKey": "web"}}));
    assert_fails(client.send(&json!({}), "ops").await, Retry::Never, "cannot be empty");
}

#[tokio::test]
async fn mattermost_gets_a_post_in_the_recipients_channel() {
    let server = StandIn::start(|seen| match (seen.line.as_str(), seen.header("authorization")) {
        ("POST /api/v4/posts", "Bearer s3cret") if seen.json()["channel_id"] == "c1" => answer(201, "{}"),
        _ => answer(403, json!({"message": "You do not have the appropriate permissions."})),
    })
    .await;
    let client = Client::new("mattermost", json!({"apiURL": server.url, "token": "s3cret"}));
    let template = json!({"message": "up", "mattermost": {"attachments": r#"[{"title": "{{.name}}"}]"#}});
    client.send(&template, "c1").await.unwrap();
    let expected = json!({"channel_id": "c1", "message": "up", "props": {"attachments": [{"title": "web"}]}});
    assert_eq!(server.take()[0].json(), expected);
    assert_fails(client.send(&template, "c2").await, Retry::Never, "appropriate permissions");
}

#[tokio::test]
async fn pushover_gets_a_message_of_a_length_that_it_takes() {
    let server = StandIn::start(|seen| match seen.form() {
        form if seen.line == "POST /1/messages.json" && form["user"] == "u1" => answer(200, json!({"status": 1})),
        form => answer(400, json!({"status": 0, "errors": [format!("user {} is invalid", form["user"])]})),
    })
    .await;
    let client = Client::new("pushover", json!({"apiURL": server.url, "token": "s3cret"}));
    let template = json!({"message": "é".repeat(2000)});
    client.send(&template, "u1").await.unwrap();
    let message = format!("{}...", "é".repeat(1021));
    assert_eq!(server.take()[0].form(), json!({"token": "s3cret", "user": "u1", "message": message}));
    assert_fails(client.send(&template, "key-s3cret").await, Retry::Never, "is invalid");
}
