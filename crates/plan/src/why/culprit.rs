//! The object at the bottom of a wait for health.

use std::collections::HashSet;

use headway_model::ObjectKey;
use headway_model::application::{Application, HealthCode};
use headway_model::names::{IN_CLUSTER_NAME, IN_CLUSTER_SERVER};

use super::{Hop, Link, Subject, command};
use crate::tree::{Node, Tree};

/// What `kubectl get pods` shows as the status.
const POD_REASON: &str = "Status Reason";

fn code(node: &Node) -> Option<&HealthCode> {
    node.health.as_ref()?.status.as_ref().filter(|code| **code != HealthCode::Healthy)
}

fn pod_reason(node: &Node) -> Option<&str> {
    node.info.iter().find(|item| item.name == POD_REASON).map(|item| item.value.as_str())
}

/// Follows the worst of these objects down to the worst that derives from it, or on to a child Application.
pub(super) fn blame(mut hop: Hop, app: &Application, tree: &Tree, suspects: impl Iterator<Item = ObjectKey>) -> Hop {
    let suspects: HashSet<ObjectKey> = suspects.collect();
    let roots = || tree.nodes.iter().filter(|node| suspects.contains(&node.id.key()));
    let is_local = app.spec.destination.server() == IN_CLUSTER_SERVER || app.spec.destination.name() == IN_CLUSTER_NAME;
    let is_child = |node: &&Node| is_local && node.id.key().kind.is_application() && node.id.name != app.name();
    let unwell = roots().filter(|node| code(node).is_some()).rev().max_by_key(|node| code(node));
    // A child's check may call it Healthy while it is not done.
    let Some(root) = unwell.or_else(|| roots().find(is_child)) else { return hop };
    if is_child(&root) {
        return hop.because_of(Subject::application(&root.id.namespace, &root.id.name));
    }
    hop.links.push(link(root));
    let pods = tree.pods_below(|reference| *reference == root.id);
    let failing = pods.into_iter().filter(|pod| code(pod).is_some());
    let worst = failing.max_by_key(|pod| (trouble(pod).is_some(), code(pod), &pod.created_at));
    hop.links.extend(worst.filter(|pod| pod.id != root.id).map(link));
    match (worst.and_then(trouble), &hop.remedy) {
        (Some((_, advice)), Some(remedy)) => {
            let remedy = format!("{}; then {remedy}", advice.replace("{logs}", &command("logs", app)));
            hop.until(remedy)
        }
        _ => hop,
    }
}

fn trouble(pod: &Node) -> Option<(&'static str, &'static str)> {
    match pod_reason(pod)?.trim_start_matches("Init:") {
        "ErrImagePull" | "ImagePullBackOff" | "InvalidImageName" | "ErrImageNeverPull" => {
            Some(("cannot pull its image", "check the image's name and its pull Secret"))
        }
        "CrashLoopBackOff" | "Error" => Some(("has crashed", "read {logs}")),
        "OOMKilled" => Some(("ran out of memory", "raise its memory limit")),
        "CreateContainerConfigError" => Some(("lacks a ConfigMap or a Secret", "check what its containers refer to")),
        _ => None,
    }
}

fn link(node: &Node) -> Link {
    let message = node.health.as_ref().and_then(|health| health.message.as_deref()).unwrap_or_default();
    let state = code(node).map_or("Healthy", HealthCode::as_str);
    let predicate = match (trouble(node), pod_reason(node)) {
        (Some((trouble, _)), Some(reason)) => format!("{trouble} ({reason})"),
        _ if message.is_empty() => format!("is {state}"),
        _ => format!("is {state}: {message}"),
    };
    let (kind, namespace, name) = (node.id.kind.clone(), node.id.namespace.clone(), node.id.name.clone());
    Link { text: format!("{kind} {name} {predicate}"), kind, namespace, name }
}
