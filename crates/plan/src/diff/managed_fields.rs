//! Recovers what a manager wrote from `metadata.managedFields`.

use std::borrow::Cow;
use std::collections::{BTreeSet, HashMap};

use headway_model::names::annotation::LAST_APPLIED;
use headway_model::names::{APPLY_FIELD_MANAGER, ARGO_CD_REPLACE_FIELD_MANAGER};
use serde_json::{Value, json};

use super::fields::{Extent, Fields};
use super::{Object, items};

/// The part of `live` that `manager` owns through a server-side apply, or `None` if it has made none.
///
/// It stands in for the last-applied configuration, but holds the values that the server stored: after
/// defaulting and webhooks.
pub fn applied_fields(live: &Value, manager: &str) -> Option<Value> {
    fields_of(live, &[manager], "Apply")
}

/// The same for what it created, patched or replaced. That includes the defaults that the server filled in.
pub fn updated_fields(live: &Value, manager: &str) -> Option<Value> {
    fields_of(live, &[manager], "Update")
}

/// What we and Argo CD have written under `Replace=true`. A field that we have not changed is still Argo CD's.
pub(crate) fn replaced_fields(live: &Value) -> Option<Value> {
    fields_of(live, &[APPLY_FIELD_MANAGER, ARGO_CD_REPLACE_FIELD_MANAGER], "Update")
}

fn fields_of(live: &Value, managers: &[&str], operation: &str) -> Option<Value> {
    let is_own = |entry: &&Value| {
        let is_main_resource = entry["subresource"].as_str().is_none_or(str::is_empty);
        managers.iter().any(|manager| entry["manager"] == *manager)
            && entry["operation"] == operation
            && is_main_resource
    };
    let entries = items(&live["metadata"]["managedFields"]);
    let mut sets = entries.iter().filter(is_own).map(|entry| &entry["fieldsV1"]);
    let mut owned = Cow::Borrowed(sets.next()?);
    sets.for_each(|set| unite(owned.to_mut(), set));
    let others = entries.iter().filter(|entry| !is_own(entry)).filter_map(|entry| entry["fieldsV1"].as_object());
    Some(project_object(live.as_object()?, owned.as_object()?, &others.collect::<Vec<_>>()))
}

pub(crate) fn unite(into: &mut Value, fields: &Value) {
    if let (Some(into), Some(fields)) = (into.as_object_mut(), fields.as_object()) {
        fields.iter().for_each(|(name, below)| unite(into.entry(name).or_insert_with(|| json!({})), below));
    }
}

/// Selects the values that these managers own.
pub fn select_fields_of(managers: &[&str], live: &Value, selection: &mut Fields) {
    let entries = items(&live["metadata"]["managedFields"]);
    let sets: Vec<_> = entries.iter().filter_map(|entry| entry["fieldsV1"].as_object()).collect();
    let theirs = entries.iter().filter(|entry| managers.iter().any(|manager| entry["manager"] == *manager));
    for owned in theirs.filter_map(|entry| entry["fieldsV1"].as_object()) {
        select(live, owned, &sets, &mut Vec::new(), selection);
    }
}

/// `sets` are those of all managers at the same place.
fn select(live: &Value, owned: &Object, sets: &[&Object], path: &mut Vec<String>, selection: &mut Fields) {
    let members: Vec<(String, &str, &Value)> = match live {
        // A set with no members may also be what is left to the manager that once made a mapping or a list.
        Value::Object(_) | Value::Array(_) if owned.is_empty() => {
            let has_content = live.as_object().map_or(!items(live).is_empty(), |fields| !fields.is_empty());
            let is_metadata = path.first().is_none_or(|name| name == "metadata");
            if has_content && !is_metadata && sets.iter().all(|set| set.is_empty()) {
                selection.add(path, Extent::Value);
            }
            return;
        }
        Value::Object(fields) => {
            let named = owned.keys().filter_map(|member| Some((member.strip_prefix("f:")?, member.as_str())));
            named.filter_map(|(name, member)| Some((name.to_owned(), member, fields.get(name)?))).collect()
        }
        Value::Array(list) => {
            let members = ListMembers::of(owned);
            let item = |(index, item)| Some((usize::to_string(&index), members.find(index, item)?.0, item));
            list.iter().enumerate().filter_map(item).collect()
        }
        _ => return selection.add(path, Extent::Value),
    };
    for (step, member, value) in members {
        let Some(owned) = owned.get(member).and_then(Value::as_object) else { continue };
        let sets: Vec<_> = sets.iter().filter_map(|set| set.get(member)?.as_object()).collect();
        path.push(step);
        select(value, owned, &sets, path, selection);
        path.pop();
    }
}

