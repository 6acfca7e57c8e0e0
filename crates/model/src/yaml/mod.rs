//! YAML as Kubernetes reads and writes it: version 1.1 scalars, and JSON's data model.
//!
//! A text is cut into documents (`split`), each is parsed into a tree that shares what aliases name (`tree`,
//! `scalar`), and only a tree within the limits is expanded. Text that kubectl reads gives the same values here.
//! Some valid YAML that kubectl refuses, such as directives, is read too.

mod encoding;
mod error;
pub(crate) mod json;
mod repair;
mod scalar;
mod split;
mod tree;
mod write;

use serde::de::DeserializeOwned;
use serde_json::Value;

pub use encoding::decode;
pub use error::{Error, ErrorKind};
pub use write::to_string;

/// How deep mappings and lists may nest, with aliases expanded. It leaves room to wrap an object in a few more
/// levels and still have serde_json, whose limit is 128, read it.
pub const MAX_DEPTH: usize = 100;

/// How many values the aliases of one text may stand for, over all of its documents.
pub const MAX_ALIAS_NODES: usize = 500_000;

/// How many bytes of keys and strings the aliases of one text may stand for, over all of its documents.
pub const MAX_ALIAS_BYTES: usize = 16 << 20;

#[derive(Clone, PartialEq)]
pub struct Document {
    pub value: Value,
    /// The first line that is neither blank, a comment nor a bare `---`, from 1.
    pub line: usize,
}

/// Leaves the value out: it may be a Secret.
impl std::fmt::Debug for Document {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(formatter, "document at line {}", self.line)
    }
}

/// The documents of a text that are not empty or null. The first error is the last item.
///
/// As in kubectl, JSON objects may follow each other with no `---` between them.
pub fn documents(text: &str) -> impl Iterator<Item = Result<Document, Error>> {
    let mut reader = Some(Reader { rest: split::Text { text, line: 1 }, ..Reader::default() });
    std::iter::from_fn(move || {
        let next = reader.as_mut()?.next_document().transpose();
        if !matches!(next, Some(Ok(_))) {
            reader = None;
        }
        next
    })
}

/// Reads the first document as a `T`. A text with no document is `None`, an empty list or an empty mapping.
pub fn from_str<T: DeserializeOwned>(text: &str) -> Result<T, Error> {
    match documents(text).next().transpose()? {
        Some(Document { value, line }) => T::deserialize(value).map_err(|error| Error::wrong_shape(line, &error)),
        None => T::deserialize(Value::Null)
            .or_else(|_| T::deserialize(Value::Array(Vec::new())))
            .or_else(|_| T::deserialize(Value::Object(serde_json::Map::new())))
            .map_err(|error| Error::wrong_shape(1, &error)),
    }
}

#[derive(Default)]
struct Reader<'a> {
    rest: split::Text<'a>,
    /// What the aliases so far stand for.
    aliased: tree::Size,
    /// How many bytes have been parsed again after a repair.
    reparsed: usize,
    past_json: bool,
}

impl Reader<'_> {
    fn next_document(&mut self) -> Result<Option<Document>, Error> {
        if !self.past_json {
            match json::take_streamed_object(&mut self.rest) {
                Some(document) => return Ok(Some(document)),
                None => self.past_json = true,
            }
        }
        while let Some(split::Text { text, line }) = self.rest.take_document() {
            let value = self.parse(text).map_err(|error| Error { line: error.line + line - 1, ..error })?;
            if !value.is_null() {
                return Ok(Some(Document { value, line }));
            }
        }
        Ok(None)
    }

    fn parse(&mut self, text: &str) -> Result<Value, Error> {
        encoding::check_printable(text)?;
        let mut text = std::borrow::Cow::Borrowed(text);
        loop {
            match tree::parse(&text, self.aliased) {
                Ok((value, aliased)) => {
                    self.aliased = aliased;
                    return Ok(value);
                }
                Err(tree::Failure::Refused(error)) => return Err(error),
                Err(tree::Failure::Repairable { error, text: repaired }) => {
                    self.reparsed += repaired.len();
                    if self.reparsed > repair::MAX_REPARSED_BYTES {
                        return Err(error);
                    }
                    text = repaired.into();
                }
            }
        }
    }
}
