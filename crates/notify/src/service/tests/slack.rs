use std::time::Duration;

use serde_json::{Value, json};

use super::stand_in::{StandIn, answer, answer_with};
use super::{Client, assert_fails};
use crate::service::Retry;

/// Numbers its messages from 1. Those of the channel `tidy` are deleted at once.
async fn slack() -> StandIn {
    let mut count = 0;
    StandIn::start(move |seen| {
        let form = seen.form();
        let (channel, is_update) = (form["channel"].as_str().unwrap_or(""), seen.line == "POST /api/chat.update");
        let error = match channel {
            _ if !is_update && seen.line != "POST /api/chat.postMessage" => "unknown_method",
            _ if seen.header("authorization") != "Bearer xoxb-s3cret" => "invalid_auth",
            _ if ["text", "blocks", "attachments"].iter().all(|name| form[name].is_null()) => "no_text",
            "busy" => return answer_with(429, &[("retry-after", "30")], json!({"ok": false, "error": "ratelimited"})),
            "broken" => "internal_error",
            "Ctidy" if is_update => "message_not_found",
            "Cops" if is_update => return answer(200, json!({"ok": true})),
            "ops" | "tidy" if !is_update => {
                count += 1;
                return answer(200, json!({"ok": true, "channel": format!("C{channel}"), "ts": format!("{count}.0")}));
            }
            _ => "channel_not_found",
        };
        answer(200, json!({"ok": false, "error": error}))
    })
    .await
}

fn client(server: &StandIn) -> Client {
    Client::new("slack", json!({"apiURL": format!("{}/api/", server.url), "token": "xoxb-s3cret\n"}))
}

fn grouped(key: &str, policy: &str) -> Value {
    json!({"message": "m", "slack": {"groupingKey": key, "deliveryPolicy": policy}})
}

/// Each request as `new`, `reply TS` or `update TS`.
fn story(server: &StandIn) -> Vec<String> {
    let told = |form: Value| match (form["ts"].as_str(), form["thread_ts"].as_str()) {
        (Some(ts), _) => format!("update {ts}"),
        (None, Some(ts)) => format!("reply {ts}"),
        (None, None) => "new".to_owned(),
    };
    server.take().iter().map(|seen| told(seen.form())).collect()
}

#[tokio::test]
async fn a_message_has_the_fields_of_the_template_over_those_of_the_service() {
    let server = slack().await;
    let config = json!({
        "apiUrl": format!("{}/api", server.url),
        "token": "xoxb-s3cret",
        "username": "cd",
        "icon": ":ship:",
        "disableUnfurl": true,
        "signingSecret": "unused",
    });
    let client = Client::new("slack", config);
    client.send(&json!({"message": "{{.name}} & co"}), "ops").await.unwrap();
    let section = json!({
        "username": "{{.name}}",
        "icon": "https://icons.test/a.png",
        "attachments": "[{\"title\": \"{{.name}}\"}]\n",
        "blocks": "[{\"type\": \"divider\"}]",
    });
    client.send(&json!({"slack": section}), "ops").await.unwrap();

    let seen = server.take();
    let plain = json!({
        "channel": "ops", "text": "web & co", "username": "cd", "icon_emoji": ":ship:",
        "unfurl_links": "false", "unfurl_media": "false",
    });
    let rich = json!({
        "channel": "ops", "username": "web", "icon_url": "https://icons.test/a.png",
        "attachments": r#"[{"title":"web"}]"#, "blocks": r#"[{"type":"divider"}]"#,
        "unfurl_links": "false", "unfurl_media": "false",
    });
    assert_eq!([seen[0].form(), seen[1].form()], [plain, rich]);
}

#[tokio::test]
async fn messages_with_one_grouping_key_share_a_thread() {
    let server = slack().await;
    let client = client(&server);
    let steps: [(&str, &str, &str, &[&str]); 8] = [
        ("ops", "a", "Update", &["new"]),
        ("ops", "a", "Post", &["reply 1.0"]),
        ("ops", "a", "Update", &["update 1.0"]),
        ("ops", "a", "PostAndUpdate", &["update 1.0", "reply 1.0"]),
        ("ops", "b", "Post", &["new"]),
        ("ops", "", "Update", &["new"]),
        ("tidy", "a", "Update", &["new"]),
        ("tidy", "a", "Update", &["update 6.0", "new"]),
    ];
    for (channel, key, policy, expected) in steps {
        client.send(&grouped(key, policy), channel).await.unwrap();
        assert_eq!(story(&server), expected, "{channel} {key} {policy}");
    }

    let template = json!({"message": "m", "slack": {"groupingKey": "{{.name}}", "notifyBroadcast": true}});
    tokio::try_join!(client.send(&template, "ops"), client.send(&template, "ops")).unwrap();
    let seen = server.take();
    assert_eq!(
        [&seen[0].form()["reply_broadcast"], &seen[1].form()["reply_broadcast"]],
        [&json!(null), &json!("true")]
    );
    assert_eq!(seen[1].form()["thread_ts"], "8.0");
}

#[tokio::test]
async fn a_refusal_with_the_status_200_is_a_failure() {
    let server = slack().await;
    let (client, message) = (client(&server), json!({"message": "m"}));
    assert_fails(client.send(&message, "nowhere").await, Retry::Never, "`channel_not_found`; check");
    assert_fails(client.send(&json!({}), "ops").await, Retry::Never, "no_text");
    assert_fails(client.send(&message, "broken").await, Retry::Soon, "internal_error");
    assert_fails(client.send(&message, "busy").await, Retry::After(Duration::from_secs(30)), "ratelimited");
}
