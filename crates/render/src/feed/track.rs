//! One source of a feed, from pin to pin. Its renders run in a task of their own, so the feed goes on listening.

use std::sync::Arc;

use headway_model::Digest;
use headway_model::application::Refresh;
use headway_source::Crashed;
use tokio::time::{Instant, sleep_until};
use tokio_util::task::AbortOnDropHandle;

use super::history::History;
use super::retry::Streak;
use crate::cache::{Hold, Reuse};
use crate::directory::Output;
use crate::engine::{Assignment, Attempt, Engine, Part};
use crate::fault::Fault;
use crate::job::{Need, Pins};
use crate::run::Urgency;

pub(super) struct Track {
    /// None if the source only lends its files.
    pub path: Option<Vec<u8>>,
    /// The further pins that the latest render asked for.
    pub needs: Vec<Need>,
    /// The origin and revision that it was last given.
    pub in_force: Option<(Digest, Arc<str>)>,
    latest: Option<(Stamp, Result<Part, Fault>)>,
    running: Option<Box<Running>>,
    /// Set while the latest render's fault is one to retry.
    streak: Option<Box<Streak>>,
    /// When the latest render stops holding, until that time has come.
    expires: Option<Instant>,
    has_expired: bool,
    /// A refresh that has yet to be honoured by a render.
    owed: Option<Refresh>,
    /// This source's share of the feed's last good render.
    pub last_good: Option<Part>,
    pub history: History,
}

/// Tells whether a render is out of date, without looking at any file.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Stamp {
    sources: Digest,
    needs: Digest,
    /// Counts the changes of the surroundings.
    era: u64,
}

struct Running {
    stamp: Stamp,
    honours: Option<Refresh>,
    pins: Arc<Pins>,
    hold: Hold,
    task: AbortOnDropHandle<Result<Part, Fault>>,
}

pub(super) enum Progress {
    Done(Result<Part, Fault>),
    /// A render has just begun because a pin moved.
    Moved,
    /// Something will wake the feed when there is more to say.
    Pending,
}

impl Track {
    pub fn new(path: Option<Vec<u8>>) -> Self {
        Self {
            path,
            needs: Vec::new(),
            in_force: None,
            latest: None,
            running: None,
            streak: None,
            expires: None,
            has_expired: false,
            owed: None,
            last_good: None,
            history: History::default(),
        }
    }

    pub fn refresh(&mut self, depth: Refresh) {
        // A plain refresh tries a failed render again, unless that would keep its caller waiting until the deadline.
        if depth == Refresh::Hard || self.streak.as_ref().is_some_and(|streak| streak.is_quick_to_retry) {
            self.owed = self.owed.max(Some(depth));
        }
    }

    pub fn waits_for_the_disk(&self) -> bool {
        self.latest.as_ref().is_some_and(|(_, result)| result.as_ref().is_err_and(Fault::is_the_disks))
    }

    /// There is no pin to render.
    pub fn halt(&mut self) {
        self.running = None;
    }

    /// Starts whatever render is called for. `sources` names its own pin and those of the sources that lend it
    /// files. While `is_listing`, a refresh is not honoured yet.
    pub fn advance(
        &mut self,
        engine: &Arc<Engine>,
        assignment: Assignment,
        sources: Digest,
        era: u64,
        is_listing: bool,
    ) -> Progress {
        let stamp = Stamp { sources, needs: assignment.pins.digest(&self.needs), era };
        let honours = self.owed.filter(|_| !is_listing);
        let current = self.latest.as_ref().filter(|(known, _)| *known == stamp && honours.is_none());
        let current = current.map(|(_, result)| result.clone());
        let is_due =
            current.is_none() || self.has_expired || self.streak.as_ref().is_some_and(|streak| streak.is_due());
        let is_running = self.running.as_ref().is_some_and(|it| it.stamp == stamp && it.honours >= honours);
        if !is_due {
            self.running = None;
        } else if !is_running {
            self.start(engine, assignment, stamp, honours, current.is_some());
            if self.latest.as_ref().is_none_or(|(known, _)| (known.sources, known.needs) != (sources, stamp.needs)) {
                return Progress::Moved;
            }
        }
        match current {
            None | Some(Err(Fault::Pending)) => Progress::Pending,
            Some(Err(_)) if self.streak.as_ref().is_some_and(|streak| streak.is_quiet) => Progress::Pending,
            Some(result) => Progress::Done(result),
        }
    }

