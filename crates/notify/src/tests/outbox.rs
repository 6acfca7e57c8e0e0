//! What is sent, in which order, and what becomes of failures.

use jiff::{SignedDuration, Timestamp};
use serde_json::json;

use super::{NOON, app};
use crate::{Destination, Job, Notified, Outbox, Outcome, Verdict};

#[derive(Default)]
struct Desk {
    outbox: Outbox,
    notified: Notified,
}

impl Desk {
    /// Each word is a key that begins with its service's letter, after a `!` if its condition does not hold.
    fn judge(&mut self, words: &str, now: Timestamp) -> bool {
        let verdict = |word: &str| {
            let key = word.trim_start_matches('!').to_owned();
            Verdict {
                to: Destination::parse(&key[..1]),
                trigger: String::new(),
                send: (key == word).then(Vec::new),
                key,
            }
        };
        let verdicts: Vec<_> = words.split(' ').map(verdict).collect();
        self.outbox.take_in(&verdicts, &app(json!({})), &self.notified, now).is_empty()
    }

    /// Returns the keys that were sent or tried.
    fn work(&mut self, outcome: Outcome) -> Vec<String> {
        let mut tried = Vec::new();
        while let Some(jobs) = Some(self.outbox.start()).filter(|jobs| !jobs.is_empty()) {
            for (to, job) in jobs {
                match job {
                    Job::Send(letter) => {
                        self.notified.0.extend((outcome == Outcome::Done).then(|| (letter.key.clone(), 0)));
                        tried.push(letter.key);
                    }
                    Job::Forget(keys) => self.notified.0.retain(|key, _| !keys.contains(key)),
                }
                self.outbox.settle(&to, outcome, NOON);
            }
        }
        tried
    }
}

#[test]
fn each_rise_of_a_condition_is_sent_once_and_in_order_however_far_behind_the_receiver_is() {
    let mut random = fastrand::Rng::with_seed(7);
    for _ in 0..200 {
        let (mut desk, mut held, mut rises, mut sent) = (Desk::default(), [false; 2], Vec::new(), Vec::new());
        for _ in 0..12 {
            let now = [random.bool(), random.bool()];
            rises.extend((0..2).filter(|place| now[*place] && !held[*place]).map(|place| format!("a{place}")));
            let words = [0, 1].map(|place| format!("{}a{place}", if now[place] { "" } else { "!" }));
            assert!(desk.judge(&words.join(" "), NOON));
            held = now;
            if random.u8(..4) == 0 {
                sent.extend(desk.work(Outcome::Done));
            }
        }
        sent.extend(desk.work(Outcome::Done));
        assert_eq!(sent, rises);
        assert_eq!(["a0", "a1"].map(|key| desk.notified.0.contains_key(key)), held);
        assert!(desk.outbox.is_empty());
    }
}

#[test]
fn a_busy_lane_holds_no_other_and_does_not_grow_for_ever() {
    let mut desk = Desk::default();
    desk.judge("a0", NOON);
    assert_eq!(desk.outbox.start().len(), 1);
    let accepted = (1..100).filter(|number| desk.judge(&format!("a{number}"), NOON)).count();
    assert_eq!((accepted, desk.outbox.wake_at().is_some()), (15, true));
    desk.judge("b0", NOON);
    assert_eq!(desk.work(Outcome::Done), ["b0"]);
}

#[test]
fn what_was_refused_waits_for_a_change_and_what_was_abandoned_for_a_while() {
    let (mut desk, later) = (Desk::default(), NOON + SignedDuration::from_hours(1));
    let mut tries = |words, now, outcome| {
        desk.judge(words, now);
        desk.work(outcome).len()
    };
    assert_eq!([tries("a0", NOON, Outcome::Refused), tries("a0", later, Outcome::Done)], [1, 0]);
    assert_eq!([tries("!a0", NOON, Outcome::Done), tries("a0", NOON, Outcome::Abandoned)], [0, 1]);
    assert_eq!([tries("a0", NOON, Outcome::Done), tries("a0", later, Outcome::Refused)], [0, 1]);
    desk.outbox.try_all_again();
    desk.judge("a0", later);
    assert_eq!(desk.work(Outcome::Done), ["a0"]);
}

#[test]
fn a_refusal_that_a_change_of_the_settings_has_overtaken_is_tried_once_more() {
    let mut desk = Desk::default();
    desk.judge("a0", NOON);
    let (to, _) = desk.outbox.start().remove(0);
    desk.outbox.try_all_again();
    desk.outbox.settle(&to, Outcome::Refused, NOON);
    assert_eq!(desk.work(Outcome::Refused), ["a0"]);
    desk.judge("a0", NOON);
    assert!(desk.work(Outcome::Done).is_empty());
}
