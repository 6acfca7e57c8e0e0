//! Changes to the cluster, and how they went.

use std::collections::HashSet;
use std::sync::Arc;

use headway_model::application::Application;
use headway_model::{GroupKind, ObjectKey, ObjectType};
use jiff::Timestamp;

use crate::hook::HookTask;
use crate::notice::name_some;
use crate::options::SyncOptions;
use crate::target::Target;
use crate::write::Propagation;

#[derive(Clone, Debug)]
pub enum Task {
    CreateNamespace(String),
    Apply(Arc<Target>),
    Delete { key: ObjectKey, version: String, uid: String, propagation: Propagation },
    Hook(Box<HookTask>),
}

impl Task {
    pub fn key(&self) -> ObjectKey {
        match self {
            Self::CreateNamespace(name) => namespace_key(name),
            Self::Apply(target) => target.key.clone(),
            Self::Delete { key, .. } => key.clone(),
            Self::Hook(hook) => hook.key.clone(),
        }
    }

    /// Among tasks that go together, those of a lower rank are done first.
    pub(crate) fn rank(&self) -> Option<usize> {
        (!matches!(self, Self::Delete { .. })).then(|| crate::sync::kind_rank(&self.object_type().kind))
    }

    pub fn object_type(&self) -> ObjectType {
        match self {
            Self::CreateNamespace(_) => ObjectType::new("v1", "Namespace"),
            Self::Apply(target) => target.object_type().clone(),
            Self::Delete { key, version, .. } => ObjectType { kind: key.kind.clone(), version: version.clone() },
            Self::Hook(hook) => hook.object_type.clone(),
        }
    }
}

pub fn namespace_key(name: &str) -> ObjectKey {
    ObjectKey::new(GroupKind::new("", "Namespace"), "", name)
}

#[derive(Clone, Debug, Default)]
pub struct Work {
    /// Tried as dry runs first. If the server calls any invalid, nothing else is done.
    pub check_first: Vec<Task>,
    /// One after the other. The tasks of a stage run side by side.
    pub stages: Vec<Vec<Task>>,
    pub options: SyncOptions,
    pub dry_run: bool,
}

impl Work {
    /// Whether it prunes or deletes an object other than a hook.
    pub fn deletes(&self) -> bool {
        self.stages.iter().flatten().any(|task| matches!(task, Task::Delete { .. }))
    }

    /// One stage. None if there is nothing to do.
    pub(crate) fn of(tasks: Vec<Task>) -> Option<Self> {
        (!tasks.is_empty()).then(|| Self { stages: vec![tasks], ..Self::default() })
    }
}

#[derive(Clone, Debug)]
pub struct Outcome {
    pub task: Task,
    /// The server's warnings, if it went well.
    pub result: Result<Vec<String>, Failure>,
    pub created: bool,
}

#[derive(Clone, Debug)]
pub struct Failure {
    pub message: String,
    pub cause: Cause,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cause {
    /// The server found fault with the object itself.
    Invalid,
    Refused,
    /// It may pass without anyone changing the Application: a server or webhook is down, a namespace is yet to come.
    Outage,
    /// The request met a conflict or a server in trouble, or got no answer. It is worth sending again in a moment.
    Mishap,
}

/// The outcomes of the last work.
#[derive(Clone, Debug)]
pub struct Done {
    pub outcomes: Vec<Outcome>,
    pub at: Timestamp,
}

impl Done {
    /// A sync's outcomes go into its status with the next plan. Other work has no such place for them.
    pub fn outlasts_a_plan_of(app: &Application) -> bool {
        !crate::sync::is_active(app)
    }

    /// Why the server refused those of these tasks that it was last asked for, if it refused any.
    pub(crate) fn refusals_of(&self, tasks: &[Task]) -> Option<String> {
        let keys: HashSet<ObjectKey> = tasks.iter().map(Task::key).collect();
        let repeated = self.outcomes.iter().filter(|outcome| keys.contains(&outcome.task.key()));
        let causes =
            repeated.filter_map(|it| Some(format!("{}: {}", it.task.key(), it.result.as_ref().err()?.message)));
        Some(name_some(causes)).filter(|causes| !causes.is_empty())
    }
}
