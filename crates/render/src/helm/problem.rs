//! What can be wrong with a Helm source before helm runs.

use headway_model::yaml;

use crate::fault::Fault;

#[derive(Debug, thiserror::Error)]
pub(super) enum Problem {
    #[error("`helm.version` {0:?} is not supported; remove it, and the installed Helm 3 or 4 is used")]
    Version(String),
    #[error("{0:?} is not a Kubernetes version; write `kubeVersion` as in 1.34.0")]
    KubeVersion(String),
    #[error("{0:?} does not exist; commit it, or set `path` to the chart's folder")]
    NoChart(String),
    #[error("`helm.{field}`: {path:?} leads out of the repository; add its repository as a source with a `ref`")]
    Escapes { field: &'static str, path: String },
    #[error(
        "`helm.{field}`: the URL scheme {scheme:?} is not allowed; add it to `helm.valuesFileSchemes` in argocd-cm"
    )]
    Scheme { field: &'static str, scheme: String },
    #[error("`helm.valueFiles`: no file matches {0:?}; commit one, correct it, or set `helm.ignoreMissingValueFiles`")]
    NoValuesFile(String),
    #[error("`helm.{field}`: {path:?} is not a file; commit it, or correct the path")]
    NotAFile { field: &'static str, path: String },
    #[error("`helm.valueFiles` stands for more than {0} files; narrow its patterns")]
    TooManyValuesFiles(usize),
    #[error("`helm.fileParameters`: the name {0:?} has a `=` or `,`; put a backslash before it")]
    FileParameterName(String),
    #[error("{file:?}, {error}")]
    Unreadable { file: String, error: yaml::Error },
    #[error("{file:?} has the pattern {line:?}, which helm does not accept; correct it, and use no `**`")]
    IgnoreRule { file: String, line: String },
    #[error("the chart's {file} refers to {target:?}, which {cause}; correct it, or set `helm.skipSchemaValidation`")]
    Schema { file: String, target: String, cause: &'static str },
    #[error("the lock file {0:?} is out of sync with the chart's dependencies; run `helm dependency update`")]
    StaleLock(String),
    #[error("the dependency {name:?} of the chart {chart:?} {flaw}")]
    Dependency { chart: String, name: String, flaw: Flaw },
}

#[derive(Debug, thiserror::Error)]
pub(super) enum Flaw {
    #[error("is not in charts/ and has no `repository`; commit it, or say where it is")]
    Nowhere,
    #[error("is in the repository named {0:?}, and no repository Secret has that `name`; add one, or write the URL")]
    UnknownRepository(String),
    #[error("has the repository {0:?}; use an https://, http://, oci:// or file:// URL, or @name")]
    UnsupportedRepository(String),
    #[error("has the version {0:?}, which is neither a version nor a range; correct it")]
    InvalidVersion(String),
    #[error("is at {0:?}, outside the repository; use a relative path within it")]
    Escapes(String),
    #[error("must have version {wanted:?}, but has {found:?}; correct it, and run `helm dependency update`")]
    WrongVersion { wanted: String, found: String },
    #[error("depends on itself; break the cycle")]
    Cycle,
    #[error("is one of more than {0} charts that it includes by file://; use fewer")]
    TooMany(usize),
}

impl From<Problem> for Fault {
    fn from(problem: Problem) -> Self {
        Self::Tool(problem.to_string())
    }
}
