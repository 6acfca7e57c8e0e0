//! What the controller reports about an ApplicationSet.

use crate::Time;
use crate::application::{HealthStatus, ResourceStatus};

lossless_structs! {
    /// What the controller last saw and did.
    pub struct ApplicationSetStatus {
        pub conditions: Vec<SetCondition>,
        pub health: Option<HealthStatus>,
        /// Where each Application is in the rollout.
        pub application_status: Vec<RolloutStatus>,
        /// The Applications of the set. A long list may be cut short.
        pub resources: Vec<ResourceStatus>,
        /// How many Applications the set has.
        pub resources_count: Option<i64>,
    }

    pub struct SetCondition {
        pub r#type: SetConditionType,
        /// `True`, `False` or `Unknown`.
        pub status: String,
        pub reason: String,
        pub message: String,
        /// When `status` last changed.
        pub last_transition_time: Option<Time>,
    }

    pub struct RolloutStatus {
        pub application: String,
        /// Waiting, Pending, Progressing or Healthy.
        pub status: RolloutPhase,
        /// From 1, or -1 where no step selects the Application.
        pub step: String,
        // Not a `Vec`, which is left out when empty: the CRD requires the field.
        pub target_revisions: Box<[String]>,
        pub message: String,
        /// When `status` last changed.
        pub last_transition_time: Option<Time>,
    }
}

lossless_enums! {
    pub enum SetConditionType {
        ErrorOccurred,
        ParametersGenerated,
        ResourcesUpToDate,
        RolloutProgressing,
        SettingWarning,
    }

    pub enum RolloutPhase {
        Waiting,
        Pending,
        Progressing,
        Healthy,
    }
}

impl ApplicationSetStatus {
    pub fn condition(&self, kind: &SetConditionType) -> Option<&SetCondition> {
        self.conditions.iter().find(|condition| condition.r#type == *kind)
    }
}

impl SetCondition {
    pub fn is_true(&self) -> bool {
        self.status == "True"
    }
}
