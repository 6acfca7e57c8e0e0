//! What is known of the destination clusters.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use headway_cluster::{Cluster, Contact, Discovery};
use headway_model::cluster::{ClientConfig, RegisteredCluster};
use headway_plan::shares::Share;
use jiff::Timestamp;
use parking_lot::Mutex;
use tokio::sync::Notify;

use super::{Attempt, Handle};
use crate::context::Context;
use crate::replicas::{self, Tiding};

const DEADLINE: Duration = Duration::from_secs(45);

#[derive(Clone, Default)]
pub struct ClusterState {
    /// None where there is no news of it.
    pub attempt: Option<Attempt>,
    /// None where another replica holds the cluster.
    pub discovery: Option<Arc<Discovery>>,
    pub version: String,
}

/// What clusters answered when they were registered, by server. It stands in while no Application uses them.
#[derive(Default)]
pub(crate) struct Greetings(Mutex<HashMap<String, (Arc<ClientConfig>, ClusterState)>>);

fn state_of(cluster: &Cluster) -> ClusterState {
    let attempt = |failure| Some(Attempt { at: Timestamp::now(), failure });
    let attempt = match cluster.contact() {
        Contact::Good => attempt(None),
        Contact::Unsure => None,
        Contact::Lost(error) => attempt(Some(error.to_string())),
    };
    let discovery = cluster.discovery();
    let version = discovery.as_ref().map(|it| it.capabilities().kube_version.clone()).unwrap_or_default();
    ClusterState { attempt, discovery, version }
}

/// None unless this replica is connected to it.
pub(crate) fn own_cluster_state(context: &Context, server: &str) -> Option<ClusterState> {
    context.clusters.existing(&context.cluster, &context.clusters.at(server)?).as_deref().map(state_of)
}

impl Handle {
    /// Contacts nothing.
    pub fn cluster_state(&self, cluster: &RegisteredCluster) -> ClusterState {
        let greeted = || {
            let greetings = self.0.greetings.0.lock();
            greetings.get(&cluster.server).filter(|(config, _)| *config == cluster.config).map(|(_, it)| it.clone())
        };
        let reported = || {
            let contact = self.0.replicas.contact(&Share::Cluster(cluster.server.clone()))?;
            let attempt = Some(Attempt { at: Timestamp::now(), failure: contact.failure });
            Some(ClusterState { attempt, discovery: None, version: contact.version })
        };
        let connection = self.0.clusters.existing(&self.0.cluster, cluster);
        connection.map(|connection| state_of(&connection)).or_else(reported).or_else(greeted).unwrap_or_default()
    }

    /// A connection of the caller's own, once the cluster has answered. It lasts until it is dropped.
    pub async fn connect_to_cluster(&self, cluster: &RegisteredCluster) -> Result<Cluster, String> {
        let (connection, wake) = (self.0.cluster.connect_to(cluster, None), Arc::new(Notify::new()));
        let _waker = connection.wake_on_change(wake.clone());
        let answered = async {
            while connection.contact() == Contact::Unsure {
                wake.notified().await;
            }
        };
        let late = |_| format!("there was no answer in {} s", DEADLINE.as_secs());
        tokio::time::timeout(DEADLINE, answered).await.map_err(late)?;
        if let Contact::Lost(error) = connection.contact() {
            return Err(error.to_string());
        }
        Ok(connection)
    }

    /// Connects with these settings, which need not be stored yet.
    pub async fn try_cluster(&self, cluster: &RegisteredCluster) -> Result<(), String> {
        let connection = self.connect_to_cluster(cluster).await?;
        let registered = self.0.clusters.registered.borrow().clone();
        let mut greetings = self.0.greetings.0.lock();
        greetings.retain(|server, _| registered.iter().any(|cluster| cluster.server == *server));
        greetings.insert(cluster.server.clone(), (cluster.config.clone(), state_of(&connection)));
        Ok(())
    }

    /// Has its Applications connect anew, and so list everything again.
    pub fn invalidate_cluster(&self, cluster: &RegisteredCluster) {
        self.0.reconnect(&cluster.secret);
        replicas::tell(&self.0, Tiding::Reconnect(cluster.secret.clone()));
    }

    /// By server.
    pub fn application_counts(&self) -> HashMap<String, usize> {
        let (apps, mut counts) = (self.applications().items, HashMap::new());
        let configuration = self.0.configuration.read();
        apps.iter().filter_map(|app| configuration.server_of(app)).for_each(|it| *counts.entry(it).or_default() += 1);
        counts
    }
}
