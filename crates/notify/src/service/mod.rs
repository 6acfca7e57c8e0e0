//! Delivers a notification to one recipient of one service.
//!
//! The module of each kind of service reads its `Settings` and its `Content` through `fields`, and has a `send`.

mod email;
mod failure;
mod fields;
mod github;
mod google_chat;
mod grafana;
mod mattermost;
mod pagerduty;
mod pushover;
mod slack;
mod teams;
mod telegram;
mod web;
mod webhook;

use std::collections::BTreeMap;
use std::fmt;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use headway_source::AppTokens;
use parking_lot::Mutex;
use serde_json::Value;

pub use self::failure::{Failure, Retry};
pub use self::fields::Expand;
use self::fields::Fields;

/// For all the requests of one notification together.
const DEADLINE: Duration = Duration::from_mins(2);

/// The kinds that have a section of their own name in a template, but for `webhook`, which has one for each service.
const SECTIONS: [&str; 9] =
    ["email", "github", "googlechat", "mattermost", "pagerduty", "pagerdutyv2", "slack", "teams", "teams-workflows"];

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
    settings: Arc<Settings>,
    ignored: Vec<String>,
}

enum Settings {
    Email(email::Settings),
    GitHub(github::Settings),
    GoogleChat(google_chat::Settings),
    Grafana(grafana::Settings),
    Mattermost(mattermost::Settings),
    PagerDutyEvents(pagerduty::EventSettings),
    PagerDutyIncidents(pagerduty::IncidentSettings),
    Pushover(pushover::Settings),
    Slack(slack::Settings),
    Teams(teams::Settings),
    Telegram(telegram::Settings),
    Webhook(webhook::Settings),
}

impl Service {
    pub fn parse(kind: &str, config: &Value) -> Result<Self, InvalidService> {
        let read: fn(&mut Fields<'_>) -> Option<Settings> = match kind {
            "email" => |fields| email::Settings::read(fields).map(Settings::Email),
            "github" => |fields| github::Settings::read(fields).map(Settings::GitHub),
            "googlechat" => |fields| Some(Settings::GoogleChat(google_chat::Settings::read(fields))),
            "grafana" => |fields| grafana::Settings::read(fields).map(Settings::Grafana),
            "mattermost" => |fields| mattermost::Settings::read(fields).map(Settings::Mattermost),
            "pagerduty" => |fields| pagerduty::IncidentSettings::read(fields).map(Settings::PagerDutyIncidents),
            "pagerdutyv2" => |fields| pagerduty::EventSettings::read(fields).map(Settings::PagerDutyEvents),
            "pushover" => |fields| pushover::Settings::read(fields).map(Settings::Pushover),
            "slack" => |fields| slack::Settings::read(fields).map(Settings::Slack),
            "teams" | "teams-workflows" => |fields| Some(Settings::Teams(teams::Settings::read(fields))),
            "telegram" => |fields| telegram::Settings::read(fields).map(Settings::Telegram),
            "webhook" => |fields| webhook::Settings::read(fields).map(Settings::Webhook),
            _ => return Err(InvalidService::Unsupported(kind.to_owned())),
        };
        let (settings, ignored) = Fields::read(config, &mut fields::verbatim, read).map_err(InvalidService::Setting)?;
        let settings = settings.ok_or_else(|| InvalidService::Setting("a setting is missing".to_owned()))?;
        Ok(Self { settings: Arc::new(settings), ignored })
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
    content: Arc<Content>,
}

enum Content {
    Email(email::Content),
    GitHub(Box<github::Content>),
    Json(Value),
    Slack(slack::Content),
    Text(String),
    Webhook(webhook::Content),
}

impl Content {
    fn read(kind: &str, message: String, section: &mut Fields<'_>) -> Self {
        match kind {
            "email" => Self::Email(email::Content::read(section, message)),
            "github" => Self::GitHub(Box::new(github::Content::read(section, &message))),
            "googlechat" => Self::Json(google_chat::message(section, &message)),
            "mattermost" => Self::Json(mattermost::post(section, &message)),
            "pagerduty" => Self::Json(pagerduty::incident(section, message)),
            "pagerdutyv2" => Self::Json(pagerduty::event(section, message)),
            "slack" => Self::Slack(slack::Content::read(section, message)),
            "teams" => Self::Json(teams::connector_card(section, message)),
            "teams-workflows" => Self::Json(teams::adaptive_card(section, message)),
            _ => Self::Text(message),
        }
    }
}

impl Notification {
    /// Expands only the fields that the service reads. An error names the field.
    pub fn render(template: &Value, kind: &str, name: &str, expand: Expand<'_>) -> Result<Self, String> {
        let (content, _) = Fields::read(template, expand, |template| {
            if kind == "webhook" {
                return Content::Webhook(webhook::Content::read(template, name));
            }
            let message = template.template("message");
            template.section_or_empty(kind, |section| Content::read(kind, message, section))
        })?;
        Ok(Self { content: Arc::new(content) })
    }

