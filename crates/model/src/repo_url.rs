//! Repository URLs: when two are the same, and how one is shown.

/// The form in which Argo CD compares repository URLs: lower case, without `.git`, and SSH as `git@host/path`.
pub fn normalize_repo_url(url: &str) -> String {
    let mut url = url.trim().to_lowercase();
    if let Some(rest) = url.strip_prefix("ssh://") {
        url = rest.to_owned();
    } else if !url.contains("://") && url.contains('@') {
        url = url.replacen(':', "/", 1);
    }
    url.strip_suffix(".git").map(str::to_owned).unwrap_or(url)
}

/// The URL without the password or token that it may hold, for messages and logs.
pub fn redact_repo_url(url: &str) -> String {
    let Some((scheme, rest)) = url.split_once("://") else { return url.to_owned() };
    let authority = rest.split('/').next().unwrap_or(rest);
    match authority.rsplit_once('@') {
        Some((user, _)) if scheme != "ssh" || user.contains(':') => format!("{scheme}://***{}", &rest[user.len()..]),
        _ => url.to_owned(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn spellings_of_one_repository_are_equal() {
        let same = |left, right| normalize_repo_url(left) == normalize_repo_url(right);
        assert!(same(" https://Git.example/Team/App.git", "https://git.example/team/app"));
        assert!(same("git@git.example:team/app.git", "ssh://git@git.example/team/app"));
        assert!(!same("https://git.example/team/app/", "https://git.example/team/app"));
        assert!(!same("https://git.example/team/app", "git@git.example:team/app"));
    }

    #[test]
    fn credentials_are_hidden() {
        assert_eq!(redact_repo_url("https://me:p@ss@git.example/a@b"), "https://***@git.example/a@b");
        assert_eq!(redact_repo_url("https://token@git.example/a"), "https://***@git.example/a");
        assert_eq!(redact_repo_url("ssh://git@git.example/a"), "ssh://git@git.example/a");
    }
}
