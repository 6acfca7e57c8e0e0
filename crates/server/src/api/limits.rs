//! What all calls under way may take together.

use std::collections::HashMap;
use std::sync::Arc;

use parking_lot::Mutex;
use tokio::sync::{Semaphore, SemaphorePermit};

use super::{Code, Result};

const MAX_STREAMS: usize = 4096;
/// A build farm waits for many Applications under one account.
const MAX_STREAMS_OF_ONE: usize = 1024;
const BODIES_MIB: usize = 128;

type Streams = Arc<Mutex<HashMap<String, usize>>>;

pub(crate) struct Limits {
    streams: Streams,
    bodies: Semaphore,
}

/// Counts until it is dropped.
pub(super) struct OpenStream(Streams, String);

impl Default for Limits {
    fn default() -> Self {
        Self { streams: Streams::default(), bodies: Semaphore::new(BODIES_MIB) }
    }
}

impl Limits {
    pub fn mebibyte_of_body(&self) -> Result<SemaphorePermit<'_>> {
        self.bodies
            .try_acquire()
            .map_err(|_| Code::ResourceExhausted.error("too many large requests at once; try again"))
    }

    pub(super) fn open_stream(&self, user: &str) -> Result<OpenStream> {
        let mut streams = self.streams.lock();
        if streams.get(user).is_some_and(|open| *open >= MAX_STREAMS_OF_ONE) {
            return Err(
                Code::ResourceExhausted.error(format!("you have {MAX_STREAMS_OF_ONE} streams open; close some"))
            );
        }
        if streams.values().sum::<usize>() >= MAX_STREAMS {
            return Err(Code::ResourceExhausted.error(format!("the server has {MAX_STREAMS} streams open; try later")));
        }
        *streams.entry(user.to_owned()).or_default() += 1;
        Ok(OpenStream(self.streams.clone(), user.to_owned()))
    }
}

impl Drop for OpenStream {
    fn drop(&mut self) {
        let mut streams = self.0.lock();
        match streams.get_mut(&self.1) {
            Some(open) if *open > 1 => *open -= 1,
            _ => drop(streams.remove(&self.1)),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn one_user_cannot_take_every_stream() {
        let limits = Limits::default();
        let mut open: Vec<_> = std::iter::from_fn(|| limits.open_stream("ci").ok()).collect();
        assert_eq!(open.len(), MAX_STREAMS_OF_ONE);
        assert!(limits.open_stream("ann").is_ok());
        open.pop();
        assert!(limits.open_stream("ci").is_ok());
    }
}
