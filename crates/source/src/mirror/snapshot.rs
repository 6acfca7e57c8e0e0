//! Reads the folders and files of one commit, straight from the packs.

use std::cell::{Cell, OnceCell};
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::{Duration, Instant};

use gix::objs::{CommitRefIter, Find, FindHeader, Kind};

use super::tree::too_large;
use super::{Damage, Mirror, ObjectId, Tree};
use crate::{CommitId, SnapshotError};

const MAX_TREE_BYTES: u64 = 16 << 20;

/// Long enough for the files of one render, which would otherwise each open the packs anew.
const KEEP_OPEN_FOR: Duration = Duration::from_secs(1);

thread_local! {
    static LAST_OPENED: Cell<Option<Opened>> = const { Cell::new(None) };
}

struct Opened {
    mirror: PathBuf,
    generation: u64,
    at: Instant,
    objects: gix::odb::Handle,
}

impl Mirror {
    /// Reads through a snapshot that reuses the packs which this thread has just had open.
    pub(crate) fn read<T>(
        &self,
        commit: CommitId,
        read: impl FnOnce(&Snapshot<'_>) -> Result<T, SnapshotError>,
    ) -> Result<T, SnapshotError> {
        let mut snapshot = self.snapshot(commit);
        let (generation, mut at) = (snapshot.generation, Instant::now());
        if let Some(last) = LAST_OPENED.take()
            && (&last.mirror, last.generation) == (&self.path, generation)
            && last.at.elapsed() < KEEP_OPEN_FOR
        {
            (snapshot.objects, at) = (Ok(last.objects).into(), last.at);
        }
        let result = read(&snapshot)?;
        let objects = snapshot.objects.take().and_then(Result::ok);
        LAST_OPENED.set(objects.map(|objects| Opened { mirror: self.path.clone(), generation, at, objects }));
        Ok(result)
    }
}

/// What Git itself holds: a submodule cannot be entered, and an LFS file is its pointer. Every method may block.
pub struct Snapshot<'a> {
    mirror: &'a Mirror,
    commit: CommitId,
    generation: u64,
    /// Opened on demand: after a commit elsewhere, most readers find every folder in the cache.
    objects: OnceCell<Result<gix::odb::Handle, String>>,
}

impl<'a> Snapshot<'a> {
    pub(super) fn new(mirror: &'a Mirror, commit: CommitId) -> Self {
        Self { mirror, commit, generation: mirror.generation.load(Ordering::SeqCst), objects: OnceCell::new() }
    }

    pub fn root(&self) -> Result<Arc<Tree>, SnapshotError> {
        let id = self.commit.0;
        self.mirror.trees.0.get_or_insert_with(&(self.mirror.key, id), || {
            let commit = self.object(id, Kind::Commit, MAX_TREE_BYTES)?;
            let root = CommitRefIter::from_bytes(&commit, gix::hash::Kind::Sha1).tree_id();
            self.decode(root.map_err(|_| SnapshotError::Malformed(id.to_string()))?)
        })
    }

    pub fn tree(&self, id: ObjectId) -> Result<Arc<Tree>, SnapshotError> {
        if let Some(commit) = id.gitlink() {
            return Err(SnapshotError::Refused(format!("the submodule at commit {commit} is not read here")));
        }
        self.mirror.trees.0.get_or_insert_with(&(self.mirror.key, id.hash()), || self.decode(id.hash()))
    }

    /// The content of a file, or the target of a link. Its size is checked before it is read.
    pub fn read(&self, id: ObjectId, limit: u64) -> Result<Vec<u8>, SnapshotError> {
        self.object(id.hash(), Kind::Blob, limit)
    }

    fn decode(&self, id: gix::ObjectId) -> Result<Arc<Tree>, SnapshotError> {
        let data = self.object(id, Kind::Tree, MAX_TREE_BYTES)?;
        Tree::decode(&data, self.mirror.key).map(Arc::new).ok_or_else(|| SnapshotError::Malformed(id.to_string()))
    }

    /// False only where the packs can be read and lack it.
    pub(crate) fn may_have(&self, id: gix::ObjectId) -> bool {
        let objects = self.objects.get_or_init(|| self.mirror.open());
        !objects.as_ref().is_ok_and(|objects| matches!(objects.try_header(&id), Ok(None)))
    }

    pub(crate) fn object(&self, id: gix::ObjectId, kind: Kind, limit: u64) -> Result<Vec<u8>, SnapshotError> {
        let gravity = if matches!(kind, Kind::Commit | Kind::Tag) { Damage::CommitMissing } else { Damage::Corrupt };
        let missing = || self.damaged(gravity, &format!("{kind} {id} is missing"));
        let corrupt = |error: gix::Error| self.damaged(Damage::Corrupt, &error.to_string());
        let objects = self.objects.get_or_init(|| self.mirror.open());
        let objects = objects.as_ref().map_err(|error| self.damaged(Damage::CommitMissing, error))?;
        let header = objects.try_header(&id).map_err(corrupt)?.ok_or_else(missing)?;
        if header.size > limit {
            return Err(too_large(id, header.size, limit));
        }
        let mut buffer = Vec::new();
        let object = objects.try_find(&id, &mut buffer).map_err(corrupt)?.ok_or_else(missing)?;
        // A damaged index can lead to an intact object that is not the one asked for.
        if gix::objs::compute_hash(gix::hash::Kind::Sha1, object.kind, object.data).ok() != Some(id) {
            return Err(self.damaged(Damage::Corrupt, &format!("{kind} {id} has other content")));
        }
        if object.kind != kind {
            return Err(SnapshotError::Malformed(id.to_string()));
        }
        Ok(object.data.to_vec())
    }

    fn damaged(&self, damage: Damage, cause: &str) -> SnapshotError {
        tracing::debug!(mirror = %self.mirror.key, cause, "cannot read a mirror");
        let was_rewritten = self.generation != self.mirror.generation.load(Ordering::SeqCst);
        self.mirror.report(if was_rewritten { Damage::CommitMissing } else { damage });
        SnapshotError::Damaged
    }
}
