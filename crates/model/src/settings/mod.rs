//! The settings in `argocd-cm`.

mod applications;
mod diffing;
mod parameters;
mod presentation;
mod projects;
mod rendering;
mod resource_filter;
mod scripts;
mod server;
mod unread_parameters;

use std::collections::BTreeMap;
use std::time::Duration;

pub use applications::ApplicationApiSettings;
pub use diffing::*;
pub use parameters::Parameters;
pub use presentation::Presentation;
pub use projects::*;
pub use rendering::RenderSettings;
pub use resource_filter::ResourceFilter;
use resource_filter::Rule;
pub use scripts::*;
pub use server::*;

use crate::application::Application;
use crate::names::SETTINGS_CONFIG_MAP;
use crate::{Tracking, TrackingMethod, parse_duration, parse_go_bool};

#[derive(Clone, Debug)]
pub struct Settings {
    /// Where Headway runs. Empty offline, where every Application counts as being there.
    pub namespace: String,
    /// The URL at which Headway reaches that cluster.
    pub own_server: Option<String>,
    pub parameters: Parameters,
    pub tracking: Tracking,
    /// Zero turns polling off.
    pub poll_interval: Duration,
    pub poll_jitter: Duration,
    pub in_cluster_enabled: bool,
    /// Whether objects of a kind that may not be listed are read one by one.
    pub respect_rbac: bool,
    pub resource_filter: ResourceFilter,
    pub rendering: RenderSettings,
    pub diffing: DiffSettings,
    pub application_api: ApplicationApiSettings,
    pub scripts: ScriptSettings,
    pub projects: ProjectSettings,
    pub server: ServerSettings,
    pub presentation: Presentation,
    pub webhook_payload_mib: usize,
    /// The keys that are set and have no effect.
    pub unsupported_keys: Vec<String>,
    /// Values that could not be read. Their defaults are in force.
    pub invalid: Vec<InvalidSetting>,
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("`{key}` in the ConfigMap {SETTINGS_CONFIG_MAP} is invalid: {cause}")]
pub struct InvalidSetting {
    pub key: String,
    pub cause: String,
}

impl InvalidSetting {
    /// Whether going on with the default could write to, or delete, what the user meant to keep out of reach.
    pub fn stops_syncs(&self) -> bool {
        !["timeout.", "webhook.", "server.", "statusbadge."].iter().any(|harmless| self.key.starts_with(harmless))
            && !ServerSettings::has_key(&self.key)
    }
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            namespace: String::new(),
            own_server: None,
            parameters: Parameters::default(),
            tracking: Tracking::default(),
            poll_interval: Duration::from_secs(120),
            poll_jitter: Duration::from_secs(60),
            in_cluster_enabled: true,
            respect_rbac: false,
            resource_filter: ResourceFilter::default(),
            rendering: RenderSettings::default(),
            diffing: DiffSettings::default(),
            application_api: ApplicationApiSettings::default(),
            scripts: ScriptSettings::default(),
            projects: ProjectSettings::default(),
            server: ServerSettings::default(),
            presentation: Presentation::default(),
            webhook_payload_mib: 50,
            unsupported_keys: Vec::new(),
            invalid: Vec::new(),
        }
    }
}

impl Settings {
    pub fn from_config_map(data: &BTreeMap<String, String>) -> Self {
        let mut settings = Self::default();
        // An empty value means the default, except that an empty list of schemes allows none.
        let is_set = |(key, value): &(&String, &String)| !value.trim().is_empty() || *key == "helm.valuesFileSchemes";
        for (key, value) in data.iter().filter(is_set) {
            if let Err(cause) = settings.set(key, value) {
                settings.invalid.push(InvalidSetting { key: key.clone(), cause });
            }
        }
        settings
    }

    /// The namespace of the settings and projects that govern this Application.
    pub fn home_of<'a>(&'a self, app: &'a Application) -> &'a str {
        if self.namespace.is_empty() { app.namespace() } else { &self.namespace }
    }

    /// The name by which tracking marks know an Application.
    pub fn instance_of(&self, app: &Application) -> String {
        self.instance(app.namespace(), app.name())
    }

