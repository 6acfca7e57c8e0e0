//! A disk small enough to fill, made without root.

use std::ffi::OsString;
use std::fs::{self, File};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use crate::scratch::create_folder;
use crate::{Error, Process, Result};

const MOUNT_LIMIT: Duration = Duration::from_secs(30);
const MOUNT: &str =
    r#"command -v nsenter && mount -t tmpfs -o size=16m tmpfs "$0" && mkdir "$0/$1" && exec sleep 86400"#;
const BALLAST: &str = "ballast";

/// A tmpfs over a folder, in a user namespace. Only programs that are started under [`Self::entrance`] see it.
pub struct SmallDisk {
    keeper: Process,
    /// A folder on it, as seen from outside.
    ballast: PathBuf,
}

impl SmallDisk {
    /// Fails where there are no `unshare` and `nsenter`, or user namespaces are forbidden.
    pub async fn over(folder: &Path) -> Result<Self> {
        create_folder(folder)?;
        let folder = folder.canonicalize().map_err(Error::file("find", folder))?;
        let mut command = Command::new("unshare");
        command.args(["--user", "--map-root-user", "--mount", "sh", "-c", MOUNT]).arg(&folder).arg(BALLAST);
        let keeper = Process::spawn("unshare", command, &folder.with_extension("mount.log"))?;
        let ballast = PathBuf::from(format!("/proc/{}/root{}", keeper.id(), folder.display())).join(BALLAST);
        keeper.reach("mount a tmpfs", MOUNT_LIMIT, || async { ballast.is_dir() }).await?;
        Ok(Self { keeper, ballast })
    }

    /// A command that runs its further arguments where the disk is mounted.
    pub fn entrance(&self) -> Vec<OsString> {
        let keeper = self.keeper.id().to_string();
        ["nsenter", "--target", &keeper, "--user", "--mount", "--preserve-credentials"].map(Into::into).into()
    }

    /// Takes all the room there is, but for this many bytes.
    pub fn fill(&self, but_for: u64) -> Result<()> {
        let path = self.ballast.join("zeros");
        let fill = || {
            let mut file = File::options().create(true).append(true).open(&path)?;
            match io::copy(&mut io::repeat(0), &mut file) {
                Err(error) if error.kind() != ErrorKind::StorageFull => Err(error),
                _ => file.set_len(file.metadata()?.len().saturating_sub(but_for)),
            }
        };
        fill().map_err(Error::file("fill", &path))
    }

    /// Gives back what [`Self::fill`] took.
    pub fn free(&self) -> Result<()> {
        let path = self.ballast.join("zeros");
        fs::remove_file(&path).map_err(Error::file("remove", &path))
    }
}
