//! Gives Kubernetes' controllers a moment to see the workloads that were just written.
//!
//! They usually need milliseconds. A status written before that says only that they have not, and is outdated at once.

use std::time::Duration;

use headway_cluster::Lookup;
use headway_plan::health;
use headway_plan::work::{Outcome, Task};
use parking_lot::Mutex;
use tokio::sync::Notify;
use tokio::time::{Instant, timeout};

use super::kinds::WatchedKinds;

const PATIENCE: Duration = Duration::from_secs(2);
/// After this many waits in a row were in vain, the controllers are slow or down, and must not set our pace.
const MAX_MISSES: usize = 16;
const RESPITE: Duration = Duration::from_secs(60);

/// How many waits in a row were in vain, and when the last of them ended.
#[derive(Default)]
pub(crate) struct Uptake(Mutex<Option<(usize, Instant)>>);

impl Uptake {
    pub(super) async fn wait(&self, kinds: &WatchedKinds, wake: &Notify, outcomes: &[Outcome]) {
        if self.0.lock().is_some_and(|(misses, last)| misses >= MAX_MISSES && last.elapsed() < RESPITE) {
            return;
        }
        let is_unseen = |task: &&Task| {
            let Task::Apply(target) = task else { return false };
            let live = kinds.subscription(target.object_type()).map(|kind| kind.lookup(&target.key));
            let Some(Lookup::Present(object)) = live else { return false };
            health::awaits_its_controller(&target.key.kind, || object.to_value())
        };
        let written = outcomes.iter().filter(|outcome| outcome.result.is_ok()).map(|outcome| &outcome.task);
        let unseen: Vec<&Task> = written.filter(is_unseen).collect();
        if unseen.is_empty() {
            return;
        }
        let all_are_seen = async {
            for task in &unseen {
                while is_unseen(task) {
                    wake.notified().await;
                }
            }
        };
        let was_in_vain = timeout(PATIENCE, all_are_seen).await.is_err();
        let mut misses = self.0.lock();
        *misses = was_in_vain.then(|| (misses.map_or(0, |(count, _)| count) + 1, Instant::now()));
    }
}
