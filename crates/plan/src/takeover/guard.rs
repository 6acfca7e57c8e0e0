//! Keeps a repository that installs Argo CD from bringing it back, and from taking with it what we run on.

use headway_model::application::ConditionType;
use headway_model::names::{GROUP, IN_CLUSTER_SERVER, SETTINGS_SECRET};
use headway_model::settings::Settings;
use headway_model::{Manifest, ObjectKey};
use serde_json::Value;

use super::credentials::{PRUNABLE, Registration};
use super::parts::{Part, is_headways};
use crate::notice::Notice;

const OWN_SECRETS: &[&str] = &[SETTINGS_SECRET, "argocd-notifications-secret", "argocd-server-tls"];

/// What a live object would be to us, if it stood in our namespace.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Protection {
    /// Going back needs it.
    Replaced,
    Dex,
    Headway,
    /// A repository, credentials for repositories, or a cluster.
    Credential(Registration),
}

impl Protection {
    pub fn of(key: &ObjectKey, object: &Value) -> Option<Self> {
        let (kind, metadata) = (&key.kind, &object["metadata"]);
        let grants_rights = kind.is("", "ServiceAccount") || kind.group == "rbac.authorization.k8s.io";
        let part = if grants_rights { Part::labelled(&key.name, &metadata["labels"]) } else { Part::of(kind, object) };
        if part == Some(Part::Dex) {
            Some(Self::Dex)
        } else if part.is_some() {
            Some(Self::Replaced)
        } else if kind.is_secret() {
            Registration::of(object).filter(|_| metadata["annotations"][PRUNABLE] != "true").map(Self::Credential)
        } else {
            let is_needed = grants_rights || kind.is("", "Service") || kind.is("apps", "Deployment");
            (is_needed && is_headways(kind, object)).then_some(Self::Headway)
        }
    }
}

/// Our own installation, as one destination holds it.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Home {
    pub namespace: String,
    /// The destination is the cluster that we run in.
    pub is_here: bool,
    pub uses_dex: bool,
    /// The names of those that the settings of single sign-on refer to.
    pub login_secrets: Vec<String>,
}

impl Home {
    /// `server` is the destination's URL.
    pub fn new(settings: &Settings, namespace: &str, server: &str) -> Self {
        let is_here = Self::is_at(settings, server);
        let (oidc, dex) = (&settings.server.oidc_config, &settings.server.dex_config);
        let login_secrets = [oidc, dex].into_iter().flat_map(|config| referenced_secrets(config.expose())).collect();
        Self { namespace: namespace.to_owned(), is_here, uses_dex: !dex.is_empty(), login_secrets }
    }

    pub fn is_at(settings: &Settings, server: &str) -> bool {
        is_in_cluster(server) || settings.own_server.as_deref() == Some(server)
    }

    /// Whether a declared object is one of the Argo CD that we replace, and so is never applied.
    pub fn replaces(&self, key: &ObjectKey, manifest: &Manifest) -> bool {
        self.is_here
            && key.namespace == self.namespace
            && Part::of(&key.kind, &manifest.to_value()).is_some_and(Part::is_replaced)
    }

    /// Why a live object is never deleted, if that is so.
    pub fn spares(&self, key: &ObjectKey, protection: Option<Protection>) -> Option<&'static str> {
        // Also in another cluster, which may be ours under another address.
        if self.holds_settings(key) {
            return Some("Headway needs it");
        }
        let is_ours = self.is_here && (key.namespace == self.namespace || key.namespace.is_empty());
        if is_ours && key.kind.is_secret() && self.login_secrets.contains(&key.name) {
            return Some("single sign-on needs it");
        }
        match protection.filter(|_| is_ours)? {
            Protection::Replaced => Some("going back to Argo CD needs it"),
            Protection::Dex => self.uses_dex.then_some("logins go through Dex"),
            Protection::Headway => Some("Headway needs it"),
            Protection::Credential(_) => Some("it registers a repository or a cluster"),
        }
    }

    fn holds_settings(&self, key: &ObjectKey) -> bool {
        let (name, is_inside) = (key.name.as_str(), key.namespace == self.namespace);
        match (key.kind.group.as_str(), key.kind.kind.as_str()) {
            ("", "Namespace") => name == self.namespace,
            ("", "ConfigMap") => is_inside && name.starts_with("argocd-") && name.ends_with("-cm"),
            ("", "Secret") => is_inside && OWN_SECRETS.contains(&name),
            _ => {
                let is_named = |plural: &&str| name == format!("{plural}.{GROUP}");
                key.kind.is_crd() && ["applications", "applicationsets", "appprojects"].iter().any(is_named)
            }
        }
    }
}

/// Whether it is the address by which every Pod knows its own cluster.
pub(crate) fn is_in_cluster(server: &str) -> bool {
    let rest = server.strip_prefix(IN_CLUSTER_SERVER).map(|rest| rest.strip_suffix(":443").unwrap_or(rest));
    matches!(rest, Some("" | ".cluster.local"))
}

/// The names in each `$<Secret>:<key>`.
fn referenced_secrets(config: &str) -> impl Iterator<Item = String> + '_ {
    let is_a_name = |name: &&str| name.chars().all(|it| it.is_ascii_alphanumeric() || matches!(it, '-' | '.'));
    config.split('$').skip(1).filter_map(|rest| Some(rest.split_once(':')?.0)).filter(is_a_name).map(str::to_owned)
}

/// Names what [`Home::replaces`] has kept out of a render.
pub(crate) fn left_alone(keys: &[ObjectKey]) -> Option<Notice> {
    let names: Vec<_> = keys.iter().map(|key| format!("{} {}", key.kind.kind, key.name)).collect();
    let message = format!(
        "Headway takes the place of Argo CD, so it neither applies nor deletes these parts of it: {}",
        names.join(", ")
    );
    (!keys.is_empty()).then(|| Notice::new(ConditionType::ExcludedResourceWarning, message))
}
