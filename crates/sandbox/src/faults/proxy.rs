//! An HTTP proxy in front of the API server, which injects faults.

use std::collections::{BTreeMap, HashMap};
use std::io;
use std::net::SocketAddr;
use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, Instant};

use axum::body::{Body, Bytes};
use http::request::Parts;
use http::{HeaderValue, Method, Request, Response, StatusCode, Uri, header};
use hyper::body::Incoming;
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper_util::rt::TokioIo;
use parking_lot::Mutex;
use serde_json::{Value, json};
use tokio::sync::watch;

use super::Fault;
use super::dice::Dice;
use crate::git::listener::Listener;
use crate::scratch::write_file;
use crate::{Endpoint, Error, Result, User};

/// Longer than a client would wait untold.
const RETRY_AFTER_SECONDS: u64 = 2;
const MAX_REQUEST_BYTES: usize = 16 << 20;
const OF_WRITES: &[Fault] =
    &[Fault::Conflict, Fault::Throttle, Fault::ServerError, Fault::LostRequest, Fault::LostReply, Fault::FalseError];
const ETCD_TIMEOUT: &str = "etcdserver: request timed out";

/// Speaks plain HTTP on loopback, and passes the client's token on. Stops on drop.
pub struct FaultProxy {
    listener: Listener,
    shared: Arc<Shared>,
}

pub(super) struct Shared {
    server: SocketAddr,
    client: reqwest::Client,
    pub dice: Mutex<Dice>,
    /// Each value that is sent goes to the watches that are open.
    pub strike: watch::Sender<Option<(Fault, String)>>,
    writes: watch::Sender<usize>,
    /// When each write that got a 429 may come again.
    throttled: Mutex<HashMap<(Method, Uri, Bytes), Instant>>,
    impatient: Mutex<Vec<String>>,
}

impl FaultProxy {
    /// It injects nothing until it is told to.
    pub async fn start(server: &Endpoint, seed: u64) -> Result<Self> {
        let authority = std::fs::read(&server.authority).map_err(Error::file("read", &server.authority))?;
        let client = reqwest::Certificate::from_pem(&authority).and_then(|authority| {
            reqwest::Client::builder().no_proxy().no_gzip().http1_only().tls_certs_only([authority]).build()
        });
        let shared = Arc::new(Shared {
            server: server.address,
            client: client.map_err(|error| Error::api("set up the fault proxy", error))?,
            dice: Mutex::new(Dice::new(seed)),
            strike: watch::Sender::default(),
            writes: watch::Sender::default(),
            throttled: Mutex::default(),
            impatient: Mutex::default(),
        });
        let for_connections = shared.clone();
        let listener = Listener::start(move |connection| {
            let shared = for_connections.clone();
            let service = service_fn(move |request| shared.clone().serve(request));
            async move {
                http1::Builder::new()
                    .serve_connection(TokioIo::new(connection), service)
                    .await
                    .map_err(io::Error::other)
            }
        });
        Ok(Self { listener: listener.await?, shared })
    }

    pub fn url(&self) -> String {
        format!("http://{}", self.listener.address)
    }

    /// Writes a kubeconfig with which `user` goes through the proxy.
    pub fn write_kubeconfig(&self, user: &User, path: &Path) -> Result<()> {
        let config = json!({
            "current-context": "proxy",
            "contexts": [{"name": "proxy", "context": {"cluster": "proxy", "user": "proxy"}}],
            "users": [{"name": "proxy", "user": {"token": user.token()}}],
            "clusters": [{"name": "proxy", "cluster": {"server": self.url()}}],
        });
        write_file(path, config.to_string())
    }

    /// Replaces the chances, each from 0 to 1: for each request, or for each second that a watch is open.
    pub fn inject(&self, chances: &[(Fault, f64)]) {
        self.inject_into(&[], chances);
    }

