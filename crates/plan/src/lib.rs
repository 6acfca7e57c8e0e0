//! Every decision that Headway makes, as pure functions.

pub mod diff;
pub mod health;
