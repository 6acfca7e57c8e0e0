//! One destination cluster, shared by the Applications that deploy to it.

use std::collections::HashMap;
use std::sync::{Arc, Weak};
use std::time::Duration;

use headway_model::{GroupKind, ObjectType, Tracking};
use headway_plan::diff::Schema;
use parking_lot::Mutex;
use tokio::sync::{Notify, watch};
use tokio::time::Instant;
use tokio_util::task::AbortOnDropHandle;

use crate::kind_watch::KindWatch;
use crate::scan::LeftBehind;
use crate::schemas::Schemas;
use crate::{Api, ApiError, Discovery, Served, Subscription, TrackedKinds, discovery, scan};

/// How long one scan serves the Applications that appear.
const SCAN_LIFETIME: Duration = Duration::from_secs(120);

type ScanResult = watch::Receiver<Option<Arc<TrackedKinds>>>;

struct Scan {
    tracking: Tracking,
    began: Instant,
    result: ScanResult,
}

pub struct Cluster {
    api: Api,
    discovery: watch::Receiver<Option<Arc<Discovery>>>,
    watches: Mutex<HashMap<(ObjectType, Tracking), Weak<KindWatch>>>,
    schemas: Schemas,
    scan: Mutex<Option<Scan>>,
    left_behind: LeftBehind,
    _discovery_task: AbortOnDropHandle<()>,
}

impl Cluster {
    pub fn start(api: Api) -> Self {
        let (published, discovery) = watch::channel(None);
        let task = tokio::spawn({
            let api = api.clone();
            async move {
                discovery::keep_fresh(&api, &published).await;
            }
        });
        Self {
            api,
            discovery,
            watches: Mutex::default(),
            schemas: Schemas::default(),
            scan: Mutex::default(),
            left_behind: LeftBehind::default(),
            _discovery_task: AbortOnDropHandle::new(task),
        }
    }

    pub fn api(&self) -> &Api {
        &self.api
    }

    /// None until the server has first answered.
    pub fn discovery(&self) -> Option<Arc<Discovery>> {
        self.discovery.borrow().clone()
    }

    /// Calls `changed` whenever the served kinds change.
    pub async fn on_discovery(&self, mut changed: impl FnMut()) {
        let mut discovery = self.discovery.clone();
        while discovery.changed().await.is_ok() {
            changed();
        }
    }

    /// Joins the watch of a kind, and starts it for the first to ask.
    pub fn subscribe(
        &self,
        kind: &GroupKind,
        served: &Served,
        tracking: &Tracking,
        instance: Arc<str>,
        wake: Arc<Notify>,
    ) -> Subscription {
        let key = (ObjectType { kind: kind.clone(), version: served.version.clone() }, tracking.clone());
        let mut watches = self.watches.lock();
        let running = watches.get(&key).and_then(Weak::upgrade).filter(|watch| watch.served == *served);
        let watch = running.unwrap_or_else(|| {
            let watch = Arc::new(KindWatch::start(self.api.clone(), kind, served.clone(), tracking.clone()));
            watches.retain(|_, watch| watch.strong_count() > 0);
            watches.insert(key, Arc::downgrade(&watch));
            watch
        });
        Subscription::new(watch, instance, wake, self.left_behind.clone())
    }

    pub async fn schema(&self, object_type: &ObjectType) -> Result<Schema, ApiError> {
        self.schemas.get(&self.api, object_type).await
    }

    /// What the last scan cannot know of.
    pub fn kinds_left_by(&self, instance: &str) -> Vec<ObjectType> {
        self.left_behind.lock().remove(instance).into_iter().flatten().collect()
    }

    /// The result of a recent scan for tracked objects, or of a new one of the kinds that `include` accepts.
    pub fn tracked_kinds(&self, tracking: &Tracking, include: impl Fn(&GroupKind) -> bool) -> ScanResult {
        let mut last = self.scan.lock();
        if let Some(scan) =
            last.as_ref().filter(|scan| scan.tracking == *tracking && scan.began.elapsed() < SCAN_LIFETIME)
        {
            return scan.result.clone();
        }
        self.left_behind.lock().clear();
        let discovery = self.discovery().unwrap_or_default();
        let kinds = discovery.kinds().filter(|(kind, served)| served.watchable && include(kind));
        let kinds = kinds.map(|(kind, served)| (kind.clone(), served.clone())).collect();
        let (publish, result) = watch::channel(None);
        tokio::spawn({
            let (api, tracking) = (self.api.clone(), tracking.clone());
            async move { publish.send_replace(Some(Arc::new(scan::scan(&api, kinds, &tracking).await))) }
        });
        *last = Some(Scan { tracking: tracking.clone(), began: Instant::now(), result: result.clone() });
        result
    }
}
