//! Why a source cannot be rendered at a commit.

use headway_model::{InvalidGlob, ReadError};
use headway_source::{Crashed, SnapshotError};

use crate::plugin::Failure;
use crate::run::RunError;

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
    #[error("{0:?} is a Git LFS pointer; set `enableLfs` in the repository's Secret, or exclude the file")]
    LfsPointer(String),
    #[error("{file:?} cannot override the source: {cause}; fix the file, or remove it")]
    Overrides { file: String, cause: String },
    #[error("the source sets both `{0}` and `{1}`; keep one")]
    TwoTools(&'static str, &'static str),
    #[error("`directory.{field}`: {cause}")]
    Glob { field: &'static str, cause: InvalidGlob },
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
    #[error("no source other than a chart has `ref: {0}`; add one, or correct the path that begins with `${0}`")]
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
    #[error("cannot evaluate {file:?}: {cause}")]
    Script { file: String, cause: headway_script::Error },
    #[error(transparent)]
    Plugin(#[from] Failure),
    #[error(transparent)]
    Run(#[from] RunError),
    #[error("{0}; correct what produces that document")]
    Output(ReadError),
    /// The same inputs failed before, and the whole tree did not. The engine acts on this.
    #[error("the render needs files outside its known inputs")]
    NeedsWholeTree,
    #[error(transparent)]
    Snapshot(#[from] SnapshotError),
    #[error(transparent)]
    Crashed(#[from] Crashed),
}

impl Fault {
    /// Whether a server or this machine is at fault, and not the inputs.
    pub fn is_transient(&self) -> bool {
        match self {
            Self::Pin { transient, .. } => *transient,
            Self::Run(error) => error.is_transient(),
            Self::Script { cause, .. } => cause.is_transient(),
            Self::Plugin(Failure::Silent { .. } | Failure::Packing(_)) => true,
            _ => self.is_a_failed_read(),
        }
    }

    /// Whether pinned files could not be read just now.
    pub fn is_a_failed_read(&self) -> bool {
        match self {
            Self::Crashed(_) => true,
            Self::Snapshot(error) => error.is_transient(),
            _ => false,
        }
    }

    /// Whether the data folder is to blame, so that nothing is known of the inputs.
    pub fn is_the_disks(&self) -> bool {
        matches!(
            self,
            Self::Snapshot(SnapshotError::Damaged)
                | Self::Run(RunError::Scratch(_) | RunError::DiskFull | RunError::InputsLost)
        )
    }

    /// Whether a program is to blame, which may do better on another run.
    pub fn is_a_programs(&self) -> bool {
        matches!(self, Self::Run(_) | Self::Output(_)) || self.is_an_exit() || self.is_a_timeout()
    }

    pub fn is_an_exit(&self) -> bool {
        matches!(self, Self::Run(RunError::Exited { .. }) | Self::Plugin(Failure::Failed { .. }))
    }

    pub fn is_a_timeout(&self) -> bool {
        matches!(
            self,
            Self::Run(RunError::TimedOut { .. })
                | Self::Plugin(Failure::Overdue { .. })
                | Self::Script { cause: headway_script::Error::Time(_), .. }
        )
    }
}
