//! The task that judges the states of one object, in order, and works off its outbox.

use std::collections::VecDeque;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use futures::StreamExt;
use futures::stream::FuturesUnordered;
use headway_notify::{Config, Judgement, Outbox, Subject};
use jiff::Timestamp;
use parking_lot::Mutex;
use tokio::sync::Notify;

use super::record::Record;
use super::{complain, config_in_force, delivery, facts};
use crate::context::Context;
use crate::replicas::Tenure;

/// They pile up only while a trigger waits for a repository. Beyond it, the newest replaces the one before.
const MAX_STATES: usize = 32;
/// The clock may be set.
const LONGEST_SLEEP: Duration = Duration::from_secs(60);

struct State {
    subject: Subject,
    is_to_be_judged: bool,
}

pub(super) struct Mailbox {
    pub tenure: Arc<Tenure>,
    states: Mutex<VecDeque<State>>,
    is_closed: AtomicBool,
    arrived: Notify,
}

impl Mailbox {
    pub fn new(tenure: Arc<Tenure>) -> Self {
        Self { tenure, states: Mutex::default(), is_closed: AtomicBool::new(false), arrived: Notify::new() }
    }

    pub fn post(&self, before: Option<&Subject>, subject: &Subject) {
        let skipped = before.and_then(|before| subject.skipped_since(before));
        let mut is_to_be_judged = !before.is_some_and(|before| subject.is_an_echo_of(before));
        let mut states = self.states.lock();
        if states.len() >= MAX_STATES {
            is_to_be_judged |= states.pop_back().is_some_and(|state| state.is_to_be_judged);
        } else {
            states.extend(skipped.map(|subject| State { subject, is_to_be_judged: true }));
        }
        states.push_back(State { subject: subject.clone(), is_to_be_judged });
        self.arrived.notify_one();
    }

    /// Its courier still does what it has been given.
    pub fn close(&self) {
        self.is_closed.store(true, Ordering::SeqCst);
        self.arrived.notify_one();
    }

    fn is_closed(&self) -> bool {
        self.is_closed.load(Ordering::SeqCst)
    }
}

pub(super) struct Courier {
    context: Arc<Context>,
    mailbox: Arc<Mailbox>,
    latest: Subject,
    outbox: Outbox,
    /// What it last judged by.
    config: Option<Arc<Config>>,
    /// When a condition that reads the clock may turn.
    wake_at: Option<Timestamp>,
}

impl Courier {
    pub fn new(context: Arc<Context>, mailbox: Arc<Mailbox>, latest: Subject) -> Self {
        Self { context, mailbox, latest, outbox: Outbox::default(), config: None, wake_at: None }
    }

    pub async fn run(mut self) {
        let (context, mailbox) = (self.context.clone(), self.mailbox.clone());
        let (record, leaving) = (Record::new(&self.latest), &mailbox.tenure.leaving);
        let (mut judging, mut working) = (FuturesUnordered::new(), FuturesUnordered::new());
        while !leaving.is_cancelled() {
            while judging.is_empty()
                && let Some(State { subject, is_to_be_judged }) = self.next_state()
            {
                record.observe(subject.metadata());
                self.latest = subject;
                judging.extend(is_to_be_judged.then(|| Box::pin(judge(&context, self.latest.clone()))));
            }
            for (to, job) in self.outbox.start() {
                working.push(Box::pin(delivery::carry_out(&context, &record, leaving, to, job)));
            }
            if judging.is_empty() && working.is_empty() && self.retire(&record) {
                return;
            }
            let wake_at = self.wake_at.into_iter().chain(self.outbox.wake_at()).min();
            let pause = wake_at.filter(|_| judging.is_empty() && !mailbox.is_closed()).map(|at| {
                Duration::try_from(at.duration_since(Timestamp::now())).unwrap_or_default().min(LONGEST_SLEEP)
            });
            tokio::select! {
                Some(judged) = judging.next() => self.take_in(judged, &record),
                Some((to, outcome)) = working.next() => self.outbox.settle(&to, outcome, Timestamp::now()),
                () = tokio::time::sleep(pause.unwrap_or_default()), if pause.is_some() => {
                    judging.push(Box::pin(judge(&context, self.latest.clone())));
                }
                () = mailbox.arrived.notified() => {}
                () = leaving.cancelled() => {}
            }
        }
        // An attempt under way is seen to its end, so that the annotation is true to it.
        while working.next().await.is_some() {}
    }

    fn next_state(&self) -> Option<State> {
        self.mailbox.states.lock().pop_front()
    }

    fn take_in(&mut self, judged: Option<(Arc<Config>, Judgement)>, record: &Record) {
        let (config, judgement) = judged.unzip();
        let Judgement { verdicts, results, problems, gaps, wake_at } = judgement.unwrap_or_default();
        if self.config.as_ref().map(Arc::as_ptr) != config.as_ref().map(Arc::as_ptr) {
            self.outbox.try_all_again();
        }
        (self.config, self.wake_at) = (config, wake_at);
        for (trigger, holds) in &results {
            headway_metrics::NOTIFICATION_TRIGGERS.count(&[trigger, if *holds { "true" } else { "false" }]);
        }
        gaps.iter().for_each(|gap| tracing::debug!(name = self.latest.metadata().name, "{gap}"));
        record.set_raised(verdicts.iter().filter(|it| it.send.is_some()).map(|it| it.key.clone()).collect());
        let behind = self.outbox.take_in(&verdicts, &self.latest, &record.notified(), Timestamp::now());
        let behind = behind.iter().map(|service| format!("{service} is too far behind, and misses states that pass"));
        problems.into_iter().chain(behind).for_each(|problem| complain(&self.context, &self.latest, problem));
    }

    /// Gives up the mailbox if a new courier would know all that this one does.
    fn retire(&self, record: &Record) -> bool {
        let is_needed = !self.outbox.is_empty() || self.wake_at.is_some() || record.is_ahead_of(self.latest.metadata());
        let mut mailboxes = self.context.notifications.mailboxes.lock();
        let may_go = self.mailbox.states.lock().is_empty() && (!is_needed || self.mailbox.is_closed());
        if may_go {
            self.unregister(&mut mailboxes);
        }
        may_go
    }

    fn unregister(&self, mailboxes: &mut std::collections::HashMap<String, Arc<Mailbox>>) {
        let uid = self.latest.metadata().uid.as_deref().unwrap_or_default();
        if mailboxes.get(uid).is_some_and(|mailbox| Arc::ptr_eq(mailbox, &self.mailbox)) {
            mailboxes.remove(uid);
        }
    }
}

impl Drop for Courier {
    fn drop(&mut self) {
        self.unregister(&mut self.context.notifications.mailboxes.lock());
    }
}

/// None where there is nothing to go by.
async fn judge(context: &Arc<Context>, subject: Subject) -> Option<(Arc<Config>, Judgement)> {
    let config = config_in_force(context).filter(|_| subject.is_settled())?;
    let mut scene = facts::scene(context, subject);
    let subscriptions = config.subscriptions(&scene.subject, scene.project.as_deref());
    loop {
        match config.judge(&subscriptions, &scene) {
            Ok(judgement) => return Some((config, judgement)),
            Err(question) => facts::add_answer(context, &mut scene, question).await,
        }
    }
}
