//! The protocol's one stream of requests: a query, and then an archive in chunks. Its operation takes it in one piece.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use headway_protocol::{Type, decode};
use serde_json::{Value, json};

use super::frames::{self, malformed};
use super::metadata::Format;
use crate::api::Result;
use crate::api::limits::Limits;

/// `argocd` sends chunks of 1 KiB, so it reaches the limit on bytes first.
const MAX_MESSAGES: usize = 32 << 10;

pub(super) fn join(limits: &Limits, of: Type, mut body: &[u8], format: Format, limit: usize) -> Result<Value> {
    let (mut query, mut archive, mut unpacked) = (Value::Null, Vec::new(), 0);
    for _ in 0..MAX_MESSAGES {
        if body.is_empty() {
            return Ok(json!({"query": query, "chunk": {"chunk": STANDARD.encode(archive)}}));
        }
        let (message, rest) = frames::first_message(limits, body, format, limit)?;
        (body, unpacked) = (rest, unpacked + message.len());
        if unpacked > limit {
            return Err(frames::too_large(limit));
        }
        let part = decode(of, &message).map_err(malformed)?;
        if query.is_null() {
            query = part.get("query").cloned().ok_or_else(|| malformed("its first message is not the query"))?;
        }
        STANDARD.decode_vec(part["chunk"]["chunk"].as_str().unwrap_or_default(), &mut archive).map_err(malformed)?;
    }
    Err(malformed(format!("it has {MAX_MESSAGES} messages or more; send larger chunks")))
}

#[cfg(test)]
mod tests {
    use headway_protocol::{encode, method};

    use super::*;
    use crate::grpc::Dialect;

    fn joined(parts: &[Value]) -> Result<Value> {
        let of = method("/application.ApplicationService/GetManifestsWithFiles").unwrap().request;
        let body = parts.iter().flat_map(|part| frames::compressed_frame(&encode(of, part).unwrap()).unwrap());
        let format = Format { dialect: Dialect::Native, uses_gzip: true };
        join(&Limits::default(), of, &body.collect::<Vec<_>>(), format, 100)
    }

    #[test]
    fn chunks_are_joined_behind_their_query_and_within_the_limit() {
        let query = || json!({"query": {"name": "shop", "checksum": "0"}});
        let chunk = |text: &str| json!({"chunk": {"chunk": STANDARD.encode(text)}});
        let whole = joined(&[query(), chunk("a"), chunk("bc")]).unwrap();
        assert_eq!((&whole["query"], &whole["chunk"]), (&query()["query"], &chunk("abc")["chunk"]));
        assert!(joined(&[chunk("a"), query()]).unwrap_err().message.contains("not the query"));
        let half = || chunk(&"a".repeat(50));
        assert!(joined(&[query(), half(), half()]).unwrap_err().message.contains("over the limit"));
    }
}
