//! Mattermost's posts.

use headway_model::repository::Sensitive;
use serde_json::{Value, json};
use url::Url;

use super::fields::Fields;
use super::web::{Call, below, with};
use super::{Failure, Sender};

pub(super) struct Settings {
    server: Url,
    token: Sensitive,
    insecure: bool,
}

impl Settings {
    pub fn read(fields: &mut Fields<'_>) -> Option<Self> {
        let server = fields.required("apiURL", Fields::url)?;
        Some(Self { server, token: fields.token("token")?, insecure: fields.insecure() })
    }
}

/// All but its `channel_id`.
pub(super) fn post(section: &mut Fields<'_>, message: &str) -> Value {
    json!({"message": message, "props": {"attachments": section.json_list("attachments")}})
}

pub(super) async fn send(sender: &Sender, settings: &Settings, post: &Value, to: &str) -> Result<(), Failure> {
    let call = Call::post(below(&settings.server, &["api", "v4", "posts"]), &with(post, "channel_id", to.into()));
    call.bearer(&settings.token).send(sender, settings.insecure).await?.accepted().map(drop)
}
