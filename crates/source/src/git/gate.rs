//! Bounds child processes, without letting those that hang keep others out.

use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use parking_lot::Mutex;
use rustix::process::{Resource, getrlimit};
use tokio::sync::{Semaphore, SemaphorePermit};
use tokio::time::Instant;

use crate::pool::cores;

const MAX_CHILDREN: u64 = 640;
/// How long a busy child keeps its place among those that work, so that large clones do not hold up listings.
const LONGEST_TURN: Duration = Duration::from_secs(2);

/// A few children may work at a time; many more may wait for their servers.
pub(crate) struct Gate {
    working: Semaphore,
    alive: Semaphore,
    /// How soon a child that only waits gives up its place.
    moment: Duration,
    /// For this long after a success, waiting is taken for a backlog that more children would only lengthen.
    patience: Duration,
    last_success: Mutex<Option<Instant>>,
}

/// The right to run one child.
pub(crate) struct Pass<'a> {
    gate: &'a Gate,
    working: Option<SemaphorePermit<'a>>,
    _alive: Option<SemaphorePermit<'a>>,
}

impl Gate {
    pub fn for_healthy() -> Self {
        Self::new((2 * cores()).max(8), Duration::from_millis(50), Duration::ZERO)
    }

    /// Lets some 20 a second through while they hang, and then goes at the pace of the server that came back.
    pub fn for_failing() -> Self {
        Self::new(8, Duration::from_millis(400), Duration::from_secs(5))
    }

    fn new(working: usize, moment: Duration, patience: Duration) -> Self {
        // A child takes three descriptors and there are two gates, which leaves 40% to the rest of the process.
        let affordable = getrlimit(Resource::Nofile).current.map_or(MAX_CHILDREN, |files| files / 10);
        let alive = Semaphore::new(affordable.clamp(8, MAX_CHILDREN) as usize);
        Self { working: Semaphore::new(working), alive, moment, patience, last_success: Mutex::default() }
    }

    /// `queued` is true for as long as this waits.
    pub async fn enter(&self, queued: &AtomicBool) -> Pass<'_> {
        queued.store(true, Ordering::Relaxed);
        // Neither semaphore is ever closed.
        let alive = self.alive.acquire().await.ok();
        let working = self.working.acquire().await.ok();
        queued.store(false, Ordering::Relaxed);
        Pass { gate: self, working, _alive: alive }
    }
}

impl Pass<'_> {
    /// How soon to call `review`. None once the child has given up its place.
    pub fn next_review(&self) -> Option<Duration> {
        self.working.as_ref().map(|_| self.gate.moment)
    }

    /// Lets the next child start while this one runs on, if its turn is over.
    pub fn review(&mut self, is_busy: bool, age: Duration) {
        let has_backlog = self.gate.last_success.lock().is_some_and(|last| last.elapsed() < self.gate.patience);
        if !has_backlog && (!is_busy || age >= LONGEST_TURN) {
            self.working = None;
        }
    }

    pub fn succeeded(self) {
        *self.gate.last_success.lock() = Some(Instant::now());
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn a_child_keeps_its_place_while_it_works_or_a_recovered_server_catches_up() {
        let cases = [
            ("waiting", Gate::for_healthy(), true, false, 0, false),
            ("working", Gate::for_healthy(), true, true, 0, true),
            ("working for long", Gate::for_healthy(), true, true, 3, false),
            ("all still hang", Gate::for_failing(), false, false, 0, false),
            ("the server is back", Gate::for_failing(), true, false, 3, true),
        ];
        for (story, gate, another_succeeded, is_busy, seconds, keeps_its_place) in cases {
            let mut pass = gate.enter(&false.into()).await;
            if another_succeeded {
                gate.enter(&false.into()).await.succeeded();
            }
            pass.review(is_busy, Duration::from_secs(seconds));
            assert_eq!(pass.next_review().is_some(), keeps_its_place, "{story}");
        }
    }
}
