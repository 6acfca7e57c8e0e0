//! Calls to the REST API, over whatever carries them.

use std::time::Duration;

use anyhow::{Context, Result, anyhow, ensure};
use bytes::Bytes;
use futures::StreamExt;
use futures::future::LocalBoxFuture;
use futures::stream::LocalBoxStream;
use http::{Method, Request, Response, header};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::Value;

use crate::fields::{Fields, either};

/// Longer than the server waits for a refresh or a render.
const PATIENCE: Duration = Duration::from_secs(300);
const MAX_REPLY_BYTES: usize = 512 << 20;
const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.');

/// A route under `/api/v1`.
macro_rules! route {
    ($($segment:expr),+) => { $crate::api::Route::new("/api/v1")$(.join(&$segment))+ };
}

pub type Body = LocalBoxStream<'static, Result<Bytes>>;

pub trait Transport {
    /// The request's URI is a path and a query.
    fn send(&self, request: Request<Bytes>) -> LocalBoxFuture<'_, Result<Response<Body>>>;
}

#[derive(Clone)]
pub struct Route {
    path: String,
    query: Vec<String>,
}

impl Route {
    pub fn new(path: &str) -> Self {
        Self { path: path.to_owned(), query: Vec::new() }
    }

    /// Under the routes that Argo CD does not have.
    pub fn own(collection: &str, name: &str, verb: &str) -> Self {
        Self::new("/api/headway/v1").join(collection).join(name).join(verb)
    }

    pub fn join(self, segment: &str) -> Self {
        Self { path: format!("{}/{}", self.path, utf8_percent_encode(segment, ESCAPED)), ..self }
    }

    /// An empty value is left out.
    pub fn with(mut self, name: &str, value: impl ToString) -> Self {
        let value = value.to_string();
        if !value.is_empty() {
            self.query.push(format!("{name}={}", utf8_percent_encode(&value, ESCAPED)));
        }
        self
    }

    pub fn with_all(self, name: &str, values: impl IntoIterator<Item = impl ToString>) -> Self {
        values.into_iter().fold(self, |route, value| route.with(name, value))
    }

    fn uri(&self) -> String {
        if self.query.is_empty() { self.path.clone() } else { format!("{}?{}", self.path, self.query.join("&")) }
    }
}

/// The server has answered, with an error.
#[derive(Debug, thiserror::Error)]
#[error("{message}{}", self.remedy())]
pub struct Refusal {
    pub status: u16,
    message: String,
}

impl Refusal {
    pub fn status_of(error: &anyhow::Error) -> Option<u16> {
        error.downcast_ref::<Self>().map(|refusal| refusal.status)
    }

    /// Whether the thing asked for may be missing. The server does not tell that from a lack of permission.
    pub fn is_absence(error: &anyhow::Error) -> bool {
        matches!(Self::status_of(error), Some(403 | 404))
    }

    /// Whether asking again may help.
    pub fn may_pass(error: &anyhow::Error) -> bool {
        Self::status_of(error).is_none_or(|status| matches!(status, 429 | 502..=504))
    }

    fn remedy(&self) -> &'static str {
        let says = |words| self.message.contains(words);
        match self.status {
            307 | 308 => "; the server redirects, probably to HTTPS, so leave out --plaintext",
            401 if !says("password") => "; run `headway login` or `headway relogin`, or set ARGOCD_AUTH_TOKEN",
            403 if self.message == "permission denied" => {
                "; it does not exist, or your account may not do this (`headway account can-i` tells which)"
            }
            _ if says("another operation is already") => {
                "; `headway app wait --operation` waits for it, and `headway app terminate-op` ends it"
            }
            _ if says("auto-sync") => "; `headway app set NAME --sync-policy none` turns that off",
            _ => "",
        }
    }
}

pub struct Client {
    pub transport: Box<dyn Transport>,
    /// Where the server is. None with `--core`.
    pub url: Option<String>,
    /// Whether to ask before removing something.
    pub prompts: bool,
}

impl Client {
    pub async fn get(&self, route: Route) -> Result<Value> {
        self.call(Method::GET, route, None).await
    }

    /// None if it is missing or hidden.
    pub async fn find(&self, route: Route) -> Result<Option<Value>> {
        self.get(route).await.map(Some).or_else(|error| if Refusal::is_absence(&error) { Ok(None) } else { Err(error) })
    }

    pub async fn items(&self, route: Route) -> Result<Vec<Value>> {
        let items = self.get(route).await?.at_mut("items").take();
        Ok(if let Value::Array(items) = items { items } else { Vec::new() })
    }

    pub async fn post(&self, route: Route, body: &Value) -> Result<Value> {
        self.call(Method::POST, route, Some(body)).await
    }

