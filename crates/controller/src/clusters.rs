//! The connections to the destination clusters. Each starts with its first Application and ends with its last.

use std::collections::HashMap;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Weak};

use headway_cluster::{Census, Cluster};
use headway_model::Tracking;
use headway_model::application::Application;
use headway_model::cluster::RegisteredCluster;
use headway_plan::clusters;
use parking_lot::Mutex;
use tokio::sync::watch;

#[derive(Default)]
pub(crate) struct Clusters {
    /// The cluster Secrets, in the order of their names.
    pub registered: watch::Sender<Arc<[RegisteredCluster]>>,
    /// By the Secret's name, with what it said when the connection was made.
    connections: Mutex<HashMap<String, (RegisteredCluster, Weak<Cluster>)>>,
    censuses: Mutex<HashMap<CensusKey, Weak<Census>>>,
    /// The local cluster was to be listed anew, so its Applications use a connection that can be dropped.
    has_left_own: AtomicBool,
}

/// The connection's id, the namespace where the cluster is limited, and how marks are read.
pub(crate) type CensusKey = (u64, String, Tracking);

impl Clusters {
    /// `own` is the cluster that Headway is connected to.
    pub fn connection(&self, own: &Arc<Cluster>, wanted: &RegisteredCluster) -> Arc<Cluster> {
        if self.is_own(wanted) {
            return own.clone();
        }
        let mut connections = self.connections.lock();
        let known = connections.get(&wanted.secret).filter(|(known, _)| known.server == wanted.server);
        let discovery = match known.and_then(|(known, cluster)| Some((known, cluster.upgrade()?))) {
            Some((known, cluster)) if known.config == wanted.config && known.scope == wanted.scope => return cluster,
            Some((_, outdated)) => outdated.discovery(),
            None => None,
        };
        let cluster = Arc::new(own.connect_to(wanted, discovery));
        connections.retain(|_, (_, cluster)| cluster.strong_count() > 0);
        connections.insert(wanted.secret.clone(), (wanted.clone(), Arc::downgrade(&cluster)));
        cluster
    }

    fn is_own(&self, cluster: &RegisteredCluster) -> bool {
        let has_own_limits = cluster.scope.is_limited() && !cluster.is_confined;
        let is_plain = cluster.is_local() && !has_own_limits && !cluster.config.has_login();
        is_plain && !self.has_left_own.load(Ordering::Relaxed)
    }

    /// The connection that is in use with these settings, if there is one.
    pub fn existing(&self, own: &Arc<Cluster>, cluster: &RegisteredCluster) -> Option<Arc<Cluster>> {
        if self.is_own(cluster) {
            return Some(own.clone());
        }
        self.connections.lock().get(&cluster.secret).filter(|(known, _)| known.config == cluster.config)?.1.upgrade()
    }

    /// The Secret for this server, or the local cluster, which needs none.
    pub fn at(&self, server: &str) -> Option<RegisteredCluster> {
        let registered = self.registered.borrow().iter().find(|cluster| cluster.server == server).cloned();
        registered.or_else(|| Some(RegisteredCluster::local()).filter(|local| local.server == server))
    }

    pub fn forget_watches(&self, own: &Arc<Cluster>, server: &str) {
        self.at(server).and_then(|cluster| self.existing(own, &cluster)).iter().for_each(|it| it.forget_watches());
    }

    /// The next to ask for this cluster gets a new connection.
    pub fn forget(&self, cluster: &RegisteredCluster) {
        self.has_left_own.fetch_or(cluster.is_local(), Ordering::Relaxed);
        self.connections.lock().remove(&cluster.secret);
    }

    /// Whether the Secret of this Application's destination asks for it to be left alone.
    pub fn freeze(&self, app: &Application) -> bool {
        clusters::find(&app.spec.destination, &self.registered.borrow()).is_ok_and(|cluster| cluster.is_frozen())
    }

    pub fn census(&self, key: &CensusKey, start: impl FnOnce() -> Census) -> Arc<Census> {
        let mut censuses = self.censuses.lock();
        censuses.get(key).and_then(Weak::upgrade).unwrap_or_else(|| {
            let census = Arc::new(start());
            censuses.retain(|_, census| census.strong_count() > 0);
            censuses.insert(key.clone(), Arc::downgrade(&census));
            census
        })
    }

    /// An Application has come or gone, so the objects that carry its marks are orphans no longer, or from now on.
    pub fn reconsider(&self, instance: &Arc<str>) {
        let censuses: Vec<_> = self.censuses.lock().values().filter_map(Weak::upgrade).collect();
        censuses.iter().for_each(|census| census.reconsider(instance));
    }
}
