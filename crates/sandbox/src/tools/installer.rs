//! The programs that can install packages from conda-forge.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use super::{Tool, Toolbox};
use crate::scratch::{create_folder, write_file};
use crate::{Process, Result, Step};

pub(super) const INSTALL_LIMIT: Duration = Duration::from_secs(30 * 60);
const PROGRESS_INTERVAL: Duration = Duration::from_millis(500);
const CHANNEL: &str = "conda-forge";
const RATTLER_SCRIPT: &str = include_str!("install_by_rattler.py");

pub(super) enum Installer {
    Conda { name: &'static str, program: PathBuf },
    Rattler { python: PathBuf },
}

/// Best first.
pub(super) fn available(toolbox: &Toolbox) -> Vec<Installer> {
    let condas = ["micromamba", "mamba", "conda"]
        .into_iter()
        .filter_map(|name| Some(Installer::Conda { name, program: toolbox.on_path(name)? }));
    let python = ["python3", "python"].into_iter().find_map(|name| toolbox.on_path(name));
    condas.chain(python.map(|python| Installer::Rattler { python })).collect()
}

impl Installer {
    pub fn name(&self) -> &'static str {
        match self {
            Self::Conda { name, .. } => name,
            Self::Rattler { .. } => "py-rattler",
        }
    }

    /// Downloads and unpacks inside `staging`, and installs into `prefix`.
    pub async fn install(&self, tools: &[Tool], staging: &Path, prefix: &Path) -> Result<()> {
        let mut command = self.command(staging, prefix)?;
        command.args(tools.iter().map(|tool| format!("{}=={}", tool.package, tool.version)).collect::<BTreeSet<_>>());

        let mut step = Step::begin(format!("Installing by {}", self.name()));
        let process = Process::spawn(self.name(), command, &staging.join("install.log"))?;
        let show_progress = async {
            loop {
                step.detail(&format!("{} MB downloaded and unpacked", size_of_folder(staging) / 1_000_000));
                tokio::time::sleep(PROGRESS_INTERVAL).await;
            }
        };
        let status = tokio::select! {
            status = process.exit_within(INSTALL_LIMIT) => status?,
            never = show_progress => never,
        };
        if !status.success() {
            return Err(process.failure().await);
        }
        step.done();
        Ok(())
    }

    fn command(&self, staging: &Path, prefix: &Path) -> Result<Command> {
        let mut command;
        match self {
            Self::Conda { program, .. } => {
                command = Command::new(program);
                command.args(["create", "--yes", "--override-channels", "--channel", CHANNEL, "--prefix"]).arg(prefix);
                command.env("CONDA_PKGS_DIRS", staging.join("packages")).env("MAMBA_ROOT_PREFIX", staging.join("root"));
                command.env("CONDA_REGISTER_ENVS", "false");
            }
            Self::Rattler { python } => {
                let script = staging.join("install_by_rattler.py");
                write_file(&script, RATTLER_SCRIPT)?;
                command = Command::new(python);
                command.arg(script).arg(staging).arg(prefix).arg(CHANNEL);
            }
        }
        let temporary = staging.join("tmp");
        create_folder(&temporary)?;
        command.env("TMPDIR", temporary);
        // pip and the conda family know the certificate bundle by another name.
        if let (Some(bundle), None) = (std::env::var_os("SSL_CERT_FILE"), std::env::var_os("REQUESTS_CA_BUNDLE")) {
            command.env("REQUESTS_CA_BUNDLE", bundle);
        }
        Ok(command)
    }
}

/// Measures progress alike for every installer. The prefix is left out: it holds links to what was unpacked.
fn size_of_folder(folder: &Path) -> u64 {
    let entries = std::fs::read_dir(folder).into_iter().flatten().flatten();
    entries
        .filter(|entry| entry.file_name() != "prefix")
        .filter_map(|entry| Some((entry.path(), entry.metadata().ok()?)))
        .map(|(path, metadata)| if metadata.is_dir() { size_of_folder(&path) } else { metadata.len() })
        .sum()
}
