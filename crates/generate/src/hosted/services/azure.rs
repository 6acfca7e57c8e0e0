//! Azure DevOps.

use headway_model::application_set::{AzurePullRequests, AzureRepositories, SecretKey};
use serde::{Deserialize, Serialize};
use url::Url;

use super::{Named, names};
use crate::hosted::Result;
use crate::hosted::api::{Api, Login, Wire};
use crate::hosted::connect::Connector;
use crate::hosted::error::Kind;
use crate::hosted::paging::{Next, PAGE_SIZE, Page, Progress, Signposts};
use crate::hosted::pull_requests::PullRequest;
use crate::hosted::repositories::{Branch, Organization, Repository};

/// Azure DevOps Server 2020 and later have it.
const VERSION: (&str, &str) = ("api-version", "6.0");
const HEADS: &str = "refs/heads/";

#[derive(Serialize, Deserialize)]
struct Continued<T> {
    value: Vec<T>,
}

impl<T: Wire> Page for Continued<T> {
    type Item = T;

    fn open(self, signposts: Signposts, _: &Progress) -> (Vec<T>, Next) {
        (self.value, signposts.continuation.map_or(Next::End, |token| Next::Set("continuationToken", token)))
    }
}

/// Nothing marks the last page, and any may be shorter than was asked for, so only an empty one ends the list.
#[derive(Serialize, Deserialize)]
struct Pulls {
    value: Vec<Pull>,
}

impl Page for Pulls {
    type Item = Pull;

    fn open(self, _: Signposts, before: &Progress) -> (Vec<Pull>, Next) {
        let next = Next::Set("$skip", (before.items + self.value.len()).to_string());
        if self.value.is_empty() { (self.value, Next::End) } else { (self.value, next) }
    }
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Repo {
    id: String,
    name: String,
    remote_url: Option<String>,
    default_branch: Option<String>,
    #[serde(default)]
    is_disabled: bool,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Ref {
    name: String,
    object_id: String,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Pull {
    pull_request_id: u64,
    title: String,
    created_by: Option<Identity>,
    source_ref_name: String,
    target_ref_name: String,
    /// None until the service has first tried to merge it.
    last_merge_source_commit: Option<Commit>,
    labels: Option<Vec<Named>>,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Identity {
    unique_name: Option<String>,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Commit {
    commit_id: String,
}

/// The Git API of one project.
struct Project<'a> {
    api: Api<'a>,
    organization: &'a str,
    name: &'a str,
}

impl<'a> Project<'a> {
    async fn open(
        connector: Connector<'a>,
        api: Option<&str>,
        token: Option<&SecretKey>,
        [organization, name]: [&'a str; 2],
    ) -> Result<Self> {
        let server = connector.server(api, &connector.defaults().azure)?;
        let login = match token {
            Some(token) => Some(Login::basic("", connector.caller.token(token).await?)),
            None => None,
        };
        // Without the header, a bad token leads to the login page.
        let api =
            Api { headers: &[("x-tfs-fedauthredirect", "Suppress")], ..connector.api("Azure DevOps", &server, login)? };
        Ok(Self { api, organization, name })
    }

    fn url(&self, path: &[&str], query: &[(&str, &str)]) -> Url {
        // On a server of one's own, the organization is a collection, which may be written as `tfs/Name`.
        let organization: Vec<_> = self.organization.split('/').filter(|name| !name.is_empty()).collect();
        let path = [&organization[..], &[self.name, "_apis", "git", "repositories"], path].concat();
        self.api.url(&path, &[query, &[VERSION]].concat())
    }
}

fn short_name(name: &str) -> String {
    name.strip_prefix(HEADS).unwrap_or(name).to_owned()
}

pub(in crate::hosted) async fn pull_requests(
    connector: Connector<'_>,
    spec: &AzurePullRequests,
) -> Result<Vec<PullRequest>> {
    let names_of_project = [spec.organization.as_str(), &spec.project];
    let project = Project::open(connector, spec.api.as_deref(), spec.token_ref.as_ref(), names_of_project).await?;
    let url = project.url(&[&spec.repo, "pullrequests"], &[("searchCriteria.status", "active"), ("$top", PAGE_SIZE)]);
    let pull = |pull: Pull| {
        let address = pull.created_by.and_then(|author| author.unique_name).unwrap_or_default();
        Some(PullRequest {
            number: pull.pull_request_id,
            title: pull.title,
            author: address.split('@').next().unwrap_or_default().to_owned(),
            branch: short_name(&pull.source_ref_name),
            target_branch: short_name(&pull.target_ref_name),
            head_sha: pull.last_merge_source_commit?.commit_id,
            labels: names(pull.labels),
        })
    };
    let pulls = project.api.list::<Pulls>(url, |pull| pull.pull_request_id.to_string()).await?;
    Ok(pulls.into_iter().filter_map(pull).collect())
}

pub(in crate::hosted) struct Repositories<'a>(Project<'a>);

impl<'a> Repositories<'a> {
    pub async fn open(connector: Connector<'a>, spec: &'a AzureRepositories) -> Result<Self> {
        let names = [spec.organization.as_str(), &spec.team_project];
        Project::open(connector, spec.api.as_deref(), Some(&spec.access_token_ref), names).await.map(Self)
    }

    async fn heads_from(&self, repository: &Repository, prefix: &str) -> Result<Vec<Branch>> {
        let url =
            self.0.url(&[&repository.handle, "refs"], &[("filter", &format!("heads/{prefix}")), ("$top", "1000")]);
        let refs = self.0.api.list::<Continued<Ref>>(url, |head| head.name.clone()).await?;
        Ok(refs.into_iter().map(|head| Branch { name: short_name(&head.name), sha: head.object_id }).collect())
    }
}

impl Organization for Repositories<'_> {
    async fn repositories(&self) -> Result<Vec<Repository>> {
        let mut repos = self.0.api.list::<Continued<Repo>>(self.0.url(&[], &[]), |repo| repo.id.clone()).await?;
        repos.retain(|repo| !repo.is_disabled && repo.default_branch.is_some());
        let repository = |repo: Repo| Repository {
            organization: self.0.organization.to_owned(),
            name: repo.name,
            handle: repo.id.clone(),
            id: repo.id.into(),
            // Argo CD gives the HTTPS URL for either protocol, and existing Applications have it.
            ssh_url: repo.remote_url.clone(),
            https_url: repo.remote_url,
            default_branch: repo.default_branch.as_deref().map(short_name),
            labels: Vec::new(),
        };
        Ok(repos.into_iter().map(repository).collect())
    }

    async fn default_branch(&self, repository: &Repository) -> Result<Option<Branch>> {
        let Some(name) = &repository.default_branch else { return Ok(None) };
        Ok(self.heads_from(repository, name).await?.into_iter().find(|branch| branch.name == *name))
    }

    async fn branches(&self, repository: &Repository) -> Result<Vec<Branch>> {
        self.heads_from(repository, "").await
    }

    async fn has_path(&self, repository: &Repository, sha: &str, path: &str) -> Result<bool> {
        let query = [
            ("path", path),
            ("versionDescriptor.version", sha),
            ("versionDescriptor.versionType", "commit"),
            ("$format", "json"),
        ];
        let is_absent = Kind::NotFound { exception: Some("GitItemNotFoundException".to_owned()) };
        match self.0.api.probe(self.0.url(&[&repository.handle, "items"], &query)).await {
            Err(error) if error.kind == is_absent => Ok(false),
            found => found.map(|()| true),
        }
    }
}
