//! Why a sync has not ended, or has failed.

use headway_model::application::{Application, OperationState, Phase, ResourceResult};
use headway_model::names::annotation;

use super::culprit::blame;
use super::{Hop, Subject};
use crate::tree::Tree;

/// Words that tell the kinds of [`Wait`](crate::sync::Wait) apart, and what ends each. The first that matches counts.
const REMEDIES: [(&str, &str); 11] = [
    ("terminate the sync to go on", "let the hook finish, or run {terminate}"),
    ("waiting until the sources can be read", "make the repository reachable again"),
    ("waiting for the destination cluster", "make the cluster reachable again, or correct its Secret"),
    ("blocked by", "wait for the window, or change the project's `syncWindows`"),
    ("waiting for healthy state", "push a fix, or run {terminate}"),
    ("waiting for completion of hook", "let the hook finish, or run {terminate}"),
    ("waiting for another Application", "let that hook finish, or give the two hooks different names"),
    ("waiting for deletion", "let the finalizers' controllers finish, or remove the finalizers"),
    ("waiting for the cluster to serve", "check that the CRD becomes Established"),
    ("waiting until the cluster can be read", "mend what the Application's ComparisonError names"),
    ("waiting for the newest commit to render", "push a commit that renders, or run {terminate}"),
];

fn results(state: &OperationState) -> impl Iterator<Item = &ResourceResult> {
    state.sync_result.iter().flat_map(|result| &result.resources)
}

pub(super) fn under_way(subject: &Subject, app: &Application, tree: &Tree) -> Hop {
    let Some(state) = app.operation_state().filter(|state| !state.phase.is_final()) else {
        return subject.says("is about to sync").until("wait a moment");
    };
    let message = state.message.as_deref().unwrap_or("it has just begun");
    let terminate = format!("`headway app terminate-op {}`", subject.name);
    if state.finished_at.is_some() {
        let hop = subject.says(format!("is between two attempts to sync: {message}"));
        return blame(hop.until(format!("push a fix, or run {terminate}")), app, tree, failed_objects(state));
    }
    let remedy = match REMEDIES.iter().find(|(words, _)| message.contains(words)) {
        Some((_, remedy)) => remedy.replace("{terminate}", &terminate),
        None if message.contains(annotation::DELETION_APPROVED) => approve_deletion(subject),
        None => "wait a moment".to_owned(),
    };
    let hop = subject.says(format!("is syncing: {message}")).until(remedy);
    let is_awaited = |result: &&ResourceResult| {
        result.hook_phase == Some(Phase::Running) && message.contains(&result.key().to_string())
    };
    blame(hop, app, tree, results(state).filter(is_awaited).map(ResourceResult::key))
}

pub(super) fn failed(subject: &Subject, app: &Application, state: &OperationState, tree: &Tree) -> Hop {
    let hop = subject.says(format!("failed to sync: {}", state.message.as_deref().unwrap_or_default()));
    let is_outage = results(state).any(|result| result.hook_phase == Some(Phase::Error));
    let mend = if is_outage { "mend that and wait" } else { "push a fix" };
    blame(hop.until(format!("{mend}, or run `headway app sync {}`", subject.name)), app, tree, failed_objects(state))
}

/// Also those that it was still waiting for.
fn failed_objects(state: &OperationState) -> impl Iterator<Item = headway_model::ObjectKey> {
    results(state).filter(|result| result.hook_phase != Some(Phase::Succeeded)).map(ResourceResult::key)
}

pub(super) fn approve_deletion(Subject { namespace, name, .. }: &Subject) -> String {
    let approval = format!("{}=$(date -u +%FT%TZ)", annotation::DELETION_APPROVED);
    format!("if that is meant, run `kubectl -n {namespace} annotate --overwrite application {name} {approval}`")
}
