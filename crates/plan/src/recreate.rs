//! When an object is deleted so that it can be created anew.

use headway_model::GroupKind;
use serde_json::Value;

use crate::options::SyncOptions;

const RBAC: &str = "rbac.authorization.k8s.io";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Recreation {
    Never,
    /// If the server calls the change invalid, and the new object valid.
    IfImmutable,
    AtOnce,
}

/// A CRD or a Namespace would take everything in it along.
pub(crate) fn is_allowed(kind: &GroupKind) -> bool {
    !kind.is_crd() && !kind.is_namespace()
}

/// `options` are those in force for the object, and `desired` is what would be created.
pub fn decide(kind: &GroupKind, desired: &Value, live: &Value, options: SyncOptions) -> Recreation {
    // A process that died after its delete may have left the object half gone.
    let is_leaving = live["metadata"]["deletionTimestamp"].is_string();
    if !is_allowed(kind) {
        Recreation::Never
    } else if binds_another_role(kind, desired, live) || (options.force && (options.replace || is_leaving)) {
        Recreation::AtOnce
    } else if options.force {
        Recreation::IfImmutable
    } else {
        Recreation::Never
    }
}

/// A binding's role cannot be changed, so `kubectl auth reconcile` makes a new binding.
fn binds_another_role(kind: &GroupKind, desired: &Value, live: &Value) -> bool {
    (kind.is(RBAC, "RoleBinding") || kind.is(RBAC, "ClusterRoleBinding"))
        && ["kind", "name"].into_iter().any(|field| desired["roleRef"][field] != live["roleRef"][field])
}

/// The object for a dry run of its creation while `live` still exists. A Service leaves out the addresses and
/// ports that `live` holds, which the server would call taken before it looked at anything else.
pub fn trial(kind: &GroupKind, mut desired: Value, live: &Value) -> Value {
    let Some(Value::Object(spec)) = desired.get_mut("spec").filter(|_| kind.is("", "Service")) else { return desired };
    let held = &live["spec"];
    if held["clusterIP"] != "None" && spec.get("clusterIP") == Some(&held["clusterIP"]) {
        spec.retain(|name, _| !matches!(name.as_str(), "clusterIP" | "clusterIPs"));
    }
    let ports = held["ports"].as_array().into_iter().flatten().map(|port| &port["nodePort"]);
    let held_ports: Vec<_> = ports.chain([&held["healthCheckNodePort"]]).collect();
    spec.retain(|name, value| name != "healthCheckNodePort" || !held_ports.contains(&&*value));
    let ports = spec.get_mut("ports").and_then(Value::as_array_mut).into_iter().flatten();
    for port in ports.filter_map(Value::as_object_mut) {
        port.retain(|name, value| name != "nodePort" || !held_ports.contains(&&*value));
    }
    desired
}
