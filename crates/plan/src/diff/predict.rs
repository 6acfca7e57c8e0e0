//! The object that a diff shows beside the live one.

use headway_model::names::annotation::LAST_APPLIED;
use serde_json::Value;

use super::Schema;
use super::content::{SERVER_METADATA, comparable};
use super::merge::merge;
use crate::target::set_metadata;

/// A manifest from which no patch can be made stands for itself.
pub fn predict(original: Option<&Value>, desired: &Value, live: &Value, schema: &Schema) -> Value {
    let merged = merge(&original.map(comparable).unwrap_or_default(), &comparable(desired), live, schema.root());
    with_record_of(live, merged.unwrap_or_else(|_| desired.clone()))
}

/// Gives `object` what the server and kubectl keep about `live`, so that none of it shows as a difference.
pub fn with_record_of(live: &Value, mut object: Value) -> Value {
    let copy = |into: Option<&mut Value>, from: &Value, name: &str| {
        let Some(Value::Object(into)) = into else { return };
        match from.get(name) {
            Some(value) => into.insert(name.to_owned(), value.clone()),
            None => into.remove(name),
        };
    };
    copy(Some(&mut object), live, "status");
    SERVER_METADATA.iter().for_each(|name| copy(object.get_mut("metadata"), &live["metadata"], name));
    let recorded = live["metadata"]["annotations"][LAST_APPLIED].as_str().map(str::to_owned);
    set_metadata(&mut object, "annotations", LAST_APPLIED, recorded);
    object
}
