//! Lists, gets and watches Applications.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use futures::StreamExt;
use headway_controller::Change;
use headway_model::application::{Application, Refresh};
use headway_model::application_set::LabelSelector;
use headway_model::names::annotation;
use serde::{Deserialize, Serialize};

use super::access::{Named, listed, policy_object, shown, version};
use super::fields::{Selection, Trimmed};
use super::selector;
use crate::api::{Call, Code, Items, Result};
use crate::auth::Resource;

/// Enough for a fetch and a render.
const REFRESH_PATIENCE: Duration = Duration::from_secs(120);
const HEALTH_PATIENCE: Duration = Duration::from_secs(2);

#[derive(Default, Deserialize, schemars::JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct Query {
    name: String,
    app_namespace: String,
    projects: Vec<String>,
    /// The older name of `projects`.
    project: Vec<String>,
    selector: String,
    repo: String,
    resource_version: String,
    refresh: Option<String>,
    fields: String,
}

impl Query {
    fn projects(&self) -> impl Iterator<Item = &String> {
        self.projects.iter().chain(&self.project).filter(|project| !project.is_empty())
    }
}

/// The Applications that a query asks for and the caller may see now.
fn visible(call: &Call, query: Query) -> Result<impl Fn(&Application) -> bool + Send + Sync + use<>> {
    let (may_get, call) = (call.filter(Resource::Applications, "get"), call.clone());
    let labels: LabelSelector = selector::parse(&query.selector)?;
    Ok(move |app: &Application| {
        let fits = |wanted: &str, value: &str| wanted.is_empty() || wanted == value;
        fits(&query.name, app.name())
            && fits(&query.app_namespace, app.namespace())
            && (query.projects().next().is_none() || query.projects().any(|project| project == app.spec.project()))
            && (query.repo.is_empty() || app.spec.sources().iter().any(|source| source.repo_url == query.repo))
            && labels.matches(app.metadata.labels.as_ref().unwrap_or(&BTreeMap::new()))
            && may_get(&policy_object(&call, app))
    })
}

