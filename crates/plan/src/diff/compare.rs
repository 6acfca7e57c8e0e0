//! Says whether an apply would change an object, as far as that can be known without the server.

use serde_json::Value;

use super::content::comparable;
use super::go_types::is_server_key;
use super::identity::identify;
use super::merge::merge;
use super::schema::{Place, Schema, Type};
use super::{Object, items, scalar};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verdict {
    Same,
    /// Git has moved, and the object has not followed.
    Different,
    /// Something differs that the server might default, drop or normalise away. A dry run tells.
    Doubtful,
}

use Verdict::{Different, Doubtful, Same};

impl Verdict {
    /// The verdict on a whole, from those on its parts.
    fn of_all(parts: impl IntoIterator<Item = Verdict>) -> Verdict {
        let mut whole = Same;
        for part in parts {
            match part {
                Different => return Different,
                Doubtful => whole = Doubtful,
                Same => {}
            }
        }
        whole
    }

    fn different_if(is_evident: bool) -> Verdict {
        if is_evident { Different } else { Doubtful }
    }

    fn same_if(is_certain: bool) -> Verdict {
        if is_certain { Same } else { Doubtful }
    }

    fn at_most_doubtful(self) -> Verdict {
        Self::same_if(self == Same)
    }
}

/// Whether applying `desired` would change `live`, apart from status, server-owned metadata and the
/// last-applied annotation.
///
/// Where live differs although Git has not moved, the verdict is `Doubtful`: an edit by hand and a mutating
/// webhook look alike from here, and applying again would never settle the second.
pub fn compare(original: Option<&Value>, desired: &Value, live: &Value, schema: &Schema) -> Verdict {
    let before = original.map(comparable).unwrap_or_default();
    let current = comparable(live);
    let merged = match merge(&before, &comparable(desired), &current, schema.root()) {
        Ok(merged) if desired.is_object() => merged,
        _ => return Doubtful,
    };
    let verdict = judge(&before, &merged, &current, schema.root());
    // Another API version may spell the same state differently.
    let is_converted = live.get("apiVersion").is_some_and(|version| *version != desired["apiVersion"]);
    if original.is_none() || is_converted { verdict.at_most_doubtful() } else { verdict }
}

/// Whether the server, given `merged`, certainly stores `live`.
pub(super) fn is_equivalent(merged: &Value, live: &Value, place: Place) -> bool {
    judge(&Value::Null, merged, live, place) == Same
}

/// Null stands for a version that has nothing at this place.
fn judge(original: &Value, merged: &Value, live: &Value, place: Place) -> Verdict {
    let verdict = match (merged, live) {
        (Value::Null, Value::Null) => Same,
        (Value::Object(merged), Value::Object(live)) => judge_object(original, merged, live, place),
        (Value::Object(merged), Value::Null) if matches!(place.value_type(), Type::Map(_)) => {
            judge_object(original, merged, &Object::new(), place)
        }
        (Value::Array(merged), Value::Array(live)) if place.is_merged_list() => {
            judge_merged_list(items(original), merged, live, place)
        }
        (Value::Array(merged), Value::Array(live)) => judge_replaced_list(items(original), merged, live, place),
        (Value::Null, _) => Verdict::same_if(is_as_good_as_absent(live, place)),
        (_, Value::Null) => Verdict::same_if(is_empty(merged) && is_as_good_as_absent(merged, place)),
        _ => match scalar::compare(merged, live, place.value_type()) {
            // The server may replace a zero with a default.
            Different => Verdict::different_if(original != merged && !scalar::is_zero(merged)),
            verdict => verdict,
        },
    };
    if place.rules().is_rewritten { verdict.at_most_doubtful() } else { verdict }
}

fn is_empty(value: &Value) -> bool {
    match value {
        Value::Array(list) => list.is_empty(),
        Value::Object(fields) => fields.is_empty(),
        _ => scalar::is_zero(value),
    }
}

fn is_as_good_as_absent(value: &Value, place: Place) -> bool {
    match (value, place.value_type(), &place.rules().default) {
        (_, _, Some(default)) => is_equivalent(default, value, place),
        (Value::Array(_), Type::List(_), _) | (Value::Object(_), Type::Map(_), _) => is_empty(value),
        _ => false,
    }
}

fn judge_object(original: &Value, merged: &Object, live: &Object, place: Place) -> Verdict {
    let is_map = matches!(place.value_type(), Type::Map(_));
    let names = merged.keys().chain(live.keys().filter(|name| !merged.contains_key(*name)));
    Verdict::of_all(names.map(|name| {
        let field = place.field(name);
        let is_text_entry = is_map && matches!(field.value_type(), Type::Text | Type::Bytes);
        let verdict = match (merged.get(name), live.get(name)) {
            (Some(wanted), Some(current)) => judge(&original[name], wanted, current, field),
            (Some(added), None) if is_text_entry => {
                Verdict::different_if(added.is_string() && original[name] != *added)
            }
            // Some kinds fill empty labels and selectors from their Pod template.
            (None, Some(_)) if is_text_entry => Verdict::different_if(original[name].is_string() && !merged.is_empty()),
            // Outside typed structs, a null can be stored.
            (Some(Value::Null), None) | (None, Some(Value::Null)) => {
                Verdict::same_if(place.is_strategic() && matches!(place.value_type(), Type::Struct(_)))
            }
            (wanted, current) => {
                judge(&original[name], wanted.unwrap_or(&Value::Null), current.unwrap_or(&Value::Null), field)
            }
        };
        if is_map && is_server_key(name) { verdict.at_most_doubtful() } else { verdict }
    }))
}

fn judge_merged_list(original: &[Value], merged: &[Value], live: &[Value], place: Place) -> Verdict {
    let [original, merged, live] = identify([original, merged, live], place);
    let wanted = merged.iter().map(|(id, wanted)| match live.get(id) {
        Some(current) => judge(original.get(id).unwrap_or(&Value::Null), wanted, current, place.item()),
        None => Verdict::different_if(!original.contains(id)),
    });
    let removed = live.ids.iter().filter(|id| !merged.contains(id));
    let removed = removed.map(|id| Verdict::different_if(original.contains(id)));
    Verdict::of_all(wanted.chain(removed).chain([Verdict::same_if(merged.ids == live.ids)]))
}

fn judge_replaced_list(original: &[Value], merged: &[Value], live: &[Value], place: Place) -> Verdict {
    if merged.len() != live.len() {
        // The server may fill an empty list, or extend one, which shows in a live list longer than the original.
        return Verdict::different_if(original.len() == live.len() && !merged.is_empty());
    }
    Verdict::of_all(merged.iter().zip(live).enumerate().map(|(index, (wanted, current))| {
        judge(original.get(index).unwrap_or(&Value::Null), wanted, current, place.item())
    }))
}
