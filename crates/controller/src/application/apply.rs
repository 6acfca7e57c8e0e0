//! Applies one target, against an object that may change meanwhile.

use std::time::Duration;

use headway_cluster::{ApiError, Lookup, Subscription, WriteOptions, Written};
use headway_model::names::annotation;
use headway_plan::diff::{self, Ignored};
use headway_plan::hook::Hook;
use headway_plan::namespace;
use headway_plan::recreate::{self, Recreation};
use headway_plan::target::Target;
use headway_plan::work::{Cause, Failure, namespace_key};
use headway_plan::write::{self, Applying, Propagation, Write};
use serde_json::{Value, json};
use tokio::time::Instant;

use super::act::{Actor, Success, failure};
use super::assess::Question;
use super::ignored::Finder;

/// An object that changes under us this often is then patched whatever its state, as kubectl patches.
const GUARDED_ATTEMPTS: usize = 3;
/// How long an object may take to make way for its replacement: a little over a Pod's usual grace period.
const DELETION_PATIENCE: Duration = Duration::from_secs(40);
const FIRST_LOOK: Duration = Duration::from_millis(100);
const LONGEST_LOOK: Duration = Duration::from_secs(2);

/// Why an attempt did not write.
enum Setback {
    /// The object came, went or changed a moment ago, and the cache has yet to hear of it.
    Outdated,
    Failed(Failure),
}

impl From<ApiError> for Setback {
    fn from(error: ApiError) -> Self {
        if error.is_conflict() { Self::Outdated } else { Self::Failed(failure(&error)) }
    }
}

fn failed(cause: Cause, message: String) -> Setback {
    Setback::Failed(Failure { message, cause })
}

fn cached(subscription: &Subscription, target: &Target) -> Option<Value> {
    match subscription.lookup(&target.key) {
        Lookup::Present(object) => Some(object.to_value()),
        _ => None,
    }
}

impl Actor<'_> {
    pub async fn apply(&self, subscription: &Subscription, target: &Target, dry_run: bool) -> Result<Success, Failure> {
        for attempt in 0..=GUARDED_ATTEMPTS {
            let live = cached(subscription, target);
            let mask = |message| self.mask(target, live.as_ref(), message);
            let is_guarded = attempt < GUARDED_ATTEMPTS && !dry_run;
            match self.apply_once(subscription, target, live.as_ref(), dry_run, is_guarded).await {
                Ok(success) => {
                    return Ok(Success { warnings: success.warnings.into_iter().map(mask).collect(), ..success });
                }
                Err(Setback::Failed(Failure { message, cause })) => {
                    return Err(Failure { message: mask(message), cause });
                }
                Err(Setback::Outdated) => subscription.load(&target.key).await.map_err(|error| failure(&error))?,
            }
        }
        Err(Failure {
            message: "something else keeps creating, changing or deleting it".to_owned(),
            cause: Cause::Mishap,
        })
    }

    async fn apply_once(
        &self,
        subscription: &Subscription,
        target: &Target,
        live: Option<&Value>,
        dry_run: bool,
        is_guarded: bool,
    ) -> Result<Success, Setback> {
        let rules = self.comparer.rules.for_object(target);
        let schema = match live {
            Some(_) => self.cluster.schema(target.object_type()).await?,
            None => diff::Schema::schemaless(),
        };
        let respects = self.options.respect_ignored_differences && target.directives.hook == Hook::No;
        let kept = match live.filter(|_| respects) {
            Some(live) => Finder::new(self.scripts, &rules).ignored(&target.marked(), live).await,
            None => Ok(Ignored::default()),
        };
        let kept = kept.map_err(|message| failed(Cause::Outage, message))?;
        let migration_manager = self.app.annotation(annotation::APPLY_MIGRATION_MANAGER).filter(|it| !it.is_empty());
        let applying =
            Applying { target, live, options: self.options, schema: &schema, kept: &kept, migration_manager };
        let validate = write::options_for(target, live, self.options).validate != Some(false);
        let writer =
            Writer { subscription, applying, options: WriteOptions { dry_run, validate, as_user: self.as_user } };
        let (written, created) = writer.run(is_guarded).await?;
        if let Some(written) = written.as_ref().filter(|_| is_guarded) {
            let question = Question { target, options: self.spec_options, rules: &rules, owner_declares_it: false };
            let mut assessments = self.comparer.assessments.lock();
            assessments.entry(target.key.clone()).or_default().note_written(&question, &written.object);
        }
        Ok(Success { warnings: written.map(|written| written.warnings).unwrap_or_default(), created })
    }

    pub async fn write_namespace(
        &self,
        subscription: &Subscription,
        name: &str,
        dry_run: bool,
    ) -> Result<Success, Failure> {
        let key = namespace_key(name);
        let was_absent = matches!(subscription.lookup(&key), Lookup::Absent);
        let options = WriteOptions { dry_run, validate: false, as_user: self.as_user };
        match subscription.write(&key, &namespace::write(self.app), options).await {
            Ok(_) => Ok(Success { created: was_absent, ..Success::default() }),
            // Another Application has just made it.
            Err(ApiError::Refused { code: 409, message }) if message.contains("already exists") => {
                Ok(Success::default())
            }
            Err(error) => Err(failure(&error)),
        }
    }

    fn mask(&self, target: &Target, live: Option<&Value>, message: String) -> String {
        if !target.key.kind.is_secret() {
            return message;
        }
        let (written, marked) = (target.manifest.to_value(), target.marked());
        let versions: Vec<_> = [&written, &marked].into_iter().chain(live).collect();
        let sensitive = self.comparer.rules.settings.sensitive_annotations.iter();
        let values = sensitive.flat_map(|name| versions.iter().map(move |it| &it["metadata"]["annotations"][name]));
        let annotations = json!({"data": values.collect::<Vec<_>>()});
        diff::mask_secret_values(&message, &[versions.as_slice(), &[&annotations]].concat())
    }
}

