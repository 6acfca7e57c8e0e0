//! Passes a read of an Application's manifests or objects to the replica that holds its cluster, which has them at hand.
//!
//! The caller's own token goes along, so that replica judges the call itself. Where it cannot be asked, this one reads
//! the sources and the cluster instead: replicas that cannot reach each other are only slower.

mod address;
mod pinning;

use std::sync::Arc;
use std::time::Duration;

use axum::body::Body;
use axum::http::request::Parts;
use axum::http::{HeaderName, HeaderValue, StatusCode, header};
use axum::response::Response;
use futures::StreamExt;
use headway_model::application::Application;
use reqwest::{Client, RequestBuilder};

use crate::api::applications::access::Named;
use crate::api::{Api, Call, Operation};
use address::Address;
pub(crate) use address::advertise;
pub(crate) use pinning::Clients;

/// Marks a request that has been passed on, and its reply.
pub(crate) const RELAYED: &str = "headway-relayed";
const RECHECK: Duration = Duration::from_secs(1);
const OF_ONE_CONNECTION: [HeaderName; 5] =
    [header::HOST, header::CONNECTION, header::CONTENT_LENGTH, header::TRANSFER_ENCODING, header::UPGRADE];

/// The field of the request that names the Application whose sources or objects the operation reads, if it does.
pub(crate) fn subject_field(operation: &Operation) -> Option<&'static str> {
    let (field, below) = operation.route.split_once("/applications/{")?.1.split_once("}/")?;
    (operation.is_a_read() && below != "syncwindows").then_some(field)
}

/// For REST. None where this replica is to answer.
pub(crate) async fn pass_on(
    call: &Call,
    operation: &Operation,
    parameters: &[(&str, String)],
    head: &Parts,
) -> Option<Response> {
    let field = subject_field(operation).filter(|_| !head.headers.contains_key(RELAYED))?;
    let name = parameters.iter().find(|(name, _)| *name == field)?.1.clone();
    let app_namespace = url::form_urlencoded::parse(head.uri.query().unwrap_or_default().as_bytes())
        .find(|(name, _)| name == "appNamespace")
        .map(|(_, value)| value.into_owned());
    let named = Named { name, app_namespace: app_namespace.unwrap_or_default(), ..Named::default() };
    let prepare = |client: &Client, url: &str| {
        let mut headers = head.headers.clone();
        OF_ONE_CONNECTION.iter().for_each(|name| _ = headers.remove(name));
        Some(client.get(format!("{url}{}", head.uri.path_and_query()?)).headers(headers))
    };
    send(call, &named, prepare).await
}

/// Sends what `prepare` makes of the holder's URL. None where there is no other holder, or it cannot be asked.
pub(crate) async fn send(
    call: &Call,
    named: &Named,
    prepare: impl FnOnce(&Client, &str) -> Option<RequestBuilder>,
) -> Option<Response> {
    // A call of its own, so that this check does not pass for the handler's.
    let (api, app) = (&call.api, named.recall(&call.apart(), "get").ok()?);
    let holder = api.controller.holder_of(&app)?;
    let address = Address::read(&holder, &api.auth.signing_key().ok()?)?;

    let request = prepare(&api.relays.trusting(&address.certificate)?, &address.url)?.header(RELAYED, "1");
    let mut moved = Box::pin(until_moved(api.clone(), app, holder));
    let reply = tokio::select! {
        reply = request.send() => reply,
        () = &mut moved => return None,
    };
    let failed = |error: &reqwest::Error| tracing::debug!(replica = address.url, %error, "cannot pass a request on");
    // A login that only this replica knows of, or one that the other has yet to hear of.
    let reply = reply.inspect_err(failed).ok().filter(|reply| reply.status() != StatusCode::UNAUTHORIZED)?;

    let (status, mut headers) = (reply.status(), reply.headers().clone());
    OF_ONE_CONNECTION.iter().for_each(|name| _ = headers.remove(name));
    headers.insert(RELAYED, HeaderValue::from_static("1"));
    // It ends in an error, so that the reader cannot take a part for the whole.
    let cut = futures::stream::once(moved).map(|()| Some(Err("the replica that answered has gone".into())));
    let chunks = reply.bytes_stream().map(|chunk| Some(chunk.map_err(axum::BoxError::from)));
    let body = futures::stream::select(chunks.chain(futures::stream::iter([None])), cut);
    let mut response = Response::new(Body::from_stream(body.scan((), |(), chunk| std::future::ready(chunk))));
    (*response.status_mut(), *response.headers_mut()) = (status, headers);
    Some(response)
}

/// A replica that hangs keeps its connections, but stops renewing its Lease.
async fn until_moved(api: Arc<Api>, app: Arc<Application>, holder: String) {
    while api.controller.holder_of(&app).as_ref() == Some(&holder) {
        tokio::time::sleep(RECHECK).await;
    }
}
