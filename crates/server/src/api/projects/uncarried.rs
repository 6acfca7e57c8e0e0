//! What protobuf cannot say of a project's namespaced kinds: that a list is empty and not absent, and an entry's `name`.
//! A gRPC client sends back what it has read, so without this any change would let the project permit more.

use headway_model::project::{KindPattern, ProjectSpec};

/// `sent`, with those parts as they are stored.
pub(super) fn restored(sent: &ProjectSpec, stored: &ProjectSpec) -> ProjectSpec {
    ProjectSpec {
        namespace_resource_whitelist: list(
            sent.namespace_resource_whitelist.as_deref(),
            stored.namespace_resource_whitelist.as_deref(),
        ),
        namespace_resource_blacklist: list(
            sent.namespace_resource_blacklist.as_deref(),
            stored.namespace_resource_blacklist.as_deref(),
        ),
        ..sent.clone()
    }
}

/// Whether both permit the same kinds, though a client has left out what is empty and means nothing.
pub(super) fn has_same_kinds(one: &ProjectSpec, other: &ProjectSpec) -> bool {
    let meaning = |spec: &ProjectSpec| {
        let lists = [
            &spec.cluster_resource_whitelist,
            &spec.cluster_resource_blacklist,
            &spec.namespace_resource_whitelist,
            &spec.namespace_resource_blacklist,
        ];
        let entry = |pattern: &KindPattern| (kind_of(pattern).map(str::to_owned), pattern.name.clone());
        let entries = lists.map(|list| list.iter().flatten().map(entry).collect::<Vec<_>>());
        (entries, spec.namespace_resource_whitelist.is_some())
    };
    meaning(one) == meaning(other)
}

fn kind_of(pattern: &KindPattern) -> [&str; 2] {
    [&pattern.group, &pattern.kind].map(|text| text.as_deref().unwrap_or_default())
}

fn list(sent: Option<&[KindPattern]>, stored: Option<&[KindPattern]>) -> Option<Vec<KindPattern>> {
    let Some(sent) = sent else { return stored.filter(|stored| stored.is_empty()).map(<[_]>::to_vec) };
    let mut unclaimed: Vec<_> = stored.unwrap_or_default().iter().map(Some).collect();
    let restore = |entry: &KindPattern| {
        let same = unclaimed.iter_mut().find_map(|it| it.take_if(|it| kind_of(it) == kind_of(entry)));
        same.unwrap_or(entry).clone()
    };
    Some(sent.iter().map(restore).collect())
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    #[test]
    fn only_an_empty_whitelist_of_namespaced_kinds_differs_from_none() {
        let spec = |spec: Value| serde_json::from_value::<ProjectSpec>(spec).unwrap();
        let is_like_none = |it: Value| has_same_kinds(&spec(it), &ProjectSpec::default());
        assert!(is_like_none(json!({"clusterResourceWhitelist": [], "namespaceResourceBlacklist": []})));
        assert!(!is_like_none(json!({"namespaceResourceWhitelist": []})));
        assert!(!is_like_none(json!({"clusterResourceWhitelist": [{"group": "", "kind": "Namespace"}]})));
    }

    #[test]
    fn only_what_the_client_could_see_changes() {
        let spec = |list: &Value| json!({"namespaceResourceWhitelist": list, "namespaceResourceBlacklist": list});
        let spec = |list: &Value| serde_json::from_value::<ProjectSpec>(spec(list)).unwrap();
        let (pod, secret) = (json!({"group": "", "kind": "Pod"}), json!({"group": "", "kind": "Secret"}));
        let (a, b) = (json!({"kind": "Secret", "name": "a"}), json!({"kind": "Secret", "name": "b"}));
        for (stored, sent, expected) in [
            (json!([]), Value::Null, json!([])),
            (json!([]), json!([pod]), json!([pod])),
            (Value::Null, Value::Null, Value::Null),
            (json!([pod]), Value::Null, Value::Null),
            (json!([a, pod, b]), json!([secret, pod, secret]), json!([a, pod, b])),
            (json!([a]), json!([pod, secret]), json!([pod, a])),
            (json!([a, pod]), json!([pod]), json!([pod])),
        ] {
            assert_eq!(restored(&spec(&sent), &spec(&stored)), spec(&expected), "{stored} {sent}");
        }
    }
}
