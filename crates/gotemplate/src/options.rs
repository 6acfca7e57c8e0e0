//! What a rendering depends on besides the template and its data.

use jiff::Timestamp;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Options {
    pub missing_key: MissingKey,
    /// What `now` returns.
    pub now: Timestamp,
    /// Decides what `randAlphaNum`, `uuidv4` and their like return. It is not fit for making secrets.
    pub seed: u64,
    pub limits: Limits,
}

impl Options {
    /// Applies one entry of `goTemplateOptions`.
    pub fn apply(&mut self, option: &str) -> Result<(), UnknownOption> {
        self.missing_key = match option {
            "missingkey=default" | "missingkey=invalid" => MissingKey::NoValue,
            "missingkey=zero" => MissingKey::Zero,
            "missingkey=error" => MissingKey::Error,
            _ => return Err(UnknownOption(option.to_owned())),
        };
        Ok(())
    }
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0:?} is not a template option; use missingkey=error, missingkey=zero or missingkey=default")]
pub struct UnknownOption(pub String);

/// What `.key` is when the map lacks the key.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum MissingKey {
    /// Nothing, which prints as `<no value>`.
    #[default]
    NoValue,
    /// The empty string in a map of strings, and otherwise nil.
    Zero,
    Error,
}

/// What one rendering may spend.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Limits {
    /// The output, and any one string that is made on the way.
    pub output_bytes: usize,
    /// A step is an action, a turn of a loop, a call, or a short stretch of a function's work.
    pub steps: usize,
    /// All the strings, lists and maps that are made, whether or not they are kept.
    pub allocated_bytes: usize,
}

impl Default for Limits {
    fn default() -> Self {
        Self { output_bytes: 4 << 20, steps: 2_000_000, allocated_bytes: 64 << 20 }
    }
}
