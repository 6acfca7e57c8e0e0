//! The settings in `argocd-cmd-params-cm`, which Argo CD's programs take as flags.

use std::collections::BTreeMap;
use std::time::Duration;

use super::unread_parameters::is_meaningless;
use crate::parse_go_bool;

/// The keys that something reads, but for those of the lists below.
const SUPPORTED: &[&str] = &[
    "application.namespaces",
    "applicationsetcontroller.allowed.scm.providers",
    "applicationsetcontroller.debug",
    "applicationsetcontroller.dryrun",
    "applicationsetcontroller.enable.new.git.file.globbing",
    "applicationsetcontroller.enable.policy.override",
    "applicationsetcontroller.enable.scm.providers",
    "applicationsetcontroller.enable.tokenref.strict.mode",
    "applicationsetcontroller.global.preserved.annotations",
    "applicationsetcontroller.global.preserved.labels",
    "applicationsetcontroller.metrics.labels",
    "applicationsetcontroller.namespaces",
    "applicationsetcontroller.policy",
    "applicationsetcontroller.requeue.after",
    "applicationsetcontroller.scm.root.ca.path",
    "applicationsetcontroller.status.max.resources.count",
    "controller.diff.server.side",
    "controller.metrics.application.conditions",
    "controller.metrics.application.labels",
    "controller.metrics.cluster.labels",
    "controller.sync.timeout.seconds",
    "reposerver.include.hidden.directories",
    "server.api.content.types",
    "server.basehref",
    "server.content.security.policy",
    "server.dex.server",
    "server.dex.server.plaintext",
    "server.dex.server.strict.tls",
    "server.disable.auth",
    "server.enable.gzip",
    "server.insecure",
    "server.rootpath",
    "server.sync.replace.allowed",
    "server.tls.ciphers",
    "server.tls.maxversion",
    "server.tls.minversion",
    "server.x.frame.options",
];

/// Those that are read as whole numbers.
const NUMBERS: &[&str] = &[
    "controller.repo.server.timeout.seconds",
    "controller.self.heal.backoff.cap.seconds",
    "controller.self.heal.backoff.factor",
    "controller.self.heal.backoff.timeout.seconds",
    "controller.self.heal.timeout.seconds",
    "controller.sync.wave.delay.seconds",
    "reposerver.parallelism.limit",
];
const MANIFESTS_SIZE: &str = "reposerver.max.combined.directory.manifests.size";
/// Those of Argo CD's whose work we do. Their names begin most keys.
pub(super) const COMPONENTS: [&str; 5] =
    ["controller", "server", "reposerver", "applicationsetcontroller", "notificationscontroller"];
/// From the finest.
const LOG_LEVELS: [&str; 4] = ["debug", "info", "warn", "error"];

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Parameters(BTreeMap<String, String>);

impl Parameters {
    pub fn new(data: BTreeMap<String, String>) -> Self {
        Self(data)
    }

    /// The keys that are set and ask for something that Headway lacks.
    pub fn unsupported_keys(&self) -> Vec<&str> {
        self.unread().filter(|(key, value)| !is_meaningless(key, value)).map(|(key, _)| key).collect()
    }

    /// The keys that are set and are about something that Headway has no need of, or does anyway.
    pub fn meaningless_keys(&self) -> Vec<&str> {
        self.unread().filter(|(key, value)| is_meaningless(key, value)).map(|(key, _)| key).collect()
    }

    /// The keys whose values cannot be read. Their defaults are in force.
    pub fn invalid_keys(&self) -> Vec<&str> {
        let is_invalid = |(key, value): &(&str, &str)| match log_setting(key) {
            Some("level") => level_of(value).is_none(),
            Some(_) => !matches!(value.to_lowercase().as_str(), "json" | "text"),
            None if *key == MANIFESTS_SIZE => self.max_manifest_bytes().is_none(),
            None => NUMBERS.contains(key) && self.number(key).is_none(),
        };
        self.set().filter(is_invalid).map(|(key, _)| key).collect()
    }

    fn set(&self) -> impl Iterator<Item = (&str, &str)> {
        self.0.keys().filter_map(|key| Some((key.as_str(), self.text(key)?)))
    }

    fn unread(&self) -> impl Iterator<Item = (&str, &str)> {
        self.set().filter(|(key, _)| {
            !(SUPPORTED.contains(key) || NUMBERS.contains(key) || *key == MANIFESTS_SIZE || log_setting(key).is_some())
        })
    }

