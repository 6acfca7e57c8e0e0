//! One watch of a kind, shared by every Application that uses the kind. It ends with its last subscriber.

use std::sync::Arc;

use headway_model::cluster::Scope;
use headway_model::{GroupKind, ObjectKey, ObjectType, Tracking};
use parking_lot::Mutex;
use tokio::sync::Notify;
use tokio_util::task::AbortOnDropHandle;

use crate::mirror::{Change, Detail, mirror};
use crate::scan::LeftBehind;
use crate::store::{Shards, SubscriberId};
use crate::{Api, ApiError, Lookup, Path, Served, WatchState};

pub(crate) struct KindWatch {
    pub api: Api,
    pub served: Served,
    pub store: Arc<Mutex<Shards>>,
    _tasks: Vec<AbortOnDropHandle<()>>,
}

impl KindWatch {
    pub fn start(api: Api, scope: &Scope, kind: &GroupKind, served: Served, tracking: &Tracking) -> Self {
        let object_type = ObjectType { kind: kind.clone(), version: served.version.clone() };
        let places = served.places(scope);
        let store = Arc::new(Mutex::new(Shards::new(&places, &object_type, tracking)));
        let tasks = places.into_iter().map(|place| {
            let (api, store, path, place) =
                (api.clone(), store.clone(), served.collection(kind, place), place.to_owned());
            let kind = kind.clone();
            AbortOnDropHandle::new(tokio::spawn(async move {
                let take_in = |change: Change<'_>| {
                    api.link().meter.event(&kind, &change);
                    store.lock().on_watch(&place, change)
                };
                mirror(&api, &path, Detail::Whole, take_in).await;
            }))
        });
        Self { _tasks: tasks.collect(), api, served, store }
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
        let id = watch.store.lock().subscribe(&instance, &wake);
        Self { watch, id, instance, left_behind }
    }

    pub fn served(&self) -> &Served {
        &self.watch.served
    }

    /// Whether there is a namespace, or else the whole cluster, in which the watch's state is such.
    pub fn is_anywhere(&self, such: impl Fn(&WatchState) -> bool) -> bool {
        self.watch.store.lock().states().any(such)
    }

    /// None outside the cluster's limits.
    pub fn state_in(&self, namespace: &str) -> Option<WatchState> {
        self.watch.store.lock().state_in(namespace).cloned()
    }

    /// Replaces the objects that are followed whatever their marks.
    pub fn want(&self, keys: &[&ObjectKey]) {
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
