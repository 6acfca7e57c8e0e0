//! Decides which requests meet a fault, and counts those that have.

use std::collections::{BTreeMap, HashMap};
use std::hash::{DefaultHasher, Hash, Hasher};

use super::Fault;

/// A roll depends on the seed, its topic and how many rolls that topic has had. So the third patch of a Job meets the
/// same fault in every run, however the requests for other things fall in between.
pub(super) struct Dice {
    seed: u64,
    rolls: HashMap<String, u64>,
    pub chances: BTreeMap<Fault, f64>,
    /// If there are any, only the topics that end in one of these meet a fault.
    pub targets: Vec<String>,
    pub injected: BTreeMap<Fault, usize>,
}

impl Dice {
    pub fn new(seed: u64) -> Self {
        let (rolls, chances, targets, injected) = Default::default();
        Self { seed, rolls, chances, targets, injected }
    }

    /// At most one of `possible`, which the caller must then inject.
    pub fn roll(&mut self, topic: &str, possible: &[Fault]) -> Option<Fault> {
        if !self.targets.is_empty() && !self.targets.iter().any(|target| topic.ends_with(target)) {
            return None;
        }
        let number = self.rolls.entry(topic.to_owned()).or_default();
        *number += 1;
        let mut hasher = DefaultHasher::new();
        (self.seed, topic, *number).hash(&mut hasher);
        let mut left = fastrand::Rng::with_seed(hasher.finish()).f64();
        let fault = possible.iter().copied().find(|fault| {
            left -= self.chances.get(fault).copied().unwrap_or_default();
            left < 0.0
        })?;
        self.count(fault);
        Some(fault)
    }

    pub fn count(&mut self, fault: Fault) {
        *self.injected.entry(fault).or_default() += 1;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_faults_of_a_topic_follow_from_the_seed_alone() {
        let run = |seed, rolls_in_between| {
            let mut dice = Dice::new(seed);
            dice.chances = [(Fault::Conflict, 0.2), (Fault::LostReply, 0.3)].into();
            let roll = |_| {
                (0..rolls_in_between).for_each(|_| assert_eq!(dice.roll("other", &[Fault::Throttle]), None));
                dice.roll("jobs", &[Fault::Conflict, Fault::LostReply])
            };
            ((0..1000).map(roll).collect::<Vec<_>>(), dice.injected)
        };
        let (faults, injected) = run(1, 0);
        assert_eq!(faults, run(1, 3).0);
        assert_ne!(faults, run(2, 0).0);
        assert!((150..250).contains(&injected[&Fault::Conflict]) && (250..350).contains(&injected[&Fault::LostReply]));
    }
}
