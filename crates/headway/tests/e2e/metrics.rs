//! What `/metrics` says, and to whom.

use std::collections::HashSet;
use std::net::SocketAddr;

use headway_model::names::IN_CLUSTER_SERVER;
use headway_sandbox::files;
use headway_sandbox::git::Availability;
use serde_json::{Value, json};

use crate::client::http;
use crate::manifests::{Edit, config_map, deployment, hook};
use crate::sets::{SET, add_set, publish, rolling, says};
use crate::waiting::eventually;
use crate::world::World;

scenarios![
    the_values_follow_a_sync_a_wait_a_failure_and_a_deletion,
    replicas_report_each_thing_once_and_all_that_the_rules_ask_for,
];

const MONITORING: [&str; 2] = [
    include_str!("../../../../charts/headway/monitoring/alerts.yaml"),
    include_str!("../../../../charts/headway/monitoring/dashboard.json"),
];

pub struct Scrape(String);

/// Fails on what Prometheus would refuse: a series or a metric that is there twice.
pub async fn scrape(address: SocketAddr) -> Scrape {
    let reply = http().build().unwrap().get(format!("http://{address}/metrics")).send().await.unwrap();
    let text = reply.error_for_status().unwrap().text().await.unwrap();
    let mut seen = HashSet::new();
    text.lines().for_each(|line| assert!(seen.insert(line.rsplit_once(' ').unwrap().0), "{line} is repeated"));
    Scrape(text)
}

impl Scrape {
    /// The sum of the metric's series that have these labels. None if there is none.
    pub fn sum(&self, metric: &str, labels: &[(&str, &str)]) -> Option<f64> {
        let has = |line: &str, (name, value): (&str, &str)| {
            ["{", ","].iter().any(|before| line.contains(&format!("{before}{name}=\"{value}\"")))
        };
        let series = self.0.lines().filter(|line| line.split(['{', ' ']).next() == Some(metric));
        let series = series.filter(|line| labels.iter().all(|label| has(line, *label)));
        series.map(|line| line.rsplit_once(' ').unwrap().1.parse::<f64>().unwrap()).reduce(|sum, value| sum + value)
    }
}

pub async fn reaches(w: &World, metric: &str, labels: &[(&str, &str)], value: f64) -> Scrape {
    let check = async || Some(scrape(w.address()).await).filter(|it| it.sum(metric, labels) == Some(value));
    eventually(&format!("{metric} {labels:?} is {value}"), check).await
}

async fn the_values_follow_a_sync_a_wait_a_failure_and_a_deletion(w: &World) {
    const DELIVERED: &str = "headway_commit_to_healthy_seconds_count";
    let name = w.full_name("web");
    let web = ("name", name.as_str());
    let chosen = [
        ("controller.metrics.application.labels", "example.com/team"),
        ("controller.metrics.application.conditions", "SyncError"),
    ];
    w.configure_in("argocd-cmd-params-cm", &chosen).await;
    w.commit(files!["web/a.yaml" => deployment("web", "web:1")]).await;
    w.start().await;
    let metadata =
        json!({"labels": {"example.com/team": "shop"}, "finalizers": ["resources-finalizer.argocd.argoproj.io"]});
    let source = json!({"repoURL": w.repo.url().replace("://", "://me:hunter2@")});
    let spec = json!({"source": source, "syncPolicy": {"retry": {"limit": 0}}});
    w.add_app_with("web", json!({"metadata": metadata, "spec": spec})).await;

    let repo = w.repo.url().to_string();
    let well = [
        web,
        ("namespace", w.home.as_str()),
        ("project", "default"),
        ("repo", repo.trim_end_matches(".git")),
        ("dest_server", IN_CLUSTER_SERVER),
        ("dest_namespace", w.namespace.as_str()),
        ("autosync_enabled", "true"),
        ("sync_status", "Synced"),
        ("health_status", "Healthy"),
        ("operation", ""),
    ];
    let now = reaches(w, "argocd_app_info", &well, 1.0).await;
    let created = [web, ("verb", "Create"), ("resource_kind", "deployments"), ("response_code", "201")];
    assert_eq!(now.sum("argocd_app_k8s_request_total", &created), Some(1.0));
    assert_eq!(now.sum("argocd_app_sync_total", &[web, ("phase", "Succeeded"), ("dry_run", "false")]), Some(1.0));
    assert_eq!(now.sum("argocd_app_labels", &[web, ("label_example_com_team", "shop")]), Some(1.0));
    assert_eq!(now.sum("argocd_git_request_total", &[("repo", &repo), ("request_type", "fetch")]), Some(1.0));
    assert_eq!(now.sum("argocd_cluster_connection_status", &[("server", IN_CLUSTER_SERVER)]), Some(1.0));
    assert_eq!(now.sum("headway_render_duration_seconds_count", &[("tool", "Directory")]), Some(1.0));
    assert_eq!(now.sum(DELIVERED, &[]), None, "the commit was there before the Application");
    assert!(!now.0.contains("hunter2"));

    w.hold("migrate:2");
    let migration = hook("migrate", "PreSync", "migrate:2");
    w.commit(files!["web/a.yaml" => deployment("web", "web:2"), "web/hook.yaml" => migration]).await;
    let waited = async || scrape(w.address()).await.sum("headway_app_wait_seconds", &[web, ("reason", "hook")]);
    eventually("the hook has run for a second", async || waited().await >= Some(1.0)).await;
    reaches(w, "headway_apps_waiting", &[("reason", "hook")], 1.0).await;
    w.release("migrate:2");
    let now = reaches(w, DELIVERED, &[("project", "default"), ("initiator", "automated")], 1.0).await;
    assert!(now.sum("headway_commit_to_healthy_seconds_sum", &[]) >= Some(1.0));
    assert!(now.sum("headway_app_wait_duration_seconds_sum", &[("reason", "hook")]) >= Some(1.0));
    assert_eq!(now.sum("headway_apps_waiting", &[]), Some(0.0));

    let failing = hook("migrate", "PreSync", "migrate:fails");
    w.commit(files!["web/a.yaml" => deployment("web", "web:3"), "web/hook.yaml" => failing]).await;
    let now = reaches(w, "argocd_app_condition", &[web, ("condition", "SyncError")], 1.0).await;
    assert_eq!(now.sum("argocd_app_sync_total", &[web, ("phase", "Failed")]), Some(1.0));
    assert_eq!(now.sum(DELIVERED, &[]), Some(1.0));

    w.kill();
    let held = config_map("held", "1").with(json!({"metadata": {"finalizers": ["example.com/hold"]}}));
    w.commit(files!["web/hook.yaml" => held]).await;
    w.restart().await;
    let now = reaches(w, "argocd_app_info", &well, 1.0).await;
    assert_eq!(now.sum(DELIVERED, &[]), None, "nobody saw that commit arrive");

    w.repo.set(Availability::Down);
    let has_failed = async || scrape(w.address()).await.sum("argocd_git_lsremote_fail_total", &[]) > Some(0.0);
    eventually("a listing fails", has_failed).await;
    w.repo.set(Availability::Up);

    w.delete_app("web").await;
    let now = reaches(w, "headway_apps_waiting", &[("reason", "deletion")], 1.0).await;
    assert_eq!(now.sum("argocd_app_info", &[web, ("operation", "delete")]), Some(1.0));
    w.patch("ConfigMap", "held", json!({"metadata": {"finalizers": null}})).await;
    eventually("its series go", async || !scrape(w.address()).await.0.contains(&name)).await;
}

