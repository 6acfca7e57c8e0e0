//! Paths within a pinned tree, resolved as a file system would, but never out of the repository.

use std::collections::VecDeque;
use std::sync::Arc;

use headway_source::{Entry, EntryKind, Files, ObjectId, SnapshotError, Tree};

use crate::fault::Fault;

/// The limits of Linux, so that a checkout of the commit would agree.
const MAX_LINKS: usize = 40;
pub(crate) const MAX_PATH_BYTES: usize = 4096;

pub(crate) enum Found {
    File(ObjectId),
    Folder(Arc<Tree>),
    Missing,
}

/// Follows `path` from the root, through any symbolic links.
pub(crate) fn resolve(files: &dyn Files, path: &[u8]) -> Result<Found, Fault> {
    Ok(locate(files, path)?.0)
}

/// Like [`resolve`], and also gives the real path, which passes through no link.
pub(crate) fn locate(files: &dyn Files, path: &[u8]) -> Result<(Found, Vec<u8>), Fault> {
    let mut ahead: VecDeque<Step> = steps(path, None).collect();
    let mut folder = files.root()?;
    let mut parents: Vec<(Arc<Tree>, Vec<u8>)> = Vec::new();
    let mut links = 0;
    while let Some(Step { name, link }) = ahead.pop_front() {
        let broken = |cause| link.as_ref().map(|link| Fault::Link { link: link.to_string(), cause });
        if name == b".." {
            let escapes = || broken(LEAVES).unwrap_or_else(|| Fault::PathEscapes(show(path)));
            folder = parents.pop().ok_or_else(escapes)?.0;
            continue;
        }
        let here = || join(&path_of(&parents), &name);
        match folder.get(&name) {
            Some(&Entry { kind: EntryKind::File, id, .. }) if ahead.is_empty() => return Ok((Found::File(id), here())),
            Some(Entry { kind: EntryKind::File, .. }) | None => {
                return broken(DANGLES).map_or_else(|| Ok((Found::Missing, here())), Err);
            }
            Some(&Entry { kind: EntryKind::Folder, id, .. }) => {
                parents.push((std::mem::replace(&mut folder, files.tree(id)?), name));
            }
            Some(&Entry { kind: EntryKind::Link, id, .. }) => {
                // The first link of a chain is the one that the user asked for.
                let link: Arc<str> = link.clone().unwrap_or_else(|| show(&here()).into());
                links += 1;
                let target = if links > MAX_LINKS { Err(LOOPS) } else { target_of(files, id)? };
                let target = target.map_err(|cause| Fault::Link { link: link.to_string(), cause })?;
                steps(&target, Some(link)).rev().for_each(|step| ahead.push_front(step));
            }
        }
    }
    Ok((Found::Folder(folder), path_of(&parents)))
}

fn path_of(parents: &[(Arc<Tree>, Vec<u8>)]) -> Vec<u8> {
    parents.iter().fold(Vec::new(), |path, (_, name)| join(&path, name))
}

/// `file` is a real path.
pub(crate) fn is_executable(files: &dyn Files, file: &[u8]) -> Result<bool, Fault> {
    let name = names(file).next_back().unwrap_or_default();
    Ok(match resolve(files, &file[..file.len() - name.len()])? {
        Found::Folder(folder) => folder.get(name).is_some_and(|entry| entry.is_executable),
        Found::File(_) | Found::Missing => false,
    })
}

/// Whether one clean path is another, or lies below it.
pub(crate) fn is_within(path: &[u8], folder: &[u8]) -> bool {
    folder.is_empty() || path.strip_prefix(folder).is_some_and(|rest| rest.is_empty() || rest.starts_with(b"/"))
}

const LEAVES: &str = "leads out of the repository";
pub(crate) const DANGLES: &str = "leads to nothing";
pub(crate) const LOOPS: &str = "leads round in a loop";

struct Step {
    name: Vec<u8>,
    /// The link whose target this step belongs to.
    link: Option<Arc<str>>,
}

fn steps(path: &[u8], link: Option<Arc<str>>) -> impl DoubleEndedIterator<Item = Step> {
    names(path).map(move |name| Step { name: name.to_vec(), link: link.clone() })
}

fn names(path: &[u8]) -> impl DoubleEndedIterator<Item = &[u8]> {
    path.split(|&byte| byte == b'/').filter(|name| !matches!(*name, b"" | b"."))
}

fn target_of(files: &dyn Files, link: ObjectId) -> Result<Result<Vec<u8>, &'static str>, SnapshotError> {
    match files.read(link, MAX_PATH_BYTES as u64) {
        Ok(target) if target.starts_with(b"/") => Ok(Err(LEAVES)),
        Ok(target) if !target.is_empty() => Ok(Ok(target)),
        Ok(_) | Err(SnapshotError::TooLarge { .. }) => Ok(Err(DANGLES)),
        Err(error) => Err(error),
    }
}

/// A path without `.`, `..` and needless slashes. The root is empty.
pub(crate) fn clean(path: impl AsRef<[u8]>) -> Result<Vec<u8>, Fault> {
    let path = path.as_ref();
    let escapes = || Fault::PathEscapes(show(path));
    if path.starts_with(b"/") {
        return Err(escapes());
    }
    if path.len() > MAX_PATH_BYTES {
        return Err(Fault::PathMissing(show(path)));
    }
    let mut kept = Vec::new();
    for name in names(path) {
        match name {
            b".." => _ = kept.pop().ok_or_else(escapes)?,
            name => kept.push(name),
        }
    }
    Ok(kept.join(&b'/'))
}

pub(crate) fn join(folder: &[u8], name: &[u8]) -> Vec<u8> {
    if folder.is_empty() { name.to_vec() } else { [folder, name].join(&b'/') }
}

/// For messages and origins.
pub(crate) fn show(path: &[u8]) -> String {
    if path.is_empty() {
        ".".to_owned()
    } else {
        String::from_utf8_lossy(&path[..path.len().min(MAX_PATH_BYTES)]).into()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_source_path_is_cleaned_or_refused() {
        for (path, cleaned) in [("", ""), (".", ""), ("./x/", "x"), ("a//b/../c", "a/c"), ("a/..", "")] {
            assert_eq!(clean(path).unwrap(), cleaned.as_bytes(), "{path}");
        }
        for path in ["/", "/x", "..", "a/../../a"] {
            assert_eq!(clean(path), Err(Fault::PathEscapes(path.to_owned())));
        }
    }
}
