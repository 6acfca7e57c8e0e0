//! All that is counted for the process as a whole. Argo CD's metrics have its labels and buckets.

use crate::Family;

const OF_RECONCILING: &[f64] = &[0.25, 0.5, 1.0, 2.0, 4.0, 8.0, 16.0];
const OF_SOURCES: &[f64] = &[0.1, 0.25, 0.5, 1.0, 2.0, 4.0, 10.0, 20.0];
const OF_REQUESTS: &[f64] = &[0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1.0, 2.5, 5.0, 10.0];
const OF_RENDERS: &[f64] = &[0.01, 0.05, 0.1, 0.25, 0.5, 1.0, 2.5, 5.0, 10.0, 30.0, 90.0];
const OF_WAITS: &[f64] =
    &[1.0, 2.5, 5.0, 10.0, 20.0, 30.0, 60.0, 120.0, 300.0, 600.0, 1800.0, 3600.0, 21600.0, 86400.0];

pub static APP_RECONCILES: Family = Family::histogram(
    "argocd_app_reconcile",
    "Seconds taken to compare an Application and plan for it.",
    &["namespace", "dest_server"],
    OF_RECONCILING,
);
pub static SET_RECONCILES: Family = Family::histogram(
    "argocd_appset_reconcile",
    "Seconds taken to plan for an ApplicationSet.",
    &["namespace", "name"],
    OF_REQUESTS,
);
/// Those that are charged to no Application.
pub static CLUSTER_REQUESTS: Family = Family::counter(
    "argocd_app_k8s_request_total",
    "Requests to Kubernetes.",
    &["server", "response_code", "verb", "resource_kind", "dry_run"],
);
pub static CLUSTER_EVENTS: Family = Family::counter(
    "argocd_cluster_events_total",
    "Changes that watches have delivered.",
    &["server", "group", "kind"],
);

pub static GIT_REQUESTS: Family =
    Family::counter("argocd_git_request_total", "Requests to Git repositories.", &["repo", "request_type"]);
pub static GIT_DURATIONS: Family = Family::histogram(
    "argocd_git_request_duration_seconds",
    "How long requests to Git repositories took.",
    &["repo", "request_type"],
    OF_SOURCES,
);
pub static GIT_FETCH_FAILURES: Family =
    Family::counter("argocd_git_fetch_fail_total", "Fetches that failed.", &["repo"]);
pub static GIT_LISTING_FAILURES: Family =
    Family::counter("argocd_git_lsremote_fail_total", "Listings of refs that failed.", &["repo"]);

pub static OCI_REQUESTS: Family =
    Family::counter("argocd_oci_request_total", "Requests to OCI registries.", &["repo", "request_type"]);
pub static OCI_DURATIONS: Family = Family::histogram(
    "argocd_oci_request_duration_seconds",
    "How long OCI registries took to answer.",
    &["repo", "request_type"],
    OF_SOURCES,
);
pub static OCI_TEST_FAILURES: Family =
    Family::counter("argocd_oci_test_repo_fail_total", "Tests of a registry that failed.", &["repo"]);
pub static OCI_TAG_FAILURES: Family =
    Family::counter("argocd_oci_get_tags_fail_total", "Listings of tags that failed.", &["repo"]);
pub static OCI_RESOLVE_FAILURES: Family =
    Family::counter("argocd_oci_resolve_revision_fail_total", "Lookups of a tag that failed.", &["repo"]);
pub static OCI_MANIFEST_FAILURES: Family =
    Family::counter("argocd_oci_digest_metadata_fail_total", "Requests for a manifest that failed.", &["repo"]);
pub static OCI_EXTRACT_FAILURES: Family =
    Family::counter("argocd_oci_extract_fail_total", "Requests for a layer that failed.", &["repo"]);

pub static NOTIFICATION_DELIVERIES: Family = Family::counter(
    "argocd_notifications_deliveries_total",
    "Attempts to deliver a notification.",
    &["trigger", "service", "succeeded"],
);
pub static NOTIFICATION_TRIGGERS: Family =
    Family::counter("argocd_notifications_trigger_eval_total", "Evaluations of a trigger.", &["name", "triggered"]);

pub static COMMIT_TO_HEALTHY: Family = Family::histogram(
    "headway_commit_to_healthy_seconds",
    "From first seeing a commit until an Application is Healthy with it.",
    &["project", "initiator"],
    OF_WAITS,
);
pub static APP_WAITS: Family = Family::histogram(
    "headway_app_wait_duration_seconds",
    "How long the waits of Applications lasted that have ended.",
    &["reason"],
    OF_WAITS,
);
pub static RENDERS: Family = Family::histogram(
    "headway_render_duration_seconds",
    "How long renders took that were not in memory.",
    &["tool", "result"],
    OF_RENDERS,
);
pub static RENDER_CACHE_HITS: Family =
    Family::counter("headway_render_cache_hits_total", "Renders that a cache has spared.", &["cache"]);

pub static API_CALLS: Family = Family::counter(
    "grpc_server_handled_total",
    "Calls of the API, by any transport.",
    &["grpc_type", "grpc_service", "grpc_method", "grpc_code"],
);
pub static API_DURATIONS: Family = Family::histogram(
    "headway_api_request_duration_seconds",
    "How long calls of the API took to answer, or to open a stream.",
    &["operation"],
    OF_REQUESTS,
);
pub static LOGINS: Family = Family::counter("argocd_login_request_total", "Logins with a password.", &["status"]);

/// Argo CD's, but for [`CLUSTER_REQUESTS`] and the API's.
pub static OF_ARGO_CD: &[&Family] = &[
    &APP_RECONCILES,
    &SET_RECONCILES,
    &CLUSTER_EVENTS,
    &GIT_REQUESTS,
    &GIT_DURATIONS,
    &GIT_FETCH_FAILURES,
    &GIT_LISTING_FAILURES,
    &OCI_REQUESTS,
    &OCI_DURATIONS,
    &OCI_TEST_FAILURES,
    &OCI_TAG_FAILURES,
    &OCI_RESOLVE_FAILURES,
    &OCI_MANIFEST_FAILURES,
    &OCI_EXTRACT_FAILURES,
    &NOTIFICATION_DELIVERIES,
    &NOTIFICATION_TRIGGERS,
];
pub static OF_HEADWAY: &[&Family] = &[&COMMIT_TO_HEALTHY, &APP_WAITS, &RENDERS, &RENDER_CACHE_HITS];
