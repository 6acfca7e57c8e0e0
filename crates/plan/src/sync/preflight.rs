//! What must hold before a sync writes anything.

use std::collections::HashSet;

use headway_model::ObjectType;
use headway_model::application::{Application, SyncOperation};

use super::schedule;
use crate::comparison::{Comparison, Presence};
use crate::hook::Hook;
use crate::namespace;
use crate::options::SyncOptions;
use crate::policy::Placement;
use crate::target::Target;
use crate::work::namespace_key;

/// Why this sync may not run. Retrying cannot change these; an edit to the project or the spec can.
pub(crate) fn refusals(
    app: &Application,
    sync: &SyncOperation,
    comparison: &Comparison,
    placement: &Placement,
) -> Vec<String> {
    let options = SyncOptions::parse(sync.options());
    let mut refusals = placement.sync_refusals(app.spec.sources(), sync);
    for resource in schedule::selected(comparison, sync) {
        let Some(target) = &resource.target else { continue };
        let key = &resource.key;
        if let Some(refusal) = refusal_of(target, placement) {
            refusals.push(refusal);
        } else if let Some(other) = resource.also_declared_by.as_ref().filter(|_| options.fail_on_shared) {
            refusals.push(format!("{key} is also declared by the Application {other}, and FailOnSharedResource is on"));
        }
    }
    refusals.extend(schedule::hooks(comparison, sync).filter_map(|(hook, _)| refusal_of(hook, placement)));
    if let Some(name) = namespace::to_write(app, comparison, options) {
        refusals.extend(placement.check_object(&namespace_key(name)).err().map(|refusal| refusal.to_string()));
    }
    refusals
}

/// The objects and hooks whose kind the cluster does not serve and no CRD of this sync defines.
pub(crate) fn missing_kinds<'a>(comparison: &'a Comparison, sync: &SyncOperation) -> Vec<&'a Target> {
    let objects = schedule::selected(comparison, sync).into_iter().filter_map(|it| Some((it.target.as_ref()?, it)));
    let declared: Vec<_> = objects.chain(schedule::hooks(comparison, sync)).collect();
    let definitions = declared.iter().filter_map(|(target, _)| target.defines.as_deref());
    let defined: HashSet<ObjectType> = definitions
        .flat_map(|defined| {
            defined.versions.iter().map(|version| ObjectType { kind: defined.kind.clone(), version: version.clone() })
        })
        .collect();
    let unserved = declared.into_iter().filter(|(_, resource)| resource.live == Presence::KindNotServed);
    unserved.map(|(target, _)| &**target).filter(|target| !defined.contains(target.object_type())).collect()
}

pub(crate) fn describe_missing_kind(target: &Target) -> String {
    let (object_type, name) = (target.object_type(), target.generate_name().unwrap_or_else(|| target.key.name.clone()));
    format!("the cluster does not serve {object_type}, the kind of {name}; install its CRD, or correct `apiVersion`")
}

/// Why an object or a hook may not be written.
pub(crate) fn refusal_of(target: &Target, placement: &Placement) -> Option<String> {
    let (key, origin) = (&target.key, &target.manifest.origin);
    if key.name.is_empty() && (target.directives.hook == Hook::No || target.generate_name().is_none()) {
        Some(format!("the {} in {origin} has no name; only a hook may use `generateName`", key.kind))
    } else if target.lacks_namespace {
        Some(format!("{key} has no namespace; set one in {origin}, or set `destination.namespace`"))
    } else {
        placement.check_object(key).err().map(|refusal| refusal.to_string())
    }
}
