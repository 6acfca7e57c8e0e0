//! The operations that a rollout writes, and how they are held to the inputs that it let through.

use headway_model::application::{
    Application, Initiator, NameValue, Operation, OperationState, Retry, Source, SyncOperation,
};
use headway_model::desired::Rendered;
use headway_model::settings::Settings;
use headway_model::{Digest, Digester};
use serde_json::json;

use super::automation;
use crate::sync::Attempt;

/// Argo CD's, so that either controller knows the other's operations.
const USERNAME: &str = "applicationset-controller";
const DEFAULT_RETRIES: i64 = 5;
/// In `operation.info`: the [`Target::admitted`].
const ADMITTED: &str = "headway/admitted";

/// What one Application is to be synced to.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Target {
    pub revisions: Vec<String>,
    /// Covers what revisions cannot pin, such as a remote base or the destination. Commits elsewhere leave it alone.
    pub admitted: String,
}

impl Target {
    pub(super) fn of(app: &Application, rendered: &Rendered) -> Self {
        Self { revisions: rendered.revisions.clone(), admitted: fingerprint(app, rendered) }
    }

    pub(super) fn operation(&self, app: &Application) -> Operation {
        let prune = automation::policy(app).and_then(|automated| automated.prune).filter(|prune| *prune);
        self.request(app, app.spec.sources(), SyncOperation { prune, ..SyncOperation::default() })
    }

    /// It names the sources too, since the spec may change before the sync begins.
    pub(super) fn request(&self, app: &Application, sources: &[Source], mut sync: SyncOperation) -> Operation {
        let policy = app.spec.sync_policy.clone().unwrap_or_default();
        sync.sync_options = policy.sync_options;
        if sources.len() > 1 || app.spec.has_plural_sources() {
            (sync.sources, sync.revisions) = (Some(sources.to_vec()), Some(self.revisions.clone()));
        } else {
            (sync.source, sync.revision) = (sources.first().cloned(), self.revisions.first().cloned());
        }
        let retry = policy.retry.unwrap_or_else(|| Retry { limit: Some(DEFAULT_RETRIES), ..Retry::default() });
        let username = Some(USERNAME.to_owned());
        Operation {
            sync: Some(sync),
            initiated_by: Some(Initiator { username, automated: Some(true), ..Initiator::default() }),
            // A retry at the newest revision would pass the earlier steps by.
            retry: Some(Retry { refresh: None, ..retry }),
            info: Some(vec![NameValue { name: ADMITTED.into(), value: self.admitted.clone(), ..NameValue::default() }]),
            ..Operation::default()
        }
    }
}

/// This is stored, so what goes into it must not change between releases.
pub(super) fn fingerprint(app: &Application, rendered: &Rendered) -> String {
    let destination = &app.spec.destination;
    let place = json!([destination.server(), destination.name(), destination.namespace(), app.spec.sync_options()]);
    short(Digester::default().part(rendered.digest).part(place.to_string()).finish())
}

pub(crate) fn short(digest: Digest) -> String {
    digest.to_string().chars().take(16).collect()
}

pub(super) fn is_ours(operation: &Operation) -> bool {
    operation.initiated_by.as_ref().is_some_and(|initiator| initiator.username.as_deref() == Some(USERNAME))
}

pub(super) fn is_heal(operation: &Operation) -> bool {
    operation.sync.as_ref().is_some_and(|sync| sync.self_heal_attempts.is_some_and(|attempts| attempts > 0))
}

pub(crate) fn admitted(operation: &Operation) -> Option<&str> {
    operation.info(ADMITTED)
}

/// Whether a rollout's operation would apply something that the earlier steps were not checked for.
pub(super) fn exceeds_admission(app: &Application, operation: &Operation, rendered: &Rendered) -> bool {
    admitted(operation).is_some_and(|admitted| admitted != fingerprint(app, rendered))
}

/// Whether a person stopped the rollout's sync of these inputs before it began. It stays stopped, as a later one would.
pub(crate) fn was_stopped(app: &Application, last: &OperationState, rendered: &Rendered) -> bool {
    Attempt::of(last).was_stopped_unbegun()
        && !is_heal(&last.operation)
        && admitted(&last.operation) == Some(&fingerprint(app, rendered))
}

/// Whether a sync has to end for that reason. One that has begun goes on if only the cluster has changed its render,
/// as its own CRDs do.
pub(crate) fn has_lost_its_inputs(
    app: &Application,
    state: &OperationState,
    rendered: &Rendered,
    settings: &Settings,
) -> bool {
    let attempt = Attempt::of(state);
    // Argo CD's rollouts name no revision, so one that it left unbegun would take the newest commit out of turn.
    let is_unpinned = state.operation.sync.as_ref().is_some_and(|sync| sync.revisions().iter().all(String::is_empty));
    if is_ours(&state.operation) && admitted(&state.operation).is_none() && is_unpinned {
        return attempt.pins().is_none();
    }
    exceeds_admission(app, &state.operation, rendered)
        && (attempt.pins().is_none() || attempt.is_outdated(app, rendered, settings))
}
