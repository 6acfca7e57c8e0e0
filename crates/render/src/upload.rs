//! Files that a client has sent to stand for a repository. They stay in memory, so no name in them reaches a disk
//! but as a commit's would.

use std::collections::HashMap;
use std::fmt;
use std::io::{self, Read};
use std::sync::Arc;

use flate2::read::GzDecoder;
use headway_model::application::Source;
use headway_model::{Digest, Digester};
use headway_source::{Entry, EntryKind, Files, ObjectId, SnapshotError, Tree};

use crate::job::Pinned;
use crate::local::{REVISION, WorkingTrees};

/// Unpacked, with the headers.
const MAX_BYTES: u64 = 64 << 20;
/// Files, folders and links.
const MAX_ENTRIES: usize = 20_000;
const MAX_PATH_BYTES: usize = 1024;

#[derive(Clone)]
pub struct Upload(Arc<Unpacked>);

struct Unpacked {
    id: Digest,
    trees: HashMap<ObjectId, Arc<Tree>>,
    /// Of files and links.
    contents: HashMap<ObjectId, Vec<u8>>,
}

/// Ids derive from that of the archive, so that no cache takes an upload's file for another.
fn below(folder: Digest, name: &[u8]) -> Digest {
    Digester::default().part(folder).part(name).finish()
}

impl Upload {
    /// Reads a tar.gz. Blocks.
    pub fn unpack(archive: &[u8]) -> io::Result<Self> {
        let id = Digester::default().part("upload").part(archive).finish();
        let mut tar = tar::Archive::new(GzDecoder::new(archive).take(MAX_BYTES));
        let read = Unpacked::of(id, &mut tar);
        if tar.into_inner().limit() == 0 {
            return Err(io::Error::other(format!("they are more than {} MiB; send fewer", MAX_BYTES >> 20)));
        }
        read.map(|unpacked| Self(Arc::new(unpacked)))
    }

    pub(crate) fn standing_for(&self, sources: &[Source]) -> Option<WorkingTrees> {
        let (source, id) = (sources.iter().find(|source| source.is_git())?, self.0.id);
        let pinned = Pinned { revision: REVISION.into(), files: self.0.clone(), origin: id, id };
        Some(WorkingTrees::only(&source.repo_url, pinned))
    }
}

impl Unpacked {
    fn of(archive: Digest, tar: &mut tar::Archive<impl Read>) -> io::Result<Self> {
        let mut folders: HashMap<ObjectId, HashMap<ObjectId, Entry>> =
            [(ObjectId::from(archive), HashMap::new())].into();
        let mut contents = HashMap::new();
        for member in tar.entries()? {
            let mut member = member?;
            let path = member.path_bytes().into_owned();
            let refusal = |fault: &str| io::Error::other(format!("{:.200} {fault}", String::from_utf8_lossy(&path)));
            let names: Vec<_> = path.split(|byte| *byte == b'/').filter(|name| !matches!(*name, b"" | b".")).collect();
            if path.len() > MAX_PATH_BYTES || names.iter().any(|name| *name == b"..") {
                return Err(refusal("is too long, or leads out of the folder"));
            }
            let kind = match member.header().entry_type() {
                _ if names.is_empty() || names.iter().any(|name| name.eq_ignore_ascii_case(b".git")) => continue,
                tar::EntryType::Regular => EntryKind::File,
                tar::EntryType::Symlink => EntryKind::Link,
                tar::EntryType::Directory => EntryKind::Folder,
                _ => return Err(refusal("is no file, folder or symbolic link")),
            };
            let is_executable = member.header().mode().is_ok_and(|mode| mode & 0o100 != 0);
            let mut place = archive;
            for (depth, name) in names.iter().enumerate() {
                let parent = ObjectId::from(place);
                place = below(place, name);
                let id = ObjectId::from(place);
                let kind = if depth + 1 == names.len() { kind } else { EntryKind::Folder };
                let entry =
                    Entry { name: (*name).into(), kind, id, is_executable: is_executable && kind == EntryKind::File };
                if folders.entry(parent).or_default().insert(id, entry).is_some_and(|known| known.kind != kind) {
                    return Err(refusal("clashes with another name"));
                }
                if kind == EntryKind::Folder {
                    folders.entry(id).or_default();
                }
            }
            if kind != EntryKind::Folder {
                let mut content =
                    member.link_name_bytes().filter(|_| kind == EntryKind::Link).unwrap_or_default().into_owned();
                member.read_to_end(&mut content)?;
                contents.insert(ObjectId::from(place), content);
            }
            if folders.len() + contents.len() > MAX_ENTRIES {
                return Err(io::Error::other(format!("they are more than {MAX_ENTRIES}; send fewer")));
            }
        }
        let trees = folders.into_iter().map(|(id, entries)| (id, Arc::new(Tree::new(entries.into_values().collect()))));
        Ok(Self { id: archive, trees: trees.collect(), contents })
    }
}

fn absent() -> SnapshotError {
    SnapshotError::Refused("the uploaded files have no such entry".to_owned())
}

impl Files for Unpacked {
    fn root(&self) -> Result<Arc<Tree>, SnapshotError> {
        self.tree(self.id.into())
    }

    fn tree(&self, id: ObjectId) -> Result<Arc<Tree>, SnapshotError> {
        self.trees.get(&id).cloned().ok_or_else(absent)
    }

    fn read(&self, id: ObjectId, limit: u64) -> Result<Vec<u8>, SnapshotError> {
        let content = self.contents.get(&id).ok_or_else(absent)?;
        match content.len() as u64 {
            size if size > limit => Err(SnapshotError::TooLarge { id: "an uploaded file".to_owned(), size, limit }),
            _ => Ok(content.clone()),
        }
    }
}

impl PartialEq for Upload {
    fn eq(&self, other: &Self) -> bool {
        self.0.id == other.0.id
    }
}

impl fmt::Debug for Upload {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_tuple("Upload").field(&self.0.id).finish()
    }
}

#[cfg(test)]
mod tests {
    use flate2::Compression;
    use flate2::write::GzEncoder;

    use super::*;

    fn unpack(files: &[(&str, &[u8])]) -> io::Result<Upload> {
        let mut tar = tar::Builder::new(GzEncoder::new(Vec::new(), Compression::none()));
        for (path, content) in files {
            let mut header = tar::Header::new_gnu();
            header.as_old_mut().name[..path.len()].copy_from_slice(path.as_bytes());
            header.set_size(content.len() as u64);
            header.set_cksum();
            tar.append(&header, *content).unwrap();
        }
        Upload::unpack(&tar.into_inner().unwrap().finish().unwrap())
    }

    #[test]
    fn an_archive_reads_as_a_tree() {
        let Upload(files) = unpack(&[("./web/a.yaml", b"12345"), (".git/config", b"")]).unwrap();
        let root = files.root().unwrap();
        assert_eq!(root.entries().len(), 1);
        let file = files.tree(root.get(b"web").unwrap().id).unwrap().get(b"a.yaml").unwrap().id;
        assert_eq!(files.read(file, 5).unwrap(), b"12345");
        assert!(files.read(file, 4).is_err());
    }

    #[test]
    fn a_bad_archive_is_refused() {
        let fault = |files: &[(&str, &[u8])]| unpack(files).unwrap_err().to_string();
        assert!(fault(&[("../a", b"")]).contains("leads out"));
        assert!(fault(&[("a", b""), ("a/b", b"")]).contains("clashes"));
        assert!(Upload::unpack(b"text").is_err());
    }
}
