//! The kinds for which Argo CD has scripts.

use super::*;

fn status(status: Value) -> Value {
    json!({"metadata": {"generation": 2}, "status": status})
}

/// Conditions about this generation, each written `Type=Status` or `Type=Status/Reason`.
fn conditions(generation: u8, written: &[&str]) -> Value {
    let condition = |written: &&str| {
        let mut parts = written.split(['=', '/']);
        json!({"type": parts.next(), "status": parts.next(), "reason": parts.next(), "observedGeneration": generation})
    };
    json!({"conditions": written.iter().map(condition).collect::<Value>()})
}

#[test]
fn conditions_decide_for_most_kinds_unless_they_are_about_an_older_spec() {
    let cases: &[(&str, &[&str], HealthCode)] = &[
        ("cert-manager.io/Certificate", &["Ready=True"], Healthy),
        ("cert-manager.io/Certificate", &["Ready=False", "Issuing=True"], Progressing),
        ("cert-manager.io/Certificate", &["Ready=False", "Issuing=False"], Degraded),
        ("cert-manager.io/ClusterIssuer", &["Ready=Unknown"], Progressing),
        ("external-secrets.io/ExternalSecret", &["Ready=False"], Degraded),
        ("bitnami.com/SealedSecret", &["Synced=True"], Healthy),
        ("argoproj.io/EventBus", &["Configured=True", "Deployed=False"], Degraded),
        ("argoproj.io/ApplicationSet", &["ErrorOccurred=False", "ResourcesUpToDate=True"], Healthy),
        ("argoproj.io/ApplicationSet", &["ResourcesUpToDate=True", "RolloutProgressing=True"], Progressing),
        ("argoproj.io/ApplicationSet", &["ErrorOccurred=True"], Degraded),
        ("pkg.crossplane.io/Provider", &["Installed=True"], Progressing),
        ("pkg.crossplane.io/Provider", &["Installed=True", "Healthy=True"], Healthy),
        ("grafana.integreatly.org/GrafanaDatasource", &["DatasourceSynchronized=False"], Degraded),
        ("gateway.networking.k8s.io/Gateway", &["Accepted=True", "Programmed=True"], Healthy),
        ("gateway.networking.k8s.io/Gateway", &["Accepted=True", "Programmed=False"], Progressing),
        ("gateway.networking.k8s.io/Gateway", &["Accepted=False", "Programmed=False"], Degraded),
        ("operators.coreos.com/Subscription", &["ResolutionFailed=True"], Degraded),
    ];
    for (name, written, expected) in cases {
        let (group, kind) = name.split_once('/').unwrap();
        let story = written.join(", ");
        let current = (story.as_str(), status(conditions(2, written)), expected.clone());
        check(
            group,
            kind,
            [current, ("old", status(conditions(1, written)), Progressing), ("new", json!({}), Progressing)],
        );
    }
}

#[test]
fn a_certificate_that_is_edited_while_it_is_issued_is_still_being_issued() {
    let mut certificate = status(conditions(2, &["Issuing=True", "Ready=False"]));
    certificate["status"]["conditions"][0]["observedGeneration"] = 1.into();
    check("cert-manager.io", "Certificate", [("edited", certificate, Progressing)]);
}

#[test]
fn a_route_is_as_healthy_as_its_worst_parent() {
    let (accepted, refused) = (["Accepted=True", "ResolvedRefs=True"], ["Accepted=True", "ResolvedRefs=False"]);
    let parents = |second| status(json!({"parents": [conditions(2, &accepted), second]}));
    let cases = [
        ("one refuses", parents(conditions(2, &refused)), Degraded),
        ("one that it has left refused", parents(conditions(1, &refused)), Healthy),
        ("edited since", edited(parents(conditions(2, &accepted))), Progressing),
    ];
    check("gateway.networking.k8s.io", "HTTPRoute", cases);
    let mut gateway = status(conditions(2, &["Programmed=True"]));
    gateway["status"]["listeners"] = json!([conditions(2, &refused)]);
    check("gateway.networking.k8s.io", "Gateway", [("a listener lacks its certificate", gateway, Degraded)]);
    let routers = |second| status(json!({"ingress": [conditions(2, &["Admitted=True"]), conditions(2, second)]}));
    let cases = [
        ("both admit it", routers(&["Admitted=True"]), Healthy),
        ("one is silent", routers(&[]), Progressing),
        ("one refuses", routers(&["Admitted=False"]), Degraded),
    ];
    check("route.openshift.io", "Route", cases);
}

