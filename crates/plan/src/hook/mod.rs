//! Running one hook exactly once, for a sync or a deletion.
//!
//! A hook is created with a stamp that names its attempt and phase, and with a finalizer. The stamp lets any
//! process tell a hook that it has started from one that an earlier attempt left. The finalizer keeps the hook,
//! and so its result, until that is recorded.

mod rules;

use std::collections::BTreeMap;
use std::sync::Arc;

use headway_model::application::HealthCode;
use headway_model::names::{annotation, finalizer};
use headway_model::{ObjectKey, ObjectType};
use jiff::Timestamp;
use serde_json::{Value, json};

pub use rules::{Hook, HookPhase, Rules};

use crate::comparison::{Comparison, Presence, Resource};
use crate::live::Facts;
use crate::target::{Target, set_metadata};
use crate::work::{Task, Work};
use crate::write::Write;

/// A Job's name goes into a label.
const MAX_JOB_NAME: usize = 63;

/// What a live object shows of the run that created it.
#[derive(Clone, Debug, PartialEq)]
pub struct Trace {
    /// The attempt and the phase.
    pub stamp: Option<(String, HookPhase)>,
    pub is_held: bool,
    pub created: Option<Timestamp>,
}

impl Trace {
    pub(crate) fn of(metadata: &Value) -> Option<Self> {
        let stamp = metadata["annotations"][annotation::HOOK_RUN].as_str().and_then(|stamp| {
            let (attempt, phase) = stamp.split_once('/')?;
            Some((attempt.to_owned(), HookPhase::parse(phase)?))
        });
        let is_held = metadata["finalizers"].as_array().is_some_and(|all| all.iter().any(|it| it == finalizer::HOOK));
        let created = metadata["creationTimestamp"].as_str().and_then(|time| time.parse().ok());
        // Argo CD stamps nothing, and its older releases hold nothing.
        let is_a_hook = || Hook::of(&metadata["annotations"]).rules().runs_at_all();
        (stamp.is_some() || is_held || is_a_hook()).then_some(Self { stamp, is_held, created })
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Verdict {
    Running,
    Succeeded,
    Failed(String),
}

impl Facts {
    /// The phase in which this attempt created the object, if it did.
    pub(crate) fn phase_in(&self, attempt: &str) -> Option<HookPhase> {
        let (stamped, phase) = self.trace.as_ref()?.stamp.as_ref()?;
        (stamped == attempt).then_some(*phase)
    }

    pub(crate) fn is_stamped(&self) -> bool {
        self.trace.as_ref().is_some_and(|trace| trace.stamp.is_some())
    }

    pub fn is_held(&self) -> bool {
        self.trace.as_ref().is_some_and(|trace| trace.is_held)
    }

    /// How the object has done as a hook. One without a health check succeeds by existing.
    pub(crate) fn verdict(&self) -> Verdict {
        match self.health.as_ref().map(|health| (&health.code, &health.message)) {
            None | Some((HealthCode::Healthy, _)) => Verdict::Succeeded,
            Some((HealthCode::Degraded | HealthCode::Unknown, message)) => Verdict::Failed(message.clone()),
            // Our finalizer keeps it, but its controller has let go.
            Some(_) if self.deletion.is_some() => Verdict::Failed("it was deleted before it finished".to_owned()),
            Some(_) => Verdict::Running,
        }
    }
}

#[derive(Clone, Debug)]
pub struct HookTask {
    pub key: ObjectKey,
    pub object_type: ObjectType,
    /// The phase whose result the outcome is. None for tidying, which no result depends on.
    pub phase: Option<HookPhase>,
    pub action: Action,
}

#[derive(Clone, Debug)]
pub enum Action {
    /// Fails if the name is taken: an old run must never pass for this one.
    Create(Arc<Target>),
    /// Applies the hook onto an object that has to stay.
    Update(Arc<Target>),
    /// Removes the hook finalizer.
    Release { uid: String },
    /// Removes the hook finalizer, and deletes the object.
    Remove { uid: String },
}

pub fn is_same_run(live: &Value, written: &Value) -> bool {
    let stamp = |object: &Value| Trace::of(&object["metadata"])?.stamp;
    stamp(live).is_some() && stamp(live) == stamp(written)
}

/// The patch that removes the hook finalizer, if this object has it.
pub fn release_patch(live: &Value, uid: &str) -> Option<Write> {
    let metadata = Some(&live["metadata"]).filter(|metadata| metadata["uid"].as_str().unwrap_or_default() == uid)?;
    let all = metadata["finalizers"].as_array()?;
    let kept: Vec<_> = all.iter().filter(|name| *name != finalizer::HOOK).collect();
    (kept.len() < all.len()).then(|| Write::MergePatch(json!({"metadata": {"finalizers": kept}})).only_onto(live))
}

fn task_on(resource: &Resource, phase: Option<HookPhase>, action: Action) -> Task {
    Task::Hook(Box::new(HookTask { key: resource.key.clone(), object_type: resource.object_type(), phase, action }))
}

/// None if it is not held.
pub(crate) fn release(resource: &Resource) -> Option<Task> {
    let uid = resource.facts().filter(|facts| facts.is_held())?.uid.clone();
    Some(task_on(resource, None, Action::Release { uid }))
}

/// Deletes a hook that this Application ran, as far as it may. None if nothing is left to do.
pub(crate) fn remove(resource: &Resource, comparison: &Comparison) -> Option<Task> {
    match resource.facts().filter(|facts| facts.deletion.is_none() && comparison.may_delete_as_hook(resource)) {
        Some(facts) => Some(task_on(resource, None, Action::Remove { uid: facts.uid.clone() })),
        None => release(resource),
    }
}

/// The work that lets go of every hook, for an Application that has vanished in mid-sync.
pub fn release_all(comparison: &Comparison) -> Option<Work> {
    Work::of(comparison.traced().filter_map(release).collect())
}

/// One sync attempt or one deletion.
#[derive(Clone, Copy)]
pub(crate) struct Occasion<'a> {
    pub attempt: &'a str,
    pub revision: &'a str,
    pub began: Timestamp,
    /// The hooks that it is known to have created.
    pub recorded: &'a [ObjectKey],
}

/// One hook in one phase of an occasion.
#[derive(Clone)]
pub(crate) struct Run<'a> {
    pub key: ObjectKey,
    pub phase: HookPhase,
    pub target: &'a Arc<Target>,
    /// What has its name now.
    pub current: &'a Resource,
    attempt: &'a str,
    comparison: &'a Comparison,
}