    fn start(
        &mut self,
        engine: &Arc<Engine>,
        work: Assignment,
        stamp: Stamp,
        honours: Option<Refresh>,
        is_retry: bool,
    ) {
        let (reuse, urgency) = match (honours, &self.streak) {
            (Some(Refresh::Hard), _) => (Reuse::Nothing, Urgency::Awaited),
            (Some(_), _) => (Reuse::Since(Instant::now()), Urgency::Awaited),
            (None, Some(streak)) if is_retry => (Reuse::Since(streak.last), Urgency::Retry),
            (None, _) => (Reuse::Anything, Urgency::Awaited),
        };
        let latest = self.latest.as_ref().and_then(|(_, result)| result.clone().ok());
        let hold = self.running.as_ref().map(|running| running.hold.clone()).unwrap_or_default();
        let attempt =
            Attempt { reuse, urgency, previous: latest.or_else(|| self.last_good.clone()), hold: hold.clone() };
        let (engine, pins) = (engine.clone(), work.pins.clone());
        let task = AbortOnDropHandle::new(tokio::spawn(async move { engine.render(work, &attempt).await }));
        self.running = Some(Box::new(Running { stamp, honours, pins, hold, task }));
    }

    /// Returns when a render has ended, a retry is due or a recorded commit has news. It is safe to cancel.
    pub async fn changed(&mut self, engine: &Engine) {
        let own = async {
            match (&mut self.running, &mut self.streak) {
                (Some(running), _) => Some((&mut running.task).await.unwrap_or(Err(Crashed.into()))),
                (None, Some(streak)) if let Some(time) = streak.next => {
                    sleep_until(time).await;
                    streak.next = None;
                    None
                }
                (None, _) if let Some(time) = self.expires => {
                    sleep_until(time).await;
                    (self.expires, self.has_expired) = (None, true);
                    None
                }
                (None, _) => std::future::pending().await,
            }
        };
        let result = tokio::select! {
            result = own => result,
            () = self.history.changed() => None,
        };
        if let Some(result) = result
            && let Some(running) = self.running.take()
        {
            self.finish(engine, &running, result);
        }
    }

    fn finish(&mut self, engine: &Engine, running: &Running, mut result: Result<Part, Fault>) {
        let is_unreadable = result.as_ref().is_err_and(Fault::is_a_failed_read);
        // A render that could not read has not got as far as asking.
        if !is_unreadable {
            self.needs = running.pins.asked();
        }
        if running.honours >= self.owed && result.as_ref().err() != Some(&Fault::Pending) {
            self.owed = None;
        }
        let stamp = Stamp { needs: running.pins.digest(&self.needs), ..running.stamp };
        match (self.latest.take(), &result) {
            // What was read at these pins before the disk failed is still true.
            (Some((known, Ok(part))), _) if known == stamp && is_unreadable => result = Ok(part),
            // A program may word one failure differently from run to run.
            (Some((known, Err(old))), Err(new)) if known == stamp && old.is_an_exit() && new.is_an_exit() => {
                result = Err(old);
            }
            (Some((_, Ok(old))), Ok(new)) if old.digest == new.digest => {}
            _ => self.history.forget(),
        }
        let streak = self.streak.take().map(|streak| *streak);
        let fault = result.as_ref().err();
        self.streak = fault.and_then(|it| Streak::after(streak, it, &engine.timing, Instant::now())).map(Box::new);
        let expires = result.as_ref().ok().and_then(|part| part.expires);
        self.expires = expires.map(|time| time.max(Instant::now() + engine.timing.first_retry));
        self.has_expired = false;
        self.latest = Some((stamp, result));
    }

    /// The output of the last good render, if it is another than this.
    pub fn earlier(&self, output: &Arc<Output>) -> Option<&Arc<Output>> {
        self.last_good.as_ref().map(|good| &good.output).filter(|good| !Arc::ptr_eq(good, output))
    }
}
