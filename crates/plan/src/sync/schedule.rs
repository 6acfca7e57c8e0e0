//! The order in which a sync takes its objects.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use headway_model::GroupKind;
use headway_model::application::SyncOperation;

use crate::comparison::{Comparison, Resource};
use crate::options::SyncOptions;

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

/// The objects by wave. Within one, those to prune come first, and the others by kind and name.
pub(crate) fn waves<'a>(
    selected: &[&'a Resource],
    prune_waves: &[i32],
    options: SyncOptions,
) -> Vec<Vec<&'a Resource>> {
    let declared = || selected.iter().filter(|resource| resource.target.is_some());
    let last_wave =
        selected.iter().map(|resource| resource.wave()).chain(prune_waves.iter().copied()).max().unwrap_or(0);
    let mut first_use_of_namespace: HashMap<&str, i32> = HashMap::new();
    let mut first_use_of_kind: HashMap<&GroupKind, i32> = HashMap::new();
    for resource in declared() {
        let lower = |first: &mut i32| *first = resource.wave().min(*first);
        lower(first_use_of_namespace.entry(&resource.key.namespace).or_insert(i32::MAX));
        lower(first_use_of_kind.entry(&resource.key.kind).or_insert(i32::MAX));
    }
    let last_child = selected.iter().filter(|resource| resource.is_child()).map(|child| child.wave()).max();
    let wave_of = |resource: &Resource| {
        let own = resource.wave();
        let Some(target) = &resource.target else {
            if resource.facts().is_some_and(|facts| options.for_object(&facts.directives.options).prune_last) {
                return last_wave.saturating_add(1).max(1);
            }
            // What came last goes first.
            let mirrored = prune_waves.iter().zip(prune_waves.iter().rev()).find(|(wave, _)| **wave == own);
            let wave = mirrored.map_or(own, |(_, mirrored)| *mirrored);
            return last_child
                .filter(|_| may_move_to_a_child(resource))
                .map_or(wave, |last_child| wave.max(last_child));
        };
        let first_use = match &target.defines {
            Some(definition) => first_use_of_kind.get(&definition.kind),
            None if resource.key.kind.is_namespace() => first_use_of_namespace.get(resource.key.name.as_str()),
            None => None,
        };
        first_use.map_or(own, |first_use| own.min(*first_use))
    };
    let mut waves: BTreeMap<i32, Vec<&Resource>> = BTreeMap::new();
    selected.iter().for_each(|resource| waves.entry(wave_of(resource)).or_default().push(resource));
    for wave in waves.values_mut() {
        wave.sort_by_key(|resource| (resource.target.is_some(), kind_rank(&resource.key.kind)));
    }
    waves.into_values().collect()
}
