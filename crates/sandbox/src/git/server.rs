//! Git's smart HTTP protocol on loopback, read-only, by way of `git http-backend`.

use std::collections::HashMap;
use std::io;
use std::net::{Ipv4Addr, SocketAddr};
use std::ops::Deref;
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use axum::Router;
use axum::body::{Body, Bytes};
use axum::extract::State;
use axum::response::{IntoResponse, Response};
use axum::serve::ListenerExt;
use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use http::request::Parts;
use http::{StatusCode, header};
use parking_lot::Mutex;
use tokio::io::AsyncWriteExt;
use tokio::net::TcpListener;
use tokio::sync::{Semaphore, watch};
use tokio_util::sync::{CancellationToken, DropGuard};

use super::{GIT_LIMIT, Repository, git, lfs};
use crate::{Error, Result};

/// Goes with [`ServedRepository::require_password`].
pub const USERNAME: &str = "git";
const LONGEST_HANG: Duration = Duration::from_secs(15 * 60);
const CONCURRENT_BACKENDS: usize = 16;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Availability {
    Up,
    /// Answers 503.
    Down,
    /// Accepts requests, and answers none until the availability changes.
    Hung,
}

/// Stops on drop.
pub struct GitServer {
    address: SocketAddr,
    folder: PathBuf,
    shared: Arc<Shared>,
    _stop: DropGuard,
}

struct Shared {
    repositories: Mutex<HashMap<String, Arc<ServedRepository>>>,
    backends: Semaphore,
    stopped: CancellationToken,
}

pub struct ServedRepository {
    repository: Repository,
    url: String,
    availability: watch::Sender<Availability>,
    authorization: Mutex<Option<String>>,
    redirect: Mutex<Option<String>>,
    lfs_store: Mutex<Option<String>>,
    contacts: AtomicUsize,
    hangs_at_contact: AtomicUsize,
    logins: AtomicUsize,
}

impl GitServer {
    /// Keeps its repositories in `folder`.
    pub async fn start(folder: &Path) -> Result<Self> {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).await.map_err(Error::Listen)?;
        let address = listener.local_addr().map_err(Error::Listen)?;
        let stopped = CancellationToken::new();
        let backends = Semaphore::new(CONCURRENT_BACKENDS);
        let shared = Arc::new(Shared { repositories: Mutex::default(), backends, stopped: stopped.clone() });

        let listener = listener.tap_io(|connection| drop(connection.set_nodelay(true)));
        let routes = Router::new().fallback(answer).with_state(shared.clone());
        tokio::spawn(
            axum::serve(listener, routes).with_graceful_shutdown(stopped.clone().cancelled_owned()).into_future(),
        );
        Ok(Self { address, folder: folder.to_owned(), shared, _stop: stopped.drop_guard() })
    }

    pub fn address(&self) -> SocketAddr {
        self.address
    }

    /// A new, empty repository at `http://127.0.0.1:PORT/NAME.git`.
    pub async fn add(&self, name: &str) -> Result<Arc<ServedRepository>> {
        let served = Arc::new(ServedRepository {
            repository: Repository::init(&self.folder.join(name)).await?,
            url: format!("http://{}/{name}.git", self.address),
            availability: watch::Sender::new(Availability::Up),
            authorization: Mutex::default(),
            redirect: Mutex::default(),
            lfs_store: Mutex::default(),
            contacts: AtomicUsize::new(0),
            hangs_at_contact: AtomicUsize::new(usize::MAX),
            logins: AtomicUsize::new(0),
        });
        self.shared.repositories.lock().insert(name.to_owned(), served.clone());
        Ok(served)
    }
}

impl ServedRepository {
    pub fn url(&self) -> &str {
        &self.url
    }

    pub fn set(&self, availability: Availability) {
        self.availability.send_replace(availability);
    }

    /// Answers this many more contacts, and is then [`Availability::Hung`].
    pub fn hang_after(&self, contacts: usize) {
        self.hangs_at_contact.store(self.contacts() + contacts, Ordering::Relaxed);
    }

    pub fn require_password(&self, password: &str) {
        self.require_authorization(&format!("Basic {}", BASE64_STANDARD.encode(format!("{USERNAME}:{password}"))));
    }

    pub fn require_authorization(&self, header: &str) {
        *self.authorization.lock() = Some(header.to_owned());
    }

    /// Sends those whom it would serve to the repository at `url`.
    pub fn redirect_to(&self, url: &str) {
        *self.redirect.lock() = Some(url.to_owned());
    }

    /// Tells clients to download LFS files from the repository at `url`.
    pub fn keep_lfs_files_at(&self, url: &str) {
        *self.lfs_store.lock() = Some(url.to_owned());
    }

    /// How many requests have carried a credential, right or wrong.
    pub fn logins(&self) -> usize {
        self.logins.load(Ordering::Relaxed)
    }

    /// How often a client has opened a conversation, such as a listing or a fetch. Refused attempts count too.
    pub fn contacts(&self) -> usize {
        self.contacts.load(Ordering::Relaxed)
    }

