use headway_model::settings::KnownTypeField;
use serde_json::{Value, json};

use super::{object, spec, workload};
use crate::diff::{Fields, Ignored, Schema, respell, same_where_declared, select_fields_of, trim_managed_fields};

fn at(pointers: &[&str], object: &Value) -> Fields {
    let mut fields = Fields::default();
    pointers.iter().for_each(|pointer| fields.add_pointer(&format!("/spec{pointer}"), object));
    fields
}

/// Each version is a `spec` and the pointers that are ignored in it.
#[track_caller]
fn assert_kept(schema: &Schema, desired: (&str, &[&str]), live: (&str, &[&str]), expected: &str) {
    let (wanted, current) = (spec(desired.0), spec(live.0));
    let ignored = Ignored { desired: at(desired.1, &wanted), live: at(live.1, &current) };
    assert_eq!(ignored.keep_live(&wanted, &current, schema)["spec"], object(expected), "{}", desired.0);
}

#[test]
fn pointers_remove_as_a_json_patch_does() {
    let value = spec("'a/b': 1, 'c~': 2, 'list': [0, 1, 2, 3], '0': 3");
    let rest = |pointers: &[&str]| at(pointers, &value).removed_from(&value)["spec"].take();
    assert_eq!(rest(&["/a~1b", "/c~0", "/0", "/list/0", "/list/0", "/list/-1"]), object("'list': [2]"));
    assert_eq!(rest(&["/list/4", "/list/-", "/list/-0", "/list/-5", "/list/x", "/no/such", "/0/0"]), value["spec"]);
}

#[test]
fn an_ignored_field_takes_the_live_value_or_absence() {
    let cases = [
        (
            "'replicas': 1, 'args': ['new']",
            "'replicas': 3, 'args': ['old']",
            "/replicas",
            "'replicas': 3, 'args': ['new']",
        ),
        ("'replicas': 1, 'args': []", "'args': []", "/replicas", "'args': []"),
        ("'args': []", "'replicas': 3", "/replicas", "'args': [], 'replicas': 3"),
        ("'replicas': null", "'replicas': 3", "/replicas", "'replicas': 3"),
        ("'args': [], 'probe': {'period': 1}", "'args': []", "/probe/period", "'args': []"),
        // Entries of a mapping stand alone. Parts of a struct do not.
        ("'args': []", "'limits': {'a': 1, 'b': 2}", "/limits/a", "'args': [], 'limits': {'a': 1}"),
        ("'args': []", "'probe': {'path': '/', 'period': 2}", "/probe/period", "'args': []"),
    ];
    for (desired, live, pointer, expected) in cases {
        assert_kept(&workload(), (desired, &[pointer]), (live, &[pointer]), expected);
    }
}

#[test]
fn items_keep_their_own_values_when_a_list_changes() {
    for schema in [workload(), Schema::schemaless()] {
        assert_kept(
            &schema,
            (
                "'containers': [{'name': 'new', 'image': 'n:1'}, {'name': 'web', 'image': 'w:1'}]",
                &["/containers/0/image", "/containers/1/image"],
            ),
            (
                "'containers': [{'name': 'web', 'image': 'w:9'}, {'name': 'old', 'image': 'o:9'}]",
                &["/containers/0/image", "/containers/1/image"],
            ),
            "'containers': [{'name': 'new', 'image': 'n:1'}, {'name': 'web', 'image': 'w:9'}]",
        );
    }
    assert_kept(
        &workload(),
        ("'rules': [{'port': 1}, {'port': 22}]", &[]),
        ("'rules': [{'port': 9}, {'port': 1}, {'port': 2, 'nodePort': 5}]", &["/rules/0", "/rules/1/nodePort"]),
        "'rules': [{'port': 9}, {'port': 1}, {'port': 22, 'nodePort': 5}]",
    );
}

#[test]
fn a_pointer_that_meets_different_items_deletes_neither() {
    assert_kept(
        &workload(),
        ("'containers': [{'name': 'web', 'image': 'w:2'}]", &["/containers/0"]),
        ("'containers': [{'name': 'injected'}, {'name': 'web', 'image': 'w:1'}]", &["/containers/0"]),
        "'containers': [{'name': 'injected'}, {'name': 'web', 'image': 'w:1'}]",
    );
}

#[test]
fn no_rule_changes_which_object_it_is() {
    let (desired, live) = (object("'kind': 'A', 'metadata': {'name': 'a'}"), object("'metadata': {'labels': {}}"));
    let mut ignored = Ignored::default();
    ["/kind", "/metadata"].iter().for_each(|pointer| ignored.desired.add_pointer(pointer, &desired));
    let kept = ignored.keep_live(&desired, &live, &workload());
    assert_eq!(kept, object("'kind': 'A', 'metadata': {'name': 'a', 'labels': {}}"));
}

