//! What a project permits.

use std::sync::Arc;

use headway_model::project::{AppProject, KindPattern};
use headway_model::{Glob, ObjectKey, normalize_repo_url, redact_repo_url};

use crate::admission::RegisteredCluster;

/// A project's rules, compiled once for all its Applications.
#[derive(Debug)]
pub struct Policy {
    pub project: AppProject,
    repositories: Vec<Pattern>,
    destinations: Vec<DestinationRule>,
    cluster_kinds: KindRules,
    namespaced_kinds: KindRules,
}

/// A glob that `!` may negate. One that is malformed matches nothing, negated or not, so it never permits.
#[derive(Debug)]
struct Pattern {
    glob: Option<Glob>,
    negated: bool,
}

impl Pattern {
    fn new(text: &str, compile: impl Fn(&str) -> Option<Glob>) -> Self {
        let denied = text.strip_prefix('!');
        Self { glob: compile(denied.unwrap_or(text)), negated: denied.is_some() }
    }

    fn matches(&self, text: &str) -> bool {
        self.glob.as_ref().is_some_and(|glob| glob.matches(text) != self.negated)
    }

    fn vetoes(&self, text: &str) -> bool {
        self.negated && !self.matches(text)
    }
}

#[derive(Debug)]
struct DestinationRule {
    server: Pattern,
    name: Pattern,
    namespace: Pattern,
}

#[derive(Debug)]
struct KindRules {
    /// None allows every kind.
    allowed: Option<Vec<[Option<Glob>; 3]>>,
    denied: Vec<[Option<Glob>; 3]>,
}

impl KindRules {
    fn new(allowed: Option<&[KindPattern]>, denied: Option<&[KindPattern]>) -> Self {
        let compile = |patterns: &[KindPattern]| {
            let globs = |pattern: &KindPattern| {
                let name = pattern.name.as_deref().filter(|name| !name.is_empty()).or(Some("*"));
                [pattern.group.as_deref(), pattern.kind.as_deref(), name]
                    .map(|text| Glob::new(text.unwrap_or_default()).ok())
            };
            patterns.iter().map(globs).collect()
        };
        Self { allowed: allowed.map(compile), denied: compile(denied.unwrap_or_default()) }
    }

    fn permit(&self, key: &ObjectKey) -> bool {
        let lists = |patterns: &[[Option<Glob>; 3]], if_malformed: bool| {
            patterns.iter().any(|globs| {
                let mut parts = globs.iter().zip([&key.kind.group, &key.kind.kind, &key.name]);
                parts.all(|(glob, part)| glob.as_ref().map_or(if_malformed, |glob| glob.matches(part)))
            })
        };
        self.allowed.as_deref().is_none_or(|allowed| lists(allowed, false)) && !lists(&self.denied, true)
    }
}

impl Policy {
    pub fn new(project: AppProject) -> Self {
        let spec = &project.spec;
        let repository =
            |text: &str| if text == "*" { Glob::new(text) } else { Glob::path(&normalize_repo_url(text)) }.ok();
        let place = |text: &str| Pattern::new(text, |text| Glob::new(text).ok());
        let destinations = spec.destinations.iter().flatten().map(|rule| DestinationRule {
            server: place(rule.server()),
            name: place(rule.name()),
            namespace: place(rule.namespace()),
        });
        Self {
            repositories: spec.source_repos.iter().flatten().map(|text| Pattern::new(text, repository)).collect(),
            destinations: destinations.collect(),
            cluster_kinds: KindRules::new(
                Some(spec.cluster_resource_whitelist.as_deref().unwrap_or_default()),
                spec.cluster_resource_blacklist.as_deref(),
            ),
            namespaced_kinds: KindRules::new(
                spec.namespace_resource_whitelist.as_deref(),
                spec.namespace_resource_blacklist.as_deref(),
            ),
            project,
        }
    }

    pub fn permits_repository(&self, url: &str) -> bool {
        let normal = normalize_repo_url(url);
        self.repositories.iter().any(|pattern| pattern.matches(&normal))
            && !self.repositories.iter().any(|pattern| pattern.vetoes(&normal))
    }
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{what} is not permitted in project '{project}'; see the project's {field}")]
pub struct NotPermitted {
    what: String,
    project: String,
    field: &'static str,
}

/// Where an Application deploys, and under whose rules.
#[derive(Clone, Debug)]
pub struct Placement {
    pub cluster: RegisteredCluster,
    pub policy: Arc<Policy>,
}

impl Placement {
    pub fn check_repository(&self, url: &str) -> Result<(), NotPermitted> {
        let permitted = self.policy.permits_repository(url);
        self.verdict(permitted, "sourceRepos", || format!("application repo {}", redact_repo_url(url)))
    }

    pub fn check_namespace(&self, namespace: &str) -> Result<(), NotPermitted> {
        let RegisteredCluster { server, name, project, .. } = &self.cluster;
        let is_cluster =
            |rule: &DestinationRule| rule.server.matches(server) || (!name.is_empty() && rule.name.matches(name));
        let allows = |rule: &DestinationRule| is_cluster(rule) && rule.namespace.matches(namespace);
        let vetoes = |rule: &DestinationRule| {
            let vetoes_cluster = rule.server.vetoes(server) || rule.name.vetoes(name);
            (vetoes_cluster && rule.namespace.matches(namespace))
                || (is_cluster(rule) && rule.namespace.vetoes(namespace))
        };
        let rules = &self.policy.destinations;
        let what = || format!("the namespace '{namespace}' of {server}");
        self.verdict(rules.iter().any(allows) && !rules.iter().any(vetoes), "destinations", what)?;
        let only_own = self.policy.project.spec.permit_only_project_scoped_clusters == Some(true);
        self.verdict(!only_own || project == self.policy.project.name(), "permitOnlyProjectScopedClusters", what)
    }

    pub fn check_object(&self, key: &ObjectKey) -> Result<(), NotPermitted> {
        if key.namespace.is_empty() {
            return self
                .verdict(self.policy.cluster_kinds.permit(key), "lists of cluster resources", || key.to_string());
        }
        self.verdict(self.policy.namespaced_kinds.permit(key), "lists of namespace resources", || key.to_string())?;
        self.check_namespace(&key.namespace)
    }

    fn verdict(&self, permitted: bool, field: &'static str, what: impl Fn() -> String) -> Result<(), NotPermitted> {
        if permitted {
            Ok(())
        } else {
            Err(NotPermitted { what: what(), project: self.policy.project.name().to_owned(), field })
        }
    }
}
