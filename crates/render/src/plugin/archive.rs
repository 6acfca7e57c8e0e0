//! The files that a plugin gets, as a gzipped tar archive in a file without a name.

use std::ffi::OsStr;
use std::fs::{self, File, OpenOptions};
use std::io::{self, BufWriter, Read, Write};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{FileExt, OpenOptionsExt};
use std::path::{Component, Path};

use flate2::Compression;
use flate2::read::GzDecoder;
use flate2::write::GzEncoder;
use headway_source::SnapshotError;
use sha2::{Digest, Sha256};
use tar::{EntryType, Header};

use super::Failure;
use crate::fault::Fault;
use crate::job::{Item, Layout};
use crate::paths::show;

pub(super) const MAX_BYTES: u64 = 2 << 30;
pub(super) const MAX_FILE_BYTES: u64 = 256 << 20;
const MAX_ENTRIES: usize = 500_000;

pub(super) struct Archive {
    file: File,
    pub size: u64,
    pub checksum: String,
}

/// Takes an archive's bytes.
pub(super) struct Spool {
    file: BufWriter<File>,
    size: u64,
    hasher: Sha256,
}

impl Spool {
    pub fn new(scratch: &Path) -> io::Result<Self> {
        fs::create_dir_all(scratch)?;
        Ok(Self {
            file: BufWriter::new(tempfile::tempfile_in(scratch).map_err(|error| error.kind())?),
            size: 0,
            hasher: Sha256::new(),
        })
    }

    pub fn finish(self) -> io::Result<Archive> {
        Ok(Archive {
            file: self.file.into_inner()?,
            size: self.size,
            checksum: format!("{:x}", self.hasher.finalize()),
        })
    }
}

impl Write for Spool {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.size += bytes.len() as u64;
        if self.size > MAX_BYTES {
            return Err(too_large());
        }
        self.hasher.update(bytes);
        self.file.write_all(bytes).map(|()| bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.file.flush()
    }
}

impl Archive {
    pub fn pack(layout: &Layout, scratch: &Path) -> Result<Self, Fault> {
        let no_room = |error: io::Error| Fault::from(Failure::Packing(error.to_string()));
        let spool = Spool::new(scratch).map_err(no_room)?;
        let (mut tar, mut bytes) = (tar::Builder::new(GzEncoder::new(spool, Compression::fast())), 0);
        for (path, item) in layout.items().filter(|(path, _)| !path.is_empty()) {
            let (kind, mode, content) = match item {
                Item::Absent => continue,
                Item::Dangling => {
                    let mut header = Header::new_gnu();
                    header.set_entry_type(EntryType::Symlink);
                    header.set_mode(0o777);
                    header.set_size(0);
                    tar.append_link(&mut header, as_path(path), Item::NOWHERE).map_err(no_room)?;
                    continue;
                }
                Item::Folder => (EntryType::Directory, 0o755, Vec::new()),
                Item::Written(content) => (EntryType::Regular, 0o644, content.clone()),
                Item::File { files, id, is_executable } => match files.read(*id, MAX_FILE_BYTES.min(MAX_BYTES - bytes))
                {
                    Err(SnapshotError::TooLarge { .. }) => return Err(Failure::TooLarge(show(path)).into()),
                    content => (EntryType::Regular, if *is_executable { 0o755 } else { 0o644 }, content?),
                },
            };
            bytes = MAX_BYTES.min(bytes + content.len() as u64);
            let mut header = Header::new_gnu();
            header.set_entry_type(kind);
            header.set_mode(mode);
            header.set_size(content.len() as u64);
            tar.append_data(&mut header, as_path(path), content.as_slice()).map_err(no_room)?;
        }
        tar.into_inner().and_then(GzEncoder::finish).and_then(Spool::finish).map_err(no_room)
    }

    /// Several may read at once.
    pub fn read_at(&self, buffer: &mut [u8], offset: u64) -> io::Result<usize> {
        self.file.read_at(buffer, offset)
    }

