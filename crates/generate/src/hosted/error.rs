//! Why a service gave no parameters.

use std::time::Duration;

/// Its text holds no credential and nothing that changes by itself, so it may go into a status.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
pub struct HostedError {
    message: String,
    retry_after: Option<Duration>,
}

impl HostedError {
    pub(super) fn new(message: impl Into<String>) -> Self {
        Self { message: message.into(), retry_after: None }
    }

    /// How long the service has asked to be left alone. Until then a call fails without a request.
    pub fn retry_after(&self) -> Option<Duration> {
        self.retry_after
    }
}
