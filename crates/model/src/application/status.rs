//! What the controller reports about an Application.

use super::{Destination, IgnoredDifference, Initiator, OperationState, Source, SourceType, singular_or_plural};
use crate::{GroupKind, ObjectKey, ObjectType, Time};

lossless_structs! {
    /// What the controller last saw and did.
    pub struct ApplicationStatus {
        pub sync: Option<SyncStatus>,
        pub health: Option<HealthStatus>,
        /// Every object that is declared or left over.
        pub resources: Vec<ResourceStatus>,
        /// What is wrong, and what to do about it.
        pub conditions: Vec<Condition>,
        pub operation_state: Option<OperationState>,
        /// The successful syncs of the whole Application, newest last.
        pub history: Vec<HistoryEntry>,
        /// When the status last changed or a refresh was answered.
        pub reconciled_at: Option<Time>,
        pub source_type: Option<SourceType>,
        pub source_types: Vec<SourceType>,
        pub summary: Option<Summary>,
        pub controller_namespace: Option<String>,
        pub resource_health_source: Option<String>,
    }

    /// Whether the cluster matches the sources.
    pub struct SyncStatus {
        /// Synced, OutOfSync or Unknown.
        pub status: SyncCode,
        /// The revision last compared, which need not be the one deployed.
        pub revision: Option<String>,
        pub revisions: Vec<String>,
        pub compared_to: Option<ComparedTo>,
    }

    /// The parts of the spec that the comparison used.
    pub struct ComparedTo {
        pub source: Option<Source>,
        pub sources: Vec<Source>,
        pub destination: Destination,
        pub ignore_differences: Vec<IgnoredDifference>,
    }

    /// Whether what is deployed works.
    pub struct HealthStatus {
        /// Healthy, Suspended, Progressing, Missing, Degraded or Unknown.
        pub status: Option<HealthCode>,
        pub message: Option<String>,
        /// When this last changed.
        pub last_transition_time: Option<Time>,
    }

    pub struct ResourceStatus {
        pub group: Option<String>,
        pub version: Option<String>,
        pub kind: Option<String>,
        pub namespace: Option<String>,
        pub name: Option<String>,
        pub status: Option<SyncCode>,
        pub health: Option<Box<HealthStatus>>,
        pub hook: Option<bool>,
        pub requires_pruning: Option<bool>,
        pub requires_deletion_confirmation: Option<bool>,
        pub sync_wave: Option<i64>,
    }

    pub struct Condition {
        /// Ends in Error or Warning.
        pub r#type: ConditionType,
        pub message: String,
        /// When this last changed.
        pub last_transition_time: Option<Time>,
    }

    pub struct HistoryEntry {
        pub id: i64,
        pub revision: Option<String>,
        pub revisions: Vec<String>,
        pub source: Option<Source>,
        pub sources: Vec<Source>,
        /// When the sync began.
        pub deploy_started_at: Option<Time>,
        /// When the sync ended.
        pub deployed_at: Option<Time>,
        pub initiated_by: Option<Initiator>,
    }

    /// What the live objects run and expose.
    pub struct Summary {
        pub images: Vec<String>,
        #[serde(rename = "externalURLs")]
        pub external_urls: Vec<String>,
        pub is_app_of_apps: Option<bool>,
    }
}

lossless_enums! {
    pub enum SyncCode {
        Synced,
        OutOfSync,
        Unknown,
    }

    /// Ordered from best to worst.
    #[derive(PartialOrd, Ord)]
    pub enum HealthCode {
        Healthy,
        Suspended,
        Progressing,
        Missing,
        Degraded,
        Unknown,
    }

    #[derive(PartialOrd, Ord)]
    pub enum ConditionType {
        InvalidSpecError,
        ComparisonError,
        SyncError,
        DeletionError,
        SharedResourceWarning,
        RepeatedResourceWarning,
        ExcludedResourceWarning,
        SourceUnreachableWarning,
        UnsupportedSettingWarning,
        IgnoreDifferencesWarning,
        DeletionWarning,
        DependencyError,
        DependencyWarning,
        SyncWindowWarning,
        OrphanedResourceWarning,
        PruneWarning,
    }
}

impl SyncStatus {
    pub fn revisions(&self) -> &[String] {
        singular_or_plural(&self.revision, &self.revisions)
    }
}

impl ComparedTo {
    pub fn sources(&self) -> &[Source] {
        singular_or_plural(&self.source, &self.sources)
    }
}

impl HistoryEntry {
    pub fn revisions(&self) -> &[String] {
        singular_or_plural(&self.revision, &self.revisions)
    }

    pub fn sources(&self) -> &[Source] {
        singular_or_plural(&self.source, &self.sources)
    }
}

impl ResourceStatus {
    pub fn key(&self) -> ObjectKey {
        let ObjectType { kind, .. } = self.object_type();
        ObjectKey::new(kind, self.namespace.as_deref().unwrap_or_default(), self.name.as_deref().unwrap_or_default())
    }

    pub fn object_type(&self) -> ObjectType {
        ObjectType {
            kind: GroupKind::new(self.group.as_deref().unwrap_or_default(), self.kind.as_deref().unwrap_or_default()),
            version: self.version.clone().unwrap_or_default(),
        }
    }
}
