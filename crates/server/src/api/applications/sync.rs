//! Starts and ends syncs. The Application's task does the rest.

use std::sync::Arc;
use std::time::Duration;

use headway_controller::Trouble;
use headway_model::application::{
    Application, Initiator, NameValue, Operation, Retry, SelectedResource, Source, StrategyOptions, SyncOperation,
    SyncStrategy,
};
use headway_model::redact_repo_url;
use headway_plan::admission::Admission;
use headway_plan::options::SyncOptions;
use headway_plan::policy::Placement;
use headway_plan::sync::local;
use headway_plan::windows::{self, Window};
use jiff::Timestamp;
use serde::Deserialize;
use serde_json::{Value, json};

use super::access::{Named, audit, require, shown};
use super::revisions::by_source;
use crate::api::{Call, Code, Empty, Error, Result};

/// How long a request waits to hear that its revision does not exist. After that, the sync itself will say so.
const LOOKUP_PATIENCE: Duration = Duration::from_secs(10);
/// Headway keeps the state of a sync in entries of `info` with such names.
const RESERVED_INFO: &str = "headway/";
const MANUAL: windows::Request = windows::Request { is_manual: true, began: None };

#[derive(Default, Deserialize, schemars::JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct SyncRequest {
    #[serde(flatten)]
    app: Named,
    revision: String,
    revisions: Vec<String>,
    source_positions: Vec<i64>,
    dry_run: bool,
    prune: bool,
    strategy: Option<SyncStrategy>,
    resources: Option<Vec<SelectedResource>>,
    manifests: Option<Vec<String>>,
    infos: Option<Vec<NameValue>>,
    retry_strategy: Option<Retry>,
    sync_options: Option<OptionList>,
}

#[derive(Deserialize, schemars::JsonSchema)]
struct OptionList {
    items: Option<Vec<String>>,
}

fn unmet(message: impl Into<String>) -> Error {
    Code::FailedPrecondition.error(message)
}

fn followed_revision(source: &Source) -> &str {
    Some(source.target_revision()).filter(|revision| !revision.is_empty()).unwrap_or("HEAD")
}

pub(super) async fn sync(call: Call, request: SyncRequest) -> Result<Arc<Application>> {
    let app = request.app.find(&call, "get").await?;
    let preview = request.operation(&call, &app)?;
    for (source, revision) in app.spec.sources().iter().zip(preview.sync.iter().flat_map(SyncOperation::revisions)) {
        if source.is_git()
            && !revision.is_empty()
            && let Ok(Err(Trouble::Invalid(cause))) =
                tokio::time::timeout(LOOKUP_PATIENCE, call.api.controller.commit(&app, source, revision)).await
        {
            return Err(unmet(cause));
        }
    }
    let started = request.app.change(&call, "sync", |app| start(app, request.operation(&call, app)?)).await?;
    audit(&call, &started, "OperationStarted", &describe(&started));
    Ok(shown(&call, started))
}

impl SyncRequest {
    fn operation(&self, call: &Call, app: &Application) -> Result<Operation> {
        require(call, "sync", app)?;
        let (settings, admission) = (call.api.controller.settings(), call.api.controller.admission(app));
        let placement = placement(&admission)?;
        windows::check(app, placement, MANUAL, Timestamp::now()).map_err(|closed| {
            Code::PermissionDenied.error(format!("cannot sync: blocked by sync window: {}", closed.reason))
        })?;
        let would_be_undone = app.spec.automated().is_some() && !self.dry_run;
        let mut revisions = by_source(app, &self.revision, &self.source_positions, &self.revisions)?;
        for (source, revision) in app.spec.sources().iter().zip(&mut revisions) {
            let followed = followed_revision(source);
            if revision.is_empty() || revision == followed {
                revision.clear();
                continue;
            }
            if settings.application_api.guards_revisions {
                require(call, "override", app)?;
            }
            if would_be_undone {
                let which =
                    app.spec.has_plural_sources().then(|| format!(" source {}", redact_repo_url(&source.repo_url)));
                let which = which.unwrap_or_default();
                return Err(unmet(format!("Cannot sync{which} to {revision}: auto-sync currently set to {followed}")));
            }
        }
        let options = self.sync_options.as_ref().map(|list| list.items.as_deref().unwrap_or_default());
        let options = options.unwrap_or(app.spec.sync_options());
        if SyncOptions::parse(options).replace && settings.parameters.flag("server.sync.replace.allowed") == Some(false)
        {
            return Err(unmet("sync with replace was disabled by `server.sync.replace.allowed`"));
        }
        let mut sync = SyncOperation {
            prune: self.prune.then_some(true),
            dry_run: self.dry_run.then_some(true),
            resources: self.resources.as_deref().and_then(unless_empty),
            sync_options: unless_empty(options),
            sync_strategy: self.strategy.clone(),
            manifests: self.manifests.as_deref().and_then(unless_empty),
            ..SyncOperation::default()
        };
        if revisions.iter().any(|revision| !revision.is_empty()) {
            match app.spec.has_plural_sources() {
                true => sync.revisions = Some(revisions),
                false => sync.revision = revisions.pop(),
            }
        }
        if local::is_requested(&sync) {
            require(call, "override", app)?;
            if would_be_undone {
                return Err(unmet("cannot use local sync when Automatic Sync Policy is enabled unless for dry run"));
            }
            if placement.policy.requires_signatures(app.spec.sources()) {
                return Err(unmet("Cannot use local manifests when source integrity is enforced"));
            }
        }
        if self.infos.iter().flatten().any(|info| info.name.starts_with(RESERVED_INFO)) {
            return Err(Code::InvalidArgument.error(format!("names in `infos` may not begin with {RESERVED_INFO}")));
        }
        let retry = self.retry_strategy.as_ref().or(app.spec.sync_policy.as_ref().and_then(|it| it.retry.as_ref()));
        Ok(Operation {
            retry: retry.cloned(),
            info: self.infos.as_deref().and_then(unless_empty),
            ..by_caller(call, sync)
        })
    }
}

