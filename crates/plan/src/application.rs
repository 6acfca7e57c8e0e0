//! The next state of one Application, and the work that goes with it.

use headway_model::application::{Application, ConditionType};
use headway_model::desired::RenderFailure;
use headway_model::names::{self, annotation};
use headway_model::{GroupKind, ObjectKey};
use jiff::Timestamp;

use crate::auto_sync::{self, Decision, Reason};
use crate::dependencies::Unmet;
use crate::done::NotDone;
use crate::notice::Notice;
use crate::observed::{Observed, SyncInputs};
use crate::sync::Wanted;
use crate::work::{Done, Work};
use crate::{account, deletion, diff_rules, report, sync, time};

#[derive(Debug)]
pub struct Plan {
    /// To be stored before the work is done, if it differs from the Application that was planned on.
    pub app: Application,
    pub work: Option<Work>,
    /// When to plan again if nothing else happens.
    pub wake_at: Option<Timestamp>,
    /// False where there was nothing to go by yet, so that sync status and health are as they were found.
    pub is_informed: bool,
}

impl Plan {
    /// Whether it only moves the status to a commit that changes nothing for this Application.
    pub fn is_bookkeeping(&self, current: &Application) -> bool {
        let without_revisions = |app: &Application| {
            let mut app = app.clone();
            app.metadata.annotations.iter_mut().for_each(|annotations| _ = annotations.remove(annotation::PINS));
            app.status_mut().reconciled_at = None;
            app.status_mut().sync.iter_mut().for_each(|sync| (sync.revision, sync.revisions) = (None, Vec::new()));
            app
        };
        self.work.is_none() && self.app != *current && without_revisions(&self.app) == without_revisions(current)
    }
}

/// `done` is the last work: it must be passed until a plan made with it has been stored.
pub fn plan(current: &Application, observed: &Observed<'_>, done: Option<&Done>) -> Plan {
    let mut plan = Plan { app: current.clone(), work: None, wake_at: None, is_informed: false };
    let mut notices = describe(&mut plan.app, observed);
    plan.is_informed = notices.is_some() || current.is_being_deleted();
    let mut inputs = observed.sync_inputs;
    // An operation's end is stored on its own, so that those who wait for it see it.
    if !sync::is_active(current) && !current.is_being_deleted() {
        match (auto_sync::decide(current, observed), observed.latest()) {
            (Decision::Start(cause), Some((rendered, comparison))) => {
                plan.app.operation = Some(Box::new(auto_sync::operation(current, &cause, rendered, comparison)));
                let is_at_these =
                    Wanted::by(&plan.app).is_some_and(|it| it.is_met_by(current.spec.sources(), rendered));
                inputs = if is_at_these { SyncInputs::Ready(rendered, comparison) } else { SyncInputs::Pending };
            }
            (Decision::Start(_), None) => {}
            (Decision::Hold(reason), _) => {
                let tidying = tidy(current, observed, done);
                (plan.work, plan.wake_at) = (tidying.work, reason.until().into_iter().chain(tidying.wake_at).min());
                let reasons = explain_hold(current, &reason, observed).into_iter().chain(tidying.notices);
                notices = notices.map(|notices| notices.into_iter().chain(reasons).collect());
            }
        }
    }
    crate::rollout::heal(&mut plan, observed);
    if sync::is_active(&plan.app) {
        let progress = sync::advance(&mut plan.app, observed, inputs, done.map_or(&[], |done| &done.outcomes));
        (plan.work, plan.wake_at) = (progress.work, progress.wake_at);
        if let (SyncInputs::Ready(_, comparison), Ok(placement)) = (inputs, observed.admission.placement())
            && plan.work.is_some()
        {
            report::include_in_inventory(&mut plan.app, comparison, placement);
        }
    } else if current.is_being_deleted() {
        let progress = deletion::advance(&mut plan.app, observed, done);
        (plan.work, plan.wake_at) = (progress.work, progress.wake_at);
        if observed.comparison.is_some() || !progress.notices.is_empty() {
            notices = Some(progress.notices);
        }
    }
    plan.work.iter().for_each(|work| report::include_hooks(&mut plan.app, work));
    let answers_refresh =
        current.is_being_deleted() || observed.admission.verdict().is_err() || observed.desired.settled;
    if let Some(notices) = notices {
        report::conditions(&mut plan.app, notices, observed.now);
        if answers_refresh && let Some(annotations) = &mut plan.app.metadata.annotations {
            annotations.remove(annotation::REFRESH);
        }
    }
    if plan.app != *current {
        plan.app.status_mut().reconciled_at = Some(time::recorded(observed.now));
    }
    plan
}

