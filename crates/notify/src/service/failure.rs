//! Why a notification was not delivered, and whether to try again.

use std::time::Duration;

const MAX_QUOTE_CHARS: usize = 300;

/// The message holds no credential and no URL.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
pub struct Failure {
    pub message: String,
    pub retry: Retry,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Retry {
    /// The same attempt would fail again until somebody mends something.
    Never,
    /// After a pause of the caller's choice.
    Soon,
    /// The service has asked for this pause, of an hour at most.
    After(Duration),
}

impl Retry {
    pub(super) fn after_seconds(seconds: u64) -> Self {
        Self::After(Duration::from_secs(seconds.clamp(1, 3600)))
    }
}

impl Failure {
    pub(super) fn lasting(message: impl Into<String>) -> Self {
        Self { message: message.into(), retry: Retry::Never }
    }

    pub(super) fn passing(message: impl Into<String>) -> Self {
        Self { message: message.into(), retry: Retry::Soon }
    }
}

/// A server's own words, made fit for a log: one short line, without the secrets that it may have echoed.
pub(super) fn quote(words: &str, secrets: &[&str]) -> String {
    let secrets = secrets.iter().filter(|secret| !secret.is_empty());
    let words = secrets.fold(words.to_owned(), |words, secret| words.replace(secret, "***"));
    let words = words.split(|letter: char| letter.is_whitespace() || letter.is_control());
    let words = words.filter(|word| !word.is_empty()).map(|word| if word.contains("://") { "<URL>" } else { word });
    shorten(&words.collect::<Vec<_>>().join(" "), MAX_QUOTE_CHARS)
}

/// At most `limit` characters, the last three of them dots if some are lost.
pub(super) fn shorten(text: &str, limit: usize) -> String {
    if text.chars().nth(limit).is_none() {
        return text.to_owned();
    }
    text.chars().take(limit.saturating_sub(3)).chain("...".chars()).collect()
}
