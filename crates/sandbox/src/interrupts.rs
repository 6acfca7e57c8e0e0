use tokio::signal::unix::{Signal, SignalKind, signal};

use crate::{Error, Result};

/// Catches Ctrl-C, SIGTERM and SIGHUP from the moment it is made, so that its owner can clean up.
pub struct Interrupts {
    ctrl_c: Signal,
    terminate: Signal,
    hang_up: Signal,
}

#[derive(Clone, Copy, Debug)]
pub struct Interrupt(SignalKind);

impl Interrupts {
    pub fn catch() -> Result<Self> {
        let catch = |kind| signal(kind).map_err(Error::Signals);
        Ok(Self {
            ctrl_c: catch(SignalKind::interrupt())?,
            terminate: catch(SignalKind::terminate())?,
            hang_up: catch(SignalKind::hangup())?,
        })
    }

    /// Runs `work` to its end, or drops it at the first interrupt.
    pub async fn unless_interrupted<T>(&mut self, work: impl Future<Output = T>) -> Result<T, Interrupt> {
        tokio::select! {
            biased;
            interrupt = self.next() => Err(interrupt),
            outcome = work => Ok(outcome),
        }
    }

    pub async fn next(&mut self) -> Interrupt {
        Interrupt(tokio::select! {
            _ = self.ctrl_c.recv() => SignalKind::interrupt(),
            _ = self.terminate.recv() => SignalKind::terminate(),
            _ = self.hang_up.recv() => SignalKind::hangup(),
        })
    }
}

impl Interrupt {
    /// What a shell reports for a process that this signal ended.
    pub fn exit_code(self) -> std::process::ExitCode {
        u8::try_from(128 + self.0.as_raw_value()).unwrap_or(u8::MAX).into()
    }
}
