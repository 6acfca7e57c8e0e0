//! The order in which a sync takes its objects.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::Arc;

use headway_model::GroupKind;
use headway_model::application::SyncOperation;
use headway_model::names::GROUP;

use crate::comparison::{Comparison, Resource};
use crate::hook::{HookPhase, Occasion, Run};
use crate::options::SyncOptions;
use crate::target::Target;

/// What others tend to need comes first.
#[rustfmt::skip]
const KIND_ORDER: [&str; 30] = [
    "Namespace", "NetworkPolicy", "ResourceQuota", "LimitRange", "PodSecurityPolicy", "PodDisruptionBudget",
    "ServiceAccount", "Secret", "ConfigMap", "StorageClass", "PersistentVolume", "PersistentVolumeClaim",
    "CustomResourceDefinition", "ClusterRole", "ClusterRoleBinding", "Role", "RoleBinding", "Service", "DaemonSet",
    "Pod", "ReplicationController", "ReplicaSet", "Deployment", "HorizontalPodAutoscaler", "StatefulSet", "Job",
    "CronJob", "IngressClass", "Ingress", "APIService",
];

pub(crate) fn kind_rank(kind: &GroupKind) -> usize {
    let listed = KIND_ORDER.iter().position(|listed| *listed == kind.kind);
    // An Application that comes before its project is invalid for a moment.
    listed.unwrap_or(KIND_ORDER.len() + usize::from(kind.is_application()))
}

/// The objects that this sync applies or prunes.
pub(crate) fn selected<'a>(comparison: &'a Comparison, sync: &SyncOperation) -> Vec<&'a Resource> {
    let mut by_name: HashMap<&str, Vec<_>> = HashMap::new();
    sync.selection().iter().for_each(|selection| by_name.entry(&selection.name).or_default().push(selection));
    let is_selected = |Resource { key, .. }: &Resource| {
        by_name.is_empty()
            || by_name.get(key.name.as_str()).into_iter().flatten().any(|selection| selection.selects(key))
    };
    comparison.resources.iter().filter(|resource| !resource.is_hook() && is_selected(resource)).collect()
}

const PHASES: [HookPhase; 4] = [HookPhase::PreSync, HookPhase::Sync, HookPhase::PostSync, HookPhase::SyncFail];

/// A sync of some objects, or by the strategy `apply`, runs no hooks.
fn phases(sync: &SyncOperation) -> &'static [HookPhase] {
    let only_applies = sync.sync_strategy.as_ref().is_some_and(|strategy| strategy.apply.is_some());
    if only_applies || !sync.selection().is_empty() { &[] } else { &PHASES }
}

/// The hooks that this sync may run, each with what has its name now.
pub(crate) fn hooks<'a>(
    comparison: &'a Comparison,
    sync: &SyncOperation,
) -> impl Iterator<Item = (&'a Arc<Target>, &'a Resource)> + use<'a> {
    let phases = phases(sync);
    comparison.declared_hooks().filter(|(hook, _)| phases.iter().any(|it| hook.directives.hook.rules().runs_in(*it)))
}

pub(crate) fn runs<'a>(comparison: &'a Comparison, sync: &SyncOperation, occasion: Occasion<'a>) -> Vec<Run<'a>> {
    phases(sync).iter().flat_map(|phase| occasion.runs(*phase, comparison)).collect()
}

/// The distinct waves of the objects to prune, in rising order.
pub(crate) fn prune_waves(selected: &[&Resource]) -> Vec<i32> {
    let waves: BTreeSet<i32> =
        selected.iter().filter(|resource| resource.is_leftover()).map(|resource| resource.wave()).collect();
    waves.into_iter().collect()
}

/// Such a leftover is pruned only after the child Applications are applied, and have said what they declare.
pub(crate) fn may_move_to_a_child(resource: &Resource) -> bool {
    resource.is_leftover() && !resource.key.kind.is_application()
}

/// What a sync does side by side.
#[derive(Default)]
pub(crate) struct Wave<'a> {
    /// Those to prune come first, and the others by kind and name.
    pub objects: Vec<&'a Resource>,
    pub hooks: Vec<Run<'a>>,
}

