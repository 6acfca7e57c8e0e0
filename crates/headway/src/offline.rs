//! What the commands that need no cluster share: their flags, and the controller's own renderer and generators.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, anyhow, ensure};
use headway_generate::{Generated, Generation, Generators};
use headway_model::application::Application;
use headway_model::application_set::ApplicationSet;
use headway_model::yaml;
use headway_plan::offline::Offline;
use headway_plan::target::{Claimant, Targets};
use headway_render::{Options, Recorded, Renderer, Request, Surroundings};
use serde_json::{Value, json};
use tempfile::TempDir;
use tokio::sync::Notify;
use tokio_util::sync::{CancellationToken, DropGuard};

use crate::documents::Documents;
use crate::plugin_server::PluginFlags;

pub const APPLICATIONS_AT_ONCE: usize = 32;

#[derive(clap::Args)]
pub struct Flags {
    /// Only the Application of this name
    #[arg(long, value_name = "NAME")]
    pub app: Option<String>,
    /// Use this folder for this repository
    #[arg(long = "repo", value_name = "URL=DIR", value_parser = url_and_folder)]
    pub repos: Vec<(String, PathBuf)>,
    /// Refuse whatever is remote and not given by --repo
    #[arg(long)]
    pub offline: bool,
    /// More documents, such as the Secrets of clusters and repositories; may be repeated
    #[arg(long, value_name = "FILE")]
    with: Vec<PathBuf>,
    /// A file that holds the ConfigMap argocd-cm
    #[arg(long, value_name = "FILE")]
    argocd_cm_path: Option<PathBuf>,
    #[command(flatten)]
    plugins: PluginFlags,
}

#[derive(Clone, Copy, clap::ValueEnum)]
pub enum Format {
    Yaml,
    Json,
}

fn url_and_folder(text: &str) -> Result<(String, PathBuf), String> {
    // Either side may hold a `=`, so the folder is the first remainder that exists.
    let splits = text.match_indices('=').map(|(at, _)| (&text[..at], Path::new(&text[at + 1..])));
    let (url, folder) =
        splits.clone().find(|(_, folder)| folder.is_dir()).ok_or_else(|| match splits.clone().next() {
            Some((_, folder)) => format!("{} is not a folder", folder.display()),
            None => "write the repository's URL, then `=`, then a folder".to_owned(),
        })?;
    Ok((url.to_owned(), folder.canonicalize().map_err(|error| error.to_string())?))
}

impl Flags {
    pub fn are_given(&self) -> bool {
        let has_files = !self.repos.is_empty() || !self.with.is_empty() || self.argocd_cm_path.is_some();
        has_files || self.offline || self.app.is_some()
    }

    /// Those that the flags name.
    pub fn documents(&self) -> anyhow::Result<Documents> {
        let mut documents = Documents::default();
        for path in &self.with {
            documents.extend(Documents::load(path)?);
        }
        if let Some(path) = &self.argocd_cm_path {
            let settings = Documents::load(path)?.into_settings();
            documents.settings = Some(settings.with_context(|| format!("{} holds no ConfigMap", path.display()))?);
        }
        Ok(documents)
    }

    /// Those that `--app` leaves. `place` is where they were looked for.
    pub fn choose<'a>(&self, all: &[&'a Application], place: &str) -> anyhow::Result<Vec<&'a Application>> {
        let Some(name) = &self.app else { return Ok(all.to_vec()) };
        let chosen: Vec<_> = all.iter().copied().filter(|app| app.name() == name).collect();
        let names = || all.iter().map(|app| app.name()).collect::<Vec<_>>().join(", ");
        ensure!(!chosen.is_empty(), "{place} no Application {name}; it has {}", names());
        Ok(chosen)
    }
}

impl Format {
    pub fn write(self, objects: Vec<Value>) -> String {
        match self {
            Self::Yaml => objects.iter().map(yaml::to_string).collect::<Vec<_>>().join("---\n"),
            Self::Json => format!("{:#}\n", Value::from(objects)),
        }
    }
}

