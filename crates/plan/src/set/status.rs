//! The status of a set, and the Events that a change of it deserves. What has not changed keeps its time.

use headway_model::application::{Application, HealthCode, HealthStatus, ResourceStatus};
use headway_model::application_set::{
    ApplicationSet, ApplicationSetStatus, RolloutStatus, SetCondition, SetConditionType as Kind,
};
use headway_model::names::GROUP;
use jiff::Timestamp;

use super::{Observed, deletion};
use crate::events::Event;
use crate::notice::{name_some, shorten};
use crate::time;

const MAX_RESOURCES: (&str, usize) = ("applicationsetcontroller.status.max.resources.count", 5000);
// Argo CD's words, which health checks and alerts match on.
const UP_TO_DATE: (&str, &str) = ("ApplicationSetUpToDate", "All applications have been generated successfully");
const GENERATED: (&str, &str) = ("ParametersGenerated", "Successfully generated parameters for all Applications");
const COMPLETE: (&str, &str) = ("ApplicationSetRolloutComplete", "ApplicationSet Rollout has completed");

#[derive(Default)]
pub(super) struct Findings {
    pub generation_failed: bool,
    /// Each with its reason. The first is the most pressing.
    pub errors: Vec<(&'static str, String)>,
    /// None leaves these parts of the status as they are.
    pub warnings: Option<Vec<String>>,
    pub entries: Option<Vec<RolloutStatus>>,
    pub progress: Option<Progress>,
}

pub(super) enum Progress {
    NotRolling,
    UnderWay(String),
    Complete,
}

pub(super) fn of(set: &ApplicationSet, observed: &Observed<'_>, findings: Findings) -> ApplicationSetStatus {
    let mut status = set.status.clone().unwrap_or_default();
    let mut put = |kind, content| put(&mut status.conditions, kind, content, observed.now);
    let error = findings.errors.first().map(|(reason, _)| (*reason, name_some(findings.errors.iter().map(|it| &it.1))));
    let error = error.as_ref().map(|(reason, message)| (*reason, message.as_str()));
    let by_error = error.map(|(_, message)| (false, ("ErrorOccurred", message)));
    put(Kind::ErrorOccurred, Some((error.is_some(), error.unwrap_or(UP_TO_DATE))));
    put(Kind::ParametersGenerated, by_error.filter(|_| findings.generation_failed).or(Some((true, GENERATED))));
    put(Kind::ResourcesUpToDate, by_error.or(Some((true, UP_TO_DATE))));
    if let Some(progress) = &findings.progress {
        let content = match progress {
            Progress::NotRolling => None,
            Progress::UnderWay(message) => Some((true, ("ApplicationSetModified", message.as_str()))),
            Progress::Complete => Some((false, COMPLETE)),
        };
        put(Kind::RolloutProgressing, content);
    }
    if let Some(warnings) = findings.warnings.map(name_some) {
        put(Kind::SettingWarning, (!warnings.is_empty()).then_some((true, ("NoEffect", warnings.as_str()))));
    }
    status.conditions.sort_by(|left, right| left.r#type.as_str().cmp(right.r#type.as_str()));
    status.health = Some(health(&status));
    if let Some(entries) = findings.entries {
        status.application_status = entries;
    }
    let limit = observed.settings.parameters.text(MAX_RESOURCES.0).and_then(|text| text.parse().ok());
    let limit = Some(limit.unwrap_or(MAX_RESOURCES.1)).filter(|limit| *limit > 0).unwrap_or(usize::MAX);
    status.resources = deletion::owned(set, observed).take(limit).map(resource).collect();
    status.resources_count = i64::try_from(deletion::owned(set, observed).count()).ok().filter(|count| *count > 0);
    status
}

fn put(conditions: &mut Vec<SetCondition>, kind: Kind, content: Option<(bool, (&str, &str))>, now: Timestamp) {
    let before = conditions.iter().find(|condition| condition.r#type == kind).cloned();
    conditions.retain(|condition| condition.r#type != kind);
    let Some((holds, (reason, message))) = content else { return };
    let unchanged = before.filter(|before| before.is_true() == holds).and_then(|before| before.last_transition_time);
    conditions.push(SetCondition {
        r#type: kind,
        status: if holds { "True" } else { "False" }.to_owned(),
        reason: reason.to_owned(),
        message: shorten(message.to_owned()),
        last_transition_time: unchanged.or_else(|| Some(time::recorded(now))),
        ..SetCondition::default()
    });
}

fn health(status: &ApplicationSetStatus) -> HealthStatus {
    let order = [
        (Kind::ErrorOccurred, HealthCode::Degraded),
        (Kind::RolloutProgressing, HealthCode::Progressing),
        (Kind::ResourcesUpToDate, HealthCode::Healthy),
    ];
    let first = order.into_iter().find_map(|(kind, code)| Some((code, holding(status, &kind)?.message.clone())));
    let (code, message) = first.unzip();
    HealthStatus { status: code.or(Some(HealthCode::Unknown)), message, ..HealthStatus::default() }
}

fn holding<'a>(status: &'a ApplicationSetStatus, kind: &Kind) -> Option<&'a SetCondition> {
    status.condition(kind).filter(|condition| condition.is_true())
}

fn resource(app: &Application) -> ResourceStatus {
    let status = app.status.as_deref();
    let health = status.and_then(|status| status.health.as_ref()?.status.clone());
    ResourceStatus {
        group: Some(GROUP.to_owned()),
        version: Some("v1alpha1".to_owned()),
        kind: Some("Application".to_owned()),
        namespace: app.metadata.namespace.clone(),
        name: app.metadata.name.clone(),
        status: status.and_then(|status| Some(status.sync.as_ref()?.status.clone())),
        health: Some(Box::new(HealthStatus { status: health, ..HealthStatus::default() })),
        ..ResourceStatus::default()
    }
}

pub fn events(set: &ApplicationSet, after: &ApplicationSetStatus) -> Vec<Event> {
    let mut events = Vec::new();
    let changed = |kind: Kind, gist: fn(&str) -> &str| {
        let summary = |condition: &SetCondition| (condition.is_true(), gist(&condition.message).to_owned());
        after.condition(&kind).filter(|now| set.condition(&kind).map(summary) != Some(summary(now)))
    };
    for (kind, reason) in [(Kind::ErrorOccurred, "ErrorOccurred"), (Kind::SettingWarning, "SettingWarning")] {
        let raised = changed(kind, |message| message).filter(|condition| condition.is_true());
        events.extend(raised.map(|condition| Event { is_warning: true, reason, message: condition.message.clone() }));
    }
    // One for each step and each request for approval, and none for what happens within a step.
    let gist: fn(&str) -> &str = |message| match message.rsplit_once('`').filter(|_| message.contains("for approval")) {
        Some((request, _)) => request,
        None => message.split(':').next().unwrap_or(message),
    };
    events.extend(changed(Kind::RolloutProgressing, gist).map(|condition| Event {
        is_warning: false,
        reason: if condition.is_true() { "RolloutProgressing" } else { "RolloutComplete" },
        message: condition.message.clone(),
    }));
    events
}
