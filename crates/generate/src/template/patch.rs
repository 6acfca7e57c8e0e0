//! `templatePatch`: a strategic merge patch, in which only the finalizers are a list that merges.

use headway_model::yaml;
use serde_json::{Map, Value};

pub(super) fn apply(application: &mut Value, text: &str) -> Result<(), String> {
    let read = yaml::from_str(text).map_err(|error| format!("once filled in, it is not YAML: {error}"))?;
    let mut patch = match read {
        Value::Null => return Ok(()),
        patch @ Value::Object(_) => patch,
        _ => return Err("once filled in, it is not an object; begin it with `spec:` or `metadata:`".to_owned()),
    };
    if let Some(Value::Array(added)) = patch.pointer_mut("/metadata/finalizers") {
        for finalizer in application["metadata"]["finalizers"].as_array().into_iter().flatten() {
            if !added.contains(finalizer) {
                added.push(finalizer.clone());
            }
        }
    }
    merge(application, patch)
}

fn merge(target: &mut Value, patch: Value) -> Result<(), String> {
    let Value::Object(mut patch) = patch else {
        *target = patch;
        return Ok(());
    };
    let mut merged = match (patch.remove("$patch"), target.take()) {
        (None, Value::Object(object)) => object,
        (None, _) => Map::new(),
        (Some(directive), _) if directive == "replace" => Map::new(),
        (Some(directive), _) if directive == "delete" => {
            *target = Map::new().into();
            return Ok(());
        }
        (Some(directive), _) => return Err(format!("`$patch: {directive}` is not known; use `replace` or `delete`")),
    };
    let (removals, patch): (Vec<_>, Vec<_>) = patch.into_iter().partition(|(key, _)| key.starts_with(REMOVE));
    for (key, value) in patch {
        match value {
            Value::Null => _ = merged.remove(&key),
            value => merge(merged.entry(key).or_insert(Value::Null), value)?,
        }
    }
    for (key, unwanted) in removals {
        if let Some(Value::Array(items)) = merged.get_mut(key.trim_start_matches(REMOVE)) {
            items.retain(|item| unwanted.as_array().is_none_or(|unwanted| !unwanted.contains(item)));
        }
    }
    *target = merged.into();
    Ok(())
}

const REMOVE: &str = "$deleteFromPrimitiveList/";
