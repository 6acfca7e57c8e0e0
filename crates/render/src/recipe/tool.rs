//! Which tool renders a folder: the one that the source sets, or else a plugin that discovers it, or else the one
//! that its files call for.

use headway_model::application::{Source, SourceType};
use headway_model::settings::RenderSettings;
use headway_source::{EntryKind, Tree};
use serde::Serialize;
use serde_json::Value;

use crate::fault::Fault;

/// None if the source leaves it open.
pub(crate) fn chosen_tool(source: &Source, settings: &RenderSettings) -> Result<Option<SourceType>, Fault> {
    let unless_off = |tool, is_enabled| if is_enabled { tool } else { SourceType::Directory };
    // A block that sets nothing chooses no tool, except that `plugin: {}` asks for discovery.
    let blocks = [
        ("directory", says_something(&source.directory), SourceType::Directory),
        ("helm", says_something(&source.helm), unless_off(SourceType::Helm, settings.helm_enabled)),
        ("kustomize", says_something(&source.kustomize), unless_off(SourceType::Kustomize, settings.kustomize_enabled)),
        ("plugin", source.plugin.is_some(), SourceType::Plugin),
    ];
    let mut chosen = blocks.into_iter().filter(|(_, is_set, _)| *is_set);
    match (chosen.next(), chosen.next()) {
        (Some((first, ..)), Some((second, ..))) => Err(Fault::TwoTools(first, second)),
        (only, _) => Ok(only.map(|(.., tool)| tool)),
    }
}

pub(crate) fn detected_tool(folder: &Tree, settings: &RenderSettings) -> SourceType {
    let mut names = folder.entries().iter().filter(|entry| entry.kind != EntryKind::Folder).map(|entry| &*entry.name);
    let is_kustomization =
        |name: &[u8]| matches!(name, b"kustomization.yaml" | b"kustomization.yml" | b"Kustomization");
    if settings.kustomize_enabled && names.clone().any(is_kustomization) {
        SourceType::Kustomize
    } else if settings.helm_enabled && names.any(|name| name.ends_with(b"Chart.yaml")) {
        SourceType::Helm
    } else {
        SourceType::Directory
    }
}

fn says_something(block: &impl Serialize) -> bool {
    fn is_set(value: &Value) -> bool {
        match value {
            Value::Null | Value::Bool(false) => false,
            Value::String(text) => !text.is_empty(),
            Value::Array(items) => !items.is_empty(),
            Value::Object(fields) => fields.values().any(is_set),
            Value::Bool(true) | Value::Number(_) => true,
        }
    }
    serde_json::to_value(block).is_ok_and(|value| is_set(&value))
}
