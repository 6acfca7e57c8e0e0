//! Child processes that cannot outlive their owner.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::mpsc;
use std::time::Duration;

pub use rustix::process::Signal;
use rustix::process::{Pid, WaitId, WaitIdOptions, kill_process, kill_process_group, waitid};
use tokio::sync::watch;

use crate::wait::POLL_INTERVAL;
use crate::{Error, Result};

const TAIL_LINES: usize = 25;
const TAIL_BYTES: u64 = 16 * 1024;

/// A child whose output goes to a log file.
///
/// It leads a process group of its own, so a terminal's Ctrl-C reaches only its owner, who stops things in order.
/// Dropping it kills the group. If the owner dies first, even by SIGKILL, Linux kills the child.
#[derive(Debug)]
pub struct Process {
    name: String,
    /// Not reaped before the drop, so its id cannot pass to another process while we might signal it.
    child: Child,
    exit: watch::Receiver<Option<ExitStatus>>,
    log: PathBuf,
    /// Where this run's output begins.
    log_start: u64,
}

impl Process {
    /// Appends the output of `command` to `log`. Errors call it `name`.
    pub fn spawn(name: &str, mut command: Command, log: &Path) -> Result<Self> {
        let mut output = File::options().create(true).append(true).open(log).map_err(Error::file("open", log))?;
        let log_start = output.seek(SeekFrom::End(0)).map_err(Error::file("open", log))?;
        let errors = output.try_clone().map_err(Error::file("open", log))?;
        command.stdin(Stdio::null()).stdout(output).stderr(errors).process_group(0);
        #[cfg(target_os = "linux")]
        die_with_parent(&mut command);
        let (child, exit) =
            spawn_from_own_thread(command).map_err(|cause| Error::Spawn { program: name.into(), cause })?;
        Ok(Self { name: name.to_owned(), child, exit, log: log.to_owned(), log_start })
    }

    pub fn id(&self) -> u32 {
        self.child.id()
    }

    /// Signals the process alone, not its children. One that has exited is left as it is.
    pub fn signal(&self, signal: Signal) {
        let _ = kill_process(Pid::from_child(&self.child), signal);
    }

    /// `None` while it runs.
    pub fn status(&self) -> Option<ExitStatus> {
        *self.exit.borrow()
    }

    pub async fn exit_within(&self, limit: Duration) -> Result<ExitStatus> {
        tokio::time::timeout(limit, self.exit()).await.map_err(|_| self.stalled("finish", limit))
    }

    pub(crate) async fn success_within(&self, limit: Duration) -> Result<()> {
        if self.exit_within(limit).await?.success() { Ok(()) } else { Err(self.failure().await) }
    }

    /// For a process that should keep running: resolves when it no longer does.
    pub async fn failure(&self) -> Error {
        let status = self.exit().await;
        Error::Exited { program: self.name.clone(), status, log: self.log_tail() }
    }

    /// Waits until `reached` says that the process has reached `goal`, and no longer than it lives.
    pub async fn reach<F: Future<Output = bool>>(
        &self,
        goal: &'static str,
        limit: Duration,
        mut reached: impl FnMut() -> F,
    ) -> Result<()> {
        let asking = async {
            while !reached().await {
                tokio::time::sleep(POLL_INTERVAL).await;
            }
        };
        tokio::select! {
            outcome = tokio::time::timeout(limit, asking) => outcome.map_err(|_| self.stalled(goal, limit)),
            failure = self.failure() => Err(failure),
        }
    }

    pub fn log_tail(&self) -> String {
        log_tail(&self.log, self.log_start)
    }

    async fn exit(&self) -> ExitStatus {
        let mut exit = self.exit.clone();
        exit.wait_for(Option::is_some).await.ok().and_then(|status| *status).unwrap_or_else(killed)
    }

    fn stalled(&self, goal: &'static str, limit: Duration) -> Error {
        Error::Stalled { program: self.name.clone(), goal, limit, log: self.log_tail() }
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        let _ = kill_process_group(Pid::from_child(&self.child), Signal::KILL);
        // Also by itself, in case it has left its group.
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

/// The parent-death signal is sent when the spawning *thread* ends, and a runtime's threads come and go.
/// So each child gets a thread that lives exactly as long as it does.
fn spawn_from_own_thread(mut command: Command) -> io::Result<(Child, watch::Receiver<Option<ExitStatus>>)> {
    let (hand_over, spawned) = mpsc::sync_channel(1);
    let (report_exit, exit) = watch::channel(None);
    std::thread::Builder::new().name("child-keeper".into()).spawn(move || {
        let child = command.spawn();
        let pid = child.as_ref().ok().map(Pid::from_child);
        let _ = hand_over.send(child);
        report_exit.send_replace(pid.map(wait_without_reaping));
    })?;
    Ok((spawned.recv().map_err(io::Error::other)??, exit))
}

fn wait_without_reaping(pid: Pid) -> ExitStatus {
    let wait = || waitid(WaitId::Pid(pid), WaitIdOptions::EXITED | WaitIdOptions::NOWAIT);
    let Ok(Some(status)) = rustix::io::retry_on_intr(wait) else { return killed() };
    // The encoding of wait(2): the code in the second byte, or the signal in the first.
    status.exit_status().map(|code| code << 8).or(status.terminating_signal()).map_or_else(killed, ExitStatus::from_raw)
}

fn killed() -> ExitStatus {
    ExitStatus::from_raw(Signal::KILL.as_raw())
}

#[cfg(target_os = "linux")]
#[allow(unsafe_code)]
fn die_with_parent(command: &mut Command) {
    let owner = rustix::process::getpid();
    let ask_for_signal = move || {
        rustix::process::set_parent_process_death_signal(Some(Signal::KILL))?;
        // No signal comes for a parent that died before we asked.
        if rustix::process::getppid() == Some(owner) { Ok(()) } else { Err(rustix::io::Errno::SRCH.into()) }
    };
    // SAFETY: between fork and exec the closure only makes two system calls. It neither allocates nor locks.
    unsafe { command.pre_exec(ask_for_signal) };
}

/// The last lines of a log after the offset `start`, indented.
pub(crate) fn log_tail(log: &Path, start: u64) -> String {
    let read = || -> io::Result<Vec<u8>> {
        let mut file = File::open(log)?;
        file.seek(SeekFrom::Start(file.metadata()?.len().saturating_sub(TAIL_BYTES).max(start)))?;
        let mut bytes = Vec::new();
        file.take(TAIL_BYTES).read_to_end(&mut bytes)?;
        Ok(bytes)
    };
    let text = match read() {
        Ok(bytes) if bytes.is_empty() => "(nothing)".to_owned(),
        Ok(bytes) => String::from_utf8_lossy(&bytes).into_owned(),
        Err(error) => format!("(cannot read {}: {error})", log.display()),
    };
    let lines: Vec<_> = text.lines().filter(|line| !line.trim().is_empty()).map(|line| format!("    {line}")).collect();
    lines[lines.len().saturating_sub(TAIL_LINES)..].join("\n")
}
