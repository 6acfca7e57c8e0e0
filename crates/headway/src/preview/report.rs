//! What differs between the two worlds.

use std::collections::{BTreeMap, BTreeSet};

use headway_model::ObjectKey;
use headway_plan::hook::Hook;
use headway_plan::rollout::Steps;
use headway_plan::target::Target;
use serde::Serialize;
use serde_json::Value;

use super::diff;
use super::expand::placed;
use super::fate::{Fate, Fates};
use super::world::{Id, Node, World};

#[derive(Default, Serialize)]
pub(super) struct Report {
    pub base: String,
    pub head: String,
    /// The Applications and sets that differ, or whose objects do.
    #[serde(rename = "applications")]
    pub entries: Vec<Entry>,
    pub rollouts: Vec<Rollout>,
    pub warnings: Vec<String>,
    /// With any of these the report is incomplete.
    pub errors: Vec<String>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Entry {
    #[serde(flatten)]
    pub change: Change,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub declared_by: Option<String>,
    pub objects: Vec<Change>,
}

#[derive(Serialize)]
pub(super) struct Change {
    /// With its group in front, for an object outside the core group.
    pub kind: String,
    /// With its namespace in front.
    pub name: String,
    pub action: Action,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub reason: String,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub diff: String,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) enum Action {
    Added,
    Changed,
    Deleted,
    AwaitsDeletion,
    Stays,
}

#[derive(Serialize)]
pub(super) struct Rollout {
    pub set: String,
    /// The Applications that have something to sync, step by step.
    pub steps: Vec<Vec<String>>,
    /// Those that no step selects, and so are never synced.
    pub unselected: Vec<String>,
}

struct Comparison<'a> {
    base: &'a World,
    head: &'a World,
    fates: Fates<'a>,
    /// The objects that are shown as entries of their own, each with the Application that declares it.
    children: BTreeSet<(&'a Id, &'a ObjectKey)>,
}

impl Report {
    /// `only` names an Application or a set. All that it declares counts as its own.
    pub fn new(base_label: String, head_label: String, base: &World, head: &World, only: Option<&str>) -> Self {
        let all = || base.nodes.values().chain(head.nodes.values());
        let children =
            all().filter(|it| !it.is_root).filter_map(|it| it.parent.as_ref().zip(it.key.as_ref())).collect();
        let comparison = Comparison { base, head, fates: Fates::new(base, head), children };
        let is_chosen =
            |id: &&Id| only.is_none_or(|name| base.lineage(id).chain(head.lineage(id)).any(|(it, _)| it.name == name));
        let mut report = Self { base: base_label, head: head_label, ..Self::default() };
        let mut to_sync = BTreeSet::new();
        for id in base.nodes.keys().chain(head.nodes.keys()).filter(is_chosen).collect::<BTreeSet<_>>() {
            let entries = comparison.entries(id);
            let has_work = |entry: &Entry| {
                matches!(entry.change.action, Action::Added | Action::Changed) && !entry.objects.is_empty()
            };
            to_sync.extend(entries.iter().any(has_work).then_some(id));
            // An Application that another declares is one of that one's objects.
            let declared =
                [base, head].into_iter().filter_map(|world| world.nodes.get(id)).filter(|node| node.key.is_some());
            let differs = entries.iter().any(|entry| !entry.change.diff.is_empty());
            to_sync.extend(declared.filter(|_| differs).filter_map(|node| node.parent.as_ref()));
            report.note_problems(id, base, head, !entries.is_empty());
            report.entries.extend(entries);
        }
        report.rollouts = head.nodes.keys().filter_map(|id| rollout(id, head, &to_sync)).collect();
        report
    }

    fn note_problems(&mut self, id: &Id, base: &World, head: &World, differs: bool) {
        let (before, now) = (base.nodes.get(id), head.nodes.get(id));
        let is_undeclared = head.lineage(id).any(|(_, node)| node.lingers.is_some());
        match (before.and_then(|it| it.failure.as_ref()), now.and_then(|it| it.failure.as_ref())) {
            (_, Some(cause)) if is_undeclared => {
                self.warnings.push(format!("{id} stays, and fails from now on: {cause}"))
            }
            (_, Some(cause)) => self.errors.push(format!("{id} at {}: {cause}", self.head)),
            (Some(cause), None) => {
                self.warnings.push(format!("{id} at {}: {cause}. So what it has deployed is not known", self.base));
            }
            (None, None) => {}
        }
        let warnings = now.iter().filter(|node| differs || node.set().is_some()).flat_map(|node| &node.warnings);
        self.warnings.extend(warnings.map(|warning| format!("{id}: {warning}")));
    }
}

