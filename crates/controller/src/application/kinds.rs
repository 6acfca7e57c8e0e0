//! The kinds that one Application watches.

use std::collections::{BTreeMap, HashSet};
use std::sync::Arc;
use std::time::Duration;

use headway_cluster::{Discovery, Lookup, StoredObject, Subscription, TrackedKinds, WatchState};
use headway_model::application::{Application, ResourceStatus, SyncCode};
use headway_model::{GroupKind, ObjectKey, ObjectType, Tracking};
use headway_plan::comparison::Presence;
use jiff::Timestamp;
use tokio::sync::watch;
use tokio_util::task::AbortOnDropHandle;

use super::compare::Subject;

/// A first sync goes ahead after this long. What the scan finds later is pruned later.
const SCAN_PATIENCE: Duration = Duration::from_secs(5);

#[derive(Default)]
pub(super) struct WatchedKinds {
    subscriptions: BTreeMap<ObjectType, Subscription>,
    tracking: Option<Tracking>,
    scan: Scan,
}

/// The search for objects of an Application whose status lists none.
#[derive(Default)]
enum Scan {
    #[default]
    Undecided,
    Running {
        result: watch::Receiver<Option<Arc<TrackedKinds>>>,
        patient_until: Timestamp,
        _waker: AbortOnDropHandle<()>,
    },
    /// These kinds are watched until a comparison has put their objects into the status.
    Found {
        kinds: Vec<ObjectType>,
        is_compared: bool,
    },
    Over,
}

pub(super) enum Seen {
    Object(Arc<StoredObject>),
    Nothing(Presence),
}

