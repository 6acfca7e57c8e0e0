//! The settings in `argocd-cmd-params-cm`, which Argo CD's programs take as flags.

use std::collections::BTreeMap;

use crate::parse_go_bool;

/// Every key that something reads.
const SUPPORTED: &[&str] = &[
    "application.namespaces",
    "applicationsetcontroller.allowed.scm.providers",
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
    "server.dex.server",
    "server.dex.server.plaintext",
    "server.dex.server.strict.tls",
    "server.disable.auth",
    "server.enable.gzip",
    "server.insecure",
    "server.rootpath",
    "server.sync.replace.allowed",
];

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Parameters(BTreeMap<String, String>);

impl Parameters {
    pub fn new(data: BTreeMap<String, String>) -> Self {
        Self(data)
    }

    /// The keys that are set and have no effect.
    pub fn unsupported_keys(&self) -> Vec<&str> {
        self.0.keys().map(String::as_str).filter(|key| self.text(key).is_some() && !SUPPORTED.contains(key)).collect()
    }

    /// An empty value means the default.
    pub fn text(&self, key: &str) -> Option<&str> {
        self.0.get(key).map(|value| value.trim()).filter(|value| !value.is_empty())
    }

    pub fn flag(&self, key: &str) -> Option<bool> {
        self.text(key).and_then(parse_go_bool)
    }

    /// The items of a value with commas.
    pub fn list(&self, key: &str) -> impl Iterator<Item = &str> {
        self.text(key).into_iter().flat_map(|list| list.split(',')).map(str::trim).filter(|item| !item.is_empty())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_key_that_is_set_and_unread_is_unsupported() {
        let data = [("server.insecure", "true"), ("redis.server", "redis:6379"), ("otlp.address", "")];
        let parameters = Parameters::new(data.map(|(key, value)| (key.to_owned(), value.to_owned())).into());
        assert_eq!(parameters.unsupported_keys(), ["redis.server"]);
    }
}
