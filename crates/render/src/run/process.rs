//! Runs one program within a deadline and an output limit. One that is cut short takes its descendants with it.

use std::io;
use std::os::unix::process::ExitStatusExt;
use std::process::Stdio;

use rustix::process::{Pid, Signal, kill_process_group};
use tokio::io::{AsyncRead, AsyncReadExt};
use tokio::process::{Child, Command};
use tokio::runtime::Handle;
use tokio::sync::oneshot;
use tokio::time::{Instant, timeout_at};

use super::Limits;
use super::confine::{self, Access};

const KEPT_STDERR_BYTES: usize = 64 << 10;

pub(super) enum Ending {
    Succeeded { stdout: Vec<u8> },
    Failed { stderr: Vec<u8>, code: i32 },
    Killed { signal: i32 },
    TimedOut,
    Flooded,
}

/// Dropping the future kills the program's whole process group.
pub(super) async fn run(
    command: std::process::Command,
    access: Access,
    deadline: Instant,
    limits: Limits,
) -> io::Result<Ending> {
    let mut group = start(command.into(), access).await?;
    if let Some(leader) = group.leader() {
        confine::limit(leader, limits.deadline);
    }
    timeout_at(deadline, group.finish(limits.output_bytes)).await.unwrap_or(Ok(Ending::TimedOut))
}

/// Whether a program did not start because its arguments are too long or hold a zero byte.
pub(super) fn blames_the_arguments(error: &io::Error) -> bool {
    matches!(error.kind(), io::ErrorKind::ArgumentListTooLong | io::ErrorKind::InvalidInput)
}

/// Confinement binds a thread and its children for good, so each program starts from a thread of its own.
async fn start(mut command: Command, access: Access) -> io::Result<Group> {
    command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped()).process_group(0);
    let (runtime, (sender, started)) = (Handle::current(), oneshot::channel());
    std::thread::Builder::new().name("render".to_owned()).spawn(move || {
        let _runtime = runtime.enter();
        // If nobody waits any more, this drops the group.
        let _ = sender.send(access.enforce().and_then(|()| command.spawn()).map(Group));
    })?;
    started.await.map_err(io::Error::other)?
}

/// A child that leads its own process group.
struct Group(Child);

impl Group {
    fn leader(&self) -> Option<Pid> {
        Pid::from_raw(self.0.id()?.try_into().ok()?)
    }

    async fn finish(&mut self, limit: usize) -> io::Result<Ending> {
        let (stdout, stderr) = (self.0.stdout.take(), self.0.stderr.take());
        let (stdout, stderr) =
            match tokio::try_join!(read(stdout, limit, limit), read(stderr, limit, KEPT_STDERR_BYTES)) {
                Err(error) if error.kind() == io::ErrorKind::FileTooLarge => return Ok(Ending::Flooded),
                printed => printed?,
            };
        // Reaping comes last: until then the group's id cannot pass to another process.
        let status = self.0.wait().await?;
        Ok(match status.code() {
            Some(0) => Ending::Succeeded { stdout },
            Some(code) => Ending::Failed { stderr, code },
            None => Ending::Killed { signal: status.signal().unwrap_or_default() },
        })
    }
}

impl Drop for Group {
    fn drop(&mut self) {
        if let Some(leader) = self.leader() {
            // This fails only if the group is gone already.
            let _ = kill_process_group(leader, Signal::KILL);
        }
    }
}

/// Reads at most `limit` bytes, and keeps the last `kept` of them.
async fn read(pipe: Option<impl AsyncRead + Unpin>, limit: usize, kept: usize) -> io::Result<Vec<u8>> {
    let mut pipe = pipe.ok_or(io::ErrorKind::BrokenPipe)?;
    let (mut text, mut total) = (Vec::with_capacity(8 << 10), 0);
    loop {
        match pipe.read_buf(&mut text).await? {
            0 => return Ok(text),
            count => total += count,
        }
        if total > limit {
            return Err(io::ErrorKind::FileTooLarge.into());
        }
        if text.len() > kept {
            // Up to a space, so that no half of a scratch path is left.
            let excess = text.len() - kept;
            text.drain(..excess + text[excess..].iter().position(u8::is_ascii_whitespace).unwrap_or(0));
        }
    }
}
