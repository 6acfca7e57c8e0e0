//! Deletes an Application's objects, by falling wave.

use std::time::Duration;

use headway_model::ObjectKey;
use headway_model::application::{Application, ConditionType};
use headway_model::names::{self, annotation, finalizer};
use jiff::Timestamp;

use super::{Lingering, PEER_RECHECK, Progress, WayOut, approval};
use crate::comparison::{Presence, Resource};
use crate::notice::{Notice, name_some};
use crate::observed::Observed;
use crate::options::{Guard, SyncOptions};
use crate::phrase::Phrase;
use crate::time;
use crate::work::{Done, Task};
use crate::write::Propagation;

/// An object that is still there after this long is reported.
const PATIENCE: Duration = Duration::from_secs(5);

/// None once none of the objects is left that has to go.
pub(super) fn advance<'a>(
    app: &Application,
    objects: impl Iterator<Item = &'a Resource>,
    propagation: Propagation,
    observed: &Observed<'_>,
    done: Option<&Done>,
) -> Option<Progress> {
    let remaining: Vec<&Resource> = objects.filter(|resource| why_spared(app, resource).is_none()).collect();
    if remaining.is_empty() {
        return None;
    }
    let unreadable = remaining.iter().filter_map(|resource| match &resource.live {
        Presence::Unknown(cause) => Some(cause),
        _ => None,
    });
    if let Some(cause) = unreadable.min() {
        return Some(Progress::blocked(cause, &way_out()));
    }
    let unconfirmed =
        remaining.iter().filter(|resource| guard(app, resource) == Guard::Confirm && !resource.is_being_deleted());
    let unconfirmed: Vec<&ObjectKey> = unconfirmed.map(|resource| &resource.key).collect();
    let is_confirmed = app.metadata.deletion_timestamp.as_ref().is_some_and(|since| approval(app, since.0).is_some());
    if !unconfirmed.is_empty() && !is_confirmed {
        let message = Lingering::Confirmation.say(&[&name_some(unconfirmed), &annotation::DELETION_APPROVED]);
        return Some(Progress::waiting(message));
    }
    if !observed.peers_caught_up {
        return Some(await_peers(app, observed.now));
    }
    Some(delete_last_wave(&remaining, propagation, observed.now, done))
}

fn await_peers(app: &Application, now: Timestamp) -> Progress {
    let is_overdue =
        app.metadata.deletion_timestamp.as_ref().is_some_and(|since| time::after(since.0, PATIENCE) <= now);
    let message =
        "waiting for the Applications that share the repository to render it, in case they declare its objects";
    let progress =
        if is_overdue { Progress::waiting(format!("{message}. {}", way_out())) } else { Progress::default() };
    Progress { wake_at: Some(time::after(now, PEER_RECHECK)), ..progress }
}

fn delete_last_wave(
    remaining: &[&Resource],
    propagation: Propagation,
    now: Timestamp,
    done: Option<&Done>,
) -> Progress {
    let held_back = application_before_project(remaining.iter().copied());
    let candidates = || remaining.iter().copied().filter(|resource| !held_back(resource));
    let last_wave = candidates().map(Resource::wave).max();
    let wave: Vec<&Resource> = candidates().filter(|resource| Some(resource.wave()) == last_wave).collect();
    let undeleted = wave.iter().filter(|resource| !resource.is_being_deleted());
    let tasks = undeleted.filter_map(|resource| delete(resource, propagation)).collect();
    let mut progress = Progress::carry_out(tasks, done, now, |causes| format!("cannot delete {causes}. {}", way_out()));
    for resource in &wave {
        let Some(deletion) = resource.facts().and_then(|facts| facts.deletion.as_ref()) else { continue };
        let overdue_at = time::after(deletion.since, PATIENCE);
        if now < overdue_at {
            progress.wake_at = progress.wake_at.into_iter().chain([overdue_at]).min();
        } else {
            let message = describe_wait(&resource.key, &deletion.finalizers);
            progress.notices.push(Notice::new(ConditionType::DeletionWarning, message));
        }
    }
    progress
}

fn way_out() -> String {
    WayOut::LeaveObjects.say(&[&finalizer::RESOURCES])
}

fn describe_wait(key: &ObjectKey, finalizers: &[String]) -> String {
    match finalizers {
        [] => Lingering::Object.say(&[key]),
        _ => Lingering::Finalizers.say(&[key, &finalizers.join(", ")]),
    }
}

pub(crate) fn why_spared(app: &Application, resource: &Resource) -> Option<&'static str> {
    let reasons = [
        (resource.key.kind.is_crd(), "a CustomResourceDefinition is never deleted"),
        (resource.key == crate::application::key_of(app), "it is the Application itself, which goes last"),
        (guard(app, resource) == Guard::Never, "it has the option Delete=false"),
        (resource.facts().is_some_and(|facts| facts.directives.kept_by_helm), "its Helm resource policy is keep"),
    ];
    reasons.into_iter().find_map(|(applies, reason)| applies.then_some(reason))
}

pub(crate) fn guard(app: &Application, resource: &Resource) -> Guard {
    let own = resource.facts().map(|facts| facts.directives.options).unwrap_or_default();
    SyncOptions::parse(app.spec.sync_options()).for_object(&own).delete.unwrap_or(Guard::Open)
}

/// Tells which of the objects to delete must wait: an Application cannot delete its objects without its project.
pub(crate) fn application_before_project<'a>(
    mut to_delete: impl Iterator<Item = &'a Resource>,
) -> impl Fn(&Resource) -> bool {
    let has_applications = to_delete.any(|resource| resource.key.kind.is_application());
    move |resource| has_applications && resource.key.kind.is(names::GROUP, "AppProject")
}

pub(crate) fn delete(resource: &Resource, propagation: Propagation) -> Option<Task> {
    let facts = resource.facts()?;
    // In the foreground, Kubernetes would delete all that it owns at once.
    let is_too_eager = facts.deletes_in_order && propagation == Propagation::Foreground;
    let (uid, propagation) = (facts.uid.clone(), if is_too_eager { Propagation::Background } else { propagation });
    Some(Task::Delete { key: resource.key.clone(), version: resource.version.clone(), uid, propagation })
}
