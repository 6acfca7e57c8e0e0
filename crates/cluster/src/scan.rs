//! Finds out which kinds hold tracked objects, for the Applications whose status does not say.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;
use std::time::Duration;

use futures::StreamExt;
use headway_model::{GroupKind, ObjectType, Tracking};
use tokio::time::timeout;

use crate::mirror::{Change, Detail, list};
use crate::stored::Header;
use crate::{Api, Served};

const KINDS_AT_ONCE: usize = 8;
const KIND_TIMEOUT: Duration = Duration::from_secs(60);

/// For each Application, the kinds in which some object carries its marks.
#[derive(Default)]
pub struct TrackedKinds(HashMap<String, Vec<Arc<ObjectType>>>);

impl TrackedKinds {
    pub fn of(&self, instance: &str) -> impl Iterator<Item = &ObjectType> {
        self.0.get(instance).into_iter().flatten().map(Arc::as_ref)
    }
}

/// The kinds in which Applications had objects when they stopped watching them, since the last scan began. With
/// these, that scan also serves an Application that is deleted without its objects and made again.
pub(crate) type LeftBehind = Arc<parking_lot::Mutex<HashMap<Arc<str>, HashSet<ObjectType>>>>;

/// Reads only metadata. A kind that cannot be listed is left out: its objects are then kept, never deleted.
pub(crate) async fn scan(api: &Api, kinds: Vec<(GroupKind, Served)>, tracking: &Tracking) -> TrackedKinds {
    let mut found = TrackedKinds::default();
    let scans = futures::stream::iter(kinds).map(|(kind, served)| owners_in(api, kind, served, tracking));
    let mut scans = scans.buffer_unordered(KINDS_AT_ONCE);
    while let Some((object_type, owners)) = scans.next().await {
        let object_type = Arc::new(object_type);
        owners.into_iter().for_each(|owner| found.0.entry(owner).or_default().push(object_type.clone()));
    }
    found
}

async fn owners_in(api: &Api, kind: GroupKind, served: Served, tracking: &Tracking) -> (ObjectType, HashSet<String>) {
    let mut owners = HashSet::new();
    let mut note_owner = |change: Change<'_>| {
        if let Change::Listed(raw) = change {
            owners.extend(Header::read(raw.get(), &kind, tracking)?.owner);
        }
        Ok(())
    };
    let path = served.collection(&kind, "");
    match timeout(KIND_TIMEOUT, list(api, &path, Detail::MetadataOnly, &mut note_owner)).await {
        Ok(Ok(_)) => {}
        Ok(Err(error)) => tracing::info!(%kind, %error, "cannot search this kind for objects left from earlier syncs"),
        Err(_) => tracing::info!(%kind, "gave up searching this kind for objects left from earlier syncs"),
    }
    (ObjectType { kind, version: served.version }, owners)
}
