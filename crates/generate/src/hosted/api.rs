//! Requests to one service with one credential: conditional, within its rate limit, and never sent elsewhere.

use std::any::type_name;
use std::sync::Arc;
use std::time::Duration;

use headway_model::repository::Sensitive;
use headway_model::{Digest, Digester};
use headway_source::http::{self, Http, HttpError, Request, Response, StatusCode};
use jiff::Timestamp;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use tokio::sync::Notify;
use url::Url;

use super::error::Kind;
use super::memory::{Memory, Remembered};
use super::paging::Signposts;
use super::rate_limit::Limits;
use super::{HostedError, Result};

const MAX_ANSWER_BYTES: u64 = 16 << 20;
const MAX_COMPLAINT_BYTES: u64 = 64 << 10;
/// A limit that ends this soon is waited out: a walk that needs more requests than one burst allows must still end.
const SHORT_HOLD: Duration = Duration::from_secs(10);
const PAUSES: [Duration; 2] = [Duration::from_millis(100), Duration::from_millis(500)];

/// The fields that we use of an answer. They are written back to JSON for the cache.
pub(super) trait Wire: Serialize + DeserializeOwned + Send + Sync {}
impl<T: Serialize + DeserializeOwned + Send + Sync> Wire for T {}

/// A header that says who we are.
pub(super) struct Login {
    header: &'static str,
    value: Sensitive,
    secret: Sensitive,
}

impl Login {
    pub fn in_header(header: &'static str, prefix: &str, secret: Sensitive) -> Self {
        Self { header, value: Sensitive::new(format!("{prefix}{}", secret.expose())), secret }
    }

    pub fn bearer(token: Sensitive) -> Self {
        Self::in_header("authorization", "Bearer ", token)
    }

    pub fn basic(user: &str, secret: Sensitive) -> Self {
        Self { header: "authorization", value: Sensitive::new(http::basic(user, secret.expose())), secret }
    }
}

pub(super) struct Api<'a> {
    /// What errors call the service.
    pub name: &'static str,
    pub http: Http,
    pub root: Url,
    pub headers: &'static [(&'static str, &'static str)],
    pub login: Option<Login>,
    pub is_insecure: bool,
    pub memory: &'a Memory,
    pub progress: &'a Notify,
    /// Called when the service does not accept the login.
    pub on_denial: Option<Box<dyn Fn() + Send + Sync + 'a>>,
}

pub(super) enum Answer {
    Unchanged(Signposts),
    Body { json: Vec<u8>, etag: Option<String>, signposts: Signposts },
}

