//! Reads and changes Applications for the API. A change is visible to the next read.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use headway_cluster::{ApiError, Path};
use headway_model::application::{Application, Source};
use headway_model::desired::RenderFailure;
use headway_model::names::{GROUP, STATUS_FIELD_MANAGER};
use headway_model::repository::Access;
use headway_plan::admission::Admission;
use headway_render::{CommitDetails, Details, Request};
use serde_json::{Value, json};

use super::Handle;
use crate::directory::{Changes, Listing};
use crate::inspect::{Inspection, Trouble};

/// How long a caller waits for the watch to deliver what it has created or deleted.
const WATCH_PATIENCE: Duration = Duration::from_secs(10);

fn collection(namespace: &str) -> Path {
    Path::collection(GROUP, "v1alpha1", namespace, "applications")
}

impl Handle {
    pub fn application(&self, namespace: &str, name: &str) -> Option<Arc<Application>> {
        self.0.directory.get(namespace, name)
    }

    pub fn applications(&self) -> Listing {
        self.0.directory.list()
    }

    /// Wakes when any Application changes.
    pub fn applications_changed(&self) -> tokio::sync::watch::Receiver<()> {
        self.0.directory.changed()
    }

    /// `since` is the version of a [`Listing`] that the reader has.
    pub fn application_changes(&self, since: Option<u64>) -> Changes {
        self.0.directory.follow(since)
    }

    /// Waits, without a bound, until the Application is such. It is None once it is gone.
    pub async fn application_when(
        &self,
        app: &Application,
        is_such: impl Fn(Option<&Application>) -> bool,
    ) -> Option<Arc<Application>> {
        let mut changed = self.0.directory.changed();
        loop {
            let now = self.application(app.namespace(), app.name()).filter(|it| it.metadata.uid == app.metadata.uid);
            if is_such(now.as_deref()) || changed.changed().await.is_err() {
                return now;
            }
        }
    }

    pub fn may_hold_applications(&self, namespace: &str) -> bool {
        namespace == self.0.namespace || self.0.configuration.read().application_namespaces().matches(namespace)
    }

    /// Whether an annotation of its own or of its cluster has it left alone.
    pub fn is_frozen(&self, app: &Application) -> bool {
        app.is_frozen() || self.0.clusters.freeze(app)
    }

    pub fn admission(&self, app: &Application) -> Admission {
        self.0.configuration.read().admit(app)
    }

    /// The way to the Application's objects. It waits for a connection that is being made.
    pub async fn inspect(&self, app: &Arc<Application>) -> Result<Inspection, Trouble> {
        Inspection::begin(&self.0, app).await
    }

    /// From the API server, and not from memory.
    pub async fn read_application(&self, namespace: &str, name: &str) -> Result<Option<Application>, ApiError> {
        if !self.may_hold_applications(namespace) || matches!(name, "" | "." | "..") {
            return Ok(None);
        }
        match self.api().get(&collection(namespace).join(name)).await {
            Err(error) if error.is_not_found() || error.is_invalid() => Ok(None),
            reply => reply?.json().map(without_managed_fields).map(Some),
        }
    }

    pub async fn create_application(&self, app: &Application) -> Result<Application, ApiError> {
        let path = collection(app.namespace()).query("fieldManager", STATUS_FIELD_MANAGER);
        let created = without_managed_fields(self.api().create(&path, &json!(app)).await?.json()?);
        let _ = tokio::time::timeout(WATCH_PATIENCE, self.application_when(&created, |now| now.is_some())).await;
        Ok(created)
    }

    /// Fails with a conflict unless the Application is still `before`.
    pub async fn change_application(&self, before: &Application, after: &Application) -> Result<Application, ApiError> {
        let path = collection(before.namespace()).join(before.name()).query("fieldManager", STATUS_FIELD_MANAGER);
        let stored = without_managed_fields(self.api().json_patch(&path, &patch(before, after)).await?.json()?);
        let instance = self.settings().instance_of(&stored);
        let slot = self.0.slots.lock().get(&instance).cloned();
        slot.iter().for_each(|slot| slot.on_request(stored.clone()));
        Ok(stored)
    }

