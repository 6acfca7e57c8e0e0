//! What keeps one Application from being done.

use headway_model::application::{Application, ConditionType, HealthCode, Phase, ResourceStatus, SyncCode};
use headway_model::application_set::{ApplicationSet, RolloutPhase};
use headway_model::names::annotation;

use super::culprit::blame;
use super::{Hop, Subject, command, home_of, set, sync};
use crate::auto_sync::Stopped;
use crate::deletion::{Lingering, WayOut};
use crate::dependencies::Depending;
use crate::notice::name_some;
use crate::phrase::{Phrase, mentions};
use crate::rollout::Holding;
use crate::sync::{Attempt, is_active};
use crate::tree::Tree;

/// `owner` is the set that generates it, if there is one.
pub fn of_application(app: &Application, owner: Option<&ApplicationSet>, tree: &Tree) -> Hop {
    let case = Case { subject: Subject::application(app.namespace(), app.name()), app, tree };
    let reason = case.not_reconciled().or_else(|| case.deletion());
    let reason = reason.or_else(|| is_active(app).then(|| sync::under_way(&case.subject, app, tree)));
    let reason = reason.or_else(|| case.not_compared()).or_else(|| case.held_by_rollout(owner?));
    let reason = reason.or_else(|| case.held()).or_else(|| case.failed()).or_else(|| case.out_of_sync());
    let reason = reason.or_else(|| case.unhealthy()).or_else(|| case.stale());
    reason.unwrap_or_else(|| case.subject.says("is Synced and Healthy"))
}

struct Case<'a> {
    subject: Subject,
    app: &'a Application,
    tree: &'a Tree,
}

