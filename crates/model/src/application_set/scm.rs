//! The generator that lists the repositories of a Git hosting provider.

use std::collections::BTreeMap;

use super::{BasicAuth, BearerToken, CertificateKey, SecretKey, TemplateOverride};

lossless_structs! {
    /// Gives each repository of an organization, or each of their branches.
    pub struct ScmProviderGenerator {
        pub github: Option<GithubRepositories>,
        pub gitlab: Option<GitlabRepositories>,
        pub gitea: Option<GiteaRepositories>,
        pub bitbucket: Option<BitbucketRepositories>,
        pub bitbucket_server: Option<BitbucketServerRepositories>,
        pub azure_dev_ops: Option<AzureRepositories>,
        pub aws_code_commit: Option<CodeCommitRepositories>,
        /// A repository must pass one of these.
        pub filters: Option<Vec<RepositoryFilter>>,
        /// `ssh` or `https`, for the `url` parameter.
        pub clone_protocol: Option<String>,
        /// How often to look again.
        pub requeue_after_seconds: Option<i64>,
        /// More parameters, under `values`.
        pub values: Option<BTreeMap<String, String>>,
        pub template: Option<TemplateOverride>,
    }

    /// Passes what meets all of its conditions. Those that end in `Match` are regular expressions.
    pub struct RepositoryFilter {
        pub repository_match: Option<String>,
        pub branch_match: Option<String>,
        pub label_match: Option<String>,
        pub paths_exist: Option<Vec<String>>,
        pub paths_do_not_exist: Option<Vec<String>>,
    }

    pub struct GithubRepositories {
        pub organization: String,
        pub api: Option<String>,
        pub token_ref: Option<SecretKey>,
        /// A Secret with the credentials of a GitHub App.
        pub app_secret_name: Option<String>,
        pub all_branches: Option<bool>,
        pub exclude_archived_repos: Option<bool>,
    }

    pub struct GitlabRepositories {
        /// An id or a full path.
        pub group: String,
        pub api: Option<String>,
        pub token_ref: Option<SecretKey>,
        pub ca_ref: Option<CertificateKey>,
        pub insecure: Option<bool>,
        pub all_branches: Option<bool>,
        pub include_subgroups: Option<bool>,
        pub include_shared_projects: Option<bool>,
        pub include_archived_repos: Option<bool>,
        pub topic: Option<String>,
    }

    pub struct GiteaRepositories {
        pub owner: String,
        pub api: String,
        pub token_ref: Option<SecretKey>,
        pub insecure: Option<bool>,
        pub all_branches: Option<bool>,
        pub exclude_archived_repos: Option<bool>,
    }

    pub struct BitbucketRepositories {
        /// The workspace.
        pub owner: String,
        pub user: String,
        pub app_password_ref: SecretKey,
        pub all_branches: Option<bool>,
    }

    pub struct BitbucketServerRepositories {
        pub project: String,
        pub api: String,
        pub basic_auth: Option<BasicAuth>,
        pub bearer_token: Option<BearerToken>,
        pub ca_ref: Option<CertificateKey>,
        pub insecure: Option<bool>,
        pub all_branches: Option<bool>,
    }

    pub struct AzureRepositories {
        pub organization: String,
        pub team_project: String,
        pub api: Option<String>,
        pub access_token_ref: SecretKey,
        pub all_branches: Option<bool>,
    }

    pub struct CodeCommitRepositories {
        pub region: Option<String>,
        /// The IAM role to assume.
        pub role: Option<String>,
        pub tag_filters: Option<Vec<TagFilter>>,
        pub all_branches: Option<bool>,
    }

    pub struct TagFilter {
        pub key: String,
        pub value: Option<String>,
    }
}
