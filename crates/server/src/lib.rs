//! Headway's HTTP endpoints.

use std::io;
use std::net::TcpListener;

use axum::Router;
use axum::extract::State;
use axum::http::StatusCode;
use axum::routing::get;
use axum_server::tls_rustls::RustlsConfig;
use headway_controller::Readiness;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Transport {
    Plain,
    /// With a certificate made at each start.
    SelfSignedTls,
}

/// Serves until the future is dropped.
pub async fn serve(listener: TcpListener, transport: Transport, readiness: Readiness) -> io::Result<()> {
    listener.set_nonblocking(true)?;
    let routes = Router::new().route("/healthz", get(alive)).route("/readyz", get(ready));
    let service = routes.with_state(readiness).into_make_service();
    match transport {
        Transport::Plain => axum_server::from_tcp(listener)?.serve(service).await,
        Transport::SelfSignedTls => axum_server::from_tcp_rustls(listener, self_signed().await?)?.serve(service).await,
    }
}

async fn self_signed() -> io::Result<RustlsConfig> {
    let made = rcgen::generate_simple_self_signed(["localhost".to_owned()]).map_err(io::Error::other)?;
    RustlsConfig::from_der(vec![made.cert.der().to_vec()], made.signing_key.serialize_der()).await
}

/// Depends on nothing outside the process: a restart would not bring the API server back.
async fn alive() -> &'static str {
    "ok\n"
}

async fn ready(State(readiness): State<Readiness>) -> (StatusCode, String) {
    match readiness.obstacles() {
        obstacles if obstacles.is_empty() => (StatusCode::OK, "ok\n".to_owned()),
        obstacles => (StatusCode::SERVICE_UNAVAILABLE, obstacles.join("\n") + "\n"),
    }
}
