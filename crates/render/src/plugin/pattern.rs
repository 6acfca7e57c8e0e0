//! Patterns for files: in discovery rules, and in `manifest-generate-paths`.

use std::collections::HashSet;

use headway_model::{Glob, InvalidGlob};
use headway_source::{Entry, EntryKind, Files};

use crate::fault::Fault;
use crate::paths::{self, Found, join, show};

const MAX_ENTRIES: usize = 1_000_000;

#[derive(Clone, Debug)]
pub(super) struct Pattern(Vec<Step>);

#[derive(Clone, Debug)]
enum Step {
    Up,
    Name(Glob),
    AnyFolders,
}

pub(super) struct Listed {
    pub name: Vec<u8>,
    /// False for a link to a folder, which `**` does not enter.
    pub is_folder: bool,
}

impl Pattern {
    /// `discover.fileName`, in which `**` is `*` and braces are themselves.
    pub fn file_name(text: &str) -> Result<Self, InvalidGlob> {
        Self::new(&text.replace("**", "*").replace('{', "\\{"))
    }

    /// `discover.find.glob`.
    pub fn glob(text: &str) -> Result<Self, InvalidGlob> {
        Self::new(text)
    }

    fn new(text: &str) -> Result<Self, InvalidGlob> {
        let step = |name: &str| match name {
            ".." => Ok(Step::Up),
            "**" => Ok(Step::AnyFolders),
            name => Glob::path(&name.replace("[^", "[!")).map(Step::Name),
        };
        text.split('/').filter(|name| !matches!(*name, "" | ".")).map(step).collect::<Result<_, _>>().map(Self)
    }

    /// The paths that match, from `folder`.
    pub fn find_in(&self, files: &dyn Files, folder: &[u8]) -> Result<Vec<Vec<u8>>, Fault> {
        let mut entries = 0;
        self.find(folder, |path| {
            let tree = match paths::resolve(files, path) {
                Ok(Found::Folder(tree)) => tree,
                Ok(_) | Err(Fault::Link { .. }) => return Ok(Vec::new()),
                Err(fault) => return Err(fault),
            };
            entries += tree.entries().len();
            if entries > MAX_ENTRIES {
                return Err(Fault::TooMany { folder: show(folder), limit: MAX_ENTRIES, what: "files and folders" });
            }
            let listed =
                |entry: &Entry| Listed { name: entry.name.to_vec(), is_folder: entry.kind == EntryKind::Folder };
            Ok(tree.entries().iter().map(listed).collect())
        })
    }

    /// `list` gives nothing for a path that is no folder.
    pub fn find<E>(
        &self,
        folder: &[u8],
        mut list: impl FnMut(&[u8]) -> Result<Vec<Listed>, E>,
    ) -> Result<Vec<Vec<u8>>, E> {
        let (mut ahead, mut seen, mut matches) = (vec![(folder.to_vec(), 0)], HashSet::new(), Vec::new());
        while let Some((path, done)) = ahead.pop() {
            if !seen.insert((path.clone(), done)) {
                continue;
            }
            let Some(step) = self.0.get(done) else {
                matches.push(path);
                continue;
            };
            match step {
                Step::Up if path.is_empty() => {}
                Step::Up => {
                    let parent = path.iter().rposition(|&byte| byte == b'/').unwrap_or_default();
                    ahead.push((path[..parent].to_vec(), done + 1));
                }
                Step::Name(glob) => {
                    let found = list(&path)?.into_iter().filter(|it| glob.matches(&String::from_utf8_lossy(&it.name)));
                    ahead.extend(found.map(|entry| (join(&path, &entry.name), done + 1)));
                }
                Step::AnyFolders => {
                    let folders = list(&path)?.into_iter().filter(|entry| entry.is_folder);
                    ahead.extend(folders.map(|entry| (join(&path, &entry.name), done)));
                    ahead.push((path, done + 1));
                }
            }
        }
        Ok(matches)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn finds(pattern: Result<Pattern, InvalidGlob>) -> bool {
        let list = |folder: &[u8]| {
            let names: &[&str] = match folder {
                b"" => &["web/", "top.cue"],
                b"web" => &["sub/", "a.yaml"],
                b"web/sub" => &["deep/", "s1.yaml"],
                b"web/sub/deep" => &["Chart.yaml"],
                _ => &[],
            };
            let listed =
                |name: &&str| Listed { name: name.trim_end_matches('/').into(), is_folder: name.ends_with('/') };
            Ok::<_, ()>(names.iter().map(listed).collect())
        };
        !pattern.unwrap().find(b"web", list).unwrap().is_empty()
    }

    #[test]
    fn only_a_glob_crosses_folders_and_knows_braces() {
        let cases = [
            ("./sub/s*.yaml", true, true),
            ("sub", true, true),
            ("s1.yaml", false, false),
            ("[^b].yaml", true, true),
            ("../top.cue", true, true),
            ("../../*", false, false),
            ("**/Chart.yaml", false, true),
            ("**/a.yaml", false, true),
            ("**/top.cue", false, false),
            ("*.{yml,yaml}", false, true),
        ];
        for (text, as_file_name, as_glob) in cases {
            assert_eq!(
                (finds(Pattern::file_name(text)), finds(Pattern::glob(text))),
                (as_file_name, as_glob),
                "{text}"
            );
        }
    }
}
