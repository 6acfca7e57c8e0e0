//! What a look at a place finds: where to get each thing that is wanted, or why not.

use std::io;
use std::sync::Arc;

use headway_model::Digest;
use headway_model::repository::Access;

use super::Shared;
use super::charts::Archive;
use super::registry::Registry;
use super::store::Stored;
use crate::Crashed;
use crate::http::{self, Http, HttpError};

pub(super) struct Lead {
    pub revision: String,
    /// While this and the revision stay the same, so does the content.
    pub evidence: String,
    pub way: Way,
}

pub(super) enum Way {
    Archive(Box<Archive>),
    Manifest { registry: Arc<Registry>, digest: String },
    Here(Arc<Stored>),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Setback {
    /// There is no word from the server, so the pin stays in force. Holds the cause alone.
    Outage(String),
    /// The server says that it is not there, which may change at any moment. Holds a whole message.
    Missing(String),
    /// It is there and cannot be used, and will be no better until it changes. Holds the cause alone.
    Unusable(String),
}

impl From<HttpError> for Setback {
    fn from(error: HttpError) -> Self {
        match error {
            HttpError::TooLarge(_) => Self::Unusable(error.to_string()),
            _ => Self::Outage(error.to_string()),
        }
    }
}

impl From<io::Error> for Setback {
    fn from(error: io::Error) -> Self {
        HttpError::from(error).into()
    }
}

impl From<Crashed> for Setback {
    fn from(error: Crashed) -> Self {
        Self::Outage(error.to_string())
    }
}

/// The means to reach one place with one credential.
#[derive(Clone)]
pub(super) struct Connection {
    pub shared: Arc<Shared>,
    pub key: Digest,
    pub access: Arc<Access>,
    pub http: Http,
}

impl Connection {
    pub async fn new(shared: &Arc<Shared>, key: Digest, access: Arc<Access>) -> Result<Self, Setback> {
        if let Some(way) = access.credential.iter().flat_map(|credential| &credential.unsupported).next() {
            return Err(Setback::Outage(format!(
                "its Secret logs in by `{way}`, which is not supported; keep a username and a password there instead"
            )));
        }
        let (settings, timing) = (access.clone(), shared.timing);
        let http = tokio::task::spawn_blocking(move || Http::new(&settings, timing)).await.map_err(|_| Crashed)??;
        Ok(Self { shared: shared.clone(), key, access, http })
    }

    pub fn authorization(&self) -> Option<String> {
        self.access.credential.as_ref().and_then(http::authorization)
    }
}

impl Way {
    pub async fn follow(self) -> Result<Arc<Stored>, Setback> {
        match self {
            Self::Archive(archive) => archive.fetch().await,
            Self::Manifest { registry, digest } => registry.pull(&digest).await,
            Self::Here(stored) => Ok(stored),
        }
    }
}
