//! The next step of a sync whose inputs are at hand.

use std::collections::BTreeMap;

use headway_model::ObjectKey;
use headway_model::application::{ResultCode, SyncOperation};

use super::awaiting::{await_hooks, await_objects, held_by};
use super::preflight::describe_missing_kind;
use super::results::{Entry, Results, describe};
use super::schedule::{Schedule, Wave, may_move_to_a_child};
use super::wait::Wait;
use crate::comparison::{Presence, Resource};
use crate::deletion::application_before_project;
use crate::hook::{Run, Start};
use crate::options::{Guard, SyncOptions};
use crate::target::Target;
use crate::work::{Task, Work, namespace_key};
use crate::write;

pub(crate) enum Step {
    Act(Work),
    Wait(Wait),
    Succeed,
    Fail(Vec<String>),
    /// A failure, before anything was written, that ends when a kind arrives.
    Lack(Vec<String>),
}

pub(crate) struct Stepper<'a> {
    pub sync: &'a SyncOperation,
    pub options: SyncOptions,
    pub schedule: Schedule<'a>,
    /// The objects and hooks of kinds that neither the cluster nor this sync has.
    pub missing: Vec<&'a Target>,
    pub namespace_to_create: Option<&'a str>,
    /// Whether objects that are in sync but unmarked get our marks.
    pub marks_all: bool,
    pub is_by_hand: bool,
    pub prune_confirmed: bool,
    pub peers_caught_up: bool,
    /// False while a newer commit, which would replace this sync, is being rendered or cannot be.
    pub is_known_current: bool,
}

/// The hooks of a wave that have yet to start, by what each needs.
#[derive(Default)]
struct Unstarted {
    clear: Vec<Task>,
    write: Vec<Task>,
    /// Holds back the whole wave, since its other members may need what these hooks create.
    obstacle: Option<Wait>,
    unserved: Vec<ObjectKey>,
    unreadable: Vec<ObjectKey>,
}

