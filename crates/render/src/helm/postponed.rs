//! Lets a planner go on past a pin that it cannot have yet, so that all of them are fetched side by side.

use crate::fault::Fault;

#[derive(Default)]
pub(crate) struct Postponed(Option<Fault>);

impl Postponed {
    /// None if the result lacks a pin. Any other fault ends the plan at once.
    pub fn unless_unpinned<T>(&mut self, result: Result<T, Fault>) -> Result<Option<T>, Fault> {
        match result {
            Ok(value) => return Ok(Some(value)),
            Err(Fault::Pending) => self.0 = Some(Fault::Pending),
            Err(fault @ Fault::Pin { .. }) => _ = self.0.get_or_insert(fault),
            Err(fault) => return Err(fault),
        }
        Ok(None)
    }

    /// Fails if the plan has gaps.
    pub fn finish(self) -> Result<(), Fault> {
        self.0.map_or(Ok(()), Err)
    }
}
