//! Where an artifact is, and what is wanted of that place.

use std::fmt;

use headway_model::repository::Access;
use headway_model::semver::{Constraint, Version};
use headway_model::{Digest, Digester, redact_repo_url};
use url::Url;

use super::Artifact;
use crate::http;

const MAX_TEXT_BYTES: usize = 4096;

pub(super) struct Address {
    /// The place, the Secret and the trust settings. What was read under one key is never served under another.
    pub key: Digest,
    pub place: Place,
    pub want: Want,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Place {
    /// Its path ends in a slash.
    Charts(Url),
    Registry(Repository),
    File(Url),
    /// Says what is wrong with the address.
    Nowhere(String),
}

/// A repository in an OCI registry.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Repository {
    /// Ends in `/v2/<name>/`.
    pub api: Url,
    pub name: String,
    shown: String,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) enum Want {
    Chart { name: String, version: String, pass_credentials: bool },
    Oci { revision: String },
    File,
}

impl Address {
    pub fn new(artifact: &Artifact, access: &Access) -> Self {
        let want = match artifact {
            Artifact::Chart { name, version, pass_credentials, .. } => Want::Chart {
                name: name.trim().to_owned(),
                version: Some(version.trim()).filter(|version| !version.is_empty()).unwrap_or("*").to_owned(),
                pass_credentials: *pass_credentials,
            },
            Artifact::Oci { revision, .. } => Want::Oci { revision: revision.trim().to_owned() },
            Artifact::File { .. } => Want::File,
        };
        let url = artifact.url().trim();
        let place = Place::new(url, &want, access)
            .unwrap_or_else(|flaw| Place::Nowhere(format!("the address {:?} {flaw}", redacted(url))));
        let (kind, whole) = match &place {
            Place::Charts(url) => ("charts", url.as_str()),
            Place::Registry(repository) => ("registry", repository.api.as_str()),
            Place::File(url) => ("file", url.as_str()),
            Place::Nowhere(flaw) => ("nowhere", flaw.as_str()),
        };
        let key = Digester::default()
            .part(kind)
            .part(whole)
            .part([u8::from(access.credential.is_some()), u8::from(access.insecure)])
            .part(access.credential.as_ref().map_or("", |credential| &credential.secret))
            .part(access.ca_certificates.as_deref().unwrap_or_default())
            .part(redact_repo_url(access.proxy.expose()))
            .part(&access.no_proxy);
        Self { key: key.finish(), place, want }
    }
}

impl Place {
    fn new(url: &str, want: &Want, access: &Access) -> Result<Self, &'static str> {
        let web = || {
            let url = Url::parse(url).ok().filter(http::is_web);
            url.ok_or("is no http:// or https:// URL; check its scheme, host and port")
        };
        if url.len().max(want.revision().len()) > MAX_TEXT_BYTES || url.contains(char::is_control) {
            return Err("or its revision is too long, or holds a control character; correct it");
        }
        match want {
            Want::Chart { name, .. } if name.is_empty() || name.len() > MAX_TEXT_BYTES => {
                Err("comes without the name of a chart; set `chart`")
            }
            Want::Chart { name, .. } if access.enable_oci || url.starts_with("oci://") || !url.contains("://") => {
                Repository::new(&format!("{}/{name}", url.trim_end_matches('/')), access).map(Self::Registry)
            }
            Want::Chart { .. } => {
                let mut url = web()?;
                url.set_path(&format!("{}/", url.path().trim_end_matches('/')));
                Ok(Self::Charts(url))
            }
            Want::Oci { revision } if revision.is_empty() => {
                Err("comes without a revision; set `targetRevision` to a tag, a digest or a range")
            }
            Want::Oci { .. } => Repository::new(url, access).map(Self::Registry),
            Want::File => web().map(Self::File),
        }
    }
}

/// Without credentials.
impl fmt::Display for Place {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Charts(url) => formatter.write_str(http::shown(url).trim_end_matches('/')),
            Self::Registry(repository) => repository.fmt(formatter),
            Self::File(url) => formatter.write_str(&http::shown(url)),
            Self::Nowhere(_) => formatter.write_str("an invalid address"),
        }
    }
}

impl Repository {
    pub fn new(url: &str, access: &Access) -> Result<Self, &'static str> {
        const MALFORMED: &str = "is not a repository in a registry; \
            write a host and a path in lower case, with no tag and no password";
        let address = match url.split_once("://") {
            Some(("http", _)) if !access.force_plain_http => {
                return Err("is a registry without TLS; set `insecureOCIForceHttp` in its Secret to allow that");
            }
            Some(("oci" | "https" | "http", address)) => address,
            Some(_) => return Err(MALFORMED),
            None => url,
        };
        let address = address.trim_end_matches('/');
        let (host, name) = address.split_once('/').ok_or(MALFORMED)?;
        let is_letter = |c: char| c.is_ascii_lowercase() || c.is_ascii_digit();
        let is_part =
            |part: &str| part.starts_with(is_letter) && part.chars().all(|c| is_letter(c) || "._-".contains(c));
        if host.is_empty() || host.contains(['@', '?', '#', '\\']) || !name.split('/').all(is_part) {
            return Err(MALFORMED);
        }
        let host = if host == "docker.io" { "registry-1.docker.io" } else { host };
        let scheme = if access.force_plain_http { "http" } else { "https" };
        let api = Url::parse(&format!("{scheme}://{host}/v2/{name}/")).map_err(|_| MALFORMED)?;
        Ok(Self { api, name: name.to_owned(), shown: format!("oci://{address}") })
    }
}

impl fmt::Display for Repository {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.shown)
    }
}

impl Want {
    pub fn revision(&self) -> &str {
        match self {
            Self::Chart { version: revision, .. } | Self::Oci { revision } => revision,
            Self::File => "",
        }
    }

    /// The OCI digest, if the revision is `sha256:…` or `tag@sha256:…`.
    pub fn digest(&self) -> Option<&str> {
        self.revision().rsplit('@').next().filter(|digest| is_digest(digest))
    }

    /// Whether it names one chart version or one digest, and not whatever is newest.
    pub fn is_exact(&self) -> bool {
        self.digest().is_some() || matches!(self, Self::Chart { version, .. } if Version::is_complete(version))
    }

    /// The range to match a registry's tags against. For a chart `1.2` is one, as Helm has it.
    pub fn range(&self) -> Option<Constraint> {
        let is_one_tag = match self {
            Self::Chart { version, .. } => Version::is_complete(version),
            _ => Version::parse(self.revision()).is_some(),
        };
        Constraint::parse(self.revision()).filter(|_| !is_one_tag)
    }
}

pub(super) fn is_digest(text: &str) -> bool {
    let is_hex = |hex: &str| hex.len() == 64 && hex.bytes().all(|byte| matches!(byte, b'0'..=b'9' | b'a'..=b'f'));
    text.strip_prefix("sha256:").is_some_and(is_hex)
}

/// Even in a malformed URL, where there is no telling where a password begins.
pub(super) fn redacted(url: &str) -> String {
    if let Some(url) = Url::parse(url).ok().filter(http::is_web) {
        return http::shown(&url);
    }
    let url = url.rsplit_once('@').map_or(url.to_owned(), |(_, rest)| format!("***@{rest}"));
    url.chars().take_while(|c| *c != '?').take(200).collect()
}
