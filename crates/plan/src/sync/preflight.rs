//! What must hold before a sync writes anything.

use std::collections::HashSet;

use headway_model::ObjectType;
use headway_model::application::{Application, SyncOperation};
use headway_model::settings::Settings;

use super::schedule;
use crate::comparison::{Comparison, Presence, Resource};
use crate::options::SyncOptions;
use crate::policy::Placement;
use crate::support;
use crate::work::namespace_key;

/// Why this sync may not run. Retrying cannot change these; an edit to the project or the spec can.
pub(crate) fn refusals(
    app: &Application,
    sync: &SyncOperation,
    comparison: &Comparison,
    placement: &Placement,
    settings: &Settings,
) -> Vec<String> {
    let options = SyncOptions::parse(sync.options());
    let mut refusals = support::refusals(app, sync, &placement.policy.project, comparison, settings);
    refusals.extend(placement.sync_refusals(app.spec.sources(), sync));
    for resource in schedule::selected(comparison, sync) {
        let Some(target) = &resource.target else { continue };
        let (key, origin) = (&resource.key, &target.manifest.origin);
        if key.name.is_empty() {
            refusals.push(format!("the {} in {origin} has no name; only a hook may use `generateName`", key.kind));
        } else if target.lacks_namespace {
            refusals.push(format!("{key} has no namespace; set one in {origin}, or set `destination.namespace`"));
        } else if let Err(refusal) = placement.check_object(key) {
            refusals.push(refusal.to_string());
        } else if let Some(other) = resource.also_declared_by.as_ref().filter(|_| options.fail_on_shared) {
            refusals.push(format!("{key} is also declared by the Application {other}, and FailOnSharedResource is on"));
        }
    }
    if let Some(name) = namespace_to_create(app, comparison, options) {
        refusals.extend(placement.check_object(&namespace_key(name)).err().map(|refusal| refusal.to_string()));
    }
    refusals
}

pub(crate) fn namespace_to_create<'a>(
    app: &'a Application,
    comparison: &Comparison,
    options: SyncOptions,
) -> Option<&'a str> {
    let name = app.spec.destination.namespace();
    let is_declared = comparison.find(&namespace_key(name)).is_some_and(|resource| resource.target.is_some());
    let is_absent = matches!(comparison.namespace, Some(Presence::Absent | Presence::Unknown(_)));
    (options.create_namespace && is_absent && !is_declared).then_some(name)
}

/// The objects whose kind the cluster does not serve and no CRD of this sync defines.
pub(crate) fn missing_kinds<'a>(selected: &[&'a Resource]) -> Vec<&'a Resource> {
    let definitions = selected.iter().filter_map(|resource| resource.target.as_ref()?.defines.as_deref());
    let defined: HashSet<ObjectType> = definitions
        .flat_map(|defined| {
            defined.versions.iter().map(|version| ObjectType { kind: defined.kind.clone(), version: version.clone() })
        })
        .collect();
    let is_missing =
        |resource: &&Resource| resource.live == Presence::KindNotServed && !defined.contains(&resource.object_type());
    selected.iter().copied().filter(is_missing).collect()
}

pub(crate) fn describe_missing_kind(resource: &Resource) -> String {
    let (object_type, name) = (resource.object_type(), &resource.key.name);
    format!("the cluster does not serve {object_type}, the kind of {name}; install its CRD, or correct `apiVersion`")
}
