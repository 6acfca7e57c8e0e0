//! Compares two answers of the server only where a manifest has, or had, something to say.

use std::collections::HashSet;

use serde_json::Value;

use super::content::comparable;
use super::identity::identify;
use super::items;
use super::schema::{Place, Schema, Strategy};

/// Whether a write that would turn `live` into `would_be` changes nothing that `original` or `desired` mention.
/// Any other change is the work of a mutating webhook.
pub fn same_where_declared([original, desired]: [&Value; 2], [live, would_be]: [&Value; 2], schema: &Schema) -> bool {
    let [original, desired, live, would_be] = [original, desired, live, would_be].map(comparable);
    is_same([&original, &desired], [&live, &would_be], schema.root())
}

fn is_same(declared: [&Value; 2], [live, would_be]: [&Value; 2], place: Place) -> bool {
    let rules = place.rules();
    let is_object = |value: &Value| value.is_object() || value.is_null();
    if live == would_be {
        true
    } else if place.is_merged_list() {
        let [original, desired, live, would_be] =
            identify([declared[0], declared[1], live, would_be].map(items), place);
        let ids: HashSet<_> = original.ids.iter().chain(&desired.ids).collect();
        let [before, after] = [&live, &would_be].map(|list| list.ids.iter().filter(|id| ids.contains(id)));
        before.eq(after)
            && ids.iter().all(|id| {
                let [original, desired, live, would_be] =
                    [&original, &desired, &live, &would_be].map(|list| list.get(id).unwrap_or(&Value::Null));
                is_same([original, desired], [live, would_be], place.item())
            })
    } else if is_object(live) && is_object(would_be) && rules.strategy == Strategy::Default && !rules.retains_keys {
        let names: HashSet<_> =
            declared.iter().filter_map(|version| version.as_object()).flat_map(|it| it.keys()).collect();
        // An empty mapping or a null says only that the field is there, or is not.
        (live.is_null() == would_be.is_null() || !names.is_empty())
            && names.into_iter().all(|name| {
                is_same(declared.map(|version| &version[name]), [&live[name], &would_be[name]], place.field(name))
            })
    } else {
        false
    }
}
