//! The private folder of one build.

use std::ffi::{OsStr, OsString};
use std::fs::{self, DirBuilder, File, OpenOptions};
use std::io::{self, ErrorKind, Write};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{DirBuilderExt, OpenOptionsExt, PermissionsExt};
use std::path::{Path, PathBuf};

use headway_source::SnapshotError;
use tempfile::TempDir;

use super::RunError;
use super::programs::Installed;
use crate::fault::Fault;
use crate::job::{Item, Layout};
use crate::paths::show;

/// The subfolder that holds the layout.
pub(super) const INPUTS: &str = "in";
/// A file is held in memory on its way to the disk.
const MAX_FILE_BYTES: u64 = 128 << 20;

/// Dropping it removes the folder, which blocks.
pub(super) struct Scratch {
    folder: TempDir,
    /// Tells the folder from one that a crash left behind.
    _lock: File,
}

impl Scratch {
    /// Blocks.
    pub fn new(parent: &Path, layout: &Layout, programs: &[Installed], limit: u64) -> Result<Self, Fault> {
        let scratch = Self::empty(parent, programs).map_err(unwritable)?;
        let mut room = limit;
        for (dest, item) in layout.items() {
            let too_large = |limit: u64, what| Fault::TooManyInputs { limit: (limit >> 20) as usize, what };
            let place = scratch.place(dest);
            let written = match item {
                Item::Absent => continue,
                Item::Folder => fs::create_dir_all(place),
                Item::Dangling => dangle(&place),
                Item::Written(content) => write(&place, content, false),
                Item::File { files, id, is_executable } => {
                    let content = match files.read(*id, MAX_FILE_BYTES) {
                        Err(SnapshotError::TooLarge { .. }) => Err(too_large(MAX_FILE_BYTES, "MiB in one file")),
                        content => content.map_err(Fault::from),
                    }?;
                    room = room.checked_sub(content.len() as u64).ok_or_else(|| too_large(limit, "MiB of files"))?;
                    write(&place, &content, *is_executable)
                }
            };
            written.map_err(|error| match error.kind() {
                ErrorKind::AlreadyExists
                | ErrorKind::NotADirectory
                | ErrorKind::IsADirectory
                | ErrorKind::InvalidFilename
                | ErrorKind::InvalidInput => {
                    Fault::Tool(format!("cannot lay out {:?}: {error}; rename it", show(dest)))
                }
                _ => unwritable(error),
            })?;
        }
        Ok(scratch)
    }

    fn empty(parent: &Path, programs: &[Installed]) -> io::Result<Self> {
        DirBuilder::new().recursive(true).mode(0o700).create(parent)?;
        // Programs name files by their real paths, which we have to recognise in their messages.
        let folder = tempfile::Builder::new()
            .prefix("render-")
            .permissions(fs::Permissions::from_mode(0o700))
            .tempdir_in(parent.canonicalize()?)?;
        let lock = File::open(folder.path())?;
        // Not every file system has locks.
        let _ = lock.try_lock();
        for name in [INPUTS, "home", "tmp", "bin"] {
            fs::create_dir(folder.path().join(name))?;
        }
        for installed in programs {
            std::os::unix::fs::symlink(&installed.path, folder.path().join("bin").join(installed.program.name()))?;
        }
        Ok(Self { folder, _lock: lock })
    }

    /// Whether every file of the layout is still there. Blocks.
    pub fn is_intact(&self, layout: &Layout) -> bool {
        let mut files = layout.items().filter(|(_, item)| matches!(item, Item::Written(_) | Item::File { .. }));
        self.root().is_dir() && files.all(|(dest, _)| self.place(dest).exists())
    }

    pub fn root(&self) -> &Path {
        self.folder.path()
    }

    /// Where a path of the layout lies.
    pub fn place(&self, dest: &[u8]) -> PathBuf {
        self.root().join(INPUTS).join(OsStr::from_bytes(dest))
    }

    pub fn environment(&self, programs: &[Installed]) -> Vec<(&'static str, OsString)> {
        let folders = [
            ("HOME", "home"),
            ("TMPDIR", "tmp"),
            ("HELM_CACHE_HOME", "home/cache"),
            ("HELM_CONFIG_HOME", "home/config"),
            ("HELM_DATA_HOME", "home/data"),
        ];
        let mut path = self.root().join("bin").into_os_string();
        if programs.iter().any(|installed| installed.is_script) {
            path.push(":/usr/bin:/bin");
        }
        folders
            .into_iter()
            .map(|(name, folder)| (name, self.root().join(folder).into()))
            .chain([("PATH", path)])
            .collect()
    }
}

fn write(place: &Path, content: &[u8], is_executable: bool) -> io::Result<()> {
    let mode = if is_executable { 0o755 } else { 0o644 };
    let create = || OpenOptions::new().write(true).create_new(true).mode(mode).open(place);
    let mut file = match (create(), place.parent()) {
        (Err(error), Some(parent)) if error.kind() == ErrorKind::NotFound => {
            fs::create_dir_all(parent).and_then(|()| create())?
        }
        (created, _) => created?,
    };
    file.write_all(content)
}

fn dangle(place: &Path) -> io::Result<()> {
    place.parent().map_or(Ok(()), fs::create_dir_all)?;
    std::os::unix::fs::symlink(Item::NOWHERE, place)
}

fn unwritable(error: io::Error) -> Fault {
    match error.kind() {
        ErrorKind::StorageFull | ErrorKind::QuotaExceeded => RunError::DiskFull.into(),
        // The error itself may name the folder.
        kind => RunError::Scratch(kind.to_string()).into(),
    }
}

/// Removes the private folders that no process holds. Blocks.
pub(super) fn sweep(parent: &Path) {
    for folder in fs::read_dir(parent).into_iter().flatten().flatten().map(|entry| entry.path()) {
        let is_held = File::open(&folder).is_ok_and(|it| matches!(it.try_lock(), Err(fs::TryLockError::WouldBlock)));
        if !is_held && let Err(error) = fs::remove_dir_all(&folder) {
            tracing::warn!(%error, folder = %folder.display(), "cannot remove what an earlier render left");
        }
    }
}
