//! The tokens that we issue, in Argo CD's format, and whether a token still holds.

use headway_model::project::{AppProject, IssuedToken};
use headway_plan::rbac::project_role;
use serde_json::json;

use super::jwt::{self, Jwt};
use super::{Authenticator, Caller, Login, SIGNING_KEY, invalid_session, now, revoked};
use crate::api::{Code, Result};

pub(super) const ISSUER: &str = "argocd";
const RENEWAL_SECONDS: i64 = 5 * 60;

impl Authenticator {
    pub(crate) fn signing_key(&self) -> Result<Vec<u8>> {
        let key = Some(self.secret.get().bytes(SIGNING_KEY).to_vec()).filter(|key| !key.is_empty());
        key.ok_or_else(|| {
            Code::Unavailable.error(format!("argocd-secret has no `{SIGNING_KEY}`; see the server's log"))
        })
    }

    /// An empty `id` means a random one, and a `lifetime` of no seconds means for ever.
    pub(super) fn issue(&self, subject: &str, id: &str, lifetime: i64) -> Result<(String, IssuedToken)> {
        let (id, iat) = (if id.is_empty() { jwt::uuid()? } else { id.to_owned() }, now());
        let exp = (lifetime > 0).then(|| iat.saturating_add(lifetime));
        let mut claims = json!({"iss": ISSUER, "sub": subject, "iat": iat, "nbf": iat, "jti": id});
        if let Some(exp) = exp {
            claims["exp"] = exp.into();
        }
        Ok((jwt::sign(&claims, &self.signing_key()?), IssuedToken { id: Some(id), iat, exp, ..IssuedToken::default() }))
    }

    /// It holds once the project lists the returned entry.
    pub fn project_token(&self, project: &str, role: &str, id: &str, lifetime: i64) -> Result<(String, IssuedToken)> {
        self.issue(&format!("proj:{project}:{role}"), id, lifetime)
    }

    pub(crate) fn login_token(&self, account: &str) -> Result<String> {
        let lifetime = self.controller.settings().server.session_duration.as_secs();
        Ok(self.issue(&format!("{account}:login"), "", lifetime.try_into().unwrap_or(i64::MAX))?.0)
    }

    /// A new token for a login that is about to end.
    pub(crate) fn renewal(&self, caller: &Caller) -> Option<String> {
        let is_due = caller.login == Login::Password && caller.expires_at?.saturating_sub(now()) < RENEWAL_SECONDS;
        (is_due && self.check(caller).is_ok()).then(|| self.login_token(&caller.subject).ok())?
    }

    pub(super) fn read_own(&self, token: &Jwt) -> Result<Caller> {
        let key = self.signing_key()?;
        if !token.is_signed_with(&key) {
            return Err(invalid_session("the token's signature is invalid"));
        }
        let (Some(_), true) = (token.time("iat"), token.time("nbf").is_none_or(|start| start <= now() + 60)) else {
            return Err(invalid_session("the token is not valid yet"));
        };
        let subject = token.text("sub");
        let (login, subject) = match subject.split_once(':') {
            _ if project_role(subject).is_some() => (Login::ProjectToken, subject),
            Some((account, "login")) => (Login::Password, account),
            Some((account, _)) => (Login::ApiKey, account),
            None => (Login::ApiKey, subject),
        };
        Ok(Caller::of(token, login, subject, jwt::sha256(key).as_ref()))
    }

    /// All that can change after a token has been verified. It reads only memory, so a stream asks again and again.
    pub fn check(&self, caller: &Caller) -> Result<()> {
        if caller.expires_at.is_some_and(|end| end <= now()) {
            return Err(invalid_session("token is expired"));
        }
        if revoked::has(&self.revoked.get().data, caller) {
            return Err(invalid_session("token is revoked, please re-login"));
        }
        match caller.login {
            Login::Nobody | Login::Trusted => Ok(()),
            Login::Anonymous if self.controller.settings().server.admits_anonymous => Ok(()),
            Login::Anonymous => Err(super::no_session()),
            Login::SingleSignOn => self.check_provider(caller),
            _ if jwt::sha256(self.signing_key()?).as_ref() != caller.verifier => {
                Err(invalid_session("the server's key has changed"))
            }
            Login::Password | Login::ApiKey => self.check_account(caller).map_err(invalid_session),
            Login::ProjectToken => {
                let (project, role) = project_role(&caller.subject).unwrap_or_default();
                let is_listed = self.controller.project(project).is_some_and(|project| lists(&project, role, caller));
                let absent = || format!("the token does not exist for role '{role}' in project '{project}'");
                if is_listed { Ok(()) } else { Err(invalid_session(absent())) }
            }
        }
    }

    fn check_account(&self, caller: &Caller) -> std::result::Result<(), String> {
        let (name, id, is_key) = (&caller.subject, caller.claim("jti"), caller.login == Login::ApiKey);
        let account = self.account(name).map_err(|error| error.message)?;
        let (capability, is_capable) =
            if is_key { ("apiKey", account.settings.may_have_tokens) } else { ("login", account.settings.may_log_in) };
        if account.settings.is_disabled {
            Err(format!("account {name} is disabled"))
        } else if !is_capable {
            Err(format!("account {name} does not have '{capability}' capability"))
        } else if id.is_empty()
            || is_key && !account.tokens.iter().any(|key| key.id == id && is_no_newer(key.iat, caller))
        {
            Err(format!("account {name} does not have token with id {id}"))
        } else if caller.issued_at < account.password_changed_at {
            Err("account password has changed since token issued".to_owned())
        } else {
            Ok(())
        }
    }
}

/// A deleted token must not come back when a new one takes its id. Argo CD reads the clock twice, hence the second.
fn is_no_newer(listed_at: i64, caller: &Caller) -> bool {
    listed_at <= caller.issued_at.saturating_add(1)
}

/// The status counts too: it keeps the tokens when the spec is applied from Git. Old tokens have no id.
fn lists(project: &AppProject, role: &str, caller: &Caller) -> bool {
    let Some(in_spec) = project.spec.roles.iter().flatten().find(|it| it.name == role) else { return false };
    let in_status = project.status.as_ref().and_then(|it| it.jwt_tokens_by_role.as_ref()?.get(role)?.items.as_ref());
    in_spec.jwt_tokens.iter().chain(in_status).flatten().any(|listed| {
        let listed_id = listed.id.as_deref().filter(|id| !id.is_empty() && *id != listed.iat.to_string());
        match (listed_id, caller.claim("jti")) {
            (None, _) | (_, "") => listed.iat == caller.issued_at,
            (Some(listed_id), id) => listed_id == id && is_no_newer(listed.iat, caller),
        }
    })
}
