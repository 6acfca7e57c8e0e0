//! Headway's HTTP endpoints.

pub mod api;
pub mod auth;
mod badge;
mod connections;
mod grpc;
mod idling;
mod in_process;
pub mod metrics;
mod probes;
mod relay;
mod rest;
mod routes;
mod tls;
mod ui;
mod webhook;

use std::io;
use std::net::{SocketAddr, TcpListener};
use std::sync::Arc;

use headway_controller::Handle;

pub use grpc::operation_of;
pub use in_process::InProcess;
pub use routes::{Guard, Route, routes};
pub use ui::Ui;

/// What the command line says. Where it is silent, `argocd-cmd-params-cm` decides.
#[derive(Clone, Debug, Default)]
pub struct Options {
    pub is_insecure: bool,
    pub root_path: Option<String>,
    pub base_href: Option<String>,
    pub lockout: auth::Lockout,
    pub ui: Ui,
    /// Where other replicas reach this one.
    pub advertised: Option<SocketAddr>,
    pub metrics: metrics::Options,
}

/// Serves until the future is dropped.
pub async fn serve(listener: TcpListener, options: Options, controller: Handle) -> io::Result<()> {
    let advertised = options.advertised;
    let api = Arc::new(api::Api::new(controller, options));
    let (certificate, digest) = tls::self_signed(api.controller.namespace()).await?;
    let following = futures::future::join5(
        api.auth.follow(),
        tls::follow(&api, &certificate, &digest),
        relay::advertise(&api, advertised, digest.subscribe()),
        webhook::follow(&api.controller),
        warn_of_parameters(&api),
    );
    tokio::select! {
        _ = following => Ok(()),
        served = connections::serve(listener, &api, certificate.clone()) => served,
        served = metrics::serve(&api, &certificate) => served,
    }
}

async fn warn_of_parameters(api: &api::Api) {
    api.controller.started().await;
    let parameters = &api.controller.settings().parameters;
    if parameters.flag("server.disable.auth") == Some(true) {
        tracing::warn!("server.disable.auth is set: whoever reaches the server may do everything");
    }
}
