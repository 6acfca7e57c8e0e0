//! etcd, kube-apiserver and kube-controller-manager on loopback.

mod commands;
pub(crate) mod credentials;

use std::net::SocketAddr;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde_json::{Value, json};
use tokio::net::TcpStream;
use tokio::sync::watch;

use self::credentials::Credentials;
use crate::ports::{free_addresses, retry_if_taken};
use crate::scratch::write_file;
use crate::tools::{API_SERVER, CONTROLLER_MANAGER, ETCD, Toolbox};
use crate::wait::wait_for;
use crate::{Error, Objects, Process, Result, Signal, Step};

pub(crate) const ADMIN_KUBECONFIG: &str = "admin.kubeconfig";
/// Generous, for a small machine that is compiling at the same time.
const START_LIMIT: Duration = Duration::from_secs(120);
/// For the API server to answer and log the requests under way. It would wait a minute for the watches.
const DRAIN_TIME: Duration = Duration::from_secs(2);

pub(crate) struct ControlPlane {
    // Fields drop in order: each program stops before the one that it depends on.
    controller_manager: Process,
    api: ApiServer,
}

struct ApiServer {
    /// None during a restart.
    process: watch::Sender<Option<Arc<Process>>>,
    spawn: Box<dyn Fn() -> Result<Process> + Send + Sync>,
    etcd: Process,
    address: SocketAddr,
    ca_pem: String,
    objects: Objects,
}

impl ControlPlane {
    pub async fn start(folder: &Path, crds: &[Value]) -> Result<Self> {
        let [etcd, api_server, controller_manager] =
            Toolbox::from_env().provide([ETCD, API_SERVER, CONTROLLER_MANAGER]).await?;

        let step = Step::begin("Starting etcd and kube-apiserver");
        let credentials = Credentials::write_to(folder)?;
        let api = retry_if_taken(|| ApiServer::start(&etcd, &api_server, folder, &credentials)).await?;
        api.write_kubeconfig(&folder.join(ADMIN_KUBECONFIG), &credentials.admin_token)?;
        // First, because a running garbage collector takes up to 30 s to notice a new kind.
        for crd in crds {
            api.install_crd(crd).await?;
        }
        step.done();

        let step = Step::begin("Starting kube-controller-manager");
        let command = commands::controller_manager(&controller_manager, folder);
        let controller_manager = Process::spawn(CONTROLLER_MANAGER.program, command, &log(folder, "controllers"))?;
        let at_work = || async { matches!(api.objects.get("ServiceAccount", "default", "default").await, Ok(Some(_))) };
        controller_manager.reach("start its controllers", START_LIMIT, at_work).await?;
        step.done();
        Ok(Self { controller_manager, api })
    }

    pub fn objects(&self) -> &Objects {
        &self.api.objects
    }

    pub fn address(&self) -> SocketAddr {
        self.api.address
    }

    pub fn write_kubeconfig(&self, path: &Path, token: &str) -> Result<()> {
        self.api.write_kubeconfig(path, token)
    }

    pub async fn restart_api_server(&self) -> Result<()> {
        if let Some(old) = self.api.process.send_replace(None) {
            old.signal(Signal::TERM);
            if old.exit_within(DRAIN_TIME).await.is_err() {
                old.signal(Signal::KILL);
                old.exit_within(START_LIMIT).await?;
            }
        }
        let new = Arc::new((self.api.spawn)()?);
        self.api.process.send_replace(Some(new.clone()));
        new.reach("become ready", START_LIMIT, || self.api.objects.server_is_ready()).await
    }

    pub async fn failure(&self) -> Error {
        // The first of these to stop takes the later ones with it.
        tokio::select! {
            biased;
            failure = self.api.etcd.failure() => failure,
            failure = self.api.failure() => failure,
            failure = self.controller_manager.failure() => failure,
        }
    }
}

impl ApiServer {
    async fn start(etcd: &Path, api_server: &Path, folder: &Path, credentials: &Credentials) -> Result<Self> {
        let [clients, peers, address] = free_addresses()?;
        let etcd = Process::spawn(ETCD.program, commands::etcd(etcd, folder, clients, peers), &log(folder, "etcd"))?;
        etcd.reach("listen", START_LIMIT, || async { TcpStream::connect(clients).await.is_ok() }).await?;

        let (program, folder) = (api_server.to_owned(), folder.to_owned());
        let spawn = Box::new(move || {
            let command = commands::api_server(&program, &folder, address, clients)?;
            Process::spawn(API_SERVER.program, command, &log(&folder, "apiserver"))
        });
        let process = spawn()?;
        let objects = Objects::new(admin_client(address, credentials)?);
        tokio::select! {
            ready = process.reach("become ready", START_LIMIT, || objects.server_is_ready()) => ready?,
            failure = etcd.failure() => return Err(failure),
        }
        let process = watch::Sender::new(Some(Arc::new(process)));
        Ok(Self { process, spawn, etcd, address, ca_pem: credentials.ca_pem.clone(), objects })
    }

    /// A restart is none.
    async fn failure(&self) -> Error {
        let mut processes = self.process.subscribe();
        loop {
            let process = processes.borrow_and_update().clone();
            tokio::select! {
                biased;
                _ = processes.changed() => {}
                Some(failure) = async { Some(process?.failure().await) } => return failure,
            }
        }
    }

    /// Returns when discovery lists the kind, which it does once the CRD is established.
    async fn install_crd(&self, crd: &Value) -> Result<()> {
        self.objects.apply(crd).await?;
        let text = |pointer| crd.pointer(pointer).and_then(Value::as_str).unwrap_or_default();
        let kind = format!("{}.{}", text("/spec/names/kind"), text("/spec/group"));
        let served = || async { Ok(self.objects.list(&kind, "").await.ok()) };
        wait_for(&format!("the API server to serve {kind}"), START_LIMIT, served).await.map(drop)
    }

    fn write_kubeconfig(&self, path: &Path, token: &str) -> Result<()> {
        let kubeconfig = json!({
            "apiVersion": "v1",
            "kind": "Config",
            "current-context": "sandbox",
            "contexts": [{"name": "sandbox", "context": {"cluster": "sandbox", "user": "sandbox"}}],
            "users": [{"name": "sandbox", "user": {"token": token}}],
            "clusters": [{"name": "sandbox", "cluster": {
                "server": format!("https://{}", self.address),
                "certificate-authority-data": BASE64_STANDARD.encode(&self.ca_pem),
            }}],
        });
        write_file(path, format!("{kubeconfig:#}\n"))
    }
}

/// Not made from the kubeconfig, which would send loopback traffic to the user's proxy.
fn admin_client(address: SocketAddr, credentials: &Credentials) -> Result<kube::Client> {
    let action = "set up a client of the API server";
    let mut config = kube::Config::new(format!("https://{address}").parse().map_err(|e| Error::api(action, e))?);
    config.root_cert = Some(vec![credentials.ca_der.clone()]);
    config.auth_info.token = Some(credentials.admin_token.clone().into());
    kube::Client::try_from(config).map_err(|error| Error::api(action, error))
}

fn log(folder: &Path, name: &str) -> PathBuf {
    folder.join(format!("{name}.log"))
}
