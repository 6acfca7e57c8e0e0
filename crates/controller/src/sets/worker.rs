//! The task of one ApplicationSet.

use std::cell::{Cell, RefCell};
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::{Duration, Instant};

use futures::{StreamExt, stream};
use headway_cluster::ApiError;
use headway_generate::{Feed, Generated, Generation};
use headway_model::application::Application;
use headway_model::application_set::{ApplicationSet, ApplicationSetStatus, set_annotation};
use headway_model::settings::Settings;
use headway_plan::done::{RECHECK, Standing};
use headway_plan::rollout::Pin;
use headway_plan::set::{self, Action, Observed, Plan, Refusal, Write};
use jiff::Timestamp;
use tokio_util::sync::CancellationToken;

use super::changes::Changes;
use super::members::{self, Members};
use super::writes::{self, Outcome};
use super::{SetSlot, surroundings};
use crate::context::Context;
use crate::replicas;

/// Then it plans again, so that no write follows from an old plan.
const WRITES_IN_A_PASS: usize = 64;
const WRITES_AT_ONCE: usize = 8;
/// How long Applications may take to be compared before the status says that they do.
const PATIENCE: Duration = Duration::from_secs(30);
const SLOW_RECHECK: Duration = Duration::from_secs(2);
/// The status grows with the set and changes more often, so a large set would write megabytes each second.
const STATUS_GAP_FOR_EACH_APPLICATION: Duration = Duration::from_millis(2);
/// Syncs go ahead of the status, but in a large step there is always another to start.
const LONGEST_SILENCE: Duration = Duration::from_secs(5);
const FIRST_RETRY: Duration = Duration::from_millis(500);
const LAST_RETRY: Duration = Duration::from_secs(60);
/// Wall-clock times are checked at least this often, since the clock may be set.
const LONGEST_SLEEP: Duration = Duration::from_secs(3600);

type Standings = BTreeMap<String, Standing>;

pub(super) struct Worker {
    context: Arc<Context>,
    slot: Arc<SetSlot>,
    feed: Option<Feed>,
    /// A refresh has been passed on and not yet answered.
    is_refreshing: bool,
    /// The cluster Secrets and the projects have been listed anew for the next pass.
    has_caught_up: bool,
    members: Members,
    pub changes: Changes,
    refusals: BTreeMap<String, Refusal>,
    condemned: BTreeSet<String>,
    /// The waits after the next refusal of a write to an Application, and to the set.
    retries: [Duration; 2],
    unsure_since: Option<Instant>,
    next_status_at: Instant,
    unreported_since: Option<Instant>,
    /// How long the last plan took.
    effort: Duration,
}

impl Worker {
    pub fn new(context: Arc<Context>, slot: Arc<SetSlot>) -> Self {
        Self {
            members: Members::new(context.followers.join(slot.wake.clone())),
            feed: None,
            is_refreshing: false,
            has_caught_up: false,
            changes: Changes::default(),
            refusals: BTreeMap::new(),
            condemned: BTreeSet::new(),
            retries: [FIRST_RETRY; 2],
            unsure_since: None,
            next_status_at: Instant::now(),
            unreported_since: None,
            effort: Duration::ZERO,
            context,
            slot,
        }
    }

    pub async fn run(mut self, leaving: CancellationToken) {
        let (context, slot) = (self.context.clone(), self.slot.clone());
        let mut clusters = context.clusters.registered.subscribe();
        while !leaving.is_cancelled() && slot.latest().is_some() {
            let pause = context.sets.turns.take(|| headway_model::Digest::of("sets"), &slot.wake, || self.pass()).await;
            // However often its Applications change, a set spends at most a third of its time on planning.
            let rest = (self.effort * 2).min(SLOW_RECHECK);
            let woken = async {
                tokio::time::sleep(rest).await;
                tokio::select! {
                    () = slot.wake.notified() => {}
                    Ok(()) = clusters.changed() => {}
                    () = tokio::time::sleep(pause.unwrap_or(Duration::MAX).saturating_sub(rest)) => {}
                }
            };
            leaving.run_until_cancelled(woken).await;
        }
    }

