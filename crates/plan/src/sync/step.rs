//! The next step of a sync whose inputs are at hand.

use std::fmt;

use headway_model::ObjectKey;
use headway_model::application::{HealthCode, Phase, ResultCode, SyncOperation};
use headway_model::names::annotation;

use super::preflight::{describe_missing_kind, missing_kinds};
use super::results::{Results, describe};
use super::schedule::{kind_rank, may_move_to_a_child};
use crate::comparison::{Presence, Resource};
use crate::deletion::application_before_project;
use crate::notice::name_some;
use crate::options::{Guard, SyncOptions};
use crate::work::{Task, Work, namespace_key};

pub(crate) const AWAITS_CONFIRMATION: &str = "waiting for pruning confirmation of";

pub(crate) enum Step {
    Act(Work),
    Wait(Wait),
    Succeed,
    Fail(Vec<String>),
    /// A failure that ends when a kind arrives.
    Lack(Vec<String>),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Wait {
    Health(Vec<ObjectKey>),
    Deletion(Vec<ObjectKey>),
    Kind(Vec<ObjectKey>),
    Readable(Vec<ObjectKey>),
    Confirmation(Vec<ObjectKey>),
    Peers(Vec<ObjectKey>),
    NewestCommit(Vec<ObjectKey>),
}

impl fmt::Display for Wait {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (what, keys) = match self {
            Self::Health(keys) => ("waiting for healthy state of", keys),
            Self::Deletion(keys) => ("waiting for deletion of", keys),
            Self::Kind(keys) => ("waiting for the cluster to serve the kind of", keys),
            Self::Readable(keys) => ("waiting until the cluster can be read (see the conditions) for", keys),
            Self::Peers(keys) => {
                ("waiting for the Applications that share the repository to show whether they declare", keys)
            }
            Self::NewestCommit(keys) => ("waiting for the newest commit to render, in case it declares", keys),
            Self::Confirmation(keys) => {
                let (names, approval) = (name_some(keys), annotation::DELETION_APPROVED);
                return write!(formatter, "{AWAITS_CONFIRMATION} {names}; set {approval} to the current time");
            }
        };
        write!(formatter, "{what} {}", name_some(keys))
    }
}

pub(crate) struct Stepper<'a> {
    pub sync: &'a SyncOperation,
    pub options: SyncOptions,
    pub waves: Vec<Vec<&'a Resource>>,
    pub namespace_to_create: Option<&'a str>,
    /// Whether objects that are in sync but unmarked get our marks.
    pub marks_all: bool,
    pub prune_confirmed: bool,
    pub peers_caught_up: bool,
    /// False while a newer commit, which would replace this sync, is being rendered or cannot be.
    pub is_known_current: bool,
}

