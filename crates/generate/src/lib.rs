//! ApplicationSet generators and templates.

pub mod hosted;
