//! Real commands, run by Headway itself and behind a real socket.

mod commands;
mod feeds;
mod sidecars;

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use headway_model::Digest;
use headway_model::application::Source;
use headway_source::Folder;
use serde_json::{Value, json};
use tempfile::TempDir;
use tokio::task::JoinHandle;
use tokio_util::sync::{CancellationToken, DropGuard};

use super::{Config, Server, Timing};
use crate::cache::{Hold, Reuse};
use crate::engine::{Attempt, Engine, Part};
use crate::fault::Fault;
use crate::job::{Order, Pinned, Variables};
use crate::run::{Limits, Urgency};
use crate::{Options, Request, Surroundings};

/// Nothing connects to it.
const URL: &str = "http://127.0.0.1:1/repo.git";
const PATIENCE: Duration = Duration::from_secs(60);
const OFTEN: Duration = Duration::from_millis(20);
/// Prints a ConfigMap with the name `$1`.
const EMIT: &str = r#"emit() { printf -- '---\napiVersion: v1\nkind: ConfigMap\nmetadata: {name: "%s"}\n' "$1"; }"#;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Way {
    Local,
    Sidecar,
}

const BOTH_WAYS: [Way; 2] = [Way::Local, Way::Sidecar];

struct Lab {
    timing: Timing,
    commits: AtomicUsize,
    stop: CancellationToken,
    _guard: DropGuard,
    folder: TempDir,
}

struct RunningSidecar(CancellationToken, JoinHandle<()>);

impl RunningSidecar {
    async fn stop(self) {
        self.0.cancel();
        self.1.await.unwrap();
    }
}

impl Lab {
    fn new() -> Self {
        let timing = Timing { command: PATIENCE, check: PATIENCE, scan: OFTEN, warm_up: OFTEN, ..Timing::default() };
        let (stop, folder) = (CancellationToken::new(), TempDir::new().unwrap());
        fs::create_dir(folder.path().join("sockets")).unwrap();
        Self { timing, commits: AtomicUsize::new(0), _guard: stop.clone().drop_guard(), stop, folder }
    }

    fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    /// A command that knows `emit`, and this lab's folder as `$LAB`.
    fn sh(&self, script: &str) -> Value {
        json!({"command": ["sh", "-c"], "args": [format!("LAB={}; {EMIT}; {script}", self.folder.path().display())]})
    }

    fn define(&self, name: &str, spec: &Value) -> PathBuf {
        let file = self.path(&format!("{name}.yaml"));
        let definition = json!({"kind": "ConfigManagementPlugin", "metadata": {"name": name}, "spec": spec});
        fs::write(&file, headway_model::yaml::to_string(&definition)).unwrap();
        file
    }

    async fn sidecar(&self, name: &str, spec: &Value) -> RunningSidecar {
        let (file, socket_dir, work_dir) = (self.define(name, spec), self.path("sockets"), self.path("work"));
        let (server, stop) =
            (Server { file, socket_dir, work_dir, timeout: self.timing.command }, self.stop.child_token());
        let serving = server.run(stop.clone());
        let task = tokio::spawn(async { serving.await.unwrap() });
        let socket = self.path(&format!("sockets/{name}.sock"));
        until(async || std::os::unix::net::UnixStream::connect(&socket).is_ok()).await;
        RunningSidecar(stop, task)
    }

    fn start(&self, files: &[PathBuf]) -> Arc<Engine> {
        let plugins = Config { timing: self.timing, ..Config::new(files, Some(self.path("sockets"))).unwrap() };
        let options = Options { plugins, local: vec![(URL.to_owned(), self.path("tree"))], ..Options::default() };
        let timing = headway_source::Timing { first_retry: OFTEN, ..Default::default() };
        Engine::new(&self.path("data"), options, timing, Limits::default(), self.stop.clone()).unwrap().into()
    }

    /// With one plugin, called `p`.
    async fn with(&self, way: Way, spec: Value) -> Arc<Engine> {
        if way == Way::Local {
            return self.start(&[self.define("p", &spec)]);
        }
        self.sidecar("p", &spec).await;
        self.start(&[])
    }

    /// The folder `web` of a new commit. A file that begins with `#!` is executable.
    fn order(&self, files: &[(&str, &str)], plugin: Value) -> Order {
        let revision = format!("commit{}", self.commits.fetch_add(1, Ordering::Relaxed));
        let (root, id) = (self.path(&revision), Digest::of(&revision));
        fs::create_dir_all(root.join("web")).unwrap();
        for (name, content) in files {
            let path = root.join(name);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(&path, content).unwrap();
            fs::set_permissions(path, PermissionsExt::from_mode(if content.starts_with("#!") { 0o755 } else { 0o644 }))
                .unwrap();
        }
        let source = json!({"repoURL": URL, "path": "web", "plugin": plugin});
        let source: Source = serde_json::from_value(source).unwrap();
        let [instance, project, destination_namespace] = ["app", "default", "ns"].map(str::to_owned);
        let request = Request { instance, project, destination_namespace, ..Request::default() };
        let files = Arc::new(Folder::new(root, id));
        Order {
            variables: Variables::new(&request, &source, &revision),
            source,
            path: b"web".into(),
            pinned: Pinned { revision: revision.into(), files, origin: Digest::of("repo"), id },
            request: Arc::new(request),
            surroundings: Surroundings::default(),
            pins: Arc::default(),
        }
    }

    fn named(&self, name: &str) -> Arc<Order> {
        self.order(&[], json!({"name": name})).into()
    }

    fn unnamed(&self, files: &[(&str, &str)]) -> Arc<Order> {
        self.order(files, Value::Null).into()
    }
}

async fn until(holds: impl AsyncFn() -> bool) {
    let wait = async {
        while !holds().await {
            tokio::time::sleep(OFTEN).await;
        }
    };
    tokio::time::timeout(PATIENCE, wait).await.unwrap();
}

/// The names of the manifests, `unclaimed`, or the error.
fn summary(outcome: &Result<Option<Part>, Fault>) -> String {
    match outcome {
        Ok(Some(part)) => part.output.manifests.iter().map(|it| it.name.as_str()).collect::<Vec<_>>().join(" "),
        Ok(None) => "unclaimed".to_owned(),
        Err(fault) => fault.to_string(),
    }
}

async fn attempt(engine: &Arc<Engine>, order: &Arc<Order>, reuse: Reuse) -> Result<Option<Part>, Fault> {
    engine.by_plugin(order, &Attempt { reuse, urgency: Urgency::Awaited, previous: None, hold: Hold::default() }).await
}

async fn render(engine: &Arc<Engine>, order: &Arc<Order>) -> String {
    summary(&attempt(engine, order, Reuse::Anything).await)
}
