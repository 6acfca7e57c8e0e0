//! Serves the API's operations as gRPC and gRPC-Web. No method has code of its own: the protocol's schema turns a
//! request into the JSON that the operation reads, and the operation's JSON into a reply.

mod frames;
mod metadata;
mod relayed;
mod reply;
mod table;
mod upload;

use std::sync::Arc;
use std::time::Instant;

use axum::body::Body;
use axum::extract::Request;
use axum::http::request::Parts;
use axum::http::{HeaderValue, StatusCode, Version};
use axum::response::{IntoResponse, Response};
use futures::{StreamExt, stream};
use headway_protocol::Method;
use serde_json::Value;

use crate::api::{Api, Call, Code, Error, Input, Items, Operation, Reply, Result};
use crate::auth::Caller;
use crate::metrics::calls;
use crate::{relay, rest};
pub(crate) use metadata::Dialect;
use metadata::{Deadline, Format};
pub(crate) use reply::refusal;
pub use table::operation_of;

/// Load balancers ask it. Like `/readyz`, it needs neither a login nor TLS.
const HEALTH: &str = "/grpc.health.v1.Health/Check";
/// The field `status`, with the value `SERVING`.
const SERVING: [u8; 2] = [0x08, 0x01];

/// The messages of a reply, as protobuf.
type Messages = Items<Vec<u8>>;

/// A request whose caller is known and whose message is read.
struct Admitted {
    call: Call,
    token: Option<String>,
    /// For another replica.
    message: Vec<u8>,
    fields: Value,
}

/// `lacks_tls` says that the connection has none, and should.
pub(crate) async fn serve(api: Arc<Api>, request: Request, dialect: Dialect, lacks_tls: bool) -> Response {
    let (head, body) = request.into_parts();
    if let Some((status, cause)) = unfit(&head, dialect) {
        return (status, reply::refusal(dialect, &Code::Unimplemented.error(cause))).into_response();
    }
    answer(api, &head, body, dialect, lacks_tls).await.unwrap_or_else(|error| reply::refusal(dialect, &error))
}

/// Why it is no call at all.
fn unfit(head: &Parts, dialect: Dialect) -> Option<(StatusCode, &'static str)> {
    if head.method != axum::http::Method::POST {
        Some((StatusCode::METHOD_NOT_ALLOWED, "a gRPC call is a POST"))
    } else if !metadata::is_protobuf(&head.headers) {
        Some((StatusCode::UNSUPPORTED_MEDIA_TYPE, "messages must be protobuf"))
    } else if dialect == Dialect::Native && head.version != Version::HTTP_2 {
        // The failure is what makes `argocd` turn to gRPC-Web behind a proxy that speaks HTTP/1.1.
        Some((StatusCode::HTTP_VERSION_NOT_SUPPORTED, "gRPC needs HTTP/2; use gRPC-Web, as with --grpc-web"))
    } else {
        None
    }
}

async fn answer(api: Arc<Api>, head: &Parts, body: Body, dialect: Dialect, lacks_tls: bool) -> Result<Response> {
    let deadline = Deadline::of(&head.headers)?;
    if head.uri.path() == HEALTH {
        let serving = stream::iter([Ok(SERVING.to_vec())]).boxed();
        let format = Format { dialect, uses_gzip: false };
        return match api.obstacles().join("; ") {
            none if none.is_empty() => {
                reply::messages(Call::new(api, Caller::default()), serving, format, deadline).await
            }
            obstacles => Err(Code::Unavailable.error(obstacles)),
        };
    }
    if lacks_tls {
        return Err(Code::FailedPrecondition.error("this server speaks TLS; connect with it, and not with --plaintext"));
    }
    // Most gRPC clients cannot put anything before a method's path.
    let (path, root) = (head.uri.path(), api.root_path());
    let (method, operation) = table::find(path.strip_prefix(&root).filter(|it| it.starts_with('/')).unwrap_or(path))?;

    let began = Instant::now();
    let count = |error: &Error| calls::count(operation, Some(error), began);
    let format = Format::of(dialect, &head.headers).inspect_err(count)?;
    let admitted = deadline.bound(admit(&api, method, operation, head, body, format)).await;
    let admitted = admitted.flatten().inspect_err(count)?;

    let call = admitted.call.clone();
    let relayed = deadline.bound(relayed::ask(&admitted, method, operation, &head.headers)).await?;
    let was_relayed = relayed.is_some();
    let messages = match relayed {
        Some(messages) => messages,
        None => deadline.bound(run(admitted, method, operation)).await??,
    };
    let mut response = reply::messages(call, messages, format, deadline).await?;
    if was_relayed {
        response.headers_mut().insert(relay::RELAYED, HeaderValue::from_static("1"));
    }
    Ok(response)
}

/// The body of a caller who has no login is not read.
async fn admit(
    api: &Arc<Api>,
    method: &Method,
    operation: &Operation,
    head: &Parts,
    body: Body,
    format: Format,
) -> Result<Admitted> {
    let token = metadata::token(&head.headers, format.dialect, &api.controller.settings().server)?;
    let caller = api.auth.authenticate(token.as_deref()).await.or_else(|error| operation.stranger(error))?;
    let limit = rest::request::limit(operation);
    let body = rest::request::receive(api, body, format.dialect.body_bytes(limit)).await;
    let body = body.map_err(|refusal| refusal.1)?.in_turn(api, operation, &caller).await?;
    let body = if format.dialect == Dialect::WebText { frames::from_base64(&body)? } else { body };
    let (mut fields, message) = if method.streams_requests {
        (upload::join(&api.limits, method.request, &body, format, limit)?, Vec::new())
    } else {
        let message = frames::only_message(&api.limits, &body, format, limit)?;
        (headway_protocol::decode(method.request, &message).map_err(frames::malformed)?, message)
    };
    if let Value::Object(fields) = &mut fields {
        fields.retain(|_, value| !value.is_null());
    }
    let mut call = Call::new(api.clone(), caller);
    call.came_as_protobuf = true;
    Ok(Admitted { call, token, message, fields })
}

async fn run(admitted: Admitted, method: &'static Method, operation: &'static Operation) -> Result<Messages> {
    let Admitted { call, fields, message, .. } = admitted;
    drop(message);
    Ok(match operation.run_to_its_end(call, Input::Json(fields)).await? {
        Reply::One(json) => stream::iter([Ok(reply::encode(method.reply, json).await?)]).boxed(),
        Reply::Stream(items) => items.then(move |json| async move { reply::encode(method.reply, json?).await }).boxed(),
    })
}
