//! What all calls under way may take together.

use std::collections::HashMap;
use std::net::IpAddr;
use std::time::Duration;

use tokio::sync::{Semaphore, SemaphorePermit, watch};

use super::{Code, Result};

const MAX_STREAMS: usize = 4096;
/// A build farm waits for many Applications under one account.
const MAX_STREAMS_OF_ONE: usize = 1024;
const MAX_CONNECTIONS: usize = 8192;
/// Beyond those, for peers that have few. Otherwise a crowd would shut out the kubelet's probes, and so end the process.
const RESERVED_CONNECTIONS: usize = 1024;
const FEW_CONNECTIONS: usize = 4;
const BODIES_MIB: usize = 128;
/// A small archive may unpack to 64 MiB, and stays so until it is rendered.
const MAX_UPLOADS: usize = 4;
const UPLOAD_PATIENCE: Duration = Duration::from_secs(30);
const MAX_UNREAD_MIB_OF_ONE: usize = 256;
const READER_PATIENCE: Duration = Duration::from_secs(30);

pub(crate) struct Limits {
    streams: Tally,
    connections: Tally,
    unread_bytes: Tally,
    bodies: Semaphore,
    uploads: Semaphore,
}

/// How much of something each user or peer holds.
#[derive(Clone, Default)]
struct Tally(watch::Sender<Counts>);

#[derive(Default)]
struct Counts {
    by_holder: HashMap<String, usize>,
    total: usize,
}

/// Counts until it is dropped.
pub(crate) struct Share {
    of: Tally,
    holder: String,
    amount: usize,
}

impl Counts {
    fn of(&self, holder: &str) -> usize {
        self.by_holder.get(holder).copied().unwrap_or(0)
    }
}

impl Tally {
    /// Also returns what the holder has, and what all have, with this share.
    fn take(&self, holder: &str, amount: usize) -> (Share, usize, usize) {
        let (mut own, mut total) = (0, 0);
        // Nobody waits for there to be more.
        self.0.send_if_modified(|counts| {
            (own, total) = (counts.of(holder) + amount, counts.total + amount);
            counts.by_holder.insert(holder.to_owned(), own);
            counts.total = total;
            false
        });
        (Share { of: self.clone(), holder: holder.to_owned(), amount }, own, total)
    }
}

impl Drop for Share {
    fn drop(&mut self) {
        self.of.0.send_modify(|counts| {
            counts.total = counts.total.saturating_sub(self.amount);
            match counts.by_holder.get_mut(&self.holder) {
                Some(own) if *own > self.amount => *own -= self.amount,
                _ => _ = counts.by_holder.remove(&self.holder),
            }
        });
    }
}

impl Default for Limits {
    fn default() -> Self {
        let (streams, connections, unread_bytes) = Default::default();
        Self {
            streams,
            connections,
            unread_bytes,
            bodies: Semaphore::new(BODIES_MIB),
            uploads: Semaphore::new(MAX_UPLOADS),
        }
    }
}

impl Limits {
    pub fn mebibyte_of_body(&self) -> Result<SemaphorePermit<'_>> {
        self.bodies
            .try_acquire()
            .map_err(|_| Code::ResourceExhausted.error("too many large requests at once; try again"))
    }

    pub(super) async fn room_for_upload(&self) -> Result<SemaphorePermit<'_>> {
        let room = tokio::time::timeout(UPLOAD_PATIENCE, self.uploads.acquire()).await;
        room.ok()
            .and_then(|room| room.ok())
            .ok_or_else(|| Code::ResourceExhausted.error("too many uploads are being rendered; try again"))
    }

    pub(super) fn open_stream(&self, user: &str) -> Result<Share> {
        Err(Code::ResourceExhausted.error(match self.streams.take(user, 1) {
            (_, own, _) if own > MAX_STREAMS_OF_ONE => {
                format!("you have {MAX_STREAMS_OF_ONE} streams open; close some")
            }
            (_, _, all) if all > MAX_STREAMS => format!("the server has {MAX_STREAMS} streams open; try later"),
            (share, ..) => return Ok(share),
        }))
    }

    pub fn open_connection(&self, peer: IpAddr) -> Option<Share> {
        let (share, own, all) = self.connections.take(&peer.to_string(), 1);
        let reserve = if own <= FEW_CONNECTIONS { RESERVED_CONNECTIONS } else { 0 };
        (all <= MAX_CONNECTIONS + reserve).then_some(share)
    }

    /// For a reply, until its last part is sent.
    pub fn hold_reply(&self, user: &str, bytes: usize) -> Share {
        self.unread_bytes.take(user, bytes).0
    }

    /// Waits until the user has read enough of the earlier replies for another to be made.
    pub async fn room_for_reply(&self, user: &str) -> Result<()> {
        let mut unread = self.unread_bytes.0.subscribe();
        let has_room = unread.wait_for(|unread| unread.of(user) < MAX_UNREAD_MIB_OF_ONE << 20);
        tokio::time::timeout(READER_PATIENCE, has_room).await.map(drop).map_err(|_| {
            let advice = "read them, or close their connections";
            Code::ResourceExhausted.error(format!("{MAX_UNREAD_MIB_OF_ONE} MiB of replies to you are unread; {advice}"))
        })
    }
}

#[cfg(test)]
mod tests {
    use futures::FutureExt;

    use super::*;

    #[test]
    fn a_crowd_leaves_room_for_a_probe() {
        let (limits, crowd) = (Limits::default(), IpAddr::from([127, 0, 0, 1]));
        let open: Vec<_> = std::iter::from_fn(|| limits.open_connection(crowd)).collect();
        assert_eq!(open.len(), MAX_CONNECTIONS);
        let probes: Vec<_> = std::iter::from_fn(|| limits.open_connection([127, 0, 0, 2].into())).collect();
        assert_eq!(probes.len(), FEW_CONNECTIONS);
        drop((open, probes));
        assert!(limits.connections.0.borrow().by_holder.is_empty());
    }

    #[tokio::test]
    async fn a_user_who_does_not_read_waits_alone() {
        let limits = Limits::default();
        let unread = limits.hold_reply("ci", MAX_UNREAD_MIB_OF_ONE << 20);
        let mut waiting = Box::pin(limits.room_for_reply("ci"));
        assert_eq!((&mut waiting).now_or_never(), None);
        assert_eq!(limits.room_for_reply("ann").await, Ok(()));
        drop(unread);
        assert_eq!(waiting.await, Ok(()));
    }

    #[tokio::test]
    async fn an_upload_waits_until_another_is_done() {
        let limits = Limits::default();
        let mut unpacked: Vec<_> = std::iter::from_fn(|| limits.room_for_upload().now_or_never()?.ok()).collect();
        assert_eq!(unpacked.len(), MAX_UPLOADS);
        let mut waiting = Box::pin(limits.room_for_upload());
        assert!((&mut waiting).now_or_never().is_none());
        drop(unpacked.pop());
        assert!(waiting.await.is_ok());
    }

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
