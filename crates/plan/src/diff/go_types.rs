//! What the server does to built-in types and OpenAPI does not tell.

use serde_json::{Value, json};

/// What the server takes an absent field to be. A field that is missing here only costs a dry run.
///
/// The zero values belong to fields that are not pointers in Go, which the server leaves out when they are
/// zero. OpenAPI describes them just like `automountServiceAccountToken`, where false and absent differ.
pub(super) fn default(definition: &str, field: &str) -> Option<Value> {
    Some(match (short_name(definition)?, field) {
        ("apps.v1.DeploymentSpec", "paused")
        | ("core.v1.Container", "stdin" | "stdinOnce" | "tty")
        | ("core.v1.PersistentVolumeClaimVolumeSource" | "core.v1.VolumeMount", "readOnly")
        | ("core.v1.PodSpec", "hostIPC" | "hostNetwork" | "hostPID")
        | ("core.v1.ServiceSpec", "publishNotReadyAddresses")
        | ("apiextensions.v1.CustomResourceDefinitionSpec", "preserveUnknownFields")
        | ("apiextensions.v1.CustomResourceDefinitionVersion", "deprecated")
        | ("scheduling.v1.PriorityClass", "globalDefault") => json!(false),

        ("apps.v1.DaemonSetSpec" | "apps.v1.DeploymentSpec" | "apps.v1.StatefulSetSpec", "minReadySeconds")
        | ("apiextensions.v1.CustomResourceColumnDefinition", "priority")
        | ("core.v1.Probe", "initialDelaySeconds") => json!(0),

        ("admissionregistration.v1.WebhookClientConfig", "caBundle")
        | ("core.v1.EmptyDirVolumeSource", "medium")
        | ("core.v1.EnvVar" | "core.v1.Toleration", "value")
        | ("core.v1.VolumeMount", "subPath") => json!(""),

        ("admissionregistration.v1.NamedRuleWithOperations", "scope")
        | ("admissionregistration.v1.RuleWithOperations", "scope") => json!("*"),
        ("apps.v1.DeploymentStrategy", "type") => json!("RollingUpdate"),
        ("apps.v1.DeploymentStrategy", "rollingUpdate") => json!({"maxSurge": "25%", "maxUnavailable": "25%"}),
        ("core.v1.ObjectFieldSelector" | "core.v1.PersistentVolumeClaim", "apiVersion") => json!("v1"),
        ("core.v1.PersistentVolumeClaim", "kind") => json!("PersistentVolumeClaim"),
        ("core.v1.PersistentVolumeClaimSpec", "volumeMode") => json!("Filesystem"),
        ("core.v1.PersistentVolumeClaimStatus", "phase") => json!("Pending"),
        ("networking.v1.NetworkPolicyPort", "protocol") => json!("TCP"),
        _ => return None,
    })
}

/// Whether an update may leave the field other than it was written.
pub(super) fn is_rewritten(definition: &str, field: &str) -> bool {
    matches!(
        (short_name(definition).unwrap_or_default(), field),
        ("certificates.v1.CertificateSigningRequest", "spec")
            | ("core.v1.Endpoints", "subsets")
            | ("core.v1.NamespaceSpec", "finalizers")
            | ("core.v1.PodSpec", "serviceAccount")
            | ("core.v1.Secret", "stringData")
            | ("core.v1.ServiceSpec", "clusterIPs" | "ipFamilies")
    )
}

/// Whether the server itself maintains this label or annotation.
pub(super) fn is_server_key(key: &str) -> bool {
    matches!(key, "kubernetes.io/metadata.name" | "deprecated.daemonset.template.generation")
        || key.starts_with("autoscaling.alpha.kubernetes.io/")
}

fn short_name(definition: &str) -> Option<&str> {
    let prefixes = ["io.k8s.api.", "io.k8s.apiextensions-apiserver.pkg.apis."];
    prefixes.iter().find_map(|prefix| definition.strip_prefix(prefix))
}
