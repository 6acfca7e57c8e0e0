//! Runs a child within a deadline and an output limit, and leaves none of its descendants behind.

use std::io;
use std::process::Stdio;
use std::time::Duration;

use rustix::process::{Pid, Signal, kill_process_group};
use tokio::io::AsyncReadExt;
use tokio::process::{Child, Command};
use tokio::time::{Instant, sleep_until};

use super::gate::Pass;

const KEPT_STDERR_BYTES: usize = 8 << 10;

#[derive(Clone, Copy)]
pub(crate) struct Limits {
    pub deadline: Duration,
    /// How long the child may neither print nor compute.
    pub silence: Duration,
    pub output_bytes: usize,
}

#[derive(Debug)]
pub(crate) enum Failure {
    Io(io::Error),
    TimedOut,
    TooMuchOutput,
    Exited { stderr: String },
}

impl From<io::Error> for Failure {
    fn from(error: io::Error) -> Self {
        Self::Io(error)
    }
}

/// Returns what the child printed. Dropping the future kills the child's whole process group.
pub(crate) async fn run(mut command: Command, limits: Limits, mut pass: Pass<'_>) -> Result<Vec<u8>, Failure> {
    command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped()).process_group(0);
    let mut group = Group(command.spawn()?);
    let (Some(mut stdout), Some(mut stderr)) = (group.0.stdout.take(), group.0.stderr.take()) else {
        return Err(io::Error::from(io::ErrorKind::BrokenPipe).into());
    };
    let (mut output, mut complaints) = (Vec::new(), Vec::new());
    let (mut stdout_is_open, mut stderr_is_open, mut printed) = (true, true, 0);
    let started = Instant::now();
    let (mut last_active, mut next_look) = (started, started + pass.next_review().unwrap_or_default());
    loop {
        let read = tokio::select! {
                    read = stdout.read_buf(&mut output), if stdout_is_open => read.inspect(|&n| stdout_is_open = n > 0)?,
                    read = stderr.read_buf(&mut complaints), if stderr_is_open => read.inspect(|&n| stderr_is_open = n > 0)?,
                    // Reaping comes last: until then the group's id cannot pass to another process.
                    status = group.0.wait(), if !stdout_is_open && !stderr_is_open => {
                        if !status?.success() {
                            return Err(Failure::Exited { stderr: String::from_utf8_lossy(&complaints).into_owned() });
                        }
                        pass.succeeded();
                        return Ok(output);
                    }
                    () = sleep_until(next_look) => {
                        let now = Instant::now();
                        let is_busy = group.0.id().is_some_and(|pid| is_busy(pid, 0));
                        if is_busy {
                            last_active = now;
                        }
                        if now - started >= limits.deadline || now - last_active >= limits.silence {
                            return Err(Failure::TimedOut);
                        }
                        pass.review(is_busy, now - started);
        next_look = now + pass.next_review().unwrap_or(limits.silence / 10);
                        continue;
                    }
                };
        last_active = Instant::now();
        printed += read;
        if printed > limits.output_bytes {
            return Err(Failure::TooMuchOutput);
        }
        complaints.drain(..complaints.len().saturating_sub(KEPT_STDERR_BYTES));
    }
}

/// A child that leads its own process group.
struct Group(Child);

impl Drop for Group {
    fn drop(&mut self) {
        if let Some(leader) = self.0.id().and_then(|id| Pid::from_raw(id.try_into().ok()?)) {
            // This fails only if the group is gone already.
            let _ = kill_process_group(leader, Signal::KILL);
        }
    }
}

/// Whether the process or a descendant wants a core or a disk. Without Linux's `/proc` all count as waiting.
fn is_busy(pid: u32, depth: usize) -> bool {
    const MAX_DEPTH: usize = 5;
    let read = |path: String| std::fs::read_to_string(path).unwrap_or_default();
    let stat = read(format!("/proc/{pid}/stat"));
    stat.rsplit_once(") ").is_some_and(|(_, fields)| fields.starts_with(['R', 'D']))
        || depth < MAX_DEPTH
            && read(format!("/proc/{pid}/task/{pid}/children"))
                .split_whitespace()
                .filter_map(|child| child.parse().ok())
                .any(|child| is_busy(child, depth + 1))
}

#[cfg(test)]
mod tests {
    use super::super::gate::Gate;
    use super::*;

    async fn shell(script: &str, deadline_ms: u64, silence_ms: u64) -> Result<Vec<u8>, Failure> {
        let mut command = Command::new("sh");
        command.args(["-c", script]);
        let (deadline, silence) = (Duration::from_millis(deadline_ms), Duration::from_millis(silence_ms));
        let limits = Limits { deadline, silence, output_bytes: 1 << 16 };
        run(command, limits, Gate::for_healthy().enter(&false.into()).await).await
    }

    #[tokio::test]
    async fn every_limit_ends_a_child() {
        assert_eq!(shell("echo hello", 30_000, 30_000).await.unwrap(), b"hello\n");
        assert!(
            matches!(shell("echo no >&2; false", 30_000, 30_000).await, Err(Failure::Exited { stderr }) if stderr == "no\n")
        );
        assert!(matches!(shell("yes", 30_000, 30_000).await, Err(Failure::TooMuchOutput)));
        assert!(matches!(shell("yes >&2", 30_000, 30_000).await, Err(Failure::TooMuchOutput)));
        assert!(matches!(shell("sleep 60", 120_000, 100).await, Err(Failure::TimedOut)));
        assert!(matches!(shell("while echo; do sleep 0.05; done", 300, 1000).await, Err(Failure::TimedOut)));
    }
}