impl Stepper<'_> {
    pub fn next(&self, results: &mut Results<'_>) -> Step {
        let all: Vec<&Resource> = self.waves.iter().flatten().copied().collect();
        let missing = missing_kinds(&all);
        let blocking = missing.iter().filter(|resource| !self.options_of(resource).tolerate_missing_kind);
        let blocking: Vec<_> = blocking.map(|resource| describe_missing_kind(resource)).collect();
        if results.is_empty() && !blocking.is_empty() {
            return Step::Lack(blocking);
        }
        // What looks shared may be an object on its way here, which the other Application has yet to let go.
        let shared = all.iter().filter(|resource| resource.also_declared_by.is_some());
        let shared: Vec<_> = shared.map(|resource| resource.key.clone()).collect();
        if !shared.is_empty() && !self.peers_caught_up {
            return Step::Wait(Wait::Peers(shared));
        }
        if let Some(name) = self.namespace_to_create.filter(|name| !results.has(&namespace_key(name))) {
            return Step::Act(self.work(Vec::new(), vec![vec![Task::CreateNamespace(name.to_owned())]]));
        }
        for (index, wave) in self.waves.iter().enumerate() {
            if let Some(step) = failure(results).or_else(|| self.write(wave, &missing, results)) {
                return step;
            }
            // As in Argo CD, a sync that has succeeded is not yet Healthy.
            if index + 1 < self.waves.len()
                && let Some(wait) = await_wave(wave, results)
            {
                return failure(results).unwrap_or(Step::Wait(wait));
            }
        }
        failure(results).unwrap_or(Step::Succeed)
    }

    /// None once every object of the wave has a result.
    fn write(&self, wave: &[&Resource], missing: &[&Resource], results: &mut Results<'_>) -> Option<Step> {
        let mut pending = Vec::new();
        for resource in wave {
            if results.has(&resource.key) {
                continue;
            }
            match self.without_a_write(resource) {
                Some((code, message)) => results.record(&resource.key, &resource.version, code, message),
                None => pending.push(*resource),
            }
        }
        if pending.iter().any(|resource| resource.is_child() && is_writable(resource)) {
            pending.retain(|resource| !may_move_to_a_child(resource));
        }
        let keys_where = |test: &dyn Fn(&Resource) -> bool| {
            let keys: Vec<_> =
                pending.iter().filter(|resource| test(resource)).map(|resource| resource.key.clone()).collect();
            Some(keys).filter(|keys| !keys.is_empty())
        };
        let is_prune = |resource: &Resource| resource.is_leftover();
        if let Some(keys) = keys_where(&is_prune).filter(|_| !self.is_known_current) {
            return Some(Step::Wait(Wait::NewestCommit(keys)));
        }
        if let Some(keys) = keys_where(&is_prune).filter(|_| !self.peers_caught_up) {
            return Some(Step::Wait(Wait::Peers(keys)));
        }
        let is_guarded =
            |resource: &Resource| is_prune(resource) && self.options_of(resource).prune == Some(Guard::Confirm);
        if let Some(keys) = keys_where(&is_guarded).filter(|_| !self.prune_confirmed) {
            return Some(Step::Wait(Wait::Confirmation(keys)));
        }
        let held_back = application_before_project(wave.iter().copied().filter(|resource| self.prunes(resource)));
        let is_ready = |resource: &&Resource| is_writable(resource) && !(is_prune(resource) && held_back(resource));
        let ready: Vec<&Resource> = pending.iter().copied().filter(is_ready).collect();
        let is_foundation = |resource: &&Resource| {
            !is_prune(resource) && (resource.key.kind.is_crd() || resource.key.kind.is_namespace())
        };
        let foundations: Vec<&Resource> = ready.iter().copied().filter(is_foundation).collect();
        if !ready.is_empty() {
            return Some(Step::Act(self.work_for(if foundations.is_empty() { &ready } else { &foundations })));
        }
        let lacking = missing.iter().filter(|resource| pending.iter().any(|pending| pending.key == resource.key));
        let lacking: Vec<_> = lacking.map(|resource| describe_missing_kind(resource)).collect();
        if !lacking.is_empty() {
            return Some(Step::Lack(lacking));
        }
        let wait = keys_where(&|resource| resource.live == Presence::KindNotServed).map(Wait::Kind);
        let wait =
            wait.or_else(|| keys_where(&|resource| matches!(resource.live, Presence::Unknown(_))).map(Wait::Readable));
        let children = || wave.iter().filter(|resource| is_prune(resource) && resource.key.kind.is_application());
        let wait = wait.or_else(|| {
            keys_where(&is_prune).map(|_| Wait::Deletion(children().map(|child| child.key.clone()).collect()))
        });
        wait.map(Step::Wait)
    }

    /// The result for an object that this sync has no reason, or no right, to write.
    fn without_a_write(&self, resource: &Resource) -> Option<(ResultCode, String)> {
        let skip = |why: &str| Some((ResultCode::PruneSkipped, format!("ignored ({why})")));
        let Some(target) = &resource.target else {
            return match resource.facts() {
                None => skip("cannot be read"),
                Some(_) if self.sync.prune != Some(true) => skip("requires pruning"),
                Some(_) if !self.prunes(resource) => skip("no prune"),
                Some(facts) => (facts.deletion.is_some() || self.sync.is_dry_run())
                    .then(|| (ResultCode::Pruned, "pruned".to_owned())),
            };
        };
        if self.sync.is_dry_run() && resource.live == Presence::KindNotServed {
            return Some((ResultCode::Synced, describe(&resource.key, "created")));
        }
        let is_ours = resource.facts().is_some_and(|facts| facts.owner.as_deref() == Some(&*target.claimant.instance));
        let claims = self.marks_all && target.takes_marks() && !is_ours && resource.also_declared_by.is_none();
        (resource.in_sync && !claims).then(|| (ResultCode::Synced, describe(&resource.key, "unchanged")))
    }

    fn prunes(&self, resource: &Resource) -> bool {
        resource.is_leftover() && self.sync.prune == Some(true) && self.options_of(resource).prune != Some(Guard::Never)
    }

    fn options_of(&self, resource: &Resource) -> SyncOptions {
        let declared = resource.target.as_ref().map(|target| &target.directives);
        let directives = declared.or_else(|| resource.facts().map(|facts| &facts.directives));
        directives.map_or(self.options, |directives| self.options.for_object(&directives.options))
    }

    fn work_for(&self, resources: &[&Resource]) -> Work {
        let task = |resource: &&Resource| match &resource.target {
            Some(target) => Some(Task::Apply(target.clone())),
            None => crate::deletion::delete(resource, self.options.propagation.unwrap_or_default()),
        };
        let existing: Vec<Task> =
            resources.iter().filter(|resource| resource.facts().is_some()).filter_map(task).collect();
        // A prune may be what makes room for a change, so a dry run before it would prove nothing.
        let prunes = resources.iter().any(|resource| resource.is_leftover());
        let checks = existing.len() > 1 && !prunes && !self.sync.is_dry_run();
        let stage_of = |resource: &Resource| resource.target.as_ref().map(|_| kind_rank(&resource.key.kind));
        let stages = resources.chunk_by(|left, right| stage_of(left) == stage_of(right));
        let stages = stages.map(|stage| stage.iter().filter_map(task).collect()).collect();
        self.work(if checks { existing } else { Vec::new() }, stages)
    }

    fn work(&self, check_first: Vec<Task>, stages: Vec<Vec<Task>>) -> Work {
        Work { check_first, stages, options: self.options, dry_run: self.sync.is_dry_run() }
    }
}

