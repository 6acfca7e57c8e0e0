//! Finds the files that a source reads, without reading them.

use headway_model::{Digest, Digester};
use headway_source::{EntryKind, Files, ObjectId, Tree};

use super::Filter;
use crate::fault::Fault;
use crate::paths::{self, Found, MAX_PATH_BYTES, join, show};

const MAX_FILES: usize = 10_000;
const MAX_DEPTH: usize = 64;
/// A few small trees that contain each other many times over can stand for billions of files.
const MAX_ENTRIES: usize = 200_000;

/// Everything that a render depends on.
pub(crate) struct Inputs {
    pub digest: Digest,
    pub files: Vec<File>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct File {
    /// From the root of the repository. For a link, its own path.
    pub path: Vec<u8>,
    /// For a link, the content of its target.
    pub id: ObjectId,
}

pub(crate) fn select(pinned: &dyn Files, path: &[u8], folder: &Tree, filter: &Filter) -> Result<Inputs, Fault> {
    let mut walk = Walk { pinned, path, filter, files: Vec::new(), entries: 0 };
    walk.visit(folder, b"", 0)?;
    let options = filter.digest(Digester::default().part("directory").part(path));
    let digest = walk.files.iter().fold(options, |digester, file| digester.part(&file.path).part(file.id)).finish();
    Ok(Inputs { digest, files: walk.files })
}

struct Walk<'a> {
    pinned: &'a dyn Files,
    path: &'a [u8],
    filter: &'a Filter,
    files: Vec<File>,
    entries: usize,
}

impl Walk<'_> {
    fn visit(&mut self, folder: &Tree, prefix: &[u8], depth: usize) -> Result<(), Fault> {
        self.entries += folder.entries().len();
        self.check(self.entries, MAX_ENTRIES, "files and folders")?;
        self.check(depth, MAX_DEPTH, "levels of folders")?;
        for entry in folder.entries() {
            if entry.kind == EntryKind::Folder && !self.filter.recurse {
                continue;
            }
            self.check(prefix.len() + entry.name.len(), MAX_PATH_BYTES, "bytes in one path")?;
            let relative = join(prefix, &entry.name);
            let (name, path) = (String::from_utf8_lossy(&relative), join(self.path, &relative));
            let id = match entry.kind {
                // It may be a submodule, which is then not fetched.
                EntryKind::Folder if self.filter.may_admit_below(&name) => {
                    self.visit(&*self.pinned.tree(entry.id)?, &relative, depth + 1)?;
                    continue;
                }
                EntryKind::File if self.filter.admits(&name) => entry.id,
                EntryKind::Link if self.filter.admits(&name) => match paths::resolve(self.pinned, &path)? {
                    Found::File(id) => id,
                    // As in Argo CD, a walk does not enter linked folders.
                    Found::Folder(_) => continue,
                    Found::Missing => return Err(Fault::PathMissing(show(&path))),
                },
                _ => continue,
            };
            self.files.push(File { path, id });
            self.check(self.files.len(), MAX_FILES, "files to read")?;
        }
        Ok(())
    }

    fn check(&self, count: usize, limit: usize, what: &'static str) -> Result<(), Fault> {
        if count > limit { Err(Fault::TooMany { folder: show(self.path), limit, what }) } else { Ok(()) }
    }
}
