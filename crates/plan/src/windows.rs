//! Whether the project's sync windows let a sync go on now.

use headway_model::application::Application;
use jiff::Timestamp;

use crate::policy::Placement;

/// The sync that asks.
#[derive(Clone, Copy, Debug)]
pub struct Request {
    pub is_manual: bool,
    /// When it first did any work. None if it has done none.
    pub began: Option<Timestamp>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Closed {
    /// Names the window and what would end the wait. It reads well after "blocked by".
    pub reason: String,
    /// When to ask again. None if only an edit can change the answer.
    pub until: Option<Timestamp>,
}

pub fn check(_app: &Application, _placement: &Placement, _request: Request, _now: Timestamp) -> Result<(), Closed> {
    Ok(())
}
