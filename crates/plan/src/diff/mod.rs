//! Three-way comparison and patches, with the results of `kubectl apply`.
//!
//! Three versions of an object meet here: the *original* that was last applied, the *desired* one and the
//! *live* one. `merge` works out from them what the object should become. [`patch`] tells the server how to
//! get there from live, and [`compare`] says whether that is any change, so the two cannot disagree.
//!
//! The result differs from kubectl's on purpose in two places:
//!
//! - When a whole map or merge list leaves Git, the entries that others added to it stay.
//! - A list whose items repeat or lack the merge key comes out as declared; kubectl loses items or fails.

mod compare;
mod content;
mod declared;
mod fields;
mod go_types;
mod identity;
mod ignored;
mod known_types;
mod managed_fields;
mod mask;
mod merge;
mod openapi;
mod patch;
mod predict;
mod quantity;
mod scalar;
mod schema;
#[cfg(test)]
mod tests;

pub use compare::{Verdict, compare};
pub use content::{content_digest, last_applied, normalize, same_content};
pub use declared::same_where_declared;
pub use fields::Fields;
pub use ignored::Ignored;
pub use known_types::respell;
pub use managed_fields::{applied_fields, select_fields_of, trim_managed_fields, updated_fields};
pub(crate) use managed_fields::{replaced_fields, unite};
pub use mask::mask_secret_values;
pub use patch::patch;
pub use predict::{predict, with_record_of};
pub use schema::{Schema, SchemaSet};

type Object = serde_json::Map<String, serde_json::Value>;

/// A manifest from which no patch can be made. It quotes no values: they may be a Secret's.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("cannot patch `{}`: {problem}", if path.is_empty() { "." } else { path })]
pub struct PatchError {
    /// Such as `.spec.ports[1]`.
    path: String,
    problem: Problem,
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
enum Problem {
    #[error("it is not a mapping; correct the manifest")]
    NotAMapping,
    #[error("an item has no `{0}`; give each item one, in the manifest and in the cluster")]
    NoMergeKey(String),
    #[error("this is a patch directive, which a manifest cannot hold; remove it")]
    Directive,
}

impl PatchError {
    fn new(problem: Problem) -> Self {
        Self { path: String::new(), problem }
    }

    fn in_field(mut self, name: &str) -> Self {
        self.path = format!(".{name}{}", self.path);
        self
    }

    fn in_item(mut self, index: usize) -> Self {
        self.path = format!("[{index}]{}", self.path);
        self
    }
}

fn items(list: &serde_json::Value) -> &[serde_json::Value] {
    list.as_array().map_or(&[], Vec::as_slice)
}
