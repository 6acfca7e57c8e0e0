//! A repository or a credential template: as a request gives it, as its Secret holds it, and as a reply shows it.

use headway_model::{normalize_repo_url, parse_go_bool, redact_repo_url};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use crate::api::secrets::{Entry, shown_proxy};

/// All that a reply may hold, besides the URL and the proxy. Whatever is not listed stays in the Secret.
const SHOWN: [&str; 17] = [
    "type",
    "name",
    "project",
    "insecure",
    "enableLfs",
    "enableOCI",
    "insecureOCIForceHttp",
    "noProxy",
    "forceHttpBasicAuth",
    "githubAppID",
    "githubAppInstallationID",
    "githubAppEnterpriseBaseUrl",
    "useAzureWorkloadIdentity",
    "azureActiveDirectoryEndpoint",
    "azureServicePrincipalClientId",
    "azureServicePrincipalTenantId",
    "depth",
];

/// The kinds of credential, each with a key that holds one.
const CREDENTIALS: [(&str, &str); 8] = [
    ("basic", "username"),
    ("basic", "password"),
    ("bearer", "bearerToken"),
    ("ssh", "sshPrivateKey"),
    ("tls", "tlsClientCertData"),
    ("githubApp", "githubAppPrivateKey"),
    ("gcp", "gcpServiceAccountKey"),
    ("azure", "azureServicePrincipalClientSecret"),
];

/// A template has no such fields, so its Secret keeps any keys of these names.
const NOT_IN_TEMPLATES: [&str; 7] =
    ["name", "project", "insecure", "insecureIgnoreHostKey", "enableLfs", "depth", "webhookManifestCacheWarmDisabled"];

#[derive(Clone, Copy, PartialEq, Eq)]
pub(in crate::api) enum Sort {
    Repository,
    Template,
}

/// A repository, or a credential template. Credentials can be written and never read.
#[derive(Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
#[schemars(rename = "Repository")]
pub(in crate::api) struct Settings {
    /// The URL. A credential template calls it `url`.
    #[serde(rename(serialize = "url", deserialize = "repo"), alias = "url")]
    pub url: String,
    /// git, helm or oci.
    pub r#type: String,
    pub name: String,
    pub project: String,
    username: String,
    password: String,
    bearer_token: String,
    ssh_private_key: String,
    tls_client_cert_data: String,
    tls_client_cert_key: String,
    github_app_private_key: String,
    #[serde(rename = "githubAppID")]
    github_app_id: i64,
    #[serde(rename = "githubAppInstallationID")]
    github_app_installation_id: i64,
    github_app_enterprise_base_url: String,
    gcp_service_account_key: String,
    use_azure_workload_identity: bool,
    azure_service_principal_client_id: String,
    azure_service_principal_client_secret: String,
    azure_service_principal_tenant_id: String,
    azure_active_directory_endpoint: String,
    insecure: bool,
    insecure_ignore_host_key: bool,
    enable_lfs: bool,
    #[serde(rename = "enableOCI", alias = "enableOci")]
    enable_oci: bool,
    #[serde(rename = "insecureOCIForceHttp", alias = "insecureOciForceHttp")]
    insecure_oci_force_http: bool,
    force_http_basic_auth: bool,
    proxy: String,
    no_proxy: String,
    depth: i64,
    webhook_manifest_cache_warm_disabled: bool,
}

impl Sort {
    pub fn secret_type(self) -> &'static str {
        if self == Self::Template { "repo-creds" } else { "repository" }
    }

    fn key(self, field: &str) -> Option<&str> {
        match field {
            _ if self == Self::Repository => Some(field),
            "azureServicePrincipalClientId" => Some("azureServicePrincipalClientID"),
            "azureServicePrincipalTenantId" => Some("azureServicePrincipalTenantID"),
            _ => Some(field).filter(|field| !NOT_IN_TEMPLATES.contains(field)),
        }
    }
}

impl Settings {
    /// The Secret with these settings in the place of its own: one that is left out is cleared, a credential too.
    /// Keys that mean nothing here stay, and so does the spelling of a value that has not changed.
    pub fn written_over(&self, sort: Sort, stored: Option<&Entry>) -> Entry {
        let mut entry = stored.cloned().unwrap_or_else(|| match sort {
            Sort::Repository => Entry::new("repo", &format!("{}{}", self.url, self.project)),
            Sort::Template => Entry::new("creds", &self.url),
        });
        let Value::Object(fields) = json!(self) else { return entry };
        for (key, value) in fields.iter().filter_map(|(field, value)| Some((sort.key(field)?, value))) {
            let is_same = match (key, value.as_str()) {
                ("url", Some(url)) => is_at(&entry, url),
                // A client may send back what it was shown.
                ("proxy", Some(proxy)) => [entry.text(key), &shown_proxy(entry.text(key))].contains(&proxy),
                ("type", Some("" | "git")) if stored.is_some() => matches!(entry.text(key), "" | "git"),
                _ => read_as(value, &entry, key) == *value,
            };
            match value {
                _ if is_same => {}
                Value::String(text) => entry.set(key, text),
                value => entry.set(key, &if is_unset(value) { String::new() } else { value.to_string() }),
            }
        }
        entry
    }
}

