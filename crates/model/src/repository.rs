//! How repositories are reached: the `repository` and `repo-creds` Secrets, and the ConfigMaps of trust.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::Arc;

use crate::signatures::Keyring;
use crate::{normalize_repo_url, parse_go_bool};

/// Text that must not reach a log or a message.
#[derive(Clone, Default, PartialEq, Eq)]
pub struct Sensitive(String);

impl Sensitive {
    pub fn new(text: impl Into<String>) -> Self {
        Self(text.into())
    }

    pub fn expose(&self) -> &str {
        &self.0
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}

impl fmt::Debug for Sensitive {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(if self.is_empty() { "\"\"" } else { "***" })
    }
}

/// What proves who we are. Empty text means not set.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Credential {
    /// The name of the Secret that it comes from. Caches are keyed by this, so a token may rotate and keep them.
    pub secret: String,
    pub username: String,
    pub password: Sensitive,
    pub bearer_token: Sensitive,
    pub ssh_private_key: Sensitive,
    pub tls_client_certificate: String,
    pub tls_client_key: Sensitive,
    pub github_app: Option<GitHubApp>,
    /// Keys of the Secret that name a way to log in that we do not support.
    pub unsupported: Vec<&'static str>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct GitHubApp {
    pub id: String,
    /// Empty where it is to be looked up from the repository's owner.
    pub installation_id: String,
    pub private_key: Sensitive,
    /// The API's root on GitHub Enterprise.
    pub enterprise_base_url: String,
}

/// All that is needed to reach one repository.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Access {
    pub credential: Option<Credential>,
    /// Check neither the server's certificate nor its SSH key.
    pub insecure: bool,
    pub enable_lfs: bool,
    pub enable_oci: bool,
    pub force_basic_auth: bool,
    /// Speak plain HTTP to an OCI registry.
    pub force_plain_http: bool,
    /// May hold a password.
    pub proxy: Sensitive,
    pub no_proxy: String,
    /// PEM certificates to trust for this host, from `argocd-tls-certs-cm`.
    pub ca_certificates: Option<Arc<str>>,
    /// From `argocd-ssh-known-hosts-cm`.
    pub known_hosts: Arc<str>,
}

/// One `repository` Secret, or one `repo-creds` Secret, whose URL is a prefix.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct RepositorySecret {
    pub is_template: bool,
    pub url: String,
    /// What chart dependencies call it, as `@name`.
    pub name: String,
    /// Empty where every project may use it.
    pub project: String,
    access: Access,
}

impl RepositorySecret {
    pub fn new(secret: &str, is_template: bool, data: &BTreeMap<String, String>) -> Self {
        let raw = |key: &str| data.get(key).cloned().unwrap_or_default();
        let text = |key: &str| raw(key).trim().to_owned();
        // `echo token | base64` leaves a line break, which no header or prompt can carry.
        let line = |key: &str| Sensitive::new(raw(key).trim_end_matches(['\r', '\n']));
        let flag = |key: &str| parse_go_bool(&text(key)) == Some(true);
        let github_app = GitHubApp {
            id: text("githubAppID"),
            installation_id: text("githubAppInstallationID"),
            private_key: Sensitive::new(raw("githubAppPrivateKey")),
            enterprise_base_url: text("githubAppEnterpriseBaseUrl"),
        };
        let unsupported = ["gcpServiceAccountKey", "useAzureWorkloadIdentity", "azureServicePrincipalClientSecret"];
        let credential = Credential {
            secret: String::new(),
            username: text("username"),
            password: line("password"),
            bearer_token: line("bearerToken"),
            ssh_private_key: Sensitive::new(raw("sshPrivateKey")),
            tls_client_certificate: raw("tlsClientCertData"),
            tls_client_key: Sensitive::new(raw("tlsClientCertKey")),
            github_app: Some(github_app).filter(|app| !app.private_key.is_empty()),
            unsupported: unsupported.into_iter().filter(|key| !matches!(text(key).as_str(), "" | "false")).collect(),
        };
        let access = Access {
            credential: (credential != Credential::default())
                .then(|| Credential { secret: secret.to_owned(), ..credential }),
            insecure: flag("insecure") || flag("insecureIgnoreHostKey"),
            enable_lfs: flag("enableLfs"),
            enable_oci: flag("enableOCI"),
            force_basic_auth: flag("forceHttpBasicAuth"),
            force_plain_http: flag("insecureOCIForceHttp"),
            proxy: Sensitive::new(text("proxy")),
            no_proxy: text("noProxy"),
            ..Access::default()
        };
        Self { is_template, url: text("url"), name: text("name"), project: text("project"), access }
    }

