//! Config management plugins, from an unedited `plugin.yaml` (`definition`).
//!
//! A `runner` unpacks an `archive` of the source's `inputs`, and runs each `command` there. Either Headway has the
//! runner itself, or a `server` has it in a sidecar, which `sidecar` calls by Argo CD's `protocol`. The `roster` says
//! which plugins there are, `discover` picks one, and `generate` renders with it.

mod archive;
mod command;
mod definition;
mod discover;
mod environment;
mod generate;
mod inputs;
mod output;
mod pattern;
mod protocol;
mod roster;
mod runner;
mod server;
mod sidecar;
#[cfg(test)]
mod tests;

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use headway_model::{Digest, Digester};
use headway_source::Pool;
use quick_cache::Weighter;
use quick_cache::sync::Cache;
use tokio::sync::watch;
use tokio::time::Instant;
use tokio_util::sync::CancellationToken;

use self::archive::Archive;
use self::definition::Definition;
pub use self::definition::InvalidDefinition;
pub(crate) use self::inputs::Inputs;
pub(crate) use self::roster::Member;
use self::roster::Roster;
use self::runner::Task;
pub use self::server::{Server, ServerError};
use self::sidecar::CallError;
use crate::fault::Fault;
use crate::job::Order;
use crate::paths::show;

const VERDICTS: usize = 50_000;
/// Every archive counts as at least a sixteenth of this, because it holds a descriptor.
const ARCHIVE_BYTES: u64 = 1 << 30;

/// The plugins to use. The default is none.
#[derive(Clone, Debug, Default)]
pub struct Config {
    local: Vec<Arc<Definition>>,
    socket_dir: Option<PathBuf>,
    timing: Timing,
}

impl Config {
    /// Each of `files` is a `plugin.yaml` whose commands Headway runs itself. `socket_dir` is where sidecars listen,
    /// and need not exist.
    pub fn new(files: &[PathBuf], socket_dir: Option<PathBuf>) -> Result<Self, InvalidDefinition> {
        let mut local: Vec<Arc<Definition>> = Vec::new();
        for file in files {
            let definition = Definition::load(file)?;
            if local.iter().any(|other| other.name == definition.name) {
                let cause = format!("another plugin is called {:?} too; rename one", definition.name);
                return Err(InvalidDefinition { file: file.clone(), cause });
            }
            local.push(Arc::new(definition));
        }
        Ok(Self { local, socket_dir, timing: Timing::default() })
    }
}

#[derive(Clone, Copy, Debug)]
struct Timing {
    command: Duration,
    /// For a sidecar to say that it is there.
    check: Duration,
    /// Between looks at the sockets.
    scan: Duration,
    /// For sidecars that start with Headway to appear.
    warm_up: Duration,
    expiry: Duration,
}

impl Default for Timing {
    fn default() -> Self {
        let [command, check, scan, warm_up, expiry] = [90, 5, 1, 10, 24 * 3600].map(Duration::from_secs);
        Self { command, check, scan, warm_up, expiry }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub(crate) enum Failure {
    #[error(
        "there is no plugin {name:?} ({}); start it, or correct `plugin.name`, which includes the version",
        list(known)
    )]
    Unknown { name: String, known: Vec<String> },
    #[error("no plugin's `discover` rule matches this folder ({}); set `plugin.name`", list(known))]
    Unclaimed { known: Vec<String> },
    #[error(
        "the `discover` rule of the plugin {0:?} does not match this folder; add what it looks for, or drop the rule"
    )]
    Mismatch(String),
    #[error("a plugin last rendered this folder, and none claims it now; start it, or do a hard refresh to go without")]
    Missed,
    #[error(
        "the plugin {name:?} cannot be asked: {cause}; check its sidecar, or restart Headway if it is gone for good"
    )]
    Silent { name: String, cause: String },
    #[error("the plugin {name:?}: {cause}")]
    Failed { name: String, cause: String },
    /// It failed only after a command's whole time.
    #[error("the plugin {name:?}: {cause}")]
    Overdue { name: String, cause: String },
    #[error("cannot pack the files for a plugin: {0}")]
    Packing(String),
    #[error(
        "with {0:?} a plugin's files exceed {all} GiB, or {one} MiB in one; narrow them with `manifest-generate-paths`",
        all = archive::MAX_BYTES >> 30,
        one = archive::MAX_FILE_BYTES >> 20
    )]
    TooLarge(String),
}

