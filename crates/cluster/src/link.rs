//! What all the requests to one cluster share: the client, and a gate that is shut while the cluster is lost.

use std::sync::{Arc, OnceLock};
use std::time::Duration;

use headway_model::cluster::Scope;
use parking_lot::Mutex;
use tokio::sync::{Notify, watch};

use crate::echo::Echoes;
use crate::meter::Meter;
use crate::transport::Transport;
use crate::{ApiError, Restraint};

/// A request that takes longer has the cluster probed.
pub(crate) const SLOW: Duration = Duration::from_secs(2);
/// The server sends a bookmark every minute, so a watch that is silent for longer has stalled.
pub const WATCH_SILENCE: Duration = Duration::from_secs(90);

pub(crate) struct Link {
    pub transport: Transport,
    /// Whether the gate is open. Each value that is sent, changed or not, makes the watches connect again.
    pub is_open: watch::Sender<bool>,
    /// Asks for a probe.
    pub suspicion: Notify,
    pub echoes: Echoes,
    pub meter: Meter,
    pub watch_silence: Mutex<Duration>,
    pub restraint: OnceLock<Restraint>,
    /// Why nothing may be written. The links to all destinations share it.
    pub embargo: Arc<Mutex<Option<String>>>,
    /// Set where the account is known to have rights only in some namespaces.
    pub confinement: OnceLock<Scope>,
}

impl Link {
    pub fn new(transport: Transport, server: &str, is_open: bool) -> Self {
        let (is_open, watch_silence) = (watch::Sender::new(is_open), Mutex::new(WATCH_SILENCE));
        Self {
            transport,
            is_open,
            suspicion: Notify::new(),
            echoes: Echoes::default(),
            meter: Meter::new(server),
            watch_silence,
            embargo: Arc::default(),
            confinement: OnceLock::new(),
            restraint: OnceLock::new(),
        }
    }

    /// Fails a request as soon as the gate is shut, so that nobody waits out a deadline on a lost cluster.
    pub async fn guard<T>(&self, request: impl Future<Output = Result<T, ApiError>>) -> Result<T, ApiError> {
        let shut = async {
            if tokio::time::timeout(SLOW, self.reaches(false)).await.is_err() {
                self.suspicion.notify_one();
                self.reaches(false).await;
            }
        };
        let result = tokio::select! {
            biased;
            () = shut => return Err(ApiError::Lost),
            result = request => result,
        };
        if result.as_ref().is_err_and(|error| error.is_in_transit() || error.code() == Some(401)) {
            self.suspicion.notify_one();
        }
        result
    }

    pub async fn reaches(&self, is_open: bool) {
        // The sender is in `self`, so the channel cannot close.
        let _ = self.is_open.subscribe().wait_for(|now| *now == is_open).await;
    }
}
