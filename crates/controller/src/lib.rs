//! The loops that gather, ask the planner, act and report. They make no decision of their own.
//!
//! Each Application has a task that sleeps until something that concerns it changes: its own object, a
//! source, a live object, a setting, or a time that the planner named. So nothing runs at rest. A task that
//! wakes makes one *pass*, which never waits for Git, a render or a first list: those wake it when they are done.

mod application;
mod claims;
mod clusters;
mod configuration;
mod context;
mod directory;
mod dispatch;
mod events;
mod handle;
mod inspect;
mod metrics;
mod namespaces;
mod notifications;
mod peers;
mod readiness;
mod rehearsal;
mod replicas;
mod scripts;
mod sets;
mod slot;
mod standby;
mod standings;
mod turns;

use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use headway_cluster::{Api, Cluster};
use headway_generate::Generators;
use headway_model::settings::ScriptSettings;
use headway_render::{Options, Renderer};
use headway_script::{Launcher, Pool};
use tokio_util::sync::CancellationToken;
use tokio_util::task::AbortOnDropHandle;

pub use configuration::{SecretValue, secret_data};
use context::Context;
pub use directory::{Change, Changes, FellBehind, Listing};
pub use handle::{Attempt, ClusterState, Handle, Record, Repository, RepositoryKind};
pub use headway_render::{ChartValues, Details, Upload};
pub use headway_source::PublicKey;
pub use inspect::{Difference, Inspection, LiveObject, Revisions, TreeWatch, Trouble};
pub use metrics::Exported;
pub use rehearsal::{Progress, Rehearsal, RehearsalError, Stage};
pub use scripts::{ActionError, Customizations, FolderError, Verdict, read_customizations};

/// How long a stop waits for the last Events to be written.
const GRACE: Duration = Duration::from_secs(2);

#[derive(Debug, thiserror::Error)]
#[error("cannot set up the cache of repositories in {path}")]
pub struct StartError {
    path: String,
    source: Box<dyn std::error::Error + Send + Sync>,
}

pub struct Controller {
    context: Arc<Context>,
    stop_rendering: CancellationToken,
}

impl Controller {
    /// `namespace` holds the Applications, projects and settings.
    pub fn new(
        api: Api,
        namespace: &str,
        data_dir: &Path,
        rendering: Options,
        customizations: ScriptSettings,
    ) -> Result<Self, StartError> {
        let stop_rendering = CancellationToken::new();
        let scripts = Pool::new(rendering.worker.clone().map(Launcher::of_headway));
        let renderer = Renderer::new(data_dir, rendering, stop_rendering.clone())
            .map_err(|error| StartError { path: data_dir.display().to_string(), source: error.into() })?;
        let generators = Generators::new(renderer.repositories().clone(), Default::default(), stop_rendering.clone());
        let context = Context::new(namespace, Cluster::start(api), renderer, scripts, customizations, generators);
        Ok(Self { context: Arc::new(context), stop_rendering })
    }

    /// The other namespaces that may hold Applications. Unless it is empty, it overrides `application.namespaces`.
    pub fn set_application_namespaces(&self, patterns: &[String]) {
        self.context.configuration.write().given_namespaces = headway_plan::namespaces::NamespaceList::new(patterns);
    }

    /// Names something that only one living process can have, such as a port on this machine. A process that follows
    /// another in its place goes on at once, instead of waiting for that one's Lease to expire.
    pub fn set_place(&self, place: &str) {
        self.context.replicas.set_place(place);
    }

    /// Makes it one that runs beside the real controller. It follows everything, and acts only where its [`Handle`]
    /// is asked to.
    #[must_use]
    pub fn read_only(self) -> Self {
        self.context.read_only.store(true, std::sync::atomic::Ordering::Relaxed);
        self
    }

    pub fn handle(&self) -> Handle {
        Handle(self.context.clone())
    }

    pub async fn run(self, stop: CancellationToken) {
        let context = &self.context;
        // A task of its own, so that reading a long list delays no renewal.
        let replica =
            (!context.is_read_only()).then(|| AbortOnDropHandle::new(tokio::spawn(replicas::run(context.clone()))));
        let wind_down = async {
            stop.cancelled().await;
            context.stopping.cancel();
            if let Some(replica) = replica {
                let _ = replica.await;
            }
            let _ = tokio::time::timeout(GRACE, context.events.flushed()).await;
        };
        tokio::select! {
            () = wind_down => {}
            () = configuration::follow(context) => {}
            () = standby::follow(context) => {}
            () = dispatch::follow(context) => {}
            () = sets::follow(context) => {}
            () = notifications::follow(context) => {}
            () = context.events.deliver(context.cluster.api()) => {}
        }
        self.stop_rendering.cancel();
    }
}
