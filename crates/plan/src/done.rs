//! Whether an Application has taken in its newest inputs, so that what comes after it may start.
//!
//! Rollouts, `headway/depends-on` and waves over child Applications all go by this.

use std::sync::Arc;
use std::time::Duration;

use headway_model::application::{Application, HealthCode, Phase, SyncCode};
use headway_model::desired::Rendered;
use headway_model::names::annotation;
use headway_model::settings::Settings;

use crate::sync::{self, Attempt, Earlier};

/// Nothing announces the end of [`Standing::is_catching_up`].
pub const RECHECK: Duration = Duration::from_millis(200);

/// An Application as others see it.
#[derive(Clone, Debug)]
pub struct Standing {
    pub app: Arc<Application>,
    /// What its spec renders to at the newest pins. None if it cannot render, or has yet to.
    pub rendered: Option<Arc<Rendered>>,
    /// A newer spec or pin is being rendered.
    pub is_catching_up: bool,
}

/// Each reads well after the Application's name.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum NotDone {
    #[error("is being deleted")]
    BeingDeleted,
    #[error("is not reconciled, because of its annotation {}", annotation::SKIP_RECONCILE)]
    Frozen,
    #[error("has yet to be compared with its newest inputs")]
    NotCompared,
    #[error("cannot be compared: {0}")]
    CannotCompare(String),
    #[error("is syncing: {0}")]
    Syncing(String),
    /// It has had its attempt at these inputs.
    #[error("failed to sync: {0}")]
    SyncFailed(String),
    /// It has had no attempt at these inputs, and needs one.
    #[error("has yet to be synced")]
    NeedsSync,
    #[error("is {0}{colon}{1}", colon = if .1.is_empty() { "" } else { ": " })]
    Unhealthy(HealthCode, String),
}

impl Standing {
    /// For an Application of another replica. `is_vouched_for` says whether that replica keeps the status current.
    pub fn as_recorded(app: Arc<Application>, is_vouched_for: bool) -> Self {
        let is_catching_up = !is_vouched_for || app.requested_refresh().is_some() && !app.is_frozen();
        Self { rendered: crate::pins::recorded(&app).filter(|_| !is_catching_up).map(Arc::new), is_catching_up, app }
    }

    /// The render, if the status is about it.
    pub fn compared(&self) -> Result<&Arc<Rendered>, NotDone> {
        let app = &*self.app;
        let sync = app.status.as_ref().and_then(|status| status.sync.as_ref());
        let is_about_the_spec = sync.and_then(|sync| sync.compared_to.as_ref()).is_some_and(|compared| {
            compared.sources() == app.spec.sources() && compared.destination == app.spec.destination
        });
        let is_unknown = sync.is_none_or(|sync| sync.status == SyncCode::Unknown);
        match &self.rendered {
            _ if app.is_being_deleted() => Err(NotDone::BeingDeleted),
            _ if app.is_frozen() => Err(NotDone::Frozen),
            _ if self.is_catching_up || !is_about_the_spec => Err(NotDone::NotCompared),
            _ if is_unknown => Err(first_error(app).map_or(NotDone::NotCompared, NotDone::CannotCompare)),
            Some(rendered) if app.annotation(annotation::INPUTS) == Some(&rendered.digest.to_string()) => Ok(rendered),
            _ => Err(NotDone::NotCompared),
        }
    }

    /// Done: compared at its newest inputs, with no operation, Healthy now, and either synced at those inputs with
    /// success, or in sync without having needed it.
    pub fn check(&self, settings: &Settings) -> Result<(), NotDone> {
        let (app, rendered) = (&*self.app, self.compared()?);
        let last = app.operation_state();
        let message = || last.and_then(|state| state.message.clone()).unwrap_or_default();
        if sync::is_active(app) {
            let has_begun = last.is_some_and(|state| !state.phase.is_final());
            return Err(NotDone::Syncing(if has_begun { message() } else { "it is about to begin".to_owned() }));
        }
        let status = app.status.as_deref();
        let is_in_sync = status.and_then(|status| status.sync.as_ref()).is_some_and(|it| it.status == SyncCode::Synced);
        match last.filter(|state| Attempt::of(state).was_of_inputs(app, rendered, settings)) {
            Some(state) if state.phase == Phase::Succeeded => {}
            // The drift that it could not undo is gone.
            Some(state) if is_in_sync && Attempt::of(state).healed().is_some() => {}
            Some(_) => return Err(NotDone::SyncFailed(message())),
            None if is_in_sync && !last.is_some_and(|state| Attempt::of(state).owes_hooks()) => {}
            None if last.is_some_and(|state| crate::rollout::was_stopped(app, state, rendered)) => {
                return Err(NotDone::SyncFailed(message()));
            }
            None if last.and_then(|state| Earlier::of(state, app, rendered, settings)) == Some(Earlier::Failed) => {
                return Err(NotDone::SyncFailed(Earlier::FAILURE.to_owned()));
            }
            None => return Err(NotDone::NeedsSync),
        }
        let health = status.and_then(|status| status.health.clone()).unwrap_or_default();
        match health.status.unwrap_or(HealthCode::Unknown) {
            HealthCode::Healthy => Ok(()),
            code => Err(NotDone::Unhealthy(code, health.message.unwrap_or_default())),
        }
    }
}

fn first_error(app: &Application) -> Option<String> {
    let mut conditions = app.status.iter().flat_map(|status| &status.conditions);
    conditions.find(|condition| condition.r#type.to_string().ends_with("Error")).map(|it| it.message.clone())
}