/// Dropping it ends its work and removes what it has fetched.
pub struct Workbench {
    renderer: Renderer,
    generators: Generators,
    pub surroundings: Surroundings,
    _stop: DropGuard,
    _data_dir: TempDir,
}

impl Workbench {
    /// `local` are the folders that stand for repositories.
    pub fn new(flags: &Flags, local: Vec<(String, PathBuf)>, documents: &Documents) -> anyhow::Result<Self> {
        let (settings, repositories) = (Arc::new(documents.settings()?), Arc::new(documents.repositories()));
        let (data_dir, stop) = (temporary_folder()?, CancellationToken::new());
        let options = Options {
            offline: flags.offline,
            patient: true,
            local: local.clone(),
            worker: std::env::current_exe().ok(),
            plugins: flags.plugins.config()?,
            ..Options::default()
        };
        let renderer = Renderer::new(data_dir.path(), options, stop.clone())?;
        let options = headway_generate::Options { offline: flags.offline, local };
        Ok(Self {
            generators: Generators::new(renderer.repositories().clone(), options, stop.clone()),
            renderer,
            surroundings: Surroundings { settings, repositories, ..Surroundings::default() },
            _stop: stop.drop_guard(),
            _data_dir: data_dir,
        })
    }

    pub async fn render(&self, app: &Application) -> anyhow::Result<Targets> {
        ensure!(
            app.spec.source_hydrator.is_none(),
            "`sourceHydrator` is not supported; point `source` at the hydrated branch"
        );
        let (changed, settings) = (Arc::new(Notify::new()), &self.surroundings.settings);
        let request = Request::of(app, app.spec.sources().to_vec(), settings);
        let feed = self.renderer.follow(request, self.surroundings.clone(), Recorded::default(), changed.clone());
        let rendered = loop {
            let desired = feed.current();
            match desired.outcome.filter(|_| desired.settled) {
                Some(outcome) => break outcome.map_err(|failure| anyhow!(failure.message))?,
                None => changed.notified().await,
            }
        };
        let kinds = Offline::new(settings, app.spec.destination.server());
        Ok(Targets::resolve(&rendered.manifests, Claimant::of(app, settings), &kinds))
    }

    /// `documents` stand for the cluster.
    pub async fn generate(&self, set: &ApplicationSet, documents: &Arc<Documents>) -> anyhow::Result<Generated> {
        // The API server would not let this through, and to take it for an empty list would hide a misspelling.
        ensure!(set.spec.generators.is_some(), "spec.generators: it is missing; add a list of generators");
        let (changed, clusters) = (Arc::new(Notify::new()), documents.clusters());
        let lacks_clusters = clusters.is_empty() && asks_for_clusters(&json!(set.spec.generators));
        let Surroundings { settings, repositories, .. } = self.surroundings.clone();
        let (project, lookup) = (Some(Arc::default()), documents.clone());
        let surroundings = headway_generate::Surroundings { settings, repositories, clusters, project, lookup };
        let feed = self.generators.follow(set, surroundings, changed.clone());
        let mut generated = loop {
            match feed.current() {
                Generation::Pending => changed.notified().await,
                Generation::Failed(failure) => return Err(failure.into()),
                Generation::Ready(generated) => break Arc::unwrap_or_clone(generated),
            }
        };
        if lacks_clusters {
            generated
                .warnings
                .push("only the local cluster is known; give the Secrets of others with --with".to_owned());
        }
        Ok(generated)
    }
}

fn asks_for_clusters(generators: &Value) -> bool {
    generators.as_array().into_iter().flatten().any(|entry| {
        entry["clusters"].is_object()
            || ["matrix", "merge"].iter().any(|it| asks_for_clusters(&entry[it]["generators"]))
    })
}

pub fn temporary_folder() -> anyhow::Result<TempDir> {
    tempfile::Builder::new().prefix("headway-").tempdir().context("cannot make a temporary folder")
}