    /// Gathers, plans, acts and reports, once. Returns how soon to do so again if nothing happens.
    async fn pass(&mut self) -> Option<Duration> {
        let (set, began) = (self.slot.latest()?, Instant::now());
        let settings = self.context.configuration.read().settings.clone();
        let (generation, standings) = self.gather(&set, &settings).await;
        let (plan, recheck) = self.plan(&set, &settings, &generation, &standings);
        self.effort = began.elapsed();
        headway_metrics::SET_RECONCILES.observe(&[set.namespace(), set.name()], self.effort);
        let deletes = plan.writes.iter().any(|write| write.action == Action::Delete);
        let cannot_be_undone = deletes || (!plan.writes.is_empty() && self.has_stranded(&standings));
        if !std::mem::take(&mut self.has_caught_up) && cannot_be_undone {
            self.has_caught_up = self.context.catch_up_on_rules().await;
            return Some(if self.has_caught_up { Duration::ZERO } else { SLOW_RECHECK });
        }
        plan.disagreement.into_iter().for_each(|it| replicas::relist(&self.context, it));
        // A write to the set shows as well as a read that it is the one that was planned on.
        let mut is_confirmed = plan.metadata != set.metadata;
        if plan.metadata != set.metadata {
            let stored = writes::set_metadata(self.context.cluster.api(), &set, &plan.metadata).await;
            if let Err(pause) = self.take_in(&set, stored) {
                return Some(pause);
            }
            self.is_refreshing &= self.slot.latest()?.annotation(set_annotation::REFRESH).is_some();
        }
        let status = plan.status.filter(|_| plan.metadata == set.metadata);
        self.unreported_since = status.as_ref().map(|_| self.unreported_since.unwrap_or(began));
        let is_overdue = self.unreported_since.is_some_and(|since| since.elapsed() > LONGEST_SILENCE);
        let unreported = match status.filter(|_| plan.writes.is_empty() || is_overdue) {
            Some(status) => self.report(&set, status).await.inspect(|()| is_confirmed = true).err(),
            None => None,
        };
        if !plan.writes.is_empty() {
            if !is_confirmed && let Err(pause) = self.confirm(&set).await {
                return Some(pause);
            }
            let has_advanced = self.carry_out(&set, &plan.writes, &standings).await;
            return Some(if has_advanced { Duration::ZERO } else { RECHECK });
        }
        let until = |time: Timestamp| Duration::try_from(time.duration_since(Timestamp::now())).unwrap_or_default();
        let due = plan.wake_at.map(|time| until(time).min(LONGEST_SLEEP));
        [unreported, due, recheck, self.changes.expire_in()].into_iter().flatten().min()
    }

    pub async fn gather(&mut self, set: &ApplicationSet, settings: &Settings) -> (Generation, Standings) {
        let context = &self.context;
        if set.is_being_deleted() {
            self.feed = None;
            self.members.find(context, settings, set, &Generated::default());
            return (Generation::Pending, self.members.read(context, || ()).0);
        }
        if let Some(failure) = surroundings::forbids(context, set) {
            self.feed = None;
            return (Generation::Failed(failure), Standings::new());
        }
        let surroundings = surroundings::of(context, set);
        let follow = || {
            let owned = members::owned(context, set);
            context.generators.resume(set, owned.iter().map(Arc::as_ref), surroundings.clone(), self.slot.wake.clone())
        };
        let feed = &*self.feed.get_or_insert_with(follow);
        feed.update(set, surroundings);
        let wants_refresh = set.annotation(set_annotation::REFRESH).is_some();
        if !std::mem::replace(&mut self.is_refreshing, wants_refresh) && wants_refresh {
            feed.refresh();
        }
        match feed.current() {
            Generation::Pending => (Generation::Pending, Standings::new()),
            failed @ Generation::Failed(_) => {
                self.changes = Changes::default();
                self.members.find(context, settings, set, &Generated::default());
                (failed, self.members.read(context, || ()).0)
            }
            Generation::Ready(generated) => {
                if self.changes.set_inputs(set, &settings.parameters, &generated.applications) {
                    self.members.find(context, settings, set, &generated);
                    self.refusals.clear();
                    self.condemned.clear();
                }
                let (standings, meanwhile) = self.members.read(context, || feed.current());
                // Otherwise the specs might be behind the pins that the Applications have.
                if !matches!(meanwhile, Generation::Ready(now) if Arc::ptr_eq(&now, &generated) || now == generated) {
                    return (Generation::Pending, Standings::new());
                }
                self.changes.update(context, set, &standings).await;
                (Generation::Ready(generated), standings)
            }
        }
    }

