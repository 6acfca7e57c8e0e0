//! Headway's status of an Application against Argo CD's.

use std::collections::BTreeMap;

use headway_model::ObjectKey;
use headway_model::application::{Application, HealthCode, ResourceStatus, SourceType, SyncCode};
use serde::Serialize;

use super::{Finding, Item, Subject, Topic};
use crate::comparison::Comparison;

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Verdict {
    pub sync: SyncCode,
    pub health: Option<HealthCode>,
    pub revisions: Vec<String>,
}

impl Verdict {
    /// None for one that has never been compared.
    pub fn of(app: &Application) -> Option<Self> {
        let status = app.status.as_ref()?;
        let sync = status.sync.as_ref().filter(|sync| !sync.status.as_str().is_empty())?;
        let health = status.health.as_ref().and_then(|health| health.status.clone());
        Some(Self { sync: sync.status.clone(), health, revisions: sync.revisions().to_vec() })
    }
}

pub(super) fn differences(recorded: &Application, ours: &Application, comparison: Option<&Comparison>) -> Vec<Finding> {
    let subject = Subject::application(recorded);
    let Some(our) = Verdict::of(ours) else { return Vec::new() };
    let Some(their) = Verdict::of(recorded) else {
        let message = format!("Argo CD has recorded no status; Headway finds it {}", our.sync);
        return vec![subject.finding(Topic::Revision, message)];
    };
    let mut aspects = Vec::new();
    if their.sync != our.sync {
        aspects.push(contrast(&their.sync, &our.sync));
    }
    if let Some((theirs, health)) = their.health.zip(our.health).filter(|(theirs, ours)| theirs != ours) {
        let why = ours.status.as_ref().and_then(|status| status.health.as_ref()?.message.as_ref());
        aspects.push(contrast(theirs, health) + &why.map(|why| format!(" ({why})")).unwrap_or_default());
    }
    let is_named = |tool: &SourceType| !matches!(tool, SourceType::Other(_));
    let tools = tools(recorded).zip(tools(ours)).filter(|(a, b)| a != b && is_named(a) && is_named(b));
    aspects.extend(tools.map(|(theirs, ours)| format!("rendered as {}", contrast(theirs, ours))));
    let objects = objects(recorded, ours, comparison);
    if aspects.is_empty() && !objects.is_empty() {
        aspects.push(format!("{} for both, but not in the same objects", our.sync));
    }
    let verdict = (!aspects.is_empty()).then(|| subject.finding(Topic::Verdict, aspects.join("; ")).about(objects));
    let revision = (their.revisions != our.revisions && !their.revisions.is_empty())
        .then(|| subject.finding(Topic::Revision, contrast(abridged(&their.revisions), abridged(&our.revisions))));
    verdict.into_iter().chain(revision).collect()
}

fn contrast(theirs: impl std::fmt::Display, ours: impl std::fmt::Display) -> String {
    format!("{theirs} for Argo CD, {ours} for Headway")
}

fn tools(app: &Application) -> impl Iterator<Item = &SourceType> {
    app.status.iter().flat_map(|status| status.source_type.iter().chain(&status.source_types))
}

pub(super) fn abridged(revisions: &[String]) -> String {
    let is_a_commit = |text: &str| text.len() >= 40 && text.bytes().all(|byte| byte.is_ascii_hexdigit());
    let each = revisions.iter().map(|it| if is_a_commit(it) { format!("{it:.7}") } else { it.clone() });
    each.collect::<Vec<_>>().join(" + ")
}

fn objects(recorded: &Application, ours: &Application, comparison: Option<&Comparison>) -> Vec<Item> {
    // Argo CD lists nothing while it cannot compare.
    if recorded.inventory().is_empty() {
        return Vec::new();
    }
    let mut sides: BTreeMap<ObjectKey, (Option<&ResourceStatus>, Option<&ResourceStatus>)> = BTreeMap::new();
    recorded.inventory().iter().for_each(|entry| sides.entry(entry.key()).or_default().0 = Some(entry));
    ours.inventory().iter().for_each(|entry| sides.entry(entry.key()).or_default().1 = Some(entry));
    // A condition names these.
    let replaced = comparison.iter().flat_map(|it| &it.targets).flat_map(|targets| targets.replaced.iter());
    replaced.for_each(|key| _ = sides.remove(key));
    let mut items = Vec::new();
    for (key, (theirs, ours)) in sides {
        let [their_state, our_state] = [theirs, ours].map(state);
        if their_state != our_state {
            items.push(Item::new(None, &key, contrast(their_state, our_state)));
        }
        let their_health = theirs.and_then(|entry| entry.health.as_ref()?.status.as_ref());
        let our_health = comparison.and_then(|it| it.find(&key)?.facts()?.health.as_ref()).map(|health| &health.code);
        let healths = their_health.zip(our_health).filter(|(theirs, ours)| theirs != ours);
        items.extend(healths.map(|(theirs, ours)| Item::new(None, &key, contrast(theirs, ours))));
    }
    items
}

/// A hook is compared by neither, and Argo CD lists others that it does not compare without a status.
fn state(entry: Option<&ResourceStatus>) -> &str {
    match entry.filter(|entry| entry.hook != Some(true)) {
        None => "not managed",
        Some(entry) if crate::takeover::is_kept(entry) => "kept",
        Some(entry) if entry.requires_pruning == Some(true) => "left over",
        Some(entry) => entry.status.as_ref().map_or("not managed", SyncCode::as_str),
    }
}
