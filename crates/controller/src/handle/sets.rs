//! What an ApplicationSet would generate, whether or not it is stored.

use std::sync::Arc;

use headway_generate::{Failure, Generated, Generation};
use headway_model::application_set::ApplicationSet;
use headway_plan::namespaces::NamespaceList;
use tokio::sync::Notify;

use super::Handle;
use crate::sets::surroundings;

impl Handle {
    pub fn may_hold_sets(&self, namespace: &str) -> bool {
        let listed = || NamespaceList::new(self.settings().parameters.list("applicationsetcontroller.namespaces"));
        namespace == self.namespace() || listed().matches(namespace) && self.may_hold_applications(namespace)
    }

    /// Waits, without a bound, for the repositories and services that it reads.
    pub async fn generate(&self, set: &ApplicationSet) -> Result<Arc<Generated>, Failure> {
        let changed = Arc::new(Notify::new());
        let feed = self.0.generators.follow(set, surroundings::of(&self.0, set), changed.clone());
        loop {
            match feed.current() {
                Generation::Pending => changed.notified().await,
                Generation::Failed(failure) => return Err(failure),
                Generation::Ready(generated) => return Ok(generated),
            }
        }
    }
}
