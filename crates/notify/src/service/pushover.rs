//! Pushover's messages.

use headway_model::repository::Sensitive;
use url::Url;

use super::failure::shorten;
use super::fields::Fields;
use super::web::{Call, below};
use super::{Failure, Sender};

const MAX_MESSAGE_CHARS: usize = 1024;

pub(super) struct Settings {
    api: Url,
    token: Sensitive,
}

impl Settings {
    pub fn read(fields: &mut Fields<'_>) -> Option<Self> {
        Some(Self { api: fields.url_or("apiURL", "https://api.pushover.net")?, token: fields.token("token")? })
    }
}

/// The recipient is the key of a user or a group.
pub(super) async fn send(sender: &Sender, settings: &Settings, text: &str, to: &str) -> Result<(), Failure> {
    let (token, text) = (settings.token.expose(), shorten(text, MAX_MESSAGE_CHARS));
    let fields = [("token", token), ("user", to), ("message", text.as_str())];
    let call = Call::form(below(&settings.api, &["1", "messages.json"]), &fields).hiding(token).hiding(to);
    call.send(sender, false).await?.accepted().map(drop)
}
