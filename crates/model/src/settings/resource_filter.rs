//! The kinds that Headway leaves alone: `resource.exclusions` and `resource.inclusions`.

use serde::Deserialize;

use crate::{Glob, GroupKind, InvalidGlob};

/// As `argocd-cm` spells a rule. An empty list matches everything.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct WrittenRule {
    api_groups: Option<Vec<String>>,
    kinds: Option<Vec<String>>,
    clusters: Option<Vec<String>>,
}

#[derive(Clone, Debug)]
pub(super) struct Rule {
    groups: Vec<Glob>,
    kinds: Vec<String>,
    clusters: Vec<Glob>,
}

impl Rule {
    pub(super) fn parse_list(text: &str) -> Result<Vec<Self>, String> {
        let written: Option<Vec<WrittenRule>> = crate::yaml::from_str(text).map_err(|error| error.to_string())?;
        written.into_iter().flatten().map(|rule| Self::compile(rule).map_err(|error| error.to_string())).collect()
    }

    fn compile(rule: WrittenRule) -> Result<Self, InvalidGlob> {
        let globs = |patterns: Option<Vec<String>>| -> Result<Vec<Glob>, InvalidGlob> {
            patterns.iter().flatten().map(|pattern| Glob::new(pattern)).collect()
        };
        Ok(Self {
            groups: globs(rule.api_groups)?,
            kinds: rule.kinds.unwrap_or_default(),
            clusters: globs(rule.clusters)?,
        })
    }

    fn covers_cluster(&self, server: &str) -> bool {
        self.clusters.is_empty() || self.clusters.iter().any(|glob| glob.matches(server))
    }

    fn covers(&self, kind: &GroupKind, server: &str) -> bool {
        self.covers_cluster(server)
            && (self.groups.is_empty() || self.groups.iter().any(|glob| glob.matches(&kind.group)))
            && (self.kinds.is_empty() || self.kinds.iter().any(|name| name == "*" || *name == kind.kind))
    }
}

#[derive(Clone, Debug, Default)]
pub struct ResourceFilter {
    pub(super) exclusions: Vec<Rule>,
    pub(super) inclusions: Vec<Rule>,
}

impl ResourceFilter {
    pub fn excludes(&self, kind: &GroupKind, server: &str) -> bool {
        let always = matches!(kind.group.as_str(), "events.k8s.io" | "metrics.k8s.io")
            || kind.is("", "Event")
            || kind.is("coordination.k8s.io", "Lease");
        let covered_by = |rules: &[Rule]| rules.iter().any(|rule| rule.covers(kind, server));
        let has_inclusions = self.inclusions.iter().any(|rule| rule.covers_cluster(server));
        always || covered_by(&self.exclusions) || (has_inclusions && !covered_by(&self.inclusions))
    }
}
