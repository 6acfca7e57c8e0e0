//! Serves the API's operations as REST, the way that grpc-gateway does for Argo CD.

pub(crate) mod browser;
pub(crate) mod cookies;
pub(crate) mod dex;
mod reply;
pub(crate) mod request;
pub(crate) mod table;

use std::sync::Arc;
use std::time::Instant;

use axum::extract::{Request, State};
use axum::http::{HeaderMap, Method, header};
use axum::response::{IntoResponse, Response};
use bytes::Bytes;
use parking_lot::Mutex;

use crate::api::{Api, Call, Reply, openapi, session};
use crate::auth::Caller;
use crate::metrics::calls;
pub(crate) use reply::{Refusal, may_compress};

pub(crate) async fn serve(State(api): State<Arc<Api>>, request: Request) -> Response {
    answer(api, request, None).await.into_response()
}

/// `known` is the caller where no token need say who it is.
pub(crate) async fn answer(api: Arc<Api>, request: Request, known: Option<Caller>) -> Result<Response, Refusal> {
    let (head, body) = request.into_parts();
    let (operation, parameters) = table::find(&head.method, head.uri.path())?;
    api.wait_until_started().await?;
    let settings = api.controller.settings();
    request::check_content_type(&head, &settings.parameters)?;

    let bearer = bearer(&head.headers);
    let cookie = cookies::token(&head.headers).filter(|_| bearer.is_none());
    if bearer.is_none() && head.method != Method::GET {
        cookies::check_same_origin(&head.headers, &settings.server)?;
    }
    let is_local = known.is_some();
    let caller = match known {
        Some(caller) => caller,
        None => {
            let caller = api.auth.authenticate(bearer.or(cookie.as_deref())).await.or_else(|it| operation.stranger(it));
            caller.inspect_err(|error| calls::count(operation, Some(error), Instant::now()))?
        }
    };
    let call = Call::new(api.clone(), caller);
    if !is_local && let Some(response) = crate::relay::pass_on(&call, operation, &parameters, &head).await {
        return Ok(response);
    }
    let input = request::read(&api, operation, &call.caller, parameters, &head, body).await?;
    let reply = operation.run_to_its_end(call.clone(), input).await?;

    let new_token = match (operation.id, &reply) {
        (session::CREATE, Reply::One(json)) => serde_json::from_slice(json).ok().map(|it: session::Session| it.token),
        (session::DELETE, _) => Some(String::new()),
        _ => api.auth.renewal(&call.caller),
    };
    let mut response = match reply {
        Reply::One(json) => {
            let unread = api.limits.hold_reply(&call.caller.username, json.len());
            reply::one(json.into(), Some(unread), &head.headers, &settings.parameters).await
        }
        Reply::Stream(items) => reply::stream(items, &head.headers),
    };
    if let Some(token) = new_token {
        cookies::Jar::new(&api, &head.headers).set_token(&mut response, &token)?;
    }
    Ok(response)
}

/// The OpenAPI document. Anyone may ask for it, so it is made only once for a base path.
pub(crate) async fn describe(State(api): State<Arc<Api>>, headers: HeaderMap) -> Response {
    static MADE: Mutex<Option<(String, Bytes)>> = Mutex::new(None);
    let base_path = api.base_path();
    let document = {
        let mut made = MADE.lock();
        made.take_if(|(its_path, _)| *its_path != base_path);
        made.get_or_insert_with(|| (base_path.clone(), openapi::document(&base_path).to_string().into())).1.clone()
    };
    reply::one(document, None, &headers, &api.controller.settings().parameters).await
}

pub(crate) fn text<'a>(headers: &'a HeaderMap, name: &str) -> &'a str {
    headers.get(name).and_then(|value| value.to_str().ok()).unwrap_or_default()
}

pub(crate) fn bearer(headers: &HeaderMap) -> Option<&str> {
    let mut values = headers.get_all(header::AUTHORIZATION).iter().filter_map(|it| it.to_str().ok()?.split_once(' '));
    let bearer = values.find(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer")).map(|(_, token)| token.trim());
    // A proxy in front may send a token of its own.
    let is_jwt = |token: &&str| token.split('.').count() == 3;
    let named = Some(text(headers, "grpc-metadata-token")).filter(is_jwt);
    named.or(bearer.filter(|token| is_jwt(token) || cookies::token(headers).is_none()))
}