async fn replicas_report_each_thing_once_and_all_that_the_rules_ask_for(w: &World) {
    publish(w, "1").await;
    w.start().await;
    let launch = w.launch.for_replica("second");
    let ports = ["env", "HEADWAY_METRICS_LISTEN=127.0.0.1:0", "HEADWAY_API_METRICS_LISTEN=127.0.0.1:0"];
    let second = launch.start_under(&ports.map(Into::into)).await.unwrap();
    let log = std::fs::read_to_string(launch.log()).unwrap();
    let announced = log.lines().filter(|line| line.contains("serving metrics"));
    let address = |line: &str| serde_json::from_str::<Value>(line).unwrap()["address"].as_str().unwrap().parse();
    let [own_port, api_port]: [SocketAddr; 2] =
        announced.map(|line| address(line).unwrap()).collect::<Vec<_>>().try_into().unwrap();

    add_set(w, rolling().annotated("headway/pause-before", "2")).await;
    says(w, "waits for approval").await;
    let expected = [
        ("argocd_app_info", &[][..], 3.0_f64),
        ("argocd_cluster_info", &[][..], 1.0),
        ("argocd_appset_info", &[("name", "fleet")][..], 1.0),
        ("argocd_appset_owned_applications", &[][..], 3.0),
        ("headway_appsets_waiting", &[("reason", "approval")][..], 1.0),
        ("headway_appset_queued_applications", &[("reason", "approval")][..], 1.0),
        ("headway_appset_queued_applications", &[("reason", "earlier_steps")][..], 1.0),
        ("headway_shares", &[][..], 2.0),
        ("headway_replicas", &[][..], 4.0),
    ];
    for (metric, labels, value) in expected {
        let both = async || [scrape(w.address()).await, scrape(own_port).await];
        let is_right = async || both().await.iter().filter_map(|it| it.sum(metric, labels)).sum::<f64>() == value;
        eventually(&format!("{metric} {labels:?} comes to {value}"), is_right).await;
    }

    w.admin().await;
    let all = scrape(w.address()).await;
    let login = [("grpc_service", "session.SessionService"), ("grpc_method", "Create"), ("grpc_code", "OK")];
    assert_eq!(all.sum("grpc_server_handled_total", &login), Some(1.0));
    assert_eq!(all.sum("argocd_login_request_total", &[("status", "success")]), Some(1.0));
    let words = MONITORING.iter().flat_map(|text| text.split(|it: char| !it.is_ascii_alphanumeric() && it != '_'));
    for metric in
        words.filter(|it| ["argocd_", "headway_", "process_", "grpc_server_"].iter().any(|start| it.starts_with(start)))
    {
        let histogram = metric.trim_end_matches("_bucket").trim_end_matches("_count");
        let is_served =
            [format!("TYPE {metric} "), format!("TYPE {histogram} histogram")].iter().any(|it| all.0.contains(it));
        assert!(is_served, "{metric} is not served");
    }

    let (own, api) = (scrape(own_port).await, scrape(api_port).await);
    assert_eq!([own.sum("argocd_info", &[]), api.sum("argocd_info", &[])], [None, Some(1.0)]);
    assert!(!api.0.contains("argocd_app_"));
    assert_eq!(headway_sandbox::probe(second.address, "/metrics").await, Some(404));
    for (header, value) in [("host", "cd.example"), ("x-forwarded-for", "192.0.2.1")] {
        let proxied = w.client("").request("GET /metrics").header(header, value).send().await.unwrap();
        assert_eq!(proxied.status(), 403);
    }

    w.objects().delete(SET, &w.home, "fleet").await.unwrap();
    for address in [w.address(), own_port] {
        eventually("the set's series go", async || !scrape(address).await.0.contains("\"fleet\"")).await;
    }
}
