//! The `git` program: every command that Headway runs, and the environment that it runs in.

mod complaint;
mod denial;
mod gate;
mod github;
mod gpg;
mod keys;
mod login;
mod process;
mod reach;

use std::ffi::OsString;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::sync::atomic::AtomicBool;

use quick_cache::sync::Cache;
use tokio::process::Command;

pub(crate) use self::denial::login_failure;
use self::gate::{Gate, Pass};
pub use self::github::{AppTokens, Installed};
pub(crate) use self::gpg::{Gpg, GpgOutput};
pub(crate) use self::keys::KeyFolder;
use self::process::{Failure, Limits};
use self::reach::Call;
use crate::SetupError;
use crate::meter::Visit;
use crate::{Remote, RepoKey, Timing};

const MAX_OUTPUT_BYTES: usize = 64 << 20;

const INHERITED: [&str; 16] = [
    "PATH",
    "HOME",
    "http_proxy",
    "https_proxy",
    "all_proxy",
    "no_proxy",
    "HTTP_PROXY",
    "HTTPS_PROXY",
    "ALL_PROXY",
    "NO_PROXY",
    "SSL_CERT_FILE",
    "SSL_CERT_DIR",
    "CURL_CA_BUNDLE",
    "GIT_SSL_CAINFO",
    "GIT_SSL_CAPATH",
    "SSH_AUTH_SOCK",
];

const ENVIRONMENT: [(&str, &str); 3] =
    [("LC_ALL", "C"), ("GIT_ALLOW_PROTOCOL", "http:https:ssh:git:file"), ("GIT_TERMINAL_PROMPT", "0")];

/// These override the machine's own Git configuration.
const SETTINGS: [&str; 13] = [
    "core.hooksPath=/dev/null",
    "core.askPass=",
    "credential.helper=",
    "gc.auto=0",
    "maintenance.auto=false",
    "gc.writeCommitGraph=false",
    "fetch.writeCommitGraph=false",
    "repack.writeBitmaps=false",
    "pack.threads=1",
    "pack.windowMemory=64m",
    // A pack appears all at once, so a commit that is on disk has its files there too.
    "fetch.unpackLimit=1",
    // If Headway is killed outright, an orphan that hangs still ends.
    "http.lowSpeedLimit=1",
    "http.lowSpeedTime=120",
];

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{cause}")]
pub(crate) struct GitError {
    pub cause: String,
    pub kind: GitErrorKind,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum GitErrorKind {
    /// Git never finished, or never ran. Asking in another way would not help.
    NoAnswer,
    /// Git gave up by itself.
    Refused,
    /// The login or the trust in the server failed. The cause includes the remedy.
    Denied,
    /// Git gave up, and blamed the mirror.
    Corrupt,
}

impl GitError {
    fn denied(cause: impl ToString) -> Self {
        Self { cause: cause.to_string(), kind: GitErrorKind::Denied }
    }

    pub fn no_answer(cause: impl ToString) -> Self {
        Self { cause: cause.to_string(), kind: GitErrorKind::NoAnswer }
    }
}

pub(crate) struct Git {
    program: PathBuf,
    inherited: Vec<(&'static str, OsString)>,
    timing: Timing,
    healthy: Gate,
    /// The listings of repositories that are failing queue apart, so that any number of them leaves room for the rest.
    failing: Gate,
    /// Where key folders are made.
    root: PathBuf,
    tokens: AppTokens,
    /// Where servers have redirected these addresses to.
    moved: Cache<(RepoKey, String), String>,
}

impl Git {
    /// Looks on PATH once: a child with an absolute path starts without a copy of this process's memory map.
    /// Without it, only the commands fail.
    pub fn find(root: &Path, timing: Timing) -> Self {
        let program = find_program("git").unwrap_or_else(|| "git".into());
        let inherited = INHERITED.into_iter().filter_map(|name| Some((name, std::env::var_os(name)?))).collect();
        Self {
            program,
            inherited,
            timing,
            healthy: Gate::for_healthy(),
            failing: Gate::for_failing(),
            root: root.to_owned(),
            tokens: AppTokens::new(timing),
            moved: Cache::new(4096),
        }
    }
}

/// For a program that is of no use without it.
pub fn require_git() -> Result<(), SetupError> {
    find_program("git").map(drop).ok_or(SetupError::NoGit)
}

fn find_program(name: &str) -> Option<PathBuf> {
    let is_program = |path: &Path| path.metadata().is_ok_and(|it| it.is_file() && it.permissions().mode() & 0o111 != 0);
    std::env::split_paths(&std::env::var_os("PATH")?)
        .map(|folder| folder.join(name))
        .find(|path| path.is_absolute() && is_program(path))
}

/// Git, as used on behalf of one repository.
#[derive(Clone, Copy)]
pub(crate) struct Client<'a> {
    pub git: &'a Git,
    pub remote: &'a Remote,
    pub mirror: &'a Path,
    pub failures: u32,
    /// True while a command waits for its turn.
    pub queued: &'a AtomicBool,
}

impl Client<'_> {
    pub async fn list(self) -> Result<Vec<u8>, GitError> {
        let silence = self.git.timing.silence;
        let limits = Limits { deadline: silence, silence, output_bytes: MAX_OUTPUT_BYTES };
        let gate = if self.failures == 0 { &self.git.healthy } else { &self.git.failing };
        // No repository is involved, so a broken mirror cannot fail a listing.
        let call = Call { git_dir: Path::new("/dev/null"), options: &["ls-remote"], operands: &[], gate, limits };
        Visit::listing(self.remote).ended(self.call(call).await)
    }

