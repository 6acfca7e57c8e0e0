//! The task of one Application. All that it holds is a cache: the Application itself is the only memory.

mod act;
mod assess;
mod compare;
mod kinds;
mod record;
mod sources;
mod targets;

use std::collections::HashSet;
use std::sync::Arc;
use std::time::Duration;

use headway_model::ObjectKey;
use headway_model::application::{Application, ResourceStatus};
use headway_model::desired::Desired;
use headway_model::names::IN_CLUSTER_SERVER;
use headway_model::settings::Settings;
use headway_plan::admission::{Admission, Unplaced};
use headway_plan::observed::{Observed, SyncInputs};
use headway_plan::target::Targets;
use headway_plan::work::{Done, Work};
use headway_plan::{Plan, deletion};
use jiff::Timestamp;

use crate::claims::Claimant;
use crate::context::Context;
use crate::peers::Peer;
use crate::slot::Slot;
use compare::{Comparer, Comparisons, Subject};
use sources::Sources;
use targets::TargetCache;

/// How many passes may follow each other before the other Applications get a turn.
const PASSES_IN_A_TURN: usize = 8;
const FIRST_RETRY: Duration = Duration::from_millis(500);
const LAST_RETRY: Duration = Duration::from_secs(30);
/// Wall-clock times are checked at least this often, since the clock may be set.
const LONGEST_SLEEP: Duration = Duration::from_secs(3600);

enum Next {
    Now,
    WhenWoken,
    /// Or when woken, if that is sooner.
    At(Timestamp),
    AfterFailure,
    /// One commit to a monorepo moves thousands of statuses, and the one real change must not queue behind them.
    WithLeaveForBookkeeping,
}

pub(crate) struct Worker {
    context: Arc<Context>,
    slot: Arc<Slot>,
    instance: Arc<str>,
    sources: Sources,
    targets: TargetCache,
    comparer: Comparer,
    claimant: Claimant,
    peer: Peer,
    /// The outcomes of the last work, for as long as the planner needs them.
    done: Option<Done>,
}

impl Worker {
    pub fn new(context: Arc<Context>, slot: Arc<Slot>, app: &Application) -> Box<Self> {
        let instance: Arc<str> = app.name().into();
        let mut claimant = context.claims.join(instance.clone(), slot.wake.clone());
        // Until it has rendered, an Application declares what it declared last.
        let declared =
            app.inventory().iter().filter(|entry| entry.requires_pruning != Some(true) && entry.hook != Some(true));
        if [IN_CLUSTER_SERVER, ""].contains(&app.spec.destination.server().trim_end_matches('/')) {
            claimant.declare(declared.map(ResourceStatus::key).collect());
        }
        Box::new(Self {
            sources: Sources::default(),
            targets: TargetCache::default(),
            comparer: Comparer::default(),
            peer: context.peers.join(app.spec.sources()),
            done: None,
            claimant,
            instance,
            slot,
            context,
        })
    }

    pub async fn run(mut self: Box<Self>) {
        let (context, slot) = (self.context.clone(), self.slot.clone());
        context.stopping.run_until_cancelled(context.started.cancelled()).await;
        let mut retry = FIRST_RETRY;
        let mut leave = None;
        while !context.stopping.is_cancelled() && slot.latest().is_some() {
            let next = context.turns.take(|| self.take_turn(leave.is_some())).await;
            leave = None;
            let pause = match next {
                Next::Now => continue,
                Next::WithLeaveForBookkeeping => {
                    tokio::select! {
                        granted = context.turns.leave_for_bookkeeping() => leave = granted,
                        () = slot.wake.notified() => {}
                    }
                    continue;
                }
                Next::WhenWoken => Duration::MAX,
                Next::At(time) => {
                    Duration::try_from(time.duration_since(Timestamp::now())).unwrap_or_default().min(LONGEST_SLEEP)
                }
                Next::AfterFailure => retry,
            };
            retry = if matches!(next, Next::AfterFailure) { (retry * 2).min(LAST_RETRY) } else { FIRST_RETRY };
            context.stopping.run_until_cancelled(tokio::time::timeout(pause, slot.wake.notified())).await;
        }
    }

    async fn take_turn(&mut self, may_keep_books: bool) -> Next {
        let slot = self.slot.clone();
        if self.context.stopping.is_cancelled() {
            return Next::WhenWoken;
        }
        for _ in 0..PASSES_IN_A_TURN {
            let interrupted = slot.interrupt.notified();
            let Some(app) = slot.latest() else { break };
            // Stopping a pass anywhere is as safe as a crash there.
            let next = tokio::select! {
                next = self.pass(&app, may_keep_books) => next,
                () = interrupted => Next::Now,
            };
            if !matches!(next, Next::Now) {
                return next;
            }
        }
        Next::Now
    }

