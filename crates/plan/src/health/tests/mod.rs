mod custom;
mod scripts;

use HealthCode::{Degraded, Healthy, Progressing, Suspended, Unknown};
use serde_json::json;

use super::*;

fn check<const N: usize>(group: &str, kind: &str, cases: [(&str, Value, HealthCode); N]) {
    for (story, object, expected) in cases {
        let health = built_in(&GroupKind::new(group, kind), &object).unwrap();
        assert_eq!(health.code, expected, "{kind}: {story}");
        assert_eq!(health.message.is_empty(), expected == Healthy, "{kind}: {story} says {:?}", health.message);
    }
}

/// An object whose controller has seen this spec.
fn observed(spec: Value, mut status: Value) -> Value {
    status["observedGeneration"] = 2.into();
    json!({"metadata": {"generation": 2}, "spec": spec, "status": status})
}

fn edited(mut object: Value) -> Value {
    object["metadata"]["generation"] = 3.into();
    object
}

fn with_conditions(conditions: &[(&str, &str, &str)]) -> Value {
    let condition = |(name, status, reason): &(_, _, _)| json!({"type": name, "status": status, "reason": reason});
    json!({"status": {"conditions": conditions.iter().map(condition).collect::<Value>()}})
}

fn in_phase(phase: &str) -> Value {
    json!({"status": {"phase": phase}})
}

#[test]
fn a_deployment_is_healthy_once_only_new_pods_are_left_and_available() {
    let rollout = |all: u8, updated: u8, available: u8| {
        let status = json!({"replicas": all, "updatedReplicas": updated, "availableReplicas": available});
        observed(json!({"replicas": 2}), status)
    };
    let late = json!({"conditions": [{"type": "Progressing", "reason": "ProgressDeadlineExceeded"}]});
    let cases = [
        ("rolled out", rollout(2, 2, 2), Healthy),
        ("scaled to zero", observed(json!({"replicas": 0}), json!({})), Healthy),
        ("edited since", edited(rollout(2, 2, 2)), Progressing),
        ("too few updated", rollout(1, 1, 1), Progressing),
        ("an old Pod is left", rollout(3, 2, 3), Progressing),
        ("too few available", rollout(2, 2, 1), Progressing),
        ("past its deadline", observed(json!({}), late.clone()), Degraded),
        ("the deadline was an older spec's", edited(observed(json!({}), late.clone())), Progressing),
        ("paused", edited(observed(json!({"paused": true}), late)), Suspended),
    ];
    check("apps", "Deployment", cases);
}

#[test]
fn a_stateful_set_is_judged_by_its_update_strategy() {
    let set = |strategy: Value, ready: u8, updated: u8, current: &str| {
        let status = json!({
            "readyReplicas": ready, "updatedReplicas": updated, "currentRevision": current, "updateRevision": "new",
        });
        observed(json!({"replicas": 3, "updateStrategy": strategy}), status)
    };
    let rolling = || json!({"type": "RollingUpdate"});
    let partitioned = || json!({"type": "RollingUpdate", "rollingUpdate": {"partition": 1}});
    let cases = [
        ("never observed", json!({}), Progressing),
        ("rolled out", set(rolling(), 3, 3, "new"), Healthy),
        ("edited since", edited(set(rolling(), 3, 3, "new")), Progressing),
        ("too few ready", set(rolling(), 2, 3, "new"), Progressing),
        ("two revisions", set(rolling(), 3, 3, "old"), Progressing),
        ("updated down to the partition", set(partitioned(), 3, 2, "old"), Healthy),
        ("short of the partition", set(partitioned(), 3, 1, "old"), Progressing),
        ("updated by hand", set(json!({"type": "OnDelete"}), 3, 0, "old"), Healthy),
        ("updated by hand and unready", set(json!({"type": "OnDelete"}), 2, 0, "old"), Progressing),
    ];
    check("apps", "StatefulSet", cases);
}

