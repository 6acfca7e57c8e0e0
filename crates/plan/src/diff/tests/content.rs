use headway_model::GroupKind;
use headway_model::names::annotation::LAST_APPLIED;

use super::*;
use crate::diff::{content_digest, last_applied, normalize, same_content};

fn normalized(kind: &str, mut manifest: Value) -> Value {
    normalize(&GroupKind::new("", kind), &mut manifest);
    manifest
}

#[test]
fn an_exported_object_loses_what_the_server_owns() {
    let exported = json!({
        "metadata": {
            "name": "web", "uid": "1", "resourceVersion": "2", "generation": 3, "selfLink": "/", "managedFields": [],
            "creationTimestamp": null, "labels": null, "annotations": {LAST_APPLIED: "{}"},
        },
        "spec": {"status": 1},
        "status": {},
    });
    assert_eq!(normalized("Pod", exported), object("'metadata': {'name': 'web'}, 'spec': {'status': 1}"));
}

#[test]
fn string_data_is_folded_into_data() {
    let cases = [
        ["'stringData': {'a': 'abc'}", "'data': {'a': 'YWJj'}"],
        ["'stringData': {'a': 'abc'}, 'data': {'a': 'eA==', 'b': 'eA=='}", "'data': {'a': 'YWJj', 'b': 'eA=='}"],
        ["'stringData': {'a': null}, 'data': null", "'data': {'a': ''}"],
        ["'stringData': null", ""],
        ["'stringData': {'a': 'abc', 'pin': 1}", "'data': {'a': 'YWJj'}, 'stringData': {'pin': 1}"],
        ["'stringData': {'a': 'abc'}, 'data': 1", "'stringData': {'a': 'abc'}, 'data': 1"],
        ["'stringData': 'abc', 'metadata': 1", "'stringData': 'abc', 'metadata': 1"],
    ];
    for [manifest, expected] in cases {
        assert_eq!(normalized("Secret", object(manifest)), object(expected), "{manifest}");
        assert_eq!(normalized("Other", object(manifest)), object(manifest), "{manifest}");
    }
}

#[test]
fn the_last_applied_configuration_is_normalised_or_absent() {
    let secret = GroupKind::new("", "Secret");
    let read = |json: &str| last_applied(&secret, &json!({"metadata": {"annotations": {LAST_APPLIED: json}}}));
    let by_kubectl = object("'metadata': {'annotations': {}}, 'stringData': {'a': 'abc'}, 'status': {}");
    assert_eq!(read(&format!("{by_kubectl}\n")), Some(object("'metadata': {}, 'data': {'a': 'YWJj'}")));
    assert_eq!(["", "{", "[]", "null"].map(read), [None, None, None, None]);
    assert_eq!(last_applied(&secret, &json!({})), None);
}

#[test]
fn content_is_all_but_the_bookkeeping() {
    let plain = object("'metadata': {'name': 'web'}, 'data': {'a': '1'}");
    let cases = [
        ("/status", json!({"ready": true}), true),
        ("/kind", json!("ConfigMap"), true),
        ("/metadata/resourceVersion", json!("7"), true),
        ("/metadata/annotations", json!({LAST_APPLIED: "{}"}), true),
        ("/metadata/annotations", json!({LAST_APPLIED: "{}", "a": "1"}), false),
        ("/metadata/finalizers", json!(["a"]), false),
        ("/data/a", json!("2"), false),
    ];
    for (pointer, value, is_same) in cases {
        let (parent, name) = pointer.rsplit_once('/').unwrap();
        let mut edited = plain.clone();
        edited.pointer_mut(parent).unwrap()[name] = value;
        assert_eq!(same_content(&plain, &edited), is_same, "{edited}");
        assert_eq!(content_digest(&plain) == content_digest(&edited), is_same, "{edited}");
    }
}
