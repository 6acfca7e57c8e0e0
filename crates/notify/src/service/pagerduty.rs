//! PagerDuty: incidents through its REST API, and alerts through version 2 of its Events API.

use std::collections::BTreeMap;

use headway_model::repository::Sensitive;
use serde_json::{Value, json};
use url::Url;

use super::failure::shorten;
use super::fields::Fields;
use super::web::{Call, below, or, secret_for, with, without_blanks};
use super::{Failure, Sender};

const MAX_TITLE_CHARS: usize = 1024;

pub(super) struct IncidentSettings {
    api: Url,
    token: Sensitive,
    from: String,
    /// For a subscription that names no service.
    service: String,
}

impl IncidentSettings {
    pub fn read(fields: &mut Fields<'_>) -> Option<Self> {
        Some(Self {
            api: fields.url_or("apiURL", "https://api.pagerduty.com")?,
            token: fields.token("token")?,
            from: fields.text("from"),
            service: fields.text("serviceId"),
        })
    }
}

/// All but its `service`.
pub(super) fn incident(section: &mut Fields<'_>, message: String) -> Value {
    let title = shorten(or(section.word("title"), message).trim(), MAX_TITLE_CHARS);
    let (details, priority, urgency) = (section.template("body"), section.word("priorityId"), section.word("urgency"));
    let body = (!details.is_empty()).then(|| json!({"type": "incident_body", "details": details}));
    let priority = (!priority.is_empty()).then(|| json!({"type": "priority_reference", "id": priority}));
    without_blanks(json!({"type": "incident", "title": title, "urgency": urgency, "body": body, "priority": priority}))
}

pub(super) async fn send_incident(
    sender: &Sender,
    settings: &IncidentSettings,
    incident: &Value,
    to: &str,
) -> Result<(), Failure> {
    let service = if to.is_empty() { settings.service.as_str() } else { to };
    let incident = with(incident, "service", json!({"type": "service_reference", "id": service}));
    let token = settings.token.expose();
    let mut call = Call::post(below(&settings.api, &["incidents"]), &json!({"incident": incident}))
        .header("accept", "application/vnd.pagerduty+json;version=2")
        .header("authorization", &format!("Token token={token}"))
        .hiding(token);
    if !settings.from.is_empty() {
        call = call.header("from", settings.from.trim());
    }
    call.send(sender, false).await?.accepted().map(drop)
}

pub(super) struct EventSettings {
    api: Url,
    keys: BTreeMap<String, Sensitive>,
}

impl EventSettings {
    pub fn read(fields: &mut Fields<'_>) -> Option<Self> {
        Some(Self {
            api: fields.url_or("apiURL", "https://events.pagerduty.com")?,
            keys: fields.secrets("serviceKeys"),
        })
    }
}

/// All but its `routing_key`.
pub(super) fn event(section: &mut Fields<'_>, message: String) -> Value {
    let payload = without_blanks(json!({
        "summary": shorten(or(section.word("summary"), message).trim(), MAX_TITLE_CHARS),
        "severity": section.word("severity"),
        "source": section.word("source"),
        "component": section.word("component"),
        "group": section.word("group"),
        "class": section.word("class"),
    }));
    without_blanks(json!({
        "event_action": "trigger",
        "payload": payload,
        "dedup_key": section.word("dedupKey"),
        // Rules that route events may match on this name.
        "client": "ArgoCD",
        "client_url": section.word("url"),
    }))
}

pub(super) async fn send_event(
    sender: &Sender,
    settings: &EventSettings,
    event: &Value,
    to: &str,
) -> Result<(), Failure> {
    let key = secret_for(&settings.keys, "serviceKeys", to)?;
    let call = Call::post(below(&settings.api, &["v2", "enqueue"]), &with(event, "routing_key", key.into()));
    call.hiding(key).send(sender, false).await?.accepted().map(drop)
}
