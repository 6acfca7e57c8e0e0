//! Argo CD's gRPC protocol: its methods, and one mapping between its messages and the JSON of its REST API.
//!
//! The files under `schema/` are all that is known of any message, and `schema/README.md` explains them. They are
//! parsed on first use. [`decode`] and [`encode`] follow them, and do no I/O.

mod decode;
mod encode;
mod error;
mod parse;
mod records;
mod schema;
#[cfg(test)]
mod tests;
mod zeros;

pub use decode::decode;
pub use encode::encode;
pub use error::Error;
pub use schema::{Binding, Method, Type, method, methods};
pub use zeros::without_zeros;
