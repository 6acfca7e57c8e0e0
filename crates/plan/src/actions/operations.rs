//! What an action's script returned, as requests to make.

use serde_json::{Map, Value};

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Operation {
    /// A JSON merge patch for the object that the action ran on. Its `status` belongs to the status subresource,
    /// where the kind has one.
    Patch(Value),
    /// A new object, which the project has yet to permit.
    Create(Value),
}

/// A script returns the changed object, or a list of `{operation, resource}`.
pub fn operations(object: &Value, returned: &Value) -> Result<Vec<Operation>, String> {
    let operation = |item: &Value| match (item["operation"].as_str(), &item["resource"]) {
        (Some("patch"), changed) => patch(object, changed),
        (Some("create"), new) if new["apiVersion"].is_string() && new["kind"].is_string() => {
            Ok(Operation::Create(new.clone()))
        }
        (Some("create"), _) => Err("a resource to create needs an apiVersion and a kind".to_owned()),
        _ => Err(format!("the operation {} is neither \"create\" nor \"patch\"", item["operation"])),
    };
    match returned {
        Value::Object(_) => Ok(vec![patch(object, returned)?]),
        Value::Array(items) => items.iter().map(operation).collect(),
        _ => Err("it must return the object, or a list of operations".to_owned()),
    }
}

fn patch(object: &Value, changed: &Value) -> Result<Operation, String> {
    let identity = ["/kind", "/metadata/namespace", "/metadata/name"];
    if identity.iter().any(|field| object.pointer(field) != changed.pointer(field)) {
        return Err("it may patch only the object that it runs on".to_owned());
    }
    Ok(Operation::Patch(difference(object, &restored(object, changed)).unwrap_or_else(|| Map::new().into())))
}

/// Puts back what Lua cannot express: that an empty table is a map, a null, and an integer beyond 2^53.
fn restored(old: &Value, new: &Value) -> Value {
    match (old, new) {
        (Value::Object(_), Value::Array(items)) if items.is_empty() => Map::new().into(),
        (Value::Number(before), Value::Number(after)) if before.as_f64() == after.as_f64() => old.clone(),
        (Value::Object(before), Value::Object(fields)) => {
            let nulls = before.iter().filter(|(_, value)| value.is_null()).map(|(name, _)| (name.clone(), Value::Null));
            nulls.chain(fields.iter().map(|(name, field)| (name.clone(), restored(&old[name], field)))).collect()
        }
        (Value::Array(_), Value::Array(items)) => {
            items.iter().enumerate().map(|(index, item)| restored(&old[index], item)).collect()
        }
        _ => new.clone(),
    }
}

fn difference(old: &Value, new: &Value) -> Option<Value> {
    let (Value::Object(before), Value::Object(after)) = (old, new) else { return (old != new).then(|| new.clone()) };
    let removed = before.keys().filter(|name| !after.contains_key(*name)).map(|name| (name.clone(), Value::Null));
    let changed = after.iter().filter_map(|(name, field)| Some((name.clone(), difference(&old[name], field)?)));
    let patch: Map<_, _> = removed.chain(changed).collect();
    (!patch.is_empty()).then(|| patch.into())
}