/// Drops the managed fields that nothing here reads. They are often half of an object.
pub fn trim_managed_fields(object: &mut Value) {
    let has_last_applied = object["metadata"]["annotations"][LAST_APPLIED].is_string();
    let Some(Value::Array(entries)) = object.pointer_mut("/metadata/managedFields") else { return };
    let is_ours = |entry: &Value| entry["manager"] == APPLY_FIELD_MANAGER;
    let sets = entries.iter_mut().filter_map(|entry| entry.get_mut("fieldsV1")?.as_object_mut());
    sets.for_each(|set| drop(set.remove("f:status")));
    entries.retain(|entry| is_ours(entry) || entry["fieldsV1"].as_object().is_some_and(|set| !set.is_empty()));
    // What we applied client-side is in the annotation. Our set then only tells where another manager's fields end.
    let goes_beyond_metadata = |entry: &Value| {
        entry["fieldsV1"].as_object().is_some_and(|set| set.keys().any(|member| member != "f:metadata"))
    };
    if has_last_applied && !entries.iter().any(|entry| !is_ours(entry) && goes_beyond_metadata(entry)) {
        let updates = entries.iter_mut().filter(|entry| is_ours(entry) && entry["operation"] != "Apply");
        updates.filter_map(Value::as_object_mut).for_each(|entry| drop(entry.remove("fieldsV1")));
    }
}

/// `others` are the field sets that other managers have at the same place.
fn project(live: &Value, owned: &Object, others: &[&Object]) -> Value {
    // A set with no members means either an atomic value or one that was applied empty. Only the second can
    // have parts that others own.
    if owned.is_empty() && others.iter().all(|set| set.is_empty()) {
        return live.clone();
    }
    match live {
        Value::Object(live) => project_object(live, owned, others),
        Value::Array(live) => project_list(live, owned, others),
        scalar => scalar.clone(),
    }
}

fn project_member(live: &Value, member: &str, owned: &Object, others: &[&Object]) -> Option<Value> {
    let others: Vec<_> = others.iter().filter_map(|set| set.get(member)?.as_object()).collect();
    Some(project(live, owned.get(member)?.as_object()?, &others))
}

fn project_object(live: &Object, owned: &Object, others: &[&Object]) -> Value {
    let field = |member: &String| {
        let name = member.strip_prefix("f:")?;
        Some((name.to_owned(), project_member(live.get(name)?, member, owned, others)?))
    };
    Value::Object(owned.keys().filter_map(field).collect())
}

fn project_list(live: &[Value], owned: &Object, others: &[&Object]) -> Value {
    let members = ListMembers::of(owned);
    let item = |(index, item): (usize, &Value)| {
        let (member, key) = members.find(index, item)?;
        let mut projected = project_member(item, member, owned, others)?;
        // An item is nothing without its key, whoever owns those fields.
        if let Value::Object(fields) = &mut projected {
            fields.extend(key);
        }
        Some(projected)
    };
    live.iter().enumerate().filter_map(item).collect()
}

/// The members of a list's field set, by what selects their item.
#[derive(Default)]
struct ListMembers<'a> {
    by_index: HashMap<usize, &'a str>,
    by_value: HashMap<Value, &'a str>,
    by_key: HashMap<Object, &'a str>,
    key_names: BTreeSet<String>,
}

impl<'a> ListMembers<'a> {
    fn of(set: &'a Object) -> Self {
        let mut members = Self::default();
        for member in set.keys().map(String::as_str) {
            match member.split_once(':') {
                Some(("i", index)) => members.by_index.extend(index.parse().map(|index| (index, member))),
                Some(("v", json)) => members.by_value.extend(serde_json::from_str(json).map(|value| (value, member))),
                Some(("k", json)) => members.by_key.extend(serde_json::from_str(json).map(|key| (key, member))),
                _ => {}
            }
        }
        members.key_names = members.by_key.keys().flat_map(Object::keys).cloned().collect();
        members
    }

    /// The member that selects this item, and the item's key fields.
    fn find(&self, index: usize, item: &Value) -> Option<(&'a str, Object)> {
        let fields = item.as_object().into_iter().flatten().filter(|(name, _)| self.key_names.contains(*name));
        let key: Object = fields.map(|(name, value)| (name.clone(), value.clone())).collect();
        let member = self.by_key.get(&key).or_else(|| self.by_value.get(item)).or_else(|| self.by_index.get(&index));
        Some((member?, key))
    }
}
