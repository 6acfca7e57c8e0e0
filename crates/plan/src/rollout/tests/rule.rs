use headway_model::application_set::SetConditionType::{ErrorOccurred, SettingWarning};
use serde_json::{Value, json};

use super::fleet::Stage::{Failed, Healthy, Progressing};
use super::fleet::{App, Fleet, rolling_set};
use crate::rollout::Steps;

fn three() -> Fleet {
    Fleet::new(&[1, 2, 3], Value::Null)
}

#[test]
fn the_status_names_the_step_the_application_and_the_resource() {
    let mut fleet = three();
    assert_eq!(fleet.commit("ac").pass(), "a1");
    fleet.reach("a", Progressing).assert_waits("step 1 of 3: a is Progressing: Deployment/web");
    let entries = &fleet.set.status.as_ref().unwrap().application_status;
    let entries: Vec<_> = entries.iter().map(|entry| format!("{} {}", entry.step, entry.status)).collect();
    assert_eq!(entries, ["1 Progressing", "2 Healthy", "3 Waiting"]);
    assert_eq!(fleet.reach("a", Healthy).pass(), "c1");
    fleet.reach("c", Healthy).assert_waits("completed");
}

#[test]
fn a_failed_sync_is_not_repeated_until_its_inputs_change() {
    let mut fleet = three();
    fleet.commit("abc").pass();
    fleet.reach("a", Failed).assert_waits("a failed to sync: Job/smoke");
    fleet.commit("b").assert_waits("a failed to sync");
    assert_eq!(fleet.commit("a").pass(), "a3");
}

#[test]
fn only_new_inputs_replace_a_running_sync_and_never_one_by_hand() {
    let mut fleet = three();
    fleet.commit("a").pass();
    assert_eq!(fleet.commit("").pass(), "");
    assert_eq!(fleet.commit("a").pass(), "a3");
    fleet.patch(0, json!({"operation": {"initiatedBy": {"username": "admin"}}}));
    fleet.commit("a").assert_waits("a is syncing");
}

#[test]
fn max_update_is_a_count_or_a_percentage_that_rounds_down() {
    let cases = [(Value::Null, 5), (json!(2), 2), (json!("50%"), 2), (json!("1%"), 1), (json!("0%"), 0), (json!(0), 0)];
    for (max_update, expected) in cases {
        let started = Fleet::new(&[1; 5], max_update.clone()).commit("abcde").pass();
        assert_eq!(started.split_whitespace().count(), expected, "{max_update}");
    }
}

#[test]
fn a_place_stays_with_the_application_that_has_not_recovered() {
    for stage in [Progressing, Failed] {
        let mut fleet = Fleet::new(&[1, 1], json!(1));
        assert_eq!(fleet.commit("b").pass(), "b1");
        assert_eq!(fleet.reach("b", stage).commit("ab").pass(), "b2");
        assert_eq!(fleet.reach("b", Healthy).pass(), "a2");
    }
}

#[test]
fn neither_a_heal_nor_a_rename_of_every_object_gives_a_place() {
    let mut fleet = Fleet::new(&[1, 1, 1], json!(1));
    fleet.patch(1, json!({"status": {"health": {"status": "Missing"}}}));
    let heal = json!({"initiatedBy": {"username": "applicationset-controller"}, "sync": {"autoHealAttemptsCount": 1}});
    assert_eq!(fleet.patch(2, json!({"operation": heal})).commit("abc").pass(), "a1");
}

#[test]
fn one_that_has_not_heard_of_the_commit_holds_the_later_steps() {
    let mut fleet = three();
    fleet.commit("ac").apps[0] = App::AT_REST;
    fleet.assert_waits("a sees HEAD of https://git.example/fleet at 0, but b at 1");
    assert!(fleet.last.disagreement.is_some());
}

#[test]
fn a_restart_changes_no_status_unless_it_takes_long() {
    let mut fleet = three();
    fleet.commit("a").pass();
    let before = fleet.set.clone();
    fleet.apps.iter_mut().for_each(|app| app.seen = None);
    fleet.is_patient = true;
    assert_eq!((fleet.pass(), &fleet.set, fleet.last.is_unsure), (String::new(), &before, true));
    fleet.is_patient = false;
    fleet.assert_waits("a has yet to be compared");
}

#[test]
fn a_commit_that_empties_an_application_is_not_synced_unless_that_is_allowed() {
    let mut fleet = three();
    let emptied = json!({"resources": [{"name": "web", "requiresPruning": true}]});
    fleet.patch(0, json!({"status": emptied})).commit("a").assert_waits("a declares nothing");
    fleet.patch(0, json!({"status": emptied, "spec": {"syncPolicy": {"automated": {"allowEmpty": true}}}}));
    assert_eq!(fleet.pass(), "a1");
}

#[test]
fn a_dependency_goes_first_within_a_step() {
    let mut fleet = Fleet::new(&[1, 1], json!(1));
    fleet.patch(0, json!({"metadata": {"annotations": {"headway/depends-on": "b"}}}));
    assert_eq!(fleet.commit("ab").pass(), "b1");
    assert_eq!(fleet.reach("b", Healthy).pass(), "a1");
}

#[test]
fn an_application_outside_the_steps_is_never_synced_and_holds_nothing() {
    let mut fleet = Fleet::new(&[9, 2], Value::Null);
    assert_eq!(fleet.commit("ab").pass(), "b1");
    assert!(fleet.said(SettingWarning).starts_with("a matches no step"));
    assert_eq!(fleet.set.status.unwrap().application_status[0].step, "-1");
}

#[test]
fn the_first_step_that_matches_counts_and_not_in_matches_a_missing_label() {
    let mut set = rolling_set(Value::Null);
    let steps = set.spec.strategy.as_mut().unwrap().rolling_sync.as_mut().unwrap().steps.as_mut().unwrap();
    steps[1].match_expressions.as_mut().unwrap()[0].operator = Some("NotIn".to_owned());
    steps[2].match_expressions = None;
    let step_of = |value: &str| Steps::of(&set).unwrap().step_of(Some(&[("step".to_owned(), value.to_owned())].into()));
    assert_eq!([step_of("1"), step_of("2"), step_of("3")], [Some(1), Some(3), Some(2)]);
    assert_eq!(Steps::of(&set).unwrap().step_of(None), Some(2));
}

#[test]
fn what_cannot_be_read_holds_the_rollout_and_is_named() {
    let annotations = [("headway/soak", "soon"), ("headway/pause-before", "4"), ("headway/on-new-commit", "Finish")];
    for (key, value) in annotations {
        let mut fleet = three();
        fleet.annotate(key, value).commit("a").assert_waits("ErrorOccurred");
        assert!(fleet.said(ErrorOccurred).contains(&format!("{key} is {value:?}")), "{key}");
    }
    for max_update in [json!(-1), json!("half")] {
        let mut fleet = Fleet::new(&[1], max_update);
        fleet.commit("a").assert_waits("ErrorOccurred");
        assert!(fleet.said(ErrorOccurred).contains("`maxUpdate` of step 1"));
    }
}
