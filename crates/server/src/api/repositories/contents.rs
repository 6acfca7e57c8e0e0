//! What a repository holds. It need not be registered.

use headway_controller::{Repository, RepositoryKind};
use headway_model::redact_repo_url;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use super::reach::{Credentials, unreachable};
use super::settings::is_at;
use super::{Query, policy_object, stored};
use crate::api::secrets::Entry;
use crate::api::{Call, Code, Error, Result};
use crate::auth::Resource;

/// By the project's own Secret, or else by the one for all projects, or else by a template alone.
pub(super) async fn open(call: &Call, query: &Query) -> Result<Repository> {
    let serves = |entry: &Entry| is_at(entry, &query.repo) && ["", &query.app_project].contains(&entry.text("project"));
    let registered = stored(call).await?.into_iter().filter(serves).min_by_key(|it| it.text("project").is_empty());
    let entry = registered
        .unwrap_or_else(|| Entry { data: [("url".to_owned(), query.repo.clone())].into(), ..Entry::default() });
    call.require(Resource::Repositories, "get", &policy_object(&entry))?;
    Ok(Credentials::load(call).await?.reach(&entry))
}

async fn list(call: &Call, query: &Query, kind: RepositoryKind) -> Result<Value> {
    let repository = Repository { kind, ..open(call, query).await? };
    let refs = call.api.controller.refs(&repository).await.map_err(|cause| unreachable(&repository, &cause))?;
    Ok(json!({"branches": refs.branches, "tags": refs.tags}))
}

pub(super) async fn refs(call: Call, query: Query) -> Result<Value> {
    list(&call, &query, RepositoryKind::Git).await
}

pub(super) async fn tags(call: Call, query: Query) -> Result<Value> {
    list(&call, &query, RepositoryKind::Oci).await
}

pub(super) async fn charts(call: Call, query: Query) -> Result<Value> {
    let repository = open(&call, &query).await?;
    let charts =
        call.api.controller.chart_versions(&repository).await.map_err(|cause| unreachable(&repository, &cause))?;
    let items: Vec<_> = charts.iter().map(|(name, versions)| json!({"name": name, "versions": versions})).collect();
    Ok(json!({"items": items}))
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct AppsQuery {
    repo: String,
    revision: String,
    app_name: String,
    app_project: String,
}

/// It fetches the repository and shows its paths, so it is only for someone who could deploy from there.
pub(super) async fn apps(call: Call, AppsQuery { repo, revision, app_name, app_project }: AppsQuery) -> Result<Value> {
    let (app, query) = (format!("{app_project}/{app_name}"), Query { repo, app_project, force_refresh: false });
    let repository = open(&call, &query).await?;
    if !["create", "update"].iter().any(|action| call.may(Resource::Applications, action, &app)) {
        return Err(Error::permission_denied());
    }
    let Some(found) = call.api.controller.discover(&repository, &revision, &query.app_project).await else {
        return Err(not_permitted(&query));
    };
    let items: Vec<_> = found?.iter().map(|(path, tool)| json!({"path": path, "type": tool})).collect();
    Ok(json!({"items": items}))
}

pub(super) fn not_permitted(query: &Query) -> Error {
    let (url, project) = (redact_repo_url(&query.repo), &query.app_project);
    Code::PermissionDenied.error(format!("repository '{url}' not permitted in project '{project}'"))
}
