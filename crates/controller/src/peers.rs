//! Whether the Applications that share a repository and a cluster have all taken in its newest commit.
//!
//! One commit can move an object from one Application to another. The first must not prune it before the second
//! has rendered that commit and claimed it.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use headway_model::application::Source;
use headway_model::desired::{RenderFailure, Rendered};
use headway_model::normalize_repo_url;
use headway_render::Feed;
use parking_lot::Mutex;

/// A child may be frozen, or belong to another installation.
const CHILD_PATIENCE: Duration = Duration::from_secs(15);
/// Among more peers than this, each walking over all the others would take quadratic time.
const FEW_PEERS: usize = 100;
const LOOK_LIFETIME: Duration = Duration::from_millis(100);

type Outcome = Result<Arc<Rendered>, RenderFailure>;

#[derive(Default)]
enum Progress {
    #[default]
    NotStarted,
    /// It renders nothing, so its claims do not move with the repository.
    Idle,
    Claimed {
        feed: Arc<Feed>,
        outcome: Option<Outcome>,
        not_before: Option<Instant>,
    },
}

impl Progress {
    fn is_caught_up(&self) -> bool {
        match self {
            Self::NotStarted => false,
            Self::Idle => true,
            Self::Claimed { not_before: Some(time), .. } if Instant::now() < *time => false,
            Self::Claimed { feed, outcome: claimed, .. } => {
                feed.caught_up_unhindered().is_some_and(|desired| match (desired.outcome, claimed) {
                    (Some(Ok(now)), Some(Ok(claimed))) => Arc::ptr_eq(&now.manifests, &claimed.manifests),
                    (Some(Ok(_)), _) => false,
                    // One that cannot render goes by its last good render.
                    _ => true,
                })
            }
        }
    }
}

type Member = Arc<Mutex<Progress>>;

#[derive(Default)]
struct Repository {
    members: Vec<Member>,
    /// The last walk over the members, which serves all who ask at the same revisions just after it.
    last_look: Option<(Vec<String>, Instant, bool)>,
}

#[derive(Clone, Default)]
pub(crate) struct Peers(Arc<Mutex<HashMap<String, Repository>>>);

/// One Application's entry. Dropping it removes it.
pub(crate) struct Peer {
    peers: Peers,
    repositories: Vec<String>,
    progress: Member,
    /// Since when it has waited for a child, in each of the two senses of [`Peer::note_children`].
    awaits_children: [Option<Instant>; 2],
}

impl Peers {
    pub fn join(&self, server: &str, sources: &[Source]) -> Peer {
        let mut peer = Peer {
            peers: self.clone(),
            repositories: Vec::new(),
            progress: Arc::default(),
            awaits_children: [None; 2],
        };
        peer.set_sources(server, sources);
        peer
    }
}

impl Peer {
    pub fn set_sources(&mut self, server: &str, sources: &[Source]) {
        let repositories: Vec<_> =
            sources.iter().map(|source| format!("{server} {}", normalize_repo_url(&source.repo_url))).collect();
        if repositories == self.repositories {
            return;
        }
        let mut peers = self.peers.0.lock();
        for repository in std::mem::replace(&mut self.repositories, repositories) {
            if let Some(Repository { members, .. }) = peers.get_mut(&repository) {
                members.retain(|member| !Arc::ptr_eq(member, &self.progress));
                if members.is_empty() {
                    peers.remove(&repository);
                }
            }
        }
        for repository in &self.repositories {
            peers.entry(repository.clone()).or_default().members.push(self.progress.clone());
        }
    }

    /// Says that this Application's claims now follow from this outcome of its feed, or from none.
    pub fn has_claimed(&self, feed: Option<&Arc<Feed>>, outcome: Option<Outcome>) {
        let not_before = self.awaits_children[1].map(|since| since + CHILD_PATIENCE);
        *self.progress.lock() =
            feed.map_or(Progress::Idle, |feed| Progress::Claimed { feed: feed.clone(), outcome, not_before });
    }

    /// Says that it will render as soon as it can, and that until then its claims say nothing.
    pub fn has_yet_to_start(&self) {
        *self.progress.lock() = Progress::NotStarted;
    }

    /// An object may move to a child Application that the same commit creates. So a parent has not caught up while
    /// a child is `uncompared`, and in the eyes of others not while one is `expected` either.
    pub fn note_children(&mut self, uncompared: bool, expected: bool) {
        for (since, awaits) in self.awaits_children.iter_mut().zip([uncompared, expected]) {
            *since = awaits.then(|| since.unwrap_or_else(Instant::now));
        }
    }

    pub fn awaits_own_child(&self) -> bool {
        self.awaits_children[0].is_some_and(|since| since.elapsed() < CHILD_PATIENCE)
    }

    /// `revisions` are those of this Application's own render.
    pub fn all_caught_up(&self, revisions: &[String]) -> bool {
        let mut peers = self.peers.0.lock();
        self.repositories.iter().all(|url| {
            let Some(Repository { members, last_look }) = peers.get_mut(url) else { return true };
            let is_shared = members.len() > FEW_PEERS;
            match last_look {
                Some((then, at, verdict)) if is_shared && then == revisions && at.elapsed() < LOOK_LIFETIME => *verdict,
                _ => {
                    let mut others = members.iter().filter(|member| !Arc::ptr_eq(member, &self.progress));
                    let verdict = others.all(|member| member.lock().is_caught_up());
                    // Others also need this Application to have caught up.
                    let for_others = verdict && self.progress.lock().is_caught_up();
                    *last_look = (for_others == verdict).then(|| (revisions.to_vec(), Instant::now(), verdict));
                    verdict
                }
            }
        })
    }
}

impl Drop for Peer {
    fn drop(&mut self) {
        self.set_sources("", &[]);
    }
}
