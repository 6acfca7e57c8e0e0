//! Backups in the format of `argocd admin export`: what goes into one, and what restoring it writes.

mod file;
mod restore;
#[cfg(test)]
mod tests;

use headway_model::names::{
    GPG_KEYS_CONFIG_MAP, GROUP, KNOWN_HOSTS_CONFIG_MAP, PARAMETERS_CONFIG_MAP, SETTINGS_CONFIG_MAP, SETTINGS_SECRET,
    TLS_CERTIFICATES_CONFIG_MAP, label,
};
use serde_json::{Value, json};

pub use file::{Backup, Flaw, write};
pub use restore::{Options, is_as_it_was, to_create, to_update};

/// Argo CD's import fails on any other that exists.
const CONFIG_MAPS: [&str; 4] =
    [SETTINGS_CONFIG_MAP, "argocd-rbac-cm", KNOWN_HOSTS_CONFIG_MAP, TLS_CERTIFICATES_CONFIG_MAP];
const FURTHER_CONFIG_MAPS: [&str; 3] = [PARAMETERS_CONFIG_MAP, GPG_KEYS_CONFIG_MAP, "argocd-notifications-cm"];

/// Each needs only those before it. A set comes last, since it deletes by what its generators find.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Kind {
    ConfigMap,
    Secret,
    AppProject,
    Application,
    ApplicationSet,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Id {
    pub kind: Kind,
    pub namespace: String,
    pub name: String,
}

/// What an object of the installation's namespace is to a backup.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Part {
    Standard,
    /// A setting that Argo CD's format leaves out.
    Further,
    Foreign,
}

impl Kind {
    pub const ALL: [Self; 5] =
        [Self::ConfigMap, Self::Secret, Self::AppProject, Self::Application, Self::ApplicationSet];

    pub fn name(self) -> &'static str {
        match self {
            Self::ConfigMap => "ConfigMap",
            Self::Secret => "Secret",
            Self::AppProject => "AppProject",
            Self::Application => "Application",
            Self::ApplicationSet => "ApplicationSet",
        }
    }

    pub fn group_and_version(self) -> (&'static str, &'static str) {
        if self < Self::AppProject { ("", "v1") } else { (GROUP, "v1alpha1") }
    }

    fn api_version(self) -> &'static str {
        if self < Self::AppProject { "v1" } else { headway_model::names::API_VERSION }
    }
}

impl Id {
    pub fn of(kind: Kind, object: &Value, home: &str) -> Self {
        let text = |field: &str| object["metadata"][field].as_str().filter(|text| !text.is_empty());
        Self {
            kind,
            namespace: text("namespace").unwrap_or(home).to_owned(),
            name: text("name").unwrap_or_default().to_owned(),
        }
    }

    pub fn part(&self, object: &Value) -> Part {
        let (metadata, name) = (&object["metadata"], self.name.as_str());
        let is_standard = match self.kind {
            Kind::ConfigMap => CONFIG_MAPS.contains(&name),
            Kind::Secret => {
                name == SETTINGS_SECRET
                    || metadata["labels"][label::SECRET_TYPE].is_string()
                    || metadata["annotations"]["managed-by"] == "argocd.argoproj.io"
            }
            _ => true,
        };
        let is_further = match self.kind {
            Kind::ConfigMap => FURTHER_CONFIG_MAPS.contains(&name),
            // Settings may refer to those with this label.
            _ => name == "argocd-notifications-secret" || metadata["labels"]["app.kubernetes.io/part-of"] == "argocd",
        };
        match (is_standard, is_further) {
            (true, _) => Part::Standard,
            (_, true) => Part::Further,
            _ => Part::Foreign,
        }
    }

    /// Whether it goes if a backup lacks it. The installation needs its settings and its key in any case.
    pub fn is_prunable(&self, live: &Value) -> bool {
        let is_vital = self.kind == Kind::ConfigMap || (self.kind == Kind::Secret && self.name == SETTINGS_SECRET);
        !is_vital && self.part(live) == Part::Standard && live["metadata"]["deletionTimestamp"].is_null()
    }

    /// The object as a backup has it. Its owners are left out: in another cluster their UIDs would be those of nobody,
    /// and Kubernetes would delete it.
    pub fn portable(&self, mut object: Value, home: &str) -> Value {
        let mut metadata = json!({"name": self.name});
        for field in ["labels", "annotations", "finalizers"] {
            if let Some(value) = object["metadata"].get(field).filter(|value| !restore::is_empty(value)) {
                metadata[field] = value.clone();
            }
        }
        if self.namespace != home {
            metadata["namespace"] = json!(self.namespace);
        }
        if let Some(fields) = object.as_object_mut() {
            let head = [
                ("apiVersion", json!(self.kind.api_version())),
                ("kind", json!(self.kind.name())),
                ("metadata", metadata),
            ];
            fields.extend(head.map(|(name, value)| (name.to_owned(), value)));
        }
        object
    }
}

/// As Argo CD's command prints it, since scripts read that.
impl std::fmt::Display for Id {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(formatter, "{}/{} {}", self.kind.group_and_version().0, self.kind.name(), self.name)
    }
}
