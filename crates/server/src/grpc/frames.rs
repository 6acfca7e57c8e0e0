//! A frame is a byte of flags, four of length, and a message.

use std::io::{Read, Write};

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use flate2::Compression;
use flate2::bufread::GzDecoder;
use flate2::write::GzEncoder;

use super::metadata::Format;
use crate::api::limits::Limits;
use crate::api::{Code, Error, Result};

pub(super) const HEAD_BYTES: usize = 5;
pub(super) const PLAIN: u8 = 0;
pub(super) const COMPRESSED: u8 = 1;
/// Only gRPC-Web has it.
pub(super) const TRAILERS: u8 = 0x80;
const MEBIBYTE: u64 = 1 << 20;

pub(super) fn frame(flags: u8, message: &[u8]) -> Result<Vec<u8>> {
    let length = u32::try_from(message.len()).map_err(|_| Code::ResourceExhausted.error("the reply is over 4 GiB"))?;
    Ok([&[flags][..], &length.to_be_bytes(), message].concat())
}

pub(super) fn compressed_frame(message: &[u8]) -> Result<Vec<u8>> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::fast());
    let packed = encoder.write_all(message).and_then(|()| encoder.finish());
    frame(COMPRESSED, &packed.map_err(|error| Code::Internal.error(format!("cannot compress the reply: {error}")))?)
}

/// The flags and the length of the first frame, and all that follows them.
pub(super) fn head(bytes: &[u8]) -> Option<(u8, usize, &[u8])> {
    let (&[flags, length @ ..], rest) = bytes.split_first_chunk::<HEAD_BYTES>()?;
    Some((flags, u32::from_be_bytes(length) as usize, rest))
}

pub(super) fn malformed(cause: impl std::fmt::Display) -> Error {
    Code::InvalidArgument.error(format!("the request is malformed: {cause}"))
}

pub(super) fn too_large(limit: usize) -> Error {
    Code::ResourceExhausted.error(format!("the message is over the limit of {} KiB", limit >> 10))
}

pub(super) fn only_message(limits: &Limits, body: &[u8], format: Format, limit: usize) -> Result<Vec<u8>> {
    match first_message(limits, body, format, limit)? {
        (message, []) => Ok(message),
        _ => Err(malformed("the method takes one message, and more follows")),
    }
}

/// It has at most `limit` bytes when it is unpacked. Also returns what follows it.
pub(super) fn first_message<'a>(
    limits: &Limits,
    body: &'a [u8],
    format: Format,
    limit: usize,
) -> Result<(Vec<u8>, &'a [u8])> {
    let (flags, length, rest) = head(body).ok_or_else(|| malformed("it ends before the 5 bytes that begin a frame"))?;
    match (flags, rest.split_at_checked(length)) {
        (PLAIN | COMPRESSED, _) if length > limit => Err(too_large(limit)),
        (PLAIN | COMPRESSED, None) => {
            Err(malformed(format!("its frame announces {length} bytes and has {}", rest.len())))
        }
        (PLAIN, Some((message, rest))) => Ok((message.to_vec(), rest)),
        (COMPRESSED, Some((packed, rest))) if format.uses_gzip => Ok((unpack(limits, packed, limit)?, rest)),
        (COMPRESSED, _) => Err(malformed("its frame is compressed, but grpc-encoding does not say how")),
        _ => Err(malformed(format!("its frame has the unknown flags {flags:#04x}"))),
    }
}

/// A sender may pad each piece that it writes.
pub(super) fn from_base64(text: &[u8]) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    for piece in text.trim_ascii().chunk_by(|before, after| *before != b'=' || *after == b'=') {
        STANDARD.decode_vec(piece, &mut bytes).map_err(|_| malformed("it is not base64"))?;
    }
    Ok(bytes)
}

fn unpack(limits: &Limits, packed: &[u8], limit: usize) -> Result<Vec<u8>> {
    let (mut decoder, mut message, mut room) = (GzDecoder::new(packed).take(limit as u64 + 1), Vec::new(), Vec::new());
    loop {
        let read = (&mut decoder).take(MEBIBYTE).read_to_end(&mut message);
        match read.map_err(|error| malformed(format!("its message is not gzip: {error}")))? {
            _ if message.len() > limit => return Err(too_large(limit)),
            read if (read as u64) < MEBIBYTE => return Ok(message),
            _ => room.push(limits.mebibyte_of_body()?),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::grpc::Dialect;

    fn read(body: &[u8], uses_gzip: bool) -> Result<Vec<u8>> {
        only_message(&Limits::default(), body, Format { dialect: Dialect::Native, uses_gzip }, 3 << 20)
    }

    #[test]
    fn a_message_is_read_plain_compressed_or_in_base64() {
        for message in [vec![], b"shop".to_vec(), vec![7; 3 << 20]] {
            let (plain, packed) = (frame(PLAIN, &message).unwrap(), compressed_frame(&message).unwrap());
            assert!(read(&plain, true).unwrap() == message);
            assert!(read(&packed, true).unwrap() == message);
            let pieces = STANDARD.encode(&plain[..4]) + &STANDARD.encode(&plain[4..]);
            assert!(from_base64(pieces.as_bytes()).unwrap() == plain);
        }
    }

    #[test]
    fn each_fault_of_a_frame_is_named() {
        let (bomb, packed) = (compressed_frame(&vec![0; (3 << 20) + 1]).unwrap(), compressed_frame(b"shop").unwrap());
        let torn = frame(COMPRESSED, &packed[HEAD_BYTES..packed.len() - 3]).unwrap();
        let cases: [(&[u8], _, _); 9] = [
            (b"", true, "ends before"),
            (b"\0\0\0", true, "ends before"),
            (b"\0\0\0\0\x09abc", true, "announces 9 bytes and has 3"),
            (b"\0\xff\xff\xff\xff", true, "over the limit of 3072 KiB"),
            (b"\0\0\0\0\0\0\0\0\0\0", true, "more follows"),
            (b"\x80\0\0\0\0", true, "unknown flags 0x80"),
            (&packed, false, "does not say how"),
            (&torn, true, "not gzip"),
            (&bomb, true, "over the limit"),
        ];
        for (body, uses_gzip, expected) in cases {
            let message = read(body, uses_gzip).unwrap_err().message;
            assert!(message.contains(expected), "{message}");
        }
        assert!(from_base64(b"!").unwrap_err().message.contains("not base64"));
    }
}
