//! HorizontalPodAutoscalers.

use serde_json::Value;

use super::{Health, degraded, healthy, items, progressing, text, unknown};

/// `autoscaling/v1` has no field for conditions, so the server puts them here as JSON.
const V1_CONDITIONS: &str = "autoscaling.alpha.kubernetes.io/conditions";

pub(super) fn autoscaler(autoscaler: &Value) -> Health {
    let conditions = &autoscaler["status"]["conditions"];
    match autoscaler["metadata"]["annotations"][V1_CONDITIONS].as_str() {
        Some(json) if conditions.is_null() => match serde_json::from_str::<Option<Vec<Value>>>(json) {
            Ok(conditions) => judge(&conditions.unwrap_or_default()),
            Err(_) => unknown(format!("The annotation {V1_CONDITIONS} is not a JSON list")),
        },
        _ => judge(items(conditions)),
    }
}

fn judge(conditions: &[Value]) -> Health {
    if let Some(failure) = conditions.iter().find_map(failure) {
        return degraded(failure);
    }
    let is_working = |condition: &Value| {
        matches!(text(&condition["type"]), "AbleToScale" | "ScalingLimited") && condition["status"] == "True"
    };
    if conditions.iter().any(is_working) { healthy() } else { progressing("Waiting for the autoscaler to start") }
}

fn failure(condition: &Value) -> Option<String> {
    let reason = text(&condition["reason"]);
    let inability = match (text(&condition["type"]), reason) {
        ("AbleToScale", "FailedGetScale" | "FailedUpdateScale") => "scale its target",
        ("ScalingActive", "InvalidSelector") => "select its target's Pods",
        (
            "ScalingActive",
            "FailedComputeMetricsReplicas"
            | "FailedGetExternalMetric"
            | "FailedGetObjectMetric"
            | "FailedGetPodsMetric"
            | "FailedGetResourceMetric",
        ) => "read its metrics",
        _ => return None,
    };
    Some(format!("The autoscaler cannot {inability}: {reason}"))
}
