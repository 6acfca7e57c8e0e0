//! Messages and a status as a response.

use std::collections::BTreeMap;
use std::convert::Infallible;
use std::time::Duration;

use axum::body::Body;
use axum::http::{HeaderName, HeaderValue, header};
use axum::response::Response;
use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use bytes::Bytes;
use futures::StreamExt;
use futures::stream::{self, Fuse};
use headway_protocol::Type;
use http_body_util::StreamBody;
use hyper::body::Frame;
use serde_json::value::RawValue;
use serde_json::{Map, Value};

use super::metadata::{Deadline, Dialect, Format, write_status};
use super::{Messages, frames};
use crate::api::limits::Share;
use crate::api::{Call, Code, Error, Result};

/// `argocd --grpc-web` sees only an error that is in the headers, so they wait this long for a stream's first item.
const FIRST_ITEM_PATIENCE: Duration = Duration::from_secs(1);
const WORTH_COMPRESSING_BYTES: usize = 1 << 10;
/// From here on, work on a message would hold up the other calls of its thread.
const LARGE_BYTES: usize = 256 << 10;
/// Divisible by 3, so that base64 pads only the end of a frame.
const PART_BYTES: usize = 48 << 10;

async fn convert(bytes: Vec<u8>, work: impl FnOnce(&[u8]) -> Result<Vec<u8>> + Send + 'static) -> Result<Vec<u8>> {
    if bytes.len() < LARGE_BYTES {
        return work(&bytes);
    }
    tokio::task::spawn_blocking(move || work(&bytes)).await.map_err(cannot_encode)?
}

fn cannot_encode(error: impl std::fmt::Display) -> Error {
    Code::Internal.error(format!("cannot encode the reply: {error}"))
}

pub(super) async fn encode(of: Type, json: Vec<u8>) -> Result<Vec<u8>> {
    convert(json, move |json| if json.len() < LARGE_BYTES { encode_whole(of, json) } else { encode_by_item(of, json) })
        .await
}

fn encode_whole(of: Type, json: &[u8]) -> Result<Vec<u8>> {
    headway_protocol::encode(of, &serde_json::from_slice::<Value>(json).map_err(cannot_encode)?).map_err(cannot_encode)
}

/// As a tree, a long list would take ten times the memory of its text. Messages that follow each other read as one,
/// with their lists joined and the last word on any other field.
fn encode_by_item(of: Type, json: &[u8]) -> Result<Vec<u8>> {
    let parse = |text: &RawValue| serde_json::from_str::<Value>(text.get()).map_err(cannot_encode);
    let encode = |fields| headway_protocol::encode(of, &Value::Object(fields)).map_err(cannot_encode);
    let (mut message, mut others) = (Vec::new(), Map::new());
    for (name, field) in serde_json::from_slice::<BTreeMap<String, &RawValue>>(json).map_err(cannot_encode)? {
        match serde_json::from_str::<Vec<&RawValue>>(field.get()) {
            Ok(items) => {
                for item in items {
                    message.extend(encode(Map::from_iter([(name.clone(), Value::Array(vec![parse(item)?]))]))?);
                }
            }
            Err(_) => _ = others.insert(name, parse(field)?),
        }
    }
    message.extend(encode(others)?);
    Ok(message)
}

fn response(dialect: Dialect, body: Body) -> Response {
    let mut response = Response::new(body);
    let headers = response.headers_mut();
    headers.insert(header::CONTENT_TYPE, dialect.content_type());
    headers.insert("grpc-accept-encoding", HeaderValue::from_static("gzip"));
    if dialect != Dialect::Native {
        headers.insert(header::X_CONTENT_TYPE_OPTIONS, HeaderValue::from_static("nosniff"));
        // Or nginx holds items back.
        headers.insert("x-accel-buffering", HeaderValue::from_static("no"));
    }
    response
}

/// Headers alone, with the status among them.
pub(crate) fn refusal(dialect: Dialect, error: &Error) -> Response {
    let mut response = response(dialect, Body::empty());
    response.headers_mut().extend(write_status(Some(error)));
    response
}