    /// Also returns how soon to look again for what nothing announces.
    pub fn plan(
        &mut self,
        set: &ApplicationSet,
        settings: &Settings,
        generation: &Generation,
        applications: &Standings,
    ) -> (Plan, Option<Duration>) {
        let context = &self.context;
        let (dependencies, is_catching_up) = (RefCell::new(BTreeSet::new()), Cell::new(false));
        let dependency = |instance: &str| {
            dependencies.borrow_mut().insert(instance.to_owned());
            context.standing(instance).inspect(|it| is_catching_up.set(is_catching_up.get() || it.is_catching_up))
        };
        let unplaced = |app: &Application| context.configuration.read().admit(app).placement().err().cloned();
        let is_patient = self.unsure_since.is_none_or(|since| since.elapsed() < PATIENCE);
        let observed = Observed {
            now: Timestamp::now(),
            settings,
            generation: for_the_planner(generation, &self.changes),
            applications,
            refusals: &self.refusals,
            condemned: &self.condemned,
            is_starting: self.members.is_starting(),
            unplaced: &unplaced,
            dependency: &dependency,
            is_patient,
        };
        let plan = set::plan(set, &observed);
        if *generation == Generation::Pending && !set.is_being_deleted() {
            return (plan, None);
        }
        let is_unsure = plan.is_unsure || is_catching_up.get() || self.members.awaits_the_watch();
        self.unsure_since = is_unsure.then(|| self.unsure_since.unwrap_or_else(Instant::now));
        let has_missed = self.members.depend_on(dependencies.take());
        let recheck = is_unsure.then_some(if is_patient { RECHECK } else { SLOW_RECHECK });
        (plan, has_missed.then_some(Duration::ZERO).or(recheck))
    }

    /// Whether an Application that is being deleted seems to have lost its cluster, which lets it go without its objects.
    fn has_stranded(&self, standings: &Standings) -> bool {
        standings.values().filter(|standing| standing.app.is_being_deleted()).any(|standing| {
            let admission = self.context.configuration.read().admit(&standing.app);
            admission.placement().is_err_and(|unplaced| self.context.may_have_missed_a_cluster(&standing.app, unplaced))
        })
    }

    /// The writes to Applications hold only on their own versions, and the watch of the sets may be behind. A set that
    /// is gone would take along the Applications that it adopts, and an old spec would delete what the new one generates.
    async fn confirm(&mut self, set: &ApplicationSet) -> Result<(), Duration> {
        match writes::read_set(self.context.cluster.api(), set).await {
            Ok(now) if now.metadata.uid != set.metadata.uid => Err(LAST_RETRY),
            Ok(now) if now.metadata.resource_version == set.metadata.resource_version => Ok(()),
            reply => self.take_in(set, reply).and(Err(Duration::ZERO)),
        }
    }

