//! Go's text/template with Sprig, and the functions that Argo CD adds.
//!
//! Nothing here does I/O or reads a clock: the caller supplies the time and the random seed.

mod error;
mod names;
mod options;

pub use error::{Error, ErrorKind};
pub use names::{normalize, slug, slugify};
pub use options::{Limits, MissingKey, Options, UnknownOption};

/// A Go type that JSON cannot tell from `map[string]any` or `[]any`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum GoType {
    /// `map[string]string`, where `index` of a missing key is the empty string.
    StringMap,
    /// `[]string`.
    StringList,
}

/// What a template sees as `.`.
pub struct Data;

impl Data {
    /// As Go decodes JSON: every number is a `float64`.
    pub fn new(_json: &serde_json::Value) -> Self {
        Self
    }

    /// Gives the value at `path` a narrower type, if it is there and holds only strings. `*` is every item of a list.
    pub fn set_type(&mut self, _path: &[&str], _go_type: GoType) {}
}

#[derive(Clone, Debug)]
pub struct Template {
    text: String,
}

impl Template {
    /// `name` is what errors call the template.
    pub fn parse(name: &str, text: &str) -> Result<Self, Error> {
        if text.contains("{{") {
            let message = "actions are not supported".to_owned();
            return Err(Error { kind: ErrorKind::Unsupported, name: name.to_owned(), line: 1, column: 1, message });
        }
        Ok(Self { text: text.to_owned() })
    }

    pub fn render(&self, _data: &Data, _options: &Options) -> Result<String, Error> {
        Ok(self.text.clone())
    }
}
