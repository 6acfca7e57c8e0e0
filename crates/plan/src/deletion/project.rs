//! Deleting an AppProject. Argo CD's finalizer keeps it for as long as an Application needs it.

use headway_model::ObjectMeta;
use headway_model::names::finalizer;

/// The finalizers to leave it with once no Application needs it. None unless it is being deleted and waits for us.
pub fn project_finalizers_left(project: &ObjectMeta) -> Option<Vec<String>> {
    let all = project.finalizers.as_ref().filter(|_| project.deletion_timestamp.is_some())?;
    let others: Vec<String> = all.iter().filter(|name| *name != finalizer::RESOURCES).cloned().collect();
    (others.len() < all.len()).then_some(others)
}
