//! PreDelete and PostDelete hooks.

use std::time::Duration;

use headway_model::application::Application;
use headway_model::names::finalizer;
use jiff::Timestamp;

use super::{Progress, WayOut, drop_finalizers};
use crate::comparison::{Comparison, Presence, Resource};
use crate::hook::{self, HookPhase, Occasion, Run, Start, Verdict};
use crate::live::Facts;
use crate::notice::name_some;
use crate::observed::{Observed, SyncInputs};
use crate::options::SyncOptions;
use crate::phrase::Phrase;
use crate::sync::{Wanted, refusal_of};
use crate::target::Targets;
use crate::time;
use crate::work::{Done, Task};

const CLEANUP: &str = "/cleanup";
/// A failed hook runs again when the deletion is twice as old, within these bounds.
const FIRST_RERUN: Duration = Duration::from_secs(10);
const LAST_RERUN: Duration = Duration::from_secs(300);

#[derive(Clone, Copy)]
pub(super) struct Stage {
    phase: HookPhase,
    finalizer: &'static str,
}

pub(super) const PRE_DELETE: Stage = Stage { phase: HookPhase::PreDelete, finalizer: finalizer::PRE_DELETE };
pub(super) const POST_DELETE: Stage = Stage { phase: HookPhase::PostDelete, finalizer: finalizer::POST_DELETE };

impl Stage {
    pub fn is_due(self, app: &Application) -> bool {
        app.finalizers().iter().any(|name| name == self.finalizer)
    }

    pub fn owns(self, finalizer: &str) -> bool {
        matches!(finalizer.strip_prefix(self.finalizer), Some("" | CLEANUP))
    }

    fn way_out(self) -> String {
        WayOut::SkipHooks.say(&[&self.phase, &self.finalizer])
    }
}

/// Whether the Application is being deleted and has hooks yet to run, so that it still needs a render.
pub fn awaits_hooks(app: &Application) -> bool {
    app.is_being_deleted() && (PRE_DELETE.is_due(app) || POST_DELETE.is_due(app))
}

/// Gives the Application Argo CD's finalizers for the delete hooks that it declares, and for no others.
pub(crate) fn set_finalizers(app: &mut Application, targets: &Targets) {
    for stage in [PRE_DELETE, POST_DELETE] {
        if !targets.running_hooks().any(|hook| hook.directives.hook.rules().runs_in(stage.phase)) {
            drop_finalizers(app, |name| stage.owns(name));
            continue;
        }
        let names = app.metadata.finalizers.get_or_insert_default();
        for name in [stage.finalizer.to_owned(), format!("{}{CLEANUP}", stage.finalizer)] {
            if !names.contains(&name) {
                names.push(name);
            }
        }
    }
}

enum Declared<'a> {
    Pending,
    Unreadable(String),
    Known(&'a Comparison),
}

pub(super) struct Hooks<'a> {
    attempt: String,
    /// Takes the place of a commit in generated names, which must not change if one arrives.
    uid: String,
    began: Timestamp,
    instance: String,
    app_created: Option<Timestamp>,
    live: &'a Comparison,
    declared: Declared<'a>,
    observed: &'a Observed<'a>,
    done: Option<&'a Done>,
}

impl<'a> Hooks<'a> {
    pub fn new(app: &Application, live: &'a Comparison, observed: &'a Observed<'a>, done: Option<&'a Done>) -> Self {
        let began = app.metadata.deletion_timestamp.as_ref().map_or(observed.now, |since| since.0);
        let declared = match (observed.admission.verdict(), &observed.desired.outcome, observed.sync_inputs) {
            (Err(faults), ..) => Declared::Unreadable(name_some(faults)),
            (_, Some(Ok(_)), _) => Declared::Known(live),
            (_, None, _) => Declared::Pending,
            (_, _, SyncInputs::Ready(_, last_synced)) => Declared::Known(last_synced),
            (_, _, SyncInputs::Pending) if Wanted::by(app).is_some() => Declared::Pending,
            (_, Some(Err(failure)), _) => Declared::Unreadable(failure.message.clone()),
        };
        let uid = app.metadata.uid.clone().unwrap_or_default();
        let (attempt, instance) = (format!("deletion-{}", began.as_second()), observed.settings.instance_of(app));
        let app_created = app.metadata.creation_timestamp.as_ref().map(|created| created.0);
        Self { attempt, uid, began, instance, app_created, live, declared, observed, done }
    }

