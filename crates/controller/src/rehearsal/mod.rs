//! Goes through what the controller would do on starting, beside an Argo CD that is running, and writes nothing.
//!
//! The Applications are read once. Each gets the task that it would get in earnest, whose passes end in a forecast
//! instead of a write. They go in rounds, since what one may prune or waits for depends on what the others render.

mod cast;
mod notifications;
mod roll;

use std::sync::Arc;
use std::time::Duration;

use futures::StreamExt;
use headway_cluster::Restraint;
use headway_model::application::Application;
use headway_model::names::DEFAULT_PROJECT;
use headway_plan::check::{Checked, Forecast, Report, Subject, Topic, settings};
use tokio::sync::watch;
use tokio::time::{Instant, timeout, timeout_at};
use tokio_util::task::AbortOnDropHandle;

use crate::application::Understudy;
use crate::context::Context;
use crate::replicas::Tenure;
use crate::sets::SetUnderstudy;
use crate::{Controller, configuration, dispatch, standby};
use cast::Cast;
use roll::Roll;

/// Each lets a verdict reach one more level of parents.
const ROUNDS: usize = 6;
/// An input that is still refused after this long is not going to be read.
const REFUSAL_PATIENCE: Duration = Duration::from_secs(3);
const SETS_AT_ONCE: usize = 16;

