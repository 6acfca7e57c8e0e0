//! The address of a repository: checked before Git sees it, and shown without its credentials.

use std::fmt;
use std::sync::Arc;

use headway_model::repository::Access;
use headway_model::{Digester, normalize_repo_url, redact_repo_url};

const MAX_URL_BYTES: usize = 4096;

/// A repository and the credential that opens it. What was read under one key is never served under another.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct RepoKey(pub(crate) [u8; 32]);

impl AsRef<[u8]> for RepoKey {
    fn as_ref(&self) -> &[u8] {
        &self.0
    }
}

impl fmt::Display for RepoKey {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.iter().try_for_each(|byte| write!(formatter, "{byte:02x}"))
    }
}

/// A URL that is safe to hand to Git, and how to reach it. It prints without credentials.
#[derive(Clone, PartialEq, Eq)]
pub struct Remote {
    url: Arc<str>,
    access: Arc<Access>,
    key: RepoKey,
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("the repository URL {url:?} {cause}")]
pub struct InvalidUrl {
    url: String,
    cause: &'static str,
}

impl Remote {
    pub fn new(url: &str, access: &Access) -> Result<Self, InvalidUrl> {
        let url = url.trim();
        check(url).map_err(|cause| {
            // In a malformed URL there is no telling where a password begins.
            let shown = url.rsplit_once('@').map_or(url.to_owned(), |(_, rest)| format!("***@{rest}"));
            InvalidUrl { url: shown.chars().take(200).collect(), cause }
        })?;
        Ok(Self::checked(url.into(), access))
    }

    fn checked(url: Arc<str>, access: &Access) -> Self {
        // On a disk, `App`, `app` and `app.git` are three repositories.
        let repository = if is_local(&url) { url.to_string() } else { normalize_repo_url(&url) };
        // Tokens, host keys and CAs are left out: they rotate, and at one time are the same for all who share a key.
        let key = Digester::default()
            .part(repository)
            .part(credential(&url).unwrap_or_default())
            .part(access.credential.as_ref().map_or("", |credential| &credential.secret))
            .part([access.credential.is_some(), access.insecure, access.enable_lfs].map(u8::from))
            .part(redact_repo_url(access.proxy.expose()))
            .part(&access.no_proxy);
        let key = RepoKey(key.finish().as_ref().try_into().unwrap_or_default());
        Self { url, access: Arc::new(access.clone()), key }
    }

    /// The same URL, reached in another way.
    pub fn with_access(&self, access: &Access) -> Self {
        Self::checked(self.url.clone(), access)
    }

    pub fn access(&self) -> &Access {
        &self.access
    }

    pub fn key(&self) -> RepoKey {
        self.key
    }

    /// The URL as it was written, which may hold a password.
    pub(crate) fn url(&self) -> &str {
        &self.url
    }

    /// Whatever must be struck from a message, should a program repeat it.
    pub(crate) fn secrets(&self) -> impl Iterator<Item = &str> {
        fn password(url: &str) -> Option<&str> {
            let credential = credential(url)?;
            let (user, password) = credential.split_once(':').unwrap_or((credential, ""));
            Some(if password.is_empty() { user } else { password })
        }
        let stored = self.access.credential.iter().flat_map(|it| [it.password.expose(), it.bearer_token.expose()]);
        let in_urls = [&self.url, self.access.proxy.expose()].into_iter().filter_map(password);
        stored.chain(in_urls).filter(|secret| !secret.is_empty())
    }
}

impl fmt::Display for Remote {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&redact_repo_url(&self.url))
    }
}

impl fmt::Debug for Remote {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, formatter)
    }
}

fn is_local(url: &str) -> bool {
    url.starts_with('/') || url.starts_with("file://")
}

fn credential(url: &str) -> Option<&str> {
    let (scheme, rest) = url.split_once("://")?;
    let (user, _) = rest.split('/').next()?.rsplit_once('@')?;
    (scheme != "ssh" || user.contains(':')).then_some(user)
}

fn check(url: &str) -> Result<(), &'static str> {
    const UNKNOWN: &str = "is not one that Git may use here; \
        write an https://, http://, ssh://, git:// or file:// URL, user@host:path, or an absolute path";
    if url.is_empty() {
        return Err("is empty; set `repoURL`");
    }
    if url.len() > MAX_URL_BYTES || url.contains(char::is_control) {
        return Err("is too long or holds a control character; correct `repoURL`");
    }
    if url.starts_with('/') || url.starts_with("file:///") {
        return Ok(());
    }
    let is_host = |host: &str| !host.is_empty() && !host.starts_with('-');
    match url.split_once("://") {
        Some(("http" | "https" | "ssh" | "git", _)) => match url::Url::parse(url) {
            Ok(parsed) if parsed.host_str().is_some_and(is_host) && !parsed.username().starts_with('-') => Ok(()),
            _ => Err("is malformed; check its host and port, and percent-encode any password"),
        },
        Some(_) => Err(UNKNOWN),
        None => match url.split_once(':') {
            // `name::address` would run a remote helper, and `user:password@host` has lost its scheme.
            Some((login, path)) if !login.contains('/') && !path.starts_with([':', '-']) && !path.contains('@') => {
                login.split('@').all(is_host).then_some(()).ok_or(UNKNOWN)
            }
            _ => Err(UNKNOWN),
        },
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn remote(url: &str) -> Result<Remote, InvalidUrl> {
        Remote::new(url, &Access::default())
    }

    #[test]
    fn only_known_transports_are_accepted() {
        let accepted = ["https://a.test/b", "ssh://git@a.test:22/b", "git@a.test:b/c.git", "git://a.test/b", "/a b"];
        for url in accepted {
            assert!(remote(url).is_ok(), "{url}");
        }
        let refused = ["", "--help", "-x:y", "ext::true", "ftp://a.test/b", "ssh://-x/b", "git@-x:b", "a/b", "/a\nb"];
        for url in refused {
            assert!(remote(url).is_err(), "{url}");
        }
    }

    #[test]
    fn a_key_is_a_repository_and_its_credential() {
        let same = |left, right| remote(left).unwrap().key() == remote(right).unwrap().key();
        assert!(same("https://A.test/b.git", "https://a.test/b"));
        assert!(same("git@a.test:b.git", "ssh://git@a.test/b"));
        assert!(!same("https://me:pass@a.test/b", "https://me:PASS@a.test/b"));
        assert!(!same("/srv/app", "/srv/app.git"));
    }

    #[test]
    fn no_password_is_shown_even_in_a_malformed_url() {
        for url in ["https://me:hunter2@a.test/b", "https://me:hunter2/x@a.test/b", "me:hunter2@a.test/b"] {
            let shown = format!("{:?}", remote(url));
            assert!(shown.contains("a.test/b") && !shown.contains("hunter2"), "{shown}");
        }
    }
}
