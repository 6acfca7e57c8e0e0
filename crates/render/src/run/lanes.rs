//! Whose turn it is to run.
//!
//! There is a quick place for each core. A build that takes long moves to the slow lane. If that is full and others
//! are waiting, it is stopped and begins again there in its turn, so no number of slow builds shuts out a quick one.

use std::pin::pin;
use std::time::Duration;

use headway_model::Digest;
use headway_source::FairQueue;
use tokio::time::{sleep, timeout};

const MIN_SLOW_PLACES: usize = 8;
const RETRY_PLACES: usize = 2;
/// A build is borne with this many times longer where it is others who have filled the slow lane.
const FORBEARANCE: u32 = 5;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Urgency {
    Awaited,
    /// These inputs have failed before. However many do, they take no place from the others.
    Retry,
}

pub(super) struct Lanes {
    quick: FairQueue,
    slow: FairQueue,
    retries: FairQueue,
    patience: Duration,
}

impl Lanes {
    pub fn new(cores: usize, patience: Duration) -> Self {
        let [quick, slow, retries] = [cores.max(2), cores.max(MIN_SLOW_PLACES), RETRY_PLACES].map(FairQueue::new);
        Self { quick, slow, retries, patience }
    }

    /// `party` is whom the build is for. `build` is called a second time if its first run was stopped.
    pub async fn run<F: Future>(&self, urgency: Urgency, party: Digest, build: impl Fn() -> F) -> F::Output {
        if urgency == Urgency::Retry {
            let _place = self.retries.enter(party).await;
            return Box::pin(build()).await;
        }
        let quick = self.quick.enter(party).await;
        let mut first_run = Box::pin(build());
        if let Ok(output) = timeout(self.patience, &mut first_run).await {
            return output;
        }
        let mut slow = pin!(self.slow.enter(party));
        tokio::select! {
            biased;
            output = &mut first_run => return output,
            _place = &mut slow => {
                drop(quick);
                return first_run.await;
            }
            () = self.is_in_the_way(party) => {}
        }
        drop((first_run, quick));
        let _place = slow.await;
        Box::pin(build()).await
    }

    async fn is_in_the_way(&self, party: Digest) {
        if !self.slow.is_held_by(party) {
            sleep(self.patience * FORBEARANCE).await;
        }
        while !self.quick.has_waiters() {
            sleep(self.patience / 10).await;
        }
    }
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::{AtomicUsize, Ordering};

    use futures::future::join_all;
    use tokio_util::sync::CancellationToken;

    use super::*;

    #[tokio::test]
    async fn no_number_of_slow_builds_shuts_out_a_quick_one_and_all_of_them_end() {
        let (lanes, party) = (Lanes::new(2, Duration::from_millis(10)), Digest::of("one team"));
        let (runs, may_end) = (AtomicUsize::new(0), CancellationToken::new());
        let slow = || {
            runs.fetch_add(1, Ordering::Relaxed);
            may_end.cancelled()
        };
        let quick = async {
            while runs.load(Ordering::Relaxed) < 30 {
                sleep(lanes.patience).await;
            }
            lanes.run(Urgency::Awaited, party, || std::future::ready(())).await;
            assert_eq!(runs.load(Ordering::Relaxed), 30, "none begins again while the slow lane is full");
            may_end.cancel();
        };
        let all = async { tokio::join!(join_all((0..30).map(|_| lanes.run(Urgency::Awaited, party, slow))), quick) };
        timeout(Duration::from_secs(60), all).await.unwrap();
        assert!(runs.into_inner() <= 2 * 30 - MIN_SLOW_PLACES);
    }
}
