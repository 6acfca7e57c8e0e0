//! Finds paths in a pinned tree, and enters only the folders that can hold a match.

use std::collections::{BTreeSet, VecDeque};

use headway_source::{Entry, EntryKind, Files, SnapshotError};

use super::pattern::{FilePattern, FolderPattern};

/// A few Git objects can stand for a tree of any size.
const MAX_ENTRIES: usize = 2_000_000;
const MAX_PATH_BYTES: usize = 4096;
const MAX_FILE_BYTES: u64 = 10 << 20;
const MAX_LINKS: usize = 40;

#[derive(Debug, thiserror::Error)]
pub(super) enum Fault {
    #[error(transparent)]
    Snapshot(#[from] SnapshotError),
    #[error("{path}: {cause}")]
    File { path: String, cause: String },
    #[error("the patterns lead through more than {MAX_ENTRIES} entries, or too deep; begin them with a folder's name")]
    TooWide,
}

pub(super) struct Search<'a> {
    files: &'a dyn Files,
    seen: usize,
}

impl<'a> Search<'a> {
    pub fn new(files: &'a dyn Files) -> Self {
        Self { files, seen: 0 }
    }

    pub fn folders(&mut self, patterns: &[FolderPattern], with_hidden: bool) -> Result<BTreeSet<String>, Fault> {
        let mut found = BTreeSet::new();
        self.walk(|path, entry| {
            if entry.kind != EntryKind::Folder || (entry.name.starts_with(b".") && !with_hidden) {
                return false;
            }
            let depth = path.split('/').count();
            let so_far = |it: &&FolderPattern| it.0.iter().zip(path.split('/')).all(|(glob, name)| glob.matches(name));
            let mut lengths = patterns.iter().filter(so_far).map(|pattern| pattern.0.len());
            if lengths.clone().any(|length| length == depth) {
                found.insert(path.to_owned());
            }
            lengths.any(|length| length > depth)
        })?;
        Ok(found)
    }

    pub fn files(&mut self, patterns: &[FilePattern]) -> Result<BTreeSet<String>, Fault> {
        let mut found = BTreeSet::new();
        self.walk(|path, entry| {
            // Git applies a pathspec to the files of one repository.
            let mut patterns = patterns.iter().filter(|pattern| pattern.is_strict || !entry.id.is_submodule());
            if entry.kind == EntryKind::Folder {
                let folder = format!("{path}/");
                return patterns.any(|pattern| pattern.may_match_below(&folder));
            }
            if patterns.any(|pattern| pattern.matches(path)) {
                found.insert(path.to_owned());
            }
            false
        })?;
        Ok(found)
    }

    /// `visit` says whether to enter the entry.
    fn walk(&mut self, mut visit: impl FnMut(&str, &Entry) -> bool) -> Result<(), Fault> {
        let mut ahead = vec![(String::new(), None)];
        while let Some((folder, id)) = ahead.pop() {
            for entry in id.map_or_else(|| self.files.root(), |id| self.files.tree(id))?.entries() {
                let path = format!("{folder}{}", String::from_utf8_lossy(&entry.name));
                self.seen += 1;
                if self.seen > MAX_ENTRIES || path.len() > MAX_PATH_BYTES {
                    return Err(Fault::TooWide);
                }
                if visit(&path, entry) {
                    ahead.push((path + "/", Some(entry.id)));
                }
            }
        }
        Ok(())
    }

    /// Follows symbolic links, but not out of the repository.
    pub fn read(&self, path: &str) -> Result<Vec<u8>, Fault> {
        let fault = |cause: &str| Fault::File { path: path.to_owned(), cause: cause.to_owned() };
        let broken = || fault("it does not lead to a file in the repository; correct the link, or exclude it");
        let names = |path: &[u8]| path.split(|byte| *byte == b'/').map(<[u8]>::to_vec).collect::<VecDeque<_>>();
        let (mut ahead, mut folders, mut links) = (names(path.as_bytes()), vec![self.files.root()?], 0);
        while let Some(name) = ahead.pop_front() {
            let entry = match name.as_slice() {
                b"" | b"." => continue,
                b".." => {
                    folders.pop();
                    continue;
                }
                name => folders.last().and_then(|folder| folder.get(name)).cloned().ok_or_else(broken)?,
            };
            match entry.kind {
                EntryKind::Folder => folders.push(self.files.tree(entry.id)?),
                EntryKind::File if ahead.is_empty() => {
                    return self.files.read(entry.id, MAX_FILE_BYTES).map_err(|error| match error {
                        SnapshotError::TooLarge { .. } => {
                            fault(&format!("it is over {} MiB; split it, or exclude it", MAX_FILE_BYTES >> 20))
                        }
                        error => error.into(),
                    });
                }
                EntryKind::Link if links < MAX_LINKS => {
                    let target = self.files.read(entry.id, MAX_PATH_BYTES as u64)?;
                    if target.starts_with(b"/") {
                        break;
                    }
                    (ahead, links) = (names(&target).into_iter().chain(ahead).collect(), links + 1);
                }
                EntryKind::File | EntryKind::Link => break,
            }
        }
        Err(broken())
    }
}
