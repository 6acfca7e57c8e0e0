//! Questions about repositories, and whether each registered one could be reached when it was last tried.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;
use std::time::{Duration, Instant};

use headway_model::application::SourceType;
use headway_model::repository::{Access, Repositories};
use headway_model::signatures::Keyring;
use headway_source::{PublicKey, Refs, Remote};
use jiff::Timestamp;
use parking_lot::Mutex;
use tokio::sync::watch;

use super::Handle;
use crate::Trouble;

const DEADLINE: Duration = Duration::from_secs(60);
const SUCCESS_HOLDS: Duration = Duration::from_secs(3600);
const FAILURE_HOLDS: Duration = Duration::from_secs(180);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RepositoryKind {
    Git,
    Helm,
    Oci,
}

#[derive(Clone, PartialEq, Eq)]
pub struct Repository {
    pub url: String,
    pub kind: RepositoryKind,
    pub access: Access,
}

/// An attempt to reach a repository or a cluster.
#[derive(Clone, Debug)]
pub struct Attempt {
    pub at: Timestamp,
    pub failure: Option<String>,
}

/// By the Secret's name.
#[derive(Default)]
pub(crate) struct Attempts(Mutex<HashMap<String, Tried>>);

struct Tried {
    repository: Repository,
    began: Instant,
    outcome: watch::Receiver<Option<Attempt>>,
}

impl Tried {
    fn holds(&self, anew: bool) -> bool {
        self.outcome.borrow().as_ref().is_none_or(|attempt| {
            !anew && self.began.elapsed() < if attempt.failure.is_some() { FAILURE_HOLDS } else { SUCCESS_HOLDS }
        })
    }
}

impl Handle {
    pub fn repositories(&self) -> Arc<Repositories> {
        self.0.configuration.read().repositories.clone()
    }

    /// A registry has tags alone.
    pub async fn refs(&self, Repository { url, kind, access }: &Repository) -> Result<Refs, String> {
        let renderer = &self.0.renderer;
        if *kind == RepositoryKind::Git {
            let remote = Remote::new(url, access).map_err(|error| error.to_string())?;
            return in_time(renderer.repositories().refs(&remote)).await;
        }
        Ok(Refs { tags: in_time(renderer.artifacts().tags(url, access)).await?, branches: Vec::new() })
    }

    pub async fn chart_versions(&self, repository: &Repository) -> Result<BTreeMap<String, Vec<String>>, String> {
        in_time(self.0.renderer.artifacts().charts(&repository.url, &repository.access)).await
    }

    /// The folders that hold a chart or a kustomization, if the project may deploy from there.
    pub async fn discover(
        &self,
        Repository { url, access, .. }: &Repository,
        revision: &str,
        project: &str,
    ) -> Option<Result<BTreeMap<String, SourceType>, Trouble>> {
        self.0.configuration.read().project(project).filter(|policy| policy.permits_repository(url))?;
        let found = self.0.renderer.discover(url, revision, access, self.settings().rendering.clone());
        Some(self.0.inspections.consult_sources(found).await)
    }

    pub async fn try_repository(&self, repository: &Repository) -> Result<(), String> {
        match repository.kind {
            RepositoryKind::Helm => self.chart_versions(repository).await.map(drop),
            RepositoryKind::Git | RepositoryKind::Oci => self.refs(repository).await.map(drop),
        }
    }

    /// Holds None until the attempt has ended. One begins only if the last is old, was made with other settings, or
    /// `anew` is set, and it goes on whether or not the caller waits.
    pub fn last_attempt(&self, secret: &str, repository: Repository, anew: bool) -> watch::Receiver<Option<Attempt>> {
        let mut attempts = self.0.attempts.0.lock();
        if let Some(tried) = attempts.get(secret).filter(|tried| tried.repository == repository && tried.holds(anew)) {
            return tried.outcome.clone();
        }
        let (report, outcome) = watch::channel(None);
        attempts.retain(|_, tried| tried.began.elapsed() < SUCCESS_HOLDS);
        let tried = Tried { repository: repository.clone(), began: Instant::now(), outcome: outcome.clone() };
        attempts.insert(secret.to_owned(), tried);
        let handle = self.clone();
        tokio::spawn(self.0.stopping.clone().run_until_cancelled_owned(async move {
            let failure = handle.try_repository(&repository).await.err();
            report.send_replace(Some(Attempt { at: Timestamp::now(), failure }));
        }));
        outcome
    }

    pub async fn public_keys(
        &self,
        keyring: &Keyring,
        export: impl Fn(&str) -> bool,
    ) -> Result<Vec<PublicKey>, String> {
        in_time(self.0.renderer.repositories().public_keys(keyring, export)).await
    }
}

async fn in_time<T>(work: impl Future<Output = Result<T, String>>) -> Result<T, String> {
    let late = |_| Err(format!("there was no answer in {} s", DEADLINE.as_secs()));
    tokio::time::timeout(DEADLINE, Box::pin(work)).await.unwrap_or_else(late)
}
