//! Deleting an Application together with its objects. It needs neither Git nor a render.

use std::time::Duration;

use headway_model::ObjectKey;
use headway_model::application::{Application, ConditionType};
use headway_model::names::{self, annotation, finalizer};
use jiff::Timestamp;

use crate::admission::Unplaced;
use crate::comparison::{Presence, Resource};
use crate::notice::{Notice, name_some};
use crate::observed::Observed;
use crate::options::{Guard, SyncOptions};
use crate::time;
use crate::work::{Done, Task, Work};
use crate::write::Propagation;

/// Nothing announces that the last peer has caught up.
pub(crate) const PEER_RECHECK: Duration = Duration::from_millis(200);
const RETRY_AFTER: Duration = Duration::from_secs(5);
/// An object that is still there after this long is reported.
const PATIENCE: Duration = Duration::from_secs(5);

#[derive(Debug, Default)]
pub struct Progress {
    pub work: Option<Work>,
    pub wake_at: Option<Timestamp>,
    pub notices: Vec<Notice>,
}

/// How the Application's finalizer asks for its objects to be deleted, if it has one.
pub fn cascade(app: &Application) -> Option<Propagation> {
    app.finalizers().iter().find_map(|name| propagation_of(name))
}

fn propagation_of(name: &str) -> Option<Propagation> {
    match name.strip_prefix(finalizer::RESOURCES)? {
        "" | "/foreground" => Some(Propagation::Foreground),
        "/background" => Some(Propagation::Background),
        _ => None,
    }
}

/// Deletes the next objects, and removes the finalizer once none is left.
pub(crate) fn advance(app: &mut Application, observed: &Observed<'_>, done: Option<&Done>) -> Progress {
    let blocked = |message: String| Progress {
        notices: vec![Notice::new(ConditionType::DeletionError, message)],
        ..Progress::default()
    };
    let awaits_hooks = |prefix: &str| {
        let name = app.finalizers().iter().find(|name| name.starts_with(prefix))?;
        Some(format!("Headway does not run delete hooks yet; to go on without them, remove the finalizer {name}"))
    };
    if let Some(message) = awaits_hooks(finalizer::PRE_DELETE) {
        return blocked(message);
    }
    let Some(propagation) = cascade(app) else {
        return awaits_hooks(finalizer::POST_DELETE).map(blocked).unwrap_or_default();
    };
    let remaining = match (observed.admission.placement(), observed.comparison) {
        // There is no cluster to delete anything from.
        (Err(Unplaced::UnknownCluster(_) | Unplaced::NoCluster), _) => Vec::new(),
        (Err(unplaced), _) => return blocked(format!("{unplaced}. {}", way_out())),
        (Ok(_), _) if let Some(outage) = observed.destination_outage => {
            return blocked(format!("{outage}. {}", way_out()));
        }
        (Ok(_), None) => return Progress::default(),
        (Ok(_), Some(comparison)) => comparison.resources.iter().filter(|resource| !is_spared(app, resource)).collect(),
    };
    if remaining.is_empty() {
        app.metadata.finalizers.iter_mut().for_each(|names| names.retain(|name| propagation_of(name).is_none()));
        return Progress::default();
    }
    let unreadable = remaining.iter().filter_map(|resource| match &resource.live {
        Presence::Unknown(cause) => Some(cause),
        _ => None,
    });
    if let Some(cause) = unreadable.min() {
        return blocked(format!("{cause}. {}", way_out()));
    }
    let unconfirmed =
        remaining.iter().filter(|resource| guard(app, resource) == Guard::Confirm && !resource.is_being_deleted());
    let unconfirmed: Vec<&ObjectKey> = unconfirmed.map(|resource| &resource.key).collect();
    let is_confirmed = app.metadata.deletion_timestamp.as_ref().is_some_and(|since| approval(app, since.0).is_some());
    if !unconfirmed.is_empty() && !is_confirmed {
        let (names, approval) = (name_some(unconfirmed), annotation::DELETION_APPROVED);
        let message = format!("waiting for confirmation to delete {names}; set {approval} to the current time");
        return Progress { notices: vec![Notice::new(ConditionType::DeletionWarning, message)], ..Progress::default() };
    }
    if !observed.peers_caught_up {
        return Progress { wake_at: Some(time::after(observed.now, PEER_RECHECK)), ..Progress::default() };
    }
    delete_last_wave(&remaining, propagation, observed.now, done)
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
    let mut progress = Progress::default();
    let mut wake_times = Vec::new();
    for resource in &wave {
        let Some(deletion) = resource.facts().and_then(|facts| facts.deletion.as_ref()) else { continue };
        let overdue_at = time::after(deletion.since, PATIENCE);
        if now < overdue_at {
            wake_times.push(overdue_at);
        } else {
            progress
                .notices
                .push(Notice::new(ConditionType::DeletionWarning, describe_wait(&resource.key, &deletion.finalizers)));
        }
    }
    let mut tasks: Vec<Task> = wave
        .iter()
        .filter(|resource| !resource.is_being_deleted())
        .filter_map(|resource| delete(resource, propagation))
        .collect();
    let outcomes = done.iter().flat_map(|done| &done.outcomes);
    let refused: Vec<_> =
        outcomes.filter_map(|outcome| Some((outcome.task.key(), &outcome.result.as_ref().err()?.message))).collect();
    if let Some(done) = done.filter(|_| !refused.is_empty() && !tasks.is_empty()) {
        let causes = name_some(refused.iter().map(|(key, error)| format!("{key}: {error}")));
        progress
            .notices
            .push(Notice::new(ConditionType::DeletionError, format!("cannot delete {causes}. {}", way_out())));
        let retry_at = time::after(done.at, RETRY_AFTER);
        if now < retry_at {
            wake_times.push(retry_at);
            tasks.clear();
        }
    }
    progress.work = (!tasks.is_empty()).then(|| Work { stages: vec![tasks], ..Work::default() });
    Progress { wake_at: wake_times.into_iter().min(), ..progress }
}

