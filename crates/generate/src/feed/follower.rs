//! The task behind a feed: read the inputs, evaluate if any has changed, publish, wait.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::Duration;

use headway_model::redact_repo_url;
use jiff::Timestamp;
use parking_lot::Mutex;
use tokio::time::{Instant, sleep_until};

use super::polls::Questions;
use super::revisions::{Reading, Revisions};
use super::{Link, Order};
use crate::budget::MAX_INPUTS;
use crate::clock::Clock;
use crate::evaluation::{Evaluation, Evaluator, Memory};
use crate::inputs::{Asked, Inputs};
use crate::{Failure, Generated, Generation, Pin, Shared, Stage, Surroundings};

const FIRST_RETRY: Duration = Duration::from_millis(250);
const LONGEST_RETRY: Duration = Duration::from_mins(3);
/// While a submodule or an LFS file is on its way.
const LONGEST_WAIT_FOR_FILES: Duration = Duration::from_secs(2);

pub(super) struct Follower {
    shared: Arc<Shared>,
    link: Arc<Link>,
    order: Order,
    revisions: Revisions,
    questions: Questions,
    memory: Arc<Mutex<Memory>>,
    /// Whether a cluster keeps the Applications.
    is_stored: bool,
    /// For this order, with the inputs that it was made from.
    latest: Option<(Arc<Inputs>, Evaluation)>,
    /// Whether the inputs that are followed are those of this spec, and no longer those of an earlier one.
    has_settled: bool,
    /// When to evaluate again though no input has changed, and the wait that led there.
    retry: Option<(Instant, Duration)>,
}

impl Follower {
    pub fn new(shared: Arc<Shared>, link: Arc<Link>, order: Order, stamps: Option<Vec<String>>) -> Self {
        Self {
            revisions: Revisions::default(),
            questions: Questions::new(link.wake.clone()),
            memory: memory(&order, stamps.as_deref()),
            is_stored: stamps.is_some(),
            latest: None,
            has_settled: false,
            retry: None,
            shared,
            link,
            order,
        }
    }

    pub async fn run(mut self) {
        loop {
            self.take_order();
            let mut reading = self.revisions.read(&self.shared.repositories).await;
            let (answers, refresh_ends) = self.questions.read();
            let inputs = Arc::new(Inputs { pins: std::mem::take(&mut reading.pins), answers });
            let is_due = self.retry.is_some_and(|(time, _)| time <= Instant::now());
            if is_due || self.latest.as_ref().is_none_or(|(known, _)| *known != inputs) {
                let evaluation = self.evaluate(inputs.clone()).await;
                self.plan_retry(&evaluation);
                let asks_for_more = self.follow(&evaluation);
                self.latest = Some((inputs, evaluation));
                if asks_for_more {
                    self.link.publish(self.order.era, Generation::Pending, Vec::new());
                    continue;
                }
            }
            let is_waiting = reading.is_waiting || refresh_ends.is_some();
            let generation = if is_waiting { Generation::Pending } else { self.generation(&reading) };
            self.link.publish(self.order.era, generation, reading.marks);

            let alarm = [refresh_ends, reading.expires, self.retry.map(|(time, _)| time)].into_iter().flatten().min();
            tokio::select! {
                () = self.link.wake.notified() => {}
                () = self.revisions.changed() => {}
                () = sleep_until(alarm.unwrap_or_else(Instant::now)), if alarm.is_some() => {}
            }
        }
    }

    fn take_order(&mut self) {
        let order = self.link.state.lock().order.clone();
        let old = std::mem::replace(&mut self.order, order);
        if old.era == self.order.era {
            return;
        }
        (self.latest, self.retry) = (None, None);
        if !Arc::ptr_eq(&old.set, &self.order.set) {
            (self.memory, self.has_settled) = (memory(&self.order, self.is_stored.then_some(&[])), false);
        }
        self.revisions.renew(&self.shared, &self.order);
        // An answer must not outlast the permission to ask.
        if old.surroundings.settings.parameters != self.order.surroundings.settings.parameters {
            self.questions.keep_only(&BTreeSet::new());
        }
        if old.refreshes != self.order.refreshes {
            self.revisions.refresh();
            self.questions.refresh();
        }
    }

    async fn evaluate(&self, inputs: Arc<Inputs>) -> Evaluation {
        let (order, memory) = (self.order.clone(), self.memory.clone());
        let job = move || {
            let (set, Surroundings { clusters, settings, .. }) = (&order.set, &order.surroundings);
            Evaluator { set, clusters, settings, inputs: &inputs, now: Timestamp::now() }.run(&mut memory.lock())
        };
        self.shared.evaluations.run(job).await.unwrap_or_else(|crashed| Evaluation {
            outcome: Some(Err(Failure { stage: Stage::Parameters, message: crashed.to_string() })),
            asked: Asked::default(),
            is_transient: true,
        })
    }

    fn plan_retry(&mut self, evaluation: &Evaluation) {
        let longest = if evaluation.outcome.is_none() { LONGEST_WAIT_FOR_FILES } else { LONGEST_RETRY };
        let wait = self.retry.map_or(FIRST_RETRY, |(_, wait)| wait * 2).min(longest);
        self.retry = evaluation.is_transient.then(|| (Instant::now() + wait, wait));
    }

    /// Returns whether there is any new input.
    fn follow(&mut self, Evaluation { outcome, asked, .. }: &Evaluation) -> bool {
        // An evaluation that was cut short has not asked for all that it will need, and to let go of an input is to
        // lose the pin that is in force.
        let is_final = outcome.as_ref().is_some_and(|outcome| outcome.is_ok() || !self.has_settled);
        self.has_settled |= outcome.is_some();
        let has_new_refs = self.revisions.add(&self.shared, &self.order, &asked.refs);
        let has_new_questions = self.questions.add(&self.shared, &self.order, &asked.questions);
        if is_final || self.revisions.count() + self.questions.count() > 2 * MAX_INPUTS {
            self.revisions.keep_only(&asked.refs);
            self.questions.keep_only(&asked.questions);
        }
        has_new_refs || has_new_questions
    }

    fn generation(&self, reading: &Reading) -> Generation {
        let Some((inputs, Evaluation { outcome: Some(outcome), asked, .. })) = &self.latest else {
            return Generation::Pending;
        };
        let pins = asked.refs.iter().filter_map(|it| {
            let commit = inputs.pins.get(it)?.as_ref().ok()?.commit.clone()?;
            Some(Pin { repo_url: redact_repo_url(&it.url), revision: it.revision.clone(), commit })
        });
        let outage = asked.refs.iter().find_map(|it| reading.outages.get(it)).map(|outage| outage.to_string());
        match outcome.clone() {
            Ok(generated) => Generation::Ready(Arc::new(Generated { pins: pins.collect(), outage, ..generated })),
            Err(failure) => Generation::Failed(failure),
        }
    }
}

fn memory(order: &Order, stamps: Option<&[String]>) -> Arc<Mutex<Memory>> {
    Arc::new(Memory::new(Clock::new(&order.set, stamps, Timestamp::now())).into())
}
