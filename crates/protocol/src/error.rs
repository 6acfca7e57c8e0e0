use std::fmt;

/// Why a message cannot be mapped. It names the field but never a value, which may be a credential.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error {
    /// The innermost field comes first.
    path: Vec<&'static str>,
    cause: Cause,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub(crate) enum Cause {
    #[error("is cut short, or is not protobuf")]
    Malformed,
    #[error("is not {0}")]
    Expected(&'static str),
    #[error("has too many parts to hold in memory: send less at once")]
    TooLarge,
    #[error("has a type that the schema lacks")]
    Undefined,
}

pub(crate) type Result<T> = std::result::Result<T, Error>;

impl Error {
    pub(crate) fn within(mut self, field: &'static str) -> Self {
        if !field.is_empty() {
            self.path.push(field);
        }
        self
    }
}

impl From<Cause> for Error {
    fn from(cause: Cause) -> Self {
        Self { path: Vec::new(), cause }
    }
}

impl From<prost::DecodeError> for Error {
    fn from(_: prost::DecodeError) -> Self {
        Cause::Malformed.into()
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.path.is_empty() {
            return write!(f, "the message {}", self.cause);
        }
        let path: Vec<_> = self.path.iter().rev().copied().collect();
        write!(f, "`{}` of the message {}", path.join("."), self.cause)
    }
}

impl std::error::Error for Error {}
