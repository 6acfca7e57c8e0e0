//! Which request writes an object, when it is created anew, and the destination namespace.

use std::sync::Arc;

use serde_json::{Value, json};

use super::diff_rules::target_of;
use super::world::{NOTHING, World, annotated, assert_mentions, config_map, merged, object};
use crate::comparison::{Comparison, Presence, Resource};
use crate::diff::{self, Ignored, Schema};
use crate::live::Facts;
use crate::namespace;
use crate::options::SyncOptions;
use crate::recreate::{self, Recreation};
use crate::write::{self, Applying, Write};

fn with_options(manifest: Value, options: &str) -> Value {
    annotated(manifest, "sync-options", options)
}

#[test]
fn only_what_decides_a_deletion_changes_an_objects_standing() {
    let judged = json!({"metadata": {"uid": "1"}});
    for (metadata, is_same) in [
        (json!({"uid": "1", "resourceVersion": "9", "annotations": {"example.com/leader": "a"}}), true),
        (json!({"uid": "1", "annotations": {"argocd.argoproj.io/sync-options": "Prune=false"}}), false),
        (json!({"uid": "1", "ownerReferences": [{}]}), false),
        (json!({"uid": "2"}), false),
    ] {
        let now = json!({"metadata": metadata});
        assert_eq!([(&judged, &now), (&now, &judged)].map(|(a, b)| crate::live::has_same_standing(a, b)), [is_same; 2]);
    }
}

#[test]
fn replace_beats_server_side_apply_and_counts_on_the_live_object() {
    let target = target_of(&World::new(), &config_map("a", "2"));
    let live = merged(config_map("a", "1"), json!({"metadata": {"resourceVersion": "7"}, "status": {"kept": true}}));
    let write = |live: &Value, options: &[&str]| {
        write::apply(&target, Some(live), SyncOptions::parse(options), &Schema::schemaless()).unwrap()
    };
    let annotated_live = with_options(live.clone(), "Replace=true");
    for write in [write(&live, &["ServerSideApply=true", "Replace=true"]), write(&annotated_live, &[])] {
        let Write::Replace(object) = write else { panic!("{write:?}") };
        assert_eq!([&object["metadata"]["resourceVersion"], &object["status"]], [&json!("7"), &live["status"]]);
    }
}

#[test]
fn kept_values_are_not_recorded_as_ours_and_marks_are_never_kept_out() {
    let target = target_of(&World::new(), &config_map("a", "git"));
    let live = merged(config_map("a", "live"), json!({"metadata": {"annotations": {"theirs": "1"}}}));
    let mut kept = Ignored::default();
    ["/data", "/metadata/annotations"].iter().for_each(|pointer| kept.live.add_pointer(pointer, &live));
    let (options, schema) = (SyncOptions::default(), &Schema::schemaless());
    let applying =
        Applying { target: &target, live: Some(&live), options, schema, kept: &kept, migration_manager: None };
    let Write::MergePatch(patch) = applying.write().unwrap() else { panic!("not a patch") };
    let written = merged(live, patch);
    assert_eq!([&written["data"]["value"], &written["metadata"]["annotations"]["theirs"]], ["live", "1"]);
    assert_eq!(diff::last_applied(&target.key.kind, &written), Some(target.marked()));
    assert!(written["metadata"]["annotations"]["argocd.argoproj.io/tracking-id"].is_string());
}

#[test]
fn server_side_apply_adopts_the_fields_of_the_named_manager() {
    let target = target_of(&World::new(), &config_map("a", "1"));
    let entries = ["kubectl-client-side-apply", "helm"].map(|name| json!({"manager": name, "operation": "Update"}));
    let live = json!({"metadata": {"managedFields": entries}});
    let adopted = |migration_manager, option: &str| {
        let (options, schema) = (SyncOptions::parse(["ServerSideApply=true", option]), &Schema::schemaless());
        let kept = &Ignored::default();
        match (Applying { target: &target, live: Some(&live), options, schema, kept, migration_manager }).write() {
            Ok(Write::ServerSideApply { adopt_from, .. }) => adopt_from,
            other => panic!("{other:?}"),
        }
    };
    assert_eq!(adopted(None, ""), ["kubectl-client-side-apply"]);
    assert_eq!(adopted(Some("helm"), ""), ["helm"]);
    assert_eq!(adopted(Some("helm"), "ClientSideApplyMigration=false"), NOTHING);
}

