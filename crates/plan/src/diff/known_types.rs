//! Fields of custom resources that an operator reads into Kubernetes' own types, and writes back in their spelling.

use headway_model::parse_duration;
use headway_model::settings::KnownTypeField;
use serde_json::Value;

use super::quantity::Quantity;
use super::scalar::is_zero;

/// Fields that are quantities, or mappings of them.
const QUANTITIES: [&str; 9] =
    ["capacity", "default", "defaultRequest", "divisor", "hard", "limits", "overhead", "requests", "sizeLimit"];
/// Fields for which Go cannot tell empty from absent. For others it can: `emptyDir: {}`, `privileged: false`.
#[rustfmt::skip]
const OMITTED_IF_EMPTY: [&str; 18] = [
    "annotations", "hostIPC", "hostNetwork", "hostPID", "initialDelaySeconds", "labels", "limits", "medium",
    "metadata", "nodeSelector", "readOnly", "requests", "resources", "stdin", "stdinOnce", "subPath", "tty", "value",
];

#[derive(Clone, Copy, PartialEq)]
enum Spelling {
    Struct,
    Quantity,
    Duration,
}

/// Spells the field in `desired` as `live` does, wherever both mean the same.
pub fn respell(known: &KnownTypeField, desired: &mut Value, live: &Value) {
    let spelling = match known.r#type.as_str() {
        "core/Quantity" | "core/v1/ResourceList" => Spelling::Quantity,
        "meta/v1/Duration" => Spelling::Duration,
        _ => Spelling::Struct,
    };
    descend(&known.field.split('.').collect::<Vec<_>>(), desired, live, spelling);
}

fn descend(path: &[&str], desired: &mut Value, live: &Value, spelling: Spelling) {
    match (desired, live, path) {
        (Value::Array(wanted), Value::Array(current), _) => {
            wanted.iter_mut().zip(current).for_each(|(wanted, current)| descend(path, wanted, current, spelling));
        }
        (desired, _, [name, rest @ ..]) => {
            desired.get_mut(name).into_iter().for_each(|wanted| descend(rest, wanted, &live[name], spelling));
        }
        (Value::Object(wanted), Value::Object(current), []) => {
            wanted.retain(|name, value| current.contains_key(name) || !is_omitted(name, value));
            for (name, value) in current {
                let spelling = if QUANTITIES.contains(&name.as_str()) { Spelling::Quantity } else { spelling };
                match wanted.get_mut(name) {
                    Some(declared) => descend(&[], declared, value, spelling),
                    None if is_omitted(name, value) => drop(wanted.insert(name.clone(), value.clone())),
                    None => {}
                }
            }
        }
        (desired, _, []) if means_the_same(desired, live, spelling) => desired.clone_from(live),
        _ => {}
    }
}

fn is_omitted(name: &str, value: &Value) -> bool {
    match value {
        Value::Null => true,
        Value::Array(list) => list.is_empty(),
        _ if name == "divisor" => value == "0",
        _ if !OMITTED_IF_EMPTY.contains(&name) => false,
        Value::Object(fields) => fields.iter().all(|(name, value)| is_omitted(name, value)),
        scalar => is_zero(scalar),
    }
}

fn means_the_same(desired: &Value, live: &Value, spelling: Spelling) -> bool {
    let duration = |value: &Value| parse_duration(value.as_str()?);
    match spelling {
        Spelling::Struct => false,
        Spelling::Quantity => Quantity::read(desired).is_some_and(|wanted| Quantity::read(live) == Some(wanted)),
        Spelling::Duration => duration(desired).is_some_and(|wanted| duration(live) == Some(wanted)),
    }
}
