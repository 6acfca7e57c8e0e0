//! The destination namespace, which `CreateNamespace=true` creates and `managedNamespaceMetadata` labels.
//!
//! It is not tracked, so it is never pruned or deleted, and several Applications may share it.

use std::collections::BTreeMap;

use headway_model::ObjectKey;
use headway_model::application::{Application, NamespaceMetadata, OperationState, ResultCode};
use headway_model::names::{APPLY_FIELD_MANAGER, annotation};
use serde_json::{Value, json};

use crate::comparison::{Comparison, Presence};
use crate::diff;
use crate::options::SyncOptions;
use crate::work::namespace_key;
use crate::write::Write;

/// The metadata that a sync with these options puts on the namespace.
fn managed(app: &Application, options: SyncOptions) -> Option<&NamespaceMetadata> {
    let has_one = options.create_namespace && !app.spec.destination.namespace().is_empty();
    app.spec.sync_policy.as_ref()?.managed_namespace_metadata.as_ref().filter(|_| has_one)
}

fn managed_by_spec(app: &Application) -> Option<&NamespaceMetadata> {
    managed(app, SyncOptions::parse(app.spec.sync_options()))
}

/// Whether this object is the namespace and the spec manages it. It is then no leftover, whatever its marks.
pub(crate) fn is_managed(app: &Application, key: &ObjectKey) -> bool {
    key.kind.is_namespace() && key.name == app.spec.destination.namespace() && managed_by_spec(app).is_some()
}

/// A manifest of the namespace takes the place of both settings.
fn is_declared(app: &Application, comparison: &Comparison) -> bool {
    let resource = comparison.find(&namespace_key(app.spec.destination.namespace()));
    resource.is_some_and(|resource| resource.target.is_some())
}

/// The namespace, if a sync has to write it before anything else.
pub(crate) fn to_write<'a>(app: &'a Application, comparison: &Comparison, options: SyncOptions) -> Option<&'a str> {
    let is_absent = matches!(comparison.namespace, Some(Presence::Absent | Presence::Unknown(_)));
    let is_due = (options.create_namespace && is_absent) || managed(app, options).is_some();
    (is_due && !is_declared(app, comparison)).then(|| app.spec.destination.namespace())
}

/// Server-side apply leaves the labels of others, and removes ours when they leave the spec.
pub fn write(app: &Application) -> Write {
    let metadata = app.spec.sync_policy.as_ref().and_then(|policy| policy.managed_namespace_metadata.as_ref());
    let namespace = |metadata: Value| json!({"apiVersion": "v1", "kind": "Namespace", "metadata": metadata});
    let name = app.spec.destination.namespace();
    match metadata.map(entries) {
        None => Write::Create(namespace(json!({"name": name}))),
        Some([labels, annotations]) => {
            let object = namespace(json!({"name": name, "labels": labels, "annotations": annotations}));
            Write::ServerSideApply { object, adopt_from: Vec::new() }
        }
    }
}

/// Labels and annotations. Argo CD adds an annotation of its own, and a namespace that it wrote must look the same.
fn entries(metadata: &NamespaceMetadata) -> [BTreeMap<String, String>; 2] {
    let [labels, mut annotations] =
        [&metadata.labels, &metadata.annotations].map(|map| map.clone().unwrap_or_default());
    annotations.insert(annotation::SYNC_OPTIONS.to_owned(), "ServerSideApply=true".to_owned());
    [labels, annotations]
}

/// Notes in the result of a sync that begins which metadata it applies.
pub(crate) fn record(app: &Application, state: &mut OperationState) {
    let options = SyncOptions::parse(state.operation.sync.iter().flat_map(|sync| sync.options()));
    state.sync_result.get_or_insert_default().managed_namespace_metadata = managed(app, options).cloned();
}

/// Whether that sync was one with the metadata that the spec has now.
pub(crate) fn is_recorded(app: &Application, state: &OperationState) -> bool {
    let recorded = state.sync_result.as_ref().and_then(|result| result.managed_namespace_metadata.as_ref());
    managed_by_spec(app).is_none_or(|wanted| recorded.map(entries) == Some(entries(wanted)))
}

/// Whether the namespace has yet to get the spec's metadata, which makes the Application OutOfSync.
///
/// What happens to it after a sync has applied them does not count: two Applications that share it would fight.
/// `live` is only called where the last sync does not settle the matter.
pub fn is_outdated(app: &Application, comparison: &Comparison, live: impl FnOnce() -> Option<Value>) -> bool {
    let Some(wanted) = managed_by_spec(app).filter(|_| !is_declared(app, comparison)) else { return false };
    let key = namespace_key(app.spec.destination.namespace());
    let was_applied = app.operation_state().is_some_and(|state| {
        let mut results = state.sync_result.iter().flat_map(|result| &result.resources);
        is_recorded(app, state)
            && state.operation.sync.as_ref().is_some_and(|sync| !sync.is_dry_run())
            && results.any(|result| result.status == Some(ResultCode::Synced) && result.key() == key)
    });
    let has_them = |live: Value| {
        let applied = diff::applied_fields(&live, APPLY_FIELD_MANAGER).unwrap_or_default();
        let read = |map: &str| serde_json::from_value(applied["metadata"][map].clone()).unwrap_or_default();
        entries(&NamespaceMetadata {
            labels: read("labels"),
            annotations: read("annotations"),
            ..NamespaceMetadata::default()
        }) == entries(wanted)
    };
    !was_applied && !matches!(comparison.namespace, Some(Presence::Unknown(_))) && !live().is_some_and(has_them)
}
