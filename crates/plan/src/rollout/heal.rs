//! `selfHeal` in a rolling set. It takes in nothing new, so each Application does it unasked and in any step, at the
//! inputs that it last synced.

use headway_model::application::{Application, OperationState, Phase, SyncCode, SyncOperation};
use headway_model::desired::Rendered;
use headway_model::names::annotation;

use super::operation::{self, Target};
use crate::auto_sync::{self, Cause, Decision};
use crate::comparison::Comparison;
use crate::observed::{Observed, SyncInputs};
use crate::sync::{self, Attempt, Wanted};
use crate::{Plan, windows};

/// What to compare beside the newest inputs, for an Application that heals and has not taken those yet.
pub(crate) fn last_synced(app: &Application) -> Option<Wanted> {
    let last = healable(app)?;
    let (sources, revisions) = Attempt::of(last).pins()?;
    let compared = app.status.as_ref()?.sync.as_ref()?;
    let is_behind = match last.operation.info(annotation::INPUTS) {
        Some(inputs) => app.annotation(annotation::INPUTS) != Some(inputs),
        None => compared.revisions() != revisions,
    };
    (is_behind || compared.status == SyncCode::Unknown)
        .then(|| Wanted { sources: sources.to_vec(), revisions: revisions.to_vec() })
}

pub(crate) fn heal(plan: &mut Plan, observed: &Observed<'_>) {
    let app = &plan.app;
    let (Some(last), Ok(placement)) = (healable(app), observed.admission.verdict()) else { return };
    let older = match observed.sync_inputs {
        SyncInputs::Ready(rendered, comparison) => Attempt::of(last).pins().map(|it| (it.0, rendered, comparison)),
        _ => None,
    };
    let newest = observed.latest().map(|(rendered, comparison)| (app.spec.sources(), rendered, comparison));
    // Old revisions may render to something new, as when a remote base has moved.
    let was_synced = |(_, rendered, _): &(_, &Rendered, &Comparison)| match operation::admitted(&last.operation) {
        Some(_) => !operation::exceeds_admission(app, &last.operation, rendered),
        None => Attempt::of(last).was_of_inputs(app, rendered, observed.settings),
    };
    let Some((sources, rendered, comparison)) = newest.into_iter().chain(older).find(was_synced) else { return };
    let drifted = comparison.resources.iter().filter(|resource| resource.needs_sync() && resource.target.is_some());
    let resources: Vec<_> = drifted.map(auto_sync::select).collect();
    if resources.is_empty() || plan.work.is_some() || observed.destination_outage.is_some() {
        return;
    }
    let window = windows::check(app, placement, windows::Request { is_manual: false, began: None }, observed.now);
    let due = match (window, auto_sync::self_heal(last, observed)) {
        (Ok(()), Decision::Start(Cause::SelfHeal { attempt })) => {
            let sync =
                SyncOperation { resources: Some(resources), self_heal_attempts: Some(attempt), ..Default::default() };
            plan.app.operation = Some(Box::new(Target::of(app, rendered).request(app, sources, sync)));
            return;
        }
        (Err(closed), _) => closed.until,
        (_, Decision::Hold(reason)) => reason.until(),
        _ => None,
    };
    plan.wake_at = plan.wake_at.into_iter().chain(due).min();
}

/// The last operation of an Application that heals, if it succeeded.
fn healable(app: &Application) -> Option<&OperationState> {
    let heals = super::automation::policy(app).is_some_and(|policy| policy.self_heal == Some(true))
        && app.spec.automated().is_none()
        && !app.is_being_deleted()
        && !sync::is_active(app);
    app.operation_state().filter(|last| heals && last.phase == Phase::Succeeded)
}