fn way_out() -> String {
    format!("To delete the Application and leave its objects, remove its finalizer {}", finalizer::RESOURCES)
}

fn describe_wait(key: &ObjectKey, finalizers: &[String]) -> String {
    match finalizers {
        [] => format!("waiting for {key} to go away"),
        _ => format!(
            "waiting for {key}, which is held by the finalizers {}; it goes when their controllers finish or they are removed",
            finalizers.join(", ")
        ),
    }
}

fn is_spared(app: &Application, resource: &Resource) -> bool {
    resource.key.kind.is_crd()
        || resource.key == crate::application::key_of(app)
        || guard(app, resource) == Guard::Never
        || resource.facts().is_some_and(|facts| facts.directives.kept_by_helm)
}

fn guard(app: &Application, resource: &Resource) -> Guard {
    let own = resource.facts().map(|facts| facts.directives.options).unwrap_or_default();
    SyncOptions::parse(app.spec.sync_options()).for_object(&own).delete.unwrap_or(Guard::Open)
}

/// When a person approved deletions, unless that was before the sync or deletion that needs it began.
pub(crate) fn approval(app: &Application, began: Timestamp) -> Option<Timestamp> {
    app.annotation(annotation::DELETION_APPROVED)?.parse().ok().filter(|approved| *approved >= began)
}

/// Tells which of the objects to delete must wait: an Application cannot delete its objects without its project.
pub(crate) fn application_before_project<'a>(
    mut to_delete: impl Iterator<Item = &'a Resource>,
) -> impl Fn(&Resource) -> bool {
    let has_applications = to_delete.any(|resource| resource.key.kind.is_application());
    move |resource| has_applications && resource.key.kind.is(names::GROUP, "AppProject")
}

pub(crate) fn delete(resource: &Resource, propagation: Propagation) -> Option<Task> {
    let uid = resource.facts()?.uid.clone();
    Some(Task::Delete { key: resource.key.clone(), version: resource.version.clone(), uid, propagation })
}
