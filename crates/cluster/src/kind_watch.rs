//! One watch of a kind, shared by every Application that uses the kind. It ends with its last subscriber.

use std::sync::Arc;

use headway_model::{GroupKind, ObjectKey, ObjectType, Tracking};
use parking_lot::Mutex;
use tokio::sync::Notify;
use tokio_util::task::AbortOnDropHandle;

use crate::mirror::{Change, Detail, mirror};
use crate::scan::LeftBehind;
use crate::store::{Store, SubscriberId};
use crate::{Api, ApiError, Lookup, Path, Served, WatchState};

pub(crate) struct KindWatch {
    pub api: Api,
    pub served: Served,
    pub store: Arc<Mutex<Store>>,
    _task: AbortOnDropHandle<()>,
}

impl KindWatch {
    pub fn start(api: Api, kind: &GroupKind, served: Served, tracking: Tracking) -> Self {
        let object_type = ObjectType { kind: kind.clone(), version: served.version.clone() };
        let store = Arc::new(Mutex::new(Store::new(object_type, tracking)));
        let task = tokio::spawn({
            let (api, store, path) = (api.clone(), store.clone(), served.collection(kind, ""));
            async move {
                mirror(&api, &path, Detail::Whole, |change: Change<'_>| store.lock().on_watch(change)).await;
            }
        });
        Self { api, served, store, _task: AbortOnDropHandle::new(task) }
    }

    pub fn path_of(&self, key: &ObjectKey) -> Path {
        self.served.collection(&key.kind, &key.namespace).join(&key.name)
    }

    pub fn take_in(&self, reply: &[u8]) -> Result<(), ApiError> {
        self.store.lock().on_reply(&String::from_utf8_lossy(reply))
    }
}

/// An Application's view of one kind. It is woken for the objects that it owns or wants, and for no other.
pub struct Subscription {
    pub(crate) watch: Arc<KindWatch>,
    id: SubscriberId,
    instance: Arc<str>,
    left_behind: LeftBehind,
}

impl Subscription {
    pub(crate) fn new(watch: Arc<KindWatch>, instance: Arc<str>, wake: Arc<Notify>, left_behind: LeftBehind) -> Self {
        let id = watch.store.lock().subscribe(instance.clone(), wake);
        Self { watch, id, instance, left_behind }
    }

    pub fn served(&self) -> &Served {
        &self.watch.served
    }

    pub fn state(&self) -> WatchState {
        self.watch.store.lock().state().clone()
    }

    /// Replaces the objects that are followed whatever their marks.
    pub fn want<'a>(&self, keys: impl Iterator<Item = &'a ObjectKey>) {
        self.watch.store.lock().want(self.id, keys);
    }

    /// The objects whose marks name this Application.
    pub fn owned(&self) -> Vec<ObjectKey> {
        self.watch.store.lock().owned(self.id)
    }

    pub fn lookup(&self, key: &ObjectKey) -> Lookup {
        self.watch.store.lock().lookup(key)
    }

    /// Reads a wanted object from the server into the cache.
    pub async fn load(&self, key: &ObjectKey) -> Result<(), ApiError> {
        let known = self.lookup(key);
        match self.watch.api.get(&self.watch.path_of(key)).await {
            Ok(reply) => self.watch.take_in(&reply.body),
            Err(error) if error.is_not_found() => {
                let uid = if let Lookup::Present(object) = &known { Some(&*object.uid) } else { None };
                self.watch.store.lock().on_gone(key, uid);
                Ok(())
            }
            Err(error) => Err(error),
        }
    }
}

impl Drop for Subscription {
    fn drop(&mut self) {
        if let Some(key) = self.owned().pop() {
            let object_type = ObjectType { kind: key.kind, version: self.served().version.clone() };
            self.left_behind.lock().entry(self.instance.clone()).or_default().insert(object_type);
        }
        self.watch.store.lock().unsubscribe(self.id);
    }
}
