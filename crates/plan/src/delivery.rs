//! Times a commit on its way to a Healthy Application, from the statuses that are stored meanwhile.

use headway_model::application::{Application, HealthCode, OperationState, Phase, SyncCode, SyncStatus};
use headway_model::names::annotation;

use crate::sync::is_active;

/// Who started the sync that delivered it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Initiator {
    Automated,
    Rollout,
    Manual,
}

/// `T` is the caller's kind of time.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Delivery<T> {
    #[default]
    Idle,
    Arrived(T),
    Synced(T, Initiator),
}

impl Initiator {
    fn of(state: &OperationState) -> Self {
        match &state.operation {
            operation if operation.is_from_a_rollout() => Self::Rollout,
            operation if operation.is_automated() => Self::Automated,
            _ => Self::Manual,
        }
    }

    pub fn label(self) -> &'static str {
        match self {
            Self::Automated => "automated",
            Self::Rollout => "rollout",
            Self::Manual => "manual",
        }
    }
}

/// The sync that ends with this change of status.
pub fn ended<'a>(before: &Application, after: &'a Application) -> Option<&'a OperationState> {
    after.operation_state().filter(|state| state.phase.is_final() && before.operation_state() != Some(state))
}

impl<T: Copy + Ord> Delivery<T> {
    /// Returns when the commit arrived that this change of status has delivered, if there is one. `arrival` knows only
    /// the commits that a ref was seen to move to.
    pub fn advance(
        &mut self,
        before: &Application,
        after: &Application,
        arrival: impl Fn(&str) -> Option<T>,
    ) -> Option<(T, Initiator)> {
        let inputs = after.annotation(annotation::INPUTS);
        if inputs != before.annotation(annotation::INPUTS) {
            *self = new_commits(before, after).into_iter().filter_map(arrival).min().map_or(Self::Idle, Self::Arrived);
        }
        if let Self::Arrived(at) = *self
            && let Some(state) = ended(before, after).filter(|state| state.phase == Phase::Succeeded)
            && state.operation.sync.as_ref().is_some_and(|sync| !sync.is_dry_run())
            && state.operation.info(annotation::INPUTS) == inputs
            && (is_in_sync(after) || state.operation.sync.iter().all(|sync| sync.selection().is_empty()))
        {
            *self = Self::Synced(at, Initiator::of(state));
        }
        let health = after.status.as_ref().and_then(|status| status.health.as_ref()?.status.as_ref());
        match *self {
            _ if is_active(after) => None,
            Self::Synced(at, initiator) if health == Some(&HealthCode::Healthy) => {
                *self = Self::Idle;
                Some((at, initiator))
            }
            // It changed no object. After a failed hook, a sync is still to come.
            Self::Arrived(_)
                if is_in_sync(after) && after.operation_state().is_none_or(|it| it.phase == Phase::Succeeded) =>
            {
                *self = Self::Idle;
                None
            }
            _ => None,
        }
    }
}

fn compared(app: &Application) -> Option<&SyncStatus> {
    app.status.as_ref()?.sync.as_ref()
}

fn is_in_sync(app: &Application) -> bool {
    compared(app).is_some_and(|sync| sync.status == SyncCode::Synced)
}

/// None where the Application is new or its sources were edited: it may have been pointed at any old commit.
fn new_commits<'a>(before: &Application, after: &'a Application) -> Vec<&'a str> {
    let Some((old, new)) =
        compared(before).zip(compared(after)).filter(|(old, new)| old.compared_to == new.compared_to)
    else {
        return Vec::new();
    };
    let moved = old.revisions().iter().zip(new.revisions()).filter(|(old, new)| old != new);
    moved.map(|(_, new)| new.as_str()).collect()
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    /// `line` has the commit, its inputs, the sync status, the health, and the inputs and phase of the last sync.
    fn app(line: &str) -> Application {
        let [commit, inputs, sync, health, synced, phase] = line.split(' ').collect::<Vec<_>>()[..] else { panic!() };
        let info = json!([{"name": annotation::INPUTS, "value": synced}]);
        let operation = json!({"sync": {}, "initiatedBy": {"automated": true}, "info": info});
        let status: Value = json!({
            "sync": {"status": sync, "revision": commit},
            "health": {"status": health},
            "operationState": {"operation": operation, "phase": phase},
        });
        serde_json::from_value(json!({"metadata": {"annotations": {annotation::INPUTS: inputs}}, "status": status}))
            .unwrap()
    }

    /// The commits that are counted, each with the line that does it. Commits are their own times, and 9 was not seen.
    fn counted(lines: &[&str]) -> Vec<(u8, usize)> {
        let (mut delivery, mut before, mut counted) =
            (Delivery::Idle, app("1 a Synced Healthy a Succeeded"), Vec::new());
        for (index, after) in lines.iter().map(|line| app(line)).enumerate() {
            let delivered = delivery.advance(&before, &after, |commit| commit.parse::<u8>().ok().filter(|it| *it != 9));
            counted.extend(delivered.map(|(at, _)| (at, index)));
            before = after;
        }
        counted
    }

    #[test]
    fn a_commit_counts_once_when_it_is_synced_and_healthy() {
        let story = [
            "2 b OutOfSync Healthy a Succeeded",
            "2 b OutOfSync Healthy b Running",
            "3 b Synced Progressing b Succeeded",
            "3 b Synced Healthy b Succeeded",
            "3 b Synced Degraded b Succeeded",
            "3 b Synced Healthy b Succeeded",
        ];
        assert_eq!(counted(&story), [(2, 3)]);
    }

    #[test]
    fn a_newer_commit_takes_the_place_of_one_that_never_became_healthy() {
        let story =
            ["2 b Synced Degraded b Succeeded", "3 c OutOfSync Degraded c Running", "3 c Synced Healthy c Succeeded"];
        assert_eq!(counted(&story), [(3, 2)]);
    }

    #[test]
    fn what_was_not_seen_to_arrive_or_changed_nothing_does_not_count() {
        for story in [
            ["9 b OutOfSync Healthy b Running", "9 b Synced Healthy b Succeeded"],
            ["1 b OutOfSync Healthy b Running", "1 b Synced Healthy b Succeeded"],
            ["2 a OutOfSync Healthy a Running", "2 a Synced Healthy a Succeeded"],
            ["2 b Synced Healthy a Succeeded", "2 b Synced Healthy b Succeeded"],
            ["2 b OutOfSync Healthy b Running", "2 b Synced Healthy b Failed"],
        ] {
            assert!(counted(&story).is_empty(), "{story:?}");
        }
    }
}
