use headway_model::names::annotation::LAST_APPLIED;

use super::*;
use crate::diff::Verdict::{self, Different, Doubtful, Same};
use crate::diff::compare;

/// Each case is a story and the specs: original, desired and live.
fn check(schema: &Schema, expected: Verdict, cases: &[[&str; 4]]) {
    for [story, original, desired, live] in cases {
        assert_eq!(compare(Some(&spec(original)), &spec(desired), &spec(live), schema), expected, "{story}");
    }
}

/// Each case is the spec that was applied and still is desired, and the live one.
fn check_at_rest(schema: &Schema, expected: Verdict, cases: &[[&str; 2]]) {
    check(
        schema,
        expected,
        &cases.iter().map(|&[desired, live]| [desired, desired, desired, live]).collect::<Vec<_>>(),
    );
}

#[test]
fn what_the_server_certainly_defaults_or_drops_is_the_same() {
    let cases = [
        ["", "'replicas': 3"],
        ["'replicas': 1.0", "'replicas': 1"],
        ["'args': [], 'env': null, 'ports': [], 'limits': {}", ""],
        ["'args': []", "'args': null"],
        ["'metadata': {'creationTimestamp': null, 'labels': {}}", "'metadata': {}"],
        ["'metadata': {}", "'metadata': {'creationTimestamp': null}"],
        ["'resources': null", "'resources': {}"],
        ["'env': [{'name': 'A', 'value': ''}]", "'env': [{'name': 'OTHER'}, {'name': 'A'}]"],
        ["'rules': [{'port': 1}]", "'rules': [{'port': 1, 'protocol': 'TCP'}]"],
        [
            "'strategy': {'type': 'RollingUpdate'}",
            "'strategy': {'type': 'RollingUpdate', 'rollingUpdate': {'maxSurge': '25%', 'maxUnavailable': '25%'}}",
        ],
        [
            "'ports': [{'port': 53, 'protocol': 'UDP'}, {'port': 53}]",
            "'ports': [{'port': 53, 'protocol': 'UDP'}, {'port': 53, 'protocol': 'TCP', 'nodePort': 1}]",
        ],
    ];
    check_at_rest(&workload(), Same, &cases);
    check(&workload(), Same, &[["left Git and is gone", "'replicas': 1, 'env': [{'name': 'A'}]", "", ""]]);
}

#[test]
fn what_may_mean_something_is_doubtful() {
    let cases = [
        ["'automountServiceAccountToken': false", ""],
        ["'selector': {}", ""],
        ["'volumes': [{'name': 'v', 'emptyDir': {}}]", "'volumes': [{'name': 'v'}]"],
        ["'env': [{'name': 'A'}, {'name': 'B'}]", "'env': [{'name': 'B'}, {'name': 'A'}]"],
        ["'env': [{'name': 'A'}, {'name': 'A'}]", "'env': [{'name': 'A'}]"],
        ["'rules': [{'port': 1}]", "'rules': [{'port': 1, 'protocol': 'UDP'}]"],
        ["'metadata': {'labels': {'a': ''}}", "'metadata': {}"],
        ["'replicas': null", "'replicas': 1"],
        ["'replicas': 1", "'replicas': 2"],
        ["'noSuchField': []", ""],
        ["'env': ['not a mapping']", ""],
    ];
    check_at_rest(&workload(), Doubtful, &cases);
}

#[test]
fn a_move_in_git_that_the_server_must_follow_is_different() {
    let labels = ["'metadata': {'labels': {'a': '1'}}", "'metadata': {'labels': {'a': '1', 'b': '2'}}"];
    let env = ["'env': [{'name': 'A'}]", "'env': [{'name': 'A'}, {'name': 'B'}]"];
    let cases = [
        ["a number", "'replicas': 1", "'replicas': 2", "'replicas': 1"],
        ["over a default", "", "'replicas': 2", "'replicas': 1"],
        ["a first label", "", labels[0], "'metadata': {}"],
        ["a label is added", labels[0], labels[1], labels[0]],
        ["a label is removed", labels[1], labels[0], labels[1]],
        ["an item is added", env[0], env[1], env[0]],
        ["an item is removed", env[1], env[0], env[1]],
        ["an argument changes", "'args': ['a']", "'args': ['b']", "'args': ['a']"],
        ["an argument is added", "'args': ['a']", "'args': ['a', 'b']", "'args': ['a']"],
    ];
    check(&workload(), Different, &cases);
    for [story, _, desired, live] in cases {
        assert_ne!(compare(None, &spec(desired), &spec(live), &workload()), Different, "{story}, with no original");
    }
}

