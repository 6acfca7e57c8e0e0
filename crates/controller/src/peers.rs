//! Whether the Applications that share a repository have all taken in its newest commit.
//!
//! One commit can move an object from one Application to another. The first must not prune it before the second
//! has rendered that commit and claimed it.

use std::collections::HashMap;
use std::sync::Arc;

use headway_model::application::Source;
use headway_model::desired::{RenderFailure, Rendered};
use headway_model::normalize_repo_url;
use headway_render::Feed;
use parking_lot::Mutex;

type Outcome = Result<Arc<Rendered>, RenderFailure>;

#[derive(Default)]
enum Progress {
    #[default]
    NotStarted,
    /// It renders nothing, so its claims do not move with the repository.
    Idle,
    Claimed(Arc<Feed>, Option<Outcome>),
}

impl Progress {
    fn is_caught_up(&self) -> bool {
        match self {
            Self::NotStarted => false,
            Self::Idle => true,
            Self::Claimed(feed, claimed) => feed.caught_up().is_some_and(|desired| match (desired.outcome, claimed) {
                (Some(Ok(now)), Some(Ok(claimed))) => Arc::ptr_eq(&now.manifests, &claimed.manifests),
                (Some(Ok(_)), _) => false,
                // One that cannot render goes by its last good render.
                _ => true,
            }),
        }
    }
}

type Member = Arc<Mutex<Progress>>;

/// By repository.
#[derive(Clone, Default)]
pub(crate) struct Peers(Arc<Mutex<HashMap<String, Vec<Member>>>>);

/// One Application's entry. Dropping it removes it.
pub(crate) struct Peer {
    peers: Peers,
    repositories: Vec<String>,
    progress: Member,
}

impl Peers {
    pub fn join(&self, sources: &[Source]) -> Peer {
        let mut peer = Peer { peers: self.clone(), repositories: Vec::new(), progress: Arc::default() };
        peer.set_sources(sources);
        peer
    }
}

impl Peer {
    pub fn set_sources(&mut self, sources: &[Source]) {
        let repositories: Vec<_> = sources.iter().map(|source| normalize_repo_url(&source.repo_url)).collect();
        if repositories == self.repositories {
            return;
        }
        let mut peers = self.peers.0.lock();
        for repository in std::mem::replace(&mut self.repositories, repositories) {
            if let Some(members) = peers.get_mut(&repository) {
                members.retain(|member| !Arc::ptr_eq(member, &self.progress));
                if members.is_empty() {
                    peers.remove(&repository);
                }
            }
        }
        for repository in &self.repositories {
            peers.entry(repository.clone()).or_default().push(self.progress.clone());
        }
    }

    /// Says that this Application's claims now follow from this outcome of its feed, or from none.
    pub fn has_claimed(&self, feed: Option<&Arc<Feed>>, outcome: Option<Outcome>) {
        *self.progress.lock() = feed.map_or(Progress::Idle, |feed| Progress::Claimed(feed.clone(), outcome));
    }

    /// Takes time in proportion to the number of peers, so it is asked only before a deletion.
    pub fn all_caught_up(&self) -> bool {
        let peers = self.peers.0.lock();
        let mut members = self.repositories.iter().filter_map(|repository| peers.get(repository)).flatten();
        members.all(|member| member.lock().is_caught_up())
    }
}

impl Drop for Peer {
    fn drop(&mut self) {
        self.set_sources(&[]);
    }
}
