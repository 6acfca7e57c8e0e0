//! Writes how things stand when it is scraped, from what the controller holds anyway.
//!
//! An Application, a set or a cluster is reported by the replica that works on it, and by no other.

mod applications;
mod clusters;
mod ledger;
mod sets;
mod tally;

use std::time::Instant;

use headway_metrics::{self as metrics, ChosenLabels, Page, without_credentials};
use headway_model::application::Application;
use headway_model::settings::Parameters;
use headway_plan::shares::Share;
use jiff::Timestamp;

use crate::Handle;
pub(crate) use tally::Tally;

/// What the command line exports beside the defaults. Where a list is empty, `argocd-cmd-params-cm` decides.
#[derive(Clone, Debug, Default)]
pub struct Exported {
    pub application_labels: Vec<String>,
    pub application_conditions: Vec<String>,
    pub cluster_labels: Vec<String>,
    pub set_labels: Vec<String>,
}

fn chosen<'a>(given: &'a [String], parameters: &'a Parameters, key: &'a str) -> Vec<&'a str> {
    let given: Vec<_> = given.iter().map(|name| name.trim()).filter(|name| !name.is_empty()).collect();
    if given.is_empty() { parameters.list(key).collect() } else { given }
}

impl Handle {
    /// Takes as long as there are Applications, so it is for a thread that may block.
    pub fn write_metrics(&self, page: &mut Page<'_>, exported: &Exported) {
        let (context, settings) = (&*self.0, self.settings());
        let (parameters, shares) = (&settings.parameters, context.replicas.shares());
        let labels = |given: &[String], key: &str| ChosenLabels::new(chosen(given, parameters, key));
        let stands_by = self.standby().is_some();

        let version = [("version", env!("CARGO_PKG_VERSION"))];
        page.gauge("headway_build_info", "The version of Headway.").sample(&[&version], 1.0);
        page.gauge("headway_ready", "1 if all inputs are being followed.").value(one_if(self.obstacles().is_empty()));
        page.gauge("headway_standby", "1 while Argo CD's application controller runs.").value(one_if(stands_by));
        page.gauge("headway_replicas", "The replicas that have a Lease.").value(context.replicas.count() as f64);
        let sets = shares.iter().filter(|share| matches!(share, Share::Set(_))).count();
        page.gauge("headway_shares", "The clusters and ApplicationSets that this replica works on.");
        page.sample(&[&[("kind", "cluster")]], (shares.len() - sets) as f64);
        page.sample(&[&[("kind", "set")]], sets as f64);
        metrics::OF_HEADWAY.iter().for_each(|family| family.write(page));
        // Argo CD's own would be counted twice.
        if stands_by || !context.started.is_cancelled() {
            return;
        }

        clusters::write(page, context, &shares, &labels(&exported.cluster_labels, "controller.metrics.cluster.labels"));
        sets::write(page, context, &labels(&exported.set_labels, "applicationsetcontroller.metrics.labels"));
        applications::write(
            page,
            context,
            &labels(&exported.application_labels, "controller.metrics.application.labels"),
            &chosen(&exported.application_conditions, parameters, "controller.metrics.application.conditions"),
        );
        metrics::OF_ARGO_CD.iter().for_each(|family| family.write(page));
    }
}

/// Notes that an Application has been compared and planned for.
pub(crate) fn planned(app: &Application, share: &Share, began: Instant) {
    if let Share::Cluster(server) = share {
        metrics::APP_RECONCILES.observe(&[app.namespace(), &without_credentials(server)], began.elapsed());
    }
}

fn one_if(is_so: bool) -> f64 {
    u8::from(is_so).into()
}

/// Another machine's clock may be ahead.
fn seconds_since(time: Option<Timestamp>) -> f64 {
    time.map_or(0, |time| (Timestamp::now().as_second() - time.as_second()).max(0)) as f64
}
