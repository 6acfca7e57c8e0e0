//! The objects in a destination namespace that no Application manages.

use std::collections::{BTreeSet, HashSet};

use headway_model::application::{Application, ConditionType, ResourceStatus};
use headway_model::project::{KindPattern, OrphanedResources};
use headway_model::{Glob, GroupKind, ObjectKey, ObjectMeta};

use crate::notice::{Notice, name_some};
use crate::policy::Placement;

/// The project's rules, if they ask for a warning and there is a namespace to look at.
pub fn rules<'a>(app: &Application, placement: &'a Placement) -> Option<&'a OrphanedResources> {
    let namespace = app.spec.destination.namespace();
    let rules = placement.policy.project.spec.orphaned_resources.as_ref()?;
    (rules.warn == Some(true) && !namespace.is_empty() && placement.cluster.scope.includes(namespace)).then_some(rules)
}

/// Whether the object stands on its own. Some belong to another without a reference that says so.
pub fn is_top_level(kind: &GroupKind, metadata: &ObjectMeta) -> bool {
    let is_annotated = |key: &str| metadata.annotations.as_ref().is_some_and(|all| all.contains_key(key));
    let belongs_to_another = kind.is("", "Endpoints")
        || (kind.is_secret() && is_annotated("kubernetes.io/service-account.uid"))
        || (kind.is("operators.coreos.com", "ClusterServiceVersion") && is_annotated("olm.operatorGroup"));
    !belongs_to_another && metadata.owner_references.as_ref().is_none_or(Vec::is_empty)
}

/// Whether it is named `<template>-<one of these StatefulSets>-<ordinal>`.
pub fn is_claim_of_any(key: &ObjectKey, stateful_sets: &BTreeSet<String>) -> bool {
    let Some((stem, ordinal)) = key.name.rsplit_once('-') else { return false };
    let is_named_after = |set: &String| stem.strip_suffix(set.as_str()).is_some_and(|rest| rest.ends_with('-'));
    key.kind.is("", "PersistentVolumeClaim")
        && ordinal.parse::<u32>().is_ok()
        && stateful_sets.iter().any(is_named_after)
}

/// Of the top-level objects that no Application has marked, those that the project wants to hear of.
pub fn reportable(app: &Application, placement: &Placement, mut strays: Vec<ObjectKey>) -> Vec<ObjectKey> {
    strays.retain(|key| !is_made_by_kubernetes(key) && placement.check_object(key).is_ok());
    if let Some(rules) = placement.policy.project.spec.orphaned_resources.as_ref().filter(|_| !strays.is_empty()) {
        let declared: HashSet<_> = app.inventory().iter().map(ResourceStatus::key).collect();
        let ignored: Vec<_> = rules.ignore.iter().flatten().filter_map(compile).collect();
        strays.retain(|key| !declared.contains(key) && !ignored.iter().any(|globs| matches(globs, key)));
    }
    strays
}

/// Until the orphans are known the warning stays as it is, so a restart costs no write.
pub fn warning(app: &Application, orphans: Option<Vec<ObjectKey>>) -> Option<Notice> {
    let Some(mut orphans) = orphans else {
        let mut conditions = app.status.iter().flat_map(|status| &status.conditions);
        let standing = conditions.find(|condition| condition.r#type == ConditionType::OrphanedResourceWarning)?;
        return Some(Notice::new(ConditionType::OrphanedResourceWarning, &standing.message));
    };
    orphans.sort();
    let message = format!(
        "Application has {} orphaned resources: {}. Declare them, delete them, or list them in the project's \
         `orphanedResources.ignore`",
        orphans.len(),
        name_some(&orphans)
    );
    (!orphans.is_empty()).then(|| Notice::new(ConditionType::OrphanedResourceWarning, message))
}

/// How many the Application's [`warning`] tells of. Argo CD's begins with the same words.
pub fn count(app: &Application) -> usize {
    let mut conditions = app.status.iter().flat_map(|status| &status.conditions);
    let warning = conditions.find(|condition| condition.r#type == ConditionType::OrphanedResourceWarning);
    warning.and_then(|it| it.message.split(' ').find_map(|word| word.parse().ok())).unwrap_or(0)
}

fn is_made_by_kubernetes(key: &ObjectKey) -> bool {
    key.kind.group.is_empty()
        && matches!(
            (key.kind.kind.as_str(), key.namespace.as_str(), key.name.as_str()),
            ("Service", "default", "kubernetes")
                | ("ServiceAccount", _, "default")
                | ("ConfigMap", _, "kube-root-ca.crt")
        )
}

/// An empty kind or name matches all, but an empty group is the core group. A malformed rule ignores nothing.
fn compile(rule: &KindPattern) -> Option<[Glob; 3]> {
    let glob = |text: &Option<String>, if_empty: &str| {
        Glob::new(text.as_deref().filter(|text| !text.is_empty()).unwrap_or(if_empty)).ok()
    };
    Some([glob(&rule.group, "")?, glob(&rule.kind, "*")?, glob(&rule.name, "*")?])
}

fn matches([group, kind, name]: &[Glob; 3], key: &ObjectKey) -> bool {
    group.matches(&key.kind.group) && kind.matches(&key.kind.kind) && name.matches(&key.name)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn key(group: &str, kind: &str, name: &str) -> ObjectKey {
        ObjectKey::new(GroupKind::new(group, kind), "shop", name)
    }

    #[test]
    fn a_rule_without_a_group_is_for_the_core_group() {
        let rule = compile(&KindPattern { name: Some("*.example".to_owned()), ..KindPattern::default() }).unwrap();
        let keys = [key("", "Secret", "a.example"), key("apps", "Deployment", "a.example"), key("", "Secret", "a")];
        assert_eq!(keys.map(|key| matches(&rule, &key)), [true, false, false]);
    }

    #[test]
    fn a_stateful_sets_claims_are_known_by_their_names() {
        let sets = ["main-db".to_owned()].into();
        let is_claim = |name| is_claim_of_any(&key("", "PersistentVolumeClaim", name), &sets);
        let names = ["data-main-db-12", "main-db-0", "data-domain-db-0", "data-main-db-old"];
        assert_eq!(names.map(is_claim), [true, false, false, false]);
    }
}
