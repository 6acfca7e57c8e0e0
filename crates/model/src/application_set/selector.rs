//! Kubernetes' label selector, in a form that keeps unknown fields.

use std::collections::BTreeMap;

lossless_structs! {
    /// Selects what matches all of its labels and expressions.
    #[schemars(extend("x-kubernetes-map-type" = "atomic"))]
    pub struct LabelSelector {
        pub match_labels: Option<BTreeMap<String, String>>,
        pub match_expressions: Option<Vec<LabelRequirement>>,
    }

    pub struct LabelRequirement {
        pub key: String,
        /// `In`, `NotIn`, `Exists` or `DoesNotExist`.
        pub operator: String,
        pub values: Option<Vec<String>>,
    }
}
