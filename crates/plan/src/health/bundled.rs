//! The kinds whose health Argo CD 3.5 judges without being told how. It records no object's health by default, so
//! the status cannot say.

use std::collections::BTreeSet;

use headway_model::GroupKind;
use headway_model::application::ConditionType;

use crate::comparison::Resource;
use crate::notice::{Notice, name_some};

/// Each line has a group and some of its kinds. `*` stands for anything.
const KINDS: &str = include_str!("bundled.txt");

pub(crate) fn has_health_check(kind: &GroupKind) -> bool {
    let matches =
        |pattern: &str, name: &str| pattern.strip_prefix('*').map_or(pattern == name, |end| name.ends_with(end));
    let mut groups = KINDS.lines().filter_map(|line| line.split_once(' '));
    !kind.group.is_empty()
        && groups
            .any(|(group, kinds)| matches(group, &kind.group) && kinds.split(' ').any(|it| matches(it, &kind.kind)))
}

/// It exists and would count towards its Application's health, but nothing judges it.
pub(crate) fn is_unjudged(resource: &Resource) -> bool {
    resource.facts().is_some_and(|facts| facts.health.is_none() && !facts.directives.ignore_health)
}

/// Names the kinds that Argo CD would wait for and Headway does not.
pub(crate) fn warning(resources: &[Resource]) -> Option<Notice> {
    let mut kinds: BTreeSet<_> = resources.iter().filter(|it| is_unjudged(it)).map(|it| &it.key.kind).collect();
    kinds.retain(|kind| has_health_check(kind));
    (!kinds.is_empty()).then(|| {
        let message = format!(
            "Headway lacks Argo CD's health check for {}, so nothing waits for such objects; add a script to \
             argocd-cm, or give `headway serve` a folder of scripts with --resource-customizations",
            name_some(kinds)
        );
        Notice::new(ConditionType::UnsupportedSettingWarning, message)
    })
}

#[test]
fn a_check_may_cover_whole_groups() {
    let has = |group, kind| has_health_check(&GroupKind::new(group, kind));
    assert!(has("kafka.strimzi.io", "Kafka") && has("s3.aws.upbound.io", "Bucket"));
    assert!(!has("kafka.strimzi.io", "Widget") && !has("", "ConfigMap"));
}