    /// Returns whether any of the writes was made.
    async fn carry_out(&mut self, set: &ApplicationSet, writes: &[Write], standings: &Standings) -> bool {
        self.condemned.extend(writes.iter().filter(|it| it.action == Action::Delete).map(|it| it.name.clone()));
        let context = self.context.clone();
        let live = |write: &Write| standings.get(&write.name).map(|standing| &*standing.app);
        let requests = writes.iter().take(WRITES_IN_A_PASS);
        let requests = requests.map(|it| writes::application(context.cluster.api(), set.namespace(), it, live(it)));
        let outcomes: Vec<_> = stream::iter(requests.collect::<Vec<_>>()).buffered(WRITES_AT_ONCE).collect().await;
        let is_refused = outcomes.iter().any(|outcome| matches!(outcome, Outcome::Refused(_)));
        let has_advanced = outcomes.iter().any(|outcome| matches!(outcome, Outcome::Stored(_) | Outcome::Deleted));
        for (write, outcome) in writes.iter().zip(outcomes) {
            self.refusals.remove(&write.name);
            if let (Outcome::Stored(_) | Outcome::Deleted, Some(event)) = (&outcome, write.event()) {
                context.events.record_for_set(set, event);
            }
            match outcome {
                Outcome::Stored(app) => {
                    if !matches!(write.action, Action::Start(_)) {
                        self.changes.note_written(&app);
                    }
                    self.members.on_reply(&context, *app);
                }
                Outcome::Overtaken(Some(app)) => self.members.on_reply(&context, *app),
                Outcome::Deleted | Outcome::Overtaken(None) => {
                    live(write).iter().for_each(|it| self.members.on_deleted(it))
                }
                Outcome::Refused(error) => {
                    let retry_at = Timestamp::now().checked_add(self.retries[0]).unwrap_or(Timestamp::MAX);
                    self.refusals.insert(write.name.clone(), Refusal { message: error.to_string(), retry_at });
                }
            }
        }
        self.retries[0] = if is_refused { (self.retries[0] * 2).min(LAST_RETRY) } else { FIRST_RETRY };
        has_advanced
    }

    /// The error says how soon to try again.
    async fn report(&mut self, set: &ApplicationSet, status: ApplicationSetStatus) -> Result<(), Duration> {
        if let Some(left) = self.next_status_at.checked_duration_since(Instant::now()) {
            return Err(left);
        }
        let (events, size) = (set::events(set, &status), u32::try_from(status.resources.len()).unwrap_or(u32::MAX));
        let stored = writes::set_status(self.context.cluster.api(), set, status).await;
        self.take_in(set, stored)?;
        self.unreported_since = None;
        self.next_status_at = Instant::now() + STATUS_GAP_FOR_EACH_APPLICATION * size;
        events.into_iter().for_each(|event| self.context.events.record_for_set(set, event));
        Ok(())
    }

    fn take_in(&mut self, set: &ApplicationSet, reply: Result<ApplicationSet, ApiError>) -> Result<(), Duration> {
        match reply {
            Ok(stored) => {
                self.retries[1] = FIRST_RETRY;
                self.slot.store(stored, true);
                Ok(())
            }
            Err(error) => {
                if !error.is_conflict() && !error.is_not_found() {
                    tracing::warn!(set = set.name(), %error, "cannot read or write the ApplicationSet; trying again");
                }
                let longer = (self.retries[1] * 2).min(LAST_RETRY);
                Err(std::mem::replace(&mut self.retries[1], longer))
            }
        }
    }
}

impl Drop for Worker {
    fn drop(&mut self) {
        self.slot.is_staffed.store(false, Ordering::SeqCst);
    }
}

fn for_the_planner<'a>(generation: &'a Generation, changes: &'a Changes) -> set::Generation<'a> {
    let pin =
        |it: &'a headway_generate::Pin| Pin { repo_url: &it.repo_url, revision: &it.revision, commit: &it.commit };
    match generation {
        Generation::Pending => set::Generation::Pending,
        Generation::Failed(failure) => {
            set::Generation::Failed { reason: failure.stage.reason(), message: &failure.message }
        }
        Generation::Ready(generated) => set::Generation::Ready(set::Generated {
            candidates: changes.candidates(),
            skipped: generated.skipped.iter().map(|it| (it.name.as_str(), it.reason.as_str())).collect(),
            lacks_a_name: !generated.names_all(),
            warnings: &generated.warnings,
            pins: generated.pins.iter().map(pin).collect(),
            outage: generated.outage.as_deref(),
        }),
    }
}
