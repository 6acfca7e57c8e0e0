//! Argo CD's objects, read from files in place of a cluster.

use std::collections::BTreeMap;
use std::io::Read;
use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, anyhow, bail, ensure};
use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use futures::future::{BoxFuture, FutureExt, ready};
use headway_generate::{Collection, Lookup};
use headway_model::application::Application;
use headway_model::application_set::ApplicationSet;
use headway_model::cluster::RegisteredCluster;
use headway_model::names::{self, GROUP, label};
use headway_model::repository::{Repositories, RepositorySecret};
use headway_model::settings::{Parameters, Settings};
use headway_model::{Manifest, ObjectMeta, read_manifests};
use serde_json::{Value, json};

const MAX_FILE_BYTES: u64 = 64 << 20;

type Data = BTreeMap<String, String>;

#[derive(Clone, Default)]
pub struct Documents {
    pub applications: Vec<Application>,
    pub sets: Vec<ApplicationSet>,
    /// Secrets, ConfigMaps, and whatever else generators may look up. Of two with one name, the later counts.
    others: Vec<Manifest>,
    /// Takes the place of `argocd-cm`.
    pub settings: Option<Data>,
}

impl Documents {
    /// `-` is standard input.
    pub fn load(path: &Path) -> anyhow::Result<Self> {
        Self::load_as(path, &path.to_string_lossy())
    }

    /// `name` is what messages call the file.
    pub fn load_as(path: &Path, name: &str) -> anyhow::Result<Self> {
        let reader: std::io::Result<Box<dyn Read>> = if path == Path::new("-") {
            Ok(Box::new(std::io::stdin()))
        } else {
            std::fs::File::open(path).map(|file| Box::new(file) as _)
        };
        let mut bytes = Vec::new();
        reader
            .and_then(|reader| reader.take(MAX_FILE_BYTES + 1).read_to_end(&mut bytes))
            .with_context(|| format!("cannot read {name}"))?;
        ensure!(bytes.len() as u64 <= MAX_FILE_BYTES, "{name} is over {} MiB; split it", MAX_FILE_BYTES >> 20);

        let mut documents = Self::default();
        for manifest in read_manifests(name, &bytes)? {
            match (manifest.object_type.kind.group.as_str(), manifest.object_type.kind.kind.as_str()) {
                (GROUP, "Application") => documents.applications.push(typed(&manifest)?),
                (GROUP, "ApplicationSet") => documents.sets.push(typed(&manifest)?),
                _ => documents.add(manifest),
            }
        }
        Ok(documents)
    }

    pub fn add(&mut self, manifest: Manifest) {
        self.others.push(manifest);
    }

    pub fn extend(&mut self, more: Self) {
        self.applications.extend(more.applications);
        self.sets.extend(more.sets);
        self.others.extend(more.others);
        self.settings = more.settings.or(self.settings.take());
    }

    /// For a file that is said to hold the settings, whatever its ConfigMap is called.
    pub fn into_settings(self) -> Option<Data> {
        let any = || self.of_kind("ConfigMap").last().map(|it| strings(&it.to_value()["data"]));
        self.config_map(names::SETTINGS_CONFIG_MAP).or_else(any)
    }

    pub fn settings(&self) -> anyhow::Result<Settings> {
        let data = self.settings.clone().or_else(|| self.config_map(names::SETTINGS_CONFIG_MAP));
        let settings = Settings::from_config_map(&data.unwrap_or_default());
        if let Some(invalid) = settings.invalid.iter().find(|invalid| invalid.stops_syncs()) {
            bail!("{invalid}");
        }
        let parameters = Parameters::new(self.config_map(names::PARAMETERS_CONFIG_MAP).unwrap_or_default());
        Ok(Settings { parameters, ..settings })
    }

    pub fn repositories(&self) -> Repositories {
        let mut repositories = Repositories::default();
        repositories.set_known_hosts(&self.config_map(names::KNOWN_HOSTS_CONFIG_MAP).unwrap_or_default());
        repositories.set_ca_certificates(&self.config_map(names::TLS_CERTIFICATES_CONFIG_MAP).unwrap_or_default());
        repositories.set_secrets(self.of_kind("Secret").filter_map(|manifest| {
            let secret = manifest.to_value();
            RepositorySecret::of_type(secret_type(&secret), &manifest.name, &secret_data(&secret))
        }));
        repositories
    }