    /// Like [`Self::inject`], but only into the requests for these resources, such as `jobs`.
    pub fn inject_into(&self, resources: &[&str], chances: &[(Fault, f64)]) {
        let mut dice = self.shared.dice.lock();
        dice.targets = resources.iter().map(|resource| (*resource).to_owned()).collect();
        dice.chances = chances.iter().copied().collect();
    }

    /// Ends the watches of this resource and refuses new ones. All other requests get through.
    pub fn withhold_watches(&self, resource: &str) {
        let watches = read_topic(true, false, &format!("GET {resource}"));
        self.inject_into(&[&watches], &[(Fault::DroppedWatch, 1.0), (Fault::FailedRead, 1.0)]);
    }

    /// Lets one of the faults of watches befall all that are open.
    pub fn strike_watches(&self, fault: Fault) {
        self.strike_watches_of("", fault);
    }

    pub fn strike_watches_of(&self, resource: &str, fault: Fault) {
        self.shared.strike.send_replace(Some((fault, resource.to_owned())));
    }

    /// How often each fault has happened.
    pub fn injected(&self) -> BTreeMap<Fault, usize> {
        self.shared.dice.lock().injected.clone()
    }

    /// The writes that were sent again before their `Retry-After` had passed.
    pub fn impatient_writes(&self) -> Vec<String> {
        self.shared.impatient.lock().clone()
    }

    /// Returns when the server has answered this many more writes, just as the last answer is passed on.
    pub async fn after_writes(&self, count: usize) {
        let mut writes = self.shared.writes.subscribe();
        let goal = *writes.borrow() + count;
        // The sender is in `self`, so the channel cannot close.
        let _ = writes.wait_for(|made| *made >= goal).await;
    }
}

impl Shared {
    /// An error closes the connection.
    async fn serve(self: Arc<Self>, request: Request<Incoming>) -> io::Result<Response<Body>> {
        let (head, body) = request.into_parts();
        let body = axum::body::to_bytes(Body::new(body), MAX_REQUEST_BYTES).await.map_err(io::Error::other)?;
        if head.method == Method::GET {
            return self.read(head).await;
        }
        // It goes on if the client dies. The server would log a write that it made for nobody as a timeout.
        tokio::spawn(async move { self.write(head, body).await }).await?
    }

    async fn write(&self, head: Parts, body: Bytes) -> io::Result<Response<Body>> {
        let identity = (head.method.clone(), head.uri.clone(), body.clone());
        if self.throttled.lock().remove(&identity).is_some_and(|due| Instant::now() < due) {
            self.impatient.lock().push(format!("{} {}", head.method, head.uri));
        }
        let fault = self.dice.lock().roll(&topic(&head), OF_WRITES);
        let lost = || Err(io::ErrorKind::ConnectionReset.into());
        match fault {
            Some(Fault::Conflict) => return Ok(refusal(StatusCode::CONFLICT, "the object has been modified")),
            Some(Fault::ServerError) => return Ok(refusal(StatusCode::INTERNAL_SERVER_ERROR, "etcdserver: no leader")),
            Some(Fault::LostRequest) => return lost(),
            Some(Fault::Throttle) => {
                self.throttled.lock().insert(identity, Instant::now() + Duration::from_secs(RETRY_AFTER_SECONDS));
                return Ok(too_many_requests());
            }
            _ => {}
        }
        let reply = self.forward(&head, &head.uri.to_string(), body).await?;
        self.writes.send_modify(|made| *made += 1);
        match fault {
            Some(Fault::LostReply) => lost(),
            Some(Fault::FalseError) => Ok(refusal(StatusCode::INTERNAL_SERVER_ERROR, ETCD_TIMEOUT)),
            _ => Ok(relay(reply, as_it_comes)),
        }
    }

