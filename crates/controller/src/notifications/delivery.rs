//! Carries out one job of an outbox.
//!
//! A letter is recorded just before each attempt, and struck out again if that fails. So no restart or handover sends
//! it twice, and all that still waits for a receiver is unrecorded, for whoever comes next to find.

use std::sync::Arc;
use std::time::{Duration, Instant};

use headway_notify::service::{Failure, Notification, Retry};
use headway_notify::{Config, Destination, Job, Letter, Outcome, Unanswered, Uncomposed};
use tokio::time::sleep;
use tokio_util::sync::CancellationToken;

use super::gate::pause_after;
use super::record::{Change, Record};
use super::{announce, config_in_force, facts};
use crate::context::Context;

/// Then the letters behind it get their turn.
const PATIENCE: Duration = Duration::from_mins(15);

pub(super) async fn carry_out(
    context: &Arc<Context>,
    record: &Record,
    leaving: &CancellationToken,
    to: Destination,
    job: Job,
) -> (Destination, Outcome) {
    let outcome = match job {
        Job::Forget(keys) => forget(context, record, leaving, keys).await,
        Job::Send(letter) => Delivery { context, record, leaving, to: &to, letter }.run().await,
    };
    (to, outcome.unwrap_or(Outcome::Abandoned))
}

/// None if it is no longer ours to do.
async fn forget(context: &Context, record: &Record, leaving: &CancellationToken, keys: Vec<String>) -> Option<Outcome> {
    for failures in 1..u32::MAX {
        config_in_force(context)?;
        match record.change(context.cluster.api(), Change::Remove(keys.clone())).await {
            Ok(_) => break,
            Err(error) if failures == 1 => tracing::warn!(%error, "cannot record what was notified; trying again"),
            Err(_) => {}
        }
        leaving.run_until_cancelled(sleep(pause_after(failures))).await?;
    }
    Some(Outcome::Done)
}

struct Delivery<'a> {
    context: &'a Arc<Context>,
    record: &'a Record,
    leaving: &'a CancellationToken,
    to: &'a Destination,
    letter: Letter,
}

impl Delivery<'_> {
    /// None if it is no longer ours to do.
    async fn run(self) -> Option<Outcome> {
        let Self { context, leaving, to, letter, .. } = &self;
        let (gate, began) = (context.notifications.gates.of(to, &*config_in_force(context)?), Instant::now());
        let what = format!("cannot send {} to {}", letter.trigger, to.service);
        for failures in 1..u32::MAX {
            let config = config_in_force(context)?;
            let (mut pass, sent) = match leaving.run_until_cancelled(self.compose(&config)).await? {
                Ok(notification) => {
                    let pass = leaving.run_until_cancelled(gate.enter(failures > 1)).await?;
                    (Some(pass), self.attempt(&config, &notification).await?)
                }
                Err(failure) => (None, Err(failure)),
            };
            let Err(Failure { message, retry }) = sent else {
                gate.note_success();
                return Some(Outcome::Done);
            };
            headway_metrics::NOTIFICATION_DELIVERIES.count(&[&letter.trigger, &to.service, "false"]);
            let message = config.mask(&message);
            let pause = match retry {
                Retry::Never => {
                    announce(context, &letter.subject, format!("{what}: {message}"));
                    return Some(Outcome::Refused);
                }
                // It keeps its place meanwhile, so the pause is the receiver's too.
                Retry::After(pause) => pause,
                Retry::Soon => pass.as_mut().map_or(pause_after(failures), |pass| pass.step_aside(failures)),
            };
            if failures == 1 {
                announce(context, &letter.subject, format!("{what} yet, and will try again: {message}"));
            }
            leaving.run_until_cancelled(sleep(pause)).await?;
            drop(pass);
            if began.elapsed() > PATIENCE {
                break;
            }
        }
        announce(context, &letter.subject, format!("{what}; it is tried again only if its condition lasts"));
        Some(Outcome::Abandoned)
    }

    async fn compose(&self, config: &Config) -> Result<Notification, Failure> {
        let mut scene = facts::scene(self.context, self.letter.subject.clone());
        loop {
            match config.compose(&self.letter.templates, self.to, &scene) {
                Ok(notification) => return Ok(notification),
                Err(Uncomposed::Lacks(question)) => facts::add_answer(self.context, &mut scene, question).await,
                Err(Uncomposed::Failed(Unanswered { message, may_pass })) => {
                    return Err(Failure { message, retry: if may_pass { Retry::Soon } else { Retry::Never } });
                }
            }
        }
    }

    async fn attempt(&self, config: &Config, notification: &Notification) -> Option<Result<(), Failure>> {
        let Self { context, record, leaving, to, letter } = self;
        let service = &config.services.get(&to.service)?.service;
        config_in_force(context).filter(|_| !leaving.is_cancelled())?;
        match record.change(context.cluster.api(), Change::Add(letter.key.clone())).await {
            Ok(true) => {}
            // The last holder has sent it.
            Ok(false) => return Some(Ok(())),
            Err(error) => {
                return Some(Err(Failure { message: format!("cannot record it: {error}"), retry: Retry::Soon }));
            }
        }
        let sender = &context.notifications.sender;
        sender.set_ca_certificates(context.configuration.read().repositories.ca_certificates.clone());
        let sent = sender.send(service, notification, &to.recipient).await;
        if sent.is_ok() {
            headway_metrics::NOTIFICATION_DELIVERIES.count(&[&letter.trigger, &to.service, "true"]);
            let subject = letter.subject.metadata();
            let (name, namespace) = (subject.name.as_deref(), subject.namespace.as_deref());
            tracing::info!(name, namespace, trigger = letter.trigger, service = to.service, "sent a notification");
        } else {
            forget(context, record, leaving, vec![letter.key.clone()]).await?;
        }
        Some(sent)
    }
}
