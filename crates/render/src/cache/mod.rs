//! Outputs by key: made once for all who ask, and kept in memory. Those of programs are also kept on `disk`.

mod disk;

use std::collections::HashMap;
use std::sync::{Arc, Weak};

use futures::FutureExt;
use futures::future::{BoxFuture, Shared, WeakShared};
use headway_model::{Digest, Manifest};
use headway_source::Crashed;
use parking_lot::Mutex;
use quick_cache::Weighter;
use tokio::time::Instant;
use tokio_util::sync::CancellationToken;
use tokio_util::task::AbortOnDropHandle;

pub(crate) use self::disk::{Disk, Entry};
use crate::directory::{Output, Skipped};
use crate::fault::Fault;

/// For failures, and outputs that nobody uses just now. Most of those have been superseded.
const MEMORY_BYTES: u64 = 8 << 20;

pub(crate) type Outcome = Result<Arc<Output>, Fault>;
type Work = BoxFuture<'static, Outcome>;

/// What a render may take in place of doing the work.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Reuse {
    Anything,
    /// Any success, but a failure only if it is younger than this.
    Since(Instant),
    Nothing,
}

/// Keeps work going while one attempt is replaced by the next, which may turn out to have the same inputs.
#[derive(Clone, Default)]
pub(crate) struct Hold(Arc<Mutex<Option<Shared<Work>>>>);

pub(crate) struct Memory {
    finished: quick_cache::sync::Cache<Digest, (Outcome, Instant), BySize>,
    /// The outputs that somebody holds anyway.
    in_use: Mutex<HashMap<Digest, Weak<Output>>>,
    /// By key, and by whether it must be made afresh. Work ends when nobody waits for it.
    under_way: Mutex<HashMap<(Digest, bool), WeakShared<Work>>>,
    stop: CancellationToken,
}

impl Memory {
    pub fn new(stop: CancellationToken) -> Arc<Self> {
        // A low estimate keeps the shards few and large.
        let finished = quick_cache::sync::Cache::with_weighter(128, MEMORY_BYTES, BySize);
        Arc::new(Self { finished, in_use: Mutex::default(), under_way: Mutex::default(), stop })
    }

    /// The outcome under `key`. `make` runs only if there is none to reuse, and nobody is making one.
    pub async fn once(
        self: &Arc<Self>,
        key: Digest,
        reuse: Reuse,
        hold: &Hold,
        make: impl Future<Output = Outcome> + Send + 'static,
    ) -> Outcome {
        let work = {
            let mut under_way = self.under_way.lock();
            let in_use = || Some((Ok(self.in_use.lock().get(&key)?.upgrade()?), Instant::now()));
            match (self.finished.get(&key).or_else(in_use), reuse) {
                (None, _) | (_, Reuse::Nothing) => {}
                (Some((Err(_), made)), Reuse::Since(since)) if made <= since => {}
                (Some((outcome, _)), _) => return crate::meter::hit("memory", outcome),
            }
            let slot = (key, reuse == Reuse::Nothing);
            under_way.get(&slot).and_then(WeakShared::upgrade).unwrap_or_else(|| {
                if under_way.len() == under_way.capacity() {
                    under_way.retain(|_, work| work.upgrade().is_some());
                }
                let work = self.start(slot, make);
                under_way.extend(work.downgrade().map(|weak| (slot, weak)));
                work
            })
        };
        *hold.0.lock() = Some(work.clone());
        work.await
    }

    pub fn replace(&self, key: Digest, outcome: Outcome) {
        let mut in_use = self.in_use.lock();
        if in_use.len() == in_use.capacity() {
            in_use.retain(|_, output| output.strong_count() > 0);
            let live = in_use.len();
            in_use.reserve(live);
        }
        match &outcome {
            Ok(output) => in_use.insert(key, Arc::downgrade(output)),
            Err(_) => in_use.remove(&key),
        };
        drop(in_use);
        self.finished.insert(key, (outcome, Instant::now()));
    }

    fn start(
        self: &Arc<Self>,
        slot: (Digest, bool),
        make: impl Future<Output = Outcome> + Send + 'static,
    ) -> Shared<Work> {
        let memory = self.clone();
        let work = async move {
            let outcome = memory.stop.run_until_cancelled(make).await.ok_or(Crashed)?;
            let mut under_way = memory.under_way.lock();
            if !outcome.as_ref().is_err_and(Fault::is_transient) {
                memory.replace(slot.0, outcome.clone());
            }
            under_way.remove(&slot);
            outcome
        };
        AbortOnDropHandle::new(tokio::spawn(work)).map(|ended| ended.map_err(|_| Crashed)?).boxed().shared()
    }
}

#[derive(Clone)]
struct BySize;

impl Weighter<Digest, (Outcome, Instant)> for BySize {
    fn weight(&self, _: &Digest, (outcome, _): &(Outcome, Instant)) -> u64 {
        const NAMES: usize = 128;
        const MESSAGE: usize = 2048;
        let bytes = outcome.as_ref().map_or(MESSAGE, |output| {
            let manifests = output.manifests.iter().map(|it| size_of::<Manifest>() + NAMES + it.json().len());
            manifests.sum::<usize>() + output.skipped.len() * (size_of::<Skipped>() + NAMES)
        });
        512 + bytes as u64
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn an_output_is_kept_for_as_long_as_it_is_used_and_not_much_longer() {
        let memory = Memory::new(CancellationToken::new());
        let get = async |number: u64| {
            let (key, make) = (Digest::of(number.to_le_bytes()), async { Ok(Arc::default()) });
            memory.once(key, Reuse::Anything, &Hold::default(), make).await.unwrap()
        };
        let (used, mut unused) = (get(0).await, Vec::new());
        let room = MEMORY_BYTES / 512;
        for number in 1..2 * room {
            unused.push(Arc::downgrade(&get(number).await));
        }
        assert!(unused.iter().filter(|output| output.strong_count() > 0).count() as u64 <= room);
        memory.finished.clear();
        assert!(Arc::ptr_eq(&used, &get(0).await));
    }
}