/// Brings sync status and health up to date, and returns the conditions. None means that there is nothing to go
/// by yet, and the status stays as it is: a restart then costs no write.
pub(crate) fn describe(app: &mut Application, observed: &Observed<'_>) -> Option<Vec<Notice>> {
    if app.is_being_deleted() {
        return None;
    }
    let placement = match observed.admission.verdict() {
        Ok(placement) => placement,
        Err(faults) => {
            report::not_compared(app, observed.settings);
            report::health(app, report::unknown_health(), observed.now);
            return Some(faults.into_iter().map(|fault| Notice::new(ConditionType::InvalidSpecError, fault)).collect());
        }
    };
    if let Some(outage) = observed.destination_outage {
        report::not_compared(app, observed.settings);
        report::health(app, report::unknown_health(), observed.now);
        return Some(vec![Notice::new(ConditionType::ComparisonError, outage)]);
    }
    let (outcome, comparison) = (observed.desired.outcome.as_ref()?, observed.comparison?);
    let mut notices = comparison.notices();
    let mut health = comparison.health(&key_of(app));
    match outcome {
        Ok(rendered) => report::compared(app, rendered, comparison, placement, observed.settings),
        Err(RenderFailure { message, .. }) => {
            report::not_compared(app, observed.settings);
            notices.push(Notice::new(ConditionType::ComparisonError, message));
            if comparison.resources.is_empty() {
                health = report::unknown_health();
            }
        }
    }
    report::health(app, health, observed.now);
    comparison.targets.iter().for_each(|targets| deletion::set_finalizers(app, targets));
    notices.extend(observed.unmet_dependency.filter(|unmet| unmet.is_fault()).map(Unmet::notice));
    let faults = sync::deadline::faults(app, observed.settings);
    notices.extend(faults.map(|fault| Notice::new(ConditionType::UnsupportedSettingWarning, fault)));
    notices.extend(
        observed.desired.outage.iter().map(|outage| Notice::new(ConditionType::SourceUnreachableWarning, outage)),
    );
    notices.extend_from_slice(observed.notices);
    notices.extend(diff_rules::notices(app));
    notices.extend(account::notice(&placement.policy.project, observed.settings));
    Some(notices)
}

/// The conditions that say why no automated sync starts. While there is no new verdict, they stay as they are.
fn explain_hold(app: &Application, reason: &Reason, observed: &Observed<'_>) -> Vec<Notice> {
    use ConditionType::{DependencyWarning, SyncError, SyncWindowWarning};

    let kept: &[ConditionType] = match reason {
        Reason::NotCompared if !observed.desired.settled => &[SyncError, SyncWindowWarning, DependencyWarning],
        Reason::Dependency(Unmet::NotDone { reason: NotDone::NotCompared, .. }) => &[DependencyWarning],
        _ => &[],
    };
    let conditions = app.status.iter().flat_map(|status| &status.conditions).filter(|it| kept.contains(&it.r#type));
    let carried: Vec<_> = conditions.map(|it| Notice::new(it.r#type.clone(), &it.message)).collect();
    if carried.is_empty() { reason.notice().into_iter().collect() } else { carried }
}

/// What the last sync left undone about its hooks, because the process died or the server refused.
fn tidy(app: &Application, observed: &Observed<'_>, done: Option<&Done>) -> deletion::Progress {
    let comparison = observed.comparison.filter(|_| observed.destination_outage.is_none());
    let tasks = comparison.map(|comparison| sync::tidy(app.operation_state(), comparison)).unwrap_or_default();
    let explain = |causes| format!("cannot remove or let go of the hook {causes}; trying again");
    deletion::Progress::carry_out(tasks, done, observed.now, explain)
}

/// The Application as an object of the cluster, which it may itself declare.
pub(crate) fn key_of(app: &Application) -> ObjectKey {
    ObjectKey::new(GroupKind::new(names::GROUP, "Application"), app.namespace(), app.name())
}
