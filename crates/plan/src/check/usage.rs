//! The fields, options, annotations and health checks that resources use and Headway would pass over.

use std::collections::{BTreeMap, HashSet};

use headway_model::application::{Application, HealthCode, ResourceStatus, SyncCode};
use headway_model::names::annotation;
use headway_model::{GroupKind, crds};
use serde::Serialize;
use serde_json::json;

use super::{Finding, Item, Subject, Topic};
use crate::comparison::Comparison;
use crate::health::bundled;
use crate::options::SyncOptions;

const PREFIX: &str = "argocd.argoproj.io/";
/// The labels and annotations that Argo CD acts on and Headway does not, each with what is lost.
const PASSED_OVER: [(&str, &str); 4] = [
    ("auto-label-cluster-info", "the label argocd.argoproj.io/kubernetes-version would no longer be kept current"),
    ("hydrate", "nothing would be hydrated"),
    ("ignore-default-links", "the links of an Ingress would be shown"),
    ("managed-by-url", "links to the Application would lead to this installation"),
];

pub(super) fn of_application(app: &Application, comparison: Option<&Comparison>) -> Vec<Finding> {
    let subject = Subject::application(app);
    let mut findings = fields(&subject, &app.spec);
    findings.extend(marks(&subject, app.metadata.annotations.iter().flatten().map(|(key, _)| key)));
    findings.extend(options(&subject, app.spec.sync_options().iter().map(String::as_str)));
    let targets = comparison.iter().flat_map(|it| &it.targets).flat_map(|it| it.objects.iter().chain(&it.hooks));
    for target in targets.filter(|target| target.manifest.json().contains(PREFIX)) {
        let manifest = target.manifest.to_value();
        let annotations = &manifest["metadata"]["annotations"];
        findings.extend(marks(&subject, annotations.as_object().into_iter().flat_map(|all| all.keys())));
        let own = annotations[annotation::SYNC_OPTIONS].as_str().unwrap_or_default().split(',');
        findings.extend(options(&subject, own.filter(|option| !option.trim().starts_with("Force="))));
    }
    findings.extend(comparison.into_iter().flat_map(|comparison| health_checks(app, comparison)));
    findings.extend(comparison.and_then(|comparison| tracking(app, comparison)));
    findings
}

pub(super) fn fields(subject: &Subject, spec: &impl Serialize) -> Vec<Finding> {
    let paths = crds::unknown_fields(subject.kind, &json!(spec));
    paths.iter().map(|path| subject.finding(Topic::Field, format!("the field `{path}` is unknown"))).collect()
}

/// `keys` are those of labels or annotations.
pub(super) fn marks<'a>(subject: &Subject, keys: impl Iterator<Item = &'a String>) -> Vec<Finding> {
    let finding = |key: &String| {
        let (_, loss) = PASSED_OVER.iter().find(|(name, _)| key.strip_prefix(PREFIX) == Some(*name))?;
        Some(subject.finding(Topic::Field, format!("`{key}` has no effect: {loss}")))
    };
    keys.filter_map(finding).collect()
}

/// Headway has all of Argo CD's options, so one that it does not know means nothing to either.
fn options<'a>(subject: &Subject, options: impl Iterator<Item = &'a str>) -> Vec<Finding> {
    let is_read = |option: &str| {
        let means_something = |text: String| SyncOptions::parse([text]) != SyncOptions::default();
        let Some((name, _)) = option.split_once('=') else { return false };
        ["true", "false", "orphan"].iter().any(|value| means_something(format!("{name}={value}")))
    };
    let unread = options.map(str::trim).filter(|option| !option.is_empty() && !is_read(option));
    let describe = |option| format!("the sync option `{option}` means nothing here, to Headway or to Argo CD");
    unread.map(|option| subject.finding(Topic::NoEffect, describe(option))).collect()
}

fn health_checks(app: &Application, comparison: &Comparison) -> Vec<Finding> {
    // Argo CD calls any object Missing that is not there, and Progressing while it is deleted.
    let is_by_a_check = |entry: &&ResourceStatus| {
        entry.health.as_ref().and_then(|health| health.status.as_ref()).is_some_and(|it| *it != HealthCode::Missing)
    };
    let judged: HashSet<_> = app.inventory().iter().filter(is_by_a_check).map(ResourceStatus::key).collect();
    let mut by_kind: BTreeMap<&GroupKind, Vec<Item>> = BTreeMap::new();
    for resource in &comparison.resources {
        let key = &resource.key;
        if bundled::is_unjudged(resource) && (judged.contains(key) || bundled::has_health_check(&key.kind)) {
            by_kind.entry(&key.kind).or_default().push(Item::new(None, key, ""));
        }
    }
    let finding = |(kind, objects): (&GroupKind, Vec<Item>)| {
        Subject::application(app)
            .finding(Topic::HealthCheck, format!("Argo CD judges the health of {kind}"))
            .about(objects)
    };
    by_kind.into_iter().map(finding).collect()
}

/// Argo CD 2 tracks by a label unless it is told otherwise, so its settings do not show that it does.
fn tracking(app: &Application, comparison: &Comparison) -> Option<Finding> {
    let is_synced = |entry: &&ResourceStatus| entry.status == Some(SyncCode::Synced);
    let synced: HashSet<_> = app.inventory().iter().filter(is_synced).map(ResourceStatus::key).collect();
    // Argo CD marks no CRD.
    let markable = comparison.resources.iter().filter(|it| synced.contains(&it.key) && !it.key.kind.is_crd());
    let live: Vec<_> = markable.filter_map(|resource| Some((&resource.key, resource.facts()?))).collect();
    if !live.iter().all(|(_, facts)| facts.has_only_the_label) {
        return None;
    }
    let message = "Argo CD tracks these by a label, and Headway would look for an annotation, so it would not prune them; \
        coming from Argo CD 2, set `application.resourceTrackingMethod: label` in argocd-cm";
    let objects = live.iter().map(|(key, _)| Item::new(None, key, "")).collect();
    Subject::application(app).listing(Topic::Setting, message, objects)
}
