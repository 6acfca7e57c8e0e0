//! Talks to an OpenID Connect provider.

use std::sync::Arc;
use std::time::{Duration, Instant};

use headway_controller::Handle;
use parking_lot::Mutex;
use reqwest::{Certificate, Client, RequestBuilder, StatusCode, header, redirect};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::Value;
use tokio::sync::OnceCell;
use url::{Url, form_urlencoded};

use super::Config;
use super::user_info::UserInfo;
use crate::api::{Code, Error, Result};
use crate::auth::KnownSecret;
use crate::auth::jwt::{Jwk, Jwt};

const TIMEOUT: Duration = Duration::from_secs(15);
const MAX_REPLY_BYTES: usize = 1 << 20;
/// Anyone can send a token with an unknown key, and must not turn that into requests to the provider.
const REFRESH_PAUSE: Duration = Duration::from_secs(5);
/// So that a key that the provider has withdrawn stops counting.
const KEYS_LIFETIME: Duration = Duration::from_secs(15 * 60);
const DEX_TLS_SECRET: &str = "argocd-dex-server-tls";

#[derive(Deserialize)]
pub(crate) struct Discovery {
    issuer: String,
    pub authorization_endpoint: String,
    token_endpoint: String,
    jwks_uri: String,
    pub userinfo_endpoint: Option<String>,
    pub code_challenge_methods_supported: Option<Vec<String>>,
    #[serde(skip)]
    keys: Vec<Jwk>,
}

#[derive(Deserialize)]
pub(crate) struct Tokens {
    pub id_token: String,
    #[serde(default)]
    pub access_token: String,
}

pub(crate) struct Provider {
    pub config: Config,
    controller: Handle,
    client: OnceCell<Client>,
    known: Mutex<Option<(Instant, Arc<Discovery>)>>,
    /// When it was last asked, and how that ended.
    asked: tokio::sync::Mutex<Option<(Instant, Result<Arc<Discovery>>)>>,
    pub(super) user_info: UserInfo,
}

pub(crate) fn unavailable(cause: impl std::fmt::Display) -> Error {
    Code::Unavailable.error(format!("cannot use the identity provider: {cause}"))
}

/// The layers above the root say nothing to act on, and have the URL.
pub(crate) fn unreachable(error: reqwest::Error) -> Error {
    let error = error.without_url();
    let causes = std::iter::successors(Some(&error as &dyn std::error::Error), |error| error.source());
    unavailable(causes.last().map(ToString::to_string).unwrap_or_default())
}

impl Provider {
    pub fn new(config: Config, controller: Handle) -> Self {
        let (client, known, asked, user_info) = Default::default();
        Self { config, controller, client, known, asked, user_info }
    }

    pub async fn client(&self) -> Result<&Client> {
        let build = async || {
            let mut roots = self.config.root_ca.clone().into_bytes();
            let mut builder = Client::builder().timeout(TIMEOUT).redirect(redirect::Policy::none()).no_gzip();
            if self.config.dex.is_some() && !self.config.skips_tls_check {
                let secret = KnownSecret::new(&self.controller, DEX_TLS_SECRET).fetch().await?;
                roots = [secret.bytes("ca.crt"), secret.bytes("tls.crt")].join(&b'\n');
            }
            if self.config.skips_tls_check {
                builder = builder.tls_danger_accept_invalid_certs(true);
            } else if !roots.trim_ascii().is_empty() {
                let roots = Certificate::from_pem_bundle(&roots).ok().filter(|roots| !roots.is_empty());
                builder = builder.tls_certs_only(roots.ok_or_else(|| unavailable("its CA is no certificate in PEM"))?);
            }
            builder.build().map_err(unreachable)
        };
        self.client.get_or_try_init(build).await
    }

    /// Dex's public address is our own, so it is asked within the cluster.
    pub fn locate(&self, url: &str) -> Result<Url> {
        let url = Url::parse(url).map_err(|_| unavailable("it names an endpoint that is no URL"))?;
        let Some(mut inside) = self.config.dex.as_ref().map(|dex| dex.address.clone()) else { return Ok(url) };
        inside.set_path(url.path());
        inside.set_query(url.query());
        Ok(inside)
    }

    pub(super) async fn get(&self, url: &str) -> Result<RequestBuilder> {
        Ok(self.client().await?.get(self.locate(url)?))
    }

    pub async fn discovery(&self) -> Result<Arc<Discovery>> {
        let known = self.known.lock().clone();
        match known {
            Some((since, known)) if since.elapsed() < KEYS_LIFETIME => Ok(known),
            // An outage of the provider ends no session, and holds up only the one call that asks.
            Some((_, known)) if self.asked.try_lock().is_err() => Ok(known),
            Some((_, known)) => Ok(self.refresh().await.unwrap_or(known)),
            None => self.refresh().await,
        }
    }

