//! Takes a program out of a Debian package. Nothing is installed on the system, so this needs no root.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::Command;

use super::installer::INSTALL_LIMIT;
use super::{Origin, Tool, Toolbox};
use crate::scratch::{create_folder, write_file};
use crate::{Error, Process, Result, Step};

/// Downloads and unpacks inside `staging`, and returns the root of what was unpacked.
pub(super) async fn unpack(toolbox: &Toolbox, tool: Tool, staging: &Path) -> Result<PathBuf> {
    let failed = |cause: String| Error::DebianPackage { program: tool.program, package: tool.package, cause };
    let (Some(apt), Some(dpkg)) = (toolbox.on_path("apt-get"), toolbox.on_path("dpkg-deb")) else {
        return Err(failed("apt-get and dpkg-deb are not on PATH.".to_owned()));
    };
    let [lists, downloads, root, settings] = ["lists", "downloads", "root", "apt.conf"].map(|name| staging.join(name));
    create_folder(&lists.join("partial"))?;
    create_folder(&downloads.join("partial"))?;
    // The system's package lists may be old or absent, and neither they nor the hooks that follow them are ours.
    let own_lists = format!(
        "Dir::State::Lists \"{}\";\nDir::Cache \"{}\";\nDir::Cache::Archives \"{}\";\nDebug::NoLocking \"true\";\n\
         Acquire::Languages \"none\";\nAcquire::Retries \"3\";\n\
         #clear APT::Update::Pre-Invoke;\n#clear APT::Update::Post-Invoke;\n#clear APT::Update::Post-Invoke-Success;\n",
        lists.display(),
        staging.display(),
        downloads.display(),
    );
    write_file(&settings, own_lists)?;

    let step = Step::begin(format!("Unpacking Debian's {}", tool.package));
    let run = async |program: &Path, arguments: &[&OsStr]| {
        let mut command = Command::new(program);
        command.args(arguments).current_dir(&downloads);
        let name = program.file_name().unwrap_or_default().to_string_lossy();
        Process::spawn(&name, command, &staging.join("install.log"))?.success_within(INSTALL_LIMIT).await
    };
    let work = async {
        // One source that cannot be reached need not be the one with the package.
        let updated = run(&apt, &["-c".as_ref(), settings.as_ref(), "update".as_ref()]).await;
        let verb: &[_] = match tool.origin {
            // With those that it depends on and the system lacks.
            Origin::DebianChromium => &["install", "--download-only", "--yes", "--no-install-recommends"],
            _ => &["download"],
        };
        let mut download = vec!["-c".as_ref(), settings.as_os_str()];
        download.extend(verb.iter().chain([&tool.package]).map(OsStr::new));
        run(&apt, &download).await.map_err(|error| updated.err().unwrap_or(error))?;
        for package in std::fs::read_dir(&downloads).map_err(Error::file("read", &downloads))?.flatten() {
            // A C library works only with its own loader.
            let name = package.file_name().to_string_lossy().into_owned();
            if name.ends_with(".deb") && !name.starts_with("libc6_") {
                run(&dpkg, &["--extract".as_ref(), package.path().as_ref(), root.as_ref()]).await?;
            }
        }
        Ok::<_, Error>(())
    };
    work.await.map_err(|error| failed(error.to_string()))?;
    step.done();
    Ok(root)
}
