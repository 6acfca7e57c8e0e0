//! `/metrics`, on ports of its own or else on the main one.
//!
//! A scrape has no login and names every Application. An Ingress exposes the main port, so there it is answered only
//! for callers on this machine.

pub(crate) mod calls;

use std::io::{self, Cursor, Read, Write};
use std::net::{IpAddr, TcpListener};
use std::sync::Arc;

use axum::Router;
use axum::body::Body;
use axum::extract::{Request, State};
use axum::http::uri::Authority;
use axum::http::{HeaderMap, StatusCode, header};
use axum::response::{IntoResponse, Response};
use axum::routing::get;
use axum_server::tls_rustls::RustlsConfig;
use flate2::Compression;
use flate2::bufread::GzDecoder;
use flate2::write::GzEncoder;
pub use headway_controller::Exported;
use headway_metrics::Page;
use tokio::sync::Semaphore;

use crate::api::Api;
use crate::connections::{self, Loopback};
use crate::rest::may_compress;

pub(crate) const PATH: &str = "/metrics";
const MEDIA: &str = "text/plain; version=0.0.4; charset=utf-8";
const PART_BYTES: u64 = 64 << 10;
const OF_PROXIES: [&str; 6] =
    ["forwarded", "via", "x-forwarded-for", "x-forwarded-host", "x-forwarded-proto", "x-real-ip"];

#[derive(Clone, Debug, Default)]
pub struct Options {
    /// Without it, the main port stands in.
    pub listener: Option<Arc<TcpListener>>,
    /// Takes the API's metrics off the other, as Argo CD has them under another job.
    pub api_listener: Option<Arc<TcpListener>>,
    pub exported: Exported,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Part {
    Controller,
    Api,
}

/// Serves the ports of its own until the future is dropped.
pub(crate) async fn serve(api: &Arc<Api>, tls: &RustlsConfig) -> io::Result<()> {
    let options = api.metrics();
    tokio::select! {
        served = serve_part(api, tls, options.listener.as_deref(), Part::Controller) => served,
        served = serve_part(api, tls, options.api_listener.as_deref(), Part::Api) => served,
    }
}

async fn serve_part(api: &Arc<Api>, tls: &RustlsConfig, listener: Option<&TcpListener>, part: Part) -> io::Result<()> {
    let Some(listener) = listener else { return std::future::pending().await };
    let scrape = move |State(api): State<Arc<Api>>, headers: HeaderMap| answer(api, part, headers);
    let router: Router = Router::new().route(PATH, get(scrape)).with_state(api.clone());
    connections::serve_with(listener.try_clone()?, api, tls.clone(), router.clone(), router).await
}

pub(crate) async fn on_the_main_port(State(api): State<Arc<Api>>, request: Request) -> Response {
    let (head, _) = request.into_parts();
    let host = head.uri.authority().cloned().or_else(|| head.headers.get(header::HOST)?.to_str().ok()?.parse().ok());
    if api.metrics().listener.is_some() {
        (StatusCode::NOT_FOUND, "metrics are served on the port of --metrics-listen\n").into_response()
    } else if head.extensions.get::<Loopback>().is_some() && is_direct(host.as_ref(), &head.headers) {
        answer(api, Part::Controller, head.headers).await
    } else {
        let remedy = "this port serves metrics only to its own machine; give them one with --metrics-listen\n";
        (StatusCode::FORBIDDEN, remedy).into_response()
    }
}

/// A proxy on this machine connects from loopback too, and so does a browser that a foreign name leads there.
fn is_direct(host: Option<&Authority>, headers: &HeaderMap) -> bool {
    let host = host.map_or("", |authority| authority.host().trim_matches(['[', ']']));
    let is_local =
        host == "localhost" || host.parse::<IpAddr>().is_ok_and(|it| it.is_loopback() || it.is_unspecified());
    is_local && !OF_PROXIES.iter().any(|name| headers.contains_key(*name))
}

async fn answer(api: Arc<Api>, part: Part, headers: HeaderMap) -> Response {
    static ONE_AT_A_TIME: Semaphore = Semaphore::const_new(1);
    let wants_gzip = may_compress(&headers, &Default::default());
    let turn = ONE_AT_A_TIME.acquire().await;
    let write = move || {
        let _turn = turn;
        compressed(&api, part)
    };
    let Ok(Ok(gzip)) = tokio::task::spawn_blocking(write).await else {
        return (StatusCode::INTERNAL_SERVER_ERROR, "cannot write the metrics\n").into_response();
    };
    if wants_gzip {
        return ([(header::CONTENT_TYPE, MEDIA), (header::CONTENT_ENCODING, "gzip")], gzip).into_response();
    }
    let mut text = GzDecoder::new(Cursor::new(gzip));
    let parts = std::iter::from_fn(move || {
        let mut part = Vec::new();
        match (&mut text).take(PART_BYTES).read_to_end(&mut part) {
            Ok(0) => None,
            read => Some(read.map(|_| part)),
        }
    });
    ([(header::CONTENT_TYPE, MEDIA)], Body::from_stream(futures::stream::iter(parts))).into_response()
}

/// The text is many times as long, so it is never in memory whole, and a slow reader holds up nothing.
fn compressed(api: &Api, part: Part) -> io::Result<Vec<u8>> {
    let (options, mut gzip) = (api.metrics(), GzEncoder::new(Vec::new(), Compression::new(2)));
    // Writing to memory does not fail.
    let mut sink = |text: &str| drop(gzip.write_all(text.as_bytes()));
    let mut page = Page::new(&mut sink);
    headway_metrics::process::write(&mut page);
    if part == Part::Controller {
        api.controller.write_metrics(&mut page, &options.exported);
    }
    if part == Part::Api || options.api_listener.is_none() {
        calls::write(&mut page, api.controller.standby().is_some());
    }
    drop(page);
    gzip.finish()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_request_is_direct_if_it_names_this_machine_and_no_proxy() {
        let is_direct = |host: &str, headers: &HeaderMap| is_direct(host.parse::<Authority>().ok().as_ref(), headers);
        let mut headers = HeaderMap::new();
        assert!(["localhost:8080", "127.0.0.1", "[::1]:80"].iter().all(|host| is_direct(host, &headers)));
        assert!(!["cd.example", "localhost.example", "192.0.2.1:80", ""].iter().any(|host| is_direct(host, &headers)));
        headers.insert("x-forwarded-for", header::HeaderValue::from_static("192.0.2.1"));
        assert!(!is_direct("localhost", &headers));
    }
}
