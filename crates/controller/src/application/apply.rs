//! Applies one target, against an object that may change meanwhile.

use headway_cluster::{Lookup, Subscription, WriteOptions, Written};
use headway_plan::target::Target;
use headway_plan::work::{Cause, Failure};
use headway_plan::{diff, write};

use super::act::{Actor, Success, failure};
use super::assess::Question;

/// An object that changes under us this often is then patched whatever its state, as kubectl patches.
const GUARDED_ATTEMPTS: usize = 3;

impl Actor<'_> {
    pub async fn apply(&self, subscription: &Subscription, target: &Target, dry_run: bool) -> Result<Success, Failure> {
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