#[test]
fn a_daemon_set_waits_for_every_node_unless_it_is_updated_by_hand() {
    let set = |strategy: &str, updated: u8, available: u8| {
        let status =
            json!({"desiredNumberScheduled": 2, "updatedNumberScheduled": updated, "numberAvailable": available});
        observed(json!({"updateStrategy": {"type": strategy}}), status)
    };
    let cases = [
        ("rolled out", set("RollingUpdate", 2, 2), Healthy),
        ("too few updated", set("RollingUpdate", 1, 2), Progressing),
        ("too few available", set("RollingUpdate", 2, 1), Progressing),
        ("updated by hand", set("OnDelete", 0, 0), Healthy),
        ("edited since", edited(set("OnDelete", 2, 2)), Progressing),
    ];
    check("apps", "DaemonSet", cases);
}

#[test]
fn a_replica_set_fails_when_it_cannot_create_pods() {
    let set = |available: u8, failure: &str| {
        let conditions = json!([{"type": "ReplicaFailure", "status": failure}]);
        observed(json!({"replicas": 2}), json!({"availableReplicas": available, "conditions": conditions}))
    };
    let cases = [
        ("available", set(2, "False"), Healthy),
        ("too few available", set(1, "False"), Progressing),
        ("over quota", set(1, "True"), Degraded),
        ("edited since", edited(set(1, "True")), Progressing),
    ];
    check("apps", "ReplicaSet", cases);
}

#[test]
fn a_job_is_finished_only_when_it_completed_or_failed() {
    let cases = [
        ("running", json!({}), Progressing),
        ("complete", with_conditions(&[("Complete", "True", "")]), Healthy),
        ("failed", with_conditions(&[("Suspended", "True", ""), ("Failed", "True", "")]), Degraded),
        ("about to fail", with_conditions(&[("FailureTarget", "True", "")]), Progressing),
        ("suspended", with_conditions(&[("Suspended", "True", "")]), Suspended),
        ("resumed", with_conditions(&[("Suspended", "False", "")]), Progressing),
        ("resumed and complete", with_conditions(&[("Suspended", "False", ""), ("Complete", "True", "")]), Healthy),
    ];
    check("batch", "Job", cases);
}

fn pod(restart_policy: &str, phase: &str, ready: &str, container: Value) -> Value {
    let conditions = json!([{"type": "Ready", "status": ready}]);
    json!({
        "spec": {"restartPolicy": restart_policy},
        "status": {"phase": phase, "conditions": conditions, "containerStatuses": [container]},
    })
}

fn waiting(reason: &str) -> Value {
    json!({"name": "web", "state": {"waiting": {"reason": reason, "message": "back-off 40s"}}})
}

#[test]
fn a_pod_is_judged_by_its_restart_policy() {
    let restarted = || json!({"lastState": {"terminated": {"exitCode": 1}}});
    let cases = [
        ("ready", pod("Always", "Running", "True", restarted()), Healthy),
        ("not ready yet", pod("Always", "Running", "False", json!({})), Progressing),
        ("not ready after a restart", pod("Always", "Running", "False", restarted()), Degraded),
        ("starting", pod("Always", "Pending", "False", waiting("ContainerCreating")), Progressing),
        ("no image", pod("Always", "Pending", "False", waiting("ErrImagePull")), Degraded),
        ("no Secret", pod("Always", "Pending", "False", waiting("CreateContainerConfigError")), Degraded),
        ("crashing", pod("Always", "Running", "False", waiting("CrashLoopBackOff")), Degraded),
        ("runs once, no image", pod("Never", "Pending", "False", waiting("ErrImagePull")), Progressing),
        ("runs once, ready", pod("OnFailure", "Running", "True", json!({})), Progressing),
        ("succeeded", pod("Never", "Succeeded", "False", json!({})), Healthy),
        ("failed", pod("Never", "Failed", "False", json!({})), Degraded),
        ("its node is lost", pod("Always", "Unknown", "False", json!({})), Unknown),
    ];
    check("", "Pod", cases);
}

#[test]
fn messages_name_the_cause_and_no_delay() {
    let exited = |exit| pod("Never", "Failed", "False", json!({"name": "web", "state": {"terminated": exit}}));
    let crashing = pod("Always", "Running", "False", waiting("CrashLoopBackOff"));
    let half_updated = observed(json!({"replicas": 4}), json!({"updatedReplicas": 2}));
    let cases = [
        ("", "Pod", crashing, "Container web cannot start: CrashLoopBackOff"),
        ("", "Pod", exited(json!({"exitCode": 3})), "Container web exited with code 3"),
        ("", "Pod", exited(json!({"exitCode": 137, "reason": "OOMKilled"})), "Container web ran out of memory"),
        ("apps", "Deployment", half_updated, "Waiting for Pods to be updated: 2 of 4"),
    ];
    for (group, kind, object, expected) in cases {
        assert_eq!(built_in(&GroupKind::new(group, kind), &object).unwrap().message, expected);
    }
}

