//! Soaking, approvals, and finishing a release.

use std::time::Duration;

use headway_model::application_set::set_annotation::{APPROVED, ON_NEW_COMMIT, PAUSE_BEFORE, RELEASE, SOAK};
use serde_json::{Value, json};

use super::fleet::Stage::{Failed, Healthy, Progressing};
use super::fleet::{Fleet, noon};
use crate::set::Approval;

fn fleet_with(key: &str, value: &str) -> Fleet {
    let mut fleet = Fleet::new(&[1, 2, 3], Value::Null);
    fleet.annotate(key, value);
    fleet
}

fn approve(fleet: &mut Fleet) -> &mut Fleet {
    let approved = Approval::requested(&fleet.set)[0].0.added_to(&fleet.set);
    fleet.annotate(APPROVED, &approved)
}

#[test]
fn a_step_soaks_from_when_it_last_became_healthy_even_past_an_unchanged_one() {
    let mut fleet = fleet_with(SOAK, "10m");
    fleet.commit("ac").pass();
    fleet.patch(0, json!({"status": {"operationState": {"finishedAt": noon()}}})).reach("a", Healthy);
    fleet.assert_waits("step 1 must stay Healthy until 2026-01-01T12:10:01Z");

    fleet.now = fleet.last.wake_at.unwrap();
    fleet.patch(0, json!({"status": {"health": {"lastTransitionTime": "2026-01-01T12:05:00Z"}}}));
    fleet.assert_waits("until 2026-01-01T12:15:01Z");
    fleet.now = fleet.last.wake_at.unwrap();
    assert_eq!(fleet.pass(), "c1");
}

#[test]
fn an_approval_holds_for_the_whole_step_at_those_inputs_only() {
    let mut fleet = Fleet::new(&[2, 2], json!(1));
    fleet.annotate(PAUSE_BEFORE, "2, 3").commit("ab").assert_waits("headway rollout approve fleet --only step-2/");
    assert_eq!(approve(&mut fleet).pass(), "a1");
    assert_eq!(fleet.reach("a", Healthy).commit("").pass(), "b2");

    fleet.reach("b", Healthy).commit("b").assert_waits("approval");
    approve(&mut fleet).commit("b").assert_waits("approval");
    assert_eq!(approve(&mut fleet).pass(), "b4");
    assert!(!fleet.set.annotation(APPROVED).unwrap().contains(','));
}

#[test]
fn a_release_reaches_the_last_step_while_commits_keep_coming() {
    let mut fleet = fleet_with(ON_NEW_COMMIT, "finish");
    assert_eq!(fleet.commit("abc").pass(), "a1");
    assert_eq!(fleet.commit("abc").pass(), "");
    assert_eq!(fleet.reach("a", Healthy).commit("abc").pass(), "b1");
    assert_eq!(fleet.reach("b", Healthy).commit("abc").pass(), "c1");
    assert_eq!(fleet.reach("c", Healthy).pass(), "a4");
    assert_eq!([fleet.reach("a", Healthy).pass(), fleet.reach("b", Healthy).pass()], ["b4", "c4"]);
    fleet.reach("c", Healthy).assert_waits("completed");
    assert_eq!(fleet.set.annotation(RELEASE), None);
}

#[test]
fn a_release_syncs_only_what_it_changed_and_keeps_its_approval() {
    let mut fleet = fleet_with(ON_NEW_COMMIT, "finish");
    fleet.annotate(PAUSE_BEFORE, "3").commit("ac").pass();
    fleet.reach("a", Healthy).assert_waits("approval");
    assert_eq!(approve(&mut fleet).commit("abc").pass(), "c1");
}

#[test]
fn a_release_that_is_failing_gives_way() {
    let troubles = [
        (Failed, json!({})),
        (Progressing, json!({"status": {"health": {"status": "Degraded"}}})),
        (Progressing, json!({"status": {"health": {"lastTransitionTime": noon() - Duration::from_secs(1800)}}})),
        (super::fleet::Stage::Running, json!({"status": {"operationState": {"retryCount": 1}}})),
    ];
    for (stage, patch) in troubles {
        let mut fleet = fleet_with(ON_NEW_COMMIT, "finish");
        fleet.commit("abc").pass();
        assert_eq!(fleet.reach("a", stage).patch(0, patch.clone()).commit("a").pass(), "a2", "{patch}");
    }
}

#[test]
fn after_a_restart_a_release_does_not_trust_the_recorded_health() {
    let mut fleet = fleet_with(ON_NEW_COMMIT, "finish");
    fleet.commit("abc").pass();
    let seen = fleet.reach("a", Healthy).apps[0].seen.take();
    fleet.assert_waits("a has yet to be compared");
    fleet.apps[0].seen = seen;
    assert_eq!(fleet.pass(), "b1");
}

#[test]
fn a_record_that_is_lost_or_garbled_only_restarts_the_rollout() {
    let mut fleet = fleet_with(ON_NEW_COMMIT, "finish");
    fleet.commit("abc").pass();
    assert_eq!(fleet.reach("a", Healthy).commit("abc").annotate(RELEASE, "{").pass(), "a2");
}
