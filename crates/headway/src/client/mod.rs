//! Gives the client commands what only the whole program has: the API in this process, and the renderer.

mod enrol;
mod rollouts;

use std::cell::RefCell;
use std::process::ExitCode;
use std::time::Duration;

use anyhow::{Context, Result, bail};
use bytes::Bytes;
use clap::{Args, FromArgMatches};
use futures::future::LocalBoxFuture;
use futures::{FutureExt, StreamExt, TryStreamExt};
use headway_client::{Access, Body, Host, Kube, LocalRender, LocalSource, Transport};
use headway_controller::Controller;
use headway_model::application::Application;
use headway_render::Options;
use headway_server::InProcess;
use serde_json::Value;
use tempfile::TempDir;
use tokio::task::JoinHandle;
use tokio_util::sync::CancellationToken;

use crate::admin::CustomizationFlags;
use crate::documents::Documents;
use crate::offline::{Flags, Workbench, temporary_folder};
use crate::plugin_server::PluginFlags;
use crate::serve::{DEFAULT_NAMESPACE, kubeconfigs};

const START_PATIENCE: Duration = Duration::from_secs(30);

#[derive(Default)]
struct Program {
    stop: CancellationToken,
    controllers: RefCell<Vec<(JoinHandle<()>, TempDir)>>,
}

pub async fn run(command: impl AsyncFnOnce(&dyn Host) -> Result<ExitCode>) -> Result<ExitCode> {
    let program = Program::default();
    let outcome = command(&program).await;
    // The Events that say who made a change may still be on their way.
    program.stop.cancel();
    for (controller, _data_dir) in program.controllers.take() {
        controller.await.ok();
    }
    outcome
}

/// Flags of other commands, as their variables and defaults set them.
fn from_environment<T: Args + FromArgMatches>() -> Result<T> {
    let command = T::augment_args(clap::Command::new("headway"));
    Ok(T::from_arg_matches(&command.try_get_matches_from(["headway"])?)?)
}

impl Program {
    async fn start_core(&self, kube: &Kube) -> Result<Box<dyn Transport>> {
        let files = kubeconfigs(kube.kubeconfig.clone());
        let (api, own_namespace) = headway_cluster::connect_to(&files, kube.kube_context.as_deref()).await?;
        let namespace =
            kube.control_namespace.clone().or(own_namespace).unwrap_or_else(|| DEFAULT_NAMESPACE.to_owned());
        let plugins = from_environment::<PluginFlags>()?.config()?;
        let rendering = Options { worker: std::env::current_exe().ok(), plugins, ..Options::default() };
        let (data_dir, customizations) = (temporary_folder()?, from_environment::<CustomizationFlags>()?.read()?);
        let controller = Controller::new(api, &namespace, data_dir.path(), rendering, customizations)?.read_only();
        let handle = controller.handle();
        self.controllers.borrow_mut().push((tokio::spawn(controller.run(self.stop.clone())), data_dir));
        if tokio::time::timeout(START_PATIENCE, handle.started()).await.is_err() {
            bail!("cannot read the namespace {namespace} with this kubeconfig: {}", handle.obstacles().join("; "));
        }
        let username = std::env::var("USER").unwrap_or_else(|_| "admin".to_owned());
        Ok(Box::new(Core(InProcess::new(handle, &username))))
    }
}

async fn render(LocalSource { app, root, kustomize_options }: LocalSource) -> Result<LocalRender> {
    let app: Application = serde_json::from_value(app).context("cannot read the server's Application")?;
    let mut documents = Documents::default();
    documents.settings = Some([("kustomize.buildOptions".to_owned(), kustomize_options)].into());
    let folders = app.spec.sources().iter().map(|source| (source.repo_url.clone(), root.clone())).collect();
    let targets = Workbench::new(&from_environment::<Flags>()?, folders, &documents)?.render(&app).await?;
    let as_applied = targets.objects.iter().map(|target| target.marked()).collect();
    Ok(LocalRender { as_written: targets.as_written(), as_applied })
}

impl Host for Program {
    fn core<'a>(&'a self, kube: &'a Kube) -> LocalBoxFuture<'a, Result<Box<dyn Transport>>> {
        self.start_core(kube).boxed_local()
    }

    fn rollout<'a>(&'a self, kube: &'a Kube, set: &'a str) -> LocalBoxFuture<'a, Result<Value>> {
        rollouts::status(kube, set).boxed_local()
    }

    fn approve<'a>(&'a self, kube: &'a Kube, set: &'a str, only: Option<&'a str>) -> LocalBoxFuture<'a, Result<Value>> {
        rollouts::give_approval(kube, set, only).boxed_local()
    }

    fn render(&self, source: LocalSource) -> LocalBoxFuture<'_, Result<LocalRender>> {
        render(source).boxed_local()
    }

    fn enrol<'a>(&'a self, kube: &'a Kube, access: Access<'a>) -> LocalBoxFuture<'a, Result<Value>> {
        enrol::enrol(kube, access).boxed_local()
    }
}

/// No socket is opened, so other users of the machine cannot reach it.
struct Core(InProcess);

impl Transport for Core {
    fn send(&self, request: http::Request<Bytes>) -> LocalBoxFuture<'_, Result<http::Response<Body>>> {
        async { Ok(self.0.send(request).await.map(|body| body.into_data_stream().err_into().boxed_local())) }
            .boxed_local()
    }
}