/// By its URL as it is stored, or as it is shown.
pub(in crate::api) fn is_at(entry: &Entry, url: &str) -> bool {
    let (own, wanted) = (entry.text("url"), normalize_repo_url(url));
    normalize_repo_url(own) == wanted || normalize_repo_url(&redact_repo_url(own)) == wanted
}

/// The value of a key, in the type that `like` has.
fn read_as(like: &Value, entry: &Entry, key: &str) -> Value {
    match like {
        Value::Bool(_) => (parse_go_bool(entry.text(key)) == Some(true)).into(),
        Value::Number(_) => entry.text(key).parse::<i64>().unwrap_or(0).into(),
        _ => entry.data.get(key).map_or("", String::as_str).into(),
    }
}

fn is_unset(value: &Value) -> bool {
    *value == false || *value == 0 || *value == ""
}

/// Since no credential is shown, a list could not otherwise say that there is one.
pub(in crate::api) fn credential_kinds(entry: &Entry) -> Vec<&'static str> {
    let held = CREDENTIALS.iter().filter(|(_, key)| !entry.text(key).is_empty());
    let mut kinds: Vec<_> = held.map(|(kind, _)| *kind).collect();
    kinds.dedup();
    kinds
}

/// A bare name in the URL stays where it is plainly no token, as in those that Azure DevOps and Bitbucket give out.
/// Terraform must get back what it has written.
pub(in crate::api) fn shown_url(entry: &Entry) -> String {
    let is_harmless = |url: url::Url| {
        let has_a_real_password = !matches!(entry.text("password"), "" | "x-oauth-basic");
        let is_the_accounts = has_a_real_password && entry.text("username") == url.username();
        url.password().is_none() && (is_the_accounts || url.path().split('/').any(|part| part == url.username()))
    };
    let url = entry.text("url");
    if url::Url::parse(url).is_ok_and(is_harmless) { url.to_owned() } else { redact_repo_url(url) }
}

pub(super) fn shown(entry: &Entry) -> Map<String, Value> {
    let types = json!(Settings::default());
    let mut fields: Map<_, _> = SHOWN.iter().map(|&key| (key.to_owned(), read_as(&types[key], entry, key))).collect();
    fields.insert("repo".to_owned(), shown_url(entry).into());
    fields.insert("proxy".to_owned(), shown_proxy(entry.text("proxy")).into());
    if parse_go_bool(entry.text("insecureIgnoreHostKey")) == Some(true) {
        fields.insert("insecure".to_owned(), true.into());
    }
    fields.retain(|_, value| !is_unset(value));
    if let kinds @ [_, ..] = &credential_kinds(entry)[..] {
        fields.insert("headwayCredentials".to_owned(), json!(kinds));
    }
    fields.entry("type").or_insert("git".into());
    fields
}

#[cfg(test)]
mod tests {
    use super::*;

    fn settings(fields: Value) -> Settings {
        serde_json::from_value(fields).unwrap()
    }

    #[test]
    fn a_name_in_the_url_is_shown_where_it_is_no_token() {
        for (login, password, expected) in [
            ("a", "", "a"),
            ("me", "secret", "me"),
            ("me", "x-oauth-basic", "***"),
            ("token", "secret", "***"),
            ("me:secret", "secret", "***"),
        ] {
            let fields =
                json!({"url": format!("https://{login}@git.example/a"), "username": "me", "password": password});
            let entry = settings(fields).written_over(Sort::Repository, None);
            assert_eq!(shown_url(&entry), format!("https://{expected}@git.example/a"));
        }
    }

    #[test]
    fn no_credential_is_shown() {
        let Value::Object(mut fields) = json!(Settings::default()) else { unreachable!() };
        for (_, value) in fields.iter_mut().filter(|(key, value)| value.is_string() && !SHOWN.contains(&key.as_str())) {
            *value = "swordfish".into();
        }
        fields["url"] = "https://me:swordfish@git.example/a".into();
        for proxy in ["http://me:swordfish@proxy.example", "me:swordfish@proxy.example"] {
            fields["proxy"] = proxy.into();
            let entry = settings(fields.clone().into()).written_over(Sort::Repository, None);
            assert_eq!(entry.text("password"), "swordfish");
            let shown = json!(shown(&entry));
            assert!(!shown.to_string().contains("swordfish"), "{shown}");

            let sent_back = settings(shown).written_over(Sort::Repository, Some(&entry));
            assert_eq!([sent_back.text("url"), sent_back.text("proxy")], [entry.text("url"), proxy]);
            assert_eq!(sent_back.text("password"), "");
        }
    }

    #[test]
    fn the_same_settings_change_nothing_and_unknown_keys_stay() {
        let data = [("url", "https://git.example/a.git"), ("insecure", "True"), ("enableLfs", "false"), ("ours", "1")];
        let stored = Entry { data: data.map(|(key, value)| (key.into(), value.into())).into(), ..Entry::default() };
        let same = settings(json!({"repo": "https://git.example/a", "type": "git", "insecure": true}));
        assert!(same.written_over(Sort::Repository, Some(&stored)) == stored);
        let other = settings(json!({"repo": "https://git.example/a", "githubAppID": 7}));
        let written = other.written_over(Sort::Repository, Some(&stored));
        assert_eq!(["insecure", "githubAppID", "ours"].map(|key| written.text(key)), ["", "7", "1"]);
    }
}
