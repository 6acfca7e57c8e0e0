//! What the user asks of an ApplicationSet.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::Generator;
use crate::application::ApplicationSpec;

lossless_structs! {
    /// Which Applications to make, and how to change them.
    #[schemars(extend("required" = ["generators"]))]
    pub struct ApplicationSetSpec {
        /// Each gives sets of parameters, and each set makes one Application.
        pub generators: Option<Vec<Generator>>,
        pub template: Template,
        /// A template of a YAML patch, which is applied to each Application.
        pub template_patch: Option<String>,
        /// Use Go templates, not plain `{{name}}` replacement.
        pub go_template: Option<bool>,
        /// Options such as `missingkey=error`.
        pub go_template_options: Option<Vec<String>>,
        pub sync_policy: Option<SetSyncPolicy>,
        pub strategy: Option<Strategy>,
        pub preserved_fields: Option<PreservedFields>,
        pub ignore_application_differences: Option<Vec<IgnoredApplicationDifference>>,
        /// Has no effect: selectors apply at every level.
        pub apply_nested_selectors: Option<bool>,
    }

    /// An Application whose strings may hold parameters.
    pub struct Template {
        pub metadata: TemplateMetadata,
        pub spec: ApplicationSpec,
    }

    /// The metadata of each Application.
    pub struct TemplateMetadata {
        pub name: Option<String>,
        /// Has no effect: Applications are made in the namespace of their set.
        pub namespace: Option<String>,
        pub labels: Option<BTreeMap<String, String>>,
        pub annotations: Option<BTreeMap<String, String>>,
        pub finalizers: Option<Vec<String>>,
    }

    /// Its fields that are not empty replace those of the set's template. Only a top-level generator's counts.
    pub struct TemplateOverride {
        pub metadata: Option<TemplateMetadata>,
        // Untyped, because 23 copies of the schema would make the CRD too large for `kubectl apply`.
        /// The same fields as the `spec` of the set's template.
        pub spec: Option<crate::Unknown>,
    }

    /// What the set may do to its Applications.
    pub struct SetSyncPolicy {
        /// Which of creating, updating and deleting are allowed. The default is `sync`, which allows all.
        #[schemars(extend("enum" = ["create-only", "create-update", "create-delete", "sync"]))]
        pub applications_sync: Option<ApplicationsSync>,
        /// Leave the objects of a deleted Application in the cluster.
        pub preserve_resources_on_deletion: Option<bool>,
    }

    /// The order in which the Applications are synced.
    pub struct Strategy {
        /// `AllAtOnce`, the default, or `RollingSync`.
        pub r#type: Option<String>,
        pub rolling_sync: Option<RollingSync>,
        /// `AllAtOnce`, the default, or `Reverse` to delete from the last step to the first.
        pub deletion_order: Option<String>,
    }

    /// Syncs the Applications in steps.
    pub struct RollingSync {
        /// Each step waits for those before it.
        pub steps: Option<Vec<RolloutStep>>,
    }

    pub struct RolloutStep {
        /// Selects the Applications whose labels match all of these.
        pub match_expressions: Option<Vec<StepExpression>>,
        /// How many of them may sync at once, as a number or a percentage. The default is all.
        pub max_update: Option<MaxUpdate>,
    }

    pub struct StepExpression {
        pub key: Option<String>,
        /// `In` or `NotIn`.
        pub operator: Option<String>,
        pub values: Option<Vec<String>>,
    }

    /// The annotations and labels of the Applications that updates leave alone.
    pub struct PreservedFields {
        pub annotations: Option<Vec<String>>,
        pub labels: Option<Vec<String>>,
    }

    /// Fields of the Applications that updates leave alone.
    pub struct IgnoredApplicationDifference {
        /// One Application. The default is all.
        pub name: Option<String>,
        pub json_pointers: Option<Vec<String>>,
        pub jq_path_expressions: Option<Vec<String>>,
    }
}

lossless_enums! {
    pub enum ApplicationsSync {
        CreateOnly = "create-only",
        CreateUpdate = "create-update",
        CreateDelete = "create-delete",
        Sync = "sync",
    }
}

// Not Kubernetes' `IntOrString`: that has 32 bits, and the CRD accepts 64.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, schemars::JsonSchema)]
#[serde(untagged)]
#[schemars(with = "k8s_openapi::apimachinery::pkg::util::intstr::IntOrString")]
pub enum MaxUpdate {
    Count(i64),
    /// Meant to be a percentage, such as `25%`.
    Text(String),
}

impl ApplicationSetSpec {
    pub fn generators(&self) -> &[Generator] {
        self.generators.as_deref().unwrap_or_default()
    }
}
