//! Tells people and other systems what happens to Applications and rollouts.
//!
//! A [`Config`] is `argocd-notifications-cm`. It says who is subscribed to a [`Subject`], gives a [`Verdict`] for each
//! condition and recipient, and composes the messages. An [`Outbox`] turns verdicts into jobs, going by what the
//! annotation [`Notified`] says was sent. None of these does I/O or reads a clock; only [`service`] does.

mod config;
mod functions;
mod message;
mod notified;
mod outbox;
mod scene;
pub mod service;
mod subject;
mod subscriptions;
#[cfg(test)]
mod tests;
mod triggers;

pub use config::{CONFIG_MAP, Condition, Config, NamedService, Problem, SECRET};
pub use message::Uncomposed;
pub use notified::{NOTIFIED, Notified};
pub use outbox::{Job, Letter, Outbox, Outcome};
pub use scene::{Answer, Facts, Question, Scene, Unanswered};
pub use subject::Subject;
pub use subscriptions::{Destination, Subscriptions};
pub use triggers::{Judgement, Verdict};
