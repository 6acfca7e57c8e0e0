//! A selection of the fields of one version of an object.

use std::collections::BTreeMap;

use serde_json::Value;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Fields {
    pub(super) extent: Extent,
    /// By name, or by position in the list as it was before anything was taken out.
    below: BTreeMap<String, Fields>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Extent {
    /// Only what is below.
    #[default]
    Parts,
    /// The value, but not whether there is one.
    Value,
    Whole,
}

static NO_FIELDS: Fields = Fields { extent: Extent::Parts, below: BTreeMap::new() };

impl Fields {
    pub fn is_empty(&self) -> bool {
        self.extent == Extent::Parts && self.below.is_empty()
    }

    /// Adds what a JSON pointer would remove from `object` once the fields selected so far are gone. So the
    /// positions in a list close up, as they do when a JSON patch removes one item after another.
    pub fn add_pointer(&mut self, pointer: &str, object: &Value) {
        if let Some(path) = self.resolve(pointer, object) {
            self.add(&path, Extent::Whole);
        }
    }

    fn resolve(&self, pointer: &str, object: &Value) -> Option<Vec<String>> {
        let (mut path, mut value, mut selected) = (Vec::new(), object, self);
        for token in pointer.strip_prefix('/')?.split('/') {
            let mut step = token.replace("~1", "/").replace("~0", "~");
            value = match value {
                Value::Array(list) => {
                    let mut left = list.iter().enumerate().filter(|(index, _)| !selected.item(*index).is_whole());
                    let (index, item) = match step.strip_prefix('-') {
                        Some(from_end) => left.nth_back(from_end.parse::<usize>().ok()?.checked_sub(1)?)?,
                        None => left.nth(step.parse().ok()?)?,
                    };
                    step = index.to_string();
                    item
                }
                other => other.get(&step)?,
            };
            selected = selected.field(&step);
            path.push(step);
        }
        Some(path)
    }

    pub(super) fn add(&mut self, path: &[String], extent: Extent) {
        let end = path.iter().fold(self, |fields, step| fields.below.entry(step.clone()).or_default());
        end.extent = end.extent.max(extent);
    }

    pub(super) fn field(&self, name: &str) -> &Self {
        self.below.get(name).unwrap_or(&NO_FIELDS)
    }

    pub(super) fn item(&self, index: usize) -> &Self {
        if self.below.is_empty() { &NO_FIELDS } else { self.field(&index.to_string()) }
    }

    pub(super) fn is_whole(&self) -> bool {
        self.extent == Extent::Whole
    }

    /// Whether nothing would be left of `value` but the mappings and lists that held these fields.
    pub(super) fn covers(&self, value: &Value) -> bool {
        match value {
            _ if self.is_whole() => true,
            _ if self.below.is_empty() => false,
            Value::Object(fields) => fields.iter().all(|(name, value)| self.field(name).covers(value)),
            Value::Array(list) => list.iter().enumerate().all(|(index, item)| self.item(index).covers(item)),
            _ => false,
        }
    }

    /// A copy of `value` without these fields. Where only a field's value is selected, null takes its place.
    pub fn removed_from(&self, value: &Value) -> Value {
        let rest = |fields: &Self, value| (!fields.is_whole()).then(|| fields.removed_from(value));
        match value {
            _ if self.extent != Extent::Parts => Value::Null,
            _ if self.below.is_empty() => value.clone(),
            Value::Object(fields) => {
                fields.iter().filter_map(|(name, value)| Some((name.clone(), rest(self.field(name), value)?))).collect()
            }
            Value::Array(list) => {
                list.iter().enumerate().filter_map(|(index, item)| rest(self.item(index), item)).collect()
            }
            scalar => scalar.clone(),
        }
    }
}
