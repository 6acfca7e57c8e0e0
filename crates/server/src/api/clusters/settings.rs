//! A cluster: as a request gives it, as its Secret holds it, and as a reply shows it.

use headway_controller::ClusterState;
use headway_model::cluster::RegisteredCluster;
use headway_model::names::{annotation, label};
use headway_model::{Time, redact_repo_url};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use crate::api::Result;
use crate::api::records::{Data, invalid};
use crate::api::secrets::{ConnectionState, Entry, MANAGED_BY, shown_proxy};

const FIELDS: [&str; 8] =
    ["name", "namespaces", "config", "shard", "clusterResources", "labels", "annotations", "project"];

/// Credentials can be written and never read.
#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub(in crate::api) struct Cluster {
    pub server: String,
    pub name: String,
    /// How to reach it, as in a cluster Secret.
    config: Map<String, Value>,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub project: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    namespaces: Option<Vec<String>>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    cluster_resources: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    shard: Option<i64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    labels: Option<Data>,
    #[serde(skip_serializing_if = "Option::is_none")]
    annotations: Option<Data>,
    #[serde(skip_deserializing, skip_serializing_if = "Option::is_none")]
    #[schemars(!skip_deserializing)]
    pub refresh_requested_at: Option<Time>,
    #[serde(skip_deserializing)]
    #[schemars(!skip_deserializing)]
    connection_state: ConnectionState,
    #[serde(skip_deserializing, skip_serializing_if = "String::is_empty")]
    #[schemars(!skip_deserializing)]
    server_version: String,
    #[serde(skip_deserializing)]
    #[schemars(!skip_deserializing)]
    info: ClusterInfo,
}

#[derive(Default, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct ClusterInfo {
    connection_state: ConnectionState,
    #[serde(skip_serializing_if = "String::is_empty")]
    server_version: String,
    cache_info: Value,
    applications_count: usize,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    api_versions: Vec<String>,
}

pub(super) fn registered(entry: &Entry) -> RegisteredCluster {
    let cluster = RegisteredCluster::from_secret(&entry.metadata, &entry.data);
    if entry.is_stored() { cluster } else { RegisteredCluster { secret: String::new(), ..cluster } }
}

/// The Secret that a cluster would have, with nothing but its server.
pub(super) fn new_entry(server: &str) -> Result<Entry> {
    let url = url::Url::parse(server).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
    let Some(host) = url.as_ref().and_then(url::Url::host_str) else {
        return invalid("the cluster's `server` is no https:// or http:// URL; correct it");
    };
    let mut entry = Entry::new(&format!("cluster-{}", host.trim_matches(['[', ']']).replace(':', "-")), server);
    entry.set("server", server.trim_end_matches('/'));
    Ok(entry)
}

/// Not the user's to see or to change. kubectl's copy of the Secret holds the credentials.
fn is_ours(key: &str) -> bool {
    [label::SECRET_TYPE, annotation::LAST_APPLIED, MANAGED_BY.0].contains(&key)
}

fn replace_marks(stored: &mut Option<Data>, given: Option<&Data>) {
    let kept = stored.iter().flatten().filter(|(key, _)| is_ours(key));
    let given = given.into_iter().flatten().filter(|(key, _)| !is_ours(key));
    let marks: Data = kept.chain(given).map(|(key, value)| (key.clone(), value.clone())).collect();
    *stored = Some(marks).filter(|marks| !marks.is_empty());
}

impl Cluster {
    /// The Secret with these fields in the place of its own. With none named, all are replaced, except for labels and
    /// annotations that the request leaves out. The server never changes, so no credential goes to another.
    pub(super) fn written_over(&self, stored: &Entry, fields: &[String]) -> Result<Entry> {
        if let Some(field) = fields.iter().find(|field| !FIELDS.contains(&field.as_str())) {
            return invalid(format!("{field:?} cannot be updated; choose from {}", FIELDS.join(", ")));
        }
        if self.annotations.iter().any(|all| all.contains_key(annotation::LAST_APPLIED)) {
            return invalid(format!("annotation {} cannot be set", annotation::LAST_APPLIED));
        }
        let (mut entry, before) = (stored.clone(), registered(stored));
        let is_named = |field: &str| fields.iter().any(|named| named == field);
        for field in FIELDS.into_iter().filter(|field| fields.is_empty() || is_named(field)) {
            match field {
                "name" if self.name.is_empty() => entry.set(field, &redact_repo_url(&before.server)),
                "name" => entry.set(field, &self.name),
                "project" => entry.set(field, &self.project),
                "namespaces" => entry.set(field, &self.namespaces.as_deref().unwrap_or_default().join(",")),
                "clusterResources" => entry.set(field, if self.cluster_resources { "true" } else { "" }),
                "shard" => entry.set(field, &self.shard.map(|shard| shard.to_string()).unwrap_or_default()),
                "config" => entry.set(field, &self.config_over(&before).to_string()),
                "labels" if self.labels.is_some() || is_named(field) => {
                    replace_marks(&mut entry.metadata.labels, self.labels.as_ref());
                }
                "annotations" if self.annotations.is_some() || is_named(field) => {
                    replace_marks(&mut entry.metadata.annotations, self.annotations.as_ref());
                }
                _ => {}
            }
        }
        match registered(&entry).fault {
            Some(fault) => invalid(format!("the cluster cannot be used: {fault}")),
            None => Ok(entry),
        }
    }

