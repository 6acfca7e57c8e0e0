//! All that is counted for one Application. It goes with the Application, or when another replica takes that over.

use std::time::Instant;

use headway_cluster::{Charge, Payer};
use headway_metrics::{APP_WAITS, COMMIT_TO_HEALTHY};
use headway_model::application::{Application, OperationState, Phase};
use headway_plan::delivery::{self, Delivery};
use headway_plan::sync::Attempt;
use headway_plan::why::waits::{self, AppReason};

use super::ledger::Ledger;
use crate::slot::Slot;

pub(super) const PHASES: [Phase; 3] = [Phase::Succeeded, Phase::Failed, Phase::Error];

#[derive(Clone, Default)]
pub(crate) struct Tally {
    /// For each of [`PHASES`], the real ones and the dry runs.
    pub(super) syncs: [[u32; 2]; 3],
    pub(super) sync_seconds: u32,
    pub(super) requests: Ledger,
    /// The present wait, if this process saw it begin.
    pub(super) wait: Option<(AppReason, Instant)>,
    delivery: Delivery<Instant>,
}

impl Tally {
    /// Takes in a change of status that has been stored.
    pub fn note(&mut self, before: &Application, after: &Application) {
        if let Some(state) = delivery::ended(before, after).filter(|state| !Attempt::of(state).was_replaced()) {
            self.count_sync(state);
        }
        if let Some((arrived, initiator)) = self.delivery.advance(before, after, headway_source::arrival_of) {
            COMMIT_TO_HEALTHY.observe(&[after.spec.project(), initiator.label()], arrived.elapsed());
        }
        let [earlier, present] = [before, after].map(|app| waits::of_application(app).map(|wait| wait.reason));
        if let Some((reason, began)) = self.wait.take_if(|(reason, _)| Some(*reason) != present) {
            APP_WAITS.observe(&[reason.label()], began.elapsed());
        }
        if self.wait.is_none() && present != earlier {
            self.wait = present.map(|reason| (reason, Instant::now()));
        }
    }

    fn count_sync(&mut self, state: &OperationState) {
        let is_dry_run = state.operation.sync.as_ref().is_some_and(|sync| sync.is_dry_run());
        if let Some((_, [real, dry])) = PHASES.iter().zip(&mut self.syncs).find(|(phase, _)| **phase == state.phase) {
            let count = if is_dry_run { dry } else { real };
            *count = count.wrapping_add(1);
        }
        if let Some((start, end)) = state.started_at.as_ref().zip(state.finished_at.as_ref()) {
            let seconds = u32::try_from(end.0.as_second() - start.0.as_second()).unwrap_or(0);
            self.sync_seconds = self.sync_seconds.wrapping_add(seconds);
        }
    }
}

impl Payer for Slot {
    fn pay(&self, charge: &Charge<'_>) -> bool {
        self.tally.lock().requests.add(charge).is_some()
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn it_stays_small() {
        assert!(size_of::<super::Tally>() <= 112, "{}", size_of::<super::Tally>());
    }
}
