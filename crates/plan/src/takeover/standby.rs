//! Which of Argo CD's controllers run in our namespace, and what we leave to them.

use std::collections::BTreeMap;

use headway_model::{GroupKind, ObjectKey};
use serde_json::Value;

use super::Part;

/// The controller that a live StatefulSet, Deployment or Pod is running, is about to run, or has yet to end.
pub fn running_part(kind: &GroupKind, object: &Value) -> Option<Part> {
    let status = &object["status"];
    let is_alive = if kind.is("", "Pod") {
        status["phase"] != "Succeeded" && status["phase"] != "Failed"
    } else {
        let is_wanted = object["spec"]["replicas"] != 0 && object["metadata"]["deletionTimestamp"].is_null();
        is_wanted || status["replicas"].as_u64().is_some_and(|count| count > 0)
    };
    let writes =
        |part: &Part| matches!(part, Part::ApplicationController | Part::SetController | Part::NotificationsController);
    Part::of(kind, object).filter(writes).filter(|_| is_alive)
}

/// The objects of our namespace for which [`running_part`] has an answer.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Running(pub BTreeMap<ObjectKey, Part>);

impl Running {
    /// Why nothing at all may be written.
    pub fn standby(&self) -> Option<String> {
        self.because_of(Part::ApplicationController, "Headway stands by and writes nothing")
    }

    /// Why no ApplicationSet may be acted on.
    pub fn holds_sets(&self) -> Option<String> {
        self.standby().or_else(|| self.because_of(Part::SetController, "Headway leaves the ApplicationSets alone"))
    }

    /// Why no notification may be sent.
    pub fn holds_notifications(&self) -> Option<String> {
        self.standby().or_else(|| self.because_of(Part::NotificationsController, "Headway sends no notifications"))
    }

    /// Each reason once.
    pub fn reasons(&self) -> Vec<String> {
        let mut reasons: Vec<_> = [self.holds_sets(), self.holds_notifications()].into_iter().flatten().collect();
        reasons.dedup();
        reasons
    }

    fn because_of(&self, part: Part, consequence: &str) -> Option<String> {
        let its_own = self.0.iter().filter(|(_, running)| **running == part).map(|(key, _)| key);
        let key = its_own.min_by_key(|key| key.kind.is("", "Pod"))?;
        let remedy = match key.kind.kind.as_str() {
            "Pod" => format!("the Pod {} is gone", key.name),
            kind => format!("the {kind} {} is scaled to 0", key.name),
        };
        Some(format!("{consequence} while Argo CD's {part} runs; it takes over when {remedy}"))
    }
}
