//! What would change if Headway took the place of a running Argo CD.
//!
//! Nothing here has a rule of its own about syncs or sets. It asks the planners, and holds their answers against what
//! Argo CD has recorded.

mod application;
mod intent;
mod report;
pub mod set;
pub mod settings;
#[cfg(test)]
mod tests;
mod topics;
mod usage;
mod verdict;

use headway_model::ObjectKey;
use headway_model::application::Application;
use headway_model::application_set::ApplicationSet;
use serde::Serialize;

pub use application::{Forecast, forecast, has_moved_on};
pub use report::{Checked, Outcome, Report, Summary, Tally};
pub use topics::{Effect, Topic};
pub use verdict::Verdict;

/// No part of it holds a value of an object, which may be a Secret.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct Finding {
    pub effect: Effect,
    pub topic: Topic,
    pub subject: Subject,
    pub message: String,
    pub objects: Vec<Item>,
    pub remedy: &'static str,
}

/// What a finding is about.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct Subject {
    pub kind: &'static str,
    pub namespace: String,
    /// Empty for all of the kind.
    pub name: String,
}

/// One of the objects that a finding concerns.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct Item {
    pub action: Option<Action>,
    pub group: String,
    pub kind: String,
    pub namespace: String,
    pub name: String,
    pub detail: String,
}

/// What destroys comes first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Action {
    Delete,
    Prune,
    Create,
    Update,
    /// A hook.
    Run,
    /// An Application, in a rollout.
    Sync,
}

impl Subject {
    pub fn new(kind: &'static str, namespace: &str, name: &str) -> Self {
        Self { kind, namespace: namespace.to_owned(), name: name.to_owned() }
    }

    pub fn application(app: &Application) -> Self {
        Self::new("Application", app.namespace(), app.name())
    }

    pub fn set(set: &ApplicationSet) -> Self {
        Self::new("ApplicationSet", set.namespace(), set.name())
    }

    pub fn finding(&self, topic: Topic, message: impl Into<String>) -> Finding {
        let (effect, remedy, message) = (topic.effect(), topic.remedy(), crate::notice::shorten(message.into()));
        Finding { effect, topic, subject: self.clone(), message, objects: Vec::new(), remedy }
    }

    /// None without objects.
    fn listing(&self, topic: Topic, message: impl Into<String>, objects: Vec<Item>) -> Option<Finding> {
        (!objects.is_empty()).then(|| self.finding(topic, message).about(objects))
    }
}

impl Finding {
    fn about(self, mut objects: Vec<Item>) -> Self {
        objects.sort();
        objects.dedup();
        Self { objects, ..self }
    }
}

impl Item {
    pub(crate) fn new(action: Option<Action>, key: &ObjectKey, detail: impl Into<String>) -> Self {
        let ObjectKey { kind, namespace, name } = key.clone();
        Self { action, group: kind.group, kind: kind.kind, namespace, name, detail: detail.into() }
    }

    pub fn key(&self) -> ObjectKey {
        ObjectKey::new(headway_model::GroupKind::new(&self.group, &self.kind), &self.namespace, &self.name)
    }
}

impl Action {
    pub fn verb(self) -> &'static str {
        match self {
            Self::Delete => "delete",
            Self::Prune => "prune",
            Self::Create => "create",
            Self::Update => "update",
            Self::Run => "run",
            Self::Sync => "sync",
        }
    }
}
