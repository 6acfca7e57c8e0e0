//! Who asks a service, and what they may use.

use std::collections::BTreeMap;
use std::pin::Pin;
use std::sync::Arc;

use headway_model::repository::Sensitive;
use tokio::sync::Notify;

/// The ApplicationSet that a generator belongs to, and its surroundings.
#[derive(Clone, Copy)]
pub struct Caller<'a> {
    pub name: &'a str,
    /// Where `tokenRef` and `caRef` point.
    pub namespace: &'a str,
    /// Where the Secrets of GitHub Apps and the ConfigMaps of plugins are.
    pub control_namespace: &'a str,
    pub go_template: bool,
    pub objects: &'a dyn Objects,
    pub options: &'a Options,
    /// Notified of each response, so that a long list can be told from a service that hangs.
    pub progress: &'a Notify,
}

/// None if there is no such object. An error is the cause, in words.
pub type Reading<'a> = Pin<Box<dyn Future<Output = Result<Option<Stored>, String>> + Send + 'a>>;

/// Reads the objects that generators refer to.
pub trait Objects: Send + Sync {
    fn secret<'a>(&'a self, namespace: &'a str, name: &'a str) -> Reading<'a>;
    fn config_map<'a>(&'a self, namespace: &'a str, name: &'a str) -> Reading<'a>;
}

/// A Secret or a ConfigMap.
#[derive(Clone, Default)]
pub struct Stored {
    pub labels: BTreeMap<String, String>,
    /// Decoded.
    pub data: BTreeMap<String, String>,
}

/// The `applicationsetcontroller.*` parameters that bear on the SCM provider and pull request generators.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Options {
    /// `enable.scm.providers`
    pub enable_scm_providers: bool,
    /// `allowed.scm.providers`: the only values that `api` may have. Empty allows all.
    pub allowed_scm_providers: Vec<String>,
    /// `enable.tokenref.strict.mode`: a token's Secret must have the `secret-type` label `scm-creds`.
    pub token_ref_strict_mode: bool,
    /// The PEM text of the file at `scm.root.ca.path`.
    pub root_ca: Option<Arc<str>>,
    /// For the Git hosts alone. Empty leaves the choice to `HTTPS_PROXY`.
    pub proxy: Sensitive,
    pub no_proxy: String,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            enable_scm_providers: true,
            allowed_scm_providers: Vec::new(),
            token_ref_strict_mode: false,
            root_ca: None,
            proxy: Sensitive::default(),
            no_proxy: String::new(),
        }
    }
}
