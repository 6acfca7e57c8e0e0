//! What all the Applications' tasks share.

use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use headway_cluster::{Cluster, Path, Relister};
use headway_generate::Generators;
use headway_model::application::Application;
use headway_model::cluster::RegisteredCluster;
use headway_model::names;
use headway_model::settings::ScriptSettings;
use headway_plan::admission::Unplaced;
use headway_plan::done::Standing;
use headway_plan::shares::Share;
use headway_render::Renderer;
use headway_script::Pool;
use parking_lot::{Mutex, RwLock};
use tokio_util::sync::CancellationToken;

use crate::claims::Claims;
use crate::clusters::Clusters;
use crate::configuration::Configuration;
use crate::directory::Directory;
use crate::events::Events;
use crate::handle::{Attempts, Greetings, Records};
use crate::inspect::Inspections;
use crate::notifications::Notifications;
use crate::peers::Peers;
use crate::readiness::{Input, Readiness};
use crate::replicas::Replicas;
use crate::scripts::Customizations;
use crate::sets::Sets;
use crate::slot::Slot;
use crate::standby::Standby;
use crate::standings::Followers;
use crate::turns::Turns;

pub(crate) struct Context {
    pub namespace: String,
    /// The one that holds the Applications.
    pub cluster: Arc<Cluster>,
    pub clusters: Clusters,
    pub renderer: Renderer,
    pub scripts: Pool,
    pub generators: Generators,
    pub customizations: Customizations,
    pub configuration: RwLock<Configuration>,
    /// By the Application's instance name.
    pub slots: Mutex<HashMap<String, Arc<Slot>>>,
    pub directory: Arc<Directory>,
    pub inspections: Inspections,
    pub read_only: AtomicBool,
    pub sets: Sets,
    pub records: Records,
    pub attempts: Attempts,
    pub greetings: Greetings,
    pub claims: Claims,
    pub peers: Peers,
    pub followers: Followers,
    pub events: Events,
    pub notifications: Notifications,
    pub turns: Turns,
    pub readiness: Readiness,
    /// Of the [`Input::RULES`], and of all else that is followed in the own cluster.
    rules: Relister,
    pub other_inputs: Relister,
    pub replicas: Replicas,
    pub standby: Standby,
    /// Cancelled once every input has been read.
    pub started: CancellationToken,
    pub stopping: CancellationToken,
}

impl Context {
    pub fn new(
        namespace: &str,
        cluster: Cluster,
        renderer: Renderer,
        scripts: Pool,
        folder: ScriptSettings,
        generators: Generators,
    ) -> Self {
        Self {
            namespace: namespace.to_owned(),
            cluster: Arc::new(cluster),
            clusters: Clusters::default(),
            renderer,
            customizations: Customizations::new(scripts.clone(), folder),
            scripts,
            generators,
            configuration: RwLock::default(),
            slots: Mutex::default(),
            directory: Arc::default(),
            inspections: Inspections::default(),
            read_only: AtomicBool::new(false),
            sets: Sets::default(),
            records: Records::default(),
            attempts: Attempts::default(),
            greetings: Greetings::default(),
            claims: Claims::default(),
            peers: Peers::default(),
            followers: Followers::default(),
            events: Events::default(),
            notifications: Notifications::default(),
            turns: Turns::default(),
            readiness: Readiness::default(),
            rules: Relister::default(),
            other_inputs: Relister::default(),
            replicas: Replicas::default(),
            standby: Standby::default(),
            started: CancellationToken::new(),
            stopping: CancellationToken::new(),
        }
    }

    pub fn is_read_only(&self) -> bool {
        self.read_only.load(Ordering::Relaxed)
    }

    /// A collection of Argo CD's API in our namespace.
    pub fn argo_path(&self, plural: &str) -> Path {
        Path::collection(names::GROUP, "v1alpha1", &self.namespace, plural)
    }

    pub fn core_path(&self, plural: &str) -> Path {
        Path::collection("", "v1", &self.namespace, plural)
    }

    pub fn share_of(&self, app: &Application) -> Share {
        self.configuration.read().share_of(app)
    }

    pub fn slot(&self, instance: &str) -> Option<Arc<Slot>> {
        self.slots.lock().get(instance).cloned()
    }

    /// None if there is no such Application.
    pub fn standing(&self, instance: &str) -> Option<Standing> {
        self.standing_of(&*self.slot(instance)?)
    }

    pub fn standing_of(&self, slot: &Slot) -> Option<Standing> {
        if slot.is_staffed() {
            return slot.standing();
        }
        let app = slot.latest()?;
        if self.clusters.freeze(&app) {
            return Some(Standing { app, rendered: None, is_catching_up: false });
        }
        let is_vouched_for = self.replicas.is_vouched_for(&self.share_of(&app));
        Some(Standing::as_recorded(app, is_vouched_for))
    }

    /// Returns when all that was stored before this call has been read.
    pub async fn catch_up(&self) {
        tokio::join!(self.rules.relist(), self.other_inputs.relist());
        self.readiness.reached().await;
    }

    /// Whether it may yet turn out that the cluster exists, where that matters: another replica may be working on it,
    /// and an Application that is being deleted would go without its objects.
    pub fn may_have_missed_a_cluster(&self, app: &Application, unplaced: &Unplaced) -> bool {
        matches!(unplaced, Unplaced::UnknownCluster(_) | Unplaced::AmbiguousName(_))
            && (app.is_being_deleted() || self.replicas.has_had_company())
    }

    /// Reads the [`Input::RULES`] anew, since a watch that has stalled looks like one at rest. Returns whether it could.
    pub async fn catch_up_on_rules(&self) -> bool {
        self.rules.relist().await;
        self.readiness.are_current(&Input::RULES)
    }

    pub fn relister_of(&self, input: Input) -> &Relister {
        if Input::RULES.contains(&input) { &self.rules } else { &self.other_inputs }
    }

    pub fn look_at_everything(&self) {
        self.renderer.wake(|_| true);
        self.generators.wake_all();
    }

    /// Has the Applications of the cluster whose Secret this is connect anew, and so list everything again.
    pub fn reconnect(&self, secret: &str) {
        let registered = self.clusters.registered.borrow().iter().find(|it| it.secret == secret).cloned();
        let local = || Some(RegisteredCluster::local()).filter(|local| local.secret == secret);
        // A cluster that is not known here has no connection to drop.
        let Some(cluster) = registered.or_else(local) else { return };
        self.clusters.forget(&cluster);
        self.wake_where(|_| true);
    }

    pub fn wake_where(&self, concerns: impl Fn(&Slot) -> bool) {
        self.slots.lock().values().filter(|slot| concerns(slot)).for_each(|slot| slot.wake.notify_one());
        self.sets.wake_all();
    }
}
