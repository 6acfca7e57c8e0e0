//! Bitbucket Cloud.

use headway_model::application_set::{BitbucketPullRequests, BitbucketRepositories};
use serde::{Deserialize, Serialize};
use url::Url;

use super::{Links, Named};
use crate::hosted::Result;
use crate::hosted::api::{Api, Login, Wire};
use crate::hosted::connect::Connector;
use crate::hosted::error::if_found;
use crate::hosted::paging::{Next, PAGE_SIZE, Page, Progress, Signposts};
use crate::hosted::pull_requests::PullRequest;
use crate::hosted::repositories::{Branch, Organization, Repository};

const NAME: &str = "Bitbucket";

#[derive(Serialize, Deserialize)]
struct Values<T> {
    values: Vec<T>,
    next: Option<String>,
}

impl<T: Wire> Page for Values<T> {
    type Item = T;

    fn open(self, _: Signposts, _: &Progress) -> (Vec<T>, Next) {
        (self.values, self.next.filter(|next| !next.is_empty()).map_or(Next::End, Next::Link))
    }
}

#[derive(Serialize, Deserialize)]
struct Repo {
    uuid: String,
    slug: String,
    links: Links,
    mainbranch: Option<Named>,
}

#[derive(Serialize, Deserialize)]
struct Head {
    name: String,
    target: Commit,
}

#[derive(Serialize, Deserialize)]
struct Commit {
    hash: String,
}

#[derive(Serialize, Deserialize)]
struct Pull {
    id: u64,
    title: String,
    author: Option<Author>,
    source: End,
    destination: End,
}

#[derive(Serialize, Deserialize)]
struct Author {
    /// An app or a token has none.
    nickname: Option<String>,
}

#[derive(Serialize, Deserialize)]
struct End {
    branch: Named,
    /// None where the fork is gone.
    commit: Option<Commit>,
}

impl From<Head> for Branch {
    fn from(head: Head) -> Self {
        Self { name: head.name, sha: head.target.hash }
    }
}

pub(in crate::hosted) async fn pull_requests(
    connector: Connector<'_>,
    spec: &BitbucketPullRequests,
) -> Result<Vec<PullRequest>> {
    let server = connector.server(spec.api.as_deref(), &connector.defaults().bitbucket)?;
    let login = connector.bearer_or_basic(spec.bearer_token.as_ref(), spec.basic_auth.as_ref()).await?;
    let api = connector.api(NAME, &server, login)?;
    // This list refuses longer pages.
    let url =
        api.url(&["repositories", &spec.owner, &spec.repo, "pullrequests"], &[("state", "OPEN"), ("pagelen", "50")]);
    let pull = |pull: Pull| PullRequest {
        number: pull.id,
        title: pull.title,
        author: pull.author.and_then(|author| author.nickname).unwrap_or_default(),
        branch: pull.source.branch.name,
        target_branch: pull.destination.branch.name,
        head_sha: pull.source.commit.map(|commit| commit.hash).unwrap_or_default(),
        labels: Vec::new(),
    };
    Ok(api.list::<Values<Pull>>(url, |pull| pull.id.to_string()).await?.into_iter().map(pull).collect())
}

pub(in crate::hosted) struct Repositories<'a> {
    api: Api<'a>,
    owner: &'a str,
}

impl<'a> Repositories<'a> {
    pub async fn open(connector: Connector<'a>, spec: &'a BitbucketRepositories) -> Result<Self> {
        let server = connector.server(None, &connector.defaults().bitbucket)?;
        let login = Login::basic(&spec.user, connector.caller.token(&spec.app_password_ref).await?);
        Ok(Self { api: connector.api(NAME, &server, Some(login))?, owner: &spec.owner })
    }

    fn url(&self, repository: &Repository, path: &str, query: &[(&str, &str)]) -> Url {
        self.api.url_below(&["repositories", self.owner, &repository.handle], path, query)
    }
}

impl Organization for Repositories<'_> {
    async fn repositories(&self) -> Result<Vec<Repository>> {
        let url = self.api.url(&["repositories", self.owner], &[("role", "member"), ("pagelen", PAGE_SIZE)]);
        let repository = |repo: Repo| Repository {
            organization: self.owner.to_owned(),
            handle: repo.slug.clone(),
            name: repo.slug,
            id: repo.uuid.into(),
            ssh_url: repo.links.named("ssh"),
            https_url: repo.links.named("https"),
            default_branch: repo.mainbranch.map(|branch| branch.name),
            labels: Vec::new(),
        };
        Ok(self.api.list::<Values<Repo>>(url, |repo| repo.uuid.clone()).await?.into_iter().map(repository).collect())
    }

    async fn default_branch(&self, repository: &Repository) -> Result<Option<Branch>> {
        let Some(name) = &repository.default_branch else { return Ok(None) };
        let url = self.url(repository, &format!("refs/branches/{name}"), &[]);
        Ok(if_found(self.api.get::<Head>(url).await)?.map(Into::into))
    }

    async fn branches(&self, repository: &Repository) -> Result<Vec<Branch>> {
        let url = self.url(repository, "refs/branches", &[("pagelen", PAGE_SIZE)]);
        Ok(self.api.list::<Values<Head>>(url, |head| head.name.clone()).await?.into_iter().map(Into::into).collect())
    }

    async fn has_path(&self, repository: &Repository, sha: &str, path: &str) -> Result<bool> {
        let url = self.url(repository, &format!("src/{sha}/{path}"), &[("format", "meta")]);
        Ok(if_found(self.api.probe(url).await)?.is_some())
    }
}
