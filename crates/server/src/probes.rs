//! `/healthz` and `/readyz`.

use axum::Router;
use axum::extract::State;
use axum::http::StatusCode;
use axum::routing::get;
use headway_controller::Handle;

pub(crate) fn routes(controller: Handle) -> Router {
    Router::new().route("/healthz", get(alive)).route("/readyz", get(ready)).with_state(controller)
}

/// Depends on nothing outside the process: a restart would not bring the API server back.
async fn alive() -> &'static str {
    "ok\n"
}

async fn ready(State(controller): State<Handle>) -> (StatusCode, String) {
    match controller.obstacles() {
        obstacles if obstacles.is_empty() => (StatusCode::OK, "ok\n".to_owned()),
        obstacles => (StatusCode::SERVICE_UNAVAILABLE, obstacles.join("\n") + "\n"),
    }
}
