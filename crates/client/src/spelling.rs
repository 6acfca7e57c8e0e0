//! Finds the fields of a spec that no CRD knows. A misspelt `targetRevision` would otherwise deploy HEAD.

use anyhow::{Result, ensure};
use serde_json::Value;

use crate::fields::Fields;

pub fn check(kind: &str, spec: &Value) -> Result<()> {
    let definitions = headway_model::crds::definitions();
    let definition = definitions.iter().find(|it| it.text("spec.names.kind") == kind).unwrap_or(&Value::Null);
    let paths = unknown("spec", spec, definition.at("spec.versions")[0].at("schema.openAPIV3Schema.properties.spec"));
    ensure!(paths.is_empty(), "an {kind} has no field `{}`; check its spelling and its place", paths.join("` or `"));
    Ok(())
}

fn unknown(path: &str, value: &Value, schema: &Value) -> Vec<String> {
    match value {
        Value::Object(fields) if schema.has("properties") => {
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

#[test]
fn values_may_have_any_keys_and_sources_may_not() {
    let spec = serde_json::json!({"sources": [{"path": "a", "pth": "b", "helm": {"valuesObject": {"any": 1}}}]});
    assert!(check("Application", &spec).unwrap_err().to_string().contains("no field `spec.sources[0].pth`;"));
    assert!(check("AppProject", &serde_json::json!({"sourceRepos": ["*"]})).is_ok());
}
