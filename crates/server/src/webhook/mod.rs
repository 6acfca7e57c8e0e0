//! `/api/webhook`: a forge says that a repository has changed.
//!
//! A delivery only wakes the watchers and generators of that repository, and they ask what has changed. So nothing in
//! a payload is believed, a lost or reordered delivery cannot leave a wrong commit in force, and every source that
//! uses the repository is reached, whatever its ref or path.

mod address;
mod payload;
mod provider;

use std::sync::Arc;
use std::time::Duration;

use axum::body::{Body, HttpBody};
use axum::extract::State;
use axum::http::{HeaderMap, StatusCode};
use axum::response::{IntoResponse, Response};
use axum::routing::{MethodRouter, post};
use futures::StreamExt;
use headway_controller::Handle;
use headway_generate::News;
use serde::{Deserialize, Serialize};
use serde_json::json;
use tokio::sync::Semaphore;
use tokio::time::timeout;

use crate::api::Api;
use address::Address;
use provider::Provider;

/// What all the deliveries under way may take together. Anyone can send them.
const MEMORY_BYTES: usize = 256 << 20;
const PORTION_BYTES: usize = 32 << 10;
const READ_TIMEOUT: Duration = Duration::from_secs(30);
const STARTUP_PATIENCE: Duration = Duration::from_secs(8);

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
enum Refusal {
    #[error("this is no webhook of GitHub, GitLab, Bitbucket, Gitea, Gogs or Azure DevOps: their headers are missing")]
    UnknownProvider,
    #[error("the delivery does not match `{0}` in argocd-secret; give the webhook the same value")]
    Unverified(&'static str),
    #[error("`{0}` in argocd-secret refers to a Secret or a key that does not exist; correct it")]
    DanglingSecret(&'static str),
    #[error("the payload is not JSON that names a repository; set the webhook's content type to application/json")]
    Malformed,
    #[error("the payload is cut short or over {0} MiB; `webhook.maxPayloadSizeMB` in argocd-cm sets the limit")]
    TooLarge(usize),
    #[error("Headway is starting or busy; deliver it again")]
    NotNow,
}

impl IntoResponse for Refusal {
    fn into_response(self) -> Response {
        let status = match self {
            Self::UnknownProvider | Self::Malformed => StatusCode::BAD_REQUEST,
            Self::Unverified(_) | Self::DanglingSecret(_) => StatusCode::UNAUTHORIZED,
            Self::TooLarge(_) => StatusCode::PAYLOAD_TOO_LARGE,
            Self::NotNow => StatusCode::SERVICE_UNAVAILABLE,
        };
        tracing::info!(reason = %self, "refused a webhook");
        (status, format!("{self}\n")).into_response()
    }
}

pub(crate) fn handler() -> MethodRouter<Arc<Api>> {
    let memory = Arc::new(Semaphore::new(MEMORY_BYTES / PORTION_BYTES));
    post(move |State(api), headers, body| receive(api, memory.clone(), headers, body))
}

/// The answer is the same whether or not the repository is in use.
async fn receive(api: Arc<Api>, memory: Arc<Semaphore>, headers: HeaderMap, body: Body) -> Result<StatusCode, Refusal> {
    let controller = &api.controller;
    let provider = Provider::of(&headers).ok_or(Refusal::UnknownProvider)?;
    // Until the secrets are read, having none would mean that every delivery is accepted.
    timeout(STARTUP_PATIENCE, controller.started()).await.map_err(|_| Refusal::NotNow)?;
    let limit_mib = controller.settings().webhook_payload_mib;
    let limit = limit_mib.saturating_mul(1 << 20);
    if body.size_hint().lower() > limit as u64 {
        return Err(Refusal::TooLarge(limit_mib));
    }
    // Room is taken as the bytes arrive, so a sender that only announces them holds up no other.
    let read = async {
        let (mut chunks, mut bytes, mut room) = (body.into_data_stream(), Vec::new(), Vec::new());
        while let Some(chunk) = chunks.next().await {
            bytes.extend_from_slice(&chunk.map_err(|_| Refusal::TooLarge(limit_mib))?);
            if bytes.len() > limit {
                return Err(Refusal::TooLarge(limit_mib));
            }
            while room.len() < bytes.len() / PORTION_BYTES {
                room.push(memory.try_acquire().map_err(|_| Refusal::NotNow)?);
            }
        }
        Ok((room, bytes::Bytes::from(bytes)))
    };
    let (_room, body) = timeout(READ_TIMEOUT, read).await.map_err(|_| Refusal::NotNow)??;

    provider.verify(&headers, &body, |key| controller.secret(key))?;
    let (changed, news) = payload::changed_repositories(provider, &headers, &body)?;
    if let Some(repository) = changed.first().map(Address::to_string) {
        let delivery = Delivery { changed, news };
        let woken = delivery.wake(controller);
        tracing::info!(?provider, %repository, woken, "received a webhook");
        controller.pass_on(json!(delivery)).await;
    }
    Ok(StatusCode::OK)
}

/// All that counts of a webhook.
#[derive(Serialize, Deserialize)]
struct Delivery {
    changed: Vec<Address>,
    news: News,
}

impl Delivery {
    /// Returns how many watchers and generators it concerns.
    fn wake(&self, controller: &Handle) -> usize {
        let is_changed =
            |url: &str| Address::of(url).is_some_and(|used| self.changed.iter().any(|it| it.covers(&used)));
        let sources = if self.news.is_of_a_pull_request { 0 } else { controller.wake_sources(is_changed) };
        sources + controller.wake_generators(&self.news)
    }
}

/// Acts on the deliveries to the other replicas, until it is dropped.
pub(crate) async fn follow(controller: &Handle) {
    let hear = |delivery| match serde_json::from_value::<Delivery>(delivery) {
        Ok(delivery) => _ = delivery.wake(controller),
        Err(_) => _ = controller.wake_sources(|_| true),
    };
    controller.listen(hear).await;
}

#[cfg(test)]
mod tests;