    pub fn instance(&self, namespace: &str, name: &str) -> String {
        let is_at_home = self.namespace.is_empty() || namespace.is_empty() || namespace == self.namespace;
        if is_at_home { name.to_owned() } else { format!("{namespace}_{name}") }
    }

    fn set(&mut self, key: &str, text: &str) -> Result<(), String> {
        let value = text.trim();
        let duration = || parse_duration(value).ok_or_else(|| format!("{value:?} is not a duration such as 90s or 3m"));
        match key {
            "timeout.reconciliation" => self.poll_interval = duration()?,
            "timeout.reconciliation.jitter" => self.poll_jitter = duration()?,
            "application.resourceTrackingMethod" => self.tracking.method = tracking_method(value)?,
            "application.instanceLabelKey" => self.tracking.label_key = value.to_owned(),
            "installationID" => self.tracking.installation_id = value.to_owned(),
            "cluster.inClusterEnabled" => {
                self.in_cluster_enabled =
                    parse_go_bool(value).ok_or_else(|| format!("{value:?} is not true or false"))?;
            }
            "webhook.maxPayloadSizeMB" => {
                self.webhook_payload_mib = value.parse().map_err(|_| format!("{value:?} is not a whole number"))?;
            }
            "resource.respectRBAC" if matches!(value, "normal" | "strict") => self.respect_rbac = true,
            "resource.respectRBAC" => return Err(format!("{value:?} is not normal or strict")),
            "resource.exclusions" => self.resource_filter.exclusions = Rule::parse_list(text)?,
            "resource.inclusions" => self.resource_filter.inclusions = Rule::parse_list(text)?,
            _ => {
                // `resource.customizations` is read by more than one.
                let readings = [
                    self.rendering.set(key, value),
                    self.diffing.set(key, text),
                    self.application_api.set(key, value),
                    self.scripts.set(key, text),
                    self.projects.set(key, text),
                    self.server.set(key, text),
                    self.presentation.set(key, value),
                ];
                if readings.iter().all(Option::is_none) {
                    self.unsupported_keys.push(key.to_owned());
                }
                readings.into_iter().flatten().collect::<Result<(), String>>()?;
            }
        }
        Ok(())
    }
}

fn tracking_method(value: &str) -> Result<TrackingMethod, String> {
    match value {
        "annotation" => Ok(TrackingMethod::Annotation),
        "label" => Ok(TrackingMethod::Label),
        "annotation+label" => Ok(TrackingMethod::AnnotationAndLabel),
        _ => Err(format!("{value:?} is not annotation, label or annotation+label")),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::GroupKind;

    fn settings(data: &[(&str, &str)]) -> Settings {
        Settings::from_config_map(&data.iter().map(|(key, value)| (key.to_string(), value.to_string())).collect())
    }

    #[test]
    fn what_cannot_be_used_is_named() {
        let read = settings(&[
            ("timeout.reconciliation", "soon"),
            ("application.resourceTrackingMethod", "labels"),
            ("installationID", ""),
            ("ui.cssurl", "a.css"),
        ]);
        let invalid: Vec<_> =
            read.invalid.iter().map(|invalid| (invalid.key.as_str(), invalid.stops_syncs())).collect();
        assert_eq!(invalid, [("application.resourceTrackingMethod", true), ("timeout.reconciliation", false)]);
        assert_eq!(read.unsupported_keys, ["ui.cssurl"]);
        assert_eq!(read.poll_interval, Duration::from_secs(120));
    }

    #[test]
    fn exclusion_beats_inclusion_and_both_are_per_cluster() {
        let filter = settings(&[
            ("resource.exclusions", "- apiGroups: ['*.example']\n  kinds: [Noise]"),
            ("resource.inclusions", "- apiGroups: ['', '*.example']\n  clusters: ['https://edge-*']"),
        ])
        .resource_filter;
        let cases = [
            ("a.example", "Noise", "https://edge-1", true),
            ("a.example", "Widget", "https://edge-1", false),
            ("apps", "Deployment", "https://edge-1", true),
            ("apps", "Deployment", "https://core", false),
            ("", "Event", "https://core", true),
        ];
        for (group, kind, server, excluded) in cases {
            assert_eq!(filter.excludes(&GroupKind::new(group, kind), server), excluded, "{kind} on {server}");
        }
    }
}
