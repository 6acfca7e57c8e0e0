//! The requests that the API's callers make through Headway, beside those of a sync.

use bytes::Bytes;
use futures::stream::BoxStream;
use futures::{StreamExt, TryStreamExt};
use http::Method;
use http_body_util::BodyExt;
use serde_json::Value;

use crate::api::JSON;
use crate::{Api, ApiError, Path, Reply};

impl Api {
    /// `media` says which kind of patch it is.
    pub async fn patch_as(&self, path: &Path, media: &str, patch: &Value) -> Result<Reply, ApiError> {
        self.send(Method::PATCH, path, media, patch).await
    }

    /// `options` are Kubernetes' `DeleteOptions`.
    pub async fn delete_with(&self, path: &Path, options: &Value) -> Result<Reply, ApiError> {
        self.send(Method::DELETE, path, JSON, options).await
    }

    /// A reply that is read only as fast as it is wanted. Only its start has a deadline.
    pub async fn download(&self, path: &Path) -> Result<BoxStream<'static, Result<Bytes, ApiError>>, ApiError> {
        let body = self.stream(path, "*/*").await?;
        Ok(body.into_data_stream().map_err(|error| ApiError::unreachable(&error)).boxed())
    }
}
