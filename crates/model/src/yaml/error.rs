//! Why a text could not be read. No message quotes the text: files hold Secrets.

use granit_parser::{ErrorKind as ParserError, ScanError};

use super::{MAX_ALIAS_BYTES, MAX_ALIAS_NODES, MAX_DEPTH};

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("line {line}: {kind}")]
pub struct Error {
    /// From 1.
    pub line: usize,
    pub kind: ErrorKind,
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum ErrorKind {
    #[error("the text is not valid {0}; save the file as UTF-8")]
    Encoding(&'static str),
    #[error("{0}")]
    Syntax(String),
    #[error("mappings and lists nest more than {MAX_DEPTH} levels deep; flatten them")]
    TooDeep,
    #[error(
        "aliases expand to more than {MAX_ALIAS_NODES} values or {} MiB; use fewer aliases, or split the file",
        MAX_ALIAS_BYTES >> 20
    )]
    TooManyAliases,
    /// The text is well-formed, but not what [`from_str`](super::from_str) was asked for.
    #[error("{0}")]
    WrongShape(String),
}

impl ErrorKind {
    /// Whether the text may be well-formed, and only exceeds one of the limits.
    pub fn is_limit(&self) -> bool {
        matches!(self, Self::TooDeep | Self::TooManyAliases)
    }

    pub(super) fn syntax(message: &str) -> Self {
        Self::Syntax(message.to_owned())
    }

    pub(super) fn at(self, line: usize) -> Error {
        Error { line, kind: self }
    }
}

impl Error {
    pub(super) fn from_parser(text: &str, error: &ScanError) -> Self {
        let line = error.marker().line().max(1);
        // The parser often stops one line after the mistake.
        let nearby = || text.lines().take(line).skip(line.saturating_sub(2));
        let kind = match error.kind() {
            ParserError::RecursionLimitExceeded => ErrorKind::TooDeep,
            _ if nearby().any(|line| line.starts_with("```")) => {
                ErrorKind::syntax("a Markdown code fence is not YAML; remove it")
            }
            _ if nearby()
                .any(|line| line.contains(":\u{A0}") || line.trim_start_matches(' ').starts_with('\u{A0}')) =>
            {
                ErrorKind::syntax("this line or the one before has a no-break space; replace it with a plain space")
            }
            ParserError::UnexpectedCharacter { .. } => {
                ErrorKind::syntax("a value starts with a character that YAML reserves; put the value in quotes")
            }
            ParserError::BomInsideDocument => {
                ErrorKind::syntax("a byte order mark is inside a document; put `---` between files that were joined")
            }
            ParserError::MappingValueNotAllowed | ParserError::InvalidColonPlacement => ErrorKind::syntax(
                "a `:` is where no key can be; check the indentation, or put the value that holds it in quotes",
            ),
            ParserError::ExpectedDocumentStart => {
                ErrorKind::syntax("text follows the end of the document; check its indentation, or put `---` before it")
            }
            ParserError::TabNotAllowed
            | ParserError::TabInBlockIndentation
            | ParserError::TabAtBlockScalarStart
            | ParserError::TabInIndentation
            | ParserError::TabInPlainScalar => ErrorKind::syntax("a tab is used to indent; use spaces"),
            _ => ErrorKind::Syntax(error.info()),
        };
        if *error.kind() != ParserError::TabInPlainScalar {
            return kind.at(line);
        }
        // The parser points at the value before the tab.
        let is_tab_indented = |line: &str| line.trim_start_matches(' ').starts_with('\t') && !line.trim().is_empty();
        kind.at(text.lines().skip(line).position(is_tab_indented).map_or(line, |later| line + later + 1))
    }

    /// Serde's messages quote the value that they found, so only what they expected is kept.
    pub(super) fn wrong_shape(line: usize, error: &serde_json::Error) -> Self {
        let message = error.to_string();
        let message = match message.rsplit_once(", expected ") {
            Some((_, expected)) => format!("a value of this document is not {expected}"),
            None if message.starts_with("missing field") => message,
            None => "a value of this document is not valid in its place".to_owned(),
        };
        ErrorKind::WrongShape(message).at(line)
    }
}