#[test]
fn a_move_in_git_that_the_server_may_undo_is_doubtful() {
    let server_label = "'metadata': {'labels': {'a': '1', 'kubernetes.io/metadata.name': 'n'}}";
    let cases = [
        ["to zero", "'replicas': 1", "'replicas': 0", "'replicas': 1"],
        ["to a default", "'replicas': 1", "", "'replicas': 1"],
        ["a field that the server may not know", "", "'replicas': 1", ""],
        ["another time zone", "", "'since': '2030-01-01T01:00:00+01:00'", "'since': '2030-01-01T00:00:00Z'"],
        ["a list that the server extended", "'args': ['a']", "'args': ['b']", "'args': ['b', 'more']"],
        ["the server's own label", server_label, "'metadata': {'labels': {'a': '1'}}", server_label],
        ["too large for a float", "", "'replicas': 9007199254740993", "'replicas': 9007199254740992"],
    ];
    check(&workload(), Doubtful, &cases);
}

#[test]
fn quantities_are_compared_by_amount() {
    let cases = [
        (json!(0.5), "500m", Same),
        (json!(2), "2", Same),
        (json!("1024Mi"), "1Gi", Same),
        (json!("1.5Gi"), "1536Mi", Same),
        (json!("+.1"), "100m", Same),
        (json!("1e3"), "1k", Same),
        (json!("1E"), "1000P", Same),
        (json!("1G"), "1Gi", Different),
        (json!("-1"), "1", Different),
        (json!("1m"), "1M", Different),
        (json!("100u"), "1m", Doubtful),
        (json!("0.1n"), "1n", Doubtful),
        (json!("9Ei"), "9223372036854775807", Doubtful),
        (json!("1e2147483647"), "1", Doubtful),
        (json!("1.2.3"), "1", Doubtful),
        (json!("Mi"), "0", Doubtful),
    ];
    for (desired, live, expected) in cases {
        let limit = |amount: Value| json!({"spec": {"limits": {"cpu": amount}}});
        let verdict = compare(Some(&json!({})), &limit(desired.clone()), &limit(live.into()), &workload());
        assert_eq!(verdict, expected, "{desired} and {live}");
    }
}

#[test]
fn base64_is_compared_by_its_bytes() {
    let data = |base64: &str| json!({"data": {"key": base64}});
    for (desired, expected) in [("YW\nJj\n", Same), ("YWJk", Different), ("not base64", Doubtful)] {
        assert_eq!(compare(Some(&json!({})), &data(desired), &data("YWJj"), &workload()), expected, "{desired}");
    }
}

#[test]
fn without_a_schema_only_metadata_may_be_empty_for_absent() {
    let schemaless = Schema::schemaless();
    check_at_rest(&schemaless, Same, &[["'a': null, 'b': 1.0", "'b': 1, 'c': 2"], ["'a': null", "'a': null"]]);
    check_at_rest(
        &schemaless,
        Doubtful,
        &[["'automated': {}", ""], ["'a': []", ""], ["'a': [{'b': null}]", "'a': [{}]"]],
    );
    check(&schemaless, Doubtful, &[["perhaps quantities", "", "'a': '1024Mi'", "'a': '1Gi'"]]);
    check(&schemaless, Different, &[["text", "'a': 'x'", "'a': 'y'", "'a': 'x'"]]);
    let desired = object("'metadata': {'labels': {}, 'annotations': {}, 'finalizers': []}");
    assert_eq!(compare(None, &desired, &json!({}), &schemaless), Same);
}

#[test]
fn bookkeeping_is_no_difference() {
    let version = |it: &str| {
        let metadata = json!({"resourceVersion": it, "namespace": it, "annotations": {LAST_APPLIED: it}});
        json!({"apiVersion": it, "metadata": metadata, "status": {"phase": it}})
    };
    assert_eq!(compare(Some(&version("1")), &version("2"), &version("3"), &workload()), Same);
}
