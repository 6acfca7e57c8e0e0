use headway_model::settings::Settings;
use serde_json::json;

use super::*;

fn deployment() -> GroupKind {
    GroupKind::new("apps", "Deployment")
}

#[test]
fn our_own_actions_patch_one_field() {
    let (rollout, cron_job) = (GroupKind::new("argoproj.io", "Rollout"), GroupKind::new("batch", "CronJob"));
    let (time, at_a_step) = ("2030-01-02T03:04:05Z", json!({"status": {"pauseConditions": [{}]}}));
    let run = |kind, object: &Value, action, replicas: &str| {
        let parameters = [("replicas".to_owned(), replicas.to_owned())].into();
        run(kind, object, action, &parameters, "2030-01-02T03:04:05.6Z".parse().unwrap())
    };
    let restarted = json!({"template": {"metadata": {"annotations": {"kubectl.kubernetes.io/restartedAt": time}}}});
    let deployment = deployment();
    let cases = [
        (&deployment, "restart", restarted),
        (&deployment, "scale", json!({"replicas": 0})),
        (&deployment, "pause", json!({"paused": true})),
        (&deployment, "resume", json!({"paused": null})),
        (&rollout, "restart", json!({"restartAt": time})),
        (&cron_job, "suspend", json!({"suspend": true})),
        (&cron_job, "resume", json!({"suspend": false})),
    ];
    for (kind, action, spec) in cases {
        assert_eq!(run(kind, &json!({}), action, "0"), Ok(vec![Operation::Patch(json!({"spec": spec}))]));
    }
    let resumed = json!({"spec": {"paused": null}, "status": {"pauseConditions": null}});
    assert_eq!(run(&rollout, &at_a_step, "resume", ""), Ok(vec![Operation::Patch(resumed)]));
    assert!(["-1", "1.5", "many"].iter().all(|count| run(&deployment, &json!({}), "scale", count).is_err()));
    assert!(run(&cron_job, &json!({}), "restart", "").is_err());

    let disabled = |object| offered(&rollout, object).into_iter().filter(|it| it.disabled).map(|it| it.name).collect();
    let states = [json!({}), json!({"spec": {"paused": true}}), at_a_step];
    assert_eq!(states.each_ref().map::<_, String>(disabled), ["resume", "pause", ""]);
}

#[test]
fn configured_actions_hide_the_standard_ones_unless_they_merge() {
    use Provider::{BuiltIn, Script};
    let configure = |more: &str| {
        let text = format!("discovery.lua: mine\ndefinitions: [{{name: drain, action.lua: drains}}]\n{more}");
        Settings::from_config_map(&[("resource.customizations.actions.apps_Deployment".to_owned(), text)].into())
            .scripts
    };
    let (hiding, merging, none) = (configure(""), configure("mergeBuiltinActions: true"), ScriptSettings::default());
    let mut folder = ScriptSettings::default();
    folder.add_file("apps/Deployment/actions/discovery.lua", "theirs");
    folder.add_file("apps/Deployment/actions/scale/action.lua", "scales");
    let cases = [
        (&none, &none, vec![BuiltIn]),
        (&hiding, &folder, vec![Script("mine")]),
        (&merging, &none, vec![Script("mine"), BuiltIn]),
        (&merging, &folder, vec![Script("mine"), Script("theirs")]),
    ];
    for (configured, folder, expected) in cases {
        assert_eq!(Catalogue { configured, folder }.discoverers(&deployment()), Ok(expected));
    }
    let provider = |name| Catalogue { configured: &hiding, folder: &folder }.provider(&deployment(), name).unwrap();
    assert_eq!(["drain", "scale", "pause"].map(provider), [Script("drains"), Script("scales"), BuiltIn]);
}

#[test]
fn discovery_takes_bare_and_described_actions() {
    let found = discovered(&json!({"a": [], "b": {"disabled": true, "params": [{"name": "to"}]}})).unwrap();
    let b = Action { name: "b".into(), disabled: true, parameters: vec!["to".into()], ..Action::default() };
    assert_eq!(found, [Action { name: "a".into(), ..Action::default() }, b]);
    assert_eq!(discovered(&json!([])), Ok(Vec::new()));
    assert!(discovered(&json!(null)).is_err());
}

#[test]
fn a_patch_holds_only_what_the_script_changed() {
    let with = |spec| json!({"apiVersion": "v1", "kind": "A", "metadata": {"name": "a"}, "spec": spec});
    let object = with(json!({"items": [{"map": {}, "null": null}], "big": 9007199254740993_i64, "gone": 1, "n": 1}));
    let changed = with(json!({"items": [{"map": []}], "big": 9007199254740992_i64, "n": 2}));
    let patch = Operation::Patch(json!({"spec": {"gone": null, "n": 2}}));
    assert_eq!(operations(&object, &changed), Ok(vec![patch.clone()]));

    let other = json!({"apiVersion": "v1", "kind": "B"});
    let item = |operation: &str, resource: &Value| json!({"operation": operation, "resource": resource});
    let both = json!([item("create", &other), item("patch", &changed)]);
    assert_eq!(operations(&object, &both), Ok(vec![Operation::Create(other.clone()), patch]));
    for wrong in [item("patch", &other), item("delete", &object), item("create", &json!({}))] {
        assert!(operations(&object, &json!([wrong])).is_err(), "{wrong}");
    }
}