#[test]
fn a_manager_shields_the_values_that_it_owns_and_no_others() {
    let theirs = json!({
        "f:metadata": {"f:labels": {}},
        "f:spec": {
            "f:replicas": {}, "f:selector": {}, "f:limits": {}, "f:since": {},
            "f:containers": {"k:{\"name\":\"web\"}": {"f:image": {}}},
        },
    });
    let mut live = json!({
        "metadata": {
            "labels": {"a": "live"},
            "annotations": {"kubectl.kubernetes.io/last-applied-configuration": "{}"},
            "managedFields": [
                {"manager": "scaler", "operation": "Update", "fieldsV1": theirs},
                {"manager": "reporter", "operation": "Update", "fieldsV1": {"f:status": {}}},
                {"manager": "argocd-controller", "operation": "Update", "fieldsV1": {"f:spec": {"f:limits": {"f:cpu": {}}}}},
            ],
        },
        "spec": object("'replicas': 3, 'selector': {'a': 'live'}, 'limits': {'cpu': 1}, 'since': 'live',
            'containers': [{'name': 'other', 'image': 'live'}, {'name': 'web', 'image': 'live'}]"),
    });
    trim_managed_fields(&mut live);
    assert_eq!(live["metadata"]["managedFields"].as_array().unwrap().len(), 2);
    let desired = object(
        "'metadata': {'labels': {'a': 'git'}}, 'spec': {'replicas': 1, 'selector': {'a': 'git'}, 'limits': {'cpu': 2},
        'containers': [{'name': 'web', 'image': 'git'}, {'name': 'other', 'image': 'git'}]}",
    );
    let mut ignored = Ignored::default();
    select_fields_of(&["scaler"], &live, &mut ignored.live);
    let expected = object(
        "'metadata': {'labels': {'a': 'git'}}, 'spec': {'replicas': 3, 'selector': {'a': 'live'}, 'limits': {'cpu': 2},
        'containers': [{'name': 'web', 'image': 'live'}, {'name': 'other', 'image': 'git'}]}",
    );
    assert_eq!(ignored.keep_live(&desired, &live, &workload()), expected);
}

#[test]
fn known_types_forgive_spelling_and_nothing_else() {
    let cases = [
        ("core/Quantity", "0.5", "'500m'", true),
        ("core/Quantity", "0.6", "'500m'", false),
        ("meta/v1/Duration", "'1h'", "'1h0m0s'", true),
        (
            "core/v1/PodSpec",
            "{'c': [{'resources': {'limits': {'cpu': 1}}}]}",
            "{'c': [{'resources': {'limits': {'cpu': '1'}}}]}",
            true,
        ),
        ("core/v1/PodSpec", "{'c': [{'tty': false, 'env': []}]}", "{'c': [{'resources': {}}]}", true),
        ("core/v1/PodSpec", "{'env': [{'value': '1000m'}]}", "{'env': [{'value': '1'}]}", false),
        ("core/v1/PodSpec", "{'automountServiceAccountToken': false}", "{}", false),
    ];
    for (name, desired, live, is_same) in cases {
        let [mut wanted, current] = [desired, live].map(|value| spec(&format!("'list': [{{'field': {value}}}]")));
        respell(
            &KnownTypeField { field: "spec.list.field".to_owned(), r#type: name.to_owned() },
            &mut wanted,
            &current,
        );
        assert_eq!(wanted == current, is_same, "{desired}");
    }
}

#[test]
fn what_a_webhook_changes_outside_the_manifest_is_told_apart() {
    let original = spec("'replicas': 1, 'limits': {'a': 1}");
    let desired = spec("'env': [{'name': 'A', 'value': '1'}], 'args': ['a'], 'limits': {'a': 1}");
    let live = spec("'env': [{'name': 'A', 'value': '1'}], 'args': ['a'], 'limits': {'a': 1}, 'replicas': 1");
    let cases = [
        ("limits", json!({"a": 1, "stamp": 2}), true),
        ("env", json!([{"name": "INJECTED"}, {"name": "A", "value": "1"}]), true),
        ("since", json!("now"), true),
        ("env", json!([{"name": "A", "value": "2"}]), false),
        ("args", json!(["a", "b"]), false),
        ("replicas", Value::Null, false),
    ];
    for (field, value, is_same) in cases {
        let mut would_be = live.clone();
        would_be["spec"][field] = value;
        assert_eq!(same_where_declared([&original, &desired], [&live, &would_be], &workload()), is_same, "{would_be}");
    }
}
