//! The SCM provider generator.

use futures::{StreamExt as _, TryStreamExt as _, stream};
use headway_gotemplate::normalize;
use headway_model::application_set::{RepositoryFilter, ScmProviderGenerator};
use serde_json::Value;

use super::connect::Connector;
use super::services::{azure, bitbucket_cloud, bitbucket_server, gitea, github, gitlab};
use super::{HostedError, MAX_ITEMS, Parameters, Pattern, Result, shortened, texts};

pub(super) struct Repository {
    pub organization: String,
    pub name: String,
    /// A number or a text.
    pub id: Value,
    /// What the API's paths call it.
    pub handle: String,
    pub ssh_url: Option<String>,
    pub https_url: Option<String>,
    /// None if it is empty, or if the list does not say.
    pub default_branch: Option<String>,
    pub labels: Vec<String>,
}

pub(super) struct Branch {
    pub name: String,
    pub sha: String,
}

/// The repositories of one organization, group or project.
pub(super) trait Organization: Sync {
    /// How many repositories are looked into at once.
    const AT_ONCE: usize = 4;

    fn repositories(&self) -> impl Future<Output = Result<Vec<Repository>>> + Send;

    /// None if the repository is empty.
    fn default_branch(&self, repository: &Repository) -> impl Future<Output = Result<Option<Branch>>> + Send;

    fn branches(&self, repository: &Repository) -> impl Future<Output = Result<Vec<Branch>>> + Send;

    /// Whether a commit has a file or a folder.
    fn has_path(&self, repository: &Repository, sha: &str, path: &str) -> impl Future<Output = Result<bool>> + Send;

    /// For a service whose list does not hold them.
    fn labels(&self, repository: &Repository) -> impl Future<Output = Result<Vec<String>>> + Send {
        async { Ok(repository.labels.clone()) }
    }
}

pub(super) async fn generate(generator: &ScmProviderGenerator, connector: Connector<'_>) -> Result<Vec<Parameters>> {
    let search = Search::new(generator, connector.caller.go_template)?;
    if let Some(spec) = &generator.github {
        search.run(&github::Repositories::open(connector, spec).await?, spec.all_branches).await
    } else if let Some(spec) = &generator.gitlab {
        search.run(&gitlab::Repositories::open(connector, spec).await?, spec.all_branches).await
    } else if let Some(spec) = &generator.gitea {
        search.run(&gitea::Repositories::open(connector, spec).await?, spec.all_branches).await
    } else if let Some(spec) = &generator.bitbucket_server {
        search.run(&bitbucket_server::Repositories::open(connector, spec).await?, spec.all_branches).await
    } else if let Some(spec) = &generator.azure_dev_ops {
        search.run(&azure::Repositories::open(connector, spec).await?, spec.all_branches).await
    } else if let Some(spec) = &generator.bitbucket {
        search.run(&bitbucket_cloud::Repositories::open(connector, spec).await?, spec.all_branches).await
    } else if generator.aws_code_commit.is_some() {
        Err(HostedError::new("awsCodeCommit is not supported; name the repositories in a list or a plugin generator"))
    } else {
        Err(HostedError::new(
            "the generator names no service; set github, gitlab, gitea, bitbucket, bitbucketServer or azureDevOps",
        ))
    }
}

/// As in Argo CD, the filters fall in two groups, and one of each group that has any must pass.
struct Search<'a> {
    on_repositories: Vec<Filter<'a>>,
    /// Those that mention a branch or a path.
    on_branches: Vec<Filter<'a>>,
    wants_https: bool,
    go_template: bool,
}

struct Filter<'a> {
    repository: Pattern,
    label: Pattern,
    branch: Pattern,
    /// With whether each must exist.
    paths: Vec<(&'a str, bool)>,
}

impl<'a> Filter<'a> {
    fn new(spec: &'a RepositoryFilter) -> Result<Self> {
        let paths = |paths: &'a Option<Vec<String>>, must_exist| {
            paths.iter().flatten().map(move |path| (path.trim_matches('/'), must_exist))
        };
        Ok(Self {
            repository: Pattern::new("repositoryMatch", spec.repository_match.as_deref())?,
            label: Pattern::new("labelMatch", spec.label_match.as_deref())?,
            branch: Pattern::new("branchMatch", spec.branch_match.as_deref())?,
            paths: paths(&spec.paths_exist, true).chain(paths(&spec.paths_do_not_exist, false)).collect(),
        })
    }

    fn admits(&self, repository: &Repository) -> bool {
        self.repository.passes(&repository.name) && self.label.passes_any(&repository.labels)
    }

    async fn passes(&self, host: &impl Organization, repository: &Repository, branch: &Branch) -> Result<bool> {
        if !self.admits(repository) || !self.branch.passes(&branch.name) {
            return Ok(false);
        }
        for &(path, must_exist) in &self.paths {
            if (path.is_empty() || host.has_path(repository, &branch.sha, path).await?) != must_exist {
                return Ok(false);
            }
        }
        Ok(true)
    }
}