    async fn read(self: Arc<Self>, head: Parts) -> io::Result<Response<Body>> {
        let parameters = || head.uri.query().unwrap_or_default().split('&');
        let parameter = |prefix: &str| parameters().find(|pair| pair.starts_with(prefix));
        let (is_watch, is_later_page) = (parameter("watch=").is_some(), parameter("continue=").is_some());
        let topic = read_topic(is_watch, is_later_page, &topic(&head));
        let failure = if is_later_page { Fault::ExpiredList } else { Fault::FailedRead };
        let fault = self.dice.lock().roll(&topic, &[failure, Fault::ThrottledRead]);
        match fault {
            Some(Fault::ThrottledRead) => return Ok(too_many_requests()),
            Some(Fault::ExpiredList) => return Ok(refusal(StatusCode::GONE, "the continue parameter is too old")),
            Some(_) if is_watch => return Ok(refusal(StatusCode::SERVICE_UNAVAILABLE, "the server is shutting down")),
            Some(_) => return Ok(refusal(StatusCode::INTERNAL_SERVER_ERROR, ETCD_TIMEOUT)),
            None => {}
        }
        let mut target = head.uri.to_string();
        let cuts_lists = self.dice.lock().chances.contains_key(&Fault::ExpiredList);
        if let Some(limit) = parameter("limit=").filter(|_| cuts_lists && !is_later_page) {
            target = target.replacen(limit, "limit=2", 1);
        }
        let reply = self.forward(&head, &target, Bytes::new()).await?;
        if is_watch && reply.status().is_success() {
            return Ok(relay(reply, |events| super::watch::disturbed(events, self, topic)));
        }
        Ok(relay(reply, as_it_comes))
    }

    async fn forward(&self, head: &Parts, target: &str, body: Bytes) -> io::Result<reqwest::Response> {
        let mut headers = head.headers.clone();
        for name in [header::HOST, header::ACCEPT_ENCODING, header::CONTENT_LENGTH, header::TRANSFER_ENCODING] {
            headers.remove(name);
        }
        let request = self.client.request(head.method.clone(), format!("https://{}{target}", self.server));
        request.headers(headers).body(body).send().await.map_err(io::Error::other)
    }
}

/// The method and the resource, such as `PATCH jobs`. Names differ from run to run.
fn topic(head: &Parts) -> String {
    let path = head.uri.path();
    let below_version = path.split('/').skip(if path.starts_with("/apis/") { 4 } else { 3 }).collect::<Vec<_>>();
    match below_version[..] {
        ["namespaces", _, resource, ..] | [resource, ..] => format!("{} {resource}", head.method),
        [] => format!("{} {path}", head.method),
    }
}

fn read_topic(is_watch: bool, is_later_page: bool, topic: &str) -> String {
    format!("{is_watch} {is_later_page} {topic}")
}

fn relay(reply: reqwest::Response, body: impl FnOnce(reqwest::Response) -> Body) -> Response<Body> {
    let (status, mut headers) = (reply.status(), reply.headers().clone());
    headers.remove(header::TRANSFER_ENCODING);
    let mut response = Response::new(body(reply));
    (*response.status_mut(), *response.headers_mut()) = (status, headers);
    response
}

fn as_it_comes(reply: reqwest::Response) -> Body {
    Body::from_stream(reply.bytes_stream())
}

pub(super) fn status(code: StatusCode, message: &str) -> Value {
    json!({"apiVersion": "v1", "kind": "Status", "status": "Failure", "code": code.as_u16(), "message": message})
}

fn refusal(code: StatusCode, message: &str) -> Response<Body> {
    let mut response = Response::new(Body::from(status(code, message).to_string()));
    *response.status_mut() = code;
    response.headers_mut().insert(header::CONTENT_TYPE, HeaderValue::from_static("application/json"));
    response
}

fn too_many_requests() -> Response<Body> {
    let mut response = refusal(StatusCode::TOO_MANY_REQUESTS, "too many requests, please try again later");
    response.headers_mut().insert(header::RETRY_AFTER, RETRY_AFTER_SECONDS.into());
    response
}
