//! How one Application of a rolling set stands.

use std::time::Duration;

use headway_model::application::{Application, HealthCode, HealthStatus, Phase};
use headway_model::desired::Rendered;
use headway_model::settings::Settings;
use jiff::Timestamp;

use super::operation::{self, Target};
use crate::dependencies::Unmet;
use crate::done::{NotDone, Standing};
use crate::phrase::{Phrase, phrases};
use crate::sync::{self, Attempt};
use crate::time;

#[derive(Clone, Debug)]
pub struct Member<'a> {
    pub name: &'a str,
    /// None if no step selects it.
    pub step: Option<usize>,
    /// None until it is created.
    pub standing: Option<&'a Standing>,
    pub spec: Spec,
}

/// Whether the Application has the spec that the set would write.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Spec {
    Current,
    BeingWritten,
    Blocked(String),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum State {
    Done,
    /// It needs a sync, or a newer one than it has.
    Due(Target),
    /// It is being written or compared, which takes a moment.
    Unsure,
    Held(Wait),
}

/// Each reads well after the Application's name.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Wait {
    #[error("{}", Holding::Spec.say(&[.0]))]
    Spec(String),
    #[error("{}", Holding::WouldPruneEverything.say(&[]))]
    WouldPruneEverything,
    #[error("{}", Holding::Dependency.say(&[.0]))]
    Dependency(Unmet),
    #[error(transparent)]
    NotDone(NotDone),
}

phrases! {
    /// How a [`Wait`] reads, unless the Application's own status tells of it.
    pub(crate) enum Holding {
        Spec = "lacks the spec that the set generates: {}",
        WouldPruneEverything = "declares nothing, so its sync would delete every object; if that is meant, set \
            `syncPolicy.automated.allowEmpty` or sync it by hand",
        Dependency = "is held by a dependency: {}",
    }
}

impl<'a> Member<'a> {
    pub(super) fn app(&self) -> Option<&'a Application> {
        self.standing.map(|standing| &*standing.app)
    }

    /// The Application and its newest render, if it has the right spec and has been compared with that.
    pub(super) fn compared(&self) -> Option<(&'a Application, &'a Rendered)> {
        let standing = self.standing.filter(|_| self.spec == Spec::Current)?;
        Some((&standing.app, standing.compared().ok()?))
    }

    /// Against its newest inputs.
    pub(super) fn state(&self, settings: &Settings) -> State {
        let standing = match (&self.spec, self.standing) {
            (Spec::Current, Some(standing)) => standing,
            (Spec::Blocked(cause), _) => return State::Held(Wait::Spec(cause.clone())),
            _ => return State::Unsure,
        };
        let Err(not_done) = standing.check(settings) else { return State::Done };
        let due = self.compared().filter(|(app, rendered)| match not_done {
            NotDone::NeedsSync => true,
            NotDone::Syncing(_) => is_overtaken(app, rendered, settings),
            _ => false,
        });
        match due {
            Some((app, _)) if would_prune_everything(app) => State::Held(Wait::WouldPruneEverything),
            Some((app, rendered)) => State::Due(Target::of(app, rendered)),
            None if not_done == NotDone::NotCompared => State::Unsure,
            None => State::Held(Wait::NotDone(not_done)),
        }
    }

    /// Whether it counts against `maxUpdate`, unless it is done: it is being updated, or has not recovered from that.
    /// Such a one may always start again, so a second bad release breaks no second Application.
    pub(super) fn holds_a_place(&self) -> bool {
        let Some(app) = self.app() else { return false };
        let last = app.operation_state();
        let operation = app.operation.as_deref().or(last.map(|state| &state.operation));
        let has_not_succeeded = sync::is_active(app) || last.is_some_and(|state| state.phase != Phase::Succeeded);
        // Missing is what a commit that renames every object makes of an Application that is well.
        let is_unwell = !matches!(health(app).status, Some(HealthCode::Healthy | HealthCode::Missing));
        operation.is_some_and(|operation| is_unwell || (has_not_succeeded && !operation::is_heal(operation)))
    }

    /// Since when it has been Healthy at what it runs now. A heal that leaves it Healthy does not start this anew.
    pub(super) fn healthy_since(&self) -> Option<Timestamp> {
        let app = self.app()?;
        let synced = match app.operation_state().filter(|state| !operation::is_heal(&state.operation)) {
            Some(state) => state.finished_at.as_ref(),
            None => app.status.as_ref()?.history.last().and_then(|entry| entry.deployed_at.as_ref()),
        };
        let recorded = synced.into_iter().chain(&health(app).last_transition_time).map(|time| time.0).max()?;
        // Recorded times are rounded down.
        Some(time::after(recorded, Duration::from_secs(1)))
    }
}

pub(super) fn health(app: &Application) -> HealthStatus {
    app.status.as_ref().and_then(|status| status.health.clone()).unwrap_or_default()
}

/// Whether the operation is the rollout's own, and a new pin or spec has changed what there is to apply.
fn is_overtaken(app: &Application, rendered: &Rendered, settings: &Settings) -> bool {
    let Some(requested) = app.operation.as_deref().filter(|it| operation::is_ours(it)) else { return false };
    let admitted = operation::admitted(requested);
    let under_way = app.operation_state().filter(|state| !state.phase.is_final());
    let begun = under_way
        .filter(|state| operation::admitted(&state.operation) == admitted && Attempt::of(state).pins().is_some());
    admitted != Some(&operation::fingerprint(app, rendered))
        && under_way.is_none_or(|state| state.phase != Phase::Terminating)
        && begun.is_none_or(|state| Attempt::of(state).is_outdated(app, rendered, settings))
}

fn would_prune_everything(app: &Application) -> bool {
    let mut objects =
        app.inventory().iter().filter(|entry| entry.hook != Some(true) && !crate::takeover::is_kept(entry)).peekable();
    super::automation::policy(app).is_some_and(|policy| policy.prune == Some(true) && policy.allow_empty != Some(true))
        && objects.peek().is_some()
        && objects.all(|entry| entry.requires_pruning == Some(true))
}
