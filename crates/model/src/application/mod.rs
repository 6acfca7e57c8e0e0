//! The Application resource.

mod operation;
mod source;
mod spec;
mod status;

pub use operation::*;
pub use source::*;
pub use spec::*;
pub use status::*;

use crate::ObjectMeta;
use crate::names::annotation;

lossless_structs! {
    /// Keeps a destination cluster in sync with the manifests that its sources declare.
    pub struct Application {
        /// `argoproj.io/v1alpha1`.
        pub api_version: Option<String>,
        pub kind: Option<String>,
        pub metadata: ObjectMeta,
        pub spec: ApplicationSpec,
        /// Writing this starts a sync. It is removed when the sync ends.
        pub operation: Option<Box<Operation>>,
        pub status: Option<Box<ApplicationStatus>>,
    }
}

/// How thoroughly the refresh annotation asks to look at the sources again.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Refresh {
    Normal,
    /// Also renders again.
    Hard,
}

impl Application {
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

    pub fn is_frozen(&self) -> bool {
        self.annotation(annotation::SKIP_RECONCILE).and_then(crate::parse_go_bool) == Some(true)
    }

    pub fn requested_refresh(&self) -> Option<Refresh> {
        self.annotation(annotation::REFRESH).map(|value| if value == "hard" { Refresh::Hard } else { Refresh::Normal })
    }

    pub fn operation_state(&self) -> Option<&OperationState> {
        self.status.as_ref()?.operation_state.as_ref()
    }

    /// What `status.resources` lists.
    pub fn inventory(&self) -> &[ResourceStatus] {
        self.status.as_ref().map_or(&[], |status| &status.resources)
    }

    pub fn status_mut(&mut self) -> &mut ApplicationStatus {
        self.status.get_or_insert_default()
    }
}

/// Argo CD keeps `source` beside `sources`, and `revision` beside `revisions`. The plural wins.
fn singular_or_plural<'a, T>(singular: &'a Option<T>, plural: &'a [T]) -> &'a [T] {
    if plural.is_empty() { singular.as_slice() } else { plural }
}
