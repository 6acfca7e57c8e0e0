//! Carries out the planner's work, and says how each task went.

use futures::StreamExt;
use headway_cluster::{ApiError, Cluster};
use headway_model::application::Application;
use headway_plan::account::Account;
use headway_plan::options::SyncOptions;
use headway_plan::work::{Cause, Failure, Outcome, Task, Work};
use headway_script::Pool;

use super::compare::{Comparer, REQUESTS_AT_ONCE};
use super::mishaps::mishap;
use crate::context::Context;

const TERMINATING: [&str; 2] = ["because it is being terminated", "custom resource definition is terminating"];

pub(super) fn failure(error: &ApiError) -> Failure {
    let cause = match error {
        _ if error.is_invalid() => Cause::Invalid,
        // The server calls an object that does not fit its schema an internal error, when it is applied server-side.
        ApiError::Refused { code: 500, message } if message.contains("failed to create typed patch object") => {
            Cause::Invalid
        }
        // A Namespace or CRD that is on its way out may be created anew.
        ApiError::Refused { code: 403 | 405, message } if TERMINATING.iter().any(|words| message.contains(words)) => {
            Cause::Outage
        }
        ApiError::Refused { code: 500, message } if message.contains("failed calling webhook") => Cause::Outage,
        _ if error.is_not_found() => Cause::Outage,
        _ if error.is_conflict() || error.may_pass() => Cause::Mishap,
        _ => Cause::Refused,
    };
    Failure { message: error.to_string(), cause }
}

#[derive(Default)]
pub(super) struct Success {
    pub warnings: Vec<String>,
    pub created: bool,
}

pub(super) struct Actor<'a> {
    pub cluster: &'a Cluster,
    pub comparer: &'a Comparer,
    pub scripts: &'a Pool,
    pub app: &'a Application,
    /// Whom the writes impersonate.
    pub as_user: Option<&'a str>,
    /// The options of the operation, which the writes follow.
    pub options: SyncOptions,
    /// The options of the spec, which comparisons follow.
    pub spec_options: SyncOptions,
}

/// With `stops_at_a_mishap`, later stages wait for the next plan: a Deployment must not overtake its ConfigMap.
pub(super) async fn carry_out(
    context: &Context,
    cluster: &Cluster,
    comparer: &Comparer,
    app: &Application,
    account: &Account,
    work: &Work,
    stops_at_a_mishap: bool,
) -> Vec<Outcome> {
    let as_user = match account.user() {
        Ok(user) => user,
        Err(reason) => {
            let result = Err(Failure { message: reason.to_owned(), cause: Cause::Refused });
            let refuse = |task: &Task| Outcome { task: task.clone(), created: false, result: result.clone() };
            return work.stages.iter().flatten().map(refuse).collect();
        }
    };
    let actor = Actor {
        cluster,
        comparer,
        scripts: &context.scripts,
        app,
        as_user,
        options: work.options,
        spec_options: SyncOptions::parse(app.spec.sync_options()),
    };
    let checked = actor.run_all(&work.check_first, true).await;
    let unanswered = checked.iter().filter(|(_, result)| mishap(result).is_some());
    let unanswered: Vec<Task> = unanswered.map(|(task, _)| Task::clone(task)).collect();
    // Once more, and then the writes go ahead without an answer.
    let mut results = actor.run_all(&unanswered, true).await;
    results.extend(checked);
    results.retain(|(_, result)| result.as_ref().is_err_and(|failure| failure.cause == Cause::Invalid));
    if results.is_empty() {
        for stage in &work.stages {
            results.extend(actor.run_all(stage, work.dry_run).await);
            if stops_at_a_mishap && results.iter().any(|(_, result)| mishap(result).is_some()) {
                break;
            }
        }
    }
    let outcome = |(task, result): (&Task, Result<Success, Failure>)| Outcome {
        task: task.clone(),
        created: result.as_ref().is_ok_and(|success| success.created),
        result: result.map(|success| success.warnings),
    };
    results.into_iter().map(outcome).collect()
}

impl Actor<'_> {
    async fn run_all<'t>(&self, tasks: &'t [Task], dry_run: bool) -> Vec<(&'t Task, Result<Success, Failure>)> {
        let runs: Vec<_> = tasks.iter().map(|task| self.run(task, dry_run)).collect();
        let results: Vec<_> = futures::stream::iter(runs).buffered(REQUESTS_AT_ONCE).collect().await;
        tasks.iter().zip(results).collect()
    }

    async fn run(&self, task: &Task, dry_run: bool) -> Result<Success, Failure> {
        let object_type = task.object_type();
        let Some(subscription) = self.comparer.kinds.subscription(&object_type) else {
            return Err(Failure { message: format!("the cluster does not serve {object_type}"), cause: Cause::Outage });
        };
        match task {
            Task::Apply(target) => self.apply(subscription, target, dry_run).await,
            Task::Hook(hook) => self.run_hook_task(subscription, hook).await,
            Task::Delete { key, uid, propagation, .. } => {
                let judged = self.comparer.assessments.lock().get(key).and_then(|it| it.state.clone());
                let deleted = match judged.filter(|judged| judged.has_uid(uid)) {
                    Some(judged) => subscription.delete_as_judged(key, &judged, *propagation, self.as_user).await,
                    None => subscription.delete(key, uid, *propagation, self.as_user).await,
                };
                deleted.map(|()| Success::default()).map_err(|error| failure(&error))
            }
            Task::CreateNamespace(name) => self.write_namespace(subscription, name, dry_run).await,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_refusal_is_an_outage_only_if_it_may_pass() {
        for (code, message, cause) in [
            (500, "failed to create typed patch object (a/b; apps/v1, Kind=Deployment): .spec.x", Cause::Invalid),
            (500, "Internal error occurred: failed calling webhook", Cause::Outage),
            (403, "unable to create new content in namespace a because it is being terminated", Cause::Outage),
            (500, "etcdserver: request timed out", Cause::Mishap),
            (409, "the object has been modified", Cause::Mishap),
            (403, "User cannot create resource", Cause::Refused),
        ] {
            assert_eq!(failure(&ApiError::Refused { code, message: message.to_owned() }).cause, cause, "{message}");
        }
    }
}