    /// Deletes this Application, and never another that has taken its name.
    pub async fn delete_application(&self, app: &Application) -> Result<(), ApiError> {
        let options = json!({"preconditions": {"uid": app.metadata.uid}});
        match self.api().delete_with(&collection(app.namespace()).join(app.name()), &options).await {
            Err(error) if !error.is_not_found() => return Err(error),
            _ => {}
        }
        let shows = self.application_when(app, |now| now.is_none_or(Application::is_being_deleted));
        let _ = tokio::time::timeout(WATCH_PATIENCE, shows).await;
        Ok(())
    }

    pub async fn commit(&self, app: &Application, source: &Source, revision: &str) -> Result<CommitDetails, Trouble> {
        let access = self.access_to(app, source)?;
        self.ask_source(self.0.renderer.commit(source, revision, &access)).await
    }

    /// The content of its `Chart.yaml`.
    pub async fn chart(&self, app: &Application, source: &Source, version: &str) -> Result<Value, Trouble> {
        let access = self.access_to(app, source)?;
        self.ask_source(self.0.renderer.chart(source, version, &access)).await
    }

    /// Those of the manifest of an OCI artifact.
    pub async fn annotations(
        &self,
        app: &Application,
        source: &Source,
        revision: &str,
    ) -> Result<BTreeMap<String, String>, Trouble> {
        let access = self.access_to(app, source)?;
        self.ask_source(self.0.renderer.annotations(source, revision, &access)).await
    }

    /// What `source` would offer in `app`, which need not be stored. None unless the project may deploy from there.
    pub async fn details(&self, app: &Application, source: &Source) -> Option<Result<Details, Trouble>> {
        let surroundings = self.0.configuration.read().surroundings_in(app.spec.project())?;
        let lends = |other: &&Source| {
            let prefix = format!("${}/", other.r#ref.as_deref().unwrap_or_default());
            source.helm.iter().flat_map(|helm| &helm.value_files).flatten().any(|file| file.starts_with(&prefix))
        };
        let sources: Vec<_> = [source].into_iter().chain(app.spec.sources().iter().filter(lends)).cloned().collect();
        if !sources.iter().all(|source| (surroundings.permits)(source.repo_url.trim())) {
            return None;
        }
        let request = Request::of(app, sources, &surroundings.settings);
        Some(self.ask_source(Box::pin(self.0.renderer.details(request, surroundings))).await)
    }

    fn access_to(&self, app: &Application, source: &Source) -> Result<Access, Trouble> {
        self.admission(app).placement()?.check_repository(source.repo_url.trim())?;
        Ok(self.0.configuration.read().repositories.access(source.repo_url.trim(), app.spec.project()))
    }

    async fn ask_source<T>(&self, answer: impl Future<Output = Result<T, RenderFailure>>) -> Result<T, Trouble> {
        self.0.inspections.consult_sources(answer).await
    }
}

fn without_managed_fields(mut app: Application) -> Application {
    app.metadata.managed_fields = None;
    app
}

/// A JSON patch, because a merge patch cannot carry the nulls that Helm values may hold. Of the status it covers only
/// the state of the operation, which is how a sync is terminated.
fn patch(before: &Application, after: &Application) -> Value {
    let parts = |app: &Application| {
        [
            ("/metadata/labels", json!(app.metadata.labels)),
            ("/metadata/annotations", json!(app.metadata.annotations)),
            ("/metadata/finalizers", json!(app.metadata.finalizers)),
            ("/spec", json!(app.spec)),
            ("/operation", json!(app.operation)),
            match before.status {
                Some(_) => ("/status/operationState", json!(app.operation_state())),
                None => ("/status", json!(app.status)),
            },
        ]
    };
    let changes = parts(before).into_iter().zip(parts(after)).filter(|(old, new)| old != new);
    let changes = changes.map(|(_, (path, value))| match value {
        Value::Null => json!({"op": "remove", "path": path}),
        value => json!({"op": "add", "path": path, "value": value}),
    });
    let precondition =
        json!({"op": "add", "path": "/metadata/resourceVersion", "value": before.metadata.resource_version});
    [precondition].into_iter().chain(changes).collect()
}
