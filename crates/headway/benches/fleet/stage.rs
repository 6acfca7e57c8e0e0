//! A fresh control plane and Git server, with or without Headway.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};
use futures::{StreamExt, TryStreamExt, stream};
use headway_model::names::SETTINGS_CONFIG_MAP;
use headway_sandbox::git::{GitServer, ServedRepository};
use headway_sandbox::tools::{HELM, KUSTOMIZE, Toolbox};
use headway_sandbox::{AuditMark, AuditedRequest, Launch, Objects, Product, Sandbox, User};
use kube::ResourceExt;
use kube::runtime::{WatchStreamExt, watcher};
use serde_json::{Value, json};
use tokio::time::sleep;
use tokio_util::task::AbortOnDropHandle;

use crate::Options;
use crate::usage::Usage;
use crate::workload::{self, DESTINATION, HOME, Tool};

/// As many as Headway works on at once.
const AT_ONCE: usize = 16;
const PATIENCE: Duration = Duration::from_secs(3600);
const POLL: Duration = Duration::from_millis(10);
/// For what is under way to end, before rest is measured.
const CALM: Duration = Duration::from_secs(5);

/// The commit at which each Application is Synced and Healthy after a sync that succeeded.
type Settled = Arc<Mutex<HashMap<String, String>>>;

pub struct Stage {
    // Fields drop in order.
    product: Option<Product>,
    _watch: AbortOnDropHandle<()>,
    settled: Settled,
    pub launch: Launch,
    pub user: User,
    pub repo: Arc<ServedRepository>,
    pub git: GitServer,
    pub sandbox: Sandbox,
}

