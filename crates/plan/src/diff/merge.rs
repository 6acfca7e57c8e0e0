//! Works out what an apply makes of an object, before the server defaults and normalises it.

use std::collections::HashSet;

use serde_json::Value;

use super::identity::identify;
use super::scalar::same_number;
use super::schema::{Place, Strategy, Type};
use super::{Object, PatchError, Problem, items};

/// Null stands for a version that has nothing at this place.
pub(super) fn merge(original: &Value, desired: &Value, live: &Value, place: Place) -> Result<Value, PatchError> {
    match (desired, &place.rules().strategy) {
        (Value::Object(desired), Strategy::Default) => merge_object(original, desired, live, place).map(Value::from),
        (Value::Array(desired), Strategy::Set) => merge_set(items(original), desired, items(live), place),
        (Value::Array(desired), Strategy::Keyed { .. }) => merge_list(items(original), desired, items(live), place),
        _ if same_number(desired, live) => Ok(live.clone()),
        _ => Ok(desired.clone()),
    }
}

fn merge_object(original: &Value, desired: &Object, live: &Value, place: Place) -> Result<Object, PatchError> {
    let mut merged = Object::new();
    for (name, wanted) in desired {
        let value = if place.is_strategic() && is_directive(name) {
            Err(PatchError::new(Problem::Directive))
        } else if wanted.is_null() {
            // A JSON merge deletes only when the null is new, so an operator may fill the field afterwards.
            let is_spent = !place.is_strategic() && original.get(name).is_some_and(Value::is_null);
            Ok(live.get(name).filter(|current| is_spent || current.is_null()).cloned())
        } else {
            merge(&original[name], wanted, &live[name], place.field(name)).map(Some)
        };
        merged.extend(value.map_err(|error| error.in_field(name))?.map(|value| (name.clone(), value)));
    }
    if place.rules().retains_keys && desired.values().any(|value| !value.is_null()) {
        return Ok(merged);
    }
    for (name, current) in live.as_object().into_iter().flatten().filter(|(name, _)| !desired.contains_key(*name)) {
        let kept = match original.get(name) {
            Some(withdrawn) => left_by_others(withdrawn, current, place.field(name))?,
            None => Some(current.clone()),
        };
        merged.extend(kept.map(|value| (name.clone(), value)));
    }
    Ok(merged)
}

/// What stays of a field that left Git. A struct goes whole, because the rest of it is mostly defaults.
fn left_by_others(original: &Value, live: &Value, place: Place) -> Result<Option<Value>, PatchError> {
    let nothing = match place.value_type() {
        Type::Map(_) => Value::Object(Object::new()),
        Type::List(_) if place.is_merged_list() => Value::Array(Vec::new()),
        _ => return Ok(None),
    };
    let rest = merge(original, &nothing, live, place)?;
    Ok((rest != nothing).then_some(rest))
}

fn is_directive(name: &str) -> bool {
    let directive = name.split_once('/').map_or(name, |(directive, _)| directive);
    matches!(directive, "$patch" | "$retainKeys" | "$setElementOrder" | "$deleteFromPrimitiveList")
}

fn merge_set(original: &[Value], desired: &[Value], live: &[Value], place: Place) -> Result<Value, PatchError> {
    let distinct = |list: &[Value]| {
        let mut seen = HashSet::new();
        list.iter().filter(|item| seen.insert(*item)).cloned().collect::<Vec<_>>()
    };
    let current = distinct(live);
    let merged = merge_list(original, &distinct(desired), &current, place)?;
    // The server drops repetitions only from a list that is patched.
    Ok(if items(&merged) == current { live.into() } else { merged })
}

fn merge_list(original: &[Value], desired: &[Value], live: &[Value], place: Place) -> Result<Value, PatchError> {
    let [original, desired, live] = identify([original, desired, live], place);
    // Repeating a declared item overrides it, as with an environment variable, so that is drift.
    let is_foreign = |id| !desired.contains_namesake(id) && !original.contains_namesake(id);
    let mut foreign = live.iter().enumerate().filter(|(_, (id, _))| is_foreign(*id)).peekable();
    let mut merged = Vec::new();
    for (index, (id, wanted)) in desired.iter().enumerate() {
        // The items of others stay ahead of the declared items that they were ahead of.
        if let Some(position) = live.position(id) {
            while let Some((_, (_, item))) = foreign.next_if(|(other, _)| *other < position) {
                merged.push(item.clone());
            }
        }
        let [before, current] = [&original, &live].map(|version| version.get(id).unwrap_or(&Value::Null));
        let item = merge_item(before, wanted, current, place);
        merged.push(item.map_err(|error| error.in_item(index))?);
    }
    merged.extend(foreign.map(|(_, (_, item))| item.clone()));
    Ok(merged.into())
}

fn merge_item(original: &Value, desired: &Value, live: &Value, list: Place) -> Result<Value, PatchError> {
    match desired {
        _ if list.rules().strategy == Strategy::Set => Ok(desired.clone()),
        Value::Object(desired) => merge_object(original, desired, live, list.item()).map(Value::from),
        // The server reads a null item as an empty one.
        Value::Null => merge_object(original, &Object::new(), live, list.item()).map(Value::from),
        _ => Err(PatchError::new(Problem::NotAMapping)),
    }
}
