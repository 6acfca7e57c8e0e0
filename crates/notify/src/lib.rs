//! Tells people and other systems what happens to Applications.

pub mod service;
