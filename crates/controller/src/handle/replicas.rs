//! What the server has to do with the other replicas.

use headway_model::application::Application;
use serde_json::Value;
use tokio::sync::broadcast::error::RecvError;

use super::Handle;
use crate::replicas::{self, Tiding};

impl Handle {
    /// Has the other replicas hear of a webhook.
    pub async fn pass_on(&self, delivery: Value) {
        replicas::tell(&self.0, Tiding::Webhook(delivery));
        self.0.replicas.tidings.all_told().await;
    }

    /// Calls `hear` with what the other replicas pass on, until it is dropped.
    pub async fn listen(&self, mut hear: impl FnMut(Value)) {
        let mut deliveries = self.0.replicas.tidings.webhooks.subscribe();
        loop {
            match deliveries.recv().await {
                Ok(delivery) => hear(delivery),
                Err(RecvError::Lagged(_)) => self.0.look_at_everything(),
                Err(RecvError::Closed) => return,
            }
        }
    }

    /// Tells the other replicas where this one answers.
    pub fn advertise(&self, address: Option<String>) {
        self.0.replicas.notes.send_if_modified(|notes| std::mem::replace(&mut notes.address, address) != notes.address);
    }

    /// What the replica that works on this Application has advertised, unless that is this one.
    pub fn holder_of(&self, app: &Application) -> Option<String> {
        self.0.replicas.address(&self.0.share_of(app))
    }
}
