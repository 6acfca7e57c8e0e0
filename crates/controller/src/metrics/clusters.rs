//! The metrics of each cluster that is in use.

use std::collections::HashSet;

use headway_cluster::{CacheSize, Contact};
use headway_metrics::{APP_RECONCILES, CLUSTER_EVENTS, CLUSTER_REQUESTS, ChosenLabels, Page, without_credentials};
use headway_model::cluster::RegisteredCluster;
use headway_model::names::IN_CLUSTER_SERVER;
use headway_plan::shares::Share;

use super::one_if;
use crate::context::Context;

struct Row {
    server: String,
    cluster: RegisteredCluster,
    /// Empty until it has first answered.
    version: String,
    is_lost: bool,
    cache: CacheSize,
}

fn row(context: &Context, share: &Share) -> Option<Row> {
    let Share::Cluster(server) = share else { return None };
    let cluster = context.clusters.at(server)?;
    let connection = context.clusters.existing(&context.cluster, &cluster)?;
    let version = connection.discovery().map(|it| format!("v{}", it.capabilities().kube_version)).unwrap_or_default();
    let is_lost = matches!(connection.contact(), Contact::Lost(_));
    Some(Row { server: without_credentials(server), cluster, version, is_lost, cache: connection.cache_size() })
}

pub(super) fn write(page: &mut Page<'_>, context: &Context, shares: &[Share], labels: &ChosenLabels) {
    let mut rows: Vec<_> = shares.iter().filter_map(|share| row(context, share)).collect();
    // Two URLs may differ only in a credential.
    rows.sort_by(|left, right| left.server.cmp(&right.server));
    rows.dedup_by(|left, right| left.server == right.server);
    forget_the_unregistered(context);

    page.gauge("argocd_cluster_info", "Each cluster in use.");
    for Row { server, cluster, version, .. } in &rows {
        let labels = [("server", server.as_str()), ("k8s_version", version.as_str()), ("name", cluster.name.as_str())];
        page.sample(&[&labels], 1.0);
    }
    page.gauge("argocd_cluster_connection_status", "0 if the cluster is lost.");
    for Row { server, version, is_lost, .. } in &rows {
        let labels = [("server", server.as_str()), ("k8s_version", version.as_str())];
        page.sample(&[&labels], one_if(!is_lost && !version.is_empty()));
    }
    if !labels.is_empty() {
        page.gauge("argocd_cluster_labels", "The chosen labels of each cluster's Secret.");
        for Row { server, cluster, .. } in &rows {
            let identity = [("server", server.as_str()), ("name", cluster.name.as_str())];
            page.sample(&[&identity, &labels.of(Some(&cluster.labels))], 1.0);
        }
    }
    let mut gauge = |name: &'static str, help: &str, value: fn(&Row) -> f64| {
        page.gauge(name, help);
        rows.iter().for_each(|row| page.sample(&[&[("server", row.server.as_str())]], value(row)));
    };
    gauge("argocd_cluster_api_resources", "The kinds that are watched.", |row| row.cache.kinds as f64);
    gauge("argocd_cluster_api_resource_objects", "The objects of those kinds.", |row| row.cache.objects as f64);
    gauge("argocd_cluster_cache_age_seconds", "The age of the connection, or -1 until it has worked.", |row| {
        if row.version.is_empty() { -1.0 } else { row.cache.age.as_secs() as f64 }
    });
}

fn forget_the_unregistered(context: &Context) {
    let registered = context.clusters.registered.borrow().clone();
    let servers = registered.iter().map(|cluster| cluster.server.as_str()).chain([IN_CLUSTER_SERVER]);
    let servers: HashSet<String> = servers.map(without_credentials).collect();
    for (family, position) in [(&CLUSTER_REQUESTS, 0_usize), (&CLUSTER_EVENTS, 0), (&APP_RECONCILES, 1)] {
        family.retain(|values| values.get(position).is_some_and(|server| servers.contains(*server)));
    }
}
