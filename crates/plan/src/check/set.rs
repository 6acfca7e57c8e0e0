//! What one ApplicationSet would do.
//!
//! A set deletes only once its new Applications exist, so its writes are played through in memory, plan by plan.

use std::collections::BTreeMap;
use std::sync::Arc;

use headway_model::Time;
use headway_model::application::Application;
use headway_model::application_set::{ApplicationSet, ApplicationSetStatus, SetConditionType};
use headway_model::settings::Settings;
use jiff::Timestamp;
use serde_json::{Value, json};

use super::verdict::abridged;
use super::{Action, Finding, Item, Subject, Topic, usage};
use crate::application::key_of;
use crate::deletion::cascade;
use crate::done::Standing;
use crate::notice::name_some;
use crate::rollout::{Steps, automation};
use crate::set::{self, Plan, Write, shape};

/// Creating, taking off finalizers, deleting, and the status after that.
pub const PLANS: usize = 4;
pub(super) const PROGRESSIVE_SYNCS: &str = "applicationsetcontroller.enable.progressive.syncs";
/// Deep enough to name a field of a source's options. The keys below that may be a user's own.
const FIELD_DEPTH: usize = 4;

#[derive(Default)]
pub struct Playthrough {
    writes: Vec<Item>,
    starts: Vec<Item>,
    only_marked: Vec<Item>,
    status: Option<ApplicationSetStatus>,
    is_unsure: bool,
}

impl Playthrough {
    /// Carries the plan out on `standings`, and returns whether it had any write.
    pub fn take_in(&mut self, plan: Plan, standings: &mut BTreeMap<String, Standing>, now: Timestamp) -> bool {
        let has_writes = !plan.writes.is_empty();
        self.is_unsure = plan.is_unsure;
        self.status = plan.status.or(self.status.take());
        for Write { name, action } in plan.writes {
            match (action, standings.get_mut(&name).map(|standing| Arc::make_mut(&mut standing.app))) {
                (set::Action::Create(wanted), _) => {
                    let detail = if wanted.spec.automated().is_some() { "and it would sync itself" } else { "" };
                    self.writes.push(Item::new(Some(Action::Create), &key_of(&wanted), detail));
                    let app = Arc::new(Application { status: Some(Box::default()), ..shape(&wanted) });
                    standings.insert(name, Standing { app, rendered: None, is_catching_up: false });
                }
                (set::Action::Update(wanted), Some(live)) => self.update(live, &wanted),
                (set::Action::Start(operation), Some(live)) => {
                    let revisions = operation.sync.as_ref().map(|sync| abridged(sync.revisions())).unwrap_or_default();
                    self.starts.push(Item::new(Some(Action::Sync), &key_of(live), format!("to {revisions}")));
                    live.operation = Some(operation);
                }
                (set::Action::Delete, Some(live)) => {
                    let detail = if cascade(live).is_some() { "with its objects" } else { "its objects stay" };
                    self.writes.push(Item::new(Some(Action::Delete), &key_of(live), detail));
                    live.metadata.deletion_timestamp = Some(Time(now));
                }
                (_, None) => {}
            }
        }
        has_writes
    }

    fn update(&mut self, live: &mut Application, wanted: &Application) {
        let mut fields = Vec::new();
        differing("", &gist(live), &gist(wanted), FIELD_DEPTH, &mut fields);
        match fields.is_empty() {
            true => self.only_marked.push(Item::new(Some(Action::Update), &key_of(live), "")),
            false => self.writes.push(Item::new(Some(Action::Update), &key_of(live), name_some(fields))),
        }
        let (metadata, wanted) = (&mut live.metadata, wanted.clone());
        (metadata.labels, metadata.annotations) = (wanted.metadata.labels, wanted.metadata.annotations);
        (metadata.finalizers, metadata.owner_references) =
            (wanted.metadata.finalizers, wanted.metadata.owner_references);
        live.spec = wanted.spec;
    }

    /// `failure` is that of its generators, or their outage.
    pub fn findings(self, set: &ApplicationSet, settings: &Settings, failure: Option<&str>) -> Vec<Finding> {
        let subject = Subject::set(set);
        let mut findings = usage::fields(&subject, &set.spec);
        findings.extend(failure.map(|message| subject.finding(Topic::Generator, message)));
        let ours = |kind: SetConditionType| {
            let status = self.status.as_ref().or(set.status.as_ref())?;
            status.condition(&kind).filter(|it| it.is_true()).map(|it| it.message.clone())
        };
        let is_known = set.condition(&SetConditionType::ErrorOccurred).is_some_and(|it| it.is_true());
        let error = ours(SetConditionType::ErrorOccurred).filter(|_| failure.is_none());
        findings.extend(error.map(|it| subject.finding(if is_known { Topic::Condition } else { Topic::Refusal }, it)));
        let remarks = [SetConditionType::SettingWarning, SetConditionType::RolloutProgressing].map(ours);
        findings.extend(remarks.into_iter().flatten().map(|message| subject.finding(Topic::Condition, message)));
        if Steps::of(set).is_some() {
            if settings.parameters.flag(PROGRESSIVE_SYNCS) != Some(true) {
                let message =
                    format!("Headway follows its RollingSync; Argo CD does not without `{PROGRESSIVE_SYNCS}`");
                findings.push(subject.finding(Topic::Rollout, message));
            }
            if self.is_unsure && self.writes.is_empty() {
                let message = "its rollout cannot be foreseen, since not all of its Applications could be compared";
                findings.push(subject.finding(Topic::Generator, message));
            }
        }
        let cause = if set.is_being_deleted() { "it is being deleted" } else { "it generates something else" };
        findings.extend(subject.listing(Topic::SetChange, cause, self.writes));
        findings.extend(subject.listing(Topic::Rollout, "its rollout would sync these first", self.starts));
        let marks = "it would mark its Applications as being synced by the rollout";
        findings.extend(subject.listing(Topic::Bookkeeping, marks, self.only_marked));
        findings
    }
}

/// What a set writes, where that is not only how a rollout marks its Applications.
fn gist(app: &Application) -> Value {
    let mut app = shape(app);
    automation::forget(&mut app);
    set::without_empties(&json!(app))
}

fn differing(path: &str, before: &Value, after: &Value, depth: usize, paths: &mut Vec<String>) {
    match (before, after) {
        _ if before == after => {}
        (Value::Object(old), Value::Object(new)) if depth > 0 => {
            for key in old.keys().chain(new.keys().filter(|key| !old.contains_key(*key))) {
                let path = if path.is_empty() { key.clone() } else { format!("{path}.{key}") };
                differing(&path, &before[key], &after[key], depth - 1, paths);
            }
        }
        _ => paths.push(path.to_owned()),
    }
}
