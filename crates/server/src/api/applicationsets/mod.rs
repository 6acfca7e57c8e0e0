//! ApplicationSets, and their rollouts.

mod read;
pub(super) mod rollout;
mod write;

use std::sync::Arc;

use headway_model::application_set::ApplicationSet;
use headway_model::project::AppProject;
use schemars::JsonSchema;
use serde::Deserialize;

pub(super) use self::read::Deletions;
use super::{Call, Code, Error, Operation, Result, Rule, records};
use crate::auth::Resource::ApplicationSets;

pub(super) fn operations() -> Vec<Operation> {
    let rule = |action| Rule::Policy(ApplicationSets, action);
    vec![
        Operation::new("ApplicationSetService_List", "GET /api/v1/applicationsets", rule("get"), read::list),
        Operation::new("ApplicationSetService_Get", "GET /api/v1/applicationsets/{name}", rule("get"), read::get),
        Operation::streaming(
            "ApplicationSetService_Watch",
            "GET /api/v1/stream/applicationsets",
            rule("get"),
            read::watch,
        ),
        Operation::new(
            "ApplicationSetService_ResourceTree",
            "GET /api/v1/applicationsets/{name}/resource-tree",
            rule("get"),
            read::tree,
        ),
        Operation::new(
            "ApplicationSetService_ListResourceEvents",
            "GET /api/v1/applicationsets/{name}/events",
            rule("get"),
            read::events,
        ),
        Operation::new("ApplicationSetService_Create", "POST /api/v1/applicationsets", rule("create"), write::create)
            .with_body("applicationset"),
        Operation::new(
            "ApplicationSetService_Generate",
            "POST /api/v1/applicationsets/generate",
            rule("create"),
            write::generate,
        ),
        Operation::new(
            "ApplicationSetService_Delete",
            "DELETE /api/v1/applicationsets/{name}",
            rule("delete"),
            write::delete,
        ),
        Operation::new(
            "RolloutService_Get",
            "GET /api/headway/v1/applicationsets/{name}/rollout",
            rule("get"),
            rollout::get,
        ),
        Operation::new(
            "RolloutService_Approve",
            "POST /api/headway/v1/applicationsets/{name}/approve",
            rule("update"),
            rollout::approve,
        ),
    ]
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct NamedSet {
    pub name: String,
    /// The default is Headway's own.
    pub appset_namespace: String,
}

/// What policy lines call it.
pub(super) fn policy_object(call: &Call, set: &ApplicationSet) -> String {
    call.policy_name(set.spec.template.spec.project(), set.namespace(), set.name())
}

fn require(call: &Call, action: &str, set: &ApplicationSet) -> Result<()> {
    call.require(ApplicationSets, action, &policy_object(call, set))
}

impl NamedSet {
    fn namespace<'a>(&'a self, call: &'a Call) -> &'a str {
        if self.appset_namespace.is_empty() { call.api.controller.namespace() } else { &self.appset_namespace }
    }

    /// From memory.
    pub async fn find(&self, call: &Call, action: &str) -> Result<Arc<ApplicationSet>> {
        call.api.controller.records::<ApplicationSet>().await?;
        match call.api.controller.application_set(self.namespace(call), &self.name) {
            Some(set) => require(call, action, &set).map(|()| set),
            None => Err(self.missing(call, action).await?),
        }
    }

    /// From the API server, to base a change on.
    async fn read(&self, call: &Call, action: &str) -> Result<ApplicationSet> {
        self.find(call, action).await?;
        match call.api.controller.read_record(self.namespace(call), &self.name).await? {
            Some(set) => require(call, action, &set).map(|()| set),
            None => Err(self.missing(call, action).await?),
        }
    }

    /// It is said to be missing only to a caller who could act on it in some project.
    async fn missing(&self, call: &Call, action: &str) -> Result<Error> {
        let (name, projects) = (&self.name, records::all::<AppProject>(call).await?);
        let may_in =
            |project| call.may(ApplicationSets, action, &call.policy_name(project, self.namespace(call), name));
        Ok(match projects.iter().map(|project| project.name()).chain(["*"]).any(may_in) {
            true => Code::NotFound.error(format!("applicationsets.argoproj.io {name:?} not found")),
            false => Error::permission_denied(),
        })
    }
}
