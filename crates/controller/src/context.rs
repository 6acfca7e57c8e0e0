//! What all the Applications' tasks share.

use std::collections::HashMap;
use std::sync::Arc;

use headway_cluster::{Cluster, Path};
use headway_model::names;
use headway_render::Renderer;
use parking_lot::{Mutex, RwLock};
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;

use crate::claims::Claims;
use crate::configuration::Configuration;
use crate::events::Events;
use crate::peers::Peers;
use crate::readiness::Readiness;
use crate::slot::Slot;
use crate::turns::Turns;

pub(crate) struct Context {
    pub namespace: String,
    pub cluster: Cluster,
    pub renderer: Renderer,
    pub configuration: RwLock<Configuration>,
    /// By the Application's name.
    pub slots: Mutex<HashMap<String, Arc<Slot>>>,
    pub claims: Claims,
    pub peers: Peers,
    pub events: Events,
    pub turns: Turns,
    pub readiness: Readiness,
    /// Cancelled once every input has been read. Until then no Application can tell whether another declares what
    /// it is about to prune.
    pub started: CancellationToken,
    pub tasks: TaskTracker,
    pub stopping: CancellationToken,
}

impl Context {
    pub fn new(namespace: &str, cluster: Cluster, renderer: Renderer) -> Self {
        Self {
            namespace: namespace.to_owned(),
            cluster,
            renderer,
            configuration: RwLock::default(),
            slots: Mutex::default(),
            claims: Claims::default(),
            peers: Peers::default(),
            events: Events::default(),
            turns: Turns::default(),
            readiness: Readiness::default(),
            started: CancellationToken::new(),
            tasks: TaskTracker::new(),
            stopping: CancellationToken::new(),
        }
    }

    /// A collection of Argo CD's API in our namespace.
    pub fn argo_path(&self, plural: &str) -> Path {
        Path::collection(names::GROUP, "v1alpha1", &self.namespace, plural)
    }

    pub fn core_path(&self, plural: &str) -> Path {
        Path::collection("", "v1", &self.namespace, plural)
    }

    pub fn wake_where(&self, concerns: impl Fn(&Slot) -> bool) {
        self.slots.lock().values().filter(|slot| concerns(slot)).for_each(|slot| slot.wake.notify_one());
    }
}
