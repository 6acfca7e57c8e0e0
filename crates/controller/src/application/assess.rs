//! Judges one live object, and remembers the verdict until the object or its target changes.

use std::sync::Arc;

use headway_cluster::{ApiError, Cluster, StoredObject, Subscription, WriteOptions};
use headway_model::Digest;
use headway_plan::diff;
use headway_plan::drift::{self, Finding};
use headway_plan::options::SyncOptions;
use headway_plan::target::Target;
use serde_json::Value;

use super::health::Reading;

/// The newest target, and that of a sync at another revision.
const REMEMBERED: usize = 2;

/// All that a verdict depends on, beside the live object.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Question {
    target: Digest,
    server_side: Option<bool>,
    owner_declares_it: bool,
}

impl Question {
    pub fn new(target: &Target, options: SyncOptions, owner_declares_it: bool) -> Self {
        Self { target: target.digest, server_side: options.server_side, owner_declares_it }
    }
}

#[derive(Clone, Default)]
pub(super) struct Assessment {
    pub reading: Reading,
    /// The state of the object that `verdicts` are about.
    state: Option<Arc<StoredObject>>,
    verdicts: Vec<(Question, bool)>,
    /// What the server said, for a digest of the content. These outlast changes to the object's status.
    answers: Vec<(Question, Digest, bool)>,
}

/// Why there is no verdict to remember.
pub(super) enum Doubt {
    NoSchema(ApiError),
    /// The objects differ, and the server could not say whether that matters.
    NoAnswer,
}

impl Assessment {
    pub fn set_object(&mut self, object: &Arc<StoredObject>) {
        if !self.state.as_ref().is_some_and(|known| Arc::ptr_eq(known, object)) {
            self.state = Some(object.clone());
            self.verdicts.clear();
        }
    }

    /// For the object last passed to `set_object`.
    pub async fn is_in_sync(
        &mut self,
        cluster: &Cluster,
        subscription: &Subscription,
        target: &Target,
        options: SyncOptions,
        owner_declares_it: bool,
    ) -> Result<bool, Doubt> {
        let question = Question::new(target, options, owner_declares_it);
        if let Some((_, verdict)) = self.verdicts.iter().find(|(asked, _)| *asked == question) {
            return Ok(*verdict);
        }
        let live = self.state.as_ref().map(|object| object.to_value()).unwrap_or_default();
        let content = diff::content_digest(&live);
        let verdict = match self.answers.iter().find(|(asked, about, _)| (*asked, *about) == (question, content)) {
            Some((_, _, answer)) => *answer,
            None => {
                let schema = cluster.schema(target.object_type()).await.map_err(Doubt::NoSchema)?;
                match drift::find(target, &live, options, &schema, owner_declares_it) {
                    Finding::InSync => true,
                    Finding::OutOfSync => false,
                    Finding::AskServer(write) => {
                        let dry_run =
                            subscription.write(&target.key, &write, WriteOptions { dry_run: true, validate: false });
                        let answer = read_answer(&live, dry_run.await.map(|written| written.object))?;
                        remember(&mut self.answers, (question, content, answer));
                        answer
                    }
                }
            }
        };
        remember(&mut self.verdicts, (question, verdict));
        Ok(verdict)
    }

    /// What the server made of a target is in sync with it, whatever its webhooks changed.
    pub fn note_written(&mut self, question: Question, content: Digest) {
        self.verdicts.clear();
        self.answers.retain(|(asked, ..)| *asked != question);
        remember(&mut self.answers, (question, content, true));
    }
}

fn read_answer(live: &Value, dry_run: Result<Value, ApiError>) -> Result<bool, Doubt> {
    match dry_run {
        Ok(would_be) if diff::same_content(live, &would_be) => Ok(true),
        // If the object has changed since we read it, the difference may be that change.
        Ok(would_be) if would_be["metadata"]["resourceVersion"] == live["metadata"]["resourceVersion"] => Ok(false),
        Err(error) if error.is_invalid() || error.code() == Some(403) => Ok(false),
        _ => Err(Doubt::NoAnswer),
    }
}

fn remember<T>(memory: &mut Vec<T>, item: T) {
    memory.truncate(REMEMBERED - 1);
    memory.reserve_exact(1);
    memory.insert(0, item);
}
