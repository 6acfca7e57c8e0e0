//! What comes of a set.

use std::sync::Arc;

use headway_model::application::Application;

use crate::template::is_object_name;

#[derive(Clone, Debug, PartialEq)]
pub enum Generation {
    /// An input has changed or has not been read yet, so nothing can be said.
    Pending,
    Failed(Failure),
    Ready(Arc<Generated>),
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
pub struct Failure {
    pub stage: Stage,
    /// Begins with the field of the set that is at fault.
    pub message: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stage {
    Parameters,
    Template,
}

impl Stage {
    /// The reason of the condition, as Argo CD spells it.
    pub fn reason(self) -> &'static str {
        match self {
            Self::Parameters => "ApplicationGenerationFromParamsError",
            Self::Template => "RenderTemplateParamsError",
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Generated {
    /// In the order of their names.
    pub applications: Arc<[Application]>,
    pub skipped: Vec<Skipped>,
    /// The parts of the set that have no effect.
    pub warnings: Vec<String>,
    /// The commits that the Git generators read.
    pub pins: Vec<Pin>,
    /// Why a repository cannot be reached. Its last pin is in force.
    pub outage: Option<String>,
}

impl Generated {
    /// False while a skipped Application has no valid name. It may then stand for any that exists, so none is known
    /// to have left the set.
    pub fn names_all(&self) -> bool {
        self.skipped.iter().all(|skipped| is_object_name(&skipped.name))
    }
}

/// An Application that cannot be stored. One that already has its name still belongs to the set.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Skipped {
    pub name: String,
    pub reason: String,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Pin {
    /// As the generator writes it, less any credential.
    pub repo_url: String,
    pub revision: String,
    pub commit: String,
}
