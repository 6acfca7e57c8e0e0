//! The names of the objects that nothing owns, in every namespaced kind, from watches of metadata only.
//!
//! One census serves a whole cluster, so its connections do not grow with the number of namespaces. Only in a limited
//! cluster does each namespace need its own.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::sync::{Arc, Weak};
use std::time::Duration;

use headway_model::{GroupKind, ObjectKey, ObjectMeta, Tracking};
use headway_plan::orphans;
use parking_lot::Mutex;
use serde::Deserialize;
use serde_json::value::RawValue;
use tokio::sync::Notify;
use tokio_util::task::AbortOnDropHandle;

use crate::mirror::{Change, Detail, mirror};
use crate::stored::Header;
use crate::{Api, ApiError, Path, Served};

/// A limited account may list few kinds, and the rest are not worth asking about often.
const ASK_AGAIN_IF_FORBIDDEN: Duration = Duration::from_secs(600);

/// The Application that an object's marks name.
type Owner = Option<Arc<str>>;
type IsApplication = Box<dyn Fn(&str) -> bool + Send + Sync>;

pub struct Census {
    api: Api,
    /// Empty for the whole cluster.
    place: String,
    tracking: Tracking,
    watches: Mutex<HashMap<GroupKind, (Served, AbortOnDropHandle<()>)>>,
    rolls: Arc<Mutex<Rolls>>,
}

struct Rolls {
    is_application: IsApplication,
    /// The kinds whose first list has neither ended nor failed.
    unlisted: HashSet<GroupKind>,
    kinds: HashMap<GroupKind, HashMap<ObjectKey, Owner>>,
    namespaces: HashMap<String, Namespace>,
}

#[derive(Default)]
struct Namespace {
    by_owner: HashMap<Owner, BTreeSet<ObjectKey>>,
    /// Whoever owns them: their claims carry no reference to them.
    stateful_sets: BTreeSet<String>,
    readers: Vec<Weak<Notify>>,
}

impl Census {
    pub fn new(api: Api, place: &str, tracking: Tracking, is_application: IsApplication) -> Self {
        let rolls =
            Rolls { is_application, unlisted: HashSet::new(), kinds: HashMap::new(), namespaces: HashMap::new() };
        Self { api, place: place.to_owned(), tracking, watches: Mutex::default(), rolls: Arc::new(Mutex::new(rolls)) }
    }

    /// Watches exactly these kinds.
    pub fn cover(&self, kinds: &HashMap<&GroupKind, &Served>) {
        let mut watches = self.watches.lock();
        for (kind, _) in watches.extract_if(|kind, (served, _)| kinds.get(kind) != Some(&&*served)) {
            self.rolls.lock().forget(&kind);
        }
        for (&kind, &served) in kinds {
            watches.entry(kind.clone()).or_insert_with(|| {
                let mut rolls = self.rolls.lock();
                rolls.unlisted.insert(kind.clone());
                rolls.kinds.insert(kind.clone(), HashMap::new());
                let counter =
                    Counter { kind: kind.clone(), tracking: self.tracking.clone(), rolls: self.rolls.clone() };
                let task = tokio::spawn(counter.run(self.api.clone(), served.collection(kind, &self.place)));
                (served.clone(), AbortOnDropHandle::new(task))
            });
        }
    }

    /// Wakes when the strays of this namespace may have changed, for as long as `wake` lives.
    pub fn join(&self, namespace: &str, wake: &Arc<Notify>) {
        let mut rolls = self.rolls.lock();
        let readers = &mut rolls.namespaces.entry(namespace.to_owned()).or_default().readers;
        readers.retain(|reader| reader.strong_count() > 0 && reader.as_ptr() != Arc::as_ptr(wake));
        readers.push(Arc::downgrade(wake));
    }

    /// The objects whose marks name no Application that exists. None until every kind has been listed.
    pub fn strays(&self, namespace: &str) -> Option<Vec<ObjectKey>> {
        let rolls = self.rolls.lock();
        let namespace = rolls.namespaces.get(namespace).filter(|_| rolls.unlisted.is_empty())?;
        let unowned =
            namespace.by_owner.iter().filter(|(owner, _)| !owner.as_deref().is_some_and(&rolls.is_application));
        let keys = unowned.flat_map(|(_, keys)| keys);
        Some(keys.filter(|key| !orphans::is_claim_of_any(key, &namespace.stateful_sets)).cloned().collect())
    }

    /// Takes in that this Application has come or gone.
    pub fn reconsider(&self, instance: &Arc<str>) {
        let (rolls, owner) = (self.rolls.lock(), Some(instance.clone()));
        rolls.namespaces.values().filter(|namespace| namespace.by_owner.contains_key(&owner)).for_each(Namespace::wake);
    }
}

impl Namespace {
    fn wake(&self) {
        self.readers.iter().filter_map(Weak::upgrade).for_each(|reader| reader.notify_one());
    }
}

