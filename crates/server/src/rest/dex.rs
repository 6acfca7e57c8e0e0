//! Passes `/api/dex` on to the Dex that runs beside us.

use std::sync::Arc;

use axum::body::Body;
use axum::extract::{Request, State};
use axum::http::{HeaderMap, HeaderValue, header};
use axum::response::{IntoResponse, Response};

use super::{Refusal, request};
use crate::api::{Api, Code};
use crate::auth::sso::{DEX_PATH, unreachable};

/// Enough for a SAML assertion.
const MAX_BODY_BYTES: usize = 512 << 10;
const OF_ONE_CONNECTION: [&str; 8] =
    ["connection", "content-length", "host", "keep-alive", "proxy-authorization", "te", "transfer-encoding", "upgrade"];

fn passed_on(mut headers: HeaderMap) -> HeaderMap {
    OF_ONE_CONNECTION.into_iter().for_each(|name| drop(headers.remove(name)));
    headers
}

pub(crate) async fn relay(State(api): State<Arc<Api>>, request: Request) -> Result<Response, Refusal> {
    api.wait_until_started().await?;
    let not_found = || Code::NotFound.error("Not Found");
    let provider = api.auth.provider()?.filter(|it| it.config.dex.is_some()).ok_or_else(not_found)?;
    let (head, body) = request.into_parts();
    let rest = head.uri.path_and_query().and_then(|it| it.as_str().strip_prefix(DEX_PATH)).ok_or_else(not_found)?;
    let (issuer, url) = (&provider.config.issuer, provider.locate(&format!("{}{rest}", provider.config.issuer))?);
    if !url.as_str().starts_with(provider.locate(&format!("{issuer}/"))?.as_str()) {
        return Err(not_found().into());
    }
    let mut headers = passed_on(head.headers);
    // Dex has no use for the login.
    let cookies = headers.get_all(header::COOKIE).iter().filter_map(|line| line.to_str().ok());
    let cookies: Vec<_> =
        cookies.flat_map(|it| it.split(';')).map(str::trim).filter(|it| !it.starts_with("argocd.")).collect();
    match HeaderValue::try_from(cookies.join("; ")).ok().filter(|cookies| !cookies.is_empty()) {
        Some(cookies) => headers.insert(header::COOKIE, cookies),
        None => headers.remove(header::COOKIE),
    };
    let body = request::receive(&api, body, MAX_BODY_BYTES).await?.bytes;
    let sent = provider.client().await?.request(head.method, url).headers(headers).body(body).send().await;
    let answer = sent.map_err(unreachable)?;
    Ok((answer.status(), passed_on(answer.headers().clone()), Body::from_stream(answer.bytes_stream())).into_response())
}
