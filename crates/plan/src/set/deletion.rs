//! Which Applications go: those that are no longer generated, and all when the set is deleted.

use std::collections::HashSet;
use std::sync::Arc;

use headway_model::application::{Application, SyncCode};
use headway_model::application_set::{ApplicationSet, set_annotation};
use headway_model::names::{GROUP, annotation, finalizer};
use headway_model::{Digester, ObjectKey};
use serde::Deserialize;
use serde_json::{Value, json};

use super::{Action, Approval, Generated, Observed, Policy, Write, owns, shape};
use crate::admission::Unplaced;
use crate::deletion::cascade;
use crate::notice::name_some;
use crate::phrase::Phrase;
use crate::rollout::Position;
use crate::rollout::{Steps, short};

pub(super) fn owned<'a>(set: &'a ApplicationSet, observed: &Observed<'a>) -> impl Iterator<Item = &'a Application> {
    observed.applications.values().map(|standing| &*standing.app).filter(|app| owns(set, app))
}

/// The set's Applications that it no longer generates. An invalid one is still generated.
pub(super) fn surplus<'a>(
    set: &'a ApplicationSet,
    observed: &Observed<'a>,
    generated: &Generated<'_>,
) -> Vec<&'a Application> {
    let names = generated.candidates.iter().map(|candidate| candidate.app.name());
    let names: HashSet<&str> = names.chain(generated.skipped.iter().map(|(name, _)| *name)).collect();
    owned(set, observed).filter(|app| !names.contains(app.name())).collect()
}

/// Why a change with these deletions must wait, if it must.
pub(super) fn objection(set: &ApplicationSet, observed: &Observed<'_>, surplus: &[&Application]) -> Option<String> {
    let (key, text) = (set_annotation::MAX_DELETIONS, set.annotation(set_annotation::MAX_DELETIONS)?);
    let Ok(limit) = text.trim().parse::<usize>() else {
        return Some(format!("the annotation {key} is {text:?}, so nothing is changed; use a whole number"));
    };
    let doomed: Vec<_> = surplus.iter().filter(|app| !app.is_being_deleted()).collect();
    // By UID, so that an approval does not pass to Applications that are made again under the same names.
    let uids = doomed.iter().map(|app| app.metadata.uid.as_deref().unwrap_or_default());
    let approval = Approval::of_deletions(set, &short(uids.fold(Digester::default(), Digester::part).finish()));
    let is_under_way = doomed.iter().all(|app| observed.condemned.contains(app.name()));
    (doomed.len() > limit && !is_under_way && !approval.is_given(set)).then(|| {
        let (count, names) = (doomed.len(), name_some(doomed.iter().map(|app| app.name())));
        format!("a change that deletes more Applications than {key} allows {approval}. It deletes {count}: {names}")
    })
}

/// Takes out of `surplus` those whose objects may be meant for a newer Application that has never been compared, as
/// after a rename that went wrong. That one has claimed nothing, so they would all be deleted. Returns why they stay.
pub(super) fn spare_for_heirs<'a>(
    set: &ApplicationSet,
    surplus: &mut Vec<&Application>,
    generated: impl Iterator<Item = &'a Application>,
) -> Vec<String> {
    let has_claimed_nothing = |app: &&Application| {
        let sync = app.status.as_ref().and_then(|status| status.sync.as_ref());
        sync.is_some_and(|sync| sync.status == SyncCode::Unknown)
            && app.inventory().is_empty()
            && app.annotation(annotation::INPUTS).is_none()
    };
    if surplus.is_empty() || preserves_resources(set) {
        return Vec::new();
    }
    let heirs: Vec<_> = generated.filter(has_claimed_nothing).collect();
    let born = |app: &Application| app.metadata.creation_timestamp.as_ref().map(|time| time.0);
    let mut reasons = Vec::new();
    surplus.retain(|old| {
        let is_at_stake = !old.is_being_deleted() && cascade(old).is_some() && old.operation_state().is_some();
        let may_inherit = |new: &&&Application| new.spec.destination == old.spec.destination && born(new) >= born(old);
        let Some(heir) = heirs.iter().find(may_inherit).filter(|_| is_at_stake) else { return true };
        let (old, new) = (old.name(), heir.name());
        reasons.push(format!(
            "{old} is no longer generated, but stays while {new} cannot be compared, which may take over its \
             objects; mend {new}, or delete {old} by hand"
        ));
        false
    });
    reasons
}

