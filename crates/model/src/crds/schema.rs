//! From the JSON Schema of a type to the structural schema that the API server takes.

use schemars::generate::SchemaSettings;
use schemars::{JsonSchema, Schema};
use serde_json::{Map, Value, json};

const KEEP_UNKNOWN: &str = "x-kubernetes-preserve-unknown-fields";
const INT_OR_STRING: &str = "x-kubernetes-int-or-string";

pub(super) fn of_resource<T: JsonSchema>() -> Value {
    let settings = SchemaSettings::draft2020_12().with(|settings| settings.inline_subschemas = true);
    let mut schema = structural(settings.into_generator().into_root_schema_for::<T>().as_value());
    // The API server has its own schema for this, and refuses another.
    schema["properties"]["metadata"] = json!({ "type": "object" });
    schema
}

/// For a list whose item type is also used where these fields are optional.
pub(crate) fn items_require_group_and_kind(list: &mut Schema) {
    if let Some(Value::Object(item)) = list.get_mut("items") {
        item.insert("required".to_owned(), json!(["group", "kind"]));
    }
}

fn structural(schema: &Value) -> Value {
    let mut out = shape(schema);
    for keyword in ["format", "enum", "x-kubernetes-map-type"] {
        if let Some(value) = schema.get(keyword) {
            out[keyword] = value.clone();
        }
    }
    if let Some(description) = schema["description"].as_str() {
        out["description"] = description.replace('\n', " ").into();
    }
    out
}

/// Nothing is nullable: the API server drops a null field, which then reads as absent.
fn shape(schema: &Value) -> Value {
    if let Some(present) = schema["anyOf"].as_array().and_then(|options| options.iter().find(|it| it["type"] != "null"))
    {
        return structural(present);
    }
    if schema[INT_OR_STRING] == true {
        return json!({ INT_OR_STRING: true, "anyOf": [{ "type": "integer" }, { "type": "string" }] });
    }
    let json_type = match &schema["type"] {
        Value::Array(types) => types.iter().filter_map(Value::as_str).find(|name| *name != "null"),
        other => other.as_str(),
    };
    match json_type {
        None => json!({ KEEP_UNKNOWN: true }),
        Some("array") => json!({ "type": "array", "items": structural(&schema["items"]) }),
        Some("object") => object(schema),
        Some(scalar) => json!({ "type": scalar }),
    }
}

fn object(schema: &Value) -> Value {
    let Some(fields) = schema["properties"].as_object() else {
        return match &schema["additionalProperties"] {
            values @ Value::Object(_) => json!({ "type": "object", "additionalProperties": structural(values) }),
            _ => json!({ "type": "object", KEEP_UNKNOWN: true }),
        };
    };
    let properties: Map<_, _> = fields.iter().map(|(name, field)| (name.clone(), structural(field))).collect();
    let mut out = json!({ "type": "object", "properties": properties, KEEP_UNKNOWN: true });
    // Schemars states a default for just the fields that are always written, and those are the required ones.
    let declared = schema["required"].as_array().map(Vec::as_slice).unwrap_or_default();
    let required: Vec<&str> = fields
        .iter()
        .filter(|(name, field)| field.get("default").is_some() || declared.iter().any(|it| it == *name))
        .map(|(name, _)| name.as_str())
        .collect();
    if !required.is_empty() {
        out["required"] = required.into();
    }
    out
}