fn unless_empty<T: Clone>(items: &[T]) -> Option<Vec<T>> {
    (!items.is_empty()).then(|| items.to_vec())
}

fn placement(admission: &Admission) -> Result<&Placement> {
    admission.placement().map_err(|unplaced| Code::InvalidArgument.error(unplaced.to_string()))
}

fn by_caller(call: &Call, sync: SyncOperation) -> Operation {
    let initiator = Initiator { username: Some(call.caller.username.clone()), ..Initiator::default() };
    Operation { sync: Some(sync), initiated_by: Some(initiator), ..Operation::default() }
}

fn start(app: &mut Application, operation: Operation) -> Result<()> {
    if app.is_being_deleted() {
        return Err(unmet("application is deleting"));
    }
    if app.operation.is_some() || app.operation_state().is_some_and(|state| !state.phase.is_final()) {
        return Err(unmet("another operation is already in progress"));
    }
    app.operation = Some(Box::new(operation));
    Ok(())
}

fn describe(app: &Application) -> String {
    let sync = app.operation.as_ref().and_then(|operation| operation.sync.clone()).unwrap_or_default();
    let extent = if sync.selection().is_empty() { "" } else { "partial " };
    if local::is_requested(&sync) {
        return format!("initiated {extent}sync locally");
    }
    let named = |index: usize| sync.revisions().get(index).map(String::as_str).filter(|revision| !revision.is_empty());
    let sources = app.spec.sources().iter().enumerate();
    let revisions: Vec<_> = sources.map(|(index, source)| named(index).unwrap_or(followed_revision(source))).collect();
    format!("initiated {extent}sync to {}", revisions.join(","))
}

#[derive(Default, Deserialize, schemars::JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct RollbackRequest {
    #[serde(flatten)]
    app: Named,
    #[serde(deserialize_with = "crate::api::whole_number")]
    id: i64,
    dry_run: bool,
    prune: bool,
}

pub(super) async fn rollback(call: Call, request: RollbackRequest) -> Result<Arc<Application>> {
    let id = request.id;
    let roll_back = |app: &mut Application| {
        if app.spec.automated().is_some() {
            return Err(unmet("rollback cannot be initiated when auto-sync is enabled"));
        }
        let entry = app.status.iter().flat_map(|status| &status.history).find(|entry| entry.id == id);
        let unknown = || format!("application {} does not have deployment with id {id}", app.name());
        let entry = entry.ok_or_else(|| Code::InvalidArgument.error(unknown()))?;
        if entry.sources().is_empty() {
            return Err(unmet(format!("the history does not say which source {id} had; sync to its revision instead")));
        }
        let sync = SyncOperation {
            revision: entry.revision.clone(),
            revisions: unless_empty(&entry.revisions),
            source: entry.source.clone().filter(|_| entry.sources.is_empty()),
            sources: unless_empty(&entry.sources),
            prune: request.prune.then_some(true),
            dry_run: request.dry_run.then_some(true),
            sync_options: unless_empty(app.spec.sync_options()),
            sync_strategy: Some(SyncStrategy { apply: Some(StrategyOptions::default()), ..SyncStrategy::default() }),
            ..SyncOperation::default()
        };
        start(app, by_caller(&call, sync))
    };
    let started = request.app.change(&call, "sync", roll_back).await?;
    audit(&call, &started, "OperationStarted", &format!("initiated rollback to {id}"));
    Ok(shown(&call, started))
}

pub(super) async fn terminate(call: Call, named: Named) -> Result<Empty> {
    let end = |app: &mut Application| {
        let has_begun = app.operation_state().is_some_and(|state| !state.phase.is_final());
        // Nothing would end it there.
        let is_withdrawn = !has_begun && call.api.controller.is_frozen(app) && app.operation.take().is_some();
        if !is_withdrawn && !headway_plan::sync::terminate(app, Timestamp::now()) {
            return Err(Code::InvalidArgument.error("Unable to terminate operation. No operation is in progress"));
        }
        Ok(())
    };
    let app = named.change(&call, "sync", end).await?;
    audit(&call, &app, "ResourceUpdated", "terminated running operation");
    Ok(Empty {})
}

pub(super) async fn windows(call: Call, named: Named) -> Result<Value> {
    let (app, now) = (named.find(&call, "get").await?, Timestamp::now());
    let admission = call.api.controller.admission(&app);
    let placement = placement(&admission)?;
    let show = |Window { spec, .. }: &Window| {
        let [kind, schedule, duration] =
            [&spec.kind, &spec.schedule, &spec.duration].map(|it| it.clone().unwrap_or_default());
        json!({"kind": kind, "schedule": schedule, "duration": duration, "manualSync": spec.manual_sync == Some(true)})
    };
    let assigned = || windows::assigned(&app, placement);
    Ok(json!({
        "assignedWindows": assigned().map(show).collect::<Vec<_>>(),
        "activeWindows": assigned().filter(|window| window.is_active(now)).map(show).collect::<Vec<_>>(),
        "canSync": windows::check(&app, placement, MANUAL, now).is_ok(),
    }))
}
