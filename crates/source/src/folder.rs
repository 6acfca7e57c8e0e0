//! A folder on disk as [`Files`]: an unpacked archive, or a working tree.

use std::collections::HashMap;
use std::fs::{self, File};
use std::io::{self, Read};
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use headway_model::{Digest, Digester};
use parking_lot::Mutex;

use crate::{Entry, EntryKind, Files, ObjectId, SnapshotError, Tree};

const MAX_ENTRIES: usize = 200_000;

/// A folder that does not change. Links are reported and never followed, and `.git` is left out.
pub struct Folder {
    root: PathBuf,
    identity: Digest,
    /// Where each id that was handed out lies, below the root.
    places: Mutex<HashMap<ObjectId, (PathBuf, EntryKind)>>,
    trees: Mutex<HashMap<PathBuf, Arc<Tree>>>,
}

impl Folder {
    /// Ids derive from `identity` and the path, so another content needs another identity.
    pub fn new(root: PathBuf, identity: Digest) -> Self {
        Self { root, identity, places: Mutex::default(), trees: Mutex::default() }
    }

    fn list(&self, path: &Path) -> Result<Arc<Tree>, SnapshotError> {
        if let Some(tree) = self.trees.lock().get(path) {
            return Ok(tree.clone());
        }
        let mut entries = Vec::new();
        for found in fs::read_dir(self.root.join(path)).map_err(unreadable(path))? {
            entries.extend(found.and_then(|found| self.entry(path, &found)).map_err(unreadable(path))?);
            if entries.len() > MAX_ENTRIES {
                return Err(SnapshotError::Refused(format!("{} has more than {MAX_ENTRIES} entries", show(path))));
            }
        }
        let tree = Arc::new(Tree::new(entries));
        self.trees.lock().insert(path.to_owned(), tree.clone());
        Ok(tree)
    }

    /// None for what Git would not hold either, such as a socket.
    fn entry(&self, parent: &Path, found: &fs::DirEntry) -> io::Result<Option<Entry>> {
        let (name, metadata) = (found.file_name(), found.metadata()?);
        let kind = match metadata.file_type() {
            _ if name == ".git" => return Ok(None),
            kind if kind.is_symlink() => EntryKind::Link,
            kind if kind.is_dir() => EntryKind::Folder,
            kind if kind.is_file() => EntryKind::File,
            _ => return Ok(None),
        };
        let path = parent.join(&name);
        let id = ObjectId::from(Digester::default().part(self.identity).part(path.as_os_str().as_bytes()).finish());
        self.places.lock().insert(id, (path, kind));
        let is_executable = kind == EntryKind::File && metadata.permissions().mode() & 0o100 != 0;
        Ok(Some(Entry { name: name.into_vec().into(), kind, id, is_executable }))
    }

    fn place(&self, id: ObjectId) -> Result<(PathBuf, EntryKind), SnapshotError> {
        let unknown = || SnapshotError::Unavailable("a file was asked of a folder that has not listed it".to_owned());
        self.places.lock().get(&id).cloned().ok_or_else(unknown)
    }
}

impl Files for Folder {
    fn root(&self) -> Result<Arc<Tree>, SnapshotError> {
        self.list(Path::new(""))
    }

    fn tree(&self, id: ObjectId) -> Result<Arc<Tree>, SnapshotError> {
        match self.place(id)? {
            (path, EntryKind::Folder) => self.list(&path),
            (path, _) => Err(SnapshotError::Refused(format!("{} is not a folder", show(&path)))),
        }
    }

    fn read(&self, id: ObjectId, limit: u64) -> Result<Vec<u8>, SnapshotError> {
        let (path, kind) = self.place(id)?;
        let within_limit = |size| {
            (size <= limit).then_some(()).ok_or_else(|| SnapshotError::TooLarge { id: show(&path), size, limit })
        };
        let mut content = Vec::new();
        if kind == EntryKind::Link {
            content = fs::read_link(self.root.join(&path)).map_err(unreadable(&path))?.into_os_string().into_vec();
        } else {
            let file = File::open(self.root.join(&path)).map_err(unreadable(&path))?;
            within_limit(file.metadata().map_err(unreadable(&path))?.len())?;
            file.take(limit.saturating_add(1)).read_to_end(&mut content).map_err(unreadable(&path))?;
        }
        within_limit(content.len() as u64).map(|()| content)
    }
}

fn unreadable(path: &Path) -> impl FnOnce(io::Error) -> SnapshotError {
    move |error| SnapshotError::Unavailable(format!("cannot read {}: {error}", show(path)))
}

fn show(path: &Path) -> String {
    if path.as_os_str().is_empty() { "the folder".to_owned() } else { path.display().to_string() }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_folder_tells_files_programs_and_links_apart() {
        let disk = tempfile::tempdir().unwrap();
        let at = |path: &str| disk.path().join(path);
        [".git", "sub"].iter().for_each(|name| fs::create_dir(at(name)).unwrap());
        ["run", "sub/file"].iter().for_each(|name| fs::write(at(name), "12345").unwrap());
        fs::set_permissions(at("run"), fs::Permissions::from_mode(0o755)).unwrap();
        std::os::unix::fs::symlink("sub", at("link")).unwrap();

        let folder = Folder::new(disk.path().to_owned(), Digest::of("one"));
        let root = folder.root().unwrap();
        let listed: Vec<_> = root.entries().iter().map(|it| (&*it.name, it.kind, it.is_executable)).collect();
        let expected: [(&[u8], _, _); 3] =
            [(b"link", EntryKind::Link, false), (b"run", EntryKind::File, true), (b"sub", EntryKind::Folder, false)];
        assert_eq!(listed, expected);

        let id = |name: &[u8]| root.get(name).unwrap().id;
        assert_eq!(folder.read(id(b"link"), 9).unwrap(), b"sub");
        assert!(folder.tree(id(b"link")).is_err());
        let file = folder.tree(id(b"sub")).unwrap().get(b"file").unwrap().id;
        assert_eq!(folder.read(file, 5).unwrap(), b"12345");
        assert_eq!(folder.read(file, 4), Err(SnapshotError::TooLarge { id: "sub/file".into(), size: 5, limit: 4 }));

        let run_in = |identity| Folder::new(at(""), Digest::of(identity)).root().unwrap().get(b"run").unwrap().id;
        assert_eq!(run_in("one"), id(b"run"));
        assert_ne!(run_in("two"), id(b"run"));
    }
}
