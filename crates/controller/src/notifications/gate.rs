//! Shares one receiver among the letters of all objects.
//!
//! Repeated attempts take turns, so a receiver that is down is not pressed by every letter. A first attempt needs no
//! turn, so letters that fail for reasons of their own, such as their repository, hold up no other.

use std::collections::HashMap;
use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::{Arc, Weak};
use std::time::Duration;

use headway_notify::{Config, Destination};
use parking_lot::Mutex;
use tokio::sync::{Semaphore, SemaphorePermit};

/// Slack gets one at a time, since a thread begins with its first message.
const AT_ONCE: usize = 4;
const LAST_PAUSE: Duration = Duration::from_secs(60);

#[derive(Default)]
pub(super) struct Gates(Mutex<HashMap<Destination, Weak<Gate>>>);

pub(super) struct Gate {
    places: Semaphore,
    turns: Semaphore,
    failures_in_a_row: AtomicU32,
}

/// For one attempt, and the pause after it.
pub(super) struct Pass<'a> {
    gate: &'a Gate,
    place: Option<SemaphorePermit<'a>>,
    turn: Option<SemaphorePermit<'a>>,
}

impl Gates {
    pub fn of(&self, to: &Destination, config: &Config) -> Arc<Gate> {
        let mut gates = self.0.lock();
        gates.get(to).and_then(Weak::upgrade).unwrap_or_else(|| {
            let is_slack = config.services.get(&to.service).is_some_and(|service| service.kind == "slack");
            let [places, turns] = [if is_slack { 1 } else { AT_ONCE }; 2].map(Semaphore::new);
            let gate = Arc::new(Gate { places, turns, failures_in_a_row: AtomicU32::new(0) });
            gates.retain(|_, gate| gate.strong_count() > 0);
            gates.insert(to.clone(), Arc::downgrade(&gate));
            gate
        })
    }
}

impl Gate {
    pub async fn enter(&self, is_repeated: bool) -> Pass<'_> {
        let turn = if is_repeated { self.turns.acquire().await.ok() } else { None };
        Pass { gate: self, place: self.places.acquire().await.ok(), turn }
    }

    pub fn note_success(&self) {
        self.failures_in_a_row.store(0, Ordering::Relaxed);
    }
}

impl Pass<'_> {
    /// Makes way for first attempts, and returns the pause. `failures` are the letter's own.
    pub fn step_aside(&mut self, failures: u32) -> Duration {
        drop(self.place.take());
        let of_all = self.gate.failures_in_a_row.fetch_add(self.turn.is_some().into(), Ordering::Relaxed);
        pause_after(failures.max(of_all))
    }
}

pub(super) fn pause_after(failures: u32) -> Duration {
    Duration::from_secs(2_u64.saturating_pow(failures.saturating_sub(1))).min(LAST_PAUSE)
}

#[cfg(test)]
mod tests {
    use futures::FutureExt;

    use super::*;

    #[test]
    fn letters_that_keep_failing_hold_up_no_first_attempt() {
        let gate = Gates::default().of(&Destination::default(), &Config::default());
        let enter = |is_repeated| gate.enter(is_repeated).now_or_never();
        let mut failing: Vec<_> = (0..AT_ONCE).map(|_| enter(true).unwrap()).collect();
        assert!(enter(false).is_none());
        let pauses: Vec<_> = failing.iter_mut().map(|pass| pass.step_aside(2).as_secs()).collect();
        assert_eq!(pauses, [2, 2, 2, 4]);
        assert!(enter(false).is_some() && enter(true).is_none());
        failing.pop();
        gate.note_success();
        assert_eq!(enter(true).unwrap().step_aside(2).as_secs(), 2);
    }
}
