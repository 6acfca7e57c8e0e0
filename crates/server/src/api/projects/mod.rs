//! AppProjects.

mod rules;
mod tokens;
mod uncarried;

use std::collections::BTreeSet;

use headway_controller::Record;
use headway_model::names::DEFAULT_PROJECT;
use headway_model::project::{AppProject, ProjectSpec};
use headway_plan::windows::Window;
use jiff::Timestamp;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use self::tokens::reconciled;
use super::records::{self, List, events_of, invalid, needs_upsert, retrying};
use super::{Call, Code, Empty, Error, Operation, Result, Rule, clusters, repositories};
use crate::auth::Resource::{Clusters, Projects, Repositories};

pub(super) fn operations() -> Vec<Operation> {
    let rule = |action| Rule::Policy(Projects, action);
    vec![
        Operation::new("ProjectService_List", "GET /api/v1/projects", rule("get"), list),
        Operation::new("ProjectService_Get", "GET /api/v1/projects/{name}", rule("get"), get),
        Operation::new("ProjectService_Create", "POST /api/v1/projects", rule("create"), create),
        Operation::new("ProjectService_Update", "PUT /api/v1/projects/{project.metadata.name}", rule("update"), update),
        Operation::new("ProjectService_Delete", "DELETE /api/v1/projects/{name}", rule("delete"), delete),
        Operation::new(
            "ProjectService_GetDetailedProject",
            "GET /api/v1/projects/{name}/detailed",
            rule("get"),
            detailed,
        ),
        Operation::new(
            "ProjectService_GetGlobalProjects",
            "GET /api/v1/projects/{name}/globalprojects",
            rule("get"),
            globals,
        ),
        Operation::new(
            "ProjectService_GetSyncWindowsState",
            "GET /api/v1/projects/{name}/syncwindows",
            rule("get"),
            windows,
        ),
        Operation::new("ProjectService_ListEvents", "GET /api/v1/projects/{name}/events", rule("get"), events),
        Operation::new(
            "ProjectService_CreateToken",
            "POST /api/v1/projects/{project}/roles/{role}/token",
            rule("update"),
            tokens::create,
        ),
        Operation::new(
            "ProjectService_DeleteToken",
            "DELETE /api/v1/projects/{project}/roles/{role}/token/{iat}",
            rule("update"),
            tokens::delete,
        ),
    ]
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
struct Query {
    name: String,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
struct Write {
    project: AppProject,
    /// When creating, replace the spec of a project that exists.
    upsert: bool,
}

fn missing(name: &str) -> Error {
    Code::NotFound.error(format!("appprojects.argoproj.io {name:?} not found"))
}

async fn read(call: &Call, name: &str) -> Result<AppProject> {
    let controller = &call.api.controller;
    controller.read_record(controller.namespace(), name).await?.ok_or_else(|| missing(name))
}

async fn save(
    call: &Call,
    before: &AppProject,
    after: &AppProject,
    reason: &'static str,
    did: &str,
) -> Result<AppProject> {
    if before == after {
        return Ok(before.clone());
    }
    Ok(announce(call, call.api.controller.change_record(before, after).await?, reason, did))
}

fn announce(call: &Call, stored: AppProject, reason: &'static str, did: &str) -> AppProject {
    call.audit(AppProject::KIND, &stored.metadata, reason, did);
    stored
}

async fn list(call: Call, _: Empty) -> Result<List<AppProject>> {
    let (may_get, all) = (call.filter(Projects, "get"), records::all::<AppProject>(&call).await?);
    Ok(all.iter().filter(|project| may_get(project.name())).map(|it| reconciled(AppProject::clone(it))).collect())
}

async fn get(call: Call, Query { name }: Query) -> Result<AppProject> {
    call.require(Projects, "get", &name)?;
    let project = records::find::<AppProject>(&call, &name).await?.ok_or_else(|| missing(&name))?;
    Ok(reconciled(AppProject::clone(&project)))
}

async fn inherited(call: &Call, project: &AppProject) -> Result<Vec<AppProject>> {
    let (settings, labels) = (call.api.controller.settings(), project.metadata.labels.clone().unwrap_or_default());
    let all = records::all::<AppProject>(call).await?;
    let selecting = settings.projects.global_projects.iter().filter(|global| global.selects(&labels));
    let others = selecting.filter(|global| global.project_name != project.name());
    Ok(others
        .filter_map(|global| all.iter().find(|it| it.name() == global.project_name))
        .map(|it| AppProject::clone(it))
        .collect())
}

async fn globals(call: Call, query: Query) -> Result<Value> {
    let project = get(call.clone(), query).await?;
    Ok(json!({"items": inherited(&call, &project).await?}))
}

async fn detailed(call: Call, query: Query) -> Result<Value> {
    let project = get(call.clone(), query).await?;
    let globals = inherited(&call, &project).await?;
    let repositories = repositories::of_project(&call, project.name()).await?;
    let clusters = clusters::of_project(&call, project.name()).await?;
    Ok(json!({"project": project, "globalProjects": globals, "repositories": repositories, "clusters": clusters}))
}

/// Those of its own that are open now.
async fn windows(call: Call, query: Query) -> Result<Value> {
    let (mut windows, now) = (get(call, query).await?.spec.sync_windows.unwrap_or_default(), Timestamp::now());
    windows.retain(|window| Window::new(window).is_active(now));
    Ok(json!({"windows": windows}))
}

async fn events(call: Call, query: Query) -> Result<Value> {
    let project = get(call.clone(), query).await?;
    events_of(&call, &project.metadata).await
}

fn admit(call: &Call, action: &str, mut project: AppProject) -> Result<AppProject> {
    call.require(Projects, action, project.name())?;
    let home = call.api.controller.namespace();
    if project.metadata.namespace.as_deref().is_some_and(|namespace| !namespace.is_empty() && namespace != home) {
        return invalid(format!("projects live in the namespace {home}; leave `metadata.namespace` out"));
    }
    rules::tidy_policies(&mut project);
    rules::check(&project)?;
    Ok(project)
}

/// The spec that the caller means to replace the stored one with.
fn meant(call: &Call, sent: &AppProject, stored: &AppProject) -> ProjectSpec {
    if call.came_as_protobuf { uncarried::restored(&sent.spec, &stored.spec) } else { sent.spec.clone() }
}

async fn create(call: Call, Write { project, upsert }: Write) -> Result<AppProject> {
    let (project, controller) = (admit(&call, "create", project)?, &call.api.controller);
    retrying(|| async {
        let Some(before) = controller.read_record::<AppProject>(controller.namespace(), project.name()).await? else {
            let created = controller.create_record(controller.namespace(), &reconciled(project.clone())).await?;
            return Ok(announce(&call, created, "ResourceCreated", "created project"));
        };
        let mut known = reconciled(before.clone());
        rules::tidy_policies(&mut known);
        let after = reconciled(AppProject { spec: meant(&call, &project, &before), ..known.clone() });
        if after == known {
            return Ok(before);
        }
        if !upsert {
            return Err(needs_upsert("project"));
        }
        call.require(Projects, "update", project.name())?;
        save(&call, &before, &after, "ResourceUpdated", "updated project").await
    })
    .await
}

async fn update(call: Call, Write { project, .. }: Write) -> Result<AppProject> {
    let mut project = reconciled(admit(&call, "update", project)?);
    let seen = project.metadata.resource_version.take().filter(|version| !version.is_empty());
    let attempt = || async {
        let before = read(&call, project.name()).await?;
        if seen.is_some() && seen != before.metadata.resource_version {
            let advice = "the object has been modified; read it again and repeat the change";
            return Err(Code::Aborted.error(format!("cannot update the project {}: {advice}", project.name())));
        }
        let mut after =
            AppProject { spec: meant(&call, &project, &before), status: project.status.clone(), ..before.clone() };
        after.metadata.labels.clone_from(&project.metadata.labels);
        after.metadata.annotations.clone_from(&project.metadata.annotations);
        after.metadata.finalizers.clone_from(&project.metadata.finalizers);
        require_reach(&call, &before.spec, &after.spec)?;
        if let refusals @ [first, ..] = call.api.controller.refusals_under(&after).as_slice() {
            let count = refusals.len();
            return invalid(format!(
                "as a result of project update {count} applications would become invalid: {first}"
            ));
        }
        save(&call, &before, &after, "ResourceUpdated", "updated project").await
    };
    if seen.is_some() { attempt().await } else { retrying(attempt).await }
}

/// To change what a project reaches, one must be allowed to update those clusters and repositories.
fn require_reach(call: &Call, before: &ProjectSpec, after: &ProjectSpec) -> Result<()> {
    let servers = |spec: &ProjectSpec| -> BTreeSet<String> {
        spec.destinations.iter().flatten().map(|destination| destination.server().to_owned()).collect()
    };
    let sources = |spec: &ProjectSpec| -> BTreeSet<String> { spec.source_repos.iter().flatten().cloned().collect() };
    let (old, new) = (servers(before), servers(after));
    let touched = if uncarried::has_same_kinds(before, after) { &old ^ &new } else { &old | &new };
    touched.iter().try_for_each(|server| call.require(Clusters, "update", server))?;
    (&sources(before) ^ &sources(after)).iter().try_for_each(|url| call.require(Repositories, "update", url))
}

async fn delete(call: Call, Query { name }: Query) -> Result<Empty> {
    call.require(Projects, "delete", &name)?;
    if name == DEFAULT_PROJECT {
        return invalid(format!("name '{name}' is reserved and cannot be deleted"));
    }
    retrying(|| async {
        let project = read(&call, &name).await?;
        if let count @ 1.. = call.api.controller.applications_of(&name).len() {
            return invalid(format!("project is referenced by {count} applications; delete or move them first"));
        }
        call.api.controller.delete_record(&project).await?;
        call.audit(AppProject::KIND, &project.metadata, "ResourceDeleted", "deleted project");
        Ok(Empty {})
    })
    .await
}
