//! Waiting for conditions. A check is an async closure that returns a `bool` or an `Option`.

use std::panic::Location;
use std::time::{Duration, Instant};

/// Only a failing scenario waits this long, so it can allow for a busy machine.
const DEADLINE: Duration = Duration::from_secs(60);
const INTERVAL: Duration = Duration::from_millis(50);

pub trait Answer {
    type Found;

    fn found(self) -> Option<Self::Found>;
}

impl Answer for bool {
    type Found = ();

    fn found(self) -> Option<()> {
        self.then_some(())
    }
}

impl<T> Answer for Option<T> {
    type Found = T;

    fn found(self) -> Option<T> {
        self
    }
}

#[track_caller]
pub fn eventually<A: Answer>(what: &str, check: impl AsyncFnMut() -> A) -> impl Future<Output = A::Found> {
    within(DEADLINE, what, check)
}

/// For when the time is the point.
#[track_caller]
pub fn within<A: Answer>(
    limit: Duration,
    what: &str,
    mut check: impl AsyncFnMut() -> A,
) -> impl Future<Output = A::Found> {
    let caller = Location::caller();
    async move {
        let started = Instant::now();
        loop {
            if let Some(found) = check().await.found() {
                return found;
            }
            assert!(started.elapsed() < limit, "{caller}: not within {limit:?}: {what}");
            tokio::time::sleep(INTERVAL).await;
        }
    }
}

/// Checks again and again for all of `period`.
#[track_caller]
pub fn consistently<A: Answer>(
    period: Duration,
    what: &str,
    mut check: impl AsyncFnMut() -> A,
) -> impl Future<Output = ()> {
    let caller = Location::caller();
    async move {
        let started = Instant::now();
        loop {
            assert!(check().await.found().is_some(), "{caller}: untrue after {:.1?}: {what}", started.elapsed());
            if started.elapsed() >= period {
                return;
            }
            tokio::time::sleep(INTERVAL).await;
        }
    }
}

pub const fn seconds(count: u64) -> Duration {
    Duration::from_secs(count)
}