impl WatchedKinds {
    /// Watches the kinds of these objects, and those that may hold leftovers.
    pub fn follow<'a>(&mut self, subject: &Subject<'_>, wanted: impl Iterator<Item = (&'a ObjectType, &'a ObjectKey)>) {
        let Subject { cluster, app, settings, discovery, .. } = subject;
        self.advance_scan(subject);
        let mut by_type: BTreeMap<ObjectType, Vec<&ObjectKey>> = BTreeMap::new();
        wanted.for_each(|(object_type, key)| by_type.entry(object_type.clone()).or_default().push(key));
        by_type.retain(|object_type, _| discovery.find(object_type).is_some());
        let scanned = if let Scan::Found { kinds, .. } = &self.scan { kinds.as_slice() } else { &[] };
        let mut covered: HashSet<GroupKind> = by_type.keys().map(|object_type| object_type.kind.clone()).collect();
        for recorded in app.inventory().iter().map(ResourceStatus::object_type).chain(scanned.iter().cloned()) {
            if let Some(served) = discovery.find(&recorded).or(discovery.versions(&recorded.kind).first())
                && !subject.excludes(&recorded.kind)
                && covered.insert(recorded.kind.clone())
            {
                by_type.insert(ObjectType { version: served.version.clone(), ..recorded }, Vec::new());
            }
        }
        let mut before = std::mem::take(&mut self.subscriptions);
        if self.tracking.replace(settings.tracking.clone()).as_ref() != Some(&settings.tracking) {
            before.clear();
        }
        for (object_type, keys) in by_type {
            let Some(served) = discovery.find(&object_type).filter(|served| served.watchable) else { continue };
            let subscription =
                before.remove(&object_type).filter(|known| known.served() == served).unwrap_or_else(|| {
                    let (instance, wake) = (subject.instance.clone(), subject.wake.clone());
                    cluster.subscribe(&object_type.kind, served, &settings.tracking, instance, wake)
                });
            subscription.want(keys.into_iter());
            self.subscriptions.insert(object_type, subscription);
        }
    }

    fn advance_scan(&mut self, subject: &Subject<'_>) {
        if matches!(self.scan, Scan::Undecided) && !has_inventory(subject.app) {
            let result = subject.cluster.tracked_kinds(&subject.settings.tracking, |kind| !subject.excludes(kind));
            let (mut finished, wake) = (result.clone(), subject.wake.clone());
            let waker = tokio::spawn(async move {
                let _ = finished.wait_for(Option::is_some).await;
                wake.notify_one();
            });
            let patient_until = Timestamp::now().checked_add(SCAN_PATIENCE).unwrap_or(Timestamp::MAX);
            self.scan = Scan::Running { result, patient_until, _waker: AbortOnDropHandle::new(waker) };
        }
        self.scan = match std::mem::take(&mut self.scan) {
            Scan::Running { result, .. } if result.borrow().is_some() => {
                let mut kinds = subject.cluster.kinds_left_by(subject.instance);
                kinds.extend(result.borrow().iter().flat_map(|found| found.of(subject.instance)).cloned());
                Scan::Found { kinds, is_compared: false }
            }
            Scan::Found { is_compared: true, .. } if has_inventory(subject.app) => Scan::Over,
            Scan::Undecided => Scan::Over,
            // Someone has wiped the status.
            Scan::Over if !has_inventory(subject.app) => {
                Scan::Found { kinds: self.subscriptions.keys().cloned().collect(), is_compared: false }
            }
            unchanged => unchanged,
        };
    }

    pub fn note_compared(&mut self) {
        if let Scan::Found { is_compared, .. } = &mut self.scan {
            *is_compared = true;
        }
    }

    /// Whether a first list or the scan has yet to end, and if so when to stop waiting unwoken.
    pub fn pending(&self, app: &Application) -> Option<Option<Timestamp>> {
        match &self.scan {
            // A deletion has no later chance.
            Scan::Running { .. } if app.is_being_deleted() => Some(None),
            Scan::Running { patient_until, .. } if Timestamp::now() < *patient_until => Some(Some(*patient_until)),
            _ => self
                .subscriptions
                .values()
                .any(|subscription| subscription.state() == WatchState::Listing)
                .then_some(None),
        }
    }

    pub fn exists(&self, key: &ObjectKey) -> bool {
        let mut of_its_kind = self.subscriptions.iter().filter(|(watched, _)| watched.kind == key.kind);
        of_its_kind.any(|(_, subscription)| !matches!(subscription.lookup(key), Lookup::Absent))
    }

    pub fn subscription(&self, object_type: &ObjectType) -> Option<&Subscription> {
        self.subscriptions.get(object_type)
    }

    /// The objects that may be ours though they are not declared: those that carry our marks, and those of the
    /// inventory that cannot be looked at.
    pub fn candidates(&self, subject: &Subject<'_>) -> BTreeMap<ObjectKey, ObjectType> {
        let mut candidates = BTreeMap::new();
        let mut readable = HashSet::new();
        for (object_type, subscription) in &self.subscriptions {
            if subscription.state() == WatchState::Current && readable.insert(&object_type.kind) {
                candidates.extend(subscription.owned().into_iter().map(|key| (key, object_type.clone())));
            }
        }
        for entry in subject.app.inventory() {
            let recorded = entry.object_type();
            if !readable.contains(&recorded.kind) && !subject.excludes(&recorded.kind) {
                let watched = self.subscriptions.keys().find(|watched| watched.kind == recorded.kind);
                candidates.insert(entry.key(), watched.cloned().unwrap_or(recorded));
            }
        }
        candidates
    }

    pub async fn look(&self, discovery: &Discovery, object_type: &ObjectType, key: &ObjectKey) -> Seen {
        let unknown = |cause: String| Seen::Nothing(Presence::Unknown(cause.into()));
        let Some(subscription) = self.subscription(object_type) else {
            return match (discovery.find(object_type), discovery.failure(&key.kind.group)) {
                (Some(_), _) => unknown(format!("{object_type} cannot be listed and watched, so it cannot be managed")),
                (None, Some(cause)) => unknown(cause.to_owned()),
                (None, None) => Seen::Nothing(Presence::KindNotServed),
            };
        };
        if let WatchState::Failed(error) = subscription.state() {
            return unknown(format!("cannot list {object_type}: {error}"));
        }
        if matches!(subscription.lookup(key), Lookup::NotLoaded)
            && let Err(error) = subscription.load(key).await
        {
            return unknown(format!("cannot read {key}: {error}"));
        }
        match subscription.lookup(key) {
            Lookup::Present(object) => Seen::Object(object),
            Lookup::Absent => Seen::Nothing(Presence::Absent),
            Lookup::NotLoaded => unknown(format!("{key} is changing too fast to be read")),
            Lookup::Unreadable => unknown(format!("{key} is nested too deeply to be read")),
        }
    }
}

fn has_inventory(app: &Application) -> bool {
    let sync = app.status.as_ref().and_then(|status| status.sync.as_ref());
    !app.inventory().is_empty() || sync.is_some_and(|sync| sync.status == SyncCode::Synced)
}