    /// Writes nothing outside `root`, whoever made the archive.
    pub fn unpack(&self, root: &Path, preserves_modes: bool) -> io::Result<()> {
        let mut archive = tar::Archive::new(GzDecoder::new(Reader { archive: self, offset: 0 }).take(2 * MAX_BYTES));
        let (mut links, mut bytes) = (Vec::new(), 0_u64);
        for (count, entry) in archive.entries()?.enumerate() {
            let mut entry = entry?;
            bytes = bytes.saturating_add(entry.size());
            if count >= MAX_ENTRIES || bytes > MAX_BYTES {
                return Err(too_large());
            }
            let name = entry.path()?.into_owned();
            if !is_plain(&name) {
                return Err(io::Error::other(format!("{name:?} leads out of the repository")));
            }
            let (path, kind) = (root.join(&name), entry.header().entry_type());
            fs::create_dir_all(if kind.is_dir() { &path } else { path.parent().unwrap_or(root) })?;
            if kind.is_file() {
                let mode = if preserves_modes { entry.header().mode()? & 0o777 } else { 0o644 };
                io::copy(&mut entry, &mut OpenOptions::new().write(true).create_new(true).mode(mode).open(path)?)?;
            } else if kind.is_symlink() {
                let target = entry.link_name()?.unwrap_or_default().into_owned();
                if !stays_inside(&name, &target) {
                    return Err(io::Error::other(format!("the link {name:?} leads out of the repository")));
                }
                links.push((target, path));
            }
        }
        // Links come last, so that nothing is written through one.
        links.into_iter().try_for_each(|(target, path)| std::os::unix::fs::symlink(target, path))
    }
}

struct Reader<'a> {
    archive: &'a Archive,
    offset: u64,
}

impl Read for Reader<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.archive.read_at(buffer, self.offset).inspect(|&length| self.offset += length as u64)
    }
}

pub(super) fn as_path(bytes: &[u8]) -> &Path {
    Path::new(OsStr::from_bytes(bytes))
}

/// Whether the path only leads down.
pub(super) fn is_plain(path: &Path) -> bool {
    path.components().all(|it| matches!(it, Component::Normal(_) | Component::CurDir))
}

/// By the names alone, whatever other links they pass through.
fn stays_inside(link: &Path, target: &Path) -> bool {
    let path = link.parent().unwrap_or(link).join(target);
    let depth = path.components().try_fold(0_usize, |depth, component| match component {
        Component::Normal(_) => Some(depth + 1),
        Component::CurDir => Some(depth),
        Component::ParentDir => depth.checked_sub(1),
        Component::RootDir | Component::Prefix(_) => None,
    });
    depth.is_some()
}

fn too_large() -> io::Error {
    io::Error::other(format!("there are more than {MAX_ENTRIES} files or {} GiB", MAX_BYTES >> 30))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// An entry with a target is a link.
    fn archive(scratch: &Path, entries: &[(&str, Option<&str>)]) -> Archive {
        let mut tar = tar::Builder::new(GzEncoder::new(Spool::new(scratch).unwrap(), Compression::fast()));
        for (path, target) in entries {
            let mut header = Header::new_old();
            header.as_old_mut().name[..path.len()].copy_from_slice(path.as_bytes());
            header.set_entry_type(if target.is_some() { EntryType::Symlink } else { EntryType::Regular });
            header.set_link_name_literal(target.unwrap_or_default()).unwrap();
            header.set_size(0);
            header.set_cksum();
            tar.append(&header, io::empty()).unwrap();
        }
        tar.into_inner().unwrap().finish().unwrap().finish().unwrap()
    }

    #[test]
    fn an_archive_cannot_lead_out_of_its_folder() {
        let cases: [(&[_], _); 5] = [
            (&[("a/up", Some("../b")), ("b", None)], true),
            (&[("../b", None)], false),
            (&[("a/up", Some("../../b"))], false),
            (&[("absolute", Some("/b"))], false),
            (&[("a/top", Some("..")), ("a/top/out", Some("..")), ("a/top/out/b", None)], false),
        ];
        for (entries, is_unpacked) in cases {
            let scratch = tempfile::tempdir().unwrap();
            let unpacked = archive(scratch.path(), entries).unpack(&scratch.path().join("root"), false);
            assert_eq!(unpacked.is_ok(), is_unpacked, "{entries:?}: {unpacked:?}");
            assert_eq!(scratch.path().join("root/a/up").is_file(), is_unpacked);
            assert!(!scratch.path().join("b").exists());
        }
    }
}
