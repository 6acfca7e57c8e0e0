//! Finds the Application that a request names, for a caller who may know of it.

use std::sync::Arc;
use std::time::Duration;

use headway_model::application::{Application, ApplicationStatus};
use headway_model::names::annotation;
use headway_plan::conceal;
use serde::Deserialize;

use crate::api::{Call, Code, Error, Result};
use crate::auth::Resource;

/// A sync writes the status several times in a second.
const ATTEMPTS: u32 = 12;
const BETWEEN_ATTEMPTS: Duration = Duration::from_millis(20);
const READ_PATIENCE: Duration = Duration::from_secs(5);
/// They are not the user's to write. Terraform, which speaks gRPC, would plan to remove them time after time.
pub(super) const CONTROLLERS_ANNOTATIONS: [&str; 2] = [annotation::INPUTS, annotation::PINS];

#[derive(Clone, Debug, Default, Deserialize, schemars::JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct Named {
    pub name: String,
    pub app_namespace: String,
    /// Where the caller expects it.
    pub project: String,
}

/// What policy lines call it.
pub(crate) fn policy_object(call: &Call, app: &Application) -> String {
    call.policy_name(app.spec.project(), app.namespace(), app.name())
}

pub(super) fn version(app: &Application) -> Option<u64> {
    app.metadata.resource_version.as_ref()?.parse().ok()
}

pub(super) fn require(call: &Call, action: &str, app: &Application) -> Result<()> {
    call.require(Resource::Applications, action, &policy_object(call, app))
}

impl Named {
    pub fn of(app: &Application) -> Self {
        Self { name: app.name().to_owned(), app_namespace: app.namespace().to_owned(), project: String::new() }
    }

    pub fn namespace<'a>(&'a self, call: &'a Call) -> &'a str {
        if self.app_namespace.is_empty() { call.api.controller.namespace() } else { &self.app_namespace }
    }

    /// From memory.
    pub fn recall(&self, call: &Call, action: &str) -> Result<Arc<Application>> {
        let app = call.api.controller.application(self.namespace(call), &self.name);
        self.check(call, action, app.as_deref())?;
        app.ok_or_else(Error::permission_denied)
    }

    /// From memory too, but only the API server can refuse. So one that kubectl has just created is found, and the
    /// time that a refusal takes does not show whether there is one.
    pub async fn find(&self, call: &Call, action: &str) -> Result<Arc<Application>> {
        match self.recall(call, action) {
            Ok(app) => Ok(app),
            Err(refusal) => match self.read(call, action).await {
                Err(error) if error.code == Code::Unavailable => Err(refusal),
                read => read.map(Arc::new),
            },
        }
    }

    /// For a client that builds on it, and may just have written through kubectl or another replica. Memory answers
    /// where it is as new, since an old CRD drops parts of the status, and while the API server does not.
    pub async fn newest(&self, call: &Call, action: &str) -> Result<Arc<Application>> {
        match tokio::time::timeout(READ_PATIENCE, self.read(call, action)).await {
            Ok(Ok(stored)) => {
                let known = self.recall(call, action).ok().filter(|known| version(known) >= version(&stored));
                Ok(known.unwrap_or_else(|| stored.into()))
            }
            Ok(Err(error)) if matches!(error.code, Code::Unavailable | Code::ResourceExhausted) => {
                self.recall(call, action)
            }
            Ok(Err(refusal)) => Err(refusal),
            Err(_) => self.find(call, action).await,
        }
    }

    /// From the API server, to base a change on.
    pub async fn read(&self, call: &Call, action: &str) -> Result<Application> {
        let app = call.api.controller.read_application(self.namespace(call), &self.name).await?;
        self.check(call, action, app.as_ref())?;
        app.ok_or_else(Error::permission_denied)
    }

    /// Stores what `edit` makes of the newest state, and tries again when another writer comes between.
    pub async fn change(
        &self,
        call: &Call,
        action: &str,
        edit: impl Fn(&mut Application) -> Result<()>,
    ) -> Result<Application> {
        for attempt in 0..ATTEMPTS {
            tokio::time::sleep(BETWEEN_ATTEMPTS * attempt).await;
            let before = self.read(call, action).await?;
            let mut after = before.clone();
            edit(&mut after)?;
            if after == before {
                return Ok(before);
            }
            match call.api.controller.change_application(&before, &after).await {
                Err(error) if error.is_conflict() => {}
                stored => return Ok(stored?),
            }
        }
        Err(Code::Aborted.error(format!("the Application {} keeps changing; try again", self.name)))
    }

    /// One that is missing looks like one that is forbidden, unless the caller has named a project in which it may
    /// act on that name.
    fn check(&self, call: &Call, action: &str, app: Option<&Application>) -> Result<()> {
        let Self { name, project, .. } = self;
        if project.is_empty() {
            return app.map_or(Err(Error::permission_denied()), |app| require(call, action, app));
        }
        call.require(Resource::Applications, action, &call.policy_name(project, self.namespace(call), name))?;
        match app {
            Some(app) if app.spec.project() == project => Ok(()),
            _ => Err(Code::NotFound.error(format!("applications.argoproj.io {name:?} not found"))),
        }
    }
}

/// As it leaves on its own, which is worth a copy.
pub(super) fn shown(call: &Call, app: impl Into<Arc<Application>>) -> Arc<Application> {
    let mut app = listed(call, app.into());
    if call.came_as_protobuf && CONTROLLERS_ANNOTATIONS.iter().any(|key| app.annotation(key).is_some()) {
        let annotations = &mut Arc::make_mut(&mut app).metadata.annotations;
        annotations.iter_mut().for_each(|all| all.retain(|key, _| !CONTROLLERS_ANNOTATIONS.contains(&key.as_str())));
        annotations.take_if(|all| all.is_empty());
    }
    app
}

/// As it may leave: without the Secrets that a local sync has brought, and with the status that clients count on.
pub(super) fn listed(call: &Call, mut app: Arc<Application>) -> Arc<Application> {
    let operations = app.operation.as_deref().into_iter().chain(app.operation_state().map(|state| &state.operation));
    if operations.flat_map(|operation| &operation.sync).any(|sync| sync.manifests.is_some()) {
        let (settings, Application { operation, status, .. }) =
            (call.api.controller.settings(), Arc::make_mut(&mut app));
        let recorded =
            status.iter_mut().flat_map(|status| &mut status.operation_state).map(|state| &mut state.operation);
        let syncs = operation.as_deref_mut().into_iter().chain(recorded).flat_map(|operation| &mut operation.sync);
        for text in syncs.flat_map(|sync| &mut sync.manifests).flatten() {
            conceal::manifest_text(text, &settings.diffing.sensitive_annotations);
        }
    }
    if app.status.as_ref().is_none_or(|status| status.sync.is_none() || status.health.is_none()) {
        let ApplicationStatus { sync, health, summary, .. } = Arc::make_mut(&mut app).status_mut();
        let _ = (sync.get_or_insert_default(), health.get_or_insert_default(), summary.get_or_insert_default());
    }
    app
}

pub(super) fn audit(call: &Call, app: &Application, reason: &'static str, did: &str) {
    call.audit("Application", &app.metadata, reason, did);
}