#[derive(Default)]
pub(crate) struct Schedule<'a> {
    pub waves: Vec<Wave<'a>>,
    /// The SyncFail hooks.
    pub on_failure: Vec<Wave<'a>>,
}

type Place = (HookPhase, i32);

/// Where each Namespace and kind is first needed.
#[derive(Default)]
struct FirstUses<'a> {
    namespaces: HashMap<&'a str, Place>,
    kinds: HashMap<&'a GroupKind, Place>,
}

impl<'a> FirstUses<'a> {
    fn note(&mut self, target: &'a Target, place: Place) {
        let lower = |first: &mut Place| *first = place.min(*first);
        lower(self.namespaces.entry(&target.key.namespace).or_insert(place));
        lower(self.kinds.entry(&target.key.kind).or_insert(place));
    }

    /// A Namespace or CRD moves forward to its first user.
    fn place_of(&self, target: &Target) -> Place {
        let first_use = match &target.defines {
            Some(definition) => self.kinds.get(&definition.kind),
            None if target.key.kind.is_namespace() => self.namespaces.get(target.key.name.as_str()),
            None => None,
        };
        let own = (HookPhase::Sync, target.directives.wave);
        first_use.map_or(own, |first_use| own.min(*first_use))
    }
}

impl<'a> Schedule<'a> {
    pub fn new(selected: &[&'a Resource], hooks: Vec<Run<'a>>, prune_waves: &[i32], options: SyncOptions) -> Self {
        let hook_waves = hooks.iter().filter(|run| run.phase == HookPhase::Sync).map(Run::wave);
        let object_waves = selected.iter().map(|resource| resource.wave()).chain(prune_waves.iter().copied());
        let last_wave = object_waves.chain(hook_waves).max().unwrap_or(0);
        let last_child = selected.iter().filter(|resource| resource.is_child()).map(|child| child.wave()).max();
        let mut first_uses = FirstUses::default();
        for target in selected.iter().filter_map(|resource| resource.target.as_deref()) {
            first_uses.note(target, (HookPhase::Sync, target.directives.wave));
        }
        hooks.iter().for_each(|run| first_uses.note(run.target, (run.phase, run.wave())));
        let own_prune_wave = |resource: &Resource| {
            if resource.facts().is_some_and(|facts| options.for_object(&facts.directives.options).prune_last) {
                return last_wave.saturating_add(1).max(1);
            }
            // What came last goes first.
            let own = resource.wave();
            let mirrored = prune_waves.iter().zip(prune_waves.iter().rev()).find(|(wave, _)| **wave == own);
            let wave = mirrored.map_or(own, |(_, mirrored)| *mirrored);
            last_child.filter(|_| may_move_to_a_child(resource)).map_or(wave, |last_child| wave.max(last_child))
        };
        let leaving = selected.iter().filter(|resource| resource.is_leftover() && resource.key.kind.is_application());
        let last_to_leave = leaving.map(|child| own_prune_wave(child)).max();
        // An Application cannot delete its objects without its project.
        let prune_wave = |resource: &Resource| {
            let not_before = last_to_leave.filter(|_| resource.key.kind.is(GROUP, "AppProject"));
            own_prune_wave(resource).max(not_before.unwrap_or(i32::MIN))
        };
        let mut waves: BTreeMap<Place, Wave<'a>> = BTreeMap::new();
        for resource in selected {
            let place = match &resource.target {
                Some(target) => first_uses.place_of(target),
                None => (HookPhase::Sync, prune_wave(resource)),
            };
            waves.entry(place).or_default().objects.push(resource);
        }
        hooks.into_iter().for_each(|run| waves.entry((run.phase, run.wave())).or_default().hooks.push(run));
        for wave in waves.values_mut() {
            wave.objects.sort_by_key(|resource| (resource.target.is_some(), kind_rank(&resource.key.kind)));
        }
        let on_failure = waves.split_off(&(HookPhase::SyncFail, i32::MIN));
        Self { waves: waves.into_values().collect(), on_failure: on_failure.into_values().collect() }
    }

    pub fn hooks(&self) -> impl Iterator<Item = &Run<'a>> {
        self.waves.iter().chain(&self.on_failure).flat_map(|wave| &wave.hooks)
    }
}
