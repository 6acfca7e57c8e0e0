//! Folders of plain manifests: which files count (`filter`, `select`), what they declare (`read`), and whether
//! one that is no manifest may be passed over (`skipped`).

mod filter;
mod read;
mod select;
mod skipped;

pub(crate) use filter::Filter;
pub(crate) use read::{Output, read};
pub(crate) use select::{Inputs, select};
pub(crate) use skipped::{Skipped, declared_before, held_a_manifest, is_suspect};
