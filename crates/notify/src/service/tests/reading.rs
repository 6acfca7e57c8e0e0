use serde_json::json;

use super::render;
use crate::service::{InvalidService, Notification, Service};

#[test]
fn settings_are_read_as_go_reads_them_and_the_rest_is_named() {
    let config = json!({
        "URL": "http://127.0.0.1/s3cret\n",
        "insecureskipverify": "yes",
        "retryMax": "2",
        "retryWaitMin": 1_000_000,
        "basicAuth": {"username": "me", "password": 1234},
        "headers": [{"name": "a", "value": true, "colour": "red"}],
        "maxIdleConns": 5,
        "absent": null,
    });
    let service = Service::parse("webhook", &config).unwrap();
    assert_eq!(service.ignored_fields(), ["headers[0].colour", "maxIdleConns"]);
    assert!(!format!("{service:?}").contains("s3cret"));
}

#[test]
fn a_fault_names_its_field_and_never_its_value() {
    let url = "http://127.0.0.1";
    let cases = [
        ("webhook", json!(null), "`url` is missing"),
        ("webhook", json!("s3cret"), "must be a YAML mapping"),
        ("webhook", json!({"url": "$s3cret"}), "`url` must be an http"),
        ("webhook", json!({"url": "file:///s3cret"}), "`url` must be an http"),
        ("webhook", json!({"url": url, "headers": {"a": "s3cret"}}), "`headers` must be a list"),
        ("webhook", json!({"url": url, "headers": ["s3cret"]}), "`headers[0]` must be a mapping"),
        ("webhook", json!({"url": url, "retryWaitMax": "s3cret"}), "`retryWaitMax` must be a duration"),
        ("slack", json!({"token": ["s3cret"]}), "`token` must be text"),
        ("slack", json!({"token": " "}), "`token` is missing"),
        ("email", json!({"host": "h", "port": 70_000}), "`port` must be a whole number"),
        ("email", json!({"host": "h", "port": 25, "from": "s3cret"}), "`from` must be an e-mail address"),
        ("github", json!({"appID": 1, "privateKey": "s3cret"}), "`privateKey` must be an RSA key"),
    ];
    for (kind, config, words) in cases {
        let error = Service::parse(kind, &config).unwrap_err().to_string();
        assert!(error.contains(words) && !error.contains("s3cret"), "{config}: {error}");
    }
    assert_eq!(Service::parse("awssqs", &json!({})).unwrap_err(), InvalidService::Unsupported("awssqs".into()));
}

#[test]
fn the_fields_of_a_template_that_no_service_reads_are_named() {
    let template = json!({
        "Message": "{{.name}}",
        "awssqs": {"messageGroupId": "a"},
        "github": {"status": {"state": "success", "context": "cd"}},
        "slack": {"attachments": "[{{range .all}}{{end}}]"},
        "teams": {"template": "{{toJson .}}", "title": "unused, but known"},
        "webhook": {"a": {"body": "b", "headers": []}},
    });
    let ignored = Notification::ignored_fields(&template).unwrap();
    assert_eq!(ignored, ["webhook.a.headers", "github.status.context", "awssqs"]);
    let error = Notification::ignored_fields(&json!({"slack": {"blocks": [{}]}})).unwrap_err();
    assert!(error.starts_with("`slack.blocks` must be text"), "{error}");
}

#[test]
fn a_broken_section_fails_only_its_own_service() {
    let template = json!({
        "message": "{{.name}}",
        "email": {"subject": "{{nonsense}}"},
        "slack": {"attachments": r#"[{"text": "s3cret "in quotes""}]"#},
        "teams": {"facts": "{}"},
    });
    let faults = [
        ("email", "`email.subject` cannot be rendered: no such function"),
        ("slack", "`slack.attachments` makes no JSON"),
        ("teams", "`teams.facts` must make a JSON array"),
    ];
    for (kind, words) in faults {
        let error = render(kind, &template).unwrap_err();
        assert!(error.starts_with(words) && !error.contains("s3cret"), "{error}");
    }
    assert!(render("telegram", &template).is_ok());
}
