//! A commit as [`Files`].

use std::sync::Arc;

use super::Mirror;
use crate::{CommitId, Files, ObjectId, SnapshotError, Tree};

pub(super) struct View {
    pub mirror: Arc<Mirror>,
    pub commit: CommitId,
}

impl Files for View {
    fn root(&self) -> Result<Arc<Tree>, SnapshotError> {
        self.mirror.snapshot(self.commit).root()
    }

    fn tree(&self, id: ObjectId) -> Result<Arc<Tree>, SnapshotError> {
        self.mirror.snapshot(self.commit).tree(id)
    }

    fn read(&self, id: ObjectId, limit: u64) -> Result<Vec<u8>, SnapshotError> {
        self.mirror.snapshot(self.commit).read(id, limit)
    }
}
