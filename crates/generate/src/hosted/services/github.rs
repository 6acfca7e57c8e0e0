//! GitHub and GitHub Enterprise.

use headway_model::application_set::{GithubPullRequests, GithubRepositories, SecretKey};
use serde::{Deserialize, Serialize};

use super::{Named, names};
use crate::hosted::Result;
use crate::hosted::api::{Api, Login};
use crate::hosted::connect::{Connector, Server};
use crate::hosted::error::if_found;
use crate::hosted::paging::PAGE_SIZE;
use crate::hosted::pull_requests::PullRequest;
use crate::hosted::repositories::{Branch, Organization, Repository};

const PAGED: &[(&str, &str)] = &[("per_page", PAGE_SIZE)];

#[derive(Serialize, Deserialize)]
struct Repo {
    id: u64,
    name: String,
    owner: User,
    ssh_url: Option<String>,
    clone_url: Option<String>,
    default_branch: Option<String>,
    topics: Option<Vec<String>>,
    #[serde(default)]
    archived: bool,
}

#[derive(Serialize, Deserialize)]
struct User {
    login: String,
}

#[derive(Serialize, Deserialize)]
struct Head {
    name: String,
    commit: Commit,
}

#[derive(Serialize, Deserialize)]
struct Commit {
    sha: String,
}

/// Gitea's has the same form.
#[derive(Serialize, Deserialize)]
pub(super) struct Pull {
    pub number: u64,
    title: String,
    /// None where the account is gone.
    user: Option<User>,
    head: Source,
    base: Target,
    labels: Option<Vec<Named>>,
}

#[derive(Serialize, Deserialize)]
struct Source {
    r#ref: String,
    sha: String,
}

#[derive(Serialize, Deserialize)]
struct Target {
    r#ref: String,
}

impl From<Pull> for PullRequest {
    fn from(pull: Pull) -> Self {
        Self {
            number: pull.number,
            title: pull.title,
            author: pull.user.map(|user| user.login).unwrap_or_default(),
            branch: pull.head.r#ref,
            target_branch: pull.base.r#ref,
            head_sha: pull.head.sha,
            labels: names(pull.labels),
        }
    }
}

impl From<Head> for Branch {
    fn from(head: Head) -> Self {
        Self { name: head.name, sha: head.commit.sha }
    }
}

/// `on` is where an App's installation is looked up.
async fn connect<'a>(
    connector: Connector<'a>,
    api: Option<&str>,
    token: Option<&SecretKey>,
    app_secret: Option<&str>,
    on: String,
) -> Result<Api<'a>> {
    let mut server = with_api_path(connector.server(api, &connector.defaults().github)?);
    let api = if let Some(secret) = app_secret.filter(|name| !name.is_empty()) {
        let app = connector.github_app(secret).await?;
        if api.is_none_or(str::is_empty) && !app.enterprise_base_url.is_empty() {
            server = with_api_path(connector.server(None, &app.enterprise_base_url)?);
        }
        connector.api_as_app(server, app, on).await?
    } else {
        let login = connector.token(&server, token, "GITHUB_TOKEN").await?.map(Login::bearer);
        connector.api("GitHub", &server, login)?
    };
    Ok(Api { headers: &[("accept", "application/vnd.github+json")], ..api })
}

/// GitHub's own hosts serve the API at their root, and GitHub Enterprise Server below it.
fn with_api_path(server: Server) -> Server {
    let host = server.root.host_str().unwrap_or_default();
    if host.starts_with("api.") || host.contains(".api.") { server } else { server.ending_in("/api/v3") }
}

pub(in crate::hosted) async fn pull_requests(
    connector: Connector<'_>,
    spec: &GithubPullRequests,
) -> Result<Vec<PullRequest>> {
    let on = format!("repos/{}/{}", spec.owner, spec.repo);
    let api =
        connect(connector, spec.api.as_deref(), spec.token_ref.as_ref(), spec.app_secret_name.as_deref(), on).await?;
    let url = api.url(&["repos", &spec.owner, &spec.repo, "pulls"], PAGED);
    Ok(api.list::<Vec<Pull>>(url, |pull| pull.number.to_string()).await?.into_iter().map(Into::into).collect())
}

pub(in crate::hosted) struct Repositories<'a> {
    api: Api<'a>,
    spec: &'a GithubRepositories,
}

impl<'a> Repositories<'a> {
    pub async fn open(connector: Connector<'a>, spec: &'a GithubRepositories) -> Result<Self> {
        let (app, on) = (spec.app_secret_name.as_deref(), format!("orgs/{}", spec.organization));
        Ok(Self { api: connect(connector, spec.api.as_deref(), spec.token_ref.as_ref(), app, on).await?, spec })
    }
}

impl Organization for Repositories<'_> {
    /// GitHub asks for one request at a time.
    const AT_ONCE: usize = 1;

    async fn repositories(&self) -> Result<Vec<Repository>> {
        let url = self.api.url(&["orgs", &self.spec.organization, "repos"], PAGED);
        let mut repos = self.api.list::<Vec<Repo>>(url, |repo| repo.id.to_string()).await?;
        repos.retain(|repo| !(repo.archived && self.spec.exclude_archived_repos == Some(true)));
        let repository = |repo: Repo| Repository {
            organization: repo.owner.login,
            handle: repo.name.clone(),
            name: repo.name,
            id: repo.id.into(),
            ssh_url: repo.ssh_url,
            https_url: repo.clone_url,
            default_branch: repo.default_branch,
            labels: repo.topics.unwrap_or_default(),
        };
        Ok(repos.into_iter().map(repository).collect())
    }

    async fn default_branch(&self, repository: &Repository) -> Result<Option<Branch>> {
        let Some(name) = &repository.default_branch else { return Ok(None) };
        let url = self.api.url(&["repos", &repository.organization, &repository.handle, "branches", name], &[]);
        Ok(if_found(self.api.get::<Head>(url).await)?.map(Into::into))
    }

    async fn branches(&self, repository: &Repository) -> Result<Vec<Branch>> {
        let url = self.api.url(&["repos", &repository.organization, &repository.handle, "branches"], PAGED);
        Ok(self.api.list::<Vec<Head>>(url, |head| head.name.clone()).await?.into_iter().map(Into::into).collect())
    }

    async fn has_path(&self, repository: &Repository, sha: &str, path: &str) -> Result<bool> {
        let contents = ["repos", &repository.organization, &repository.handle, "contents"];
        Ok(if_found(self.api.probe(self.api.url_below(&contents, path, &[("ref", sha)])).await)?.is_some())
    }
}
