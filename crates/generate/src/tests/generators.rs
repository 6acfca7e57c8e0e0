use headway_model::names::IN_CLUSTER_SERVER;

use super::*;

#[tokio::test]
async fn lists_selectors_matrices_and_merges_give_their_parameters() {
    let cases: &[(&str, &str, &[&str])] = &[
        ("list: {elements: [{a: {b: 1}}], elementsYaml: '- a: {b: two}'}", "{{.a.b}}", &["1", "two"]),
        ("list: {elements: [{a: x, values: {b: z}}]}", "plain:{{a}} {{ values.b }} {{c}}", &["x z {{c}}"]),
        ("list: {elements: []}", "a", &[]),
        (
            "{list: {elements: [{a: {b: [1]}, c: p}, {a: {b: [2]}, c: q}, {c: r}]},
              selector: {matchExpressions: [{key: a.b.0, operator: NotIn, values: ['1']}]}}",
            "{{.c}}",
            &["q", "r"],
        ),
        (
            "matrix: {generators: [{list: {elements: [{a: '1', m: {k: first}}, {a: '2', m: {k: first}}]}},
                                   {list: {elements: [{b: '{{.a}}x', m: {k: second, l: kept}}]}}]}",
            "{{.b}} {{.m.k}} {{.m.l}}",
            &["1x first kept", "2x first kept"],
        ),
        (
            "matrix: {generators: [{list: {elements: [{a: p, parts: [{b: 1}, {b: 2}]}, {a: q, parts: null}]}},
                                   {list: {elements: [], elementsYaml: '{{ .parts | toJson }}'}}]}",
            "{{.a}}{{.b}}",
            &["p1", "p2"],
        ),
        (
            "matrix: {generators: [{list: {elements: [{a: p}]}}, {matrix: {generators: [
                {list: {elements: [{b: '{{a}}q'}, {b: out}]}, selector: {matchLabels: {b: pq}}},
                {list: {elements: [{c: '{{b}}r'}]}}]}}]}",
            "plain:{{c}}",
            &["pqr"],
        ),
        (
            "merge: {mergeKeys: [id], generators: [
                {list: {elements: [{id: a, v: {k: base, l: base}}, {id: b, v: {k: base, l: base}}]}},
                {list: {elements: [{id: a, v: {k: second}}, {id: stranger}]}},
                {list: {elements: [{id: a, v: {l: ''}}]}}]}",
            "{{.id}} {{.v.k}} {{.v.l}}.",
            &["a second .", "b base base."],
        ),
    ];
    let world = World::new().await;
    for (generator, text, expected) in cases {
        assert_eq!(world.fill(generator, text).await.unwrap(), *expected, "{generator}");
    }
}

#[tokio::test]
async fn a_generator_at_fault_is_named_and_gives_no_list() {
    let one = "{list: {elements: [{a: x}]}}";
    let matrix = |first: &str, second: &str| format!("{{matrix: {{generators: [{first}, {second}]}}}}");
    let cases = [
        ("{clusters: null}".to_owned(), "spec.generators[0]: it names no generator"),
        ("list: {elements: [a]}".to_owned(), "list.elements: item 1 is not an object"),
        ("list: {elements: [{a: 1}]}".to_owned(), "list.elements[0]: `a` is not a string"),
        ("list: {elementsYaml: '[a'}".to_owned(), "list.elementsYaml: line 1"),
        (
            "{clusters: {}, selector: {matchExpressions: [{key: a, operator: in}]}}".to_owned(),
            "selector: the expression",
        ),
        (format!("matrix: {{generators: [{one}]}}"), "two generators, not 1"),
        (matrix(one, "{list: {elements: [{a: other}]}}"), "both generators give `a`"),
        (matrix(one, "{list: {}, clusters: {}}"), "generators[1]: it names several"),
        (matrix(one, "{matrix: {generators: 5}}"), "malformed"),
        (matrix(one, &matrix(one, &matrix(one, one))), "nest only once"),
        (format!("merge: {{generators: [{one}, {one}]}}"), "`mergeKeys` is empty"),
        (
            format!("merge: {{mergeKeys: [a], generators: [{one}, {{list: {{elements: [{{a: x}}, {{a: x}}]}}}}]}}"),
            "merge.generators[1]: element 1 and element 2 have the duplicate key {\"a\":\"x\"}",
        ),
    ];
    let world = World::new().await;
    for (generator, expected) in cases {
        assert_fails(world.fill(&generator, "plain:a").await, &[expected]);
    }
}

