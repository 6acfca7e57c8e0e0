//! Reasons on their way to `status.conditions`, and the bounds on their wording.

use std::fmt::Display;

use headway_model::application::ConditionType;

const MAX_MESSAGE_CHARS: usize = 2000;
const MAX_NAMED: usize = 5;

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Notice {
    pub kind: ConditionType,
    pub message: String,
}

impl Notice {
    pub fn new(kind: ConditionType, message: impl Into<String>) -> Self {
        Self { kind, message: shorten(message.into()) }
    }
}

/// Cuts out the middle: servers put the cause after the patch that they quote.
pub(crate) fn shorten(message: String) -> String {
    let length = message.chars().count();
    if length <= MAX_MESSAGE_CHARS {
        return message;
    }
    let half = MAX_MESSAGE_CHARS / 2 - 2;
    let (head, tail): (String, String) =
        (message.chars().take(half).collect(), message.chars().skip(length - half).collect());
    format!("{head} … {tail}")
}

/// The first few items, and a count of the rest.
pub(crate) fn name_some(items: impl IntoIterator<Item = impl Display>) -> String {
    let mut items = items.into_iter();
    let named: Vec<String> = items.by_ref().take(MAX_NAMED).map(|item| item.to_string()).collect();
    match items.count() {
        0 => named.join("; "),
        rest => format!("{}; and {rest} more", named.join("; ")),
    }
}
