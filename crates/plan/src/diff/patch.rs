//! Writes the patch that turns the live object into the merged one.

use std::collections::HashSet;

use serde_json::{Value, json};

use super::compare::is_equivalent;
use super::content::patchable;
use super::identity::{identify, merge_key};
use super::merge::merge;
use super::schema::{Place, Schema, Strategy};
use super::{Object, PatchError, Problem, items};

/// The patch that applies `desired`: a strategic merge patch if [`Schema::is_strategic`], else a JSON merge
/// patch. Fields that left `original` are removed, and those that only others set are kept.
///
/// It holds only what differs from `live`, which must be current and in the API version of `desired`.
pub fn patch(original: Option<&Value>, desired: &Value, live: &Value, schema: &Schema) -> Result<Value, PatchError> {
    if !desired.is_object() {
        return Err(PatchError::new(Problem::NotAMapping));
    }
    let live = patchable(live);
    let merged = merge(&original.map(patchable).unwrap_or_default(), &patchable(desired), &live, schema.root())?;
    let changes = match (&merged, &live) {
        (Value::Object(merged), Value::Object(live)) => object_changes(merged, live, schema.root(), Scope::Root),
        _ => Err(PatchError::new(Problem::NotAMapping)),
    };
    changes.map(Value::from)
}

/// The root and its metadata hold what the server owns, so they cannot be replaced whole.
#[derive(Clone, Copy, PartialEq)]
enum Scope {
    Root,
    Metadata,
    Inner,
}

/// An error means that no patch of single fields gives `merged`. The nearest enclosing value that can be
/// replaced whole then is.
fn object_changes(merged: &Object, live: &Object, place: Place, scope: Scope) -> Result<Object, PatchError> {
    let removed = live.keys().filter(|name| !merged.contains_key(*name));
    let mut changes: Object = removed.map(|name| (name.clone(), Value::Null)).collect();
    for (name, wanted) in merged.iter().filter(|(name, wanted)| live.get(*name) != Some(wanted)) {
        let field = place.field(name);
        let field_changes = match (wanted, live.get(name), &field.rules().strategy) {
            (Value::Object(wanted), Some(Value::Object(current)), Strategy::Default) => {
                let scope = if scope == Scope::Root && name == "metadata" { Scope::Metadata } else { Scope::Inner };
                nested_changes(wanted, current, field, scope).map(|changes| single(name, changes))
            }
            (Value::Array(wanted), Some(Value::Array(current)), Strategy::Set) => {
                Ok(set_changes(name, wanted, current))
            }
            (_, Some(current @ Value::Array(_)), Strategy::Keyed { key, .. }) if wanted.is_array() => {
                if is_equivalent(wanted, current, field) {
                    continue;
                }
                KeyedList { name, key, place: field, merged: items(wanted), live: items(current) }.changes(scope)
            }
            _ => Ok(Object::from_iter([(name.clone(), wanted.clone())])),
        };
        changes.extend(field_changes.map_err(|error| error.in_field(name))?);
    }
    if place.rules().retains_keys && !changes.is_empty() && !merged.is_empty() {
        changes.insert("$retainKeys".to_owned(), merged.keys().cloned().collect());
    }
    Ok(changes)
}

fn nested_changes(merged: &Object, live: &Object, place: Place, scope: Scope) -> Result<Object, PatchError> {
    match object_changes(merged, live, place, scope) {
        Err(_) if scope == Scope::Inner => {
            let mut whole = merged.clone();
            whole.insert("$patch".to_owned(), "replace".into());
            Ok(whole)
        }
        changes => changes,
    }
}

fn single(name: &str, changes: Object) -> Object {
    (!changes.is_empty()).then(|| (name.to_owned(), changes.into())).into_iter().collect()
}

fn set_changes(name: &str, merged: &[Value], live: &[Value]) -> Object {
    let only_in = |these: &[Value], those: &[Value]| {
        let those: HashSet<_> = those.iter().collect();
        these.iter().filter(|item| !those.contains(item)).cloned().collect()
    };
    lists([
        (name.to_owned(), only_in(merged, live)),
        (format!("$deleteFromPrimitiveList/{name}"), only_in(live, merged)),
        (format!("$setElementOrder/{name}"), merged.to_vec()),
    ])
}

fn lists<const N: usize>(lists: [(String, Vec<Value>); N]) -> Object {
    lists.into_iter().filter(|(_, list)| !list.is_empty()).map(|(name, list)| (name, list.into())).collect()
}

struct KeyedList<'a> {
    name: &'a str,
    key: &'a str,
    place: Place<'a>,
    merged: &'a [Value],
    live: &'a [Value],
}

impl KeyedList<'_> {
    fn changes(&self, scope: Scope) -> Result<Object, PatchError> {
        if let Some(changes) = self.item_changes() {
            return Ok(changes);
        }
        // Even in a list that it replaces, the server wants a key in each item, and moves those that share one
        // together. The order of environment variables matters, so only the root puts up with that.
        let is_keyed = self.merged.iter().all(|item| !item[self.key].is_null());
        if !is_keyed || (scope == Scope::Inner && !self.repeats_are_adjacent()) {
            return Err(PatchError::new(Problem::NoMergeKey(self.key.to_owned())));
        }
        let whole = self.merged.iter().cloned().chain([json!({"$patch": "replace"})]);
        Ok(lists([(self.name.to_owned(), whole.collect())]))
    }

    /// `None` where the server could not match the items, or one of them has to be replaced whole.
    fn item_changes(&self) -> Option<Object> {
        if !self.has_distinct_keys(self.merged) || !self.has_distinct_keys(self.live) {
            return None;
        }
        let [merged, live] = identify([self.merged, self.live], self.place);
        let mut changes = Vec::new();
        for (id, wanted) in merged.iter() {
            let Some(current) = live.get(id) else {
                changes.push(wanted.clone());
                continue;
            };
            let item = object_changes(wanted.as_object()?, current.as_object()?, self.place.item(), Scope::Inner);
            let mut item = item.ok()?;
            if !item.is_empty() {
                item.insert(self.key.to_owned(), wanted[self.key].clone());
                changes.push(item.into());
            }
        }
        let removed = live.iter().filter(|(id, _)| !merged.contains(id));
        changes.extend(removed.map(|(_, item)| json!({self.key: item[self.key], "$patch": "delete"})));
        let order = self.merged.iter().map(|item| json!({self.key: item[self.key]})).collect();
        Some(lists([(self.name.to_owned(), changes), (format!("$setElementOrder/{}", self.name), order)]))
    }

    fn has_distinct_keys(&self, list: &[Value]) -> bool {
        let mut seen = HashSet::new();
        list.iter().all(|item| !item[self.key].is_null() && seen.insert(merge_key(item, self.place)))
    }

    fn repeats_are_adjacent(&self) -> bool {
        let mut runs: Vec<_> = self.merged.iter().map(|item| merge_key(item, self.place)).collect();
        runs.dedup();
        runs.iter().collect::<HashSet<_>>().len() == runs.len()
    }
}
