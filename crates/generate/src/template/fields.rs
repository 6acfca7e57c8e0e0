//! Leaves an Application with the fields that it will have once it is stored. Any other would look like a change to
//! make, every time.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use headway_model::crds;
use serde_json::{Value, json};

static SCHEMA: LazyLock<Value> = LazyLock::new(|| {
    let definitions = crds::definitions();
    let application = definitions.iter().find(|it| it["spec"]["names"]["kind"] == "Application");
    let spec = application.map(|it| &it["spec"]["versions"][0]["schema"]["openAPIV3Schema"]["properties"]["spec"]);
    let metadata = json!({"name": {}, "namespace": {}, "labels": {}, "annotations": {}, "finalizers": {}});
    json!({"properties": {"apiVersion": {}, "kind": {}, "metadata": {"properties": metadata}, "spec": spec}})
});

/// For the parts of a set that the API server has not checked.
pub(super) fn drop_unknown(application: &mut Value, field: &str, warnings: &mut BTreeSet<String>) {
    retain(application, &SCHEMA, "", &mut |path, value, is_known| {
        if !is_known {
            warnings.insert(format!("{field}: an Application has no field `{path}`; correct or remove it"));
        }
        is_known && !value.is_null()
    });
}

/// Argo CD writes no empty string or list, but a plugin can tell those from absent parameters.
pub(super) fn drop_empty(application: &mut Value) {
    retain(application, &SCHEMA, "", &mut |path, value, _| {
        path.contains("plugin.parameters.") || !(*value == "" || value.as_array().is_some_and(Vec::is_empty))
    });
}

/// Asks about each field of each struct, and leaves maps and free-form objects alone.
fn retain(value: &mut Value, schema: &Value, path: &str, keeps: &mut impl FnMut(&str, &Value, bool) -> bool) {
    match (value, schema["properties"].as_object()) {
        (Value::Array(items), _) => items.iter_mut().for_each(|item| retain(item, &schema["items"], path, keeps)),
        (Value::Object(object), Some(fields)) => object.retain(|key, value| {
            let path = if path.is_empty() { key.clone() } else { format!("{path}.{key}") };
            retain(value, fields.get(key).unwrap_or(&Value::Null), &path, keeps);
            keeps(&path, value, fields.contains_key(key))
        }),
        _ => {}
    }
}
