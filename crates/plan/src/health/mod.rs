//! The health of a live object: by our own checks, or by what a user's [`script`] returned.
//!
//! Messages end up in an Application's status, so they quote nothing that changes while the state stays the
//! same, such as a back-off delay: each change would cost a write.

mod autoscaler;
pub(crate) mod bundled;
mod conditions;
pub mod freshness;
mod operators;
mod pod;
mod rollout;
mod routing;
mod run;
pub mod script;
#[cfg(test)]
mod tests;
mod workload;

use headway_model::GroupKind;
use headway_model::application::HealthCode;
use serde_json::Value;

/// Keeps a hook until its result is recorded, so that result must stay readable during the deletion.
const HOOK_FINALIZER: &str = "argocd.argoproj.io/hook-finalizer";

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Health {
    pub code: HealthCode,
    /// What is waited for, or what went wrong. Our own checks leave it empty for a healthy object.
    pub message: String,
}

/// Whether it is a workload whose controller has yet to see its latest spec.
pub fn awaits_its_controller(kind: &GroupKind, object: impl FnOnce() -> Value) -> bool {
    kind.group == "apps" && built_in(kind, &object()) == Some(workload::waiting_for_controller())
}

/// Judges a live object. `None` means that its kind has no notion of health.
pub fn built_in(kind: &GroupKind, object: &Value) -> Option<Health> {
    if is_being_deleted(&object["metadata"]) {
        return Some(progressing("Waiting for the deletion to finish"));
    }
    let rule = match (kind.group.as_str(), kind.kind.as_str()) {
        ("", "PersistentVolumeClaim") => volume_claim,
        ("", "Pod") => pod::pod,
        ("", "Service") => service,
        ("apiextensions.k8s.io", "CustomResourceDefinition") => definition,
        ("apiregistration.k8s.io", "APIService") => api_service,
        ("apps", "DaemonSet") => workload::daemon_set,
        ("apps", "Deployment") => workload::deployment,
        ("apps", "ReplicaSet") => workload::replica_set,
        ("apps", "StatefulSet") => workload::stateful_set,
        ("argoproj.io", "Rollout") => rollout::rollout,
        ("argoproj.io", "Workflow") => run::workflow,
        ("autoscaling", "HorizontalPodAutoscaler") => autoscaler::autoscaler,
        ("batch", "CronJob") => run::cron_job,
        ("batch", "Job") => run::job,
        ("extensions" | "networking.k8s.io", "Ingress") => load_balancer,
        ("gateway.networking.k8s.io", "Gateway") => routing::gateway,
        ("gateway.networking.k8s.io", "HTTPRoute") => routing::gateway_route,
        ("policy", "PodDisruptionBudget") => disruption_budget,
        ("route.openshift.io", "Route") => routing::openshift_route,
        (group, kind) => operators::rule(group, kind)?,
    };
    Some(rule(object))
}

fn is_being_deleted(metadata: &Value) -> bool {
    metadata["deletionTimestamp"].is_string() && !items(&metadata["finalizers"]).iter().any(|it| it == HOOK_FINALIZER)
}

fn service(service: &Value) -> Health {
    if service["spec"]["type"] == "LoadBalancer" { load_balancer(service) } else { healthy() }
}

fn load_balancer(object: &Value) -> Health {
    match items(&object["status"]["loadBalancer"]["ingress"]) {
        [] => progressing("Waiting for a load balancer address"),
        _ => healthy(),
    }
}

fn volume_claim(claim: &Value) -> Health {
    match text(&claim["status"]["phase"]) {
        "Bound" => healthy(),
        "Pending" => progressing("Waiting for a volume to be bound"),
        "Lost" => degraded("The volume that was bound no longer exists"),
        phase => unknown_phase(phase),
    }
}

fn api_service(service: &Value) -> Health {
    let available = condition(service, "Available");
    if available["status"] == "True" {
        return healthy();
    }
    progressing(with_detail("Waiting for the API to become available", &available["reason"]))
}

fn definition(crd: &Value) -> Health {
    let rules = [
        ("Terminating", "True", HealthCode::Progressing),
        ("NamesAccepted", "False", HealthCode::Degraded),
        ("NonStructuralSchema", "True", HealthCode::Degraded),
        ("Established", "True", HealthCode::Healthy),
    ];
    conditions::first(crd, &crd["status"], &rules).unwrap_or_else(|| {
        let established = condition(crd, "Established");
        if established["reason"] == "Installing" || items(&crd["status"]["conditions"]).is_empty() {
            progressing("Waiting for the kind to be served")
        } else {
            degraded(with_detail("The kind is not served", &established["message"]))
        }
    })
}

/// A budget that allows no disruption is doing its job.
fn disruption_budget(budget: &Value) -> Health {
    let conditions = items(&budget["status"]["conditions"]);
    let failure = conditions.iter().find(|it| it["status"] == "False" && it["reason"] != "InsufficientPods");
    match failure {
        _ if conditions.is_empty() || freshness::is_behind(budget, &budget["status"]) => {
            progressing("Waiting for the budget to be computed")
        }
        Some(failure) => degraded(with_detail("The budget cannot be computed", &failure["message"])),
        None => healthy(),
    }
}

fn healthy() -> Health {
    Health { code: HealthCode::Healthy, message: String::new() }
}

fn suspended(message: impl Into<String>) -> Health {
    Health { code: HealthCode::Suspended, message: message.into() }
}

fn progressing(message: impl Into<String>) -> Health {
    Health { code: HealthCode::Progressing, message: message.into() }
}

fn degraded(message: impl Into<String>) -> Health {
    Health { code: HealthCode::Degraded, message: message.into() }
}

fn unknown(message: impl Into<String>) -> Health {
    Health { code: HealthCode::Unknown, message: message.into() }
}

fn unknown_phase(phase: &str) -> Health {
    match phase {
        "" => unknown("The status has no phase"),
        phase => unknown(format!("The status has the phase {phase}")),
    }
}

fn with_detail(summary: &str, detail: &Value) -> String {
    match text(detail).trim() {
        "" => summary.to_owned(),
        detail => format!("{summary}: {detail}"),
    }
}

/// The first condition of this type, or null.
fn condition<'a>(object: &'a Value, condition_type: &str) -> &'a Value {
    let conditions = items(&object["status"]["conditions"]);
    conditions.iter().find(|condition| condition["type"] == condition_type).unwrap_or(&Value::Null)
}

fn items(list: &Value) -> &[Value] {
    list.as_array().map_or(&[], Vec::as_slice)
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}
