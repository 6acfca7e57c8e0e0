//! Separates what a manifest says from what the server keeps about an object.

use base64::Engine as _;
use base64::prelude::BASE64_STANDARD;
use headway_model::names::annotation::LAST_APPLIED;
use headway_model::{Digest, GroupKind};
use serde_json::Value;

use super::Object;

pub(super) const SERVER_METADATA: [&str; 8] = [
    "creationTimestamp",
    "deletionGracePeriodSeconds",
    "deletionTimestamp",
    "generation",
    "managedFields",
    "resourceVersion",
    "selfLink",
    "uid",
];

/// Prepares a desired object for comparing and applying.
pub fn normalize(kind: &GroupKind, manifest: &mut Value) {
    let Some(object) = manifest.as_object_mut() else { return };
    object.remove("status");
    if let Some(Value::Object(metadata)) = object.get_mut("metadata") {
        metadata.retain(|name, value| {
            let is_null_map = value.is_null() && matches!(name.as_str(), "annotations" | "labels");
            !is_null_map && !SERVER_METADATA.contains(&name.as_str())
        });
    }
    remove_last_applied(object);
    if kind.is_secret() {
        fold_string_data(object);
    }
}

/// The normalised configuration that a client-side apply recorded on the object.
pub fn last_applied(kind: &GroupKind, live: &Value) -> Option<Value> {
    let mut original = recorded_configuration(live)?;
    normalize(kind, &mut original);
    Some(original)
}

pub(super) fn recorded_configuration(object: &Value) -> Option<Value> {
    serde_json::from_str(object["metadata"]["annotations"][LAST_APPLIED].as_str()?).ok().filter(Value::is_object)
}

/// Whether two answers of the server differ only in what it keeps about the object.
pub fn same_content(left: &Value, right: &Value) -> bool {
    content(left) == content(right)
}

/// Equal for objects with the [`same_content`].
pub fn content_digest(live: &Value) -> Digest {
    let mut content = content(live);
    content.sort_all_objects();
    Digest::of(content.to_string())
}

fn content(object: &Value) -> Value {
    let mut content = writable(object);
    remove_last_applied(&mut content);
    content.into()
}

/// A copy without status and server-owned metadata, and without the type, which the items of a list lack.
fn writable(object: &Value) -> Object {
    let mut copy = copy_without(object, &["apiVersion", "kind", "metadata", "status"]);
    copy.insert("metadata".to_owned(), copy_without(&object["metadata"], &SERVER_METADATA).into());
    copy
}

/// A copy of what a patch can change.
pub(super) fn patchable(object: &Value) -> Value {
    let mut copy = writable(object);
    if let Some(Value::Object(metadata)) = copy.get_mut("metadata") {
        // The URL settles these, whatever namespace the manifest of a cluster-scoped object names.
        metadata.remove("name");
        metadata.remove("namespace");
    }
    copy.into()
}

/// A copy of what counts as a difference.
pub(super) fn comparable(object: &Value) -> Value {
    let mut copy = patchable(object);
    if let Some(copy) = copy.as_object_mut() {
        remove_last_applied(copy);
    }
    copy
}

fn copy_without(object: &Value, names: &[&str]) -> Object {
    let fields = object.as_object().into_iter().flatten();
    let kept = fields.filter(|(name, _)| !names.contains(&name.as_str()));
    kept.map(|(name, value)| (name.clone(), value.clone())).collect()
}

fn remove_last_applied(object: &mut Object) {
    let Some(Value::Object(metadata)) = object.get_mut("metadata") else { return };
    let Some(Value::Object(annotations)) = metadata.get_mut("annotations") else { return };
    annotations.remove(LAST_APPLIED);
    if annotations.is_empty() {
        metadata.remove("annotations");
    }
}

/// The server never returns `stringData`, so a key that left it could otherwise not be removed.
fn fold_string_data(secret: &mut Object) {
    if secret.get("data").is_some_and(|data| !data.is_object() && !data.is_null()) {
        return;
    }
    let mut folded = Object::new();
    let is_spent = match secret.get_mut("stringData") {
        Some(Value::Object(strings)) => {
            strings.retain(|key, value| {
                // The server reads a null here as an empty string.
                let Some(text) = value.as_str().or(value.is_null().then_some("")) else { return true };
                folded.insert(key.clone(), BASE64_STANDARD.encode(text).into());
                false
            });
            strings.is_empty()
        }
        other => other.is_some_and(|value| value.is_null()),
    };
    if is_spent {
        secret.remove("stringData");
    }
    match secret.get_mut("data") {
        Some(Value::Object(data)) => data.extend(folded),
        _ if folded.is_empty() => {}
        _ => drop(secret.insert("data".to_owned(), folded.into())),
    }
}