#[test]
fn a_rollout_is_believed_once_it_has_seen_the_spec() {
    let seen = |phase: &str| status(json!({"phase": phase, "observedGeneration": "2"}));
    let mut referring = seen("Healthy");
    referring["spec"] = json!({"workloadRef": {}});
    referring["metadata"]["annotations"] = json!({"rollout.argoproj.io/workload-generation": "5"});
    let old = |stable: &str| {
        status(json!({"currentPodHash": "b", "stableRS": stable, "updatedReplicas": 1, "availableReplicas": 1}))
    };
    let cases = [
        ("done", seen("Healthy"), Healthy),
        ("at a pause step", seen("Paused"), Suspended),
        ("aborted", seen("Degraded"), Degraded),
        ("edited since", edited(seen("Degraded")), Progressing),
        ("its workload was edited since", referring, Progressing),
        ("new", json!({}), Progressing),
        ("promoted, with no phase", old("b"), Healthy),
        ("not promoted, with no phase", old("a"), Progressing),
    ];
    check("argoproj.io", "Rollout", cases);
}

#[test]
fn some_operators_report_in_phases() {
    let cases = [
        ("up", in_phase("Cluster in healthy state"), Healthy),
        ("a phase of a later release", in_phase("Warming the cache"), Progressing),
        ("lost", in_phase("Cluster is unrecoverable and needs manual intervention"), Degraded),
        ("asleep", with_conditions(&[("cnpg.io/hibernation", "True", "")]), Suspended),
    ];
    check("postgresql.cnpg.io", "Cluster", cases);
    let cases = [("bound", in_phase("Bound"), Healthy), ("failed", in_phase("Failed"), Degraded)];
    check("objectbucket.io", "ObjectBucketClaim", cases);
    let stage = |stage: &str, outcome: &str| status(json!({"stage": stage, "stageStatus": outcome}));
    let cases = [("done", stage("complete", "success"), Healthy), ("failed", stage("ingress", "failed"), Degraded)];
    check("grafana.integreatly.org", "Grafana", cases);
    let awaiting = |installed: Value| {
        let mut subscription = status(conditions(2, &["InstallPlanPending=True/RequiresApproval"]));
        subscription["status"]["installedCSV"] = installed;
        subscription
    };
    let cases = [
        ("installed", status(json!({"state": "AtLatestKnown"})), Healthy),
        ("an upgrade awaits approval", awaiting(json!("v1")), Healthy),
        ("the first install awaits approval", awaiting(json!(null)), Progressing),
    ];
    check("operators.coreos.com", "Subscription", cases);
}

#[test]
fn a_schedule_is_healthy_until_a_run_fails() {
    let ran = |succeeded: &str, active: Value| {
        status(json!({"lastScheduleTime": "2030-01-02T00:00:00Z", "lastSuccessfulTime": succeeded, "active": active}))
    };
    let cases = [
        ("never run", status(json!({})), Healthy),
        ("succeeded", ran("2030-01-02T00:00:09Z", json!([])), Healthy),
        ("running", ran("2030-01-01T00:00:09Z", json!([{}])), Healthy),
        ("failed", ran("2030-01-01T00:00:09Z", json!([])), Degraded),
    ];
    check("batch", "CronJob", cases);
    let cases = [("new", json!({}), Healthy), ("invalid", status(conditions(2, &["SpecError=True"])), Degraded)];
    check("argoproj.io", "CronWorkflow", cases);
}

#[test]
fn a_definition_must_be_served_and_a_budget_computed() {
    let with = |written| status(conditions(2, written));
    let cases = [
        ("new", json!({}), Progressing),
        ("installing", with(&["NamesAccepted=True", "Established=False/Installing"]), Progressing),
        ("served", with(&["NamesAccepted=True", "Established=True"]), Healthy),
        ("its name is taken", with(&["NamesAccepted=False", "Established=False/NotAccepted"]), Degraded),
    ];
    check("apiextensions.k8s.io", "CustomResourceDefinition", cases);
    let cases = [
        ("new", json!({}), Progressing),
        ("no Pod to spare", with(&["DisruptionAllowed=False/InsufficientPods"]), Healthy),
        ("failed", with(&["DisruptionAllowed=False/SyncFailed"]), Degraded),
    ];
    check("policy", "PodDisruptionBudget", cases);
}