    pub async fn put(&self, route: Route, body: &Value) -> Result<Value> {
        self.call(Method::PUT, route, Some(body)).await
    }

    pub async fn delete(&self, route: Route) -> Result<Value> {
        self.call(Method::DELETE, route, None).await
    }

    pub async fn call(&self, method: Method, route: Route, body: Option<&Value>) -> Result<Value> {
        let reply = async { collect(self.send(method, &route, body).await?, MAX_REPLY_BYTES).await };
        let bytes = tokio::time::timeout(PATIENCE, reply).await.map_err(|_| silence())??;
        serde_json::from_slice(&bytes)
            .with_context(|| format!("the reply to {} is not JSON; check the server's address", route.path))
    }

    pub async fn stream(&self, route: Route) -> Result<Stream> {
        let body = tokio::time::timeout(PATIENCE, self.send(Method::GET, &route, None)).await;
        Ok(Stream::new(body.map_err(|_| silence())??))
    }

    async fn send(&self, method: Method, route: &Route, body: Option<&Value>) -> Result<Body> {
        let request = Request::builder().method(method).uri(route.uri());
        let body = body.map(Value::to_string).unwrap_or_default();
        let request = request.header(header::CONTENT_TYPE, "application/json").body(body.into())?;
        let (head, body) = self.transport.send(request).await?.into_parts();
        if head.status.is_success() {
            return Ok(body);
        }
        let reply: Value = serde_json::from_slice(&collect(body, 1 << 20).await?).unwrap_or_default();
        let unexplained = format!("the server answers {} to {}", head.status, route.path);
        let message = either(either(reply.text("message"), reply.text("error.message")), &unexplained).to_owned();
        Err(Refusal { status: head.status.as_u16(), message }.into())
    }

    /// Fails unless the user agrees, if prompts are on.
    pub fn confirm(&self, action: &str) -> Result<()> {
        if self.prompts { crate::input::insist(action) } else { Ok(()) }
    }
}

fn silence() -> anyhow::Error {
    anyhow!("the server has not answered in {} seconds; check its log", PATIENCE.as_secs())
}

pub async fn collect(mut body: Body, limit: usize) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    while let Some(chunk) = body.next().await {
        bytes.extend_from_slice(&chunk?);
        ensure!(bytes.len() <= limit, "the reply is over {} MiB", limit >> 20);
    }
    Ok(bytes)
}

/// One JSON object on each line.
pub struct Stream {
    body: Body,
    pending: Vec<u8>,
    searched: usize,
}

impl Stream {
    pub fn new(body: Body) -> Self {
        Self { body, pending: Vec::new(), searched: 0 }
    }

    pub async fn next(&mut self) -> Result<Option<Value>> {
        loop {
            let Some(end) = self.pending.iter().skip(self.searched).position(|byte| *byte == b'\n') else {
                self.searched = self.pending.len();
                ensure!(self.searched <= MAX_REPLY_BYTES, "an item of the stream is too long");
                match self.body.next().await {
                    Some(chunk) => self.pending.extend_from_slice(&chunk?),
                    None if self.pending.trim_ascii().is_empty() => return Ok(None),
                    None => self.pending.push(b'\n'),
                }
                continue;
            };
            let line: Vec<_> = self.pending.drain(..=std::mem::take(&mut self.searched) + end).collect();
            if line.trim_ascii().is_empty() {
                continue;
            }
            let mut item: Value = serde_json::from_slice(&line).context("the stream broke off")?;
            if item.has("error") {
                let status = item.number("error.http_code").try_into().unwrap_or(500);
                return Err(Refusal { status, message: item.text("error.message").to_owned() }.into());
            }
            return Ok(Some(item.at_mut("result").take()));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_url_is_one_segment_of_a_route() {
        let route = route!("repositories", "ssh://host/a b.git").with("unset", "").with("appProject", "a&b");
        assert_eq!(route.uri(), "/api/v1/repositories/ssh%3A%2F%2Fhost%2Fa%20b.git?appProject=a%26b");
    }

    #[tokio::test]
    async fn a_stream_is_read_across_chunks_and_keep_alives() {
        let chunks = [" ", "{\"resu", "lt\":1}\n\n {\"result\":2}\n", r#"{"error":{"http_code":401,"message":"no"}}"#];
        let body = futures::stream::iter(chunks.map(|chunk| Ok(chunk.into()))).boxed_local();
        let mut stream = Stream::new(body);
        assert_eq!(stream.next().await.unwrap(), Some(1.into()));
        assert_eq!(stream.next().await.unwrap(), Some(2.into()));
        assert_eq!(Refusal::status_of(&stream.next().await.unwrap_err()), Some(401));
        assert_eq!(stream.next().await.unwrap(), None);
    }
}
