//! Names and values of labels that come from users.

use std::collections::BTreeMap;

/// The labels of Kubernetes objects that are exported, each with its name in Prometheus.
pub struct ChosenLabels(BTreeMap<String, String>);

impl ChosenLabels {
    /// Of keys that come to the same name the last counts, since a repeated name would fail the whole scrape.
    pub fn new<'a>(keys: impl IntoIterator<Item = &'a str>) -> Self {
        let name = |key: &str| format!("label_{}", key.replace(|it: char| !it.is_ascii_alphanumeric(), "_"));
        Self(keys.into_iter().map(|key| (name(key), key.to_owned())).collect())
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn of<'a>(&'a self, labels: Option<&'a BTreeMap<String, String>>) -> Vec<(&'a str, &'a str)> {
        let value = |key: &String| labels.and_then(|labels| labels.get(key)).map_or("", String::as_str);
        self.0.iter().map(|(name, key)| (name.as_str(), value(key))).collect()
    }
}

/// The URL without a login or a query, even if it is malformed. The user of an SSH address stays.
pub fn without_credentials(url: &str) -> String {
    let (scheme, rest) = url.split_once("://").unwrap_or(("", url));
    let authority = rest.split('/').next().unwrap_or(rest);
    let is_ssh = scheme.is_empty() || scheme.eq_ignore_ascii_case("ssh");
    let rest = match authority.rsplit_once('@') {
        Some((user, _)) if is_ssh && !user.contains(':') => rest,
        // A token or a password may have a slash in it. So an `@` in the path costs the host, which is the lesser harm.
        _ => rest.rsplit_once('@').map_or(rest, |(_, after)| after),
    };
    let rest = rest.split(['?', '#']).next().unwrap_or(rest);
    if scheme.is_empty() { rest.to_owned() } else { format!("{scheme}://{rest}") }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_url_keeps_a_credential() {
        for (url, expected) in [
            ("https://me:p@ss@git.example/a.git", "https://git.example/a.git"),
            ("https://me:p@s/s@git.example/a.git", "https://git.example/a.git"),
            ("https://token@git.example/a", "https://git.example/a"),
            ("https://me:pa/ss@git.example/a", "https://git.example/a"),
            ("https://git.example:8443/a?token=x", "https://git.example:8443/a"),
            ("ssh://git:pass@git.example/a", "ssh://git.example/a"),
            ("me:pass@registry.example/charts", "registry.example/charts"),
            ("ssh://git@git.example:22/a", "ssh://git@git.example:22/a"),
            ("git@git.example:team/a.git", "git@git.example:team/a.git"),
        ] {
            assert_eq!(without_credentials(url), expected);
        }
    }

    #[test]
    fn chosen_labels_have_valid_and_distinct_names() {
        let labels = BTreeMap::from([("example.com/team".to_owned(), "shop".to_owned())]);
        let chosen = ChosenLabels::new(["example.com/team", "a-b", "a.b"]);
        assert_eq!(chosen.of(Some(&labels)), [("label_a_b", ""), ("label_example_com_team", "shop")]);
    }
}
