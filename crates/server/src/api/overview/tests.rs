use std::sync::Arc;

use headway_model::application::Application;
use serde_json::{Value, json};

use super::row::{Row, State};
use super::survey::Survey;

fn app(name: &str, project: &str, status: &Value) -> Arc<Application> {
    let source = json!({"repoURL": "https://git.example/Shop.git", "path": name});
    let spec = json!({"project": project, "source": source, "destination": {"name": "edge"}});
    let metadata = json!({"name": name, "labels": {"team": project}});
    Arc::new(serde_json::from_value(json!({"metadata": metadata, "spec": spec, "status": status})).unwrap())
}

fn status(sync: &str, health: &str) -> Value {
    json!({"sync": {"status": sync}, "health": {"status": health}})
}

fn survey(query: Value) -> Survey {
    let apps = [
        app("a", "one", &status("Synced", "Healthy")),
        app("b", "one", &status("OutOfSync", "Healthy")),
        app("c", "two", &status("Synced", "Progressing")),
        app("d", "two", &status("Synced", "Degraded")),
        app("e", "one", &status("Synced", "Degraded")),
    ];
    Survey::of(&apps, &serde_json::from_value(query).unwrap()).unwrap()
}

fn names(query: Value) -> String {
    survey(query).window.iter().map(|app| app.name()).collect()
}

#[test]
fn what_needs_attention_comes_first() {
    assert_eq!(names(json!({})), "decba");
    assert_eq!(names(json!({"offset": 1, "limit": 2})), "ec");
    assert_eq!(names(json!({"offset": u32::MAX})), "");
    assert_eq!(names(json!({"sort": "name"})), "abcde");
}

#[test]
fn every_filter_must_fit() {
    assert_eq!(names(json!({"health": ["Degraded", "Healthy"], "project": ["one"]})), "eba");
    assert_eq!(names(json!({"selector": "team!=one", "cluster": ["edge"]})), "dc");
    assert_eq!(names(json!({"search": " shop TWO "})), "dc");
}

#[test]
fn a_facet_is_counted_under_the_filters_of_the_others() {
    let survey = survey(json!({"health": ["Degraded"], "project": ["one"]}));
    let counts = |facet| {
        let counts = survey.counts.iter().filter(|it| it.facet == facet);
        counts.map(|it| format!("{} {}", it.value, it.count)).collect::<Vec<_>>()
    };
    assert_eq!((survey.total, survey.matching), (5, 1));
    assert_eq!(counts("health"), ["Healthy 2", "Degraded 1"]);
    assert_eq!(counts("project"), ["one 1", "two 1"]);
    assert_eq!(counts("label"), ["team=one 1"]);
}

#[test]
fn errors_and_failed_syncs_need_attention_and_say_why() {
    let mut broken = status("Unknown", "Healthy");
    broken["conditions"] = json!([{"type": "ComparisonError", "message": "no such folder"}]);
    let broken = app("web", "one", &broken);
    assert_eq!(State::of(&broken), State::Attention);
    assert_eq!(Row::of(&broken, None).reason, "cannot be compared: no such folder");

    for (is_dry_run, state) in [(false, State::Attention), (true, State::Settled)] {
        let mut failed = status("Synced", "Healthy");
        failed["operationState"] = json!({"phase": "Failed", "operation": {"sync": {"dryRun": is_dry_run}}});
        assert_eq!(State::of(&app("web", "one", &failed)), state);
    }
    assert_eq!(State::of(&app("new", "one", &Value::Null)), State::Waiting);
}
