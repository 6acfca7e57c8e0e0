//! A response whose body can be read only up to a size and a deadline.

use std::path::Path;
use std::time::Duration;

use bytes::Bytes;
use reqwest::StatusCode;
use serde::de::DeserializeOwned;
use sha2::{Digest as _, Sha256};
use tokio::io::{AsyncWriteExt as _, BufWriter};
use tokio::time::{Instant, timeout};
use url::Url;

use super::HttpError;

pub struct Response {
    inner: reqwest::Response,
    silence: Duration,
    deadline: Instant,
    received: u64,
    is_anonymous: bool,
}

impl Response {
    pub(super) fn new(inner: reqwest::Response, silence: Duration, deadline: Instant, is_anonymous: bool) -> Self {
        Self { inner, silence, deadline, received: 0, is_anonymous }
    }

    pub fn status(&self) -> StatusCode {
        self.inner.status()
    }

    /// Where the redirects ended.
    pub fn url(&self) -> &Url {
        self.inner.url()
    }

    /// Whether the request had lost its credentials, as it does when a redirect leads to another server.
    pub fn is_anonymous(&self) -> bool {
        self.is_anonymous
    }

    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers(name).next()
    }

    pub fn headers<'a>(&'a self, name: &str) -> impl Iterator<Item = &'a str> + use<'a> {
        self.inner.headers().get_all(name).into_iter().filter_map(|value| value.to_str().ok())
    }

    /// Makes an error of any status but 2xx.
    pub fn success(self) -> Result<Self, HttpError> {
        if self.status().is_success() { Ok(self) } else { Err(HttpError::Status(self.status())) }
    }

    pub async fn bytes(mut self, limit: u64) -> Result<Vec<u8>, HttpError> {
        let mut body = Vec::new();
        while let Some(chunk) = self.chunk(limit).await? {
            body.extend_from_slice(&chunk);
        }
        Ok(body)
    }

    pub async fn json<T: DeserializeOwned>(self, limit: u64) -> Result<T, HttpError> {
        serde_json::from_slice(&self.bytes(limit).await?).map_err(|_| HttpError::Malformed)
    }

    /// Writes the body to a new file, and returns its SHA-256 in hexadecimal. The caller removes what a failure leaves.
    pub async fn save(mut self, path: &Path, limit: u64) -> Result<String, HttpError> {
        let mut file = BufWriter::with_capacity(256 << 10, tokio::fs::File::create(path).await?);
        let mut hasher = Sha256::new();
        while let Some(chunk) = self.chunk(limit).await? {
            hasher.update(&chunk);
            file.write_all(&chunk).await?;
        }
        file.flush().await?;
        Ok(format!("{:x}", hasher.finalize()))
    }

    async fn chunk(&mut self, limit: u64) -> Result<Option<Bytes>, HttpError> {
        if Instant::now() > self.deadline {
            return Err(HttpError::Slow);
        }
        let chunk = timeout(self.silence, self.inner.chunk()).await.map_err(|_| HttpError::Silent)??;
        self.received += chunk.as_ref().map_or(0, |chunk| chunk.len() as u64);
        let announced = self.inner.content_length().unwrap_or(0);
        if self.received.max(announced) > limit { Err(HttpError::TooLarge(limit)) } else { Ok(chunk) }
    }
}
