//! News that one replica has and all need, such as a webhook. It travels on that replica's Lease.
//!
//! A tiding only makes its hearer look again. So one that is heard twice does no harm, and a hearer that has missed
//! some looks at everything.

use std::collections::VecDeque;
use std::time::Duration;

use headway_plan::pins::{self, Disagreement};
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use tokio::sync::{broadcast, watch};

use super::membership::Notes;
use crate::context::Context;

const ON_THE_LEASE: usize = 16;
const MAX_BYTES: usize = 4096;
const REMEMBERED_DISAGREEMENTS: usize = 256;
/// A tiding that is not on the Lease by then follows with the next renewal.
const PATIENCE: Duration = Duration::from_secs(2);

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) enum Tiding {
    /// In words that only the server reads.
    Webhook(Value),
    /// A repository, as [`pins::repository`] names it, may have moved.
    Relist(String),
    /// The cluster whose Secret has this name is to be listed anew.
    Reconnect(String),
    /// Anything may have moved. It also stands for a tiding of a later release.
    #[serde(untagged)]
    Anything(Value),
}

pub(crate) struct Tidings {
    /// How many of them have reached the Lease.
    pub(super) told: watch::Sender<u64>,
    queued: watch::Sender<u64>,
    pub webhooks: broadcast::Sender<Value>,
    /// Each is a repository, a revision and two pins.
    relisted_for: Mutex<VecDeque<[String; 4]>>,
}

impl Default for Tidings {
    fn default() -> Self {
        let (told, queued, relisted_for) = Default::default();
        Self { told, queued, webhooks: broadcast::Sender::new(4 * ON_THE_LEASE), relisted_for }
    }
}

impl Tidings {
    /// Returns, or gives up, once the other replicas can know of all that there was to tell them.
    pub async fn all_told(&self) {
        let (count, mut told) = (*self.queued.borrow(), self.told.subscribe());
        let _ = tokio::time::timeout(PATIENCE, told.wait_for(|told| *told >= count)).await;
    }
}

impl Notes {
    fn add(&mut self, tiding: Tiding) {
        let fits = json!(tiding).to_string().len() <= MAX_BYTES;
        self.tidings.push_back(if fits { tiding } else { Tiding::Anything(Value::Null) });
        self.tidings.drain(..self.tidings.len().saturating_sub(ON_THE_LEASE));
        self.count += 1;
    }

    /// For one who has heard the first `count`.
    pub(super) fn after(&self, count: u64) -> Vec<Tiding> {
        let unheard = usize::try_from(self.count.saturating_sub(count)).unwrap_or(usize::MAX);
        match self.tidings.len().checked_sub(unheard) {
            Some(heard) => self.tidings.iter().skip(heard).cloned().collect(),
            None => vec![Tiding::Anything(Value::Null)],
        }
    }
}

/// To the other replicas. One that has only just joined, unknown to us, reads it after our next renewal.
pub(crate) fn tell(context: &Context, tiding: Tiding) {
    let replicas = &context.replicas;
    replicas.notes.send_modify(|notes| notes.add(tiding));
    if replicas.roster.lock().has_others() {
        replicas.tidings.queued.send_replace(replicas.notes.borrow().count);
    }
}

pub(super) fn hear(context: &Context, tiding: Tiding) {
    match tiding {
        Tiding::Webhook(delivery) => _ = context.replicas.tidings.webhooks.send(delivery),
        Tiding::Relist(repository) => _ = context.renderer.wake(|url| pins::repository(url) == repository),
        Tiding::Reconnect(secret) => context.reconnect(&secret),
        Tiding::Anything(_) => context.look_at_everything(),
    }
}

/// Has every replica list the repository again, once for each disagreement.
pub(crate) fn relist(context: &Context, disagreement: Disagreement) {
    let tiding = Tiding::Relist(pins::repository(&disagreement.repo_url));
    let Disagreement { repo_url, revision, first, second } = disagreement;
    let subject = [repo_url, revision, first.1, second.1];
    let mut earlier = context.replicas.tidings.relisted_for.lock();
    if earlier.contains(&subject) {
        return;
    }
    earlier.truncate(REMEMBERED_DISAGREEMENTS - 1);
    earlier.push_front(subject);
    drop(earlier);
    hear(context, tiding.clone());
    tell(context, tiding);
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_hearer_gets_what_is_new_or_else_looks_at_everything() {
        let (mut notes, relist) = (Notes::default(), |number: usize| Tiding::Relist(number.to_string()));
        (1..=20).for_each(|number| notes.add(relist(number)));
        let notes: Notes = serde_json::from_value(json!(notes)).unwrap();
        assert_eq!(notes.after(20), []);
        assert_eq!(notes.after(18), [relist(19), relist(20)]);
        assert_eq!(notes.after(4).len(), ON_THE_LEASE);
        assert_eq!(notes.after(3), [Tiding::Anything(Value::Null)]);
    }

    #[test]
    fn a_tiding_that_is_unknown_or_too_large_stands_for_anything() {
        let mut notes: Notes = serde_json::from_value(json!({"count": 1, "tidings": [{"novel": 1}]})).unwrap();
        notes.add(Tiding::Relist("x".repeat(MAX_BYTES)));
        assert!(matches!(notes.after(0)[..], [Tiding::Anything(_), Tiding::Anything(Value::Null)]));
    }
}
