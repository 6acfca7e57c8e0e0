//! What a source asks for: as the spec says (here), as files in its folder amend it (`overrides`), and with which
//! tool (`tool`).

mod overrides;
mod tool;

use headway_model::application::Source;

pub(crate) use self::overrides::apply_overrides;
pub(crate) use self::tool::{chosen_tool, detected_tool};
use crate::fault::Fault;
use crate::paths;

const MAX_SOURCES: usize = 100;

/// A fault of the spec, whatever the repository holds.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub(crate) enum InvalidSpec {
    #[error("the Application has no source; set `spec.source` or `spec.sources`")]
    NoSource,
    #[error("the Application has more than {MAX_SOURCES} sources; split it")]
    TooManySources,
    #[error("source {number}: {cause}")]
    InSource { number: usize, cause: Box<Self> },
    #[error("`ref` is {0:?}; use only letters, digits, `_` and `-`")]
    MalformedRef(String),
    #[error("an earlier source has `ref: {0}` too; give each its own name")]
    RepeatedRef(String),
    #[error("`chart` needs a `targetRevision`; set a version, or a range such as `*`")]
    NoChartVersion,
    #[error(transparent)]
    Path(#[from] Fault),
}

/// Where a source's files come from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind<'a> {
    Git,
    Chart { name: &'a str },
    Oci,
}

impl<'a> Kind<'a> {
    pub fn of(source: &'a Source) -> Self {
        match source.chart.as_deref() {
            // As in Argo CD, such a URL names the artifact in full, whatever `chart` says.
            _ if source.repo_url.trim_start().starts_with("oci://") => Self::Oci,
            None | Some("") => Self::Git,
            Some(name) => Self::Chart { name },
        }
    }
}

/// The name under which other sources may read this one's files. A chart lends none.
pub(crate) fn lent_as(source: &Source) -> Option<&str> {
    ref_of(source).filter(|_| !matches!(Kind::of(source), Kind::Chart { .. }))
}

fn ref_of(source: &Source) -> Option<&str> {
    source.r#ref.as_deref().filter(|name| !name.is_empty())
}

/// The folder that each source renders, from the root, which is empty. None for one that only lends its files.
pub(crate) fn folders(sources: &[Source]) -> Result<Vec<Option<Vec<u8>>>, InvalidSpec> {
    match sources {
        [] => Err(InvalidSpec::NoSource),
        [source] => Ok(vec![folder(source, &[], false)?]),
        _ if sources.len() > MAX_SOURCES => Err(InvalidSpec::TooManySources),
        _ => (0..)
            .zip(sources)
            .map(|(index, source)| {
                let numbered = |cause: InvalidSpec| InvalidSpec::InSource { number: index + 1, cause: cause.into() };
                folder(source, &sources[..index], true).map_err(numbered)
            })
            .collect(),
    }
}

fn folder(source: &Source, earlier: &[Source], is_one_of_several: bool) -> Result<Option<Vec<u8>>, InvalidSpec> {
    let name = ref_of(source);
    if let Some(name) = name {
        let shown = || name.chars().take(100).collect();
        if !name.bytes().all(|byte| byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'-')) {
            return Err(InvalidSpec::MalformedRef(shown()));
        }
        if earlier.iter().any(|other| ref_of(other) == Some(name)) {
            return Err(InvalidSpec::RepeatedRef(shown()));
        }
    }
    match (Kind::of(source), source.path()) {
        (Kind::Chart { .. }, _) if source.target_revision().trim().is_empty() => Err(InvalidSpec::NoChartVersion),
        (Kind::Chart { .. }, _) => Ok(Some(Vec::new())),
        (_, "") if name.is_some() => Ok(None),
        (Kind::Git, "") if is_one_of_several => Ok(None),
        (_, path) => Ok(Some(paths::clean(path)?)),
    }
}
