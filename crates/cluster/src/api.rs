//! HTTP requests to the API server, each with a deadline and a size limit.

use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;
use http::header::{ACCEPT, CONTENT_TYPE, RETRY_AFTER, USER_AGENT, WARNING};
use http::{Method, Request, Response, StatusCode};
use http_body_util::{BodyExt, Limited};
use kube::client::Body;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::ApiError;

/// A little over the server's own limit of 60 s, so that its more telling error arrives first.
const REQUEST_TIMEOUT: Duration = Duration::from_secs(65);
const MAX_REPLY_BYTES: usize = 512 << 20;
const MAX_THROTTLED_ATTEMPTS: usize = 8;
const AGENT: &str = concat!("headway/", env!("CARGO_PKG_VERSION"));
const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_');

pub(crate) const JSON: &str = "application/json";

/// A URL below the API server's root, escaped as it is built.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Path(String);

impl Path {
    pub fn root(segment: &str) -> Self {
        Self(String::new()).join(segment)
    }

    /// `/api/v1` or `/apis/<group>/<version>`.
    pub fn api(group: &str, version: &str) -> Self {
        Self(String::new()).join_api(group, version)
    }

    /// A collection in one namespace, or in all where `namespace` is empty.
    pub fn collection(group: &str, version: &str, namespace: &str, plural: &str) -> Self {
        let api = Self::api(group, version);
        if namespace.is_empty() { api.join(plural) } else { api.join("namespaces").join(namespace).join(plural) }
    }

    pub(crate) fn join_api(self, group: &str, version: &str) -> Self {
        if group.is_empty() { self.join("api").join(version) } else { self.join("apis").join(group).join(version) }
    }

    #[must_use]
    pub fn join(self, segment: &str) -> Self {
        Self(format!("{}/{}", self.0, utf8_percent_encode(segment, ESCAPED)))
    }

    #[must_use]
    pub fn query(self, name: &str, value: &str) -> Self {
        let separator = if self.0.contains('?') { '&' } else { '?' };
        Self(format!("{}{separator}{name}={}", self.0, utf8_percent_encode(value, ESCAPED)))
    }
}

impl fmt::Display for Path {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.0)
    }
}

pub struct Reply {
    pub body: Bytes,
    pub warnings: Vec<String>,
}

impl Reply {
    pub fn json<T: DeserializeOwned>(&self) -> Result<T, ApiError> {
        Ok(serde_json::from_slice(&self.body)?)
    }
}

#[derive(Clone)]
pub struct Api {
    client: kube::Client,
    impersonated: Option<Arc<str>>,
}

impl Api {
    pub(crate) fn new(client: kube::Client) -> Self {
        Self { client, impersonated: None }
    }

    /// The same connection, for requests that the server judges by this user's rights. None is ourselves.
    #[must_use]
    pub fn acting_as(&self, user: Option<&str>) -> Self {
        Self { impersonated: user.map(Arc::from), ..self.clone() }
    }

    pub async fn get(&self, path: &Path) -> Result<Reply, ApiError> {
        self.get_as(path, JSON).await
    }

    pub async fn create(&self, path: &Path, object: &Value) -> Result<Reply, ApiError> {
        self.send(Method::POST, path, JSON, object).await
    }

    pub async fn json_patch(&self, path: &Path, operations: &Value) -> Result<Reply, ApiError> {
        self.send(Method::PATCH, path, "application/json-patch+json", operations).await
    }

    pub(crate) async fn merge_patch(&self, path: &Path, patch: &Value) -> Result<Reply, ApiError> {
        self.send(Method::PATCH, path, "application/merge-patch+json", patch).await
    }

    pub(crate) async fn get_as(&self, path: &Path, accept: &str) -> Result<Reply, ApiError> {
        within_deadline(async { read(self.open(Method::GET, path, accept, JSON, Bytes::new()).await?).await }).await
    }

    pub(crate) async fn send(&self, method: Method, path: &Path, media: &str, body: &Value) -> Result<Reply, ApiError> {
        let body = Bytes::from(body.to_string());
        within_deadline(async { read(self.open(method, path, JSON, media, body).await?).await }).await
    }

    /// Opens a watch. Only its start has a deadline.
    pub(crate) async fn stream(&self, path: &Path, accept: &str) -> Result<Body, ApiError> {
        Ok(within_deadline(self.open(Method::GET, path, accept, JSON, Bytes::new())).await?.into_body())
    }

    /// Sends a request, and again for as long as the server asks us to come back later.
    async fn open(
        &self,
        method: Method,
        path: &Path,
        accept: &str,
        media: &str,
        body: Bytes,
    ) -> Result<Response<Body>, ApiError> {
        let mut attempts = 1;
        loop {
            let request = (self.impersonated.iter())
                .fold(Request::builder(), |request, user| request.header("Impersonate-User", &**user))
                .method(method.clone())
                .uri(&path.0)
                .header(ACCEPT, accept)
                .header(CONTENT_TYPE, media)
                .header(USER_AGENT, AGENT)
                .body(Body::from(body.clone()))
                .map_err(|error| ApiError::Refused { code: 400, message: format!("cannot request {path}: {error}") })?;
            let response = self.client.send(request).await.map_err(|error| ApiError::unreachable(&error))?;
            match response.status() {
                status if status.is_success() => return Ok(response),
                StatusCode::TOO_MANY_REQUESTS if attempts < MAX_THROTTLED_ATTEMPTS => {
                    let seconds =
                        response.headers().get(RETRY_AFTER).and_then(|value| value.to_str().ok()?.parse().ok());
                    drop(response);
                    tokio::time::sleep(Duration::from_secs(seconds.unwrap_or(1))).await;
                    attempts += 1;
                }
                status => return Err(ApiError::from_status(status.as_u16(), &read(response).await?.body)),
            }
        }
    }
}

async fn within_deadline<T>(request: impl Future<Output = Result<T, ApiError>>) -> Result<T, ApiError> {
    tokio::time::timeout(REQUEST_TIMEOUT, request).await.map_err(|_| ApiError::TimedOut(REQUEST_TIMEOUT.as_secs()))?
}

async fn read(response: Response<Body>) -> Result<Reply, ApiError> {
    let headers = response.headers().get_all(WARNING).iter();
    let warnings = headers.map(|header| warning_text(&String::from_utf8_lossy(header.as_bytes()))).collect();
    let body = Limited::new(response.into_body(), MAX_REPLY_BYTES).collect().await;
    Ok(Reply { body: body.map_err(|error| ApiError::unreachable(&*error))?.to_bytes(), warnings })
}

/// The text of a header such as `299 - "unknown field \"x\""`.
fn warning_text(header: &str) -> String {
    let quoted = header.splitn(3, ' ').nth(2).unwrap_or(header);
    serde_json::from_str(quoted).unwrap_or_else(|_| quoted.to_owned())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_cannot_change_the_request() {
        let path = Path::collection("", "v1", "shop", "configmaps").join("a?dryRun=All#").query("continue", "x&y=");
        assert_eq!(path.to_string(), "/api/v1/namespaces/shop/configmaps/a%3FdryRun%3DAll%23?continue=x%26y%3D");
    }

    #[test]
    fn warnings_lose_their_framing() {
        assert_eq!(warning_text(r#"299 - "unknown field \"spec.x\"""#), r#"unknown field "spec.x""#);
    }
}
