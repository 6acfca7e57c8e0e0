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

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("the expression for {key:?} {cause}")]
pub struct InvalidSelector {
    key: String,
    cause: &'static str,
}

impl LabelSelector {
    /// Whether it selects everything.
    pub fn is_empty(&self) -> bool {
        self.match_labels.iter().all(BTreeMap::is_empty) && self.match_expressions.iter().all(Vec::is_empty)
    }

    /// Values may be any text, since a selector also serves for parameters.
    pub fn check(&self) -> Result<(), InvalidSelector> {
        for LabelRequirement { key, operator, values, .. } in self.match_expressions.iter().flatten() {
            let cause = match (operator.as_str(), values.iter().all(Vec::is_empty)) {
                ("In" | "NotIn", false) | ("Exists" | "DoesNotExist", true) => continue,
                ("In" | "NotIn", true) => "has no `values`; add some",
                ("Exists" | "DoesNotExist", false) => "has `values`, which its operator does not take; remove them",
                _ => "has an unknown operator; use In, NotIn, Exists or DoesNotExist",
            };
            return Err(InvalidSelector { key: key.clone(), cause });
        }
        Ok(())
    }

    /// For a selector that has passed [`Self::check`].
    pub fn matches(&self, labels: &BTreeMap<String, String>) -> bool {
        let meets = |LabelRequirement { key, operator, values, .. }: &LabelRequirement| {
            let is_in = values.iter().flatten().any(|value| labels.get(key) == Some(value));
            match operator.as_str() {
                "In" => is_in,
                "NotIn" => !is_in,
                "Exists" => labels.contains_key(key),
                "DoesNotExist" => !labels.contains_key(key),
                _ => false,
            }
        };
        self.match_labels.iter().flatten().all(|(key, value)| labels.get(key) == Some(value))
            && self.match_expressions.iter().flatten().all(meets)
    }
}
