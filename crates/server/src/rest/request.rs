//! Gathers a request from the path, the query and the body.

use std::time::Duration;

use axum::body::{Body, HttpBody};
use axum::http::request::Parts;
use axum::http::{Method, StatusCode};
use futures::StreamExt;
use headway_model::settings::Parameters;
use serde_json::Value;
use tokio::sync::SemaphorePermit;

use super::{Refusal, table, text};
use crate::api::{Api, Code, Error, Input, Operation, Rule};
use crate::auth::Caller;

/// Enough for a sync of local manifests.
const MAX_BODY_BYTES: usize = 16 << 20;
/// Anyone can send these.
const MAX_PUBLIC_BODY_BYTES: usize = 16 << 10;
const READ_TIMEOUT: Duration = Duration::from_secs(30);

/// A page of another site cannot send JSON without asking first. It cannot send a DELETE at all.
pub(super) fn check_content_type(head: &Parts, parameters: &Parameters) -> Result<(), Refusal> {
    let given = text(&head.headers, "content-type").split(';').next().unwrap_or_default().trim();
    let allowed = parameters.text("server.api.content.types").unwrap_or("application/json");
    if head.method == Method::GET
        || head.method == Method::DELETE && given.is_empty()
        || allowed.split(';').any(|allowed| allowed.trim().eq_ignore_ascii_case(given))
    {
        return Ok(());
    }
    let error = Code::InvalidArgument.error(format!("Invalid content type; send `Content-Type: {allowed}`"));
    Err(Refusal(StatusCode::UNSUPPORTED_MEDIA_TYPE, error))
}

/// The path has the last word, since it is what a proxy or a log sees.
pub(super) async fn read(
    api: &Api,
    operation: &Operation,
    caller: &Caller,
    parameters: table::Parameters,
    head: &Parts,
    body: Body,
) -> Result<Input, Refusal> {
    let mut input = Input::default();
    let has_body = !matches!(head.method, Method::GET | Method::DELETE);
    for (name, value) in url::form_urlencoded::parse(head.uri.query().unwrap_or_default().as_bytes()) {
        input.at(&name).add_text(value.into_owned());
    }
    let body = receive(api, if has_body { body } else { Body::empty() }, limit(operation)).await?;
    let body = body.in_turn(api, operation, caller).await?;
    if has_body {
        let json = parse(&body)?;
        if !operation.ignores_body {
            *operation.body_field.into_iter().fold(&mut input, Input::at) = json;
        }
    }
    for (name, value) in parameters {
        *input.at(name) = Input::Texts(vec![value]);
    }
    Ok(input)
}

pub(crate) fn limit(operation: &Operation) -> usize {
    if operation.rule == Rule::Public { MAX_PUBLIC_BODY_BYTES } else { MAX_BODY_BYTES }
}

fn parse(body: &[u8]) -> Result<Input, Refusal> {
    if body.trim_ascii().is_empty() {
        return Ok(Input::default());
    }
    // A syntax error's text quotes nothing.
    let json =
        serde_json::from_slice(body).map_err(|it| Code::InvalidArgument.error(format!("the body is not JSON: {it}")));
    Ok(match json? {
        Value::Null => Input::default(),
        // To Go, null is the same as absent.
        Value::Object(fields) => Input::Json(fields.into_iter().filter(|(_, value)| !value.is_null()).collect()),
        other => Input::Json(other),
    })
}

/// A body, which counts against the limit on all bodies until it is taken.
pub(crate) struct Received<'a> {
    pub bytes: Vec<u8>,
    _room: Vec<SemaphorePermit<'a>>,
}

impl Received<'_> {
    /// Waits for room for the reply. That comes before parsing, which makes a body many times larger.
    pub async fn in_turn(self, api: &Api, operation: &Operation, caller: &Caller) -> Result<Vec<u8>, Error> {
        if operation.rule != Rule::Public {
            api.limits.room_for_reply(&caller.username).await?;
        }
        Ok(self.bytes)
    }
}

pub(crate) async fn receive(api: &Api, body: Body, limit: usize) -> Result<Received<'_>, Refusal> {
    let too_large = || {
        let error = Code::ResourceExhausted.error(format!("the body is over the limit of {} KiB", limit >> 10));
        Refusal(StatusCode::PAYLOAD_TOO_LARGE, error)
    };
    if body.size_hint().lower() > limit as u64 {
        return Err(too_large());
    }
    let gather = async {
        let (mut chunks, mut bytes, mut room) = (body.into_data_stream(), Vec::new(), Vec::new());
        while let Some(chunk) = chunks.next().await {
            bytes.extend_from_slice(&chunk.map_err(|_| Code::InvalidArgument.error("the body is cut short"))?);
            if bytes.len() > limit {
                return Err(too_large());
            }
            while room.len() < bytes.len() >> 20 {
                room.push(api.limits.mebibyte_of_body()?);
            }
        }
        Ok(Received { bytes, _room: room })
    };
    tokio::time::timeout(READ_TIMEOUT, gather).await.unwrap_or_else(|_| {
        let error = Code::DeadlineExceeded.error(format!("the body did not arrive in {} s", READ_TIMEOUT.as_secs()));
        Err(Refusal(StatusCode::REQUEST_TIMEOUT, error))
    })
}
