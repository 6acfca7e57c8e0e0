//! Which repository a delivery is about. Only the addresses are read, so a large payload takes no more memory.

use std::borrow::Cow;

use axum::http::HeaderMap;
use headway_generate::News;
use serde::Deserialize;
use serde_json::value::RawValue;

use super::Refusal;
use super::address::Address;
use super::provider::{Provider, header};

const MAX_ADDRESSES: usize = 16;

/// The union of all the forges' payloads.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Payload {
    repository: Option<Repository>,
    /// GitLab.
    project: Option<Repository>,
    /// Azure DevOps.
    resource: Option<Box<Self>>,
    /// Bitbucket Server, which has the repository under `pullRequest.toRef`.
    #[serde(rename = "pullRequest", alias = "toRef")]
    target: Option<Box<Self>>,
    #[serde(alias = "registry_package")]
    package: Option<Package>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Repository {
    /// A number on GitLab, and of any type elsewhere.
    id: Option<Box<RawValue>>,
    #[serde(alias = "web_url", alias = "remoteUrl")]
    html_url: Option<String>,
    #[serde(alias = "git_http_url")]
    clone_url: Option<String>,
    #[serde(alias = "sshUrl")]
    ssh_url: Option<String>,
    git_ssh_url: Option<String>,
    /// Bitbucket.
    links: Option<Links>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Links {
    html: Option<Link>,
    clone: Option<Vec<Link>>,
}

#[derive(Deserialize)]
struct Link {
    href: String,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Package {
    name: String,
    owner: Owner,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Owner {
    login: String,
}

/// Empty for an event that changes no source and no pull request, such as a ping or a comment.
pub(super) fn changed_repositories(
    provider: Provider,
    headers: &HeaderMap,
    body: &[u8],
) -> Result<(Vec<Address>, News), Refusal> {
    let event = |name| header(headers, name);
    let is_package = provider == Provider::GitHub && matches!(event("x-github-event"), "package" | "registry_package");
    let moves_refs = match provider {
        Provider::GitHub => matches!(event("x-github-event"), "push" | "create" | "delete" | "repository"),
        Provider::Gogs => matches!(event("x-gogs-event"), "push" | "create" | "delete" | "repository"),
        Provider::GitLab => matches!(event("x-gitlab-event"), "Push Hook" | "Tag Push Hook" | "System Hook"),
        Provider::BitbucketCloud => event("x-event-key") == "repo:push",
        Provider::BitbucketServer => matches!(event("x-event-key"), "repo:refs_changed" | "mirror:repo_synchronized"),
        Provider::AzureDevOps => true,
    };
    let is_of_a_pull_request = is_of_a_pull_request(provider, headers);
    if !moves_refs && !is_package && !is_of_a_pull_request {
        return Ok(Default::default());
    }
    let Payload { repository, project, resource, target, package } =
        serde_json::from_slice(&json_in(body)).map_err(|_| Refusal::Malformed)?;
    let project_id = project.as_ref().and_then(|project| project.id.as_ref()?.get().parse().ok());
    let addresses: Vec<Address> = match package.filter(|_| is_package) {
        Some(Package { name, owner }) => {
            Address::of_package(&format!("oci://ghcr.io/{}/{name}", owner.login)).into_iter().collect()
        }
        None => {
            let repositories = [
                repository,
                project,
                resource.and_then(|it| it.repository),
                target.and_then(|it| it.target?.repository),
            ];
            repositories
                .into_iter()
                .flatten()
                .flat_map(Repository::urls)
                .filter_map(|url| Address::of(&url))
                .take(MAX_ADDRESSES)
                .collect()
        }
    };
    // These two send every kind of event under one header.
    let may_name_none = provider == Provider::AzureDevOps || event("x-gitlab-event") == "System Hook";
    if addresses.is_empty() && !may_name_none {
        return Err(Refusal::Malformed);
    }
    let paths = addresses.iter().map(|address| address.path().to_owned()).collect();
    Ok((addresses, News { paths, project_id, is_of_a_pull_request }))
}

/// Comments and reviews change no parameter. Azure DevOps has no header for its events, so all count as pushes.
fn is_of_a_pull_request(provider: Provider, headers: &HeaderMap) -> bool {
    let event = |name| header(headers, name);
    match (provider, event("x-event-key").split_once(':').unwrap_or_default()) {
        (Provider::GitHub, _) => event("x-github-event") == "pull_request",
        (Provider::Gogs, _) => event("x-gogs-event") == "pull_request",
        (Provider::GitLab, _) => event("x-gitlab-event") == "Merge Request Hook",
        (Provider::BitbucketCloud, ("pullrequest", "created" | "updated" | "fulfilled" | "rejected"))
        | (
            Provider::BitbucketServer,
            ("pr", "opened" | "from_ref_updated" | "modified" | "merged" | "declined" | "deleted"),
        ) => true,
        _ => false,
    }
}

/// GitHub and Gitea send a form unless they are told to send JSON.
fn json_in(body: &[u8]) -> Cow<'_, [u8]> {
    if !body.starts_with(b"payload=") {
        return body.into();
    }
    url::form_urlencoded::parse(body).next().map(|(_, json)| json.into_owned().into_bytes()).unwrap_or_default().into()
}

impl Repository {
    fn urls(self) -> impl Iterator<Item = String> {
        let Links { html, clone } = self.links.unwrap_or_default();
        let links = html.into_iter().chain(clone.into_iter().flatten()).map(|link| link.href);
        [self.html_url, self.clone_url, self.ssh_url, self.git_ssh_url].into_iter().flatten().chain(links)
    }
}
