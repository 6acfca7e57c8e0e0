//! `sendMessage` of Telegram's Bot API.

use headway_model::repository::Sensitive;
use serde_json::{Value, json};
use url::Url;

use super::failure::shorten;
use super::fields::Fields;
use super::web::{Call, below, without_blanks};
use super::{Failure, Retry, Sender};

const MAX_TEXT_CHARS: usize = 4096;

pub(super) struct Settings {
    api: Url,
    token: Sensitive,
}

impl Settings {
    pub fn read(fields: &mut Fields<'_>) -> Option<Self> {
        Some(Self { api: fields.url_or("apiURL", "https://api.telegram.org")?, token: fields.token("token")? })
    }
}

pub(super) async fn send(sender: &Sender, settings: &Settings, text: &str, to: &str) -> Result<(), Failure> {
    let (chat, topic) =
        chat(to).ok_or_else(|| Failure::lasting("the topic after `|` in the recipient is no number"))?;
    let (token, text) = (settings.token.expose(), shorten(text, MAX_TEXT_CHARS));
    let call = |mode: &str| {
        let message = json!({"chat_id": chat, "message_thread_id": topic, "text": text, "parse_mode": mode});
        Call::post(below(&settings.api, &[&format!("bot{token}"), "sendMessage"]), &without_blanks(message))
            .hiding(token)
    };
    let mut reply = call("Markdown").send(sender, false).await?;
    // One `_` in a name or an error is no valid Markdown. The message is worth more than its formatting.
    if reply.status == 400 && reply.text.contains("can't parse entities") {
        reply = call("").send(sender, false).await?;
    }
    let (pause, new_id) = (&reply.json["parameters"]["retry_after"], &reply.json["parameters"]["migrate_to_chat_id"]);
    let Some(mut failure) = reply.refusal else { return Ok(()) };
    failure.retry = pause.as_u64().map_or(failure.retry, Retry::after_seconds);
    if let Some(id) = new_id.as_i64() {
        failure.message = format!("{}; the chat's ID is now {id}", failure.message);
    }
    Err(failure)
}

/// A recipient is a chat's ID or a channel's name, and may end in `|TOPIC`.
fn chat(recipient: &str) -> Option<(Value, Option<i64>)> {
    let (chat, topic) = match recipient.split_once('|') {
        Some((chat, topic)) => (chat.trim(), Some(topic.trim().parse().ok()?)),
        None => (recipient, None),
    };
    let by_name = |_| Value::from(format!("@{}", chat.trim_start_matches('@')));
    Some((chat.parse::<i64>().map_or_else(by_name, Value::from), topic))
}