    /// The paths of the fields of one `template.*` that no service reads. An error names a field of the wrong type.
    pub fn ignored_fields(template: &Value) -> Result<Vec<String>, String> {
        let (_, ignored) = Fields::read(template, &mut |_: &str| Ok(String::new()), |template| {
            template.text("message");
            template.section("webhook", |entries| {
                for name in entries.names() {
                    entries.section(&name, webhook::Content::read_entry);
                }
            });
            for kind in SECTIONS {
                template.section(kind, |section| Content::read(kind, String::new(), section));
            }
        })?;
        Ok(ignored)
    }
}

impl fmt::Debug for Notification {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Notification").finish_non_exhaustive()
    }
}

/// What lasts from one notification to the next. It holds and opens nothing until it sends.
#[derive(Default)]
pub struct Sender {
    ca_certificates: Mutex<BTreeMap<String, Arc<str>>>,
    github_tokens: OnceLock<AppTokens>,
    slack_threads: OnceLock<slack::Threads>,
}

impl Sender {
    /// What `argocd-tls-certs-cm` holds, by host name in lower case.
    pub fn set_ca_certificates(&self, by_host: BTreeMap<String, Arc<str>>) {
        *self.ca_certificates.lock() = by_host;
    }

    /// Ends within two minutes.
    pub async fn send(&self, service: &Service, notification: &Notification, recipient: &str) -> Result<(), Failure> {
        let sending = Box::pin(self.deliver(&service.settings, &notification.content, recipient.trim()));
        tokio::time::timeout(DEADLINE, sending).await.map_err(|_| Failure::passing("the delivery takes too long"))?
    }

    async fn deliver(&self, settings: &Settings, content: &Content, to: &str) -> Result<(), Failure> {
        match (settings, content) {
            (Settings::Email(settings), Content::Email(content)) => email::send(self, settings, content, to).await,
            (Settings::GitHub(settings), Content::GitHub(content)) => github::send(self, settings, content).await,
            (Settings::GoogleChat(settings), Content::Json(json)) => google_chat::send(self, settings, json, to).await,
            (Settings::Grafana(settings), Content::Text(text)) => grafana::send(self, settings, text, to).await,
            (Settings::Mattermost(settings), Content::Json(post)) => mattermost::send(self, settings, post, to).await,
            (Settings::PagerDutyEvents(settings), Content::Json(event)) => {
                pagerduty::send_event(self, settings, event, to).await
            }
            (Settings::PagerDutyIncidents(settings), Content::Json(incident)) => {
                pagerduty::send_incident(self, settings, incident, to).await
            }
            (Settings::Pushover(settings), Content::Text(text)) => pushover::send(self, settings, text, to).await,
            (Settings::Slack(settings), Content::Slack(content)) => slack::send(self, settings, content, to).await,
            (Settings::Teams(settings), Content::Json(card)) => teams::send(self, settings, card, to).await,
            (Settings::Telegram(settings), Content::Text(text)) => telegram::send(self, settings, text, to).await,
            (Settings::Webhook(settings), Content::Webhook(content)) => webhook::send(self, settings, content).await,
            _ => Err(Failure::lasting("the service has changed its type since the notification was made")),
        }
    }
}

#[cfg(test)]
mod tests;
