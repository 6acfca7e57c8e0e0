//! Sets against real Git and real HTTP, both on loopback.

mod feeds;
mod generators;
mod git;
mod templates;

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use futures::future::{BoxFuture, FutureExt, ready};
use headway_model::application_set::ApplicationSet;
use headway_model::cluster::RegisteredCluster;
use headway_model::settings::{Parameters, Settings};
use headway_model::yaml;
use headway_sandbox::git::{GitServer, ServedRepository};
use headway_source::{Repositories, Timing};
use parking_lot::Mutex;
use serde_json::{Value, json};
use tempfile::TempDir;
use tokio::sync::Notify;
use tokio::time::timeout;
use tokio_util::sync::{CancellationToken, DropGuard};

use crate::{Collection, Feed, Generated, Generation, Generators, Lookup, Options, Surroundings};

const PATIENCE: Duration = Duration::from_secs(60);

struct World {
    generators: Generators,
    repositories: Repositories,
    repo: Arc<ServedRepository>,
    objects: Arc<Objects>,
    surroundings: Surroundings,
    _server: GitServer,
    _stop: DropGuard,
    _folder: TempDir,
}

/// By their kind's plural name.
#[derive(Default)]
struct Objects(Mutex<BTreeMap<&'static str, Vec<Value>>>);

impl Lookup for Objects {
    fn get<'a>(&'a self, collection: &'a Collection, name: &'a str) -> BoxFuture<'a, Result<Option<Value>, String>> {
        self.list(collection).map(move |all| Ok(all?.into_iter().find(|it| it["metadata"]["name"] == name))).boxed()
    }

    fn list<'a>(&'a self, collection: &'a Collection) -> BoxFuture<'a, Result<Vec<Value>, String>> {
        ready(self.0.lock().get(collection.plural.as_str()).cloned().ok_or_else(|| "forbidden".to_owned())).boxed()
    }
}

struct Followed {
    feed: Feed,
    changed: Arc<Notify>,
}

impl World {
    async fn new() -> Self {
        Self::with_patience(Duration::from_hours(1)).await
    }

    async fn with_patience(overdue: Duration) -> Self {
        let (folder, stop) = (TempDir::new().unwrap(), CancellationToken::new());
        let server = GitServer::start(&folder.path().join("server")).await.unwrap();
        let (hour, soon) = (Duration::from_hours(1), Duration::from_millis(50));
        let timing = Timing { overdue, silence: hour, first_retry: soon, longest_retry: soon, ..Timing::default() };
        let repositories = Repositories::new(&folder.path().join("data"), timing, stop.clone()).unwrap();
        let objects = Arc::new(Objects::default());
        Self {
            generators: Generators::new(repositories.clone(), Options::default(), stop.clone()),
            surroundings: Surroundings {
                settings: Arc::default(),
                repositories: Arc::default(),
                clusters: Arc::default(),
                project: Some(Arc::default()),
                lookup: objects.clone(),
            },
            repo: server.add("repo").await.unwrap(),
            repositories,
            objects,
            _server: server,
            _stop: stop.drop_guard(),
            _folder: folder,
        }
    }

    /// `spec` is YAML, in which `$REPO` is the repository. Go templates are on unless it says otherwise.
    fn set(&self, spec: &str) -> ApplicationSet {
        let mut spec: Value = yaml::from_str(&spec.replace("$REPO", self.repo.url())).unwrap();
        spec.as_object_mut().unwrap().entry("goTemplate").or_insert(true.into());
        serde_json::from_value(json!({"metadata": {"name": "set", "namespace": "home", "uid": "1"}, "spec": spec}))
            .unwrap()
    }

    fn follow(&self, spec: &str) -> Followed {
        let changed = Arc::new(Notify::new());
        Followed { feed: self.generators.follow(&self.set(spec), self.surroundings.clone(), changed.clone()), changed }
    }

    async fn generate(&self, spec: &str) -> Result<Arc<Generated>, String> {
        self.follow(spec).outcome().await
    }

    /// What `text` becomes with each set of parameters of one generator, in alphabetical order. It is in the plain
    /// mode if it begins with `plain:`.
    async fn fill(&self, generator: &str, text: &str) -> Result<Vec<String>, String> {
        let (is_go, text) = text.strip_prefix("plain:").map_or((true, text), |text| (false, text));
        let generator: Value = yaml::from_str(generator).unwrap();
        // A name that is not valid comes back too, among the skipped.
        let spec = json!({"goTemplate": is_go, "generators": [generator], "template": {"metadata": {"name": text}}});
        let generated = self.generate(&spec.to_string()).await?;
        let mut filled = names(&generated);
        filled.extend(generated.skipped.iter().map(|skipped| skipped.name.clone()));
        filled.sort();
        Ok(filled)
    }

    fn set_parameter(&mut self, key: &str, value: &str) {
        let parameters = Parameters::new([(key.to_owned(), value.to_owned())].into());
        self.surroundings.settings = Arc::new(Settings { parameters, ..Settings::default() });
    }
}

impl Followed {
    async fn outcome(&self) -> Result<Arc<Generated>, String> {
        self.until(|_| true).await
    }

    async fn until(&self, holds: impl Fn(&Result<Arc<Generated>, String>) -> bool) -> Result<Arc<Generated>, String> {
        loop {
            let outcome = match self.feed.current() {
                Generation::Pending => None,
                Generation::Failed(failure) => Some(Err(failure.message)),
                Generation::Ready(generated) => Some(Ok(generated)),
            };
            if let Some(outcome) = outcome.filter(&holds) {
                return outcome;
            }
            timeout(PATIENCE, self.changed.notified()).await.unwrap_or_else(|_| panic!("{:?}", self.feed.current()));
        }
    }

    async fn until_named(&self, expected: &[&str]) -> Arc<Generated> {
        self.until(|outcome| outcome.as_ref().is_ok_and(|generated| names(generated) == expected)).await.unwrap()
    }
}

fn names(generated: &Generated) -> Vec<String> {
    generated.applications.iter().map(|app| app.name().to_owned()).collect()
}

fn cluster(name: &str, stage: &str) -> RegisteredCluster {
    let labels = [("stage".to_owned(), stage.to_owned())].into();
    RegisteredCluster {
        name: name.to_owned(),
        server: format!("https://{stage}.test"),
        labels,
        ..RegisteredCluster::default()
    }
}

#[track_caller]
fn assert_fails<T: std::fmt::Debug>(outcome: Result<T, String>, parts: &[&str]) {
    let message = outcome.unwrap_err();
    assert!(parts.iter().all(|part| message.contains(part)), "{message:?} lacks one of {parts:?}");
}
