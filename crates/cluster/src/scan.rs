//! Finds out which kinds hold tracked objects, for the Applications whose status does not say.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;
use std::time::Duration;

use futures::StreamExt;
use headway_model::{ObjectType, Tracking};
use tokio::time::timeout;

use crate::mirror::{Change, Detail, list};
use crate::stored::Header;
use crate::{Api, ApiError, Path};

const KINDS_AT_ONCE: usize = 8;
const KIND_TIMEOUT: Duration = Duration::from_secs(60);
const ATTEMPTS: usize = 4;
const BETWEEN_ATTEMPTS: Duration = Duration::from_millis(100);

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
pub(crate) async fn scan(api: &Api, collections: Vec<(ObjectType, Path)>, tracking: &Tracking) -> TrackedKinds {
    let mut found = TrackedKinds::default();
    let scans =
        futures::stream::iter(collections).map(|(object_type, path)| owners_in(api, object_type, path, tracking));
    let mut scans = scans.buffer_unordered(KINDS_AT_ONCE);
    while let Some((object_type, owners)) = scans.next().await {
        let object_type = Arc::new(object_type);
        for owner in owners {
            let kinds = found.0.entry(owner).or_default();
            if !kinds.contains(&object_type) {
                kinds.push(object_type.clone());
            }
        }
    }
    found
}

async fn owners_in(
    api: &Api,
    object_type: ObjectType,
    path: Path,
    tracking: &Tracking,
) -> (ObjectType, HashSet<String>) {
    let kind = &object_type.kind;
    let mut owners = HashSet::new();
    let mut note_owner = |change: Change<'_>| {
        if let Change::Listed(raw) = change {
            owners.extend(Header::read(raw.get(), kind, tracking)?.owner);
        }
        Ok(())
    };
    let mut attempts = 1;
    loop {
        match timeout(KIND_TIMEOUT, list(api, &path, Detail::MetadataOnly, &mut note_owner)).await {
            Ok(Err(ApiError::Lost)) => {
                api.link().reaches(true).await;
                continue;
            }
            Ok(Err(error)) if attempts < ATTEMPTS && (error.may_pass() || error.code() == Some(410)) => {
                attempts += 1;
                tokio::time::sleep(BETWEEN_ATTEMPTS).await;
                continue;
            }
            Ok(Ok(_)) => {}
            // A limited account may list few kinds.
            Ok(Err(error)) if error.code() == Some(403) => tracing::debug!(%kind, "may not search this kind"),
            Ok(Err(error)) => {
                tracing::info!(%kind, %error, "cannot search this kind for objects left from earlier syncs")
            }
            Err(_) => tracing::info!(%kind, "gave up searching this kind for objects left from earlier syncs"),
        }
        break;
    }
    (object_type, owners)
}