    /// Gathers, plans, reports and acts, once.
    async fn pass(&mut self, app: &Application, may_keep_books: bool) -> Next {
        if app.is_frozen() {
            self.sources = Sources::default();
            self.peer.has_claimed(None, None);
            return Next::WhenWoken;
        }
        let (settings, admission) = {
            let configuration = self.context.configuration.read();
            (configuration.settings.clone(), configuration.admit(app))
        };
        let (plan, released) = self.plan(app, &settings, &admission).await;
        if !may_keep_books && plan.is_bookkeeping(app) {
            return Next::WithLeaveForBookkeeping;
        }
        let Plan { app: planned, work, wake_at } = plan;
        let changed = planned != *app;
        if changed {
            if app.requested_refresh().is_some() && planned.requested_refresh().is_none() {
                self.sources.refresh_answered();
            }
            if let Err(next) = record::store(&self.context, &self.slot, app, planned, &released).await {
                return next;
            }
        }
        if !Done::outlasts_a_plan_of(app) {
            self.done = None;
        }
        match work {
            Some(work) => {
                self.act(app, &work).await;
                Next::Now
            }
            None if changed => Next::Now,
            None => wake_at.map_or(Next::WhenWoken, Next::At),
        }
    }

    async fn plan(
        &mut self,
        app: &Application,
        settings: &Arc<Settings>,
        admission: &Admission,
    ) -> (Plan, Vec<ObjectKey>) {
        let admitted = admission.verdict().ok().filter(|_| !app.is_being_deleted());
        self.peer.set_sources(app.spec.sources());
        let discovery = self.context.cluster.discovery().unwrap_or_default();
        let surroundings = self.context.configuration.read().surroundings(app, &discovery);
        let (desired, for_sync) = match admitted.zip(surroundings) {
            Some((placement, surroundings)) => {
                self.sources.follow(&self.context.renderer, app, placement, &surroundings, &self.slot.wake)
            }
            None => {
                self.sources = Sources::default();
                (Desired::default(), None)
            }
        };
        let renders = [desired.outcome.as_ref(), for_sync.as_ref()].map(|outcome| outcome?.as_ref().ok());
        let server = admitted.map_or("", |placement| &placement.cluster.server);
        let [targets, sync_targets] = self.targets.resolve(app, renders, settings, &discovery, server);
        self.claim(admission, admitted.is_some(), targets.as_deref());
        let revisions = renders[0].map_or(&[][..], |rendered| &rendered.revisions);
        let is_parent =
            targets.iter().flat_map(|targets| &targets.objects).any(|target| target.key.kind.is_application());
        if !is_parent {
            self.peer.note_children(false, false);
            self.peer.has_claimed(self.sources.feed(), desired.outcome.clone());
        }

        let placement = match admitted {
            // Without a render there is nothing to say yet, but the kinds can be listed meanwhile.
            Some(placement) => Some(placement),
            None => admission.placement().ok().filter(|_| app.is_being_deleted() && deletion::cascade(app).is_some()),
        };
        let comparisons = match placement {
            Some(placement) => {
                let (context, slot, instance) = (&self.context, &self.slot, &self.instance);
                let subject = Subject {
                    context,
                    app,
                    instance,
                    wake: &slot.wake,
                    settings,
                    discovery: &discovery,
                    placement,
                    revisions,
                };
                self.comparer.compare(&subject, targets, sync_targets, &mut self.claimant, &self.peer).await
            }
            None => {
                self.comparer = Comparer::default();
                Comparisons::default()
            }
        };
        if is_parent {
            let will_sync = app.spec.automated().is_some() || app.operation.is_some();
            let awaits = |or_to_be_applied| {
                comparisons.latest.as_ref().is_none_or(|latest| latest.awaits_a_child(or_to_be_applied))
            };
            self.peer.note_children(awaits(false), awaits(will_sync));
            self.peer.has_claimed(self.sources.feed(), desired.outcome.clone());
        }
        let observed = Observed {
            now: Timestamp::now(),
            settings,
            admission,
            desired: &desired,
            comparison: comparisons.latest.as_deref(),
            sync_inputs: match (&for_sync, &comparisons.for_sync) {
                (Some(Err(failure)), _) => SyncInputs::Failed(failure),
                (Some(Ok(rendered)), Some(comparison)) => SyncInputs::Ready(rendered, comparison),
                _ => SyncInputs::Pending,
            },
            peers_caught_up: comparisons.peers_caught_up && !self.peer.awaits_own_child(),
        };
        let plan = headway_plan::plan(app, &observed, self.done.as_ref());
        (
            Plan { wake_at: plan.wake_at.into_iter().chain(comparisons.look_again_at).min(), ..plan },
            comparisons.released,
        )
    }

    /// Only an Application that may deploy an object claims it. One that cannot render keeps its last claims.
    fn claim(&mut self, admission: &Admission, is_admitted: bool, targets: Option<&Targets>) {
        match (admission.placement(), targets) {
            (Ok(placement), Some(targets)) => {
                let keys = targets.objects.iter().map(|target| &target.key);
                let permitted: HashSet<ObjectKey> =
                    keys.filter(|key| placement.check_object(key).is_ok()).cloned().collect();
                self.claimant.declare(permitted);
            }
            (Ok(_), None) if !is_admitted => self.claimant.declare(HashSet::new()),
            (Err(Unplaced::RemoteCluster(_) | Unplaced::UnknownCluster(_)), _) => self.claimant.declare(HashSet::new()),
            _ => {}
        }
    }

    async fn act(&mut self, app: &Application, work: &Work) {
        let outcomes = act::carry_out(&self.context.cluster, &self.comparer, app, work).await;
        self.done = Some(Done { outcomes, at: Timestamp::now() });
    }
}