    fn phase_of(&self, resource: &Resource) -> Option<HookPhase> {
        resource.facts()?.phase_in(&self.attempt).or_else(|| self.phase_by_argo_cd(resource))
    }

    /// Argo CD stamps nothing. Its hook is of this deletion unless a sync, or an earlier Application, may have left it.
    fn phase_by_argo_cd(&self, resource: &Resource) -> Option<HookPhase> {
        use HookPhase::{PostDelete, PostSync, PreDelete, PreSync, Sync, SyncFail};

        let facts = resource.facts().filter(|it| !it.is_stamped() && it.owner.as_ref() == Some(&self.instance))?;
        let rules = facts.directives.hook.rules();
        let runs_in_syncs = [PreSync, Sync, PostSync, SyncFail].into_iter().any(|phase| rules.runs_in(phase));
        let is_recent =
            facts.trace.as_ref()?.created >= if runs_in_syncs { Some(self.began) } else { self.app_created };
        [PreDelete, PostDelete].into_iter().find(|phase| is_recent && rules.runs_in(*phase))
    }

    /// None until the run has created its object.
    fn verdict(&self, run: &Run<'_>) -> Option<Verdict> {
        run.current.facts().filter(|_| self.phase_of(run.current) == Some(run.phase)).map(Facts::verdict)
    }

    fn carry_out(&self, tasks: Vec<Task>, way_out: &str) -> Option<Progress> {
        let explain = |causes| format!("cannot write the hook {causes}. {way_out}");
        (!tasks.is_empty()).then(|| Progress::carry_out(tasks, self.done, self.observed.now, explain))
    }

    /// Lets go of every hook but those of a stage under way: until that ends, they are the only record of it.
    pub fn release_finished(&self, app: &Application) -> Option<Progress> {
        let is_a_record = |resource: &Resource| {
            let mut stages = [PRE_DELETE, POST_DELETE].into_iter();
            stages.any(|stage| stage.is_due(app) && self.phase_of(resource) == Some(stage.phase))
        };
        let finished = self.live.traced().filter(|resource| !is_a_record(resource));
        let way_out = WayOut::ReleaseHook.say(&[&finalizer::HOOK]);
        self.carry_out(finished.filter_map(hook::release).collect(), &way_out)
    }

    /// The PostDelete hooks, and until they have run, the Namespaces that they run in.
    pub fn is_needed_afterwards(&self, app: &Application, resource: &Resource) -> bool {
        let hosts_one = || match self.declared {
            Declared::Known(comparison) => comparison.declared_hooks().any(|(hook, _)| {
                hook.directives.hook.rules().runs_in(HookPhase::PostDelete) && hook.key.namespace == resource.key.name
            }),
            _ => true,
        };
        self.phase_of(resource) == Some(HookPhase::PostDelete)
            || (resource.key.kind.is_namespace() && POST_DELETE.is_due(app) && hosts_one())
    }

    /// Runs the stage's hooks by wave. None once all have succeeded, and its finalizer is removed.
    pub fn run(&self, app: &mut Application, stage: Stage) -> Option<Progress> {
        let comparison = match &self.declared {
            Declared::Known(comparison) => *comparison,
            Declared::Pending => {
                let message = format!("waiting for the {} hooks to be rendered. {}", stage.phase, stage.way_out());
                return Some(Progress::waiting(message));
            }
            Declared::Unreadable(cause) => {
                return Some(Progress::blocked(
                    &format!("cannot read the {} hooks: {cause}", stage.phase),
                    &stage.way_out(),
                ));
            }
        };
        let occasion = Occasion { attempt: &self.attempt, revision: &self.uid, began: self.began, recorded: &[] };
        let mut runs = occasion.runs(stage.phase, comparison);
        let placement = self.observed.admission.placement().ok();
        if let Some(refusal) = runs.iter().find_map(|run| refusal_of(run.target, placement?)) {
            return Some(Progress::blocked(&refusal, &stage.way_out()));
        }
        for run in runs.iter().filter(|run| self.phase_by_argo_cd(run.current).is_some()) {
            crate::report::include_hook(app, &run.key, &run.current.version);
        }
        runs.retain(|run| self.verdict(run) != Some(Verdict::Succeeded) && !self.has_no_place(app, run));
        let Some(wave) = runs.iter().map(Run::wave).min() else {
            drop_finalizers(app, |name| name == stage.finalizer);
            return None;
        };
        runs.retain(|run| run.wave() == wave);
        Some(self.rerun_failed(&runs, comparison, stage).unwrap_or_else(|| self.start(&runs, stage)))
    }

