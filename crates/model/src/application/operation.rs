//! A sync: its request, its progress and its result.

use super::{NameValue, NamespaceMetadata, Retry, Source, singular_or_plural};
use crate::{GroupKind, ObjectKey, Time};

lossless_structs! {
    /// A request to sync.
    pub struct Operation {
        pub sync: Option<SyncOperation>,
        pub initiated_by: Option<Initiator>,
        pub retry: Option<Retry>,
        pub info: Option<Vec<NameValue>>,
    }

    /// Who asked for the sync.
    pub struct Initiator {
        pub username: Option<String>,
        pub automated: Option<bool>,
    }

    pub struct SyncOperation {
        /// The default is the source's `targetRevision`.
        pub revision: Option<String>,
        /// One revision for each of several sources.
        pub revisions: Option<Vec<String>>,
        /// Takes the place of the spec's source, as in a rollback.
        pub source: Option<Source>,
        pub sources: Option<Vec<Source>>,
        /// Delete the objects that are no longer declared.
        pub prune: Option<bool>,
        /// Change nothing, and report what would happen.
        pub dry_run: Option<bool>,
        /// Sync only these objects.
        pub resources: Option<Vec<SelectedResource>>,
        pub sync_options: Option<Vec<String>>,
        pub sync_strategy: Option<SyncStrategy>,
        /// Manifests to sync in place of the source's.
        pub manifests: Option<Vec<String>>,
        /// How many times in a row drift has been healed.
        #[serde(rename = "autoHealAttemptsCount")]
        pub self_heal_attempts: Option<i64>,
    }

    pub struct SelectedResource {
        pub group: Option<String>,
        pub kind: String,
        pub name: String,
        pub namespace: Option<String>,
    }

    pub struct SyncStrategy {
        /// Sync without hooks.
        pub apply: Option<StrategyOptions>,
        pub hook: Option<StrategyOptions>,
    }

    pub struct StrategyOptions {
        pub force: Option<bool>,
    }

    /// The sync under way, or the last one.
    pub struct OperationState {
        pub operation: Operation,
        /// Running, Terminating, Succeeded, Failed or Error. Writing Terminating ends the sync.
        pub phase: Phase,
        /// What the sync waits for, or how it ended.
        pub message: Option<String>,
        /// When the sync began.
        pub started_at: Option<Time>,
        /// While the phase is Running: when the attempt failed that is about to be retried.
        pub finished_at: Option<Time>,
        pub retry_count: Option<i64>,
        pub sync_result: Option<SyncResult>,
    }

    /// What the sync deployed, and what became of each object.
    pub struct SyncResult {
        /// Empty where there are several sources.
        pub revision: String,
        pub revisions: Vec<String>,
        pub source: Option<Source>,
        pub sources: Vec<Source>,
        pub resources: Vec<ResourceResult>,
        pub managed_namespace_metadata: Option<NamespaceMetadata>,
    }

    /// What a sync did to one object.
    pub struct ResourceResult {
        pub group: String,
        pub version: String,
        pub kind: String,
        pub namespace: String,
        pub name: String,
        pub status: Option<ResultCode>,
        pub message: Option<String>,
        pub hook_type: Option<String>,
        /// Set on plain objects too.
        pub hook_phase: Option<Phase>,
        pub sync_phase: Option<String>,
        pub images: Vec<String>,
    }
}

lossless_enums! {
    pub enum Phase {
        Running,
        Terminating,
        Succeeded,
        Failed,
        Error,
    }

    pub enum ResultCode {
        Synced,
        SyncFailed,
        Pruned,
        PruneSkipped,
    }
}

impl Phase {
    pub fn is_final(&self) -> bool {
        matches!(self, Self::Succeeded | Self::Failed | Self::Error)
    }
}

impl Operation {
    pub fn is_automated(&self) -> bool {
        self.initiated_by.as_ref().is_some_and(|initiator| initiator.automated == Some(true))
    }

    /// A rollout's syncs are automated too, but name the set's controller.
    pub fn is_from_a_rollout(&self) -> bool {
        let username = self.initiated_by.as_ref().and_then(|initiator| initiator.username.as_deref());
        self.is_automated() && username.is_some_and(|name| !name.is_empty())
    }

    pub fn info(&self, name: &str) -> Option<&str> {
        self.info.iter().flatten().find(|item| item.name == name).map(|item| item.value.as_str())
    }
}

impl SyncOperation {
    pub fn revisions(&self) -> &[String] {
        singular_or_plural(&self.revision, self.revisions.as_deref().unwrap_or_default())
    }

    pub fn sources(&self) -> &[Source] {
        singular_or_plural(&self.source, self.sources.as_deref().unwrap_or_default())
    }

    /// The objects that the sync is limited to. None means all.
    pub fn selection(&self) -> &[SelectedResource] {
        self.resources.as_deref().unwrap_or_default()
    }

    pub fn options(&self) -> &[String] {
        self.sync_options.as_deref().unwrap_or_default()
    }

    pub fn is_dry_run(&self) -> bool {
        self.dry_run == Some(true)
    }
}

impl SelectedResource {
    /// A selection without a namespace selects the name in every namespace.
    pub fn selects(&self, key: &ObjectKey) -> bool {
        self.name == key.name
            && key.kind.is(self.group.as_deref().unwrap_or_default(), &self.kind)
            && self.namespace.as_deref().is_none_or(|namespace| namespace.is_empty() || namespace == key.namespace)
    }
}

impl SyncResult {
    pub fn revisions(&self) -> &[String] {
        if self.revisions.is_empty() && !self.revision.is_empty() {
            std::slice::from_ref(&self.revision)
        } else {
            &self.revisions
        }
    }

    pub fn sources(&self) -> &[Source] {
        singular_or_plural(&self.source, &self.sources)
    }
}

impl ResourceResult {
    pub fn key(&self) -> ObjectKey {
        ObjectKey::new(GroupKind::new(&self.group, &self.kind), &self.namespace, &self.name)
    }
}
