//! The kinds whose health Argo CD 3.5 judges without being told how. It records no object's health by default, so
//! the status cannot say.

use headway_model::GroupKind;

/// Each line has a group and some of its kinds. `*` stands for anything.
const KINDS: &str = include_str!("bundled.txt");

pub(super) fn has_health_check(kind: &GroupKind) -> bool {
    let matches =
        |pattern: &str, name: &str| pattern.strip_prefix('*').map_or(pattern == name, |end| name.ends_with(end));
    let mut groups = KINDS.lines().filter_map(|line| line.split_once(' '));
    !kind.group.is_empty()
        && groups
            .any(|(group, kinds)| matches(group, &kind.group) && kinds.split(' ').any(|it| matches(it, &kind.kind)))
}
