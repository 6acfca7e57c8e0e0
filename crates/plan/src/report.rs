//! Puts what was observed into the status. Whatever has not changed keeps its time, so nothing is written at rest.

use std::collections::{BTreeSet, HashSet};

use headway_model::ObjectKey;
use headway_model::application::{
    Application, ComparedTo, Condition, HealthCode, ResourceStatus, Source, Summary, SyncCode, SyncStatus,
};
use headway_model::desired::Rendered;
use headway_model::settings::Settings;
use jiff::Timestamp;

use crate::comparison::{Comparison, Resource};
use crate::health::Health;
use crate::hook::Action;
use crate::notice::{Notice, shorten};
use crate::options::{Guard, SyncOptions};
use crate::policy::Placement;
use crate::time;
use crate::work::{Task, Work};

const MAX_CONDITIONS_OF_A_TYPE: usize = 10;

pub(crate) fn compared(
    app: &mut Application,
    rendered: &Rendered,
    comparison: &Comparison,
    placement: &Placement,
    settings: &Settings,
) {
    crate::pins::record(app, rendered);
    let options = SyncOptions::parse(app.spec.sync_options());
    let plural = app.spec.has_plural_sources();
    let sync = sync_status(app, comparison.sync_code(), settings);
    (sync.revision, sync.revisions) = singular_or_plural(plural, &rendered.revisions);
    let status = app.status_mut();
    (status.source_type, status.source_types) = singular_or_plural(plural, &rendered.source_types);
    status.resources =
        comparison.resources.iter().map(|resource| resource_status(resource, options, placement)).collect();
    let kept = |key| ResourceStatus { requires_pruning: Some(true), ..entry_for(key, "v1") };
    status.resources.extend(comparison.kept_credentials.iter().map(kept));
    let summary = status.summary.take().unwrap_or_default();
    status.summary = Some(summarize(comparison, summary));
}

/// Keeps the inventory, and the revisions last compared for as long as the sources are the same: they say
/// which kinds to watch, and which files held manifests.
pub(crate) fn not_compared(app: &mut Application, settings: &Settings) {
    sync_status(app, SyncCode::Unknown, settings);
    let with_status = app.status_mut().resources.iter_mut().filter(|resource| resource.status.is_some());
    with_status.for_each(|resource| resource.status = Some(SyncCode::Unknown));
}

fn sync_status<'a>(app: &'a mut Application, code: SyncCode, settings: &Settings) -> &'a mut SyncStatus {
    let (source, sources): (Option<Source>, _) = singular_or_plural(app.spec.has_plural_sources(), app.spec.sources());
    let compared_to = ComparedTo {
        source,
        sources,
        destination: app.spec.destination.clone(),
        ignore_differences: app.spec.ignore_differences.clone().unwrap_or_default(),
        ..ComparedTo::default()
    };
    let namespace = Some(settings.home_of(app).to_owned());
    let status = app.status_mut();
    status.controller_namespace = namespace;
    // Tells Argo CD's clients that `resources` holds no health.
    status.resource_health_source = Some("appTree".to_owned());
    let sync = status.sync.get_or_insert_default();
    if sync.compared_to.as_ref().is_none_or(|before| before.sources() != compared_to.sources()) {
        (sync.revision, sync.revisions) = (None, Vec::new());
    }
    (sync.status, sync.compared_to) = (code, Some(compared_to));
    sync
}

fn singular_or_plural<T: Clone>(plural: bool, items: &[T]) -> (Option<T>, Vec<T>) {
    if plural { (None, items.to_vec()) } else { (items.first().cloned(), Vec::new()) }
}

/// Lists what a sync at other revisions is about to create, so that its kinds are watched after a crash.
pub(crate) fn include_in_inventory(app: &mut Application, comparison: &Comparison, placement: &Placement) {
    let listed: HashSet<_> = app.inventory().iter().map(ResourceStatus::key).collect();
    let unlisted = comparison.resources.iter().filter(|resource| !listed.contains(&resource.key));
    let entries = unlisted.map(|resource| ResourceStatus {
        status: Some(SyncCode::OutOfSync),
        ..resource_status(resource, SyncOptions::default(), placement)
    });
    app.status_mut().resources.extend(entries);
}

