//! Replies, errors and streams as HTTP.

use std::convert::Infallible;
use std::io::Write;
use std::time::Duration;

use axum::body::Body;
use axum::http::{HeaderMap, HeaderValue, StatusCode, header};
use axum::response::{IntoResponse, Response};
use bytes::Bytes;
use flate2::Compression;
use flate2::write::GzEncoder;
use futures::{StreamExt, stream};
use headway_model::settings::Parameters;
use serde_json::json;

use super::text;
use crate::api::limits::Share;
use crate::api::{Code, Error, Items};

const JSON: &str = "application/json";
const EVENTS: &str = "text/event-stream";
/// Well within the minute after which proxies close a silent connection.
const KEEP_ALIVE: Duration = Duration::from_secs(15);
const WORTH_COMPRESSING_BYTES: usize = 4 << 10;
const PART_BYTES: usize = 64 << 10;

#[derive(Debug)]
pub(crate) struct Refusal(pub StatusCode, pub Error);

fn status_of(code: Code) -> StatusCode {
    match code {
        Code::InvalidArgument | Code::FailedPrecondition => StatusCode::BAD_REQUEST,
        Code::Unauthenticated => StatusCode::UNAUTHORIZED,
        Code::PermissionDenied => StatusCode::FORBIDDEN,
        Code::NotFound => StatusCode::NOT_FOUND,
        Code::AlreadyExists | Code::Aborted => StatusCode::CONFLICT,
        Code::ResourceExhausted => StatusCode::TOO_MANY_REQUESTS,
        Code::Unknown | Code::Internal => StatusCode::INTERNAL_SERVER_ERROR,
        Code::Unimplemented => StatusCode::NOT_IMPLEMENTED,
        Code::Unavailable => StatusCode::SERVICE_UNAVAILABLE,
        Code::DeadlineExceeded => StatusCode::GATEWAY_TIMEOUT,
    }
}

impl From<Error> for Refusal {
    fn from(error: Error) -> Self {
        Self(status_of(error.code), error)
    }
}

impl IntoResponse for Refusal {
    fn into_response(self) -> Response {
        let Self(status, Error { code, message }) = self;
        let body = json!({"error": message, "code": code as u8, "message": message});
        (status, [(header::CONTENT_TYPE, JSON)], body.to_string()).into_response()
    }
}

pub(crate) fn may_compress(request: &HeaderMap, parameters: &Parameters) -> bool {
    let mut offers = text(request, "accept-encoding").split(',').map(|offer| offer.replace(' ', "").to_lowercase());
    let is_wanted = offers.any(|it| it == "gzip" || it.strip_prefix("gzip;q=").is_some_and(|q| q.parse() != Ok(0.0)));
    is_wanted && parameters.flag("server.enable.gzip") != Some(false)
}

/// `unread` is held until the last part is sent.
pub(super) async fn one(
    mut json: Bytes,
    unread: Option<Share>,
    request: &HeaderMap,
    parameters: &Parameters,
) -> Response {
    let headers =
        [(header::CONTENT_TYPE, JSON), (header::CACHE_CONTROL, "no-store"), (header::VARY, "Accept-Encoding")];
    let mut encoding = None;
    if json.len() >= WORTH_COMPRESSING_BYTES && may_compress(request, parameters) {
        let (plain, mut encoder) = (json.clone(), GzEncoder::new(Vec::new(), Compression::fast()));
        let packed = tokio::task::spawn_blocking(move || encoder.write_all(&plain).and_then(|()| encoder.finish()));
        if let Ok(Ok(packed)) = packed.await {
            (json, encoding) = (packed.into(), Some([(header::CONTENT_ENCODING, "gzip")]));
        }
    }
    if json.len() <= PART_BYTES {
        return (headers, encoding, json).into_response();
    }
    // Given all at once, hyper would copy it into a buffer of its own, where nothing counts it.
    let length = [(header::CONTENT_LENGTH, json.len())];
    let parts = std::iter::from_fn(move || {
        let _held = &unread;
        (!json.is_empty()).then(|| Ok::<_, Infallible>(json.split_to(json.len().min(PART_BYTES))))
    });
    (headers, encoding, length, Body::from_stream(stream::iter(parts))).into_response()
}

/// An item is made only when the connection has room for it. An error is the last item.
pub(super) fn stream(items: Items<Vec<u8>>, request: &HeaderMap) -> Response {
    let (media, before, after, idle) = match text(request, "accept").contains(EVENTS) {
        true => (EVENTS, "data: ", "\n\n", ":\n\n"),
        // JSON may begin with a space, whereas an empty line would be taken for an item.
        false => (JSON, "", "\n", " "),
    };
    let frames = stream::unfold(Some(items), move |items| async move {
        let mut items = items?;
        let (frame, items) = match tokio::time::timeout(KEEP_ALIVE, items.next()).await {
            Err(_) => (idle.into(), Some(items)),
            Ok(None) => return None,
            Ok(Some(Ok(item))) => {
                ([before.as_bytes(), br#"{"result":"#, &item, b"}", after.as_bytes()].concat(), Some(items))
            }
            Ok(Some(Err(Error { code, message }))) => {
                let status = status_of(code);
                let error = json!({"error": {
                    "grpc_code": code as u8,
                    "http_code": status.as_u16(),
                    "message": message,
                    "http_status": status.canonical_reason(),
                }});
                (format!("{before}{error}{after}").into_bytes(), None)
            }
        };
        Some((Ok::<_, Infallible>(frame), items))
    });
    let mut response =
        ([(header::CONTENT_TYPE, media), (header::CACHE_CONTROL, "no-store")], Body::from_stream(frames))
            .into_response();
    // Or nginx holds items back.
    response.headers_mut().insert("x-accel-buffering", HeaderValue::from_static("no"));
    response
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn a_stream_is_lines_or_events_and_ends_with_its_error() {
        let error = r#"{"error":{"grpc_code":16,"http_code":401,"http_status":"Unauthorized","message":"over"}}"#;
        let lines = format!("{{\"result\":1}}\n{error}\n");
        let events = format!("data: {{\"result\":1}}\n\ndata: {error}\n\n");
        for (accept, expected) in [("*/*", lines), (EVENTS, events)] {
            let items = [Ok(b"1".to_vec()), Err(Code::Unauthenticated.error("over")), Ok(b"2".to_vec())];
            let request = HeaderMap::from_iter([(header::ACCEPT, HeaderValue::from_static(accept))]);
            let body = stream(stream::iter(items).boxed(), &request).into_body();
            assert_eq!(axum::body::to_bytes(body, 1000).await.unwrap(), expected);
        }
    }
}
