//! Our own actions, which have the names of Argo CD's and do what kubectl does.

use headway_model::GroupKind;
use jiff::Timestamp;
use serde_json::{Value, json};

use super::{Action, Operation, Parameters};
use crate::time;

fn names(kind: &GroupKind) -> &'static [&'static str] {
    match (kind.group.as_str(), kind.kind.as_str()) {
        ("apps", "Deployment") | ("argoproj.io", "Rollout") => &["pause", "restart", "resume", "scale"],
        ("apps", "StatefulSet") => &["restart", "scale"],
        ("apps", "DaemonSet") => &["restart"],
        ("batch", "CronJob" | "Job") => &["resume", "suspend"],
        _ => &[],
    }
}

pub fn offered(kind: &GroupKind, object: &Value) -> Vec<Action> {
    let is_held = object["spec"]["paused"] == true || object["spec"]["suspend"] == true;
    let action = |name: &&str| {
        let (icon, disabled) = match *name {
            "restart" => ("redo", false),
            "scale" => ("plus-circle", false),
            "resume" => ("play-circle", !is_held && !is_at_a_pause_step(object)),
            _ => ("pause-circle", is_held),
        };
        let parameters = (*name == "scale").then(|| "replicas".to_owned()).into_iter().collect();
        let icon_class = format!("fa fa-fw fa-{icon}");
        Action { name: (*name).to_owned(), disabled, icon_class, parameters, ..Action::default() }
    };
    names(kind).iter().map(action).collect()
}

pub fn run(
    kind: &GroupKind,
    object: &Value,
    action: &str,
    parameters: &Parameters,
    now: Timestamp,
) -> Result<Vec<Operation>, String> {
    let now = time::recorded(now).0.to_string();
    let patch = match (action, kind.kind.as_str()) {
        _ if !names(kind).contains(&action) => return Err(format!("a {} has no such action", kind.kind)),
        ("restart", "Rollout") => json!({"spec": {"restartAt": now}}),
        ("restart", _) => {
            json!({"spec": {"template": {"metadata": {"annotations": {"kubectl.kubernetes.io/restartedAt": now}}}}})
        }
        ("scale", _) => json!({"spec": {"replicas": replicas(parameters)?}}),
        ("pause", _) => json!({"spec": {"paused": true}}),
        (_, "CronJob" | "Job") => json!({"spec": {"suspend": action == "suspend"}}),
        _ if is_at_a_pause_step(object) => json!({"spec": {"paused": null}, "status": {"pauseConditions": null}}),
        _ => json!({"spec": {"paused": null}}),
    };
    Ok(vec![Operation::Patch(patch)])
}

/// A Rollout's controller pauses it in the status.
fn is_at_a_pause_step(object: &Value) -> bool {
    !object["status"]["pauseConditions"][0].is_null()
}

fn replicas(parameters: &Parameters) -> Result<i32, String> {
    let text = parameters.get("replicas").ok_or("it needs the parameter `replicas`")?;
    let count = text.trim().parse().ok().filter(|count| *count >= 0);
    count.ok_or_else(|| format!("`replicas` is {text:?}, and must be a whole number from 0 up"))
}
