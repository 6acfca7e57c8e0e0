//! Follows the commits of submodules. Each has its own watcher and mirror, like a repository that a source names.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use parking_lot::Mutex;

use super::wait_for;
use crate::{CommitId, Mirror, PinState, Remote, RepoKey, Repositories, Revision, SnapshotError, Subscription};

const MAX_FOLLOWED: usize = 4096;
const KEEP_UNREAD_FOR: Duration = Duration::from_mins(30);

/// Locked before the watchers. The text is the URL, since a server may refuse one spelling and take another.
#[derive(Default)]
pub(crate) struct Submodules(Mutex<HashMap<(RepoKey, String, CommitId), Followed>>);

struct Followed {
    subscription: Subscription,
    began: Instant,
    asked: Instant,
    read: Instant,
}

impl Submodules {
    /// The mirror that holds the commit. Blocks for a moment if it has to be fetched.
    pub(super) fn obtain(
        repositories: &Repositories,
        path: &str,
        remote: &Remote,
        commit: CommitId,
    ) -> Result<Arc<Mirror>, SnapshotError> {
        let what = format!("the submodule {path:?}");
        let failed = |cause: &str| Some(Err(SnapshotError::Unavailable(format!("cannot read {what}: {cause}"))));
        let began = Self::with(repositories, remote, commit, |followed| followed.began);
        wait_for(&what, began, || {
            Self::with(repositories, remote, commit, |followed| match followed.subscription.status().known? {
                PinState { pin: Some(Ok(_)), .. } => Some(Ok(followed.subscription.mirror().clone())),
                PinState { outage: Some(outage), .. } => failed(&outage),
                PinState { pin: Some(Err(_)), .. } => {
                    // To the watcher this is an answer, which it would not question with polling off.
                    if followed.asked.elapsed() >= repositories.0.timing.longest_retry {
                        followed.asked = Instant::now();
                        followed.subscription.refresh();
                    }
                    failed(&format!("{remote} has no commit {commit}; push it, or point the submodule at another"))
                }
                PinState { pin: None, .. } => None,
            })
        })
    }

    /// The mirror, if the commit was asked for before and has arrived.
    pub(super) fn at_hand(&self, remote: &Remote, commit: CommitId) -> Option<Arc<Mirror>> {
        let mut all = self.0.lock();
        let subscription = &mut all.get_mut(&(remote.key(), remote.address(), commit))?.subscription;
        subscription.status().known?.pin?.ok().map(|_| subscription.mirror().clone())
    }

    pub fn forget_unread(&self) {
        self.0.lock().retain(|_, followed| followed.read.elapsed() < KEEP_UNREAD_FOR);
    }

    fn with<T>(repositories: &Repositories, remote: &Remote, commit: CommitId, act: impl Fn(&mut Followed) -> T) -> T {
        let (key, now) = ((remote.key(), remote.address(), commit), Instant::now());
        let mut all = repositories.0.submodules.0.lock();
        if all.len() >= MAX_FOLLOWED
            && !all.contains_key(&key)
            && let Some(oldest) = all.iter().min_by_key(|(_, followed)| followed.read).map(|(key, _)| key.clone())
        {
            all.remove(&oldest);
        }
        let followed = all.entry(key).or_insert_with(|| {
            let subscription = repositories.subscribe(remote, &Revision::Commit(commit));
            Followed { subscription, began: now, asked: now, read: now }
        });
        followed.read = now;
        followed.subscription.set_access(remote.access());
        act(followed)
    }
}