/// Whether the set wants the objects of its Applications to stay, and gives them no finalizer that says otherwise.
pub fn preserves_resources(set: &ApplicationSet) -> bool {
    set.spec.sync_policy.as_ref().is_some_and(|policy| policy.preserve_resources_on_deletion == Some(true))
        && set.spec.template.metadata.finalizers.as_ref().is_none_or(Vec::is_empty)
        && !json!(set.spec).to_string().contains(finalizer::RESOURCES)
}

/// The next writes that these need in order to go. One that left the set in the change that began to preserve
/// resources has had no update since, and first loses its finalizer.
pub(super) fn remove_all(set: &ApplicationSet, apps: &[&Application], observed: &Observed<'_>) -> Vec<Write> {
    let cascading = apps.iter().filter(|app| !app.is_being_deleted() && cascade(app).is_some());
    if cascading.clone().next().is_none() || !preserves_resources(set) {
        return apps.iter().filter_map(|app| remove(app, observed)).collect();
    }
    let release = |app: &&Application| Write {
        name: app.name().to_owned(),
        action: without_finalizers(app, |name| name.starts_with(finalizer::RESOURCES)),
    };
    cascading.map(release).collect()
}

fn without_finalizers(app: &Application, is_unwanted: impl Fn(&String) -> bool) -> Action {
    let mut released = shape(app);
    released.metadata.finalizers.iter_mut().for_each(|names| names.retain(|name| !is_unwanted(name)));
    Action::Update(Arc::new(released))
}

fn remove(app: &Application, observed: &Observed<'_>) -> Option<Write> {
    let cleans_up = |name: &String| {
        [finalizer::RESOURCES, finalizer::PRE_DELETE, finalizer::POST_DELETE].iter().any(|it| name.starts_with(it))
    };
    // To remove a cluster's Secret is how it leaves a cluster generator, and then nothing there can be cleaned up.
    let is_stranded = || matches!((observed.unplaced)(app), Some(Unplaced::UnknownCluster(_)));
    let action = if !app.is_being_deleted() {
        Action::Delete
    } else if app.finalizers().iter().any(cleans_up) && is_stranded() {
        without_finalizers(app, cleans_up)
    } else {
        return None;
    };
    Some(Write { name: app.name().to_owned(), action })
}

pub(super) fn reversed_steps(set: &ApplicationSet) -> Option<Steps<'_>> {
    let order = set.spec.strategy.as_ref()?.deletion_order.as_deref()?;
    Steps::of(set).filter(|_| order.eq_ignore_ascii_case("Reverse"))
}

/// Whether this live object is a set whose finalizer is there to keep that order.
pub(crate) fn deletes_in_order(key: &ObjectKey, object: &Value) -> bool {
    key.kind.is(GROUP, "ApplicationSet")
        && ApplicationSet::deserialize(object).is_ok_and(|set| {
            reversed_steps(&set).is_some() && set.finalizers().iter().any(|name| name == finalizer::RESOURCES)
        })
}

/// What a set that is being deleted has to do before Kubernetes may collect the rest, and what it waits for.
pub(super) fn wind_up(set: &ApplicationSet, observed: &Observed<'_>) -> (Vec<Write>, Option<String>) {
    // `kubectl delete --cascade=orphan`.
    let orphans = set.finalizers().iter().any(|name| name == "orphan");
    if orphans || !Policy::of(set, &observed.settings.parameters).is_ok_and(|policy| policy.may_delete) {
        return (owned(set, observed).map(|app| disown(set, app)).collect(), None);
    }
    let Some(steps) = reversed_steps(set) else { return (Vec::new(), None) };
    let step_of = |app: &Application| steps.step_of(app.metadata.labels.as_ref()).unwrap_or(usize::MAX);
    let last = owned(set, observed).map(step_of).max();
    let going: Vec<_> = owned(set, observed).filter(|app| Some(step_of(app)) == last).collect();
    let wait = last.map(|_| Position::Deleting.say(&[&name_some(going.iter().map(|app| app.name()))]));
    (remove_all(set, &going, observed), wait)
}

fn disown(set: &ApplicationSet, app: &Application) -> Write {
    let mut free = shape(app);
    let owners = free.metadata.owner_references.iter_mut();
    owners.for_each(|owners| owners.retain(|owner| Some(&owner.uid) != set.metadata.uid.as_ref()));
    Write { name: app.name().to_owned(), action: Action::Update(Arc::new(free)) }
}
