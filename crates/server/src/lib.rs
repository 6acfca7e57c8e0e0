//! Headway's HTTP endpoints.

pub mod api;
pub mod auth;
mod badge;
mod probes;
mod rest;
mod webhook;

use std::io;
use std::net::TcpListener;
use std::sync::Arc;

use axum_server::tls_rustls::RustlsConfig;
use headway_controller::Handle;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Transport {
    Plain,
    /// With a certificate made at each start.
    SelfSignedTls,
}

/// Serves until the future is dropped.
pub async fn serve(listener: TcpListener, transport: Transport, controller: Handle) -> io::Result<()> {
    listener.set_nonblocking(true)?;
    let api = Arc::new(api::Api::new(controller.clone()));
    let service = probes::routes(controller.clone())
        .merge(badge::routes(controller.clone()))
        .merge(webhook::routes(controller))
        .merge(rest::routes(&api))
        .into_make_service();
    match transport {
        Transport::Plain => axum_server::from_tcp(listener)?.serve(service).await,
        Transport::SelfSignedTls => axum_server::from_tcp_rustls(listener, self_signed().await?)?.serve(service).await,
    }
}

async fn self_signed() -> io::Result<RustlsConfig> {
    let made = rcgen::generate_simple_self_signed(["localhost".to_owned()]).map_err(io::Error::other)?;
    RustlsConfig::from_der(vec![made.cert.der().to_vec()], made.signing_key.serialize_der()).await
}
