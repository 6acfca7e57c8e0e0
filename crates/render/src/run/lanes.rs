//! Whose turn it is to run.
//!
//! There is a place for each core. A build that takes long moves to a slow lane, so a few that hang delay nobody.

use std::convert::Infallible;
use std::time::Duration;

use headway_source::Crashed;
use tokio::sync::{Semaphore, SemaphorePermit};

const MIN_SLOW_PLACES: usize = 8;
const RETRY_PLACES: usize = 2;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Urgency {
    Awaited,
    /// These inputs have failed before. However many do, they take no place from the others.
    Retry,
}

pub(super) struct Lanes {
    quick: Semaphore,
    slow: Semaphore,
    retries: Semaphore,
    patience: Duration,
}

pub(super) struct Turn<'a> {
    lanes: &'a Lanes,
    urgency: Urgency,
    _place: SemaphorePermit<'a>,
}

impl Lanes {
    pub fn new(cores: usize, patience: Duration) -> Self {
        let [quick, slow, retries] = [cores.max(2), cores.max(MIN_SLOW_PLACES), RETRY_PLACES].map(Semaphore::new);
        Self { quick, slow, retries, patience }
    }

    pub async fn enter(&self, urgency: Urgency) -> Result<Turn<'_>, Crashed> {
        let lane = if urgency == Urgency::Retry { &self.retries } else { &self.quick };
        Ok(Turn { lanes: self, urgency, _place: lane.acquire().await.map_err(|_| Crashed)? })
    }
}

impl Turn<'_> {
    /// Runs beside the build, and moves it to the slow lane when it is time and there is room.
    pub async fn make_room(&mut self) -> Infallible {
        if self.urgency == Urgency::Awaited {
            tokio::time::sleep(self.lanes.patience).await;
            if let Ok(place) = self.lanes.slow.acquire().await {
                self._place = place;
            }
        }
        std::future::pending().await
    }
}
