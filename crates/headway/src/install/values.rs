//! The chart's values, merged and checked as Helm does it.

use std::path::Path;

use anyhow::{anyhow, bail, ensure};
use headway_model::yaml;
use serde_json::Value;

use super::{chart, namespace_name};

pub fn defaults() -> anyhow::Result<Value> {
    Ok(yaml::from_str(chart::VALUES)?)
}

pub fn add_file(values: &mut Value, file: &Path) -> anyhow::Result<()> {
    add(values, &std::fs::read_to_string(file)?)
}

fn add(values: &mut Value, text: &str) -> anyhow::Result<()> {
    let given: Value = yaml::from_str(text)?;
    if !given.is_null() {
        json_patch::merge(values, &given);
    }
    check(values, &serde_json::from_str(chart::SCHEMA)?, "values")
}

/// Knows the keywords that the chart's schema uses, and goes no deeper than that schema.
fn check(value: &Value, schema: &Value, path: &str) -> anyhow::Result<()> {
    let (fits, wanted) = match schema["type"].as_str() {
        Some("object") => (value.is_object(), "a map"),
        Some("array") => (value.is_array(), "a list"),
        Some("string") => (value.is_string(), "text; quote it"),
        Some("boolean") => (value.is_boolean(), "true or false"),
        Some("integer") => (value.is_u64(), "a whole number, 0 or more"),
        _ if schema.is_null() => return Ok(()),
        _ => (true, ""),
    };
    ensure!(fits, "{path} must be {wanted}");
    let choices = &schema["enum"];
    ensure!(choices.as_array().is_none_or(|choices| choices.contains(value)), "{path} must be one of {choices}");
    // The one pattern that there is.
    if let Some(text) = value.as_str().filter(|_| schema["pattern"].is_string()) {
        namespace_name(text).map_err(|rule| anyhow!("{path} is {text:?}, but {rule}"))?;
    }
    for (index, item) in value.as_array().into_iter().flatten().enumerate() {
        check(item, &schema["items"], &format!("{path}[{index}]"))?;
    }
    for (key, entry) in value.as_object().into_iter().flatten() {
        match schema["properties"].get(key).unwrap_or(&schema["additionalProperties"]) {
            Value::Bool(false) => bail!("{path}.{key} is not a value of the chart; its values.yaml has them all"),
            inner => check(entry, inner, &format!("{path}.{key}"))?,
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_mistake_is_named() {
        let complaint = |text| add(&mut defaults().unwrap(), text).err().map(|error| error.to_string());
        for fine in ["", "# nothing", "podSecurityContext: {runAsUser: null}", "extraEnv: [{name: A, value: b}]"] {
            assert_eq!(complaint(fine), None);
        }
        for (text, start) in [
            ("[]", "values must be a map"),
            ("replicas: -1", "values.replicas must be a whole number"),
            ("namespaced: 'true'", "values.namespaced must be true or false"),
            ("ingress: {hots: a}", "values.ingress.hots is not a value"),
            ("service: {type: Public}", "values.service.type must be one of"),
            ("podLabels: {a: 1}", "values.podLabels.a must be text"),
            ("namespaces: [a, 'b,c']", "values.namespaces[1] is \"b,c\""),
        ] {
            assert!(complaint(text).unwrap().starts_with(start), "{text}: {:?}", complaint(text));
        }
    }
}
