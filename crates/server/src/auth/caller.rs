//! Who is calling.

use parking_lot::Mutex;
use serde_json::Value;

use super::jwt::Jwt;
use super::permissions::Resolved;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Login {
    /// May call only what is public.
    #[default]
    Nobody,
    /// Has the default role.
    Anonymous,
    /// May do everything: the API runs in the caller's own process, or logins are turned off.
    Trusted,
    Password,
    ApiKey,
    ProjectToken,
    SingleSignOn,
}

#[derive(Default)]
pub struct Caller {
    /// For the record of who made a change. Empty where nobody is logged in.
    pub username: String,
    pub login: Login,
    /// The name in policy lines.
    pub(crate) subject: String,
    pub(crate) issued_at: i64,
    pub(crate) expires_at: Option<i64>,
    pub(crate) claims: Value,
    pub(super) fingerprint: String,
    /// Stands for what verified the token: our key, or the provider.
    pub(super) verifier: Vec<u8>,
    pub(super) resolved: Mutex<Resolved>,
}

impl Caller {
    pub fn trusted(username: &str) -> Self {
        Self { username: username.to_owned(), login: Login::Trusted, ..Self::default() }
    }

    pub(super) fn of(token: &Jwt, login: Login, subject: &str, verifier: &[u8]) -> Self {
        Self {
            username: subject.to_owned(),
            login,
            subject: subject.to_owned(),
            issued_at: token.time("iat").unwrap_or_default(),
            expires_at: token.time("exp"),
            claims: token.claims.clone(),
            fingerprint: token.fingerprint(),
            verifier: verifier.to_vec(),
            resolved: Mutex::default(),
        }
    }

    pub fn has_token(&self) -> bool {
        !matches!(self.login, Login::Nobody | Login::Anonymous | Login::Trusted)
    }

    /// The local account that is calling. A provider's user of the same name is someone else.
    pub fn account(&self) -> Option<&str> {
        matches!(self.login, Login::Password | Login::ApiKey).then_some(&self.subject)
    }

    pub(crate) fn claim(&self, name: &str) -> &str {
        self.claims[name].as_str().unwrap_or_default()
    }
}
