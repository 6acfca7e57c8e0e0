//! The cache of one kind, and who is woken when it changes.
//!
//! Two writers feed it: the watch, and the replies to our own requests, which may be ahead of the watch.
//! Resource versions order the two, so a reader never sees a state older than our own last write.

mod shards;

use std::collections::{HashMap, HashSet};
use std::sync::Arc;
use std::time::{Duration, Instant};

use headway_model::{ObjectKey, ObjectType, Tracking};
use tokio::sync::Notify;

use crate::mirror::Change;
use crate::steady::Steady;
use crate::stored::Header;
use crate::{ApiError, ResourceVersion, StoredObject};
pub(crate) use shards::Shards;

const RECOVERY: Duration = Duration::from_secs(20);

/// `namespace/name`, shared by the indexes.
type Name = Arc<str>;

fn name_of(key: &ObjectKey) -> String {
    format!("{}/{}", key.namespace, key.name)
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum WatchState {
    /// For the first time, or again after an interruption. There is nothing to say of its objects yet.
    Listing,
    Current,
    /// Its objects are unknown, not absent.
    Failed(ApiError),
}

pub enum Lookup {
    Absent,
    /// It exists, but nobody wanted it when it was last seen.
    NotLoaded,
    Unreadable,
    Present(Arc<StoredObject>),
}

struct Entry {
    version: ResourceVersion,
    content: Content,
    /// The last list that held it.
    list: u32,
}

enum Content {
    NotLoaded,
    /// Nested deeper than we parse.
    Unreadable,
    Loaded(Arc<StoredObject>),
    /// We deleted the object with this UID, and the watch has yet to say so.
    Deleted(Box<str>),
}

impl Entry {
    fn owner(&self) -> Option<&str> {
        match &self.content {
            Content::Loaded(object) => object.owner.as_deref(),
            _ => None,
        }
    }
}

pub(crate) type SubscriberId = u64;

struct Subscriber {
    instance: Arc<str>,
    wake: Arc<Notify>,
    wanted: HashSet<Name>,
}

pub(crate) struct Store {
    object_type: ObjectType,
    tracking: Tracking,
    state: WatchState,
    failing_since: Option<Instant>,
    failure: Steady,
    /// How far the watch has come.
    reached: ResourceVersion,
    /// The list under way or last made: its number and its version.
    list: (u32, ResourceVersion),
    entries: HashMap<Name, Entry>,
    by_owner: HashMap<Box<str>, HashSet<Name>>,
    subscribers: HashMap<SubscriberId, Subscriber>,
    by_instance: HashMap<Arc<str>, Vec<SubscriberId>>,
    wanted_by: HashMap<Name, Vec<SubscriberId>>,
}

impl Store {
    pub fn new(object_type: ObjectType, tracking: Tracking) -> Self {
        Self {
            object_type,
            tracking,
            state: WatchState::Listing,
            failing_since: None,
            failure: Steady::default(),
            reached: ResourceVersion::default(),
            list: Default::default(),
            entries: HashMap::new(),
            by_owner: HashMap::new(),
            subscribers: HashMap::new(),
            by_instance: HashMap::new(),
            wanted_by: HashMap::new(),
        }
    }

    pub fn state(&self) -> &WatchState {
        &self.state
    }

    pub fn lookup(&self, key: &ObjectKey) -> Lookup {
        match self.entries.get(name_of(key).as_str()).map(|entry| &entry.content) {
            None | Some(Content::Deleted(_)) => Lookup::Absent,
            Some(Content::NotLoaded) => Lookup::NotLoaded,
            Some(Content::Unreadable) => Lookup::Unreadable,
            Some(Content::Loaded(object)) => Lookup::Present(object.clone()),
        }
    }

    /// The objects whose marks name the subscriber's Application.
    pub fn owned(&self, id: SubscriberId) -> Vec<ObjectKey> {
        let names = self.subscribers.get(&id).and_then(|subscriber| self.by_owner.get(&*subscriber.instance));
        let places = names.into_iter().flatten().filter_map(|name| name.split_once('/'));
        places.map(|(namespace, name)| ObjectKey::new(self.object_type.kind.clone(), namespace, name)).collect()
    }

    pub fn subscribe(&mut self, id: SubscriberId, instance: Arc<str>, wake: Arc<Notify>) {
        self.by_instance.entry(instance.clone()).or_default().push(id);
        self.subscribers.insert(id, Subscriber { instance, wake, wanted: HashSet::new() });
    }

    pub fn unsubscribe(&mut self, id: SubscriberId) {
        self.want(id, std::iter::empty());
        if let Some(subscriber) = self.subscribers.remove(&id) {
            unlist(&mut self.by_instance, &subscriber.instance, id);
        }
    }

    /// Replaces the objects that the subscriber follows whatever their marks.
    pub fn want<'a>(&mut self, id: SubscriberId, keys: impl Iterator<Item = &'a ObjectKey>) {
        let Some(subscriber) = self.subscribers.get_mut(&id) else { return };
        let mut dropped = std::mem::take(&mut subscriber.wanted);
        for name in keys.map(name_of) {
            if let Some(kept) = dropped.take(name.as_str()) {
                subscriber.wanted.insert(kept);
            } else if !subscriber.wanted.contains(name.as_str()) {
                let name = Name::from(name);
                self.wanted_by.entry(name.clone()).or_default().push(id);
                subscriber.wanted.insert(name);
            }
        }
        dropped.iter().for_each(|name| unlist(&mut self.wanted_by, name, id));
    }

    pub fn on_watch(&mut self, change: Change<'_>) -> Result<(), ApiError> {
        match change {
            Change::ListBegan(version) => self.begin_list(version),
            Change::Listed(raw) => {
                let header = self.header(raw.get())?;
                let name = name_of(&header.key);
                self.put(header, raw.get());
                self.entries.get_mut(name.as_str()).into_iter().for_each(|entry| entry.list = self.list.0);
            }
            Change::ListEnded => self.end_list(),
            Change::Put(raw) => {
                let header = self.header(raw.get())?;
                self.reached = header.version;
                self.put(header, raw.get());
            }
            Change::Deleted(raw) => {
                let header = self.header(raw.get())?;
                self.reached = header.version;
                let name = name_of(&header.key);
                if self.entries.get(name.as_str()).is_some_and(|entry| !entry.version.is_after(header.version)) {
                    self.replace(&name, None);
                }
            }
            Change::Failed(error) => self.fail(error),
            Change::Resumed => self.set_state(WatchState::Current),
        }
        Ok(())
    }

    /// Takes in the object that a request of ours returned.
    pub fn on_reply(&mut self, json: &str) -> Result<(), ApiError> {
        let header = self.header(json)?;
        let fills_a_gap = self
            .entries
            .get(name_of(&header.key).as_str())
            .is_some_and(|entry| entry.version == header.version && matches!(entry.content, Content::NotLoaded));
        // Once the watch has passed this state, the object may be gone, and must not come back.
        if fills_a_gap || !self.reached.includes(header.version) {
            self.put(header, json);
        }
        Ok(())
    }

    /// Takes in that the object is gone: the one with this UID, or else the one that is not loaded.
    pub fn on_gone(&mut self, key: &ObjectKey, uid: Option<&str>) {
        let name = name_of(key);
        let Some(entry) = self.entries.get(name.as_str()) else { return };
        match (&entry.content, uid) {
            (Content::Loaded(object), Some(uid)) if *object.uid == *uid => {
                let tombstone = Entry { content: Content::Deleted(uid.into()), ..*entry };
                self.replace(&name, Some(tombstone));
            }
            (Content::NotLoaded, None) => self.replace(&name, None),
            _ => {}
        }
    }

    fn header(&self, json: &str) -> Result<Header, ApiError> {
        Header::read(json, &self.object_type.kind, &self.tracking)
    }

    fn put(&mut self, header: Header, json: &str) {
        let name = name_of(&header.key);
        let is_of_interest = header.owner.is_some() || self.wanted_by.contains_key(name.as_str());
        // A reply that arrives during a list does not show that the list holds its object.
        let (mut deleted_uid, mut list) = (None, self.list.0.wrapping_sub(1));
        if let Some(known) = self.entries.get(name.as_str()) {
            list = known.list;
            let fills_a_gap = is_of_interest && matches!(known.content, Content::NotLoaded);
            if known.version.is_after(header.version) || (known.version.includes(header.version) && !fills_a_gap) {
                return;
            }
            if let Content::Deleted(uid) = &known.content {
                deleted_uid = Some(uid.clone());
            }
        }
        let content = match is_of_interest.then(|| StoredObject::new(json, &self.object_type, header.owner.as_deref()))
        {
            None => Content::NotLoaded,
            Some(Err(_)) => Content::Unreadable,
            Some(Ok(object)) if deleted_uid.as_ref() == Some(&object.uid) => Content::Deleted(object.uid),
            Some(Ok(object)) => Content::Loaded(Arc::new(object)),
        };
        self.replace(&name, Some(Entry { version: header.version, content, list }));
    }

    fn begin_list(&mut self, version: ResourceVersion) {
        // The cluster was restored from a backup, so what we hold is not newer, whatever its version.
        if self.reached.is_after(version) {
            self.entries.values_mut().for_each(|entry| entry.version = ResourceVersion::default());
        }
        self.list = (self.list.0.wrapping_add(1), version);
    }

    fn end_list(&mut self) {
        let (list, version) = self.list;
        let is_gone = |entry: &Entry| entry.list != list && !entry.version.is_after(version);
        let gone: Vec<Name> =
            self.entries.iter().filter(|(_, entry)| is_gone(entry)).map(|(name, _)| name.clone()).collect();
        gone.iter().for_each(|name| self.replace(name, None));
        self.reached = version;
        self.set_state(WatchState::Current);
    }

    /// The one place where entries change: it keeps the index of owners, and wakes whom it concerns.
    fn replace(&mut self, name: &str, entry: Option<Entry>) {
        let (name, previous) = match self.entries.remove_entry(name) {
            Some((name, previous)) => (name, Some(previous)),
            None => (Name::from(name), None),
        };
        let (old_owner, new_owner) = (previous.as_ref().and_then(Entry::owner), entry.as_ref().and_then(Entry::owner));
        if old_owner != new_owner {
            if let Some(owner) = old_owner
                && let Some(names) = self.by_owner.get_mut(owner)
                && names.remove(&name)
                && names.is_empty()
            {
                self.by_owner.remove(owner);
            }
            if let Some(owner) = new_owner {
                self.by_owner.entry(owner.into()).or_default().insert(name.clone());
            }
        }
        let owners = [old_owner, new_owner].into_iter().flatten().filter_map(|owner| self.by_instance.get(owner));
        let concerned = owners.chain(self.wanted_by.get(&name)).flatten();
        concerned.filter_map(|id| self.subscribers.get(id)).for_each(|subscriber| subscriber.wake.notify_one());
        if let Some(entry) = entry {
            self.entries.insert(name, entry);
        }
    }

    /// A server that restarts is unreachable, and then refuses watches for a moment. To report that would cost every
    /// Application two writes and a false alarm.
    fn fail(&mut self, error: &ApiError) {
        // The loss of a whole cluster is reported once, and not for each kind.
        if *error == ApiError::Lost {
            self.failing_since = None;
            return self.set_state(WatchState::Listing);
        }
        if matches!(error, ApiError::Unreachable(_)) {
            self.failing_since = Some(Instant::now());
        }
        let has_worked = self.reached != ResourceVersion::default();
        let is_passing = has_worked && self.failing_since.get_or_insert_with(Instant::now).elapsed() < RECOVERY;
        let state = if is_passing { WatchState::Listing } else { WatchState::Failed(self.failure.offer(error)) };
        self.set_state(state);
    }

    fn set_state(&mut self, state: WatchState) {
        if state == WatchState::Current {
            (self.failing_since, self.failure) = (None, Steady::default());
        }
        if self.state != state {
            if let WatchState::Failed(error) = &state {
                tracing::warn!(kind = %self.object_type, %error, "cannot watch this kind; trying again");
            }
            self.state = state;
            self.subscribers.values().for_each(|subscriber| subscriber.wake.notify_one());
        }
    }
}

fn unlist(index: &mut HashMap<Arc<str>, Vec<SubscriberId>>, key: &str, id: SubscriberId) {
    if let Some(ids) = index.get_mut(key) {
        ids.retain(|listed| *listed != id);
        if ids.is_empty() {
            index.remove(key);
        }
    }
}

#[cfg(test)]
mod tests;
