//! Why a template could not be parsed or rendered, and where.

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{name}:{line}:{column}: {message}")]
pub struct Error {
    pub kind: ErrorKind,
    /// The name that the template was parsed with.
    pub name: String,
    /// From 1.
    pub line: usize,
    /// From 1, in characters.
    pub column: usize,
    pub message: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ErrorKind {
    /// Go would not parse the text either.
    Syntax,
    /// Go would fail on this data too.
    Execution,
    /// The template needs more time, memory or depth than it may have.
    Limit,
    /// Go would go on, but Headway lacks the feature.
    Unsupported,
}
