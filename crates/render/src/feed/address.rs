//! Decides where each input comes from, and with which credential.

use headway_model::application::Source;
use headway_model::repository::Access;
use headway_model::{Digest, Digester, redact_repo_url};
use headway_source::{Artifact, Remote, Revision};

use crate::Surroundings;
use crate::job::{Need, Pinned};
use crate::local::WorkingTrees;
use crate::recipe::Kind;

pub(super) enum Address {
    Git(Remote, Revision),
    Artifact(Artifact, Box<Access>),
    Local { url: String, pinned: Pinned },
    Refused(String),
}

pub(super) struct Resolver<'a> {
    pub project: &'a str,
    pub surroundings: &'a Surroundings,
    pub local: &'a WorkingTrees,
    pub offline: bool,
}

impl Resolver<'_> {
    /// The caller has seen to it that the project permits the source.
    pub fn source(&self, source: &Source, revision: Option<&String>) -> Address {
        let revision = revision.map(String::as_str).filter(|revision| !revision.is_empty());
        let (url, revision) = (source.repo_url.trim(), revision.unwrap_or(source.target_revision()).trim());
        let access = self.access(url);
        self.stand_in(url, Kind::of(source)).unwrap_or_else(|| match Kind::of(source) {
            Kind::Git => git(url, Revision::new(revision, source.tag_prefix.as_deref().unwrap_or_default()), &access),
            Kind::Chart { name } => chart(url, name, revision, source, access),
            Kind::Oci => Address::Artifact(Artifact::Oci { url: url.into(), revision: revision.into() }, access.into()),
        })
    }

    /// What `source`'s files ask for is the word of whoever can commit there, and the project has not agreed to it.
    pub fn need(&self, need: &Need, source: &Source) -> Address {
        let (url, kind) = match need {
            Need::Git { url, .. } | Need::File { url } => (url.trim(), Kind::Git),
            Need::Chart { repository, name, .. } => (repository.trim(), Kind::Chart { name }),
        };
        if is_on_this_machine(url) && self.local.get(url).is_none() {
            return Address::Refused(format!("{url:?} is a local path, which a source may not ask for; write a URL"));
        }
        if let Some(address) = self.stand_in(url, kind) {
            return address;
        }
        let mut access = match need {
            Need::Chart { .. } => self.surroundings.repositories.access_for_dependency(url, self.project),
            _ => self.access(url),
        };
        access.credential = match need {
            // A login that is written in the URL is the one that was meant.
            Need::Git { .. } if redact_repo_url(url) != url => None,
            Need::Git { .. } if server(url) == server(&source.repo_url) => self.access(&source.repo_url).credential,
            Need::Git { .. } => None,
            Need::Chart { .. } | Need::File { .. } => access.credential.filter(|_| self.permits(url)),
        };
        match need {
            Need::Git { revision, .. } => git(url, Revision::new(revision, ""), &access),
            Need::Chart { name, version, .. } => chart(url, name, version, source, access),
            Need::File { .. } => Address::Artifact(Artifact::File { url: url.into() }, access.into()),
        }
    }

    fn stand_in(&self, url: &str, kind: Kind<'_>) -> Option<Address> {
        if let Some(pinned) = self.local.get(url) {
            return Some(Address::Local { url: url.to_owned(), pinned: pinned.clone() });
        }
        let what = match kind {
            _ if !self.offline || is_on_this_machine(url) => return None,
            Kind::Chart { name } => format!("the chart {name:?} of {}", redact_repo_url(url)),
            Kind::Git | Kind::Oci => redact_repo_url(url),
        };
        Some(Address::Refused(format!(
            "{what} is remote, and this render is offline; give a folder for it, or go online"
        )))
    }

    fn access(&self, url: &str) -> Access {
        self.surroundings.repositories.access(url, self.project)
    }

    /// A project names a registry with or without its scheme.
    fn permits(&self, url: &str) -> bool {
        std::iter::once(url).chain(url.strip_prefix("oci://")).any(|url| (self.surroundings.permits)(url))
    }
}

fn git(url: &str, revision: Revision, access: &Access) -> Address {
    Remote::new(url, access)
        .map_or_else(|invalid| Address::Refused(invalid.to_string()), |it| Address::Git(it, revision))
}

