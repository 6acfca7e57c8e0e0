//! A stand-in for the part of GitHub's API that gives an App its tokens.

use std::net::{Ipv4Addr, SocketAddr};
use std::sync::Arc;

use axum::Router;
use axum::extract::State;
use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use http::StatusCode;
use http::request::Parts;
use jiff::{SignedDuration, Timestamp};
use parking_lot::Mutex;
use serde_json::json;
use tokio::net::TcpListener;
use tokio_util::sync::{CancellationToken, DropGuard};

use super::ServedRepository;
use crate::{Error, Result, RsaKey};

/// Knows one App, installed on one repository, which then accepts only the latest token. Stops on drop.
pub struct GitHub {
    /// The App's key as PEM, in its two forms.
    pub pkcs1_key: String,
    pub pkcs8_key: String,
    address: SocketAddr,
    app: Arc<App>,
    _stop: DropGuard,
}

struct App {
    key: RsaKey,
    repository: Arc<ServedRepository>,
    lifetime: Mutex<SignedDuration>,
    issued: Mutex<usize>,
}

impl GitHub {
    pub const APP_ID: &str = "1234";
    pub const INSTALLATION_ID: u64 = 5678;

    pub async fn start(repository: Arc<ServedRepository>) -> Result<Self> {
        let key = RsaKey::generate()?;
        let (pkcs1_key, pkcs8_key) = (key.pkcs1.clone(), key.pkcs8.clone());
        repository.require_authorization("Basic none-issued-yet");
        let app = Arc::new(App { key, repository, lifetime: SignedDuration::from_hours(1).into(), issued: 0.into() });

        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).await.map_err(Error::Listen)?;
        let (address, stop) = (listener.local_addr().map_err(Error::Listen)?, CancellationToken::new());
        let routes = Router::new().fallback(answer).with_state(app.clone());
        tokio::spawn(
            axum::serve(listener, routes).with_graceful_shutdown(stop.clone().cancelled_owned()).into_future(),
        );
        Ok(Self { pkcs1_key, pkcs8_key, address, app, _stop: stop.drop_guard() })
    }

    /// For `githubAppEnterpriseBaseUrl`.
    pub fn url(&self) -> String {
        format!("http://{}/api/v3", self.address)
    }

    /// For the tokens to come.
    pub fn set_lifetime(&self, seconds: i64) {
        *self.app.lifetime.lock() = SignedDuration::from_secs(seconds);
    }

    pub fn tokens_issued(&self) -> usize {
        *self.app.issued.lock()
    }
}

async fn answer(State(app): State<Arc<App>>, request: Parts) -> Result<String, StatusCode> {
    let jwt = request.headers.get("authorization").and_then(|value| value.to_str().ok()?.strip_prefix("Bearer "));
    jwt.and_then(|jwt| app.verify(jwt)).ok_or(StatusCode::UNAUTHORIZED)?;
    let (asked, id) = (format!("{} {}", request.method, request.uri.path()), GitHub::INSTALLATION_ID);
    let name = app.repository.url().splitn(4, '/').last().unwrap_or_default().trim_end_matches(".git");
    if asked == format!("GET /api/v3/repos/{name}/installation") {
        return Ok(json!({"id": id}).to_string());
    }
    if asked != format!("POST /api/v3/app/installations/{id}/access_tokens") {
        return Err(StatusCode::NOT_FOUND);
    }
    let mut issued = app.issued.lock();
    *issued += 1;
    let token = format!("ghs_sandbox{issued}");
    app.repository
        .require_authorization(&format!("Basic {}", BASE64_STANDARD.encode(format!("x-access-token:{token}"))));
    Ok(json!({"token": token, "expires_at": Timestamp::now() + *app.lifetime.lock()}).to_string())
}

impl App {
    fn verify(&self, jwt: &str) -> Option<()> {
        let ((_, claims), now) = (self.key.open(jwt)?, Timestamp::now().as_second());
        let is_current = claims["iat"].as_i64()? <= now && (now..=now + 600).contains(&claims["exp"].as_i64()?);
        (claims["iss"] == GitHub::APP_ID && is_current).then_some(())
    }
}
