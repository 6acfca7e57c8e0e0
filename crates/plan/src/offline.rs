//! What can be said of kinds without asking a cluster.

use headway_model::GroupKind;
use headway_model::settings::Settings;

use crate::target::Kinds;

/// Kubernetes' own groups that have namespaced kinds, and Argo CD's, each with its cluster-scoped kinds.
const MIXED_GROUPS: [(&str, &[&str]); 13] = [
    ("", &["ComponentStatus", "Namespace", "Node", "PersistentVolume"]),
    ("apps", &[]),
    ("argoproj.io", &["ClusterAnalysisTemplate", "ClusterWorkflowTemplate"]),
    ("autoscaling", &[]),
    ("batch", &[]),
    ("coordination.k8s.io", &[]),
    ("discovery.k8s.io", &[]),
    ("extensions", &["PodSecurityPolicy"]),
    ("networking.k8s.io", &["IPAddress", "IngressClass", "ServiceCIDR"]),
    ("policy", &["PodSecurityPolicy"]),
    ("rbac.authorization.k8s.io", &["ClusterRole", "ClusterRoleBinding"]),
    ("resource.k8s.io", &["DeviceClass", "DeviceTaintRule", "ResourceSlice"]),
    ("storage.k8s.io", &["CSIDriver", "CSINode", "StorageClass", "VolumeAttachment", "VolumeAttributesClass"]),
];
const CLUSTER_GROUPS: [&str; 6] = [
    "admissionregistration.k8s.io",
    "apiextensions.k8s.io",
    "apiregistration.k8s.io",
    "flowcontrol.apiserver.k8s.io",
    "node.k8s.io",
    "scheduling.k8s.io",
];

pub struct Offline<'a> {
    settings: &'a Settings,
    server: &'a str,
}

impl<'a> Offline<'a> {
    pub fn new(settings: &'a Settings, server: &'a str) -> Self {
        Self { settings, server }
    }
}

impl Kinds for Offline<'_> {
    fn is_namespaced(&self, kind: &GroupKind) -> Option<bool> {
        match MIXED_GROUPS.iter().find(|(group, _)| *group == kind.group) {
            Some((_, cluster_scoped)) => Some(!cluster_scoped.contains(&kind.kind.as_str())),
            None => CLUSTER_GROUPS.contains(&kind.group.as_str()).then_some(false),
        }
    }

    fn is_excluded(&self, kind: &GroupKind) -> bool {
        self.settings.resource_filter.excludes(kind, self.server)
    }
}
