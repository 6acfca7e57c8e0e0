use serde_json::{Value, json};

use super::{hex, named, nested};
use crate::{decode, encode};

#[track_caller]
fn assert_reads(name: &str, bytes: &[u8], json: &Value) {
    assert_eq!(&decode(named(name), bytes).unwrap(), json);
}

#[track_caller]
fn assert_both_ways(name: &str, bytes: &[u8], json: &Value) {
    assert_reads(name, bytes, json);
    assert_eq!(encode(named(name), json).unwrap(), bytes);
}

#[test]
fn times_are_seconds_and_nanoseconds() {
    let created = |time: &str| json!({ "creationTimestamp": time });
    assert_both_ways("meta.ObjectMeta", &hex("4208 0880e2cfaa06 1000"), &created("2023-11-14T22:13:20Z"));
    assert_both_ways("meta.ObjectMeta", &hex("4204 0800 1000"), &created("1970-01-01T00:00:00Z"));
    let in_berlin = encode(named("meta.ObjectMeta"), &created("2023-11-14T23:13:20.5+01:00"));
    assert_eq!(in_berlin.unwrap(), hex("4208 0880e2cfaa06 1000"));
    let observed = json!({"lastObservedTime": "1970-01-01T00:00:01.000001Z"});
    assert_both_ways("events.EventSeries", &hex("1205 0801 10e807"), &observed);
}

#[test]
fn an_empty_time_is_no_time() {
    assert_reads("meta.ObjectMeta", &hex("4200 4a00"), &json!({}));
    assert_reads("events.EventSeries", &hex("1200"), &json!({}));
}

#[test]
fn an_int_or_string_says_which_it_is() {
    let name = "v1alpha1.KustomizeReplica";
    assert_both_ways(name, &hex("1204 0800 1003"), &json!({"count": 3}));
    assert_both_ways(name, &hex("1205 0801 1a0133"), &json!({"count": "3"}));
    assert_reads(name, &hex("1206 0800 1000 1a00"), &json!({"count": 0}));
}

#[test]
fn free_form_values_are_json_text() {
    let values = json!({"valuesObject": {"a": null}});
    assert_both_ways("v1alpha1.ApplicationSourceHelm", &nested(&[10, 1], br#"{"a":null}"#), &values);
    assert_both_ways("meta.ManagedFieldsEntry", &nested(&[7, 1], b"{}"), &json!({"fieldsV1": {}}));
    assert_both_ways("v1alpha1.ListGenerator", &nested(&[1, 1], b"1"), &json!({"elements": [1]}));
    assert_reads("v1alpha1.ApplicationSourceHelm", &hex("5200"), &json!({}));
}

#[test]
fn inlined_structs_are_nested_on_the_wire() {
    assert_both_ways("v1alpha1.KustomizeSelector", &nested(&[1, 1, 3], b"Job"), &json!({"kind": "Job"}));
    assert_both_ways("v1alpha1.SyncStrategy", &hex("1204 0a02 0801"), &json!({"hook": {"force": true}}));
}

#[test]
fn a_plugin_parameter_tells_empty_from_absent() {
    let name = "v1alpha1.ApplicationSourcePluginParameter";
    assert_reads(name, &hex("1a00 2200 2a00"), &json!({"map": {}, "array": [], "string": ""}));
    assert_both_ways(name, &nested(&[4, 1], b"x"), &json!({"array": ["x"]}));
    assert_both_ways(name, &nested(&[3, 1], &hex("0a016b 120176")), &json!({"map": {"k": "v"}}));
}

#[test]
fn the_ignored_fields_of_an_override_are_yaml_only_in_json() {
    let json = json!({"ignoreDifferences": "jsonPointers:\n- /spec\n"});
    assert_eq!(encode(named("v1alpha1.ResourceOverride"), &json).unwrap(), nested(&[2, 1], b"/spec"));
}

#[test]
fn bytes_are_base64_and_negative_numbers_take_ten_bytes() {
    assert_both_ways("v1alpha1.TLSClientConfig", &hex("2a02 fffe"), &json!({"caData": "//4="}));
    assert_both_ways("events.EventSeries", &hex("08 ffffffffffffffffff01"), &json!({"count": -1}));
}

#[test]
fn lists_of_numbers_may_be_packed() {
    let (name, json) = ("application.ApplicationManifestQuery", json!({"name": "a", "sourcePositions": [1, 2]}));
    assert_both_ways(name, &hex("0a0161 2801 2802"), &json);
    assert_reads(name, &hex("0a0161 2a020102"), &json);
}

#[test]
fn a_required_field_is_always_sent() {
    assert_eq!(encode(named("application.ApplicationResourceResponse"), &json!({})).unwrap(), hex("0a00"));
    assert_eq!(encode(named("application.LogEntry"), &json!({})).unwrap(), hex("0a00 1200 1800 2200 2a00"));
}

#[test]
fn an_explicit_zero_is_marked() {
    assert_both_ways("v1alpha1.ApplicationSourceDirectory", &hex("0800 f87f01"), &json!({"recurse": false}));
    assert_reads("v1alpha1.ApplicationSourceDirectory", &hex("0800"), &json!({}));
    assert_both_ways("v1alpha1.ListGenerator", &hex("f87f01"), &json!({"elements": []}));
}

#[test]
fn of_repeated_records_the_last_counts_and_messages_merge() {
    assert_reads("session.SessionResponse", &hex("0a0161 0a0162"), &json!({"token": "b"}));
    let parts = [nested(&[1, 1], b"app"), nested(&[1, 3], b"ns")].concat();
    assert_reads("events.Event", &parts, &json!({"metadata": {"name": "app", "namespace": "ns"}}));
    assert_reads("meta.LabelSelector", &hex("0a03 0a016b"), &json!({"matchLabels": {"k": ""}}));
}

#[test]
fn what_the_schema_lacks_is_skipped() {
    let unknown = hex("4801 520178 5d00000000 610000000000000000 6b08016c 0a0161");
    assert_reads("session.SessionResponse", &unknown, &json!({"token": "a"}));
    assert!(encode(named("session.SessionResponse"), &json!({"other": 1, "token": null})).unwrap().is_empty());
}
