//! Bounds child processes, without letting those that hang keep others out.

use std::sync::atomic::{AtomicBool, Ordering};

use rustix::process::{Resource, getrlimit};
use tokio::sync::{Semaphore, SemaphorePermit};

use crate::pool::cores;

const MAX_CHILDREN: u64 = 640;

/// A few children may work at a time; many more may wait for their servers.
pub(crate) struct Gate {
    working: Semaphore,
    alive: Semaphore,
}

/// The right to run one child.
pub(crate) struct Pass<'a> {
    working: Option<SemaphorePermit<'a>>,
    _alive: Option<SemaphorePermit<'a>>,
}

impl Gate {
    pub fn new() -> Self {
        // A child takes three descriptors and there are two gates, which leaves 40% to the rest of the process.
        let affordable = getrlimit(Resource::Nofile).current.map_or(MAX_CHILDREN, |files| files / 10);
        let alive = affordable.clamp(8, MAX_CHILDREN) as usize;
        Self { working: Semaphore::new((2 * cores()).max(8)), alive: Semaphore::new(alive) }
    }

    /// `queued` is true for as long as this waits.
    pub async fn enter(&self, queued: &AtomicBool) -> Pass<'_> {
        queued.store(true, Ordering::Relaxed);
        // Neither semaphore is ever closed.
        let alive = self.alive.acquire().await.ok();
        let working = self.working.acquire().await.ok();
        queued.store(false, Ordering::Relaxed);
        Pass { working, _alive: alive }
    }
}

impl Pass<'_> {
    pub fn is_working(&self) -> bool {
        self.working.is_some()
    }

    /// Lets the next child start while this one runs on.
    pub fn step_aside(&mut self) {
        self.working = None;
    }
}
