//! Argo CD's objects, read from a file in place of a cluster.

use std::collections::BTreeMap;

use anyhow::anyhow;
use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use headway_model::application::Application;
use headway_model::names::{self, GROUP, label};
use headway_model::read_manifests;
use headway_model::repository::{Repositories, RepositorySecret};
use serde_json::Value;

type Data = BTreeMap<String, String>;

#[derive(Default)]
pub struct Documents {
    pub applications: Vec<Application>,
    /// The names of the ApplicationSets.
    pub sets: Vec<String>,
    pub repositories: Repositories,
    /// The data of `argocd-cm`.
    pub settings: Option<Data>,
    other_config_map: Option<Data>,
}

impl Documents {
    pub fn read(file: &str, bytes: &[u8]) -> anyhow::Result<Self> {
        let (mut documents, mut secrets) = (Self::default(), Vec::new());
        for manifest in read_manifests(file, bytes)? {
            let (object, kind, name) = (manifest.to_value(), &manifest.object_type.kind, manifest.name.as_str());
            match (kind.group.as_str(), kind.kind.as_str(), name) {
                (GROUP, "Application", _) => {
                    let read = serde_path_to_error::deserialize(object);
                    documents
                        .applications
                        .push(read.map_err(|error| anyhow!("{}: Application {name}: {error}", manifest.origin))?);
                }
                (GROUP, "ApplicationSet", _) => documents.sets.push(name.to_owned()),
                ("", "ConfigMap", names::SETTINGS_CONFIG_MAP) => documents.settings = Some(strings(&object["data"])),
                ("", "ConfigMap", names::KNOWN_HOSTS_CONFIG_MAP) => {
                    documents.repositories.set_known_hosts(&strings(&object["data"]))
                }
                ("", "ConfigMap", names::TLS_CERTIFICATES_CONFIG_MAP) => {
                    documents.repositories.set_ca_certificates(&strings(&object["data"]))
                }
                ("", "ConfigMap", _) => documents.other_config_map = Some(strings(&object["data"])),
                ("", "Secret", _) => {
                    let secret_type = object["metadata"]["labels"][label::SECRET_TYPE].as_str().unwrap_or_default();
                    secrets.extend(RepositorySecret::of_type(secret_type, name, &secret_data(&object)));
                }
                _ => {}
            }
        }
        documents.repositories.set_secrets(secrets);
        Ok(documents)
    }

    /// For a file that is said to hold the settings, whatever its ConfigMap is called.
    pub fn into_settings(self) -> Option<Data> {
        self.settings.or(self.other_config_map)
    }
}

/// The API server would refuse a bare `true` or number here. What was meant is clear enough.
fn strings(map: &Value) -> Data {
    let entries = map.as_object().into_iter().flatten().filter(|(_, value)| !value.is_null());
    entries.map(|(key, value)| (key.clone(), value.as_str().map_or_else(|| value.to_string(), str::to_owned))).collect()
}

fn secret_data(secret: &Value) -> Data {
    let decode = |(key, text): (String, String)| {
        let bytes = BASE64_STANDARD.decode(text.replace(['\r', '\n'], "")).ok()?;
        Some((key, String::from_utf8_lossy(&bytes).into_owned()))
    };
    strings(&secret["data"]).into_iter().filter_map(decode).chain(strings(&secret["stringData"])).collect()
}
