//! Pods.

use serde_json::Value;

use super::{Health, condition, degraded, healthy, items, progressing, text, unknown, unknown_phase, with_detail};

pub(super) fn pod(pod: &Value) -> Health {
    let status = &pod["status"];
    let restart_policy = text(&pod["spec"]["restartPolicy"]);
    // A Pod that runs once may be a hook. Failing it for a missing image would end the sync, and the Pod
    // would still run when the image arrives.
    if restart_policy == "Always" {
        let stuck: Vec<_> = items(&status["containerStatuses"]).iter().filter_map(why_stuck).collect();
        if !stuck.is_empty() {
            return degraded(stuck.join("; "));
        }
    }
    match (text(&status["phase"]), restart_policy) {
        ("Pending", _) => progressing("Waiting for the Pod to start"),
        ("Succeeded", _) => healthy(),
        ("Failed", _) => degraded(why_failed(status)),
        ("Running", "Always") => serving(pod),
        ("Running", "OnFailure" | "Never") => progressing("Waiting for the Pod to finish"),
        ("Running", _) => unknown("The Pod has no known restart policy"),
        (phase, _) => unknown_phase(phase),
    }
}

fn serving(pod: &Value) -> Health {
    if condition(pod, "Ready")["status"] == "True" {
        return healthy();
    }
    let containers = items(&pod["status"]["containerStatuses"]);
    match containers.iter().find(|container| container["lastState"]["terminated"].is_object()) {
        Some(container) => degraded(format!("Container {} restarted and the Pod is not ready", name(container))),
        None => progressing("Waiting for the Pod to be ready"),
    }
}

fn why_stuck(container: &Value) -> Option<String> {
    let reason = text(&container["state"]["waiting"]["reason"]);
    let is_failure = reason.starts_with("Err") || reason.ends_with("Error") || reason.ends_with("BackOff");
    is_failure.then(|| format!("Container {} cannot start: {reason}", name(container)))
}

fn why_failed(status: &Value) -> String {
    let mut containers = items(&status["initContainerStatuses"]).iter().chain(items(&status["containerStatuses"]));
    match containers.find_map(failed_exit) {
        Some(exit) if text(&status["message"]).is_empty() => exit,
        _ => with_detail("The Pod failed", &status["message"]),
    }
}

fn failed_exit(container: &Value) -> Option<String> {
    let exit = &container["state"]["terminated"];
    if exit["reason"] == "OOMKilled" {
        return Some(format!("Container {} ran out of memory", name(container)));
    }
    let code = exit["exitCode"].as_i64().filter(|code| *code != 0)?;
    Some(with_detail(&format!("Container {} exited with code {code}", name(container)), &exit["message"]))
}

fn name(container: &Value) -> &str {
    text(&container["name"])
}
