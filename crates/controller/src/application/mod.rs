//! The task of one Application. All that it holds is a cache: the Application itself is the only memory.

mod act;
mod apply;
mod assess;
mod awaited;
mod claim;
mod compare;
mod destination;
mod gather;
mod health;
mod hooks;
mod ignored;
mod kinds;
mod mishaps;
mod observe;
mod record;
mod sources;
mod targets;
mod understudy;
mod uptake;

use std::sync::Arc;
use std::time::{Duration, Instant};

use futures::FutureExt;
use headway_cluster::{Cluster, charged_to};
use headway_model::application::Application;
use headway_model::{Digest, Digester};
use headway_plan::Plan;
use headway_plan::account::Account;
use headway_plan::admission::Admission;
use headway_plan::events::{Event, Herald};
use headway_plan::sync::{self, Attempt};
use headway_plan::work::{Done, Work};
use headway_render::Feed;
use jiff::Timestamp;

use crate::context::Context;
use crate::directory::version;
use crate::peers::Peer;
use crate::replicas::Tenure;
use crate::slot::Slot;
use awaited::Awaited;
use claim::Claim;
use compare::Comparer;
use destination::Destination;
pub(crate) use ignored::Finder;
use mishaps::{Mishaps, mishap};
use sources::Sources;
pub(crate) use sources::recorded;
pub(crate) use targets::TargetCache;
pub(crate) use understudy::Understudy;
pub(crate) use uptake::Uptake;

/// How many passes may follow each other before the other Applications get a turn.
const PASSES_IN_A_TURN: usize = 8;
const FIRST_RETRY: Duration = Duration::from_millis(500);
const LAST_RETRY: Duration = Duration::from_secs(30);
const CATCH_UP_PATIENCE: Duration = Duration::from_secs(30);
const LAST_WILL_TRIES: usize = 5;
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
    /// Its destination is in another share.
    Never,
}

/// What lets go of the hooks, should their Application vanish: their finalizers would hold their Namespace.
struct LastWill {
    work: Work,
    cluster: Arc<Cluster>,
    app: Arc<Application>,
    account: Account,
}

pub(crate) struct Worker {
    context: Arc<Context>,
    slot: Arc<Slot>,
    tenure: Arc<Tenure>,
    /// Whether the server has shown, during this tenure, that the watch is not behind what the last holder wrote.
    is_confirmed: bool,
    /// The next pass follows a [`Self::catch_up`].
    has_caught_up: bool,
    /// The attempt of the last plan. Any other is that of another process.
    own_attempt: Option<Box<str>>,
    instance: Arc<str>,
    sources: Sources,
    targets: TargetCache,
    comparer: Comparer,
    destination: Destination,
    claim: Claim,
    peer: Peer,
    /// The outcomes of the last work, for as long as the planner needs them.
    done: Option<Done>,
    mishaps: Mishaps,
    /// The pause after the next failure to write the status.
    retry: Duration,
    awaited: Awaited,
    herald: Herald,
    last_will: Option<Box<LastWill>>,
}

impl Worker {
    pub fn new(context: Arc<Context>, slot: Arc<Slot>, tenure: Arc<Tenure>, app: &Application) -> Box<Self> {
        let instance: Arc<str> = context.configuration.read().settings.instance_of(app).into();
        let claim = Claim::new(&context, app, &instance, &slot.wake);
        Box::new(Self {
            sources: Sources::default(),
            targets: TargetCache::default(),
            comparer: Comparer::default(),
            peer: context.peers.join(claim.claimant.server(), app.spec.sources()),
            done: None,
            mishaps: Mishaps::default(),
            retry: FIRST_RETRY,
            awaited: Awaited::new(context.followers.join(slot.wake.clone())),
            herald: Herald::default(),
            last_will: None,
            destination: Destination::new(&context, &instance, &slot.wake),
            claim,
            instance,
            slot,
            tenure,
            is_confirmed: false,
            has_caught_up: false,
            own_attempt: None,
            context,
        })
    }

