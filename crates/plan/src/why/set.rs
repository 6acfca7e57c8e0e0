//! What keeps an ApplicationSet from being done.

use headway_model::application::{HealthCode, ResourceStatus, SyncCode};
use headway_model::application_set::{ApplicationSet, RolloutPhase, RolloutStatus, SetConditionType};

use super::{Hop, Subject};
use crate::set::Approval;

/// Words that tell the kinds of [`Gate`](crate::rollout::Gate) apart, and what ends each.
const REMEDIES: [(&str, &str); 3] = [
    ("must stay Healthy until", "wait for the soak to end"),
    ("`maxUpdate` is 0", "raise `maxUpdate`, or sync the step by hand"),
    ("check that each can reach the repository", "make the repository reachable with each one's credentials"),
];

pub(super) fn entries(set: &ApplicationSet) -> impl Iterator<Item = &RolloutStatus> {
    set.status.iter().flat_map(|status| &status.application_status)
}

/// It waits for the rollout, and not for anything of its own.
pub(super) fn is_queued(entry: &RolloutStatus) -> bool {
    entry.message.starts_with("waits for ")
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
        let request = request.split_once("; run `").map_or(request, |(request, _)| request);
        let remedy = format!("if that is meant, run `headway rollout approve {} --only {}`", set.name(), approval.id);
        return subject.says(as_predicate(request)).until(remedy);
    }
    if let Some(error) = raised(SetConditionType::ErrorOccurred) {
        return subject.says(format!("has an error: {error}")).until("mend that, and it goes on by itself");
    }
    let member = |name: &str| Subject::application(set.namespace(), name);
    if let Some(progress) = raised(SetConditionType::RolloutProgressing) {
        let step = |entry: &RolloutStatus| entry.step.parse::<usize>().ok();
        let unfinished = || entries(set).filter(|entry| entry.status != RolloutPhase::Healthy && step(entry).is_some());
        let current = unfinished().filter_map(step).min();
        let holder = unfinished().find(|entry| step(entry) == current && !is_queued(entry));
        let going = status
            .resources
            .iter()
            .find_map(|app| app.name.as_deref().filter(|it| progress.contains(&format!("waits for {it}"))));
        let hop = subject.says(as_predicate(progress));
        return match (holder, going) {
            (_, Some(name)) if set.is_being_deleted() => hop.because_of(member(name)),
            // The holder says the rest itself.
            (Some(holder), _) => {
                let position = progress.split_once(':').map_or(progress, |(position, _)| position);
                subject.says(as_predicate(position)).because_of(member(&holder.application))
            }
            _ => hop
                .until(REMEDIES.iter().find(|(words, _)| progress.contains(words)).map_or("wait a moment", |it| it.1)),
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
