//! The pull request generator.

use headway_gotemplate::slug;
use headway_model::application_set::{PullRequestFilter, PullRequestGenerator};

use super::connect::Connector;
use super::error::if_found;
use super::services::{azure, bitbucket_cloud, bitbucket_server, gitea, github, gitlab};
use super::{HostedError, Parameters, Pattern, Result, shortened, texts};

/// Leaves room for a prefix in a DNS label.
const SLUG_LENGTH: usize = 50;

pub(super) struct PullRequest {
    pub number: u64,
    pub title: String,
    pub author: String,
    pub branch: String,
    pub target_branch: String,
    pub head_sha: String,
    pub labels: Vec<String>,
}

struct Filter {
    branch: Pattern,
    target_branch: Pattern,
    title: Pattern,
}

pub(super) async fn generate(generator: &PullRequestGenerator, connector: Connector<'_>) -> Result<Vec<Parameters>> {
    let filters: Vec<_> = generator.filters.iter().flatten().map(Filter::new).collect::<Result<_>>()?;
    let listed = list(generator, connector).await;
    let may_be_missing = generator.continue_on_repo_not_found_error == Some(true);
    let mut pulls = if may_be_missing { if_found(listed)?.unwrap_or_default() } else { listed? };
    pulls.retain(|pull| filters.is_empty() || filters.iter().any(|filter| filter.passes(pull)));
    Ok(pulls.into_iter().map(|pull| pull.parameters(connector.caller.go_template)).collect())
}

async fn list(generator: &PullRequestGenerator, connector: Connector<'_>) -> Result<Vec<PullRequest>> {
    if let Some(spec) = &generator.github {
        Ok(with_labels(github::pull_requests(connector, spec).await?, spec.labels.as_deref()))
    } else if let Some(spec) = &generator.gitlab {
        gitlab::pull_requests(connector, spec).await
    } else if let Some(spec) = &generator.gitea {
        Ok(with_labels(gitea::pull_requests(connector, spec).await?, spec.labels.as_deref()))
    } else if let Some(spec) = &generator.bitbucket_server {
        bitbucket_server::pull_requests(connector, spec).await
    } else if let Some(spec) = &generator.bitbucket {
        bitbucket_cloud::pull_requests(connector, spec).await
    } else if let Some(spec) = &generator.azure_dev_ops {
        Ok(with_labels(azure::pull_requests(connector, spec).await?, spec.labels.as_deref()))
    } else {
        Err(HostedError::new(
            "the generator names no service; set github, gitlab, gitea, bitbucket, bitbucketServer or azuredevops",
        ))
    }
}

fn with_labels(mut pulls: Vec<PullRequest>, labels: Option<&[String]>) -> Vec<PullRequest> {
    pulls.retain(|pull| labels.unwrap_or_default().iter().all(|label| pull.labels.contains(label)));
    pulls
}

impl Filter {
    fn new(spec: &PullRequestFilter) -> Result<Self> {
        Ok(Self {
            branch: Pattern::new("branchMatch", spec.branch_match.as_deref())?,
            target_branch: Pattern::new("targetBranchMatch", spec.target_branch_match.as_deref())?,
            title: Pattern::new("titleMatch", spec.title_match.as_deref())?,
        })
    }

    fn passes(&self, pull: &PullRequest) -> bool {
        self.branch.passes(&pull.branch)
            && self.target_branch.passes(&pull.target_branch)
            && self.title.passes(&pull.title)
    }
}

impl PullRequest {
    fn parameters(self, go_template: bool) -> Parameters {
        let mut parameters = texts([
            ("number", self.number.to_string()),
            ("title", self.title),
            ("author", self.author),
            ("branch_slug", slug(&self.branch, SLUG_LENGTH, true)),
            ("branch", self.branch),
            ("target_branch_slug", slug(&self.target_branch, SLUG_LENGTH, true)),
            ("target_branch", self.target_branch),
            ("head_short_sha", shortened(&self.head_sha, 8)),
            ("head_short_sha_7", shortened(&self.head_sha, 7)),
            ("head_sha", self.head_sha),
        ]);
        if go_template {
            parameters.insert("labels".to_owned(), self.labels.into());
        }
        parameters
    }
}
