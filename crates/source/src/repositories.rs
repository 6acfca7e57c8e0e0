//! The watchers of all repositories: each begins with its first subscriber and ends with its last.

use std::collections::{HashMap, HashSet};
use std::fs::DirBuilder;
use std::io;
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Weak};
use std::time::Duration;

use parking_lot::Mutex;
use tokio::runtime::Handle;
use tokio::sync::watch;
use tokio_util::sync::CancellationToken;

use crate::git::{Git, KeyFolder};
use crate::mirror::{TreeCache, folder};
use crate::nested::{LfsFiles, Submodules};
use crate::signature::Verdicts;
use crate::timing::Polling;
use crate::watch::Watcher;
use crate::{Pool, Remote, RepoKey, Revision, SnapshotError, Subscription, Timing};

/// Also the wait for the first sweep, by when the Applications of a restarted process have claimed their mirrors.
const SWEEP_EVERY: Duration = Duration::from_mins(30);

#[derive(Debug, thiserror::Error)]
pub enum SetupError {
    #[error("cannot create {}: {cause}; choose a data folder that Headway may write to", folder.display())]
    Folder { folder: PathBuf, cause: io::Error },
    #[error("there is no `git` on PATH; install Git 2.32 or later")]
    NoGit,
    #[error("repositories can be watched only from within a Tokio runtime")]
    NoRuntime,
}

#[derive(Clone)]
pub struct Repositories(pub(crate) Arc<Shared>);

/// What all watchers have in common.
pub(crate) struct Shared {
    pub root: PathBuf,
    pub git: Git,
    pub timing: Timing,
    pub polling: watch::Sender<Polling>,
    pub disk: Pool,
    pub trees: Arc<TreeCache>,
    pub submodules: Submodules,
    pub lfs: LfsFiles,
    pub verdicts: Verdicts,
    pub runtime: Handle,
    pub stop: CancellationToken,
    /// Locked before any watcher's own lock.
    pub watchers: Mutex<HashMap<RepoKey, Arc<Watcher>>>,
}

impl Repositories {
    /// Keeps its mirrors in `folder`. Nothing is polled until `set_polling` says so.
    pub fn new(folder: &Path, timing: Timing, stop: CancellationToken) -> Result<Self, SetupError> {
        // Repositories may be private.
        let create = |root: PathBuf| DirBuilder::new().recursive(true).mode(0o700).create(&root).map(|()| root);
        let root = std::path::absolute(folder).and_then(create);
        let root = root.map_err(|cause| SetupError::Folder { folder: folder.to_owned(), cause })?;
        KeyFolder::remove_leftovers(&root);
        let shared = Arc::new(Shared {
            git: Git::find(&root, timing),
            root,
            timing,
            polling: watch::Sender::new(Polling::OFF),
            disk: Pool::per_core(),
            trees: Arc::new(TreeCache::new()),
            submodules: Submodules::default(),
            lfs: LfsFiles::default(),
            verdicts: Verdicts::default(),
            runtime: Handle::try_current().map_err(|_| SetupError::NoRuntime)?,
            stop: stop.clone(),
            watchers: Mutex::default(),
        });
        shared.runtime.spawn(stop.run_until_cancelled_owned(keep_sweeping(Arc::downgrade(&shared))));
        Ok(Self(shared))
    }

    pub fn timing(&self) -> Timing {
        self.0.timing
    }

    /// Takes effect at once. A zero interval means no polling.
    pub fn set_polling(&self, interval: Duration, jitter: Duration) {
        let polling = Polling { interval, jitter };
        self.0.polling.send_if_modified(|current| std::mem::replace(current, polling) != polling);
    }

    /// Has every repository whose URL matches listed once more, beginning after this call. Returns how many matched.
    /// The URLs are as the sources write them, less any credential.
    pub fn wake(&self, matches: impl Fn(&str) -> bool) -> usize {
        let watchers: Vec<Arc<Watcher>> = self.0.watchers.lock().values().cloned().collect();
        watchers.iter().filter(|watcher| watcher.wake_if(&matches)).count()
    }

    /// Keeps the pins that can move from new subscribers, until their repository has answered again.
    pub fn doubt_pins(&self) {
        self.0.watchers.lock().values().for_each(|watcher| watcher.doubt_pins());
    }

    pub fn subscribe(&self, remote: &Remote, revision: &Revision) -> Subscription {
        let mut watchers = self.0.watchers.lock();
        let watcher = watchers.entry(remote.key()).or_insert_with(|| Watcher::start(&self.0, remote));
        Subscription::new(watcher, remote, revision)
    }
}

async fn keep_sweeping(shared: Weak<Shared>) {
    loop {
        tokio::time::sleep(SWEEP_EVERY).await;
        let Some(shared) = shared.upgrade() else { return };
        let sweeper = shared.clone();
        if let Err(error) = shared.disk.run(move || sweeper.sweep()).await {
            tracing::warn!(%error, "cannot remove unused mirrors");
        }
    }
}

impl Shared {
    pub fn watcher(&self, key: RepoKey) -> Option<Arc<Watcher>> {
        self.watchers.lock().get(&key).cloned()
    }

    /// How the repository is reached now.
    pub fn remote(&self, key: RepoKey) -> Result<Remote, SnapshotError> {
        let gone = || SnapshotError::Unavailable("the repository is no longer followed".to_owned());
        self.watcher(key).and_then(|watcher| watcher.remote()).ok_or_else(gone)
    }

    /// Removes the mirrors that nobody has used for long, or that take too much room. Blocks.
    pub fn sweep(&self) {
        let used: HashSet<PathBuf> = self.watchers.lock().values().map(|it| it.mirror.path().to_owned()).collect();
        for mirror in &used {
            // A repository that was never fetched has no folder to mark.
            let _ = folder::mark_used(mirror);
        }
        self.submodules.forget_unread();
        self.lfs.forget_failures();
        let is_used = |path: &Path| used.contains(path) || KeyFolder::is_one(path);
        for mirror in folder::expendable(folder::unused(&self.root, is_used)) {
            let watchers = self.watchers.lock();
            if watchers.values().any(|watcher| watcher.mirror.path() == mirror.path) {
                continue;
            }
            let aside = folder::set_aside(&mirror.path);
            drop(watchers);
            if let Err(error) = aside.and_then(|aside| folder::remove(&aside)) {
                tracing::warn!(%error, mirror = %mirror.path.display(), "cannot remove an unused mirror");
            }
        }
    }
}
