//! What one scenario works in: two fresh namespaces, a Git server and a `headway serve` of its own.

use std::cell::RefCell;
use std::fmt::Write;
use std::path::PathBuf;
use std::process::ExitStatus;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use headway_model::names::SETTINGS_CONFIG_MAP;
use headway_sandbox::git::{Content, GitServer, ServedRepository};
use headway_sandbox::tools::{self, Toolbox};
use headway_sandbox::{AuditMark, Launch, Objects, Product, Sandbox, User};
use serde_json::{Value, json};

use crate::manifests::{Edit, namespace};

/// Poll intervals for [`World::start_with`].
pub const OFTEN: &str = "1s";
pub const NEVER: &str = "1h";

const REPORTED_APPLICATIONS: usize = 5;

pub async fn rendering_programs() -> [PathBuf; 2] {
    Toolbox::from_env().provide([tools::HELM, tools::KUSTOMIZE]).await.unwrap_or_else(|error| panic!("{error}"))
}

/// Any failure to set something up panics, which fails the scenario.
///
/// Objects are JSON, and null stands for whatever is absent: `w.get("ConfigMap", "web").await["data"]["value"]`.
pub struct World {
    /// Where Applications deploy to.
    pub namespace: String,
    /// Where Applications and settings live.
    pub home: String,
    pub repo: Arc<ServedRepository>,
    /// Who the product is to the API server.
    pub user: User,
    pub launch: Launch,
    product: RefCell<Option<Product>>,
    git: GitServer,
    pub sandbox: Arc<Sandbox>,
}

impl World {
    pub async fn new(sandbox: Arc<Sandbox>) -> Self {
        static WORLDS: AtomicUsize = AtomicUsize::new(0);
        let name = format!("w{:03}", WORLDS.fetch_add(1, Ordering::Relaxed));
        let home = format!("{name}-cd");
        for each in [&name, &home] {
            sandbox.objects().apply(&namespace(each)).await.unwrap();
        }
        let folder = sandbox.folder().join(&name);
        let git = GitServer::start(&folder.join("git")).await.unwrap();
        let repo = git.add("deploy").await.unwrap();
        let user = sandbox.add_user(&name).await.unwrap();
        let binary = env!("CARGO_BIN_EXE_headway").into();
        let launch = Launch {
            binary,
            kubeconfig: user.kubeconfig().into(),
            namespace: home.clone(),
            folder,
            programs: rendering_programs().await.into(),
        };
        Self { namespace: name, home, repo, user, launch, product: RefCell::default(), git, sandbox }
    }

    /// Fails the scenario if the product stopped without being asked to.
    pub fn assert_product_did_not_crash(&self) {
        let status = self.product.borrow().as_ref().and_then(|product| product.process.status());
        assert_eq!(status, None, "headway serve stopped by itself");
    }

    /// What to show when the scenario failed.
    pub async fn report(&self) -> String {
        let mut report = String::new();
        let mut applications = self.objects().list("Application", &self.home).await.unwrap_or_default();
        applications.sort_by_key(crate::applications::is_settled);
        for app in applications.iter().take(REPORTED_APPLICATIONS) {
            writeln!(report, "\n--- Application {}\noperation: {}", app["metadata"]["name"], app["operation"]).unwrap();
            for (field, value) in app["status"].as_object().into_iter().flatten() {
                writeln!(report, "{field}: {:.1500}", value.to_string()).unwrap();
            }
        }
        if let Some(status) = self.product.borrow().as_ref().and_then(|product| product.process.status()) {
            writeln!(report, "\n--- headway serve has stopped ({status})").unwrap();
        }
        format!("{report}\n--- The log of headway serve ends\n{}", self.launch.log_tail())
    }
}

/// The product.
impl World {
    pub async fn start(&self) {
        self.start_with(OFTEN, &[]).await;
    }

    /// `settings` are further keys of `argocd-cm`.
    pub async fn start_with(&self, poll_interval: &str, settings: &[(&str, &str)]) {
        let polling = [("timeout.reconciliation", poll_interval), ("timeout.reconciliation.jitter", "0s")];
        self.configure(&[&polling, settings].concat()).await;
        self.restart().await;
    }

