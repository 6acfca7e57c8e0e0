//! Which Applications go: those that are no longer generated, and all when the set is deleted.

use std::collections::HashSet;
use std::sync::Arc;

use headway_model::Digester;
use headway_model::application::Application;
use headway_model::application_set::{ApplicationSet, set_annotation};
use headway_model::names::finalizer;

use super::{Action, Approval, Generated, Observed, Policy, Write, owns, shape};
use crate::admission::Unplaced;
use crate::notice::name_some;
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

/// The next write that an Application needs in order to go.
pub(super) fn remove(app: &Application, observed: &Observed<'_>) -> Option<Write> {
    let cleans_up = |name: &String| {
        [finalizer::RESOURCES, finalizer::PRE_DELETE, finalizer::POST_DELETE].iter().any(|it| name.starts_with(it))
    };
    // To remove a cluster's Secret is how it leaves a cluster generator, and then nothing there can be cleaned up.
    let is_stranded = || matches!((observed.unplaced)(app), Some(Unplaced::UnknownCluster(_)));
    let action = if !app.is_being_deleted() {
        Action::Delete
    } else if app.finalizers().iter().any(cleans_up) && is_stranded() {
        let mut released = shape(app);
        released.metadata.finalizers.iter_mut().for_each(|names| names.retain(|name| !cleans_up(name)));
        Action::Update(Arc::new(released))
    } else {
        return None;
    };
    Some(Write { name: app.name().to_owned(), action })
}

pub(super) fn reversed_steps(set: &ApplicationSet) -> Option<Steps<'_>> {
    let order = set.spec.strategy.as_ref()?.deletion_order.as_deref()?;
    Steps::of(set).filter(|_| order.eq_ignore_ascii_case("Reverse"))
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
    let wait = last.map(|_| {
        let names = name_some(going.iter().map(|app| app.name()));
        format!("ApplicationSet is being deleted from its last step to its first, and waits for {names} to go")
    });
    (going.into_iter().filter_map(|app| remove(app, observed)).collect(), wait)
}

fn disown(set: &ApplicationSet, app: &Application) -> Write {
    let mut free = shape(app);
    let owners = free.metadata.owner_references.iter_mut();
    owners.for_each(|owners| owners.retain(|owner| Some(&owner.uid) != set.metadata.uid.as_ref()));
    Write { name: app.name().to_owned(), action: Action::Update(Arc::new(free)) }
}
