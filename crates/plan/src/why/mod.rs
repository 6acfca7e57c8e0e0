//! Why an Application or a set is not done, followed to the root, and what would unblock it.
//!
//! It reads only statuses and resource trees, so it tells the same story as `kubectl`, from any process.

mod application;
mod culprit;
mod set;
mod sync;
#[cfg(test)]
mod tests;
pub mod waits;

use headway_model::application::Application;
use serde::Serialize;

pub use application::of_application;
pub use set::of_set;

/// Longer than any real chain of sets, parents and dependencies.
const MAX_HOPS: usize = 32;

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Explanation {
    pub done: bool,
    /// From what was asked about to the root.
    pub chain: Vec<Link>,
    /// Empty if it is done.
    pub remedy: String,
    #[serde(skip)]
    visited: Vec<Subject>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Link {
    pub kind: String,
    pub namespace: String,
    pub name: String,
    /// A clause that begins with the name.
    pub text: String,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Subject {
    pub is_set: bool,
    pub namespace: String,
    pub name: String,
}

/// What one Application or set has to say.
#[derive(Clone, Debug)]
pub struct Hop {
    subject: Subject,
    links: Vec<Link>,
    /// None if it is done.
    remedy: Option<String>,
    /// What it waits for. If that has something to say, its remedy is the better one.
    next: Option<Subject>,
}

impl Explanation {
    /// Returns what to ask about next, if the root has yet to be reached.
    pub fn add(&mut self, hop: Hop) -> Option<Subject> {
        if self.visited.is_empty() {
            self.done = hop.remedy.is_none();
        }
        self.chain.extend(hop.links);
        self.visited.push(hop.subject);
        let is_a_circle = hop.next.as_ref().is_some_and(|next| self.visited.contains(next));
        self.remedy = match hop.remedy {
            _ if is_a_circle => "these wait for each other; if that lasts, sync one of them by hand".to_owned(),
            None if !self.done => "wait a moment".to_owned(),
            remedy => remedy.unwrap_or_default(),
        };
        hop.next.filter(|_| !is_a_circle && self.visited.len() < MAX_HOPS)
    }
}

/// Headway's own namespace.
fn home_of(app: &Application) -> &str {
    app.status.as_ref().and_then(|status| status.controller_namespace.as_deref()).unwrap_or(app.namespace())
}

/// A command that acts on this Application, and not on its namesake in Headway's own namespace.
fn command(verb: &str, app: &Application) -> String {
    match app.namespace() {
        namespace if namespace == home_of(app) => format!("`headway app {verb} {}`", app.name()),
        namespace => format!("`headway app {verb} {namespace}/{}`", app.name()),
    }
}

impl Subject {
    /// While Argo CD runs, the status is its word and not ours.
    pub fn is_left_to_argo_cd(&self, reason: String) -> Hop {
        self.says("is left to Argo CD").until(reason)
    }

    pub fn application(namespace: &str, name: &str) -> Self {
        Self { is_set: false, namespace: namespace.to_owned(), name: name.to_owned() }
    }

    pub fn set(namespace: &str, name: &str) -> Self {
        Self { is_set: true, ..Self::application(namespace, name) }
    }

    /// `predicate` reads well after the name.
    fn says(&self, predicate: impl std::fmt::Display) -> Hop {
        let kind = if self.is_set { "ApplicationSet" } else { "Application" }.to_owned();
        let text = format!("{} {predicate}", self.name);
        let link = Link { kind, namespace: self.namespace.clone(), name: self.name.clone(), text };
        Hop { subject: self.clone(), links: vec![link], remedy: None, next: None }
    }
}

impl Hop {
    fn until(self, remedy: impl Into<String>) -> Self {
        Self { remedy: Some(remedy.into()), ..self }
    }

    fn because_of(self, next: Subject) -> Self {
        Self {
            remedy: Some(format!("ask someone who may see {} why it is not done", next.name)),
            next: Some(next),
            ..self
        }
    }
}
