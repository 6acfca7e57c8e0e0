//! What parent and child say to each other. A message is a JSON header and a body of bytes, each after its length.

use std::io::{self, ErrorKind, Read, Write};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::{Error, Limits, Request};

const MAX_HEADER_BYTES: usize = 16 << 20;

#[derive(Serialize, Deserialize)]
pub(crate) enum ToChild {
    /// The first message, and only then.
    Limits(Limits),
    /// With the script as the body.
    Run(Request),
    /// The file's path, with its content as the body.
    Imported(Result<String, String>),
}

#[derive(Serialize, Deserialize)]
pub(crate) enum ToParent {
    Import {
        from: Option<String>,
        path: String,
    },
    /// With the answer as the body.
    Done(Result<(), Error>),
}

pub(crate) fn send(mut to: impl Write, header: &impl Serialize, body: &[u8]) -> io::Result<()> {
    for part in [&serde_json::to_vec(header)?, body] {
        to.write_all(&(part.len() as u64).to_le_bytes())?;
        to.write_all(part)?;
    }
    Ok(())
}

pub(crate) fn receive<T: DeserializeOwned>(mut from: impl Read, max_body_bytes: usize) -> io::Result<(T, Vec<u8>)> {
    let mut read = |limit| {
        let mut length = [0; 8];
        from.read_exact(&mut length)?;
        let length = usize::try_from(u64::from_le_bytes(length)).ok().filter(|&length| length <= limit);
        let mut part = vec![0; length.ok_or(ErrorKind::InvalidData)?];
        from.read_exact(&mut part).map(|()| part)
    };
    Ok((serde_json::from_slice(&read(MAX_HEADER_BYTES)?)?, read(max_body_bytes)?))
}
