//! All findings together, and what they come to. This is the JSON output: fields may be added, and none changes.

use std::collections::BTreeMap;

use headway_model::application::Application;
use headway_model::application_set::ApplicationSet;
use serde::Serialize;

use super::{Effect, Finding, Subject, Topic, Verdict};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Outcome {
    #[default]
    Same,
    /// No change was found, but some part could not be checked.
    Unchecked,
    Changed,
}

/// An Application or a set.
#[derive(Clone, Debug, Serialize)]
pub struct Checked {
    pub namespace: String,
    pub name: String,
    pub result: Outcome,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub argocd: Option<Verdict>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub headway: Option<Verdict>,
}

#[derive(Clone, Debug, Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Report {
    pub namespace: String,
    pub result: Outcome,
    pub summary: Summary,
    pub findings: Vec<Finding>,
    pub applications: Vec<Checked>,
    pub application_sets: Vec<Checked>,
}

#[derive(Clone, Copy, Debug, Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Summary {
    pub applications: Tally,
    pub application_sets: Tally,
    /// This and the next two count findings.
    pub changes: usize,
    pub unchecked: usize,
    pub notes: usize,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Tally {
    pub total: usize,
    pub same: usize,
    pub changed: usize,
    pub unchecked: usize,
}

impl Checked {
    pub fn named(subject: &Subject) -> Self {
        let Subject { namespace, name, .. } = subject.clone();
        Self { namespace, name, result: Outcome::Same, argocd: None, headway: None }
    }

    /// `described` has Headway's status, if it came to one.
    pub fn application(recorded: &Application, described: Option<&Application>) -> Self {
        let (argocd, headway) = (Verdict::of(recorded), described.and_then(Verdict::of));
        Self { argocd, headway, ..Self::named(&Subject::application(recorded)) }
    }

    pub fn set(set: &ApplicationSet) -> Self {
        Self::named(&Subject::set(set))
    }
}

impl Report {
    /// Puts everything in order, and works out the results and the summary.
    pub fn conclude(&mut self) {
        self.findings.sort();
        self.findings.dedup();
        let mut outcomes: BTreeMap<(&str, &str, &str), Outcome> = BTreeMap::new();
        for finding in &self.findings {
            let Subject { kind, namespace, name } = &finding.subject;
            let is_of_a_set = matches!(finding.topic, Topic::SetChange | Topic::Rollout);
            let written =
                finding.objects.iter().filter(|_| is_of_a_set).map(|it| (&*it.kind, &*it.namespace, &*it.name));
            for concerned in written.chain([(*kind, &**namespace, &**name)]) {
                let outcome = outcomes.entry(concerned).or_default();
                *outcome = (*outcome).max(finding.effect.into());
            }
        }
        let judge = |kind: &str, all: &mut Vec<Checked>| {
            all.sort_by(|left, right| (&left.namespace, &left.name).cmp(&(&right.namespace, &right.name)));
            for each in all.iter_mut() {
                each.result = outcomes.get(&(kind, &*each.namespace, &*each.name)).copied().unwrap_or_default();
            }
            let count = |outcome: Outcome| all.iter().filter(|each| each.result == outcome).count();
            let [same, changed, unchecked] = [Outcome::Same, Outcome::Changed, Outcome::Unchecked].map(count);
            Tally { total: all.len(), same, changed, unchecked }
        };
        let count = |effect: Effect| self.findings.iter().filter(|finding| finding.effect == effect).count();
        let [changes, unchecked, notes] = [Effect::Change, Effect::Unchecked, Effect::Note].map(count);
        let applications = judge("Application", &mut self.applications);
        let application_sets = judge("ApplicationSet", &mut self.application_sets);
        self.summary = Summary { applications, application_sets, changes, unchecked, notes };
        self.result = outcomes.values().copied().max().unwrap_or_default();
    }
}

impl From<Effect> for Outcome {
    fn from(effect: Effect) -> Self {
        match effect {
            Effect::Change => Self::Changed,
            Effect::Unchecked => Self::Unchecked,
            Effect::Note => Self::Same,
        }
    }
}
