//! What a source says about one of its revisions. The caller bounds the wait.

use headway_model::application::Source;
use headway_model::desired::RenderFailure;
use headway_model::repository::Access;
use headway_source::{Artifact, CommitDetails, CommitId, Remote, Revision, SnapshotError, Subscription};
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
        let remote = Remote::new(source.repo_url.trim(), access).map_err(lasting)?;
        let revision = Revision::new(revision, source.tag_prefix.as_deref().unwrap_or_default());
        let mut subscription = self.0.repositories.subscribe(&remote, &revision);
        let commit = pinned(&mut subscription).await?;
        subscription.describe(commit).await.map_err(passing)
    }

    /// The content of its `Chart.yaml`.
    pub async fn chart(&self, source: &Source, version: &str, access: &Access) -> Result<Value, RenderFailure> {
        let (url, version) = (source.repo_url.trim().to_owned(), version.to_owned());
        let pass_credentials = source.helm.as_ref().is_some_and(|helm| helm.pass_credentials == Some(true));
        let artifact = match Kind::of(source) {
            Kind::Chart { name } => {
                Artifact::Chart { repository: url, name: name.to_owned(), version, pass_credentials }
            }
            Kind::Oci => Artifact::Oci { url, revision: version },
            Kind::Git => return Err(lasting("the source names no chart")),
        };
        let mut subscription = self.0.artifacts.subscribe(&artifact, access);
        let files = loop {
            match subscription.status().known.map(|state| (state.pin, state.outage)) {
                Some((Some(pin), _)) => break pin.map_err(lasting)?.files,
                Some((None, Some(outage))) => return Err(passing(outage)),
                _ => subscription.changed().await,
            }
        };
        let read = tokio::task::spawn_blocking(move || {
            let absent = || SnapshotError::Refused(format!("{artifact} has no Chart.yaml"));
            files.read(files.root()?.get(b"Chart.yaml").ok_or_else(absent)?.id, MAX_CHART_YAML_BYTES)
        });
        let text = read.await.map_err(passing)?.map_err(lasting)?;
        headway_model::yaml::from_str(&String::from_utf8_lossy(&text)).map_err(lasting)
    }
}
