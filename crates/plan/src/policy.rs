//! What a project permits.

use std::sync::Arc;

use headway_model::application::{Source, SyncOperation};
use headway_model::project::{AppProject, KindPattern};
use headway_model::signatures::{Demand, Keyring, SignatureRules};
use headway_model::{Glob, InvalidGlob, ObjectKey, normalize_repo_url, redact_repo_url};

use crate::account::Account;
use crate::admission::RegisteredCluster;
use crate::namespaces::NamespaceList;
use crate::windows::Window;

/// A project's rules, compiled once for all its Applications.
#[derive(Debug)]
pub struct Policy {
    /// With all that it inherits.
    pub project: AppProject,
    /// Why the rules are incomplete, and nothing may go by them.
    pub(crate) flaw: Option<String>,
    pub(crate) windows: Vec<Window>,
    source_namespaces: NamespaceList,
    signatures: SignatureRules,
    repositories: Vec<Pattern>,
    destinations: Vec<DestinationRule>,
    cluster_kinds: KindRules,
    namespaced_kinds: KindRules,
}

type Compiled = Result<Glob, InvalidGlob>;

/// A glob that `!` may negate. One that is malformed matches nothing, negated or not, so it never permits.
#[derive(Debug)]
struct Pattern {
    glob: Compiled,
    negated: bool,
}

impl Pattern {
    fn new(text: &str, compile: impl Fn(&str) -> Compiled) -> Self {
        let denied = text.strip_prefix('!');
        Self { glob: compile(denied.unwrap_or(text)), negated: denied.is_some() }
    }

    fn matches(&self, text: &str) -> bool {
        self.glob.as_ref().is_ok_and(|glob| glob.matches(text) != self.negated)
    }

    /// For the scope of a veto, which a slip must not narrow.
    fn may_match(&self, text: &str) -> bool {
        self.glob.is_err() || self.matches(text)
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
    allowed: Option<Vec<[Compiled; 3]>>,
    denied: Vec<[Compiled; 3]>,
}

impl KindRules {
    fn new(allowed: Option<&[KindPattern]>, denied: Option<&[KindPattern]>) -> Self {
        let compile = |patterns: &[KindPattern]| {
            let globs = |pattern: &KindPattern| {
                let name = pattern.name.as_deref().filter(|name| !name.is_empty()).or(Some("*"));
                [pattern.group.as_deref(), pattern.kind.as_deref(), name]
                    .map(|text| Glob::new(text.unwrap_or_default()))
            };
            patterns.iter().map(globs).collect()
        };
        Self { allowed: allowed.map(compile), denied: compile(denied.unwrap_or_default()) }
    }

    fn permit(&self, key: &ObjectKey) -> bool {
        let lists = |patterns: &[[Compiled; 3]], if_malformed: bool| {
            patterns.iter().any(|globs| {
                let mut parts = globs.iter().zip([&key.kind.group, &key.kind.kind, &key.name]);
                parts.all(|(glob, part)| glob.as_ref().map_or(if_malformed, |glob| glob.matches(part)))
            })
        };
        self.allowed.as_deref().is_none_or(|allowed| lists(allowed, false)) && !lists(&self.denied, true)
    }

    fn globs(&self) -> impl Iterator<Item = &Compiled> {
        self.allowed.iter().flatten().chain(&self.denied).flatten()
    }
}

impl Policy {
    pub fn new(project: AppProject) -> Self {
        let spec = &project.spec;
        let repository = |text: &str| if text == "*" { Glob::new(text) } else { Glob::path(&normalize_repo_url(text)) };
        let place = |text: &str| Pattern::new(text, Glob::new);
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
            flaw: None,
            windows: spec.sync_windows.iter().flatten().map(Window::new).collect(),
            source_namespaces: NamespaceList::new(spec.source_namespaces.iter().flatten()),
            signatures: SignatureRules::of(spec),
            project,
        }
    }

    /// For a project some of whose rules cannot be had.
    pub fn incomplete(project: AppProject, flaw: String) -> Self {
        Self { flaw: Some(flaw), ..Self::new(project) }
    }

    /// Whether it was made from the same rules.
    pub fn is_of(&self, project: &Result<AppProject, String>) -> bool {
        self.flaw.as_ref() == project.as_ref().err() && project.iter().all(|it| it.spec == self.project.spec)
    }

    /// For an Application outside Headway's own namespace.
    pub fn check_source_namespace(&self, namespace: &str) -> Result<(), NotPermitted> {
        if self.source_namespaces.matches(namespace) {
            return Ok(());
        }
        let what = format!("an Application in the namespace '{namespace}'");
        Err(self.refusal(what, "sourceNamespaces", self.source_namespaces.flaws().next()))
    }