    pub async fn fetch(self, refspecs: &[String]) -> Result<(), GitError> {
        let options = &[
            "fetch",
            // Progress shows that a long fetch is alive.
            "--progress",
            "--prune",
            "--no-tags",
            "--no-recurse-submodules",
            "--update-shallow",
            "--no-write-fetch-head",
        ];
        let Timing { transfer: deadline, silence, .. } = self.git.timing;
        let limits = Limits { deadline, silence, output_bytes: MAX_OUTPUT_BYTES };
        let call = Call { git_dir: self.mirror, options, operands: refspecs, gate: &self.git.healthy, limits };
        Visit::fetch(self.remote).ended(self.call(call).await).map(drop)
    }

    /// Fails if a ref of the mirror leads to an object that is missing or unreadable.
    pub async fn check(self) -> Result<(), GitError> {
        self.local(&["fsck", "--connectivity-only", "--no-dangling", "--no-progress"]).await
    }

    /// Merges the small packs, and drops nothing.
    pub async fn merge_packs(self) -> Result<(), GitError> {
        self.local(&["repack", "-d", "-q", "-n", "--geometric=2"]).await
    }

    /// Drops every object that no ref leads to.
    pub async fn collect_garbage(self) -> Result<(), GitError> {
        self.local(&["gc", "--quiet", "--force", "--prune=now"]).await
    }

    async fn local(self, arguments: &[&str]) -> Result<(), GitError> {
        let mut command = self.command(self.mirror);
        command.args(arguments);
        let deadline = self.git.timing.transfer;
        let limits = Limits { deadline, silence: deadline, output_bytes: MAX_OUTPUT_BYTES };
        self.run(self.git.healthy.enter(self.queued).await, command, limits).await.map(drop)
    }

    fn command(self, git_dir: &Path) -> Command {
        let mut command = Command::new(&self.git.program);
        command.env_clear().envs(self.git.inherited.iter().cloned()).envs(ENVIRONMENT).env("GIT_DIR", git_dir);
        command.args(SETTINGS.into_iter().flat_map(|setting| ["-c", setting]));
        command
    }

    async fn run(self, pass: Pass<'_>, command: Command, limits: Limits) -> Result<Vec<u8>, GitError> {
        process::run(command, limits, pass).await.map_err(|failure| match failure {
            Failure::Io(_) if !self.git.program.is_absolute() => GitError::no_answer(SetupError::NoGit),
            Failure::Io(error) => GitError::no_answer(format!("git could not be run: {error}")),
            Failure::TimedOut => GitError::no_answer("it did not answer in time"),
            Failure::TooMuchOutput => {
                GitError::no_answer(format!("git printed more than {} MiB", limits.output_bytes >> 20))
            }
            Failure::Exited { stderr } if let Some(cause) = denial::explain(&stderr, self.remote) => {
                GitError::denied(cause)
            }
            Failure::Exited { stderr } if complaint::blames_the_disk(&stderr) => {
                GitError::no_answer("the data folder is full; give it more space")
            }
            Failure::Exited { stderr } => GitError {
                cause: complaint::cause(&stderr, self.remote),
                kind: if complaint::blames_the_mirror(&stderr) { GitErrorKind::Corrupt } else { GitErrorKind::Refused },
            },
        })
    }
}
