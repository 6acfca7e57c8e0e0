//! What kustomize takes for a URL, and how it splits one into repository, folder and revision.

/// A folder of a Git repository.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct GitAddress {
    pub url: String,
    pub folder: String,
    /// Empty for the default branch.
    pub revision: String,
}

/// Kustomize downloads an `http(s)://` resource, and clones it if that fails. Most URLs show which will work.
#[derive(Debug, PartialEq, Eq)]
pub(super) enum Remote {
    File,
    Git(GitAddress),
    FileOrGit(GitAddress),
}

pub(super) fn is_http(text: &str) -> bool {
    strip_prefix(text, "http:").or_else(|| strip_prefix(text, "https:")).is_some()
}

impl Remote {
    /// None for a path.
    pub fn parse(text: &str) -> Option<Self> {
        let Some(address) = GitAddress::parse(text) else { return is_http(text).then_some(Self::File) };
        if !is_http(text) {
            return Some(Self::Git(address));
        }
        let location = text.split(['?', '#']).next().unwrap_or(text).to_ascii_lowercase();
        let names: Vec<&str> = location.split('/').skip(3).collect();
        let has = |wanted: &[&str]| names.iter().any(|name| wanted.contains(name));
        let is_marked =
            has(&["_git"]) || names.iter().any(|name| name.ends_with(".git")) || names.join("/").contains("//");
        let may_be_download = has(&["raw", "download", "api", "_apis"]);
        let is_likely_git = !address.revision.is_empty() || address.url.starts_with("https://github.com/");
        Some(if [".yaml", ".yml", ".json"].iter().any(|ending| location.ends_with(ending)) {
            Self::File
        } else if is_marked || (is_likely_git && !may_be_download) {
            Self::Git(address)
        } else {
            Self::FileOrGit(address)
        })
    }
}

impl GitAddress {
    pub fn parse(text: &str) -> Option<Self> {
        let (location, query) = text.split_once('?').unwrap_or((text, ""));
        let (host, path) = split_host(strip_prefix(location, "git::").unwrap_or(location))?;
        let (repository, folder) = split_path(path, host == "file://")?;
        let parameter = |wanted: &str| {
            let found = url::form_urlencoded::parse(query.as_bytes()).find(|(name, _)| name == wanted);
            found.map(|(_, value)| value.into_owned()).filter(|value| !value.is_empty())
        };
        (!repository.is_empty()).then(|| Self {
            url: host + repository,
            folder: folder.trim_start_matches('/').to_owned(),
            revision: parameter("ref").or_else(|| parameter("version")).unwrap_or_default(),
        })
    }
}

/// The first part ends in its separator.
fn split_host(text: &str) -> Option<(String, &str)> {
    let schemes = ["ssh://", "https://", "http://", "file://"];
    let (scheme, rest) =
        schemes.into_iter().find_map(|scheme| Some((scheme, strip_prefix(text, scheme)?))).unwrap_or(("", text));
    if scheme == "file://" {
        return Some((scheme.to_owned(), rest));
    }
    let is_user = |name: &str| {
        name.starts_with(|first: char| first.is_ascii_alphabetic())
            && name.chars().all(|character| character.is_ascii_alphanumeric() || character == '-')
    };
    let (user, rest) = rest.split_at(rest.find('@').filter(|&at| is_user(&rest[..at])).map_or(0, |at| at + 1));
    let is_github = ["github.com/", "github.com:"].iter().any(|host| strip_prefix(rest, host).is_some());
    let separators: &[char] = match scheme {
        "" if user.is_empty() && !is_github => return None,
        "" => &['/', ':'],
        _ => &['/'],
    };
    let (host, path) = rest.split_at(rest.find(separators)? + 1);
    let host = match is_github {
        true if scheme == "ssh://" || !user.is_empty() => format!("{user}github.com:"),
        true => "https://github.com/".to_owned(),
        false => format!("{scheme}{user}{host}"),
    };
    Some((host, path))
}

/// Without a marker, the repository is the first two names.
fn split_path(path: &str, is_on_disk: bool) -> Option<(&str, &str)> {
    let up_to_slash_after = |start: usize| path.split_at(path[start..].find('/').map_or(path.len(), |at| start + at));
    if let Some(at) = path.find("_git/") {
        Some(up_to_slash_after(at + "_git/".len()))
    } else if let Some(parts) = path.split_once("//") {
        Some(parts)
    } else if let Some(at) = path.find(".git") {
        Some(path.split_at(at + ".git".len()))
    } else if is_on_disk {
        Some((path, ""))
    } else {
        Some(up_to_slash_after(path.find('/')? + 1))
    }
}

fn strip_prefix<'a>(text: &'a str, prefix: &str) -> Option<&'a str> {
    let (start, rest) = text.split_at_checked(prefix.len())?;
    start.eq_ignore_ascii_case(prefix).then_some(rest)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_form_of_a_remote_base_is_split_as_kustomize_splits_it() {
        let cases = [
            ("github.com/org/repo/a/b?ref=v1", "https://github.com/org/repo", "a/b", "v1"),
            ("GitHub.com:org/repo", "https://github.com/org/repo", "", ""),
            ("https://github.com/org/repo/a", "https://github.com/org/repo", "a", ""),
            ("git::https://git.example/a/b/c.git/d?version=v2", "https://git.example/a/b/c.git", "d", "v2"),
            ("https://git.example/a/b/c//d?timeout=90&version=1&ref=x%2Fy", "https://git.example/a/b/c", "d", "x/y"),
            ("https://git.example/org/repo.git//d/", "https://git.example/org/repo.git", "d/", ""),
            ("https://git.example/org/project/_git/repo/d", "https://git.example/org/project/_git/repo", "d", ""),
            ("https://user:secret@git.example/org/repo/d?ref=a", "https://user:secret@git.example/org/repo", "d", "a"),
            ("git@git.example:org/repo.git/d?ref=main", "git@git.example:org/repo.git", "d", "main"),
            ("org-1@github.com/org/repo/d", "org-1@github.com:org/repo", "d", ""),
            ("ssh://git@github.com/org/repo//d", "git@github.com:org/repo", "d", ""),
            ("ssh://git@git.example:2222/org/repo/d", "ssh://git@git.example:2222/org/repo", "d", ""),
            ("file:///srv/git/repo//d?ref=main", "file:///srv/git/repo", "d", "main"),
        ];
        for (text, url, folder, revision) in cases {
            let expected = GitAddress { url: url.into(), folder: folder.into(), revision: revision.into() };
            assert_eq!(Remote::parse(text), Some(Remote::Git(expected)), "{text}");
        }
    }

    #[test]
    fn files_and_paths_are_told_from_repositories() {
        for path in ["../base", "git.example/org/repo", "a@b.yaml", "/etc/passwd", "é", ""] {
            assert_eq!(Remote::parse(path), None, "{path}");
        }
        for file in ["https://github.com/org/repo/releases/download/v1/all.yaml", "https://get.example/install"] {
            assert_eq!(Remote::parse(file), Some(Remote::File), "{file}");
        }
        for either in ["https://get.example/install/latest?namespace=a", "https://git.example/api/files/a/raw?ref=b"] {
            assert!(matches!(Remote::parse(either), Some(Remote::FileOrGit(_))), "{either}");
        }
    }
}
