//! The three dialects in which a Git generator names paths.

use headway_model::Glob;

const WILDCARDS: [char; 5] = ['*', '?', '[', '{', '\\'];

/// One glob for each level: nothing crosses a `/`, not even `**`.
pub(super) struct FolderPattern(pub Vec<Glob>);

impl FolderPattern {
    pub fn new(pattern: &str) -> Result<Self, String> {
        pattern.split('/').map(|name| compile(name, Dialect::Shell)).collect::<Result<_, _>>().map(Self)
    }

    pub fn matches(&self, path: &str) -> bool {
        path.split('/').count() == self.0.len() && self.0.iter().zip(path.split('/')).all(|(it, name)| it.matches(name))
    }
}

/// A Git pathspec, in which `*` crosses a `/` and a folder stands for all that is in it, or else a strict glob.
pub(super) struct FilePattern {
    glob: Glob,
    /// The pattern with no needless `.` or `/`.
    text: String,
    /// What every match begins with.
    prefix: String,
    pub is_strict: bool,
}

impl FilePattern {
    pub fn new(pattern: &str, is_strict: bool) -> Result<Self, String> {
        let (pattern, is_strict) = pattern.strip_prefix(":(glob)").map_or((pattern, is_strict), |rest| (rest, true));
        if pattern.starts_with(':') {
            return Err("has pathspec magic other than `:(glob)`; to leave files out, set `exclude: true`".to_owned());
        }
        if pattern.is_empty() || (pattern.starts_with('/') && !is_strict) {
            return Err("is not a path within the repository; write it from the root, with no `/` in front".to_owned());
        }
        let mut names = Vec::new();
        for name in pattern.split('/').filter(|name| !matches!(*name, "" | ".")) {
            match name {
                ".." => _ = names.pop().ok_or("leads out of the repository; write it from the root")?,
                name => names.push(name),
            }
        }
        let text = names.join("/");
        let glob = compile(&text, if is_strict { Dialect::Strict } else { Dialect::Pathspec })?;
        let prefix = text.split(WILDCARDS).next().unwrap_or_default().to_owned();
        Ok(Self { glob, text, prefix, is_strict })
    }

    pub fn matches(&self, path: &str) -> bool {
        let is_within = || {
            let rest = path.strip_prefix(&self.text);
            self.text.is_empty() || rest.is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
        };
        self.glob.matches(path) || (!self.is_strict && is_within())
    }

    /// `folder` ends in a slash.
    pub fn may_match_below(&self, folder: &str) -> bool {
        let is_too_deep =
            self.is_strict && !self.text.contains("**") && folder.matches('/').count() > self.text.matches('/').count();
        !is_too_deep && (folder.starts_with(&self.prefix) || self.prefix.starts_with(folder))
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Dialect {
    Shell,
    Pathspec,
    /// Has `{a,b}`, and `**` for any number of folders.
    Strict,
}

fn compile(pattern: &str, dialect: Dialect) -> Result<Glob, String> {
    if pattern.contains("[[:") {
        return Err("has a named class of characters, which is not supported; write a range such as `[a-z]`".to_owned());
    }
    let translated = match dialect {
        Dialect::Shell | Dialect::Pathspec => translate(pattern, false),
        Dialect::Strict => {
            let level = |level: &str| match level {
                "**/" => "{,**/}".to_owned(),
                "**" => level.to_owned(),
                _ => translate(level, true),
            };
            pattern.split_inclusive('/').map(level).collect()
        }
    };
    let glob = if dialect == Dialect::Pathspec { Glob::new(&translated) } else { Glob::path(&translated) };
    glob.map_err(|invalid| format!("is not a valid pattern: {}", invalid.cause))
}

/// Into the dialect of [`Glob`].
fn translate(pattern: &str, has_braces: bool) -> String {
    let (mut translated, mut characters) = (String::new(), pattern.chars().peekable());
    while let Some(character) = characters.next() {
        match character {
            '\\' => translated.extend([Some(character), characters.next()].into_iter().flatten()),
            '{' if !has_braces => translated.push_str("\\{"),
            '[' if characters.next_if_eq(&'^').is_some() => translated.push_str("[!"),
            '*' if characters.peek() == Some(&'*') => {}
            _ => translated.push(character),
        }
    }
    translated
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn nothing_in_a_folder_pattern_crosses_a_slash() {
        let cases = [
            ("apps/*", "apps/a", true),
            ("apps/*", "apps/a/b", false),
            ("apps/**", "apps/a/b", false),
            ("apps/[^a]?", "apps/b1", true),
            ("apps/[^a]?", "apps/a1", false),
            ("apps/{a,b}", "apps/a", false),
            ("apps/*/", "apps/a", false),
        ];
        for (pattern, path, expected) in cases {
            assert_eq!(FolderPattern::new(pattern).unwrap().matches(path), expected, "{pattern} on {path}");
        }
    }

    #[test]
    fn a_pathspec_and_a_strict_glob_differ_on_slashes() {
        let cases = [
            ("a/*/c.json", "a/b/c.json", true, true),
            ("a/*/c.json", "a/b/b/c.json", true, false),
            ("a/**/c.json", "a/b/b/c.json", true, true),
            ("a/**/c.json", "a/c.json", false, true),
            ("**/c.json", "c.json", false, true),
            ("./a//b/../c.json", "a/c.json", true, true),
            ("a/", "a/b/c.json", true, false),
            ("a", "ab/c.json", false, false),
            ("{a,b/b}/c.json", "b/b/c.json", false, true),
            (":(glob)a/*.json", "a/b/c.json", false, false),
        ];
        for (pattern, path, loose, strict) in cases {
            for (is_strict, expected) in [(false, loose), (true, strict)] {
                let compiled = FilePattern::new(pattern, is_strict).unwrap();
                assert_eq!(compiled.matches(path), expected, "{pattern} on {path}, strict: {is_strict}");
                let mut folders = path.match_indices('/').map(|(at, _)| &path[..=at]);
                assert!(!expected || folders.all(|it| compiled.may_match_below(it)), "{pattern} reaches {path}");
            }
        }
        for pattern in ["", "/a", "../a", "a/[b", ":!a", "[[:alpha:]]"] {
            assert!(FilePattern::new(pattern, false).is_err(), "{pattern}");
        }
    }
}
