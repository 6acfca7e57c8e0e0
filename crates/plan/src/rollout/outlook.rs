//! Where a rollout stands, read back from its set's status, for those who are to be told.

use headway_model::application::HealthCode;
use headway_model::application_set::{ApplicationSet, RolloutPhase, RolloutStatus, SetConditionType};
use serde::Serialize;

use super::{Gated, Holding, Position};
use crate::done::NotDone;
use crate::phrase::Phrase;
use crate::set::Approval;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
pub enum Stage {
    /// The set has no steps, or no status yet.
    #[default]
    None,
    /// It goes on by itself, if only after a soak.
    Progressing,
    AwaitingApproval,
    /// It goes on only once something is mended.
    Held,
    Finished,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Outlook {
    pub phase: Stage,
    /// From 1, and 0 where none is under way.
    pub step: usize,
    pub steps: usize,
    pub message: String,
    /// The id of the approval that it waits for.
    pub approval: String,
    /// The Applications that hold it.
    pub held_by: Vec<String>,
}

impl Outlook {
    pub fn of(set: &ApplicationSet) -> Self {
        let entries = || set.status.iter().flat_map(|status| &status.application_status);
        let step_of = |entry: &RolloutStatus| entry.step.parse::<usize>().ok();
        let mut outlook = Self { steps: entries().filter_map(step_of).max().unwrap_or(0), ..Self::default() };
        let progress = set.condition(&SetConditionType::RolloutProgressing);
        let error = set.condition(&SetConditionType::ErrorOccurred).filter(|it| it.is_true());
        if let Some(progress) = progress {
            outlook.message.clone_from(&progress.message);
            let held_at = Position::HeldAtStep.parts::<3>(&progress.message);
            let position = held_at.map(|[step, steps, _]| [step, steps]).or(Position::AtStep.parts(&progress.message));
            if let Some([step, steps]) = position {
                (outlook.step, outlook.steps) = (step.parse().unwrap_or(0), steps.parse().unwrap_or(outlook.steps));
            }
            let holders = entries().filter(|entry| step_of(entry) == Some(outlook.step) && needs_mending(entry));
            outlook.held_by = holders.map(|entry| entry.application.clone()).collect();
            let is_gated = |gate: Gated| held_at.is_some_and(|[.., reasons]| reasons.starts_with(gate.template()));
            outlook.phase = match progress.is_true() {
                false => Stage::Finished,
                true if is_gated(Gated::NoPlaces) || !outlook.held_by.is_empty() => Stage::Held,
                true => Stage::Progressing,
            };
        }
        if let Some((approval, request)) = Approval::requested(set).into_iter().next() {
            (outlook.phase, outlook.approval, outlook.message) = (Stage::AwaitingApproval, approval.id, request.into());
        } else if let Some(error) = error.filter(|_| outlook.phase == Stage::Progressing) {
            (outlook.phase, outlook.message) = (Stage::Held, error.message.clone());
        }
        outlook
    }
}

fn needs_mending(entry: &RolloutStatus) -> bool {
    let faults = [
        NotDone::Frozen,
        NotDone::CannotCompare(String::new()),
        NotDone::SyncFailed(String::new()),
        NotDone::Unhealthy(HealthCode::Degraded, String::new()),
    ];
    entry.status != RolloutPhase::Healthy
        && (faults.iter().any(|fault| entry.message.starts_with(&fault.to_string()))
            || Holding::of(&entry.message) == Some(Holding::WouldPruneEverything))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn outlook(is_under_way: bool, reasons: &str, entry: impl ToString) -> Outlook {
        let condition = json!({
            "type": "RolloutProgressing",
            "status": if is_under_way { "True" } else { "False" },
            "message": Position::HeldAtStep.say(&[&1, &2, &reasons]),
        });
        let entry = json!({"application": "web", "step": "1", "status": "Progressing", "message": entry.to_string()});
        let status = json!({"conditions": [condition], "applicationStatus": [entry]});
        Outlook::of(&serde_json::from_value(json!({"metadata": {"name": "shop"}, "status": status})).unwrap())
    }

    #[test]
    fn only_what_needs_a_person_counts_as_held() {
        let unhealthy = |code| NotDone::Unhealthy(code, "0 of 1".to_owned());
        assert_eq!(outlook(true, "web", unhealthy(HealthCode::Progressing)).phase, Stage::Progressing);
        assert_eq!(outlook(true, "web", NotDone::Syncing("failed to sync: once".into())).phase, Stage::Progressing);
        assert_eq!(outlook(true, "web", NotDone::SyncFailed("no".into())).phase, Stage::Held);
        assert_eq!(outlook(true, &Gated::NoPlaces.say(&[]), "").phase, Stage::Held);
        assert_eq!(outlook(false, "", "").phase, Stage::Finished);
        let degraded = outlook(true, "web", unhealthy(HealthCode::Degraded));
        assert_eq!((degraded.step, degraded.steps, degraded.held_by), (1, 2, vec!["web".to_owned()]));
        let asking =
            outlook(true, "it waits for approval; run `headway rollout approve shop --only step-1/ab -n cd`", "");
        assert_eq!((asking.phase, asking.approval.as_str()), (Stage::AwaitingApproval, "step-1/ab"));
        assert_eq!(Outlook::of(&ApplicationSet::default()).phase, Stage::None);
    }
}
