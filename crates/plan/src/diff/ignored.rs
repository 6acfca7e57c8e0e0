//! Ignores differences by giving the desired object the live values of the ignored fields.
//!
//! Applying the result changes none of those fields. So the one object serves the comparison, the dry run and a
//! sync that respects ignored differences, under either way of applying.

use std::collections::HashSet;

use serde_json::Value;

use super::fields::{Extent, Fields};
use super::identity::identify;
use super::schema::{Place, Schema, Type};
use super::{Object, items};

/// The ignored fields of each version. They differ, because a rule may select by value or by position.
#[derive(Clone, Debug, Default)]
pub struct Ignored {
    pub desired: Fields,
    pub live: Fields,
}

impl Ignored {
    pub fn is_empty(&self) -> bool {
        self.desired.is_empty() && self.live.is_empty()
    }

    pub fn keep_live(&self, desired: &Value, live: &Value, schema: &Schema) -> Value {
        let (wanted, current) =
            (Side { value: Some(desired), ignored: &self.desired }, Side { value: Some(live), ignored: &self.live });
        let mut kept = keep(wanted, current, schema.root()).unwrap_or_default();
        // No rule can make it another object.
        if let Value::Object(kept) = &mut kept {
            restore(kept, desired, &["apiVersion", "kind"]);
            if let Value::Object(metadata) = kept.entry("metadata").or_insert_with(|| Object::new().into()) {
                restore(metadata, &desired["metadata"], &["name", "namespace"]);
            }
        }
        kept
    }
}

fn restore(object: &mut Object, from: &Value, names: &[&str]) {
    object.extend(names.iter().filter_map(|name| Some(((*name).to_owned(), from.get(name)?.clone()))));
}

/// One version at one place.
#[derive(Clone, Copy)]
struct Side<'a> {
    value: Option<&'a Value>,
    ignored: &'a Fields,
}

impl<'a> Side<'a> {
    fn field(self, name: &str) -> Self {
        Self { value: self.value.and_then(|value| value.get(name)), ignored: self.ignored.field(name) }
    }

    fn item(self, index: usize) -> Self {
        Self { value: self.items().get(index), ignored: self.ignored.item(index) }
    }

    fn items(self) -> &'a [Value] {
        self.value.map_or(&[], items)
    }

    fn names(self) -> impl Iterator<Item = &'a String> {
        self.value.and_then(Value::as_object).into_iter().flat_map(Object::keys)
    }

    fn is_all_ignored(self) -> bool {
        self.value.is_some_and(|value| self.ignored.covers(value))
    }
}

/// None stands for no value.
fn keep(desired: Side, live: Side, place: Place) -> Option<Value> {
    let is_declared = desired.value.is_some_and(|value| !value.is_null());
    let is_ignored = desired.ignored.is_whole()
        || live.ignored.is_whole()
        || (is_declared && live.ignored.extent == Extent::Value)
        || (!is_declared && live.is_all_ignored())
        || (live.value.is_none() && desired.is_all_ignored());
    // A struct that is not declared is not made up of its ignored parts: it would be incomplete.
    let takes_entries = is_declared || matches!(place.value_type(), Type::Map(_)) || place.is_merged_list();
    let kept = match (desired.value.filter(|_| is_declared), live.value) {
        _ if is_ignored => return live.value.cloned(),
        _ if !takes_entries || (desired.ignored.is_empty() && live.ignored.is_empty()) => None,
        (None | Some(Value::Object(_)), Some(Value::Object(_))) => {
            let names = desired.names().chain(live.names().filter(|name| desired.field(name).value.is_none()));
            let field =
                |name: &String| Some((name.clone(), keep(desired.field(name), live.field(name), place.field(name))?));
            Some(names.filter_map(field).collect::<Object>())
                .filter(|kept| is_declared || !kept.is_empty())
                .map(Value::from)
        }
        (None | Some(Value::Array(_)), Some(Value::Array(_))) => {
            Some(keep_items(desired, live, place)).filter(|kept| is_declared || !kept.is_empty()).map(Value::from)
        }
        // What is new has no live values to keep.
        _ => None,
    };
    kept.or_else(|| desired.value.cloned())
}

fn keep_items(desired: Side, live: Side, place: Place) -> Vec<Value> {
    let partners = pair(desired, live, place);
    let paired: HashSet<usize> = partners.iter().flatten().copied().collect();
    let is_extra = |index: &usize| !paired.contains(index) && live.item(*index).ignored.is_whole();
    let mut extras = (0..live.items().len()).filter(is_extra).peekable();
    let mut kept = Vec::new();
    for (index, partner) in partners.into_iter().enumerate() {
        let wanted = desired.item(index);
        let Some(position) = partner else {
            kept.extend(wanted.value.filter(|_| !wanted.ignored.is_whole()).cloned());
            continue;
        };
        while let Some(extra) = extras.next_if(|extra| *extra < position) {
            kept.extend(live.item(extra).value.cloned());
        }
        kept.extend(keep(wanted, live.item(position), place.item()));
    }
    kept.extend(extras.filter_map(|extra| live.item(extra).value.cloned()));
    kept
}

/// For each desired item, the position of the live one that is the same item: by merge key, else by name, else by
/// order among the items that are not ignored altogether.
fn pair(desired: Side, live: Side, place: Place) -> Vec<Option<usize>> {
    if place.is_merged_list() {
        let [wanted, current] = identify([desired.items(), live.items()], place);
        return wanted.ids.iter().map(|id| current.position(id)).collect();
    }
    if let (Some(wanted), Some(current)) = (names_of(desired), names_of(live)) {
        let [wanted, current] = identify([&wanted, &current], place);
        return wanted.ids.iter().map(|id| current.position(id)).collect();
    }
    let mut positions = (0..live.items().len()).filter(|index| !live.item(*index).ignored.is_whole());
    let partner = |index| if desired.item(index).ignored.is_whole() { None } else { positions.next() };
    (0..desired.items().len()).map(partner).collect()
}

/// None unless every item has a name that is compared.
fn names_of(list: Side) -> Option<Vec<Value>> {
    let name = |index| {
        let name = list.item(index).field("name");
        name.value.filter(|value| value.is_string() && !name.ignored.is_whole()).cloned()
    };
    (0..list.items().len()).map(name).collect()
}
