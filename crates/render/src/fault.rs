//! Why a source cannot be rendered at a commit.

use headway_model::ReadError;
use headway_source::{Crashed, SnapshotError};

/// No fault names the commit, so that one holds for every commit with the same inputs.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub(crate) enum Fault {
    #[error("the path {0:?} does not exist; commit it, or correct `path`")]
    PathMissing(String),
    #[error("the path {0:?} is a file; set `path` to its folder, and pick the file with `directory.include`")]
    PathIsAFile(String),
    #[error("the path {0:?} leads out of the repository; write it relative to the repository's root")]
    PathEscapes(String),
    #[error("the symbolic link {link:?} {cause}; point it at something in the repository, or remove or exclude it")]
    Link { link: String, cause: &'static str },
    #[error("{0:?} is a Git LFS pointer, and LFS is not supported yet; commit the file itself, or exclude it")]
    LfsPointer(String),
    #[error("{0:?} is Jsonnet, which is not supported yet; exclude it, or commit its output")]
    Jsonnet(String),
    #[error("{0:?} overrides the source, which is not supported yet; move its settings into the Application")]
    Overrides(String),
    #[error("{file:?} makes this a {tool} source, and {tool} is not supported yet")]
    Detected { file: String, tool: &'static str },
    #[error(
        "with {file:?} the files to read exceed {limit_mib} MiB; exclude some, or split them among several sources"
    )]
    TooManyBytes { file: String, limit_mib: u64 },
    #[error("with {file:?} the manifests expand to more than {limit_mib} MiB; use fewer YAML aliases")]
    TooManyAliases { file: String, limit_mib: usize },
    #[error("{folder:?} has more than {limit} {what}; narrow `path`, or split it among several sources")]
    TooMany { folder: String, limit: usize, what: &'static str },
    #[error(
        "{0}; fix the file, leave it out with `directory.exclude`, or add the comment `# +argocd:skip-file-rendering`"
    )]
    Unreadable(ReadError),
    #[error("the render needs more than {limit} {what}; move the source to a smaller folder or repository")]
    TooManyInputs { limit: usize, what: &'static str },
    #[error("no source has `ref: {0}`; add one to `sources`, or correct the path that begins with `${0}`")]
    NoSuchRef(String),
    #[error("the source needs more than {limit} remote charts, bases and files; commit some of them")]
    TooManyPins { limit: usize },
    /// A further pin has no answer yet. The user never sees this.
    #[error("a remote input is being fetched")]
    Pending,
    /// A further pin cannot be had. If it is not `transient`, the server answered or the address was refused.
    #[error("{message}")]
    Pin { message: String, transient: bool },
    /// What a planner has to say about the source's files or options.
    #[error("{0}")]
    Tool(String),
    #[error(transparent)]
    Snapshot(#[from] SnapshotError),
    #[error(transparent)]
    Crashed(#[from] Crashed),
}

impl Fault {
    /// Whether the same inputs may render on another attempt.
    pub fn is_transient(&self) -> bool {
        matches!(self, Self::Crashed(_)) || matches!(self, Self::Snapshot(error) if error.is_transient())
    }
}
