//! Git LFS's batch API: asks the repository's server where a file is, and fetches it from there.

use std::collections::BTreeMap;
use std::path::Path;

use serde::Deserialize;
use serde_json::json;
use url::Url;

use super::lfs::Pointer;
use crate::http::{self, Http, HttpError, Method, Request};
use crate::repositories::Shared;
use crate::{Remote, git};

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

/// Writes the file to `path`. An error is a cause with its remedy.
pub(super) async fn download(shared: &Shared, remote: &Remote, pointer: &Pointer, path: &Path) -> Result<(), String> {
    const OTHER_CONTENT: &str = "the server sent other content than the pointer names";
    let explain = |error: HttpError| match error {
        HttpError::Status(status) if status == 401 || status == 403 => git::login_failure(remote),
        HttpError::TooLarge(_) => OTHER_CONTENT.to_owned(),
        error => error.to_string(),
    };
    let http = Http::new(remote.access(), shared.timing).map_err(explain)?;
    let authorization = shared.git.authorization(remote).await.map_err(|error| error.cause)?;
    let address = shared.git.address(remote);
    let address = address.trim_end_matches('/');
    let endpoint = format!("{}.git/info/lfs/objects/batch", address.strip_suffix(".git").unwrap_or(address));
    let endpoint = Url::parse(&endpoint).map_err(|error| error.to_string())?;

    let objects = [json!({"oid": pointer.oid, "size": pointer.size})];
    let ask = Request::new(Method::POST, endpoint.clone())
        .header("accept", MEDIA_TYPE)
        .header("content-type", MEDIA_TYPE)
        .authorization(authorization.as_deref())
        .body(json!({"operation": "download", "transfers": ["basic"], "objects": objects}).to_string());
    let batch = async { http.send(ask).await?.success()?.json::<Batch>(MAX_ANSWER_BYTES).await };
    let action = batch.await.map_err(explain)?.objects.into_iter().find_map(|object| object.actions?.download);
    let action = action.ok_or("the server does not have it; upload it with `git lfs push --all`")?;

    let url = endpoint.join(&action.href).ok().filter(http::is_web).ok_or("the server names no HTTP URL for it")?;
    let get = if http::is_same_server(&endpoint, &url) {
        Request::get(url).authorization(authorization.as_deref())
    } else {
        Request::get(url).anonymous()
    };
    let get = action.header.iter().flatten().fold(get, |get, (name, value)| get.header(name, value));
    let saved = async { http.send(get).await?.success()?.save(path, pointer.size).await };
    if saved.await.map_err(explain)? == pointer.oid { Ok(()) } else { Err(OTHER_CONTENT.to_owned()) }
}
