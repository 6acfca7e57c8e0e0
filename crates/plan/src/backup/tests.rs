use serde_json::{Value, json};

use super::*;
use crate::tests::world::merged;

const HOME: &str = "argocd";

fn app(changes: Value) -> Value {
    let metadata = json!({"name": "web", "finalizers": ["resources-finalizer.argocd.argoproj.io"]});
    let status = json!({"reconciledAt": "2026-01-01T12:00:00Z", "history": [{"id": 1}]});
    let app = json!({"apiVersion": "argoproj.io/v1alpha1", "kind": "Application", "metadata": metadata, "spec": {"project": "a"}, "status": status});
    merged(app, changes)
}

fn id(kind: Kind) -> Id {
    Id { kind, namespace: HOME.to_owned(), name: "web".to_owned() }
}

fn read(text: &str) -> Result<Backup, Flaw> {
    Backup::read(text.as_bytes(), HOME)
}

#[test]
fn no_beginning_of_our_export_can_be_read() {
    let objects = [app(json!({})), app(json!({"metadata": {"namespace": "team"}}))];
    let text = write(objects.iter());
    assert_eq!(read(&text).unwrap().objects.into_values().collect::<Vec<_>>(), objects);
    assert!(read(&text.replace('\n', "\r\n")).is_ok());
    for length in 0..text.len() - 1 {
        assert!(read(&text[..length]).is_err(), "{length}");
    }
}

#[test]
fn another_file_prunes_only_if_it_ends_like_an_export() {
    let text = headway_model::yaml::to_string(&app(json!({})));
    let prunes =
        |ending: &str, kind| read(&format!("{text}{ending}")).unwrap().vouches_for_lack_of([id(kind)].iter()).is_ok();
    assert!(!prunes("", Kind::Secret));
    assert!(prunes("---\n", Kind::Application));
    assert!(!prunes("---\n", Kind::ApplicationSet));
    assert!(prunes("---\n# End of export\n", Kind::ApplicationSet));
}

#[test]
fn a_listing_loses_its_owners_and_a_foreign_or_repeated_object_is_refused() {
    let listed = app(json!({"metadata": {"uid": "1", "ownerReferences": [{"uid": "2"}], "deletionTimestamp": "x"}}));
    let list = |items: &[&Value]| read(&json!({"apiVersion": "v1", "kind": "List", "items": items}).to_string());
    assert_eq!(list(&[&listed]).unwrap().objects[&id(Kind::Application)], app(json!({})));
    assert!(matches!(list(&[&listed, &listed]), Err(Flaw::Repeated(1, _))));
    assert!(matches!(list(&[&app(json!({"apiVersion": "app.k8s.io/v1"}))]), Err(Flaw::ForeignKind(..))));
    assert!(matches!(list(&[&app(json!({"spec": null}))]), Err(Flaw::Incomplete(_, "spec"))));
}

#[test]
fn an_update_writes_only_what_the_backup_knows_better() {
    let (plain, later) = (Options::default(), "2026-01-02T12:00:00Z");
    let (stopping, tracking) = (Options { stops_operations: true, ..plain }, Options { keeps_tracking: true, ..plain });
    let marked = |owner: &str| json!({"metadata": {"labels": {"app.kubernetes.io/instance": owner}}});
    let compared = json!({"metadata": {"annotations": {"headway/inputs": "1"}}, "status": {"reconciledAt": later}});
    let cases = [
        (json!({}), plain, ""),
        (json!({"spec": {"project": "b"}}), plain, "add /spec"),
        (json!({"status": null}), plain, "add /status"),
        (compared, plain, ""),
        (json!({"status": {"reconciledAt": later, "history": null}}), plain, "add /status"),
        (json!({"operation": {"sync": {}}}), plain, ""),
        (json!({"operation": {"sync": {}}}), stopping, "remove /operation"),
        (json!({"metadata": {"annotations": {"kubectl.kubernetes.io/last-applied-configuration": "{}"}}}), plain, ""),
        (json!({"metadata": {"annotations": {"note": "x"}}}), plain, "remove /metadata/annotations"),
        (marked("new"), plain, "add /metadata/labels"),
        (marked("new"), tracking, ""),
    ];
    for (changes, options, expected) in cases {
        let saved = app(marked("old"));
        let patch = to_update(&id(Kind::Application), &saved, &merged(saved.clone(), changes.clone()), options);
        let steps = patch.iter().flat_map(|patch| patch.as_array().unwrap()).skip(1);
        let steps: Vec<_> = steps.map(|it| format!("{} {}", it["op"], it["path"]).replace('"', "")).collect();
        assert_eq!(steps.join(", "), expected, "{changes}");
    }
}
