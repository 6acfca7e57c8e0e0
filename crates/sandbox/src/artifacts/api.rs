//! A stand-in for a web API on loopback: it answers by a script, and keeps each request whole.

use std::collections::BTreeMap;
use std::net::SocketAddr;
use std::sync::Arc;

use axum::Router;
use axum::extract::State;
use http::request::Parts;
use parking_lot::Mutex;
use tokio_util::sync::{CancellationToken, DropGuard};
use url::form_urlencoded;

use super::Reply;
use super::web::{header, serve};
use crate::Result;

/// Answers 404 where it has no reply. Stops on drop.
pub struct ApiServer {
    address: SocketAddr,
    shared: Arc<Shared>,
    _stop: DropGuard,
}

#[derive(Default)]
struct Shared {
    routes: Mutex<Vec<Route>>,
    log: Mutex<Vec<Asked>>,
    stopped: CancellationToken,
}

struct Route {
    line: String,
    query: BTreeMap<String, String>,
    replies: Vec<Reply>,
}

/// A request.
#[derive(Clone, Debug)]
pub struct Asked {
    /// Such as `GET /path`, without the query.
    pub line: String,
    pub query: BTreeMap<String, String>,
    pub headers: BTreeMap<String, String>,
    pub body: String,
}

impl Asked {
    /// The body, as the fields of a form.
    pub fn form(&self) -> BTreeMap<String, String> {
        pairs(&self.body)
    }
}

impl ApiServer {
    pub async fn start() -> Result<Self> {
        let shared = Arc::new(Shared::default());
        let address = serve(Router::new().fallback(answer).with_state(shared.clone()), &shared.stopped).await?;
        Ok(Self { address, _stop: shared.stopped.clone().drop_guard(), shared })
    }

    pub fn address(&self) -> SocketAddr {
        self.address
    }

    /// `path` is empty or begins with a slash.
    pub fn url_of(&self, path: &str) -> String {
        format!("http://{}{path}", self.address)
    }

    /// Answers requests such as `GET /path?page=2`, whatever else is in their query. Of the routes that fit, the
    /// one with the longest query wins, and then the latest.
    pub fn on(&self, request: &str, reply: Reply) {
        self.in_turn(request, [reply]);
    }

    /// Gives each reply once, and the last from then on.
    pub fn in_turn(&self, request: &str, replies: impl IntoIterator<Item = Reply>) {
        let (line, query) = request.split_once('?').unwrap_or((request, ""));
        let route = Route { line: line.to_owned(), query: pairs(query), replies: replies.into_iter().collect() };
        self.shared.routes.lock().push(route);
    }

    /// The requests since the last call.
    pub fn take_log(&self) -> Vec<Asked> {
        std::mem::take(&mut self.shared.log.lock())
    }
}

impl Shared {
    fn reply_to(&self, asked: &Asked) -> Option<Reply> {
        let fits = |route: &Route| {
            route.line == asked.line && route.query.iter().all(|(name, value)| asked.query.get(name) == Some(value))
        };
        let mut routes = self.routes.lock();
        let route = routes.iter_mut().filter(|route| fits(route)).max_by_key(|route| route.query.len())?;
        if route.replies.len() > 1 { Some(route.replies.remove(0)) } else { route.replies.first().cloned() }
    }
}

async fn answer(State(shared): State<Arc<Shared>>, request: Parts, body: String) -> Reply {
    let headers = request.headers.keys().filter_map(|name| Some((name.to_string(), header(&request, name.as_str())?)));
    let asked = Asked {
        line: format!("{} {}", request.method, request.uri.path()),
        query: pairs(request.uri.query().unwrap_or_default()),
        headers: headers.collect(),
        body,
    };
    let reply = shared.reply_to(&asked).unwrap_or_else(|| Reply::new(404, ""));
    shared.log.lock().push(asked);
    if let Some(reply) = reply.to(&request) {
        return reply;
    }
    shared.stopped.cancelled().await;
    Reply::new(503, "")
}

fn pairs(text: &str) -> BTreeMap<String, String> {
    form_urlencoded::parse(text.as_bytes()).into_owned().collect()
}
