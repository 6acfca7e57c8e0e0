//! The metrics of each ApplicationSet.

use std::collections::HashSet;

use headway_metrics::{ChosenLabels, Page, SET_RECONCILES};
use headway_model::application_set::{ApplicationSet, SetConditionType};
use headway_plan::why::waits::{self, QueueReason, SetReason};

use super::seconds_since;
use crate::context::Context;

fn identity(set: &ApplicationSet) -> [(&str, &str); 2] {
    [("namespace", set.namespace()), ("name", set.name())]
}

pub(super) fn write(page: &mut Page<'_>, context: &Context, labels: &ChosenLabels) {
    let sets = context.sets.staffed();
    let held: HashSet<(&str, &str)> = sets.iter().map(|set| (set.namespace(), set.name())).collect();
    SET_RECONCILES.retain(|values| matches!(values, [namespace, name] if held.contains(&(*namespace, *name))));

    page.gauge("argocd_appset_info", "How each ApplicationSet stands.");
    for set in &sets {
        let condition = set.status.as_ref().and_then(|it| it.condition(&SetConditionType::ResourcesUpToDate));
        let reason = condition.map_or("Unknown", |condition| condition.reason.as_str());
        page.sample(&[&identity(set), &[("resource_update_status", reason)]], 1.0);
    }
    page.gauge("argocd_appset_owned_applications", "How many Applications each ApplicationSet has.");
    for set in &sets {
        let count = set.status.as_ref().map(|it| it.resources_count.unwrap_or(0).max(it.resources.len() as i64));
        page.sample(&[&identity(set)], count.unwrap_or(0) as f64);
    }
    if !labels.is_empty() {
        page.gauge("argocd_appset_labels", "The chosen labels of each ApplicationSet.");
        sets.iter().for_each(|set| page.sample(&[&identity(set), &labels.of(set.metadata.labels.as_ref())], 1.0));
    }

    let waiting: Vec<_> = sets.iter().filter_map(|set| Some((set, waits::of_set(set)?))).collect();
    page.gauge("headway_appset_wait_seconds", "How long each ApplicationSet that waits has not moved.");
    for (set, wait) in &waiting {
        page.sample(&[&identity(set), &[("reason", wait.reason.label())]], seconds_since(wait.since));
    }
    page.gauge("headway_appsets_waiting", "How many ApplicationSets wait.");
    for &reason in SetReason::ALL {
        let count = waiting.iter().filter(|(_, wait)| wait.reason == reason).count();
        page.sample(&[&[("reason", reason.label())]], count as f64);
    }
    page.gauge("headway_appset_queued_applications", "How many Applications wait for their turn in each rollout.");
    for set in &sets {
        let queued: Vec<_> = waits::queued_in(set).collect();
        for reason in QueueReason::ALL.iter().filter(|reason| queued.contains(reason)) {
            let count = queued.iter().filter(|it| *it == reason).count();
            page.sample(&[&identity(set), &[("reason", reason.label())]], count as f64);
        }
    }
}
