//! Charts, OCI artifacts and plain URLs, pinned and followed as Git revisions are.
//!
//! - `address` splits an [`Artifact`] into a *place* (a chart repository, a registry's repository or a URL) and what
//!   is *wanted* of it.
//! - One `watcher` for each place and credential looks at it, and gets a `lead` on each thing that is wanted: from
//!   `charts`, `registry` or `file`. Its `book` decides which leads call for a download.
//! - Downloads are unpacked into the `store`, which may be lost at any time.

mod address;
mod book;
mod charts;
mod conditional;
mod file;
mod lead;
mod registry;
mod store;
mod subscription;
mod survey;
mod watcher;

use std::collections::HashMap;
use std::fmt;
use std::path::Path;
use std::sync::{Arc, Weak};
use std::time::Duration;

use headway_model::Digest;
use headway_model::repository::Access;
use parking_lot::Mutex;
use tokio::runtime::Handle;
use tokio::sync::{OwnedSemaphorePermit, Semaphore, watch};
use tokio_util::sync::CancellationToken;
use url::{Origin, Url};

use self::address::Address;
use self::store::Store;
pub use self::subscription::{ArtifactMark, ArtifactStatus, ArtifactSubscription};
use self::watcher::Watcher;
use crate::timing::Polling;
use crate::{Files, SetupError, Timing};

const STORE_BYTES: u64 = 2 << 30;
const MAX_VISITS_TO_A_SERVER: usize = 32;

#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Artifact {
    /// In a registry if `repository` has no scheme or `oci://`, or with `Access::enable_oci`.
    Chart {
        repository: String,
        name: String,
        /// A version or a range. Empty means the highest release.
        version: String,
        /// Send the credential with the chart's URL even if that is on another host than the index.
        pass_credentials: bool,
    },
    Oci {
        url: String,
        /// A tag, a digest or a range.
        revision: String,
    },
    File {
        url: String,
    },
}

impl Artifact {
    /// As it was written, with any credential.
    pub fn url(&self) -> &str {
        let (Self::Chart { repository: url, .. } | Self::Oci { url, .. } | Self::File { url }) = self;
        url
    }
}

/// Without credentials.
impl fmt::Display for Artifact {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let url = address::redacted(self.url());
        match self {
            Self::Chart { name, version, .. } => write!(formatter, "chart {name:?} {version:?} of {url}"),
            Self::Oci { revision, .. } => write!(formatter, "{revision:?} of {url}"),
            Self::File { .. } => formatter.write_str(&url),
        }
    }
}

impl fmt::Debug for Artifact {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, formatter)
    }
}

/// Its files stay on disk for as long as `files` is held.
#[derive(Clone)]
pub struct ArtifactPin {
    /// A chart's version, an OCI digest, or the digest of a file's content.
    pub revision: String,
    /// Changes with the content, as when a chart is published again under the same version.
    pub digest: Digest,
    /// A chart's root holds `Chart.yaml`. A file's root holds one file, `content`.
    pub files: Arc<dyn Files>,
}

impl PartialEq for ArtifactPin {
    fn eq(&self, other: &Self) -> bool {
        (&self.revision, self.digest) == (&other.revision, other.digest)
    }
}

impl Eq for ArtifactPin {}

impl fmt::Debug for ArtifactPin {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{} ({})", self.revision, self.digest)
    }
}

/// What is known of one artifact.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct ArtifactState {
    /// The last word of the server, if it has ever answered. An error is a whole message, with the URL and a remedy.
    pub pin: Option<Result<ArtifactPin, Arc<str>>>,
    /// Why there is no newer word.
    pub outage: Option<Arc<str>>,
}

/// The watchers of all places: each begins with its first subscriber and ends with its last.
#[derive(Clone)]
pub struct Artifacts(Arc<Shared>);

struct Shared {
    store: Arc<Store>,
    timing: Timing,
    polling: watch::Sender<Polling>,
    runtime: Handle,
    stop: CancellationToken,
    /// Locked before any watcher's own lock.
    watchers: Mutex<HashMap<Digest, Arc<Watcher>>>,
    servers: Mutex<HashMap<Origin, Weak<Semaphore>>>,
}

impl Artifacts {
    /// Keeps what it downloads in `folder`, which is its alone. Nothing is polled until `set_polling` says so.
    pub fn new(folder: &Path, timing: Timing, stop: CancellationToken) -> Result<Self, SetupError> {
        Self::with_room(folder, STORE_BYTES, timing, stop)
    }

    fn with_room(folder: &Path, bytes: u64, timing: Timing, stop: CancellationToken) -> Result<Self, SetupError> {
        let store = Store::new(folder, bytes).map_err(|cause| SetupError::Folder { folder: folder.into(), cause })?;
        Ok(Self(Arc::new(Shared {
            store: Arc::new(store),
            timing,
            polling: watch::Sender::new(Polling::OFF),
            runtime: Handle::try_current().map_err(|_| SetupError::NoRuntime)?,
            stop,
            watchers: Mutex::default(),
            servers: Mutex::default(),
        })))
    }

    /// Takes effect at once. A zero interval means no polling.
    pub fn set_polling(&self, interval: Duration, jitter: Duration) {
        let polling = Polling { interval, jitter };
        self.0.polling.send_if_modified(|current| std::mem::replace(current, polling) != polling);
    }

    /// An artifact that is written wrongly has an error for its pin.
    pub fn subscribe(&self, artifact: &Artifact, access: &Access) -> ArtifactSubscription {
        let Address { key, place, want } = Address::new(artifact, access);
        let mut watchers = self.0.watchers.lock();
        let watcher = watchers.entry(key).or_insert_with(|| Watcher::start(&self.0, key, place, artifact.url()));
        ArtifactSubscription::new(watcher, artifact, want, access)
    }

    /// Asks for one more look, which begins after this call, at each place that matches. Returns how many do.
    ///
    /// A registry's repository is offered as `oci://host/path`, and a chart's name is part of that path.
    pub fn wake(&self, matches: impl Fn(&str) -> bool) -> usize {
        let watchers: Vec<_> = self.0.watchers.lock().values().cloned().collect();
        watchers.iter().filter(|watcher| watcher.wake_if(&matches)).count()
    }

    /// Keeps the pins that can move from new subscribers, until their server has answered again.
    pub fn doubt_pins(&self) {
        for watcher in self.0.watchers.lock().values() {
            let book = watcher.book.lock();
            book.pages.iter().filter(|(want, _)| !want.is_exact()).for_each(|(_, page)| page.followed.doubt.set(true));
        }
    }
}

impl Shared {
    /// The right to talk to a server. Each has a queue of its own, so one that hangs holds up no other.
    async fn visit(&self, url: &Url) -> Option<OwnedSemaphorePermit> {
        let queue = {
            let mut servers = self.servers.lock();
            servers.get(&url.origin()).and_then(Weak::upgrade).unwrap_or_else(|| {
                let queue = Arc::new(Semaphore::new(MAX_VISITS_TO_A_SERVER));
                servers.retain(|_, queue| queue.strong_count() > 0);
                servers.insert(url.origin(), Arc::downgrade(&queue));
                queue
            })
        };
        queue.acquire_owned().await.ok()
    }
}

#[cfg(test)]
mod tests;
