//! Unpacked downloads on disk: a cache that may be lost or damaged at any time.
//!
//! An entry is a folder with `files/` and a `seal`, and arrives by one rename. `versions/` says which content each
//! chart version last had.

mod stored;
mod sweep;
mod unpack;

use std::collections::HashMap;
use std::fs::{self, DirBuilder};
use std::io;
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Weak};

use headway_model::{Digest, Digester};
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use tempfile::TempDir;
use tokio::sync::watch;

pub(super) use self::stored::Stored;
pub(super) use self::unpack::{MAX_ARCHIVE_BYTES, Packing, decompressed};
use super::lead::Setback;
use crate::Pool;
use crate::http::Response;

const STAGING_PREFIX: &str = "staging-";
const VERSIONS: &str = "versions";

pub(super) struct Store {
    root: PathBuf,
    /// Entries that are not in use are removed to stay within this many bytes.
    room: u64,
    added_since_sweep: AtomicU64,
    in_use: Mutex<HashMap<PathBuf, Weak<Stored>>>,
    /// Told whenever an entry turns out to be damaged.
    pub alarm: watch::Sender<()>,
    pub pool: Pool,
}

/// A response's body in a folder of its own, until it is dropped.
pub(super) struct Download {
    staging: TempDir,
    /// As `sha256:…`.
    pub digest: String,
}

impl Download {
    pub fn path(&self) -> PathBuf {
        self.staging.path().join("download")
    }
}

/// What a chart version last stood for.
#[derive(Serialize, Deserialize, PartialEq, Eq)]
struct Note {
    revision: String,
    content: String,
    entry: PathBuf,
}

impl Store {
    pub fn new(root: &Path, room: u64) -> io::Result<Self> {
        let root = std::path::absolute(root)?;
        create_private(&root)?;
        Ok(Self {
            root,
            room,
            // What earlier processes left is not known before a sweep.
            added_since_sweep: room.into(),
            in_use: Mutex::default(),
            alarm: watch::Sender::default(),
            pool: Pool::per_core(),
        })
    }

    pub async fn download(&self, response: Response, limit: u64) -> Result<Download, Setback> {
        let staging = self.staging()?;
        let mut download = Download { staging, digest: String::new() };
        download.digest = format!("sha256:{}", response.save(&download.path(), limit).await?);
        Ok(download)
    }

    /// The entry for this content under this key. `download` is awaited only if there is no sound one on disk.
    pub async fn obtain(
        self: &Arc<Self>,
        key: Digest,
        content: &str,
        download: impl Future<Output = Result<(Download, Packing), Setback>>,
    ) -> Result<Arc<Stored>, Setback> {
        let stored = self.entry(key, content);
        let turn = stored.turn.clone().lock_owned().await;
        if self.is_sound(&stored).await {
            return Ok(stored);
        }
        let ((download, packing), store) = (download.await?, self.clone());
        // The job owns the turn, because it runs on even if the caller stops waiting.
        let install = move || {
            let size = stored.install(download, packing)?;
            drop(turn);
            if store.added_since_sweep.fetch_add(size, Ordering::Relaxed) + size > store.room / 16 {
                store.added_since_sweep.store(0, Ordering::Relaxed);
                store.sweep();
            }
            Ok(stored)
        };
        self.pool.run(install).await?
    }

    /// The entry, if a sound one is on disk.
    pub async fn find(&self, key: Digest, content: &str) -> Option<Arc<Stored>> {
        let stored = self.entry(key, content);
        // One that is being downloaded is not on disk, and the download may hang.
        let is_there = stored.is_ready() || stored.path.exists() && self.is_sound(&stored).await;
        is_there.then_some(stored)
    }

    /// The revision and the entry that this version of a chart last stood for.
    pub async fn recall(&self, key: Digest, chart: &str, version: &str) -> Option<(String, Arc<Stored>)> {
        let path = self.note_path(key, chart, version);
        let note = self.pool.run(move || read_note(&path)).await.ok()??;
        Some((note.revision, self.find(key, &note.content).await?))
    }

    /// Replaces what `recall` returns. Blocks, briefly.
    pub fn remember(&self, key: Digest, chart: &str, version: &str, pinned: Option<(&str, &Stored)>) {
        let path = self.note_path(key, chart, version);
        let note = pinned.map(|(revision, stored)| Note {
            revision: revision.to_owned(),
            content: stored.content.clone(),
            entry: stored.path.file_name().unwrap_or_default().into(),
        });
        if read_note(&path) == note {
            return;
        }
        // The old note goes first: with none, a full disk costs a stand-in and cannot bring back an older pin.
        let _ = fs::remove_file(&path);
        if let Some(text) = note.and_then(|note| serde_json::to_vec(&note).ok()) {
            let _ = create_private(&self.root.join(VERSIONS)).and_then(|()| fs::write(path, text));
        }
    }

    async fn is_sound(&self, stored: &Arc<Stored>) -> bool {
        let checked = stored.clone();
        stored.is_ready() || self.pool.run(move || checked.check()).await == Ok(true)
    }

    fn entry(&self, key: Digest, content: &str) -> Arc<Stored> {
        let path = self.root.join(Digester::default().part(key).part(content).finish().to_string());
        let mut in_use = self.in_use.lock();
        in_use.get(&path).and_then(Weak::upgrade).unwrap_or_else(|| {
            let stored = Arc::new(Stored::new(path.clone(), content, self.alarm.clone()));
            if in_use.len() == in_use.capacity() {
                in_use.retain(|_, stored| stored.strong_count() > 0);
            }
            in_use.insert(path, Arc::downgrade(&stored));
            stored
        })
    }

    fn note_path(&self, key: Digest, chart: &str, version: &str) -> PathBuf {
        self.root.join(VERSIONS).join(Digester::default().part(key).part(chart).part(version).finish().to_string())
    }

    fn staging(&self) -> io::Result<TempDir> {
        create_private(&self.root)?;
        TempDir::with_prefix_in(STAGING_PREFIX, &self.root)
    }
}

fn read_note(path: &Path) -> Option<Note> {
    serde_json::from_slice(&fs::read(path).ok()?).ok()
}

/// Charts may be private.
fn create_private(folder: &Path) -> io::Result<()> {
    DirBuilder::new().recursive(true).mode(0o700).create(folder)
}

#[cfg(test)]
mod tests;
