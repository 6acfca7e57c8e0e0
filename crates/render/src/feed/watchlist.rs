//! The inputs of one feed: one for each distinct repository, credential and revision.

use super::address::Address;
use super::input::{Input, Mark, Reading};
use crate::engine::Engine;

#[derive(Default)]
pub(super) struct Watchlist {
    pub inputs: Vec<Input>,
}

/// Fills the list anew. What is not placed again is dropped with this, and so after all that replaces it has begun.
pub(super) struct Renewal<'a> {
    engine: &'a Engine,
    old: Vec<Input>,
    new: &'a mut Vec<Input>,
}

impl Watchlist {
    pub fn renew<'a>(&'a mut self, engine: &'a Engine) -> Renewal<'a> {
        let room = Vec::with_capacity(self.inputs.len().max(1));
        Renewal { engine, old: std::mem::replace(&mut self.inputs, room), new: &mut self.inputs }
    }

    /// Reads until nothing moved meanwhile, so that no two inputs are seen on either side of one listing.
    pub fn read(&mut self) -> Vec<Reading> {
        loop {
            let readings: Vec<Reading> = self.inputs.iter_mut().map(Input::read).collect();
            if !readings.iter().flat_map(|reading| &reading.mark).any(Mark::has_moved) {
                return readings;
            }
        }
    }
}

impl Renewal<'_> {
    /// Where in the list the address is followed.
    pub fn place(&mut self, address: Address) -> usize {
        if let Some(shared) = self.new.iter().position(|input| input.follows(&address)) {
            return shared;
        }
        self.new.push(match self.old.iter().position(|input| input.follows(&address)) {
            Some(kept) => {
                let mut input = self.old.swap_remove(kept);
                input.renew(&address);
                input
            }
            None => Input::new(self.engine, address),
        });
        self.new.len() - 1
    }
}