impl Stage {
    pub async fn new(options: &Options) -> Result<Self> {
        let sandbox = Sandbox::start(&definitions(options)?).await?;
        let objects = sandbox.objects();
        for name in [HOME, DESTINATION] {
            objects.apply(&json!({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": name}})).await?;
        }
        let metadata = json!({"name": SETTINGS_CONFIG_MAP, "namespace": HOME});
        let data = json!({"timeout.reconciliation": "1h"});
        objects.apply(&json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata, "data": data})).await?;
        let git = GitServer::start(&sandbox.folder().join("git")).await?;
        let (repo, user) = (git.add("fleet").await?, sandbox.add_user("headway").await?);
        let launch = Launch {
            binary: options.binary.clone(),
            kubeconfig: user.kubeconfig().into(),
            namespace: HOME.to_owned(),
            folder: sandbox.folder().join("headway"),
            programs: Toolbox::from_env().provide([HELM, KUSTOMIZE]).await?.into(),
        };
        let settled = Settled::default();
        let _watch = follow(objects, settled.clone()).await?;
        Ok(Self { product: None, _watch, settled, launch, user, repo, git, sandbox })
    }

    pub fn objects(&self) -> &Objects {
        self.sandbox.objects()
    }

    pub async fn create_all(&self, objects: impl Iterator<Item = Value>) -> Result<()> {
        each(objects, async |object| Ok(self.objects().create(&object, "bench").await.map(drop)?)).await
    }

    /// Commits their first release, and returns the commit.
    pub async fn add_applications(&self, repo: &ServedRepository, tool: Tool, names: &[String]) -> Result<String> {
        let commit = release(repo, tool, names, "first").await?;
        self.create_all(names.iter().map(|name| workload::application(name, repo.url()))).await?;
        Ok(commit)
    }

    /// Kills the one that runs, and keeps its data folder.
    pub async fn start(&mut self) -> Result<()> {
        self.stop();
        self.product = Some(self.launch.start().await?);
        Ok(())
    }

    pub fn stop(&mut self) {
        self.product = None;
    }

    pub async fn terminate(mut self) -> Result<()> {
        if let Some(product) = self.product.take() {
            product.terminate().await?;
        }
        Ok(())
    }

    pub fn product(&self) -> Result<&Product> {
        self.product.as_ref().context("Headway has not been started")
    }

    pub fn usage(&self) -> Result<Usage> {
        Usage::of(self.product()?.process.id())
    }

    pub async fn usage_at_rest(&self) -> Result<Usage> {
        sleep(CALM).await;
        self.usage()
    }

    /// Without watches, and without the renewals of Leases, which do not depend on the Applications.
    pub fn requests_since(&self, mark: AuditMark) -> Result<Vec<AuditedRequest>> {
        let mut requests = self.user.requests_since(mark)?;
        requests.retain(|request| request.verb != "watch" && request.resource != "leases");
        Ok(requests)
    }

    pub async fn send_webhook(&self, repo: &ServedRepository) -> Result<()> {
        let body = json!({"project": {"web_url": repo.url().trim_end_matches(".git")}}).to_string();
        let (address, headers) = (self.product()?.address, ["X-Gitlab-Event: Push Hook"]);
        let status = headway_sandbox::request(address, "POST /api/webhook", &headers, &body).await;
        ensure!(status == Some(200), "the webhook was answered with {status:?}");
        Ok(())
    }

    pub async fn until_settled(&self, names: &[String], commit: &str) -> Result<()> {
        let has_settled =
            |name: &String| self.settled.lock().is_ok_and(|all| all.get(name).is_some_and(|at| at == commit));
        let mut left: Vec<&String> = names.iter().collect();
        let all_have = async || {
            while left.pop_if(|name| has_settled(name)).is_some() {}
            Ok(left.is_empty())
        };
        self.until("every Application settles", all_have).await
    }

    pub async fn until_live(&self, name: &str, release: &str) -> Result<()> {
        let is_live = async || {
            let live = self.objects().get("ConfigMap", DESTINATION, name).await?;
            Ok(live.is_some_and(|live| live["data"]["release"] == release))
        };
        self.until("the change is live", is_live).await
    }

    /// How many Applications have this release in the cluster.
    pub async fn count_live(&self, release: &str) -> Result<usize> {
        let live = self.objects().list("ConfigMap", DESTINATION).await?;
        Ok(live.iter().filter(|live| live["data"]["release"] == release).count())
    }

    /// Commits a change to one Application, and returns the commit and the seconds from its webhook until it is live.
    pub async fn change_one(&self, repo: &ServedRepository, tool: Tool, name: &str, to: &str) -> Result<(String, f64)> {
        let commit = repo.commit(tool.files(name, to)).await?;
        let began = Instant::now();
        self.send_webhook(repo).await?;
        self.until_live(name, to).await?;
        Ok((commit, began.elapsed().as_secs_f64()))
    }

    pub async fn until(&self, what: &str, mut holds: impl AsyncFnMut() -> Result<bool>) -> Result<()> {
        let began = Instant::now();
        while !holds().await? {
            if began.elapsed() > PATIENCE || self.product.as_ref().is_some_and(|it| it.process.status().is_some()) {
                bail!("gave up waiting until {what}. Headway's log ends\n{}", self.launch.log_tail());
            }
            sleep(POLL).await;
        }
        Ok(())
    }
}

pub async fn release(repo: &ServedRepository, tool: Tool, names: &[String], release: &str) -> Result<String> {
    Ok(repo.commit(names.iter().flat_map(|name| tool.files(name, release))).await?)
}

pub async fn each<T>(items: impl Iterator<Item = T>, work: impl AsyncFn(T) -> Result<()>) -> Result<()> {
    stream::iter(items).map(|item| work(item)).buffer_unordered(AT_ONCE).try_collect().await
}

fn definitions(options: &Options) -> Result<Vec<Value>> {
    let mut definitions = Vec::new();
    for file in &options.crds {
        let name = file.display().to_string();
        let content = std::fs::read(file).with_context(|| format!("cannot read {name}"))?;
        definitions.extend(headway_model::read_manifests(&name, &content)?.iter().map(|it| it.to_value()));
    }
    Ok(if options.crds.is_empty() { headway_model::crds::definitions().into_iter().collect() } else { definitions })
}

async fn follow(objects: &Objects, settled: Settled) -> Result<AbortOnDropHandle<()>> {
    let changes = watcher(objects.api("Application", HOME).await?, watcher::Config::default());
    let following = changes.default_backoff().applied_objects().for_each(move |app| {
        if let (Ok(app), Ok(mut settled)) = (app, settled.lock()) {
            let status = &app.data["status"];
            let is_settled = status["sync"]["status"] == "Synced"
                && status["health"]["status"] == "Healthy"
                && status["operationState"]["phase"] == "Succeeded";
            let commit = status["sync"]["revision"].as_str().filter(|_| is_settled).unwrap_or_default();
            settled.insert(app.name_any(), commit.to_owned());
        }
        std::future::ready(())
    });
    Ok(AbortOnDropHandle::new(tokio::spawn(following)))
}
