//! Reads the facts of one live object, its health among them, once for each of its states.

use std::sync::Arc;
use std::time::Duration;

use headway_cluster::StoredObject;
use headway_model::ObjectKey;
use headway_model::settings::HealthScript;
use headway_plan::health::freshness::Freshness;
use headway_plan::health::script;
use headway_plan::live::Facts;
use jiff::Timestamp;

use super::compare::Subject;

/// For a script that reads the clock, or whose failure may pass.
const RUN_AGAIN: Duration = Duration::from_secs(30);

#[derive(Clone, Default)]
pub(super) struct Reading(Option<Arc<Known>>);

struct Known {
    object: Arc<StoredObject>,
    check: Option<HealthScript>,
    facts: Arc<Facts>,
    expires_at: Option<Timestamp>,
    /// Only for a custom resource that has a health check.
    freshness: Option<Box<Freshness>>,
}

impl Reading {
    /// Also returns when the facts may change though the object does not.
    pub async fn facts(
        &mut self,
        subject: &Subject<'_>,
        key: &ObjectKey,
        object: &Arc<StoredObject>,
    ) -> (Arc<Facts>, Option<Timestamp>) {
        let check = subject.context.customizations.health_script(&subject.settings.scripts, &key.kind);
        let now = Timestamp::now();
        let holds = |known: &&Arc<Known>| {
            Arc::ptr_eq(&known.object, object) && known.check == check && known.expires_at.is_none_or(|at| now < at)
        };
        let known = match self.0.as_ref().filter(holds) {
            Some(known) => known.clone(),
            None => Arc::new(self.read(subject, key, object, check).await),
        };
        let Known { facts, expires_at, freshness, .. } = &**self.0.insert(known);
        match freshness.as_ref().and_then(|freshness| freshness.stand_in(facts.health.as_ref()?, now)) {
            Some((health, until)) => (Arc::new(Facts { health: Some(health), ..Facts::clone(facts) }), Some(until)),
            None => (facts.clone(), *expires_at),
        }
    }

    async fn read(
        &self,
        subject: &Subject<'_>,
        key: &ObjectKey,
        stored: &Arc<StoredObject>,
        check: Option<HealthScript>,
    ) -> Known {
        let object = stored.to_value();
        let mut facts = Facts::of(key, &object, &subject.settings.tracking);
        let mut expires_at = None;
        if let Some(check) = check.as_ref().filter(|_| script::applies_to(&object)) {
            let verdict = subject.context.customizations.judge(check, &object).await;
            expires_at = Timestamp::now().checked_add(RUN_AGAIN).ok().filter(|_| !verdict.is_lasting);
            script::record(verdict.health, &mut facts);
        }
        let before = self.0.as_ref().and_then(|known| known.freshness.as_deref());
        let is_syncing = subject.app.operation.is_some();
        let freshness =
            facts.health.as_ref().and_then(|_| Freshness::of(&key.kind, &object, before, is_syncing, Timestamp::now()));
        Known { object: stored.clone(), check, facts: Arc::new(facts), expires_at, freshness: freshness.map(Box::new) }
    }
}