impl Api<'_> {
    /// Each part of `path` is one segment, whatever it holds.
    pub fn url(&self, path: &[&str], query: &[(&str, &str)]) -> Url {
        let mut url = self.root.clone();
        if let Ok(mut segments) = url.path_segments_mut() {
            segments.pop_if_empty().extend(path);
        }
        if !query.is_empty() {
            url.query_pairs_mut().extend_pairs(query);
        }
        url
    }

    /// With each name in `file` as a segment after `path`.
    pub fn url_below(&self, path: &[&str], file: &str, query: &[(&str, &str)]) -> Url {
        let names = file.split('/').filter(|name| !name.is_empty());
        self.url(&path.iter().copied().chain(names).collect::<Vec<_>>(), query)
    }

    pub async fn get<T: Wire>(&self, url: Url) -> Result<T> {
        Ok(self.get_page(&url).await?.0)
    }

    /// Succeeds if there is something at `url`.
    pub async fn probe(&self, url: Url) -> Result<()> {
        self.get::<Anything>(url).await.map(drop)
    }

    pub async fn get_page<T: Wire>(&self, url: &Url) -> Result<(T, Signposts)> {
        let key = self.cache_key::<T>(url);
        let known = self.memory.answers.get(&key);
        let request = known.iter().fold(Request::get(url.clone()), |it, known| it.header("if-none-match", &known.etag));
        match (self.send_patiently(&request, url).await?, known) {
            (Answer::Unchanged(fresh), Some(known)) => Ok((self.parse(&known.json, url)?, fresh.or(&known.signposts))),
            (Answer::Unchanged(_), None) => Err(self.failure(url, "it answered 304 to a request with no condition")),
            (Answer::Body { json, etag, signposts }, _) => {
                let value = self.parse::<T>(&json, url)?;
                if let (Some(etag), Ok(json)) = (etag, serde_json::to_vec(&value)) {
                    self.memory.answers.insert(key, Arc::new(Remembered { etag, json, signposts: signposts.clone() }));
                }
                Ok((value, signposts))
            }
        }
    }

    pub fn forget<T>(&self, url: &Url) {
        self.memory.answers.remove(&self.cache_key::<T>(url));
    }

    /// An empty body is `null`. The error quotes nothing of the answer, which may come from any URL.
    pub fn parse<T: DeserializeOwned>(&self, json: &[u8], url: &Url) -> Result<T> {
        serde_json::from_slice(if json.is_empty() { b"null" } else { json })
            .map_err(|_| self.failure(url, "its answer is not the JSON that was expected; check the URL"))
    }

    pub fn failure(&self, url: &Url, cause: &str) -> HostedError {
        HostedError::new(format!("cannot read {} from {}: {cause}", http::shown(url), self.name))
    }

    async fn send_patiently(&self, request: &Request, url: &Url) -> Result<Answer> {
        for pause in PAUSES {
            match self.send(request.clone(), url).await {
                Err(error) if error.kind == Kind::Passing => tokio::time::sleep(pause).await,
                Err(error) if error.retry_after().is_some_and(|wait| wait <= SHORT_HOLD) => {}
                outcome => return outcome,
            }
        }
        self.send(request.clone(), url).await
    }

    pub async fn send(&self, request: Request, url: &Url) -> Result<Answer> {
        match self.memory.held_for(self.identity()) {
            Duration::ZERO => {}
            wait if wait <= SHORT_HOLD => tokio::time::sleep(wait).await,
            wait => return Err(self.rate_limited(wait)),
        }
        let login = self.login.iter().map(|login| (login.header, login.value.expose()));
        let headers = [("accept", "application/json")].into_iter().chain(self.headers.iter().copied()).chain(login);
        let request = headers.fold(request, |request, (name, value)| request.header(name, value));
        let response = self.http.send(request).await.map_err(|error| self.broken(url, &error))?;
        self.progress.notify_one();
        // The token was left behind on the way, so the answer may hold only what is public.
        if response.is_anonymous() {
            return Err(self.failure(url, "it redirects to another server; correct the URL, or check the token"));
        }
        let (status, limits) = (response.status(), Limits::read(|name| response.header(name), Timestamp::now()));
        if status == StatusCode::NOT_MODIFIED {
            return Ok(Answer::Unchanged(Signposts::of(&response)));
        }
        // Azure DevOps answers a bad token with 203 and its login page.
        if !status.is_success() || status == StatusCode::NON_AUTHORITATIVE_INFORMATION {
            return Err(self.refusal(url, response, &limits).await);
        }
        if let Some(pause) = limits.pause() {
            self.memory.hold(self.identity(), pause.min(SHORT_HOLD));
        }
        let (etag, signposts) = (response.header("etag").map(str::to_owned), Signposts::of(&response));
        let json = response.bytes(MAX_ANSWER_BYTES).await.map_err(|error| self.broken(url, &error))?;
        Ok(Answer::Body { json, etag, signposts })
    }

    async fn refusal(&self, url: &Url, response: Response, limits: &Limits) -> HostedError {
        let status = response.status();
        let body: Value = response.json(MAX_COMPLAINT_BYTES).await.unwrap_or_default();
        let places = [&body["message"], &body["error"], &body["error"]["message"], &body["errors"][0]["message"]];
        let message = places.into_iter().find_map(Value::as_str).unwrap_or_default();
        if let Some(wait) = limits.refusal(status.as_u16(), message) {
            self.memory.hold(self.identity(), wait);
            return self.rate_limited(wait);
        }
        if let (StatusCode::UNAUTHORIZED, Some(on_denial)) = (status, &self.on_denial) {
            on_denial();
        }
        let remedy = match (status.as_u16(), self.login.is_some()) {
            (203 | 401 | 403, true) => "; check the token and its rights",
            (203 | 401 | 403, false) => "; give the generator a token",
            (404, true) => "; check the names, and that the token may see them",
            (404, false) => "; check the names, or give the generator a token",
            _ => "",
        };
        let kind = match status.as_u16() {
            404 => Kind::NotFound { exception: body["typeKey"].as_str().map(str::to_owned) },
            500 | 502..=504 => Kind::Passing,
            _ => Kind::Other,
        };
        self.failure(url, &format!("it answered {status}{}{remedy}", self.quoted(message))).of_kind(kind)
    }

    fn quoted(&self, message: &str) -> String {
        let secrets = self.login.iter().flat_map(|login| [login.value.expose(), login.secret.expose()]);
        let message = secrets.fold(message.to_owned(), |message, secret| message.replace(secret, "***"));
        let line: String = message.chars().take_while(|letter| !letter.is_control()).take(200).collect();
        if line.is_empty() { line } else { format!(" ({line})") }
    }

    fn broken(&self, url: &Url, error: &HttpError) -> HostedError {
        let (remedy, kind) = match error {
            HttpError::Certificate(_) => ("; mend it, or have Headway trust its authority", Kind::Other),
            HttpError::Connection(_) => ("", Kind::Passing),
            _ => ("", Kind::Other),
        };
        self.failure(url, &format!("{}{remedy}", error.cause())).of_kind(kind)
    }

    fn rate_limited(&self, wait: Duration) -> HostedError {
        let remedy = if self.login.is_some() { "raise requeueAfterSeconds" } else { "give the generator a token" };
        let (name, origin) = (self.name, self.root.origin().ascii_serialization());
        let message = format!(
            "the rate limit of {name} at {origin} is reached, and Headway asks again when it ends; if this recurs, {remedy}"
        );
        HostedError::new(message).of_kind(Kind::RateLimited(wait))
    }

    /// What the service counts requests against.
    fn identity(&self) -> Digest {
        let login = self.login.as_ref().map_or("", |login| login.value.expose());
        Digester::default().part(self.root.as_str()).part(login).part([u8::from(self.is_insecure)]).finish()
    }

    fn cache_key<T>(&self, url: &Url) -> Digest {
        Digester::default().part(self.identity()).part(url.as_str()).part(type_name::<T>()).finish()
    }
}

/// Any JSON, of which nothing is kept.
#[derive(Serialize, Deserialize)]
#[serde(from = "serde::de::IgnoredAny")]
struct Anything;

impl From<serde::de::IgnoredAny> for Anything {
    fn from(_: serde::de::IgnoredAny) -> Self {
        Self
    }
}