#[test]
fn an_object_is_deleted_to_make_way_only_on_request_or_for_another_role() {
    let binding =
        |role| merged(object("rbac.authorization.k8s.io/v1", "RoleBinding", "a"), json!({"roleRef": {"name": role}}));
    let job = object("batch/v1", "Job", "a");
    let leaving = json!({"metadata": {"deletionTimestamp": "2026-01-01T12:00:00Z"}});
    let both = "Force=true,Replace=true";
    let cases = [
        (job.clone(), json!({}), Recreation::Never),
        (with_options(job.clone(), "Replace=true"), json!({}), Recreation::Never),
        (with_options(job.clone(), "Force=true"), json!({}), Recreation::IfImmutable),
        (with_options(job.clone(), "Force=true"), leaving, Recreation::AtOnce),
        (job, with_options(json!({}), both), Recreation::AtOnce),
        (with_options(object("v1", "Namespace", "a"), both), json!({}), Recreation::Never),
        (
            with_options(object("apiextensions.k8s.io/v1", "CustomResourceDefinition", "a"), both),
            json!({}),
            Recreation::Never,
        ),
        (binding("view"), binding("view"), Recreation::Never),
        (binding("view"), binding("edit"), Recreation::AtOnce),
    ];
    for (manifest, live, expected) in cases {
        let target = target_of(&World::new(), &manifest);
        let options = write::options_for(&target, Some(&live), SyncOptions::parse(["Force=true"]));
        assert_eq!(recreate::decide(&target.key.kind, &manifest, &live, options), expected, "{manifest}");
    }
}

#[test]
fn an_object_in_sync_is_written_only_where_a_sync_is_meant_to() {
    let rewrites = |own: &str, differs_where_ignored, option: &str, is_by_hand| {
        let target = target_of(&World::new(), &with_options(config_map("a", "1"), own));
        let live = Presence::Present(Arc::new(Facts::default()));
        let resource = Resource::new(target.key.clone(), "v1".to_owned(), Some(target));
        write::rewrites(&Resource { live, differs_where_ignored, ..resource }, SyncOptions::parse([option]), is_by_hand)
    };
    assert!(rewrites("", true, "", true) && rewrites("Force=true", false, "Replace=true", false));
    assert!(!rewrites("", true, "", false) && !rewrites("Replace=true", false, "", true));
    assert!(!rewrites("", true, "RespectIgnoreDifferences=true", true));
    assert!(!rewrites("Force=true,Replace=true", true, "ApplyOutOfSyncOnly=true", true));
}

#[test]
fn a_child_keeps_the_finalizers_of_its_delete_hooks() {
    let (cascade, hooks) =
        ("resources-finalizer.argocd.argoproj.io", "pre-delete-finalizer.argocd.argoproj.io/cleanup");
    let finalizers = |names: &[&str]| json!({"metadata": {"finalizers": names}});
    let child = |names: &[&str]| merged(object("argoproj.io/v1alpha1", "Application", "child"), finalizers(names));
    let mut world = World::new();
    world.commit(&[child(&[cascade])]).settle();
    assert_eq!(world.edit("child", finalizers(&[cascade, hooks])).settle(), NOTHING);
    assert_eq!(world.commit(&[child(&[])]).settle(), ["apply child"]);
    assert_eq!(world.get("child").unwrap()["metadata"]["finalizers"], json!([hooks]));
}

fn labelling(team: &str) -> Value {
    json!({"syncOptions": ["CreateNamespace=true"], "managedNamespaceMetadata": {"labels": {"team": team}}})
}

#[test]
fn the_namespace_is_outdated_until_a_sync_or_its_own_fields_show_otherwise() {
    let mut world = World::new();
    world.policy(labelling("a")).commit(&[config_map("a", "1")]);
    let is_outdated =
        |world: &World, live: Option<Value>| namespace::is_outdated(&world.app, &Comparison::default(), || live);
    assert!(is_outdated(&world, None));
    assert_eq!(world.settle(), ["apply shop", "apply a"]);
    assert_eq!(
        world.status()["operationState"]["syncResult"]["managedNamespaceMetadata"],
        json!({"labels": {"team": "a"}})
    );
    assert!(!is_outdated(&world, None));

    let fields = json!({"f:metadata": {"f:labels": {"f:team": {}}}});
    let entry = json!({"manager": "argocd-controller", "operation": "Apply", "fieldsV1": fields});
    let live = |team| Some(json!({"metadata": {"labels": {"team": team, "theirs": "1"}, "managedFields": [entry]}}));
    world.policy(labelling("b"));
    assert!(is_outdated(&world, live("a")) && !is_outdated(&world, live("b")));
    assert!(!is_outdated(world.policy(json!({"syncOptions": null})), live("a")));
}

#[test]
fn a_managed_namespace_needs_permission_yields_to_a_manifest_and_is_never_pruned() {
    let mut world = World::new();
    world.project["spec"]["clusterResourceWhitelist"] = json!([]);
    assert_eq!(world.policy(labelling("a")).commit(&[config_map("a", "1")]).settle(), NOTHING);
    assert_mentions(&world.message(), &["Namespace"]);

    let mut world = World::new();
    world.policy(labelling("a")).commit(&[object("v1", "Namespace", "shop"), config_map("a", "1")]).settle();
    assert_eq!(world.get("shop").unwrap()["metadata"]["labels"], Value::Null);
    assert_eq!(world.commit(&[config_map("a", "2")]).settle(), ["apply shop", "apply a"]);
}
