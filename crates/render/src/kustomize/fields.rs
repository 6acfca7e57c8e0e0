//! Where a kustomization, or the config of a built-in plugin, names other files.
//!
//! Kustomize reads a kustomization as kubectl reads YAML, and then matches field names whatever their case.

use serde_json::Value;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Role {
    /// A file of manifests, or a folder with a kustomization.
    Resource,
    Component,
    /// Like a resource, or inline, and its manifests configure plugins.
    Plugin,
    File,
    /// `path` or `key=path`.
    KeyedFile,
    FileOrInline,
    /// Its path is passed on to helm, which splits it at commas.
    ValuesFile,
}

/// `*` stands for each item of a list.
pub(super) const IN_KUSTOMIZATION: &[(&str, Role)] = &[
    ("resources/*", Role::Resource),
    ("bases/*", Role::Resource),
    ("components/*", Role::Component),
    ("generators/*", Role::Plugin),
    ("transformers/*", Role::Plugin),
    ("validators/*", Role::Plugin),
    ("crds/*", Role::File),
    ("configurations/*", Role::File),
    ("openapi/path", Role::File),
    ("patches/*/path", Role::File),
    ("patchesJson6902/*/path", Role::File),
    ("patchesStrategicMerge/*", Role::FileOrInline),
    ("replacements/*/path", Role::File),
    ("configMapGenerator/*/files/*", Role::KeyedFile),
    ("configMapGenerator/*/envs/*", Role::File),
    ("configMapGenerator/*/env", Role::File),
    ("secretGenerator/*/files/*", Role::KeyedFile),
    ("secretGenerator/*/envs/*", Role::File),
    ("secretGenerator/*/env", Role::File),
    ("helmCharts/*/valuesFile", Role::File),
    ("helmCharts/*/additionalValuesFiles/*", Role::ValuesFile),
    ("helmChartInflationGenerator/*/values", Role::File),
];

/// No two kinds of built-in plugin give one of these names different meanings.
pub(super) const IN_CONFIG: &[(&str, Role)] = &[
    ("path", Role::File),
    ("paths/*", Role::FileOrInline),
    ("targetFilePath", Role::File),
    ("replacements/*/path", Role::File),
    ("files/*", Role::KeyedFile),
    ("envs/*", Role::File),
    ("env", Role::File),
    ("valuesFile", Role::File),
    ("additionalValuesFiles/*", Role::ValuesFile),
];

/// The fields with which a kustomization can make up or change any part of a manifest.
pub(super) const REWRITING: &[&str] = &[
    "patches",
    "patchesJson6902",
    "patchesStrategicMerge",
    "replacements",
    "vars",
    "labels",
    "components",
    "configurations",
    "transformers",
    "helmCharts",
    "helmChartInflationGenerator",
    "generators",
];

/// Every string at `route`, under each spelling of each name.
pub(super) fn strings_at<'a>(value: &'a mut Value, route: &str) -> Vec<&'a mut String> {
    let (step, rest) = route.split_once('/').unwrap_or((route, ""));
    match value {
        Value::String(text) if step.is_empty() && !text.is_empty() => vec![text],
        Value::Array(items) if step == "*" => items.iter_mut().flat_map(|item| strings_at(item, rest)).collect(),
        Value::Object(fields) => {
            let named = fields.iter_mut().filter(|(key, _)| is_spelling_of(key, step));
            named.flat_map(|(_, field)| strings_at(field, rest)).collect()
        }
        _ => Vec::new(),
    }
}

/// Null if it is not set. Of several spellings, the last wins.
pub(super) fn get<'a>(object: &'a Value, name: &str) -> &'a Value {
    let mut fields = object.as_object().into_iter().flatten();
    fields.rfind(|(key, field)| is_spelling_of(key, name) && !field.is_null()).map_or(&Value::Null, |(_, field)| field)
}

pub(super) fn text(object: &Value, name: &str) -> String {
    match get(object, name) {
        Value::Null => String::new(),
        Value::String(text) => text.clone(),
        other => other.to_string(),
    }
}

pub(super) fn list<'a>(object: &'a Value, name: &str) -> &'a [Value] {
    get(object, name).as_array().map_or(&[], Vec::as_slice)
}

/// Replaces the field under all of its spellings. Null removes it.
pub(super) fn set(object: &mut Value, name: &str, value: impl Into<Value>) {
    if let Some(fields) = object.as_object_mut() {
        fields.retain(|key, _| !is_spelling_of(key, name));
        fields.extend(Some((name.to_owned(), value.into())).filter(|(_, value)| !value.is_null()));
    }
}

fn is_spelling_of(key: &str, name: &str) -> bool {
    // Go also folds the long s and the Kelvin sign.
    let fold = |character: char| match character {
        '\u{17f}' => 's',
        '\u{212a}' => 'k',
        other => other.to_ascii_lowercase(),
    };
    key.chars().map(fold).eq(name.chars().map(fold))
}
