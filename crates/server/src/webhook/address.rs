//! A repository's address, less all that its spellings differ in: scheme, user, port, case and `.git`.

use std::fmt;

use percent_encoding::percent_decode_str;

const MAX_BYTES: usize = 1024;

#[derive(Clone, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub(super) struct Address {
    host: String,
    path: String,
    /// A source may name a package by the folder that holds it, and the chart apart.
    is_package: bool,
}

impl Address {
    pub fn of(url: &str) -> Option<Self> {
        let url = percent_decode_str(url.trim()).decode_utf8_lossy().to_lowercase();
        let (has_scheme, rest) = url.split_once("://").map_or((false, url.as_str()), |(_, rest)| (true, rest));
        let (authority, path) = rest.split_once('/').unwrap_or((rest, ""));
        let authority = authority.rsplit('@').next().unwrap_or(authority);
        let (host, path) = match authority.rsplit_once(':').filter(|(_, tail)| !tail.ends_with(']')) {
            // `git@host:team/app`, where a name may be all digits too.
            Some((host, owner)) if !has_scheme && (rest.contains('@') || owner.parse::<u16>().is_err()) => {
                (host, format!("{owner}/{path}"))
            }
            Some((host, _port)) => (host, path.to_owned()),
            None => (authority, path.to_owned()),
        };
        // Forges serve SSH on port 443 under these names.
        let host = ["ssh.", "altssh."].into_iter().find_map(|prefix| host.strip_prefix(prefix)).unwrap_or(host);
        let path = path.trim_matches('/');
        let mut path = path.strip_suffix(".git").unwrap_or(path).to_owned();
        if host == "dev.azure.com" {
            path = path.trim_start_matches("v3/").replace("/_git/", "/");
        }
        (!host.is_empty() && url.len() <= MAX_BYTES).then(|| Self { host: host.to_owned(), path, is_package: false })
    }

    pub fn of_package(url: &str) -> Option<Self> {
        Self::of(url).map(|address| Self { is_package: true, ..address })
    }

    pub fn path(&self) -> &str {
        &self.path
    }

    /// Whether news of this address concerns a source that uses that one.
    pub fn covers(&self, used: &Self) -> bool {
        let is_inside =
            || used.path.is_empty() || self.path.strip_prefix(&used.path).is_some_and(|rest| rest.starts_with('/'));
        self.host == used.host && (self.path == used.path || (self.is_package && is_inside()))
    }
}

impl fmt::Display for Address {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}/{}", self.host, self.path)
    }
}
