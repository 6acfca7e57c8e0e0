//! A bound on blocking work.

use std::sync::Arc;

use tokio::sync::Semaphore;

/// Runs jobs on blocking threads, a limited number at a time and in order of arrival.
pub struct Pool(Arc<Semaphore>);

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("a background job ended without a result; the log may say why")]
pub struct Crashed;

impl Pool {
    /// One job for each core, but enough that a heavy one leaves room for others.
    pub fn per_core() -> Self {
        Self(Arc::new(Semaphore::new(cores().max(4))))
    }

    pub async fn run<T: Send + 'static>(&self, job: impl FnOnce() -> T + Send + 'static) -> Result<T, Crashed> {
        let place = self.0.clone().acquire_owned().await.map_err(|_| Crashed)?;
        // The job owns its place, because it runs on even if the caller stops waiting.
        let job = move || {
            let _place = place;
            job()
        };
        tokio::task::spawn_blocking(job).await.map_err(|_| Crashed)
    }
}

pub(crate) fn cores() -> usize {
    std::thread::available_parallelism().map_or(1, usize::from)
}
