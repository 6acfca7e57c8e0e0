//! Unpacks an archive that nobody vouches for: nothing leaves the folder, and nothing grows without bound.

use std::cell::Cell;
use std::collections::{BTreeMap, HashSet};
use std::ffi::OsStr;
use std::fs::{self, File, OpenOptions};
use std::io::{self, BufRead, BufReader, ErrorKind, Read};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{OpenOptionsExt, symlink};
use std::path::{Component, Path, PathBuf};

use flate2::bufread::MultiGzDecoder;
use tar::{Archive, Entry, EntryType};

use crate::artifact::lead::Setback;

pub(in crate::artifact) const MAX_ARCHIVE_BYTES: u64 = 512 << 20;
pub(super) const MAX_FILE_BYTES: u64 = 128 << 20;
const MAX_UNPACKED_BYTES: u64 = 1 << 30;
/// An archive may unpack to this many times its size, or to `ALWAYS_ALLOWED_BYTES`.
const MAX_EXPANSION: u64 = 200;
const ALWAYS_ALLOWED_BYTES: u64 = 32 << 20;
/// Files, folders and links.
const MAX_ENTRIES: usize = 50_000;
const MAX_DEPTH: usize = 64;
/// The tar reader holds long names and extended headers in memory.
const MAX_HEADER_BYTES: u64 = 1 << 20;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(in crate::artifact) enum Packing {
    /// Not an archive: it becomes the file `content`.
    File,
    Tar,
    /// A tar archive with one folder, whose content becomes the root.
    Chart,
}

/// Goes by the content, as servers and media types are often wrong about compression.
pub(in crate::artifact) fn decompressed(file: File) -> io::Result<Box<dyn Read>> {
    let mut file = BufReader::new(file);
    let is_gzip = file.fill_buf()?.starts_with(&[0x1f, 0x8b]);
    Ok(if is_gzip { Box::new(MultiGzDecoder::new(file)) } else { Box::new(file) })
}

/// Returns the number of files and links. Blocks.
pub(super) fn unpack(archive: &Path, packing: Packing, root: &Path) -> Result<usize, Setback> {
    fs::create_dir_all(root)?;
    if packing == Packing::File {
        fs::rename(archive, root.join("content"))?;
        return Ok(1);
    }
    let file = File::open(archive)?;
    let room = file.metadata()?.len().saturating_mul(MAX_EXPANSION).clamp(ALWAYS_ALLOWED_BYTES, MAX_UNPACKED_BYTES);
    let ration = Cell::new(MAX_HEADER_BYTES);
    let mut archive = Archive::new(Rationed { inner: decompressed(file)?, ration: &ration, room });
    let (folders, files, links) = Default::default();
    let mut unpacker = Unpacker { root, packing, room, folders, files, links };
    for (count, entry) in archive.entries().map_err(blame)?.enumerate() {
        if count.max(unpacker.folders.len() + unpacker.files.len()) >= MAX_ENTRIES {
            return Err(unusable(format_args!("has more than {MAX_ENTRIES} entries")));
        }
        let mut entry = entry.map_err(blame)?;
        ration.set(MAX_FILE_BYTES);
        unpacker.add(&mut entry)?;
        io::copy(&mut entry, &mut io::sink()).map_err(blame)?;
        ration.set(MAX_HEADER_BYTES);
    }
    // Gzip has its checksum at the very end.
    let mut rest = archive.into_inner();
    ration.set(MAX_FILE_BYTES);
    io::copy(&mut rest, &mut io::sink()).map_err(blame)?;
    if rest.room == room { Err(blame(ErrorKind::UnexpectedEof.into())) } else { unpacker.finish() }
}

struct Unpacker<'a> {
    root: &'a Path,
    packing: Packing,
    room: u64,
    folders: HashSet<PathBuf>,
    files: HashSet<PathBuf>,
    /// Made last, so that nothing is ever written through one.
    links: BTreeMap<PathBuf, PathBuf>,
}

