//! What a source says about one of its revisions. The caller bounds the wait.

use std::collections::BTreeMap;
use std::sync::Arc;

use headway_model::application::Source;
use headway_model::desired::RenderFailure;
use headway_model::repository::Access;
use headway_source::{Artifact, CommitDetails, CommitId, Files, Remote, Revision, SnapshotError, Subscription};
use serde_json::Value;

use crate::Renderer;
use crate::recipe::Kind;

const MAX_CHART_YAML_BYTES: u64 = 1 << 20;

pub(crate) fn lasting(cause: impl ToString) -> RenderFailure {
    RenderFailure { message: cause.to_string(), transient: false }
}

pub(crate) fn passing(cause: impl ToString) -> RenderFailure {
    RenderFailure { message: cause.to_string(), transient: true }
}

pub(crate) async fn pinned(subscription: &mut Subscription) -> Result<CommitId, RenderFailure> {
    loop {
        match subscription.status().known.map(|state| (state.pin, state.outage)) {
            Some((Some(Ok(commit)), _)) => return Ok(commit),
            Some((_, Some(outage))) => return Err(passing(outage)),
            Some((Some(Err(why)), None)) => {
                return Err(lasting(why.explain(subscription.remote(), subscription.revision())));
            }
            _ => subscription.changed().await,
        }
    }
}

impl Renderer {
    pub async fn commit(
        &self,
        source: &Source,
        revision: &str,
        access: &Access,
    ) -> Result<CommitDetails, RenderFailure> {
        if !source.is_git() {
            return Err(lasting("the source is not a Git repository, so it has no commits"));
        }
        let mut subscription = self.subscribe(source, revision, access)?;
        let commit = pinned(&mut subscription).await?;
        subscription.describe(commit).await.map_err(passing)
    }

    /// The content of its `Chart.yaml`.
    pub async fn chart(&self, source: &Source, version: &str, access: &Access) -> Result<Value, RenderFailure> {
        if source.is_git() {
            return Err(lasting("the source names no chart"));
        }
        let (_, files) = self.files(source, version, access).await?;
        let read = tokio::task::spawn_blocking(move || {
            let absent = || SnapshotError::Refused("the artifact has no Chart.yaml".to_owned());
            files.read(files.root()?.get(b"Chart.yaml").ok_or_else(absent)?.id, MAX_CHART_YAML_BYTES)
        });
        let text = read.await.map_err(passing)?.map_err(lasting)?;
        headway_model::yaml::from_str(&String::from_utf8_lossy(&text)).map_err(lasting)
    }

    /// Those of the manifest of an OCI artifact.
    pub async fn annotations(
        &self,
        source: &Source,
        revision: &str,
        access: &Access,
    ) -> Result<BTreeMap<String, String>, RenderFailure> {
        if Kind::of(source) != Kind::Oci {
            return Err(lasting("the source's `repoURL` does not start with oci://, so it has no OCI metadata"));
        }
        let found = self.0.artifacts.annotations(source.repo_url.trim(), revision, access).await.map_err(passing)?;
        found.ok_or_else(|| lasting(format!("the registry has no {revision:?}; name a digest or a tag")))
    }

    /// What `revision` resolves to, and the files there.
    pub(crate) async fn files(
        &self,
        source: &Source,
        revision: &str,
        access: &Access,
    ) -> Result<(String, Arc<dyn Files>), RenderFailure> {
        let (url, version) = (source.repo_url.trim().to_owned(), revision.to_owned());
        let pass_credentials = source.helm.as_ref().is_some_and(|helm| helm.pass_credentials == Some(true));
        let artifact = match Kind::of(source) {
            Kind::Chart { name } => {
                Artifact::Chart { repository: url, name: name.to_owned(), version, pass_credentials }
            }
            Kind::Oci => Artifact::Oci { url, revision: version },
            Kind::Git => {
                let mut subscription = self.subscribe(source, revision, access)?;
                let commit = pinned(&mut subscription).await?;
                return Ok((commit.to_string(), subscription.mirror().files(commit)));
            }
        };
        let mut subscription = self.0.artifacts.subscribe(&artifact, access);
        loop {
            match subscription.status().known.map(|state| (state.pin, state.outage)) {
                Some((Some(pin), _)) => return pin.map(|pin| (pin.revision.to_string(), pin.files)).map_err(lasting),
                Some((None, Some(outage))) => return Err(passing(outage)),
                _ => subscription.changed().await,
            }
        }
    }

    fn subscribe(&self, source: &Source, revision: &str, access: &Access) -> Result<Subscription, RenderFailure> {
        let remote = Remote::new(source.repo_url.trim(), access).map_err(lasting)?;
        let revision = Revision::new(revision, source.tag_prefix.as_deref().unwrap_or_default());
        Ok(self.0.repositories.subscribe(&remote, &revision))
    }
}
