//! HTTP requests to the API server, each with a deadline and a size limit.

use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use bytes::Bytes;
use headway_model::cluster::{RegisteredCluster, Scope};
use headway_model::names::IN_CLUSTER_SERVER;
use http::header::{ACCEPT, CONTENT_TYPE, RETRY_AFTER, USER_AGENT, WARNING};
use http::{Method, Request, Response, StatusCode};
use http_body_util::{BodyExt, LengthLimitError, Limited};
use kube::client::Body;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde::de::DeserializeOwned;
use serde_json::Value;
use tokio::time::Instant;

use crate::ApiError;
use crate::link::Link;
use crate::transport::Transport;

/// A little over the server's own limit of 60 s, so that its more telling error arrives first.
const REQUEST_TIMEOUT: Duration = Duration::from_secs(65);
const MAX_REPLY_BYTES: usize = 512 << 20;
const MAX_THROTTLED_ATTEMPTS: usize = 8;
/// After this long, and a second attempt, the caller hears of a 429.
const THROTTLE_PATIENCE: Duration = Duration::from_secs(15);
const AGENT: &str = concat!("headway/", env!("CARGO_PKG_VERSION"));
const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_');

pub(crate) const JSON: &str = "application/json";
const METADATA: &str = "application/json;as=PartialObjectMetadata;g=meta.k8s.io;v=v1,application/json";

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

    #[cfg(test)]
    pub(crate) fn verbatim(text: &str) -> Self {
        Self(text.to_owned())
    }

    pub(crate) fn without_query(&self) -> &str {
        self.0.split_once('?').map_or(&self.0, |(path, _)| path)
    }

    pub(crate) fn has_parameter(&self, pair: &str) -> bool {
        self.0.split(['?', '&']).skip(1).any(|it| it == pair)
    }

    pub(crate) fn is_dry_run(&self) -> bool {
        self.has_parameter("dryRun=All")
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
    link: Arc<Link>,
    is_gated: bool,
    heeds_embargo: bool,
    impersonated: Option<Arc<str>>,
    /// What writes are to be answered with.
    accept: &'static str,
}

impl Api {
    pub(crate) fn new(transport: Transport) -> Self {
        Self {
            link: Arc::new(Link::new(transport, IN_CLUSTER_SERVER, true)),
            is_gated: false,
            heeds_embargo: true,
            impersonated: None,
            accept: JSON,
        }
    }

    /// A connection to a destination, which refuses every request until its monitor opens the gate.
    pub(crate) fn to(&self, cluster: &RegisteredCluster) -> Self {
        let mut link = Link {
            embargo: self.link.embargo.clone(),
            ..Link::new(self.link.transport.to(cluster), &cluster.server, false)
        };
        link.restraint = self.link.restraint.clone();
        if cluster.is_local() && !cluster.config.has_login() {
            link.confinement = self.link.confinement.clone();
        }
        *link.watch_silence.lock() = *self.link.watch_silence.lock();
        Self { link: Arc::new(link), is_gated: true, heeds_embargo: true, impersonated: None, accept: JSON }
    }

    /// How long a watch may be silent before it is opened anew. Destinations that are connected to later inherit it.
    pub fn set_watch_silence(&self, limit: Duration) {
        *self.link.watch_silence.lock() = limit;
    }

    /// The URL at which the cluster is reached.
    pub fn server(&self) -> Option<String> {
        self.link.transport.server()
    }

    /// While there is a reason, every write fails with it and is not sent, to this cluster or to any destination.
    pub fn set_embargo(&self, reason: Option<String>) {
        *self.link.embargo.lock() = reason;
    }

    /// The same connection, for taking back what is ours alone.
    #[must_use]
    pub fn despite_embargo(&self) -> Self {
        Self { heeds_embargo: false, ..self.clone() }
    }

    fn check_embargo(&self, path: &Path) -> Result<(), ApiError> {
        let applies = self.heeds_embargo && !path.is_dry_run();
        let reason = self.link.embargo.lock().clone().filter(|_| applies);
        reason.map_or(Ok(()), |message| Err(ApiError::Refused { code: 503, message }))
    }

