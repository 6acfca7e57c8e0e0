//! Why a service gave no parameters.

use std::time::Duration;

/// Its text holds no credential and nothing that changes by itself, so it may go into a status.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
pub struct HostedError {
    message: String,
    pub(super) kind: Kind,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Kind {
    /// The service says that what was asked for does not exist. Azure DevOps names the `exception`.
    NotFound {
        exception: Option<String>,
    },
    RateLimited(Duration),
    /// The same request may succeed in a moment.
    Passing,
    Other,
}

impl HostedError {
    pub(super) fn new(message: impl Into<String>) -> Self {
        Self { message: message.into(), kind: Kind::Other }
    }

    pub(super) fn of_kind(self, kind: Kind) -> Self {
        Self { kind, ..self }
    }

    /// How long the service has asked to be left alone. Until then a call fails without a request.
    pub fn retry_after(&self) -> Option<Duration> {
        match self.kind {
            Kind::RateLimited(wait) => Some(wait),
            _ => None,
        }
    }
}

/// None where the service says that there is no such thing.
pub(super) fn if_found<T>(answer: Result<T, HostedError>) -> Result<Option<T>, HostedError> {
    match answer {
        Err(HostedError { kind: Kind::NotFound { .. }, .. }) => Ok(None),
        other => other.map(Some),
    }
}
