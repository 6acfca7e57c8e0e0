//! Health checks and actions in Lua: those of `argocd-cm`, and those of a folder in Argo CD's layout.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::Deserialize;
use serde_json::Value;

use crate::{Glob, GroupKind, parse_go_bool, yaml};

/// Scripts by `group/Kind`, by `Kind` for the core group, or by a pattern for those.
#[derive(Clone, Debug, Default)]
pub struct ScriptSettings {
    entries: BTreeMap<String, Entry>,
    /// The entries with a wildcard. The one that spells out most comes first.
    patterns: Vec<(String, Glob)>,
}

#[derive(Clone, Debug, Default)]
struct Entry {
    health: Option<Arc<str>>,
    open_libraries: bool,
    /// A mistake here is told to whoever asks for an action, and stops nothing else.
    actions: Option<Result<ActionScripts, String>>,
}

impl Entry {
    fn health_script(&self) -> Option<HealthScript> {
        Some(HealthScript { source: self.health.clone()?, open_libraries: self.open_libraries })
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct HealthScript {
    pub source: Arc<str>,
    pub open_libraries: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct ActionScripts {
    /// Says which actions an object offers.
    pub discovery: Option<Arc<str>>,
    pub by_name: BTreeMap<String, Arc<str>>,
    pub merges_built_in: bool,
}

impl ScriptSettings {
    /// Each name or pattern, with its health check and its actions.
    pub fn all(&self) -> impl Iterator<Item = (&str, Option<HealthScript>, Option<&ActionScripts>)> {
        self.entries.iter().map(|(name, entry)| {
            (name.as_str(), entry.health_script(), entry.actions.as_ref().and_then(|it| it.as_ref().ok()))
        })
    }

    pub fn health(&self, kind: &GroupKind) -> Option<HealthScript> {
        if self.entries.is_empty() {
            return None;
        }
        let name = name_of(kind);
        let patterns = self.patterns.iter().filter(|(_, glob)| glob.matches(&name)).map(|(pattern, _)| pattern);
        let mut entries = [&name].into_iter().chain(patterns).filter_map(|name| self.entries.get(name));
        entries.find_map(Entry::health_script)
    }

    /// Wildcards do not apply to actions.
    pub fn actions(&self, kind: &GroupKind) -> Result<Option<&ActionScripts>, String> {
        let name = name_of(kind);
        let actions = self.entries.get(&name).and_then(|entry| entry.actions.as_ref());
        actions.map(Result::as_ref).transpose().map_err(|cause| format!("the actions of {name} are invalid: {cause}"))
    }

    /// Takes a script of a folder by its path there, in which `_` is a wildcard. False if the path means nothing.
    pub fn add_file(&mut self, path: &str, source: &str) -> bool {
        let (name, action) = match path.split('/').collect::<Vec<_>>().as_slice() {
            [name @ .., "actions", "discovery.lua"] => (name.join("/"), Some(None)),
            [name @ .., "actions", action, "action.lua"] => (name.join("/"), Some(Some(*action))),
            [name @ .., "health.lua"] => (name.join("/"), None),
            _ => return false,
        };
        let is_kind = !name.is_empty() && name.matches('/').count() <= 1;
        let entry = is_kind.then(|| self.entry(&name.replace('_', "*"), Glob::path).ok()).flatten();
        let Some(entry) = entry else { return false };
        match action {
            None => (entry.health, entry.open_libraries) = (script(source), true),
            Some(action) => match (entry.actions.get_or_insert_with(|| Ok(ActionScripts::default())), action) {
                (Ok(actions), None) => actions.discovery = script(source),
                (Ok(actions), Some(name)) => _ = actions.by_name.insert(name.to_owned(), source.into()),
                (Err(_), _) => return false,
            },
        }
        true
    }

    /// None for a key that is not one of these settings. The legacy key sorts first, so the others override it.
    pub(super) fn set(&mut self, key: &str, text: &str) -> Option<Result<(), String>> {
        let rest = key.strip_prefix("resource.customizations")?;
        if rest.is_empty() {
            return Some(self.set_legacy(text));
        }
        let (setting, subject) = rest.strip_prefix('.')?.split_once('.')?;
        let field = match setting {
            "health" => "health.lua",
            "useOpenLibs" => "health.lua.useOpenLibs",
            "actions" => "actions",
            _ => return None,
        };
        let name = match subject.split('_').collect::<Vec<_>>().as_slice() {
            ["all"] => "*/*".to_owned(),
            [kind] | ["", kind] if !kind.is_empty() => (*kind).to_owned(),
            [group, kind] if !kind.is_empty() => format!("{group}/{kind}"),
            _ => return Some(Err("the key must end in <group>_<Kind>, or in <Kind> for the core group".to_owned())),
        };
        Some(self.set_field(&name, field, &text.into()))
    }

    fn set_legacy(&mut self, text: &str) -> Result<(), String> {
        let written: Option<BTreeMap<String, Option<BTreeMap<String, Value>>>> =
            yaml::from_str(text).map_err(|error| error.to_string())?;
        let mut outcome = Ok(());
        for (name, fields) in written.into_iter().flatten() {
            for (field, value) in fields.iter().flatten().filter(|(_, value)| !value.is_null()) {
                let set = self.set_field(&name, field, value);
                outcome = outcome.and(set.map_err(|cause| format!("{name}: {field}: {cause}")));
            }
        }
        outcome
    }

    fn set_field(&mut self, name: &str, field: &str, value: &Value) -> Result<(), String> {
        match field {
            "health.lua" => self.entry(name, Glob::new)?.health = script(value.as_str().ok_or("it is not text")?),
            "health.lua.useOpenLibs" => {
                let is_on = value.as_bool().or_else(|| parse_go_bool(value.as_str()?.trim()));
                self.entry(name, Glob::new)?.open_libraries = is_on.ok_or(format!("{value} is not true or false"))?;
            }
            "actions" => self.entry(name, Glob::new)?.actions = read_actions(value).transpose(),
            _ => {}
        }
        Ok(())
    }

    fn entry<E: ToString>(&mut self, name: &str, glob: impl Fn(&str) -> Result<Glob, E>) -> Result<&mut Entry, String> {
        const WILDCARDS: [char; 4] = ['*', '?', '[', '{'];
        if name.contains(WILDCARDS) && !self.entries.contains_key(name) {
            self.patterns.push((name.to_owned(), glob(name).map_err(|error| error.to_string())?));
            self.patterns.sort_by_key(|(name, _)| (std::cmp::Reverse(name.replace(WILDCARDS, "").len()), name.clone()));
        }
        Ok(self.entries.entry(name.to_owned()).or_default())
    }
}

fn name_of(kind: &GroupKind) -> String {
    if kind.group.is_empty() { kind.kind.clone() } else { format!("{}/{}", kind.group, kind.kind) }
}

fn script(source: &str) -> Option<Arc<str>> {
    (!source.trim().is_empty()).then(|| source.into())
}

fn read_actions(value: &Value) -> Result<Option<ActionScripts>, String> {
    #[derive(Deserialize)]
    #[serde(rename_all = "camelCase")]
    struct Written {
        #[serde(rename = "discovery.lua")]
        discovery: Option<String>,
        definitions: Option<Vec<Definition>>,
        merge_builtin_actions: Option<bool>,
    }
    #[derive(Deserialize)]
    struct Definition {
        name: String,
        #[serde(rename = "action.lua")]
        source: String,
    }
    let written: Option<Written> = match value {
        Value::String(text) => yaml::from_str(text).map_err(|error| error.to_string())?,
        mapping => Deserialize::deserialize(mapping).map_err(|error| error.to_string())?,
    };
    Ok(written.map(|written| ActionScripts {
        discovery: written.discovery.as_deref().and_then(script),
        // Of two with one name, the first counts.
        by_name: written.definitions.into_iter().flatten().rev().map(|it| (it.name, it.source.into())).collect(),
        merges_built_in: written.merge_builtin_actions.unwrap_or_default(),
    }))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::settings::Settings;

    fn settings(data: &[(&str, &str)]) -> Settings {
        let key = |rest| format!("resource.customizations{rest}");
        Settings::from_config_map(&data.iter().map(|(rest, value)| (key(rest), value.to_string())).collect())
    }

    fn health(scripts: &ScriptSettings, group: &str, kind: &str) -> String {
        let script = scripts.health(&GroupKind::new(group, kind));
        script.map(|it| format!("{}{}", it.source, if it.open_libraries { "+" } else { "" })).unwrap_or_default()
    }

    #[test]
    fn the_most_specific_health_script_counts() {
        let legacy = "a.example/Widget: {health.lua: old, health.lua.useOpenLibs: true}
'*.example/*': {health.lua: wide}
'b.example/*': {health.lua: narrow}
b.example/Gadget: {actions: ''}
c.example/Gadget:";
        let read = settings(&[
            ("", legacy),
            (".health.a.example_Widget", "new"),
            (".health.Pod", "core"),
            (".health.all", "all"),
        ]);
        assert!(read.invalid.is_empty() && read.unsupported_keys.is_empty());
        let cases = [
            ("a.example", "Widget", "new+"),
            ("b.example", "Gadget", "narrow"),
            ("c.example", "Gadget", "wide"),
            ("apps", "Deployment", "all"),
            ("", "Pod", "core"),
            ("", "Service", ""),
        ];
        for (group, kind, expected) in cases {
            assert_eq!(health(&read.scripts, group, kind), expected, "{group}/{kind}");
        }
    }

    #[test]
    fn mistakes_are_named() {
        let read = settings(&[(".health.a_b_C", "x"), (".useOpenLibs.Pod", "yes"), (".actions.Pod", "definitions: 3")]);
        let keys: Vec<_> = read.invalid.iter().map(|invalid| invalid.key.as_str()).collect();
        assert_eq!(keys, ["resource.customizations.health.a_b_C", "resource.customizations.useOpenLibs.Pod"]);
        assert!(read.scripts.actions(&GroupKind::new("", "Pod")).unwrap_err().contains("the actions of Pod"));
    }

    #[test]
    fn a_folder_has_wildcards_and_open_libraries() {
        let mut scripts = ScriptSettings::default();
        let files = [
            ("_.example/_/health.lua", true),
            ("a.example/Widget/health.lua", true),
            ("Pod/actions/discovery.lua", true),
            ("Pod/actions/evict/action.lua", true),
            ("health.lua", false),
            ("all/a.example/Widget/health.lua", false),
        ];
        files.into_iter().for_each(|(path, is_script)| assert_eq!(scripts.add_file(path, path), is_script, "{path}"));
        assert_eq!(health(&scripts, "a.example", "Widget"), "a.example/Widget/health.lua+");
        assert_eq!(health(&scripts, "x.y.example", "Widget"), "_.example/_/health.lua+");
        let actions = scripts.actions(&GroupKind::new("", "Pod")).unwrap().unwrap();
        assert!(actions.discovery.is_some() && actions.by_name.contains_key("evict"));
    }
}