    /// What must be signed, each with the index of its source. Only Git sources can be.
    pub fn signature_demands(&self, sources: &[Source], keyring: &Keyring) -> Result<Vec<(usize, Demand)>, String> {
        let mut demands = Vec::new();
        for (index, source) in sources.iter().enumerate().filter(|(_, source)| source.is_git()) {
            let demand = self.signatures.demand(source.repo_url.trim(), keyring);
            let demand = demand.map_err(|cause| format!("in the project {}, {cause}", self.project.name()))?;
            demands.extend(demand.map(|demand| (index, demand)));
        }
        Ok(demands)
    }

    pub fn requires_signatures(&self, sources: &[Source]) -> bool {
        !self.signature_demands(sources, &Keyring::default()).is_ok_and(|demands| demands.is_empty())
    }

    /// `flaw` names a malformed pattern that may be to blame.
    fn refusal(&self, what: String, field: &'static str, flaw: Option<impl std::fmt::Display>) -> NotPermitted {
        let hint = flaw.map(|flaw| format!(", where {flaw}")).unwrap_or_default();
        let project = self.project.name();
        NotPermitted(format!("{what} is not permitted in project '{project}'; see the project's {field}{hint}"))
    }

    pub fn permits_repository(&self, url: &str) -> bool {
        let normal = normalize_repo_url(url);
        self.repositories.iter().any(|pattern| pattern.matches(&normal))
            && !self.repositories.iter().any(|pattern| pattern.vetoes(&normal))
    }
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct NotPermitted(String);

/// Where an Application deploys, and under whose rules.
#[derive(Clone, Debug)]
pub struct Placement {
    pub cluster: RegisteredCluster,
    pub policy: Arc<Policy>,
    pub account: Account,
}

impl Placement {
    pub fn check_repository(&self, url: &str) -> Result<(), NotPermitted> {
        if self.policy.permits_repository(url) {
            return Ok(());
        }
        let globs = self.policy.repositories.iter().map(|pattern| &pattern.glob);
        Err(self.refusal(format!("application repo {}", redact_repo_url(url)), "sourceRepos", globs))
    }

    pub fn check_namespace(&self, namespace: &str) -> Result<(), NotPermitted> {
        let RegisteredCluster { server, name, project, .. } = &self.cluster;
        let is_cluster = |rule: &DestinationRule, test: fn(&Pattern, &str) -> bool| {
            test(&rule.server, server) || (!name.is_empty() && test(&rule.name, name))
        };
        let allows = |rule: &DestinationRule| is_cluster(rule, Pattern::matches) && rule.namespace.matches(namespace);
        let vetoes = |rule: &DestinationRule| {
            rule.name.vetoes(name)
                || (rule.server.vetoes(server) && rule.namespace.may_match(namespace))
                || (rule.namespace.vetoes(namespace) && is_cluster(rule, Pattern::may_match))
        };
        let (rules, is_own) = (&self.policy.destinations, project == self.policy.project.name());
        let what = || format!("the namespace '{namespace}' of {server}");
        if !(is_own || rules.iter().any(allows)) || rules.iter().any(vetoes) {
            let patterns = rules.iter().flat_map(|rule| [&rule.server, &rule.name, &rule.namespace]);
            return Err(self.refusal(what(), "destinations", patterns.map(|pattern| &pattern.glob)));
        }
        if !is_own && self.policy.project.spec.permit_only_project_scoped_clusters == Some(true) {
            return Err(self.refusal(what(), "permitOnlyProjectScopedClusters", []));
        }
        Ok(())
    }

    pub fn check_object(&self, key: &ObjectKey) -> Result<(), NotPermitted> {
        if let Some(refusal) = crate::clusters::outside_limits(&self.cluster, key) {
            return Err(NotPermitted(refusal));
        }
        let (rules, field) = match key.namespace.is_empty() {
            true => (&self.policy.cluster_kinds, "lists of cluster resources"),
            false => (&self.policy.namespaced_kinds, "lists of namespace resources"),
        };
        if !rules.permit(key) {
            return Err(self.refusal(key.to_string(), field, rules.globs()));
        }
        if key.namespace.is_empty() { Ok(()) } else { self.check_namespace(&key.namespace) }
    }

    /// Why the project lets this sync write nothing at all. `sources` are those of the spec.
    pub fn sync_refusals(&self, sources: &[Source], sync: &SyncOperation) -> Vec<String> {
        let mut refusals: Vec<String> = self.account.user().err().map(str::to_owned).into_iter().collect();
        if sync.manifests.iter().flatten().next().is_some() && self.policy.requires_signatures(sources) {
            let project = self.policy.project.name();
            refusals
                .push(format!("the project {project} requires signed commits, so local manifests cannot be synced"));
        }
        refusals
    }

    fn refusal<'a>(
        &self,
        what: String,
        field: &'static str,
        globs: impl IntoIterator<Item = &'a Compiled>,
    ) -> NotPermitted {
        self.policy.refusal(what, field, globs.into_iter().find_map(|glob| glob.as_ref().err()))
    }
}
