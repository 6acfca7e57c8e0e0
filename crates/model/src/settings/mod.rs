//! The settings in `argocd-cm`.

mod rendering;
mod resource_filter;

use std::collections::BTreeMap;
use std::time::Duration;

pub use rendering::RenderSettings;
pub use resource_filter::ResourceFilter;
use resource_filter::Rule;

use crate::names::SETTINGS_CONFIG_MAP;
use crate::{Tracking, TrackingMethod, parse_duration, parse_go_bool};

#[derive(Clone, Debug)]
pub struct Settings {
    pub tracking: Tracking,
    /// Zero turns polling off.
    pub poll_interval: Duration,
    pub poll_jitter: Duration,
    pub in_cluster_enabled: bool,
    pub resource_filter: ResourceFilter,
    pub rendering: RenderSettings,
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
        !self.key.starts_with("timeout.") && !self.key.starts_with("webhook.")
    }
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            tracking: Tracking::default(),
            poll_interval: Duration::from_secs(120),
            poll_jitter: Duration::from_secs(60),
            in_cluster_enabled: true,
            resource_filter: ResourceFilter::default(),
            rendering: RenderSettings::default(),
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
            "resource.exclusions" => self.resource_filter.exclusions = Rule::parse_list(text)?,
            "resource.inclusions" => self.resource_filter.inclusions = Rule::parse_list(text)?,
            _ => match self.rendering.set(key, value) {
                Some(result) => result?,
                None => self.unsupported_keys.push(key.to_owned()),
            },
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
            ("ui.bannercontent", "hello"),
        ]);
        let invalid: Vec<_> =
            read.invalid.iter().map(|invalid| (invalid.key.as_str(), invalid.stops_syncs())).collect();
        assert_eq!(invalid, [("application.resourceTrackingMethod", true), ("timeout.reconciliation", false)]);
        assert_eq!(read.unsupported_keys, ["ui.bannercontent"]);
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
