//! The custom kinds of widely used operators.

use headway_model::application::HealthCode::{Degraded, Healthy, Progressing, Suspended};
use serde_json::Value;

use super::conditions::{Rule, current, first, judge, unreported};
use super::{Health, condition, degraded, healthy, progressing, suspended, text, with_detail};

const READY: &[Rule] = &[("Ready", "False", Degraded), ("Ready", "True", Healthy)];
/// A first certificate is not Ready while it is being issued.
const CERTIFICATE: &[Rule] =
    &[("Issuing", "True", Progressing), ("Ready", "False", Degraded), ("Ready", "True", Healthy)];
const SEALED_SECRET: &[Rule] = &[("Synced", "False", Degraded), ("Synced", "True", Healthy)];
const EVENT_BUS: &[Rule] = &[("Deployed", "False", Degraded), ("Deployed", "True", Healthy)];
const CRON_WORKFLOW: &[Rule] = &[("SpecError", "True", Degraded), ("SubmissionError", "True", Degraded)];
const PACKAGE: &[Rule] =
    &[("Installed", "False", Degraded), ("Healthy", "False", Degraded), ("Healthy", "True", Healthy)];
const APPLICATION_SET: &[Rule] = &[
    ("ErrorOccurred", "True", Degraded),
    ("ResourcesUpToDate", "False", Degraded),
    ("RolloutProgressing", "True", Progressing),
    ("ResourcesUpToDate", "True", Healthy),
];

pub(super) fn rule(group: &str, kind: &str) -> Option<fn(&Value) -> Health> {
    Some(match (group, kind) {
        ("argoproj.io", "ApplicationSet") => |it| judge(it, APPLICATION_SET),
        ("argoproj.io", "CronWorkflow") => |it| first(it, &it["status"], CRON_WORKFLOW).unwrap_or_else(healthy),
        ("argoproj.io", "EventBus") => |it| judge(it, EVENT_BUS),
        ("bitnami.com", "SealedSecret") => |it| judge(it, SEALED_SECRET),
        ("cert-manager.io", "Certificate") => |it| judge(it, CERTIFICATE),
        ("cert-manager.io", "ClusterIssuer" | "Issuer")
        | ("external-secrets.io", "ClusterSecretStore" | "ExternalSecret" | "PushSecret" | "SecretStore") => {
            |it| judge(it, READY)
        }
        ("grafana.integreatly.org", "Grafana") => grafana,
        ("grafana.integreatly.org", "GrafanaDatasource") => grafana_datasource,
        ("objectbucket.io", "ObjectBucketClaim") => bucket_claim,
        ("operators.coreos.com", "Subscription") => subscription,
        ("pkg.crossplane.io", "Provider") => |it| judge(it, PACKAGE),
        ("postgresql.cnpg.io", "Cluster") => postgres_cluster,
        _ => return None,
    })
}

fn grafana(grafana: &Value) -> Health {
    let status = &grafana["status"];
    match (text(&status["stage"]), text(&status["stageStatus"])) {
        ("complete", "success") => healthy(),
        (stage, "failed") => degraded(with_detail(&format!("The stage {stage:?} failed"), &status["lastMessage"])),
        _ => progressing("Waiting for Grafana to be set up"),
    }
}

/// Older operators set no condition, only the `uid`.
fn grafana_datasource(source: &Value) -> Health {
    let status = &source["status"];
    let rules = [("DatasourceSynchronized", "False", Degraded), ("DatasourceSynchronized", "True", Healthy)];
    if status["NoMatchingInstances"] == true {
        return degraded("No Grafana matches its instanceSelector");
    }
    let has_uid_alone = !text(&status["uid"]).is_empty() && condition(source, "DatasourceSynchronized").is_null();
    first(source, status, &rules).unwrap_or_else(if has_uid_alone { healthy } else { unreported })
}

fn bucket_claim(claim: &Value) -> Health {
    match text(&claim["status"]["phase"]) {
        "Bound" => healthy(),
        "Failed" => degraded("The bucket could not be provisioned"),
        _ => progressing("Waiting for a bucket to be bound"),
    }
}

fn subscription(subscription: &Value) -> Health {
    let status = &subscription["status"];
    let failures =
        ["ResolutionFailed", "InstallPlanFailed", "CatalogSourcesUnhealthy"].map(|it| (it, "True", Degraded));
    if let Some(failure) = first(subscription, status, &failures) {
        return failure;
    }
    let reason = |name: &str| {
        let holding = current(subscription, status).find(|it| it["type"] == name && it["status"] == "True");
        holding.map(|condition| text(&condition["reason"]))
    };
    // Old plans are cleaned away, which harms nothing.
    if reason("InstallPlanMissing").is_some_and(|reason| reason != "ReferencedInstallPlanNotFound") {
        return degraded("Its install plan is missing");
    }
    match (text(&status["state"]), reason("InstallPlanPending")) {
        ("UpgradeFailed", _) => degraded("The operator's upgrade failed"),
        // Manual approval is how a version is pinned, so an upgrade on offer is no fault.
        (_, Some("RequiresApproval")) if status["installedCSV"].is_string() => healthy(),
        (_, Some("RequiresApproval")) => progressing("Waiting for its install plan to be approved"),
        ("AtLatestKnown", None) => healthy(),
        _ => progressing("Waiting for the operator to be installed"),
    }
}

/// CloudNativePG's phases are sentences, and each release adds some.
fn postgres_cluster(cluster: &Value) -> Health {
    const FAULTS: [&str; 7] = ["failing over", "unrecoverable", "unable", "cannot", "invalid", "error", "failed"];
    if cluster["metadata"]["annotations"]["cnpg.io/reconciliationLoop"] == "disabled" {
        return suspended("Its reconciliation is turned off");
    }
    let status = &cluster["status"];
    let hibernation = [("cnpg.io/hibernation", "True", Suspended), ("cnpg.io/hibernation", "False", Progressing)];
    first(cluster, status, &hibernation).unwrap_or_else(|| {
        let phase = text(&status["phase"]);
        let message = with_detail(phase, &status["phaseReason"]);
        match phase {
            "" => unreported(),
            "Cluster in healthy state" => healthy(),
            "Waiting for user action" | "Cluster upgrade delayed" => suspended(message),
            _ if FAULTS.iter().any(|fault| phase.to_lowercase().contains(fault)) => degraded(message),
            _ => progressing(message),
        }
    })
}