    /// A client may send back the proxy that it was shown.
    fn config_over(&self, before: &RegisteredCluster) -> Value {
        let (mut config, proxy) = (self.config.clone(), before.config.proxy_url.expose());
        if let Some(given) = config.get_mut("proxyUrl").filter(|given| **given == shown_proxy(proxy)) {
            *given = proxy.into();
        }
        config.into()
    }

    pub(super) fn shown(entry: &Entry, state: ClusterState, applications_count: usize) -> Self {
        let cluster = registered(entry);
        let marks = |all: &Data| {
            let own: Data = all.iter().filter(|(key, _)| !is_ours(key)).map(|(k, v)| (k.clone(), v.clone())).collect();
            Some(own).filter(|own| !own.is_empty())
        };
        let idle =
            if applications_count == 0 { "no Application uses it, so it is not contacted" } else { "connecting" };
        let connection_state = match &cluster.fault {
            Some(fault) => ConnectionState::of(None, &format!("its Secret cannot be used: {fault}")),
            None => ConnectionState::of(state.attempt, idle),
        };
        let capabilities = state.discovery.as_ref().map(|discovery| discovery.capabilities());
        let server_version = state.version;
        let kinds = state.discovery.as_ref().map(|discovery| discovery.kinds().count());
        Self {
            server: redact_repo_url(&cluster.server),
            config: shown_config(entry, &cluster),
            namespaces: cluster.scope.is_limited().then(|| cluster.scope.namespaces.iter().cloned().collect()),
            cluster_resources: cluster.scope.cluster_resources,
            shard: entry.text("shard").parse().ok(),
            labels: marks(&cluster.labels),
            annotations: marks(&cluster.annotations),
            name: redact_repo_url(&cluster.name),
            project: cluster.project,
            refresh_requested_at: None,
            info: ClusterInfo {
                connection_state: connection_state.clone(),
                server_version: server_version.clone(),
                cache_info: kinds.map_or(json!({}), |kinds| json!({"apisCount": kinds})),
                applications_count,
                api_versions: capabilities.map(|it| it.api_versions.clone()).unwrap_or_default(),
            },
            connection_state,
            server_version,
        }
    }
}

/// Built from what may be shown, so that whatever else the Secret holds stays there.
fn shown_config(entry: &Entry, cluster: &RegisteredCluster) -> Map<String, Value> {
    let set = |fields: Vec<(&str, Value)>| -> Map<String, Value> {
        let given = fields.into_iter().filter(|(_, value)| !(value.is_null() || *value == "" || *value == false));
        given.map(|(key, value)| (key.to_owned(), value)).collect()
    };
    let (config, stored) = (&cluster.config, serde_json::from_str::<Value>(entry.text("config")).unwrap_or_default());
    let aws = stored.get("awsAuthConfig").filter(|aws| aws.is_object());
    let aws = aws.map(|aws| set(["clusterName", "roleARN", "profile"].map(|key| (key, aws[key].clone())).into()));
    let mut tls = set(vec![("serverName", config.tls.server_name.as_str().into())]);
    tls.insert("insecure".to_owned(), config.tls.insecure.into());
    set(vec![
        ("tlsClientConfig", tls.into()),
        ("awsAuthConfig", json!(aws)),
        ("proxyUrl", shown_proxy(config.proxy_url.expose()).into()),
        ("disableCompression", config.disable_compression.into()),
    ])
}

/// Whether two Secrets say the same, however they spell it.
pub(super) fn is_same(left: &Entry, right: &Entry) -> bool {
    registered(left) == registered(right) && left.text("shard") == right.text("shard")
}