    pub async fn run(mut self: Box<Self>) {
        let (context, slot, tenure) = (self.context.clone(), self.slot.clone(), self.tenure.clone());
        tenure.leaving.run_until_cancelled(tenure.staffed.cancelled()).await;
        let (mut leave, mut seen) = (None, None);
        while !tenure.leaving.is_cancelled() && slot.latest().is_some() {
            let (its_slot, feed) = (&*slot, self.sources.feed().cloned());
            let party = move || party_of(its_slot, feed.as_deref(), seen);
            let next = context.turns.take(party, &slot.wake, || self.take_turn(leave.is_some())).await;
            (leave, seen) = (None, slot.latest().map(|app| version(&app)));
            let pause = match next {
                Next::Now => continue,
                Next::Never => break,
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
                Next::AfterFailure => self.retry,
            };
            self.retry =
                if matches!(next, Next::AfterFailure) { (self.retry * 2).min(LAST_RETRY) } else { FIRST_RETRY };
            tenure.leaving.run_until_cancelled(tokio::time::timeout(pause, slot.wake.notified())).await;
        }
        if let Some(LastWill { work, cluster, app, account }) =
            self.last_will.as_deref().filter(|_| slot.latest().is_none())
        {
            for _ in 0..LAST_WILL_TRIES {
                let work = Box::pin(act::carry_out(&context, cluster, &self.comparer, app, account, work, false));
                if work.await.iter().all(|outcome| mishap(&outcome.result).is_none()) {
                    break;
                }
                tokio::time::sleep(FIRST_RETRY).await;
            }
        }
        if tenure.leaving.is_cancelled() {
            // Its claims still spare objects from those who have not finished.
            return tenure.keep_to_the_end(self);
        }
        drop(self);
        crate::dispatch::staff(&context, &slot);
    }

