//! What the simulated node does to each object, as functions of the object.

use std::hash::{DefaultHasher, Hash, Hasher};

use jiff::Timestamp;
use kube::api::DynamicObject;
use serde_json::{Value, json};

use super::{NODE_NAME, logs};

/// From a range that is kept for documentation, so it is nobody's.
const BALANCER_ADDRESS: &str = "192.0.2.1";

pub(super) enum Change {
    Schedule,
    /// Fields to merge into the status.
    Report(Value),
    Remove,
}

#[derive(Clone, Copy, PartialEq)]
enum Stage {
    Creating,
    Unpullable,
    Running,
    Succeeded,
    Failed,
}

pub(super) fn node() -> Value {
    json!({"apiVersion": "v1", "kind": "Node", "metadata": {"name": NODE_NAME, "labels": {
        "kubernetes.io/hostname": NODE_NAME, "kubernetes.io/os": "linux", "kubernetes.io/arch": "amd64",
    }}})
}

/// Its address is a name that only [`logs`] answers to.
pub(super) fn node_status() -> Value {
    let room = json!({"cpu": "1000", "memory": "1Ti", "pods": "100000"});
    let (addresses, ports) =
        (json!([{"type": "Hostname", "address": NODE_NAME}]), json!({"kubeletEndpoint": {"Port": logs::PORT}}));
    json!({"capacity": room, "allocatable": room, "addresses": addresses, "daemonEndpoints": ports, "conditions": [{
        "type": "Ready", "status": "True", "reason": "Simulated", "message": "no container runs on this node",
        "lastTransitionTime": now(),
    }]})
}

pub(super) fn pod(pod: &DynamicObject, is_held: impl Fn(&str) -> bool) -> Option<Change> {
    let (spec, status) = (&pod.data["spec"], &pod.data["status"]);
    let report = |stage| Some(Change::Report(pod_status(pod, stage)));
    let runs_for_ever = spec["restartPolicy"] == "Always";

    if pod.metadata.deletion_timestamp.is_some() {
        // A Job keeps its finalizer on a Pod until it has seen how the Pod ended.
        if !runs_for_ever && status["phase"] == "Pending" {
            return report(Stage::Failed);
        }
        return (pod.metadata.deletion_grace_period_seconds != Some(0)).then_some(Change::Remove);
    }
    if status["phase"] != "Pending" {
        return None;
    }
    if spec["nodeName"].is_null() {
        return items(&spec["schedulingGates"]).next().is_none().then_some(Change::Schedule);
    }
    let containers = || items(&spec["initContainers"]).chain(items(&spec["containers"]));
    let images = || containers().filter_map(|container| container["image"].as_str());
    let stuck_at = |stage| if status["containerStatuses"].is_null() { report(stage) } else { None };
    if images().any(is_held) {
        stuck_at(Stage::Creating)
    } else if images().any(|image| image.ends_with(":missing")) {
        stuck_at(Stage::Unpullable)
    } else if runs_for_ever {
        report(Stage::Running)
    } else if images().any(|image| image.ends_with(":fails")) {
        report(Stage::Failed)
    } else {
        report(Stage::Succeeded)
    }
}

pub(super) fn service(service: &DynamicObject) -> Option<Change> {
    if service.data["spec"]["type"] == "LoadBalancer" { address(service) } else { None }
}

pub(super) fn address(object: &DynamicObject) -> Option<Change> {
    let has_none = items(&object.data["status"]["loadBalancer"]["ingress"]).next().is_none();
    has_none.then(|| Change::Report(json!({"loadBalancer": {"ingress": [{"ip": BALANCER_ADDRESS}]}})))
}

pub(super) fn claim(claim: &DynamicObject) -> Option<Change> {
    let spec = &claim.data["spec"];
    let bound =
        json!({"phase": "Bound", "accessModes": spec["accessModes"], "capacity": spec["resources"]["requests"]});
    (claim.data["status"]["phase"] == "Pending").then_some(Change::Report(bound))
}

fn pod_status(pod: &DynamicObject, stage: Stage) -> Value {
    let spec = &pod.data["spec"];
    let condition = |kind: &str, holds: bool| {
        let status = if holds { "True" } else { "False" };
        json!({"type": kind, "status": status, "lastTransitionTime": now()})
    };
    let init_status = |container: &Value| match stage {
        Stage::Creating | Stage::Unpullable => container_status(container, stage),
        // A sidecar.
        Stage::Running if container["restartPolicy"] == "Always" => container_status(container, stage),
        _ => container_status(container, Stage::Succeeded),
    };
    let ip = pod_address(pod);
    json!({
        "phase": match stage {
            Stage::Creating | Stage::Unpullable => "Pending",
            Stage::Running => "Running",
            Stage::Succeeded => "Succeeded",
            Stage::Failed => "Failed",
        },
        "conditions": [
            condition("PodScheduled", true),
            condition("Initialized", stage != Stage::Creating),
            condition("ContainersReady", stage == Stage::Running),
            condition("Ready", stage == Stage::Running),
        ],
        "startTime": now(),
        "podIP": ip,
        "podIPs": [{"ip": ip}],
        "initContainerStatuses": items(&spec["initContainers"]).map(init_status).collect::<Value>(),
        "containerStatuses": items(&spec["containers"]).map(|each| container_status(each, stage)).collect::<Value>(),
    })
}

fn container_status(container: &Value, stage: Stage) -> Value {
    let ended = |code: u8, reason: &str| {
        let time = now();
        json!({"terminated": {"exitCode": code, "reason": reason, "startedAt": time, "finishedAt": time}})
    };
    json!({
        "name": container["name"],
        "image": container["image"],
        "imageID": "",
        "ready": stage == Stage::Running,
        "started": stage == Stage::Running,
        "restartCount": 0,
        "state": match stage {
            Stage::Creating => json!({"waiting": {"reason": "ContainerCreating"}}),
            Stage::Unpullable => json!({"waiting": {"reason": "ImagePullBackOff", "message": "Back-off pulling the image"}}),
            Stage::Running => json!({"running": {"startedAt": now()}}),
            Stage::Succeeded => ended(0, "Completed"),
            Stage::Failed => ended(1, "Error"),
        },
    })
}

/// Endpoints list only Pods that have one. Nothing answers there, so two Pods may share it.
fn pod_address(pod: &DynamicObject) -> String {
    let mut hasher = DefaultHasher::new();
    pod.metadata.uid.hash(&mut hasher);
    let [third, fourth, ..] = hasher.finish().to_le_bytes();
    format!("10.244.{third}.{}", fourth.clamp(1, 254))
}

fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

fn now() -> String {
    format!("{:.0}", Timestamp::now())
}
