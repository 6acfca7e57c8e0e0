//! Go's text/template with Sprig, and the functions that Argo CD adds.
//!
//! A text is parsed into a tree (`syntax`), which is walked (`execute`) over values that keep their Go types
//! (`value`), since those decide what compares, what a function accepts and how it prints (`format`). All work is
//! paid from a `budget`. The expressions of notification triggers (`expr`) work on the same values.
//!
//! Nothing here does I/O or reads a clock: the caller supplies the time and the random seed.

#[macro_use]
mod error;

mod budget;
mod data;
mod decode;
mod execute;
mod expr;
mod format;
mod functions;
mod given;
mod names;
mod number;
mod options;
mod syntax;
#[cfg(test)]
mod tests;
mod time;
mod unicode;
mod value;

use std::sync::Arc;

pub use data::{Data, GoType};
pub use error::{Error, ErrorKind};
pub use expr::{Expression, Unevaluated};
pub use given::Given;
pub use names::{normalize, slug, slugify};
pub use options::{Limits, MissingKey, Options, UnknownOption};

#[derive(Clone)]
pub struct Template {
    name: Arc<str>,
    text: Arc<str>,
    tree: Arc<syntax::Tree>,
}

impl Template {
    /// `name` is what errors call the template.
    pub fn parse(name: &str, text: &str) -> Result<Self, Error> {
        let tree = syntax::parse(text).map_err(|located| located.into_error(name, text))?;
        Ok(Self { name: name.into(), text: text.into(), tree: tree.into() })
    }

    pub fn render(&self, data: &Data, options: &Options) -> Result<String, Error> {
        let context = functions::Context::new(&self.name, data, options);
        execute::run(&self.tree, &context).map_err(|located| located.into_error(&self.name, &self.text))
    }
}

impl std::fmt::Debug for Template {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(formatter, "template {}", self.name)
    }
}
