//! A rollout in words, for the set's status.

use std::collections::HashMap;

use headway_model::application::Application;
use headway_model::application_set::{RolloutPhase, RolloutStatus};

use super::{Decision, Gate, Member, Rollout, State, Wait};
use crate::done::NotDone;
use crate::notice::{name_some, shorten};
use crate::phrase::{Phrase, phrases};
use crate::time;

const UNCOMPARED: &str = "has yet to be compared with its newest inputs";
const UNMATCHED: &str = "matches no step, so the rollout never syncs it";

phrases! {
    /// The condition `RolloutProgressing`, while it is true.
    pub(crate) enum Position {
        HeldAtStep = "ApplicationSet is performing rollout of step {} of {}: {}",
        AtStep = "ApplicationSet is performing rollout of step {} of {}",
        Deleting = "ApplicationSet is being deleted from its last step to its first, and waits for {} to go",
    }
}

phrases! {
    /// The entry of an Application that waits for the rollout, and not for anything of its own.
    pub(crate) enum Queued {
        EarlierSteps = "waits for the earlier steps",
        Approval = "waits for approval",
        Soak = "waits for the earlier steps to soak",
        Place = "waits for a place under `maxUpdate`",
        Step = "waits for its step to start",
    }
}

impl Rollout<'_> {
    /// Whether the position may be different in a moment. Every commit and every restart makes it so.
    pub(crate) fn is_unsure(&self, decision: &Decision) -> bool {
        matches!(decision.gate, Some(Gate::Unsure(_) | Gate::PinsDiffer(_)))
            || self.of_the_step(decision).any(|(_, state)| *state == State::Unsure)
    }

    /// Which step it is on, and what holds it. None once it is complete.
    pub(crate) fn progress(&self, decision: &Decision) -> Option<String> {
        let step = decision.step?;
        let holder = |(member, state): (&Member<'_>, &State)| match state {
            State::Held(wait) => Some(format!("{} {wait}", member.name)),
            State::Unsure => Some(format!("{} {UNCOMPARED}", member.name)),
            State::Done | State::Due(_) => None,
        };
        let holders = self.of_the_step(decision).filter_map(holder);
        let reasons = name_some(decision.gate.iter().map(Gate::to_string).chain(holders));
        Some(match reasons.is_empty() {
            true => Position::AtStep.say(&[&step, &self.steps.len()]),
            false => Position::HeldAtStep.say(&[&step, &self.steps.len(), &reasons]),
        })
    }

    /// `status.applicationStatus`. With patience, the entry of an Application that is being compared stays as it is.
    pub(crate) fn entries(&self, decision: &Decision, is_patient: bool) -> Vec<RolloutStatus> {
        let before = self.set.status.iter().flat_map(|status| &status.application_status);
        let before: HashMap<_, _> = before.map(|entry| (entry.application.as_str(), entry)).collect();
        let entry = |(member, state): (&Member<'_>, &State)| {
            let before = before.get(member.name).copied();
            if let Some(before) = before.filter(|_| is_patient && *state == State::Unsure) {
                return before.clone();
            }
            let (status, message) = describe(member, state, decision);
            let unchanged = before.filter(|it| it.status == status).and_then(|it| it.last_transition_time.clone());
            RolloutStatus {
                application: member.name.to_owned(),
                status,
                step: member.step.map_or("-1".to_owned(), |step| step.to_string()),
                target_revisions: revisions(member, state, decision).into(),
                message: shorten(if member.step.is_some() { message } else { UNMATCHED.to_owned() }),
                last_transition_time: unchanged.or_else(|| Some(time::recorded(self.now))),
                ..RolloutStatus::default()
            }
        };
        self.members.iter().zip(&decision.states).map(entry).collect()
    }

    pub(crate) fn warnings(&self) -> Vec<String> {
        let warning = |member: &Member<'_>| match member.step {
            None => Some(format!("{} {UNMATCHED}; give it a label that a step selects", member.name)),
            Some(_) => member.app().filter(|_| member.spec == super::Spec::Current)?.spec.automated().map(|_| {
                let name = member.name;
                format!("{name} syncs by itself and out of order, as the set may not change its `syncPolicy`")
            }),
        };
        self.members.iter().filter_map(warning).collect()
    }

    fn of_the_step<'b>(&'b self, decision: &'b Decision) -> impl Iterator<Item = (&'b Member<'b>, &'b State)> {
        let members = self.members.iter().zip(&decision.states);
        members.filter(|(member, _)| member.step.is_some() && member.step == decision.step)
    }
}

fn describe(member: &Member<'_>, state: &State, decision: &Decision) -> (RolloutPhase, String) {
    let has_begun = || member.app().and_then(Application::operation_state).is_some_and(|it| !it.phase.is_final());
    match state {
        State::Done => (RolloutPhase::Healthy, "is up to date and Healthy".to_owned()),
        State::Unsure => (RolloutPhase::Waiting, UNCOMPARED.to_owned()),
        State::Due(_) => {
            let message = match &decision.gate {
                _ if member.step != decision.step => Queued::EarlierSteps,
                Some(Gate::Approval(_)) => Queued::Approval,
                Some(Gate::Soaking { .. }) => Queued::Soak,
                None | Some(Gate::NoPlaces) => Queued::Place,
                Some(_) => Queued::Step,
            };
            (RolloutPhase::Waiting, message.say(&[]))
        }
        State::Held(wait) => {
            let phase = match wait {
                Wait::NotDone(NotDone::Syncing(_)) if !has_begun() => RolloutPhase::Pending,
                Wait::NotDone(NotDone::Syncing(_) | NotDone::SyncFailed(_) | NotDone::Unhealthy(..)) => {
                    RolloutPhase::Progressing
                }
                _ => RolloutPhase::Waiting,
            };
            (phase, wait.to_string())
        }
    }
}

fn revisions<'a>(member: &Member<'a>, state: &'a State, decision: &Decision) -> &'a [String] {
    let synced = || member.app()?.operation_state()?.sync_result.as_ref().map(|result| result.revisions());
    let compared = || Some(member.app()?.status.as_ref()?.sync.as_ref()?.revisions());
    match state {
        State::Due(target) => &target.revisions,
        _ => synced().filter(|_| decision.release.is_some()).or_else(compared).unwrap_or_default(),
    }
}
