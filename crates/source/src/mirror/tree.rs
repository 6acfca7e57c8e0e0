//! Folders of a commit, decoded once for all the Applications that pass through them.

use std::sync::Arc;

use gix::objs::TreeRefIter;
use gix::objs::tree::EntryKind as Mode;
use quick_cache::Weighter;
use quick_cache::sync::Cache;

use crate::RepoKey;

const CACHE_BYTES: u64 = 64 << 20;

/// Names the content of a file or folder.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ObjectId(pub(super) gix::ObjectId);

impl AsRef<[u8]> for ObjectId {
    fn as_ref(&self) -> &[u8] {
        self.0.as_bytes()
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum EntryKind {
    File,
    Folder,
    Link,
    Submodule,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Entry {
    /// Git does not require UTF-8.
    pub name: Box<[u8]>,
    pub kind: EntryKind,
    pub id: ObjectId,
}

#[derive(Debug)]
pub struct Tree(Box<[Entry]>);

impl Tree {
    pub(super) fn decode(data: &[u8]) -> Option<Self> {
        let decode = |entry: gix::objs::tree::EntryRef<'_>| {
            let kind = match entry.mode.kind() {
                Mode::Blob | Mode::BlobExecutable => EntryKind::File,
                Mode::Tree => EntryKind::Folder,
                Mode::Link => EntryKind::Link,
                Mode::Commit => EntryKind::Submodule,
            };
            Entry { name: entry.filename.to_vec().into(), kind, id: ObjectId(entry.oid.to_owned()) }
        };
        let entries = TreeRefIter::from_bytes(data, gix::hash::Kind::Sha1).map(|entry| entry.ok().map(decode));
        let mut entries: Box<[Entry]> = entries.collect::<Option<_>>()?;
        // Git sorts a folder as if its name ended in a slash.
        entries.sort_by(|left, right| left.name.cmp(&right.name));
        Some(Self(entries))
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
