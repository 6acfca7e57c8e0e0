//! Grafana's annotations.

use headway_model::repository::Sensitive;
use jiff::Timestamp;
use serde_json::json;
use url::Url;

use super::fields::Fields;
use super::web::{Call, below};
use super::{Failure, Sender};

pub(super) struct Settings {
    api: Url,
    key: Sensitive,
    insecure: bool,
}

impl Settings {
    pub fn read(fields: &mut Fields<'_>) -> Option<Self> {
        let api = fields.required("apiUrl", Fields::url)?;
        Some(Self { api, key: Sensitive::new(fields.text("apiKey").trim()), insecure: fields.insecure() })
    }
}

/// The recipient is the annotation's tags, with `|` between them.
pub(super) async fn send(sender: &Sender, settings: &Settings, text: &str, to: &str) -> Result<(), Failure> {
    let tags: Vec<&str> = to.split('|').map(str::trim).filter(|tag| !tag.is_empty()).collect();
    let annotation = json!({"time": Timestamp::now().as_millisecond(), "tags": tags, "text": text});
    let call = Call::post(below(&settings.api, &["annotations"]), &annotation);
    let call = if settings.key.is_empty() { call } else { call.bearer(&settings.key) };
    let reply = call.send(sender, settings.insecure).await?;
    // Outside its API, Grafana answers with its web page.
    if reply.text.trim_start().starts_with('<') && matches!(reply.status, 200 | 404) {
        return Err(Failure::lasting("the answer is a web page; check that `apiUrl` ends in /api"));
    }
    reply.accepted().map(drop)
}
