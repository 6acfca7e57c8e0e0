//! The parent's end of a worker process.

use std::ffi::OsString;
use std::io::{self, ErrorKind, Read, Write};
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use crate::wire::{self, ToChild, ToParent};
use crate::{Error, Host, Limits, Request};

/// How long the parent blocks before it looks at the clock and for a cancellation.
const SLICE: Duration = Duration::from_millis(100);
const MAX_LAST_WORDS: u64 = 4096;

/// A command whose process calls [`serve`](crate::serve).
#[derive(Clone, Debug)]
pub struct Launcher {
    pub program: PathBuf,
    pub arguments: Vec<OsString>,
}

impl Launcher {
    /// The `worker` subcommand of `program`.
    pub fn of_headway(program: PathBuf) -> Self {
        Self { program, arguments: vec!["worker".into()] }
    }
}

/// A process that runs one request at a time. Dropping it kills the process.
pub struct Worker {
    process: Child,
    socket: UnixStream,
    limits: Limits,
}

impl Worker {
    pub fn start(launcher: &Launcher, limits: Limits) -> Result<Self, Error> {
        let start = || {
            let (socket, theirs) = UnixStream::pair()?;
            socket.set_read_timeout(Some(SLICE))?;
            socket.set_write_timeout(Some(SLICE))?;
            wire::send(&socket, &ToChild::Limits(limits), &[])?;
            let process = Command::new(&launcher.program)
                .args(&launcher.arguments)
                .env_clear()
                // The allocator would reserve 1 GiB at once, which would count against the memory limit.
                .env("MIMALLOC_ARENA_RESERVE", "32MiB")
                // Ctrl-C is for the parent, which then cancels.
                .process_group(0)
                .stdin(OwnedFd::from(theirs))
                .stdout(Stdio::null())
                .stderr(Stdio::piped())
                .spawn()?;
            Ok(Self { process, socket, limits })
        };
        start().map_err(|error: io::Error| Error::Worker(format!("cannot run {:?}: {error}", launcher.program)))
    }

    pub(crate) fn process_id(&self) -> u32 {
        self.process.id()
    }

    /// Blocks until the answer is there, or a limit is reached.
    pub fn run(&mut self, request: Request, script: Vec<u8>, host: &mut dyn Host) -> Result<Vec<u8>, Error> {
        let deadline = Instant::now() + self.limits.time;
        self.converse((ToChild::Run(request), script), host, deadline).unwrap_or_else(|error| {
            let death = self.kill();
            Err(match error.kind() {
                ErrorKind::TimedOut if host.is_cancelled() => Error::Cancelled,
                ErrorKind::TimedOut => Error::Time(self.limits.time),
                _ => death,
            })
        })
    }

    fn converse(
        &self,
        opening: (ToChild, Vec<u8>),
        host: &mut dyn Host,
        deadline: Instant,
    ) -> io::Result<Result<Vec<u8>, Error>> {
        let (mut message, mut body) = opening;
        loop {
            let mut line = Line { socket: &self.socket, deadline, host };
            wire::send(&mut line, &message, &body)?;
            (message, body) = match wire::receive(&mut line, self.limits.output_bytes)? {
                (ToParent::Done(outcome), answer) => return Ok(outcome.map(|()| answer)),
                (ToParent::Import { from, path }, _) => match host.import(from.as_deref(), &path) {
                    Ok(file) => (ToChild::Imported(Ok(file.path)), file.content),
                    Err(cause) => (ToChild::Imported(Err(cause)), Vec::new()),
                },
            };
        }
    }

    /// Returns what the process died of, if it was dead already.
    fn kill(&mut self) -> Error {
        _ = self.process.kill();
        let status = self.process.wait().map_or_else(|error| error.to_string(), |status| status.to_string());
        let mut last_words = String::new();
        if let Some(stderr) = self.process.stderr.take() {
            _ = stderr.take(MAX_LAST_WORDS).read_to_string(&mut last_words);
        }
        // Rust's runtime aborts in both cases, so only its message tells them apart.
        if last_words.contains("memory allocation of") || last_words.contains("capacity overflow") {
            Error::Memory(self.limits.memory_bytes)
        } else if last_words.contains("overflowed its stack") {
            Error::Stack
        } else {
            Error::Worker(status)
        }
    }
}

impl Drop for Worker {
    fn drop(&mut self) {
        self.kill();
    }
}

/// The socket, for as long as the request may take.
struct Line<'a> {
    socket: &'a UnixStream,
    deadline: Instant,
    host: &'a dyn Host,
}

impl Line<'_> {
    fn patiently(&self, mut transfer: impl FnMut(&UnixStream) -> io::Result<usize>) -> io::Result<usize> {
        while Instant::now() < self.deadline && !self.host.is_cancelled() {
            match transfer(self.socket) {
                Err(error) if error.kind() == ErrorKind::WouldBlock => {}
                result => return result,
            }
        }
        Err(ErrorKind::TimedOut.into())
    }
}

impl Read for Line<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.patiently(|mut socket| socket.read(buffer))
    }
}

impl Write for Line<'_> {
    fn write(&mut self, buffer: &[u8]) -> io::Result<usize> {
        self.patiently(|mut socket| socket.write(buffer))
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
