//! The API's operations, free of any transport: each takes a [`Call`] and a request, and returns a reply.

mod account;
pub(crate) mod applications;
pub(crate) mod applicationsets;
mod certificates;
mod clusters;
mod error;
mod gpgkeys;
mod input;
pub(crate) mod limits;
mod notifications;
pub(crate) mod openapi;
mod operation;
mod overrides;
mod overview;
mod projects;
mod records;
mod repocreds;
mod repositories;
mod secrets;
pub(crate) mod session;
mod settings;
mod why;

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use headway_controller::Handle;
use headway_model::ObjectMeta;
use serde_json::Value;

pub use error::{Code, Error, Result};
pub use input::{Input, whole_number};
pub use operation::{Empty, Items, Operation, Reply, Rule};
pub(crate) use settings::ARGO_CD_VERSION;

use crate::Options;
use crate::auth::{Authenticator, Caller, Resource};

const STARTUP_PATIENCE: Duration = Duration::from_secs(8);

pub struct Api {
    pub controller: Handle,
    pub auth: Authenticator,
    pub(crate) limits: limits::Limits,
    pub(crate) relays: crate::relay::Clients,
    deleted_sets: applicationsets::Deletions,
    options: Options,
}

impl Api {
    pub fn new(controller: Handle, options: Options) -> Self {
        let auth = Authenticator::new(controller.clone(), options.lockout);
        Self {
            auth,
            controller,
            limits: limits::Limits::default(),
            relays: Default::default(),
            deleted_sets: Default::default(),
            options,
        }
    }

    /// Why the server is not ready. Empty when it is.
    pub(crate) fn obstacles(&self) -> Vec<String> {
        [self.controller.obstacles(), self.auth.obstacles()].concat()
    }

    pub(crate) async fn wait_until_started(&self) -> Result<()> {
        let starting = |_| Code::Unavailable.error(format!("Headway is starting: {}", self.obstacles().join("; ")));
        tokio::time::timeout(STARTUP_PATIENCE, self.auth.started()).await.map_err(starting)
    }

    pub(crate) fn ui(&self) -> &crate::Ui {
        &self.options.ui
    }

    pub(crate) fn metrics(&self) -> &crate::metrics::Options {
        &self.options.metrics
    }

    pub(crate) fn serves_tls(&self) -> bool {
        !self.options.is_insecure && self.controller.settings().parameters.flag("server.insecure") != Some(true)
    }

    /// What every path that reaches us starts with. Empty, or like `/argo`.
    pub(crate) fn root_path(&self) -> String {
        self.path(self.options.root_path.as_deref(), "server.rootpath").unwrap_or_default()
    }

    /// The same as a browser sees it, which differs where a proxy takes it off.
    pub(crate) fn base_path(&self) -> String {
        self.path(self.options.base_href.as_deref(), "server.basehref").unwrap_or_else(|| self.root_path())
    }

    fn path(&self, given: Option<&str>, parameter: &str) -> Option<String> {
        let settings = self.controller.settings();
        let path = given.or(settings.parameters.text(parameter))?.trim_matches('/');
        (!path.is_empty()).then(|| format!("/{path}"))
    }
}

/// Leaves out the fields that Go's `omitempty` would.
pub fn without_empty(mut reply: Value) -> Value {
    if let Value::Object(fields) = &mut reply {
        fields.retain(|_, it| {
            !(it.is_null() || *it == false || *it == 0 || *it == "" || it.as_array().is_some_and(Vec::is_empty))
        });
    }
    reply
}

/// Everything that is served.
pub fn operations() -> Vec<Operation> {
    let topics: Vec<Vec<Operation>> = vec![
        account::operations(),
        applications::operations(),
        applicationsets::operations(),
        why::operations(),
        overview::operations(),
        applications::own_operations(),
        certificates::operations(),
        clusters::operations(),
        gpgkeys::operations(),
        notifications::operations(),
        projects::operations(),
        repocreds::operations(),
        repositories::operations(),
        session::operations(),
        settings::operations(),
    ];
    topics.into_iter().flatten().collect()
}

/// One caller's use of one operation.
#[derive(Clone)]
pub struct Call {
    pub api: Arc<Api>,
    pub caller: Arc<Caller>,
    /// Then the request lacks what the protocol has no field for.
    pub(crate) came_as_protobuf: bool,
    has_asked: Arc<AtomicBool>,
}

impl Call {
    pub fn new(api: Arc<Api>, caller: Caller) -> Self {
        Self { api, caller: Arc::new(caller), came_as_protobuf: false, has_asked: Arc::default() }
    }

    /// The same caller, for a check that is not the handler's.
    pub(crate) fn apart(&self) -> Self {
        Self { has_asked: Arc::default(), ..self.clone() }
    }

    /// By the policy in force now, so that a stream follows a change to it.
    pub fn may(&self, resource: Resource, action: &str, object: &str) -> bool {
        self.has_asked.store(true, Ordering::Relaxed);
        self.api.auth.allows(&self.caller, resource, action, object)
    }

    pub fn require(&self, resource: Resource, action: &str, object: &str) -> Result<()> {
        if self.may(resource, action, object) { Ok(()) } else { Err(Error::permission_denied()) }
    }

    /// What policy lines call an Application or a set.
    pub fn policy_name(&self, project: &str, namespace: &str, name: &str) -> String {
        if namespace == self.api.controller.namespace() {
            [project, name].join("/")
        } else {
            [project, namespace, name].join("/")
        }
    }

    /// Records that the caller `did` something to the object, in the log and as an Event.
    pub fn audit(&self, kind: &'static str, object: &ObjectMeta, reason: &'static str, did: &str) {
        self.api.controller.audit(kind, object, reason, &self.caller.username, did);
    }

    /// The check for the items of a list or a stream, which may have none.
    pub fn filter(&self, resource: Resource, action: &'static str) -> impl Fn(&str) -> bool + Send + Sync + use<> {
        self.has_asked.store(true, Ordering::Relaxed);
        let call = self.clone();
        move |object| call.may(resource, action, object)
    }
}
