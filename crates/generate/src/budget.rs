//! Bounds on what one set may cost. Products grow quickly, and a set shares the process with all the others.

use std::time::{Duration, Instant};

use serde_json::{Map, Value};

pub(crate) const MAX_APPLICATIONS: usize = 20_000;
/// From one generator, before its selector.
pub(crate) const MAX_PARAMETER_SETS: usize = 100_000;
/// Distinct revisions of repositories, and distinct questions to services.
pub(crate) const MAX_INPUTS: usize = 2_000;
const MAX_BYTES: usize = 512 << 20;
const MAX_TIME: Duration = Duration::from_mins(2);

pub(crate) struct Budget {
    bytes: usize,
    deadline: Instant,
}

impl Budget {
    pub fn new() -> Self {
        Self { bytes: MAX_BYTES, deadline: Instant::now() + MAX_TIME }
    }

    pub fn spend(&mut self, bytes: usize) -> Result<(), String> {
        self.bytes = self.bytes.saturating_sub(bytes);
        if self.bytes == 0 {
            Err(format!("the set makes more than {} MiB of parameters and Applications; split it", MAX_BYTES >> 20))
        } else if self.is_out_of_time() {
            Err(format!("the set takes more than {} s to generate; split it", MAX_TIME.as_secs()))
        } else {
            Ok(())
        }
    }

    pub fn is_out_of_time(&self) -> bool {
        self.deadline <= Instant::now()
    }
}

/// Roughly the memory that an object takes.
pub(crate) fn weight(object: &Map<String, Value>) -> usize {
    512 + object.iter().map(|(key, value)| key.len() + weight_of(value)).sum::<usize>()
}

fn weight_of(value: &Value) -> usize {
    32 + match value {
        Value::String(text) => text.len(),
        Value::Array(items) => items.iter().map(weight_of).sum(),
        Value::Object(object) => weight(object),
        _ => 0,
    }
}
