//! The kinds that one Application watches.

use std::collections::{BTreeMap, HashSet};
use std::sync::Arc;
use std::time::Duration;

use headway_cluster::{Contact, Lookup, StoredObject, Subscription, TrackedKinds, WatchState};
use headway_model::application::{Application, ResourceStatus, SyncCode};
use headway_model::{GroupKind, ObjectKey, ObjectType, Tracking};
use headway_plan::clusters::outside_limits;
use headway_plan::comparison::Presence;
use jiff::Timestamp;
use tokio::sync::{Notify, watch};
use tokio_util::task::AbortOnDropHandle;

use super::compare::Subject;

/// A first sync goes ahead after this long. What the scan finds later is pruned later.
const SCAN_PATIENCE: Duration = Duration::from_secs(5);
/// How often objects are read whose kind may not be watched.
const POLL: Duration = Duration::from_secs(15);

#[derive(Default)]
pub(super) struct WatchedKinds {
    /// In order. Not a map, whose smallest node is several times the size.
    subscriptions: Vec<(ObjectType, Subscription)>,
    tracking: Option<Tracking>,
    /// The id of the connection that the subscriptions and the scan belong to.
    connection: Option<u64>,
    is_in_contact: bool,
    scan: Scan,
    poller: Option<AbortOnDropHandle<()>>,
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
        if self.connection != Some(cluster.id()) {
            *self = Self { connection: Some(cluster.id()), ..Self::default() };
        }
        self.is_in_contact = cluster.contact() == Contact::Good;
        if self.is_in_contact {
            self.advance_scan(subject);
        }
        let mut by_type: BTreeMap<ObjectType, Vec<&ObjectKey>> = BTreeMap::new();
        wanted.for_each(|(object_type, key)| by_type.entry(object_type.clone()).or_default().push(key));
        by_type.values_mut().for_each(|keys| keys.retain(|key| cluster.scope().includes(&key.namespace)));
        by_type.retain(|object_type, keys| !keys.is_empty() && discovery.find(object_type).is_some());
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
        let mut before =
            BTreeMap::from_iter(std::mem::replace(&mut self.subscriptions, Vec::with_capacity(by_type.len())));
        if self.tracking.replace(settings.tracking.clone()).as_ref() != Some(&settings.tracking) {
            before.clear();
        }
        let mut polls = false;
        for (object_type, keys) in by_type {
            let Some(served) = discovery.find(&object_type).filter(|served| served.watchable) else { continue };
            let subscription =
                before.remove(&object_type).filter(|known| known.served() == served).unwrap_or_else(|| {
                    let (instance, wake) = (subject.instance.clone(), subject.wake.clone());
                    cluster.subscribe(&object_type.kind, served, &settings.tracking, instance, wake)
                });
            // Without a list, the inventory is all that says which objects may be ours.
            let is_polled = subscription.is_anywhere(|state| is_polled(state, subject));
            let recorded: Vec<_> = app.inventory().iter().filter(|_| is_polled).map(ResourceStatus::key).collect();
            let recorded = recorded.iter().filter(|key| key.kind == object_type.kind);
            subscription.want(&keys.into_iter().chain(recorded).collect::<Vec<_>>());
            polls |= is_polled;
            self.subscriptions.push((object_type, subscription));
        }
        self.poller = polls.then(|| self.poller.take().unwrap_or_else(|| wake_regularly(subject.wake.clone())));
    }

    fn advance_scan(&mut self, subject: &Subject<'_>) {
        if matches!(self.scan, Scan::Undecided) && (!has_inventory(subject.app) || has_moved(subject.app)) {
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
                let kinds = self.subscriptions.iter().map(|(watched, _)| watched.clone()).collect();
                Scan::Found { kinds, is_compared: false }
            }
            unchanged => unchanged,
        };
    }

    pub fn note_compared(&mut self) {
        if let Scan::Found { is_compared, .. } = &mut self.scan {
            *is_compared = true;
        }
    }

    /// Whether a first list or the scan has yet to end or the cluster to answer, and if so when to stop waiting unwoken.
    pub fn pending(&self, app: &Application) -> Option<Option<Timestamp>> {
        match &self.scan {
            _ if !self.is_in_contact => Some(None),
            // A deletion has no later chance.
            Scan::Running { .. } if app.is_being_deleted() => Some(None),
            Scan::Running { patient_until, .. } if Timestamp::now() < *patient_until => Some(Some(*patient_until)),
            _ => self
                .subscriptions
                .iter()
                .any(|(_, subscription)| subscription.is_anywhere(|state| *state == WatchState::Listing))
                .then_some(None),
        }
    }

    pub fn exists(&self, key: &ObjectKey) -> bool {
        let mut of_its_kind = self.subscriptions.iter().filter(|(watched, _)| watched.kind == key.kind);
        of_its_kind.any(|(_, subscription)| {
            subscription.state_in(&key.namespace).is_some() && !matches!(subscription.lookup(key), Lookup::Absent)
        })
    }

    pub fn subscription(&self, object_type: &ObjectType) -> Option<&Subscription> {
        self.subscriptions.iter().find(|(watched, _)| watched == object_type).map(|(_, subscription)| subscription)
    }

    /// The objects that may be ours though they are not declared: those that carry our marks, and those of the
    /// inventory that cannot be looked at.
    pub fn candidates(&self, subject: &Subject<'_>) -> BTreeMap<ObjectKey, ObjectType> {
        let mut candidates = BTreeMap::new();
        let is_current = |subscription: &Subscription, key: &ObjectKey| {
            subscription.state_in(&key.namespace) == Some(WatchState::Current)
        };
        for (object_type, subscription) in &self.subscriptions {
            for key in subscription.owned().into_iter().filter(|key| is_current(subscription, key)) {
                candidates.entry(key).or_insert_with(|| object_type.clone());
            }
        }
        for entry in subject.app.inventory() {
            let key = entry.key();
            let watches = || self.subscriptions.iter().filter(|(watched, _)| watched.kind == key.kind);
            if !watches().any(|(_, subscription)| is_current(subscription, &key))
                && !subject.excludes(&key.kind)
                && subject.cluster.scope().includes(&key.namespace)
            {
                let object_type = watches().next().map_or_else(|| entry.object_type(), |(watched, _)| watched.clone());
                candidates.insert(key, object_type);
            }
        }
        candidates
    }

    pub async fn look(&self, subject: &Subject<'_>, object_type: &ObjectType, key: &ObjectKey) -> Seen {
        let unknown = |cause: String| Seen::Nothing(Presence::Unknown(cause.into()));
        let discovery = subject.discovery;
        if let Some(reason) =
            outside_limits(&subject.placement.cluster, key).filter(|_| discovery.find(object_type).is_some())
        {
            return unknown(reason);
        }
        let Some(subscription) = self.subscription(object_type) else {
            return match (discovery.find(object_type), discovery.failure(&key.kind.group)) {
                (Some(_), _) => unknown(format!("{object_type} cannot be listed and watched, so it cannot be managed")),
                (None, Some(cause)) => unknown(cause.to_owned()),
                (None, None) => Seen::Nothing(Presence::KindNotServed),
            };
        };
        let must_read = match subscription.state_in(&key.namespace) {
            Some(state) if is_polled(&state, subject) => true,
            Some(WatchState::Failed(error)) => return unknown(format!("cannot list {object_type}: {error}")),
            _ => matches!(subscription.lookup(key), Lookup::NotLoaded),
        };
        if must_read && let Err(error) = subscription.load(key).await {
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

/// Whether `resource.respectRBAC` has the objects read one by one, because their kind may not be listed.
fn is_polled(state: &WatchState, subject: &Subject<'_>) -> bool {
    subject.settings.respect_rbac && matches!(state, WatchState::Failed(error) if error.code() == Some(403))
}

fn wake_regularly(wake: Arc<Notify>) -> AbortOnDropHandle<()> {
    AbortOnDropHandle::new(tokio::spawn(async move {
        loop {
            tokio::time::sleep(POLL).await;
            wake.notify_one();
        }
    }))
}

/// Whether the inventory may be that of another cluster.
fn has_moved(app: &Application) -> bool {
    let compared = app.status.as_ref().and_then(|status| status.sync.as_ref()?.compared_to.as_ref());
    let (now, before) = (&app.spec.destination, compared.map(|compared| &compared.destination));
    before.is_some_and(|before| (before.server(), before.name()) != (now.server(), now.name()))
}

fn has_inventory(app: &Application) -> bool {
    let sync = app.status.as_ref().and_then(|status| status.sync.as_ref());
    // A deletion lists its hooks and nothing else, so they do not show that the rest is known.
    let tells = |entry: &ResourceStatus| entry.hook != Some(true) || !app.is_being_deleted();
    app.inventory().iter().any(tells) || sync.is_some_and(|sync| sync.status == SyncCode::Synced)
}
