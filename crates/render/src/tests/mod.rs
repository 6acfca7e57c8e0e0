//! Feeds against real Git, served over HTTP on loopback.

mod charts;
mod directories;
mod feeds;
mod history;
mod jsonnet;
mod monorepo;
mod programs;

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use headway_model::application::Refresh;
use headway_model::desired::{Desired, Rendered};
use headway_model::repository::{Repositories, RepositorySecret};
use headway_model::settings::Settings;
use headway_sandbox::files;
use headway_sandbox::git::{Availability, Content, GitServer, ServedRepository};
use headway_sandbox::tools::{HELM, KUSTOMIZE, Toolbox};
use headway_source::Timing;
use serde_json::{Value, json};
use tempfile::TempDir;
use tokio::sync::Notify;
use tokio::time::timeout;
use tokio_util::sync::CancellationToken;

use crate::run::Limits;
use crate::{Feed, Options, Recorded, Renderer, Request, Surroundings};

const PATIENCE: Duration = Duration::from_secs(60);
const OFTEN: Duration = Duration::from_millis(50);

/// Quick to retry, and too patient for a slow machine to look like an outage.
fn timing() -> Timing {
    Timing { overdue: PATIENCE, silence: PATIENCE, first_retry: OFTEN, longest_retry: 4 * OFTEN, ..Timing::default() }
}

struct World {
    renderer: Renderer,
    repo: Arc<ServedRepository>,
    server: GitServer,
    /// These and the limits take effect at a restart.
    options: Options,
    limits: Limits,
    surroundings: Surroundings,
    stop: CancellationToken,
    folder: TempDir,
}

impl World {
    async fn new() -> Self {
        let (folder, stop) = (TempDir::new().unwrap(), CancellationToken::new());
        let server = GitServer::start(&folder.path().join("server")).await.unwrap();
        let (options, limits, surroundings) = <(Options, Limits, Surroundings)>::default();
        let renderer =
            Renderer::with_bounds(&folder.path().join("data"), options.clone(), timing(), limits, stop.clone())
                .unwrap();
        Self { renderer, repo: server.add("repo").await.unwrap(), server, options, limits, surroundings, stop, folder }
    }

    async fn with_tools() -> Self {
        let (mut world, programs) = (Self::new().await, Toolbox::from_env().provide([HELM, KUSTOMIZE]).await.unwrap());
        world.options.search_path = std::env::join_paths(programs.iter().flat_map(|it| it.parent())).ok();
        world.restart(timing());
        world
    }

    fn data(&self, path: &str) -> PathBuf {
        self.folder.path().join("data").join(path)
    }

    fn configure(&mut self, key: &str, value: &str) {
        self.surroundings.settings = Settings::from_config_map(&[(key.into(), value.into())].into()).into();
    }

    fn set_secret(&mut self, data: &[(&str, &str)]) {
        Arc::make_mut(&mut self.surroundings.repositories).set_secrets([secret(data)]);
    }

    fn restart(&mut self, timing: Timing) {
        std::mem::take(&mut self.stop).cancel();
        let (data, options) = (self.folder.path().join("data"), self.options.clone());
        self.renderer = Renderer::with_bounds(&data, options, timing, self.limits, self.stop.clone()).unwrap();
    }

    fn lose_the_data_folder(&self) {
        std::fs::remove_dir_all(self.folder.path().join("data")).unwrap();
    }

    async fn commit(&self, files: impl IntoIterator<Item = (String, Content)>) -> String {
        self.repo.commit(files).await.unwrap()
    }

    async fn git(&self, arguments: &str) -> String {
        self.repo.git(&arguments.split(' ').collect::<Vec<_>>()).await.unwrap()
    }

    /// `sources` is one source or a list. Each is in this world's repository unless it names another.
    fn follow(&self, sources: Value, recorded: Recorded) -> App {
        let sources = sources.as_array().cloned().unwrap_or_else(|| vec![sources]).into_iter().map(|mut source| {
            source.as_object_mut().unwrap().entry("repoURL").or_insert(self.repo.url().into());
            serde_json::from_value(source).unwrap()
        });
        let [instance, project, destination_namespace] = ["web", "default", "web"].map(str::to_owned);
        let request =
            Request { instance, project, destination_namespace, sources: sources.collect(), ..Request::default() };
        let changed = Arc::new(Notify::new());
        App { feed: self.renderer.follow(request, self.surroundings.clone(), recorded, changed.clone()), changed }
    }

    fn follow_web(&self, recorded: Recorded) -> App {
        self.follow(json!({"path": "web"}), recorded)
    }

    async fn render(&self, sources: Value) -> Desired {
        self.follow(sources, Recorded::default()).settled().await
    }
}

struct App {
    feed: Feed,
    changed: Arc<Notify>,
}

impl App {
    async fn until(&self, holds: impl Fn(&Desired) -> bool) -> Desired {
        loop {
            let desired = self.feed.current();
            if desired.settled && holds(&desired) {
                return desired;
            }
            timeout(PATIENCE, self.changed.notified()).await.unwrap_or_else(|_| panic!("stuck at {desired:?}"));
        }
    }

    async fn settled(&self) -> Desired {
        self.until(|_| true).await
    }

    async fn refreshed(&self) -> Desired {
        self.feed.refresh(Refresh::Normal);
        self.settled().await
    }
}

fn config_map(name: &str) -> String {
    format!("apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: {name}\n")
}

/// A chart of one ConfigMap, whose name is a template.
fn chart(folder: &str, name: &str) -> [(String, Content); 2] {
    files![
        format!("{folder}/Chart.yaml") => json!({"apiVersion": "v2", "name": "web", "version": "1.0.0"}),
        format!("{folder}/templates/a.yaml") => config_map(name),
    ]
}

fn secret(data: &[(&str, &str)]) -> RepositorySecret {
    RepositorySecret::new(
        "secret",
        false,
        &data.iter().map(|(key, value)| (key.to_string(), value.to_string())).collect(),
    )
}

async fn eventually(mut holds: impl FnMut() -> bool) {
    let poll = async {
        while !holds() {
            tokio::time::sleep(OFTEN / 5).await;
        }
    };
    timeout(PATIENCE, poll).await.expect("the condition never held");
}

fn link(target: &str) -> Content {
    Content::Symlink(target.into())
}

fn compared(commit: &str) -> Recorded {
    Recorded { compared: vec![commit.to_owned()], ..Recorded::default() }
}

fn synced(commit: &str) -> Recorded {
    Recorded { synced: vec![commit.to_owned()], ..Recorded::default() }
}

#[track_caller]
fn rendered(desired: &Desired) -> Arc<Rendered> {
    desired.outcome.clone().unwrap().unwrap()
}

/// The names of the manifests, with spaces between.
#[track_caller]
fn names(desired: &Desired) -> String {
    rendered(desired).manifests.iter().map(|it| it.name.as_str()).collect::<Vec<_>>().join(" ")
}

fn is_good(desired: &Desired) -> bool {
    matches!(desired.outcome, Some(Ok(_)))
}

#[track_caller]
fn assert_fault(desired: &Desired, expected: &str) {
    let Some(Err(failure)) = &desired.outcome else { panic!("expected {expected:?}, got {desired:?}") };
    assert!(failure.message.contains(expected) && !failure.transient, "expected {expected:?}, got {failure:?}");
}
