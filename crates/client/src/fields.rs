//! Reads and changes JSON by dotted paths. Objects stay untyped so that fields we do not know are kept.

use serde_json::{Map, Value};

pub trait Fields {
    fn at(&self, path: &str) -> &Value;
    /// Creates whatever is missing on the way.
    fn at_mut(&mut self, path: &str) -> &mut Value;

    /// For a request that we have put together, and so is not deep.
    fn without_nulls(self) -> Value;

    fn text(&self, path: &str) -> &str {
        self.at(path).as_str().unwrap_or_default()
    }

    fn flag(&self, path: &str) -> bool {
        self.at(path) == true
    }

    fn number(&self, path: &str) -> i64 {
        self.at(path).as_i64().unwrap_or_default()
    }

    fn has(&self, path: &str) -> bool {
        !self.at(path).is_null()
    }

    fn list(&self, path: &str) -> &[Value] {
        self.at(path).as_array().map(Vec::as_slice).unwrap_or_default()
    }

    fn texts(&self, path: &str) -> Vec<&str> {
        self.list(path).iter().filter_map(Value::as_str).collect()
    }

    fn set(&mut self, path: &str, value: impl Into<Value>) {
        *self.at_mut(path) = value.into();
    }

    fn set_some(&mut self, path: &str, value: Option<impl Into<Value>>) {
        if let Some(value) = value {
            self.set(path, value);
        }
    }

    fn unset(&mut self, path: &str) {
        let (parent, key) = path.rsplit_once('.').unwrap_or(("", path));
        if self.has(path)
            && let Value::Object(fields) = self.at_mut(parent)
        {
            fields.remove(key);
        }
    }

    /// Replaces the first item that `is_same` accepts, or else appends.
    fn put(&mut self, path: &str, item: impl Into<Value>, is_same: impl Fn(&Value) -> bool) {
        let mut items = self.list(path).to_vec();
        match items.iter_mut().find(|known| is_same(known)) {
            Some(known) => *known = item.into(),
            None => items.push(item.into()),
        }
        self.set(path, items);
    }

    /// Whether the list lacked the item.
    fn include(&mut self, path: &str, item: impl Into<Value>) -> bool {
        let item = item.into();
        let is_new = !self.list(path).contains(&item);
        self.put(path, item.clone(), |known| *known == item);
        is_new
    }

    /// Whether any item was removed.
    fn exclude(&mut self, path: &str, is_unwanted: impl Fn(&Value) -> bool) -> bool {
        let kept: Vec<_> = self.list(path).iter().filter(|item| !is_unwanted(item)).cloned().collect();
        let is_shorter = kept.len() < self.list(path).len();
        match (is_shorter, kept.is_empty()) {
            (false, _) => {}
            (true, true) => self.unset(path),
            (true, false) => self.set(path, kept),
        }
        is_shorter
    }
}

impl Fields for Value {
    fn without_nulls(self) -> Value {
        let Value::Object(fields) = self else { return self };
        fields.into_iter().filter(|(_, it)| !it.is_null()).map(|(key, it)| (key, it.without_nulls())).collect()
    }

    fn at(&self, path: &str) -> &Value {
        path.split_terminator('.').fold(self, |value, key| &value[key])
    }

    fn at_mut(&mut self, path: &str) -> &mut Value {
        path.split_terminator('.').fold(self, |value, key| {
            if !value.is_object() {
                *value = Map::new().into();
            }
            &mut value[key]
        })
    }
}

/// The first that is not empty.
pub fn either<'a>(first: &'a str, second: &'a str) -> &'a str {
    if first.is_empty() { second } else { first }
}

/// `namespace/name`
pub fn qualified_name(object: &Value) -> String {
    match object.text("metadata.namespace") {
        "" => object.text("metadata.name").to_owned(),
        namespace => format!("{namespace}/{}", object.text("metadata.name")),
    }
}
