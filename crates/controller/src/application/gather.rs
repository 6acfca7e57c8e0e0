//! Brings together what is at hand for one plan. It never waits for Git, a render or a first list.

use std::sync::Arc;

use headway_model::ObjectKey;
use headway_model::application::Application;
use headway_model::desired::Desired;
use headway_model::settings::Settings;
use headway_plan::admission::Admission;
use headway_plan::observed::{Observed, SyncInputs};
use headway_plan::target::Targets;
use headway_plan::work::Done;
use headway_plan::{Plan, deletion, hook, sync};
use jiff::Timestamp;

use super::claim::Claim;
use super::compare::{Comparer, Comparisons, Subject};
use super::destination::{Connected, Reach};
use super::sources::{Outcome, Sources};
use super::{LastWill, Worker};

/// What the sources declare.
#[derive(Default)]
struct Declared {
    desired: Desired,
    targets: Option<Arc<Targets>>,
    for_sync: Option<Outcome>,
    sync_targets: Option<Arc<Targets>>,
}

impl Worker {
    /// Also returns the objects that have left the Application without being pruned.
    pub(super) async fn plan(
        &mut self,
        app: &Arc<Application>,
        settings: &Arc<Settings>,
        admission: &Admission,
        reach: &Reach,
        planner: impl FnOnce(&Application, &Observed<'_>, Option<&Done>) -> Plan,
    ) -> (Plan, Vec<ObjectKey>) {
        let connected = reach.connected.as_ref();
        let declared = self.declared(app, settings, admission, connected);
        self.publish_feed(app);
        self.awaited.begin_pass(app, &declared.desired);
        self.claim(app, admission, &declared);
        let mut objects = declared.targets.iter().flat_map(|targets| &targets.objects);
        let is_parent = objects.any(|target| target.key.kind.is_application());
        if connected.is_none() && admission.verdict().is_ok() {
            self.peer.has_yet_to_start();
        } else if !is_parent {
            self.peer.note_children(false, false);
            self.peer.has_claimed(self.sources.feed(), declared.desired.outcome.clone());
        }
        let comparisons = self.compare(app, settings, admission, connected, &declared).await;
        if is_parent {
            let will_sync = app.spec.automated().is_some() || app.operation.is_some();
            let awaits = |or_to_be_applied| {
                comparisons.latest.as_ref().is_none_or(|latest| latest.awaits_a_child(or_to_be_applied))
            };
            self.peer.note_children(awaits(false), awaits(will_sync));
            self.peer.has_claimed(self.sources.feed(), declared.desired.outcome.clone());
        }
        let unmet_dependency = self.awaited.unmet_dependency(&self.context, app, settings);
        let observed = Observed {
            now: Timestamp::now(),
            settings,
            admission,
            desired: &declared.desired,
            comparison: comparisons.latest.as_deref(),
            sync_inputs: match (&declared.for_sync, &comparisons.for_sync) {
                (Some(Err(failure)), _) => SyncInputs::Failed(failure),
                (Some(Ok(rendered)), Some(comparison)) => SyncInputs::Ready(rendered, comparison),
                _ => SyncInputs::Pending,
            },
            peers_caught_up: comparisons.peers_caught_up && !self.peer.awaits_own_child(),
            destination_outage: reach.outage.as_deref(),
            unmet_dependency: unmet_dependency.as_ref(),
            notices: &reach.notices,
        };
        let plan = planner(app, &observed, self.done.as_ref());
        let release =
            comparisons.for_sync.as_ref().or(comparisons.latest.as_ref()).and_then(|it| hook::release_all(it));
        self.last_will = release.zip(connected).zip(admission.placement().ok()).map(|((work, it), placement)| {
            Box::new(LastWill {
                work,
                cluster: it.cluster.clone(),
                app: app.clone(),
                account: placement.account.clone(),
            })
        });
        let wake_at = plan.wake_at.into_iter().chain(comparisons.look_again_at).chain(self.awaited.end_pass()).min();
        (Plan { wake_at, ..plan }, comparisons.released)
    }

    fn declared(
        &mut self,
        app: &Application,
        settings: &Arc<Settings>,
        admission: &Admission,
        connected: Option<&Connected>,
    ) -> Declared {
        let placement = admission.verdict().ok().filter(|_| !app.is_being_deleted() || deletion::awaits_hooks(app));
        let surroundings = connected.and_then(|it| self.context.configuration.read().surroundings(app, &it.discovery));
        let (Some(placement), Some(Connected { discovery, .. }), Some(surroundings)) =
            (placement, connected, surroundings)
        else {
            (self.sources, self.targets) = (Sources::default(), Default::default());
            return Declared::default();
        };
        let (desired, for_sync) =
            self.sources.follow(&self.context.renderer, app, placement, &surroundings, &self.slot.wake);
        let renders = [desired.outcome.as_ref(), for_sync.as_ref()].map(|outcome| outcome?.as_ref().ok());
        let [targets, sync_targets] =
            self.targets.resolve(app, renders, settings, discovery, &placement.cluster.server);
        let [targets, sync_targets] = [targets, sync_targets]
            .map(|targets| targets.map(|all| if app.is_being_deleted() { Arc::new(all.only_hooks()) } else { all }));
        Declared { desired, targets, for_sync, sync_targets }
    }

    fn claim(&mut self, app: &Application, admission: &Admission, declared: &Declared) {
        let server = self.context.configuration.read().server_of(app).unwrap_or_default();
        if self.claim.claimant.server() != server {
            self.claim = Claim::new(&self.context, app, &self.instance, &self.slot.wake);
        }
        if !self.context.configuration.read().recognises(app) {
            return self.claim.withdraw();
        }
        self.peer.set_sources(&server, app.spec.sources());
        self.claim.update(app, admission, declared.targets.as_ref());
    }

    /// Without a render there is nothing to say yet, but the kinds can be listed meanwhile.
    async fn compare(
        &mut self,
        app: &Application,
        settings: &Settings,
        admission: &Admission,
        connected: Option<&Connected>,
        declared: &Declared,
    ) -> Comparisons {
        let placement = match app.is_being_deleted() {
            false => admission.verdict().ok(),
            true => admission.placement().ok().filter(|_| deletion::has_work(app) || sync::is_active(app)),
        };
        let (Some(placement), Some(Connected { cluster, discovery })) = (placement, connected) else {
            self.comparer = Comparer::default();
            return Comparisons::default();
        };
        let rendered = declared.desired.outcome.as_ref().and_then(|outcome| outcome.as_ref().ok());
        let subject = Subject {
            context: &self.context,
            cluster,
            app,
            instance: &self.instance,
            wake: &self.slot.wake,
            settings,
            discovery,
            placement,
            revisions: rendered.map_or(&[], |rendered| &rendered.revisions),
        };
        let (targets, sync_targets) = (declared.targets.clone(), declared.sync_targets.clone());
        self.comparer
            .compare(&subject, targets, sync_targets, &mut self.claim.claimant, &self.peer, &mut self.awaited)
            .await
    }
}
