//! Which servers to trust: SSH host keys in `argocd-ssh-known-hosts-cm`, and certificates in `argocd-tls-certs-cm`.

mod ssh;
mod tls;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use headway_model::Glob;
use headway_model::names::{KNOWN_HOSTS_CONFIG_MAP, TLS_CERTIFICATES_CONFIG_MAP};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::records::{Data, List, config_map, edit_config_map, invalid};
use super::{Call, Operation, Result, Rule};
use crate::auth::Resource::Certificates;

const MAX_HOST_BYTES: usize = 253;

pub(super) fn operations() -> Vec<Operation> {
    let rule = |action| Rule::Policy(Certificates, action);
    vec![
        Operation::new("CertificateService_ListCertificates", "GET /api/v1/certificates", rule("get"), list),
        Operation::new("CertificateService_CreateCertificate", "POST /api/v1/certificates", rule("create"), create)
            .with_body("certificates"),
        Operation::new("CertificateService_DeleteCertificate", "DELETE /api/v1/certificates", rule("delete"), delete),
    ]
}

#[derive(Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct Certificate {
    server_name: String,
    /// ssh or https.
    cert_type: String,
    /// The key's algorithm.
    cert_sub_type: String,
    /// Base64 of PEM, or of an SSH key as `known_hosts` has it.
    cert_data: Option<String>,
    /// An SSH key's fingerprint, or a certificate's subject.
    cert_info: String,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
struct Query {
    host_name_pattern: String,
    cert_type: String,
    /// Applies to SSH keys.
    cert_sub_type: String,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
struct Create {
    certificates: List<Certificate>,
    upsert: bool,
}

impl Certificate {
    fn text(&self) -> Result<String> {
        let bytes = STANDARD.decode(self.cert_data.as_deref().unwrap_or_default().replace(['\r', '\n'], ""));
        bytes
            .ok()
            .and_then(|bytes| String::from_utf8(bytes).ok())
            .map_or_else(|| invalid("`certData` is not text in base64"), Ok)
    }
}

fn is_host_name(name: &str) -> bool {
    let is_label =
        |label: &str| !label.is_empty() && label.chars().all(|it| it.is_ascii_alphanumeric() || "-_".contains(it));
    name.len() <= MAX_HOST_BYTES && name.strip_suffix('.').unwrap_or(name).split('.').all(is_label)
}

struct Selection {
    hosts: Glob,
    query: Query,
}

impl Selection {
    /// Brackets stand for themselves, since they surround the name of a host with a port.
    fn new(query: Query) -> Result<Self> {
        let pattern = Some(query.host_name_pattern.as_str()).filter(|pattern| !pattern.is_empty()).unwrap_or("*");
        let hosts =
            Glob::new(&pattern.replace('[', r"\[").replace(']', r"\]")).or_else(|error| invalid(error.to_string()))?;
        match query.cert_type.as_str() {
            "" | "*" | "ssh" | "https" | "tls" => Ok(Self { hosts, query }),
            other => invalid(format!("unknown certificate type: {other:?}; use ssh or https")),
        }
    }

    fn has_key(&self, key: &Certificate) -> bool {
        ["", "*", "ssh"].contains(&self.query.cert_type.as_str())
            && ["", "*", &key.cert_sub_type].contains(&self.query.cert_sub_type.as_str())
            && self.hosts.matches(&key.server_name)
    }

    fn has_certificates_of(&self, host: &str) -> bool {
        self.query.cert_type != "ssh" && self.hosts.matches(host)
    }
}

async fn list(call: Call, query: Query) -> Result<List<Certificate>> {
    call.require(Certificates, "get", "")?;
    let selection = Selection::new(query)?;
    let mut keys = ssh::list(&config_map(&call, KNOWN_HOSTS_CONFIG_MAP).await?);
    keys.retain(|key| selection.has_key(key));
    let mut certificates = tls::list(&config_map(&call, TLS_CERTIFICATES_CONFIG_MAP).await?);
    certificates.retain(|certificate| selection.has_certificates_of(&certificate.server_name));
    Ok(keys.into_iter().chain(certificates).map(|it| Certificate { cert_data: None, ..it }).collect())
}

async fn edit(
    call: &Call,
    name: &str,
    did: &str,
    change: impl Fn(&mut Data) -> Result<Vec<Certificate>>,
) -> Result<Vec<Certificate>> {
    edit_config_map(call, name, |data| {
        let changed = change(data)?;
        let mut hosts: Vec<_> = changed.iter().map(|it| it.server_name.as_str()).collect();
        hosts.dedup();
        let did = format!("{did} of {}", hosts.join(", "));
        Ok((changed, did))
    })
    .await
}

async fn create(call: Call, Create { certificates, upsert }: Create) -> Result<List<Certificate>> {
    call.require(Certificates, "create", "")?;
    if let Some(other) = certificates.items.iter().find(|it| !matches!(it.cert_type.as_str(), "ssh" | "https")) {
        return invalid(format!("unknown certificate type: {:?}; use ssh or https", other.cert_type));
    }
    let add = |data: &mut Data, cert_type: &str| -> Result<Vec<Certificate>> {
        let add_one = if cert_type == "ssh" { ssh::add } else { tls::add };
        let given = certificates.items.iter().filter(|it| it.cert_type == cert_type);
        Ok(given.map(|it| add_one(data, it, upsert)).collect::<Result<Vec<_>>>()?.into_iter().flatten().collect())
    };
    // So that a fault in the second ConfigMap's share leaves the first alone too.
    add(&mut config_map(&call, TLS_CERTIFICATES_CONFIG_MAP).await?, "https")?;
    let keys = edit(&call, KNOWN_HOSTS_CONFIG_MAP, "added SSH keys", |data| add(data, "ssh")).await?;
    let added = edit(&call, TLS_CERTIFICATES_CONFIG_MAP, "added certificates", |data| add(data, "https")).await?;
    Ok(keys.into_iter().chain(added).collect())
}

async fn delete(call: Call, query: Query) -> Result<List<Certificate>> {
    call.require(Certificates, "delete", "")?;
    if query.host_name_pattern.is_empty() {
        return invalid("name the hosts in `hostNamePattern`; `*` deletes the keys and certificates of all");
    }
    let selection = Selection::new(query)?;
    let remove_keys = |data: &mut Data| Ok(ssh::remove(data, |key| selection.has_key(key)));
    let keys = edit(&call, KNOWN_HOSTS_CONFIG_MAP, "deleted SSH keys", remove_keys).await?;
    let is_for_keys =
        !matches!(selection.query.cert_sub_type.as_str(), "" | "*") && selection.query.cert_type.is_empty();
    let remove = |data: &mut Data| Ok(tls::remove(data, |host| !is_for_keys && selection.has_certificates_of(host)));
    let removed = edit(&call, TLS_CERTIFICATES_CONFIG_MAP, "deleted certificates", remove).await?;
    Ok(keys.into_iter().chain(removed).collect())
}
