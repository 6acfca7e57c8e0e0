//! One destination cluster, shared by the Applications that deploy to it.

use std::collections::HashMap;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Weak};
use std::time::Duration;

use headway_model::cluster::{RegisteredCluster, Scope};
use headway_model::{GroupKind, ObjectType, Tracking, redact_repo_url};
use headway_plan::diff::Schema;
use parking_lot::Mutex;
use tokio::sync::{Notify, watch};
use tokio::time::Instant;
use tokio_util::sync::CancellationToken;
use tokio_util::task::AbortOnDropHandle;

use crate::contact::Monitor;
use crate::kind_watch::KindWatch;
use crate::scan::LeftBehind;
use crate::schemas::Schemas;
use crate::{Api, ApiError, CacheSize, Contact, Discovery, Served, Subscription, TrackedKinds, discovery, scan};

/// How long one scan serves the Applications that appear.
const SCAN_LIFETIME: Duration = Duration::from_secs(120);

type ScanResult = watch::Receiver<Option<Arc<TrackedKinds>>>;

struct Scan {
    tracking: Tracking,
    began: Instant,
    result: ScanResult,
}

pub struct Cluster {
    id: u64,
    api: Api,
    scope: Scope,
    contact: watch::Receiver<Contact>,
    discovery: watch::Receiver<Option<Arc<Discovery>>>,
    watches: Mutex<HashMap<(ObjectType, Tracking), Weak<KindWatch>>>,
    schemas: Schemas,
    scan: Mutex<Option<Scan>>,
    left_behind: LeftBehind,
    /// Ends its tasks.
    dropped: CancellationToken,
}

impl Drop for Cluster {
    fn drop(&mut self) {
        self.dropped.cancel();
    }
}

impl Cluster {
    /// The cluster that Headway is connected to. It is not probed: while it is lost, there is nowhere to say so.
    pub fn start(api: Api) -> Self {
        let (published, discovery) = watch::channel(None);
        let scope = api.link().confinement.get().cloned().unwrap_or_default();
        let cluster = Self::new(api.clone(), scope, discovery, watch::channel(Contact::Good).1);
        cluster.spawn(async move {
            discovery::keep_fresh(&api, &published).await;
        });
        cluster
    }

    /// To be called on the cluster that Headway is connected to. `known` is what an earlier connection to the same
    /// server found, which lets renders go on. Nothing is compared until it has been checked.
    pub fn connect_to(&self, registered: &RegisteredCluster, known: Option<Arc<Discovery>>) -> Self {
        let (discovery, contact) = (watch::Sender::new(known), watch::Sender::new(Contact::Unsure));
        let api = self.api.to(registered);
        let cluster = Self::new(api.clone(), registered.scope.clone(), discovery.subscribe(), contact.subscribe());
        let monitor = Monitor { api, server: redact_repo_url(&registered.server), discovery, contact };
        cluster.spawn(async move {
            monitor.run().await;
        });
        cluster
    }

    fn new(
        api: Api,
        scope: Scope,
        discovery: watch::Receiver<Option<Arc<Discovery>>>,
        contact: watch::Receiver<Contact>,
    ) -> Self {
        static STARTED: AtomicU64 = AtomicU64::new(0);
        Self {
            id: STARTED.fetch_add(1, Ordering::Relaxed),
            api,
            scope,
            contact,
            discovery,
            watches: Mutex::default(),
            schemas: Schemas::default(),
            scan: Mutex::default(),
            left_behind: LeftBehind::default(),
            dropped: CancellationToken::new(),
        }
    }

    fn spawn(&self, task: impl Future<Output = ()> + Send + 'static) {
        tokio::spawn(self.dropped.clone().run_until_cancelled_owned(task));
    }

    /// Differs for each connection, even to the same server.
    pub fn id(&self) -> u64 {
        self.id
    }

    pub fn api(&self) -> &Api {
        &self.api
    }

    pub fn scope(&self) -> &Scope {
        &self.scope
    }

    pub fn contact(&self) -> Contact {
        self.contact.borrow().clone()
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

    /// Wakes whenever the served kinds or the contact change, for as long as the handle is kept.
    pub fn wake_on_change(&self, wake: Arc<Notify>) -> AbortOnDropHandle<()> {
        let (mut discovery, mut contact) = (self.discovery.clone(), self.contact.clone());
        discovery.mark_unchanged();
        contact.mark_unchanged();
        AbortOnDropHandle::new(tokio::spawn(async move {
            loop {
                tokio::select! {
                    Ok(()) = discovery.changed() => wake.notify_one(),
                    Ok(()) = contact.changed() => wake.notify_one(),
                    else => return,
                }
            }
        }))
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
            let watch = Arc::new(KindWatch::start(self.api.clone(), &self.scope, kind, served.clone(), tracking));
            watches.retain(|_, watch| watch.strong_count() > 0);
            watches.insert(key, Arc::downgrade(&watch));
            watch
        });
        Subscription::new(watch, instance, wake, self.left_behind.clone())
    }

    pub fn cache_size(&self) -> CacheSize {
        let watches: Vec<_> = self.watches.lock().values().filter_map(Weak::upgrade).collect();
        let objects = watches.iter().map(|watch| watch.store.lock().object_count()).sum();
        CacheSize { kinds: watches.len(), objects, age: self.api.link().meter.since.elapsed() }
    }

    /// Those who subscribe from now on start from a new list, which has all that another replica has written.
    pub fn forget_watches(&self) {
        self.watches.lock().clear();
        self.scan.lock().take();
    }

    /// Reads along with the watch of a kind, if one is running. It is woken only for what it wants.
    pub fn join(&self, object_type: &ObjectType, tracking: &Tracking, wake: Arc<Notify>) -> Option<Subscription> {
        let watch = self.watches.lock().get(&(object_type.clone(), tracking.clone()))?.upgrade()?;
        Some(Subscription::new(watch, Arc::default(), wake, LeftBehind::default()))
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
        let collections = kinds.flat_map(|(kind, served)| {
            let object_type = ObjectType { kind: kind.clone(), version: served.version.clone() };
            served
                .places(&self.scope)
                .into_iter()
                .map(move |place| (object_type.clone(), served.collection(kind, place)))
        });
        let collections = collections.collect();
        let (publish, result) = watch::channel(None);
        self.spawn({
            let (api, tracking) = (self.api.clone(), tracking.clone());
            async move { drop(publish.send_replace(Some(Arc::new(scan::scan(&api, collections, &tracking).await)))) }
        });
        *last = Some(Scan { tracking: tracking.clone(), began: Instant::now(), result: result.clone() });
        result
    }
}
