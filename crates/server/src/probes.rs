//! `/healthz` and `/readyz`.

use std::sync::Arc;

use axum::extract::State;
use axum::http::StatusCode;

use crate::api::Api;

/// Depends on nothing outside the process: a restart would not bring the API server back.
pub(crate) async fn alive() -> &'static str {
    "ok\n"
}

/// One that stands by is ready, so that it can be rolled out beside Argo CD.
pub(crate) async fn ready(State(api): State<Arc<Api>>) -> (StatusCode, String) {
    match api.obstacles() {
        obstacles if obstacles.is_empty() => {
            let reasons = api.controller.argo_cd().borrow().reasons();
            (StatusCode::OK, reasons.iter().fold("ok\n".to_owned(), |lines, reason| format!("{lines}{reason}\n")))
        }
        obstacles => (StatusCode::SERVICE_UNAVAILABLE, obstacles.join("\n") + "\n"),
    }
}