/// A message is made only when the connection has room for it. It counts as unread by the caller until it is sent.
pub(super) async fn messages(call: Call, messages: Messages, format: Format, deadline: Deadline) -> Result<Response> {
    let mut sender = Sender { call, messages: messages.fuse(), format, deadline, unsent: None };
    if let Ok(first) = deadline.bound(tokio::time::timeout(FIRST_ITEM_PATIENCE, sender.messages.next())).await? {
        sender.begin(first.transpose()?).await?;
    }
    let parts = stream::unfold(Some(sender), move |sender| async move {
        let mut sender = sender?;
        let (frame, sender) = match sender.next_part().await {
            Ok(Some(part)) => (data(format.dialect, part), Some(sender)),
            end => (trailers(format.dialect, end.err().as_ref()), None),
        };
        Some((Ok::<_, Infallible>(frame), sender))
    });
    let mut response = response(format.dialect, Body::new(StreamBody::new(parts)));
    if format.uses_gzip {
        response.headers_mut().insert("grpc-encoding", HeaderValue::from_static("gzip"));
    }
    Ok(response)
}

struct Sender {
    call: Call,
    messages: Fuse<Messages>,
    format: Format,
    deadline: Deadline,
    /// The rest of the frame under way.
    unsent: Option<(Bytes, Share)>,
}

impl Sender {
    async fn begin(&mut self, message: Option<Vec<u8>>) -> Result<()> {
        let Some(message) = message else { return Ok(()) };
        let frame = match self.format.uses_gzip && message.len() >= WORTH_COMPRESSING_BYTES {
            true => convert(message, frames::compressed_frame).await?,
            false => frames::frame(frames::PLAIN, &message)?,
        };
        let unread = self.call.api.limits.hold_reply(&self.call.caller.username, frame.len());
        self.unsent = Some((frame.into(), unread));
        Ok(())
    }

    /// Given a whole frame at once, hyper would keep it where nothing counts it.
    async fn next_part(&mut self) -> Result<Option<Bytes>> {
        self.unsent.take_if(|(rest, _)| rest.is_empty());
        if self.unsent.is_none() {
            let next = self.deadline.bound(self.messages.next()).await?;
            self.begin(next.transpose()?).await?;
        }
        Ok(self.unsent.as_mut().map(|(rest, _)| rest.split_to(rest.len().min(PART_BYTES))))
    }
}

fn data(dialect: Dialect, bytes: Bytes) -> Frame<Bytes> {
    Frame::data(if dialect == Dialect::WebText { STANDARD.encode(bytes).into() } else { bytes })
}

fn trailers(dialect: Dialect, failure: Option<&Error>) -> Frame<Bytes> {
    let status = write_status(failure);
    if dialect == Dialect::Native {
        return Frame::trailers(status);
    }
    let line =
        |(name, value): (&HeaderName, &HeaderValue)| format!("{name}: {}\r\n", value.to_str().unwrap_or_default());
    let lines: String = status.iter().map(line).collect();
    data(dialect, frames::frame(frames::TRAILERS, lines.as_bytes()).unwrap_or_default().into())
}

#[cfg(test)]
mod tests {
    use headway_protocol::{decode, method};
    use serde_json::json;

    use super::*;

    #[test]
    fn a_reply_reads_the_same_when_it_is_encoded_by_item() {
        let app = |name| json!({"metadata": {"name": name, "finalizers": ["a", "b"]}, "spec": {"project": "shop"}});
        let cases = [
            ("List", json!({"metadata": {"resourceVersion": "7"}, "items": [app("a"), app("b"), app("c")]})),
            ("ServerSideDiff", json!({"modified": true, "items": [{"name": "a"}, {"name": "b"}]})),
            ("GetManifests", json!({"manifests": ["{}", "", "[]"], "revision": "main", "commands": null})),
        ];
        for (name, reply) in cases {
            let of = method(&format!("/application.ApplicationService/{name}")).unwrap().reply;
            let [whole, by_item] =
                [encode_whole, encode_by_item].map(|it| it(of, reply.to_string().as_bytes()).unwrap());
            assert_eq!(decode(of, &by_item).unwrap(), decode(of, &whole).unwrap());
        }
    }
}
