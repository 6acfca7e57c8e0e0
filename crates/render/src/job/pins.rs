//! The pins that a render may use besides its own source's.

use std::collections::BTreeMap;
use std::sync::Arc;

use headway_model::desired::RenderFailure;
use headway_model::{Digest, Digester};
use headway_source::Files;
use parking_lot::Mutex;

use crate::fault::Fault;

const MAX_NEEDS: usize = 200;

/// Something remote that a source's files or options name.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Need {
    Git {
        url: String,
        revision: String,
    },
    /// `repository` is an HTTP repository, or a registry with or without `oci://`. `version` may be a range.
    Chart {
        repository: String,
        name: String,
        version: String,
    },
    /// Its root holds one file, `content`.
    File {
        url: String,
    },
}

#[derive(Clone)]
pub(crate) struct Pinned {
    /// A commit id, a chart version or a digest.
    pub revision: Arc<str>,
    pub files: Arc<dyn Files>,
    /// Names the repository and the credential.
    pub origin: Digest,
    /// Names the origin and the content: a chart can be published again under one version.
    pub id: Digest,
}

pub(crate) type Answer = Result<Pinned, RenderFailure>;

/// What is pinned so far, and a note of what one render asked for.
#[derive(Default)]
pub(crate) struct Pins {
    references: Vec<(String, Arc<dyn Files>)>,
    answers: BTreeMap<Need, Answer>,
    asked: Mutex<Vec<Need>>,
}

impl Pins {
    pub fn new(references: Vec<(String, Arc<dyn Files>)>, answers: BTreeMap<Need, Answer>) -> Self {
        Self { references, answers, asked: Mutex::default() }
    }

    pub(super) fn reference(&self, name: &str) -> Result<Arc<dyn Files>, Fault> {
        let found = self.references.iter().find(|(known, _)| known == name);
        found.map(|(_, files)| files.clone()).ok_or_else(|| Fault::NoSuchRef(name.chars().take(100).collect()))
    }

    pub(super) fn ask(&self, need: Need) -> Result<Pinned, Fault> {
        let answer = self.answers.get(&need).cloned();
        let mut asked = self.asked.lock();
        if !asked.contains(&need) {
            if asked.len() == MAX_NEEDS {
                return Err(Fault::TooManyPins { limit: MAX_NEEDS });
            }
            asked.push(need);
        }
        answer.ok_or(Fault::Pending)?.map_err(|RenderFailure { message, transient }| Fault::Pin { message, transient })
    }

    pub fn asked(&self) -> Vec<Need> {
        self.asked.lock().clone()
    }

    /// Changes when the answer to one of these needs does.
    pub fn digest(&self, needs: &[Need]) -> Digest {
        let add = |digester: Digester, need| match self.answers.get(need) {
            None => digester.part(""),
            Some(Ok(pinned)) => digester.part(pinned.id),
            Some(Err(failure)) => digester.part(&failure.message),
        };
        needs.iter().fold(Digester::default(), add).finish()
    }

    /// Whether something was asked for that has no answer yet.
    pub fn is_pending(&self) -> bool {
        self.asked.lock().iter().any(|need| !self.answers.contains_key(need))
    }
}
