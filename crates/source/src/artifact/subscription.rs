//! One user's view of a followed artifact.

use std::sync::Arc;

use headway_model::repository::Access;
use tokio::sync::watch;
use tokio::time::{Instant, sleep_until};

use super::address::{Address, Want};
use super::book::{Followed, Page};
use super::watcher::Watcher;
use super::{Artifact, ArtifactState, Artifacts};
use crate::doubt::Veil;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ArtifactStatus {
    /// None until a look younger than the subscription has ended, or is overdue.
    pub known: Option<ArtifactState>,
    /// A look that was asked for has neither ended nor become overdue.
    pub is_waiting: bool,
}

pub struct ArtifactMark {
    changes: watch::Receiver<ArtifactState>,
    marked: ArtifactState,
}

impl ArtifactMark {
    pub fn has_moved(&self) -> bool {
        self.changes.borrow().pin != self.marked.pin
    }
}

/// Follows one artifact until it is dropped.
pub struct ArtifactSubscription {
    watcher: Arc<Watcher>,
    followed: Arc<Followed>,
    artifact: Artifact,
    access: Arc<Access>,
    changes: watch::Receiver<ArtifactState>,
    first_look: u64,
    /// The look that was last asked for, until it has ended.
    awaited_look: Option<u64>,
    deadline: Option<Instant>,
    is_overdue: bool,
    is_informed: bool,
    veil: Veil<ArtifactState>,
}

impl ArtifactSubscription {
    pub(super) fn new(watcher: &Arc<Watcher>, artifact: &Artifact, want: Want, access: &Access) -> Self {
        let (followed, access, first_look) = watcher.join(want, access);
        Self {
            watcher: watcher.clone(),
            changes: followed.state.subscribe(),
            veil: Veil::new(&followed.doubt),
            followed,
            artifact: artifact.clone(),
            access,
            first_look,
            awaited_look: Some(first_look),
            deadline: Some(Instant::now() + watcher.shared.timing.overdue),
            is_overdue: false,
            is_informed: false,
        }
    }

    pub fn artifact(&self) -> &Artifact {
        &self.artifact
    }

    pub fn access(&self) -> &Access {
        &self.access
    }

    /// A rotated credential takes effect, and is tried at once. With another Secret or other trust settings the
    /// subscription starts anew, and shares nothing with what it had.
    pub fn set_access(&mut self, access: &Access) {
        if *self.access == *access {
            return;
        }
        if Address::new(&self.artifact, access).key != self.watcher.key {
            *self = Artifacts(self.watcher.shared.clone()).subscribe(&self.artifact, access);
            return;
        }
        let mut book = self.watcher.book.lock();
        book.release(&self.access);
        let (held, is_new) = book.hold(access);
        self.access = held;
        if is_new {
            self.watcher.ask(&mut book);
        }
    }

    /// Asks for a look that begins after this call.
    pub fn refresh(&mut self) {
        self.awaited_look = Some(self.watcher.ask(&mut self.watcher.book.lock()));
        // Refreshes must not put off the first answer for ever.
        if self.is_informed {
            self.deadline = Some(Instant::now() + self.watcher.shared.timing.overdue);
        }
    }

    pub fn status(&mut self) -> ArtifactStatus {
        // The state and the number of its look are published together under this lock.
        let book = self.watcher.book.lock();
        let mut state = self.changes.borrow_and_update().clone();
        let is_final = book.pages.get(&self.followed.want).is_some_and(Page::is_final);
        let answered = if is_final { u64::MAX } else { *self.followed.answered.borrow() };
        if self.veil.covers(&self.followed.doubt, &state) {
            state.pin = None;
        }
        drop(book);

        if self.awaited_look.is_none_or(|look| look <= answered) {
            (self.awaited_look, self.deadline, self.is_overdue) = (None, None, false);
        } else if self.deadline.is_some_and(|deadline| deadline <= Instant::now()) {
            (self.deadline, self.is_overdue) = (None, true);
        }
        self.is_informed |= self.is_overdue || self.first_look <= answered;
        if self.is_overdue && state.outage.is_none() {
            state.outage = Some(format!("{} is slow to answer; still waiting for it", self.watcher.place).into());
        }
        ArtifactStatus { known: self.is_informed.then_some(state), is_waiting: self.deadline.is_some() }
    }

    /// Lets anyone tell, at any later time, whether the pin is still the one in `state`.
    pub fn mark(&self, state: &ArtifactState) -> ArtifactMark {
        ArtifactMark { changes: self.changes.clone(), marked: self.veil.behind(state) }
    }

    /// Returns when `status` may have something new to say. It is safe to cancel.
    pub async fn changed(&mut self) {
        let look = self.awaited_look.map(|look| if self.is_informed { look } else { self.first_look });
        let mut answered = self.followed.answered.subscribe();
        // Neither channel can close, as `followed` holds their senders.
        tokio::select! {
            _ = self.changes.changed() => {}
            _ = answered.wait_for(|answered| Some(*answered) >= look), if look.is_some() => {}
            () = sleep_until(self.deadline.unwrap_or_else(Instant::now)), if self.deadline.is_some() => {}
        }
    }
}

impl Drop for ArtifactSubscription {
    fn drop(&mut self) {
        self.watcher.leave(&self.followed.want, &self.access);
    }
}
