//! The annotation in which Argo CD, and so Headway, remembers what was sent.

use std::collections::{BTreeMap, BTreeSet};

use headway_model::ObjectMeta;

pub const NOTIFIED: &str = "notified.notifications.argoproj.io";

const MAX_ENTRIES: usize = 100;

/// When each was sent, in seconds since 1970.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Notified(pub BTreeMap<String, i64>);

impl Notified {
    pub fn of(metadata: &ObjectMeta) -> Self {
        Self::parse(metadata.annotations.as_ref().and_then(|it| it.get(NOTIFIED)).map(String::as_str))
    }

    /// What cannot be read counts as empty.
    pub fn parse(text: Option<&str>) -> Self {
        Self(text.and_then(|text| serde_json::from_str(text).ok()).unwrap_or_default())
    }

    pub(crate) fn has_more_than(&self, other: &Self) -> bool {
        self.0.keys().any(|key| !other.0.contains_key(key))
    }

    /// Drops the oldest entries beyond the limit. Those that are `raised` go last, since they would be sent again.
    pub fn trim(&mut self, raised: &BTreeSet<String>) {
        let mut entries: Vec<_> = self.0.iter().map(|(key, at)| (raised.contains(key), *at, key.clone())).collect();
        entries.sort();
        for (.., key) in entries.iter().rev().skip(MAX_ENTRIES) {
            self.0.remove(key);
        }
    }

    /// As Go writes JSON. None where the annotation is to go.
    pub fn to_text(&self) -> Option<String> {
        let json = serde_json::to_string(&self.0).ok().filter(|_| !self.0.is_empty())?;
        let escape = |json: String, special: char| json.replace(special, &format!("\\u{:04x}", u32::from(special)));
        Some(['<', '>', '&', '\u{2028}', '\u{2029}'].into_iter().fold(json, escape))
    }
}
