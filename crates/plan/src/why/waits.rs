//! The kind of what an Application or a set waits for, to be counted. Like the rest of `why`, it reads only statuses.

use headway_model::Time;
use headway_model::application::{Application, ConditionType, HealthCode};
use headway_model::application_set::{ApplicationSet, RolloutPhase, SetConditionType};
use jiff::Timestamp;

use super::set::{entries, gate, holder};
use crate::auto_sync::Stopped;
use crate::deletion::Lingering;
use crate::phrase::Phrase;
use crate::rollout::{Gated, Position, Queued};
use crate::set::Approval;
use crate::sync::{Awaiting, is_active};

macro_rules! reasons {
    ($(pub enum $name:ident { $($variant:ident = $label:literal,)+ })+) => {$(
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum $name { $($variant),+ }

        impl $name {
            pub const ALL: &'static [Self] = &[$(Self::$variant),+];

            pub fn label(self) -> &'static str {
                match self { $(Self::$variant => $label),+ }
            }
        }
    )+};
}

reasons! {
    pub enum AppReason {
        Render = "render",
        Sources = "sources",
        Cluster = "cluster",
        Window = "window",
        Dependency = "dependency",
        Health = "health",
        Hook = "hook",
        Kind = "kind",
        Peers = "peers",
        Confirmation = "confirmation",
        Prune = "prune",
        Retry = "retry",
        Deletion = "deletion",
    }

    pub enum SetReason {
        Approval = "approval",
        Error = "error",
        Applications = "applications",
        Comparison = "comparison",
        Pins = "pins",
        Soak = "soak",
        MaxUpdate = "max_update",
        Deletion = "deletion",
    }

    pub enum QueueReason {
        EarlierSteps = "earlier_steps",
        Approval = "approval",
        Soak = "soak",
        MaxUpdate = "max_update",
        Step = "step",
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Wait<R> {
    pub reason: R,
    /// The nearest time that the status has. For a sync, that is its start.
    pub since: Option<Timestamp>,
}

fn wait<R>(reason: R, since: &Option<Time>) -> Option<Wait<R>> {
    Some(Wait { reason, since: since.as_ref().map(|time| time.0) })
}

/// None for one that is done, at work, or has failed.
pub fn of_application(app: &Application) -> Option<Wait<AppReason>> {
    let status = app.status.as_deref().filter(|_| !app.is_frozen())?;
    let condition = |kind: ConditionType| status.conditions.iter().find(|condition| condition.r#type == kind);
    if app.is_being_deleted() {
        let message = condition(ConditionType::DeletionWarning).or(condition(ConditionType::DeletionError));
        let reason = match message.and_then(|it| Lingering::of(&it.message)) {
            Some(Lingering::Confirmation) => AppReason::Confirmation,
            _ => AppReason::Deletion,
        };
        return wait(reason, &app.metadata.deletion_timestamp).filter(|_| !app.finalizers().is_empty());
    }
    if is_active(app) {
        let state = app.operation_state().filter(|state| !state.phase.is_final())?;
        return match state.finished_at {
            Some(_) => wait(AppReason::Retry, &state.finished_at),
            None => wait(of_a_sync(Awaiting::of(state.message.as_deref()?)?), &state.started_at),
        };
    }
    let outage = condition(ConditionType::SyncError).filter(|it| Stopped::of(&it.message) == Some(Stopped::Outage));
    let held = [
        (AppReason::Dependency, condition(ConditionType::DependencyWarning)),
        (AppReason::Window, condition(ConditionType::SyncWindowWarning)),
        (AppReason::Retry, outage),
    ];
    held.into_iter().find_map(|(reason, condition)| wait(reason, &condition?.last_transition_time)).or_else(|| {
        let health = status.health.as_ref().filter(|health| health.status == Some(HealthCode::Progressing))?;
        wait(AppReason::Health, &health.last_transition_time)
    })
}

fn of_a_sync(awaiting: Awaiting) -> AppReason {
    match awaiting {
        Awaiting::Render => AppReason::Render,
        Awaiting::Sources => AppReason::Sources,
        Awaiting::Cluster | Awaiting::Readable => AppReason::Cluster,
        Awaiting::Window => AppReason::Window,
        Awaiting::Health | Awaiting::Pause => AppReason::Health,
        Awaiting::Hooks | Awaiting::HooksBeforeEnd | Awaiting::OthersHooks => AppReason::Hook,
        Awaiting::Deletion => AppReason::Prune,
        Awaiting::Kind => AppReason::Kind,
        Awaiting::Confirmation => AppReason::Confirmation,
        Awaiting::Peers | Awaiting::NewestCommit => AppReason::Peers,
    }
}

pub fn of_set(set: &ApplicationSet) -> Option<Wait<SetReason>> {
    let status = set.status.as_ref()?;
    let raised = |kind: SetConditionType| status.condition(&kind).filter(|it| it.is_true());
    let requests = Approval::requested(set);
    let is_a_request = |message: &str| requests.iter().any(|(_, request)| *request == message);
    if let Some(error) = raised(SetConditionType::ErrorOccurred) {
        let reason = if is_a_request(&error.message) { SetReason::Approval } else { SetReason::Error };
        return wait(reason, &error.last_transition_time);
    }
    let progress = raised(SetConditionType::RolloutProgressing)?;
    let message = progress.message.as_str();
    if Position::of(message) == Some(Position::Deleting) {
        return wait(SetReason::Deletion, &set.metadata.deletion_timestamp);
    }
    let gate = Position::HeldAtStep.parts(message).and_then(|[_, _, reasons]| gate(reasons));
    let reason = match gate {
        _ if is_a_request(message) => SetReason::Approval,
        Some(Gated::Unsure) => SetReason::Comparison,
        Some(Gated::PinsDiffer) => SetReason::Pins,
        Some(Gated::Soaking) => SetReason::Soak,
        Some(Gated::NoPlaces) if holder(set).is_none() => SetReason::MaxUpdate,
        Some(Gated::Invalid) => SetReason::Error,
        Some(Gated::NoPlaces) | None => SetReason::Applications,
    };
    // A long rollout is not stuck for as long as its Applications move on.
    let times = entries(set).map(|entry| &entry.last_transition_time).chain([&progress.last_transition_time]);
    Some(Wait { reason, since: times.flatten().map(|time| time.0).max() })
}

/// One for each Application that waits for the rollout, and not for anything of its own.
pub fn queued_in(set: &ApplicationSet) -> impl Iterator<Item = QueueReason> {
    let waiting = entries(set).filter(|entry| entry.status == RolloutPhase::Waiting);
    waiting.filter_map(|entry| Queued::of(&entry.message)).map(|queued| match queued {
        Queued::EarlierSteps => QueueReason::EarlierSteps,
        Queued::Approval => QueueReason::Approval,
        Queued::Soak => QueueReason::Soak,
        Queued::Place => QueueReason::MaxUpdate,
        Queued::Step => QueueReason::Step,
    })
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    const NOON: &str = "2026-01-01T12:00:00Z";
    const LATER: &str = "2026-01-01T13:00:00Z";

    #[test]
    fn an_application_waits_for_one_thing_at_a_time() {
        let reason = |status: Value| {
            let app: Application = serde_json::from_value(json!({"status": status})).unwrap();
            of_application(&app).map(|wait| wait.reason)
        };
        let sync = |message: &str| json!({"operationState": {"phase": "Running", "message": message}});
        let progressing = json!({"status": "Progressing"});
        let window = json!([{"type": "SyncWindowWarning", "message": "closed"}]);
        assert_eq!(reason(sync(&Awaiting::Hooks.say(&[&"Job/migrate"]))), Some(AppReason::Hook));
        assert_eq!(reason(sync(crate::sync::AT_WORK)), None);
        assert_eq!(reason(json!({"operationState": {"phase": "Running", "finishedAt": NOON}})), Some(AppReason::Retry));
        assert_eq!(reason(json!({"health": progressing})), Some(AppReason::Health));
        assert_eq!(reason(json!({"health": progressing, "conditions": window})), Some(AppReason::Window));
        assert_eq!(reason(json!({"health": {"status": "Degraded"}})), None);
    }

    #[test]
    fn a_rollout_has_waited_since_anything_last_moved() {
        let soak = Gated::Soaking.say(&[&1, &LATER, &"1h"]);
        let message = Position::HeldAtStep.say(&[&2, &2, &soak]);
        let progress =
            json!({"type": "RolloutProgressing", "status": "True", "message": message, "lastTransitionTime": NOON});
        let entries = json!([
            {"application": "a", "step": "1", "status": "Healthy", "lastTransitionTime": LATER},
            {"application": "b", "step": "2", "status": "Waiting", "message": Queued::Soak.say(&[])},
        ]);
        let status = json!({"conditions": [progress], "applicationStatus": entries});
        let set: ApplicationSet = serde_json::from_value(json!({"status": status})).unwrap();
        assert_eq!(of_set(&set), Some(Wait { reason: SetReason::Soak, since: LATER.parse().ok() }));
        assert_eq!(queued_in(&set).collect::<Vec<_>>(), [QueueReason::Soak]);
    }
}