    async fn take_turn(&mut self, may_keep_books: bool) -> Next {
        let slot = self.slot.clone();
        if self.tenure.leaving.is_cancelled() {
            return Next::WhenWoken;
        }
        for _ in 0..PASSES_IN_A_TURN {
            // This pass takes in all that has been announced, such as the last one's own writes.
            slot.wake.notified().now_or_never();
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
    async fn pass(&mut self, app: &Arc<Application>, may_keep_books: bool) -> Next {
        let (share, settings, admission) = {
            let configuration = self.context.configuration.read();
            (configuration.share_of(app), configuration.settings.clone(), configuration.admit(app))
        };
        let has_caught_up = std::mem::take(&mut self.has_caught_up);
        if share != self.tenure.share {
            return Next::Never;
        }
        if app.is_frozen() || self.context.clusters.freeze(app) {
            self.destination.release();
            self.comparer = Comparer::default();
            self.sources = Sources::default();
            self.publish_feed(app);
            self.slot.set_status_current(true);
            self.peer.has_claimed(None, None);
            return Next::WhenWoken;
        }
        let reach = self.destination.follow(app, &settings, &admission);
        let began = Instant::now();
        let (plan, released) = self.plan(app, &settings, &admission, &reach, headway_plan::plan).await;
        crate::metrics::planned(app, &share, began);
        if self.tenure.ended.is_cancelled() {
            return Next::Never;
        }
        if !may_keep_books && plan.is_bookkeeping(app) {
            self.slot.set_status_current(plan.is_informed);
            return Next::WithLeaveForBookkeeping;
        }
        let Plan { app: planned, work, wake_at, is_informed } = plan;
        let changed = planned != **app;
        if !has_caught_up && (changed || work.is_some()) && self.doubts_its_cluster(app, &admission) {
            return Box::pin(self.catch_up(app)).await;
        }
        self.own_attempt = attempt_of(&planned).filter(|_| sync::is_active(&planned)).map(Box::from);
        let cannot_be_undone = work.as_ref().is_some_and(|work| work.deletes() || app.is_being_deleted());
        if changed {
            if app.requested_refresh().is_some() && planned.requested_refresh().is_none() {
                self.sources.refresh_answered();
            }
            // Should the reply be lost, the outcomes of one attempt must not be taken for those of the next.
            if attempt_of(&planned) != attempt_of(app) {
                self.done = None;
            }
            if let Err(next) = record::store(&self.context, &self.slot, app, planned, &released, &mut self.herald).await
            {
                if matches!(next, Next::AfterFailure) {
                    self.mishaps.excuse(self.done.as_mut());
                }
                return next;
            }
            self.retry = FIRST_RETRY;
        } else if work.is_some()
            && (!self.is_confirmed || cannot_be_undone && has_caught_up)
            && let Err(next) = record::confirm(&self.context, &self.slot, app).await
        {
            return next;
        }
        self.is_confirmed |= changed || work.is_some();
        self.slot.set_status_current(is_informed);
        if !Done::outlasts_a_plan_of(app) {
            self.done = None;
        }
        if cannot_be_undone && !has_caught_up {
            return Box::pin(self.catch_up(app)).await;
        }
        match work.zip(reach.connected).zip(admission.placement().ok()) {
            Some(((work, connected), placement)) => {
                let (cluster, account, began) = (&connected.cluster, &placement.account, Instant::now());
                let is_patient = self.mishaps.are_tolerated(began);
                let mut outcomes = charged_to(
                    self.slot.clone(),
                    act::carry_out(&self.context, cluster, &self.comparer, app, account, &work, is_patient),
                )
                .await;
                let (pause, at) = (self.mishaps.withhold(app, &mut outcomes, began), Timestamp::now());
                let done = self.done.insert(Done { outcomes, at });
                if pause.is_none() && !work.dry_run {
                    self.context.turns.uptake.wait(&self.comparer.kinds, &self.slot.wake, &done.outcomes).await;
                }
                pause.and_then(|pause| at.checked_add(pause).ok()).map_or(Next::Now, Next::At)
            }
            None if changed => Next::Now,
            None => wake_at.map_or(Next::WhenWoken, Next::At),
        }
    }

    /// A name may have come to mean another cluster, whose holder has begun the attempt.
    fn doubts_its_cluster(&self, app: &Application, admission: &Admission) -> bool {
        let is_anothers = sync::is_active(app) && attempt_of(app) != self.own_attempt.as_deref();
        match admission.placement() {
            Ok(_) => is_anothers && !app.spec.destination.name().is_empty() && self.context.replicas.has_had_company(),
            Err(unplaced) => self.context.may_have_missed_a_cluster(app, unplaced),
        }
    }

    /// Has the next pass plan on all that users had changed before now, whichever watch is late.
    async fn catch_up(&mut self, app: &Application) -> Next {
        let all = async { tokio::join!(self.context.catch_up_on_rules(), self.slot.echoed()).0 };
        self.has_caught_up = tokio::time::timeout(CATCH_UP_PATIENCE, all).await.unwrap_or(false);
        if self.has_caught_up {
            return Next::Now;
        }
        if self.retry == FIRST_RETRY {
            let causes = self.context.readiness.obstacles().join("; ");
            let cause = if causes.is_empty() { "the watch of the Applications is behind" } else { &causes };
            let message = format!("waiting until Headway has caught up with its inputs: {cause}");
            self.context.events.record(app, Event { is_warning: true, reason: "InputsUnreadable", message });
        }
        Next::AfterFailure
    }

    /// Lets those who wait for this Application see how it stands.
    fn publish_feed(&self, app: &Arc<Application>) {
        if self.slot.set_feed(app, self.sources.feed().cloned()) {
            self.context.followers.announce(&self.instance);
        }
    }
}

fn attempt_of(app: &Application) -> Option<&str> {
    Attempt::of(app.operation_state()?).id()
}

impl Drop for Worker {
    fn drop(&mut self) {
        self.slot.vacate();
        self.context.followers.announce(&self.instance);
    }
}

/// Turns are shared out between projects and repositories. Within one, a newer commit or a change to the Application
/// itself since the version `seen` is told apart from the after-effects of a rollout.
fn party_of(slot: &Slot, feed: Option<&Feed>, seen: Option<u64>) -> Digest {
    let Some(app) = slot.latest() else { return Digest::of("gone") };
    let rendered = feed.and_then(|feed| feed.current().outcome?.ok());
    let repositories = app.spec.sources().iter().map(|source| &source.repo_url);
    let owner = Digester::default().part(app.spec.project()).part([u8::from(seen == Some(version(&app)))]);
    repositories.chain(rendered.iter().flat_map(|it| &it.revisions)).fold(owner, Digester::part).finish()
}
