//! The build variables, such as `ARGOCD_APP_NAME`, and their expansion.
//!
//! What a tool makes of them is in its command or its files, so a commit id counts as an input only where it is used.

use headway_model::application::Source;
use headway_model::redact_repo_url;

use crate::Request;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Variables(Vec<(String, String)>);

impl Variables {
    pub fn new(request: &Request, source: &Source, revision: &str) -> Self {
        let short = |length| revision.chars().take(length).collect();
        let variables = [
            ("NAME", request.instance.clone()),
            ("NAMESPACE", request.destination_namespace.clone()),
            ("PROJECT_NAME", request.project.clone()),
            ("REVISION", revision.to_owned()),
            ("REVISION_SHORT", short(7)),
            ("REVISION_SHORT_8", short(8)),
            ("SOURCE_REPO_URL", redact_repo_url(&source.repo_url)),
            ("SOURCE_PATH", source.path().to_owned()),
            ("SOURCE_TARGET_REVISION", source.target_revision().to_owned()),
        ];
        Self(variables.into_iter().map(|(name, value)| (format!("ARGOCD_APP_{name}"), value)).collect())
    }

    /// Adds a variable, or replaces one.
    #[must_use]
    pub fn with(mut self, name: &str, value: &str) -> Self {
        self.0.retain(|(known, _)| known != name);
        self.0.push((name.to_owned(), value.to_owned()));
        self
    }

    pub fn all(&self) -> &[(String, String)] {
        &self.0
    }

    /// Replaces `$NAME` and `${NAME}` as Go's `os.Expand` does. An unknown name gives nothing, and `$$` gives `$`.
    pub fn expand(&self, text: &str) -> String {
        let (mut expanded, mut rest) = (String::with_capacity(text.len()), text);
        while let Some((before, after)) = rest.split_once('$') {
            let (name, length) = leading_name(after);
            expanded += before;
            expanded += match name {
                "$" => "$",
                "" if length == 0 => "$",
                _ => self.0.iter().find(|(known, _)| known == name).map_or("", |(_, value)| value),
            };
            rest = &after[length..];
        }
        expanded + rest
    }
}

/// The name that follows a `$`, and how many bytes it takes up.
fn leading_name(text: &str) -> (&str, usize) {
    if let Some(braced) = text.strip_prefix('{') {
        return braced.split_once('}').map_or(("", 1), |(name, _)| (name, name.len() + 2));
    }
    let length = if text.starts_with(|first: char| first.is_ascii_digit() || "*#$@!?-".contains(first)) {
        1
    } else {
        text.bytes().take_while(|byte| byte.is_ascii_alphanumeric() || *byte == b'_').count()
    };
    (&text[..length], length)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn expansion_follows_go() {
        let variables = Variables::default().with("A", "x").with("A_1", "$A");
        let cases = [
            ("$A-${A}b $A_1", "x-xb $A"),
            ("$Ab|$UNKNOWN|${UNKNOWN}", "||"),
            ("$$A $$$A ${$}", "$A $x $"),
            ("5$ $ $/ $é $", "5$ $ $/ $é $"),
            ("$1a $*b $-c", "a b c"),
            ("${}a ${A", "a A"),
        ];
        for (text, expected) in cases {
            assert_eq!(variables.expand(text), expected, "{text}");
        }
    }
}