impl Comparison<'_> {
    fn entries(&self, id: &Id) -> Vec<Entry> {
        match (self.base.nodes.get(id), self.head.nodes.get(id)) {
            (Some(before), Some(now)) if self.fates.is_replaced(id) => {
                self.removed(id, before).into_iter().chain([self.added(id, now)]).collect()
            }
            (Some(before), Some(now)) => self.changed(id, before, now).into_iter().collect(),
            (Some(before), None) => self.removed(id, before).into_iter().collect(),
            (None, Some(now)) => vec![self.added(id, now)],
            (None, None) => Vec::new(),
        }
    }

    fn added(&self, id: &Id, node: &Node) -> Entry {
        let objects = self.own(id, node).map(|(key, target)| arrival(key, None, target)).collect();
        let diff = diff::between(Value::Null, node.declaration.to_value());
        entry(node, Change { diff, ..change(id, Action::Added) }, objects)
    }

    fn removed(&self, id: &Id, node: &Node) -> Option<Entry> {
        let fate = self.fates.of_node(id)?;
        let objects = self.own(id, node).filter(|(_, target)| target.directives.hook == Hook::No);
        let objects =
            objects.map(|(key, target)| departure(key, target, self.fates.of_dependent(id, target, node, &fate)));
        let objects = objects.collect();
        Some(entry(node, with_fate(change(id, Action::Deleted), fate, node.declaration.to_value()), objects))
    }

    fn changed(&self, id: &Id, before: &Node, now: &Node) -> Option<Entry> {
        let mut objects = Vec::new();
        if now.failure.is_none() {
            let earlier = |key: &ObjectKey| before.objects.get(key).filter(|_| before.cluster == now.cluster);
            let differing = self
                .own(id, now)
                .filter(|(key, it)| earlier(key).is_none_or(|old| old.manifest.json() != it.manifest.json()));
            objects.extend(
                differing
                    .map(|(key, it)| arrival(key, earlier(key).map(|it| &**it), it))
                    .filter(|it| !it.diff.is_empty()),
            );
            let gone =
                self.own(id, before).filter(|(key, _)| before.cluster != now.cluster || !now.objects.contains_key(key));
            objects.extend(gone.map(|(key, it)| departure(key, it, self.fates.of_leftover(id, it, before, now))));
        }
        let diff = diff::between(before.declaration.to_value(), now.declaration.to_value());
        let mut change = Change { diff, ..change(id, Action::Changed) };
        if let Some(fate) = now.lingers.clone() {
            change = with_fate(change, fate, Value::Null);
        } else if change.diff.is_empty() && objects.is_empty() {
            return None;
        } else if !change.diff.is_empty()
            && self.head.set_of(now).is_some_and(|set| set.spec.ignore_application_differences.is_some())
        {
            change.reason = "except for the fields in its set's ignoreApplicationDifferences".to_owned();
        }
        Some(entry(now, change, objects))
    }

    fn own<'n>(&self, id: &Id, node: &'n Node) -> impl Iterator<Item = (&'n ObjectKey, &'n Target)> {
        node.objects.iter().filter(move |(key, _)| !self.children.contains(&(id, *key))).map(|(key, it)| (key, &**it))
    }
}

fn entry(node: &Node, change: Change, objects: Vec<Change>) -> Entry {
    Entry { change, declared_by: node.parent.as_ref().filter(|_| node.lingers.is_none()).map(Id::to_string), objects }
}

fn change(id: &Id, action: Action) -> Change {
    Change { kind: id.kind.to_owned(), name: id.name.clone(), action, reason: String::new(), diff: String::new() }
}

fn object_change(key: &ObjectKey, action: Action) -> Change {
    let name = if key.namespace.is_empty() { key.name.clone() } else { format!("{}/{}", key.namespace, key.name) };
    Change { kind: key.kind.to_string(), name, action, reason: String::new(), diff: String::new() }
}

fn arrival(key: &ObjectKey, before: Option<&Target>, now: &Target) -> Change {
    let reason = match now.directives.hook {
        Hook::No => "",
        Hook::Runs(_) => "it is a hook",
        Hook::NeverApplied => "it is a hook that never runs",
    };
    let diff = diff::between(before.map(|it| placed(it).to_value()).unwrap_or_default(), placed(now).to_value());
    let action = if before.is_some() { Action::Changed } else { Action::Added };
    Change { diff, reason: reason.to_owned(), ..object_change(key, action) }
}

fn departure(key: &ObjectKey, target: &Target, fate: Fate) -> Change {
    with_fate(object_change(key, Action::Deleted), fate, placed(target).to_value())
}

fn with_fate(change: Change, fate: Fate, object: Value) -> Change {
    let (action, reason, object) = match fate {
        Fate::Deleted(reason) => (Action::Deleted, reason, object),
        Fate::Awaits(reason) => (Action::AwaitsDeletion, reason, object),
        Fate::Stays(reason) => (Action::Stays, reason, Value::Null),
    };
    Change { action, reason, diff: diff::between(object, Value::Null), ..change }
}

fn rollout(id: &Id, head: &World, to_sync: &BTreeSet<&Id>) -> Option<Rollout> {
    let steps = Steps::of(head.nodes.get(id)?.set()?)?;
    let mut by_step = BTreeMap::<_, Vec<_>>::new();
    for (child, node) in head.children(id).filter(|(child, _)| to_sync.contains(child)) {
        by_step
            .entry(steps.step_of(node.application()?.metadata.labels.as_ref()))
            .or_default()
            .push(child.name.clone());
    }
    (!by_step.is_empty()).then(|| Rollout {
        set: id.name.clone(),
        steps: (1..=steps.len()).map(|step| by_step.remove(&Some(step)).unwrap_or_default()).collect(),
        unselected: by_step.remove(&None).unwrap_or_default(),
    })
}
