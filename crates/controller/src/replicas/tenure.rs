//! The time for which this replica holds one share, and the tasks that work on it.

use std::time::Duration;

use headway_cluster::Fence;
use headway_plan::shares::Share;
use parking_lot::Mutex;
use tokio::time::{Instant, timeout};
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;

use super::lease::Lease;
use super::report::Report;

/// How long a handover waits for the passes under way. What they leave undone, the next holder does.
pub(super) const GRACE: Duration = Duration::from_secs(5);

pub(crate) struct Tenure {
    pub share: Share,
    /// Cancelled once all its tasks exist. Until then no Application can tell whether another declares what it is
    /// about to prune.
    pub staffed: CancellationToken,
    /// Its tasks are to begin no further pass.
    pub leaving: CancellationToken,
    pub(super) lease: Lease,
    pub(super) since: Instant,
    pub(super) reported: Mutex<Report>,
    /// Its tasks are being dropped, so what one of them has just learnt of the others is void.
    pub ended: CancellationToken,
    /// What the tasks that have left must not drop before the last one has.
    kept: Mutex<Vec<Box<dyn Send>>>,
    fence: Fence,
    tasks: TaskTracker,
}

impl Tenure {
    pub(super) fn new(share: Share, lease: Lease, fence: Fence) -> Self {
        let (staffed, leaving, reported, ended, kept, tasks) = Default::default();
        Self { share, staffed, leaving, lease, since: Instant::now(), reported, ended, kept, fence, tasks }
    }

    /// For tasks that only rehearse. No Lease backs it, so its fence never opens.
    pub fn pretended() -> Self {
        let (_, terms) = tokio::sync::watch::channel(headway_cluster::Term::from_now(Duration::ZERO));
        Self::new(Share::Set(String::new()), Lease::default(), Fence(terms))
    }

    pub fn spawn(&self, work: impl Future<Output = ()> + Send + 'static) {
        self.tasks.spawn(self.ended.clone().run_until_cancelled_owned(self.fence.clone().around(Box::pin(work))));
    }

    pub fn keep_to_the_end(&self, state: Box<dyn Send>) {
        self.kept.lock().push(state);
    }

    /// Returns when no task is left. Stopping a pass anywhere is as safe as a crash there.
    pub(super) async fn end(&self, grace: Duration) {
        self.leaving.cancel();
        self.tasks.close();
        if grace.is_zero() || timeout(grace, self.tasks.wait()).await.is_err() {
            self.ended.cancel();
            self.tasks.wait().await;
        }
        let kept = std::mem::take(&mut *self.kept.lock());
        drop(kept);
    }
}
