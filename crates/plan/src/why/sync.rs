//! Why a sync has not ended, or has failed.

use headway_model::application::{Application, OperationState, Phase, ResourceResult};

use super::culprit::blame;
use super::{Hop, Subject, command};
use crate::phrase::{Phrase, mentions};
use crate::sync::Awaiting;
use crate::tree::Tree;

pub(super) const FINALIZERS: &str = "let the finalizers' controllers finish, or remove the finalizers";
pub(super) const WINDOW: &str = "wait for the window, or change the project's `syncWindows`";

fn remedy(wait: Awaiting, app: &Application) -> String {
    let or_terminate = |first: &str| format!("{first}, or run {}", command("terminate-op", app));
    match wait {
        Awaiting::Render | Awaiting::Pause | Awaiting::Peers => "wait a moment".to_owned(),
        Awaiting::Sources => "make the repository reachable again".to_owned(),
        Awaiting::Cluster => "make the cluster reachable again, or correct its Secret".to_owned(),
        Awaiting::Window => WINDOW.to_owned(),
        Awaiting::Health => or_terminate("push a fix"),
        Awaiting::Hooks | Awaiting::HooksBeforeEnd => or_terminate("let the hook finish"),
        Awaiting::OthersHooks => "let that hook finish, or give the two hooks different names".to_owned(),
        Awaiting::Deletion => FINALIZERS.to_owned(),
        Awaiting::Kind => "check that the CRD becomes Established".to_owned(),
        Awaiting::Readable => "mend what the Application's ComparisonError names".to_owned(),
        Awaiting::Confirmation => approve_deletion(app),
        Awaiting::NewestCommit => or_terminate("push a commit that renders"),
    }
}

fn results(state: &OperationState) -> impl Iterator<Item = &ResourceResult> {
    state.sync_result.iter().flat_map(|result| &result.resources)
}

pub(super) fn under_way(subject: &Subject, app: &Application, tree: &Tree) -> Hop {
    let Some(state) = app.operation_state().filter(|state| !state.phase.is_final()) else {
        return subject.says("is about to sync").until("wait a moment");
    };
    let message = state.message.as_deref().unwrap_or("it has just begun");
    let terminate = command("terminate-op", app);
    if state.finished_at.is_some() {
        let hop = subject.says(format!("is between two attempts to sync: {message}"));
        return blame(hop.until(format!("push a fix, or run {terminate}")), app, tree, failed_objects(state));
    }
    let remedy = Awaiting::of(message).map_or_else(|| "wait a moment".to_owned(), |wait| remedy(wait, app));
    let hop = subject.says(format!("is syncing: {message}")).until(remedy);
    let is_awaited =
        |result: &&ResourceResult| result.hook_phase == Some(Phase::Running) && mentions(message, result.key());
    blame(hop, app, tree, results(state).filter(is_awaited).map(ResourceResult::key))
}

pub(super) fn failed(subject: &Subject, app: &Application, state: &OperationState, tree: &Tree) -> Hop {
    let hop = subject.says(format!("failed to sync: {}", state.message.as_deref().unwrap_or_default()));
    let is_outage = results(state).any(|result| result.hook_phase == Some(Phase::Error));
    let mend = if is_outage { "mend that and wait" } else { "push a fix" };
    blame(hop.until(format!("{mend}, or run {}", command("sync", app))), app, tree, failed_objects(state))
}

/// Also those that it was still waiting for.
fn failed_objects(state: &OperationState) -> impl Iterator<Item = headway_model::ObjectKey> {
    results(state).filter(|result| result.hook_phase != Some(Phase::Succeeded)).map(ResourceResult::key)
}

pub(super) fn approve_deletion(app: &Application) -> String {
    format!("if that is meant, run {}", command("confirm-deletion", app))
}