fn list(plugins: &[String]) -> String {
    if plugins.is_empty() { "none is installed".to_owned() } else { format!("installed: {}", plugins.join(", ")) }
}

pub(crate) struct Plugins {
    roster: watch::Receiver<Roster>,
    timing: Timing,
    scratch: PathBuf,
    /// Walking and packing a large tree holds up no other tool.
    pool: Pool,
    /// The Applications of one commit share one.
    archives: Cache<Digest, Arc<Archive>, BySize>,
    verdicts: Cache<Digest, bool>,
    started: Instant,
}

/// Counts the times that a plugin appeared, restarted, failed or recovered.
pub(crate) struct Changes {
    roster: watch::Receiver<Roster>,
    count: u64,
}

impl Changes {
    /// It is safe to cancel.
    pub async fn changed(&mut self) {
        match self.roster.changed().await {
            Ok(()) => self.count += 1,
            Err(_) => std::future::pending().await,
        }
    }

    pub fn count(&mut self) -> u64 {
        self.count += u64::from(self.roster.borrow_and_update().has_changed());
        self.count
    }
}

impl Plugins {
    /// Empties `scratch`. Call it within a Tokio runtime.
    pub fn new(config: &Config, scratch: &Path, stop: &CancellationToken) -> Self {
        _ = std::fs::remove_dir_all(scratch);
        Self {
            roster: Roster::watch(config, scratch, stop),
            timing: config.timing,
            scratch: scratch.to_owned(),
            pool: Pool::per_core(),
            archives: Cache::with_weighter(16, ARCHIVE_BYTES, BySize),
            verdicts: Cache::new(VERDICTS),
            started: Instant::now(),
        }
    }

    pub fn names(&self) -> Vec<String> {
        self.roster.borrow().members().map(|member| member.plugin.name.clone()).collect()
    }

    pub fn changes(&self) -> Changes {
        let mut roster = self.roster.clone();
        roster.mark_unchanged();
        Changes { roster, count: 0 }
    }

    fn failure(&self, member: &Member, error: CallError, began: Instant) -> Failure {
        let name = member.plugin.name.clone();
        if let CallError::Silent(_) = error {
            member.plugin.doubted.notify_one();
        }
        match error {
            CallError::Failed(cause) | CallError::Silent(cause) if began.elapsed() >= self.timing.command => {
                Failure::Overdue { name, cause }
            }
            CallError::Failed(cause) => Failure::Failed { name, cause },
            CallError::Silent(cause) => Failure::Silent { name, cause },
        }
    }

    async fn task(&self, order: &Arc<Order>, inputs: &Inputs) -> Result<Task, Fault> {
        let (source, chosen, scratch) = (order.clone(), inputs.clone(), self.scratch.clone());
        let pack =
            async { self.pool.run(move || Archive::pack(&*chosen.layout(&source)?, &scratch).map(Arc::new)).await? };
        let archive = self.archives.get_or_insert_async(&inputs.files, pack).await?;
        Ok(Task { archive, folder: show(&order.path), environment: inputs.environment.clone() })
    }
}

impl Member {
    /// What an answer about these inputs is remembered by.
    fn key(&self, order: &Order, inputs: &Inputs) -> Digest {
        let plugin = Digester::default().part(&self.plugin.name).part(self.state.life.to_le_bytes());
        plugin.part(order.pinned.origin).part(inputs.digest).finish()
    }

    /// By the roster as it is now: the caller may have waited long for its turn.
    fn check_reachable(&self, roster: &watch::Receiver<Roster>) -> Result<(), Failure> {
        let roster = roster.borrow();
        let now = roster.members().find(|member| Arc::ptr_eq(&member.plugin, &self.plugin));
        let trouble = now.and_then(|member| member.state.trouble.clone());
        trouble.map_or(Ok(()), |cause| Err(Failure::Silent { name: self.plugin.name.clone(), cause }))
    }
}

#[derive(Clone)]
struct BySize;

impl Weighter<Digest, Arc<Archive>> for BySize {
    fn weight(&self, _: &Digest, archive: &Arc<Archive>) -> u64 {
        archive.size.max(ARCHIVE_BYTES / 16)
    }
}
