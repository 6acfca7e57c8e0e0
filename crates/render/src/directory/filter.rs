//! The `directory` options of a source.

use headway_model::application::DirectoryOptions;
use headway_model::{Digester, Glob};

use crate::fault::Fault;

const EXTENSIONS: [&str; 4] = [".yaml", ".yml", ".json", ".jsonnet"];

#[derive(Clone, Default)]
pub(crate) struct Filter {
    pub recurse: bool,
    include: Option<Pattern>,
    exclude: Option<Pattern>,
}

#[derive(Clone)]
struct Pattern {
    text: Box<str>,
    glob: Glob,
}

impl Filter {
    pub fn new(options: &DirectoryOptions) -> Result<Self, Fault> {
        let compile = |field, text: &Option<String>| match text.as_deref() {
            None | Some("") => Ok(None),
            Some(text) => match Glob::new(text) {
                Ok(glob) => Ok(Some(Pattern { text: text.into(), glob })),
                Err(cause) => Err(Fault::Glob { field, cause }),
            },
        };
        Ok(Self {
            recurse: options.recurse.unwrap_or_default(),
            include: compile("include", &options.include)?,
            exclude: compile("exclude", &options.exclude)?,
        })
    }

    /// `file` is relative to the source's folder.
    pub fn admits(&self, file: &str) -> bool {
        EXTENSIONS.iter().any(|extension| file.ends_with(extension))
            && !self.excludes(file)
            && self.include.as_ref().is_none_or(|include| include.glob.matches(file))
    }

    /// Whether a file below this folder could be admitted. In doubt it could.
    pub fn may_admit_below(&self, folder: &str) -> bool {
        let folder = format!("{folder}/");
        // No file has such a name, so a pattern that matches them all matches by wildcard.
        let mut probes =
            ["\0", "\0/\0"].into_iter().flat_map(|name| EXTENSIONS.map(|it| format!("{folder}{name}{it}")));
        let may_include = |include: &Pattern| match include.text.split_once(['*', '?', '[', '{', '\\']) {
            Some((literal, _)) => literal.starts_with(&folder) || folder.starts_with(literal),
            None => include.text.starts_with(&folder),
        };
        self.recurse && !probes.all(|probe| self.excludes(&probe)) && self.include.as_ref().is_none_or(may_include)
    }

    pub fn digest(&self, digester: Digester) -> Digester {
        let patterns = [&self.include, &self.exclude].map(|it| it.as_ref().map_or("", |pattern| &pattern.text));
        patterns.into_iter().fold(digester.part([u8::from(self.recurse)]), Digester::part)
    }

    fn excludes(&self, file: &str) -> bool {
        self.exclude.as_ref().is_some_and(|exclude| exclude.glob.matches(file))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_folder_is_entered_unless_the_patterns_rule_it_out() {
        let cases = [
            ("", "", true),
            ("", "vendor/*", false),
            ("", "{docs/*,vendor/lib/*}", false),
            ("", "vendor/*.json", true),
            ("apps/*", "", false),
            ("a.yaml", "", false),
            ("*.yaml", "", true),
            ("vendor/lib/a.yaml", "", true),
            ("{apps,vendor}/*", "", true),
        ];
        for (include, exclude, expected) in cases {
            let (include, exclude) = (Some(include.to_owned()), Some(exclude.to_owned()));
            let options = DirectoryOptions { recurse: Some(true), include, exclude, ..Default::default() };
            assert_eq!(Filter::new(&options).unwrap().may_admit_below("vendor/lib"), expected, "{options:?}");
        }
    }
}
