//! Carries out the planner's work, and says how each task went.

use futures::StreamExt;
use headway_cluster::{ApiError, Cluster, Lookup, Subscription, WriteOptions, Written};
use headway_model::application::Application;
use headway_plan::options::SyncOptions;
use headway_plan::target::Target;
use headway_plan::work::{Outcome, Task, Work};
use headway_plan::{diff, write};

use super::assess::Question;
use super::compare::{Comparer, REQUESTS_AT_ONCE};

struct Failure {
    message: String,
    /// The server found fault with the object itself.
    is_invalid: bool,
}

impl From<ApiError> for Failure {
    fn from(error: ApiError) -> Self {
        Self { is_invalid: error.is_invalid(), message: error.to_string() }
    }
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
    results.retain(|(_, result)| result.as_ref().is_err_and(|failure| failure.is_invalid));
    if results.is_empty() {
        for stage in &work.stages {
            results.extend(actor.run_all(stage, work.dry_run).await);
        }
    }
    let outcome = |(task, result): (&Task, Result<Success, Failure>)| Outcome {
        task: task.clone(),
        created: result.as_ref().is_ok_and(|success| success.created),
        result: result.map(|success| success.warnings).map_err(|failure| failure.message),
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
            return Err(Failure { message: format!("the cluster does not serve {object_type}"), is_invalid: false });
        };
        match task {
            Task::Apply(target) => self.apply(subscription, target, dry_run).await,
            Task::Delete { key, uid, propagation, .. } => {
                subscription.delete(key, uid, *propagation).await?;
                Ok(Success::default())
            }
            Task::CreateNamespace(name) => {
                let options = WriteOptions { dry_run, validate: false };
                match subscription.write(&task.key(), &write::create_namespace(name), options).await {
                    Err(error) if !error.is_conflict() => Err(error.into()),
                    result => Ok(Success { created: result.is_ok(), ..Success::default() }),
                }
            }
        }
    }

    async fn apply(&self, subscription: &Subscription, target: &Target, dry_run: bool) -> Result<Success, Failure> {
        match self.apply_once(subscription, target, dry_run).await? {
            Some(success) => Ok(success),
            None => {
                subscription.load(&target.key).await?;
                let message = "the object keeps being created and deleted by something else".to_owned();
                self.apply_once(subscription, target, dry_run).await?.ok_or(Failure { message, is_invalid: false })
            }
        }
    }

    /// None where the object came or went a moment ago, and the cache has yet to hear of it.
    async fn apply_once(
        &self,
        subscription: &Subscription,
        target: &Target,
        dry_run: bool,
    ) -> Result<Option<Success>, Failure> {
        let live = match subscription.lookup(&target.key) {
            Lookup::Present(object) => Some(object.to_value()),
            _ => None,
        };
        let schema = match &live {
            Some(_) => self.cluster.schema(target.object_type()).await?,
            None => diff::Schema::schemaless(),
        };
        let write = write::apply(target, live.as_ref(), self.options, &schema)
            .map_err(|error| Failure { message: error.to_string(), is_invalid: true })?;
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
                if !dry_run {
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
            Err(error) if error.is_conflict() && live.is_none() => Ok(None),
            Err(error) => Err(Failure { is_invalid: error.is_invalid(), message: mask(error.to_string()) }),
        }
    }
}
