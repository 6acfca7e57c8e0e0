//! Which sources, at which revisions, an operation applies.

use headway_model::application::{Application, OperationState, Source, SyncOperation, SyncResult};
use headway_model::desired::Rendered;

use super::Attempt;
use crate::deletion;

/// What the Application's operation, or its deletion, needs rendered.
#[derive(Clone, Debug, PartialEq)]
pub struct Wanted {
    pub sources: Vec<Source>,
    /// One for each source. An empty one is left to the source's `targetRevision`.
    pub revisions: Vec<String>,
}

impl Wanted {
    pub fn by(app: &Application) -> Option<Self> {
        if app.operation.is_none() && deletion::awaits_hooks(app) {
            // The delete hooks of the last sync stand in where the newest commit does not render.
            let last = app.status.as_ref()?.history.last()?;
            return Some(Self { sources: last.sources().to_vec(), revisions: last.revisions().to_vec() })
                .filter(|wanted| !wanted.sources.is_empty() && wanted.sources.len() == wanted.revisions.len());
        }
        let Some(operation) = &app.operation else { return crate::rollout::last_synced(app) };
        let requested = operation.sync.as_ref()?;
        let under_way = app.operation_state().filter(|state| !state.phase.is_final());
        let (sources, revisions) = match under_way.and_then(|state| Attempt::of(state).pins()) {
            Some(pins) => pins,
            None => (sources_of(app, requested), requested.revisions()),
        };
        let revisions = (0..sources.len()).map(|index| revisions.get(index).cloned().unwrap_or_default());
        Some(Self { sources: sources.to_vec(), revisions: revisions.collect() })
    }

    /// The sync under way or requested, if it brings its own manifests.
    pub fn local(app: &Application) -> Option<&SyncOperation> {
        let under_way = app.operation_state().filter(|state| !state.phase.is_final()).map(|state| &state.operation);
        under_way.or(app.operation.as_deref())?.sync.as_ref().filter(|sync| super::local::is_requested(sync))
    }

    /// Whether a render of these sources is at the wanted revisions.
    pub fn is_met_by(&self, sources: &[Source], rendered: &Rendered) -> bool {
        self.sources == sources && self.revisions == rendered.revisions
    }
}

pub(crate) fn sources_of<'a>(app: &'a Application, sync: &'a SyncOperation) -> &'a [Source] {
    if sync.sources().is_empty() { app.spec.sources() } else { sync.sources() }
}

/// Records the revisions, so that retries and other processes apply the same ones.
pub(crate) fn pin(app: &Application, state: &mut OperationState, sync: &SyncOperation, rendered: &Rendered) {
    let sources = sources_of(app, sync);
    let mut result = SyncResult::default();
    if sources.len() > 1 || app.spec.has_plural_sources() {
        (result.sources, result.revisions) = (sources.to_vec(), rendered.revisions.clone());
    } else {
        (result.source, result.revision) =
            (sources.first().cloned(), rendered.revisions.first().cloned().unwrap_or_default());
    }
    state.sync_result = Some(result);
}
