//! Runs one of a plugin's commands, within bounds.

use std::io;
use std::path::Path;
use std::process::{ExitStatus, Stdio};
use std::time::Duration;

use rustix::process::{Pid, Signal, kill_process_group};
use tokio::io::{AsyncRead, AsyncReadExt};
use tokio::process::{Child, Command};

const MAX_OUTPUT_BYTES: usize = 64 << 20;
const MAX_STDERR_BYTES: usize = 4096;
/// Between SIGTERM and SIGKILL, for a plugin to release its locks.
const GRACE: Duration = Duration::from_secs(2);

#[derive(Debug)]
pub(super) struct CommandLine {
    pub program: String,
    pub arguments: Vec<String>,
}

#[derive(Debug, thiserror::Error)]
pub(super) enum Ending {
    #[error("could not run {program:?}: {cause}")]
    NotRun { program: String, cause: io::Error },
    #[error("failed ({0})")]
    Failed(ExitStatus),
    #[error("did not finish within {0:?}")]
    Overdue(Duration),
    #[error("printed more than {} MiB", MAX_OUTPUT_BYTES >> 20)]
    Flooded,
}

#[derive(Debug, thiserror::Error)]
#[error("{ending}{}{stderr}", if stderr.is_empty() { "" } else { ": " })]
pub(super) struct CommandError {
    pub ending: Ending,
    /// Its end, which is where the cause tends to be.
    pub stderr: String,
}

impl CommandLine {
    /// Returns the standard output. Whatever the command started ends with it, also if this future is dropped.
    pub async fn run(
        &self,
        folder: &Path,
        environment: &[(String, String)],
        time: Duration,
    ) -> Result<Vec<u8>, CommandError> {
        let mut stderr = Vec::new();
        let run = tokio::time::timeout(time, self.run_to_end(folder, environment, &mut stderr));
        let outcome = run.await.unwrap_or(Err(Ending::Overdue(time)));
        outcome.map_err(|ending| CommandError { ending, stderr: String::from_utf8_lossy(&stderr).trim().to_owned() })
    }

    async fn run_to_end(
        &self,
        folder: &Path,
        environment: &[(String, String)],
        stderr: &mut Vec<u8>,
    ) -> Result<Vec<u8>, Ending> {
        let not_run = |cause| Ending::NotRun { program: self.program.clone(), cause };
        let mut child = Command::new(&self.program)
            .args(&self.arguments)
            .current_dir(folder)
            .env("PWD", folder)
            .envs(environment.iter().map(|(name, value)| (name, value)))
            .process_group(0)
            .stdin(Stdio::null())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
            .map_err(not_run)?;
        let pipes = child.stdout.take().zip(child.stderr.take());
        let mut running = Running(Some(Group::of(child)));
        let (out, err) = pipes.ok_or_else(|| not_run(io::ErrorKind::BrokenPipe.into()))?;

        let mut output = Vec::new();
        let read_output = async {
            let length = out.take(MAX_OUTPUT_BYTES as u64 + 1).read_to_end(&mut output).await.map_err(not_run)?;
            if length > MAX_OUTPUT_BYTES { Err(Ending::Flooded) } else { Ok(()) }
        };
        // Output is complete only once every writer has closed it, which may be after the command's own exit.
        tokio::try_join!(read_output, async { keep_end(err, stderr).await.map_err(not_run) })?;
        let status = running.finish().await.map_err(not_run)?;
        if status.success() { Ok(output) } else { Err(Ending::Failed(status)) }
    }
}

async fn keep_end(mut pipe: impl AsyncRead + Unpin, end: &mut Vec<u8>) -> io::Result<()> {
    let mut buffer = vec![0; MAX_STDERR_BYTES];
    while let length @ 1.. = pipe.read(&mut buffer).await? {
        end.extend(&buffer[..length]);
        if let excess @ 1.. = end.len().saturating_sub(MAX_STDERR_BYTES) {
            // Half a word might be half a scratch path, which could no longer be recognised and removed.
            let word_end = end[excess..].iter().position(u8::is_ascii_whitespace);
            end.drain(..excess + word_end.unwrap_or_default());
        }
    }
    Ok(())
}

/// A process group, which is killed when this is dropped.
struct Group {
    leader: Child,
    id: Option<Pid>,
}

impl Group {
    fn of(leader: Child) -> Self {
        Self { id: leader.id().and_then(|id| Pid::from_raw(id.try_into().ok()?)), leader }
    }

    fn signal(&self, signal: Signal) {
        if let Some(id) = self.id {
            _ = kill_process_group(id, signal);
        }
    }
}

impl Drop for Group {
    fn drop(&mut self) {
        self.signal(Signal::KILL);
    }
}

/// A group that gets a warning first, if it is dropped before its leader has finished.
struct Running(Option<Group>);

impl Running {
    async fn finish(&mut self) -> io::Result<ExitStatus> {
        let status = self.0.as_mut().ok_or(io::ErrorKind::NotFound)?.leader.wait().await;
        self.0 = None;
        status
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        if let (Some(group), Ok(runtime)) = (self.0.take(), tokio::runtime::Handle::try_current()) {
            group.signal(Signal::TERM);
            // The leader is not reaped meanwhile, so the group's id cannot pass to another.
            runtime.spawn(async move {
                tokio::time::sleep(GRACE).await;
                drop(group);
            });
        }
    }
}
