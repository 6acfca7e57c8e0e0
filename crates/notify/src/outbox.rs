//! What is still to be done for one object.
//!
//! Each recipient has a lane, whose jobs are done in order: "running" never arrives after "succeeded", and no recipient
//! waits for another. A verdict is held against the annotation as it will be once the lanes are empty.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use jiff::{SignedDuration, Timestamp};

use crate::{Destination, Notified, Subject, Verdict};

const MAX_LETTERS_IN_A_LANE: usize = 16;
const PAUSE_WHEN_FULL: SignedDuration = SignedDuration::from_mins(1);
const PAUSE_AFTER_AN_OUTAGE: SignedDuration = SignedDuration::from_mins(5);

#[derive(Clone, Debug)]
pub struct Letter {
    pub key: String,
    pub trigger: String,
    pub templates: Vec<String>,
    /// As it was when the condition held.
    pub subject: Subject,
}

#[derive(Clone, Debug)]
pub enum Job {
    Send(Letter),
    /// Their conditions have ceased to hold, and may send again.
    Forget(Vec<String>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Outcome {
    Done,
    /// Another try would end the same way.
    Refused,
    /// It has been tried for long enough.
    Abandoned,
}

#[derive(Default)]
struct Lane {
    jobs: VecDeque<Job>,
    is_busy: bool,
    /// The settings have changed since its job began, so a refusal may be of the old ones.
    is_outdated: bool,
}

#[derive(Default)]
pub struct Outbox {
    lanes: BTreeMap<Destination, Lane>,
    /// What was not delivered, and until when it is left alone even though its condition holds.
    undelivered: BTreeMap<String, Option<Timestamp>>,
    /// Set while a letter has found no room.
    overflow: Option<Timestamp>,
}

impl Lane {
    fn will_hold(&self, key: &str, notified: &Notified) -> bool {
        let last_word = self.jobs.iter().rev().find_map(|job| match job {
            Job::Send(letter) => (letter.key == key).then_some(true),
            Job::Forget(keys) => keys.iter().any(|it| it == key).then_some(false),
        });
        last_word.unwrap_or_else(|| notified.0.contains_key(key))
    }

    fn letters(&self) -> usize {
        self.jobs.iter().filter(|job| matches!(job, Job::Send(_))).count()
    }
}

impl Outbox {
    /// Returns the services that are too far behind to take a letter. It is sent later, if its condition lasts.
    pub fn take_in(
        &mut self,
        verdicts: &[Verdict],
        subject: &Subject,
        notified: &Notified,
        now: Timestamp,
    ) -> BTreeSet<String> {
        let raised = || verdicts.iter().filter_map(|verdict| Some((verdict, verdict.send.as_ref()?)));
        self.undelivered.retain(|key, until| until.is_none_or(|it| it > now) && raised().any(|(it, _)| it.key == *key));
        for Verdict { key, to, .. } in verdicts.iter().filter(|verdict| verdict.send.is_none()) {
            let lane = self.lanes.entry(to.clone()).or_default();
            if lane.will_hold(key, notified) {
                let is_last_under_way = lane.is_busy && lane.jobs.len() == 1;
                match lane.jobs.back_mut() {
                    Some(Job::Forget(keys)) if !is_last_under_way => keys.push(key.clone()),
                    _ => lane.jobs.push_back(Job::Forget(vec![key.clone()])),
                }
            }
        }
        let mut behind = BTreeSet::new();
        for (Verdict { key, trigger, to, .. }, templates) in raised() {
            let lane = self.lanes.entry(to.clone()).or_default();
            if lane.will_hold(key, notified) || self.undelivered.contains_key(key) {
                continue;
            } else if lane.letters() >= MAX_LETTERS_IN_A_LANE {
                behind.insert(to.service.clone());
                continue;
            }
            let (key, trigger, templates) = (key.clone(), trigger.clone(), templates.clone());
            lane.jobs.push_back(Job::Send(Letter { key, trigger, templates, subject: subject.clone() }));
        }
        self.lanes.retain(|_, lane| !lane.jobs.is_empty());
        self.overflow = now.checked_add(PAUSE_WHEN_FULL).ok().filter(|_| !behind.is_empty());
        behind
    }

    /// The first job of each lane that has none under way. Each must be [settled](Self::settle).
    pub fn start(&mut self) -> Vec<(Destination, Job)> {
        let idle = self.lanes.iter_mut().filter_map(|(to, lane)| {
            let job = lane.jobs.front().filter(|_| !lane.is_busy)?.clone();
            lane.is_busy = true;
            Some((to.clone(), job))
        });
        idle.collect()
    }

    pub fn settle(&mut self, to: &Destination, outcome: Outcome, now: Timestamp) {
        let Some(lane) = self.lanes.get_mut(to) else { return };
        lane.is_busy = false;
        if std::mem::take(&mut lane.is_outdated) && outcome == Outcome::Refused {
            return;
        }
        match (lane.jobs.pop_front(), outcome) {
            (Some(Job::Send(letter)), Outcome::Refused) => _ = self.undelivered.insert(letter.key, None),
            (Some(Job::Send(letter)), Outcome::Abandoned) => {
                self.undelivered.insert(letter.key, now.checked_add(PAUSE_AFTER_AN_OUTAGE).ok());
            }
            (Some(Job::Forget(keys)), _) => self.undelivered.retain(|key, _| !keys.contains(key)),
            _ => {}
        }
        self.lanes.retain(|_, lane| !lane.jobs.is_empty());
    }

    /// For when the settings have changed.
    pub fn try_all_again(&mut self) {
        self.undelivered.clear();
        self.lanes.values_mut().for_each(|lane| lane.is_outdated = lane.is_busy);
    }

    /// When it needs verdicts again, if nothing else happens.
    pub fn wake_at(&self) -> Option<Timestamp> {
        self.undelivered.values().flatten().chain(&self.overflow).min().copied()
    }

    /// Whether nothing would be lost with it.
    pub fn is_empty(&self) -> bool {
        self.lanes.is_empty() && self.undelivered.is_empty() && self.overflow.is_none()
    }
}
