//! Differences between two Applications that call for no write: ignored fields, and spellings of "not set".
//!
//! The recursion is bounded by the depth to which JSON is parsed.

use std::collections::BTreeSet;

use serde_json::{Map, Value};

/// Being there means something for these, even when they are empty or false.
const SWITCHES: [&str; 3] = ["automated", "enabled", "plugin"];
/// The users' own keys and values.
const OPAQUE: [&str; 6] = ["valuesObject", "labels", "annotations", "commonLabels", "commonAnnotations", "map"];

pub(super) fn remove(object: &mut Value, pointer: &str) {
    let Some((parent, last)) = pointer.rsplit_once('/') else { return };
    match object.pointer_mut(parent) {
        Some(Value::Object(fields)) => drop(fields.remove(&last.replace("~1", "/").replace("~0", "~"))),
        Some(Value::Array(items)) => {
            if let Some(index) = last.parse().ok().filter(|index| *index < items.len()) {
                items.remove(index);
            }
        }
        _ => {}
    }
}

/// `live`, with the changes that lead from its heeded part to that of `wanted`. Null stands for an absent value.
pub(super) fn merge(live: &Value, wanted: &Value, heeded_live: &Value, heeded_wanted: &Value) -> Value {
    match (live, wanted) {
        _ if heeded_live == heeded_wanted => live.clone(),
        _ if live == heeded_live && wanted == heeded_wanted => wanted.clone(),
        (Value::Object(_) | Value::Null, Value::Object(_) | Value::Null) => {
            let keys: BTreeSet<&String> =
                [live, wanted].into_iter().filter_map(Value::as_object).flat_map(Map::keys).collect();
            let field = |key: &String| merge(&live[key], &wanted[key], &heeded_live[key], &heeded_wanted[key]);
            let fields = keys.into_iter().map(|key| (key.clone(), field(key))).filter(|(_, value)| !value.is_null());
            let fields: Map<_, _> = fields.collect();
            if fields.is_empty() && wanted.is_null() { Value::Null } else { fields.into() }
        }
        (Value::Array(_) | Value::Null, Value::Array(_) | Value::Null) => {
            let lists = [live, wanted, heeded_live, heeded_wanted];
            merge_lists(lists.map(|list| list.as_array().map_or(&[][..], Vec::as_slice))).into()
        }
        _ => wanted.clone(),
    }
}

fn merge_lists([live, wanted, heeded_live, heeded_wanted]: [&[Value]; 4]) -> Vec<Value> {
    let has_same_items = live.len() == heeded_live.len() && wanted.len() == heeded_wanted.len();
    if !has_same_items {
        // Whole items are ignored, such as one Helm parameter.
        let are_whole = heeded_live.iter().all(|item| live.contains(item));
        let ignored = live.iter().filter(|item| !heeded_live.contains(item));
        return if are_whole { heeded_wanted.iter().chain(ignored).cloned().collect() } else { wanted.to_vec() };
    }
    // An ignored field must not pass to another item that has taken the place.
    let is_same = |left: &Value, right: &Value| ["repoURL", "chart", "name"].iter().all(|key| left[key] == right[key]);
    let mut present = live.iter().zip(heeded_live);
    let item = |(wanted, heeded_wanted): (&Value, &Value)| match present.next() {
        Some((live, heeded_live)) if is_same(heeded_live, heeded_wanted) => {
            merge(live, wanted, heeded_live, heeded_wanted)
        }
        _ => wanted.clone(),
    };
    wanted.iter().zip(heeded_wanted).map(item).collect()
}

/// Argo CD leaves out what is empty, so what it wrote may differ from the template in spelling alone.
pub(super) fn mean_the_same(left: &Value, right: &Value) -> bool {
    without_empties(left) == without_empties(right)
}

pub(crate) fn without_empties(value: &Value) -> Value {
    let field = |(key, value): (&String, &Value)| {
        let value = if OPAQUE.contains(&key.as_str()) { value.clone() } else { without_empties(value) };
        let is_empty = match &value {
            Value::Null => true,
            _ if SWITCHES.contains(&key.as_str()) => false,
            Value::Bool(flag) => !flag,
            Value::String(text) => text.is_empty() || (key == "project" && text == "default"),
            Value::Array(items) => items.is_empty(),
            Value::Object(fields) => fields.is_empty(),
            Value::Number(_) => false,
        };
        (!is_empty).then(|| (key.clone(), value))
    };
    match value {
        Value::Object(fields) => fields.iter().filter_map(field).collect::<Map<_, _>>().into(),
        Value::Array(items) => items.iter().map(without_empties).collect(),
        _ => value.clone(),
    }
}
