//! A commit as [`Files`], with its submodules as folders and its LFS files as their content.

use std::collections::VecDeque;
use std::sync::{Arc, Weak};

use super::lfs::{self, Pointer};
use super::{LfsFiles, Submodules};
use crate::repositories::Shared;
use crate::{CommitId, EntryKind, Files, Mirror, ObjectId, Remote, Repositories, SnapshotError, Tree};

const MAX_DEPTH: usize = 8;
/// In one commit and all that are nested in it.
const MAX_SUBMODULES: usize = 1000;
const MAX_GITMODULES_BYTES: u64 = 1 << 20;

pub(crate) struct View {
    pub mirror: Arc<Mirror>,
    pub commit: CommitId,
    pub shared: Weak<Shared>,
}

/// A commit that may have submodules.
struct Parent {
    mirror: Arc<Mirror>,
    commit: CommitId,
    remote: Remote,
    /// Empty, or ending in a slash.
    path: String,
    depth: usize,
}

/// An entry of `.gitmodules`.
struct Declared {
    path: String,
    url: String,
    is_disabled: bool,
}

impl Files for View {
    fn root(&self) -> Result<Arc<Tree>, SnapshotError> {
        self.mirror.read(self.commit, |snapshot| snapshot.root())
    }

    fn tree(&self, id: ObjectId) -> Result<Arc<Tree>, SnapshotError> {
        match id.gitlink() {
            Some(commit) => self.submodule(id, commit)?.read(commit, |snapshot| snapshot.root()),
            None => self.holder(id)?.read(self.commit, |snapshot| snapshot.tree(id)),
        }
    }

    fn read(&self, id: ObjectId, limit: u64) -> Result<Vec<u8>, SnapshotError> {
        let mirror = self.holder(id)?;
        if !mirror.has_lfs() {
            return mirror.read(self.commit, |snapshot| snapshot.read(id, limit));
        }
        let blob = mirror.read(self.commit, |snapshot| snapshot.read(id, limit.max(lfs::MAX_POINTER_BYTES)))?;
        match Pointer::parse(&blob) {
            Some(pointer) => LfsFiles::read(&self.repositories()?, &mirror, &pointer, limit),
            None if blob.len() as u64 <= limit => Ok(blob),
            None => Err(id.too_large(blob.len() as u64, limit)),
        }
    }
}

impl View {
    fn repositories(&self) -> Result<Repositories, SnapshotError> {
        self.shared.upgrade().map(Repositories).ok_or(SnapshotError::Damaged)
    }

    /// Only a tree that was read from a mirror can have handed out an id that names it.
    fn holder(&self, id: ObjectId) -> Result<Arc<Mirror>, SnapshotError> {
        if id.repository() == self.mirror.key() {
            return Ok(self.mirror.clone());
        }
        let watcher = self.repositories()?.0.watcher(id.repository());
        watcher.map(|watcher| watcher.mirror.clone()).ok_or_else(|| SnapshotError::Fetching("a submodule".to_owned()))
    }

    /// Finds the entry of `.gitmodules` that leads to this gitlink, and obtains its commit.
    fn submodule(&self, wanted: ObjectId, commit: CommitId) -> Result<Arc<Mirror>, SnapshotError> {
        let repositories = self.repositories()?;
        let remote = repositories.0.remote(self.mirror.key())?;
        let root = Parent { mirror: self.mirror.clone(), commit: self.commit, remote, path: String::new(), depth: 0 };
        let (mut parents, mut seen) = (VecDeque::from([root]), 0);
        while let Some(parent) = parents.pop_front() {
            for declared in parent.declared()? {
                seen += 1;
                if seen > MAX_SUBMODULES {
                    return Err(SnapshotError::Refused(format!("there are more than {MAX_SUBMODULES} submodules")));
                }
                let Some(id) = parent.entry_at(&declared.path)? else { continue };
                let (path, remote) = (format!("{}{}", parent.path, declared.path), parent.admit(&declared));
                if id == wanted {
                    let refused =
                        |cause| SnapshotError::Refused(format!("cannot read the submodule {path:?}: {cause}"));
                    return Submodules::obtain(&repositories, &path, &remote.map_err(refused)?, commit);
                }
                if let (Some(commit), Ok(remote)) = (id.gitlink(), remote)
                    && let Some(mirror) = repositories.0.submodules.at_hand(&remote, commit)
                {
                    parents.push_back(Parent { mirror, commit, remote, path: path + "/", depth: parent.depth + 1 });
                }
            }
        }
        Err(SnapshotError::Refused(format!(
            "the submodule at commit {commit} has no URL in .gitmodules; add it there, or remove it with `git rm`"
        )))
    }
}

impl Parent {
    fn declared(&self) -> Result<Vec<Declared>, SnapshotError> {
        let Some(file) = self.entry_at(".gitmodules")? else { return Ok(Vec::new()) };
        let text = self.mirror.read(self.commit, |snapshot| snapshot.read(file, MAX_GITMODULES_BYTES))?;
        parse(&text).ok_or_else(|| SnapshotError::Refused(format!("{}.gitmodules has a syntax error", self.path)))
    }

    /// Follows no link, and enters no submodule.
    fn entry_at(&self, path: &str) -> Result<Option<ObjectId>, SnapshotError> {
        self.mirror.read(self.commit, |snapshot| {
            let mut names = path.split('/').filter(|name| !matches!(*name, "" | ".")).peekable();
            let mut folder = snapshot.root()?;
            while let Some(entry) = names.next().and_then(|name| folder.get(name.as_bytes())) {
                if names.peek().is_none() {
                    return Ok(Some(entry.id));
                } else if entry.kind != EntryKind::Folder || entry.id.gitlink().is_some() {
                    break;
                }
                folder = snapshot.tree(entry.id)?;
            }
            Ok(None)
        })
    }

    fn admit(&self, declared: &Declared) -> Result<Remote, String> {
        if self.depth >= MAX_DEPTH {
            Err(format!("it is nested more than {MAX_DEPTH} deep"))
        } else if declared.is_disabled {
            Err(".gitmodules says `update = none` for it; exclude it from the source, or remove that line".to_owned())
        } else {
            self.remote.submodule(&declared.url)
        }
    }
}

fn parse(text: &[u8]) -> Option<Vec<Declared>> {
    let file: gix::config::File = String::from_utf8_lossy(text).parse().ok()?;
    let sections = file.sections_by_name("submodule").into_iter().flatten();
    let declared = sections.filter_map(|section| {
        let value = |name: &str| section.value(name).map(|value| value.to_string());
        Some(Declared {
            path: value("path")?,
            url: value("url")?,
            is_disabled: value("update").is_some_and(|it| it == "none"),
        })
    });
    Some(declared.collect())
}
