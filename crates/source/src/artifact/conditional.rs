//! Asking a server for something only if it has changed.

use crate::http::{Request, Response, StatusCode};

/// The header by which a server recognises what it sent before, if it offered one.
#[derive(Clone, Default)]
pub(super) struct Validator(Option<(&'static str, String)>);

impl Validator {
    pub fn of(response: &Response) -> Self {
        let tag = response.header("etag").map(|tag| ("if-none-match", tag));
        // Dates count whole seconds: what was changed within the second of the answer may change again unnoticed.
        let is_settled = |modified: &&str| response.header("date").is_some_and(|now| now != *modified);
        let date = response.header("last-modified").filter(is_settled).map(|date| ("if-modified-since", date));
        Self(tag.or(date).map(|(name, value)| (name, value.to_owned())))
    }

    pub fn add_to(&self, request: Request) -> Request {
        match &self.0 {
            Some((name, value)) => request.header(name, value),
            None => request,
        }
    }
}

pub(super) fn is_unchanged(response: &Response) -> bool {
    response.status() == StatusCode::NOT_MODIFIED
}
