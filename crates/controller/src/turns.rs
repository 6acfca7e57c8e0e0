//! Bounds how many Applications are worked on at once.

use std::time::Duration;

use tokio::sync::{Semaphore, SemaphorePermit};

/// Enough to keep an API server busy.
const AT_ONCE: usize = 16;
/// A pass that takes longer is waiting on something, such as a dead admission webhook, and lets the next begin.
const PATIENCE: Duration = Duration::from_secs(2);
const AT_MOST: usize = 256;
/// So few that a change to the cluster always finds a free turn.
const BOOKKEEPERS: usize = 4;

pub(crate) struct Turns {
    brisk: Semaphore,
    all: Semaphore,
    bookkeeping: Semaphore,
}

impl Default for Turns {
    fn default() -> Self {
        Self { brisk: Semaphore::new(AT_ONCE), all: Semaphore::new(AT_MOST), bookkeeping: Semaphore::new(BOOKKEEPERS) }
    }
}

impl Turns {
    /// To be held during a turn whose only write is bookkeeping.
    pub async fn leave_for_bookkeeping(&self) -> Option<SemaphorePermit<'_>> {
        self.bookkeeping.acquire().await.ok()
    }

    /// Calls `begin` only when its turn has come, so that those who wait take little memory.
    pub async fn take<F: Future>(&self, begin: impl FnOnce() -> F) -> F::Output {
        let brisk = self.brisk.acquire().await;
        let _counted = self.all.acquire().await;
        let mut work = Box::pin(begin());
        if let Ok(output) = tokio::time::timeout(PATIENCE, &mut work).await {
            return output;
        }
        drop(brisk);
        work.await
    }
}
