//! Evaluates the triggers that an object is subscribed to.

use std::collections::BTreeSet;

use headway_gotemplate::{Data, Unevaluated};
use jiff::{SignedDuration, Timestamp};

use crate::config::{Condition, hash};
use crate::scene::Lack;
use crate::{Config, Destination, Question, Scene, Subscriptions};

/// How far ahead, in seconds, a condition that reads the clock is tried.
const HORIZON: i64 = 60;
/// A longer `oncePer` is hashed, so that a hundred fit in an annotation.
const MAX_ONCE_PER_BYTES: usize = 1024;

/// How one condition stands for one recipient.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Verdict {
    /// In the annotation.
    pub key: String,
    pub trigger: String,
    pub to: Destination,
    /// The templates, if the condition holds.
    pub send: Option<Vec<String>>,
}

#[derive(Debug, Default, PartialEq, Eq)]
pub struct Judgement {
    pub verdicts: Vec<Verdict>,
    /// For each condition, its trigger and whether it holds.
    pub results: Vec<(String, bool)>,
    pub problems: BTreeSet<String>,
    /// The conditions that failed for lack of a field, which is usual before the first sync.
    pub gaps: Vec<String>,
    /// When to judge again if nothing else happens.
    pub wake_at: Option<Timestamp>,
}

impl Config {
    /// The error is what must be added to the scene's facts first.
    pub fn judge(&self, subscriptions: &Subscriptions, scene: &Scene) -> Result<Judgement, Question> {
        let mut judgement = Judgement { problems: subscriptions.problems.clone(), ..Judgement::default() };
        let (data, witness) = scene.data(self, None);
        let (options, mut judged, mut has_met_an_outage) = (scene.options(scene.now), Vec::new(), false);
        for (trigger, destinations) in &subscriptions.by_trigger {
            for condition in self.triggers.get(trigger).into_iter().flatten() {
                let when = condition.when.holds(&data, &options);
                let holds = when == Ok(true);
                let once_per = condition.once_per.as_ref().filter(|_| holds).map(|it| it.print(&data, &options));
                match witness.lack.take() {
                    Some(Lack::Unasked(question)) => return Err(question),
                    // To count it as false would send it again afterwards.
                    Some(Lack::Outage(cause)) => {
                        judgement.problems.insert(self.mask(&format!("the trigger {trigger} must wait: {cause}")));
                        has_met_an_outage = true;
                        continue;
                    }
                    None => {}
                }
                let once_per = once_per.transpose();
                for Unevaluated { error, met_a_gap } in when.as_ref().err().into_iter().chain(once_per.as_ref().err()) {
                    let message = self.mask(&format!("the trigger {trigger} cannot be evaluated: {error}"));
                    if *met_a_gap {
                        judgement.gaps.push(message);
                    } else {
                        judgement.problems.insert(message);
                    }
                }
                let once_per = once_per.ok().flatten().unwrap_or_default();
                judgement.verdicts.extend(destinations.iter().map(|to| Verdict {
                    key: key(&once_per, trigger, condition, to),
                    trigger: trigger.clone(),
                    to: to.clone(),
                    send: holds.then(|| condition.send.clone()),
                }));
                judgement.results.push((trigger.clone(), holds));
                judged.push((condition, holds));
            }
        }
        if data.has_read_the_clock() || has_met_an_outage {
            judgement.wake_at = Some(next_change(&judged, &data, scene));
        }
        Ok(judgement)
    }
}

fn key(once_per: &str, trigger: &str, condition: &Condition, to: &Destination) -> String {
    let key = format!("{trigger}:{}:{}:{}", condition.key, to.service, to.recipient);
    match once_per.len() {
        0 => key,
        1..=MAX_ONCE_PER_BYTES => format!("{once_per}:{key}"),
        _ => format!("{}:{key}", hash(once_per)),
    }
}

/// The second at which a condition turns, found by bisection, or else the horizon.
fn next_change(judged: &[(&Condition, bool)], data: &Data, scene: &Scene) -> Timestamp {
    let after = |seconds| scene.now.checked_add(SignedDuration::from_secs(seconds)).unwrap_or(Timestamp::MAX);
    let has_turned = |seconds| {
        let options = scene.options(after(seconds));
        judged.iter().any(|(condition, holds)| (condition.when.holds(data, &options) == Ok(true)) != *holds)
    };
    let (mut same, mut turned) = (if has_turned(HORIZON) { 0 } else { HORIZON }, HORIZON);
    while turned - same > 1 {
        let middle = (same + turned) / 2;
        *(if has_turned(middle) { &mut turned } else { &mut same }) = middle;
    }
    after(turned)
}
