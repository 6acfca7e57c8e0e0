//! Argo Rollouts.

use serde_json::Value;

use super::conditions::unreported;
use super::freshness::is_behind;
use super::{Health, condition, degraded, healthy, items, progressing, suspended, text, unknown_phase, with_detail};

pub(super) fn rollout(rollout: &Value) -> Health {
    let status = &rollout["status"];
    let workload = &rollout["metadata"]["annotations"]["rollout.argoproj.io/workload-generation"];
    let workload_is_behind = rollout["spec"]["workloadRef"].is_object()
        && workload.is_string()
        && *workload != status["workloadObservedGeneration"];
    if is_behind(rollout, status) || workload_is_behind {
        return unreported();
    }
    let say = |summary| with_detail(summary, &status["message"]);
    match text(&status["phase"]) {
        "Healthy" => healthy(),
        "Paused" => suspended(say("The rollout is paused")),
        "Progressing" => progressing(say("Waiting for the rollout to finish")),
        "Degraded" => degraded(say("The rollout failed")),
        "" => without_phase(rollout),
        phase => unknown_phase(phase),
    }
}

/// Before version 1.0, the controller gave no verdict of its own.
fn without_phase(rollout: &Value) -> Health {
    let (spec, status) = (&rollout["spec"], &rollout["status"]);
    let (invalid, progress) = (condition(rollout, "InvalidSpec"), condition(rollout, "Progressing"));
    if invalid["status"] == "True" {
        return degraded(with_detail("The spec is invalid", &invalid["message"]));
    }
    if matches!(text(&progress["reason"]), "RolloutAborted" | "ProgressDeadlineExceeded") {
        return degraded(with_detail("The rollout failed", &progress["message"]));
    }
    if spec["paused"] == true || !items(&status["pauseConditions"]).is_empty() {
        return suspended("The rollout is paused");
    }
    let count = |field: &str| status[field].as_i64().unwrap_or_default();
    let (newest, updated) = (&status["currentPodHash"], count("updatedReplicas"));
    let is_promoted = if spec["strategy"]["blueGreen"].is_object() {
        status["blueGreen"]["activeSelector"] == *newest
    } else {
        [&status["stableRS"], &status["canary"]["stableRS"]].contains(&newest) && count("replicas") <= updated
    };
    let is_available = updated >= spec["replicas"].as_i64().unwrap_or(1) && count("availableReplicas") >= updated;
    if newest.is_string() && is_promoted && is_available {
        healthy()
    } else {
        progressing("Waiting for the rollout to finish")
    }
}