impl Case<'_> {
    fn condition(&self, kind: ConditionType) -> Option<&str> {
        let mut conditions = self.app.status.iter().flat_map(|status| &status.conditions);
        conditions.find(|condition| condition.r#type == kind).map(|condition| condition.message.as_str())
    }

    fn sync_code(&self) -> Option<&SyncCode> {
        Some(&self.app.status.as_ref()?.sync.as_ref()?.status)
    }

    fn sync_by_hand(&self, flags: &str) -> String {
        format!("run {}", command(&format!("sync{flags}"), self.app))
    }

    fn not_reconciled(&self) -> Option<Hop> {
        let remedy = format!("remove its annotation {}", annotation::SKIP_RECONCILE);
        self.app.is_frozen().then(|| self.subject.says("is not reconciled").until(remedy))
    }

    fn deletion(&self) -> Option<Hop> {
        self.app.is_being_deleted().then_some(())?;
        let Some(message) =
            self.condition(ConditionType::DeletionError).or(self.condition(ConditionType::DeletionWarning))
        else {
            let finalizers = self.app.finalizers().join(", ");
            return Some(
                self.subject.says(format!("is being deleted, and waits for {finalizers}")).until("wait a moment"),
            );
        };
        let (cause, remedy) = match (WayOut::split_off(message), Lingering::of(message)) {
            (Some((cause, way_out)), _) => (cause, format!("mend that or wait; or, {}", way_out.replacen('T', "t", 1))),
            (None, Some(Lingering::Confirmation)) => (message, sync::approve_deletion(self.app)),
            (None, Some(Lingering::Finalizers | Lingering::Object)) => (message, sync::FINALIZERS.to_owned()),
            (None, None) => (message, "mend that, and it goes on by itself".to_owned()),
        };
        let named = self.app.inventory().iter().map(ResourceStatus::key).filter(|key| mentions(cause, key));
        Some(blame(self.subject.says(format!("is being deleted: {cause}")).until(remedy), self.app, self.tree, named))
    }

    fn not_compared(&self) -> Option<Hop> {
        let says = |predicate: String, remedy: &str| Some(self.subject.says(predicate).until(remedy));
        if let Some(fault) = self.condition(ConditionType::InvalidSpecError) {
            says(format!("is invalid: {fault}"), "correct its spec, its project or the setting")
        } else if let Some(cause) = self.condition(ConditionType::ComparisonError) {
            says(format!("cannot be compared: {cause}"), "mend that, and it goes on by itself")
        } else if self.sync_code().is_none_or(|code| *code == SyncCode::Unknown) {
            says(
                "has yet to be compared".to_owned(),
                "wait a moment, or check that `headway serve` follows its namespace",
            )
        } else {
            None
        }
    }

    fn held_by_rollout(&self, owner: &ApplicationSet) -> Option<Hop> {
        let entry =
            set::entries(owner).find(|it| it.application == self.app.name() && it.status == RolloutPhase::Waiting)?;
        if entry.step == "-1" {
            return Some(self.subject.says(&entry.message).until("give it a label that a step selects"));
        }
        let hop = self.subject.says(format!("is in step {} and {}", entry.step, entry.message));
        Some(match Holding::of(&entry.message) {
            Some(Holding::Spec) => hop.until("mend that"),
            Some(Holding::WouldPruneEverything) => hop.until(self.sync_by_hand(" --prune") + ", if that is meant"),
            Some(Holding::Dependency) => {
                match Holding::Dependency.parts(&entry.message).and_then(|[unmet]| awaited_in(unmet, self.app)) {
                    Some(dependency) => hop.because_of(dependency),
                    None => hop.until(format!("correct {}", annotation::DEPENDS_ON)),
                }
            }
            None if set::holder(owner) == Some(entry) => hop.until("wait a moment"),
            None => hop.because_of(Subject::set(owner.namespace(), owner.name())),
        })
    }

    fn held(&self) -> Option<Hop> {
        if let Some(fault) = self.condition(ConditionType::DependencyError) {
            return Some(
                self.subject.says(format!("is held: {fault}")).until(format!("correct {}", annotation::DEPENDS_ON)),
            );
        }
        if let Some(dependency) =
            self.condition(ConditionType::DependencyWarning).and_then(|it| awaited_in(it, self.app))
        {
            return Some(self.subject.says(format!("depends on {}", dependency.name)).because_of(dependency));
        }
        let window = self.condition(ConditionType::SyncWindowWarning)?;
        Some(self.subject.says(format!("is held: {window}")).until(sync::WINDOW))
    }

    fn failed(&self) -> Option<Hop> {
        let error = self.condition(ConditionType::SyncError);
        if let Some(refusal) = error.filter(|message| Stopped::of(message) == Some(Stopped::Empty)) {
            let remedy = format!("restore the manifests, or {}", self.sync_by_hand(" --prune"));
            return Some(self.subject.says(format!("is held: {refusal}")).until(remedy));
        }
        let last = self.app.operation_state().filter(|state| matches!(state.phase, Phase::Failed | Phase::Error))?;
        let matters =
            error.is_some() || self.sync_code() == Some(&SyncCode::OutOfSync) || Attempt::of(last).owes_hooks();
        matters.then(|| sync::failed(&self.subject, self.app, last, self.tree))
    }

    fn out_of_sync(&self) -> Option<Hop> {
        (self.sync_code() == Some(&SyncCode::OutOfSync)).then_some(())?;
        let differing = || self.app.inventory().iter().filter(|entry| entry.status == Some(SyncCode::OutOfSync));
        let names = name_some(differing().map(ResourceStatus::key));
        let only_leftovers = !names.is_empty() && differing().all(|entry| entry.requires_pruning == Some(true));
        let heals = self.app.operation_state().and_then(|state| state.operation.sync.as_ref()?.self_heal_attempts);
        let (because, remedy) = match self.app.spec.automated() {
            _ if only_leftovers => (
                "has objects that are no longer declared and have not been pruned",
                format!("{}, or delete by hand what says `Prune=false`", self.sync_by_hand(" --prune")),
            ),
            None => ("is OutOfSync and has no automated sync", self.sync_by_hand("")),
            Some(policy) if policy.self_heal != Some(true) => {
                ("has drifted, and `selfHeal` is off", format!("{}, or turn `selfHeal` on", self.sync_by_hand("")))
            }
            Some(_) if heals.is_some() => (
                "has drifted again since it was healed, and pauses before the next heal",
                "stop what keeps changing it, or list the fields in `ignoreDifferences`".to_owned(),
            ),
            Some(_) => ("is OutOfSync and about to sync", "wait a moment".to_owned()),
        };
        let colon = if names.is_empty() { "" } else { ": " };
        Some(self.subject.says(format!("{because}{colon}{names}")).until(remedy))
    }

    fn unhealthy(&self) -> Option<Hop> {
        let health = self.app.status.as_ref()?.health.as_ref()?;
        let code = health.status.as_ref().filter(|code| **code != HealthCode::Healthy)?;
        let remedy = match code {
            HealthCode::Progressing => "wait, or push a fix",
            HealthCode::Suspended => "resume what is paused",
            _ => "push a fix",
        };
        let message = health.message.as_deref().unwrap_or_default();
        let deciding =
            self.app.inventory().iter().map(ResourceStatus::key).filter(|key| message.starts_with(&format!("{key} ")));
        let hop = blame(self.subject.says(format!("is {code}")).until(remedy), self.app, self.tree, deciding);
        let is_explained = hop.links.len() > 1 || hop.next.is_some() || message.is_empty();
        Some(if is_explained { hop } else { self.subject.says(format!("is {code}: {message}")).until(remedy) })
    }

    fn stale(&self) -> Option<Hop> {
        let outage = self.condition(ConditionType::SourceUnreachableWarning)?;
        Some(
            self.subject
                .says(format!("may be behind its sources: {outage}"))
                .until("make the repository reachable again"),
        )
    }
}

/// The dependency that a message of [`Unmet`](crate::dependencies::Unmet) waits for.
fn awaited_in(message: &str, dependant: &Application) -> Option<Subject> {
    let [instance, _] = Depending::On.parts(message)?;
    let (namespace, name) = instance.split_once('_').unwrap_or((home_of(dependant), instance));
    Some(Subject::application(namespace, name))
}
