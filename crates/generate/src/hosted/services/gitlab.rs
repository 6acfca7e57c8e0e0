//! GitLab.

use headway_model::application_set::{CertificateKey, GitlabPullRequests, GitlabRepositories, SecretKey};
use serde::{Deserialize, Serialize};

use super::{BranchAtCommit, Named};
use crate::hosted::Result;
use crate::hosted::api::{Api, Login};
use crate::hosted::connect::Connector;
use crate::hosted::error::if_found;
use crate::hosted::paging::PAGE_SIZE;
use crate::hosted::pull_requests::PullRequest;
use crate::hosted::repositories::{Branch, Organization, Repository};

const PAGED: (&str, &str) = ("per_page", PAGE_SIZE);

#[derive(Serialize, Deserialize)]
struct Project {
    id: u64,
    path: String,
    namespace: Namespace,
    ssh_url_to_repo: Option<String>,
    http_url_to_repo: Option<String>,
    default_branch: Option<String>,
    topics: Option<Vec<String>>,
    /// The topics, before GitLab 14.5.
    tag_list: Option<Vec<String>>,
}

#[derive(Serialize, Deserialize)]
struct Namespace {
    full_path: String,
}

#[derive(Serialize, Deserialize)]
struct MergeRequest {
    iid: u64,
    title: String,
    author: Option<Author>,
    source_branch: String,
    target_branch: String,
    /// None while the branch has no commit.
    sha: Option<String>,
    labels: Option<Vec<String>>,
}

#[derive(Serialize, Deserialize)]
struct Author {
    username: String,
}

async fn connect<'a>(
    connector: Connector<'a>,
    api: Option<&str>,
    token: Option<&SecretKey>,
    authority: Option<&CertificateKey>,
    insecure: Option<bool>,
) -> Result<Api<'a>> {
    let server = connector.server(api, &connector.defaults().gitlab)?.ending_in("/api/v4").insecure(insecure);
    let server = connector.trusting(server, authority).await?;
    let token = connector.token(&server, token, "GITLAB_TOKEN").await?;
    connector.api("GitLab", &server, token.map(|token| Login::in_header("private-token", "", token)))
}

pub(in crate::hosted) async fn pull_requests(
    connector: Connector<'_>,
    spec: &GitlabPullRequests,
) -> Result<Vec<PullRequest>> {
    let api =
        connect(connector, spec.api.as_deref(), spec.token_ref.as_ref(), spec.ca_ref.as_ref(), spec.insecure).await?;
    let labels = spec.labels.as_deref().unwrap_or_default().join(",");
    let mut query = vec![PAGED, ("labels", &labels), ("state", spec.pull_request_state.as_deref().unwrap_or_default())];
    query.retain(|(_, value)| !value.is_empty());
    let url = api.url(&["projects", &spec.project, "merge_requests"], &query);
    let pull = |request: MergeRequest| PullRequest {
        number: request.iid,
        title: request.title,
        author: request.author.map(|author| author.username).unwrap_or_default(),
        branch: request.source_branch,
        target_branch: request.target_branch,
        head_sha: request.sha.unwrap_or_default(),
        labels: request.labels.unwrap_or_default(),
    };
    Ok(api.list::<Vec<MergeRequest>>(url, |request| request.iid.to_string()).await?.into_iter().map(pull).collect())
}

pub(in crate::hosted) struct Repositories<'a> {
    api: Api<'a>,
    spec: &'a GitlabRepositories,
}

impl<'a> Repositories<'a> {
    pub async fn open(connector: Connector<'a>, spec: &'a GitlabRepositories) -> Result<Self> {
        let api = connect(connector, spec.api.as_deref(), spec.token_ref.as_ref(), spec.ca_ref.as_ref(), spec.insecure);
        Ok(Self { api: api.await?, spec })
    }

    async fn projects(&self, archived: &str) -> Result<Vec<Project>> {
        let word = |is_on| if is_on { "true" } else { "false" };
        let mut query = vec![
            PAGED,
            ("include_subgroups", word(self.spec.include_subgroups == Some(true))),
            ("with_shared", word(self.spec.include_shared_projects != Some(false))),
            ("topic", self.spec.topic.as_deref().unwrap_or_default()),
            ("archived", archived),
        ];
        query.retain(|(_, value)| !value.is_empty());
        let url = self.api.url(&["groups", &self.spec.group, "projects"], &query);
        self.api.list::<Vec<Project>>(url, |project| project.id.to_string()).await
    }
}

impl Organization for Repositories<'_> {
    async fn repositories(&self) -> Result<Vec<Repository>> {
        // GitLab's `archived` picks one kind. Argo CD never sends `false`, and a list that is shorter than its list
        // would delete Applications.
        let mut projects = self.projects("").await?;
        if self.spec.include_archived_repos == Some(true) {
            let mut archived = self.projects("true").await?;
            archived.retain(|archived| projects.iter().all(|project| project.id != archived.id));
            projects.extend(archived);
        }
        let repository = |project: Project| Repository {
            organization: project.namespace.full_path,
            name: project.path,
            id: project.id.into(),
            handle: project.id.to_string(),
            ssh_url: project.ssh_url_to_repo,
            https_url: project.http_url_to_repo,
            default_branch: project.default_branch,
            labels: project.topics.filter(|topics| !topics.is_empty()).or(project.tag_list).unwrap_or_default(),
        };
        Ok(projects.into_iter().map(repository).collect())
    }

    async fn default_branch(&self, repository: &Repository) -> Result<Option<Branch>> {
        let Some(name) = &repository.default_branch else { return Ok(None) };
        let url = self.api.url(&["projects", &repository.handle, "repository", "branches", name], &[]);
        Ok(if_found(self.api.get::<BranchAtCommit>(url).await)?.map(Into::into))
    }

    async fn branches(&self, repository: &Repository) -> Result<Vec<Branch>> {
        let url = self.api.url(&["projects", &repository.handle, "repository", "branches"], &[PAGED]);
        // A project need not have a repository.
        let branches = if_found(self.api.list::<Vec<BranchAtCommit>>(url, |branch| branch.name.clone()).await)?;
        Ok(branches.into_iter().flatten().map(Into::into).collect())
    }

    async fn has_path(&self, repository: &Repository, sha: &str, path: &str) -> Result<bool> {
        let file = self.api.url(&["projects", &repository.handle, "repository", "files", path], &[("ref", sha)]);
        if if_found(self.api.probe(file).await)?.is_some() {
            return Ok(true);
        }
        let query = [("ref", sha), ("path", path), ("per_page", "1")];
        let folder = self.api.url(&["projects", &repository.handle, "repository", "tree"], &query);
        // Older versions list a folder that does not exist as empty.
        Ok(if_found(self.api.get::<Vec<Named>>(folder).await)?.is_some_and(|entries| !entries.is_empty()))
    }
}
