//! Lists of namespaces, as `application.namespaces` and a project's `sourceNamespaces` write them.

use fancy_regex::Regex;
use headway_model::Glob;

/// Names, globs and `/regular expressions/`. A malformed entry matches nothing.
#[derive(Clone, Debug, Default)]
pub struct NamespaceList(Vec<(String, Result<Matcher, String>)>);

#[derive(Clone, Debug)]
enum Matcher {
    Glob(Glob),
    /// Not anchored, and with look-around, which is how a list leaves namespaces out.
    Regex(Box<Regex>),
}

impl NamespaceList {
    pub fn new(patterns: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
        let compile = |text: &str| match text.strip_prefix('/').and_then(|rest| rest.strip_suffix('/')) {
            Some(regex) => Regex::new(regex)
                .map(|regex| Matcher::Regex(regex.into()))
                .map_err(|error| format!("{text:?} is not a valid regular expression: {error}")),
            None => Glob::new(text).map(Matcher::Glob).map_err(|error| error.to_string()),
        };
        let texts = patterns.into_iter().map(|text| text.as_ref().trim().to_owned()).filter(|text| !text.is_empty());
        Self(texts.map(|text| (text.clone(), compile(&text))).collect())
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn matches(&self, namespace: &str) -> bool {
        self.0.iter().any(|(_, matcher)| match matcher {
            Ok(Matcher::Glob(glob)) => glob.matches(namespace),
            Ok(Matcher::Regex(regex)) => regex.is_match(namespace).unwrap_or(false),
            Err(_) => false,
        })
    }

    /// What is wrong with the malformed entries.
    pub fn flaws(&self) -> impl Iterator<Item = &str> {
        self.0.iter().filter_map(|(_, matcher)| matcher.as_ref().err().map(String::as_str))
    }
}

impl PartialEq for NamespaceList {
    fn eq(&self, other: &Self) -> bool {
        self.0.iter().map(|(text, _)| text).eq(other.0.iter().map(|(text, _)| text))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_entry_is_a_name_a_glob_or_a_regular_expression() {
        let cases = [
            ("team", "team", true),
            ("team", "team-a", false),
            (" team-* ", "team-a", true),
            ("/^team-[0-9]+$/", "team-12", true),
            ("/eam/", "team-a", true),
            ("/^((?!secret).)*$/", "team-a", true),
            ("/^((?!secret).)*$/", "top-secret", false),
            ("/(/", "team", false),
            ("/", "team", false),
        ];
        for (pattern, namespace, expected) in cases {
            assert_eq!(NamespaceList::new([pattern]).matches(namespace), expected, "{pattern} on {namespace}");
        }
        assert_eq!(NamespaceList::new(["/(/", "{a", "b"]).flaws().count(), 2);
    }
}
