//! The worker process.

use std::io::{self, ErrorKind};
use std::os::fd::AsFd;
use std::os::unix::net::UnixStream;
use std::sync::mpsc::{Receiver, sync_channel};
use std::{process, thread};

use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};

use crate::wire::{self, ToChild, ToParent};
use crate::{Error, File, Limits, Request, jq, jsonnet, lua};

const STACK_BYTES: usize = 32 << 20;

/// Answers the requests of the [`Worker`](crate::Worker) that started this process, until it goes away.
pub fn serve() -> io::Result<()> {
    let socket = UnixStream::from(io::stdin().as_fd().try_clone_to_owned()?);
    let (ToChild::Limits(limits), _) = wire::receive(&socket, 0)? else { return Err(ErrorKind::InvalidData.into()) };
    let (sender, messages) = sync_channel(1);
    let parent = Parent { socket: socket.try_clone()?, messages };
    thread::Builder::new().stack_size(STACK_BYTES).spawn(move || {
        // A panic must end the process, or the parent would wait out its deadline.
        let answered = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| parent.answer_requests(limits)));
        process::exit(i32::from(answered.is_err()))
    })?;
    confine(limits)?;
    // This thread runs no script, so it notices a dead parent even during an endless loop.
    while wire::receive(&socket, usize::MAX).is_ok_and(|message| sender.send(message).is_ok()) {}
    Ok(())
}

fn confine(limits: Limits) -> io::Result<()> {
    // With no descriptors to spare, no file or socket can be opened.
    for (resource, limit) in [(Resource::Data, limits.memory_bytes), (Resource::Core, 0), (Resource::Nofile, 0)] {
        let limit = Some(getrlimit(resource).maximum.map_or(limit, |inherited| inherited.min(limit)));
        setrlimit(resource, Rlimit { current: limit, maximum: limit })?;
    }
    Ok(())
}

pub(crate) struct Parent {
    socket: UnixStream,
    messages: Receiver<(ToChild, Vec<u8>)>,
}

impl Parent {
    fn answer_requests(&self, limits: Limits) -> io::Result<()> {
        let mut jq = jq::Interpreter::default();
        while let Ok((ToChild::Run(request), script)) = self.messages.recv() {
            let answer = match request {
                Request::Jsonnet(request) => jsonnet::evaluate(&request, script, self),
                Request::Jq(object) => jq.answer(&String::from_utf8_lossy(&script), &object),
                Request::Lua(request) => lua::evaluate(&request, &script),
            };
            let (outcome, body) = match answer {
                Ok(answer) if answer.len() > limits.output_bytes => (Err(Error::Output(limits.output_bytes)), None),
                Ok(answer) => (Ok(()), Some(answer)),
                Err(message) => (Err(Error::Script(message)), None),
            };
            wire::send(&self.socket, &ToParent::Done(outcome), body.unwrap_or_default().as_bytes())?;
        }
        Ok(())
    }

    pub fn import(&self, from: Option<&str>, path: &str) -> Result<File, String> {
        let question = ToParent::Import { from: from.map(str::to_owned), path: path.to_owned() };
        match wire::send(&self.socket, &question, &[]).ok().and_then(|()| self.messages.recv().ok()) {
            Some((ToChild::Imported(path), content)) => Ok(File { path: path?, content }),
            _ => Err("the parent process did not answer".to_owned()),
        }
    }
}