impl Stepper<'_> {
    pub fn next(&self, results: &mut Results<'_>) -> Step {
        super::hooks::note_losses(self.schedule.hooks(), results);
        let tolerates = |target: &Target| self.options.for_object(&target.directives.options).tolerate_missing_kind;
        let blocking = self.missing.iter().filter(|target| !tolerates(target));
        let blocking: Vec<_> = blocking.map(|target| describe_missing_kind(target)).collect();
        if results.is_empty() && !blocking.is_empty() {
            return Step::Lack(blocking);
        }
        let step = self.go_on(results);
        if results.failures().is_empty() { step.unwrap_or(Step::Succeed) } else { self.fail(results) }
    }

    /// None once all is done, or something has failed.
    fn go_on(&self, results: &mut Results<'_>) -> Option<Step> {
        let waves = &self.schedule.waves;
        // What looks shared may be an object on its way here, which the other Application has yet to let go.
        let shared = waves.iter().flat_map(|wave| &wave.objects).filter(|it| it.also_declared_by.is_some());
        let shared: Vec<_> = shared.map(|resource| resource.key.clone()).collect();
        if !shared.is_empty() && !self.peers_caught_up {
            return Some(Step::Wait(Wait::Peers(shared)));
        }
        if let Some(name) = self.namespace_to_create.filter(|name| !results.has(&namespace_key(name))) {
            return Some(Step::Act(self.work(Vec::new(), vec![vec![Task::CreateNamespace(name.to_owned())]])));
        }
        for (index, wave) in waves.iter().enumerate() {
            if !results.failures().is_empty() {
                break;
            }
            if let Some(step) = self.write(wave, results) {
                return Some(step);
            }
            // As in Argo CD, a sync that has succeeded is not yet Healthy.
            let awaits_objects = index + 1 < waves.len() || (index > 0 && !wave.hooks.is_empty());
            let objects = awaits_objects.then(|| await_objects(&wave.objects, results)).flatten();
            if let Some(wait) = await_hooks(&wave.hooks, results).or(objects) {
                return Some(Step::Wait(wait));
            }
        }
        None
    }

    /// Lets the running hooks finish, and then runs the SyncFail hooks.
    fn fail(&self, results: &mut Results<'_>) -> Step {
        let started = self.schedule.waves.iter().find_map(|wave| await_hooks(&wave.hooks, results)).map(Step::Wait);
        let on_failure = self.schedule.on_failure.iter().filter(|_| !self.sync.is_dry_run());
        let mut run =
            |wave: &Wave<'_>| self.write(wave, results).or_else(|| await_hooks(&wave.hooks, results).map(Step::Wait));
        let step = started.or_else(|| on_failure.into_iter().find_map(&mut run));
        step.unwrap_or_else(|| Step::Fail(results.failures()))
    }

    /// None once every member of the wave has a result, or one has failed for want of its kind.
    fn write(&self, wave: &Wave<'_>, results: &mut Results<'_>) -> Option<Step> {
        let pending = self.pending(&wave.objects, results);
        let hooks = self.unstarted(&wave.hooks, results);
        if let Some(wait) = self.holds_prunes(&pending) {
            return Some(Step::Wait(wait));
        }
        if !hooks.clear.is_empty() {
            return Some(Step::Act(self.work(Vec::new(), vec![hooks.clear])));
        }
        if let Some(obstacle) = hooks.obstacle {
            return Some(Step::Wait(obstacle));
        }
        let held_back = application_before_project(wave.objects.iter().copied().filter(|it| self.prunes(it)));
        let is_ready = |resource: &&Resource| is_writable(resource) && !(resource.is_leftover() && held_back(resource));
        let ready: Vec<&Resource> = pending.iter().copied().filter(is_ready).collect();
        let is_foundation = |resource: &&Resource| {
            !resource.is_leftover() && (resource.key.kind.is_crd() || resource.key.kind.is_namespace())
        };
        let foundations: Vec<&Resource> = ready.iter().copied().filter(is_foundation).collect();
        if !foundations.is_empty() {
            return Some(Step::Act(self.work_for(&foundations, Vec::new())));
        }
        if !ready.is_empty() || !hooks.write.is_empty() {
            return Some(Step::Act(self.work_for(&ready, hooks.write)));
        }
        if self.record_missing(&pending, &wave.hooks, results) {
            return None;
        }
        let keys = |mut hooks: Vec<ObjectKey>, test: fn(&Resource) -> bool| {
            hooks.extend(pending.iter().filter(|resource| test(resource)).map(|resource| resource.key.clone()));
            Some(hooks).filter(|keys| !keys.is_empty())
        };
        let children = wave.objects.iter().filter(|it| it.is_leftover() && it.key.kind.is_application());
        let wait = keys(hooks.unserved, |it| it.live == Presence::KindNotServed).map(Wait::Kind);
        let wait = wait.or(keys(hooks.unreadable, |it| matches!(it.live, Presence::Unknown(_))).map(Wait::Readable));
        let for_children = || Wait::Deletion(children.map(|child| held_by(child)).collect());
        wait.or_else(|| (!pending.is_empty()).then(for_children)).map(Step::Wait)
    }

    /// The objects that have yet to be written. Those that need not be get their result.
    fn pending<'r>(&self, objects: &[&'r Resource], results: &mut Results<'_>) -> Vec<&'r Resource> {
        let mut pending = Vec::new();
        for resource in objects {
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
        pending
    }

    fn unstarted(&self, runs: &[Run<'_>], results: &mut Results<'_>) -> Unstarted {
        let mut unstarted = Unstarted::default();
        for run in runs {
            let entry = Entry(&run.key, Some(run.phase));
            match run.start() {
                _ if results.has(entry) => {}
                _ if self.sync.is_dry_run() => {
                    results.record(entry, &run.current.version, ResultCode::Synced, describe(&run.key, "created"));
                }
                Start::Write(task) => unstarted.write.push(task),
                Start::Clear(task) => unstarted.clear.push(task),
                Start::AwaitRemoval => unstarted.obstacle = Some(Wait::Deletion(vec![held_by(run.current)])),
                Start::AwaitOther => unstarted.obstacle = Some(Wait::OthersHooks(vec![run.key.clone()])),
                Start::AwaitKind => unstarted.unserved.push(run.key.clone()),
                Start::AwaitReadable => unstarted.unreadable.push(run.key.clone()),
            }
        }
        unstarted
    }

    fn holds_prunes(&self, pending: &[&Resource]) -> Option<Wait> {
        let prunes = || pending.iter().filter(|resource| resource.is_leftover());
        let keys: Vec<_> = prunes().map(|resource| resource.key.clone()).collect();
        let guarded = prunes().filter(|resource| self.options_of(resource).prune == Some(Guard::Confirm));
        let guarded: Vec<_> = guarded.map(|resource| resource.key.clone()).collect();
        if keys.is_empty() {
            None
        } else if !self.is_known_current {
            Some(Wait::NewestCommit(keys))
        } else if !self.peers_caught_up {
            Some(Wait::Peers(keys))
        } else {
            (!guarded.is_empty() && !self.prune_confirmed).then_some(Wait::Confirmation(guarded))
        }
    }

    /// Returns whether any of these has failed, because its turn has come and its kind has not.
    fn record_missing(&self, pending: &[&Resource], hooks: &[Run<'_>], results: &mut Results<'_>) -> bool {
        let objects = pending.iter().filter_map(|it| Some((Entry(&it.key, None), it.target.as_deref()?)));
        let hooks = hooks.iter().map(|run| (Entry(&run.key, Some(run.phase)), &**run.target));
        let mut has_failed = false;
        for (entry, target) in objects.chain(hooks) {
            if !results.has(entry) && self.missing.iter().any(|missing| std::ptr::eq(*missing, target)) {
                results.record_error(entry, &target.object_type().version, describe_missing_kind(target));
                has_failed = true;
            }
        }
        has_failed
    }

    /// The result for an object that this sync has no reason, or no right, to write.
    pub fn without_a_write(&self, resource: &Resource) -> Option<(ResultCode, String)> {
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
        let rewrites = self.marks_all && write::rewrites(resource, self.options, self.is_by_hand);
        (resource.in_sync && !claims && !rewrites).then(|| (ResultCode::Synced, describe(&resource.key, "unchanged")))
    }

    fn prunes(&self, resource: &Resource) -> bool {
        resource.is_leftover() && self.sync.prune == Some(true) && self.options_of(resource).prune != Some(Guard::Never)
    }

    pub fn options_of(&self, resource: &Resource) -> SyncOptions {
        let declared = resource.target.as_ref().map(|target| &target.directives);
        let directives = declared.or_else(|| resource.facts().map(|facts| &facts.directives));
        directives.map_or(self.options, |directives| self.options.for_object(&directives.options))
    }

    fn work_for(&self, resources: &[&Resource], hooks: Vec<Task>) -> Work {
        let task = |resource: &&Resource| match &resource.target {
            Some(target) => Some(Task::Apply(target.clone())),
            None => crate::deletion::delete(resource, self.options.propagation.unwrap_or_default()),
        };
        let existing = || resources.iter().filter(|resource| resource.facts().is_some());
        // A prune may be what makes room for a change, so a dry run before it would prove nothing.
        let prunes = resources.iter().any(|resource| resource.is_leftover());
        let checks = existing().count() > 1 && !prunes && !self.sync.is_dry_run();
        let mut stages = BTreeMap::<_, Vec<Task>>::new();
        for task in resources.iter().filter_map(task).chain(hooks) {
            stages.entry(task.rank()).or_default().push(task);
        }
        let checked = existing().filter(|resource| checks && write::is_checked_first(resource, self.options));
        self.work(checked.filter_map(task).collect(), stages.into_values().collect())
    }

    fn work(&self, check_first: Vec<Task>, stages: Vec<Vec<Task>>) -> Work {
        Work { check_first, stages, options: self.options, dry_run: self.sync.is_dry_run() }
    }
}

fn is_writable(resource: &Resource) -> bool {
    matches!(resource.live, Presence::Absent | Presence::Present(_))
}
