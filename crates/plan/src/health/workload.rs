//! Kinds that keep a number of Pods running.

use serde_json::Value;

use super::{Health, condition, degraded, healthy, progressing, suspended, text, with_detail};

pub(super) fn deployment(deployment: &Value) -> Health {
    let (spec, status) = (&deployment["spec"], &deployment["status"]);
    if spec["paused"] == true {
        return suspended("The rollout is paused");
    }
    if is_unobserved(deployment) {
        return waiting_for_controller();
    }
    if condition(deployment, "Progressing")["reason"] == "ProgressDeadlineExceeded" {
        return degraded("The rollout made no progress within its deadline");
    }
    let updated = count(&status["updatedReplicas"]);
    let old = count(&status["replicas"]).saturating_sub(updated);
    shortfall("updated", updated, count(&spec["replicas"]))
        .or_else(|| (old > 0).then(|| progressing(format!("Waiting for old Pods to stop: {old} left"))))
        .or_else(|| shortfall("available", count(&status["availableReplicas"]), updated))
        .unwrap_or_else(healthy)
}

pub(super) fn stateful_set(set: &Value) -> Health {
    let (spec, status) = (&set["spec"], &set["status"]);
    if count(&status["observedGeneration"]) == 0 || is_unobserved(set) {
        return waiting_for_controller();
    }
    let wanted = count(&spec["replicas"]);
    if let Some(waiting) = shortfall("ready", count(&status["readyReplicas"]), wanted) {
        return waiting;
    }
    let strategy = &spec["updateStrategy"];
    match text(&strategy["type"]) {
        "OnDelete" => healthy(),
        // Pods below the partition keep the old revision on purpose.
        "RollingUpdate" if strategy["rollingUpdate"].is_object() => strategy["rollingUpdate"]["partition"]
            .as_i64()
            .and_then(|kept| shortfall("updated", count(&status["updatedReplicas"]), wanted.saturating_sub(kept)))
            .unwrap_or_else(healthy),
        _ if text(&status["updateRevision"]) == text(&status["currentRevision"]) => healthy(),
        _ => progressing(format!("Waiting for every Pod to run revision {}", text(&status["updateRevision"]))),
    }
}

pub(super) fn daemon_set(set: &Value) -> Health {
    if is_unobserved(set) {
        return waiting_for_controller();
    }
    if set["spec"]["updateStrategy"]["type"] == "OnDelete" {
        return healthy();
    }
    let status = &set["status"];
    let wanted = count(&status["desiredNumberScheduled"]);
    shortfall("updated", count(&status["updatedNumberScheduled"]), wanted)
        .or_else(|| shortfall("available", count(&status["numberAvailable"]), wanted))
        .unwrap_or_else(healthy)
}

pub(super) fn replica_set(set: &Value) -> Health {
    if is_unobserved(set) {
        return waiting_for_controller();
    }
    let failure = condition(set, "ReplicaFailure");
    if failure["status"] == "True" {
        return degraded(with_detail("Pods cannot be created or deleted", &failure["message"]));
    }
    shortfall("available", count(&set["status"]["availableReplicas"]), count(&set["spec"]["replicas"]))
        .unwrap_or_else(healthy)
}

fn is_unobserved(object: &Value) -> bool {
    count(&object["status"]["observedGeneration"]) < count(&object["metadata"]["generation"])
}

pub(super) fn waiting_for_controller() -> Health {
    progressing("Waiting for the controller to see the latest spec")
}

fn shortfall(state: &str, reached: i64, wanted: i64) -> Option<Health> {
    (reached < wanted).then(|| progressing(format!("Waiting for Pods to be {state}: {reached} of {wanted}")))
}

/// The server leaves zero counts out.
fn count(value: &Value) -> i64 {
    value.as_i64().unwrap_or(0)
}