#[tokio::test]
async fn a_product_is_bounded() {
    let list =
        |key: &str, length| json!({"list": {"elements": (0..length).map(|it| json!({key: it})).collect::<Value>()}});
    let matrix = |first, second| json!({"matrix": {"generators": [first, second]}}).to_string();
    let world = World::new().await;
    assert_fails(world.fill(&matrix(list("a", 150), list("b", 150)), "a").await, &["22500 Applications are more"]);
    let heavy = json!({"list": {"elements": [{"text": "x".repeat(1 << 20)}]}});
    assert_fails(world.fill(&matrix(heavy, list("b", 1000)), "a").await, &["more than 512 MiB"]);
}

#[tokio::test]
async fn clusters_come_from_secrets_and_the_local_one_only_without_a_selector() {
    let mut world = World::new().await;
    world.surroundings.clusters = [cluster("EU_1", "prod"), cluster("lab", "dev")].into();
    let prod = "selector: {matchLabels: {stage: prod}}";
    let cases: &[(&str, &str, &[&str])] = &[
        ("", "{{.nameNormalized}}", &["eu-1", "in-cluster", "lab"]),
        (prod, "{{.server}} {{.metadata.labels.stage}} {{.metadata.annotations}}", &["https://prod.test prod map[]"]),
        (prod, "[{{index .metadata.labels \"absent\"}}]", &["[]"]),
        (
            &format!("{prod}, values: {{v: '{{{{metadata.labels.stage}}}}'}}"),
            "plain:{{name}} {{values.v}}",
            &["EU_1 prod"],
        ),
        ("selector: {matchExpressions: [{key: absent, operator: DoesNotExist}]}", "{{.name}}", &["EU_1", "lab"]),
        (
            "flatList: true, values: {v: '{{.name}}'}",
            "{{range .clusters}}{{.values.v}},{{end}}",
            &["EU_1,lab,in-cluster,"],
        ),
    ];
    for (fields, text, expected) in cases {
        assert_eq!(world.fill(&format!("clusters: {{{fields}}}"), text).await.unwrap(), *expected, "{fields}");
    }

    let both = "matrix: {generators: [{list: {elements: [{wanted: dev}]}}, {clusters: {
        selector: {matchLabels: {stage: '{{.wanted}}'}}, values: {outer: '{{.wanted}}', own: '{{.name}}'}}}]}";
    assert_eq!(world.fill(both, "{{.values.outer}} {{.values.own}}").await.unwrap(), ["dev lab"]);

    world.surroundings.clusters =
        [RegisteredCluster { server: IN_CLUSTER_SERVER.to_owned(), ..cluster("home", "") }].into();
    assert_eq!(world.fill("clusters: {}", "{{.name}}").await.unwrap(), ["home"]);
}

#[tokio::test]
async fn decisions_name_registered_clusters_and_what_cannot_be_read_is_no_empty_list() {
    let mut world = World::new().await;
    world.surroundings.clusters = [cluster("eu", "prod"), cluster("lab", "dev")].into();
    let fill = async |how: &str| {
        let generator =
            format!("clusterDecisionResource: {{configMapRef: shape, values: {{v: '{{{{.name}}}}'}}, {how}}}");
        world.fill(&generator, "{{.server}} {{.score}} {{.values.v}}").await
    };
    let shape = json!({"apiVersion": "a.test/v1", "kind": "placements", "statusListKey": "picks", "matchKey": "id"});
    world.objects.0.lock().insert("configmaps", vec![json!({"metadata": {"name": "shape"}, "data": shape})]);
    assert_fails(fill("name: a").await, &["cannot list placements.a.test: forbidden"]);

    let placement = |name, status| json!({"metadata": {"name": name, "labels": {"is": name}}, "status": status});
    let placements = vec![
        placement("a", json!({"picks": [{"id": "eu", "score": 2_000_000}, {"id": "unknown"}]})),
        placement("new", Value::Null),
        placement("other-list", json!({"clusters": []})),
        placement("other-key", json!({"picks": [{"name": "eu"}]})),
    ];
    world.objects.0.lock().insert("placements", placements);
    for how in ["name: a", "labelSelector: {matchLabels: {is: a}}"] {
        assert_eq!(fill(how).await.unwrap(), ["https://prod.test 2000000 {{.name}}"]);
    }
    assert!(fill("name: new").await.unwrap().is_empty());
    assert_fails(fill("name: absent").await, &["there is no placements.a.test named absent"]);
    assert_fails(fill("name: other-list").await, &["has no list `status.picks`"]);
    assert_fails(fill("name: other-key").await, &["a decision without `id`"]);
    assert_fails(fill("name: a, labelSelector: {matchLabels: {}}").await, &["exactly one"]);
}
