//! Which rules reach an object, and what they make of a difference.

use std::sync::Arc;

use headway_model::settings::{Parameters, Settings};
use headway_model::{Manifest, Origin};
use serde_json::{Value, json};

use super::world::{World, annotated, assert_mentions, config_map, merged, object};
use crate::diff::{Ignored, Schema};
use crate::diff_rules::{DiffRules, Strategy};
use crate::drift::{Finding, Pair};
use crate::options::SyncOptions;
use crate::target::{Claimant, Target, Targets};

pub fn target_of(world: &World, manifest: &Value) -> Arc<Target> {
    let manifest = Manifest::new(manifest, Origin { file: "all.yaml".into(), line: 1 }).unwrap();
    Targets::resolve(&[manifest], Claimant::of(&world.app, &world.settings), world).objects.remove(0)
}

fn configured(settings: &[(&str, &str)]) -> World {
    let data = settings.iter().map(|(key, value)| (key.to_string(), value.to_string())).collect();
    let mut world = World::new();
    world.settings = Settings::from_config_map(&data);
    assert_eq!((&world.settings.invalid, &world.settings.unsupported_keys), (&Vec::new(), &Vec::new()));
    world
}

fn ignoring(rule: Value) -> World {
    let mut world = World::new();
    world.patch(json!({"spec": {"ignoreDifferences": [rule]}}));
    world
}

/// Whether the object is in sync after this edit.
fn tolerates(world: &World, manifest: &Value, edit: Value) -> bool {
    let (target, schema) = (target_of(world, manifest), Schema::schemaless());
    let live = merged(target.marked(), edit);
    let rules = DiffRules::of(&world.app, &world.settings);
    let rules = rules.for_object(&target);
    let [desired, current] = [&target.marked(), &live].map(|version| rules.finish(rules.select(version)));
    let mut pair = Pair::new(&target, &live, SyncOptions::default(), &schema, false);
    pair.follow(&target.key.kind, &rules, &Ignored { desired, live: current });
    pair.find() == Finding::InSync
}

fn widget() -> Value {
    merged(object("shop.example/v1", "Widget", "a"), json!({"spec": {"size": 1, "colour": "red"}}))
}

#[test]
fn a_rule_of_the_spec_goes_by_globs_and_exact_names() {
    let cases = [
        (json!({"group": "shop.example", "kind": "Widget"}), true),
        (json!({"group": "*.example", "kind": "W*", "name": "a", "namespace": "shop"}), true),
        (json!({"kind": "Widget"}), false),
        (json!({"group": "*", "kind": "*", "name": "*"}), false),
        (json!({"group": "*", "kind": "*", "namespace": "other"}), false),
    ];
    for (rule, reaches) in cases {
        let world = ignoring(merged(rule.clone(), json!({"jsonPointers": ["/spec/size"]})));
        assert_eq!(tolerates(&world, &widget(), json!({"spec": {"size": 2}})), reaches, "{rule}");
        assert!(!tolerates(&world, &widget(), json!({"spec": {"colour": "blue"}})));
    }
}

#[test]
fn the_settings_have_rules_in_three_forms() {
    let (size, colour) = ("jsonPointers: [/spec/size]", "jsonPointers: [/spec/colour]");
    let legacy =
        ("resource.customizations", "shop.example/Widget:\n  ignoreDifferences: |\n    jsonPointers: [/spec/size]");
    let (all, own) = (
        "resource.customizations.ignoreDifferences.all",
        "resource.customizations.ignoreDifferences.shop.example_Widget",
    );
    let cases: [(&[_], _); 6] = [
        (&[legacy], true),
        (&[(all, size)], true),
        (&[(all, size), (own, colour)], true),
        (&[(own, size), ("resource.customizations.ignoreResourceUpdates.all", colour)], true),
        (&[legacy, (own, colour)], false),
        (&[("resource.customizations.ignoreDifferences.Widget", size)], false),
    ];
    for (settings, reaches) in cases {
        assert_eq!(tolerates(&configured(settings), &widget(), json!({"spec": {"size": 2}})), reaches, "{settings:?}");
    }
}

#[test]
fn a_secrets_entry_goes_by_either_name() {
    let secret = merged(object("v1", "Secret", "a"), json!({"stringData": {"token": "initial"}}));
    for pointer in ["/data/token", "/stringData/token", "/stringData"] {
        let world = ignoring(json!({"kind": "Secret", "jsonPointers": [pointer]}));
        assert!(tolerates(&world, &secret, json!({"data": {"token": "bmV3"}})), "{pointer}");
    }
}

#[test]
fn aggregated_rules_and_known_types_are_forgiven_on_request() {
    let plain = merged(object("rbac.authorization.k8s.io/v1", "ClusterRole", "a"), json!({"rules": []}));
    let (aggregated, filled) = (merged(plain.clone(), json!({"aggregationRule": {}})), json!({"rules": [{}]}));
    let world = configured(&[
        ("resource.compareoptions", "ignoreAggregatedRoles: true\nignoreDifferencesOnResourceUpdates: true"),
        ("resource.customizations.knownTypeFields.shop.example_Widget", "- {field: spec.size, type: core/Quantity}"),
    ]);
    assert!(tolerates(&world, &aggregated, filled.clone()));
    assert!(!tolerates(&world, &plain, filled.clone()) && !tolerates(&World::new(), &aggregated, filled));
    let respelled = json!({"spec": {"size": "1000m"}});
    assert!(tolerates(&world, &widget(), respelled.clone()) && !tolerates(&World::new(), &widget(), respelled));
}

#[test]
fn what_cannot_be_followed_is_reported() {
    let mut world = ignoring(json!({"kind": "[", "jsonPointers": ["/data"]}));
    world.commit(&[config_map("a", "1")]).settle();
    assert_mentions(&world.conditions(), &["IgnoreDifferencesWarning", "not a valid glob"]);

    let mut world = configured(&[("resource.compareoptions", "ignoreResourceStatusField: off")]);
    world.patch(json!({"spec": {"ignoreDifferences": [{"group": "*", "kind": "*", "jsonPointers": ["spec.size"]}]}}));
    let notices = |status: Value| {
        let target = target_of(&world, &merged(widget(), json!({"status": status})));
        format!("{:?}", DiffRules::of(&world.app, &world.settings).for_object(&target).notices(&target))
    };
    assert_mentions(&notices(json!({"ready": true})), &["spec.size", "ignoreResourceStatusField"]);
    assert!(!notices(json!({"replicas": 0, "loadBalancer": {}})).contains("ignoreResourceStatusField"));
}

#[test]
fn an_application_overrides_the_choice_of_server_side_diff() {
    let cases = [
        ("false", "IncludeMutationWebhook=true", Strategy::Local),
        ("false", "ServerSideDiff=true", Strategy::ServerSide),
        ("true", "ServerSideDiff=false", Strategy::Local),
        ("true", "IgnoreExtraneous, IncludeMutationWebhook=true", Strategy::ServerSideWithWebhooks),
    ];
    for (parameter, options, expected) in cases {
        let mut world = World::new();
        world.settings.parameters = Parameters::new([("controller.diff.server.side".into(), parameter.into())].into());
        world.patch(annotated(json!({}), "compare-options", options));
        assert_eq!(DiffRules::of(&world.app, &world.settings).strategy, expected, "{options}");
    }
}
