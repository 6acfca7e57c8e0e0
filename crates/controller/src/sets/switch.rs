//! Asks whether the CRD of Applications has `automated.enabled`, by which a rollout turns automated sync off.

use std::time::{Duration, Instant};

use headway_cluster::{Api, Path};
use headway_model::names::GROUP;
use headway_plan::rollout::automation::crd_has_the_switch;
use tokio::sync::Mutex;
use tokio::time::timeout;

const PATIENCE: Duration = Duration::from_secs(15);
/// The document is large, and nothing announces a new CRD.
const LIFETIME: Duration = Duration::from_secs(600);
const FAILURE_LIFETIME: Duration = Duration::from_secs(30);

/// The answer, and until when it holds.
#[derive(Default)]
pub(super) struct Switch(Mutex<Option<(bool, Instant)>>);

impl Switch {
    /// False where there is no telling, since doing without it is safe with any CRD.
    pub async fn exists(&self, api: &Api) -> bool {
        let mut known = self.0.lock().await;
        if let Some((exists, _)) = known.filter(|(_, until)| Instant::now() < *until) {
            return exists;
        }
        let path = ["v3", "apis", GROUP, "v1alpha1"].into_iter().fold(Path::root("openapi"), Path::join);
        let document = timeout(PATIENCE, api.get(&path)).await.ok().and_then(Result::ok);
        let answer = document.and_then(|document| crd_has_the_switch(&document.body));
        if answer.is_none() {
            tracing::warn!(%path, "cannot read this schema, so rollouts move `automated` to an annotation, as under old CRDs");
        }
        let lifetime = if answer.is_some() { LIFETIME } else { FAILURE_LIFETIME };
        known.insert((answer == Some(true), Instant::now() + lifetime)).0
    }
}
