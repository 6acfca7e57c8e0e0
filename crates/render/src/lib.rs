//! Turns an Application's sources into manifests, and keeps them current.
//!
//! A [`Feed`] follows the sources of one Application (`feed`). Whenever a pin moves, each source goes through:
//!
//! 1. `recipe`: what the spec and its overrides ask for, and which tool the folder calls for;
//! 2. the tool's *inputs*: the files that it may read, named by their ids, which give the input digest. `directory`
//!    selects files. `helm` and `kustomize` plan a `job`, and may first ask the feed for further pins;
//! 3. the tool's *output*, made once for each digest (`engine`, `cache`). Programs are confined by `run`.
//!
//! `paths` follows symbolic links without leaving the repository.

mod cache;
mod describe;
mod details;
mod directory;
mod discover;
mod engine;
mod fault;
mod feed;
mod helm;
mod job;
mod jsonnet;
mod kustomize;
mod local;
mod meter;
mod paths;
pub mod plugin;
mod recipe;
mod run;
mod upload;

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use headway_model::application::{Application, Source};
use headway_model::desired::Capabilities;
use headway_model::repository::Repositories;
use headway_model::settings::Settings;
use headway_model::signatures::Demand;
use headway_source::Timing;
pub use headway_source::{CommitDetails, SetupError};
use tokio::sync::Notify;
use tokio_util::sync::CancellationToken;

pub use crate::details::{ChartValues, Details};
use crate::engine::Engine;
pub use crate::feed::Feed;
use crate::run::Limits;
pub use crate::upload::Upload;

/// What to render.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Request {
    /// The Application's instance name.
    pub instance: String,
    pub project: String,
    pub destination_namespace: String,
    pub sources: Vec<Source>,
    /// Takes the place of each source's `targetRevision`, except where it is empty or missing. Build variables still
    /// show the source's own, so that a sync at the newest revision applies what was compared.
    pub revisions: Vec<String>,
    /// The `manifest-generate-paths` annotation.
    pub generate_paths: Option<String>,
    /// What must be signed, each with the index of its source.
    pub signatures: Vec<(usize, Demand)>,
    /// Stands for the repository of the first Git source.
    pub upload: Option<Upload>,
}

impl Request {
    /// `sources` are those of the spec, or of an operation.
    pub fn of(app: &Application, sources: Vec<Source>, settings: &Settings) -> Self {
        Self {
            instance: settings.instance_of(app),
            project: app.spec.project().to_owned(),
            destination_namespace: app.spec.destination.namespace().to_owned(),
            sources,
            revisions: Vec::new(),
            signatures: Vec::new(),
            upload: None,
            generate_paths: app
                .annotation(headway_model::names::annotation::MANIFEST_GENERATE_PATHS)
                .map(str::to_owned),
        }
    }
}

/// What a render depends on besides the Application, and may change while it is followed.
#[derive(Clone)]
pub struct Surroundings {
    pub capabilities: Arc<Capabilities>,
    pub settings: Arc<Settings>,
    pub repositories: Arc<Repositories>,
    /// Whether the project permits a repository URL.
    pub permits: Arc<dyn Fn(&str) -> bool + Send + Sync>,
}

/// No cluster, no Secrets, the default settings, and a project that permits everything.
impl Default for Surroundings {
    fn default() -> Self {
        Self {
            capabilities: Arc::default(),
            settings: Arc::default(),
            repositories: Arc::default(),
            permits: Arc::new(|_| true),
        }
    }
}

#[derive(Clone, Debug, Default)]
pub struct Options {
    /// Refuse whatever is remote and not in `local`.
    pub offline: bool,
    /// Wait for a slow repository for as long as it makes progress, where no later render will follow.
    pub patient: bool,
    /// Working trees that stand for these URLs, whatever the revision. They must not change meanwhile.
    pub local: Vec<(String, PathBuf)>,
    /// The `headway` program, which runs users' scripts in a process of their own.
    pub worker: Option<PathBuf>,
    /// Where `helm` and `kustomize` are looked for, in place of `PATH`.
    pub search_path: Option<OsString>,
    pub plugins: plugin::Config,
}

/// The revisions that the Application's status records, aligned with the sources; empty where unknown.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Recorded {
    /// These stand in for the pins while a repository has never answered, so they must have been compared for
    /// the same `repoURL` and `targetRevision`.
    pub compared: Vec<String>,
    pub synced: Vec<String>,
    /// Whether a plugin last rendered the source, as it is written now.
    pub by_plugin: Vec<bool>,
}

#[derive(Clone)]
pub struct Renderer(Arc<Engine>);

impl Renderer {
    /// Creates its folders under `data_dir`. Background work stops, and child processes are killed, when `stop`
    /// is cancelled. Call it within a Tokio runtime.
    pub fn new(data_dir: &Path, options: Options, stop: CancellationToken) -> Result<Self, SetupError> {
        let usual = Timing::default();
        let timing = if options.patient { Timing { overdue: usual.transfer, ..usual } } else { usual };
        Self::with_bounds(data_dir, options, timing, Limits::default(), stop)
    }

    fn with_bounds(
        data_dir: &Path,
        options: Options,
        timing: Timing,
        limits: Limits,
        stop: CancellationToken,
    ) -> Result<Self, SetupError> {
        Engine::new(data_dir, options, timing, limits, stop).map(Arc::new).map(Self)
    }

    /// Takes effect at once. A zero interval means no polling.
    pub fn set_polling(&self, interval: Duration, jitter: Duration) {
        self.0.repositories.set_polling(interval, jitter);
        self.0.artifacts.set_polling(interval, jitter);
    }

    /// Takes the bounds on Helm and Kustomize from `argocd-cmd-params-cm`, for the builds that have yet to begin.
    pub fn set_parameters(&self, parameters: &headway_model::settings::Parameters) {
        let at_once = parameters.number("reposerver.parallelism.limit").filter(|limit| *limit > 0);
        let deadline = parameters.seconds("controller.repo.server.timeout.seconds").unwrap_or_default();
        self.0.runner.set_bounds(at_once.map(|limit| limit as usize), deadline);
    }

    pub fn plugin_names(&self) -> Vec<String> {
        self.0.plugins.names()
    }

    /// The watchers, for whoever else follows Git.
    pub fn repositories(&self) -> &headway_source::Repositories {
        &self.0.repositories
    }

    pub fn artifacts(&self) -> &headway_source::Artifacts {
        &self.0.artifacts
    }

    /// Has every repository whose URL matches looked at once more. Returns how many there are.
    pub fn wake(&self, matches: impl Fn(&str) -> bool) -> usize {
        self.0.repositories.wake(&matches) + self.0.artifacts.wake(&matches)
    }

    /// For when work comes from another replica, which may have seen newer pins. A feed that starts from now on uses
    /// none of the present ones until its repository has answered again.
    pub fn doubt_pins(&self) {
        self.0.repositories.doubt_pins();
        self.0.artifacts.doubt_pins();
    }

    /// Starts to pin and render. `changed` is notified whenever [`Feed::current`] changes, and only then.
    pub fn follow(
        &self,
        request: Request,
        surroundings: Surroundings,
        recorded: Recorded,
        changed: Arc<Notify>,
    ) -> Feed {
        Feed::start(&self.0, request, surroundings, recorded, changed)
    }
}

#[cfg(test)]
mod tests;
