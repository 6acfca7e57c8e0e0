use serde_json::json;

use super::*;
use crate::tests::world::{World, annotated, config_map, hook, in_wave};

/// A line for each finding, and one for each of its objects.
fn told(findings: &[Finding]) -> Vec<String> {
    let object = |item: &Item| format!("{} {}", item.action.map_or("-", Action::verb), item.name);
    findings
        .iter()
        .flat_map(|it| [format!("{:?}", it.topic)].into_iter().chain(it.objects.iter().map(object)))
        .collect()
}

#[test]
fn an_application_at_rest_has_no_finding() {
    assert_eq!(World::synced(&[config_map("a", "1")]).forecast().findings, []);
}

#[test]
fn every_wave_of_a_sync_is_foreseen() {
    let kept = annotated(config_map("kept", "1"), "sync-options", "Prune=false");
    let mut world = World::synced(&[config_map("a", "1"), config_map("same", "1"), config_map("old", "1"), kept]);
    world.commit(&[
        config_map("a", "2"),
        config_map("same", "1"),
        in_wave(5, config_map("new", "1")),
        hook("test", "PostSync"),
    ]);
    let syncs: Vec<_> = world.forecast().findings.into_iter().filter(|it| it.topic == Topic::Sync).collect();
    assert_eq!(told(&syncs), ["Sync", "prune old", "create new", "update a", "run test"]);
}

#[test]
fn drift_that_nothing_heals_is_only_a_verdict() {
    let mut world = World::synced(&[config_map("a", "1")]);
    world.policy(json!({"automated": {"selfHeal": false}})).edit("a", json!({"data": {"value": "x"}}));
    assert_eq!(told(&world.forecast().findings), ["Verdict", "- a"]);
}

#[test]
fn objects_that_argo_cd_tracks_by_a_label_are_a_change() {
    let mut world = World::synced(&[config_map("a", "1")]);
    world.edit("a", json!({"metadata": {"annotations": {"argocd.argoproj.io/tracking-id": null}}}));
    let settings = |world: &World| -> Vec<_> {
        world.forecast().findings.into_iter().filter(|it| it.topic == Topic::Setting).collect()
    };
    assert_eq!(settings(&world), []);
    world.edit("a", json!({"metadata": {"labels": {"app.kubernetes.io/instance": "web"}}}));
    assert_eq!(told(&settings(&world)), ["Setting", "- a"]);
}

#[test]
fn a_deletion_lists_what_goes() {
    let kept = annotated(config_map("kept", "1"), "sync-options", "Delete=false");
    let mut world = World::synced(&[config_map("a", "1"), kept]);
    assert_eq!(told(&world.delete_app().forecast().findings), ["Deletion", "delete a"]);
}

#[test]
fn one_that_cannot_be_reached_is_not_the_same() {
    let mut world = World::synced(&[config_map("a", "1")]);
    world.destination_outage = Some("it is down".to_owned());
    let applications = vec![Checked::application(&world.app, None)];
    let mut report = Report { findings: world.forecast().findings, applications, ..Report::default() };
    report.conclude();
    assert_eq!(report.summary.applications, Tally { total: 1, unchecked: 1, ..Tally::default() });
    assert_eq!(report.result, Outcome::Unchecked);
}

#[test]
fn a_setting_counts_as_a_change_only_if_it_asks_for_something() {
    for (key, value, topic) in [
        ("exec.enabled", "true", Topic::Setting),
        ("exec.enabled", "false", Topic::NoEffect),
        ("timeout.reconciliation", "soon", Topic::Setting),
    ] {
        let findings = settings::of_settings("argocd", &[(key.to_owned(), value.to_owned())].into());
        assert_eq!(findings.iter().map(|it| it.topic).collect::<Vec<_>>(), [topic], "{key}: {value}");
    }
}

#[test]
fn the_parameters_that_the_chart_sets_by_default_change_nothing() {
    let changes = |data: &[(&str, &str)]| {
        let data = data.iter().map(|(key, value)| ((*key).to_owned(), (*value).to_owned())).collect();
        let findings = settings::of_parameters("argocd", &headway_model::settings::Parameters::new(data));
        findings.iter().filter(|it| it.effect != Effect::Note).count()
    };
    let defaults = [
        ("applicationsetcontroller.enable.progressive.syncs", "false"),
        ("controller.ignore.normalizer.jq.timeout", "1s"),
        ("server.staticassets", "/shared/app"),
    ];
    assert_eq!((changes(&defaults), changes(&[("server.staticassets", "/mine")])), (0, 1));
}

#[test]
fn installing_argo_cd_through_an_outer_address_is_a_change() {
    let parts = [ObjectKey::new(headway_model::GroupKind::new("apps", "Deployment"), "argocd", "argocd-server")];
    let subject = Subject::new("Application", "argocd", "argocd");
    let effect = |server: &str, parts: &[ObjectKey]| application::revival(&subject, server, parts).map(|it| it.effect);
    assert_eq!(effect("https://hub.example", &parts), Some(Effect::Change));
    assert_eq!([effect("https://kubernetes.default.svc", &parts), effect("https://hub.example", &[])], [None, None]);
}
