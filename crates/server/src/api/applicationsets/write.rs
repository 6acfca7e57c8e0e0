//! Creates, previews and deletes ApplicationSets.

use std::sync::Arc;
use std::time::Duration;

use headway_controller::Record;
use headway_model::application::{Application, ResourceStatus};
use headway_model::application_set::{ApplicationSet, ApplicationSetStatus, Generator, set_annotation};
use headway_model::names::GROUP;
use headway_model::project::AppProject;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use super::NamedSet;
use crate::api::records::{self, Data, invalid, is_same_to_go, retrying};
use crate::api::{Call, Code, Empty, Result};
use crate::auth::Resource::ApplicationSets;

/// Enough for a first fetch.
const PATIENCE: Duration = Duration::from_secs(120);
/// No project can have this name, so only a wildcard in the policy covers it.
const ANY_PROJECT: &str = "~any~";

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct Create {
    applicationset: ApplicationSet,
    upsert: bool,
    /// Store nothing, and list in the status the Applications that it would make.
    dry_run: bool,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct Generate {
    application_set: ApplicationSet,
}

/// Those that its Applications can be in: a generator's own template takes the place of the set's.
fn projects_of(set: &ApplicationSet) -> Vec<String> {
    let generators = json!(set.spec.generators);
    let entries = generators.as_array().into_iter().flatten().filter_map(Value::as_object);
    let named = entries.flat_map(|entry| entry.values()).filter_map(|it| it["template"]["spec"]["project"].as_str());
    [set.spec.template.spec.project()].into_iter().chain(named.filter(|it| !it.is_empty())).map(str::to_owned).collect()
}

fn is_templated(project: &str) -> bool {
    project.contains("{{")
}

/// A templated project may turn out to be any, one that does not exist yet included.
async fn require_in_each_project(call: &Call, action: &str, set: &ApplicationSet) -> Result<()> {
    let mut projects = projects_of(set);
    if projects.iter().any(|project| is_templated(project)) {
        let existing = records::all::<AppProject>(call).await?;
        projects.extend(existing.iter().map(|project| project.name()).chain([ANY_PROJECT]).map(str::to_owned));
    }
    let object = |project: &String| call.policy_name(project, set.namespace(), set.name());
    projects.iter().try_for_each(|project| call.require(ApplicationSets, action, &object(project)))
}

/// Running generators reads what a stored set could read, so it takes the same permission as storing one.
async fn admit(call: &Call, mut set: ApplicationSet) -> Result<ApplicationSet> {
    let controller = &call.api.controller;
    if set.namespace().is_empty() {
        set.metadata.namespace = Some(controller.namespace().to_owned());
    }
    set.status = None;
    require_in_each_project(call, "create", &set).await?;
    let (namespace, projects) = (set.namespace(), projects_of(&set));
    if set.name().is_empty() || set.name().contains('/') || namespace.contains('/') {
        return invalid("the ApplicationSet has no valid name; set `metadata.name`");
    }
    if !controller.may_hold_sets(namespace) {
        let remedy = "add it to `applicationsetcontroller.namespaces` and `application.namespaces`";
        return Err(Code::PermissionDenied.error(format!("namespace '{namespace}' is not permitted; {remedy}")));
    }
    let is_blank = |it: &Generator| {
        *it == Generator { selector: it.selector.clone(), unknown: it.unknown.clone(), ..Generator::default() }
    };
    if let Some(index) = set.spec.generators.iter().flatten().position(is_blank) {
        return invalid(format!("`generators[{index}]` is of no known kind; check its spelling"));
    }
    if let Some(project) =
        projects.iter().find(|project| !is_templated(project) && controller.project(project).is_none())
    {
        return invalid(format!("ApplicationSet references project {project} which does not exist"));
    }
    Ok(set)
}

async fn applications_of(call: &Call, set: &ApplicationSet) -> Result<Arc<[Application]>> {
    let failure =
        |code: Code, cause: String| code.error(format!("unable to generate Applications of {}: {cause}", set.name()));
    let late =
        |_| failure(Code::DeadlineExceeded, format!("its generators gave no answer in {} s", PATIENCE.as_secs()));
    let generated = tokio::time::timeout(PATIENCE, call.api.controller.generate(set)).await.map_err(late)?;
    let generated = generated.map_err(|cause| failure(Code::InvalidArgument, cause.to_string()))?;
    // A part of the Applications, or those of an old commit, could be mistaken for the answer.
    match (generated.skipped.first(), &generated.outage) {
        (Some(skipped), _) => Err(failure(Code::InvalidArgument, format!("{:?}: {}", skipped.name, skipped.reason))),
        (None, Some(outage)) => Err(failure(Code::Unavailable, outage.clone())),
        (None, None) => Ok(generated.applications.clone()),
    }
}

pub(super) async fn generate(call: Call, request: Generate) -> Result<Value> {
    let set = admit(&call, request.application_set).await?;
    Ok(json!({"applications": applications_of(&call, &set).await?}))
}

pub(super) async fn create(call: Call, Create { applicationset, upsert, dry_run }: Create) -> Result<ApplicationSet> {
    let (set, controller) = (admit(&call, applicationset).await?, &call.api.controller);
    if dry_run {
        let resources = applications_of(&call, &set).await?.iter().map(resource).collect();
        return Ok(ApplicationSet { status: Some(ApplicationSetStatus { resources, ..Default::default() }), ..set });
    }
    retrying(|| async {
        let Some(before) = controller.read_record::<ApplicationSet>(set.namespace(), set.name()).await? else {
            let created = controller.create_record(set.namespace(), &set).await?;
            call.audit(ApplicationSet::KIND, &created.metadata, "ResourceCreated", "created ApplicationSet");
            return Ok(created);
        };
        let after = merged(&before, &set);
        if after == before || (!upsert && is_same_to_go(ApplicationSet::KIND, &after, &before)) {
            return Ok(before);
        }
        if !upsert {
            return invalid("existing ApplicationSet spec is different, use upsert flag to force update");
        }
        for set in [&before, &after] {
            require_in_each_project(&call, "update", set).await?;
        }
        let updated = controller.change_record(&before, &after).await?;
        call.audit(ApplicationSet::KIND, &updated.metadata, "ResourceUpdated", "updated ApplicationSets spec");
        Ok(updated)
    })
    .await
}

/// Labels and annotations are added to. Finalizers that the request leaves out stay, since they order deletions.
fn merged(before: &ApplicationSet, given: &ApplicationSet) -> ApplicationSet {
    let mut after = ApplicationSet { spec: given.spec.clone(), ..before.clone() };
    let add = |stored: &mut Option<Data>, given: &Option<Data>| {
        for (key, value) in given.iter().flatten().filter(|(key, _)| *key != set_annotation::RELEASE) {
            stored.get_or_insert_default().insert(key.clone(), value.clone());
        }
    };
    add(&mut after.metadata.labels, &given.metadata.labels);
    add(&mut after.metadata.annotations, &given.metadata.annotations);
    if let Some(finalizers) = &given.metadata.finalizers {
        after.metadata.finalizers = Some(finalizers.clone()).filter(|all| !all.is_empty());
    }
    after
}

fn resource(app: &Application) -> ResourceStatus {
    ResourceStatus {
        group: Some(GROUP.to_owned()),
        version: Some("v1alpha1".to_owned()),
        kind: Some("Application".to_owned()),
        namespace: app.metadata.namespace.clone(),
        name: app.metadata.name.clone(),
        ..ResourceStatus::default()
    }
}

pub(super) async fn delete(call: Call, named: NamedSet) -> Result<Empty> {
    retrying(|| async {
        let set = named.read(&call, "delete").await?;
        call.api.controller.delete_record(&set).await?;
        call.audit(ApplicationSet::KIND, &set.metadata, "ResourceDeleted", "deleted ApplicationSets");
        call.api.deleted_sets.note(set);
        Ok(Empty {})
    })
    .await
}
