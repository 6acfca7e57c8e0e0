//! Tells a file that never was a manifest from one that was overwritten with rubbish.
//!
//! Passing over the second kind would prune what it used to declare.

use std::collections::HashSet;

use headway_model::{Manifest, ReadError, read_manifests};
use headway_source::{Files, SnapshotError};

use super::read::{MAX_BYTES, is_marked};
use super::select::File;
use crate::fault::Fault;
use crate::paths::{self, Found};

#[derive(Debug, PartialEq)]
pub(crate) struct Skipped {
    pub(super) file: File,
    pub error: ReadError,
}

/// The first of these files from which an earlier render took a manifest.
pub(crate) fn declared_before<'a>(skipped: &'a [Skipped], earlier: &[Manifest]) -> Option<&'a Skipped> {
    let files: HashSet<&str> = earlier.iter().map(|manifest| &*manifest.origin.file).collect();
    skipped.iter().find(|skipped| files.contains(&*skipped.error.file))
}

/// The first of these files that held a manifest at an earlier commit.
pub(crate) fn held_a_manifest<'a>(
    skipped: &'a [Skipped],
    earlier: &dyn Files,
) -> Result<Option<&'a Skipped>, SnapshotError> {
    for skipped in skipped {
        let content = match paths::resolve(earlier, &skipped.file.path) {
            Ok(Found::File(id)) if id != skipped.file.id => earlier.read(id, MAX_BYTES),
            Err(Fault::Snapshot(error)) => Err(error),
            _ => continue,
        };
        let declares = |content: &[u8]| read_manifests(&skipped.error.file, content).is_ok_and(|it| !it.is_empty());
        match content {
            Ok(content) if !is_marked(&content) && declares(&content) => return Ok(Some(skipped)),
            Ok(_) | Err(SnapshotError::TooLarge { .. }) => {}
            Err(error) => return Err(error),
        }
    }
    Ok(None)
}

/// Whether a file fails when there is no telling what it held before.
pub(crate) fn is_suspect(skipped: &Skipped) -> bool {
    skipped.error.is_syntax()
}
