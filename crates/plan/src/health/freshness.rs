//! Whether a custom resource's status is about its present spec.
//!
//! Just after a write, the status is still the old one, and a wave that believed it would pass, or fail, too soon.
//! Many kinds cannot tell, and many scripts do not ask. So the verdict is held back for a moment.

use std::time::Duration;

use headway_model::application::HealthCode;
use headway_model::{Digest, Digester, GroupKind};
use jiff::Timestamp;
use serde_json::Value;

use super::Health;
use super::conditions::unreported;
use crate::time;

/// Bounded, since some changes give a controller nothing to report, and some controllers never catch up.
const PATIENCE: Duration = Duration::from_secs(2);

/// What must be remembered of one state of an object, to judge the next.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Freshness {
    spec: Digest,
    status: Digest,
    doubted_until: Option<Timestamp>,
}

impl Freshness {
    /// `before` is None for the first state that this process sees. Only a sync raises a doubt: the edits of others
    /// hold no wave, and a restart at rest changes no status.
    pub fn of(
        kind: &GroupKind,
        object: &Value,
        before: Option<&Self>,
        is_syncing: bool,
        now: Timestamp,
    ) -> Option<Self> {
        if !is_custom(kind) {
            return None;
        }
        // Not the generation, which moves with the status where that is no subresource.
        let content = object.as_object()?.iter().filter(|(name, _)| !matches!(name.as_str(), "metadata" | "status"));
        let spec = content.fold(Digester::default(), |all, (name, it)| all.part(name).part(it.to_string())).finish();
        let reported = &object["status"];
        let status = Digest::of(reported.to_string());
        let mut parts = [reported].into_iter().chain(super::items(&reported["conditions"]));
        let is_old = parts.any(|part| is_behind(object, part))
            || before
                .is_some_and(|before| before.status == status && reported.as_object().is_some_and(|it| !it.is_empty()));
        let doubted_until = match before {
            _ if !is_old => None,
            Some(before) if before.spec == spec => before.doubted_until,
            _ => is_syncing.then(|| time::after(now, PATIENCE)),
        };
        Some(Self { spec, status, doubted_until })
    }

    /// What stands in for `health` now, and until when.
    pub fn stand_in(&self, health: &Health, now: Timestamp) -> Option<(Health, Timestamp)> {
        let until = self.doubted_until.filter(|until| now < *until && health.code != HealthCode::Progressing)?;
        Some((unreported(), until))
    }
}

/// Kubernetes' own kinds say for themselves what they have seen, or have nothing to catch up with.
fn is_custom(kind: &GroupKind) -> bool {
    let group = kind.group.as_str();
    group.contains('.') && !matches!(group, "apiextensions.k8s.io" | "apiregistration.k8s.io" | "networking.k8s.io")
}

/// Whether `part`, a status or a condition, says that it is about an older generation. Some write that as text.
pub(super) fn is_behind(object: &Value, part: &Value) -> bool {
    let observed = &part["observedGeneration"];
    let observed = observed.as_i64().or_else(|| observed.as_str()?.parse().ok()).filter(|observed| *observed > 0);
    observed.zip(object["metadata"]["generation"].as_i64()).is_some_and(|(observed, current)| observed < current)
}
