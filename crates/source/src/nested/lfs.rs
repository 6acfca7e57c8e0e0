//! The content of Git LFS files, kept beside the mirror's objects.

use std::collections::HashMap;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};
use std::{fs, io};

use headway_model::Digest;
use parking_lot::Mutex;
use tokio::sync::Semaphore;

use super::{lfs_server, wait_for};
use crate::address::Transport;
use crate::mirror::folder;
use crate::{Mirror, Remote, RepoKey, Repositories, SnapshotError};

pub(super) const MAX_POINTER_BYTES: u64 = 1024;
const MAX_FILE_BYTES: u64 = 256 << 20;
const MAX_BYTES_PER_MIRROR: u64 = 1 << 30;
/// For one repository, so that a server that hangs holds up no other.
const DOWNLOADS_AT_ONCE: usize = 4;
const MAX_REMEMBERED: usize = 1024;

/// What Git holds in place of the file.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Pointer {
    /// The SHA-256 of the content, in hexadecimal.
    pub oid: String,
    pub size: u64,
}

impl Pointer {
    pub fn parse(blob: &[u8]) -> Option<Self> {
        let text = str::from_utf8(blob).ok().filter(|text| text.len() as u64 <= MAX_POINTER_BYTES)?;
        let mut lines = text.lines();
        lines.next().filter(|line| *line == "version https://git-lfs.github.com/spec/v1")?;
        let oid = lines.next()?.strip_prefix("oid sha256:")?;
        let size = lines.next()?.strip_prefix("size ")?.parse().ok()?;
        let is_hash = oid.len() == 64 && oid.bytes().all(|byte| matches!(byte, b'0'..=b'9' | b'a'..=b'f'));
        is_hash.then(|| Self { oid: oid.to_owned(), size })
    }

    fn name(&self) -> String {
        format!("the Git LFS object {:.12}", self.oid)
    }
}

/// The downloads that are under way or have failed.
#[derive(Default)]
pub(crate) struct LfsFiles(Mutex<HashMap<RepoKey, Downloads>>);

struct Downloads {
    turns: Arc<Semaphore>,
    by_oid: HashMap<String, Download>,
}

struct Download {
    began: Instant,
    is_running: bool,
    failures: u32,
    /// Stands while the next attempt runs, so that the message does not flap.
    error: Option<String>,
}

impl LfsFiles {
    /// Blocks for a moment if the file has to be fetched.
    pub(super) fn read(
        repositories: &Repositories,
        mirror: &Mirror,
        pointer: &Pointer,
        limit: u64,
    ) -> Result<Vec<u8>, SnapshotError> {
        let (limit, name) = (limit.min(MAX_FILE_BYTES), pointer.name());
        if pointer.size > limit {
            return Err(SnapshotError::TooLarge { id: name, size: pointer.size, limit });
        }
        let file = mirror.path().join("lfs").join(&pointer.oid);
        if let Some(content) = load(&file, pointer) {
            return Ok(content);
        }
        let remote = repositories.0.remote(mirror.key())?;
        if matches!(remote.transport(), Transport::Local | Transport::Daemon) {
            let cause = "Git LFS works only over HTTP, HTTPS and SSH; use such a `repoURL`";
            return Err(SnapshotError::Refused(format!("cannot fetch {name} of {remote}: {cause}")));
        }
        let began = Self::begin(repositories, &remote, pointer, &file);
        wait_for(&name, began, || {
            let all = repositories.0.lfs.0.lock();
            let Some(download) = all.get(&remote.key()).and_then(|downloads| downloads.by_oid.get(&pointer.oid)) else {
                drop(all);
                return load(&file, pointer).map(Ok);
            };
            let message = format!("cannot fetch {name} of {remote}: {}", download.error.as_ref()?);
            let is_worth_waiting = download.is_running && began.elapsed() < super::PATIENCE;
            (!is_worth_waiting).then_some(Err(SnapshotError::Unavailable(message)))
        })
    }

    pub fn forget_failures(&self) {
        self.0.lock().retain(|_, downloads| {
            downloads.by_oid.retain(|_, it| it.is_running || it.began.elapsed() < Duration::from_mins(30));
            !downloads.by_oid.is_empty()
        });
    }

