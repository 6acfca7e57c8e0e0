//! One set of parameters, which makes one Application.

use std::collections::BTreeMap;

use serde_json::{Map, Value};

type Path = &'static [&'static str];

#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Parameters {
    pub values: Map<String, Value>,
    /// Where Argo CD has a map of strings, in which a Go template finds an empty string under a missing key.
    pub string_maps: Vec<Path>,
    /// What they stand for, such as a folder or a cluster. For messages.
    pub origin: String,
}

impl Parameters {
    pub fn new(origin: impl Into<String>, values: Map<String, Value>) -> Self {
        Self { values, string_maps: Vec::new(), origin: origin.into() }
    }

    pub fn set(&mut self, key: impl Into<String>, value: impl Into<Value>) {
        self.values.insert(key.into(), value.into());
    }

    /// A generator's `values` take the place of any parameter of that name.
    pub fn set_values(&mut self, values: Map<String, Value>, go_template: bool) {
        if !go_template {
            self.values.extend(values.into_iter().map(|(key, value)| (format!("values.{key}"), value)));
        } else if !values.is_empty() {
            self.set("values", values);
            self.string_maps.push(&["values"]);
        }
    }

    /// Objects are merged, and anything else is replaced.
    pub fn override_with(&mut self, other: &Self) {
        merge(&mut self.values, &other.values);
        self.string_maps.extend(&other.string_maps);
    }
}

fn merge(base: &mut Map<String, Value>, overrides: &Map<String, Value>) {
    for (key, value) in overrides {
        match (base.get_mut(key), value) {
            (Some(Value::Object(base)), Value::Object(overrides)) => merge(base, overrides),
            _ => _ = base.insert(key.clone(), value.clone()),
        }
    }
}

/// Each leaf as text, under a key such as `a.b.0`.
pub(crate) fn flatten(object: &Map<String, Value>) -> BTreeMap<String, String> {
    fn add(flat: &mut BTreeMap<String, String>, path: String, value: &Value) {
        match value {
            Value::Object(object) => object.iter().for_each(|(key, it)| add(flat, format!("{path}.{key}"), it)),
            Value::Array(items) => (0..).zip(items).for_each(|(index, it)| add(flat, format!("{path}.{index}"), it)),
            leaf => _ = flat.insert(path, go_text(leaf)),
        }
    }
    let mut flat = BTreeMap::new();
    object.iter().for_each(|(key, value)| add(&mut flat, key.clone(), value));
    flat
}

/// As Go prints decoded JSON, which is what existing Applications were made with: a million is `1e+06`.
pub(crate) fn go_text(value: &Value) -> String {
    match value {
        Value::Null => "<nil>".to_owned(),
        Value::Bool(value) => value.to_string(),
        Value::String(text) => text.clone(),
        Value::Number(number) => {
            let number = number.as_f64().unwrap_or_default();
            let scientific = format!("{number:e}");
            match scientific.split_once('e').and_then(|(digits, power)| Some((digits, power.parse::<i32>().ok()?))) {
                Some((digits, power)) if !(-4..6).contains(&power) => format!("{digits}e{power:+03}"),
                _ => number.to_string(),
            }
        }
        Value::Array(items) => format!("[{}]", items.iter().map(go_text).collect::<Vec<_>>().join(" ")),
        Value::Object(object) => {
            let entries: Vec<_> = object.iter().map(|(key, value)| format!("{key}:{}", go_text(value))).collect();
            format!("map[{}]", entries.join(" "))
        }
    }
}

/// The objects of a YAML or JSON list.
pub(crate) fn objects(items: Vec<Value>) -> Result<Vec<Map<String, Value>>, String> {
    let object = |(index, item)| match item {
        Value::Object(object) => Ok(object),
        Value::Null => Ok(Map::new()),
        _ => Err(format!("item {index} is not an object; write each item as keys and values")),
    };
    (1..).zip(items).map(object).collect()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn leaves_are_flattened_as_go_prints_them() {
        let value =
            json!({"a": {"b": [1, 0.5, true, null]}, "big": 1_234_567, "fits": 999_999, "small": 0.00001, "no": {}});
        let flat: Vec<_> = flatten(value.as_object().unwrap()).into_iter().map(|(k, v)| format!("{k}={v}")).collect();
        let expected =
            ["a.b.0=1", "a.b.1=0.5", "a.b.2=true", "a.b.3=<nil>", "big=1.234567e+06", "fits=999999", "small=1e-05"];
        assert_eq!(flat, expected);
    }
}
