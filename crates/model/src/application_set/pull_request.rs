//! The generator that lists the pull requests of a repository.

use std::collections::BTreeMap;

use super::{BasicAuth, BearerToken, CertificateKey, SecretKey, TemplateOverride};

lossless_structs! {
    /// Gives each open pull request of a repository.
    pub struct PullRequestGenerator {
        pub github: Option<GithubPullRequests>,
        pub gitlab: Option<GitlabPullRequests>,
        pub gitea: Option<GiteaPullRequests>,
        pub bitbucket: Option<BitbucketPullRequests>,
        pub bitbucket_server: Option<BitbucketServerPullRequests>,
        #[serde(rename = "azuredevops")]
        pub azure_dev_ops: Option<AzurePullRequests>,
        /// A pull request must pass one of these.
        pub filters: Option<Vec<PullRequestFilter>>,
        /// Take a repository that is not found for one with no pull requests.
        pub continue_on_repo_not_found_error: Option<bool>,
        /// How often to look again.
        pub requeue_after_seconds: Option<i64>,
        /// More parameters, under `values`.
        pub values: Option<BTreeMap<String, String>>,
        pub template: Option<TemplateOverride>,
    }

    /// Passes what matches all of its regular expressions.
    pub struct PullRequestFilter {
        pub branch_match: Option<String>,
        pub target_branch_match: Option<String>,
        pub title_match: Option<String>,
    }

    pub struct GithubPullRequests {
        pub owner: String,
        pub repo: String,
        pub api: Option<String>,
        pub token_ref: Option<SecretKey>,
        /// A Secret with the credentials of a GitHub App.
        pub app_secret_name: Option<String>,
        pub labels: Option<Vec<String>>,
    }

    pub struct GitlabPullRequests {
        /// An id or a full path.
        pub project: String,
        pub api: Option<String>,
        pub token_ref: Option<SecretKey>,
        pub ca_ref: Option<CertificateKey>,
        pub insecure: Option<bool>,
        pub labels: Option<Vec<String>>,
        /// Such as `opened` or `merged`.
        pub pull_request_state: Option<String>,
    }

    pub struct GiteaPullRequests {
        pub owner: String,
        pub repo: String,
        pub api: String,
        pub token_ref: Option<SecretKey>,
        pub insecure: Option<bool>,
        pub labels: Option<Vec<String>>,
    }

    pub struct BitbucketPullRequests {
        /// The workspace.
        pub owner: String,
        pub repo: String,
        pub api: Option<String>,
        pub basic_auth: Option<BasicAuth>,
        pub bearer_token: Option<BearerToken>,
    }

    pub struct BitbucketServerPullRequests {
        pub project: String,
        pub repo: String,
        pub api: String,
        pub basic_auth: Option<BasicAuth>,
        pub bearer_token: Option<BearerToken>,
        pub ca_ref: Option<CertificateKey>,
        pub insecure: Option<bool>,
    }

    pub struct AzurePullRequests {
        pub organization: String,
        pub project: String,
        pub repo: String,
        pub api: Option<String>,
        pub token_ref: Option<SecretKey>,
        pub labels: Option<Vec<String>>,
    }
}
