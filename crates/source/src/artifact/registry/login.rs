//! Logs in to a registry in the way that it asks for, and keeps its token for as long as that lasts.

use std::time::Duration;

use serde::Deserialize;
use tokio::sync::Mutex;
use tokio::time::Instant;
use url::Url;

use crate::artifact::address::Repository;
use crate::artifact::lead::Connection;
use crate::http::{self, HttpError, Request, Response, StatusCode};

const MAX_TOKEN_BYTES: u64 = 1 << 20;
/// What the specification says of a token that does not tell.
const USUAL_LIFE: u64 = 60;
const LONGEST_LIFE: u64 = 24 * 3600;

/// Held while a token is fetched, so that requests side by side share one.
#[derive(Default)]
pub(super) struct Login(Mutex<Option<Session>>);

struct Session {
    challenge: Challenge,
    authorization: Option<String>,
    renew_at: Option<Instant>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
enum Challenge {
    Basic,
    Bearer { realm: String, service: Option<String> },
}

impl Login {
    pub async fn send(
        &self,
        to: &Connection,
        repository: &Repository,
        request: Request,
    ) -> Result<Response, HttpError> {
        let used = self.authorization(to, repository, None).await?;
        let response = to.http.send(request.clone().authorization(used.as_deref())).await?;
        // A host that a blob was redirected to has no say in where the password goes.
        let is_challenged =
            response.status() == StatusCode::UNAUTHORIZED && http::is_same_server(&repository.api, response.url());
        let challenge = response.headers("www-authenticate").find_map(Challenge::parse).filter(|_| is_challenged);
        let Some(challenge) = challenge else { return Ok(response) };
        let fresh = self.authorization(to, repository, Some((challenge, &used))).await?;
        if fresh == used { Ok(response) } else { to.http.send(request.authorization(fresh.as_deref())).await }
    }

    /// `refusal` is the registry's latest challenge, and the header that it would not take.
    async fn authorization(
        &self,
        to: &Connection,
        repository: &Repository,
        refusal: Option<(Challenge, &Option<String>)>,
    ) -> Result<Option<String>, HttpError> {
        let mut session = self.0.lock().await;
        let current = session.as_ref().and_then(|session| session.authorization.clone());
        let challenge = match refusal {
            Some((challenge, refused)) => Some(challenge).filter(|_| *refused == current),
            None => {
                let expired = session.take_if(|session| session.renew_at.is_some_and(|time| time <= Instant::now()));
                expired.map(|session| session.challenge)
            }
        };
        let Some(challenge) = challenge else { return Ok(current) };
        Ok(session.insert(challenge.answer(to, repository).await?).authorization.clone())
    }
}

impl Challenge {
    fn parse(header: &str) -> Option<Self> {
        let (scheme, parameters) = header.trim().split_once(' ').unwrap_or((header, ""));
        if scheme.eq_ignore_ascii_case("basic") {
            return Some(Self::Basic);
        }
        let realm = parameter(parameters, "realm").filter(|_| scheme.eq_ignore_ascii_case("bearer"))?;
        Some(Self::Bearer { realm, service: parameter(parameters, "service") })
    }

    async fn answer(self, to: &Connection, repository: &Repository) -> Result<Session, HttpError> {
        #[derive(Deserialize)]
        struct Grant {
            token: Option<String>,
            access_token: Option<String>,
            expires_in: Option<u64>,
        }
        let has_token = to.access.credential.as_ref().is_some_and(|credential| !credential.bearer_token.is_empty());
        let (Self::Bearer { realm, service }, false) = (&self, has_token) else {
            return Ok(Session { challenge: self, authorization: to.authorization(), renew_at: None });
        };
        let is_safe = |url: &Url| http::is_web(url) && (url.scheme() == "https" || repository.api.scheme() == "http");
        let mut url = Url::parse(realm).ok().filter(is_safe).ok_or(HttpError::Setup(
            "the registry asks for a login at an address that is not HTTPS; correct its token realm",
        ))?;
        url.query_pairs_mut()
            .extend_pairs(service.iter().map(|service| ("service", service)))
            .append_pair("scope", &format!("repository:{}:pull", repository.name));
        let (asked, request) = (Instant::now(), Request::get(url).authorization(to.authorization().as_deref()));
        let grant: Grant = to.http.send(request).await?.success()?.json(MAX_TOKEN_BYTES).await?;
        let token = grant.token.into_iter().chain(grant.access_token).find(|token| !token.is_empty());
        let life = Duration::from_secs(grant.expires_in.unwrap_or(USUAL_LIFE).min(LONGEST_LIFE));
        Ok(Session {
            challenge: self,
            authorization: Some(format!("Bearer {}", token.ok_or(HttpError::Malformed)?)),
            renew_at: Some(asked + life.mul_f64(0.9)),
        })
    }
}

/// From `a="b,c",d=e`.
fn parameter(mut parameters: &str, wanted: &str) -> Option<String> {
    loop {
        let (name, rest) = parameters.split_once('=')?;
        let (value, rest) = match rest.strip_prefix('"') {
            Some(quoted) => quoted.split_once('"')?,
            None => rest.split_once(',').unwrap_or((rest, "")),
        };
        if name.trim_matches([' ', ',']).eq_ignore_ascii_case(wanted) {
            return Some(value.to_owned());
        }
        parameters = rest;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn challenges_are_read() {
        let bearer = |service: Option<&str>| {
            Some(Challenge::Bearer { realm: "https://a.test/t?x=1".into(), service: service.map(str::to_owned) })
        };
        let cases = [
            (r#"Basic realm="Registry""#, Some(Challenge::Basic)),
            (r#"Bearer scope="repository:a:pull,push", realm="https://a.test/t?x=1",service=b"#, bearer(Some("b"))),
            (r#"bearer Realm="https://a.test/t?x=1""#, bearer(None)),
            (r#"Bearer realm="unclosed"#, None),
            ("Negotiate", None),
        ];
        for (header, expected) in cases {
            assert_eq!(Challenge::parse(header), expected, "{header}");
        }
    }
}
