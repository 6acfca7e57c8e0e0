//! Delivers a notification to one recipient of one service.

mod failure;
mod fields;
mod web;
mod webhook;

use std::collections::BTreeMap;
use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use serde_json::Value;

pub use self::failure::{Failure, Retry};
pub use self::fields::Expand;
use self::fields::Fields;

/// For all the requests of one notification together.
const DEADLINE: Duration = Duration::from_mins(2);

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum InvalidService {
    #[error("services of the type `{0}` are not supported; a `webhook` service may reach the same receiver")]
    Unsupported(String),
    #[error("{0}")]
    Setting(String),
}

/// The settings of one `service.<kind>[.<name>]`.
#[derive(Clone)]
pub struct Service {
    settings: webhook::Settings,
    ignored: Vec<String>,
}

impl Service {
    pub fn parse(kind: &str, config: &Value) -> Result<Self, InvalidService> {
        if kind != "webhook" {
            return Err(InvalidService::Unsupported(kind.to_owned()));
        }
        let read = Fields::read(config, &mut fields::verbatim, webhook::Settings::read);
        let (settings, ignored) = read.map_err(InvalidService::Setting)?;
        Ok(Self { settings: settings.ok_or_else(|| InvalidService::Setting("it is incomplete".to_owned()))?, ignored })
    }

    /// The paths of the settings that have no effect.
    pub fn ignored_fields(&self) -> &[String] {
        &self.ignored
    }
}

impl fmt::Debug for Service {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Service").finish_non_exhaustive()
    }
}

/// What one service is to send. Templates can put secrets in it.
#[derive(Clone)]
pub struct Notification {
    content: webhook::Content,
}

impl Notification {
    /// Expands only the fields that the service reads. An error names the field.
    pub fn render(template: &Value, _kind: &str, name: &str, expand: Expand<'_>) -> Result<Self, String> {
        Ok(Self { content: Fields::read(template, expand, |fields| webhook::Content::read(fields, name))?.0 })
    }

    /// The paths of the fields of one `template.*` that no service reads. An error names a field of the wrong type.
    pub fn ignored_fields(template: &Value) -> Result<Vec<String>, String> {
        Ok(Fields::read(template, &mut fields::verbatim, |fields| webhook::Content::read(fields, "webhook"))?.1)
    }
}

impl fmt::Debug for Notification {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Notification").finish_non_exhaustive()
    }
}

/// What lasts from one notification to the next. It opens nothing until it sends.
#[derive(Default)]
pub struct Sender {
    ca_certificates: Mutex<BTreeMap<String, Arc<str>>>,
}

impl Sender {
    /// What `argocd-tls-certs-cm` holds, by host name in lower case.
    pub fn set_ca_certificates(&self, by_host: BTreeMap<String, Arc<str>>) {
        *self.ca_certificates.lock() = by_host;
    }

    /// Ends within two minutes.
    pub async fn send(&self, service: &Service, notification: &Notification, _recipient: &str) -> Result<(), Failure> {
        let sending = Box::pin(webhook::send(self, &service.settings, &notification.content));
        tokio::time::timeout(DEADLINE, sending).await.map_err(|_| Failure::passing("the delivery takes too long"))?
    }
}
