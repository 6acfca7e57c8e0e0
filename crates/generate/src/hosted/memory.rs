//! What lasts from one call to the next. Both caches are keyed by the credential, among other things.

use std::sync::Arc;
use std::time::Duration;

use headway_model::Digest;
use quick_cache::Weighter;
use quick_cache::sync::Cache;
use tokio::time::Instant;

use super::paging::Signposts;

const ANSWER_BYTES: u64 = 32 << 20;

pub(super) struct Memory {
    pub answers: Cache<Digest, Arc<Remembered>, BySize>,
    /// When each rate limit ends.
    holds: Cache<Digest, Instant>,
}

pub(super) struct Remembered {
    pub etag: String,
    /// Only the fields that are used, which are a small part of most answers.
    pub json: Vec<u8>,
    pub signposts: Signposts,
}

#[derive(Clone)]
pub(super) struct BySize;

impl Weighter<Digest, Arc<Remembered>> for BySize {
    fn weight(&self, _: &Digest, answer: &Arc<Remembered>) -> u64 {
        const OVERHEAD: usize = 256;
        (OVERHEAD + answer.etag.len() + answer.json.len() + answer.signposts.size()) as u64
    }
}

impl Default for Memory {
    fn default() -> Self {
        Self { answers: Cache::with_weighter(4096, ANSWER_BYTES, BySize), holds: Cache::new(1024) }
    }
}

impl Memory {
    pub fn hold(&self, login: Digest, wait: Duration) {
        self.holds.insert(login, Instant::now() + wait.max(self.held_for(login)));
    }

    pub fn held_for(&self, login: Digest) -> Duration {
        self.holds.get(&login).map_or(Duration::ZERO, |end| end.saturating_duration_since(Instant::now()))
    }
}
