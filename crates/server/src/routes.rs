//! Every route that is not one of the API's operations, and what all routes have in common.

use std::sync::Arc;

use axum::Router;
use axum::extract::{Request, State};
use axum::http::{HeaderValue, StatusCode, header};
use axum::middleware::{Next, from_fn_with_state};
use axum::response::{IntoResponse, Redirect, Response};
use axum::routing::{MethodRouter, any, get};

use crate::api::{Api, Code};
use crate::grpc::{self, Dialect};
use crate::rest::{self, Refusal, browser, dex};
use crate::{badge, metrics, probes, ui, webhook};

const PROBES: [&str; 3] = ["/healthz", "/readyz", metrics::PATH];

/// Why a route may be reached without a login. One that needs a login is an operation.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Guard {
    Public(&'static str),
    /// It answers only callers on this machine that come through no proxy.
    Local,
}

pub struct Route {
    pub path: &'static str,
    pub guard: Guard,
    handler: MethodRouter<Arc<Api>>,
}

impl Route {
    fn new(path: &'static str, guard: Guard, handler: MethodRouter<Arc<Api>>) -> Self {
        Self { path, guard, handler }
    }
}

pub fn routes() -> Vec<Route> {
    vec![
        Route::new("/healthz", Guard::Public("it says only that the process runs"), get(probes::alive)),
        Route::new("/readyz", Guard::Public("it says only what has yet to be read"), get(probes::ready)),
        Route::new(metrics::PATH, Guard::Local, get(metrics::on_the_main_port)),
        Route::new("/swagger.json", Guard::Public("it is the same for everyone"), get(rest::describe)),
        Route::new("/api/badge", Guard::Public("it says nothing unless badges are turned on"), get(badge::badge)),
        Route::new("/api/webhook", Guard::Public("it has secrets of its own, and only wakes"), webhook::handler()),
        Route::new("/auth/login", Guard::Public("it begins a login"), get(browser::login)),
        Route::new("/auth/callback", Guard::Public("it completes a login"), get(browser::callback)),
        Route::new(
            "/auth/logout",
            Guard::Public("it ends the caller's own login"),
            get(browser::logout).post(browser::logout),
        ),
        Route::new("/api/dex/{*rest}", Guard::Public("it is Dex's login"), any(dex::relay)),
    ]
}

/// For connections with TLS, or for those without.
pub(crate) fn router(api: &Arc<Api>, has_tls: bool) -> Router {
    let inner = routes().into_iter().fold(Router::new(), |router, route| router.route(route.path, route.handler));
    let inner = inner.fallback(ui::serve).with_state(api.clone());
    // A layer of the inner router would run only after it has chosen the route.
    Router::new().fallback_service(inner).layer(from_fn_with_state((api.clone(), has_tls), front))
}

async fn front(State((api, has_tls)): State<(Arc<Api>, bool)>, mut request: Request, next: Next) -> Response {
    if PROBES.contains(&request.uri().path()) {
        return next.run(request).await;
    }
    // HTTP/2 has the host in the URI.
    if let Some(host) = request.uri().authority().and_then(|host| HeaderValue::from_str(host.as_str()).ok()) {
        request.headers_mut().insert(header::HOST, host);
    }
    let dialect = Dialect::of(request.headers());
    // The settings that the rest depends on are not known before.
    if let Err(error) = api.wait_until_started().await {
        return match dialect {
            Some(dialect) => grpc::refusal(dialect, &error),
            None => Refusal::from(error).into_response(),
        };
    }
    let lacks_tls = !has_tls && api.serves_tls();
    // gRPC-Web can follow the redirect, and gRPC cannot.
    if let Some(dialect) = dialect.filter(|dialect| !lacks_tls || *dialect == Dialect::Native) {
        return Box::pin(grpc::serve(api, request, dialect, lacks_tls)).await;
    }
    let target = request.uri().path_and_query().map_or("/", |it| it.as_str());
    if lacks_tls {
        let host = request.headers().get(header::HOST).and_then(|host| host.to_str().ok()).unwrap_or_default();
        return (StatusCode::TEMPORARY_REDIRECT, [(header::LOCATION, format!("https://{host}{target}"))])
            .into_response();
    }
    match target.strip_prefix(&api.root_path()).filter(|rest| rest.starts_with('/')).and_then(|it| it.parse().ok()) {
        Some(uri) => *request.uri_mut() = uri,
        None if target == api.root_path() => return Redirect::temporary(&format!("{target}/")).into_response(),
        None => return Refusal::from(Code::NotFound.error("Not Found")).into_response(),
    }
    let mut response = next.run(request).await;
    response.headers_mut().insert(header::X_CONTENT_TYPE_OPTIONS, HeaderValue::from_static("nosniff"));
    response
}