#[test]
fn a_load_balancer_needs_an_entry() {
    let balanced =
        |entries| json!({"spec": {"type": "LoadBalancer"}, "status": {"loadBalancer": {"ingress": entries}}});
    for (group, kind) in [("", "Service"), ("networking.k8s.io", "Ingress"), ("extensions", "Ingress")] {
        check(
            group,
            kind,
            [("none", balanced(json!([])), Progressing), ("a blank one", balanced(json!([{}])), Healthy)],
        );
    }
    check("", "Service", [("no load balancer", json!({"spec": {"type": "NodePort"}}), Healthy)]);
}

#[test]
fn claims_and_workflows_go_by_phase() {
    let case = |(phase, code)| (phase, in_phase(phase), code);
    let claims = [("Bound", Healthy), ("Pending", Progressing), ("Lost", Degraded), ("", Unknown)];
    check("", "PersistentVolumeClaim", claims.map(case));
    let unfinished = [("", Progressing), ("Pending", Progressing), ("Running", Progressing), ("Odd", Unknown)];
    check("argoproj.io", "Workflow", unfinished.map(case));
    check("argoproj.io", "Workflow", [("Succeeded", Healthy), ("Failed", Degraded), ("Error", Degraded)].map(case));
}

#[test]
fn an_autoscaler_is_judged_alike_in_every_version() {
    let able = ("AbleToScale", "True", "");
    let cases = [
        ("new", with_conditions(&[]), Progressing),
        ("able", with_conditions(&[able]), Healthy),
        ("at its limit", with_conditions(&[("ScalingLimited", "True", "")]), Healthy),
        ("backing off", with_conditions(&[("AbleToScale", "False", "BackoffBoth")]), Progressing),
        ("no target", with_conditions(&[("AbleToScale", "False", "FailedGetScale")]), Degraded),
        ("no metrics", with_conditions(&[able, ("ScalingActive", "False", "FailedGetPodsMetric")]), Degraded),
        ("target at zero", with_conditions(&[able, ("ScalingActive", "False", "ScalingDisabled")]), Healthy),
    ];
    let v1 = |json: String| json!({"metadata": {"annotations": {"autoscaling.alpha.kubernetes.io/conditions": json}}});
    let in_v1 = cases.clone().map(|(story, v2, code)| (story, v1(v2["status"]["conditions"].to_string()), code));
    check("autoscaling", "HorizontalPodAutoscaler", cases);
    check("autoscaling", "HorizontalPodAutoscaler", in_v1);
    check("autoscaling", "HorizontalPodAutoscaler", [("garbled", v1("[{".to_owned()), Unknown)]);
}

#[test]
fn an_api_service_waits_until_it_is_available() {
    let cases = [
        ("new", json!({}), Progressing),
        ("no endpoints", with_conditions(&[("Available", "False", "MissingEndpoints")]), Progressing),
        ("available", with_conditions(&[("Available", "True", "")]), Healthy),
    ];
    check("apiregistration.k8s.io", "APIService", cases);
}

#[test]
fn any_object_that_is_being_deleted_is_progressing_but_a_hook_keeps_its_result() {
    let deleted = |finalizer: &str| {
        let mut object = with_conditions(&[("Complete", "True", "")]);
        object["metadata"] = json!({"deletionTimestamp": "2030-01-01T00:00:00Z", "finalizers": [finalizer]});
        object
    };
    check("", "ConfigMap", [("deleted", deleted("example.com/keep"), Progressing)]);
    check("batch", "Job", [("deleted", deleted("orphan"), Progressing), ("a hook", deleted(HOOK_FINALIZER), Healthy)]);
}

#[test]
fn other_kinds_have_no_health() {
    for (group, kind) in [("", "ConfigMap"), ("serving.knative.dev", "Service"), ("argoproj.io", "Application")] {
        assert_eq!(built_in(&GroupKind::new(group, kind), &json!({})), None, "{kind}");
    }
}
