//! What a notification is about.

use std::sync::Arc;

use headway_model::ObjectMeta;
use headway_model::application::{Application, OperationState, Phase};
use headway_model::application_set::ApplicationSet;

use crate::notified::{NOTIFIED, Notified};

/// One state of an object.
#[derive(Clone, Debug)]
pub enum Subject {
    Application(Arc<Application>),
    Set(Arc<ApplicationSet>),
}

impl Subject {
    pub fn metadata(&self) -> &ObjectMeta {
        match self {
            Self::Application(app) => &app.metadata,
            Self::Set(set) => &set.metadata,
        }
    }

    pub fn application(&self) -> Option<&Arc<Application>> {
        if let Self::Application(app) = self { Some(app) } else { None }
    }

    /// With nothing in the messages of its conditions and its operation that would end a string of JSON.
    pub(crate) fn with_plain_messages(&self) -> Self {
        let Some(mut app) = self.application().map(|app| Application::clone(app)) else { return self.clone() };
        let status = app.status_mut();
        let of_the_operation = status.operation_state.iter_mut().filter_map(|state| state.message.as_mut());
        for message in status.conditions.iter_mut().map(|it| &mut it.message).chain(of_the_operation) {
            *message = message.replace('"', "'").replace('\\', "/").replace(char::is_control, " ");
        }
        Self::Application(Arc::new(app))
    }

    /// False while the status may be from before the last operation ended, as Argo CD can leave it.
    pub fn is_settled(&self) -> bool {
        let Some(status) = self.application().and_then(|app| app.status.as_ref()) else { return true };
        let ended = status.operation_state.as_ref().filter(|state| state.phase.is_final());
        ended.is_none_or(|state| state.finished_at.is_some() && state.finished_at <= status.reconciled_at)
    }

    /// Whether all that has happened since `before` is that a delivery was recorded. To judge such a state could send
    /// for ever: under a `oncePer` that is never the same, or with more recipients than the annotation holds.
    pub fn is_an_echo_of(&self, before: &Self) -> bool {
        let (new, old) = (self.metadata(), before.metadata());
        let others = |metadata: &'_ ObjectMeta| -> Vec<(String, String)> {
            metadata.annotations.clone().into_iter().flatten().filter(|(key, _)| key != NOTIFIED).collect()
        };
        Notified::of(new).has_more_than(&Notified::of(old))
            && (&new.labels, &new.deletion_timestamp, others(new))
                == (&old.labels, &old.deletion_timestamp, others(old))
            && match (self, before) {
                (Self::Application(new), Self::Application(old)) => {
                    (&new.spec, &new.operation, &new.status) == (&old.spec, &old.operation, &old.status)
                }
                (Self::Set(new), Self::Set(old)) => (&new.spec, &new.status) == (&old.spec, &old.status),
                _ => false,
            }
    }

    /// A sync with nothing to apply is never stored as running. This is the state that it would have had.
    pub fn skipped_since(&self, before: &Self) -> Option<Self> {
        let (app, before) = self.application().zip(before.application())?;
        let ended = app.operation_state().filter(|state| state.phase.is_final())?;
        let is_another = |last: &OperationState| {
            let was_asked_for = before.operation.is_some() && app.operation.is_none();
            last.phase.is_final() && (last.started_at != ended.started_at || was_asked_for)
        };
        before.operation_state().is_none_or(is_another).then(|| {
            let mut running = Application::clone(app);
            running.operation = Some(Box::new(ended.operation.clone()));
            running.status_mut().operation_state =
                Some(OperationState { phase: Phase::Running, finished_at: None, message: None, ..ended.clone() });
            Self::Application(Arc::new(running))
        })
    }
}
