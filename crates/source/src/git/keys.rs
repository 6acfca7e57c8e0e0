//! A private folder for the keys and certificates of one command.

use std::fs::{self, DirBuilder, File};
use std::io::{self, Write};
use std::os::unix::fs::{DirBuilderExt, OpenOptionsExt};
use std::path::{Path, PathBuf};

const STEM: &str = "keys";

/// Removed on drop. It holds a few small files, so its methods may run on any thread.
pub(crate) struct KeyFolder(PathBuf);

impl KeyFolder {
    pub(super) fn new(root: &Path, files: &[(&str, String)]) -> io::Result<Self> {
        let folder = Self(root.join(format!("{STEM}.{:016x}", fastrand::u64(..))));
        DirBuilder::new().recursive(true).mode(0o700).create(&folder.0)?;
        for (name, content) in files {
            let mut file = File::options().write(true).create_new(true).mode(0o600).open(folder.0.join(name))?;
            file.write_all(content.as_bytes())?;
        }
        Ok(folder)
    }

    pub(super) fn path(&self) -> &Path {
        &self.0
    }

    pub fn is_one(path: &Path) -> bool {
        path.file_stem().is_some_and(|stem| stem == STEM)
    }

    /// Removes those of a process that was killed.
    pub fn remove_leftovers(root: &Path) {
        let paths = fs::read_dir(root).into_iter().flatten().flatten().map(|entry| entry.path());
        paths.filter(|path| Self::is_one(path)).for_each(|path| drop(Self(path)));
    }
}

impl Drop for KeyFolder {
    fn drop(&mut self) {
        if let Err(error) = fs::remove_dir_all(&self.0)
            && error.kind() != io::ErrorKind::NotFound
        {
            tracing::warn!(%error, folder = %self.0.display(), "cannot remove key files");
        }
    }
}
