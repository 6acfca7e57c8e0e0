//! Local Git repositories, a server for them that can be made to misbehave, and what may stand around it:
//! TLS, a proxy, `sshd` and GitHub's tokens.

mod content;
mod github;
mod https;
mod lfs;
pub(crate) mod listener;
mod proxy;
mod repository;
mod server;
mod sshd;

use std::process::Stdio;
use std::time::Duration;

pub use content::Content;
pub use github::GitHub;
pub use https::{Clients, Https};
pub use proxy::Proxy;
pub use repository::Repository;
pub use server::{Availability, GitServer, ServedRepository, USERNAME};
pub use sshd::{SshKey, Sshd};

const GIT_LIMIT: Duration = Duration::from_secs(60);

/// `git`, blind to the user's configuration and to the repository whose hook may have started us.
fn git() -> tokio::process::Command {
    let mut git = tokio::process::Command::new("git");
    git.env_clear().envs(std::env::var_os("PATH").map(|path| ("PATH", path)));
    git.env("GIT_CONFIG_NOSYSTEM", "1").env("GIT_TERMINAL_PROMPT", "0");
    git.stdin(Stdio::null()).process_group(0).kill_on_drop(true);
    git
}
