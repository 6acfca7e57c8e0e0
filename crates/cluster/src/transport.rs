//! The HTTP client of one cluster, made anew when its credential is renewed or its connections are in doubt.

use std::convert::Infallible;
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use headway_model::cluster::{ExecProvider, RegisteredCluster};
use http::{Request, Response};
use kube::client::Body;
use kube::{Client, Config};
use parking_lot::Mutex;
use serde_json::Value;
use tokio::time::{Instant, sleep};

use crate::exec::{self, Issued};
use crate::{ApiError, client_config};

const RENEWAL_MARGIN: Duration = Duration::from_secs(60);
const RENEWAL_CHECK: Duration = Duration::from_secs(10);
/// A provider is not run more often than this, whatever it or the cluster says.
const SHORTEST_LIFETIME: Duration = Duration::from_secs(1);
const LONGEST_LIFETIME: Duration = Duration::from_secs(365 * 24 * 3600);

pub(crate) struct Session {
    client: Client,
    credential: Credential,
}

impl Session {
    pub async fn send(&self, request: Request<Body>) -> Result<Response<Body>, ApiError> {
        self.client.send(request).await.map_err(|error| ApiError::unreachable(&error))
    }
}

#[derive(Clone)]
struct Credential {
    issued: Issued,
    since: Instant,
    lifetime: Duration,
}

impl Credential {
    fn new(issued: Issued) -> Self {
        let left = |expiry| SystemTime::from(expiry).duration_since(SystemTime::now()).unwrap_or_default();
        let lifetime = issued.expiration_timestamp.as_ref().map_or(LONGEST_LIFETIME, |expiry| left(expiry.0));
        Self { issued, since: Instant::now(), lifetime: lifetime.clamp(SHORTEST_LIFETIME, LONGEST_LIFETIME) }
    }

    fn is_valid(&self) -> bool {
        self.since.elapsed() < self.lifetime
    }

    fn is_due(&self) -> bool {
        self.since.elapsed() + RENEWAL_MARGIN.min(self.lifetime / 2) >= self.lifetime
    }
}

pub(crate) struct Transport {
    config: Result<Config, String>,
    /// With what it is told of the cluster.
    provider: Option<(ExecProvider, Value)>,
    session: Mutex<Option<Arc<Session>>>,
    /// Held while a session is made. It remembers a failure for those who waited.
    making: tokio::sync::Mutex<Option<(Instant, ApiError)>>,
}

impl Transport {
    pub fn own(config: Config, client: Client) -> Self {
        let session = Arc::new(Session { client, credential: Credential::new(Issued::default()) });
        Self { config: Ok(config), provider: None, session: Mutex::new(Some(session)), making: Default::default() }
    }

    pub fn server(&self) -> Option<String> {
        Some(self.config.as_ref().ok()?.cluster_url.to_string().trim_end_matches('/').to_owned())
    }

    /// To be called on Headway's own transport.
    pub fn to(&self, cluster: &RegisteredCluster) -> Self {
        let (config, provider) = match cluster.is_local() {
            true => (self.config.clone().and_then(|own| client_config::local(&own, &cluster.config)), None),
            false => (client_config::remote(cluster), cluster.config.exec.clone()),
        };
        let provider = provider.map(|provider| (provider, client_config::describe(cluster)));
        Self { config, provider, session: Mutex::default(), making: Default::default() }
    }

    pub async fn session(&self) -> Result<Arc<Session>, ApiError> {
        match self.current() {
            Some(session) if self.provider.is_none() || session.credential.is_valid() => Ok(session),
            stale => self.replace(stale.as_ref(), None).await,
        }
    }

    /// Whether there is now another credential to try than the one that the cluster refused.
    pub async fn renew_refused(&self, refused: &Arc<Session>) -> Result<bool, ApiError> {
        if self.provider.is_none() || refused.credential.since.elapsed() < SHORTEST_LIFETIME {
            return Ok(false);
        }
        self.replace(Some(refused), None).await.map(|_| true)
    }

    /// Leaves the idle connections behind: each dead one would cost a request its whole deadline.
    pub async fn redial(&self) {
        if let Some(session) = self.current() {
            let _ = self.replace(Some(&session), Some(session.credential.clone())).await;
        }
    }

    /// Renews the credential before it expires, so that no request waits for the provider.
    pub async fn keep_renewed(&self) -> Infallible {
        if self.provider.is_none() {
            return std::future::pending().await;
        }
        loop {
            sleep(RENEWAL_CHECK).await;
            if let Some(session) = self.current().filter(|it| it.credential.is_due() && it.credential.is_valid())
                && let Err(error) = self.replace(Some(&session), None).await
            {
                tracing::warn!(%error, "cannot renew a cluster's credential; using it until it expires");
            }
        }
    }

    fn current(&self) -> Option<Arc<Session>> {
        self.session.lock().clone()
    }

    /// Makes a session, unless another caller has replaced `old` meanwhile.
    async fn replace(&self, old: Option<&Arc<Session>>, keep: Option<Credential>) -> Result<Arc<Session>, ApiError> {
        let mut last_failure = self.making.lock().await;
        if let Some(newer) = self.current().filter(|current| old.is_none_or(|old| !Arc::ptr_eq(old, current))) {
            return Ok(newer);
        }
        if let Some((_, error)) = last_failure.as_ref().filter(|(at, _)| at.elapsed() < SHORTEST_LIFETIME) {
            return Err(error.clone());
        }
        match self.make(keep).await {
            Ok(session) => Ok(self.session.lock().insert(Arc::new(session)).clone()),
            Err(cause) => Err(last_failure.insert((Instant::now(), ApiError::NoClient(cause))).1.clone()),
        }
    }

    async fn make(&self, keep: Option<Credential>) -> Result<Session, String> {
        let config = self.config.clone()?;
        let credential = match (keep, &self.provider) {
            (Some(credential), _) => credential,
            (None, Some((provider, cluster))) => Credential::new(exec::run(provider, cluster).await?),
            (None, None) => Credential::new(Issued::default()),
        };
        let build = move || Ok(Session { client: client_config::client(config, &credential.issued)?, credential });
        tokio::task::spawn_blocking(build).await.unwrap_or_else(|_| Err("its client cannot be set up".to_owned()))
    }
}