/// What it takes to start a hook.
pub(crate) enum Start {
    Write(Task),
    /// An earlier run has to go first.
    Clear(Task),
    AwaitRemoval,
    /// Another Application is running a hook of this name.
    AwaitOther,
    AwaitKind,
    AwaitReadable,
}

impl<'a> Occasion<'a> {
    /// Sorted by key. Of two hooks with one name the last counts.
    pub fn runs(self, phase: HookPhase, comparison: &'a Comparison) -> Vec<Run<'a>> {
        let declared = comparison.declared_hooks().filter(|(target, _)| target.directives.hook.rules().runs_in(phase));
        let runs = declared.map(|(target, namesake)| {
            let key = self.key_by_argo_cd(target, phase, comparison).unwrap_or_else(|| self.key_of(target, phase));
            let current = if key == target.key { namesake } else { comparison.find(&key).unwrap_or(namesake) };
            (key.clone(), Run { key, phase, target, current, attempt: self.attempt, comparison })
        });
        runs.collect::<BTreeMap<_, _>>().into_values().collect()
    }

    /// Argo CD leaves the revision out where there are several, keeps the dots of a version, and shortens nothing.
    fn key_by_argo_cd(self, target: &Target, phase: HookPhase, comparison: &Comparison) -> Option<ObjectKey> {
        let prefix = target.generate_name()?;
        let named = |revision: String| {
            let suffix = format!("{revision}-{phase}-{}", self.began.as_second()).to_lowercase();
            ObjectKey { name: format!("{prefix}{suffix}"), ..target.key.clone() }
        };
        let mut keys = [self.revision.chars().take(7).collect(), String::new()].into_iter().map(named);
        keys.find(|key| self.recorded.contains(key) || comparison.find(key).is_some())
    }

    /// Completes a `generateName` as Argo CD does, so that every process chooses the same name.
    fn key_of(self, target: &Target, phase: HookPhase) -> ObjectKey {
        let Some(prefix) = target.generate_name() else { return target.key.clone() };
        let in_a_name = |character: char| if character.is_ascii_alphanumeric() { character } else { '-' };
        let revision: String = self.revision.chars().take(7).map(in_a_name).collect();
        let suffix = format!("{revision}-{phase}-{}", self.began.as_second()).to_lowercase();
        let room = if target.key.kind.is("batch", "Job") { MAX_JOB_NAME - suffix.len() } else { usize::MAX };
        ObjectKey { name: prefix.chars().take(room).chain(suffix.chars()).collect(), ..target.key.clone() }
    }
}

impl Run<'_> {
    pub fn wave(&self) -> i32 {
        self.target.directives.wave
    }

