//! The incoming webhooks of Google Chat.

use std::collections::BTreeMap;

use headway_model::repository::Sensitive;
use headway_model::yaml;
use serde_json::{Value, json};

use super::fields::Fields;
use super::web::{post_to_secret, unless_empty, url_for, without_blanks};
use super::{Failure, Sender};

pub(super) struct Settings {
    urls: BTreeMap<String, Sensitive>,
    insecure: bool,
}

impl Settings {
    pub fn read(fields: &mut Fields<'_>) -> Self {
        Self { urls: fields.secrets("webhooks"), insecure: fields.insecure() }
    }
}

/// Cards take the place of the text.
pub(super) fn message(section: &mut Fields<'_>, text: &str) -> Value {
    let old_cards = cards(section, "cards");
    let cards = cards(section, "cardsV2").into_iter().enumerate();
    let cards: Vec<_> = cards.map(|(index, card)| json!({"cardId": index.to_string(), "card": card})).collect();
    let text = if cards.is_empty() && old_cards.is_empty() { text } else { "" };
    let key = section.word("threadKey");
    let thread = (!key.is_empty()).then(|| json!({"threadKey": key}));
    without_blanks(
        json!({"text": text, "cards": unless_empty(old_cards), "cardsV2": unless_empty(cards), "thread": thread}),
    )
}

fn cards(section: &mut Fields<'_>, name: &str) -> Vec<Value> {
    let text = section.template(name);
    if text.trim().is_empty() {
        return Vec::new();
    }
    // The parser's own words may quote the text, and a secret in it.
    let mut cards: Vec<Value> = yaml::from_str(&text).unwrap_or_else(|_| {
        section.refuse(name, "must make a YAML list; a value with `: ` or line breaks in it needs `toJson`");
        Vec::new()
    });
    cards.iter_mut().for_each(spell_out_texts);
    cards
}

/// YAML reads a revision such as `1234567` as a number, where the API takes only a string.
fn spell_out_texts(card: &mut Value) {
    const TEXTS: [&str; 7] = ["text", "title", "subtitle", "header", "content", "topLabel", "bottomLabel"];
    let mut left = vec![card];
    while let Some(value) = left.pop() {
        match value {
            Value::Array(items) => left.extend(items),
            Value::Object(fields) => {
                for (name, field) in fields {
                    if TEXTS.contains(&name.as_str()) && (field.is_number() || field.is_boolean()) {
                        *field = Value::String(field.to_string());
                    }
                    left.push(field);
                }
            }
            _ => {}
        }
    }
}

pub(super) async fn send(sender: &Sender, settings: &Settings, message: &Value, to: &str) -> Result<(), Failure> {
    let mut url = url_for(&settings.urls, "webhooks", to)?;
    if message["thread"].is_object() {
        url.query_pairs_mut().append_pair("messageReplyOption", "REPLY_MESSAGE_FALLBACK_TO_NEW_THREAD");
    }
    post_to_secret(url, message).send(sender, settings.insecure).await?.accepted().map(drop)
}