pub struct Rehearsal {
    /// Globs for the Applications and sets to check, as `name` or `namespace/name`. None means all.
    pub names: Vec<String>,
    pub projects: Vec<String>,
    pub allows_dry_runs: bool,
    pub time_limit: Duration,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Progress {
    pub stage: Stage,
    pub done: usize,
    pub total: usize,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Stage {
    #[default]
    Reading,
    Comparing,
    Confirming,
    Generating,
}

#[derive(Debug, thiserror::Error)]
pub enum RehearsalError {
    #[error("cannot read the installation: {0}")]
    Unread(String),
    #[error("{0}")]
    Selection(String),
}

impl Controller {
    /// The report has yet to be [concluded](Report::conclude).
    pub async fn rehearse(
        self,
        asked: &Rehearsal,
        progress: &watch::Sender<Progress>,
    ) -> Result<Report, RehearsalError> {
        let Self { context, stop_rendering, .. } = &self.read_only();
        let _stop = stop_rendering.clone().drop_guard();
        let restraint = if asked.allows_dry_runs { Restraint::ReadsAndDryRuns } else { Restraint::OnlyReads };
        context.cluster.api().restrain(restraint);
        let follow = async { tokio::join!(configuration::follow(context), standby::follow(context)) };
        tokio::select! {
            report = rehearse(context, asked, progress) => report,
            _ = follow => Err(RehearsalError::Unread("its watches have ended".to_owned())),
        }
    }
}

async fn rehearse(
    context: &Arc<Context>,
    asked: &Rehearsal,
    progress: &watch::Sender<Progress>,
) -> Result<Report, RehearsalError> {
    let began = Instant::now();
    // One repository that hangs must leave time for the rest.
    let [compared_by, confirmed_by, deadline] = [0.75, 0.9, 1.0].map(|part| began + asked.time_limit.mul_f64(part));
    let roll = timeout_at(compared_by, read(context)).await;
    let roll = roll.unwrap_or_else(|_| Err(unread(context, "--timeout has passed")))?;
    let mut report = Report { namespace: context.namespace.clone(), ..Report::default() };
    judge_settings(context, &mut report);

    let (slots, tenure) = (context.slots.lock().clone(), Arc::new(Tenure::pretended()));
    let all = slots.into_values().filter_map(|slot| Understudy::new(context, slot, &tenure)).collect();
    let Cast { mut players, bystanders, sets, is_asked_about } = Cast::choose(context, asked, all, roll, &mut report)?;
    let sets = futures::stream::iter(sets).map(|set| SetUnderstudy::start(context, set));
    let sets: Vec<_> = sets.buffer_unordered(SETS_AT_ONCE).collect().await;

    let asked_about = players.iter().filter(|it| is_asked_about.contains(&Subject::application(&it.recorded)));
    let subscribers = asked_about.map(|it| headway_notify::Subject::Application(it.recorded.clone()));
    let subscribers = subscribers.chain(sets.iter().map(|it| headway_notify::Subject::Set(it.set.clone())));
    let notified = timeout_at(compared_by, notifications::judge(context, subscribers.collect())).await;
    report.findings.extend(notified.map_err(|_| unread(context, "--timeout has passed"))?);

    let mut resting;
    (resting, players) = play(players, Stage::Comparing, compared_by, progress).await.into_iter().partition(is_late);
    for _ in 1..ROUNDS {
        resting.extend(play(players, Stage::Confirming, confirmed_by, progress).await);
        players = resting.extract_if(.., |it| !is_late(it) && it.is_worth_repeating()).collect();
    }
    for Understudy { recorded, forecast, .. } in players.iter().chain(&resting).filter(|it| !it.is_gone) {
        if is_asked_about.contains(&Subject::application(recorded)) {
            record(recorded, forecast, &mut report);
        }
    }

    progress.send_replace(Progress { stage: Stage::Generating, done: 0, total: sets.len() });
    let generate = |mut understudy: SetUnderstudy| async move {
        let findings = timeout_at(deadline, understudy.rehearse()).await;
        progress.send_modify(|progress| progress.done += 1);
        let late = |_| vec![Subject::set(&understudy.set).finding(Topic::Timeout, "its generators have not answered")];
        (Checked::set(&understudy.set), findings.unwrap_or_else(late))
    };
    for (checked, findings) in futures::future::join_all(sets.into_iter().map(generate)).await {
        report.application_sets.push(checked);
        report.findings.extend(findings);
    }
    // Their claims have had to last.
    drop(bystanders);
    Ok(report)
}

/// The Applications are followed only until all are known: from then on their slots hold our status, not Argo CD's.
async fn read(context: &Arc<Context>) -> Result<Roll, RehearsalError> {
    let has_started = async {
        while timeout(REFUSAL_PATIENCE, context.started.cancelled()).await.is_err() {
            if context.readiness.obstacles().iter().any(|obstacle| obstacle.starts_with("cannot")) {
                return false;
            }
        }
        true
    };
    let has_started = tokio::select! {
        has_started = has_started => has_started,
        () = dispatch::follow(context) => false,
    };
    if has_started { Ok(Roll::call(context).await) } else { Err(unread(context, "its watches have ended")) }
}

fn unread(context: &Context, otherwise: &str) -> RehearsalError {
    let (refused, pending): (Vec<_>, Vec<_>) =
        context.readiness.obstacles().into_iter().partition(|it| it.starts_with("cannot"));
    let causes = if refused.is_empty() { [vec![otherwise.to_owned()], pending].concat() } else { refused };
    RehearsalError::Unread(causes.join("; "))
}

fn judge_settings(context: &Context, report: &mut Report) {
    let namespace = &context.namespace;
    if configuration::assume_default_project(context) {
        let project = Subject::new("AppProject", namespace, DEFAULT_PROJECT);
        report.findings.push(project.finding(Topic::Bookkeeping, "it would be created, and permit everything"));
    }
    report.findings.extend(settings::of_parameters(namespace, &context.configuration.read().settings.parameters));
    let clusters = context.clusters.registered.borrow().clone();
    report.findings.extend(clusters.iter().flat_map(|cluster| settings::of_cluster(namespace, cluster)));
}

fn is_late(understudy: &Understudy) -> bool {
    understudy.forecast.is_err()
}

async fn play(
    players: Vec<Understudy>,
    stage: Stage,
    deadline: Instant,
    progress: &watch::Sender<Progress>,
) -> Vec<Understudy> {
    if !players.is_empty() {
        progress.send_replace(Progress { stage, done: 0, total: players.len() });
    }
    let start = |mut understudy: Understudy| {
        let progress = progress.clone();
        AbortOnDropHandle::new(tokio::spawn(async move {
            if timeout_at(deadline, understudy.rehearse()).await.is_ok() {
                progress.send_modify(|progress| progress.done += 1);
            }
            understudy
        }))
    };
    let mut finished = Vec::new();
    for task in players.into_iter().map(start).collect::<Vec<_>>() {
        // One that is lost must not be missing from a report that finds nothing.
        finished.push(task.await.unwrap_or_else(|error| std::panic::resume_unwind(Box::new(error))));
    }
    finished
}

fn record(recorded: &Application, forecast: &Result<Forecast, String>, report: &mut Report) {
    report.applications.push(Checked::application(recorded, forecast.as_ref().ok().map(|it| &it.described)));
    match forecast {
        Ok(forecast) => report.findings.extend_from_slice(&forecast.findings),
        Err(awaited) => report.findings.push(Subject::application(recorded).finding(Topic::Timeout, awaited)),
    }
}
