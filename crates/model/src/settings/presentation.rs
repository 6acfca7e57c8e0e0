//! What `argocd-cm` asks a user interface to show.

use std::collections::BTreeMap;

use crate::parse_go_bool;

/// No value is refused, so none of these can stop a sync.
#[derive(Clone, Debug, Default)]
pub struct Presentation {
    pub banner: String,
    pub banner_url: String,
    pub is_banner_permanent: bool,
    /// `top`, `bottom` or `both`. Empty is the top.
    pub banner_position: String,
    pub chat_url: String,
    pub chat_text: String,
    /// Where to get the command line, by platform, such as `linux-amd64`.
    pub downloads: BTreeMap<String, String>,
}

impl Presentation {
    /// None for a key that is not one of these settings.
    pub(super) fn set(&mut self, key: &str, value: &str) -> Option<Result<(), String>> {
        match key {
            "ui.bannercontent" => value.clone_into(&mut self.banner),
            "ui.bannerurl" => value.clone_into(&mut self.banner_url),
            "ui.bannerpermanent" => self.is_banner_permanent = parse_go_bool(value) == Some(true),
            "ui.bannerposition" => value.clone_into(&mut self.banner_position),
            "help.chatUrl" => value.clone_into(&mut self.chat_url),
            "help.chatText" => value.clone_into(&mut self.chat_text),
            _ => _ = self.downloads.insert(key.strip_prefix("help.download.")?.to_owned(), value.to_owned()),
        }
        Some(Ok(()))
    }
}
