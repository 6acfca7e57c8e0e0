//! What the server may ask of the controller.

mod applications;
mod clusters;
mod projects;
mod records;
mod replicas;
mod repositories;
mod sets;

use std::sync::Arc;

use headway_cluster::Api;
use headway_generate::News;
use headway_model::ObjectMeta;
use headway_model::repository::Sensitive;
use headway_model::settings::Settings;
use headway_plan::takeover::Running;

pub use self::clusters::ClusterState;
pub(crate) use self::clusters::{Greetings, own_cluster_state};
pub use self::records::Record;
pub(crate) use self::records::Records;
pub(crate) use self::repositories::Attempts;
pub use self::repositories::{Attempt, Repository, RepositoryKind};
use crate::configuration::SecretValue;
use crate::context::Context;

#[derive(Clone)]
pub struct Handle(pub(crate) Arc<Context>);

impl Handle {
    /// The cluster that holds the Applications, projects and settings.
    pub fn api(&self) -> &Api {
        self.0.cluster.api()
    }

    pub fn namespace(&self) -> &str {
        &self.0.namespace
    }

    /// Records "`user` `did`" in the log and as an Event on the object, which is of Argo CD's API or a Secret or
    /// ConfigMap. `reason` is one of Argo CD's, such as `ResourceUpdated`.
    pub fn audit(&self, kind: &'static str, object: &ObjectMeta, reason: &'static str, user: &str, did: &str) {
        let namespace = object.namespace.clone().unwrap_or_else(|| self.0.namespace.clone());
        let (name, uid) = (object.name.clone(), object.uid.clone());
        let object = ObjectMeta { namespace: Some(namespace), name, uid, ..ObjectMeta::default() };
        self.0.events.record_change(kind, &object, reason, user, did);
    }

    /// Why the controller is not ready. Empty when it is.
    pub fn obstacles(&self) -> Vec<String> {
        let of_the_lease = self.0.replicas.obstacle().filter(|_| !self.0.is_read_only());
        self.0.readiness.obstacles().into_iter().chain(of_the_lease).collect()
    }

    /// Returns once everything has been read for the first time.
    pub async fn started(&self) {
        self.0.started.cancelled().await;
    }

    /// Why nothing is written, while Argo CD's application controller runs. It is known once [`Self::started`].
    pub fn standby(&self) -> Option<String> {
        self.0.standby.reason()
    }

    /// Returns when [`Self::standby`] has no reason.
    pub async fn taken_over(&self) {
        self.0.standby.until(false).await;
    }

    /// Which of Argo CD's controllers run, now and as that changes.
    pub fn argo_cd(&self) -> tokio::sync::watch::Receiver<Running> {
        self.0.standby.subscribe()
    }

    pub fn settings(&self) -> Arc<Settings> {
        self.0.configuration.read().settings.clone()
    }

    /// Tells of each change to `argocd-cmd-params-cm`.
    pub fn parameter_changes(&self) -> tokio::sync::watch::Receiver<()> {
        self.0.configuration.read().parameter_changes.subscribe()
    }

    pub fn has_other_namespaces(&self) -> bool {
        !self.0.configuration.read().application_namespaces().is_empty()
    }

    pub fn plugins(&self) -> Vec<String> {
        self.0.renderer.plugin_names()
    }

    /// What `$<Secret>:<key>` in a setting stands for, given without the `$`.
    pub fn referenced_secret(&self, reference: &str) -> Option<Sensitive> {
        self.0.configuration.read().secrets.referenced(reference)
    }

    /// A key of `argocd-secret`.
    pub fn secret(&self, key: &str) -> SecretValue {
        self.0.configuration.read().secrets.get(key)
    }

    /// Has the repositories whose URL matches looked at once more, and returns how many there are.
    pub fn wake_sources(&self, matches: impl Fn(&str) -> bool) -> usize {
        self.0.renderer.wake(matches)
    }

    /// Has the generators that this concerns ask their services once more, and returns how many there are.
    pub fn wake_generators(&self, news: &News) -> usize {
        self.0.generators.wake(news)
    }
}
