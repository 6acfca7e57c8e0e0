//! The parts of a repository's URL, and the URLs of its submodules.

use headway_model::repository::Access;
use url::Url;

use crate::Remote;

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Transport {
    Local,
    Ssh,
    /// `git://`.
    Daemon,
    /// The URL holds no credential.
    Web(Url),
}

/// `scheme://login@server/path`, `login@server:path` or `/path`.
struct Parts<'a> {
    scheme: Option<&'a str>,
    login: Option<&'a str>,
    server: &'a str,
    path: &'a str,
}

impl<'a> Parts<'a> {
    fn of(url: &'a str) -> Self {
        let (scheme, (authority, path)) = match url.split_once("://") {
            _ if url.starts_with('/') => (None, ("", url)),
            Some((scheme, rest)) => (Some(scheme), rest.split_at(rest.find('/').unwrap_or(rest.len()))),
            None => (None, url.split_once(':').unwrap_or(("", url))),
        };
        let (login, server) = authority.rsplit_once('@').map_or((None, authority), |(login, at)| (Some(login), at));
        Self { scheme, login, server, path }
    }

    fn text(&self) -> String {
        let Self { server, path, .. } = *self;
        let login = self.login.map(|login| format!("{login}@")).unwrap_or_default();
        match self.scheme {
            Some(scheme) => format!("{scheme}://{login}{server}{path}"),
            None if server.is_empty() => path.to_owned(),
            None => format!("{login}{server}:{path}"),
        }
    }

    fn host_and_port(&self) -> (&'a str, Option<u16>) {
        let with_port = self.server.rsplit_once(':').and_then(|(host, port)| Some((host, Some(port.parse().ok()?))));
        with_port.unwrap_or((self.server, None))
    }
}

impl Remote {
    /// The URL without any credential: what Git is given.
    pub(crate) fn address(&self) -> String {
        let parts = Parts::of(self.url());
        let user = parts.login.and_then(|login| login.split(':').next());
        Parts { login: user.filter(|_| matches!(parts.scheme, None | Some("ssh"))), ..parts }.text()
    }

    /// The user and password in an HTTP URL.
    pub(crate) fn login(&self) -> Option<(String, String)> {
        let parts = Parts::of(self.url());
        let login = parts.login.filter(|_| matches!(parts.scheme, Some("http" | "https")))?;
        let (user, password) = login.split_once(':').unwrap_or((login, ""));
        let decode = |text| percent_encoding::percent_decode_str(text).decode_utf8_lossy().into_owned();
        Some((decode(user), decode(password)))
    }

    pub(crate) fn transport(&self) -> Transport {
        match Parts::of(self.url()) {
            Parts { server: "", .. } => Transport::Local,
            Parts { scheme: None | Some("ssh"), .. } => Transport::Ssh,
            Parts { scheme: Some("git"), .. } => Transport::Daemon,
            _ => Url::parse(&self.address()).map_or(Transport::Daemon, Transport::Web),
        }
    }

    pub(crate) fn host(&self) -> String {
        Parts::of(self.url()).host_and_port().0.to_lowercase()
    }

    pub(crate) fn port(&self) -> Option<u16> {
        Parts::of(self.url()).host_and_port().1
    }

    /// Where `ssh` is to log in, and the repository's path there.
    pub(crate) fn ssh_destination(&self) -> (String, String) {
        let address = self.address();
        let parts = Parts::of(&address);
        (Parts { scheme: Some("ssh"), path: "", ..parts }.text(), parts.path.to_owned())
    }

