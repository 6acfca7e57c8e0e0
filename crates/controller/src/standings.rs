//! How Applications stand, for those that wait for them: dependants, parents and ApplicationSets.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use parking_lot::Mutex;
use tokio::sync::Notify;

/// Who wants to hear of changes to which Application, by its instance name. It need not exist.
#[derive(Clone, Default)]
pub(crate) struct Followers(Arc<Mutex<HashMap<String, Vec<Arc<Notify>>>>>);

/// One task's entries. Dropping it removes them.
pub(crate) struct Follower {
    followers: Followers,
    wake: Arc<Notify>,
    followed: HashSet<String>,
}

impl Followers {
    pub fn join(&self, wake: Arc<Notify>) -> Follower {
        Follower { followers: self.clone(), wake, followed: HashSet::new() }
    }

    /// The Application has come, gone or changed.
    pub fn announce(&self, instance: &str) {
        self.0.lock().get(instance).into_iter().flatten().for_each(|wake| wake.notify_one());
    }
}

impl Follower {
    pub fn add(&mut self, instance: &str) {
        if !self.followed.contains(instance) {
            self.followed.insert(instance.to_owned());
            self.followers.0.lock().entry(instance.to_owned()).or_default().push(self.wake.clone());
        }
    }

    /// Follows exactly these. Reading their standings only afterwards misses no change.
    pub fn follow(&mut self, instances: HashSet<String>) {
        if instances == self.followed {
            return;
        }
        let mut index = self.followers.0.lock();
        for dropped in self.followed.difference(&instances) {
            if let Some(wakes) = index.get_mut(dropped) {
                wakes.retain(|wake| !Arc::ptr_eq(wake, &self.wake));
                if wakes.is_empty() {
                    index.remove(dropped);
                }
            }
        }
        for added in instances.difference(&self.followed) {
            index.entry(added.clone()).or_default().push(self.wake.clone());
        }
        self.followed = instances;
    }
}

impl Drop for Follower {
    fn drop(&mut self) {
        self.follow(HashSet::new());
    }
}
