//! Microsoft Teams: message cards for a connector, and adaptive cards for a workflow.

use std::collections::BTreeMap;

use headway_model::repository::Sensitive;
use serde_json::{Value, json};

use super::fields::Fields;
use super::web::{or, post_to_secret, unless_empty, url_for, without_blanks};
use super::{Failure, Sender};

/// An adaptive card takes no other colour.
const COLOURS: [&str; 7] = ["Default", "Dark", "Light", "Accent", "Good", "Warning", "Attention"];

pub(super) struct Settings {
    urls: BTreeMap<String, Sensitive>,
    insecure: bool,
}

impl Settings {
    pub fn read(fields: &mut Fields<'_>) -> Self {
        Self { urls: fields.secrets("recipientUrls"), insecure: fields.insecure() }
    }
}

/// The fields that both kinds of card are made of.
struct Parts {
    title: String,
    summary: String,
    text: String,
    colour: String,
    facts: Vec<Value>,
    sections: Vec<Value>,
    actions: Vec<Value>,
}

impl Parts {
    fn read(section: &mut Fields<'_>, message: String) -> Self {
        Self {
            title: section.template("title"),
            summary: section.template("summary"),
            text: or(section.template("text"), message),
            colour: section.word("themeColor"),
            facts: section.json_list("facts"),
            sections: section.json_list("sections"),
            actions: section.json_list("potentialAction"),
        }
    }
}

pub(super) fn connector_card(section: &mut Fields<'_>, message: String) -> Value {
    if let Some(card) = section.json("template") {
        return card;
    }
    let Parts { title, summary, text, colour, facts, mut sections, actions } = Parts::read(section, message);
    if !facts.is_empty() {
        sections.push(json!({"facts": facts}));
    }
    // A card needs a summary or a text.
    let summary = if text.is_empty() { or(summary, title.clone()) } else { summary };
    without_blanks(json!({
        "@type": "MessageCard",
        "@context": "https://schema.org/extensions",
        "title": title,
        "summary": summary,
        "text": text,
        "themeColor": colour,
        "sections": unless_empty(sections),
        "potentialAction": unless_empty(actions),
    }))
}

pub(super) fn adaptive_card(section: &mut Fields<'_>, message: String) -> Value {
    let card = section.json("adaptiveCard").unwrap_or_else(|| adapt(&Parts::read(section, message)));
    let attachment = json!({"contentType": "application/vnd.microsoft.card.adaptive", "content": card});
    json!({"type": "message", "attachments": [attachment]})
}

fn adapt(parts: &Parts) -> Value {
    let colour = COLOURS.into_iter().find(|colour| colour.eq_ignore_ascii_case(&parts.colour));
    let blocks = [
        json!({"type": "TextBlock", "text": parts.title, "wrap": true, "size": "Large", "weight": "Bolder", "color": colour}),
        json!({"type": "TextBlock", "text": parts.text, "wrap": true}),
    ];
    let mut body: Vec<Value> = blocks.into_iter().filter(|block| block["text"] != "").map(without_blanks).collect();
    body.extend(fact_set(&parts.facts));
    body.extend(parts.sections.iter().filter_map(|section| fact_set(section["facts"].as_array()?)));
    let links = parts.actions.iter().filter(|action| action["@type"] == "OpenUri").filter_map(|action| {
        let url = action["targets"][0]["uri"].as_str().filter(|url| !url.is_empty())?;
        Some(without_blanks(json!({"type": "Action.OpenUrl", "title": action["name"], "url": url})))
    });
    without_blanks(json!({
        "$schema": "http://adaptivecards.io/schemas/adaptive-card.json",
        "type": "AdaptiveCard",
        "version": "1.4",
        "fallbackText": parts.summary,
        "body": body,
        "actions": unless_empty(links.collect()),
    }))
}

fn fact_set(facts: &[Value]) -> Option<Value> {
    let facts = facts.iter().filter_map(|fact| {
        let value = match &fact["value"] {
            Value::String(text) => text.clone(),
            Value::Null => String::new(),
            other => other.to_string(),
        };
        let title = fact["name"].as_str()?;
        Some(json!({"title": title, "value": value}))
    });
    unless_empty(facts.collect()).map(|facts| json!({"type": "FactSet", "facts": facts}))
}

pub(super) async fn send(sender: &Sender, settings: &Settings, card: &Value, to: &str) -> Result<(), Failure> {
    let url = url_for(&settings.urls, "recipientUrls", to)?;
    let reply = post_to_secret(url, card).send(sender, settings.insecure).await?;
    // A connector answers `1`, and a workflow with nothing or with JSON. A connector fails in prose, with status 200.
    if reply.status != 200 || reply.text.trim().is_empty() || !reply.json.is_null() {
        return reply.accepted().map(drop);
    }
    let status = reply.text.split_once("HTTP error ").and_then(|(_, rest)| rest.get(..3)?.parse::<u16>().ok());
    Err(match status {
        Some(status @ (429 | 500..)) => Failure::passing(format!("Teams answered the connector with {status}")),
        Some(status) => Failure::lasting(format!("Teams answered the connector with {status}; check the card")),
        None => Failure::lasting("the connector did not accept the card; check the card and the recipient's URL"),
    })
}