fn is_writable(resource: &Resource) -> bool {
    matches!(resource.live, Presence::Absent | Presence::Present(_))
}

fn failure(results: &Results<'_>) -> Option<Step> {
    Some(results.failures()).filter(|failures| !failures.is_empty()).map(Step::Fail)
}

/// Moves on the objects that have become healthy, or are gone, and says what the next wave waits for.
fn await_wave(wave: &[&Resource], results: &mut Results<'_>) -> Option<Wait> {
    let (mut unhealthy, mut undeleted) = (Vec::new(), Vec::new());
    for resource in wave {
        let Some(result) = results.get(&resource.key).filter(|result| result.hook_phase == Some(Phase::Running)) else {
            continue;
        };
        if resource.is_leftover() {
            undeleted.push(resource.key.clone());
            continue;
        }
        let health = resource.facts().and_then(|facts| facts.health.as_ref());
        let failure = match (&resource.live, health) {
            (_, Some(health)) if health.code == HealthCode::Degraded => Some(health.message.clone()),
            // A finished Job may be set to remove itself.
            (Presence::Absent, _) if !resource.key.kind.is("batch", "Job") => {
                Some("it was deleted during the sync".to_owned())
            }
            (live, health)
                if matches!(live, Presence::Unknown(_))
                    || health.is_some_and(|health| health.code != HealthCode::Healthy) =>
            {
                unhealthy.push(resource.key.clone());
                continue;
            }
            _ => None,
        };
        result.hook_phase = Some(if failure.is_some() { Phase::Failed } else { Phase::Succeeded });
        result.message = failure.or(result.message.take());
    }
    match (unhealthy.is_empty(), undeleted.is_empty()) {
        (false, _) => Some(Wait::Health(unhealthy)),
        (true, false) => Some(Wait::Deletion(undeleted)),
        (true, true) => None,
    }
}
