//! Counts the renders, and those that a cache has spared.

use std::time::Instant;

use futures::FutureExt;
use headway_metrics::{RENDER_CACHE_HITS, RENDERS};
use headway_model::application::SourceType;

use crate::cache::Outcome;
use crate::fault::Fault;

pub(crate) fn timed<F>(tool: SourceType, render: F) -> impl Future<Output = Outcome> + Send + 'static
where
    F: Future<Output = Outcome> + Send + 'static,
{
    let began = Instant::now();
    render.inspect(move |outcome| {
        let result = match outcome {
            Ok(_) => "success",
            Err(Fault::NeedsWholeTree | Fault::Pending) => return,
            Err(_) => "failure",
        };
        RENDERS.observe(&[tool.as_str(), result], began.elapsed());
    })
}

/// `cache` is `memory` or `disk`.
pub(crate) fn hit<T>(cache: &str, found: T) -> T {
    RENDER_CACHE_HITS.count(&[cache]);
    found
}