fn chart(repository: &str, name: &str, version: &str, source: &Source, access: Access) -> Address {
    let pass_credentials = source.helm.as_ref().is_some_and(|helm| helm.pass_credentials == Some(true));
    let artifact =
        Artifact::Chart { repository: repository.into(), name: name.into(), version: version.into(), pass_credentials };
    Address::Artifact(artifact, access.into())
}

/// Names an artifact's repository and the credential that opens it.
pub(super) fn origin(artifact: &Artifact, access: &Access) -> Digest {
    Digester::default().part(artifact.url()).part(access.credential.as_ref().map_or("", |it| &it.secret)).finish()
}

fn is_on_this_machine(url: &str) -> bool {
    url.starts_with(['/', '.', '~']) || url.get(..5).is_some_and(|scheme| scheme.eq_ignore_ascii_case("file:"))
}

/// The scheme, host and port. A credential for HTTPS must not travel in the clear, or to a neighbour's port.
fn server(url: &str) -> (String, String) {
    let url = url.trim().to_lowercase();
    let (scheme, authority) = match url.split_once("://") {
        Some((scheme, rest)) => (scheme, rest.split(['/', '\\', '?', '#']).next()),
        None => ("ssh", url.split(':').next()),
    };
    let place = authority.unwrap_or_default().rsplit('@').next().unwrap_or_default();
    let usual_port = match scheme {
        "https" => ":443",
        "http" => ":80",
        _ => ":22",
    };
    (scheme.to_owned(), place.strip_suffix(usual_port).unwrap_or(place).to_owned())
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use headway_model::repository::{Repositories, RepositorySecret};

    use super::*;

    #[test]
    fn a_further_pin_gets_only_the_credential_that_is_its_due() {
        let secrets = [
            ("own", "https://git.test/web"),
            ("neighbour", "https://git.test/base"),
            ("stranger", "https://other.test/base"),
            ("charts", "https://charts.test"),
            ("registry", "registry.test/charts"),
            ("forbidden", "https://forbidden.test"),
        ];
        let mut repositories = Repositories::default();
        repositories.set_secrets(secrets.map(|(name, url)| {
            let data = [("url", url), ("password", "x")].map(|(key, value)| (key.to_owned(), value.to_owned()));
            RepositorySecret::new(name, false, &data.into())
        }));
        let permits = Arc::new(|url: &str| !url.contains("forbidden") && !url.starts_with("oci:"));
        let surroundings = Surroundings { repositories: repositories.into(), permits, ..Default::default() };
        let resolver =
            Resolver { project: "a", surroundings: &surroundings, local: &WorkingTrees::new(&[]), offline: false };
        let source = Source { repo_url: "https://git.test/web".to_owned(), ..Default::default() };

        let base = |url: &str| Need::Git { url: url.into(), revision: "main".into() };
        let chart = |url: &str| Need::Chart { repository: url.into(), name: "a".into(), version: "1".into() };
        let cases = [
            (base("https://git.test/base"), "own"),
            (base("https://GIT.test:443/other"), "own"),
            (base("http://git.test/base"), "none"),
            (base("https://me:mine@git.test/base"), "none"),
            (base("https://git.test:8443/base"), "none"),
            (base("https://git.test@other.test/base"), "none"),
            (base("https://other.test#@git.test/base"), "none"),
            (base("https://other.test/base"), "none"),
            (chart("https://charts.test"), "charts"),
            (chart("oci://registry.test/charts"), "registry"),
            (chart("https://forbidden.test"), "none"),
            (Need::File { url: "https://forbidden.test".into() }, "none"),
            (base("/srv/base"), "refused"),
            (base("file:///srv/base"), "refused"),
            (chart("../charts"), "refused"),
            (Need::File { url: "FILE:///values.yaml".into() }, "refused"),
        ];
        for (need, expected) in cases {
            let secret = |access: &Access| access.credential.as_ref().map_or("none", |it| &it.secret).to_owned();
            let got = match resolver.need(&need, &source) {
                Address::Git(remote, _) => secret(remote.access()),
                Address::Artifact(_, access) => secret(&access),
                Address::Local { .. } | Address::Refused(_) => "refused".to_owned(),
            };
            assert_eq!(got, expected, "{need:?}");
        }
    }
}