/// Lists the hooks that are about to be created, for the same reason.
pub(crate) fn include_hooks(app: &mut Application, work: &Work) {
    for task in work.stages.iter().flatten() {
        if let Task::Hook(hook) = task
            && matches!(hook.action, Action::Create(_) | Action::Update(_))
        {
            include_hook(app, &hook.key, &hook.object_type.version);
        }
    }
}

pub(crate) fn include_hook(app: &mut Application, key: &ObjectKey, version: &str) {
    if !app.inventory().iter().any(|entry| entry.key() == *key) {
        app.status_mut().resources.push(ResourceStatus { hook: Some(true), ..entry_for(key, version) });
    }
}

fn entry_for(key: &ObjectKey, version: &str) -> ResourceStatus {
    ResourceStatus {
        group: unless_empty(&key.kind.group),
        version: unless_empty(version),
        kind: unless_empty(&key.kind.kind),
        namespace: unless_empty(&key.namespace),
        name: unless_empty(&key.name),
        ..ResourceStatus::default()
    }
}

pub(crate) fn unless_empty(text: &str) -> Option<String> {
    (!text.is_empty()).then(|| text.to_owned())
}

fn resource_status(resource: &Resource, options: SyncOptions, placement: &Placement) -> ResourceStatus {
    let key = &resource.key;
    let options = resource.facts().map(|facts| options.for_object(&facts.directives.options)).unwrap_or_default();
    let is_forbidden = placement.check_object(key).is_err();
    ResourceStatus {
        status: if is_forbidden { Some(SyncCode::Unknown) } else { resource.sync_code() },
        hook: resource.is_hook().then_some(true),
        requires_pruning: resource.is_leftover().then_some(true),
        requires_deletion_confirmation: [options.prune, options.delete].contains(&Some(Guard::Confirm)).then_some(true),
        sync_wave: Some(i64::from(resource.wave())).filter(|wave| *wave != 0),
        ..entry_for(key, &resource.version)
    }
}

fn summarize(comparison: &Comparison, before: Summary) -> Summary {
    let live = || comparison.resources.iter().filter_map(Resource::facts);
    let distinct = |texts: BTreeSet<&String>| texts.into_iter().cloned().collect();
    Summary {
        images: distinct(live().flat_map(|facts| &facts.images).collect()),
        external_urls: distinct(live().flat_map(|facts| &facts.urls).collect()),
        is_app_of_apps: comparison.resources.iter().any(|resource| resource.key.kind.is_application()).then_some(true),
        ..before
    }
}

pub(crate) fn health(app: &mut Application, Health { code, message }: Health, now: Timestamp) {
    let health = app.status_mut().health.get_or_insert_default();
    if health.status.as_ref() != Some(&code) || health.last_transition_time.is_none() {
        health.last_transition_time = Some(time::recorded(now));
    }
    health.status = Some(code);
    health.message = Some(shorten(message)).filter(|message| !message.is_empty());
}

pub(crate) fn unknown_health() -> Health {
    Health { code: HealthCode::Unknown, message: String::new() }
}

pub(crate) fn conditions(app: &mut Application, mut notices: Vec<Notice>, now: Timestamp) {
    notices.sort();
    notices.dedup();
    let before = std::mem::take(&mut app.status_mut().conditions);
    let of_a_type = notices.chunk_by(|left, right| left.kind == right.kind);
    let conditions = of_a_type.flat_map(bounded).map(|Notice { kind, message }| {
        let unchanged = before.iter().find(|condition| condition.r#type == kind && condition.message == message);
        unchanged.cloned().unwrap_or_else(|| Condition {
            r#type: kind,
            message,
            last_transition_time: Some(time::recorded(now)),
            ..Condition::default()
        })
    });
    app.status_mut().conditions = conditions.collect();
}

fn bounded(notices: &[Notice]) -> Vec<Notice> {
    let (shown, rest) = notices.split_at(notices.len().min(MAX_CONDITIONS_OF_A_TYPE));
    let count =
        rest.first().map(|first| Notice::new(first.kind.clone(), format!("and {} more like these", rest.len())));
    shown.iter().cloned().chain(count).collect()
}
