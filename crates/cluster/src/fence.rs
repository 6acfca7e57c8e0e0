//! Holds a task's writes back while its replica cannot show that its Lease still holds.

use std::time::{Duration, Instant, SystemTime};

use tokio::sync::watch;

tokio::task_local! {
    static FENCE: Fence;
}

/// A stretch of time on two clocks: the steady one stands still while the machine is suspended.
#[derive(Clone, Copy, Debug)]
pub struct Term {
    began: (Instant, SystemTime),
    length: Duration,
}

impl Term {
    pub fn from_now(length: Duration) -> Self {
        Self { began: (Instant::now(), SystemTime::now()), length }
    }

    pub fn is_running(&self) -> bool {
        self.began.0.elapsed().max(self.began.1.elapsed().unwrap_or_default()) < self.length
    }
}

/// Open while the last term that was sent is running and its sender lives.
#[derive(Clone)]
pub struct Fence(pub watch::Receiver<Term>);

impl Fence {
    pub fn is_open(&self) -> bool {
        self.0.has_changed().is_ok() && self.0.borrow().is_running()
    }

    /// Every write of `work`, to whichever cluster, waits for the fence just before it is sent.
    pub fn around<F: Future>(self, work: F) -> impl Future<Output = F::Output> {
        FENCE.scope(self, work)
    }
}

/// Returns at once in a task that has no fence.
pub(crate) async fn passage() {
    let Ok(mut fence) = FENCE.try_with(Fence::clone) else { return };
    while !fence.is_open() {
        if fence.0.changed().await.is_err() {
            return std::future::pending().await;
        }
    }
}

#[cfg(test)]
mod tests {
    use futures::FutureExt;

    use super::*;

    #[test]
    fn a_write_waits_for_a_renewal_and_for_ever_once_the_lease_is_lost() {
        let (terms, fence) = watch::channel(Term::from_now(Duration::ZERO));
        let mut write = Box::pin(Fence(fence.clone()).around(passage()));
        assert_eq!((&mut write).now_or_never(), None);
        terms.send_replace(Term::from_now(Duration::from_secs(3600)));
        assert_eq!(write.now_or_never(), Some(()));
        drop(terms);
        assert_eq!(Fence(fence).around(passage()).now_or_never(), None);
        assert_eq!(passage().now_or_never(), Some(()));
    }
}
