use std::io;
use std::path::{Path, PathBuf};
use std::process::ExitStatus;
use std::time::Duration;

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("cannot {action} {}: {cause}", path.display())]
    File { action: &'static str, path: PathBuf, cause: io::Error },

    #[error("cannot start {program}: {cause}; check that it is installed and may be run")]
    Spawn { program: String, cause: io::Error },

    #[error("{program} stopped ({status}). Its log ends:\n{log}")]
    Exited { program: String, status: ExitStatus, log: String },

    #[error("{program} did not {goal} within {} s. Its log ends:\n{log}", limit.as_secs())]
    Stalled { program: String, goal: &'static str, limit: Duration, log: String },

    #[error("gave up after {} s of waiting for {what}", limit.as_secs())]
    Timeout { what: String, limit: Duration },

    #[error("cannot listen on 127.0.0.1: {0}; check that the loopback interface is up")]
    Listen(io::Error),

    #[error("cannot listen for signals: {0}")]
    Signals(io::Error),

    #[error("cannot make the sandbox's certificates: {0}")]
    Certificates(#[from] rcgen::Error),

    #[error("cannot {action}: {cause}")]
    Api { action: String, cause: String },

    #[error("the API server has no kind {0}; check the spelling, or install its CRD first")]
    UnknownKind(String),

    #[error("`git {arguments}` failed in {}: {output}", folder.display())]
    Git { arguments: String, folder: PathBuf, output: String },

    #[error("there is no cache folder to install programs in; set HOME or XDG_CACHE_HOME")]
    NoCacheFolder,

    #[error(
        "cannot install {programs}: {cause}\n\
         Check that conda-forge can be reached (HTTPS_PROXY and SSL_CERT_FILE are honoured) and that the disk has \
         2 GB free, or put these programs on PATH yourself."
    )]
    Install { programs: String, cause: String },

    #[error(
        "cannot install {programs}: none of micromamba, mamba, conda and python3 is on PATH; \
         install one of them, or put these programs on PATH yourself"
    )]
    NoInstaller { programs: String },

    #[error(
        "cannot take {program} from the Debian package {package}: {cause}\n\
         Install that package, or put {program} on PATH yourself."
    )]
    DebianPackage { program: &'static str, package: &'static str, cause: String },
}

impl Error {
    /// For `map_err`.
    pub(crate) fn file(action: &'static str, path: &Path) -> impl FnOnce(io::Error) -> Self {
        move |cause| Self::File { action, path: path.to_owned(), cause }
    }

    pub(crate) fn api(action: impl Into<String>, cause: impl ToString) -> Self {
        Self::Api { action: action.into(), cause: cause.to_string() }
    }
}
