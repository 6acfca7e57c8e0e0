//! The allocator, and a runtime that has it give freed memory back.
//!
//! By itself mimalloc does so only in the course of later allocations, so a process at rest would stay at its peak.

use std::cell::Cell;
use std::time::{Duration, Instant};

use tokio::runtime::{Builder, Runtime};

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

const INTERVAL: Duration = Duration::from_secs(2);

pub fn runtime() -> std::io::Result<Runtime> {
    let runtime = Builder::new_multi_thread().enable_all().on_thread_park(give_back).build()?;
    runtime.spawn(async {
        loop {
            // A thread wakes for this, and then parks.
            tokio::time::sleep(INTERVAL).await;
        }
    });
    Ok(runtime)
}

/// Each thread has pages of its own, which only it can release.
fn give_back() {
    thread_local!(static LAST: Cell<Instant> = Cell::new(Instant::now()));
    if LAST.get().elapsed() >= INTERVAL / 2 {
        LAST.set(Instant::now());
        mimalloc::collect(true);
    }
}
