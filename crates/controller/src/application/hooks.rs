//! Creates hooks, lets go of them and deletes them.

use headway_cluster::{ApiError, Lookup, Subscription, WriteOptions};
use headway_model::ObjectKey;
use headway_plan::diff;
use headway_plan::hook::{self, Action, HookTask};
use headway_plan::target::Target;
use headway_plan::work::{Cause, Failure};
use headway_plan::write::{Propagation, Write};

use super::act::{Actor, Success, failure};

/// A Job's status may change under each patch.
const RELEASE_ATTEMPTS: usize = 5;

impl Actor<'_> {
    pub async fn run_hook_task(&self, subscription: &Subscription, task: &HookTask) -> Result<Success, Failure> {
        let result = match &task.action {
            Action::Create(target) => return self.create_hook(subscription, target).await,
            Action::Update(target) => return self.apply(subscription, target, false).await,
            Action::Release { uid } => self.release(subscription, &task.key, uid).await,
            Action::Remove { uid } => self.remove_hook(subscription, &task.key, uid).await,
        };
        result.map(|()| Success::default()).map_err(|error| failure(&error))
    }

    async fn create_hook(&self, subscription: &Subscription, target: &Target) -> Result<Success, Failure> {
        let object = target.marked();
        let mask = |message: String| match target.key.kind.is_secret() {
            true => diff::mask_secret_values(&message, &[&target.manifest.to_value(), &object]),
            false => message,
        };
        let validate = self.options.for_object(&target.directives.options).validate != Some(false);
        let options = WriteOptions { dry_run: false, validate, as_user: self.as_user };
        match subscription.write(&target.key, &Write::Create(object.clone()), options).await {
            Ok(written) => Ok(Success { warnings: written.warnings.into_iter().map(mask).collect(), created: true }),
            Err(error) if error.is_invalid() => {
                Err(Failure { message: mask(error.to_string()), cause: Cause::Invalid })
            }
            Err(error) => {
                // The request may have got through all the same, and then the hook is running.
                let is_there = subscription.load(&target.key).await.is_ok()
                    && matches!(subscription.lookup(&target.key), Lookup::Present(live) if hook::is_same_run(&live.to_value(), &object));
                match is_there {
                    true => Ok(Success { created: true, ..Success::default() }),
                    false => Err(Failure { message: mask(error.to_string()), ..failure(&error) }),
                }
            }
        }
    }

    /// In the foreground, so that the Pods of one run never overlap with those of the next.
    async fn remove_hook(&self, subscription: &Subscription, key: &ObjectKey, uid: &str) -> Result<(), ApiError> {
        self.release(subscription, key, uid).await?;
        subscription.delete(key, uid, Propagation::Foreground, self.as_user).await
    }

    async fn release(&self, subscription: &Subscription, key: &ObjectKey, uid: &str) -> Result<(), ApiError> {
        let mut result = Ok(());
        for _ in 0..RELEASE_ATTEMPTS {
            let Lookup::Present(live) = subscription.lookup(key) else { return Ok(()) };
            let Some(patch) = hook::release_patch(&live.to_value(), uid) else { return Ok(()) };
            let options = WriteOptions { dry_run: false, validate: false, as_user: self.as_user };
            result = subscription.write(key, &patch, options).await.map(drop);
            let is_stale = result.as_ref().is_err_and(|error| error.is_conflict() || error.is_not_found());
            // The reply for an object that went with its last finalizer still shows it as it was.
            let has_gone = result.is_ok() && live.to_value()["metadata"]["deletionTimestamp"].is_string();
            if is_stale || has_gone {
                subscription.load(key).await?;
            }
            if !is_stale {
                break;
            }
        }
        result
    }
}
