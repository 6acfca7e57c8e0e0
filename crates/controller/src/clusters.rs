//! The destination clusters.

use std::sync::Arc;

use headway_model::cluster::RegisteredCluster;
use tokio::sync::watch;

#[derive(Default)]
pub(crate) struct Clusters {
    /// The cluster Secrets, in the order of their names.
    pub registered: watch::Sender<Arc<[RegisteredCluster]>>,
}
