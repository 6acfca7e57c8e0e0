//! The caches of one kind: one for the whole cluster, or one for each namespace where the cluster is limited.

use std::collections::BTreeMap;
use std::sync::Arc;

use headway_model::{ObjectKey, ObjectType, Tracking};
use tokio::sync::Notify;

use super::{Lookup, Store, SubscriberId, WatchState};
use crate::ApiError;
use crate::mirror::Change;

pub(crate) struct Shards {
    /// By namespace. The empty one stands for all.
    stores: BTreeMap<String, Store>,
    last_subscriber: SubscriberId,
}

impl Shards {
    pub fn new(places: &[&str], object_type: &ObjectType, tracking: &Tracking) -> Self {
        let stores = places.iter().map(|place| (place.to_string(), Store::new(object_type.clone(), tracking.clone())));
        Self { stores: stores.collect(), last_subscriber: 0 }
    }

    fn of(&self, namespace: &str) -> Option<&Store> {
        self.stores.get("").or_else(|| self.stores.get(namespace))
    }

    fn of_mut(&mut self, namespace: &str) -> Option<&mut Store> {
        self.stores.get_mut(if self.stores.contains_key("") { "" } else { namespace })
    }

    pub fn object_count(&self) -> usize {
        self.stores.values().map(|store| store.entries.len()).sum()
    }

    pub fn states(&self) -> impl Iterator<Item = &WatchState> {
        self.stores.values().map(Store::state)
    }

    /// None outside the cluster's limits.
    pub fn state_in(&self, namespace: &str) -> Option<&WatchState> {
        self.of(namespace).map(Store::state)
    }

    pub fn lookup(&self, key: &ObjectKey) -> Lookup {
        self.of(&key.namespace).map_or(Lookup::NotLoaded, |store| store.lookup(key))
    }

    pub fn owned(&self, id: SubscriberId) -> Vec<ObjectKey> {
        self.stores.values().flat_map(|store| store.owned(id)).collect()
    }

    pub fn subscribe(&mut self, instance: &Arc<str>, wake: &Arc<Notify>) -> SubscriberId {
        self.last_subscriber += 1;
        self.stores
            .values_mut()
            .for_each(|store| store.subscribe(self.last_subscriber, instance.clone(), wake.clone()));
        self.last_subscriber
    }

    pub fn unsubscribe(&mut self, id: SubscriberId) {
        self.stores.values_mut().for_each(|store| store.unsubscribe(id));
    }

    pub fn want(&mut self, id: SubscriberId, keys: &[&ObjectKey]) {
        for (place, store) in &mut self.stores {
            store.want(id, keys.iter().copied().filter(|key| place.is_empty() || key.namespace == *place));
        }
    }

    pub fn on_watch(&mut self, place: &str, change: Change<'_>) -> Result<(), ApiError> {
        self.stores.get_mut(place).map_or(Ok(()), |store| store.on_watch(change))
    }

    pub fn on_reply(&mut self, json: &str) -> Result<(), ApiError> {
        let namespace = match self.stores.first_key_value() {
            Some((place, store)) if !place.is_empty() => store.header(json)?.key.namespace,
            _ => String::new(),
        };
        self.of_mut(&namespace).map_or(Ok(()), |store| store.on_reply(json))
    }

    pub fn on_gone(&mut self, key: &ObjectKey, uid: Option<&str>) {
        if let Some(store) = self.of_mut(&key.namespace) {
            store.on_gone(key, uid);
        }
    }
}
