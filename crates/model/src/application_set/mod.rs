//! The ApplicationSet resource.

mod generator;
mod provider;
mod pull_request;
mod scm;
mod selector;
mod spec;
mod status;

pub use generator::*;
pub use provider::*;
pub use pull_request::*;
pub use scm::*;
pub use selector::*;
pub use spec::*;
pub use status::*;

use crate::ObjectMeta;

/// The annotations of a set.
pub mod set_annotation {
    pub const REFRESH: &str = "argocd.argoproj.io/application-set-refresh";

    pub const APPROVED: &str = "headway/approved";
    pub const MAX_DELETIONS: &str = "headway/max-deletions";
    pub const ON_NEW_COMMIT: &str = "headway/on-new-commit";
    pub const PAUSE_BEFORE: &str = "headway/pause-before";
    /// Written by Headway: the release that is being finished.
    pub const RELEASE: &str = "headway/release";
    pub const SOAK: &str = "headway/soak";
}

lossless_structs! {
    /// Makes one Application from a template for each set of parameters that its generators give.
    pub struct ApplicationSet {
        /// `argoproj.io/v1alpha1`.
        pub api_version: Option<String>,
        pub kind: Option<String>,
        pub metadata: ObjectMeta,
        pub spec: ApplicationSetSpec,
        pub status: Option<ApplicationSetStatus>,
    }
}

impl ApplicationSet {
    pub fn name(&self) -> &str {
        self.metadata.name.as_deref().unwrap_or_default()
    }

    pub fn namespace(&self) -> &str {
        self.metadata.namespace.as_deref().unwrap_or_default()
    }

    pub fn annotation(&self, key: &str) -> Option<&str> {
        self.metadata.annotations.as_ref()?.get(key).map(String::as_str)
    }

    pub fn finalizers(&self) -> &[String] {
        self.metadata.finalizers.as_deref().unwrap_or_default()
    }

    pub fn is_being_deleted(&self) -> bool {
        self.metadata.deletion_timestamp.is_some()
    }

    pub fn condition(&self, kind: &SetConditionType) -> Option<&SetCondition> {
        self.status.as_ref()?.condition(kind)
    }
}
