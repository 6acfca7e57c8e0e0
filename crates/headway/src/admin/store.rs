//! The objects of an installation, as an export and an import see them.

use std::collections::BTreeMap;

use anyhow::{Context, bail};
use headway_cluster::{Api, ApiError, Path};
use headway_model::names::PARAMETERS_CONFIG_MAP;
use headway_plan::backup::{Id, Kind, Part};
use headway_plan::namespaces::NamespaceList;
use serde_json::Value;

use crate::installation::InstallationFlags;

#[derive(clap::Args)]
pub struct StoreFlags {
    #[command(flatten)]
    installation: InstallationFlags,
    /// Other namespaces whose Applications are included: names, globs or /regular expressions/, with commas between
    /// [default: application.namespaces in argocd-cmd-params-cm]
    #[arg(long, value_name = "LIST", value_delimiter = ',')]
    application_namespaces: Vec<String>,
    /// The same for ApplicationSets [default: applicationsetcontroller.namespaces in argocd-cmd-params-cm]
    #[arg(long, value_name = "LIST", value_delimiter = ',')]
    applicationset_namespaces: Vec<String>,
}

pub struct Store {
    pub api: Api,
    pub home: String,
    of_applications: NamespaceList,
    of_sets: NamespaceList,
}

impl StoreFlags {
    pub async fn connect(&self) -> anyhow::Result<Store> {
        let (api, home) = self.installation.connect().await?;
        let mut store = Store { api, home, of_applications: Default::default(), of_sets: Default::default() };
        let parameters = store.get(&store.parameters()).await;
        let parameters =
            parameters.with_context(|| format!("cannot read {PARAMETERS_CONFIG_MAP} in {}", store.home))?;
        store.follow(self, &parameters.unwrap_or_default())?;
        Ok(store)
    }
}

impl Store {
    pub fn parameters(&self) -> Id {
        Id { kind: Kind::ConfigMap, namespace: self.home.clone(), name: PARAMETERS_CONFIG_MAP.to_owned() }
    }

    /// Takes the other namespaces from the flags, or else from this `argocd-cmd-params-cm`.
    pub fn follow(&mut self, flags: &StoreFlags, parameters: &Value) -> anyhow::Result<()> {
        let list = |given: &[String], key: &str| match given {
            [] => NamespaceList::new(parameters["data"][key].as_str().unwrap_or_default().split(',')),
            given => NamespaceList::new(given),
        };
        self.of_applications = list(&flags.application_namespaces, "application.namespaces");
        self.of_sets = list(&flags.applicationset_namespaces, "applicationsetcontroller.namespaces");
        if let Some(flaw) = self.of_applications.flaws().chain(self.of_sets.flaws()).next() {
            bail!("in a list of namespaces, {flaw}");
        }
        Ok(())
    }

    fn others(&self, kind: Kind) -> Option<&NamespaceList> {
        match kind {
            Kind::Application => Some(&self.of_applications),
            Kind::ApplicationSet => Some(&self.of_sets),
            _ => None,
        }
    }

    /// False for an Application or a set in a namespace that is not listed.
    pub fn covers(&self, id: &Id) -> bool {
        id.namespace == self.home || self.others(id.kind).is_none_or(|list| list.matches(&id.namespace))
    }

    /// All or nothing: a kind that is missing from a backup would be pruned by it.
    pub async fn read_all(&self) -> anyhow::Result<BTreeMap<Id, Value>> {
        let mut objects = BTreeMap::new();
        for kind in Kind::ALL {
            let namespace = if self.others(kind).is_none_or(NamespaceList::is_empty) { self.home.as_str() } else { "" };
            let take = |mut object: Value| {
                let id = Id::of(kind, &object, &self.home);
                if self.covers(&id) && id.part(&object) != Part::Foreign {
                    object.get_mut("metadata").and_then(Value::as_object_mut).map(|it| it.remove("managedFields"));
                    objects.insert(id, object);
                }
            };
            match self.api.for_each_in(&collection(kind, namespace), take).await {
                Err(error) if error.is_not_found() && kind == Kind::ApplicationSet => {}
                Err(error) if error.is_not_found() => {
                    bail!("the cluster has no {}s; install Headway or its CRDs first", kind.name())
                }
                listed => listed.with_context(|| format!("cannot list the {}s", kind.name()))?,
            }
        }
        Ok(objects)
    }

    pub async fn get(&self, id: &Id) -> Result<Option<Value>, ApiError> {
        match self.api.get(&path(id)).await {
            Err(error) if error.is_not_found() => Ok(None),
            reply => reply?.json().map(Some),
        }
    }
}

pub fn collection(kind: Kind, namespace: &str) -> Path {
    let (group, version) = kind.group_and_version();
    Path::collection(group, version, namespace, &format!("{}s", kind.name().to_lowercase()))
}

pub fn path(id: &Id) -> Path {
    collection(id.kind, &id.namespace).join(&id.name)
}
