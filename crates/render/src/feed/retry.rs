//! Decides when a failed render is tried again, and when its failure is told.

use std::time::Duration;

use headway_model::Digest;
use headway_source::{SnapshotError, Timing};
use tokio::time::Instant;

use crate::fault::Fault;
use crate::run::RunError;

/// A program that fails is likely to fail again, and costs more than a look at the disk.
const PROGRAMS_WAIT_LONGER_BY: u32 = 20;

/// Attempts in a row that met one fault.
#[derive(Debug)]
pub(super) struct Streak {
    fault: Digest,
    count: u32,
    first: Instant,
    pub last: Instant,
    /// None once the time has come.
    pub next: Option<Instant>,
    /// The fault is likely to pass within moments, so nobody is told yet.
    pub is_quiet: bool,
    pub is_quick_to_retry: bool,
}

impl Streak {
    /// None if only other inputs can mend the fault.
    pub fn after(earlier: Option<Self>, fault: &Fault, timing: &Timing, now: Instant) -> Option<Self> {
        let name = Digest::of(fault.to_string());
        let earlier = earlier.filter(|streak| streak.fault == name);
        let (count, first) = earlier.as_ref().map_or((1, now), |it| (it.count.saturating_add(1), it.first));
        let (pause, quiet) = match fault {
            Fault::Snapshot(SnapshotError::Fetching(_)) => (timing.first_retry / 2, timing.overdue),
            Fault::Snapshot(SnapshotError::Damaged) | Fault::Crashed(_) | Fault::Run(RunError::InputsLost) => {
                (timing.back_off(count), timing.back_off(3))
            }
            // Its subscription retries.
            Fault::Pin { .. } => return None,
            _ if fault.is_transient() => (timing.back_off(count), Duration::ZERO),
            _ if fault.is_a_programs() => {
                let patient = Timing { longest_retry: timing.longest_retry * PROGRAMS_WAIT_LONGER_BY, ..*timing };
                (patient.back_off(count), Duration::ZERO)
            }
            _ => return None,
        };
        Some(Self {
            fault: name,
            count,
            first,
            last: now,
            next: Some(now + pause),
            is_quiet: now < first + quiet,
            is_quick_to_retry: !fault.is_a_timeout(),
        })
    }

    pub fn is_due(&self) -> bool {
        self.next.is_none()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::job::Program;

    #[test]
    fn each_fault_has_its_pace() {
        let exited = RunError::Exited { command: "helm template".to_owned(), message: "no".to_owned() };
        let cases = [
            (Fault::from(SnapshotError::Damaged), vec![1, 2, 4, 8, 16, 30, 30], 3),
            (RunError::NotOnPath(Program::Helm).into(), vec![1, 2, 4, 8, 16, 30, 30], 0),
            (exited.into(), vec![1, 2, 4, 8, 16, 32, 64, 128, 256, 512, 600, 600], 0),
        ];
        for (fault, pauses, quiet_attempts) in cases {
            let (mut streak, mut now) = (None, Instant::now());
            for (attempt, pause) in pauses.into_iter().enumerate() {
                let next = Streak::after(streak, &fault, &Timing::default(), now).unwrap();
                now += Duration::from_secs(pause);
                assert_eq!((next.next, next.is_quiet), (Some(now), attempt < quiet_attempts), "{fault}, {attempt}");
                streak = Some(next);
            }
        }
        assert!(Streak::after(None, &Fault::PathMissing("a".to_owned()), &Timing::default(), Instant::now()).is_none());
    }
}
