//! The settings that decide how sources are rendered.

use std::collections::BTreeMap;

use crate::parse_go_bool;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct RenderSettings {
    /// A tool that is turned off leaves its folders to be read as plain manifests.
    pub helm_enabled: bool,
    pub kustomize_enabled: bool,
    pub jsonnet_enabled: bool,
    /// The URL schemes that `valueFiles` may use.
    pub values_file_schemes: Vec<String>,
    /// By `kustomize.version`. The empty version is the default.
    pub kustomize_build_options: BTreeMap<String, String>,
    /// The program for each `kustomize.version`.
    pub kustomize_paths: BTreeMap<String, String>,
}

impl Default for RenderSettings {
    fn default() -> Self {
        Self {
            helm_enabled: true,
            kustomize_enabled: true,
            jsonnet_enabled: true,
            values_file_schemes: vec!["https".to_owned(), "http".to_owned()],
            kustomize_build_options: BTreeMap::new(),
            kustomize_paths: BTreeMap::new(),
        }
    }
}

impl RenderSettings {
    /// None if the key is not one of these settings.
    pub(super) fn set(&mut self, key: &str, value: &str) -> Option<Result<(), String>> {
        let switch = |flag: &mut bool| {
            Some(parse_go_bool(value).map(|on| *flag = on).ok_or_else(|| format!("{value:?} is not true or false")))
        };
        let (map, version) = match key {
            "helm.enable" => return switch(&mut self.helm_enabled),
            "kustomize.enable" => return switch(&mut self.kustomize_enabled),
            "jsonnet.enable" => return switch(&mut self.jsonnet_enabled),
            "helm.valuesFileSchemes" => {
                let schemes = value.split(',').map(str::trim).filter(|scheme| !scheme.is_empty());
                self.values_file_schemes = schemes.map(str::to_owned).collect();
                return Some(Ok(()));
            }
            "kustomize.buildOptions" => (&mut self.kustomize_build_options, ""),
            _ => match key.strip_prefix("kustomize.")?.split_once('.')? {
                ("buildOptions", version) => (&mut self.kustomize_build_options, version),
                ("path" | "version", version) => (&mut self.kustomize_paths, version),
                _ => return None,
            },
        };
        map.insert(version.to_owned(), value.to_owned());
        Some(Ok(()))
    }
}
