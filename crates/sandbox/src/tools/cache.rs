//! The folder of installed programs.
//!
//! An installer works in a staging folder, and each program leaves it by one rename. So a program that is in its
//! place is whole, whenever an installation was cut short.

use std::fs::{self, File, TryLockError};
use std::future::ready;
use std::path::{Path, PathBuf};
use std::time::Duration;

use super::installer::{INSTALL_LIMIT, Installer};
use super::{Tool, is_program};
use crate::progress::note;
use crate::scratch::create_folder;
use crate::wait::wait_for;
use crate::{Error, Result, Scratch, Step};

const STAGING_PREFIX: &str = "staging-";
const LOCK_LIMIT: Duration = INSTALL_LIMIT.saturating_mul(2);

pub(super) struct Cache(PathBuf);

impl Cache {
    pub fn inside(folder: &Path) -> Self {
        Self(folder.join("tools"))
    }

    pub fn path_of(&self, tool: Tool) -> PathBuf {
        self.folder_of(tool).join(tool.program)
    }

    /// Installs those of `tools` that are not there yet, by the first of `installers` that can.
    pub async fn fill(&self, tools: &[Tool], installers: &[Installer]) -> Result<()> {
        if self.missing(tools).is_empty() {
            return Ok(());
        }
        let _lock = self.lock().await?;
        // Whoever held the lock may have done the work.
        let missing = self.missing(tools);
        if missing.is_empty() {
            return Ok(());
        }
        self.remove_abandoned_staging();

        let programs = missing.iter().map(|tool| tool.program).collect::<Vec<_>>().join(", ");
        note(&format!("Not on PATH: {programs}. Installing from conda-forge, once, into {}", self.0.display()));
        let mut failures = Vec::new();
        for installer in installers {
            match self.install(&missing, installer).await {
                Ok(()) => return Ok(()),
                Err(failure) => failures.push(failure.to_string()),
            }
            note(&format!("Installing by {} failed", installer.name()));
        }
        Err(if failures.is_empty() {
            Error::NoInstaller { programs }
        } else {
            Error::Install { programs, cause: failures.join("\n") }
        })
    }

    async fn install(&self, tools: &[Tool], installer: &Installer) -> Result<()> {
        let staging = Scratch::inside(&self.0, STAGING_PREFIX)?;
        let programs = installer.install(tools, staging.path()).await?;
        for &tool in tools {
            let staged = programs.join(tool.program);
            let staged = staged.canonicalize().map_err(Error::file("find", &staged))?;
            // Otherwise a power cut could leave an empty file under the final name.
            File::open(&staged).and_then(|file| file.sync_all()).map_err(Error::file("save", &staged))?;
            create_folder(&self.folder_of(tool))?;
            fs::rename(&staged, self.path_of(tool)).map_err(Error::file("move", &staged))?;
        }
        Ok(())
    }

    fn folder_of(&self, tool: Tool) -> PathBuf {
        self.0.join(format!("{}-{}", tool.package, tool.version))
    }

    fn missing(&self, tools: &[Tool]) -> Vec<Tool> {
        tools.iter().copied().filter(|&tool| !is_program(&self.path_of(tool))).collect()
    }

    /// The kernel releases it when the file is closed or its holder dies.
    async fn lock(&self) -> Result<File> {
        create_folder(&self.0)?;
        let path = self.0.join("lock");
        let file = File::create(&path).map_err(Error::file("create", &path))?;
        let mut waiting = None;
        wait_for(&format!("another installation to release {}", path.display()), LOCK_LIMIT, || {
            ready(match file.try_lock() {
                Ok(()) => Ok(Some(())),
                Err(TryLockError::WouldBlock) => {
                    waiting.get_or_insert_with(|| Step::begin("Waiting for another process that is installing"));
                    Ok(None)
                }
                Err(TryLockError::Error(cause)) => Err(Error::file("lock", &path)(cause)),
            })
        })
        .await?;
        Ok(file)
    }

    fn remove_abandoned_staging(&self) {
        for entry in fs::read_dir(&self.0).into_iter().flatten().flatten() {
            if entry.file_name().to_string_lossy().starts_with(STAGING_PREFIX) {
                // What cannot be removed only wastes space.
                let _ = fs::remove_dir_all(entry.path());
            }
        }
    }
}
