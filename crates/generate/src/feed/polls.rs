//! The questions that a set's generators put to services, each asked again and again by a task of its own.

use std::collections::{BTreeMap, BTreeSet};
use std::convert::Infallible;
use std::future::pending;
use std::sync::{Arc, Weak};
use std::time::Duration;

use parking_lot::Mutex;
use tokio::sync::{Notify, Semaphore};
use tokio::time::{Instant, sleep};
use tokio_util::task::AbortOnDropHandle;

use super::Order;
use super::services::Asker;
use crate::Shared;
use crate::inputs::{Answer, Question};

/// For each set, so that a service that hangs holds up no other.
const AT_ONCE: usize = 8;
/// However many webhooks arrive, a service is left alone this long, and several times as long as it took to answer.
const SHORTEST_PAUSE: Duration = Duration::from_secs(1);
const PAUSE_PER_EFFORT: u32 = 5;
const FIRST_RETRY: Duration = Duration::from_secs(2);
const LONGEST_RETRY: Duration = Duration::from_mins(5);
/// A refresh then goes on with the answers that it has.
const REFRESH_PATIENCE: Duration = Duration::from_secs(10);

/// Those of all sets.
#[derive(Default)]
pub(crate) struct Polls(Mutex<Vec<Weak<Poll>>>);

struct Poll {
    question: Question,
    state: Mutex<State>,
    refresh: Notify,
    webhook: Notify,
}

#[derive(Default)]
struct State {
    answer: Option<Answer>,
    refreshes: u64,
    /// What `refreshes` was when the question was put that `answer` belongs to.
    answered: u64,
}

/// Those of one set.
pub(super) struct Questions {
    polls: BTreeMap<Question, (Arc<Poll>, AbortOnDropHandle<()>)>,
    turns: Arc<Semaphore>,
    wake: Arc<Notify>,
    refresh_ends: Option<Instant>,
}

impl Polls {
    /// Has the questions that match asked once more. Returns how many there are.
    pub fn wake(&self, matches: impl Fn(&Question) -> bool) -> usize {
        let polls: Vec<_> = self.0.lock().iter().filter_map(Weak::upgrade).collect();
        polls.iter().filter(|poll| matches(&poll.question)).inspect(|poll| poll.webhook.notify_one()).count()
    }

    fn enrol(&self, poll: &Arc<Poll>) {
        let mut polls = self.0.lock();
        if polls.len() == polls.capacity() {
            polls.retain(|poll| poll.strong_count() > 0);
        }
        polls.push(Arc::downgrade(poll));
    }
}

impl Questions {
    pub fn new(wake: Arc<Notify>) -> Self {
        Self { polls: BTreeMap::new(), turns: Semaphore::new(AT_ONCE).into(), wake, refresh_ends: None }
    }

    pub fn count(&self) -> usize {
        self.polls.len()
    }

    /// Returns whether any is new.
    pub fn add(&mut self, shared: &Arc<Shared>, order: &Order, wanted: &BTreeSet<Question>) -> bool {
        let before = self.count();
        for question in wanted {
            self.polls.entry(question.clone()).or_insert_with(|| {
                let poll = Arc::new(Poll {
                    question: question.clone(),
                    state: Mutex::default(),
                    refresh: Notify::new(),
                    webhook: Notify::new(),
                });
                shared.polls.enrol(&poll);
                let work = poll.clone().run(Asker::new(shared, order), self.turns.clone(), self.wake.clone());
                (poll, AbortOnDropHandle::new(tokio::spawn(work)))
            });
        }
        self.count() > before
    }

    pub fn keep_only(&mut self, wanted: &BTreeSet<Question>) {
        self.polls.retain(|question, _| wanted.contains(question));
    }

    pub fn refresh(&mut self) {
        self.refresh_ends = Some(Instant::now() + REFRESH_PATIENCE);
        for (poll, _) in self.polls.values() {
            poll.state.lock().refreshes += 1;
            poll.refresh.notify_one();
        }
    }

    /// The answers, and until when a refresh waits for newer ones.
    pub fn read(&mut self) -> (BTreeMap<Question, Answer>, Option<Instant>) {
        let (mut answers, mut is_owed) = (BTreeMap::new(), false);
        for (question, (poll, _)) in &self.polls {
            let state = poll.state.lock();
            answers.extend(state.answer.clone().map(|answer| (question.clone(), answer)));
            is_owed |= state.answered < state.refreshes;
        }
        self.refresh_ends.take_if(|end| !is_owed || *end <= Instant::now());
        (answers, self.refresh_ends)
    }
}

impl Poll {
    async fn run(self: Arc<Self>, asker: Asker, turns: Arc<Semaphore>, wake: Arc<Notify>) {
        let (interval, mut retry) = (asker.interval(&self.question), FIRST_RETRY);
        loop {
            let turn = turns.acquire().await;
            let (refreshes, began) = (self.state.lock().refreshes, Instant::now());
            let reply = tokio::select! {
                reply = asker.ask(&self.question) => reply,
                never = self.tell_of_silence(&asker, &wake) => match never {},
            };
            drop(turn);
            let pause = match &reply {
                Ok(_) => {
                    retry = FIRST_RETRY;
                    interval
                }
                Err(refusal) => {
                    let pause = refusal.retry_after.unwrap_or(retry.min(interval));
                    retry = (retry * 2).min(LONGEST_RETRY);
                    pause
                }
            };
            if self.record(reply.map(Arc::from).map_err(|refusal| refusal.message), refreshes) {
                wake.notify_one();
            }
            let webhook = async {
                sleep(SHORTEST_PAUSE.max(began.elapsed() * PAUSE_PER_EFFORT)).await;
                self.webhook.notified().await;
            };
            tokio::select! {
                () = self.refresh.notified() => {}
                () = webhook => {}
                () = sleep(pause.max(SHORTEST_PAUSE)) => {}
            }
        }
    }

    /// Without any answer the set is pending, and its status says nothing.
    async fn tell_of_silence(&self, asker: &Asker, wake: &Notify) -> Infallible {
        let complaint = asker.overdue().await;
        self.state.lock().answer.get_or_insert(Err(complaint));
        wake.notify_one();
        pending().await
    }

    /// Returns whether that is news.
    fn record(&self, answer: Answer, refreshes: u64) -> bool {
        let mut state = self.state.lock();
        let is_news = state.answered != refreshes || state.answer.as_ref() != Some(&answer);
        (state.answer, state.answered) = (Some(answer), refreshes);
        is_news
    }
}
