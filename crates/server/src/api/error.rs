//! How an operation fails.

use headway_cluster::ApiError;

pub type Result<T> = std::result::Result<T, Error>;

/// gRPC's codes, which REST reports too.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Code {
    Unknown = 2,
    InvalidArgument = 3,
    DeadlineExceeded = 4,
    NotFound = 5,
    AlreadyExists = 6,
    PermissionDenied = 7,
    ResourceExhausted = 8,
    FailedPrecondition = 9,
    Aborted = 10,
    Unimplemented = 12,
    Internal = 13,
    Unavailable = 14,
    Unauthenticated = 16,
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
pub struct Error {
    pub code: Code,
    pub message: String,
}

impl Code {
    pub(crate) fn numbered(number: u8) -> Self {
        let all = [
            Self::InvalidArgument,
            Self::DeadlineExceeded,
            Self::NotFound,
            Self::AlreadyExists,
            Self::PermissionDenied,
            Self::ResourceExhausted,
            Self::FailedPrecondition,
            Self::Aborted,
            Self::Unimplemented,
            Self::Internal,
            Self::Unavailable,
            Self::Unauthenticated,
        ];
        all.into_iter().find(|code| *code as u8 == number).unwrap_or(Self::Unknown)
    }

    pub fn error(self, message: impl Into<String>) -> Error {
        Error { code: self, message: message.into() }
    }
}

impl Error {
    /// Says no more, so that it does not show whether the object exists.
    pub fn permission_denied() -> Self {
        Code::PermissionDenied.error("permission denied")
    }
}

impl From<ApiError> for Error {
    fn from(error: ApiError) -> Self {
        let code = match error.code() {
            Some(400 | 422) => Code::InvalidArgument,
            Some(403) => Code::PermissionDenied,
            Some(404) => Code::NotFound,
            Some(409) if error.to_string().contains("already exists") => Code::AlreadyExists,
            Some(409) => Code::Aborted,
            Some(429) => Code::ResourceExhausted,
            _ => Code::Unavailable,
        };
        code.error(error.to_string())
    }
}
