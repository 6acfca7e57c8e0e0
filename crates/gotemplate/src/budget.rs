//! Counts what a rendering spends, so that no template can hang the process or exhaust its memory.

use std::cell::Cell;

use crate::Limits;
use crate::error::Outcome;
use crate::value::Value;

/// How deep lists and maps may nest where they are printed, compared or copied.
const MAX_VALUE_DEPTH: usize = 150;

/// How many bytes a function may read for one step.
const BYTES_PER_STEP: usize = 64;

/// What a place in a list or map is taken to cost, besides the contents.
pub const SLOT_BYTES: usize = 48;

pub struct Budget {
    limits: Limits,
    steps: Cell<usize>,
    allocated: Cell<usize>,
}

impl Budget {
    pub fn new(limits: Limits, already_allocated: usize) -> Self {
        Self { limits, steps: Cell::new(0), allocated: Cell::new(already_allocated) }
    }

    pub fn allocated(&self) -> usize {
        self.allocated.get()
    }

    pub fn step(&self, count: usize) -> Outcome<()> {
        self.steps.set(self.steps.get().saturating_add(count));
        if self.steps.get() > self.limits.steps {
            return Err(fault!(Limit: "the template takes more than {} steps; shorten its loops", self.limits.steps));
        }
        Ok(())
    }

    /// Pays for reading so many bytes.
    pub fn scan(&self, bytes: usize) -> Outcome<()> {
        self.step(1 + bytes / BYTES_PER_STEP)
    }

    pub fn allocate(&self, bytes: usize) -> Outcome<()> {
        self.check_room(bytes)?;
        self.allocated.set(self.allocated.get().saturating_add(bytes));
        Ok(())
    }

    /// Whether a list or map of this length may be made. It is paid for when a function returns it.
    pub fn check_slots(&self, count: usize) -> Outcome<()> {
        self.check_room(count.saturating_mul(SLOT_BYTES))
    }

    /// Whether a string of this length may be made.
    pub fn check_text(&self, bytes: usize) -> Outcome<()> {
        let most = self.limits.output_bytes;
        if bytes > most {
            return Err(fault!(Limit: "the template makes a text of more than {most} bytes; make it shorter"));
        }
        Ok(())
    }

    fn check_room(&self, bytes: usize) -> Outcome<()> {
        let most = self.limits.allocated_bytes;
        if self.allocated.get().saturating_add(bytes) > most {
            return Err(
                fault!(Limit: "the template makes more than {most} bytes of values; make fewer or smaller ones"),
            );
        }
        Ok(())
    }

    /// Pays for a visit to a value at `depth`, and gives the depth of what it holds.
    pub fn descend(&self, depth: usize) -> Outcome<usize> {
        self.step(1)?;
        if depth > MAX_VALUE_DEPTH {
            return Err(fault!(Limit: "a value contains itself, or nests more than {MAX_VALUE_DEPTH} levels deep"));
        }
        Ok(depth + 1)
    }

    pub fn buffer(&self) -> Buffer<'_> {
        Buffer { bytes: Vec::new(), budget: self }
    }
}

/// A string that is paid for as it grows.
pub struct Buffer<'a> {
    bytes: Vec<u8>,
    pub budget: &'a Budget,
}

impl Buffer<'_> {
    pub fn push(&mut self, piece: impl AsRef<[u8]>) -> Outcome<()> {
        self.repeat(piece, 1)
    }

    pub fn repeat(&mut self, piece: impl AsRef<[u8]>, count: usize) -> Outcome<()> {
        let piece = piece.as_ref();
        let added = piece.len().saturating_mul(count);
        self.budget.check_text(self.bytes.len().saturating_add(added))?;
        self.budget.allocate(added)?;
        if added > 0 {
            (0..count).for_each(|_| self.bytes.extend_from_slice(piece));
        }
        Ok(())
    }

    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    pub fn finish(self) -> Value {
        self.bytes().into()
    }
}
