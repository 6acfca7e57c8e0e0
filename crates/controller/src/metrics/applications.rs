//! The metrics of each Application.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use headway_metrics::{CLUSTER_REQUESTS, ChosenLabels, Page, without_credentials};
use headway_model::application::Application;
use headway_model::normalize_repo_url;
use headway_plan::orphans;
use headway_plan::why::waits::{self, AppReason};

use super::seconds_since;
use super::tally::PHASES;
use crate::context::Context;
use crate::slot::Slot;

struct Row {
    slot: Arc<Slot>,
    app: Arc<Application>,
    /// Empty where the destination is no known cluster.
    server: Arc<str>,
}

impl Row {
    fn identity(&self) -> [(&str, &str); 3] {
        [("namespace", self.app.namespace()), ("name", self.app.name()), ("project", self.app.spec.project())]
    }
}

fn rows(context: &Context) -> Vec<Row> {
    let slots: Vec<_> = context.slots.lock().values().cloned().collect();
    let mut servers: HashMap<(String, String), Arc<str>> = HashMap::new();
    let row = |slot: Arc<Slot>| {
        let app = slot.latest().filter(|_| slot.is_staffed())?;
        let destination = (app.spec.destination.server().to_owned(), app.spec.destination.name().to_owned());
        let find = || without_credentials(&context.configuration.read().server_of(&app).unwrap_or_default()).into();
        let server = servers.entry(destination).or_insert_with(find).clone();
        Some(Row { slot, app, server })
    };
    slots.into_iter().filter_map(row).collect()
}

pub(super) fn write(page: &mut Page<'_>, context: &Context, labels: &ChosenLabels, conditions: &[&str]) {
    let rows = rows(context);
    page.gauge("argocd_app_info", "How each Application stands.");
    rows.iter().for_each(|row| write_info(page, row));
    if !labels.is_empty() {
        page.gauge("argocd_app_labels", "The chosen labels of each Application.");
        rows.iter().for_each(|row| page.sample(&[&row.identity(), &labels.of(row.app.metadata.labels.as_ref())], 1.0));
    }
    if !conditions.is_empty() {
        page.gauge("argocd_app_condition", "The chosen conditions that each Application has.");
        write_conditions(page, &rows, |kind| conditions.contains(&kind));
    }
    page.gauge("headway_app_condition", "All the conditions that each Application has.");
    write_conditions(page, &rows, |_| true);
    page.gauge("argocd_app_orphaned_resources_count", "The orphans that each Application warns of.");
    rows.iter().for_each(|row| page.sample(&[&row.identity()], orphans::count(&row.app) as f64));
    write_syncs(page, &rows);
    write_requests(page, &rows);
    write_waits(page, &rows);
}

fn write_info(page: &mut Page<'_>, row: &Row) {
    let (app, status) = (&*row.app, row.app.status.as_deref());
    let sync = status.and_then(|status| status.sync.as_ref()).map(|sync| sync.status.as_str());
    let health = status.and_then(|status| status.health.as_ref()?.status.as_ref()).map(|code| code.as_str());
    let [sync, health] = [sync, health].map(|code| code.filter(|code| !code.is_empty()).unwrap_or("Unknown"));
    let repository = app.spec.sources().first().map(|it| normalize_repo_url(&without_credentials(it.repo_url.trim())));
    let operation = match &app.operation {
        _ if app.is_being_deleted() => "delete",
        Some(operation) if operation.sync.is_some() => "sync",
        _ => "",
    };
    let labels = [
        ("autosync_enabled", word(app.spec.automated().is_some())),
        ("repo", repository.as_deref().unwrap_or_default()),
        ("dest_server", &*row.server),
        ("dest_namespace", app.spec.destination.namespace()),
        ("sync_status", sync),
        ("health_status", health),
        ("operation", operation),
    ];
    page.sample(&[&row.identity(), &labels], 1.0);
}

fn write_conditions(page: &mut Page<'_>, rows: &[Row], is_wanted: impl Fn(&str) -> bool) {
    for row in rows {
        let kinds = row.app.status.iter().flat_map(|status| &status.conditions).map(|it| it.r#type.as_str());
        let mut counts = BTreeMap::<&str, u32>::new();
        kinds.filter(|kind| is_wanted(kind)).for_each(|kind| *counts.entry(kind).or_default() += 1);
        for (kind, count) in counts {
            page.sample(&[&row.identity(), &[("condition", kind)]], count.into());
        }
    }
}

fn write_syncs(page: &mut Page<'_>, rows: &[Row]) {
    page.counter("argocd_app_sync_total", "Syncs that have ended.");
    for row in rows {
        let syncs = row.slot.tally.lock().syncs;
        for (phase, counts) in PHASES.iter().zip(syncs) {
            for (is_dry_run, count) in [false, true].into_iter().zip(counts).filter(|(_, count)| *count > 0) {
                let labels = [("dest_server", &*row.server), ("phase", phase.as_str()), ("dry_run", word(is_dry_run))];
                page.sample(&[&row.identity(), &labels], count.into());
            }
        }
    }
    page.counter("argocd_app_sync_duration_seconds_total", "How long the syncs took that have ended.");
    for row in rows {
        let tally = row.slot.tally.lock().clone();
        if tally.syncs.iter().flatten().any(|count| *count > 0) {
            page.sample(&[&row.identity(), &[("dest_server", &*row.server)]], tally.sync_seconds.into());
        }
    }
}

fn write_requests(page: &mut Page<'_>, rows: &[Row]) {
    // The Applications' series go on under its heading.
    CLUSTER_REQUESTS.write(page);
    for row in rows {
        let requests = row.slot.tally.lock().requests.clone();
        requests.for_each(|charge, count| {
            let code = charge.code.to_string();
            let labels = [
                ("server", &*row.server),
                ("response_code", code.as_str()),
                ("verb", charge.verb),
                ("resource_kind", charge.resource),
                ("resource_namespace", charge.namespace),
                ("dry_run", word(charge.is_dry_run)),
            ];
            page.sample(&[&row.identity(), &labels], count.into());
        });
    }
}

fn write_waits(page: &mut Page<'_>, rows: &[Row]) {
    let mut reasons = Vec::new();
    page.gauge("headway_app_wait_seconds", "How long each Application that waits has done so.");
    for (row, wait) in rows.iter().filter_map(|row| Some((row, waits::of_application(&row.app)?))) {
        let seen = row.slot.tally.lock().wait.filter(|(reason, _)| *reason == wait.reason);
        let seconds = seen.map_or_else(|| seconds_since(wait.since), |(_, began)| began.elapsed().as_secs() as f64);
        page.sample(&[&row.identity(), &[("reason", wait.reason.label())]], seconds);
        reasons.push(wait.reason);
    }
    page.gauge("headway_apps_waiting", "How many Applications wait.");
    for reason in AppReason::ALL {
        page.sample(&[&[("reason", reason.label())]], reasons.iter().filter(|it| *it == reason).count() as f64);
    }
}

fn word(is_so: bool) -> &'static str {
    if is_so { "true" } else { "false" }
}
