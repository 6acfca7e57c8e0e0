//! One Application's hold on the cluster that it deploys to.

use std::sync::Arc;

use headway_cluster::{Cluster, Discovery};
use headway_plan::notice::Notice;
use headway_plan::policy::Placement;
use tokio::sync::Notify;

use crate::context::Context;

#[derive(Default)]
pub(super) struct Destination {}

/// What one pass knows of the destination.
#[derive(Default)]
pub(super) struct Reach {
    /// None until it has first answered.
    pub connected: Option<Connected>,
    pub outage: Option<String>,
    pub notices: Vec<Notice>,
}

pub(super) struct Connected {
    pub cluster: Arc<Cluster>,
    pub discovery: Arc<Discovery>,
}

impl Destination {
    pub fn follow(&mut self, context: &Context, placement: Option<&Placement>, _wake: &Arc<Notify>) -> Reach {
        let discovery = placement.and(context.cluster.discovery());
        let connected = discovery.map(|discovery| Connected { cluster: context.cluster.clone(), discovery });
        Reach { connected, ..Reach::default() }
    }
}
