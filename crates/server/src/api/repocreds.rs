//! Credential templates, which are `repo-creds` Secrets.

use headway_model::redact_repo_url;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::records::{List, invalid, needs_upsert, retrying};
use super::repositories::settings::{Settings, Sort, credential_kinds, is_at, shown_url};
use super::secrets::{self, Entry};
use super::{Call, Code, Empty, Operation, Result, Rule};
use crate::auth::Resource::Repositories;

pub(super) fn operations() -> Vec<Operation> {
    let rule = |action| Rule::Policy(Repositories, action);
    vec![
        Operation::new("RepoCredsService_ListRepositoryCredentials", "GET /api/v1/repocreds", rule("get"), list),
        Operation::new(
            "RepoCredsService_CreateRepositoryCredentials",
            "POST /api/v1/repocreds",
            rule("create"),
            create,
        )
        .with_body("creds"),
        Operation::new(
            "RepoCredsService_UpdateRepositoryCredentials",
            "PUT /api/v1/repocreds/{creds.url}",
            rule("update"),
            update,
        )
        .with_body("creds"),
        Operation::new(
            "RepoCredsService_DeleteRepositoryCredentials",
            "DELETE /api/v1/repocreds/{url}",
            rule("delete"),
            delete,
        ),
    ]
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
struct Query {
    url: String,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
struct Write {
    creds: Settings,
    upsert: bool,
}

#[derive(Serialize, JsonSchema)]
pub(super) struct RepoCreds {
    url: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    username: Option<String>,
    /// Which kinds of credential it holds.
    #[serde(rename = "headwayCredentials", skip_serializing_if = "Vec::is_empty")]
    credentials: Vec<&'static str>,
}

fn shown(entry: &Entry) -> RepoCreds {
    // A name without a password is a token.
    let username = entry.data.get("username").filter(|_| !entry.text("password").is_empty()).cloned();
    RepoCreds { url: shown_url(entry), username, credentials: credential_kinds(entry) }
}

fn described(entry: &Entry) -> String {
    format!("repository credentials for {}", redact_repo_url(entry.text("url")))
}

/// Only the template with this very URL, and never one whose URL is a prefix of it.
async fn find(call: &Call, action: &str, url: &str) -> Result<Option<Entry>> {
    call.require(Repositories, action, url)?;
    let entry = secrets::of_type(call, Sort::Template.secret_type()).await?.into_iter().find(|it| is_at(it, url));
    entry.iter().try_for_each(|entry| call.require(Repositories, action, entry.text("url")))?;
    Ok(entry)
}

async fn list(call: Call, _: Empty) -> Result<List<RepoCreds>> {
    let may_get = call.filter(Repositories, "get");
    let entries = secrets::of_type(&call, Sort::Template.secret_type()).await?;
    Ok(entries.iter().filter(|entry| may_get(entry.text("url"))).map(shown).collect())
}

async fn create(call: Call, Write { creds, upsert }: Write) -> Result<RepoCreds> {
    retrying(|| write(&call, "create", &creds, upsert)).await
}

async fn update(call: Call, Write { creds, .. }: Write) -> Result<RepoCreds> {
    retrying(|| write(&call, "update", &creds, true)).await
}

async fn write(call: &Call, action: &str, creds: &Settings, may_replace: bool) -> Result<RepoCreds> {
    let before = find(call, action, &creds.url).await?;
    if creds.url.trim().is_empty() {
        return invalid("must specify URL");
    }
    let after = creds.written_over(Sort::Template, before.as_ref());
    match before {
        Some(before) if before == after => return Ok(shown(&after)),
        Some(_) if !may_replace => return Err(needs_upsert("repository credentials")),
        Some(before) => call.require(Repositories, "update", before.text("url"))?,
        None => {}
    }
    let what = described(&after);
    Ok(shown(&secrets::store(call, Sort::Template.secret_type(), after, &what).await?))
}

async fn delete(call: Call, Query { url }: Query) -> Result<Empty> {
    retrying(|| async {
        let missing = || Code::NotFound.error(format!("repository credentials {:?} not found", redact_repo_url(&url)));
        let entry = find(&call, "delete", &url).await?.ok_or_else(missing)?;
        secrets::remove(&call, &entry, &described(&entry)).await
    })
    .await?;
    Ok(Empty {})
}
