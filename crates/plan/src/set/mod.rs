//! What an ApplicationSet creates, updates, syncs and deletes, and what its status says.
//!
//! [`draft`] judges one Application, and its answer can be kept until either side changes. [`plan`] takes all those
//! answers, asks the [rollout](crate::rollout), and returns the writes.

mod approval;
mod change;
mod deletion;
mod ignore;
mod observed;
mod policy;
mod reconcile;
mod status;
#[cfg(test)]
mod tests;

use std::sync::Arc;

use headway_model::ObjectMeta;
use headway_model::application::{Application, Operation};
use headway_model::application_set::{ApplicationSet, ApplicationSetStatus, set_annotation};
use headway_model::names::{PARAMETERS_CONFIG_MAP, finalizer};
use jiff::Timestamp;

pub use approval::Approval;
pub use change::{Change, Difference, Draft, draft, is_alike, owns, shape};
pub(crate) use deletion::deletes_in_order;
pub use deletion::preserves_resources;
pub(crate) use ignore::without_empties;
pub use observed::{Candidate, Generated, Generation, Observed, Refusal};
pub use policy::Policy;
pub use status::events;
use status::{Findings, Progress};

use crate::events::Event;
use crate::rollout::Disagreement;

const DRY_RUN: &str = "applicationsetcontroller.dryrun";

#[derive(Debug, Default)]
pub struct Plan {
    /// To be stored before anything else, if its annotations or finalizers differ from the set's.
    pub metadata: ObjectMeta,
    /// At most one for each Application, on the condition that it is still as it was observed.
    pub writes: Vec<Write>,
    /// Set only if it differs and the Applications have their specs. It does not show the syncs that start now.
    pub status: Option<ApplicationSetStatus>,
    pub wake_at: Option<Timestamp>,
    /// It waits for an Application to be compared, the end of which nothing announces.
    pub is_unsure: bool,
    pub disagreement: Option<Disagreement>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Write {
    pub name: String,
    pub action: Action,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Action {
    Create(Arc<Application>),
    /// To this [`shape`].
    Update(Arc<Application>),
    Start(Box<Operation>),
    Delete,
}

impl Write {
    /// For when it has been made. The start of a sync is an Event of the Application.
    pub fn event(&self) -> Option<Event> {
        let reason = match self.action {
            Action::Create(_) => "created",
            Action::Update(_) => "updated",
            Action::Delete => "Deleted",
            Action::Start(_) => return None,
        };
        Some(Event { is_warning: false, reason, message: format!("{reason} Application {:?}", self.name) })
    }
}

impl Action {
    fn verb(&self) -> &'static str {
        match self {
            Self::Create(_) => "create",
            Self::Update(_) => "update",
            Self::Start(_) => "sync",
            Self::Delete => "delete",
        }
    }

    /// Argo CD's, for a condition about its failure.
    fn reason(&self) -> &'static str {
        match self {
            Self::Create(_) => "CreateApplicationError",
            Self::Update(_) => "UpdateApplicationError",
            Self::Start(_) => "SyncApplicationError",
            Self::Delete => "DeleteApplicationError",
        }
    }
}

pub fn plan(set: &ApplicationSet, observed: &Observed<'_>) -> Plan {
    let mut plan = Plan { metadata: set.metadata.clone(), ..Plan::default() };
    let findings =
        if set.is_being_deleted() { wind_up(set, observed, &mut plan) } else { keep(set, observed, &mut plan) };
    let Some(mut findings) = findings else { return plan };
    plan.writes.retain(|Write { name, action }| {
        let Some(refusal) = observed.refusals.get(name) else { return true };
        let message = format!("cannot {} the Application {name}: {}", action.verb(), refusal.message);
        findings.errors.push((action.reason(), message));
        let is_due = refusal.retry_at <= observed.now;
        plan.wake_at = plan.wake_at.into_iter().chain((!is_due).then_some(refusal.retry_at)).min();
        is_due
    });
    if plan.writes.iter().all(|write| matches!(write.action, Action::Start(_))) {
        plan.annotate(set_annotation::REFRESH, None);
        plan.status = Some(status::of(set, observed, findings)).filter(|status| set.status.as_ref() != Some(status));
    }
    plan
}

/// None while there is nothing to go by, so that a restart writes nothing.
fn keep(set: &ApplicationSet, observed: &Observed<'_>, plan: &mut Plan) -> Option<Findings> {
    if deletion::reversed_steps(set).is_some() && !set.finalizers().iter().any(|name| name == finalizer::RESOURCES) {
        plan.metadata.finalizers.get_or_insert_default().push(finalizer::RESOURCES.to_owned());
    }
    let halted = |reason, message| Findings { errors: vec![(reason, message)], ..Findings::default() };
    let parameters = &observed.settings.parameters;
    Some(match (&observed.generation, Policy::of(set, parameters)) {
        (Generation::Pending, _) => return None,
        (Generation::Failed { reason, message }, _) => {
            Findings { generation_failed: true, ..halted(*reason, (*message).to_owned()) }
        }
        (_, Err(fault)) => halted("ErrorOccurred", format!("nothing is changed, because {fault}")),
        _ if parameters.flag(DRY_RUN) == Some(true) => {
            halted("ErrorOccurred", format!("nothing is changed while `{DRY_RUN}` is set in {PARAMETERS_CONFIG_MAP}"))
        }
        (Generation::Ready(generated), Ok(policy)) => reconcile::reconcile(set, observed, generated, policy, plan),
    })
}

fn wind_up(set: &ApplicationSet, observed: &Observed<'_>, plan: &mut Plan) -> Option<Findings> {
    let (writes, wait) = deletion::wind_up(set, observed);
    if writes.is_empty() && wait.is_none() {
        plan.metadata.finalizers.iter_mut().for_each(|names| names.retain(|name| name != finalizer::RESOURCES));
        return None;
    }
    plan.writes = writes;
    Some(Findings { progress: wait.map(Progress::UnderWay), ..Findings::default() })
}

impl Plan {
    fn annotate(&mut self, key: &str, value: Option<String>) {
        match (value, &mut self.metadata.annotations) {
            (Some(value), annotations) => drop(annotations.get_or_insert_default().insert(key.to_owned(), value)),
            (None, Some(annotations)) => drop(annotations.remove(key)),
            (None, None) => {}
        }
    }
}
