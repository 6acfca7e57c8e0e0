//! What a commit points to but does not hold: submodules and LFS files. Each is fetched when it is first read, apart
//! from the repository's watcher, so one that fails or hangs harms only its readers.

mod lfs;
mod lfs_server;
mod submodules;
mod view;

use std::time::{Duration, Instant};

pub(crate) use self::lfs::LfsFiles;
pub(crate) use self::submodules::Submodules;
pub(crate) use self::view::View;
use crate::SnapshotError;

/// How long after a fetch began its readers still wait for it. They hold threads that other Applications need.
const PATIENCE: Duration = Duration::from_secs(1);
const LOOK_EVERY: Duration = Duration::from_millis(10);

/// Blocks until `look` has an outcome, or patience runs out.
fn wait_for<T>(
    what: &str,
    began: Instant,
    mut look: impl FnMut() -> Option<Result<T, SnapshotError>>,
) -> Result<T, SnapshotError> {
    loop {
        match look() {
            Some(outcome) => return outcome,
            None if began.elapsed() >= PATIENCE => return Err(SnapshotError::Fetching(what.to_owned())),
            None => std::thread::sleep(LOOK_EVERY),
        }
    }
}
