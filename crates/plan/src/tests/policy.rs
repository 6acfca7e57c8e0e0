use std::sync::Arc;

use headway_model::settings::Settings;
use serde_json::{Value, json};

use super::world::*;
use crate::admission::{Admission, RegisteredCluster};
use crate::policy::Policy;

/// The reasons against an Application, after these patches to its project's spec and its own.
fn faults(project: Value, spec: Value) -> String {
    let mut world = World::new();
    let project = serde_json::from_value(merged(world.project.clone(), json!({"spec": project}))).unwrap();
    let cluster = |name: &str, server: &str| RegisteredCluster {
        name: name.to_owned(),
        server: server.to_owned(),
        project: String::new(),
        ..RegisteredCluster::default()
    };
    let clusters = [
        cluster("here", "https://kubernetes.default.svc"),
        cluster("twin", "https://a.example"),
        cluster("twin", "https://b.example"),
    ];
    let app = &world.patch(json!({"spec": spec})).app;
    let admission = Admission::of(app, Some(Arc::new(Policy::new(project))), &clusters, &Settings::default());
    admission.verdict().err().unwrap_or_default().join("\n")
}

#[test]
fn repositories_are_matched_in_their_normal_form() {
    let cases = [
        (json!(["https://GIT.example/web.git"]), true),
        (json!(["https://git.example/*"]), true),
        (json!(["https://*"]), false),
        (json!(["https://**"]), true),
        (json!(["*", "!https://git.example/web"]), false),
        (json!(["!https://git.example/other"]), true),
        (json!(["*", "!https://git.example/{other"]), false),
        (json!([]), false),
    ];
    for (patterns, permitted) in cases {
        assert_eq!(faults(json!({"sourceRepos": patterns}), json!({})).is_empty(), permitted, "{patterns}");
    }
}

#[test]
fn a_destination_matches_by_server_or_name_and_a_veto_wins() {
    let everything = json!({"server": "*", "namespace": "*"});
    let cases = [
        (json!([{"server": "https://kubernetes.*", "namespace": "sh*"}]), true),
        (json!([{"name": "here", "namespace": "shop"}]), true),
        (json!([{"server": "*", "namespace": "other"}]), false),
        (json!([everything, {"server": "*", "namespace": "!shop"}]), false),
        (json!([everything, {"name": "!here", "namespace": "*"}]), false),
        (json!([everything, {"server": "https://a.example", "namespace": "!shop"}]), true),
        (json!([{"server": "*", "namespace": "!kube-system"}]), true),
    ];
    for (rules, permitted) in cases {
        assert_eq!(faults(json!({"destinations": rules}), json!({})).is_empty(), permitted, "{rules}");
    }
}

#[test]
fn a_bad_destination_or_source_is_named() {
    let cases = [
        (json!({"destination": {"name": "here"}}), "both"),
        (json!({"destination": {"server": null}}), "neither"),
        (json!({"destination": {"server": null, "name": "twin"}}), "several"),
        (json!({"destination": {"server": null, "name": "nowhere"}}), "nowhere is not registered"),
        (json!({"destination": {"server": "https://c.example/"}}), "c.example is not registered"),
        (json!({"source": null}), "no source"),
    ];
    cases.into_iter().for_each(|(spec, cause)| assert_mentions(&faults(json!({}), spec), &[cause]));
    assert_eq!(faults(json!({}), json!({"destination": {"server": null, "name": "in-cluster"}})), "");
}

#[test]
fn a_forbidden_object_stops_the_whole_sync() {
    let stray = merged(config_map("stray", "1"), json!({"metadata": {"namespace": "kube-system"}}));
    let cases = [
        (json!({"destinations": [{"server": "*", "namespace": "shop"}]}), stray),
        (json!({"clusterResourceWhitelist": null}), object("v1", "Namespace", "n")),
        (
            json!({"clusterResourceBlacklist": [{"group": "", "kind": "*", "name": "kube-*"}]}),
            object("v1", "Namespace", "kube-x"),
        ),
        (json!({"namespaceResourceBlacklist": [{"group": "", "kind": "Secret"}]}), object("v1", "Secret", "s")),
    ];
    for (rules, forbidden) in cases {
        let mut world = World::new();
        world.project = merged(world.project.clone(), json!({"spec": rules}));
        assert_eq!(world.commit(&[config_map("a", "1"), forbidden]).settle(), NOTHING);
        assert_mentions(&world.message(), &["is not permitted in project 'default'"]);
    }
}

#[test]
fn an_operation_cannot_bring_a_source_that_the_project_forbids() {
    let mut world = World::new();
    world.project["spec"]["sourceRepos"] = json!(["https://git.example/web"]);
    world.policy(json!({"automated": null})).commit(&[config_map("a", "1")]);
    assert_eq!(world.sync_by_hand(json!({"source": {"repoURL": "https://git.example/other"}})).settle(), NOTHING);
    assert_mentions(&world.message(), &["git.example/other is not permitted"]);
}
