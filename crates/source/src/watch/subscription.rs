//! One user's view of a followed revision.

use std::sync::Arc;
use std::sync::atomic::Ordering;

use headway_model::repository::Access;
use tokio::sync::watch;
use tokio::time::{Instant, sleep_until};

use super::{Followed, PinState, Watcher};
use crate::doubt::Veil;
use crate::{CommitId, Mirror, Remote, Repositories, Revision};

/// How often a new subscriber waits anew because the delay is in our own queue. When a process starts with
/// thousands of repositories, those at the back are not having an outage.
const MAX_EXTENSIONS: u8 = 11;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Status {
    /// None until a listing younger than the subscription has ended, or is overdue.
    pub known: Option<PinState>,
    /// A listing that was asked for has neither ended nor become overdue.
    pub is_waiting: bool,
}

pub struct PinMark {
    changes: watch::Receiver<PinState>,
    marked: PinState,
}

impl PinMark {
    pub fn has_moved(&self) -> bool {
        let state = self.changes.borrow();
        (state.pin, state.tag) != (self.marked.pin, self.marked.tag)
    }
}

/// Follows one revision of one repository until it is dropped.
pub struct Subscription {
    pub(super) watcher: Arc<Watcher>,
    followed: Arc<Followed>,
    remote: Remote,
    changes: watch::Receiver<PinState>,
    first_round: u64,
    /// The round that was last asked for, until it has ended.
    awaited_round: Option<u64>,
    deadline: Option<Instant>,
    extensions_left: u8,
    is_overdue: bool,
    is_informed: bool,
    veil: Veil<PinState>,
}

impl Subscription {
    pub(crate) fn new(watcher: &Arc<Watcher>, remote: &Remote, revision: &Revision) -> Self {
        let (followed, first_round) = watcher.join(remote, revision);
        Self {
            watcher: watcher.clone(),
            changes: followed.state.subscribe(),
            veil: Veil::new(&followed.doubt),
            followed,
            remote: remote.clone(),
            first_round,
            awaited_round: Some(first_round),
            deadline: Some(Instant::now() + watcher.shared.timing.overdue),
            extensions_left: MAX_EXTENSIONS,
            is_overdue: false,
            is_informed: false,
        }
    }

    pub fn remote(&self) -> &Remote {
        &self.remote
    }

    pub fn revision(&self) -> &Revision {
        &self.followed.revision
    }

    pub fn mirror(&self) -> &Arc<Mirror> {
        &self.watcher.mirror
    }

    /// A rotated credential takes effect, and is tried at once. With another Secret or other trust settings the
    /// subscription starts anew, on another mirror.
    pub fn set_access(&mut self, access: &Access) {
        if self.remote.access() == access {
            return;
        }
        let remote = self.remote.with_access(access);
        if remote.key() == self.remote.key() {
            self.watcher.respell(&self.remote, &remote);
            self.remote = remote;
        } else {
            *self = Repositories(self.watcher.shared.clone()).subscribe(&remote, &self.followed.revision);
        }
    }

    /// Asks for a listing that begins after this call.
    pub fn refresh(&mut self) {
        self.awaited_round = Some(self.watcher.ask_about(&self.followed, &mut self.watcher.book.lock()));
        self.extensions_left = 0;
        // Refreshes must not put off the first answer for ever.
        if self.is_informed {
            self.deadline = Some(Instant::now() + self.watcher.shared.timing.overdue);
        }
    }

    pub fn status(&mut self) -> Status {
        // A round publishes all its revisions under this lock.
        let book = self.watcher.book.lock();
        let mut state = self.changes.borrow_and_update().clone();
        let answered = if self.followed.is_final() { u64::MAX } else { *self.followed.answered.borrow() };
        if self.veil.covers(&self.followed.doubt, &state) {
            (state.pin, state.tag) = (None, None);
        }
        drop(book);

        let now = Instant::now();
        if self.awaited_round.is_none_or(|round| round <= answered) {
            (self.awaited_round, self.deadline, self.is_overdue) = (None, None, false);
        } else if self.deadline.is_some_and(|deadline| deadline <= now) {
            if self.extensions_left > 0 && state.outage.is_none() && self.watcher.queued.load(Ordering::Relaxed) {
                self.extensions_left -= 1;
                self.deadline = Some(now + self.watcher.shared.timing.overdue);
            } else {
                (self.deadline, self.is_overdue) = (None, true);
            }
        }
        self.is_informed |= self.is_overdue || self.first_round <= answered;
        if self.is_overdue && state.outage.is_none() {
            state.outage = Some(format!("{} is slow to answer; still waiting for it", self.remote).into());
        }
        Status { known: self.is_informed.then_some(state), is_waiting: self.deadline.is_some() }
    }

    /// Lets anyone tell, at any later time, whether the pin is still the one in `state`.
    pub fn mark(&self, state: &PinState) -> PinMark {
        PinMark { changes: self.changes.clone(), marked: self.veil.behind(state) }
    }

    /// Whether many follow this revision, and it has moved on from `seen` to a commit that is known to leave `folder`
    /// as it was. Never blocks.
    pub fn is_a_bystander(&self, seen: CommitId, folder: &[u8]) -> bool {
        let newer = self.changes.borrow().pin.and_then(Result::ok).filter(|pin| *pin != seen);
        newer.is_some_and(|pin| {
            self.watcher.is_crowded(&self.followed.revision) && self.mirror().is_known_unchanged([seen, pin], folder)
        })
    }

    /// Returns when `status` may have something new to say. It is safe to cancel.
    pub async fn changed(&mut self) {
        let round = self.awaited_round.map(|round| if self.is_informed { round } else { self.first_round });
        let mut answered = self.followed.answered.subscribe();
        // Neither channel can close, as `followed` holds their senders.
        tokio::select! {
            _ = self.changes.changed() => {}
            _ = answered.wait_for(|answered| Some(*answered) >= round), if round.is_some() => {}
            () = sleep_until(self.deadline.unwrap_or_else(Instant::now)), if self.deadline.is_some() => {}
        }
    }
}

impl Drop for Subscription {
    fn drop(&mut self) {
        self.watcher.leave(&self.remote, &self.followed.revision);
    }
}
