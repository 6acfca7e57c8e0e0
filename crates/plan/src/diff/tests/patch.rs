use super::*;
use crate::diff::patch;

/// Each case is a story and the specs: original, desired, live, and the patch.
fn check(schema: &Schema, cases: &[[&str; 5]]) {
    for [story, original, desired, live, expected] in cases {
        let expected = if expected.is_empty() { json!({}) } else { spec(expected) };
        assert_eq!(patch(Some(&spec(original)), &spec(desired), &spec(live), schema), Ok(expected), "{story}");
    }
}

#[test]
fn git_owns_what_it_declares_or_declared_and_nothing_else() {
    let cases = [
        ["changed", "'replicas': 1", "'replicas': 2", "'replicas': 1", "'replicas': 2"],
        ["drifted", "'replicas': 1", "'replicas': 1", "'replicas': 5", "'replicas': 1"],
        ["left Git", "'replicas': 1", "", "'replicas': 1", "'replicas': null"],
        ["set by others", "", "", "'replicas': 5", ""],
        ["null", "", "'args': null", "'args': ['a']", "'args': null"],
        ["null and absent", "", "'args': null, 'env': null", "", ""],
        ["written as a float", "", "'replicas': 1.0", "'replicas': 1", ""],
        ["a plain list", "'args': ['a']", "'args': ['a']", "'args': ['a', 'b']", "'args': ['a']"],
        ["a struct goes whole", "'probe': {'path': '/'}", "", "'probe': {'path': '/', 'period': 9}", "'probe': null"],
        ["a new struct", "", "'probe': {'path': '/', 'period': null}", "", "'probe': {'path': '/'}"],
    ];
    check(&workload(), &cases);
    check(&Schema::schemaless(), &cases);
}

#[test]
fn merged_lists_are_patched_by_item() {
    let cases = [
        [
            "changed, added and removed",
            "'env': [{'name': 'A', 'value': '1'}, {'name': 'B'}]",
            "'env': [{'name': 'A', 'value': '2'}, {'name': 'C'}]",
            "'env': [{'name': 'OTHER'}, {'name': 'A', 'value': '1'}, {'name': 'B'}]",
            "'env': [{'name': 'A', 'value': '2'}, {'name': 'C'}, {'name': 'B', '$patch': 'delete'}],
             '$setElementOrder/env': [{'name': 'OTHER'}, {'name': 'A'}, {'name': 'C'}]",
        ],
        [
            "reordered",
            "",
            "'env': [{'name': 'B'}, {'name': 'A'}]",
            "'env': [{'name': 'A'}, {'name': 'B'}]",
            "'$setElementOrder/env': [{'name': 'B'}, {'name': 'A'}]",
        ],
        [
            "a port changes its protocol and keeps its node port",
            "'ports': [{'port': 53}]",
            "'ports': [{'port': 53, 'protocol': 'UDP'}]",
            "'ports': [{'port': 53, 'protocol': 'TCP', 'nodePort': 1}]",
            "'ports': [{'port': 53, 'protocol': 'UDP'}], '$setElementOrder/ports': [{'port': 53}]",
        ],
        [
            "scalars",
            "'metadata': {'finalizers': ['a']}",
            "'metadata': {'finalizers': ['b', 'b']}",
            "'metadata': {'finalizers': ['a', 'other']}",
            "'metadata': {'finalizers': ['b'], '$deleteFromPrimitiveList/finalizers': ['a'],
                          '$setElementOrder/finalizers': ['b', 'other']}",
        ],
    ];
    check(&workload(), &cases);
}

#[test]
fn what_others_added_outlives_a_map_or_list_that_left_git() {
    let cases = [
        ["a map", "'limits': {'a': 1}", "", "'limits': {'a': '1', 'other': '1'}", "'limits': {'a': null}"],
        ["a map that was all ours", "'limits': {'a': 1}", "", "'limits': {'a': '1'}", "'limits': null"],
        [
            "a list",
            "'env': [{'name': 'A'}]",
            "",
            "'env': [{'name': 'A'}, {'name': 'OTHER'}]",
            "'env': [{'name': 'A', '$patch': 'delete'}], '$setElementOrder/env': [{'name': 'OTHER'}]",
        ],
    ];
    check(&workload(), &cases);
}

#[test]
fn unions_and_replaced_structs_keep_only_what_is_declared() {
    let cases = [
        [
            "from the default strategy to Recreate",
            "",
            "'strategy': {'type': 'Recreate'}",
            "'strategy': {'type': 'RollingUpdate', 'rollingUpdate': {'maxSurge': '25%'}}",
            "'strategy': {'type': 'Recreate', 'rollingUpdate': null, '$retainKeys': ['type']}",
        ],
        ["an empty union declares nothing", "", "'strategy': {}", "'strategy': {'type': 'Recreate'}", ""],
        [
            "a volume gets a source in place of the default",
            "'volumes': [{'name': 'v'}]",
            "'volumes': [{'name': 'v', 'secret': {}}]",
            "'volumes': [{'name': 'v', 'emptyDir': {}}]",
            "'volumes': [{'name': 'v', 'secret': {}, 'emptyDir': null, '$retainKeys': ['name', 'secret']}],
             '$setElementOrder/volumes': [{'name': 'v'}]",
        ],
        [
            "replaced",
            "",
            "'selector': {'matchLabels': {'a': '1'}}",
            "'selector': {'matchLabels': {'a': '1', 'b': '2'}}",
            "'selector': {'matchLabels': {'a': '1'}}",
        ],
    ];
    check(&workload(), &cases);
}