#[derive(Serialize)]
pub(super) struct List {
    metadata: ListMetadata,
    items: Trimmed<Vec<Arc<Application>>>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct ListMetadata {
    resource_version: String,
}

pub(super) async fn list(call: Call, query: Query) -> Result<List> {
    let fields = Selection::below("items", &query.fields)?;
    let show = |app, is_named| if is_named { shown(&call, app) } else { listed(&call, app) };
    let (is_named, is_visible) = (!query.name.is_empty(), visible(&call, query)?);
    let listing = call.api.controller.applications();
    let items = listing.items.into_iter().filter(|app| is_visible(app)).map(|app| show(app, is_named)).collect();
    let metadata = ListMetadata { resource_version: listing.resource_version.to_string() };
    Ok(List { metadata, items: fields.trim(items) })
}

pub(super) async fn get(call: Call, query: Query) -> Result<Arc<Application>> {
    if query.projects().count() > 1 {
        return Err(Code::InvalidArgument.error("multiple projects specified; name one project or none"));
    }
    let project = query.projects().next().cloned().unwrap_or_default();
    let named = Named { name: query.name, app_namespace: query.app_namespace, project };
    let app = named.newest(&call, "get").await?;
    let Some(depth) = query.refresh else { return Ok(with_health(&call, app).await) };
    if call.api.controller.is_frozen(&app) {
        let (name, annotation) = (app.name(), annotation::SKIP_RECONCILE);
        let message = format!("{name} cannot be refreshed while it or its cluster has the annotation {annotation}");
        return Err(Code::FailedPrecondition.error(message));
    }
    let depth = if depth == "hard" { Refresh::Hard } else { Refresh::Normal };
    let late = |_| {
        let (name, seconds) = (app.name(), REFRESH_PATIENCE.as_secs());
        Code::DeadlineExceeded.error(format!("the refresh of {name} is still under way after {seconds} s"))
    };
    tokio::time::timeout(REFRESH_PATIENCE, refresh(&call, &named, &app, depth)).await.map_err(late)??;
    Ok(with_health(&call, named.find(&call, "get").await?).await)
}

/// Clients show the health of each object, which is not stored. A destination that is away must not hold them up.
async fn with_health(call: &Call, mut app: Arc<Application>) -> Arc<Application> {
    let controller = &call.api.controller;
    if !app.inventory().is_empty() && !controller.is_frozen(&app) {
        let health = tokio::time::timeout(HEALTH_PATIENCE, async { controller.inspect(&app).await?.health().await });
        if let Ok(Ok(mut health)) = health.await {
            for entry in &mut Arc::make_mut(&mut app).status_mut().resources {
                entry.health = health.remove(&entry.key()).map(Box::new);
            }
        }
    }
    shown(call, app)
}

async fn refresh(call: &Call, named: &Named, app: &Application, depth: Refresh) -> Result<()> {
    let controller = &call.api.controller;
    let is_answered = |now: Option<&Application>| now.is_none_or(|now| now.requested_refresh().is_none());
    // Memory may not have it yet.
    controller.application_when(app, |now| now.is_some()).await;
    // One that is under way may have listed the repository before the caller's push.
    controller.application_when(app, is_answered).await;
    let request = |app: &mut Application| {
        if app.requested_refresh() < Some(depth) {
            let value = if depth == Refresh::Hard { "hard" } else { "normal" };
            app.metadata.annotations.get_or_insert_default().insert(annotation::REFRESH.to_owned(), value.to_owned());
        }
        Ok(())
    };
    let asked = named.change(call, "get", request).await?;
    controller
        .application_when(app, |now| is_answered(now) && now.is_none_or(|now| version(now) >= version(&asked)))
        .await;
    Ok(())
}

#[derive(Serialize)]
pub(super) struct Event {
    r#type: Change,
    application: Arc<Application>,
}

pub(super) async fn watch(call: Call, mut query: Query) -> Result<Items<Trimmed<Event>>> {
    let fields = Selection::below("result", &query.fields)?;
    let is_of_one = !query.name.is_empty();
    // A watch of one Application begins with it.
    let seen = query.resource_version.parse().ok();
    let since = seen.filter(|_| !is_of_one);
    // But `argocd` would take a state from before its sync, on a replica that is behind, for the end of that sync.
    let oldest = seen.filter(|_| is_of_one && call.came_as_protobuf);
    if is_of_one && query.app_namespace.is_empty() {
        call.api.controller.namespace().clone_into(&mut query.app_namespace);
    }
    let mut changes = call.api.controller.application_changes(since);
    // Or with its deletion, which is often over before the `argocd` that has asked for it begins to wait.
    if is_of_one
        && call.came_as_protobuf
        && call.api.controller.application(&query.app_namespace, &query.name).is_none()
    {
        changes = call.api.controller.application_changes(Some(0));
    }
    let is_visible = visible(&call, query)?;
    let changes = futures::stream::unfold(Some(changes), |changes| async {
        let mut changes = changes?;
        // A long run of changes that the reader may not see must not hold the thread.
        tokio::task::consume_budget().await;
        let change = changes.next().await;
        let rest = change.is_ok().then_some(changes);
        Some((change, rest))
    });
    let is_wanted = move |(change, app): &(Change, Arc<Application>)| {
        is_visible(app) && (*change == Change::Deleted || version(app) >= oldest)
    };
    let wanted = changes.filter(move |change| std::future::ready(change.iter().all(&is_wanted)));
    let events = wanted.then(move |change| {
        let (call, fields) = (call.clone(), fields.clone());
        async move {
            let (r#type, app) = change.map_err(|behind| Code::Aborted.error(behind.to_string()))?;
            let application = if is_of_one { with_health(&call, app).await } else { listed(&call, app) };
            Ok(fields.trim(Event { r#type, application }))
        }
    });
    Ok(events.boxed())
}
