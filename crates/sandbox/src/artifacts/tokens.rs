//! The token service of a registry that takes Bearer tokens.

use std::net::SocketAddr;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use aws_lc_rs::rand::SystemRandom;
use aws_lc_rs::signature::{ECDSA_P256_SHA256_FIXED_SIGNING, EcdsaKeyPair};
use axum::Router;
use axum::extract::State;
use base64::Engine;
use base64::prelude::{BASE64_STANDARD, BASE64_URL_SAFE_NO_PAD};
use http::StatusCode;
use http::request::Parts;
use rcgen::{CertificateParams, CertifiedKey, KeyPair, PKCS_ECDSA_P256_SHA256};
use serde_json::{Value, json};
use tokio_util::sync::{CancellationToken, DropGuard};

use super::PASSWORD;
use super::web::{basic, header, serve};
use crate::Result;

/// Names the issuer and the audience.
pub(super) const SERVICE: &str = "sandbox";
const LIFE_SECONDS: i64 = 3600;

pub(super) struct TokenService {
    pub address: SocketAddr,
    signer: Arc<Signer>,
    _stop: DropGuard,
}

struct Signer {
    identity: CertifiedKey<KeyPair>,
    issued: AtomicUsize,
}

impl TokenService {
    pub async fn start() -> Result<Self> {
        let signing_key = KeyPair::generate_for(&PKCS_ECDSA_P256_SHA256)?;
        let identity = CertifiedKey { cert: CertificateParams::default().self_signed(&signing_key)?, signing_key };
        let (signer, stopped) = (Arc::new(Signer { identity, issued: 0.into() }), CancellationToken::new());
        let address = serve(Router::new().fallback(grant).with_state(signer.clone()), &stopped).await?;
        Ok(Self { address, signer, _stop: stopped.drop_guard() })
    }

    pub fn certificate(&self) -> String {
        self.signer.identity.cert.pem()
    }

    pub fn issued(&self) -> usize {
        self.signer.issued.load(Ordering::Relaxed)
    }

    pub fn token(&self, scope: &str) -> Option<String> {
        self.signer.sign([scope])
    }
}

/// Grants whatever is asked to whoever has the password.
async fn grant(State(signer): State<Arc<Signer>>, request: Parts) -> Result<String, StatusCode> {
    if header(&request, "authorization") != Some(basic(PASSWORD)) {
        return Err(StatusCode::UNAUTHORIZED);
    }
    let query = url::form_urlencoded::parse(request.uri.query().unwrap_or_default().as_bytes());
    let scopes: Vec<_> = query.filter(|(name, _)| name == "scope").map(|(_, scope)| scope).collect();
    let token = signer.sign(scopes.iter().map(|scope| &**scope)).ok_or(StatusCode::INTERNAL_SERVER_ERROR)?;
    signer.issued.fetch_add(1, Ordering::Relaxed);
    Ok(json!({"token": token, "expires_in": LIFE_SECONDS}).to_string())
}

impl Signer {
    /// A scope reads `repository:NAME:pull,push`.
    fn sign<'a>(&self, scopes: impl IntoIterator<Item = &'a str>) -> Option<String> {
        let access = scopes.into_iter().filter_map(|scope| {
            let (name, actions) = scope.strip_prefix("repository:")?.rsplit_once(':')?;
            Some(json!({"type": "repository", "name": name, "actions": actions.split(',').collect::<Vec<_>>()}))
        });
        let now = jiff::Timestamp::now().as_second();
        let header = json!({"typ": "JWT", "alg": "ES256", "x5c": [BASE64_STANDARD.encode(self.identity.cert.der())]});
        let claims = json!({
            "iss": SERVICE, "aud": SERVICE, "nbf": now, "exp": now + LIFE_SECONDS, "access": access.collect::<Value>(),
        });
        let signed = [header, claims].map(|part| BASE64_URL_SAFE_NO_PAD.encode(part.to_string())).join(".");
        let key =
            EcdsaKeyPair::from_pkcs8(&ECDSA_P256_SHA256_FIXED_SIGNING, self.identity.signing_key.serialized_der());
        let signature = key.ok()?.sign(&SystemRandom::new(), signed.as_bytes()).ok()?;
        Some(format!("{signed}.{}", BASE64_URL_SAFE_NO_PAD.encode(signature)))
    }
}
