use super::*;
use crate::diff::applied_fields;

fn entry(manager: &str, operation: &str, spec: &Value) -> Value {
    json!({"manager": manager, "operation": operation, "fieldsV1": {"f:spec": spec}})
}

#[test]
fn live_is_projected_onto_the_fields_that_the_manager_applied() {
    let ports =
        "'ports': [{'port': 53, 'protocol': 'TCP'}, {'port': 53, 'protocol': 'UDP', 'name': 'u', 'nodePort': 1}]";
    let udp = r#"k:{"port":53,"protocol":"UDP"}"#;
    let cases = [
        ("fields", "'a': 1, 'b': 2", json!({"f:a": {}, "f:gone": {}}), json!({}), "'a': 1"),
        ("an atomic map", "'m': {'a': 1}", json!({"f:m": {}}), json!({"f:m": {}}), "'m': {'a': 1}"),
        ("only the map itself", "'m': {'a': 1}", json!({"f:m": {".": {}}}), json!({}), "'m': {}"),
        ("a map that others fill", "'m': {'a': 1}", json!({"f:m": {}}), json!({"f:m": {"f:a": {}}}), "'m': {}"),
        ("a set", "'s': ['a', 'b']", json!({"f:s": {"v:\"b\"": {}}}), json!({}), "'s': ['b']"),
        ("by index", "'s': ['a', 'b']", json!({"f:s": {"i:0": {}, "i:9": {}}}), json!({}), "'s': ['a']"),
        ("garbled", "'s': ['a']", json!({"f:s": {"k:{": {}, "v:": {}, "i:x": {}, "?": 1}}), json!({}), "'s': []"),
        (
            "a compound key",
            ports,
            json!({"f:ports": {udp: {".": {}, "f:name": {}}}}),
            json!({}),
            "'ports': [{'port': 53, 'protocol': 'UDP', 'name': 'u'}]",
        ),
    ];
    for (story, live, ours, theirs, expected) in cases {
        let mut live = spec(live);
        live["metadata"] = json!({"managedFields": [entry("them", "Apply", &theirs), entry("us", "Apply", &ours)]});
        assert_eq!(applied_fields(&live, "us"), Some(spec(expected)), "{story}");
    }
}

#[test]
fn only_an_apply_of_the_object_itself_counts() {
    let mut scale = entry("us", "Apply", &json!({}));
    scale["subresource"] = "scale".into();
    let entries = json!([entry("us", "Update", &json!({})), entry("them", "Apply", &json!({})), scale]);
    assert_eq!(applied_fields(&json!({"metadata": {"managedFields": entries}, "spec": {}}), "us"), None);
}
