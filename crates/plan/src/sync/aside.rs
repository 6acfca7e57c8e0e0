//! A dry run, a sync of some objects by hand, or one that ends before it has its inputs takes the place of the last
//! attempt in `operationState`.
//!
//! It carries on how that attempt went. Otherwise it would set off an automated sync, with its hooks, or let through
//! what a failed hook holds.

use headway_model::Digester;
use headway_model::application::{Application, Operation, OperationState, Phase, Source, SyncOperation};
use headway_model::desired::Rendered;
use headway_model::settings::Settings;
use serde_json::json;

use super::attempt::{self, Attempt, EndedBy, INPUTS, PINS, SPEC, set_info};

/// Each holds the digest of the target at which the last whole sync ended in this way.
const AFTER_SUCCESS: &str = "headway/after-success";
const AFTER_FAILURE: &str = "headway/after-failure";
/// Set where that sync left its hooks unfinished.
pub(super) const HOOKS_OWED: &str = "headway/hooks-owed";
pub(super) const RECORDS: [&str; 3] = [AFTER_SUCCESS, AFTER_FAILURE, HOOKS_OWED];

/// How the last whole sync went.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Earlier {
    Succeeded,
    Failed,
}

impl Earlier {
    pub const FAILURE: &str = "it failed, and the operation that followed has applied nothing";

    /// None unless `last` came after a whole sync at the Application's present target.
    pub fn of(last: &OperationState, app: &Application, rendered: &Rendered, settings: &Settings) -> Option<Self> {
        let outcomes = [(AFTER_SUCCESS, Self::Succeeded), (AFTER_FAILURE, Self::Failed)];
        let (recorded, earlier) = outcomes.into_iter().find_map(|(name, it)| Some((last.operation.info(name)?, it)))?;
        let digests = [rendered.digest.to_string(), rendered.pins.to_string(), attempt::spec_digest(app, settings)];
        let target = target(digests.each_ref().map(String::as_str), (app.spec.sources(), &rendered.revisions));
        let applied_others = !is_dry_run(&last.operation) && Attempt::of(last).has_inputs_of(rendered) == Some(false);
        (recorded == target && !applied_others).then_some(earlier)
    }
}

/// For an operation that begins in the place of `last`.
pub(super) fn carry_on(last: &OperationState, operation: &mut Operation) {
    let attempt = Attempt::of(last);
    let may_go_on = [EndedBy::Lack, EndedBy::Outage, EndedBy::Deadline].into_iter().any(|it| attempt.ended_by(it));
    let carried = |name| last.operation.info(name).map(str::to_owned);
    let (success, failure) = match attempt.counts() && attempt.pins().is_some() {
        false => (carried(AFTER_SUCCESS), carried(AFTER_FAILURE)),
        true if last.phase == Phase::Succeeded => (target_of(last), None),
        true => (None, target_of(last).filter(|_| !may_go_on)),
    };
    set_info(operation, AFTER_SUCCESS, success);
    // A sync of some objects may be the repair, after which the rest is to follow.
    let failure = failure.filter(|_| is_dry_run(operation) || attempt::is_whole(operation));
    set_info(operation, AFTER_FAILURE, failure);
    set_info(operation, HOOKS_OWED, attempt.owes_hooks().then(|| true.to_string()));
}

/// For an operation that has its inputs. A whole sync is then the last attempt itself.
pub(super) fn let_go(operation: &mut Operation) {
    if attempt::is_whole(operation) {
        RECORDS.into_iter().for_each(|name| set_info(operation, name, None));
    }
}

fn is_dry_run(operation: &Operation) -> bool {
    operation.sync.as_ref().is_some_and(SyncOperation::is_dry_run)
}

fn target_of(state: &OperationState) -> Option<String> {
    let [inputs, pins, spec] = [INPUTS, PINS, SPEC].map(|name| state.operation.info(name));
    Some(target([inputs?, pins?, spec?], Attempt::of(state).pins()?))
}

fn target(digests: [&str; 3], pins: (&[Source], &[String])) -> String {
    digests.into_iter().fold(Digester::default(), Digester::part).part(json!(pins).to_string()).finish().to_string()
}
