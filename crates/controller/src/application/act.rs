//! Carries out the planner's work, and says how each task went.

use futures::StreamExt;
use headway_cluster::{ApiError, Cluster, Lookup, Subscription, WriteOptions, Written};
use headway_model::application::Application;
use headway_plan::options::SyncOptions;
use headway_plan::target::Target;
use headway_plan::work::{Cause, Failure, Outcome, Task, Work};
use headway_plan::{diff, write};

use super::assess::Question;
use super::compare::{Comparer, REQUESTS_AT_ONCE};

/// An object that changes under us this often is then patched whatever its state, as kubectl patches.
const GUARDED_ATTEMPTS: usize = 3;

fn failure(error: &ApiError) -> Failure {
    let cause = match error {
        _ if error.is_invalid() => Cause::Invalid,
        ApiError::Refused { code: 404 | 409 | 429 | 500.., .. } => Cause::Outage,
        ApiError::Refused { .. } => Cause::Refused,
        _ => Cause::Outage,
    };
    Failure { message: error.to_string(), cause }
}

#[derive(Default)]
struct Success {
    warnings: Vec<String>,
    created: bool,
}

struct Actor<'a> {
    cluster: &'a Cluster,
    comparer: &'a Comparer,
    /// The options of the operation, which the writes follow.
    options: SyncOptions,
    /// The options of the spec, which comparisons follow.
    spec_options: SyncOptions,
}

pub(super) async fn carry_out(cluster: &Cluster, comparer: &Comparer, app: &Application, work: &Work) -> Vec<Outcome> {
    let actor =
        Actor { cluster, comparer, options: work.options, spec_options: SyncOptions::parse(app.spec.sync_options()) };
    let mut results = actor.run_all(&work.check_first, true).await;
    results.retain(|(_, result)| result.as_ref().is_err_and(|failure| failure.cause == Cause::Invalid));
    if results.is_empty() {
        for stage in &work.stages {
            results.extend(actor.run_all(stage, work.dry_run).await);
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
            Task::Delete { key, uid, propagation, .. } => {
                subscription.delete(key, uid, *propagation).await.map_err(|error| failure(&error))?;
                Ok(Success::default())
            }
            Task::CreateNamespace(name) => {
                let options = WriteOptions { dry_run, validate: false };
                match subscription.write(&task.key(), &write::create_namespace(name), options).await {
                    Err(error) if !error.is_conflict() => Err(failure(&error)),
                    result => Ok(Success { created: result.is_ok(), ..Success::default() }),
                }
            }
        }
    }

    async fn apply(&self, subscription: &Subscription, target: &Target, dry_run: bool) -> Result<Success, Failure> {
        for attempt in 0..=GUARDED_ATTEMPTS {
            let is_guarded = attempt < GUARDED_ATTEMPTS && !dry_run;
            if let Some(success) = self.apply_once(subscription, target, dry_run, is_guarded).await? {
                return Ok(success);
            }
            subscription.load(&target.key).await.map_err(|error| failure(&error))?;
        }
        Err(Failure { message: "something else keeps creating and deleting it".to_owned(), cause: Cause::Outage })
    }

    /// None where the object came, went or changed a moment ago, and the cache has yet to hear of it.
    async fn apply_once(
        &self,
        subscription: &Subscription,
        target: &Target,
        dry_run: bool,
        is_guarded: bool,
    ) -> Result<Option<Success>, Failure> {
        let live = match subscription.lookup(&target.key) {
            Lookup::Present(object) => Some(object.to_value()),
            _ => None,
        };
        let schema = match &live {
            Some(_) => self.cluster.schema(target.object_type()).await.map_err(|error| failure(&error))?,
            None => diff::Schema::schemaless(),
        };
        let write = write::apply(target, live.as_ref(), self.options, &schema)
            .map_err(|error| Failure { message: error.to_string(), cause: Cause::Invalid })?;
        let write = match live.as_ref().filter(|_| is_guarded) {
            Some(live) => write.only_onto(live),
            None => write,
        };
        let validate = self.options.for_object(&target.directives.options).validate != Some(false);
        let mask = |message: String| {
            if !target.key.kind.is_secret() {
                return message;
            }
            let (written, marked) = (target.manifest.to_value(), target.marked());
            diff::mask_secret_values(&message, &[&written, &marked].into_iter().chain(&live).collect::<Vec<_>>())
        };
        match subscription.write(&target.key, &write, WriteOptions { dry_run, validate }).await {
            Ok(Written { object, warnings }) => {
                if is_guarded {
                    let mut assessments = self.comparer.assessments.lock();
                    let question = Question::new(target, self.spec_options, false);
                    assessments
                        .entry(target.key.clone())
                        .or_default()
                        .note_written(question, diff::content_digest(&object));
                }
                Ok(Some(Success { warnings: warnings.into_iter().map(mask).collect(), created: live.is_none() }))
            }
            // Its namespace is one that this dry run has not created.
            Err(error) if error.is_not_found() && live.is_none() && dry_run => {
                Ok(Some(Success { created: true, ..Success::default() }))
            }
            Err(error) if error.is_not_found() && live.is_some() => Ok(None),
            Err(error) if error.is_conflict() => Ok(None),
            Err(error) => Err(Failure { message: mask(error.to_string()), ..failure(&error) }),
        }
    }
}
