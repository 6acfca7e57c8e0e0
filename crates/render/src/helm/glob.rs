//! Finds the paths that match a pattern, in the order in which Argo CD finds them.

use std::collections::HashSet;

use headway_model::{Glob, InvalidGlob};
use headway_source::{EntryKind, Files};

use crate::fault::Fault;
use crate::paths::{self, Found, join, show};

const MAX_ENTRIES: usize = 200_000;
const MAX_STEPS: usize = 128;

pub(crate) fn is_glob(path: &[u8]) -> bool {
    path.iter().any(|byte| b"*?[".contains(byte))
}

/// The files and folders that a clean `pattern` matches. `**` stands for any number of folders, and gives what a
/// folder holds before what its subfolders hold.
pub(crate) fn expand(files: &dyn Files, pattern: &[u8]) -> Result<Vec<Vec<u8>>, Fault> {
    let text = show(pattern);
    let step = |name| if name == "**" { Ok(Step::AnyFolders) } else { name_pattern(name).map(Step::Name) };
    let names = text.split('/').chain(text.rsplit('/').next().filter(|last| *last == "**").map(|_| "*"));
    let steps = names.map(step).collect::<Result<Vec<_>, _>>().map_err(|error| Fault::Tool(error.to_string()))?;
    let mut search = Search { files, pattern, entries: 0, searched: HashSet::new(), matches: Vec::new() };
    search.descend(Vec::new(), &steps, 0)?;
    Ok(search.matches)
}

/// Go also writes `[^a]` for `[!a]`.
pub(super) fn name_pattern(pattern: &str) -> Result<Glob, InvalidGlob> {
    Glob::path(&pattern.replace("[^", "[!"))
}

enum Step {
    AnyFolders,
    Name(Glob),
}

struct Search<'a> {
    files: &'a dyn Files,
    pattern: &'a [u8],
    entries: usize,
    /// Real folders, with the number of steps that were left there. It ends loops of links.
    searched: HashSet<(Vec<u8>, usize)>,
    matches: Vec<Vec<u8>>,
}

impl Search<'_> {
    fn descend(&mut self, path: Vec<u8>, steps: &[Step], depth: usize) -> Result<(), Fault> {
        let Some((step, rest)) = steps.split_first() else {
            self.matches.push(path);
            return Ok(());
        };
        let (folder, real) = match paths::locate(self.files, &path) {
            Ok((Found::Folder(folder), real)) => (folder, real),
            Ok(_) | Err(Fault::Link { cause: paths::DANGLES | paths::LOOPS, .. }) => return Ok(()),
            Err(fault) => return Err(fault),
        };
        if !self.searched.insert((real, steps.len())) {
            return Ok(());
        }
        self.entries += folder.entries().len();
        let too_many = |limit, what| Err(Fault::TooMany { folder: show(self.pattern), limit, what });
        if self.entries > MAX_ENTRIES {
            return too_many(MAX_ENTRIES, "files and folders to search");
        }
        if depth > MAX_STEPS {
            return too_many(MAX_STEPS, "levels of folders");
        }
        if matches!(step, Step::AnyFolders) {
            self.descend(path.clone(), rest, depth + 1)?;
        }
        for entry in folder.entries() {
            let steps = match step {
                Step::AnyFolders if entry.kind != EntryKind::File => steps,
                Step::Name(glob) if glob.matches(&String::from_utf8_lossy(&entry.name)) => rest,
                _ => continue,
            };
            self.descend(join(&path, &entry.name), steps, depth + 1)?;
        }
        Ok(())
    }
}
