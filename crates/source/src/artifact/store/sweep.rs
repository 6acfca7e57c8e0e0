//! Keeps the store within its room, by removing the entries that have been out of use for longest.

use std::cmp::Reverse;
use std::fs;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use super::stored::{SEAL, Seal};
use super::{STAGING_PREFIX, Store, VERSIONS, read_note};

/// Longer than any download may take.
const ABANDONED_AFTER: Duration = Duration::from_hours(1);

impl Store {
    /// Blocks. What cannot be removed only wastes room until the next sweep.
    pub(super) fn sweep(&self) {
        let mut entries = Vec::new();
        for path in children(&self.root) {
            let name = path.file_name().unwrap_or_default().to_string_lossy();
            if name.starts_with(STAGING_PREFIX) {
                if modified(&path).and_then(|time| time.elapsed().ok()).is_some_and(|age| age > ABANDONED_AFTER) {
                    let _ = fs::remove_dir_all(&path);
                }
            } else if name.len() == 64 {
                let is_used = self.in_use.lock().get(&path).is_some_and(|stored| stored.strong_count() > 0);
                if is_used {
                    Seal::touch(&path);
                }
                entries.push((is_used, modified(&path.join(SEAL)), Seal::of(&path).map(|seal| seal.size), path));
            }
        }
        entries.sort_by_key(|(is_used, last_used, ..)| Reverse((*is_used, *last_used)));
        let mut total = 0_u64;
        for (_, _, size, path) in entries {
            total = total.saturating_add(size.unwrap_or(0));
            if size.is_none() || total > self.room {
                self.remove_if_unused(&path);
            }
        }
        for path in children(&self.root.join(VERSIONS)) {
            if read_note(&path).is_some_and(|note| !self.root.join(note.entry).exists()) {
                let _ = fs::remove_file(path);
            }
        }
    }

    fn remove_if_unused(&self, entry: &Path) {
        let Ok(bin) = self.staging() else { return };
        // Only the rename happens under the lock; the files go with the bin.
        let in_use = self.in_use.lock();
        if in_use.get(entry).is_none_or(|stored| stored.strong_count() == 0) {
            let _ = fs::rename(entry, bin.path().join("removed"));
        }
    }
}

fn children(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    fs::read_dir(folder).into_iter().flatten().flatten().map(|child| child.path())
}

fn modified(path: &Path) -> Option<SystemTime> {
    fs::metadata(path).ok()?.modified().ok()
}
