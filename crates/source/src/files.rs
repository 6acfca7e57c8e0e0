//! One read-only view of a pinned file tree, whatever it came from.

use std::sync::Arc;

use crate::{ObjectId, Tree};

/// Every method may block.
pub trait Files: Send + Sync {
    fn root(&self) -> Result<Arc<Tree>, SnapshotError>;

    fn tree(&self, id: ObjectId) -> Result<Arc<Tree>, SnapshotError>;

    /// The content of a file, or the target of a link. Its size is checked before it is read.
    fn read(&self, id: ObjectId, limit: u64) -> Result<Vec<u8>, SnapshotError>;
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum SnapshotError {
    /// A fault of the disk, which the mirror's watcher now repairs.
    #[error("the local copy of the repository is missing or damaged, and is being fetched again")]
    Damaged,
    /// A fault of the commit.
    #[error("the Git object {0} is malformed; check the repository with `git fsck`")]
    Malformed(String),
    #[error("{id} has {size} bytes, more than the {limit} that are read")]
    TooLarge { id: String, size: u64, limit: u64 },
    /// A submodule or an LFS file is on its way, and nothing has gone wrong yet. Read again soon.
    #[error("{0} is still being fetched")]
    Fetching(String),
    /// A submodule or an LFS file could not be fetched, or a file not read. Reading again may succeed.
    #[error("{0}")]
    Unavailable(String),
    /// The commit asks for something that is not allowed or cannot be done.
    #[error("{0}")]
    Refused(String),
}

impl SnapshotError {
    /// Whether the same read may succeed later. Such an error must not be remembered.
    pub fn is_transient(&self) -> bool {
        matches!(self, Self::Damaged | Self::Fetching(_) | Self::Unavailable(_))
    }
}
