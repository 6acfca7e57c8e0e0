//! `status.history`.

use headway_model::application::{Application, HistoryEntry, OperationState};

const DEFAULT_LIMIT: i64 = 10;

/// Records a sync that has succeeded, if it deployed the whole Application from its sources.
pub(crate) fn record(app: &mut Application, state: &OperationState) {
    let (Some(sync), Some(result)) = (&state.operation.sync, &state.sync_result) else { return };
    if sync.is_dry_run() || !sync.selection().is_empty() || super::local::is_requested(sync) {
        return;
    }
    let limit = usize::try_from(app.spec.revision_history_limit.unwrap_or(DEFAULT_LIMIT)).unwrap_or(0);
    let history = &mut app.status_mut().history;
    history.push(HistoryEntry {
        id: history.last().map_or(0, |last| last.id.saturating_add(1)),
        revision: Some(result.revision.clone()).filter(|revision| !revision.is_empty()),
        revisions: result.revisions.clone(),
        source: result.source.clone(),
        sources: result.sources.clone(),
        deploy_started_at: state.started_at.clone(),
        deployed_at: state.finished_at.clone(),
        initiated_by: state.operation.initiated_by.clone(),
        ..HistoryEntry::default()
    });
    history.drain(..history.len().saturating_sub(limit));
}
