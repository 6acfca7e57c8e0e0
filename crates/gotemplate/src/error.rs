//! Why a template could not be parsed or rendered, and where. Only `fail` puts data into a message.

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

/// An error that does not yet know its place. Boxed, to keep the frames of recursive functions small.
#[derive(Debug)]
pub(crate) struct Fault(Box<(ErrorKind, String)>);

pub(crate) type Outcome<T> = Result<T, Fault>;

/// A [`Fault`] of the given kind, or else of execution, with a formatted message.
macro_rules! fault {
    ($kind:ident: $($message:tt)+) => { $crate::error::Fault::new($crate::ErrorKind::$kind, format!($($message)+)) };
    ($($message:tt)+) => { fault!(Execution: $($message)+) };
}

impl Fault {
    pub fn new(kind: ErrorKind, message: String) -> Self {
        Self(Box::new((kind, message)))
    }

    pub fn in_call_of(mut self, function: &str) -> Self {
        self.0.1 = format!("error calling {function}: {}", self.0.1);
        self
    }

    pub fn at(self, offset: usize) -> Located {
        Located { fault: self, offset }
    }
}

/// For the functions that hide their errors. A limit or a missing feature must still end the rendering.
pub(crate) fn forgive<T>(outcome: Outcome<T>) -> Outcome<Option<T>> {
    match outcome {
        Err(fault) if fault.0.0 == ErrorKind::Execution => Ok(None),
        other => other.map(Some),
    }
}

#[derive(Debug)]
pub(crate) struct Located {
    fault: Fault,
    /// In bytes from the start of the template.
    offset: usize,
}

impl Located {
    pub fn into_error(self, name: &str, text: &str) -> Error {
        let before = text.get(..self.offset).unwrap_or(text);
        let line = before.split('\n').count();
        let column = before.chars().rev().take_while(|character| *character != '\n').count() + 1;
        let (kind, message) = *self.fault.0;
        Error { kind, name: name.to_owned(), line, column, message }
    }
}
