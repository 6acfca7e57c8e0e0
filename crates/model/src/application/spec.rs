//! What the user asks of an Application.

use std::collections::BTreeMap;

use super::{NameValue, Source};
use crate::names::DEFAULT_PROJECT;

lossless_structs! {
    /// What to deploy, where, and under which rules.
    pub struct ApplicationSpec {
        /// The AppProject whose rules apply.
        pub project: String,
        pub source: Option<Source>,
        /// Several sources. Where there are any, `source` does not count.
        pub sources: Option<Vec<Source>>,
        /// Renders one branch into another, and syncs from that.
        pub source_hydrator: Option<crate::Unknown>,
        pub destination: Destination,
        pub sync_policy: Option<SyncPolicy>,
        pub ignore_differences: Option<Vec<IgnoredDifference>>,
        /// How many syncs `status.history` keeps. The default is 10.
        pub revision_history_limit: Option<i64>,
        /// Notes to show with the Application.
        pub info: Option<Vec<NameValue>>,
    }

    /// A cluster, by `server` or by `name`.
    pub struct Destination {
        /// The URL of the API server. `https://kubernetes.default.svc` is the cluster that Headway runs against.
        pub server: Option<String>,
        pub name: Option<String>,
        /// The namespace of the objects whose manifests name none.
        pub namespace: Option<String>,
    }

    /// When and how to sync.
    pub struct SyncPolicy {
        /// Sync without being asked.
        pub automated: Option<Automated>,
        /// Options such as `CreateNamespace=true`.
        pub sync_options: Option<Vec<String>>,
        pub retry: Option<Retry>,
        pub managed_namespace_metadata: Option<NamespaceMetadata>,
    }

    pub struct Automated {
        /// Only `false` turns automated sync off.
        pub enabled: Option<bool>,
        /// Delete the objects that are no longer declared.
        pub prune: Option<bool>,
        /// Undo changes made in the cluster.
        pub self_heal: Option<bool>,
        /// Prune even when nothing is declared.
        pub allow_empty: Option<bool>,
    }

    /// How a failed sync is repeated.
    pub struct Retry {
        /// The number of retries. A negative number means no limit.
        pub limit: Option<i64>,
        pub backoff: Option<Backoff>,
        /// Retry with the newest revision.
        pub refresh: Option<bool>,
    }

    /// The waits between retries.
    pub struct Backoff {
        /// The first wait, as a duration or in seconds.
        pub duration: Option<String>,
        /// Each wait is this many times the last.
        pub factor: Option<i64>,
        /// The longest wait.
        pub max_duration: Option<String>,
    }

    /// Put on the namespace that `CreateNamespace=true` makes.
    pub struct NamespaceMetadata {
        pub labels: Option<BTreeMap<String, String>>,
        pub annotations: Option<BTreeMap<String, String>>,
    }

    /// Fields whose differences do not make an object OutOfSync.
    pub struct IgnoredDifference {
        pub group: Option<String>,
        pub kind: String,
        pub name: Option<String>,
        pub namespace: Option<String>,
        pub json_pointers: Option<Vec<String>>,
        pub jq_path_expressions: Option<Vec<String>>,
        /// Ignore the fields that these managers own.
        pub managed_fields_managers: Option<Vec<String>>,
    }
}

impl ApplicationSpec {
    pub fn project(&self) -> &str {
        if self.project.is_empty() { DEFAULT_PROJECT } else { &self.project }
    }

    /// Even one item in `sources` switches the status to its plural fields.
    pub fn has_plural_sources(&self) -> bool {
        self.sources.as_ref().is_some_and(|sources| !sources.is_empty())
    }

    /// The sources in force, from either field.
    pub fn sources(&self) -> &[Source] {
        super::singular_or_plural(&self.source, self.sources.as_deref().unwrap_or_default())
    }

    /// The policy for automated syncs, if they are on.
    pub fn automated(&self) -> Option<&Automated> {
        self.sync_policy.as_ref()?.automated.as_ref().filter(|automated| automated.enabled != Some(false))
    }

    pub fn sync_options(&self) -> &[String] {
        self.sync_policy.as_ref().and_then(|policy| policy.sync_options.as_deref()).unwrap_or_default()
    }
}

impl Destination {
    pub fn server(&self) -> &str {
        self.server.as_deref().unwrap_or_default()
    }

    pub fn name(&self) -> &str {
        self.name.as_deref().unwrap_or_default()
    }

    pub fn namespace(&self) -> &str {
        self.namespace.as_deref().unwrap_or_default()
    }
}