    /// An Application that was never deployed has nothing to tidy up, and no namespace for its hooks to run in.
    fn has_no_place(&self, app: &Application, run: &Run<'_>) -> bool {
        SyncOptions::parse(app.spec.sync_options()).create_namespace
            && self.live.namespace == Some(Presence::Absent)
            && run.key.namespace == app.spec.destination.namespace()
            && app.operation_state().is_none()
    }

    fn rerun_failed(&self, runs: &[Run<'_>], comparison: &Comparison, stage: Stage) -> Option<Progress> {
        let (run, cause) = runs.iter().find_map(|run| match self.verdict(run)? {
            Verdict::Failed(cause) => Some((run, cause)),
            _ => None,
        })?;
        let created = run.current.facts().and_then(|facts| facts.trace.as_ref()?.created).unwrap_or(self.began);
        let age = Duration::try_from(created.duration_since(self.began)).unwrap_or_default();
        let due = time::after(created, age.clamp(FIRST_RERUN, LAST_RERUN));
        let cause = format!("the {} hook {} failed, and will run again: {cause}", stage.phase, run.key);
        let failed = Progress::blocked(&cause, &stage.way_out());
        if self.observed.now < due {
            return Some(Progress { wake_at: Some(due), ..failed });
        }
        let removal = self.carry_out(hook::remove(run.current, comparison).into_iter().collect(), &stage.way_out());
        let mut progress = removal.unwrap_or_default();
        progress.notices.extend(failed.notices);
        Some(progress)
    }

    fn start(&self, runs: &[Run<'_>], stage: Stage) -> Progress {
        let (mut clear, mut write, mut is_obstructed) = (Vec::new(), Vec::new(), false);
        for run in runs.iter().filter(|run| self.verdict(run).is_none()) {
            match run.start() {
                Start::Clear(task) => clear.push(task),
                Start::Write(task) => write.push(task),
                Start::AwaitRemoval | Start::AwaitOther => is_obstructed = true,
                Start::AwaitKind | Start::AwaitReadable => {
                    let cause = format!("the cluster does not serve or list the kind of the hook {}", run.key);
                    return Progress::blocked(&cause, &stage.way_out());
                }
            }
        }
        // A Job needs its ServiceAccount first.
        let first_kind = write.iter().map(Task::rank).min();
        write.retain(|task| Some(task.rank()) == first_kind && clear.is_empty() && !is_obstructed);
        let names = name_some(runs.iter().map(|run| &run.key));
        let waiting = Progress::waiting(format!("waiting for the {} hook {names}. {}", stage.phase, stage.way_out()));
        match self.carry_out(clear.into_iter().chain(write).collect(), &stage.way_out()) {
            Some(progress) if progress.notices.is_empty() => Progress { notices: waiting.notices, ..progress },
            Some(progress) => progress,
            None => waiting,
        }
    }

    /// Deletes the hooks whose policy is `HookSucceeded`. None once that is done.
    pub fn clean_up(&self) -> Option<Progress> {
        let must_go = |resource: &&Resource| {
            self.phase_of(resource).is_some()
                && resource.facts().is_some_and(|facts| facts.directives.hook.rules().delete_on_success)
        };
        let tasks = self.live.traced().filter(must_go).filter_map(|resource| hook::remove(resource, self.live));
        self.carry_out(tasks.collect(), &WayOut::LeaveHook.say(&[]))
    }
}
