//! The API within a client's own process, where the kubeconfig is the only permission.

use std::sync::Arc;

use axum::body::Body;
use axum::http::Request;
use axum::response::{IntoResponse, Response};
use bytes::Bytes;
use headway_controller::Handle;
use tokio_util::task::AbortOnDropHandle;

use crate::api::Api;
use crate::auth::Caller;
use crate::{Options, rest};

/// It opens no port, asks for no login and creates no Secret.
pub struct InProcess {
    api: Arc<Api>,
    username: String,
    _following: AbortOnDropHandle<()>,
}

impl InProcess {
    /// `username` is for the record of who made a change.
    pub fn new(controller: Handle, username: &str) -> Self {
        let api = Arc::new(Api::new(controller, Options::default()));
        let follower = api.clone();
        let following = tokio::spawn(async move { follower.auth.follow_without_logins().await });
        Self { api, username: username.to_owned(), _following: AbortOnDropHandle::new(following) }
    }

    /// Answers as the server would.
    pub async fn send(&self, request: Request<Bytes>) -> Response {
        let caller = Caller::trusted(&self.username);
        rest::answer(self.api.clone(), request.map(Body::from), Some(caller)).await.into_response()
    }
}
