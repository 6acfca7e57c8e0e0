//! Bitbucket Server and Data Center.

use headway_model::application_set::{BitbucketServerPullRequests, BitbucketServerRepositories};
use serde::{Deserialize, Serialize};
use url::Url;

use super::{Links, Named};
use crate::hosted::Result;
use crate::hosted::api::{Api, Wire};
use crate::hosted::connect::{Connector, Server};
use crate::hosted::error::if_found;
use crate::hosted::paging::{Next, PAGE_SIZE, Page, Progress, Signposts};
use crate::hosted::pull_requests::PullRequest;
use crate::hosted::repositories::{Branch, Organization, Repository};

const NAME: &str = "Bitbucket Server";
const PAGED: &[(&str, &str)] = &[("limit", PAGE_SIZE)];

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Values<T> {
    values: Vec<T>,
    is_last_page: bool,
    next_page_start: Option<u64>,
}

impl<T: Wire> Page for Values<T> {
    type Item = T;

    fn open(self, _: Signposts, _: &Progress) -> (Vec<T>, Next) {
        let next = self.next_page_start.map_or(Next::Lost, |start| Next::Set("start", start.to_string()));
        (self.values, if self.is_last_page { Next::End } else { next })
    }
}

#[derive(Serialize, Deserialize)]
struct Repo {
    id: u64,
    name: String,
    slug: String,
    project: Project,
    links: Links,
}

#[derive(Serialize, Deserialize)]
struct Project {
    key: String,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Head {
    display_id: String,
    latest_commit: String,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Pull {
    id: u64,
    title: String,
    author: Option<Participant>,
    from_ref: Head,
    to_ref: Target,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Target {
    display_id: String,
}

#[derive(Serialize, Deserialize)]
struct Participant {
    user: Named,
}

impl From<Head> for Branch {
    fn from(head: Head) -> Self {
        Self { name: head.display_id, sha: head.latest_commit }
    }
}

fn server(connector: Connector<'_>, api: &str, insecure: Option<bool>) -> Result<Server> {
    Ok(connector.server(Some(api), "")?.ending_in("/rest").ending_in("/api/1.0").insecure(insecure))
}

pub(in crate::hosted) async fn pull_requests(
    connector: Connector<'_>,
    spec: &BitbucketServerPullRequests,
) -> Result<Vec<PullRequest>> {
    let server = connector.trusting(server(connector, &spec.api, spec.insecure)?, spec.ca_ref.as_ref()).await?;
    let login = connector.bearer_or_basic(spec.bearer_token.as_ref(), spec.basic_auth.as_ref()).await?;
    let api = connector.api(NAME, &server, login)?;
    let url = api.url(&["projects", &spec.project, "repos", &spec.repo, "pull-requests"], PAGED);
    let pull = |pull: Pull| PullRequest {
        number: pull.id,
        title: pull.title,
        author: pull.author.map(|author| author.user.name).unwrap_or_default(),
        branch: pull.from_ref.display_id,
        target_branch: pull.to_ref.display_id,
        head_sha: pull.from_ref.latest_commit,
        labels: Vec::new(),
    };
    Ok(api.list::<Values<Pull>>(url, |pull| pull.id.to_string()).await?.into_iter().map(pull).collect())
}

pub(in crate::hosted) struct Repositories<'a> {
    api: Api<'a>,
    project: &'a str,
}

impl<'a> Repositories<'a> {
    pub async fn open(connector: Connector<'a>, spec: &'a BitbucketServerRepositories) -> Result<Self> {
        let server = connector.trusting(server(connector, &spec.api, spec.insecure)?, spec.ca_ref.as_ref()).await?;
        let login = connector.bearer_or_basic(spec.bearer_token.as_ref(), spec.basic_auth.as_ref()).await?;
        Ok(Self { api: connector.api(NAME, &server, login)?, project: &spec.project })
    }

    fn url(&self, repository: &Repository, path: &str, query: &[(&str, &str)]) -> Url {
        self.api.url_below(&["projects", &repository.organization, "repos", &repository.handle], path, query)
    }
}

impl Organization for Repositories<'_> {
    async fn repositories(&self) -> Result<Vec<Repository>> {
        let url = self.api.url(&["projects", self.project, "repos"], PAGED);
        let repository = |repo: Repo| Repository {
            organization: repo.project.key,
            name: repo.name,
            id: repo.id.into(),
            handle: repo.slug,
            ssh_url: repo.links.named("ssh"),
            https_url: repo.links.named("http"),
            default_branch: None,
            labels: Vec::new(),
        };
        Ok(self.api.list::<Values<Repo>>(url, |repo| repo.id.to_string()).await?.into_iter().map(repository).collect())
    }

    /// An empty repository answers 204, and one whose default branch does not exist 404.
    async fn default_branch(&self, repository: &Repository) -> Result<Option<Branch>> {
        let head = self.api.get::<Option<Head>>(self.url(repository, "branches/default", &[])).await;
        Ok(if_found(head)?.flatten().map(Into::into))
    }

    /// As in Argo CD, a repository without its default branch has none.
    async fn branches(&self, repository: &Repository) -> Result<Vec<Branch>> {
        if self.default_branch(repository).await?.is_none() {
            return Ok(Vec::new());
        }
        let heads =
            self.api.list::<Values<Head>>(self.url(repository, "branches", PAGED), |head| head.display_id.clone());
        Ok(heads.await?.into_iter().map(Into::into).collect())
    }

    async fn has_path(&self, repository: &Repository, sha: &str, path: &str) -> Result<bool> {
        let url = self.url(repository, &format!("browse/{path}"), &[("at", sha), ("type", "true")]);
        Ok(if_found(self.api.probe(url).await)?.is_some())
    }
}