    async fn refresh(&self) -> Result<Arc<Discovery>> {
        let mut asked = self.asked.lock().await;
        if let Some((_, outcome)) = asked.as_ref().filter(|(at, _)| at.elapsed() < REFRESH_PAUSE) {
            return outcome.clone();
        }
        // Stands if the caller hangs up.
        *asked = Some((Instant::now(), Err(unavailable("it has not answered yet"))));
        let outcome = self.discover().await.map(Arc::new);
        match &outcome {
            Ok(found) => *self.known.lock() = Some((Instant::now(), found.clone())),
            Err(error) => tracing::warn!(issuer = self.config.issuer, "{error}"),
        }
        *asked = Some((Instant::now(), outcome.clone()));
        outcome
    }

    async fn discover(&self) -> Result<Discovery> {
        #[derive(Deserialize)]
        struct KeySet {
            keys: Vec<Value>,
        }
        let issuer = &self.config.issuer;
        let url = format!("{}/.well-known/openid-configuration", issuer.trim_end_matches('/'));
        let found: Discovery = ask(self.get(&url).await?).await?.json("its discovery document")?;
        if found.issuer != *issuer {
            return Err(unavailable(format!("it calls itself {:?}; make `issuer` the same", found.issuer)));
        }
        let set: KeySet = ask(self.get(&found.jwks_uri).await?).await?.json("its keys")?;
        Ok(Discovery {
            keys: set.keys.into_iter().filter_map(|key| serde_json::from_value(key).ok()).collect(),
            ..found
        })
    }

    pub async fn has_signed(&self, token: &Jwt<'_>) -> Result<bool> {
        let verifies = |known: Arc<Discovery>| {
            let is_named = |key: &&Jwk| token.header.kid.is_none() || key.kid == token.header.kid;
            known.keys.iter().filter(is_named).any(|key| token.is_signed_by(key))
        };
        Ok(verifies(self.discovery().await?) || verifies(self.refresh().await?))
    }

    pub async fn redeem(&self, code: &str, redirect_uri: &str, verifier: &str) -> Result<Tokens> {
        let (client, url) = (self.client().await?, self.locate(&self.discovery().await?.token_endpoint)?);
        let (id, secret) = (self.config.client_id.as_str(), self.config.client_secret.as_str());
        let request = |more: &[(&str, &str)]| {
            let fields = [
                ("grant_type", "authorization_code"),
                ("code", code),
                ("redirect_uri", redirect_uri),
                ("code_verifier", verifier),
            ];
            let fields = fields.iter().chain(more).filter(|(_, value)| !value.is_empty());
            let body = form_urlencoded::Serializer::new(String::new()).extend_pairs(fields).finish();
            client.post(url.clone()).header(header::CONTENT_TYPE, "application/x-www-form-urlencoded").body(body)
        };
        // Providers differ in where they want the secret, and do not all say.
        if !secret.is_empty() {
            let escaped = |text: &str| form_urlencoded::byte_serialize(text.as_bytes()).collect::<String>();
            let answer = ask(request(&[]).basic_auth(escaped(id), Some(escaped(secret)))).await?;
            if !answer.status.is_client_error() {
                return answer.json("a token");
            }
        }
        ask(request(&[("client_id", id), ("client_secret", secret)])).await?.json("a token")
    }
}

pub(super) struct Answer {
    pub status: StatusCode,
    pub body: Vec<u8>,
}

pub(super) async fn ask(request: RequestBuilder) -> Result<Answer> {
    let mut response = request.header(header::ACCEPT, "application/json").send().await.map_err(unreachable)?;
    let mut body = Vec::new();
    while let Some(chunk) = response.chunk().await.map_err(unreachable)? {
        body.extend_from_slice(&chunk);
        if body.len() > MAX_REPLY_BYTES {
            return Err(unavailable("its answer is over 1 MiB"));
        }
    }
    Ok(Answer { status: response.status(), body })
}

impl Answer {
    pub fn json<T: DeserializeOwned>(&self, what: &str) -> Result<T> {
        if !self.status.is_success() {
            // Only OAuth's code: the description may quote a credential.
            let body: Value = serde_json::from_slice(&self.body).unwrap_or_default();
            let is_code = |code: &&str| code.len() < 40 && code.bytes().all(|it| it.is_ascii_lowercase() || it == b'_');
            let code = body["error"].as_str().filter(is_code).map(|code| format!(" ({code})")).unwrap_or_default();
            return Err(unavailable(format!("it answers {}{code} when asked for {what}", self.status)));
        }
        serde_json::from_slice(&self.body).map_err(|_| unavailable(format!("its answer cannot be read as {what}")))
    }
}
