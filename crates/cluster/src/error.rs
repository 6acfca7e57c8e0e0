//! How a request to the API server fails.

use std::error::Error;
use std::io::{self, ErrorKind};

use serde::Deserialize;

/// The server quotes whole objects in some errors, and every message ends up in a status.
const MAX_MESSAGE_CHARS: usize = 100_000;

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum ApiError {
    #[error("{message}")]
    Refused { code: u16, message: String },
    #[error("the API server cannot be reached: {0}")]
    Unreachable(String),
    #[error("the API server did not answer in {0} s")]
    TimedOut(u64),
    #[error("the API server's reply cannot be read: {0}")]
    Unreadable(String),
    /// The request was not sent, for lack of a credential or of usable settings.
    #[error("{0}")]
    NoClient(String),
    #[error("contact with the cluster is lost")]
    Lost,
}

impl ApiError {
    /// From the `Status` object in a reply or a watch event.
    pub(crate) fn from_status(http_code: u16, body: &[u8]) -> Self {
        #[derive(Deserialize)]
        struct Status {
            code: Option<u16>,
            message: String,
        }
        // A proxy in front of the server may quote the credential that it refuses.
        if http_code == 401 {
            return Self::Refused { code: 401, message: "the API server refuses the credentials".to_owned() };
        }
        let (code, message) = match serde_json::from_slice::<Status>(body) {
            Ok(status) => (status.code.unwrap_or(http_code), status.message),
            Err(_) => (http_code, format!("HTTP {http_code}: {}", String::from_utf8_lossy(body).trim())),
        };
        Self::Refused { code, message: message.chars().take(MAX_MESSAGE_CHARS).collect() }
    }

    /// Keeps only the root cause: the layers above it say nothing that a user could act on.
    pub(crate) fn unreachable(error: &(dyn Error + 'static)) -> Self {
        let root = std::iter::successors(Some(error), |&error| error.source()).last().unwrap_or(error);
        // Which of these a dropped connection gives is a matter of timing.
        let dropped =
            [ErrorKind::ConnectionReset, ErrorKind::ConnectionAborted, ErrorKind::BrokenPipe, ErrorKind::UnexpectedEof];
        let (mut causes, words) = (std::iter::successors(Some(error), |&error| inner_cause(error)), root.to_string());
        let is_dropped = words.starts_with("connection closed")
            || causes
                .any(|cause| cause.downcast_ref().is_some_and(|error: &io::Error| dropped.contains(&error.kind())));
        Self::Unreachable(if is_dropped { "the connection was dropped".to_owned() } else { words })
    }

    pub fn code(&self) -> Option<u16> {
        match self {
            Self::Refused { code, .. } => Some(*code),
            _ => None,
        }
    }

    /// The server had no say in it.
    pub(crate) fn is_in_transit(&self) -> bool {
        matches!(self, Self::Unreachable(_) | Self::TimedOut(_) | Self::NoClient(_))
    }

    /// The server or the way to it is in trouble, so the same request may succeed in a moment. A write that fails so
    /// may also have been made.
    pub fn may_pass(&self) -> bool {
        self.code().is_none_or(|code| matches!(code, 408 | 429 | 500..))
    }

    pub fn is_not_found(&self) -> bool {
        self.code() == Some(404)
    }

    pub fn is_conflict(&self) -> bool {
        self.code() == Some(409)
    }

    /// The request itself is at fault, so sending it again cannot help.
    pub fn is_invalid(&self) -> bool {
        matches!(self.code(), Some(400 | 413 | 422))
    }
}

/// `source` skips the error that an I/O error wraps.
fn inner_cause<'a>(error: &'a (dyn Error + 'static)) -> Option<&'a (dyn Error + 'static)> {
    match error.downcast_ref::<io::Error>() {
        Some(error) => error.get_ref().map(|inner| inner as _),
        None => error.source(),
    }
}

impl From<serde_json::Error> for ApiError {
    fn from(error: serde_json::Error) -> Self {
        // The error's own text may quote a value, and the object may be a Secret.
        Self::Unreadable(format!("{:?} error at column {}", error.classify(), error.column()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_dropped_connection_always_has_the_same_words() {
        let in_handshake = io::Error::other(io::Error::new(ErrorKind::UnexpectedEof, "tls handshake eof"));
        let reset = ApiError::unreachable(&io::Error::from(ErrorKind::ConnectionReset));
        assert_eq!(ApiError::unreachable(&in_handshake), reset);
        assert_ne!(ApiError::unreachable(&io::Error::from(ErrorKind::ConnectionRefused)), reset);
    }
}
