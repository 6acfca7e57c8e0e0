//! Reads the selected files.

use std::sync::Arc;

use headway_model::{Manifest, read_manifests, yaml};
use headway_source::{Files, SnapshotError};

use super::{Inputs, Skipped};
use crate::fault::Fault;
use crate::jsonnet::{self, Context, Evaluator};
use crate::paths::show;

pub(super) const MAX_BYTES: u64 = 10 << 20;
const MOST_BYTES: u64 = 1 << 30;
/// Files with the marker do not count towards `MAX_BYTES`, but have to be read to find it.
const MAX_MARKED_BYTES: u64 = 100 << 20;
/// Aliases are bounded in each file, and this bounds them over all files.
const MAX_EXPANDED_BYTES: usize = 64 << 20;
const SKIP_MARKER: &str = "+argocd:skip-file-rendering";
const LFS_POINTER: &[u8] = b"version https://git-lfs.github.com/spec/";

#[derive(Debug, Default, PartialEq)]
pub(crate) struct Output {
    pub manifests: Arc<[Manifest]>,
    /// Files that are no manifests on their face. An Application's history may say otherwise.
    pub skipped: Vec<Skipped>,
}

/// `max_bytes` takes the place of `MAX_BYTES`, and zero stands for the most that may be asked for.
pub(crate) fn read(
    files: &dyn Files,
    inputs: &Inputs,
    jsonnet: Option<&Context>,
    max_bytes: Option<u64>,
) -> Result<Output, Fault> {
    let max_bytes = max_bytes.map_or(MAX_BYTES, |bytes| if bytes == 0 { MOST_BYTES } else { bytes.min(MOST_BYTES) });
    let max_expanded = MAX_EXPANDED_BYTES.max(2 * max_bytes as usize);
    // Nothing is parsed until all is known to fit.
    let (mut contents, mut bytes, mut marked_bytes) = (Vec::new(), 0, 0);
    for file in &inputs.files {
        let too_many = |limit: u64| Fault::TooManyBytes { file: show(&file.path), limit_mib: limit.div_ceil(1 << 20) };
        let content = match files.read(file.id, max_bytes.max(MAX_BYTES)) {
            Err(SnapshotError::TooLarge { .. }) => return Err(too_many(max_bytes)),
            content => content?,
        };
        let is_marked = is_marked(&content);
        let (total, limit) = if is_marked { (&mut marked_bytes, MAX_MARKED_BYTES) } else { (&mut bytes, max_bytes) };
        *total += content.len() as u64;
        if *total > limit {
            return Err(too_many(limit));
        }
        if !is_marked {
            contents.push((file, content));
        }
    }

    let (mut manifests, mut skipped, mut expanded_bytes) = (Vec::new(), Vec::new(), 0);
    let mut evaluator = jsonnet.map(|context| Evaluator::new(context, files));
    for (file, content) in contents {
        let name = show(&file.path);
        if content.starts_with(LFS_POINTER) {
            return Err(Fault::LfsPointer(name));
        }
        let declared = match &mut evaluator {
            Some(evaluator) if name.ends_with(jsonnet::EXTENSION) => Ok(evaluator.manifests(&name, content)?),
            _ => read_manifests(&name, &content),
        };
        match declared {
            Ok(declared) => {
                expanded_bytes += declared.iter().map(|manifest| manifest.json().len()).sum::<usize>();
                if expanded_bytes > max_expanded {
                    return Err(Fault::TooManyAliases { file: name, limit_mib: max_expanded >> 20 });
                }
                manifests.extend(declared);
            }
            Err(error) if error.looks_like_manifest() => return Err(Fault::Unreadable(error)),
            Err(error) => skipped.push(Skipped { file: file.clone(), error }),
        }
    }
    Ok(Output { manifests: manifests.into(), skipped })
}

pub(super) fn is_marked(content: &[u8]) -> bool {
    yaml::decode(content).unwrap_or_else(|_| String::from_utf8_lossy(content)).contains(SKIP_MARKER)
}
