//! Living beside the Argo CD that we replace: when to stand by, what not to apply, and what not to delete.

mod guard;
mod parts;
mod standby;
#[cfg(test)]
mod tests;

pub(crate) use guard::left_alone;
pub use guard::{Home, Protection};
pub use parts::Part;
pub use standby::{Running, running_part};
