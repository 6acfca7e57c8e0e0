//! Carries out one job of an outbox.
//!
//! A letter is recorded just before each attempt, and struck out again if that fails. So no restart or handover sends
//! it twice, and all that still waits for a receiver is unrecorded, for whoever comes next to find.

use std::collections::HashMap;
use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::{Arc, Weak};
use std::time::{Duration, Instant};

use headway_notify::service::{Failure, Notification, Retry};
use headway_notify::{Config, Destination, Job, Letter, Outcome, Unanswered, Uncomposed};
use parking_lot::Mutex;
use tokio::sync::Semaphore;
use tokio::time::sleep;
use tokio_util::sync::CancellationToken;

use super::record::{Change, Record};
use super::{announce, config_in_force, facts};
use crate::context::Context;

/// For one receiver. Slack gets one at a time, since a thread begins with its first message.
const AT_ONCE: usize = 4;
const LAST_PAUSE: Duration = Duration::from_secs(60);
/// Then the letters behind it get their turn.
const PATIENCE: Duration = Duration::from_mins(15);

/// Shared by all letters to one receiver, so that one that is down is not tried by each of them.
struct Gate {
    places: Semaphore,
    failures_in_a_row: AtomicU32,
}

#[derive(Default)]
pub(super) struct Gates(Mutex<HashMap<Destination, Weak<Gate>>>);

impl Gates {
    fn of(&self, to: &Destination, config: &Config) -> Arc<Gate> {
        let mut gates = self.0.lock();
        gates.get(to).and_then(Weak::upgrade).unwrap_or_else(|| {
            let is_slack = config.services.get(&to.service).is_some_and(|service| service.kind == "slack");
            let places = Semaphore::new(if is_slack { 1 } else { AT_ONCE });
            let gate = Arc::new(Gate { places, failures_in_a_row: AtomicU32::new(0) });
            gates.retain(|_, gate| gate.strong_count() > 0);
            gates.insert(to.clone(), Arc::downgrade(&gate));
            gate
        })
    }
}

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

fn pause_after(failures: u32) -> Duration {
    Duration::from_secs(2_u64.saturating_pow(failures.saturating_sub(1))).min(LAST_PAUSE)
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
            let (place, sent) = match leaving.run_until_cancelled(self.compose(&config)).await? {
                Ok(notification) => {
                    let place = leaving.run_until_cancelled(gate.places.acquire()).await?.ok();
                    (place, self.attempt(&config, &notification).await?)
                }
                Err(failure) => (None, Err(failure)),
            };
            let Err(Failure { message, retry }) = sent else {
                gate.failures_in_a_row.store(0, Ordering::Relaxed);
                return Some(Outcome::Done);
            };
            headway_metrics::NOTIFICATION_DELIVERIES.count(&[&letter.trigger, &to.service, "false"]);
            let message = config.mask(&message);
            let pause = match retry {
                Retry::Never => {
                    announce(context, &letter.subject, format!("{what}: {message}"));
                    return Some(Outcome::Refused);
                }
                Retry::After(pause) => pause,
                Retry::Soon if place.is_none() => pause_after(failures),
                Retry::Soon => pause_after(failures.max(gate.failures_in_a_row.fetch_add(1, Ordering::Relaxed))),
            };
            if failures == 1 {
                announce(context, &letter.subject, format!("{what} yet, and will try again: {message}"));
            }
            // It keeps its place meanwhile, so the pause is the receiver's too.
            leaving.run_until_cancelled(sleep(pause)).await?;
            drop(place);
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
