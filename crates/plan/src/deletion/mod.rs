//! Deleting an Application: its PreDelete hooks, its objects, its PostDelete hooks.
//!
//! The finalizers that are left say how far it has come. Only the hooks need Git or a render.

mod cascade;
mod hooks;
mod project;

use std::time::Duration;

use headway_model::application::{Application, ConditionType};
use headway_model::names::{annotation, finalizer};
use jiff::Timestamp;

pub(crate) use cascade::{application_before_project, delete, guard, why_spared};
pub use hooks::awaits_hooks;
pub(crate) use hooks::set_finalizers;
use hooks::{Hooks, POST_DELETE, PRE_DELETE};
pub use project::project_finalizers_left;

use crate::admission::Unplaced;
use crate::comparison::{Comparison, Resource};
use crate::notice::Notice;
use crate::observed::Observed;
use crate::phrase::{Phrase, phrases};
use crate::time;
use crate::work::{Done, Task, Work};
use crate::write::Propagation;

/// Nothing announces that the last peer has caught up.
pub(crate) const PEER_RECHECK: Duration = Duration::from_millis(200);
const RETRY_AFTER: Duration = Duration::from_secs(5);

phrases! {
    /// What a deletion waits for, where the message has no [`WayOut`].
    pub(crate) enum Lingering {
        Confirmation = "waiting for confirmation to delete {}; set {} to the current time",
        Finalizers = "waiting for {}, which is held by the finalizers {}; it goes when their controllers finish or they \
            are removed",
        Object = "waiting for {} to go away",
    }
}

phrases! {
    /// The last sentence of a message about a deletion that cannot go on.
    pub(crate) enum WayOut {
        LeaveObjects = "To delete the Application and leave its objects, remove its finalizer {}",
        SkipHooks = "To go on without the {} hooks, remove the finalizer {}",
        ReleaseHook = "To let go of the hook, remove its finalizer {}",
        LeaveHook = "To leave it, remove the Application's finalizers",
    }
}

impl WayOut {
    /// The cause, and the way out.
    pub(crate) fn split_off(message: &str) -> Option<(&str, &str)> {
        message.rsplit_once(". ").filter(|(_, last)| Self::of(last).is_some())
    }
}

#[derive(Debug, Default)]
pub struct Progress {
    pub work: Option<Work>,
    pub wake_at: Option<Timestamp>,
    pub notices: Vec<Notice>,
}

impl Progress {
    fn blocked(cause: &str, way_out: &str) -> Self {
        let notice = Notice::new(ConditionType::DeletionError, format!("{cause}. {way_out}"));
        Self { notices: vec![notice], ..Self::default() }
    }

    fn waiting(message: String) -> Self {
        Self { notices: vec![Notice::new(ConditionType::DeletionWarning, message)], ..Self::default() }
    }

    /// Asks for the tasks, unless the server has just refused one. A refusal is reported until the task is done.
    pub(crate) fn carry_out(
        tasks: Vec<Task>,
        done: Option<&Done>,
        now: Timestamp,
        explain: impl FnOnce(String) -> String,
    ) -> Self {
        let Some((done, causes)) = done.and_then(|done| Some((done, done.refusals_of(&tasks)?))) else {
            return Self { work: Work::of(tasks), ..Self::default() };
        };
        let notices = vec![Notice::new(ConditionType::DeletionError, explain(causes))];
        match time::after(done.at, RETRY_AFTER) {
            retry_at if now < retry_at => Self { work: None, wake_at: Some(retry_at), notices },
            _ => Self { work: Work::of(tasks), wake_at: None, notices },
        }
    }
}

/// How the Application's finalizer asks for its objects to be deleted, if it has one.
pub fn cascade(app: &Application) -> Option<Propagation> {
    app.finalizers().iter().find_map(|name| propagation_of(name))
}

fn propagation_of(name: &str) -> Option<Propagation> {
    match name.strip_prefix(finalizer::RESOURCES)? {
        "" | "/foreground" => Some(Propagation::Foreground),
        "/background" => Some(Propagation::Background),
        _ => None,
    }
}

fn is_ours(name: &str) -> bool {
    propagation_of(name).is_some() || [PRE_DELETE, POST_DELETE].iter().any(|stage| stage.owns(name))
}

/// Whether the Application's deletion has anything to do in the destination.
pub fn has_work(app: &Application) -> bool {
    app.finalizers().iter().any(|name| is_ours(name))
}

fn drop_finalizers(app: &mut Application, which: impl Fn(&str) -> bool) {
    app.metadata.finalizers.iter_mut().for_each(|names| names.retain(|name| !which(name)));
}

/// Takes the next step, and removes each finalizer once its part is done.
pub(crate) fn advance(app: &mut Application, observed: &Observed<'_>, done: Option<&Done>) -> Progress {
    let ours: Vec<&str> = app.finalizers().iter().map(String::as_str).filter(|name| is_ours(name)).collect();
    let way_out = WayOut::LeaveObjects.say(&[&ours.join(" and ")]);
    match (observed.admission.placement(), observed.destination_outage, observed.comparison) {
        _ if ours.is_empty() => Progress::default(),
        // There is no cluster to delete anything from.
        (Err(Unplaced::UnknownCluster(_) | Unplaced::NoCluster), ..) => {
            drop_finalizers(app, is_ours);
            Progress::default()
        }
        (Err(unplaced), ..) => Progress::blocked(&unplaced.to_string(), &way_out),
        (Ok(_), Some(outage), _) => Progress::blocked(outage, &way_out),
        (Ok(_), None, None) => Progress::default(),
        (Ok(_), None, Some(comparison)) => take_step(app, comparison, observed, done).unwrap_or_default(),
    }
}

/// None where only a finalizer was left to remove.
fn take_step(
    app: &mut Application,
    comparison: &Comparison,
    observed: &Observed<'_>,
    done: Option<&Done>,
) -> Option<Progress> {
    let hooks = Hooks::new(app, comparison, observed, done);
    if let Some(progress) = hooks.release_finished(app) {
        return Some(progress);
    }
    // The end of each stage is stored before the next begins, so that no hook runs again after what follows it.
    if PRE_DELETE.is_due(app) {
        return hooks.run(app, PRE_DELETE);
    }
    if let Some(propagation) = cascade(app) {
        let stays = |resource: &Resource| hooks.is_needed_afterwards(app, resource);
        let objects = comparison.resources.iter().filter(|resource| !stays(resource));
        if let Some(progress) = cascade::advance(app, objects, propagation, observed, done) {
            return Some(progress);
        }
    }
    if POST_DELETE.is_due(app) {
        return hooks.run(app, POST_DELETE);
    }
    let progress = hooks.clean_up();
    if progress.is_none() {
        drop_finalizers(app, is_ours);
    }
    progress
}

/// When a person approved deletions, unless that was before the sync or deletion that needs it began.
pub(crate) fn approval(app: &Application, began: Timestamp) -> Option<Timestamp> {
    app.annotation(annotation::DELETION_APPROVED)?.parse().ok().filter(|approved| *approved >= began)
}
