//! The logins that were ended before their time, kept in a Secret so that a restart does not bring them back.
//!
//! A key is `<user>.<token>`, and its value the token's times of issue and expiry. A key that is only `<user>` stands
//! for all of the user's logins up to that time of issue: the oldest entries fold into it, so no user fills the Secret.

use super::followed::Data;
use super::{Authenticator, Caller, Login, jwt, now};
use crate::api::{Code, Result};

pub(super) const SECRET: &str = "headway-revoked-logins";
const MAX_OF_ONE_USER: usize = 200;
const MAX_ENTRIES: usize = 10_000;

fn user_key(caller: &Caller) -> String {
    jwt::encode(jwt::sha256(format!("{}\n{}", caller.claim("iss"), caller.subject))).chars().take(16).collect()
}

fn times(value: &[u8]) -> Option<(i64, i64)> {
    let (issued, expires) = std::str::from_utf8(value).ok()?.split_once(' ')?;
    Some((issued.parse().ok()?, expires.parse().ok()?))
}

/// A session that a person began, as opposed to a token that is revoked by deleting it.
fn is_session(caller: &Caller) -> bool {
    matches!(caller.login, Login::Password | Login::SingleSignOn)
}

pub(super) fn has(data: &Data, caller: &Caller) -> bool {
    if data.is_empty() || !is_session(caller) {
        return false;
    }
    let user = user_key(caller);
    data.contains_key(&format!("{user}.{}", caller.fingerprint))
        || data.get(&user).and_then(|value| times(value)).is_some_and(|(until, _)| caller.issued_at <= until)
}

fn add(data: &mut Data, caller: &Caller, now: i64) -> Result<()> {
    data.retain(|_, value| times(value).is_some_and(|(_, expires)| expires >= now));
    let (user, value) = (user_key(caller), |issued: i64, expires: i64| format!("{issued} {expires}").into_bytes());
    data.insert(
        format!("{user}.{}", caller.fingerprint),
        value(caller.issued_at, caller.expires_at.unwrap_or(i64::MAX)),
    );
    let own = data.iter().filter(|(key, _)| key.strip_prefix(&user).is_some_and(|rest| !rest.is_empty()));
    let own: Vec<_> = own.filter_map(|(key, value)| Some((times(value)?, key.clone()))).collect();
    if let Some(((issued, expires), key)) = own.iter().min().filter(|_| own.len() > MAX_OF_ONE_USER) {
        let (until, end) = data.get(&user).and_then(|value| times(value)).unwrap_or_default();
        data.remove(key);
        data.insert(user, value(until.max(*issued), end.max(*expires)));
    }
    if data.len() > MAX_ENTRIES {
        return Err(
            Code::ResourceExhausted.error(format!("cannot revoke the login: {SECRET} is full until some expire"))
        );
    }
    Ok(())
}

impl Authenticator {
    pub(crate) async fn revoke(&self, caller: &Caller) -> Result<()> {
        if is_session(caller) {
            self.revoked.edit(|data| add(data, caller, now())).await?;
            tracing::info!(user = caller.username, "logged out");
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn login(user: &str, issued_at: i64) -> Caller {
        let (subject, fingerprint, expires_at) = (user.to_owned(), format!("t{issued_at}"), Some(issued_at + 1000));
        Caller { login: Login::Password, subject, issued_at, expires_at, fingerprint, ..Caller::default() }
    }

    #[test]
    fn the_list_stays_short_and_forgets_no_login_before_it_expires() {
        let mut data = Data::new();
        (1..=300).for_each(|second| add(&mut data, &login("ann", second), second).unwrap());
        assert_eq!(data.len(), MAX_OF_ONE_USER + 1);
        assert!((1..=300).all(|second| has(&data, &login("ann", second))));
        assert!(!has(&data, &login("ann", 301)) && !has(&data, &login("bob", 1)));
        add(&mut data, &login("bob", 2000), 2000).unwrap();
        assert_eq!(data.len(), 1);
    }
}
