//! Plans a folder on disk and runs the real programs on the narrow layout. The engine would hide an overlooked input
//! by trying again with the whole tree.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Arc;
use std::time::Duration;

use headway_model::desired::{Capabilities, RenderFailure};
use headway_model::settings::Settings;
use headway_model::{Digest, Manifest, yaml};
use headway_sandbox::git::Content;
use headway_sandbox::tools::{HELM, KUSTOMIZE, Toolbox};
use headway_source::{Files, Folder};
use serde_json::Value;
use tempfile::TempDir;
use tokio::sync::Notify;
use tokio_util::sync::CancellationToken;

use crate::fault::Fault;
use crate::job::{Answer, Build, Job, Need, Order, Pinned, Pins, Scope, Variables};
use crate::run::{Limits, Runner, Urgency};
use crate::{Options, Recorded, Renderer, Request, Surroundings, paths};

const REVISION: &str = "0123456789abcdef0123456789abcdef01234567";

pub(crate) struct Bench {
    pub surroundings: Surroundings,
    search_path: std::ffi::OsString,
    pub scope: Scope,
    planner: fn(&Job<'_>) -> Result<Build, Fault>,
    answers: BTreeMap<Need, Answer>,
    references: Vec<(String, Arc<dyn Files>)>,
    runner: Runner,
    folder: TempDir,
}

impl Bench {
    pub async fn new(planner: fn(&Job<'_>) -> Result<Build, Fault>) -> Self {
        let programs = Toolbox::from_env().provide([HELM, KUSTOMIZE]).await.unwrap();
        let search_path = std::env::join_paths(programs.iter().map(|program| program.parent().unwrap())).unwrap();
        let folder = TempDir::new().unwrap();
        let runner = Runner::new(folder.path().join("scratch"), Some(search_path.clone()), Limits::default());
        let (surroundings, answers, references) = Default::default();
        Self { surroundings, search_path, scope: Scope::Narrow, planner, answers, references, runner, folder }
    }

    pub fn repository(&self) -> PathBuf {
        self.folder.path().join("repository")
    }

    pub fn write(&self, files: impl IntoIterator<Item = (String, Content)>) {
        write(&self.repository(), files);
    }

    pub fn configure(&mut self, settings: &[(&str, &str)]) {
        let settings = settings.iter().map(|(key, value)| (key.to_string(), value.to_string())).collect();
        self.surroundings.settings = Settings::from_config_map(&settings).into();
    }

    pub fn set_cluster(&mut self, kube_version: &str, api: &str) {
        let capabilities = Capabilities { kube_version: kube_version.into(), api_versions: vec![api.into()] };
        self.surroundings.capabilities = capabilities.into();
    }

    pub fn answer(&mut self, need: Need, revision: &str, files: impl IntoIterator<Item = (String, Content)>) {
        let root = self.folder.path().join(format!("pin-{}", self.answers.len()));
        write(&root, files);
        self.answers.insert(need, Ok(pinned(root, revision)));
    }

    pub fn refuse(&mut self, need: Need, message: &str) {
        self.answers.insert(need, Err(RenderFailure { message: message.into(), transient: false }));
    }

    pub fn refer(&mut self, name: &str, files: impl IntoIterator<Item = (String, Content)>) {
        let root = self.folder.path().join(format!("ref-{name}"));
        write(&root, files);
        self.references.push((name.into(), pinned(root, "").files));
    }

    fn order(&self, mut source: Value) -> Order {
        source["repoURL"] = "https://git.example/apps".into();
        let source: headway_model::application::Source = serde_json::from_value(source).unwrap();
        let [instance, project, destination_namespace] = ["team_web", "default", "shop"].map(str::to_owned);
        let request = Request { instance, project, destination_namespace, ..Request::default() };
        Order {
            path: paths::clean(source.path()).unwrap(),
            pinned: pinned(self.repository(), REVISION),
            variables: Variables::new(&request, &source, REVISION),
            source,
            request: request.into(),
            surroundings: self.surroundings.clone(),
            pins: Pins::new(self.references.clone(), self.answers.clone()).into(),
        }
    }

    pub fn plan(&self, source: Value) -> Result<Build, Fault> {
        (self.planner)(&self.order(source).job(self.scope))
    }

    /// What a plan that lacks pins asks for.
    pub fn needs(&self, source: Value) -> Vec<Need> {
        let order = self.order(source);
        assert_eq!((self.planner)(&order.job(self.scope)).err(), Some(Fault::Pending));
        order.pins.asked()
    }

    #[track_caller]
    pub fn assert_refused(&self, source: Value, expected: &str) {
        let message = self.plan(source.clone()).err().map(|fault| fault.to_string());
        assert!(message.as_ref().is_some_and(|it| it.contains(expected)), "{source}: {message:?} lacks {expected:?}");
    }

    pub async fn try_render(&self, source: Value) -> Result<Vec<Value>, Fault> {
        let prepared = self.runner.prepare(self.plan(source)?, &self.surroundings.settings.rendering).await?;
        Ok(objects(&self.runner.run(prepared.into(), Urgency::Awaited, headway_model::Digest::of("")).await?))
    }

    pub async fn render(&self, source: Value) -> Vec<Value> {
        self.try_render(source.clone()).await.unwrap_or_else(|fault| panic!("{source}: {fault}"))
    }

    /// The objects that the engine gives, with real pins for all but the repository itself.
    pub async fn through_the_engine(&self, source: Value) -> Vec<Value> {
        let order = self.order(source);
        let local = vec![(order.source.repo_url.clone(), self.repository())];
        let options = Options { local, search_path: Some(self.search_path.clone()), ..Options::default() };
        let (data, stop, changed) = (TempDir::new().unwrap(), CancellationToken::new(), Arc::new(Notify::new()));
        let renderer = Renderer::new(data.path(), options, stop.clone()).unwrap();
        let _stop = stop.drop_guard();
        let request = Request { sources: vec![order.source], ..(*order.request).clone() };
        let feed = renderer.follow(request, order.surroundings, Recorded::default(), changed.clone());
        while !feed.current().settled {
            tokio::time::timeout(Duration::from_secs(60), changed.notified()).await.unwrap();
        }
        feed.current().outcome.unwrap().unwrap().manifests.iter().map(Manifest::to_value).collect()
    }

    /// Runs a program in a folder of the repository, as a user would.
    pub fn directly(&self, folder: &str, command: &[&str]) -> Vec<u8> {
        let path = std::env::split_paths(&self.search_path).chain(["/usr/bin".into(), "/bin".into()]);
        let mut program = Command::new(command[0]);
        program.args(&command[1..]).current_dir(self.repository().join(folder)).env_clear();
        program.env("PATH", std::env::join_paths(path).unwrap()).env("HOME", self.folder.path());
        let output = program.output().unwrap();
        assert!(output.status.success(), "{command:?}: {}", String::from_utf8_lossy(&output.stderr));
        output.stdout
    }
}

pub(crate) fn objects(output: &[u8]) -> Vec<Value> {
    yaml::documents(str::from_utf8(output).unwrap()).map(|document| document.unwrap().value).collect()
}

pub(crate) fn names(objects: &[Value]) -> String {
    let mut names: Vec<_> = objects.iter().map(|object| object["metadata"]["name"].as_str().unwrap()).collect();
    names.sort_unstable();
    names.join(" ")
}

pub(crate) fn link(target: &str) -> Content {
    Content::Symlink(target.into())
}

pub(crate) fn under(folder: &str, files: impl IntoIterator<Item = (String, Content)>) -> Vec<(String, Content)> {
    files.into_iter().map(|(path, content)| (format!("{folder}/{path}"), content)).collect()
}

/// It renders one ConfigMap, named after the chart and its version, whose `data.value` is `template`.
pub(crate) fn chart(name: &str, version: &str, template: &str) -> Vec<(String, Content)> {
    let manifest = "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: {{ .Chart.Name }}-{{ .Chart.Version }}\n";
    Vec::from(headway_sandbox::files![
        "Chart.yaml" => format!("apiVersion: v2\nname: {name}\nversion: {version}\n"),
        "values.yaml" => "{}\n",
        "templates/map.yaml" => format!("{manifest}data:\n  value: |-\n    {template}\n"),
    ])
}

pub(crate) fn chart_need(repository: &str, name: &str, version: &str) -> Need {
    Need::Chart { repository: repository.into(), name: name.into(), version: version.into() }
}

fn pinned(root: PathBuf, revision: &str) -> Pinned {
    let id = Digest::of(root.as_os_str().as_encoded_bytes());
    Pinned { revision: revision.into(), files: Arc::new(Folder::new(root, id)), origin: id, id }
}

fn write(root: &Path, files: impl IntoIterator<Item = (String, Content)>) {
    for (path, content) in files {
        let path = root.join(path);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        match content {
            Content::File(bytes) => std::fs::write(path, bytes),
            Content::Symlink(target) => std::os::unix::fs::symlink(target, path),
            Content::Deleted => std::fs::remove_file(&path).or_else(|_| std::fs::remove_dir_all(&path)),
        }
        .unwrap();
    }
}
