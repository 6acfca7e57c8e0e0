//! One Application's hold on the cluster that it deploys to.

use std::sync::{Arc, Weak};

use headway_cluster::{Census, Cluster, Contact, Discovery};
use headway_model::application::Application;
use headway_model::settings::Settings;
use headway_plan::admission::Admission;
use headway_plan::notice::Notice;
use headway_plan::policy::Placement;
use headway_plan::{clusters, orphans};
use tokio::sync::Notify;
use tokio_util::task::AbortOnDropHandle;

use crate::claims::Claimant;
use crate::clusters::CensusKey;
use crate::context::Context;

pub(super) struct Destination {
    context: Arc<Context>,
    instance: Arc<str>,
    wake: Arc<Notify>,
    hold: Option<Hold>,
    lookout: Option<Box<Lookout>>,
}

struct Hold {
    cluster: Arc<Cluster>,
    /// None for Headway's own cluster, whose changes wake every Application.
    _waker: Option<AbortOnDropHandle<()>>,
}

/// The search for orphans in the destination namespace.
struct Lookout {
    census: Arc<Census>,
    subject: (CensusKey, String),
    /// An object that was taken over in sync has no marks, so only its claim says that it is managed.
    claims: Claimant,
    /// What the census was last told to cover.
    covered: (Weak<Discovery>, Weak<Settings>),
}

/// What one pass knows of the destination.
#[derive(Default)]
pub(super) struct Reach {
    /// None until it has first answered. It stays during an outage, so that renders and claims keep up with Git.
    pub connected: Option<Connected>,
    pub outage: Option<String>,
    pub notices: Vec<Notice>,
}

pub(super) struct Connected {
    pub cluster: Arc<Cluster>,
    pub discovery: Arc<Discovery>,
}

impl Destination {
    pub fn new(context: &Arc<Context>, instance: &Arc<str>, wake: &Arc<Notify>) -> Self {
        Self { context: context.clone(), instance: instance.clone(), wake: wake.clone(), hold: None, lookout: None }
    }

    pub fn follow(&mut self, app: &Application, settings: &Arc<Settings>, admission: &Admission) -> Reach {
        let Ok(placement) = admission.placement() else {
            self.release();
            return Reach::default();
        };
        let cluster = self.context.clusters.connection(&self.context.cluster, &placement.cluster);
        if self.hold.as_ref().is_none_or(|hold| hold.cluster.id() != cluster.id()) {
            let is_own = cluster.id() == self.context.cluster.id();
            let waker = (!is_own).then(|| cluster.wake_on_change(self.wake.clone()));
            self.hold = Some(Hold { cluster: cluster.clone(), _waker: waker });
            self.context.clusters.reconsider(&self.instance);
        }
        let outage = match cluster.contact() {
            Contact::Lost(cause) => Some(clusters::describe_outage(&placement.cluster, cause)),
            Contact::Good | Contact::Unsure => None,
        };
        let connected = cluster.discovery().map(|discovery| Connected { cluster, discovery });
        let warning = match connected.as_ref().filter(|_| admission.verdict().is_ok()) {
            Some(connected) if orphans::rules(app, placement).is_some() => {
                self.orphans(app, settings, placement, connected)
            }
            _ => {
                self.lookout = None;
                None
            }
        };
        Reach { connected, outage, notices: warning.into_iter().collect() }
    }

    pub fn release(&mut self) {
        (self.hold, self.lookout) = (None, None);
    }

    fn orphans(
        &mut self,
        app: &Application,
        settings: &Arc<Settings>,
        placement: &Placement,
        Connected { cluster, discovery }: &Connected,
    ) -> Option<Notice> {
        let namespace = app.spec.destination.namespace();
        let place = if cluster.scope().is_limited() { namespace } else { "" };
        let subject = ((cluster.id(), place.to_owned(), settings.tracking.clone()), namespace.to_owned());
        let lookout = self.lookout.take().filter(|lookout| lookout.subject == subject).unwrap_or_else(|| {
            let census = self.context.clusters.census(&subject.0, || {
                let context = Arc::downgrade(&self.context);
                let exists =
                    move |instance: &str| context.upgrade().is_some_and(|it| it.slots.lock().contains_key(instance));
                Census::new(cluster.api().clone(), place, settings.tracking.clone(), Box::new(exists))
            });
            census.join(namespace, &self.wake);
            let claims = self.context.claims.join(&placement.cluster.server, self.instance.clone(), self.wake.clone());
            Box::new(Lookout { census, subject, claims, covered: Default::default() })
        });
        let lookout = self.lookout.insert(lookout);
        let covered = (Arc::downgrade(discovery), Arc::downgrade(settings));
        if !lookout.covered.0.ptr_eq(&covered.0) || !lookout.covered.1.ptr_eq(&covered.1) {
            let kinds = discovery.kinds().filter(|(kind, served)| {
                served.namespaced
                    && served.watchable
                    && !settings.resource_filter.excludes(kind, &placement.cluster.server)
            });
            lookout.census.cover(&kinds.collect());
            lookout.covered = covered;
        }
        let found = lookout.census.strays(namespace).map(|strays| {
            let mut found = orphans::reportable(app, placement, strays);
            lookout.claims.watch_leftovers(found.iter().cloned().collect());
            found.retain(|key| lookout.claims.other_declarer(key, None).is_none());
            found
        });
        orphans::warning(app, found)
    }
}

impl Drop for Destination {
    fn drop(&mut self) {
        self.context.clusters.reconsider(&self.instance);
    }
}
