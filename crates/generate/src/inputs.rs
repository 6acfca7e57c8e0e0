//! What generators need from outside, and what is known of it.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use headway_model::Digest;
use headway_source::Files;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct GitRef {
    pub url: String,
    pub revision: String,
}

#[derive(Clone)]
pub(crate) struct Pinned {
    /// None for a working tree.
    pub commit: Option<String>,
    /// Names the repository and its credential.
    pub origin: Digest,
    pub files: Arc<dyn Files>,
}

impl PartialEq for Pinned {
    fn eq(&self, other: &Self) -> bool {
        (&self.commit, self.origin) == (&other.commit, other.origin)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Service {
    ScmProvider,
    PullRequests,
    Plugin,
    Decisions,
}

/// What a generator asks of a service. Equal questions share one answer.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Question {
    pub service: Service,
    /// The generator as JSON, less what has no bearing on the answer.
    pub generator: String,
    pub go_template: bool,
}

impl Question {
    pub fn new(service: Service, generator: &impl Serialize, go_template: bool) -> Self {
        let mut generator = serde_json::to_value(generator).unwrap_or_default();
        if let Some(fields) = generator.as_object_mut() {
            fields.retain(|field, _| field != "values" && field != "template");
        }
        Self { service, generator: generator.to_string(), go_template }
    }

    pub fn read<T: DeserializeOwned>(&self) -> Result<T, String> {
        serde_json::from_str(&self.generator).map_err(|error| error.to_string())
    }
}

pub(crate) type Answer = Result<Arc<[Map<String, Value>]>, String>;

/// What is missing has not answered yet.
#[derive(Clone, Default, PartialEq)]
pub(crate) struct Inputs {
    pub pins: BTreeMap<GitRef, Result<Pinned, String>>,
    pub answers: BTreeMap<Question, Answer>,
}

#[derive(Clone, Default)]
pub(crate) struct Asked {
    pub refs: BTreeSet<GitRef>,
    pub questions: BTreeSet<Question>,
}

impl Asked {
    pub fn count(&self) -> usize {
        self.refs.len() + self.questions.len()
    }
}
