//! Recovers what a manager applied server-side from `metadata.managedFields`.

use std::collections::{BTreeSet, HashMap};

use serde_json::Value;

use super::{Object, items};

/// The part of `live` that `manager` owns through a server-side apply, or `None` if it has made none.
///
/// It stands in for the last-applied configuration, but holds the values that the server stored: after
/// defaulting and webhooks.
pub fn applied_fields(live: &Value, manager: &str) -> Option<Value> {
    let is_own = |entry: &&Value| {
        let is_main_resource = entry["subresource"].as_str().is_none_or(str::is_empty);
        entry["manager"] == manager && entry["operation"] == "Apply" && is_main_resource
    };
    let entries = items(&live["metadata"]["managedFields"]);
    let owned = entries.iter().find(is_own)?["fieldsV1"].as_object()?;
    let others = entries.iter().filter(|entry| !is_own(entry)).filter_map(|entry| entry["fieldsV1"].as_object());
    Some(project_object(live.as_object()?, owned, &others.collect::<Vec<_>>()))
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
