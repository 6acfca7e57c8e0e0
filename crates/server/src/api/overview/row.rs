//! What the list shows of one Application.

use headway_model::Time;
use headway_model::application::{Application, ConditionType, HealthCode, Phase, SyncCode};
use headway_model::application_set::ApplicationSet;
use headway_model::names::IN_CLUSTER_SERVER;
use headway_plan::tree::Tree;
use headway_plan::why::{self, Explanation};
use serde::Serialize;

/// A failed render can say pages.
const MAX_REASON_CHARS: usize = 300;

/// How much an Application needs a person, the most first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum State {
    Attention,
    Moving,
    Waiting,
    Settled,
}

impl State {
    pub fn of(app: &Application) -> Self {
        use ConditionType::{ComparisonError, DeletionError, DependencyError, InvalidSpecError, SyncError};
        let mut conditions = app.status.iter().flat_map(|status| &status.conditions);
        let has_error = conditions.any(|it| {
            matches!(it.r#type, InvalidSpecError | ComparisonError | SyncError | DeletionError | DependencyError)
        });
        let (health, phase) = (health(app), phase(app));
        let is_syncing = phase.is_some_and(|phase| !phase.is_final());
        let is_dry_run =
            || app.operation_state().and_then(|it| it.operation.sync.as_ref()).is_some_and(|it| it.is_dry_run());
        let has_failed = matches!(phase, Some(Phase::Failed | Phase::Error)) && !is_dry_run();
        if has_error || has_failed || *health == HealthCode::Degraded {
            Self::Attention
        } else if is_syncing || app.is_being_deleted() || *health == HealthCode::Progressing {
            Self::Moving
        } else if *sync(app) == SyncCode::Synced && *health == HealthCode::Healthy {
            Self::Settled
        } else {
            Self::Waiting
        }
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Attention => "attention",
            Self::Moving => "moving",
            Self::Waiting => "waiting",
            Self::Settled => "settled",
        }
    }
}

pub(super) fn health(app: &Application) -> &HealthCode {
    let code = app.status.as_ref().and_then(|status| status.health.as_ref()?.status.as_ref());
    code.filter(|code| !matches!(code, HealthCode::Other(_))).unwrap_or(&HealthCode::Unknown)
}

pub(super) fn sync(app: &Application) -> &SyncCode {
    let code = app.status.as_ref().and_then(|status| Some(&status.sync.as_ref()?.status));
    code.filter(|code| !matches!(code, SyncCode::Other(_))).unwrap_or(&SyncCode::Unknown)
}

/// A sync that has been asked for counts as running.
fn phase(app: &Application) -> Option<&Phase> {
    let phase = app.operation_state().map(|state| &state.phase);
    if app.operation.is_some() && phase.is_none_or(Phase::is_final) { Some(&Phase::Running) } else { phase }
}

/// As the spec names it, since the name of a registered cluster is not for everyone to see.
pub(super) fn cluster(app: &Application) -> &str {
    match app.spec.destination.server() {
        "" => app.spec.destination.name(),
        IN_CLUSTER_SERVER => "in-cluster",
        server => server,
    }
}

pub(super) fn last_sync(app: &Application) -> Option<&Time> {
    let state = app.operation_state()?;
    state.finished_at.as_ref().or(state.started_at.as_ref())
}

#[derive(Debug, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Row {
    name: String,
    namespace: String,
    project: String,
    cluster: String,
    destination_namespace: String,
    sources: Vec<Origin>,
    state: &'static str,
    health: HealthCode,
    sync: SyncCode,
    phase: Option<Phase>,
    last_sync: Option<Time>,
    /// What starts its syncs: `automated`, `rollout` or `manual`.
    policy: &'static str,
    is_being_deleted: bool,
    /// How many objects it has, and how many of them a sync with `prune` would delete.
    objects: usize,
    left_over: usize,
    /// The first link of its `why`. Empty if it is settled.
    pub reason: String,
}

#[derive(Debug, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
struct Origin {
    #[serde(rename = "repoURL")]
    repo_url: String,
    /// The chart or the folder.
    part: String,
    target_revision: String,
    revision: Option<String>,
}

impl Row {
    pub fn of(app: &Application, owner: Option<&ApplicationSet>) -> Self {
        let compared = app.status.as_ref().and_then(|status| status.sync.as_ref());
        let revisions = compared.map(|sync| sync.revisions()).unwrap_or_default();
        let sources = app.spec.sources().iter().enumerate().map(|(index, source)| Origin {
            repo_url: source.repo_url.clone(),
            part: source.chart.as_deref().filter(|chart| !chart.is_empty()).unwrap_or(source.path()).to_owned(),
            target_revision: source.target_revision().to_owned(),
            revision: revisions.get(index).cloned(),
        });
        let state = State::of(app);
        Self {
            name: app.name().to_owned(),
            namespace: app.namespace().to_owned(),
            project: app.spec.project().to_owned(),
            cluster: cluster(app).to_owned(),
            destination_namespace: app.spec.destination.namespace().to_owned(),
            sources: sources.collect(),
            state: state.name(),
            health: health(app).clone(),
            sync: sync(app).clone(),
            phase: phase(app).cloned(),
            last_sync: last_sync(app).cloned(),
            policy: policy(app, owner),
            is_being_deleted: app.is_being_deleted(),
            objects: app.inventory().len(),
            left_over: app.inventory().iter().filter(|object| object.requires_pruning == Some(true)).count(),
            reason: if state == State::Settled { String::new() } else { reason(app, owner) },
        }
    }
}

fn policy(app: &Application, owner: Option<&ApplicationSet>) -> &'static str {
    let mut entries = owner.iter().flat_map(|set| &set.status).flat_map(|status| &status.application_status);
    match app.spec.automated() {
        _ if entries.any(|entry| entry.application == app.name() && entry.step != "-1") => "rollout",
        Some(_) => "automated",
        None => "manual",
    }
}

/// From the status alone, since a tree for each row would start watches.
fn reason(app: &Application, owner: Option<&ApplicationSet>) -> String {
    let mut explanation = Explanation::default();
    explanation.add(why::of_application(app, owner, &Tree::default()));
    let text = match explanation.chain.first() {
        Some(link) if !explanation.done => link.text.strip_prefix(app.name()).unwrap_or(&link.text),
        _ => app.operation_state().and_then(|state| state.message.as_deref()).unwrap_or_default(),
    };
    text.trim_start().chars().take(MAX_REASON_CHARS).collect()
}
