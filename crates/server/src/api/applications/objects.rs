//! One object of an Application's tree, and its actions.

use std::sync::Arc;

use headway_controller::LiveObject;
use headway_model::application::{Application, NameValue};
use headway_model::{GroupKind, ObjectKey};
use headway_plan::actions::Action;
use headway_plan::write::Propagation;
use serde::Deserialize;
use serde_json::{Value, json};

use super::access::{Named, audit};
use crate::api::{Call, Code, Empty, Result};

/// The requests of all these operations, which differ only in their last fields.
#[derive(Default, Deserialize, schemars::JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct Request {
    #[serde(flatten)]
    app: Named,
    group: String,
    version: String,
    kind: String,
    namespace: String,
    resource_name: String,
    patch: String,
    patch_type: String,
    force: bool,
    orphan: bool,
    action: String,
    resource_action_parameters: Option<Vec<NameValue>>,
}

impl Request {
    fn key(&self) -> ObjectKey {
        ObjectKey::new(GroupKind::new(&self.group, &self.kind), &self.namespace, &self.resource_name)
    }

    /// `verb` is `update` or `delete`.
    async fn app_for_a_change(&self, call: &Call, verb: &str) -> Result<Arc<Application>> {
        let Self { app, group, kind, namespace, resource_name, .. } = self;
        let inherits = call.api.controller.settings().application_api.rights_reach_objects;
        match app.recall(call, verb) {
            Ok(app) if inherits => Ok(app),
            _ => app.find(call, &format!("{verb}/{group}/{kind}/{namespace}/{resource_name}")).await,
        }
    }

    async fn object(&self, call: &Call, app: &Arc<Application>) -> Result<LiveObject> {
        Ok(call.api.controller.inspect(app).await?.object(&self.key(), &self.version).await?)
    }

    async fn object_or_itself(&self, call: &Call, app: &Arc<Application>) -> Result<LiveObject> {
        let is_there = self.namespace.is_empty() || self.namespace == app.namespace();
        if self.key().kind.is_application() && self.resource_name == app.name() && is_there {
            return Ok(call.api.controller.inspect(app).await?.itself());
        }
        self.object(call, app).await
    }

    fn record(&self, call: &Call, app: &Application, reason: &'static str, did: &str) {
        audit(call, app, reason, &format!("{did} resource {}/{} '{}'", self.group, self.kind, self.resource_name));
    }
}

pub(super) async fn get(call: Call, request: Request) -> Result<Value> {
    let app = request.app.find(&call, "get").await?;
    Ok(json!({"manifest": request.object(&call, &app).await?.shown().to_string()}))
}

pub(super) async fn patch(call: Call, request: Request) -> Result<Value> {
    let app = request.app_for_a_change(&call, "update").await?;
    // The parser's own words may quote a value.
    let malformed = |error: serde_json::Error| {
        Code::InvalidArgument.error(format!(
            "the patch is not JSON, from line {} column {}",
            error.line(),
            error.column()
        ))
    };
    let patch = serde_json::from_str(&request.patch).map_err(malformed)?;
    // A plus sign that is not escaped in a URL arrives as a space.
    let patched = request.object(&call, &app).await?.patch(&request.patch_type.replace(' ', "+"), patch).await?;
    request.record(&call, &app, "ResourceUpdated", "patched");
    Ok(json!({"manifest": patched.to_string()}))
}

pub(super) async fn delete(call: Call, request: Request) -> Result<Empty> {
    let app = request.app_for_a_change(&call, "delete").await?;
    let propagation = match (request.orphan, request.force) {
        (true, _) => Propagation::Orphan,
        (false, true) => Propagation::Background,
        (false, false) => Propagation::Foreground,
    };
    request.object(&call, &app).await?.delete(propagation, propagation == Propagation::Background).await?;
    request.record(&call, &app, "ResourceDeleted", "deleted");
    Ok(Empty {})
}

pub(super) async fn actions(call: Call, request: Request) -> Result<Value> {
    let app = request.app.find(&call, "get").await?;
    let show = |Action { name, disabled, display_name, icon_class, parameters }| {
        let params: Vec<_> = parameters.into_iter().map(|name| json!({"name": name})).collect();
        json!({"name": name, "disabled": disabled, "displayName": display_name, "iconClass": icon_class, "params": params})
    };
    let actions = request.object_or_itself(&call, &app).await?.actions().await?;
    Ok(json!({"actions": actions.into_iter().map(show).collect::<Vec<_>>()}))
}

pub(super) async fn run(call: Call, request: Request) -> Result<Empty> {
    let Request { group, kind, action, .. } = &request;
    let app = request.app.find(&call, &format!("action/{group}/{kind}/{action}")).await?;
    let parameters = request.resource_action_parameters.iter().flatten().map(|it| (it.name.clone(), it.value.clone()));
    let parameters = parameters.collect();
    request.object_or_itself(&call, &app).await?.run(action, &parameters).await?;
    request.record(&call, &app, "ResourceActionRan", &format!("ran action {action} on"));
    Ok(Empty {})
}