/// One attempt, from one state of the live object.
struct Writer<'a> {
    subscription: &'a Subscription,
    applying: Applying<'a>,
    options: WriteOptions<'a>,
}

impl Writer<'_> {
    /// The server's reply, unless a dry run could not get one, and whether the object is new.
    async fn run(&self, is_guarded: bool) -> Result<(Option<Written>, bool), Setback> {
        let Applying { target, live, options, .. } = self.applying;
        let options = write::options_for(target, live, options);
        let recreation =
            live.map_or(Recreation::Never, |live| recreate::decide(&target.key.kind, &target.marked(), live, options));
        if let Some(live) = live.filter(|_| recreation == Recreation::AtOnce) {
            return Ok((self.recreate(live).await?, true));
        }
        let write = if is_guarded { self.applying.guarded_write() } else { self.applying.write() };
        let write = write.map_err(|error| failed(Cause::Invalid, error.to_string()))?;
        match (self.subscription.write(&target.key, &write, self.options).await, live) {
            (Ok(written), _) => Ok((Some(written), live.is_none())),
            // Its namespace is one that this dry run has not created.
            (Err(error), None) if error.is_not_found() && self.options.dry_run => Ok((None, true)),
            (Err(error), Some(_)) if error.is_not_found() => Err(Setback::Outdated),
            (Err(error), Some(live)) if error.code() == Some(422) && recreation == Recreation::IfImmutable => {
                Ok((self.recreate(live).await?, true))
            }
            (Err(error), _) => Err(error.into()),
        }
    }

    /// Whoever comes after a crash in here finds the object absent or leaving, and so OutOfSync.
    async fn recreate(&self, live: &Value) -> Result<Option<Written>, Setback> {
        let (Self { subscription, options, .. }, key) = (self, &self.applying.target.key);
        let (write, object) = self.applying.write_anew();
        // That the name is taken is the last thing that the server finds out.
        let trial = Write::Create(recreate::trial(&key.kind, object, live));
        match subscription.write(key, &trial, WriteOptions { dry_run: true, ..*options }).await {
            Err(error) if !error.is_conflict() => {
                let message = format!("it was not deleted, because its replacement cannot be created: {error}");
                return Err(failed(failure(&error).cause, message));
            }
            _ if options.dry_run => return Ok(None),
            _ => {}
        }
        let uid = live["metadata"]["uid"].as_str().unwrap_or_default();
        subscription.delete(key, uid, Propagation::Background, options.as_user).await?;
        self.await_deletion(uid).await?;
        Ok(Some(subscription.write(key, &write, *options).await?))
    }

    async fn await_deletion(&self, uid: &str) -> Result<(), Setback> {
        let (deadline, mut pause) = (Instant::now() + DELETION_PATIENCE, FIRST_LOOK);
        while let Some(live) = cached(self.subscription, self.applying.target) {
            if live["metadata"]["uid"] != uid {
                return Err(Setback::Outdated);
            }
            if Instant::now() >= deadline {
                let held = live["metadata"].get("finalizers").map(|names| format!("; it has the finalizers {names}"));
                let message =
                    format!("it is being deleted to be created anew, but has not gone{}", held.unwrap_or_default());
                return Err(failed(Cause::Outage, message));
            }
            tokio::time::sleep(pause).await;
            pause = (pause * 2).min(LONGEST_LOOK);
            self.subscription.load(&self.applying.target.key).await?;
        }
        Ok(())
    }
}
