//! What keeps an ApplicationSet from being done.

use headway_model::application::{HealthCode, ResourceStatus, SyncCode};
use headway_model::application_set::{ApplicationSet, RolloutPhase, RolloutStatus, SetConditionType};

use super::{Hop, Subject};
use crate::phrase::{Phrase, mentions};
use crate::rollout::{Gated, Position, Queued};
use crate::set::Approval;

pub(super) fn entries(set: &ApplicationSet) -> impl Iterator<Item = &RolloutStatus> {
    set.status.iter().flat_map(|status| &status.application_status)
}

/// The first Application of the current step that waits for something of its own.
pub(super) fn holder(set: &ApplicationSet) -> Option<&RolloutStatus> {
    let step = |entry: &RolloutStatus| entry.step.parse::<usize>().ok();
    let unfinished = || entries(set).filter(|entry| entry.status != RolloutPhase::Healthy && step(entry).is_some());
    let current = unfinished().filter_map(step).min();
    unfinished().find(|entry| step(entry) == current && Queued::of(&entry.message).is_none())
}

/// The gate comes first among the reasons, which have semicolons both between and in them.
pub(super) fn gate(reasons: &str) -> Option<Gated> {
    let beginnings = reasons.match_indices("; ").map(|(at, _)| reasons.split_at(at).0);
    beginnings.chain([reasons]).find_map(Gated::of)
}

fn remedy_of_gate(reasons: &str) -> &'static str {
    match gate(reasons) {
        Some(Gated::PinsDiffer) => "make the repository reachable with each one's credentials",
        Some(Gated::Soaking) => "wait for the soak to end",
        Some(Gated::NoPlaces) => "raise `maxUpdate`, or sync the step by hand",
        Some(Gated::Invalid) => "mend what the condition ErrorOccurred names",
        Some(Gated::Unsure) | None => "wait a moment",
    }
}

pub fn of_set(set: &ApplicationSet) -> Hop {
    let subject = Subject::set(set.namespace(), set.name());
    let Some(status) = &set.status else {
        return subject
            .says("has no status yet")
            .until("wait a moment, or check that `headway serve` follows its namespace");
    };
    let raised = |kind| status.condition(&kind).filter(|it| it.is_true()).map(|it| it.message.as_str());
    if let Some((approval, request)) = Approval::requested(set).into_iter().next() {
        let remedy = format!("if that is meant, run {}", approval.command());
        return subject.says(as_predicate(&approval.subject_in(request))).until(remedy);
    }
    if let Some(error) = raised(SetConditionType::ErrorOccurred) {
        return subject.says(format!("has an error: {error}")).until("mend that, and it goes on by itself");
    }
    let member = |name: &str| Subject::application(set.namespace(), name);
    if let Some(progress) = raised(SetConditionType::RolloutProgressing) {
        let hop = subject.says(as_predicate(progress));
        if let Some([going]) = Position::Deleting.parts(progress) {
            return match status.resources.iter().filter_map(|app| app.name.as_deref()).find(|it| mentions(going, it)) {
                Some(name) => hop.because_of(member(name)),
                None => hop.until("wait a moment"),
            };
        }
        return match (Position::HeldAtStep.parts(progress), holder(set)) {
            // The holder says the rest itself.
            (Some([step, last, _]), Some(holder)) => {
                subject.says(format!("is at step {step} of {last}")).because_of(member(&holder.application))
            }
            (None, Some(holder)) => hop.because_of(member(&holder.application)),
            (Some([_, _, reasons]), None) => hop.until(remedy_of_gate(reasons)),
            (None, None) => hop.until("wait a moment"),
        };
    }
    let is_well = |app: &&ResourceStatus| {
        app.status == Some(SyncCode::Synced)
            && app.health.as_ref().is_some_and(|it| it.status == Some(HealthCode::Healthy))
    };
    let mut behind = status.resources.iter().filter(|app| !is_well(app)).filter_map(|app| app.name.as_deref());
    match (behind.next(), behind.count()) {
        (None, _) => subject.says("is up to date, and all its Applications are Synced and Healthy"),
        (Some(first), 0) => subject.says(format!("waits for {first}")).because_of(member(first)),
        (Some(first), more) => subject.says(format!("waits for {first} and {more} more")).because_of(member(first)),
    }
}

/// Conditions begin with the kind, where a clause begins with the name.
fn as_predicate(message: &str) -> String {
    match message.strip_prefix("ApplicationSet ") {
        Some(predicate) => predicate.replacen("is performing rollout of", "is at", 1),
        None => format!("is held: {message}"),
    }
}
