//! Walks the ancestors of commits. Everything here blocks.

use std::collections::HashSet;

use gix::ObjectId;
use gix::objs::Kind;

use super::object::SignedObject;
use crate::{Snapshot, SnapshotError};

pub(super) const MAX_OBJECT_BYTES: u64 = 16 << 20;
const MAX_COMMITS: usize = 1_000_000;

/// A walk that can be taken up again behind the commits at which it halted.
#[derive(Default)]
pub(super) struct Walk {
    pub ahead: Vec<ObjectId>,
    seen: HashSet<ObjectId>,
    /// In the order in which they were reached.
    pub visited: Vec<ObjectId>,
    /// The commits that claim to be seals, each with its parents.
    pub halted_at: Vec<(ObjectId, Vec<ObjectId>)>,
    /// A shallow repository names parents that it does not have.
    pub missing: HashSet<ObjectId>,
}

impl Walk {
    pub fn from(commits: Vec<ObjectId>) -> Self {
        Self { ahead: commits, ..Self::default() }
    }

    pub fn has_seen(&self, commit: &ObjectId) -> bool {
        self.seen.contains(commit)
    }

    pub fn go_on(mut self, snapshot: &Snapshot<'_>, halts_at_seals: bool) -> Result<Self, SnapshotError> {
        while let Some(id) = self.ahead.pop() {
            if !self.seen.insert(id) {
                continue;
            }
            if self.seen.len() > MAX_COMMITS {
                return Err(SnapshotError::Refused(format!("its history has more than {MAX_COMMITS} commits")));
            }
            self.visited.push(id);
            if !snapshot.may_have(id) {
                self.missing.insert(id);
                continue;
            }
            let commit = SignedObject::commit(&snapshot.object(id, Kind::Commit, MAX_OBJECT_BYTES)?);
            if halts_at_seals && commit.claims_to_seal() {
                self.halted_at.push((id, commit.links("parent")));
            } else {
                self.ahead.extend(commit.links("parent"));
            }
        }
        Ok(self)
    }
}