impl<'a> Search<'a> {
    fn new(generator: &'a ScmProviderGenerator, go_template: bool) -> Result<Self> {
        let wants_https = match generator.clone_protocol.as_deref().unwrap_or_default() {
            "" | "ssh" => false,
            "https" => true,
            other => return Err(HostedError::new(format!("the cloneProtocol {other:?} is unknown; use ssh or https"))),
        };
        let mut search = Self { on_repositories: Vec::new(), on_branches: Vec::new(), wants_https, go_template };
        for spec in generator.filters.iter().flatten() {
            if spec.branch_match.is_some() || spec.paths_exist.is_some() || spec.paths_do_not_exist.is_some() {
                search.on_branches.push(Filter::new(spec)?);
            } else if spec.repository_match.is_some() || spec.label_match.is_some() {
                search.on_repositories.push(Filter::new(spec)?);
            }
        }
        Ok(search)
    }

    async fn run<H: Organization>(&self, host: &H, all_branches: Option<bool>) -> Result<Vec<Parameters>> {
        let repositories = host.repositories().await?.into_iter();
        let visits = repositories.map(|repository| self.visit(host, repository, all_branches == Some(true)));
        let mut visits = stream::iter(visits).buffered(H::AT_ONCE).boxed();
        let mut all = Vec::new();
        while let Some(found) = visits.try_next().await? {
            all.extend(found);
            if all.len() > MAX_ITEMS {
                return Err(HostedError::new(format!("the generator finds over {MAX_ITEMS} branches; add filters")));
            }
        }
        Ok(all)
    }

    async fn visit(&self, host: &impl Organization, mut repository: Repository, all: bool) -> Result<Vec<Parameters>> {
        if !self.may_pass(|filter| filter.repository.passes(&repository.name)) {
            return Ok(Vec::new());
        }
        repository.labels = host.labels(&repository).await?;
        if !self.may_pass(|filter| filter.admits(&repository)) {
            return Ok(Vec::new());
        }
        let branches = if all {
            host.branches(&repository).await?
        } else {
            Vec::from_iter(host.default_branch(&repository).await?)
        };
        let mut found = Vec::new();
        for branch in branches {
            let mut passes = self.on_branches.is_empty();
            for filter in &self.on_branches {
                passes = passes || filter.passes(host, &repository, &branch).await?;
            }
            if passes {
                found.push(self.parameters(&repository, branch)?);
            }
        }
        Ok(found)
    }

    /// Spares the requests for a repository that no branch could save.
    fn may_pass(&self, test: impl Fn(&Filter<'_>) -> bool) -> bool {
        [&self.on_repositories, &self.on_branches].into_iter().all(|group| group.is_empty() || group.iter().any(&test))
    }

    fn parameters(&self, repository: &Repository, Branch { name, sha }: Branch) -> Result<Parameters> {
        let url = if self.wants_https { &repository.https_url } else { &repository.ssh_url };
        let url = url.clone().filter(|url| !url.is_empty()).ok_or_else(|| {
            let name = &repository.name;
            HostedError::new(format!("the repository {name:?} has no URL for the cloneProtocol; choose the other one"))
        })?;
        let mut parameters = texts([
            ("organization", repository.organization.clone()),
            ("repository", repository.name.clone()),
            ("url", url),
            ("labels", repository.labels.join(",")),
            ("branchNormalized", normalize(&name)),
            ("branch", name),
            ("short_sha", shortened(&sha, 8)),
            ("short_sha_7", shortened(&sha, 7)),
            ("sha", sha),
        ]);
        let id = match &repository.id {
            Value::Number(number) if !self.go_template => number.to_string().into(),
            id => id.clone(),
        };
        parameters.insert("repository_id".to_owned(), id);
        Ok(parameters)
    }
}
