use headway_model::{crds, yaml};
use serde_json::{Value, json};

const KEEP_UNKNOWN: &str = "x-kubernetes-preserve-unknown-fields";

fn root(definition: &Value) -> &Value {
    &definition["spec"]["versions"][0]["schema"]["openAPIV3Schema"]
}

/// The schema at a dotted path that starts with the kind. `[]` stands for the items of a list.
fn schema_at(path: &str) -> Value {
    let (definitions, mut steps) = (crds::definitions(), path.split('.'));
    let kind = steps.next();
    let definition = definitions.iter().find(|it| it["spec"]["names"]["kind"].as_str() == kind);
    let step =
        |schema: Value, name| if name == "[]" { schema["items"].clone() } else { schema["properties"][name].clone() };
    steps.fold(definition.map(root).cloned().unwrap_or_default(), step)
}

fn assert_structural(schema: &Value, path: &str) {
    let is_int_or_string = schema["x-kubernetes-int-or-string"] == true;
    assert!(schema["type"].is_string() || schema[KEEP_UNKNOWN] == true || is_int_or_string, "{path} has no type");
    assert_eq!(schema.get("anyOf").is_some(), is_int_or_string, "{path}");
    assert!(schema.get("default").is_none() && schema.get("$ref").is_none(), "{path}");
    for (name, field) in schema["properties"].as_object().into_iter().flatten() {
        assert_eq!(schema[KEEP_UNKNOWN], true, "{path} drops unknown fields");
        assert_structural(field, &format!("{path}.{name}"));
    }
    for inner in ["items", "additionalProperties"].iter().filter_map(|keyword| schema.get(keyword)) {
        assert_structural(inner, &format!("{path}.[]"));
    }
}

#[test]
fn each_definition_is_structural_and_fits_the_last_applied_annotation() {
    let definitions = crds::definitions();
    let names: Vec<_> = definitions.iter().map(|it| it["metadata"]["name"].as_str().unwrap()).collect();
    assert_eq!(names, ["applications.argoproj.io", "applicationsets.argoproj.io", "appprojects.argoproj.io"]);
    for (definition, name) in definitions.iter().zip(names) {
        assert_structural(root(definition), name);
        assert!(definition.to_string().len() < 200 << 10, "{name} is close to the limit of 256 KiB");
        assert_eq!(yaml::from_str::<Value>(&yaml::to_string(definition)).as_ref(), Ok(definition));
    }
}

#[test]
fn schemas_say_what_the_types_need() {
    let cases = [
        ("Application", "required", json!(["metadata", "spec"])),
        ("Application.spec", "required", json!(["destination", "project"])),
        ("Application.spec.source", "required", json!(["repoURL"])),
        ("Application.spec.destination", "required", json!(null)),
        ("Application.spec.source.helm.valuesObject", KEEP_UNKNOWN, json!(true)),
        ("Application.spec.syncPolicy.automated.prune", "type", json!("boolean")),
        ("Application.status", "required", json!(null)),
        ("Application.status.reconciledAt", "format", json!("date-time")),
        ("Application.status.sync.status", "type", json!("string")),
        ("Application.status.sync.status", "enum", json!(null)),
        ("ApplicationSet.spec", "required", json!(["generators", "template"])),
        ("ApplicationSet.spec.generators.[].matrix.generators.[].merge", "type", json!(null)),
        ("ApplicationSet.spec.strategy.rollingSync.steps.[].maxUpdate", "x-kubernetes-int-or-string", json!(true)),
        ("AppProject.spec.clusterResourceBlacklist.[]", "required", json!(["group", "kind"])),
        ("AppProject.spec.orphanedResources.ignore.[]", "required", json!(null)),
    ];
    for (path, keyword, expected) in cases {
        let schema = schema_at(path);
        assert!(schema.is_object(), "{path} is missing");
        assert_eq!(schema[keyword], expected, "{keyword} of {path}");
    }
}
