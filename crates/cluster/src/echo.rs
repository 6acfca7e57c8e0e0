//! Tells a watch that has stalled from one at rest, without a request: our own writes must come back through it.

use std::collections::HashMap;
use std::time::Duration;

use parking_lot::Mutex;
use tokio::sync::watch;
use tokio::time::{Instant, sleep};

use crate::Path;

/// A write that changes nothing has no echo either, and so costs the watch one new connection.
const PATIENCE: Duration = Duration::from_secs(5);

/// For each watched collection, when the last write to it was sent.
#[derive(Default)]
pub(crate) struct Echoes(Mutex<HashMap<String, watch::Sender<Instant>>>);

pub(crate) struct Listener(watch::Receiver<Instant>);

impl Echoes {
    /// A watch with a selector matches no write, since it need not hear of any.
    pub fn listen(&self, collection: &Path) -> Listener {
        let mut collections = self.0.lock();
        if collections.len() == collections.capacity() {
            collections.retain(|_, listeners| !listeners.is_closed());
        }
        let listeners = collections.entry(collection.to_string());
        Listener(listeners.or_insert_with(|| watch::Sender::new(Instant::now())).subscribe())
    }

    /// Notes a write that has, or may have, changed its object.
    pub fn expect(&self, write: &Path, sent: Instant) {
        let paths = collections_of(write);
        let collections = self.0.lock();
        for listeners in paths.iter().filter_map(|path| collections.get(path)) {
            listeners.send_modify(|last| *last = sent.max(*last));
        }
    }
}

impl Listener {
    /// Resolves if a write is sent after `last_heard`, and then there has been time enough for its event.
    pub async fn misses_a_write(&mut self, last_heard: Instant) {
        if self.0.wait_for(|sent| *sent > last_heard).await.is_err() {
            return std::future::pending().await;
        }
        sleep(PATIENCE).await;
    }
}

fn collections_of(write: &Path) -> Vec<String> {
    let path = write.without_query();
    let segments: Vec<&str> = path.split('/').collect();
    let api_length = if path.starts_with("/apis/") { 4 } else { 3 };
    let Some((api, rest)) = segments.split_at_checked(api_length).filter(|_| !write.is_dry_run()) else {
        return Vec::new();
    };
    match (api.join("/"), rest) {
        (api, ["namespaces", namespace, plural, ..]) => {
            vec![format!("{api}/{plural}"), format!("{api}/namespaces/{namespace}/{plural}")]
        }
        (api, [plural, ..]) => vec![format!("{api}/{plural}")],
        _ => Vec::new(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_write_is_expected_in_its_namespace_and_in_the_whole_cluster() {
        let cases: [(&str, &[&str]); 4] = [
            ("/apis/a/v1/namespaces/b/cs/d/status?x=y", &["/apis/a/v1/cs", "/apis/a/v1/namespaces/b/cs"]),
            ("/api/v1/namespaces/b/pods", &["/api/v1/pods", "/api/v1/namespaces/b/pods"]),
            ("/api/v1/namespaces/b", &["/api/v1/namespaces"]),
            ("/api/v1/namespaces/b/pods?x=y&dryRun=All", &[]),
        ];
        for (write, collections) in cases {
            assert_eq!(collections_of(&Path::verbatim(write)), collections);
        }
    }
}
