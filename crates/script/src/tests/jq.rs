use serde_json::{Value, json};

use super::pool;
use crate::jq::Fault;
use crate::{Error, Pool};

fn object() -> Value {
    json!({
        "data": {"a/b~": "hunter2", "tls.crt": "x"},
        "items": [{"name": "app-1", "port": 1}, {"name": "sidecar", "port": 2}, {"name": "app-2"}],
    })
}

#[tokio::test]
async fn expressions_remove_what_jq_removes() {
    let cases: &[(&str, &[&str])] = &[
        (r#".data["a/b~"]"#, &["/data/a~1b~0"]),
        (r#".data."tls.crt", .data.["tls.crt"]"#, &["/data/tls.crt"]),
        (".absent.deeper[0].still", &[]),
        (".absent[]?.name", &[]),
        (".data?.absent[]?.name", &[]),
        (".items[].port", &["/items/1/port", "/items/0/port"]),
        (r#".items[] | select(.name | startswith("app"))"#, &["/items/2", "/items/0"]),
        (r#".items[] | select(.name == "sidecar").port"#, &["/items/1/port"]),
        (r#".items[] | select(.name | test("^SIDE"; "i") or contains("-2"))"#, &["/items/2", "/items/1"]),
        (r#".items[] | select(.name | IN("app-1", "other"))"#, &["/items/0"]),
        (
            r#".items[] | select(.labels | has("a") | not) | select(.tags | index("a") | not).name | select(. < "b")"#,
            &["/items/2/name", "/items/0/name"],
        ),
        (r#".items[] | select(.port | ltrimstr("a") == 2)"#, &["/items/1"]),
        (".items[-1], .items[7], .items[-7]", &["/items/2"]),
        (".items[1:]", &["/items/2", "/items/1"]),
        (".items[1:][0].port", &["/items/1/port"]),
        (".. | .port? | select(. == 2)", &["/items/1/port"]),
        (r#". as $all | .data[$all.data | keys[] | select(endswith(".crt"))]"#, &["/data/tls.crt"]),
        ("if env == {} and $ENV == {} then .data else empty end # a comment", &["/data"]),
    ];
    let pool = pool();
    for (expression, removed) in cases {
        let deleted = pool.jq_delete(&[expression], vec![object()]).await;
        assert_eq!(deleted.failures, [], "{expression}");
        assert_eq!(deleted.objects[0].removed, *removed, "{expression}");
    }
}

#[tokio::test]
async fn a_failing_expression_is_skipped_and_quotes_no_value() {
    let expressions = [
        ".items[0]",
        ".data[",
        ".data.a-b",
        ".data[][]",
        ".data[] | error",
        ".data | keys",
        "halt",
        ".items[0], .data",
    ];
    let deleted = pool().jq_delete(&expressions, vec![object(), json!({"data": {}})]).await;
    assert_eq!(deleted.objects[0].object, json!({"items": [{"name": "app-2"}]}));
    assert_eq!(deleted.objects[1].object, json!({}));
    let invalid: Vec<_> = deleted.failures.iter().map(|failure| matches!(failure.fault, Fault::Invalid(_))).collect();
    assert_eq!(invalid, [true, true, false, false, false, false]);
    assert!(!format!("{:?}", deleted.failures).contains("hunter2") && !deleted.is_transient());
}

#[tokio::test]
async fn an_expression_that_runs_away_spares_the_others() {
    let expressions = ["until(false; .)", "def f: [f]; .[f]", ".data"];
    let deleted = pool().jq_delete(&expressions, vec![object(), object()]).await;
    let faults: Vec<_> = deleted.failures.iter().map(|failure| &failure.fault).collect();
    assert!(matches!(faults[..], [Fault::Stopped(Error::Time(_)), Fault::Stopped(_)]), "{faults:?}");
    assert!(deleted.objects.iter().all(|remainder| remainder.removed == ["/data"]) && !deleted.is_transient());
}

#[tokio::test]
async fn a_worker_that_cannot_start_is_a_passing_failure() {
    assert!(Pool::new(None).jq_delete(&[".data"], vec![object()]).await.is_transient());
}
