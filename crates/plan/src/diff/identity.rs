//! Tells which items of several versions of a merged list are the same item.

use std::collections::{HashMap, HashSet};

use serde_json::Value;

use super::scalar::whole_number;
use super::schema::{Place, Strategy};

/// Unique within one list.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct ItemId {
    name: String,
    /// How many earlier items have that name.
    occurrence: usize,
}

/// The items of one version of a list.
pub(super) struct Identified<'a> {
    pub ids: Vec<ItemId>,
    values: &'a [Value],
    positions: HashMap<ItemId, usize>,
}

impl<'a> Identified<'a> {
    pub fn iter(&self) -> impl Iterator<Item = (&ItemId, &'a Value)> {
        self.ids.iter().zip(self.values)
    }

    pub fn position(&self, id: &ItemId) -> Option<usize> {
        self.positions.get(id).copied()
    }

    pub fn get(&self, id: &ItemId) -> Option<&'a Value> {
        self.values.get(self.position(id)?)
    }

    pub fn contains(&self, id: &ItemId) -> bool {
        self.positions.contains_key(id)
    }

    /// Whether this list has the item, or one that it repeats.
    pub fn contains_namesake(&self, id: &ItemId) -> bool {
        self.contains(&ItemId { name: id.name.clone(), occurrence: 0 })
    }
}

/// Items go by their merge key, as on the server. Where some version repeats a key, the items with that key
/// also go by their qualifiers, such as a port's protocol, and then by their order.
pub(super) fn identify<'a, const N: usize>(versions: [&'a [Value]; N], list: Place) -> [Identified<'a>; N] {
    let mut repeated = HashSet::new();
    for version in versions {
        let mut seen = HashSet::new();
        repeated.extend(version.iter().map(|item| merge_key(item, list)).filter(|key| !seen.insert(key.clone())));
    }
    versions.map(|values| {
        let mut occurrences = HashMap::new();
        let identify = |item| {
            let mut name = merge_key(item, list);
            if repeated.contains(&name) {
                name.push_str(&qualifiers(item, list));
            }
            let occurrence = *occurrences.entry(name.clone()).and_modify(|count| *count += 1).or_insert(0);
            ItemId { name, occurrence }
        };
        let ids: Vec<_> = values.iter().map(identify).collect();
        Identified { positions: ids.iter().cloned().zip(0..).collect(), ids, values }
    })
}

/// What the server matches an item by, as text.
pub(super) fn merge_key(item: &Value, list: Place) -> String {
    match &list.rules().strategy {
        Strategy::Keyed { key, .. } => spelling(&item[&**key]),
        _ => item.to_string(),
    }
}

fn qualifiers(item: &Value, list: Place) -> String {
    let Strategy::Keyed { qualifiers, .. } = &list.rules().strategy else { return String::new() };
    let qualifier = |name: &str| match (spelling(&item[name]), &list.item().field(name).rules().default) {
        (written, Some(default)) if written.is_empty() => spelling(default),
        (written, _) => written,
    };
    qualifiers.iter().flat_map(|name| ["\n".to_owned(), qualifier(name)]).collect()
}

/// The server reads null, absent and an empty string alike.
fn spelling(key: &Value) -> String {
    match key {
        Value::Null => String::new(),
        Value::String(text) if text.is_empty() => String::new(),
        _ => whole_number(key).map_or_else(|| key.to_string(), |number| number.to_string()),
    }
}
