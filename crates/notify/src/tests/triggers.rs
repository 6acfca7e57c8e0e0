//! Conditions, their keys in the annotation, and the states that are judged.

use std::collections::BTreeSet;

use jiff::SignedDuration;
use serde_json::{Value, json};

use super::{NOON, app, config, scene};
use crate::{Judgement, NOTIFIED, Notified, Question, Scene, Subject, Unanswered};

fn judge(conditions: Value, scene: &Scene) -> Result<Judgement, Question> {
    let settings = format!(
        "subscriptions: '[{{recipients: [\"a:r\"], triggers: [x]}}]'\ntrigger.x: {}",
        json!(conditions.to_string())
    );
    let config = config(&settings);
    config.judge(&config.subscriptions(&scene.subject, None), scene)
}

#[test]
fn the_annotation_is_what_argo_cd_would_write() {
    let conditions =
        json!([{"when": true}, {"when": true, "oncePer": "app.status?.sync"}, {"when": true, "oncePer": "['a', 1]"}]);
    let verdicts = judge(conditions, &scene(app(json!({})))).unwrap().verdicts;
    let notified = Notified(verdicts.into_iter().map(|verdict| (verdict.key, 5)).collect());
    // The hash is that of `printf true | openssl sha1 -binary | basenc --base64url`, less the padding.
    let expected = r#"{"\u003cnil\u003e:x:[1].#:a:r":5,"[a 1]:x:[2].#:a:r":5,"x:[0].#:a:r":5}"#;
    let text = notified.to_text().unwrap();
    assert_eq!(text, expected.replace('#', "X_5TO4MPCKAyY0ipFgr6_IraRNs"));
    assert_eq!(Notified::parse(Some(&text)), notified);
    assert_eq!(Notified::parse(Some("[")).to_text(), None);
}

#[test]
fn a_full_annotation_loses_its_oldest_entries_but_none_that_would_be_sent_again() {
    let mut notified = Notified((0..102).map(|time| (time.to_string(), time)).collect());
    notified.trim(&BTreeSet::from(["0".to_owned()]));
    assert_eq!(
        (notified.0.len(), ["0", "1", "2", "3"].map(|key| notified.0.contains_key(key))),
        (100, [true, false, false, true])
    );
}

#[test]
fn a_condition_that_fails_does_not_hold_and_only_a_mistake_is_reported() {
    let conditions = json!([{"when": "app.status.sync.status == 'x'"}, {"when": "app.metadata.name > 1"}, {}]);
    let judgement = judge(conditions, &scene(app(json!({})))).unwrap();
    assert!(judgement.verdicts.iter().all(|verdict| verdict.send.is_none()));
    assert_eq!((judgement.verdicts.len(), judgement.gaps.len(), judgement.problems.len()), (3, 1, 1));
}

#[test]
fn only_a_condition_that_has_read_the_clock_is_judged_again() {
    let wait = |when: &str| {
        let scene = scene(app(json!({"at": NOON.to_string()})));
        judge(json!([{"when": when}]), &scene).unwrap().wake_at.map(|at| at.duration_since(NOON))
    };
    assert_eq!(wait("time.Now().Sub(time.Parse(app.at)).Seconds() >= 17"), Some(SignedDuration::from_secs(17)));
    assert_eq!(wait("now() > date(app.at) + duration('1h')"), Some(SignedDuration::from_secs(60)));
    assert_eq!(wait("app.operation != nil and time.Now().Hour() > 1"), None);
}

#[test]
fn an_unreachable_repository_leaves_a_condition_as_it_was() {
    let (conditions, mut scene) =
        (json!([{"when": "repo.GetCommitMetadata('ab').Author != ''"}]), scene(app(json!({}))));
    let question = judge(conditions.clone(), &scene).unwrap_err();
    scene.facts.insert(question, Err(Unanswered { message: "down".into(), may_pass: true }));
    let judgement = judge(conditions, &scene).unwrap();
    assert!(judgement.verdicts.is_empty() && judgement.wake_at.is_some());
}

fn synced(phase: &str, second: u8, reconciled: u8) -> Subject {
    let time = |second| format!("2030-01-01T00:00:0{second}Z");
    let state = json!({"phase": phase, "operation": {}, "startedAt": time(second), "finishedAt": time(second)});
    app(json!({"status": {"operationState": state, "reconciledAt": time(reconciled)}}))
}

#[test]
fn a_sync_that_was_never_stored_as_running_is_still_seen_so() {
    let phase = |before: &Subject, now: Subject| {
        now.skipped_since(before).map(|it| it.application().unwrap().operation_state().unwrap().phase.to_string())
    };
    assert_eq!(phase(&synced("Succeeded", 1, 1), synced("Succeeded", 2, 2)).as_deref(), Some("Running"));
    assert_eq!(phase(&app(json!({})), synced("Failed", 2, 2)).as_deref(), Some("Running"));
    assert_eq!(phase(&synced("Running", 1, 1), synced("Succeeded", 1, 2)), None);
    assert_eq!(phase(&synced("Succeeded", 1, 1), synced("Succeeded", 1, 2)), None);
    assert!(synced("Succeeded", 2, 2).is_settled() && !synced("Succeeded", 2, 1).is_settled());
}

#[test]
fn the_record_of_a_delivery_is_no_news_but_its_removal_is() {
    let with = |text: &str, other: &str| app(json!({"metadata": {"annotations": {NOTIFIED: text, "other": other}}}));
    assert!(with(r#"{"a":1}"#, "").is_an_echo_of(&with("", "")));
    assert!(!with(r#"{"a":1}"#, "changed").is_an_echo_of(&with("", "")));
    assert!(!with("", "").is_an_echo_of(&with(r#"{"a":1}"#, "")));
}

#[test]
fn a_sync_that_was_replaced_has_not_failed() {
    for (cause, phase) in [("replacement", "Replaced"), ("deadline", "Failed")] {
        let operation =
            json!({"initiatedBy": {"automated": true}, "info": [{"name": "headway/ended-by", "value": cause}]});
        let ended = app(json!({"status": {"operationState": {"phase": "Failed", "operation": operation}}}));
        let conditions = json!([{"when": format!("app.status.operationState.phase == '{phase}'")}]);
        assert!(judge(conditions, &scene(ended)).unwrap().verdicts[0].send.is_some(), "{cause}");
    }
}
