//! Who is calling, and what they may do.

mod accounts;
mod caller;
mod followed;
pub(crate) mod jwt;
mod passwords;
mod permissions;
mod revoked;
pub(crate) mod sso;
mod tokens;

use std::sync::Arc;

use headway_controller::Handle;
use headway_model::names::SETTINGS_SECRET;
use k8s_openapi::api::core::v1::ConfigMap;
use parking_lot::RwLock;

pub(crate) use accounts::Account;
pub use caller::{Caller, Login};
pub(crate) use followed::{Contents, KnownSecret};
pub use headway_plan::rbac::Resource;
pub use passwords::Lockout;

use crate::api::{Code, Error, Result};
use followed::Unread;
use jwt::Jwt;

const SIGNING_KEY: &str = "server.secretkey";
const TLS_SECRET: &str = "argocd-server-tls";

pub struct Authenticator {
    controller: Handle,
    pub(crate) secret: KnownSecret,
    pub(crate) tls_secret: KnownSecret,
    revoked: KnownSecret,
    policy: RwLock<Arc<permissions::Compiled>>,
    passwords: passwords::Passwords,
    sso: sso::Current,
    unread: Unread,
}

pub(crate) fn now() -> i64 {
    jiff::Timestamp::now().as_second()
}

fn no_session() -> Error {
    Code::Unauthenticated.error("no session information")
}

fn invalid_session(cause: impl std::fmt::Display) -> Error {
    Code::Unauthenticated.error(format!("invalid session: {cause}"))
}

impl Authenticator {
    pub fn new(controller: Handle, lockout: Lockout) -> Self {
        let unread = Unread::default();
        unread.expect(accounts::SETTING_UP);
        Self {
            secret: KnownSecret::new(&controller, SETTINGS_SECRET),
            tls_secret: KnownSecret::new(&controller, TLS_SECRET),
            revoked: KnownSecret::new(&controller, revoked::SECRET),
            policy: RwLock::default(),
            passwords: passwords::Passwords::new(lockout),
            sso: sso::Current::default(),
            unread,
            controller,
        }
    }

    /// Keeps the policy, the accounts and the keys current until it is dropped.
    pub(crate) async fn follow(&self) {
        let (controller, unread) = (&self.controller, &self.unread);
        let what = format!("the ConfigMap {}", permissions::CONFIG_MAP);
        unread.expect(&what);
        let path = followed::by_name(controller, "configmaps", permissions::CONFIG_MAP);
        let policy = unread.follow(controller, &what, path, |_, map: Option<ConfigMap>| {
            let compiled = permissions::Compiled::new(&map.and_then(|map| map.data).unwrap_or_default());
            *self.policy.write() = Arc::new(compiled);
        });
        let secrets = [&self.secret, &self.tls_secret, &self.revoked].map(|secret| secret.follow(unread));
        let report = async {
            self.started().await;
            let _ = self.provider();
        };
        tokio::join!(policy, futures::future::join_all(secrets), self.keep_set_up(), report);
    }

    /// Instead of [`Self::follow`], where every caller is trusted. It writes nothing.
    pub(crate) async fn follow_without_logins(&self) {
        let secret = self.secret.follow(&self.unread);
        self.unread.done(accounts::SETTING_UP);
        secret.await;
    }

    /// Why no call can be judged yet.
    pub(crate) fn obstacles(&self) -> Vec<String> {
        self.unread.0.borrow().values().cloned().collect()
    }

    pub(crate) async fn started(&self) {
        self.controller.started().await;
        // The sender is in `self`, so the channel cannot close.
        let _ = self.unread.0.subscribe().wait_for(|unread| unread.is_empty()).await;
    }

    /// Where anonymous callers are admitted, a token that does not hold counts as none.
    pub async fn authenticate(&self, token: Option<&str>) -> Result<Caller> {
        let settings = self.controller.settings();
        if settings.parameters.flag("server.disable.auth") == Some(true) {
            return Ok(Caller::trusted(""));
        }
        let verified = match token {
            Some(token) => self.verify(token).await,
            None => Err(no_session()),
        };
        match verified {
            Err(error) if error.code == Code::Unauthenticated && settings.server.admits_anonymous => {
                Ok(Caller { login: Login::Anonymous, ..Caller::default() })
            }
            verified => verified,
        }
    }

    pub(crate) async fn verify(&self, token: &str) -> Result<Caller> {
        let token = Jwt::read(token).ok_or_else(|| invalid_session("token is malformed"))?;
        let caller = match token.text("iss") {
            tokens::ISSUER => self.read_own(&token)?,
            _ => self.read_foreign(&token).await?,
        };
        self.check(&caller).map(|()| caller)
    }
}