    pub fn clusters(&self) -> Arc<[RegisteredCluster]> {
        let by_name: BTreeMap<_, _> = self.of_kind("Secret").map(|it| (&it.name, it.to_value())).collect();
        let clusters =
            by_name.into_iter().filter(|(_, secret)| secret_type(secret) == "cluster").map(|(name, secret)| {
                let [labels, annotations] =
                    ["labels", "annotations"].map(|key| Some(strings(&secret["metadata"][key])));
                let metadata = ObjectMeta { name: Some(name.clone()), labels, annotations, ..ObjectMeta::default() };
                RegisteredCluster::from_secret(&metadata, &secret_data(&secret))
            });
        clusters.collect()
    }

    fn of_kind(&self, kind: &str) -> impl Iterator<Item = &Manifest> {
        self.others.iter().filter(move |manifest| manifest.object_type.kind.is("", kind))
    }

    fn config_map(&self, name: &str) -> Option<Data> {
        self.of_kind("ConfigMap").filter(|it| it.name == name).last().map(|it| strings(&it.to_value()["data"]))
    }

    /// As the API server would return them. A namespace that is not written matches any.
    fn stored<'a>(&'a self, collection: &'a Collection) -> impl Iterator<Item = Value> {
        let is_in = move |manifest: &&Manifest| {
            let (kind, namespaces) = (&manifest.object_type.kind, [&manifest.namespace, &collection.namespace]);
            kind.group == collection.group
                && is_plural_of(&collection.plural, &kind.kind.to_lowercase())
                && (namespaces.contains(&&String::new()) || manifest.namespace == collection.namespace)
        };
        self.others.iter().filter(is_in).map(|manifest| {
            let mut object = manifest.to_value();
            if manifest.object_type.kind.is_secret() {
                let encode = |(key, text)| (key, BASE64_STANDARD.encode::<String>(text));
                object["data"] = secret_data(&object).into_iter().map(encode).collect();
            } else if manifest.object_type.kind.is("", "ConfigMap") {
                object["data"] = json!(strings(&object["data"]));
            }
            object
        })
    }
}

impl Lookup for Documents {
    fn get<'a>(&'a self, collection: &'a Collection, name: &'a str) -> BoxFuture<'a, Result<Option<Value>, String>> {
        ready(Ok(self.stored(collection).filter(|object| object["metadata"]["name"] == name).last())).boxed()
    }

    fn list<'a>(&'a self, collection: &'a Collection) -> BoxFuture<'a, Result<Vec<Value>, String>> {
        ready(Ok(self.stored(collection).collect())).boxed()
    }
}

pub fn typed<T: serde::de::DeserializeOwned>(manifest: &Manifest) -> anyhow::Result<T> {
    let Manifest { origin, object_type, name, .. } = manifest;
    serde_path_to_error::deserialize(manifest.to_value())
        .map_err(|error| anyhow!("{origin}: {} {name}: {error}", object_type.kind.kind))
}

/// With no cluster to ask, by the rules of English.
fn is_plural_of(plural: &str, singular: &str) -> bool {
    matches!(plural.strip_prefix(singular), Some("s" | "es"))
        || singular.strip_suffix('y').is_some_and(|stem| plural.strip_prefix(stem) == Some("ies"))
}

fn secret_type(secret: &Value) -> &str {
    secret["metadata"]["labels"][label::SECRET_TYPE].as_str().unwrap_or_default()
}

/// The API server would refuse a bare `true` or number here. What was meant is clear enough.
pub fn strings(map: &Value) -> Data {
    let entries = map.as_object().into_iter().flatten().filter(|(_, value)| !value.is_null());
    entries.map(|(key, value)| (key.clone(), value.as_str().map_or_else(|| value.to_string(), str::to_owned))).collect()
}

pub fn secret_data(secret: &Value) -> Data {
    let decode = |(key, text): (String, String)| {
        let bytes = BASE64_STANDARD.decode(text.replace(['\r', '\n'], "")).ok()?;
        Some((key, String::from_utf8_lossy(&bytes).into_owned()))
    };
    strings(&secret["data"]).into_iter().filter_map(decode).chain(strings(&secret["stringData"])).collect()
}
