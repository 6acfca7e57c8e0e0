//! Runs users' scripts in a worker process, because no interpreter can be fully bounded from within.
//!
//! A [`Worker`] is the parent's end (`worker`), and [`serve`] the child's (`child`). They exchange the messages of
//! `wire`. The child can open nothing: it asks the parent for each import. A language is a variant of [`Request`]
//! and a module. A [`Pool`] serves the short scripts that the controller runs all the time.

mod child;
pub mod jq;
pub mod jsonnet;
pub mod lua;
mod pool;
mod wire;
mod worker;

use std::time::Duration;

use serde::{Deserialize, Serialize};

pub use crate::child::serve;
pub use crate::pool::Pool;
pub use crate::worker::{Launcher, Worker};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Request {
    /// The answer is JSON.
    Jsonnet(jsonnet::Request),
    /// A path expression, for this object in JSON.
    Jq(String),
    Lua(lua::Request),
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Limits {
    /// For one request.
    pub time: Duration,
    pub memory_bytes: u64,
    /// For one answer.
    pub output_bytes: usize,
}

/// The parent's side of a request under way.
pub trait Host {
    /// What `path` names when the file `from` imports it, or else why there is no such file. `from` is the `path` of
    /// an earlier [`File`], or the request's own file, or None for code in a variable.
    fn import(&mut self, from: Option<&str>, path: &str) -> Result<File, String>;

    /// Asked several times a second. True kills the worker.
    fn is_cancelled(&self) -> bool;
}

pub struct File {
    /// The same for every import that leads to this file. It is shown in messages.
    pub path: String,
    pub content: Vec<u8>,
}

/// After any error but `Script` and `Output`, the worker is gone.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error, Serialize, Deserialize)]
pub enum Error {
    /// The script's own error, with file and line.
    #[error("{0}")]
    Script(String),
    #[error("it did not finish within {0:?}; look for an endless loop, or split the work")]
    Time(Duration),
    #[error("it needs more than {} MiB of memory; split the work", .0 >> 20)]
    Memory(u64),
    #[error("it nests too deeply; look for endless recursion")]
    Stack,
    #[error("its output exceeds {} MiB; split it", .0 >> 20)]
    Output(usize),
    #[error("it was cancelled")]
    Cancelled,
    #[error("the worker process failed: {0}")]
    Worker(String),
    /// It was not run, since it has just ended like this several times in a row.
    #[error("{0}")]
    Resting(Box<Error>),
}

impl Error {
    /// Whether the same request may fare better later.
    pub fn is_transient(&self) -> bool {
        matches!(self, Self::Cancelled | Self::Worker(_) | Self::Resting(_))
    }
}

#[cfg(test)]
mod tests;