impl Rolls {
    /// `entry` is None for an object that is gone.
    fn set(&mut self, key: ObjectKey, entry: Option<Entry>) {
        // A watch that has been stopped may still be delivering.
        let Some(roll) = self.kinds.get_mut(&key.kind) else { return };
        let namespace = self.namespaces.entry(key.namespace.clone()).or_default();
        let mut matters = key.kind.is("apps", "StatefulSet")
            && match entry {
                Some(_) => namespace.stateful_sets.insert(key.name.clone()),
                None => namespace.stateful_sets.remove(&key.name),
            };
        let is_stray = |owner: &Owner| !owner.as_deref().is_some_and(&self.is_application);
        let now = entry.filter(|entry| entry.is_top_level).map(|entry| entry.owner);
        if roll.get(&key) != now.as_ref() {
            if let Some(owner) = roll.remove(&key) {
                matters |= is_stray(&owner);
                if namespace.by_owner.get_mut(&owner).is_some_and(|keys| keys.remove(&key) && keys.is_empty()) {
                    namespace.by_owner.remove(&owner);
                }
            }
            if let Some(owner) = now {
                matters |= is_stray(&owner);
                namespace.by_owner.entry(owner.clone()).or_default().insert(key.clone());
                roll.insert(key.clone(), owner);
            }
        }
        if matters && self.unlisted.is_empty() {
            namespace.wake();
        }
        if namespace.by_owner.is_empty() && namespace.stateful_sets.is_empty() && namespace.readers.is_empty() {
            self.namespaces.remove(&key.namespace);
        }
    }

    fn keys_of(&self, kind: &GroupKind) -> HashSet<ObjectKey> {
        let mut keys: HashSet<_> = self.kinds.get(kind).into_iter().flat_map(HashMap::keys).cloned().collect();
        for (place, namespace) in self.namespaces.iter().filter(|_| kind.is("apps", "StatefulSet")) {
            keys.extend(namespace.stateful_sets.iter().map(|name| ObjectKey::new(kind.clone(), place, name)));
        }
        keys
    }

    fn note_listed(&mut self, kind: &GroupKind) {
        if self.unlisted.remove(kind) && self.unlisted.is_empty() {
            self.namespaces.values().for_each(Namespace::wake);
        }
    }

    fn forget(&mut self, kind: &GroupKind) {
        self.keys_of(kind).into_iter().for_each(|key| self.set(key, None));
        self.kinds.remove(kind);
        self.note_listed(kind);
    }
}

struct Entry {
    owner: Owner,
    is_top_level: bool,
}

/// Keeps the roll of one kind.
struct Counter {
    kind: GroupKind,
    tracking: Tracking,
    rolls: Arc<Mutex<Rolls>>,
}

impl Counter {
    async fn run(self, api: Api, path: Path) {
        loop {
            let (forbidden, mut not_relisted) = (Notify::new(), HashSet::new());
            let follow = mirror(&api, &path, Detail::MetadataOnly, |change: Change<'_>| {
                if matches!(change, Change::Failed(error) if error.code() == Some(403)) {
                    forbidden.notify_one();
                }
                self.take_in(change, &mut not_relisted)
            });
            tokio::select! {
                _ = follow => {}
                () = forbidden.notified() => {}
            }
            tokio::time::sleep(ASK_AGAIN_IF_FORBIDDEN).await;
        }
    }

    fn take_in(&self, change: Change<'_>, not_relisted: &mut HashSet<ObjectKey>) -> Result<(), ApiError> {
        match change {
            Change::ListBegan(_) => *not_relisted = self.rolls.lock().keys_of(&self.kind),
            Change::Listed(raw) | Change::Put(raw) => {
                let (key, entry) = self.read(raw)?;
                not_relisted.remove(&key);
                self.rolls.lock().set(key, Some(entry));
            }
            Change::Deleted(raw) => {
                let (key, _) = self.read(raw)?;
                self.rolls.lock().set(key, None);
            }
            Change::ListEnded => {
                let mut rolls = self.rolls.lock();
                std::mem::take(not_relisted).into_iter().for_each(|key| rolls.set(key, None));
                rolls.note_listed(&self.kind);
            }
            Change::Failed(ApiError::Lost) | Change::Resumed => {}
            // One broken kind must not hide the orphans of the others.
            Change::Failed(_) => self.rolls.lock().note_listed(&self.kind),
        }
        Ok(())
    }

    fn read(&self, raw: &RawValue) -> Result<(ObjectKey, Entry), ApiError> {
        #[derive(Deserialize)]
        struct Object {
            metadata: ObjectMeta,
        }
        let Header { key, owner, .. } = Header::read(raw.get(), &self.kind, &self.tracking)?;
        let is_top_level = orphans::is_top_level(&self.kind, &serde_json::from_str::<Object>(raw.get())?.metadata);
        Ok((key, Entry { owner: owner.map(Arc::from), is_top_level }))
    }
}
