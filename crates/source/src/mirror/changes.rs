//! What a commit has left alone, judged by the folders that are in memory. It decides only who goes first.

use std::collections::VecDeque;
use std::sync::Arc;

use super::{EntryKind, Mirror, Tree};
use crate::CommitId;

/// A commit that changes more folders than this is no small change.
const MAX_READ_AHEAD: usize = 64;

impl Mirror {
    fn in_memory(&self, id: gix::ObjectId) -> Option<Arc<Tree>> {
        self.trees.0.get(&(self.key, id))
    }

    /// Never blocks, and so is false wherever the answer would take a look at the disk.
    pub(crate) fn is_known_unchanged(&self, commits: [CommitId; 2], folder: &[u8]) -> bool {
        let mut ids = commits.map(|commit| commit.0);
        folder
            .split(|&byte| byte == b'/')
            .filter(|name| !matches!(*name, b"" | b"."))
            .map_while(|name| {
                let [old, new] = ids.map(|id| {
                    Some(self.in_memory(id)?.get(name).filter(|entry| entry.kind == EntryKind::Folder)?.id.hash())
                });
                ids = [old?, new?];
                Some(old == new)
            })
            .any(|is_same| is_same)
    }

    /// Brings the changed folders into memory, where their old versions are. Blocks.
    pub(crate) fn read_ahead(&self, old: CommitId, new: CommitId) {
        let Some(root) = self.in_memory(old.0) else { return };
        // Whoever needs a folder that cannot be read finds that out, too.
        let _ = self.read(new, |snapshot| {
            let (mut pairs, mut room) = (VecDeque::from([(root, snapshot.root()?)]), MAX_READ_AHEAD);
            while let Some((old, new)) = pairs.pop_front() {
                let folders = new.entries().iter().filter(|it| it.kind == EntryKind::Folder && !it.id.is_submodule());
                let changed = folders.filter_map(|entry| {
                    let before = old.get(&entry.name).filter(|before| before.id != entry.id)?;
                    Some((self.in_memory(before.id.hash())?, entry.id))
                });
                for (before, id) in changed.take(room) {
                    pairs.push_back((before, snapshot.tree(id)?));
                    room -= 1;
                }
            }
            Ok(())
        });
    }
}