    /// The repository that `.gitmodules` calls `url`. It gets this one's credential only on the same server.
    pub(crate) fn submodule(&self, url: &str) -> Result<Self, String> {
        let own = Parts::of(self.url());
        let url = if url.starts_with("./") || url.starts_with("../") {
            let path = relative(own.path, url).ok_or("its URL has more `../` than the repository's has folders")?;
            Parts { path: &path, ..own }.text()
        } else {
            url.to_owned()
        };
        let Access { enable_lfs, proxy, no_proxy, known_hosts, .. } = self.access().clone();
        let stranger = Access { enable_lfs, proxy, no_proxy, known_hosts, ..Access::default() };
        let child = Self::new(&url, &stranger).map_err(|invalid| invalid.to_string())?;
        match (self.transport(), child.transport()) {
            (parent, Transport::Local) if parent != Transport::Local => {
                Err("its URL is a local path, which only a local repository may name; correct .gitmodules".to_owned())
            }
            (Transport::Web(parent), Transport::Web(other)) if parent.origin() == other.origin() => {
                let parts = Parts::of(child.url());
                let url = Parts { login: parts.login.or(own.login), ..parts }.text();
                Self::new(&url, self.access()).map_err(|invalid| invalid.to_string())
            }
            (Transport::Ssh, Transport::Ssh)
                if (self.host(), self.port().unwrap_or(22)) == (child.host(), child.port().unwrap_or(22)) =>
            {
                Ok(child.with_access(self.access()))
            }
            _ => Ok(child),
        }
    }
}

/// The repository counts as a folder, so `../b` beside `/team/a` is `/team/b`.
fn relative(base: &str, url: &str) -> Option<String> {
    let mut names: Vec<&str> = base.split('/').filter(|name| !name.is_empty()).collect();
    for name in url.split('/') {
        match name {
            "" | "." => {}
            ".." => _ = names.pop()?,
            name => names.push(name),
        }
    }
    Some(format!("{}{}", if base.starts_with('/') { "/" } else { "" }, names.join("/")))
}

#[cfg(test)]
mod tests {
    use headway_model::repository::Credential;

    use super::*;

    #[test]
    fn git_is_given_no_credential() {
        let cases = [
            ("https://me:p@ss@a.test/b@c", "https://a.test/b@c"),
            ("https://token@a.test:8443/b", "https://a.test:8443/b"),
            ("ssh://me:pass@a.test/b", "ssh://me@a.test/b"),
            ("git@a.test:b", "git@a.test:b"),
            ("/srv/a@b:c", "/srv/a@b:c"),
            ("file:///srv/a", "file:///srv/a"),
        ];
        for (url, address) in cases {
            assert_eq!(Remote::new(url, &Access::default()).unwrap().address(), address);
        }
    }

    #[test]
    fn a_submodule_shares_the_credential_only_on_the_same_server() {
        let access = Access { credential: Some(Credential::default()), insecure: true, ..Access::default() };
        let cases = [
            ("https://a.test/team/a.git", "../b.git", Some(("https://a.test/team/b.git", true))),
            ("https://a.test/team/a/", "./b", Some(("https://a.test/team/a/b", true))),
            ("https://me:x@a.test/a", "https://A.test:443/b", Some(("https://me:x@A.test:443/b", true))),
            ("https://me:x@a.test/a", "https://b.test/b", Some(("https://b.test/b", false))),
            ("https://a.test/a", "http://a.test/b", Some(("http://a.test/b", false))),
            ("https://a.test/a", "https://a.test:8443/b", Some(("https://a.test:8443/b", false))),
            ("https://a.test/a", "https://a.test@b.test/b", Some(("https://a.test@b.test/b", false))),
            ("git@a.test:team/a", "../../other/b", Some(("git@a.test:other/b", true))),
            ("git@a.test:team/a", "ssh://git@a.test:22/b", Some(("ssh://git@a.test:22/b", true))),
            ("git@a.test:team/a", "git@b.test:b", Some(("git@b.test:b", false))),
            ("/srv/a", "../b", Some(("/srv/b", false))),
            ("https://a.test/a", "../../b.test/b", None),
            ("https://a.test/a", "/srv/b", None),
            ("git@a.test:a", "file:///srv/b", None),
            ("https://a.test/a", "ext::true", None),
        ];
        for (parent, url, expected) in cases {
            let child = Remote::new(parent, &access).unwrap().submodule(url).ok();
            assert_eq!(child.as_ref().map(|it| (it.url(), *it.access() == access)), expected, "{url} in {parent}");
            assert!(child.is_none_or(|it| it.access().insecure == it.access().credential.is_some()));
        }
    }
}
