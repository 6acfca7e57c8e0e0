//! Living beside the Argo CD that we replace: when to stand by, what not to apply, and what not to delete.

mod credentials;
mod guard;
mod parts;
mod standby;
#[cfg(test)]
mod tests;

pub(crate) use credentials::warning as kept_warning;
pub use credentials::{Registration, has_successor, is_kept};
pub use guard::{Home, Protection};
pub(crate) use guard::{is_in_cluster, left_alone};
pub use parts::Part;
pub use standby::{Running, running_part};
