//! Single sign-on. The provider's ID token is the API's token.

mod config;
mod provider;
mod user_info;

use std::sync::Arc;
use std::time::{Duration, Instant};

use headway_model::settings::Settings;
use parking_lot::Mutex;

pub(crate) use config::{Config, DEX_PATH};
pub(crate) use provider::{Provider, unavailable, unreachable};

use super::jwt::Jwt;
use super::{Authenticator, Caller, Login, SIGNING_KEY, invalid_session, now};
use crate::api::{Code, Result};

/// For a provider whose clock is ahead.
const CLOCK_SKEW_SECONDS: i64 = 5 * 60;
/// How soon a change to a Secret that the settings refer to takes effect.
const SECRETS_LIFETIME: Duration = Duration::from_secs(1);

/// The provider, which keeps its keys and its users for as long as its settings stay the same.
#[derive(Default)]
pub(super) struct Current(Mutex<Option<Reading>>);

struct Reading {
    settings: Arc<Settings>,
    at: Instant,
    provider: Result<Option<Arc<Provider>>>,
}

impl Authenticator {
    pub(crate) fn provider(&self) -> Result<Option<Arc<Provider>>> {
        let settings = self.controller.settings();
        let mut current = self.sso.0.lock();
        let is_fresh = |it: &&Reading| Arc::ptr_eq(&it.settings, &settings) && it.at.elapsed() < SECRETS_LIFETIME;
        if let Some(reading) = current.as_ref().filter(is_fresh) {
            return reading.provider.clone();
        }
        let own = self.secret.get();
        let secret = |reference: &str| match own.data.get(reference) {
            Some(value) => String::from_utf8(value.clone()).ok(),
            None => self.controller.referenced_secret(reference).map(|value| value.expose().to_owned()),
        };
        let config =
            Config::read(&settings, own.bytes(SIGNING_KEY), secret).map_err(|it| Code::FailedPrecondition.error(it));
        let provider = match (config, current.take().map(|reading| reading.provider)) {
            (Ok(Some(config)), Some(Ok(Some(known)))) if known.config == config => Ok(Some(known)),
            (Ok(config), _) => Ok(config.map(|config| {
                if !config.unsupported.is_empty() {
                    let keys = config.unsupported.keys().cloned().collect::<Vec<_>>().join(", ");
                    tracing::warn!(keys, "these fields of oidc.config are not supported, and have no effect");
                }
                Arc::new(Provider::new(config, self.controller.clone()))
            })),
            (Err(error), Some(Err(known))) if error == known => Err(error),
            (Err(error), _) => {
                tracing::error!("single sign-on is off: {error}");
                Err(error)
            }
        };
        *current = Some(Reading { settings, at: Instant::now(), provider: provider.clone() });
        provider
    }

    pub(super) async fn read_foreign(&self, token: &Jwt<'_>) -> Result<Caller> {
        let provider = self.provider().ok().flatten().filter(|it| it.config.issuer == token.text("iss"));
        let provider = provider.ok_or_else(|| invalid_session("the token is from no issuer that is configured"))?;
        if !provider.config.accepts_audience(&token.claims["aud"]) {
            return Err(invalid_session("the token is meant for another audience; see `allowedAudiences`"));
        }
        if token.time("exp").is_none_or(|end| end <= now()) {
            return Err(invalid_session("token is expired"));
        }
        if token.time("nbf").is_some_and(|start| start > now() + CLOCK_SKEW_SECONDS) {
            return Err(invalid_session("the token is not valid yet"));
        }
        let federated = token.claims["federated_claims"]["user_id"].as_str().filter(|id| !id.is_empty());
        let subject = federated.unwrap_or(token.text("sub"));
        if subject.is_empty() || !provider.has_signed(token).await? {
            return Err(invalid_session("failed to verify the token"));
        }
        let mut caller = Caller::of(token, Login::SingleSignOn, subject, provider.config.issuer.as_bytes());
        if !token.text("email").is_empty() {
            token.text("email").clone_into(&mut caller.username);
        }
        if provider.config.enable_user_info_groups {
            caller.claims["groups"] = provider.groups_of(token.text("sub")).await?;
        }
        Ok(caller)
    }

    pub(super) fn check_provider(&self, caller: &Caller) -> Result<()> {
        let is_its = |config: &Config| {
            config.issuer.as_bytes() == caller.verifier && config.accepts_audience(&caller.claims["aud"])
        };
        match self.provider() {
            Ok(Some(provider)) if is_its(&provider.config) => Ok(()),
            _ => Err(invalid_session("the identity provider has changed")),
        }
    }
}
