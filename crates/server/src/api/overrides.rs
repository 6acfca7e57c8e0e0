//! `resourceOverrides` of the settings, by which a client computes the same diff and health as the server.

use std::collections::BTreeMap;

use headway_model::settings::{ActionScripts, DiffCustomization, Settings};
use headway_model::{GroupKind, yaml};
use serde_json::{Value, json};

use super::without_empty;

/// In the form that Argo CD sends, which is that of `resource.customizations` and not that of its swagger document.
pub(super) fn of(settings: &Settings) -> BTreeMap<String, Value> {
    let mut diffing: BTreeMap<_, _> = settings.diffing.customizations().map(|(name, it)| (name, it.clone())).collect();
    let with_ignored_status = [
        ("*/*", GroupKind::new("apps", "Deployment")),
        (
            "apiextensions.k8s.io/CustomResourceDefinition",
            GroupKind::new("apiextensions.k8s.io", "CustomResourceDefinition"),
        ),
    ];
    if let Some((name, _)) = with_ignored_status.iter().find(|(_, kind)| !settings.diffing.compares_status(kind)) {
        diffing.entry(*name).or_default().ignored.json_pointers.get_or_insert_default().push("/status".to_owned());
    }
    let described = |(name, DiffCustomization { ignored, known_types }): (&str, _)| {
        let ignored = yaml::to_string(&json!(ignored));
        (name.to_owned(), json!({"ignoreDifferences": ignored, "knownTypeFields": known_types}))
    };
    let mut all: BTreeMap<_, _> = diffing.into_iter().map(described).collect();
    for (name, health, actions) in settings.scripts.all() {
        let entry = all.entry(name.to_owned()).or_default();
        entry["health.lua"] = json!(health.as_ref().map(|script| &*script.source));
        entry["health.lua.useOpenLibs"] = json!(health.map(|script| script.open_libraries));
        entry["actions"] = json!(actions.map(as_written));
    }
    all.into_iter().map(|(name, entry)| (name, without_empty(entry))).collect()
}

fn as_written(actions: &ActionScripts) -> String {
    let definitions = actions.by_name.iter().map(|(name, source)| json!({"name": name, "action.lua": &**source}));
    yaml::to_string(&without_empty(json!({
        "discovery.lua": actions.discovery.as_deref(),
        "definitions": definitions.collect::<Vec<_>>(),
        "mergeBuiltinActions": actions.merges_built_in,
    })))
}
