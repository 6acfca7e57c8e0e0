//! Globs as Argo CD reads them: `*`, `**`, `?`, `[a-c]`, `[!a-c]`, `{a,b}` and `\` to escape.

use regex::Regex;

#[derive(Clone, Debug)]
pub struct Glob(Matcher);

#[derive(Clone, Debug)]
enum Matcher {
    // Nearly all patterns are one of the first two, and need no compiling.
    Everything,
    Literal(String),
    Pattern(Regex),
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{pattern:?} is not a valid glob: {cause}")]
pub struct InvalidGlob {
    pub pattern: String,
    pub cause: &'static str,
}

impl Glob {
    /// A glob in which `*` and `?` match any character, `/` included.
    pub fn new(pattern: &str) -> Result<Self, InvalidGlob> {
        if pattern == "*" { Ok(Self(Matcher::Everything)) } else { Self::compile(pattern, ".") }
    }

    /// A glob in which only `**` crosses a `/`.
    pub fn path(pattern: &str) -> Result<Self, InvalidGlob> {
        Self::compile(pattern, "[^/]")
    }

    pub fn matches(&self, text: &str) -> bool {
        match &self.0 {
            Matcher::Everything => true,
            Matcher::Literal(literal) => literal == text,
            Matcher::Pattern(regex) => regex.is_match(text),
        }
    }

    fn compile(pattern: &str, any_character: &str) -> Result<Self, InvalidGlob> {
        if !pattern.contains(['*', '?', '[', '{', '\\']) {
            return Ok(Self(Matcher::Literal(pattern.to_owned())));
        }
        translate(pattern, any_character)
            .and_then(|regex| Regex::new(&regex).map_err(|_| "it has an empty or reversed range, or is too large"))
            .map(|regex| Self(Matcher::Pattern(regex)))
            .map_err(|cause| InvalidGlob { pattern: pattern.to_owned(), cause })
    }
}

fn translate(pattern: &str, any_character: &str) -> Result<String, &'static str> {
    let literal = |character: char| format!("\\x{{{:x}}}", u32::from(character));
    let mut regex = String::from("(?s)^");
    let mut open_braces = 0_usize;
    let mut characters = pattern.chars().peekable();
    while let Some(character) = characters.next() {
        match character {
            '*' if characters.next_if_eq(&'*').is_some() => regex.push_str(".*"),
            '*' => regex.extend([any_character, "*"]),
            '?' => regex.push_str(any_character),
            '{' => {
                open_braces += 1;
                regex.push_str("(?:");
            }
            ',' if open_braces > 0 => regex.push('|'),
            '}' if open_braces > 0 => {
                open_braces -= 1;
                regex.push(')');
            }
            '[' => {
                regex.push_str(if characters.next_if_eq(&'!').is_some() { "[^" } else { "[" });
                loop {
                    match characters.next().ok_or("a `[` is not closed")? {
                        ']' => break,
                        '-' => regex.push('-'),
                        member => regex.push_str(&literal(member)),
                    }
                }
                regex.push(']');
            }
            '\\' => regex.push_str(&literal(characters.next().ok_or("it ends in a `\\`")?)),
            other => regex.push_str(&literal(other)),
        }
    }
    if open_braces > 0 { Err("a `{` is not closed") } else { Ok(regex + "$") }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_star_crosses_slashes_unless_the_glob_is_for_paths() {
        let cases = [
            ("*.yaml", "a/b.yaml", true, false),
            ("**.yaml", "a/b.yaml", true, true),
            ("{a,b/*}.yml", "b/c.yml", true, true),
            ("{a,b}.yml", "c.yml", false, false),
            ("team-?", "team-é", true, true),
            ("v[0-9].[!x]", "v1.y", true, true),
            ("v[0-9].[!x]", "v1.x", false, false),
            ("a.b", "aXb", false, false),
            ("a\\*", "a*", true, true),
            ("a,b}*", "a,b}", true, true),
        ];
        for (pattern, text, plain, path) in cases {
            assert_eq!(Glob::new(pattern).unwrap().matches(text), plain, "{pattern} on {text}");
            assert_eq!(Glob::path(pattern).unwrap().matches(text), path, "{pattern} on the path {text}");
        }
    }

    #[test]
    fn a_malformed_glob_is_an_error() {
        for pattern in ["{a,b", "[ab", "a\\", "[z-a]", "[]"] {
            assert!(Glob::new(pattern).is_err(), "{pattern}");
        }
    }
}