#[test]
fn a_list_that_the_server_cannot_merge_is_replaced() {
    let twice = "'env': [{'name': 'A', 'value': '1'}, {'name': 'A', 'value': '2'}]";
    let cases = [
        ["unchanged", twice, twice, twice, ""],
        [
            "one of two entries leaves",
            twice,
            "'env': [{'name': 'A', 'value': '2'}]",
            twice,
            "'env': [{'name': 'A', 'value': '2'}, {'$patch': 'replace'}]",
        ],
        [
            "UDP joins TCP",
            "'ports': [{'port': 53}]",
            "'ports': [{'port': 53, 'protocol': 'UDP'}, {'port': 53}]",
            "'ports': [{'port': 53, 'protocol': 'TCP', 'nodePort': 1}]",
            "'ports': [{'port': 53, 'protocol': 'UDP'}, {'port': 53, 'protocol': 'TCP', 'nodePort': 1},
                       {'$patch': 'replace'}]",
        ],
        [
            "with its parent, where the server would bring the repeats together",
            "",
            "'env': [{'name': 'A'}, {'name': 'B'}, {'name': 'A'}]",
            "'env': [{'name': 'A'}], 'replicas': 5",
            "'env': [{'name': 'A'}, {'name': 'B'}, {'name': 'A'}], 'replicas': 5, '$patch': 'replace'",
        ],
        [
            "with the list that holds its parent",
            "",
            "'containers': [{'name': 'c', 'env': [{'name': 'A'}, {'name': 'B'}, {'name': 'A'}]}]",
            "'containers': [{'name': 'c', 'env': [{'name': 'A'}]}, {'name': 'other'}]",
            "'containers': [{'name': 'c', 'env': [{'name': 'A'}, {'name': 'B'}, {'name': 'A'}]}, {'name': 'other'},
                            {'$patch': 'replace'}]",
        ],
        ["an empty key, which the server drops", "", "'env': [{'name': ''}]", "'env': [{}]", ""],
        [
            "an item without a key leaves",
            "'env': [{'name': ''}]",
            "'env': [{'name': 'A'}]",
            "'env': [{}]",
            "'env': [{'name': 'A'}, {'$patch': 'replace'}]",
        ],
        ["an item without a key arrives", "", "'env': [{}]", "'env': []", "'env': [{}], '$patch': 'replace'"],
        [
            "someone repeated a declared entry",
            "'env': [{'name': 'A', 'value': '1'}]",
            "'env': [{'name': 'A', 'value': '1'}]",
            twice,
            "'env': [{'name': 'A', 'value': '1'}, {'$patch': 'replace'}]",
        ],
    ];
    check(&workload(), &cases);
}

#[test]
fn a_json_merge_has_no_directives() {
    let cases = [
        ["lists", "", "'env': [{'name': 'A'}]", "'env': [{'name': 'A'}, {'name': 'B'}]", "'env': [{'name': 'A'}]"],
        ["an operator filled a null", "'size': null", "'size': null", "'size': 3", ""],
        ["a field that looks like a directive", "", "'$patch': 'x'", "", "'$patch': 'x'"],
    ];
    check(&Schema::schemaless(), &cases);
}

#[test]
fn identity_and_status_are_never_patched() {
    let original = object("'kind': 'Workload', 'metadata': {'namespace': 'n', 'uid': '1'}, 'status': {'a': 1}");
    let desired = object("'apiVersion': 'v1', 'metadata': {'name': 'w', 'annotations': {'a': '1'}}");
    let expected = object("'metadata': {'annotations': {'a': '1'}}");
    assert_eq!(patch(Some(&original), &desired, &original, &workload()), Ok(expected));
}

#[test]
fn an_error_names_the_path_and_the_remedy_but_no_value() {
    let live = object("'secrets': [{'name': 'a'}]");
    let cases = [
        (spec("'env': [{}, 'hunter2']"), "cannot patch `.spec.env[1]`: it is not a mapping; correct the manifest"),
        (json!("hunter2"), "cannot patch `.`: it is not a mapping; correct the manifest"),
        (
            object("'secrets': [{'value': 'hunter2'}]"),
            "cannot patch `.secrets`: an item has no `name`; give each item one, in the manifest and in the cluster",
        ),
        (
            spec("'env': [{'name': 'A', '$patch': 'replace'}]"),
            "cannot patch `.spec.env[0].$patch`: this is a patch directive, which a manifest cannot hold; remove it",
        ),
    ];
    for (desired, expected) in cases {
        assert_eq!(patch(None, &desired, &live, &workload()).unwrap_err().to_string(), expected);
    }
}