    /// Starts a download unless one runs or has just failed, and returns when the latest began.
    fn begin(repositories: &Repositories, remote: &Remote, pointer: &Pointer, file: &Path) -> Instant {
        let (shared, now) = (&repositories.0, Instant::now());
        let mut all = shared.lfs.0.lock();
        let downloads = all
            .entry(remote.key())
            .or_insert_with(|| Downloads { turns: Semaphore::new(DOWNLOADS_AT_ONCE).into(), by_oid: HashMap::new() });
        if downloads.by_oid.len() >= MAX_REMEMBERED {
            downloads.by_oid.retain(|_, download| download.is_running);
        }
        if downloads.by_oid.len() >= MAX_REMEMBERED {
            return now;
        }
        let first = Download { began: now, is_running: false, failures: 0, error: None };
        let download = downloads.by_oid.entry(pointer.oid.clone()).or_insert(first);
        let is_due = download.failures == 0 || download.began.elapsed() >= shared.timing.back_off(download.failures);
        if is_due && !download.is_running {
            (download.began, download.is_running) = (now, true);
            let turns = downloads.turns.clone();
            let work = Self::download(repositories.clone(), remote.clone(), pointer.clone(), file.to_owned(), turns);
            shared.runtime.spawn(shared.stop.clone().run_until_cancelled_owned(work));
        }
        download.began
    }

    async fn download(
        repositories: Repositories,
        remote: Remote,
        pointer: Pointer,
        file: PathBuf,
        turns: Arc<Semaphore>,
    ) {
        let shared = &repositories.0;
        let _turn = turns.acquire().await;
        let part = file.with_extension("part");
        let unwritable = |error: io::Error| format!("cannot write to the data folder: {}", error.kind());
        let outcome = async {
            let (folder, size) = (file.parent().unwrap_or(&file).to_owned(), pointer.size);
            let room = shared.disk.run(move || make_room(&folder, MAX_BYTES_PER_MIRROR - size)).await;
            room.map_err(|crashed| crashed.to_string())?.map_err(unwritable)?;
            lfs_server::download(shared, &remote, &pointer, &part).await?;
            tokio::fs::rename(&part, &file).await.map_err(unwritable)
        };
        let outcome = outcome.await;
        // It is gone if all went well.
        let _ = tokio::fs::remove_file(&part).await;
        let mut all = shared.lfs.0.lock();
        let Some(Downloads { by_oid, .. }) = all.get_mut(&remote.key()) else { return };
        if let (Some(download), Err(error)) = (by_oid.remove(&pointer.oid), outcome) {
            let failures = download.failures.saturating_add(1);
            by_oid.insert(pointer.oid, Download { is_running: false, failures, error: Some(error), ..download });
        }
    }
}

/// None if the file is missing or damaged.
fn load(file: &Path, pointer: &Pointer) -> Option<Vec<u8>> {
    let mut content = Vec::new();
    fs::File::open(file).ok()?.take(pointer.size).read_to_end(&mut content).ok()?;
    (Digest::of(&content).to_string() == pointer.oid).then_some(content)
}

/// Removes the oldest files until the rest take at most `allowance` bytes.
fn make_room(store: &Path, allowance: u64) -> io::Result<()> {
    fs::create_dir_all(store)?;
    let mut files = folder::files(store);
    files.sort_by_cached_key(|(file, _)| std::cmp::Reverse(file.metadata().and_then(|it| it.modified()).ok()));
    let mut bytes = 0_u64;
    files.into_iter().try_for_each(|(file, size)| {
        bytes = bytes.saturating_add(size);
        if bytes > allowance { folder::remove(&file) } else { Ok(()) }
    })
}

#[cfg(test)]
mod tests {
    use std::time::SystemTime;

    use super::*;

    #[test]
    fn a_pointer_cannot_name_another_file() {
        let parse = |oid: &str, size: &str| {
            Pointer::parse(
                format!("version https://git-lfs.github.com/spec/v1\noid sha256:{oid}\nsize {size}\n").as_bytes(),
            )
        };
        assert_eq!(parse(&"a".repeat(64), "7"), Some(Pointer { oid: "a".repeat(64), size: 7 }));
        assert_eq!(parse(&"a".repeat(64), "-7"), None);
        assert_eq!(parse(&format!("../{}", "a".repeat(61)), "7"), None);
    }

    #[test]
    fn the_oldest_files_make_room() {
        let store = tempfile::tempdir().unwrap();
        for (name, second) in [("new", 3), ("old", 1), ("middle", 2)] {
            let file = fs::File::create(store.path().join(name)).unwrap();
            file.set_len(10).unwrap();
            file.set_modified(SystemTime::UNIX_EPOCH + Duration::from_secs(second)).unwrap();
        }
        make_room(store.path(), 25).unwrap();
        assert_eq!(["new", "middle", "old"].map(|name| store.path().join(name).exists()), [true, true, false]);
    }
}
