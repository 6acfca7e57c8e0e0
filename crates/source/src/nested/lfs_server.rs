//! Git LFS's batch API: asks the repository's server where a file is, and fetches it from there.

use std::collections::BTreeMap;
use std::path::Path;

use serde::Deserialize;
use serde_json::json;
use url::Url;

use super::lfs::Pointer;
use crate::Remote;
use crate::address::Transport;
use crate::git::{self, Client};
use crate::http::{self, Http, HttpError, Method, Request};
use crate::repositories::Shared;

const MEDIA_TYPE: &str = "application/vnd.git-lfs+json";
const MAX_ANSWER_BYTES: u64 = 1 << 20;

#[derive(Deserialize)]
struct Batch {
    objects: Vec<Object>,
}

#[derive(Deserialize)]
struct Object {
    actions: Option<Actions>,
}

#[derive(Deserialize)]
struct Actions {
    download: Option<Action>,
}

#[derive(Deserialize)]
struct Action {
    href: String,
    header: Option<BTreeMap<String, String>>,
}

impl Action {
    fn with_headers(&self, request: Request) -> Request {
        self.header.iter().flatten().fold(request, |request, (name, value)| request.header(name, value))
    }
}

/// Writes the file to `path`. An error is a cause with its remedy.
pub(super) async fn download(shared: &Shared, remote: &Remote, pointer: &Pointer, path: &Path) -> Result<(), String> {
    const OTHER_CONTENT: &str = "the server sent other content than the pointer names";
    const NO_URL: &str = "the server names no HTTP URL for it";
    let explain = |error: HttpError| match error {
        HttpError::Status(status) if status == 401 || status == 403 => git::login_failure(remote),
        HttpError::TooLarge(_) => OTHER_CONTENT.to_owned(),
        error => error.to_string(),
    };
    let http = Http::new(remote.access(), shared.timing).map_err(explain)?;
    let server = find_server(shared, remote).await?;
    let endpoint = Url::parse(&format!("{}/objects/batch", server.href.trim_end_matches('/')));
    let endpoint = endpoint.ok().filter(http::is_web).ok_or(NO_URL)?;

    let objects = [json!({"oid": pointer.oid, "size": pointer.size})];
    let ask = server
        .with_headers(Request::new(Method::POST, endpoint.clone()))
        .header("accept", MEDIA_TYPE)
        .header("content-type", MEDIA_TYPE)
        .body(json!({"operation": "download", "transfers": ["basic"], "objects": objects}).to_string());
    let batch = async { http.send(ask).await?.success()?.json::<Batch>(MAX_ANSWER_BYTES).await };
    let action = batch.await.map_err(explain)?.objects.into_iter().find_map(|object| object.actions?.download);
    let action = action.ok_or("the server does not have it; upload it with `git lfs push --all`")?;

    let url = endpoint.join(&action.href).ok().filter(http::is_web).ok_or(NO_URL)?;
    let is_same_server = http::is_same_server(&endpoint, &url);
    let get = if is_same_server { server.with_headers(Request::get(url)) } else { Request::get(url).anonymous() };
    let saved = async { http.send(action.with_headers(get)).await?.success()?.save(path, pointer.size).await };
    if saved.await.map_err(explain)? == pointer.oid { Ok(()) } else { Err(OTHER_CONTENT.to_owned()) }
}

/// The root of the repository's LFS API, and the headers that open it.
async fn find_server(shared: &Shared, remote: &Remote) -> Result<Action, String> {
    let git = &shared.git;
    if remote.transport() == Transport::Ssh {
        let client = Client { git, remote, mirror: Path::new("/dev/null"), failures: 0, queued: &false.into() };
        let answer = client.authenticate_lfs().await.map_err(|error| error.cause)?;
        return serde_json::from_slice(&answer).map_err(|_| "the SSH server does not offer Git LFS".to_owned());
    }
    let authorization = git.authorization(remote).await.map_err(|error| error.cause)?;
    let address = git.address(remote);
    let address = address.trim_end_matches('/');
    Ok(Action {
        href: format!("{}.git/info/lfs", address.strip_suffix(".git").unwrap_or(address)),
        header: authorization.map(|value| [("authorization".to_owned(), value)].into()),
    })
}
