//! The counters of the process, and Prometheus' text format.
//!
//! What happens is counted here, where it happens. How things stand is not kept at all: the controller writes it onto
//! a [`Page`] when it is scraped. So nothing runs between scrapes.

mod catalogue;
mod family;
mod label;
mod page;
pub mod process;

pub use catalogue::*;
pub use family::Family;
pub use label::{ChosenLabels, without_credentials};
pub use page::Page;
