//! The flags of `headway serve` for its metrics.

use std::net::TcpListener;
use std::sync::Arc;

use anyhow::Context;
use headway_server::metrics::{Exported, Options};

#[derive(clap::Args)]
pub struct MetricsFlags {
    /// Serve /metrics to anyone on this address [default: on that of --listen, to this machine only]
    #[arg(long, env = "HEADWAY_METRICS_LISTEN", value_name = "ADDR")]
    metrics_listen: Option<String>,
    /// Serve the API's own metrics apart, on this address [default: with the others]
    #[arg(long, env = "HEADWAY_API_METRICS_LISTEN", value_name = "ADDR")]
    api_metrics_listen: Option<String>,
    /// Labels for argocd_app_labels [default: controller.metrics.application.labels in argocd-cmd-params-cm]
    #[arg(long, env = "HEADWAY_METRICS_APPLICATION_LABELS", value_name = "LIST", value_delimiter = ',')]
    metrics_application_labels: Vec<String>,
    /// Conditions for argocd_app_condition [default: controller.metrics.application.conditions there]
    #[arg(long, env = "HEADWAY_METRICS_APPLICATION_CONDITIONS", value_name = "LIST", value_delimiter = ',')]
    metrics_application_conditions: Vec<String>,
    /// Labels for argocd_cluster_labels [default: controller.metrics.cluster.labels there]
    #[arg(long, env = "HEADWAY_METRICS_CLUSTER_LABELS", value_name = "LIST", value_delimiter = ',')]
    metrics_cluster_labels: Vec<String>,
    /// Labels for argocd_appset_labels [default: applicationsetcontroller.metrics.labels there]
    #[arg(long, env = "HEADWAY_METRICS_APPLICATIONSET_LABELS", value_name = "LIST", value_delimiter = ',')]
    metrics_applicationset_labels: Vec<String>,
}

impl MetricsFlags {
    pub fn bind(self) -> anyhow::Result<Options> {
        Ok(Options {
            listener: bind(self.metrics_listen, "--metrics-listen")?,
            api_listener: bind(self.api_metrics_listen, "--api-metrics-listen")?,
            exported: Exported {
                application_labels: self.metrics_application_labels,
                application_conditions: self.metrics_application_conditions,
                cluster_labels: self.metrics_cluster_labels,
                set_labels: self.metrics_applicationset_labels,
            },
        })
    }
}

fn bind(address: Option<String>, flag: &str) -> anyhow::Result<Option<Arc<TcpListener>>> {
    let Some(address) = address.filter(|address| !address.is_empty()) else { return Ok(None) };
    let address = if address.starts_with(':') { format!("0.0.0.0{address}") } else { address };
    let listener =
        TcpListener::bind(&address).with_context(|| format!("cannot listen on {address}; choose another {flag}"))?;
    let bound = listener.local_addr()?;
    tracing::info!(flag, address = %bound, "serving metrics");
    Ok(Some(Arc::new(listener)))
}
