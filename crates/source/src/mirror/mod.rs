//! The local copy of a repository. It is a cache: any part of it may be lost or damaged at any time.

mod changes;
pub(crate) mod folder;
mod snapshot;
mod tree;

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Weak};

use gix::objs::{FindHeader, Kind};
use parking_lot::Mutex;
use tokio::sync::Notify;

pub use self::snapshot::Snapshot;
pub(crate) use self::tree::TreeCache;
pub use self::tree::{Entry, EntryKind, ObjectId, Tree};
use crate::nested::View;
use crate::repositories::Shared;
use crate::revision::Target;
use crate::{CommitId, Files, Remote, RepoKey, Unresolved};

/// Bounds what a damaged or hostile pack can make a reader allocate.
const MAX_ALLOCATION_BYTES: usize = 256 << 20;

/// A bare repository. It holds no file open between reads.
pub struct Mirror {
    key: RepoKey,
    path: PathBuf,
    has_lfs: bool,
    shared: Weak<Shared>,
    trees: Arc<TreeCache>,
    /// Rises whenever packs were removed on purpose, which a reader may have mistaken for damage.
    generation: AtomicU64,
    damage: Mutex<Option<Damage>>,
    watcher: Arc<Notify>,
}

/// What a reader found wrong.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Damage {
    /// Fetching the pins again may be enough.
    CommitMissing,
    Corrupt,
}

/// What the disk holds for a target: nothing yet, a commit, or something that cannot be a pin.
pub(crate) type Located = Option<Result<CommitId, Unresolved>>;

impl Mirror {
    pub(crate) fn new(shared: &Arc<Shared>, remote: &Remote, watcher: Arc<Notify>) -> Self {
        Self {
            key: remote.key(),
            path: shared.root.join(remote.key().to_string()),
            has_lfs: remote.access().enable_lfs,
            shared: Arc::downgrade(shared),
            trees: shared.trees.clone(),
            generation: 0.into(),
            damage: None.into(),
            watcher,
        }
    }

    pub fn key(&self) -> RepoKey {
        self.key
    }

    /// The files of a commit. If they turn out to be damaged, the mirror is repaired in the background.
    pub fn snapshot(&self, commit: CommitId) -> Snapshot<'_> {
        Snapshot::new(self, commit)
    }

    /// The files of a commit. Submodules appear as folders, and LFS files as their content.
    pub fn files(self: &Arc<Self>, commit: CommitId) -> Arc<dyn Files> {
        Arc::new(View { mirror: self.clone(), commit, shared: self.shared.clone() })
    }

    /// Blocks.
    pub fn has(&self, commit: CommitId) -> bool {
        self.locate(&[Target::Commit(commit)]).is_ok_and(|found| found == [Some(Ok(commit))])
    }

    pub(crate) fn path(&self) -> &Path {
        &self.path
    }

    pub(crate) fn has_lfs(&self) -> bool {
        self.has_lfs
    }

    pub(crate) fn exists(&self) -> bool {
        self.path.join("objects/pack").is_dir()
    }

    /// Blocks. An error means that the mirror is corrupt.
    pub(crate) fn locate(&self, targets: &[Target]) -> Result<Vec<Located>, String> {
        if targets.is_empty() || !self.exists() {
            return Ok(vec![None; targets.len()]);
        }
        let objects = self.open()?;
        targets.iter().map(|target| locate(&objects, target).map_err(|error| error.to_string())).collect()
    }

    pub(crate) fn damage(&self) -> Option<Damage> {
        *self.damage.lock()
    }

    pub(crate) fn report(&self, damage: Damage) {
        let mut known = self.damage.lock();
        if known.is_none() {
            self.watcher.notify_one();
        }
        *known = known.max(Some(damage));
    }

    /// Forgets reports up to this gravity, because the caller is about to act on them.
    pub(crate) fn acknowledge(&self, damage: Damage) {
        self.damage.lock().take_if(|known| *known <= damage);
    }

    /// Called after packs were removed on purpose: what readers found meanwhile proves no corruption.
    pub(crate) fn rewritten(&self) {
        self.generation.fetch_add(1, Ordering::SeqCst);
        let mut known = self.damage.lock();
        *known = known.map(|_| Damage::CommitMissing);
    }

    fn open(&self) -> Result<gix::odb::Handle, String> {
        let options = gix::odb::store::init::Options {
            alloc_limit_bytes: Some(MAX_ALLOCATION_BYTES),
            current_dir: Some(self.path.clone()),
            ..Default::default()
        };
        gix::odb::at_opts(self.path.join("objects"), gix::hash::Kind::Sha1, None, options).map_err(|it| it.to_string())
    }
}

fn locate(objects: &gix::odb::Handle, target: &Target) -> gix::Result<Located> {
    let is_commit = |id: &gix::oid| objects.try_header(id).map(|header| header.map(|it| it.kind == Kind::Commit));
    match target {
        Target::Ref { tag: Some(tag), .. } if is_commit(&tag.0)?.is_none() => Ok(None),
        Target::Ref { commit, .. } | Target::Commit(commit) => {
            Ok(is_commit(&commit.0)?.map(|is_commit| is_commit.then_some(*commit).ok_or(Unresolved::NotACommit)))
        }
        Target::Abbreviated(prefix) => {
            let mut candidates = HashSet::new();
            objects.lookup_prefix(*prefix, Some(&mut candidates))?;
            let mut found = None;
            for id in candidates {
                if is_commit(&id)? == Some(true) {
                    found = Some(if found.is_none() { Ok(CommitId(id)) } else { Err(Unresolved::Ambiguous) });
                }
            }
            Ok(found)
        }
    }
}
