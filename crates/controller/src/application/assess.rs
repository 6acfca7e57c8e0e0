//! Judges one live object, and remembers the verdict until the object, its target or the rules change.

use std::sync::Arc;

use headway_cluster::{Cluster, StoredObject, Subscription, WriteOptions};
use headway_model::{Digest, Digester};
use headway_plan::account::Account;
use headway_plan::diff::{self, Ignored};
use headway_plan::diff_rules::ObjectRules;
use headway_plan::drift::{Finding, Pair};
use headway_plan::notice::Notice;
use headway_plan::options::SyncOptions;
use headway_plan::target::Target;
use headway_plan::write::Write;
use headway_script::Pool;
use serde_json::Value;

use super::health::Reading;
use super::ignored::Finder;

/// The newest target, and that of a sync at another revision.
const REMEMBERED: usize = 2;

/// All that a verdict depends on, beside the live object.
pub(super) struct Question<'a> {
    pub target: &'a Target,
    pub options: SyncOptions,
    pub rules: &'a ObjectRules<'a>,
    pub owner_declares_it: bool,
}

impl Question<'_> {
    fn digest(&self) -> Digest {
        let flags = [self.options.server_side == Some(true), self.options.replace, self.owner_declares_it];
        Digester::default().part(self.target.digest).part(self.rules.digest()).part(flags.map(u8::from)).finish()
    }
}

/// Who helps to answer it.
pub(super) struct Helpers<'a> {
    pub cluster: &'a Cluster,
    pub subscription: &'a Subscription,
    pub scripts: &'a Pool,
    pub account: &'a Account,
}

#[derive(Clone)]
pub(super) struct Verdict {
    pub in_sync: bool,
    pub differs_where_ignored: bool,
    pub notices: Vec<Notice>,
}

#[derive(Clone, Default)]
pub(super) struct Assessment {
    pub reading: Reading,
    /// The state of the object that `verdicts` are about.
    pub state: Option<Arc<StoredObject>>,
    verdicts: Vec<(Digest, Verdict)>,
    /// These outlast changes to the object's status and its ignored fields.
    answers: Vec<Answer>,
}

/// What the server said.
#[derive(Clone, Copy)]
struct Answer {
    question: Digest,
    content: Digest,
    in_sync: bool,
}

/// Why there is no verdict to remember.
pub(super) enum Doubt {
    /// Something that the comparison needs cannot be had, for this reason.
    Unknown(String),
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

    pub fn forget_verdicts(&mut self) {
        self.verdicts.clear();
        self.answers.clear();
    }

    /// For the object last passed to `set_object`.
    pub async fn verdict(&mut self, question: &Question<'_>, helpers: &Helpers<'_>) -> Result<Verdict, Doubt> {
        let asked = question.digest();
        if let Some((_, verdict)) = self.verdicts.iter().find(|(known, _)| *known == asked) {
            return Ok(verdict.clone());
        }
        // Boxed, since few passes get here and every Application's task would have room for it.
        let verdict = Box::pin(self.judge(question, helpers)).await?;
        remember(&mut self.verdicts, (asked, verdict.clone()));
        Ok(verdict)
    }

    async fn judge(&mut self, question: &Question<'_>, helpers: &Helpers<'_>) -> Result<Verdict, Doubt> {
        let Question { target, options, rules, owner_declares_it } = *question;
        let live = self.state.as_ref().map(|object| object.to_value()).unwrap_or_default();
        let object_type = target.object_type();
        let schema = helpers.cluster.schema(object_type).await;
        let schema =
            schema.map_err(|error| Doubt::Unknown(format!("cannot read the schema of {object_type}: {error}")))?;
        let mut finder = Finder::new(helpers.scripts, rules);
        let ignored = match rules.ignores_nothing() {
            true => Ignored::default(),
            false => finder.ignored(&target.marked(), &live).await.map_err(Doubt::Unknown)?,
        };
        let mut pair = Pair::new(target, &live, options, &schema, owner_declares_it);
        let hides = pair.follow(&target.key.kind, rules, &ignored);

        let (asked, whole) = (question.digest(), diff::content_digest(&live));
        let content =
            if ignored.live.is_empty() { whole } else { diff::content_digest(&ignored.live.removed_from(&live)) };
        let is_about_this =
            |answer: &&mut Answer| answer.question == asked && [whole, content].contains(&answer.content);
        let in_sync = if let Some(answer) = self.answers.iter_mut().find(is_about_this) {
            answer.content = content;
            answer.in_sync
        } else {
            match pair.find() {
                Finding::InSync => true,
                Finding::OutOfSync => false,
                Finding::AskServer(write) => {
                    let as_user = helpers.account.user().map_err(|_| Doubt::NoAnswer)?;
                    let dry_run = DryRun { target, write: &write, pair: &pair, live: &live, as_user };
                    let in_sync = dry_run.changes_nothing(helpers.subscription, &mut finder, ignored).await?;
                    remember(&mut self.answers, Answer { question: asked, content, in_sync });
                    in_sync
                }
            }
        };
        let notices = [finder.notices, rules.notices(target)].concat();
        Ok(Verdict { in_sync, differs_where_ignored: in_sync && hides, notices })
    }

    /// What the server made of a target is in sync with it, whatever its webhooks changed.
    pub fn note_written(&mut self, question: &Question<'_>, written: &Value) {
        let question = question.digest();
        self.verdicts.clear();
        self.answers.retain(|answer| answer.question != question);
        remember(&mut self.answers, Answer { question, content: diff::content_digest(written), in_sync: true });
    }
}

struct DryRun<'a> {
    target: &'a Target,
    write: &'a Write,
    pair: &'a Pair<'a>,
    live: &'a Value,
    as_user: Option<&'a str>,
}

impl DryRun<'_> {
    async fn changes_nothing(
        &self,
        subscription: &Subscription,
        finder: &mut Finder<'_>,
        ignored: Ignored,
    ) -> Result<bool, Doubt> {
        let options = WriteOptions { dry_run: true, validate: false, as_user: self.as_user };
        let would_be = match subscription.write(&self.target.key, self.write, options).await {
            Ok(written) => written.object,
            Err(error) if error.is_invalid() || error.code() == Some(403) => return Ok(false),
            Err(_) => return Err(Doubt::NoAnswer),
        };
        let ignored = Ignored { desired: finder.fields(&would_be).await.map_err(Doubt::Unknown)?, ..ignored };
        match self.pair.is_unchanged(&would_be, &ignored) {
            // If the object has changed since we read it, the difference may be that change.
            false if would_be["metadata"]["resourceVersion"] != self.live["metadata"]["resourceVersion"] => {
                Err(Doubt::NoAnswer)
            }
            answer => Ok(answer),
        }
    }
}

fn remember<T>(memory: &mut Vec<T>, item: T) {
    memory.truncate(REMEMBERED - 1);
    memory.reserve_exact(1);
    memory.insert(0, item);
}
