//! The `gpg` program, in a private home that holds one keyring. It uses no agent and no network.

use std::path::PathBuf;
use std::time::Duration;

use headway_model::signatures::Keyring;
use tokio::fs;
use tokio::process::Command;

use super::process::{self, Failure, Limits};
use super::{Git, KeyFolder, find_program};

const LIMITS: Limits =
    Limits { deadline: Duration::from_secs(60), silence: Duration::from_secs(30), output_bytes: 16 << 20 };

/// A key is trusted because it is in the keyring, so no web of trust is consulted.
const OPTIONS: [&str; 7] = [
    "--batch",
    "--no-options",
    "--no-autostart",
    "--disable-dirmngr",
    "--no-auto-key-retrieve",
    "--trust-model=always",
    "--status-file=status",
];

pub(crate) struct Gpg<'a> {
    git: &'a Git,
    program: PathBuf,
    home: KeyFolder,
    /// False if an entry of the keyring could not be imported.
    pub has_all_keys: bool,
}

/// What GnuPG says to programs. Nothing here is worded for people, or by the author of a signature.
pub(crate) struct GpgOutput {
    pub succeeded: bool,
    pub status: String,
    pub printed: String,
}

impl<'a> Gpg<'a> {
    pub async fn with(git: &'a Git, keyring: &Keyring) -> Result<Self, String> {
        let program = find_program("gpg").ok_or("there is no `gpg` on PATH; install GnuPG 2.2 or later")?;
        let home = KeyFolder::new(&git.root, &[]).map_err(unwritable)?;
        let mut gpg = Self { git, program, home, has_all_keys: true };
        let mut arguments = vec!["--import".to_owned()];
        // A file for each, so that a damaged entry does not hide those after it.
        for (index, key) in keyring.armored().iter().enumerate() {
            let name = format!("{index}.asc");
            gpg.write(&name, key.as_bytes()).await?;
            arguments.push(name);
        }
        if !keyring.armored().is_empty() {
            let imported = gpg.run(&arguments).await?;
            let count = imported.status.lines().filter(|line| line.starts_with("[GNUPG:] IMPORT_OK ")).count();
            gpg.has_all_keys = count >= keyring.armored().len();
        }
        Ok(gpg)
    }

    pub async fn list_keys(&self) -> Result<GpgOutput, String> {
        self.run(&["--with-colons", "--list-keys"]).await
    }

    pub async fn export(&self, fingerprint: &str) -> Result<GpgOutput, String> {
        self.run(&["--armor", "--export", fingerprint]).await
    }

    pub async fn verify(&self, signature: &[u8], payload: &[u8]) -> Result<GpgOutput, String> {
        self.write("signature", signature).await?;
        self.write("payload", payload).await?;
        self.run(&["--verify", "signature", "payload"]).await
    }

    async fn write(&self, name: &str, content: &[u8]) -> Result<(), String> {
        fs::write(self.home.path().join(name), content).await.map_err(unwritable)
    }

    async fn run(&self, arguments: &[impl AsRef<str>]) -> Result<GpgOutput, String> {
        let home = self.home.path();
        self.write("status", b"").await?;
        let mut command = Command::new(&self.program);
        command.env_clear().env("LC_ALL", "C").env("GNUPGHOME", home).current_dir(home);
        command.args(OPTIONS).args(arguments.iter().map(AsRef::as_ref));
        let printed = match process::run(command, LIMITS, self.git.healthy.enter(&false.into()).await).await {
            Ok(printed) => Some(String::from_utf8_lossy(&printed).into_owned()),
            Err(Failure::Exited { .. }) => None,
            Err(Failure::Io(error)) => return Err(format!("gpg could not be run: {error}")),
            Err(Failure::TimedOut | Failure::TooMuchOutput) => return Err("gpg did not finish".to_owned()),
        };
        let status = fs::read(home.join("status")).await.map_err(unwritable)?;
        Ok(GpgOutput {
            succeeded: printed.is_some(),
            status: String::from_utf8_lossy(&status).into_owned(),
            printed: printed.unwrap_or_default(),
        })
    }
}

fn unwritable(error: std::io::Error) -> String {
    format!("cannot use the data folder: {error}")
}