    /// Sets these keys of `argocd-cm`, and keeps the others.
    pub async fn configure(&self, settings: &[(&str, &str)]) {
        let old = self.get_in(&self.home, "ConfigMap", SETTINGS_CONFIG_MAP).await;
        let data = old["data"].clone().with(settings.iter().copied().collect());
        let labels = json!({"app.kubernetes.io/part-of": "argocd"});
        let metadata = json!({"name": SETTINGS_CONFIG_MAP, "namespace": self.home, "labels": labels});
        self.apply(json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata, "data": data})).await;
    }

    /// Kills the product if it runs, and starts it with the same settings and data folder.
    pub async fn restart(&self) {
        self.kill();
        let product = self.launch.start().await.unwrap_or_else(|error| panic!("{error}"));
        self.product.replace(Some(product));
    }

    /// Takes one that was started in another way for the product.
    pub fn adopt(&self, product: Product) {
        self.product.replace(Some(product));
    }

    /// By SIGKILL.
    pub fn kill(&self) {
        self.assert_product_did_not_crash();
        self.product.take();
    }

    /// By SIGTERM.
    pub async fn terminate(&self) -> ExitStatus {
        let product = self.product.take().expect("the product runs");
        product.terminate().await.unwrap_or_else(|error| panic!("{error}"))
    }

    pub fn address(&self) -> std::net::SocketAddr {
        self.product.borrow().as_ref().expect("the product runs").address
    }

    /// The HTTP status of a GET from the product.
    pub async fn probe(&self, path: &str) -> Option<u16> {
        let address = self.product.borrow().as_ref().expect("the product runs").address;
        headway_sandbox::probe(address, path).await
    }

    /// Delivers GitLab's webhook for a push to this repository, and returns the HTTP status.
    pub async fn push_event(&self, url: &str, token: &str) -> u16 {
        let address = self.product.borrow().as_ref().expect("the product runs").address;
        let headers = ["X-Gitlab-Event: Push Hook", &format!("X-Gitlab-Token: {token}")];
        let body = json!({"project": {"web_url": url.trim_end_matches(".git")}}).to_string();
        headway_sandbox::request(address, "POST /api/webhook", &headers, &body).await.unwrap()
    }

    pub fn log(&self) -> String {
        std::fs::read_to_string(self.launch.log()).unwrap()
    }

    pub fn audit_mark(&self) -> AuditMark {
        self.user.mark()
    }

    /// What the product tried to change, as `patch /api/v1/... (200)`. Dry runs are left out.
    pub fn writes_since(&self, mark: AuditMark) -> Vec<String> {
        self.user.writes_since(mark).unwrap().iter().map(ToString::to_string).collect()
    }

    pub fn dry_runs_since(&self, mark: AuditMark) -> Vec<String> {
        self.user.dry_runs_since(mark).unwrap().iter().map(ToString::to_string).collect()
    }
}

/// Git.
impl World {
    /// Returns the commit's id. See [`headway_sandbox::files!`].
    pub async fn commit(&self, files: impl IntoIterator<Item = (String, Content)>) -> String {
        self.repo.commit(files).await.unwrap()
    }

    pub async fn git(&self, arguments: &[&str]) -> String {
        self.repo.git(arguments).await.unwrap()
    }

    pub async fn add_repo(&self, name: &str) -> Arc<ServedRepository> {
        self.git.add(name).await.unwrap()
    }
}

/// The cluster. Unless a namespace is named, it is the destination.
impl World {
    /// For everything that has no shorthand here.
    pub fn objects(&self) -> &Objects {
        self.sandbox.objects()
    }

    pub async fn get(&self, kind: &str, name: &str) -> Value {
        self.get_in(&self.namespace, kind, name).await
    }

    pub async fn get_in(&self, namespace: &str, kind: &str, name: &str) -> Value {
        self.objects().get(kind, namespace, name).await.unwrap().unwrap_or_default()
    }

    pub async fn exists(&self, kind: &str, name: &str) -> bool {
        !self.get(kind, name).await.is_null()
    }

    /// The value of a [`config_map`](crate::manifests::config_map).
    pub async fn value(&self, name: &str) -> Value {
        self.get("ConfigMap", name).await["data"]["value"].clone()
    }

    pub async fn apply(&self, object: Value) -> Value {
        self.objects().apply(&self.placed(object)).await.unwrap()
    }

    /// As another tool would, without server-side apply.
    pub async fn create_as(&self, field_manager: &str, object: Value) -> Value {
        self.objects().create(&self.placed(object), field_manager).await.unwrap()
    }

    pub async fn patch(&self, kind: &str, name: &str, patch: Value) -> Value {
        self.objects().patch(kind, &self.namespace, name, &patch).await.unwrap()
    }

    pub async fn delete(&self, kind: &str, name: &str) {
        self.objects().delete(kind, &self.namespace, name).await.unwrap();
    }

    /// New Pods with this image stay Pending.
    pub fn hold(&self, image: &str) {
        self.sandbox.node().hold(&self.namespace, image);
    }

    pub fn release(&self, image: &str) {
        self.sandbox.node().release(&self.namespace, image);
    }

    /// The API server drops it again from an object of a kind that has none.
    fn placed(&self, mut object: Value) -> Value {
        if object["metadata"]["namespace"].is_null() {
            object["metadata"]["namespace"] = json!(self.namespace);
        }
        object
    }
}
