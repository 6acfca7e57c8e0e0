//! What the server may ask of the controller.

use std::sync::Arc;

use headway_model::settings::Settings;

use crate::configuration::SecretValue;
use crate::context::Context;

#[derive(Clone)]
pub struct Handle(pub(crate) Arc<Context>);

impl Handle {
    /// Why the controller is not ready. Empty when it is.
    pub fn obstacles(&self) -> Vec<String> {
        self.0.readiness.obstacles()
    }

    /// Returns once everything has been read for the first time.
    pub async fn started(&self) {
        self.0.started.cancelled().await;
    }

    pub fn settings(&self) -> Arc<Settings> {
        self.0.configuration.read().settings.clone()
    }

    /// A key of `argocd-secret`.
    pub fn secret(&self, key: &str) -> SecretValue {
        self.0.configuration.read().secrets.get(key)
    }

    /// Has the repositories whose URL matches looked at once more, and returns how many there are.
    pub fn wake_sources(&self, matches: impl Fn(&str) -> bool) -> usize {
        self.0.renderer.wake(matches)
    }
}
