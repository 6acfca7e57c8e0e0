mod fleet;
mod gates;
mod model;
mod rule;

pub(crate) use fleet::{merged, noon};