    /// None for a Secret whose `secret-type` label is that of something else.
    pub fn of_type(secret_type: &str, secret: &str, data: &BTreeMap<String, String>) -> Option<Self> {
        matches!(secret_type, "repository" | "repo-creds").then(|| Self::new(secret, secret_type == "repo-creds", data))
    }

    fn serves(&self, project: &str) -> bool {
        self.project.is_empty() || self.project == project
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Repositories {
    /// By the URL's normal form, then by the Secret's name.
    exact: BTreeMap<String, Vec<RepositorySecret>>,
    templates: Vec<(String, RepositorySecret)>,
    /// By host name.
    pub ca_certificates: BTreeMap<String, Arc<str>>,
    pub known_hosts: Arc<str>,
    pub keyring: Keyring,
}

impl Repositories {
    /// Takes the Secrets in the order of their names.
    pub fn set_secrets(&mut self, secrets: impl IntoIterator<Item = RepositorySecret>) {
        (self.exact, self.templates) = Default::default();
        for secret in secrets.into_iter().filter(|secret| !secret.url.is_empty()) {
            let url = lookup_form(&secret.url);
            if secret.is_template {
                self.templates.push((url, secret));
            } else {
                self.exact.entry(url).or_default().push(secret);
            }
        }
    }

    /// From the data of `argocd-ssh-known-hosts-cm`.
    pub fn set_known_hosts(&mut self, data: &BTreeMap<String, String>) {
        self.known_hosts = data.get("ssh_known_hosts").map_or("", String::as_str).into();
    }

    /// From the data of `argocd-tls-certs-cm`.
    pub fn set_ca_certificates(&mut self, data: &BTreeMap<String, String>) {
        self.ca_certificates = data.iter().map(|(host, pem)| (host.to_lowercase(), pem.as_str().into())).collect();
    }

    /// The URLs of the `repository` Secrets that name this project.
    pub fn scoped_to<'a>(&'a self, project: &'a str) -> impl Iterator<Item = &'a str> {
        self.exact.values().flatten().filter(move |secret| secret.project == project).map(|secret| &*secret.url)
    }

    /// How an Application of this project reaches this URL.
    pub fn access(&self, url: &str, project: &str) -> Access {
        let normal = lookup_form(url);
        let own = self.exact.get(&normal).into_iter().flatten().filter(|secret| secret.serves(project));
        let own = own.min_by_key(|secret| secret.project.is_empty()).map(|secret| secret.access.clone());
        let mut access = own.unwrap_or_default();
        let templates =
            self.templates.iter().filter(|(prefix, secret)| secret.serves(project) && is_prefix(prefix, &normal));
        if access.credential.is_none()
            && let Some((_, RepositorySecret { access: template, .. })) =
                templates.rev().max_by_key(|(prefix, _)| prefix.len())
        {
            access.credential = template.credential.clone();
            access.enable_oci |= template.enable_oci;
            access.force_basic_auth |= template.force_basic_auth;
            access.force_plain_http |= template.force_plain_http;
            if access.proxy.is_empty() {
                (access.proxy, access.no_proxy) = (template.proxy.clone(), template.no_proxy.clone());
            }
        }
        Access {
            ca_certificates: self.ca_certificates.get(host(&normal)).cloned(),
            known_hosts: self.known_hosts.clone(),
            ..access
        }
    }

    /// As [`Self::access`], for a chart that another depends on. A registry's Secret also serves the paths above
    /// and below its own.
    pub fn access_for_dependency(&self, url: &str, project: &str) -> Access {
        let (access, normal) = (self.access(url, project), lookup_form(url));
        if access.credential.is_some() || normal.contains("://") {
            return access;
        }
        let related = self
            .exact
            .iter()
            .filter(|(known, _)| !known.contains("://") && (is_prefix(known, &normal) || is_prefix(&normal, known)));
        let related = related.filter(|(known, _)| known.split('/').next() == normal.split('/').next());
        let usable = related.flat_map(|(_, secrets)| secrets).filter(|secret| secret.serves(project));
        usable
            .max_by_key(|secret| (secret.access.credential.is_some(), secret.url.len()))
            .map_or(access, |secret| self.access(&secret.url, project))
    }

    /// The URL of the repository that a chart dependency calls `@name` or `alias:name`.
    pub fn url_named(&self, name: &str, project: &str) -> Option<&str> {
        let mut named = self.exact.values().flatten().filter(|secret| secret.name == name && secret.serves(project));
        named.next().map(|secret| secret.url.as_str())
    }
}

/// A registry is written with `oci://` in a chart's dependencies, and without in its Secret.
fn lookup_form(url: &str) -> String {
    normalize_repo_url(url.trim().strip_prefix("oci://").unwrap_or(url))
}

/// A plain prefix, as in Argo CD, except that it must cover the whole host: a credential for `https://git.example`
/// does not go to `https://git.example.evil`.
fn is_prefix(prefix: &str, url: &str) -> bool {
    url.starts_with(prefix) && (host(prefix).is_empty() || host(prefix) == host(url))
}

fn host(url: &str) -> &str {
    let authority = url.split_once("://").map_or(url, |(_, rest)| rest).split('/').next().unwrap_or_default();
    let host_and_port = authority.rsplit('@').next().unwrap_or_default();
    host_and_port.rsplit_once(':').filter(|(_, port)| !port.ends_with(']')).map_or(host_and_port, |(host, _)| host)
}

#[cfg(test)]
mod tests {
    use super::*;

    type Data<'a> = &'a [(&'a str, &'a str)];

    fn repositories(secrets: &[(&str, bool, Data<'_>)]) -> Repositories {
        let mut repositories = Repositories::default();
        repositories.set_secrets(secrets.iter().map(|(name, is_template, data)| {
            let data = data.iter().map(|(key, value)| (key.to_string(), value.to_string())).collect();
            RepositorySecret::new(name, *is_template, &data)
        }));
        repositories
    }

    #[test]
    fn the_projects_own_secret_comes_first_and_the_longest_template_last() {
        let repositories = repositories(&[
            ("global", false, &[("url", "https://git.example/team/a"), ("password", "x")]),
            ("ours", false, &[("url", "https://GIT.example/team/a.git"), ("password", "x"), ("project", "ours")]),
            ("private", false, &[("url", "https://other.example/b"), ("password", "x"), ("project", "ours")]),
            ("bare", false, &[("url", "https://git.example/team/c"), ("enableLfs", "true")]),
            ("host", true, &[("url", "https://git.example"), ("password", "x")]),
            ("team", true, &[("url", "https://git.example/team"), ("password", "x")]),
            ("registry", false, &[("url", "registry.example:5000/charts"), ("password", "x")]),
        ]);
        let cases = [
            ("https://git.example/team/a", "ours", Some("ours")),
            ("https://git.example/team/a", "theirs", Some("global")),
            ("https://other.example/b", "theirs", None),
            ("https://git.example/team/c", "ours", Some("team")),
            ("https://git.example/d", "ours", Some("host")),
            ("https://git.example.evil/d", "ours", None),
            ("https://git.example@evil.example/d", "ours", None),
            ("oci://registry.example:5000/charts", "ours", Some("registry")),
        ];
        for (url, project, secret) in cases {
            let credential = repositories.access(url, project).credential;
            assert_eq!(credential.map(|credential| credential.secret).as_deref(), secret, "{url} for {project}");
        }
        assert!(repositories.access("https://git.example/team/c", "ours").enable_lfs);
    }

    #[test]
    fn a_registrys_secret_serves_dependencies_on_related_paths() {
        let repositories = repositories(&[
            ("org", false, &[("url", "registry.example/org"), ("password", "x"), ("project", "ours")]),
            ("web", false, &[("url", "https://charts.example/a"), ("password", "x")]),
        ]);
        let cases = [
            ("oci://registry.example/org/charts", "ours", true),
            ("oci://registry.example", "ours", true),
            ("oci://registry.example/org/charts", "theirs", false),
            ("oci://registry.example/other", "ours", false),
            ("oci://registry.example:5000/org", "ours", false),
            ("oci://registry.ex", "ours", false),
            ("https://charts.example/a/b", "ours", false),
        ];
        for (url, project, has_one) in cases {
            assert_eq!(
                repositories.access_for_dependency(url, project).credential.is_some(),
                has_one,
                "{url} for {project}"
            );
        }
    }

    #[test]
    fn a_secret_does_not_print() {
        let data: &[_] =
            &[("url", "https://git.example/a"), ("password", "swordfish\n"), ("proxy", "http://me:marlin@proxy")];
        let access = repositories(&[("a", false, data)]).access("https://git.example/a", "");
        assert_eq!(access.credential.as_ref().unwrap().password.expose(), "swordfish");
        assert!(!format!("{access:?}").contains("swordfish") && !format!("{access:?}").contains("marlin"));
    }
}
