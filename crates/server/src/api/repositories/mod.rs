//! Repositories, which are `repository` Secrets.

mod contents;
mod details;
mod reach;
pub(super) mod settings;

use std::time::Duration;

use headway_model::redact_repo_url;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};
use tokio::time::{Instant, timeout_at};

use self::reach::Credentials;
use self::settings::{Settings, Sort, is_at};
use super::records::{List, invalid, needs_upsert, retrying, scoped};
use super::secrets::{self, ConnectionState, Entry};
use super::{Call, Code, Empty, Error, Operation, Result, Rule};
use crate::auth::Resource::{Applications, Repositories};

/// A repository that takes longer is reported as Unknown, and its outcome is in a later reply.
const PATIENCE: Duration = Duration::from_secs(5);
const PATIENCE_WHEN_ASKED: Duration = Duration::from_secs(60);

pub(super) fn operations() -> Vec<Operation> {
    let rule = |action| Rule::Policy(Repositories, action);
    vec![
        Operation::new("RepositoryService_ListRepositories", "GET /api/v1/repositories", rule("get"), list),
        Operation::new("RepositoryService_Get", "GET /api/v1/repositories/{repo}", rule("get"), get),
        Operation::new("RepositoryService_CreateRepository", "POST /api/v1/repositories", rule("create"), create)
            .with_body("repo"),
        Operation::new(
            "RepositoryService_UpdateRepository",
            "PUT /api/v1/repositories/{repo.repo}",
            rule("update"),
            update,
        )
        .with_body("repo"),
        Operation::new(
            "RepositoryService_DeleteRepository",
            "DELETE /api/v1/repositories/{repo}",
            rule("delete"),
            delete,
        ),
        Operation::new(
            "RepositoryService_ValidateAccess",
            "POST /api/v1/repositories/{repo}/validate",
            rule("create"),
            validate,
        )
        .with_body("repo"),
        Operation::new(
            "RepositoryService_ListApps",
            "GET /api/v1/repositories/{repo}/apps",
            Rule::Policy(Applications, "create"),
            contents::apps,
        ),
        Operation::new(
            "RepositoryService_GetAppDetails",
            "POST /api/v1/repositories/{source.repoURL}/appdetails",
            Rule::Policy(Applications, "get"),
            details::get,
        ),
        Operation::new(
            "RepositoryService_ListRefs",
            "GET /api/v1/repositories/{repo}/refs",
            rule("get"),
            contents::refs,
        ),
        Operation::new(
            "RepositoryService_ListOCITags",
            "GET /api/v1/repositories/{repo}/oci-tags",
            rule("get"),
            contents::tags,
        ),
        Operation::new(
            "RepositoryService_GetHelmCharts",
            "GET /api/v1/repositories/{repo}/helmcharts",
            rule("get"),
            contents::charts,
        ),
    ]
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
struct Query {
    repo: String,
    /// Contact the repository, even if that was done lately.
    force_refresh: bool,
    app_project: String,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
struct Write {
    repo: Settings,
    upsert: bool,
}

fn policy_object(entry: &Entry) -> String {
    scoped(entry.text("project"), entry.text("url"))
}

fn described(entry: &Entry) -> String {
    format!("repository {}", redact_repo_url(entry.text("url")))
}

async fn stored(call: &Call) -> Result<Vec<Entry>> {
    secrets::of_type(call, Sort::Repository.secret_type()).await
}

async fn visible(call: &Call) -> Result<Vec<Entry>> {
    let may_get = call.filter(Repositories, "get");
    let mut entries = stored(call).await?;
    entries.retain(|entry| may_get(&policy_object(entry)));
    entries.sort_by_cached_key(|entry| [entry.text("project"), entry.text("url")].join("/"));
    Ok(entries)
}

/// One that is missing looks like one that is forbidden.
async fn find(call: &Call, Query { repo, app_project, .. }: &Query) -> Result<Entry> {
    let mut entries = visible(call).await?;
    entries.retain(|entry| is_at(entry, repo));
    if entries.is_empty() {
        return Err(Error::permission_denied());
    }
    let is_plain = entries.len() == 1 && app_project.is_empty();
    entries.into_iter().find(|entry| is_plain || entry.text("project") == app_project).ok_or_else(|| {
        let repo = redact_repo_url(repo);
        Code::NotFound
            .error(format!("repository not found for url {repo:?} and project {app_project:?}; name its project"))
    })
}

async fn with_states(call: &Call, entries: &[Entry], anew: bool) -> Result<Vec<Value>> {
    let credentials = Credentials::load(call).await?;
    let deadline = Instant::now() + if anew { PATIENCE_WHEN_ASKED } else { PATIENCE };
    let begin = |entry: &Entry| {
        let repository = credentials.reach(entry);
        let inherits = reach::template_of(&repository, entry).is_some();
        (call.api.controller.last_attempt(entry.name(), repository, anew), inherits)
    };
    let (attempts, mut shown): (Vec<_>, _) = (entries.iter().map(begin).collect(), Vec::new());
    for (entry, (mut attempt, inherits)) in entries.iter().zip(attempts) {
        let _ = timeout_at(deadline, attempt.wait_for(Option::is_some)).await.is_ok();
        let state = ConnectionState::of(attempt.borrow().clone(), "the repository has not answered yet");
        let mut fields = settings::shown(entry);
        fields.insert("connectionState".to_owned(), json!(state));
        fields.extend(inherits.then(|| ("inheritedCreds".to_owned(), true.into())));
        shown.push(fields.into());
    }
    Ok(shown)
}

pub(super) async fn of_project(call: &Call, project: &str) -> Result<Vec<Value>> {
    let entries = stored(call).await?.into_iter().filter(|entry| entry.text("project") == project);
    Ok(entries.map(|entry| settings::shown(&entry).into()).collect())
}

async fn list(call: Call, query: Query) -> Result<List<Value>> {
    Ok(with_states(&call, &visible(&call).await?, query.force_refresh).await?.into_iter().collect())
}

async fn get(call: Call, query: Query) -> Result<Value> {
    Ok(with_states(&call, &[find(&call, &query).await?], query.force_refresh).await?.pop().unwrap_or_default())
}

async fn create(call: Call, Write { repo, upsert }: Write) -> Result<Value> {
    call.require(Repositories, "create", &scoped(&repo.project, &repo.url))?;
    retrying(|| async {
        let (before, after) = draft(&call, "create", &repo).await?;
        if repo.project.is_empty() {
            reach::check(&call, &after).await?;
        }
        if !upsert && before.as_ref().is_some_and(|before| *before != after) {
            return Err(needs_upsert("repository"));
        }
        save(&call, before, after).await
    })
    .await
}

async fn update(call: Call, Write { repo, .. }: Write) -> Result<Value> {
    call.require(Repositories, "update", &scoped(&repo.project, &repo.url))?;
    retrying(|| async {
        let (before, after) = draft(&call, "update", &repo).await?;
        save(&call, before, after).await
    })
    .await
}

/// The Secret as it is, and as the request would have it.
async fn draft(call: &Call, action: &str, repo: &Settings) -> Result<(Option<Entry>, Entry)> {
    if repo.url.trim().is_empty() || !matches!(repo.r#type.as_str(), "" | "git" | "helm" | "oci") {
        return invalid("a repository needs its URL in `repo`, and a `type` of git, helm or oci");
    }
    let is_it = |entry: &Entry| is_at(entry, &repo.url) && entry.text("project") == repo.project;
    let before = stored(call).await?.into_iter().find(is_it);
    let after = repo.written_over(Sort::Repository, before.as_ref());
    // Another spelling of the URL is no way round a rule.
    call.require(Repositories, action, &policy_object(&after))?;
    if before.as_ref() != Some(&after) {
        Credentials::load(call).await?.check_detour(call, &after)?;
    }
    Ok((before, after))
}

async fn save(call: &Call, before: Option<Entry>, after: Entry) -> Result<Value> {
    let (what, shown) = (described(&after), settings::shown(&after));
    if before.as_ref() != Some(&after) {
        secrets::store(call, Sort::Repository.secret_type(), after, &what).await?;
    }
    Ok(shown.into())
}

async fn delete(call: Call, query: Query) -> Result<Empty> {
    retrying(|| async {
        let entry = find(&call, &query).await?;
        call.require(Repositories, "delete", &policy_object(&entry))?;
        secrets::remove(&call, &entry, &described(&entry)).await
    })
    .await?;
    Ok(Empty {})
}

/// Uses the credentials of the request, or else a template's, and never those of a registered repository.
async fn validate(call: Call, repo: Settings) -> Result<Empty> {
    call.require(Repositories, "create", &scoped(&repo.project, &repo.url))?;
    let entry = repo.written_over(Sort::Repository, None);
    Credentials::load(&call).await?.check_detour(&call, &entry)?;
    reach::check(&call, &entry).await?;
    Ok(Empty {})
}