    /// An empty value means the default.
    pub fn text(&self, key: &str) -> Option<&str> {
        self.0.get(key).map(|value| value.trim()).filter(|value| !value.is_empty())
    }

    pub fn flag(&self, key: &str) -> Option<bool> {
        self.text(key).and_then(parse_go_bool)
    }

    pub fn number(&self, key: &str) -> Option<u32> {
        self.text(key)?.parse().ok()
    }

    pub fn seconds(&self, key: &str) -> Option<Duration> {
        self.number(key).map(|seconds| Duration::from_secs(seconds.into()))
    }

    /// How many bytes of plain manifests one source may have. Zero means any number.
    pub fn max_manifest_bytes(&self) -> Option<u64> {
        let text = self.text(MANIFESTS_SIZE)?;
        let units = [("k", 1e3), ("M", 1e6), ("G", 1e9), ("Ki", 1024.0), ("Mi", 1_048_576.0), ("Gi", 1_073_741_824.0)];
        let split = units.into_iter().find_map(|(suffix, unit)| Some((text.strip_suffix(suffix)?, unit)));
        let (number, unit) = split.unwrap_or((text, 1.0));
        number.parse::<f64>().ok().filter(|number| *number >= 0.0).map(|number| (number * unit) as u64)
    }

    /// The finest that any component is given.
    pub fn log_level(&self) -> Option<&'static str> {
        let given = COMPONENTS.iter().filter_map(|component| level_of(self.text(&format!("{component}.log.level"))?));
        let debug = (self.flag("applicationsetcontroller.debug") == Some(true)).then_some(0);
        LOG_LEVELS.get(given.chain(debug).min()?).copied()
    }

    /// That of the first component that is given one.
    pub fn log_format(&self) -> Option<&str> {
        COMPONENTS.iter().find_map(|component| self.text(&format!("{component}.log.format")))
    }

    /// The items of a value with commas.
    pub fn list(&self, key: &str) -> impl Iterator<Item = &str> {
        self.text(key).into_iter().flat_map(|list| list.split(',')).map(str::trim).filter(|item| !item.is_empty())
    }
}

/// The place in `LOG_LEVELS` of one of Argo CD's levels.
fn level_of(name: &str) -> Option<usize> {
    let name = name.to_lowercase();
    let ours = match name.as_str() {
        "trace" => "debug",
        "warning" => "warn",
        "fatal" | "panic" => "error",
        name => name,
    };
    LOG_LEVELS.iter().position(|level| *level == ours)
}

/// What follows `log.` in a key about a component's log.
fn log_setting(key: &str) -> Option<&str> {
    let (component, setting) = key.split_once(".log.")?;
    (COMPONENTS.contains(&component) && matches!(setting, "level" | "format")).then_some(setting)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parameters<const N: usize>(data: [(&str, &str); N]) -> Parameters {
        Parameters::new(data.map(|(key, value)| (key.to_owned(), value.to_owned())).into())
    }

    #[test]
    fn a_key_that_is_set_is_read_or_meaningless_or_unsupported() {
        let parameters = parameters([
            ("server.insecure", "true"),
            ("server.log.level", "loud"),
            ("reposerver.parallelism.limit", "-1"),
            ("redis.server", "redis:6379"),
            ("server.repo.server.strict.tls", "true"),
            ("reposerver.enable.git.submodule", "true"),
            ("hydrator.enabled", "true"),
            ("otlp.address", ""),
        ]);
        assert_eq!(parameters.unsupported_keys(), ["hydrator.enabled"]);
        assert_eq!(
            parameters.meaningless_keys(),
            ["redis.server", "reposerver.enable.git.submodule", "server.repo.server.strict.tls"]
        );
        assert_eq!(parameters.invalid_keys(), ["reposerver.parallelism.limit", "server.log.level"]);
    }

    #[test]
    fn the_finest_level_counts_and_sizes_are_quantities() {
        let levels = parameters([("controller.log.level", "error"), ("server.log.level", "Warning")]);
        assert_eq!((levels.log_level(), Parameters::default().log_level()), (Some("warn"), None));
        for (text, bytes) in [("30M", Some(30_000_000)), ("1.5Ki", Some(1536)), ("7", Some(7)), ("1MB", None)] {
            assert_eq!(parameters([(MANIFESTS_SIZE, text)]).max_manifest_bytes(), bytes, "{text}");
        }
    }
}