    async fn refusal(&self, request: &Parts) -> Option<Response> {
        let mut availability = self.availability.subscribe();
        let _ = tokio::time::timeout(LONGEST_HANG, availability.wait_for(|now| *now != Availability::Hung)).await;
        if *availability.borrow() != Availability::Up {
            return Some(StatusCode::SERVICE_UNAVAILABLE.into_response());
        }
        let expected = self.authorization.lock().clone()?;
        let challenge = (StatusCode::UNAUTHORIZED, [(header::WWW_AUTHENTICATE, r#"Basic realm="sandbox""#)]);
        (header_text(request, "authorization") != expected).then(|| challenge.into_response())
    }
}

impl Deref for ServedRepository {
    type Target = Repository;

    fn deref(&self) -> &Repository {
        &self.repository
    }
}

async fn answer(State(shared): State<Arc<Shared>>, request: Parts, body: Bytes) -> Response {
    let route = ["/info/refs", "/git-upload-pack", lfs::BATCH, lfs::CONTENT].into_iter().find_map(|endpoint| {
        let name = request.uri.path().strip_suffix(endpoint)?.trim_matches('/');
        // Like a forge, with or without the suffix.
        Some((shared.repositories.lock().get(name.trim_end_matches(".git"))?.clone(), endpoint))
    });
    let Some((repository, endpoint)) = route else { return StatusCode::NOT_FOUND.into_response() };
    let is_contact = endpoint == "/info/refs";
    if is_contact
        && repository.contacts.fetch_add(1, Ordering::Relaxed) == repository.hangs_at_contact.load(Ordering::Relaxed)
    {
        repository.set(Availability::Hung);
    }
    repository.logins.fetch_add(request.headers.contains_key(header::AUTHORIZATION).into(), Ordering::Relaxed);
    let serve = async {
        if let Some(refusal) = repository.refusal(&request).await {
            return refusal;
        }
        let query = request.uri.query().unwrap_or_default();
        if let Some(url) = repository.redirect.lock().as_ref() {
            let location = [(header::LOCATION, format!("{url}{endpoint}?{query}"))];
            return (StatusCode::MOVED_PERMANENTLY, location).into_response();
        } else if endpoint == lfs::BATCH {
            return lfs::batch(&repository, repository.lfs_store.lock().as_ref().unwrap_or(&repository.url), &body);
        } else if endpoint == lfs::CONTENT {
            return lfs::content(&repository, query);
        }
        let _turn = shared.backends.acquire().await;
        match tokio::time::timeout(GIT_LIMIT, run_backend(&repository, endpoint, &request, &body)).await {
            Ok(Ok(response)) => response,
            Ok(Err(error)) => (StatusCode::BAD_GATEWAY, format!("git http-backend failed: {error}")).into_response(),
            Err(_) => StatusCode::GATEWAY_TIMEOUT.into_response(),
        }
    };
    shared.stopped.run_until_cancelled(serve).await.unwrap_or_else(|| StatusCode::SERVICE_UNAVAILABLE.into_response())
}

async fn run_backend(repository: &Repository, endpoint: &str, request: &Parts, body: &[u8]) -> io::Result<Response> {
    let mut backend = git()
        .arg("http-backend")
        .env("GIT_PROJECT_ROOT", repository.folder())
        .env("PATH_INFO", format!("/.git{endpoint}"))
        .env("CONTENT_LENGTH", body.len().to_string())
        .envs([
            ("GIT_HTTP_EXPORT_ALL", "1"),
            ("REQUEST_METHOD", request.method.as_str()),
            ("QUERY_STRING", request.uri.query().unwrap_or_default()),
            ("CONTENT_TYPE", header_text(request, "content-type")),
            ("HTTP_CONTENT_ENCODING", header_text(request, "content-encoding")),
            ("GIT_PROTOCOL", header_text(request, "git-protocol")),
        ])
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::null())
        .spawn()?;
    let input = backend.stdin.take();
    let feed = async {
        // A backend that stops reading has its reason in its answer.
        if let Some(mut input) = input {
            let _ = input.write_all(body).await;
        }
    };
    let ((), output) = tokio::join!(feed, backend.wait_with_output());
    cgi_response(output?.stdout).ok_or_else(|| io::Error::other("its answer is not CGI"))
}

fn cgi_response(mut output: Vec<u8>) -> Option<Response> {
    let payload = output.split_off(output.windows(4).position(|window| window == b"\r\n\r\n")? + 4);
    let mut response = Response::builder();
    for (name, value) in str::from_utf8(&output).ok()?.lines().filter_map(|line| line.split_once(": ")) {
        response = if name == "Status" { response.status(value.get(..3)?) } else { response.header(name, value) };
    }
    response.body(Body::from(payload)).ok()
}

fn header_text<'a>(request: &'a Parts, name: &str) -> &'a str {
    request.headers.get(name).and_then(|value| value.to_str().ok()).unwrap_or_default()
}
