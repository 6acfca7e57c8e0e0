//! Reads live objects: from the shared watches where they run, and otherwise from the cluster.

use std::collections::BTreeMap;
use std::sync::Arc;

use headway_cluster::{ApiError, Lookup, Subscription, WatchState};
use headway_model::{ObjectKey, ObjectType};
use serde_json::Value;
use tokio::sync::Notify;

use super::Inspection;

pub(super) struct Reader {
    /// None for a type that nothing watches.
    watches: BTreeMap<ObjectType, Option<Subscription>>,
}

impl Reader {
    /// `wake` hears of changes to these objects for as long as the reader is kept.
    pub fn new<'a>(
        inspection: &Inspection,
        objects: impl Iterator<Item = (&'a ObjectType, &'a ObjectKey)>,
        wake: &Arc<Notify>,
    ) -> Self {
        let mut by_type: BTreeMap<&ObjectType, Vec<&ObjectKey>> = BTreeMap::new();
        objects.for_each(|(object_type, key)| by_type.entry(object_type).or_default().push(key));
        let join = |(object_type, keys): (&ObjectType, Vec<&ObjectKey>)| {
            let subscription = inspection.cluster.join(object_type, &inspection.settings.tracking, wake.clone());
            (object_type.clone(), subscription.inspect(|subscription| subscription.want(&keys)))
        };
        Self { watches: by_type.into_iter().map(join).collect() }
    }

    pub fn hears_of_every_change(&self) -> bool {
        let is_current = |it: &Subscription| !it.is_anywhere(|state| *state != WatchState::Current);
        self.watches.values().all(|subscription| subscription.as_ref().is_some_and(is_current))
    }

    pub async fn read(
        &self,
        inspection: &Inspection,
        object_type: &ObjectType,
        key: &ObjectKey,
    ) -> Result<Option<Value>, ApiError> {
        let watch = self.watches.get(object_type).and_then(Option::as_ref);
        match watch.filter(|it| it.state_in(&key.namespace) == Some(WatchState::Current)).map(|it| it.lookup(key)) {
            Some(Lookup::Present(object)) => return Ok(Some(object.to_value())),
            Some(Lookup::Absent) => return Ok(None),
            _ => {}
        }
        let collection = inspection.collection(object_type, &key.namespace);
        let Some(collection) = collection.filter(|_| !key.name.is_empty()) else { return Ok(None) };
        match inspection.cluster.api().get(&collection.join(&key.name)).await {
            Err(error) if error.is_not_found() => Ok(None),
            reply => reply?.json().map(Some),
        }
    }
}
