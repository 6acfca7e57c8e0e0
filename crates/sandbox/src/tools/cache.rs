//! The folder of installed programs.
//!
//! An installer works in a staging folder, and each program leaves it by one rename. So a program that is in its
//! place is whole, whenever an installation was cut short. A package that cannot be moved is installed where it stays,
//! and the last step is the script or the link that starts it.

use std::fs::{self, File, Permissions, TryLockError};
use std::future::ready;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};
use std::time::Duration;

use super::installer::{self, INSTALL_LIMIT, Installer};
use super::{CHROMIUM, Origin, SSHD, Tool, Toolbox, debian, is_program, tool};
use crate::progress::note;
use crate::scratch::{create_folder, write_file};
use crate::wait::wait_for;
use crate::{Error, Result, Scratch, Step};

const STAGING_PREFIX: &str = "staging-";
const LOCK_LIMIT: Duration = INSTALL_LIMIT.saturating_mul(2);
const NSS_WRAPPER: Tool = tool("libnss_wrapper.so", "nss_wrapper", "1.1.16");
const FONTS: &str = r#"<fontconfig>
  <dir>/usr/share/fonts</dir>
  <dir prefix="relative">usr/share/fonts</dir>
  <cachedir prefix="xdg">fontconfig</cachedir>
</fontconfig>"#;

pub(super) struct Cache(PathBuf);

impl Cache {
    pub fn inside(folder: &Path) -> Self {
        Self(folder.join("tools"))
    }

    pub fn path_of(&self, tool: Tool) -> PathBuf {
        self.folder_of(tool).join(tool.program)
    }

    /// Installs those of `tools` that are not there yet.
    pub async fn fill(&self, tools: &[Tool], toolbox: &Toolbox) -> Result<()> {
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

        let (movable, others): (Vec<_>, Vec<_>) = missing.into_iter().partition(|tool| tool.origin == Origin::Conda);
        if !movable.is_empty() {
            self.install_from_conda(&movable, &installer::available(toolbox)).await?;
        }
        for tool in others {
            if matches!(tool.origin, Origin::Debian | Origin::DebianChromium) {
                note(&format!("Not on PATH: {}. Unpacking it, once, into {}", tool.program, self.0.display()));
                let staging = Scratch::inside(&self.0, STAGING_PREFIX)?;
                let root = debian::unpack(toolbox, tool, staging.path()).await?;
                match tool {
                    CHROMIUM => self.install_chromium(&root, staging.path())?,
                    _ => self.take(tool, &root.join("usr/bin"))?,
                }
            } else {
                self.install_from_conda(&[tool], &installer::available(toolbox)).await?;
            }
        }
        Ok(())
    }

    /// By the first of `installers` that can.
    async fn install_from_conda(&self, missing: &[Tool], installers: &[Installer]) -> Result<()> {
        let programs = missing.iter().map(|tool| tool.program).collect::<Vec<_>>().join(", ");
        note(&format!("Not on PATH: {programs}. Installing from conda-forge, once, into {}", self.0.display()));
        let mut failures = Vec::new();
        for installer in installers {
            match self.install(missing, installer).await {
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
        if *tools == [SSHD] {
            return self.install_sshd(installer, staging.path()).await;
        }
        if let [tool @ Tool { origin: Origin::CondaInPlace, .. }] = *tools {
            return self.install_in_place(tool, installer, staging.path()).await;
        }
        let prefix = staging.path().join("prefix");
        installer.install(tools, staging.path(), &prefix).await?;
        tools.iter().try_for_each(|&tool| self.take(tool, &prefix.join("bin")))
    }

    async fn install_in_place(&self, tool: Tool, installer: &Installer, staging: &Path) -> Result<()> {
        let (folder, link) = (self.folder_of(tool), self.path_of(tool));
        // What an interrupted installation left; usually there is nothing.
        let _ = fs::remove_dir_all(&folder);
        create_folder(&folder)?;
        installer.install(&[tool], staging, &folder.join("prefix")).await?;
        symlink(Path::new("prefix/bin").join(tool.program), &link).map_err(Error::file("create", &link))
    }

    async fn install_sshd(&self, installer: &Installer, staging: &Path) -> Result<()> {
        let (folder, script) = (self.folder_of(SSHD), staging.join(SSHD.program));
        // What an interrupted installation left; usually there is nothing.
        let _ = fs::remove_dir_all(&folder);
        write_script(&script, include_str!("sshd.sh"))?;
        write_file(&folder.join("passwd"), "root:x:0:0::/root:/bin/sh\nsshd:x:65534:65534::/var/empty:/bin/false\n")?;
        installer.install(&[SSHD, NSS_WRAPPER], staging, &folder.join("prefix")).await?;
        self.take(SSHD, staging)
    }

    fn install_chromium(&self, root: &Path, staging: &Path) -> Result<()> {
        let (folder, prefix) = (self.folder_of(CHROMIUM), self.folder_of(CHROMIUM).join("prefix"));
        // What an interrupted installation left; usually there is nothing.
        let _ = fs::remove_dir_all(&folder);
        create_folder(&folder)?;
        write_file(&root.join("fonts.conf"), FONTS)?;
        fs::rename(root, &prefix).map_err(Error::file("move", root))?;
        write_script(&staging.join(CHROMIUM.program), include_str!("chromium.sh"))?;
        self.take(CHROMIUM, staging)
    }

    /// Moves the program from the folder `programs` to its place.
    fn take(&self, tool: Tool, programs: &Path) -> Result<()> {
        let staged = programs.join(tool.program);
        let staged = staged.canonicalize().map_err(Error::file("find", &staged))?;
        // Otherwise a power cut could leave an empty file under the final name.
        File::open(&staged).and_then(|file| file.sync_all()).map_err(Error::file("save", &staged))?;
        create_folder(&self.folder_of(tool))?;
        fs::rename(&staged, self.path_of(tool)).map_err(Error::file("move", &staged))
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

fn write_script(path: &Path, text: &str) -> Result<()> {
    write_file(path, text)?;
    fs::set_permissions(path, Permissions::from_mode(0o755)).map_err(Error::file("mark as a program", path))
}