impl Unpacker<'_> {
    fn add(&mut self, entry: &mut Entry<'_, impl Read>) -> Result<(), Setback> {
        let kind = entry.header().entry_type();
        if kind == EntryType::XGlobalHeader {
            return Ok(());
        }
        let Some(path) = self.inside(&entry.path_bytes())? else { return Ok(()) };
        let target = entry.link_name_bytes().unwrap_or_default().into_owned();
        match kind {
            EntryType::Directory => self.make_folder(&path),
            EntryType::Regular | EntryType::Continuous => {
                let is_executable = entry.header().mode().is_ok_and(|mode| mode & 0o100 != 0);
                self.write(path, entry.size(), is_executable, entry)
            }
            EntryType::Link => {
                let original = self.inside(&target)?.filter(|original| self.files.contains(original));
                let original = original.ok_or_else(|| unusable(format_args!("has a broken link, {}", show(&path))))?;
                let mut original = File::open(self.root.join(original))?;
                let is_executable = entry.header().mode().is_ok_and(|mode| mode & 0o100 != 0);
                self.write(path, original.metadata()?.len(), is_executable, &mut original)
            }
            EntryType::Symlink => {
                let target = PathBuf::from(OsStr::from_bytes(&target));
                if !stays_inside(&path, &target) {
                    return Err(unusable(format_args!("has a link that may lead out of it, {}", show(&path))));
                }
                self.make_folder(path.parent().unwrap_or(Path::new("")))?;
                self.links.insert(path, target);
                Ok(())
            }
            _ => Err(unusable(format_args!("has {}, which is no plain file, folder or link", show(&path)))),
        }
    }

    /// The path below the root. None for what is passed over: the root itself, what lies beside a chart, and `.git`.
    fn inside(&self, name: &[u8]) -> Result<Option<PathBuf>, Setback> {
        let is_chart = self.packing == Packing::Chart;
        // Helm reads charts that were packed with the separator of Windows.
        let parts = name.split(|byte| *byte == b'/' || is_chart && *byte == b'\\');
        let parts: Vec<&[u8]> = parts.filter(|part| !matches!(*part, b"" | b".")).collect();
        let whole = || show(Path::new(OsStr::from_bytes(name)));
        if name.starts_with(b"/") || parts.contains(&&b".."[..]) {
            return Err(unusable(format_args!("has a path that leads out of it, {}", whole())));
        }
        if parts.len() > MAX_DEPTH || name.len() > 2048 {
            return Err(unusable(format_args!("has a path that is too long, {}", whole())));
        }
        let path: PathBuf = parts.iter().skip(usize::from(is_chart)).map(|part| OsStr::from_bytes(part)).collect();
        Ok(Some(path).filter(|path| !path.as_os_str().is_empty() && !path.iter().any(|part| part == ".git")))
    }

    fn make_folder(&mut self, path: &Path) -> Result<(), Setback> {
        if !self.folders.contains(path) {
            fs::create_dir_all(self.root.join(path)).map_err(blame)?;
            self.folders.extend(path.ancestors().map(Path::to_owned));
        }
        Ok(())
    }

    fn write(&mut self, path: PathBuf, size: u64, is_executable: bool, from: &mut impl Read) -> Result<(), Setback> {
        if size > MAX_FILE_BYTES {
            return Err(unusable(format_args!(
                "has a file of more than {} MiB, {}",
                MAX_FILE_BYTES >> 20,
                show(&path)
            )));
        }
        self.room = self.room.checked_sub(size).ok_or_else(|| blame(ErrorKind::FileTooLarge.into()))?;
        self.make_folder(path.parent().unwrap_or(Path::new("")))?;
        let place = self.root.join(&path);
        // Of two entries with one name, the later counts.
        if !self.files.insert(path) {
            fs::remove_file(&place)?;
        }
        let mode = if is_executable { 0o755 } else { 0o644 };
        let mut file = OpenOptions::new().write(true).create_new(true).mode(mode).open(place).map_err(blame)?;
        let written = io::copy(from, &mut file).map_err(blame)?;
        if written == size { Ok(()) } else { Err(blame(ErrorKind::UnexpectedEof.into())) }
    }

    fn finish(self) -> Result<usize, Setback> {
        if self.packing == Packing::Chart && !self.files.contains(Path::new("Chart.yaml")) {
            return Err(unusable(format_args!("has no Chart.yaml")));
        }
        for (path, target) in &self.links {
            symlink(target, self.root.join(path)).map_err(blame)?;
        }
        Ok(self.files.len() + self.links.len())
    }
}

/// A target may climb only at its beginning, through the real folders above the link: after a name, which may be
/// another link, there is no telling where `..` leads.
fn stays_inside(link: &Path, target: &Path) -> bool {
    let mut parts = target.components().filter(|part| *part != Component::CurDir).peekable();
    let climbs = std::iter::from_fn(|| parts.next_if_eq(&Component::ParentDir)).count();
    !target.as_os_str().is_empty()
        && climbs < link.components().count()
        && parts.all(|part| matches!(part, Component::Normal(_)))
}

struct Rationed<'a> {
    inner: Box<dyn Read>,
    /// What may be read before it is set again.
    ration: &'a Cell<u64>,
    /// What may be read in all.
    room: u64,
}

impl Read for Rationed<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.inner.read(buffer)?;
        let less = |left: u64| left.checked_sub(count as u64).ok_or(ErrorKind::FileTooLarge);
        self.ration.set(less(self.ration.get())?);
        self.room = less(self.room)?;
        Ok(count)
    }
}

/// Tells the faults of the archive from those of the disk, which may pass.
fn blame(error: io::Error) -> Setback {
    match error.kind() {
        ErrorKind::FileTooLarge => unusable(format_args!(
            "unpacks to more than {MAX_EXPANSION} times its size, or more than {} MiB",
            MAX_UNPACKED_BYTES >> 20
        )),
        ErrorKind::AlreadyExists | ErrorKind::NotADirectory | ErrorKind::IsADirectory | ErrorKind::InvalidFilename => {
            unusable(format_args!("has names that clash or are too long"))
        }
        _ if error.raw_os_error().is_some() => error.into(),
        _ => unusable(format_args!("is damaged, or is no tar archive")),
    }
}

fn unusable(flaw: std::fmt::Arguments<'_>) -> Setback {
    Setback::Unusable(format!("its archive {flaw}; correct it and publish it again"))
}

fn show(path: &Path) -> String {
    format!("{:?}", path.to_string_lossy().chars().take(200).collect::<String>())
}
