//! Finds the fields of a spec that Headway has no name for.

use std::sync::LazyLock;

use serde_json::Value;

static DEFINITIONS: LazyLock<Vec<Value>> = LazyLock::new(super::definitions);

/// Their paths, such as `spec.sources[0].pth`.
pub fn unknown_fields(kind: &str, spec: &Value) -> Vec<String> {
    let definition = DEFINITIONS.iter().find(|it| it["spec"]["names"]["kind"] == kind).unwrap_or(&Value::Null);
    unknown("spec", spec, &definition["spec"]["versions"][0]["schema"]["openAPIV3Schema"]["properties"]["spec"])
}

fn unknown(path: &str, value: &Value, schema: &Value) -> Vec<String> {
    match value {
        Value::Object(fields) if schema["properties"].is_object() => {
            let of_field = |(key, field): (&String, &Value)| match &schema["properties"][key] {
                Value::Null => vec![format!("{path}.{key}")],
                schema => unknown(&format!("{path}.{key}"), field, schema),
            };
            fields.iter().flat_map(of_field).collect()
        }
        Value::Array(items) => {
            let of_item = |(index, item): (usize, &Value)| unknown(&format!("{path}[{index}]"), item, &schema["items"]);
            items.iter().enumerate().flat_map(of_item).collect()
        }
        _ => Vec::new(),
    }
}
