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
}
