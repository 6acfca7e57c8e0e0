//! Gitea and Forgejo.

use headway_model::application_set::{GiteaPullRequests, GiteaRepositories, SecretKey};
use serde::{Deserialize, Serialize};
use url::Url;

use super::github::Pull;
use super::{BranchAtCommit, Named, names};
use crate::hosted::Result;
use crate::hosted::api::{Api, Login};
use crate::hosted::connect::Connector;
use crate::hosted::error::if_found;
use crate::hosted::paging::PAGE_SIZE;
use crate::hosted::pull_requests::PullRequest;
use crate::hosted::repositories::{Branch, Organization, Repository};

const PAGED: &[(&str, &str)] = &[("page", "1"), ("limit", PAGE_SIZE)];

#[derive(Serialize, Deserialize)]
struct Repo {
    id: u64,
    name: String,
    ssh_url: Option<String>,
    html_url: Option<String>,
    default_branch: String,
    #[serde(default)]
    empty: bool,
    #[serde(default)]
    archived: bool,
}

async fn connect<'a>(
    connector: Connector<'a>,
    api: &str,
    token: Option<&SecretKey>,
    insecure: Option<bool>,
) -> Result<Api<'a>> {
    let server = connector.server(Some(api), "")?.ending_in("/api/v1").insecure(insecure);
    let token = connector.token(&server, token, "GITEA_TOKEN").await?;
    connector.api("Gitea", &server, token.map(|token| Login::in_header("authorization", "token ", token)))
}

pub(in crate::hosted) async fn pull_requests(
    connector: Connector<'_>,
    spec: &GiteaPullRequests,
) -> Result<Vec<PullRequest>> {
    let api = connect(connector, &spec.api, spec.token_ref.as_ref(), spec.insecure).await?;
    let url = api.url(&["repos", &spec.owner, &spec.repo, "pulls"], &[PAGED, &[("state", "open")]].concat());
    Ok(api.list::<Vec<Pull>>(url, |pull| pull.number.to_string()).await?.into_iter().map(Into::into).collect())
}

pub(in crate::hosted) struct Repositories<'a> {
    api: Api<'a>,
    spec: &'a GiteaRepositories,
}

impl<'a> Repositories<'a> {
    pub async fn open(connector: Connector<'a>, spec: &'a GiteaRepositories) -> Result<Self> {
        Ok(Self { api: connect(connector, &spec.api, spec.token_ref.as_ref(), spec.insecure).await?, spec })
    }

    fn url(&self, repository: &Repository, path: &str, query: &[(&str, &str)]) -> Url {
        self.api.url_below(&["repos", &self.spec.owner, &repository.handle], path, query)
    }
}

impl Organization for Repositories<'_> {
    async fn repositories(&self) -> Result<Vec<Repository>> {
        let url = self.api.url(&["orgs", &self.spec.owner, "repos"], PAGED);
        let mut repos = self.api.list::<Vec<Repo>>(url, |repo| repo.id.to_string()).await?;
        repos.retain(|repo| !(repo.empty || repo.archived && self.spec.exclude_archived_repos == Some(true)));
        let repository = |repo: Repo| Repository {
            organization: self.spec.owner.clone(),
            handle: repo.name.clone(),
            name: repo.name,
            id: repo.id.into(),
            ssh_url: repo.ssh_url,
            https_url: repo.html_url,
            default_branch: Some(repo.default_branch),
            labels: Vec::new(),
        };
        Ok(repos.into_iter().map(repository).collect())
    }

    async fn default_branch(&self, repository: &Repository) -> Result<Option<Branch>> {
        let Some(name) = &repository.default_branch else { return Ok(None) };
        Ok(Some(self.api.get::<BranchAtCommit>(self.url(repository, &format!("branches/{name}"), &[])).await?.into()))
    }

    async fn branches(&self, repository: &Repository) -> Result<Vec<Branch>> {
        let url = self.url(repository, "branches", PAGED);
        let branches = self.api.list::<Vec<BranchAtCommit>>(url, |branch| branch.name.clone()).await?;
        Ok(branches.into_iter().map(Into::into).collect())
    }

    async fn has_path(&self, repository: &Repository, sha: &str, path: &str) -> Result<bool> {
        let url = self.url(repository, &format!("contents/{path}"), &[("ref", sha)]);
        Ok(if_found(self.api.probe(url).await)?.is_some())
    }

    /// Those for its issues, as in Argo CD. A repository may have issues turned off.
    async fn labels(&self, repository: &Repository) -> Result<Vec<String>> {
        let url = self.url(repository, "labels", PAGED);
        Ok(names(if_found(self.api.list::<Vec<Named>>(url, |label| label.name.clone()).await)?))
    }
}