    pub fn start(&self) -> Start {
        let facts = match &self.current.live {
            Presence::Absent => return self.write(Action::Create),
            Presence::KindNotServed => return Start::AwaitKind,
            Presence::Unknown(_) => return Start::AwaitReadable,
            Presence::Present(facts) => facts,
        };
        let is_ours = facts.owner.as_deref() == Some(&*self.target.claimant.instance);
        let clear = || Start::Clear(task_on(self.current, Some(self.phase), Action::Remove { uid: facts.uid.clone() }));
        if !is_ours && facts.owner.is_some() && facts.is_held() && facts.verdict() == Verdict::Running {
            Start::AwaitOther
        } else if facts.deletion.is_some() {
            if facts.is_held() { clear() } else { Start::AwaitRemoval }
        } else if self.replaces(facts, is_ours) {
            clear()
        } else {
            self.write(Action::Update)
        }
    }

    /// A leftover that its policy would have deleted, or that has failed, would only block or fail this run.
    fn replaces(&self, leftover: &Facts, is_ours: bool) -> bool {
        let rules = self.target.directives.hook.rules();
        let has_failed = matches!(leftover.verdict(), Verdict::Failed(_));
        (rules.delete_before_creation || rules.delete_on_success || has_failed)
            && (is_ours || leftover.directives.hook != Hook::No)
            && !self.key.kind.is_namespace()
            && self.comparison.may_delete_as_hook(self.current)
    }

    fn write(&self, action: fn(Arc<Target>) -> Action) -> Start {
        let stamped = self.target.edited(|object| {
            let stamp = format!("{}/{}", self.attempt, self.phase);
            set_metadata(object, "annotations", annotation::HOOK_RUN, Some(stamp));
            let Some(metadata) = object.get_mut("metadata").and_then(Value::as_object_mut) else { return };
            let own = metadata.get("finalizers").and_then(Value::as_array).into_iter().flatten();
            let finalizers = own.filter(|name| *name != finalizer::HOOK).cloned().chain([finalizer::HOOK.into()]);
            let finalizers = finalizers.collect();
            metadata.extend([("name".to_owned(), self.key.name.clone().into()), ("finalizers".to_owned(), finalizers)]);
        });
        Start::Write(Task::Hook(Box::new(HookTask {
            key: self.key.clone(),
            object_type: self.target.object_type().clone(),
            phase: Some(self.phase),
            action: action(stamped),
        })))
    }
}
