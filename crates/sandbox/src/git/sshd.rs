//! A real `sshd` on loopback that lets one key run Git as the current user.

use std::net::SocketAddr;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Duration;

use tokio::net::TcpStream;

use super::Repository;
use crate::ports::{free_addresses, retry_if_taken};
use crate::scratch::{create_folder, write_file};
use crate::{Error, Process, Result};

const START_LIMIT: Duration = Duration::from_secs(60);
const SETTINGS: &str = r#"
PidFile none
StrictModes no
AuthenticationMethods publickey
DisableForwarding yes
PermitTTY no
PermitUserRC no
MaxStartups 100
AcceptEnv GIT_PROTOCOL
"#;
/// All that a login may do.
const SHELL: &str = r#"
case "$SSH_ORIGINAL_COMMAND" in
    "git-lfs-authenticate "*" download") exec cat "$HOME/lfs.json" ;;
    *) exec git shell -c "$SSH_ORIGINAL_COMMAND" ;;
esac
"#;

pub struct SshKey {
    pub private: String,
    pub public: String,
}

impl SshKey {
    /// Also leaves the pair in `file` and `file.pub`.
    pub async fn generate(file: &Path, passphrase: &str) -> Result<Self> {
        file.parent().map_or(Ok(()), create_folder)?;
        let path = file.to_string_lossy();
        output_of("ssh-keygen", &["-q", "-t", "ed25519", "-a", "1", "-C", "", "-N", passphrase, "-f", &path]).await?;
        let read = |file: &Path| std::fs::read_to_string(file).map_err(Error::file("read", file));
        Ok(Self { private: read(file)?, public: read(&file.with_extension("pub"))?.trim().to_owned() })
    }
}

/// Stops on drop.
pub struct Sshd {
    pub host_key: SshKey,
    /// The one that it accepts.
    pub client_key: SshKey,
    user: String,
    folder: PathBuf,
    address: SocketAddr,
    _process: Process,
}

impl Sshd {
    /// Keeps its keys, configuration and log in `folder`.
    pub async fn start(program: &Path, folder: &Path) -> Result<Self> {
        let host_key = SshKey::generate(&folder.join("host"), "").await?;
        let client_key = SshKey::generate(&folder.join("client"), "").await?;
        let user = output_of("id", &["-un"]).await?;
        if rustix::process::geteuid().is_root() {
            // As root it confines itself to this folder, which otherwise its service would have made.
            create_folder(Path::new("/run/sshd"))?;
        }
        let (address, process) = retry_if_taken(|| launch(program, folder)).await?;
        Ok(Self { host_key, client_key, user, folder: folder.to_owned(), address, _process: process })
    }

    pub fn url(&self, repository: &Repository) -> String {
        format!("ssh://{}@{}{}", self.user, self.address, repository.folder().display())
    }

    /// Sends those who ask for LFS files to the repository at `url`, with this `Authorization` header.
    pub fn keep_lfs_files_at(&self, url: &str, authorization: &str) -> Result<()> {
        let answer = serde_json::json!({"href": format!("{url}/info/lfs"), "header": {"Authorization": authorization}});
        write_file(&self.folder.join("lfs.json"), answer.to_string())
    }

    /// The line of a known-hosts file that says this server has `key`.
    pub fn known_as(&self, key: &SshKey) -> String {
        format!("[{}]:{} {}\n", self.address.ip(), self.address.port(), key.public)
    }
}

async fn launch(program: &Path, folder: &Path) -> Result<(SocketAddr, Process)> {
    let ([address], config) = (free_addresses()?, folder.join("sshd_config"));
    let (at, path) = (folder.display(), std::env::var("PATH").unwrap_or_default());
    let own = format!("ListenAddress {address}\nHostKey \"{at}/host\"\nAuthorizedKeysFile \"{at}/client.pub\"");
    write_file(
        &config,
        format!("{own}\nSetEnv \"PATH={path}\" \"HOME={at}\"\nForceCommand sh '{at}/shell'{SETTINGS}"),
    )?;
    write_file(&folder.join("shell"), SHELL)?;
    let mut command = Command::new(program);
    command.args(["-D", "-e", "-f"]).arg(&config);
    // Since 9.8 it shuts out an address after a few failed logins. Before, it refuses the option.
    const LENIENT: &str = "-oPerSourcePenalties=no";
    if output_of(&program.to_string_lossy(), &["-t", LENIENT, "-f", &config.to_string_lossy()]).await.is_ok() {
        command.arg(LENIENT);
    }
    let process = Process::spawn("sshd", command, &folder.join("sshd.log"))?;
    let listens = || async { process.log_tail().contains("listening") && TcpStream::connect(address).await.is_ok() };
    process.reach("listen", START_LIMIT, listens).await?;
    Ok((address, process))
}

async fn output_of(program: &str, arguments: &[&str]) -> Result<String> {
    let running =
        tokio::process::Command::new(program).args(arguments).stdin(Stdio::null()).kill_on_drop(true).output();
    let output = running.await.map_err(|cause| Error::Spawn { program: program.into(), cause })?;
    if !output.status.success() {
        let log = String::from_utf8_lossy(&output.stderr).into_owned();
        return Err(Error::Exited { program: program.into(), status: output.status, log });
    }
    Ok(String::from_utf8_lossy(&output.stdout).trim().to_owned())
}
