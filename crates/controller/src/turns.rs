//! Bounds how many Applications are worked on at once, and shares those turns out fairly.

use std::time::Duration;

use headway_model::Digest;
use headway_source::{FairQueue, Place};
use tokio::sync::{Notify, Semaphore, SemaphorePermit};

use crate::application::Uptake;

/// Enough to keep an API server busy.
const AT_ONCE: usize = 16;
/// A pass that takes longer is waiting on something, such as a dead admission webhook, and lets the next begin.
const PATIENCE: Duration = Duration::from_secs(2);
const AT_MOST: usize = 256;
/// So few that a change to the cluster always finds a free turn.
const BOOKKEEPERS: usize = 4;

pub(crate) struct Turns {
    brisk: FairQueue,
    all: Semaphore,
    bookkeeping: Semaphore,
    pub uptake: Uptake,
}

impl Default for Turns {
    fn default() -> Self {
        Self {
            brisk: FairQueue::new(AT_ONCE),
            all: Semaphore::new(AT_MOST),
            bookkeeping: Semaphore::new(BOOKKEEPERS),
            uptake: Uptake::default(),
        }
    }
}

impl Turns {
    /// To be held during a turn whose only write is bookkeeping.
    pub async fn leave_for_bookkeeping(&self) -> Option<SemaphorePermit<'_>> {
        self.bookkeeping.acquire().await.ok()
    }

    /// Calls `begin` only when its turn has come, so that those who wait take little memory. `party` tells whom the
    /// work is for. The work must take in all that `wake` has announced.
    pub async fn take<F: Future>(
        &self,
        party: impl Fn() -> Digest,
        wake: &Notify,
        begin: impl FnOnce() -> F,
    ) -> F::Output {
        let brisk = Box::pin(self.enter(party, wake)).await;
        let _counted = self.all.acquire().await;
        let mut work = Box::pin(begin());
        if let Ok(output) = tokio::time::timeout(PATIENCE, &mut work).await {
            return output;
        }
        drop(brisk);
        work.await
    }

    /// One that waits amid a fleet may get news of its own, such as a sync by hand. It then waits in two places.
    async fn enter(&self, party: impl Fn() -> Digest, wake: &Notify) -> Place<'_> {
        let for_its_latest_news = async {
            wake.notified().await;
            loop {
                tokio::select! {
                    biased;
                    place = self.brisk.enter(party()) => return place,
                    () = wake.notified() => {}
                }
            }
        };
        tokio::select! {
            biased;
            place = self.brisk.enter(party()) => place,
            place = for_its_latest_news => place,
        }
    }
}
