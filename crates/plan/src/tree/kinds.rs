//! Which kinds must be looked at for the descendants of an object.

use headway_model::GroupKind;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Offspring {
    /// Each a group and a kind.
    Only(&'static [(&'static str, &'static str)]),
    /// An operator may make anything.
    Any,
}

const POD: (&str, &str) = ("", "Pod");
const CLAIM: (&str, &str) = ("", "PersistentVolumeClaim");
const REVISION: (&str, &str) = ("apps", "ControllerRevision");

pub fn offspring(kind: &GroupKind) -> Offspring {
    Offspring::Only(match (kind.group.as_str(), kind.kind.as_str()) {
        ("apps", "Deployment") => &[("apps", "ReplicaSet"), POD],
        ("apps", "StatefulSet") => &[POD, REVISION, CLAIM],
        ("apps", "DaemonSet") => &[POD, REVISION],
        ("batch", "CronJob") => &[("batch", "Job"), POD],
        ("apps", "ReplicaSet") | ("batch", "Job") | ("", "ReplicationController") => &[POD],
        ("", "Service") => &[("", "Endpoints"), ("discovery.k8s.io", "EndpointSlice")],
        ("networking.k8s.io", "Ingress") | ("gateway.networking.k8s.io", "Gateway") => {
            &[("cert-manager.io", "Certificate"), ("cert-manager.io", "CertificateRequest")]
        }
        ("argoproj.io", "ApplicationSet") => &[("argoproj.io", "Application")],
        ("argoproj.io", "Application" | "AppProject") => &[],
        (group, _) if !group.contains('.') || group.ends_with(".k8s.io") => &[],
        _ => return Offspring::Any,
    })
}
