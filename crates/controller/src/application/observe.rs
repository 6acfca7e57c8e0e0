//! Looks at one object: whether it exists, who else declares it, and whether it is in sync.

use std::sync::Arc;
use std::time::Duration;

use headway_cluster::Lookup;
use headway_model::application::Application;
use headway_model::{ObjectKey, ObjectType};
use headway_plan::comparison::{Comparison, Presence, Resource};
use headway_plan::diff_rules::Strategy;
use headway_plan::namespace;
use headway_plan::options::SyncOptions;
use headway_plan::target::Target;
use headway_plan::work::namespace_key;
use jiff::Timestamp;

use super::assess::{Doubt, Helpers, Question, Verdict};
use super::compare::{Comparer, Subject};
use super::kinds::Seen;
use crate::claims::Claimant;

/// For what could not be read, and no watch will announce.
const LOOK_AGAIN: Duration = Duration::from_secs(10);

fn in_a_while() -> Option<Timestamp> {
    Timestamp::now().checked_add(LOOK_AGAIN).ok()
}

impl Comparer {
    /// Also returns when to look again unprompted.
    pub async fn observe(
        &self,
        subject: &Subject<'_>,
        claimant: &Claimant,
        object_type: &ObjectType,
        key: &ObjectKey,
        target: Option<&Arc<Target>>,
    ) -> (Resource, Option<Timestamp>) {
        let mut resource = Resource::new(key.clone(), object_type.version.clone(), target.cloned());
        let also_declared_by = |owner: Option<&str>| match target {
            Some(target) => claimant.other_declarer(key, owner).filter(|_| target.takes_marks()),
            // Deleting a Namespace deletes what is in it.
            None => claimant.other_declarer(key, owner).or_else(|| claimant.inhabitant(key)),
        };
        let object = match self.kinds.look(subject, object_type, key).await {
            Seen::Object(object) => object,
            Seen::Nothing(live) => {
                let look_again_at = in_a_while().filter(|_| matches!(live, Presence::Unknown(_)));
                return (Resource { live, also_declared_by: also_declared_by(None), ..resource }, look_again_at);
            }
        };
        let mut assessment = self.assessments.lock().get(key).cloned().unwrap_or_default();
        assessment.set_object(&object);
        let (facts, mut look_again_at) = assessment.reading.facts(subject, key, &object).await;
        resource.also_declared_by = also_declared_by(facts.owner.as_deref());
        let owner_declares_it =
            resource.also_declared_by.is_some() && resource.also_declared_by.as_deref() == facts.owner.as_deref();
        resource.live = Presence::Present(facts);
        // Not even a dry run goes to an object that the project forbids.
        if let Some(target) = target.filter(|_| subject.placement.check_object(key).is_ok())
            && let Some(subscription) = self.kinds.subscription(object_type)
        {
            let options = SyncOptions::parse(subject.app.spec.sync_options());
            let rules = self.rules.for_object(target);
            // Nothing announces a new webhook.
            if rules.strategy == Strategy::ServerSideWithWebhooks && subject.app.requested_refresh().is_some() {
                assessment.forget_verdicts();
            }
            let question = Question { target, options, rules: &rules, owner_declares_it };
            let helpers = Helpers {
                cluster: subject.cluster,
                subscription,
                scripts: &subject.context.scripts,
                account: &subject.placement.account,
            };
            let verdict = assessment.verdict(&question, &helpers).await;
            look_again_at = look_again_at.or(in_a_while().filter(|_| verdict.is_err()));
            match verdict {
                Ok(Verdict { in_sync, differs_where_ignored, notices }) => {
                    resource = Resource { in_sync, differs_where_ignored, notices, ..resource };
                }
                Err(Doubt::NoAnswer) => resource.is_in_doubt = true,
                Err(Doubt::Unknown(cause)) => resource.live = Presence::Unknown(cause.into()),
            }
        }
        // Unlike `insert`, this does not grow a full table for a key that is in it.
        *self.assessments.lock().entry(key.clone()).or_default() = assessment;
        (resource, look_again_at)
    }

    pub fn is_namespace_outdated(&self, app: &Application, comparison: &Comparison) -> bool {
        namespace::is_outdated(app, comparison, || {
            let namespaces = self.kinds.subscription(&ObjectType::new("v1", "Namespace"))?;
            match namespaces.lookup(&namespace_key(app.spec.destination.namespace())) {
                Lookup::Present(object) => Some(object.to_value()),
                _ => None,
            }
        })
    }
}
