//! The files that a program is given.
//!
//! No symbolic link can lead out of a layout: each is replaced by what it leads to in its own repository.

use std::collections::BTreeMap;
use std::sync::Arc;

use headway_model::{Digest, Digester};
use headway_source::{EntryKind, Files, ObjectId, Tree};

use crate::fault::Fault;
use crate::paths::{self, Found, MAX_PATH_BYTES, join, show};

/// A few small trees that contain each other many times over can stand for billions of files.
const MAX_ENTRIES: usize = 200_000;
const MAX_DEPTH: usize = 64;

#[derive(Clone)]
pub(crate) enum Item {
    Folder,
    File {
        files: Arc<dyn Files>,
        id: ObjectId,
        is_executable: bool,
    },
    Written(Vec<u8>),
    Absent,
    /// A link that leads to nothing. Leaving it out could turn a failure into a render that lacks an object.
    Dangling,
}

impl Item {
    /// The target that a dangling link is given.
    pub const NOWHERE: &str = ".missing-link-target";
}

/// A `dest` is relative to the private folder, and may hold `.` and `..` while it stays inside. What is put later
/// replaces what was put earlier, file by file.
#[derive(Clone, Default)]
pub(crate) struct Layout {
    items: BTreeMap<Vec<u8>, Item>,
    names: Vec<(String, String)>,
    visited: usize,
}

impl Layout {
    /// Puts the file or folder at `path` of `files` at `dest`. [`Fault::PathMissing`] if there is none.
    pub fn mount(&mut self, dest: &[u8], files: &Arc<dyn Files>, path: &[u8]) -> Result<(), Fault> {
        let dest = paths::clean(dest)?;
        match paths::locate(&**files, path)? {
            (Found::Missing, _) => Err(Fault::PathMissing(show(path))),
            (Found::File(id), real) => {
                let is_executable = paths::is_executable(&**files, &real)?;
                self.put(dest, Item::File { files: files.clone(), id, is_executable })
            }
            (Found::Folder(folder), real) => self.mount_folder(dest, files, &folder, &mut vec![real]),
        }
    }

    pub fn write(&mut self, dest: &[u8], content: impl Into<Vec<u8>>) -> Result<(), Fault> {
        self.put(paths::clean(dest)?, Item::Written(content.into()))
    }

    /// Makes sure of a folder, which may stay empty.
    pub fn folder(&mut self, dest: &[u8]) -> Result<(), Fault> {
        self.put(paths::clean(dest)?, Item::Folder)
    }

    /// Notes an optional input that is not there.
    pub fn absent(&mut self, dest: &[u8]) {
        self.items.entry(paths::clean(dest).unwrap_or_else(|_| dest.to_vec())).or_insert(Item::Absent);
    }

    /// In a program's messages, the absolute path of `dest` reads as `name`. With an empty name, what is below
    /// `dest` reads as a relative path.
    pub fn show_as(&mut self, dest: &[u8], name: &str) {
        self.names.push((String::from_utf8_lossy(dest).into(), name.to_owned()));
    }

    pub fn names(&self) -> &[(String, String)] {
        &self.names
    }

    /// Each folder comes before what it holds.
    pub fn items(&self) -> impl Iterator<Item = (&[u8], &Item)> {
        self.items.iter().map(|(dest, item)| (&dest[..], item))
    }

    pub fn digest(&self) -> Digest {
        let add = |digester: Digester, (dest, item): (&[u8], &Item)| match item {
            Item::Folder => digester.part(dest).part("folder"),
            Item::File { id, is_executable: true, .. } => digester.part(dest).part("program").part(id),
            Item::File { id, .. } => digester.part(dest).part("file").part(id),
            Item::Written(content) => digester.part(dest).part("written").part(content),
            Item::Absent => digester.part(dest).part("absent"),
            Item::Dangling => digester.part(dest).part("dangling"),
        };
        self.items().fold(Digester::default(), add).finish()
    }

    /// `trail` has the real paths of the folders that the walk is in, ending with this one.
    fn mount_folder(
        &mut self,
        dest: Vec<u8>,
        files: &Arc<dyn Files>,
        folder: &Tree,
        trail: &mut Vec<Vec<u8>>,
    ) -> Result<(), Fault> {
        let here = trail.last().cloned().unwrap_or_default();
        self.visited += folder.entries().len();
        if trail.len() > MAX_DEPTH {
            return Err(Fault::TooMany { folder: show(&trail[0]), limit: MAX_DEPTH, what: "levels of folders" });
        }
        for entry in folder.entries() {
            let path = join(&here, &entry.name);
            if matches!(&*entry.name, b"" | b"." | b"..") || entry.name.contains(&b'/') {
                return Err(Fault::PathEscapes(show(&path)));
            }
            let (found, real) = match entry.kind {
                EntryKind::File => (Found::File(entry.id), path),
                EntryKind::Folder => (Found::Folder(files.tree(entry.id)?), path),
                EntryKind::Link => match paths::locate(&**files, &path) {
                    Err(Fault::Link { cause: paths::DANGLES | paths::LOOPS, .. }) => {
                        self.put(join(&dest, &entry.name), Item::Dangling)?;
                        continue;
                    }
                    located => located?,
                },
            };
            let dest = join(&dest, &entry.name);
            match found {
                Found::File(id) => {
                    let is_link = entry.kind == EntryKind::Link;
                    let is_executable = entry.is_executable || is_link && paths::is_executable(&**files, &real)?;
                    self.put(dest, Item::File { files: files.clone(), id, is_executable })?;
                }
                // A link back to a folder above would never end.
                Found::Folder(below) if !trail.iter().any(|above| paths::is_within(above, &real)) => {
                    trail.push(real);
                    self.mount_folder(dest, files, &below, trail)?;
                    trail.pop();
                }
                Found::Folder(_) | Found::Missing => {}
            }
        }
        self.put(dest, Item::Folder)
    }

    fn put(&mut self, dest: Vec<u8>, item: Item) -> Result<(), Fault> {
        // Folders that are mounted again and again add no items, but take time.
        if self.items.len() >= MAX_ENTRIES || self.visited > 10 * MAX_ENTRIES {
            return Err(Fault::TooManyInputs { limit: MAX_ENTRIES, what: "files and folders" });
        }
        if dest.len() > MAX_PATH_BYTES {
            return Err(Fault::TooManyInputs { limit: MAX_PATH_BYTES, what: "bytes in one path" });
        }
        self.items.insert(dest, item);
        Ok(())
    }
}
