//! What a source asks for, and which tool its folder calls for.

use headway_model::InvalidGlob;
use headway_model::application::{Source, SourceType};
use headway_source::{EntryKind, InvalidUrl, Remote, Revision, Tree};
use serde::Serialize;
use serde_json::Value;

use crate::directory::Filter;
use crate::fault::Fault;
use crate::paths::{self, join, show};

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
    #[error("{0} are not supported yet; only folders of plain manifests in Git are")]
    Unsupported(&'static str),
    #[error("the source sets both `{0}` and `{1}`; keep one")]
    TwoTools(&'static str, &'static str),
    #[error("`directory.{field}`: {cause}")]
    Glob { field: &'static str, cause: InvalidGlob },
    #[error(transparent)]
    Url(#[from] InvalidUrl),
    #[error(transparent)]
    Path(#[from] Fault),
}

/// How to render a source once it is pinned.
pub(crate) enum Recipe {
    /// The source only lends its files to others.
    Nothing,
    Folder {
        /// From the root, which is empty.
        path: Vec<u8>,
        /// None if the spec leaves the tool to be detected.
        directory: Option<Filter>,
    },
}

impl Recipe {
    pub fn source_type(&self) -> SourceType {
        match self {
            // Argo CD reports an empty type for these.
            Self::Nothing => SourceType::default(),
            Self::Folder { .. } => SourceType::Directory,
        }
    }
}

pub(crate) fn read_sources(sources: &[Source]) -> Result<Vec<(Remote, Revision, Recipe)>, InvalidSpec> {
    match sources {
        [] => Err(InvalidSpec::NoSource),
        [source] => Ok(vec![read_source(source, source.r#ref.as_ref().is_some_and(|name| !name.is_empty()))?]),
        _ if sources.len() > MAX_SOURCES => Err(InvalidSpec::TooManySources),
        _ => (1..)
            .zip(sources)
            .map(|(number, source)| {
                read_source(source, true).map_err(|cause| InvalidSpec::InSource { number, cause: cause.into() })
            })
            .collect(),
    }
}

/// Among several sources, or with a `ref`, an empty path means no folder rather than the root.
fn read_source(source: &Source, needs_a_path: bool) -> Result<(Remote, Revision, Recipe), InvalidSpec> {
    if source.repo_url.trim_start().starts_with("oci://") {
        return Err(InvalidSpec::Unsupported("`oci://` sources"));
    }
    if source.chart.as_ref().is_some_and(|chart| !chart.is_empty()) {
        return Err(InvalidSpec::Unsupported("Helm charts (`chart`)"));
    }
    let recipe = if needs_a_path && source.path().is_empty() { Recipe::Nothing } else { read_folder(source)? };
    Ok((Remote::new(&source.repo_url, &Default::default())?, Revision::new(source.target_revision(), ""), recipe))
}

fn read_folder(source: &Source) -> Result<Recipe, InvalidSpec> {
    // A block that sets nothing chooses no tool, except that `plugin: {}` asks for discovery.
    let blocks = [
        ("directory", says_something(&source.directory)),
        ("helm", says_something(&source.helm)),
        ("kustomize", says_something(&source.kustomize)),
        ("plugin", source.plugin.is_some()),
    ];
    let mut chosen = blocks.into_iter().filter_map(|(name, is_set)| is_set.then_some(name));
    let directory = match (chosen.next(), chosen.next()) {
        (Some(first), Some(second)) => return Err(InvalidSpec::TwoTools(first, second)),
        (Some("helm"), _) => return Err(InvalidSpec::Unsupported("Helm sources (`helm`)")),
        (Some("kustomize"), _) => return Err(InvalidSpec::Unsupported("Kustomize sources (`kustomize`)")),
        (Some("plugin"), _) => return Err(InvalidSpec::Unsupported("config management plugins (`plugin`)")),
        (Some(_), _) => source.directory.as_deref().map(Filter::new).transpose()?,
        (None, _) => None,
    };
    Ok(Recipe::Folder { path: paths::clean(source.path())?, directory })
}

fn says_something(block: &impl Serialize) -> bool {
    fn is_set(value: &Value) -> bool {
        match value {
            Value::Null | Value::Bool(false) => false,
            Value::String(text) => !text.is_empty(),
            Value::Array(items) => !items.is_empty(),
            Value::Object(fields) => fields.values().any(is_set),
            Value::Bool(true) | Value::Number(_) => true,
        }
    }
    serde_json::to_value(block).is_ok_and(|value| is_set(&value))
}

/// Fails if a file in the folder would change the source's options.
pub(crate) fn check_overrides(path: &[u8], folder: &Tree) -> Result<(), Fault> {
    let overrides = find(path, folder, |name| name.starts_with(b".argocd-source") && name.ends_with(b".yaml"));
    overrides.map_or(Ok(()), |file| Err(Fault::Overrides(file)))
}

/// The options for a folder whose source chooses no tool.
pub(crate) fn detect(path: &[u8], folder: &Tree) -> Result<Filter, Fault> {
    let is_kustomization =
        |name: &[u8]| matches!(name, b"kustomization.yaml" | b"kustomization.yml" | b"Kustomization");
    if let Some(file) = find(path, folder, is_kustomization) {
        return Err(Fault::Detected { file, tool: "Kustomize" });
    }
    if let Some(file) = find(path, folder, |name| name.ends_with(b"Chart.yaml")) {
        return Err(Fault::Detected { file, tool: "Helm" });
    }
    Ok(Filter::default())
}

fn find(path: &[u8], folder: &Tree, is_wanted: impl Fn(&[u8]) -> bool) -> Option<String> {
    let file = folder.entries().iter().find(|entry| entry.kind != EntryKind::Folder && is_wanted(&entry.name))?;
    Some(show(&join(path, &file.name)))
}
