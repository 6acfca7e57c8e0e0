//! Has followed collections listed anew, for when it must be certain that no watch is behind.

use std::sync::Arc;

use tokio::sync::{Mutex, broadcast, mpsc};
use tokio::time::Instant;

/// Whoever has asked waits until every copy has been dropped.
pub(crate) type Errand = mpsc::Sender<()>;

#[derive(Clone)]
pub struct Relister {
    errands: broadcast::Sender<Errand>,
    /// When the last round to have ended began.
    last: Arc<Mutex<Option<Instant>>>,
}

impl Default for Relister {
    fn default() -> Self {
        Self { errands: broadcast::Sender::new(1), last: Arc::default() }
    }
}

impl Relister {
    /// Returns when each collection has been reported from a list that began after this call, or has reported a
    /// failure. Callers who wait together share one round.
    pub async fn relist(&self) {
        let asked = Instant::now();
        let mut last = self.last.lock().await;
        if last.is_none_or(|began| began <= asked) {
            let (began, (errand, mut all_done)) = (Instant::now(), mpsc::channel(1));
            drop(self.errands.send(errand));
            all_done.recv().await;
            *last = Some(began);
        }
    }

    pub(crate) fn errands(&self) -> broadcast::Receiver<Errand> {
        self.errands.subscribe()
    }
}
