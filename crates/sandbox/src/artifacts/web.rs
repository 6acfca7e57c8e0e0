//! A plain HTTP server on loopback that serves what it is given, keeps a log, and can be made to misbehave.

use std::collections::HashMap;
use std::net::{Ipv4Addr, SocketAddr};
use std::sync::Arc;

use axum::Router;
use axum::body::{Body, Bytes};
use axum::extract::State;
use axum::response::{IntoResponse, Response};
use axum::serve::ListenerExt;
use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use http::StatusCode;
use http::request::Parts;
use parking_lot::Mutex;
use tokio::net::TcpListener;
use tokio::sync::watch;
use tokio_util::sync::{CancellationToken, DropGuard};

use super::{USERNAME, sha256};
use crate::git::Availability;
use crate::{Error, Result};

/// Stops on drop.
pub struct WebServer {
    address: SocketAddr,
    shared: Arc<Shared>,
    _stop: DropGuard,
}

struct Shared {
    site: watch::Sender<Site>,
    log: Mutex<Vec<Served>>,
    stopped: CancellationToken,
}

struct Site {
    replies: HashMap<String, Reply>,
    availability: Availability,
    authorization: Option<String>,
}

#[derive(Clone)]
pub struct Reply {
    status: u16,
    headers: Vec<(&'static str, String)>,
    /// None for one that never comes.
    body: Option<Bytes>,
}

/// A request, from the moment that it arrives.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Served {
    pub path: String,
    pub authorization: Option<String>,
    /// None while it hangs.
    pub status: Option<u16>,
}

impl Reply {
    /// Without an `ETag`.
    pub fn new(status: u16, body: impl Into<Vec<u8>>) -> Self {
        Self { status, headers: Vec::new(), body: Some(body.into().into()) }
    }

    pub fn json(body: serde_json::Value) -> Self {
        Self::new(200, body.to_string()).header("content-type", "application/json")
    }

    pub fn redirect(url: &str) -> Self {
        Self::new(307, "").header("location", url)
    }

    /// Keeps requests waiting until the path gets another reply.
    pub fn hang() -> Self {
        Self { body: None, ..Self::new(200, "") }
    }

    #[must_use]
    pub fn header(mut self, name: &'static str, value: &str) -> Self {
        self.headers.push((name, value.to_owned()));
        self
    }

    /// Itself, or 304 for a request that has its `ETag`. None if it hangs.
    pub(super) fn to(&self, request: &Parts) -> Option<Self> {
        let is_known = header(request, "if-none-match").is_some_and(|tag| self.headers.contains(&("etag", tag)));
        self.body.as_ref().map(|_| if is_known { Self::new(304, "") } else { self.clone() })
    }
}

impl WebServer {
    pub async fn start() -> Result<Self> {
        let site = Site { replies: HashMap::new(), availability: Availability::Up, authorization: None };
        let stopped = CancellationToken::new();
        let shared =
            Arc::new(Shared { site: watch::Sender::new(site), log: Mutex::default(), stopped: stopped.clone() });
        let address = serve(Router::new().fallback(answer).with_state(shared.clone()), &stopped).await?;
        Ok(Self { address, shared, _stop: stopped.drop_guard() })
    }

    pub fn address(&self) -> SocketAddr {
        self.address
    }

    /// `path` begins with a slash.
    pub fn url_of(&self, path: &str) -> String {
        format!("http://{}{path}", self.address)
    }

    /// Serves a file with an `ETag`, and returns its URL.
    pub fn put(&self, path: &str, content: impl Into<Vec<u8>>) -> String {
        let content = content.into();
        let tag = format!("\"{}\"", sha256(&content));
        self.reply(path, Reply::new(200, content).header("etag", &tag));
        self.url_of(path)
    }

    /// A path without a query answers for every query that has no reply of its own.
    pub fn reply(&self, path: &str, reply: Reply) {
        self.shared.site.send_modify(|site| drop(site.replies.insert(path.to_owned(), reply)));
    }

    pub fn set(&self, availability: Availability) {
        self.shared.site.send_modify(|site| site.availability = availability);
    }

    pub fn require_password(&self, password: &str) {
        self.shared.site.send_modify(|site| site.authorization = Some(basic(password)));
    }

    /// Every request so far, refused ones too.
    pub fn log(&self) -> Vec<Served> {
        self.shared.log.lock().clone()
    }

    /// How many requests had a path that ends in `suffix`.
    pub fn requests(&self, suffix: &str) -> usize {
        self.shared.log.lock().iter().filter(|served| served.path.ends_with(suffix)).count()
    }
}

pub(super) fn basic(password: &str) -> String {
    format!("Basic {}", BASE64_STANDARD.encode(format!("{USERNAME}:{password}")))
}

pub(super) async fn serve(routes: Router, stopped: &CancellationToken) -> Result<SocketAddr> {
    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).await.map_err(Error::Listen)?;
    let address = listener.local_addr().map_err(Error::Listen)?;
    let listener = listener.tap_io(|connection| drop(connection.set_nodelay(true)));
    tokio::spawn(axum::serve(listener, routes).with_graceful_shutdown(stopped.clone().cancelled_owned()).into_future());
    Ok(address)
}

pub(super) fn header(request: &Parts, name: &str) -> Option<String> {
    request.headers.get(name).and_then(|value| value.to_str().ok()).map(str::to_owned)
}

async fn answer(State(shared): State<Arc<Shared>>, request: Parts) -> Response {
    let (path, authorization) = (request.uri.path().to_owned(), header(&request, "authorization"));
    let number = {
        let mut log = shared.log.lock();
        log.push(Served { path, authorization, status: None });
        log.len() - 1
    };
    let (mut site, mut reply) = (shared.site.subscribe(), None);
    let waiting = site.wait_for(|site| {
        reply = site.reply_to(&request);
        reply.is_some()
    });
    shared.stopped.run_until_cancelled(async { drop(waiting.await) }).await;
    let reply = reply.unwrap_or_else(|| Reply::new(503, ""));
    shared.log.lock()[number].status = Some(reply.status);
    reply.into_response()
}

impl IntoResponse for Reply {
    fn into_response(self) -> Response {
        let response =
            self.headers.into_iter().fold(Response::builder(), |response, (name, value)| response.header(name, value));
        let response = response.status(self.status).body(Body::from(self.body.unwrap_or_default()));
        response.unwrap_or_else(|_| StatusCode::INTERNAL_SERVER_ERROR.into_response())
    }
}

impl Site {
    /// None while the request is to hang.
    fn reply_to(&self, request: &Parts) -> Option<Reply> {
        match self.availability {
            Availability::Up => {}
            Availability::Down => return Some(Reply::new(503, "")),
            Availability::Hung => return None,
        }
        if self.authorization.is_some() && self.authorization != header(request, "authorization") {
            return Some(Reply::new(401, "").header("www-authenticate", r#"Basic realm="sandbox""#));
        }
        let with_query = request.uri.path_and_query().and_then(|whole| self.replies.get(whole.as_str()));
        let Some(reply) = with_query.or_else(|| self.replies.get(request.uri.path())) else {
            return Some(Reply::new(404, ""));
        };
        reply.to(request)
    }
}
