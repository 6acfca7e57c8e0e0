//! What is made of a script's answer, and when it is believed.

use jiff::Timestamp;

use super::*;
use crate::health::freshness::Freshness;
use crate::live::Facts;

#[test]
fn every_answer_has_a_meaning() {
    let cases = [
        (json!({"status": "Suspended", "message": "asleep"}), Suspended, "asleep", false),
        (json!({"Status": "Degraded", "message": 7}), Degraded, "7", false),
        (json!({"status": "healthy"}), Unknown, "\"healthy\" is an invalid health status", false),
        (json!("Healthy"), Unknown, "it must return a table", false),
        (json!([]), Progressing, "to return a status", true),
        (json!(null), Progressing, "to return a status", true),
    ];
    for (returned, code, message, is_ignored) in cases {
        let mut facts = Facts::default();
        script::record(script::verdict(&returned), &mut facts);
        let health = facts.health.unwrap();
        assert_eq!((health.code, facts.directives.ignore_health), (code, is_ignored), "{returned}");
        assert!(health.message.contains(message), "{returned}: {}", health.message);
    }
}

/// For each state, seen at its second, whether a Healthy verdict is held back.
fn held<const N: usize>(is_syncing: bool, states: [(i64, u8, Value); N]) -> [bool; N] {
    let (kind, mut before) = (GroupKind::new("a.example", "Widget"), None);
    states.map(|(second, generation, status)| {
        let object = json!({"metadata": {"generation": generation}, "spec": generation, "status": status});
        let now = Timestamp::from_second(second).unwrap();
        before = Freshness::of(&kind, &object, before.as_ref(), is_syncing, now);
        before.as_ref().unwrap().stand_in(&healthy(), now).is_some()
    })
}

#[test]
fn a_changed_resource_is_doubted_until_its_status_is_written_or_a_moment_passes() {
    let (old, new) = (|| json!({"ok": 1}), || json!({"ok": 2}));
    assert_eq!(held(true, [(0, 1, old()), (5, 2, old()), (6, 2, old()), (7, 2, old())]), [false, true, true, false]);
    assert_eq!(held(true, [(0, 1, old()), (5, 2, old()), (5, 2, new())]), [false, true, false]);
    assert_eq!(held(true, [(0, 1, old()), (5, 2, new())]), [false, false]);
    assert_eq!(held(true, [(0, 1, json!(null)), (5, 2, json!(null))]), [false, false], "there is no old status");
    assert_eq!(held(false, [(0, 1, old()), (5, 2, old())]), [false, false], "someone else changed it");
}

#[test]
fn an_observed_generation_tells_even_after_a_restart() {
    let seen = |generation: u8, noise: u8| json!({"observedGeneration": generation, "noise": noise});
    assert_eq!(held(true, [(0, 2, seen(1, 0)), (1, 2, seen(1, 1)), (1, 2, seen(2, 1))]), [true, true, false]);
    assert_eq!(held(true, [(0, 2, seen(1, 0)), (2, 2, seen(1, 1))]), [true, false], "it never catches up");
    assert_eq!(held(false, [(0, 2, seen(1, 0))]), [false], "a restart at rest");
}