    /// Says that the account has rights in these namespaces alone, so that nothing is asked of the whole cluster. It
    /// must come before [`Cluster::start`](crate::Cluster::start), and only the first call counts.
    pub fn confine_to(&self, namespaces: impl IntoIterator<Item = String>) {
        let namespaces = namespaces.into_iter().collect();
        let _ = self.link.confinement.set(Scope { namespaces, cluster_resources: false });
    }

    pub(crate) fn ungated(&self) -> Self {
        Self { is_gated: false, ..self.clone() }
    }

    pub(crate) fn link(&self) -> &Link {
        &self.link
    }

    /// The same connection, for requests that the server judges by this user's rights. None is ourselves.
    #[must_use]
    pub fn acting_as(&self, user: Option<&str>) -> Self {
        Self { impersonated: user.map(Arc::from), ..self.clone() }
    }

    /// The same connection, for writes of whose replies only the metadata is read.
    #[must_use]
    pub fn replying_with_metadata(&self) -> Self {
        Self { accept: METADATA, ..self.clone() }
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

    /// A server-side apply, which takes the fields from whoever has them and refuses those that are unknown.
    pub async fn apply(&self, path: &Path, object: &Value, manager: &str) -> Result<Reply, ApiError> {
        let path =
            path.clone().query("fieldManager", manager).query("force", "true").query("fieldValidation", "Strict");
        self.send(Method::PATCH, &path, "application/apply-patch+yaml", object).await
    }

    /// Deletes the object only if it is still this one, in this state.
    pub async fn delete_unchanged(&self, path: &Path, seen: &headway_model::ObjectMeta) -> Result<Reply, ApiError> {
        let preconditions = serde_json::json!({"uid": seen.uid, "resourceVersion": seen.resource_version});
        self.send(Method::DELETE, path, JSON, &serde_json::json!({"preconditions": preconditions})).await
    }

    pub(crate) async fn merge_patch(&self, path: &Path, patch: &Value) -> Result<Reply, ApiError> {
        self.send(Method::PATCH, path, "application/merge-patch+json", patch).await
    }

    pub(crate) async fn get_as(&self, path: &Path, accept: &str) -> Result<Reply, ApiError> {
        self.bounded(async { read(self.open(Method::GET, path, accept, JSON, Bytes::new()).await?).await }).await
    }

    /// None if the reply is longer than `limit`.
    pub(crate) async fn get_within(&self, path: &Path, accept: &str, limit: usize) -> Result<Option<Bytes>, ApiError> {
        self.bounded(async {
            let response = self.open(Method::GET, path, accept, JSON, Bytes::new()).await?;
            match Limited::new(response.into_body(), limit).collect().await {
                Ok(body) => Ok(Some(body.to_bytes())),
                Err(error) if error.is::<LengthLimitError>() => Ok(None),
                Err(error) => Err(ApiError::unreachable(&*error)),
            }
        })
        .await
    }

    /// Without a deadline, and without a second attempt. Returns how long the server asks to be left alone.
    pub(crate) async fn knock(&self, path: &Path) -> Result<Duration, ApiError> {
        let request = self.request(Method::GET, path, JSON, JSON, Bytes::new())?;
        let response = self.link.transport.session().await?.send(request).await?;
        match response.status() {
            StatusCode::TOO_MANY_REQUESTS => Ok(retry_after(&response)),
            status if status.is_success() => read(response).await.map(|_| Duration::ZERO),
            _ => Err(refusal(response).await),
        }
    }

    pub(crate) async fn send(&self, method: Method, path: &Path, media: &str, body: &Value) -> Result<Reply, ApiError> {
        let restraint = self.link.restraint.get();
        restraint.map_or(Ok(()), |restraint| restraint.admit(path))?;
        let body = Bytes::from(body.to_string());
        let sent = Instant::now();
        let reply = self.bounded(async { read(self.open(method, path, self.accept, media, body).await?).await }).await;
        if restraint.is_some() {
            return crate::Restraint::excuse(reply);
        }
        // A conflict says as much: there is a change that the watch has yet to deliver.
        if reply.as_ref().err().is_none_or(|error| error.is_in_transit() || error.is_conflict()) {
            self.link.echoes.expect(path, sent);
        }
        reply
    }

    /// Opens a watch. Only its start has a deadline.
    pub(crate) async fn stream(&self, path: &Path, accept: &str) -> Result<Body, ApiError> {
        Ok(self.bounded(self.open(Method::GET, path, accept, JSON, Bytes::new())).await?.into_body())
    }

    async fn bounded<T>(&self, request: impl Future<Output = Result<T, ApiError>>) -> Result<T, ApiError> {
        // Boxed, since every task that may ever send a request would otherwise keep room for one.
        let mut request = Box::pin(async {
            let timed_out = Err(ApiError::TimedOut(REQUEST_TIMEOUT.as_secs()));
            tokio::time::timeout(REQUEST_TIMEOUT, request).await.unwrap_or(timed_out)
        });
        if self.is_gated { self.link.guard(&mut request).await } else { request.await }
    }

    /// Sends a request, and again while the server asks us to come back later or there is a newer credential.
    async fn open(
        &self,
        method: Method,
        path: &Path,
        accept: &str,
        media: &str,
        body: Bytes,
    ) -> Result<Response<Body>, ApiError> {
        let (mut attempts, began) = (1, Instant::now());
        loop {
            let session = self.link.transport.session().await?;
            if method != Method::GET {
                crate::fence::passage().await;
                self.check_embargo(path)?;
            }
            let response = session.send(self.request(method.clone(), path, accept, media, body.clone())?).await;
            self.link.meter.request(&method, path, &response);
            let response = response?;
            let status = response.status();
            match status {
                _ if status.is_success() => return Ok(response),
                StatusCode::TOO_MANY_REQUESTS => {
                    let pause = retry_after(&response);
                    let error = refusal(response).await;
                    // Also after the last attempt, since the caller may try again at once. Those who were turned
                    // away together do not come back together.
                    tokio::time::sleep(pause.mul_f64(1.0 + fastrand::f64() / 4.0)).await;
                    if attempts >= MAX_THROTTLED_ATTEMPTS || (attempts > 1 && began.elapsed() >= THROTTLE_PATIENCE) {
                        return Err(error);
                    }
                    attempts += 1;
                }
                StatusCode::UNAUTHORIZED if attempts == 1 && self.link.transport.renew_refused(&session).await? => {
                    attempts += 1;
                }
                _ => return Err(refusal(response).await),
            }
        }
    }

    fn request(
        &self,
        method: Method,
        path: &Path,
        accept: &str,
        media: &str,
        body: Bytes,
    ) -> Result<Request<Body>, ApiError> {
        (self.impersonated.iter())
            .fold(Request::builder(), |request, user| request.header("Impersonate-User", &**user))
            .method(method)
            .uri(&path.0)
            .header(ACCEPT, accept)
            .header(CONTENT_TYPE, media)
            .header(USER_AGENT, AGENT)
            .body(Body::from(body))
            .map_err(|error| ApiError::Refused { code: 400, message: format!("cannot request {path}: {error}") })
    }
}

/// No request outlasts its deadline, so a longer wait need not be told from that.
fn retry_after(response: &Response<Body>) -> Duration {
    let seconds = response.headers().get(RETRY_AFTER).and_then(|text| text.to_str().ok()?.trim().parse().ok());
    Duration::from_secs(seconds.unwrap_or(1)).min(REQUEST_TIMEOUT)
}

async fn refusal(response: Response<Body>) -> ApiError {
    let code = response.status().as_u16();
    read(response).await.map_or_else(|error| error, |reply| ApiError::from_status(code, &reply.body))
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
