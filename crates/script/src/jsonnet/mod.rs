//! Jsonnet: which files a program may import (`scan`), its value (`evaluate`), and its errors in words (`explain`).

mod evaluate;
mod explain;
mod scan;

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

pub(crate) use evaluate::evaluate;
pub use scan::{Import, imports};

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Request {
    /// The path of the script.
    pub file: String,
    /// For `std.extVar`.
    pub external: BTreeMap<String, Variable>,
    /// If the file is a function, it is called with these.
    pub arguments: BTreeMap<String, Variable>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Variable {
    Text(String),
    Code(String),
}
