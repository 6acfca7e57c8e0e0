//! Folders of a commit, decoded once for all the Applications that pass through them.

use std::sync::Arc;

use gix::objs::TreeRefIter;
use gix::objs::tree::EntryKind as Mode;
use headway_model::Digest;
use quick_cache::Weighter;
use quick_cache::sync::Cache;

use crate::{CommitId, RepoKey, SnapshotError};

const CACHE_BYTES: u64 = 64 << 20;

/// Names the content of a file or folder: equal ids mean equal content.
///
/// A Git object's id also names its mirror, so nothing that is cached by id passes from one credential to another.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ObjectId([u8; ID_BYTES]);

/// The hash, the mirror's key, and whether it is a submodule's commit.
const ID_BYTES: usize = HASH_BYTES + KEY_BYTES + 1;
const HASH_BYTES: usize = 20;
const KEY_BYTES: usize = 32;

impl ObjectId {
    fn new(hash: &gix::oid, key: RepoKey, is_gitlink: bool) -> Self {
        Self::from_bytes(hash.as_bytes().iter().chain(key.as_ref()).chain(&[is_gitlink.into()]))
    }

    fn from_bytes<'a>(bytes: impl Iterator<Item = &'a u8>) -> Self {
        let mut id = [0; ID_BYTES];
        id.iter_mut().zip(bytes).for_each(|(place, byte)| *place = *byte);
        Self(id)
    }

    pub(super) fn hash(&self) -> gix::ObjectId {
        gix::ObjectId::from_bytes_or_panic(&self.0[..HASH_BYTES])
    }

    pub(crate) fn repository(&self) -> RepoKey {
        RepoKey(std::array::from_fn(|index| self.0[HASH_BYTES + index]))
    }

    pub fn is_submodule(&self) -> bool {
        self.gitlink().is_some()
    }

    /// The commit, if this folder is a submodule.
    pub(crate) fn gitlink(&self) -> Option<CommitId> {
        (self.0[ID_BYTES - 1] == 1).then(|| CommitId(self.hash()))
    }

    pub(crate) fn too_large(&self, size: u64, limit: u64) -> SnapshotError {
        too_large(self.hash(), size, limit)
    }
}

pub(super) fn too_large(id: gix::ObjectId, size: u64, limit: u64) -> SnapshotError {
    SnapshotError::TooLarge { id: format!("the Git object {id}"), size, limit }
}

impl From<Digest> for ObjectId {
    fn from(digest: Digest) -> Self {
        Self::from_bytes(digest.as_ref().iter())
    }
}

impl AsRef<[u8]> for ObjectId {
    fn as_ref(&self) -> &[u8] {
        &self.0
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum EntryKind {
    File,
    Folder,
    Link,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Entry {
    /// Git does not require UTF-8.
    pub name: Box<[u8]>,
    pub kind: EntryKind,
    pub id: ObjectId,
    pub is_executable: bool,
}

#[derive(Debug)]
pub struct Tree(Box<[Entry]>);

impl Tree {
    pub fn new(mut entries: Vec<Entry>) -> Self {
        // Git sorts a folder as if its name ended in a slash.
        entries.sort_by(|left, right| left.name.cmp(&right.name));
        Self(entries.into())
    }

    pub(super) fn decode(data: &[u8], key: RepoKey) -> Option<Self> {
        let decode = |entry: gix::objs::tree::EntryRef<'_>| {
            let mode = entry.mode.kind();
            let kind = match mode {
                Mode::Blob | Mode::BlobExecutable => EntryKind::File,
                Mode::Tree | Mode::Commit => EntryKind::Folder,
                Mode::Link => EntryKind::Link,
            };
            let id = ObjectId::new(entry.oid, key, mode == Mode::Commit);
            Entry { name: entry.filename.to_vec().into(), kind, id, is_executable: mode == Mode::BlobExecutable }
        };
        let entries = TreeRefIter::from_bytes(data, gix::hash::Kind::Sha1).map(|entry| entry.ok().map(decode));
        entries.collect::<Option<_>>().map(Self::new)
    }

    /// In the order of their names.
    pub fn entries(&self) -> &[Entry] {
        &self.0
    }

    pub fn get(&self, name: &[u8]) -> Option<&Entry> {
        self.0.get(self.0.binary_search_by(|entry| (*entry.name).cmp(name)).ok()?)
    }
}

/// The id is that of a tree, or of a commit for its root.
type Key = (RepoKey, gix::ObjectId);

pub(crate) struct TreeCache(pub(super) Cache<Key, Arc<Tree>, BySize>);

impl TreeCache {
    pub fn new() -> Self {
        // A low estimate keeps the shards few and large, so that a monorepo's widest folder fits in one.
        Self(Cache::with_weighter(256, CACHE_BYTES, BySize))
    }
}

#[derive(Clone)]
pub(super) struct BySize;

impl Weighter<Key, Arc<Tree>> for BySize {
    fn weight(&self, _: &Key, tree: &Arc<Tree>) -> u64 {
        128 + tree.0.iter().map(|entry| (size_of::<Entry>() + entry.name.len()) as u64).sum::<u64>()
    }
}
