//! Passes a call to the replica that holds the Application's cluster, as gRPC-Web whichever way it came.

use axum::body::BodyDataStream;
use axum::http::{HeaderMap, HeaderValue, StatusCode, header};
use futures::{StreamExt, stream};
use headway_protocol::Method;

use super::metadata::{Dialect, MESSAGE, STATUS, TOKEN, read_status};
use super::{Admitted, Messages, frames};
use crate::api::applications::access::Named;
use crate::api::{Code, Operation, Result};
use crate::relay;
use crate::rest::text;

/// None where this replica is to answer.
pub(super) async fn ask(
    request: &Admitted,
    method: &Method,
    operation: &Operation,
    sent: &HeaderMap,
) -> Option<Messages> {
    let name = relay::subject_field(operation).filter(|_| !sent.contains_key(relay::RELAYED))?;
    let field = |name: &str| request.fields[name].as_str().unwrap_or_default().to_owned();
    let named = Named { name: field(name), app_namespace: field("appNamespace"), ..Named::default() };
    let prepare = |client: &reqwest::Client, url: &str| {
        let mut headers = HeaderMap::from_iter([(header::CONTENT_TYPE, Dialect::Web.content_type())]);
        headers.insert(TOKEN, HeaderValue::from_str(request.token.as_deref().unwrap_or_default()).ok()?);
        let body = frames::frame(frames::PLAIN, &request.message).ok()?;
        Some(client.post(format!("{url}{}", method.path)).headers(headers).body(body))
    };
    // A replica of an earlier version has no gRPC.
    let reply = relay::send(&request.call, &named, prepare).await.filter(|reply| reply.status() == StatusCode::OK)?;
    let headers = reply.headers();
    if headers.contains_key(STATUS) {
        let refusal = read_status(text(headers, STATUS), text(headers, MESSAGE)).err()?;
        // A login that the other has yet to hear of, or a method that its version lacks.
        let is_final = !matches!(refusal.code, Code::Unauthenticated | Code::Unimplemented);
        return is_final.then(|| stream::iter([Err(refusal)]).boxed());
    }
    let mut reader = Reader { chunks: reply.into_body().into_data_stream(), unread: Vec::new() };
    if !method.streams_replies {
        let message = reader.next().await.ok()??;
        // Reading to the end lets the connection be used again.
        while reader.chunks.next().await.is_some_and(|chunk| chunk.is_ok()) {}
        return Some(stream::iter([Ok(message)]).boxed());
    }
    let messages = stream::try_unfold(reader, |mut reader| async move {
        let message = reader.next().await;
        message.map(|message| message.map(|message| (message, reader)))
    });
    Some(messages.boxed())
}

struct Reader {
    chunks: BodyDataStream,
    unread: Vec<u8>,
}

impl Reader {
    /// None at a good end.
    async fn next(&mut self) -> Result<Option<Vec<u8>>> {
        loop {
            if let Some((flags, length, rest)) = frames::head(&self.unread)
                && let Some((message, rest)) = rest.split_at_checked(length)
            {
                let message = message.to_vec();
                self.unread = rest.to_vec();
                return if flags == frames::TRAILERS { status(&message).map(|()| None) } else { Ok(Some(message)) };
            }
            match self.chunks.next().await {
                Some(Ok(chunk)) => self.unread.extend_from_slice(&chunk),
                _ => return Err(Code::Unavailable.error("the replica that answered has gone; call again")),
            }
        }
    }
}

fn status(trailers: &[u8]) -> Result<()> {
    let trailers = String::from_utf8_lossy(trailers);
    let value = |name: &str| trailers.lines().find_map(|line| line.strip_prefix(name)?.strip_prefix(": "));
    read_status(value(STATUS).unwrap_or_default(), value(MESSAGE).unwrap_or_default())
}

#[cfg(test)]
mod tests {
    use std::convert::Infallible;

    use axum::body::Body;

    use super::*;

    #[tokio::test]
    async fn messages_are_read_across_chunks_and_only_trailers_end_them_well() {
        let trailers = |text: &str| frames::frame(frames::TRAILERS, text.as_bytes()).unwrap();
        let endings = [
            (trailers("grpc-status: 0\r\n"), Ok(None)),
            (trailers("grpc-status: 16\r\ngrpc-message: 100%25\r\n"), Err(Code::Unauthenticated.error("100%"))),
            (vec![0, 0], Err(Code::Unavailable.error("the replica that answered has gone; call again"))),
        ];
        for (ending, expected) in endings {
            let bytes = [frames::frame(frames::PLAIN, b"shop").unwrap(), ending].concat();
            let chunks: Vec<_> = bytes.chunks(4).map(|chunk| Ok::<_, Infallible>(chunk.to_vec())).collect();
            let chunks = Body::from_stream(stream::iter(chunks)).into_data_stream();
            let mut reader = Reader { chunks, unread: Vec::new() };
            assert_eq!(reader.next().await, Ok(Some(b"shop".to_vec())));
            assert_eq!(reader.next().await, expected);
        }
    }
}
