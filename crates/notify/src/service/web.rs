//! What the services that speak HTTP have in common.

use std::collections::BTreeMap;
use std::time::Duration;

use headway_model::repository::{Access, Sensitive};
use headway_source::Timing;
use headway_source::http::{Http, HttpError, Method, Request, Response, is_web};
use jiff::Timestamp;
use serde_json::Value;
use url::Url;

use super::failure::quote;
use super::{Failure, Retry, Sender};

const MAX_REPLY_BYTES: u64 = 4 << 20;

pub(super) fn timing() -> Timing {
    Timing { silence: Duration::from_secs(20), transfer: Duration::from_secs(30), ..Timing::default() }
}

impl Sender {
    pub(super) fn access(&self, host: &str, insecure: bool) -> Access {
        let ca_certificates = self.ca_certificates.lock().get(&host.to_lowercase()).cloned();
        Access { insecure, ca_certificates, ..Access::default() }
    }

    /// Returns the response whatever its status.
    pub(super) async fn request(&self, url: &Url, insecure: bool, request: Request) -> Result<Response, Failure> {
        let access = self.access(url.host_str().unwrap_or_default(), insecure);
        Ok(Http::new(&access, timing())?.send(request).await?)
    }
}

/// One request to an API.
pub(super) struct Call {
    url: Url,
    request: Request,
    secrets: Vec<String>,
}

pub(super) struct Reply {
    pub status: u16,
    pub text: String,
    /// Null if the text is no JSON.
    pub json: Value,
    /// Present unless the status is one of success.
    pub refusal: Option<Failure>,
}

impl Call {
    pub fn get(url: Url) -> Self {
        Self { request: Request::get(url.clone()), url, secrets: Vec::new() }
    }

    pub fn with_body(method: Method, url: Url, content_type: &str, body: String) -> Self {
        let request = Request::new(method, url.clone()).whole().header("content-type", content_type).body(body);
        Self { url, request, secrets: Vec::new() }
    }

    pub fn post(url: Url, body: &Value) -> Self {
        Self::with_body(Method::POST, url, "application/json", body.to_string())
    }

    /// Leaves out the fields that are empty.
    pub fn form(url: Url, fields: &[(&str, &str)]) -> Self {
        let fields = fields.iter().filter(|(_, value)| !value.is_empty());
        let body = url::form_urlencoded::Serializer::new(String::new()).extend_pairs(fields).finish();
        Self::with_body(Method::POST, url, "application/x-www-form-urlencoded", body)
    }

    pub fn header(self, name: &str, value: &str) -> Self {
        Self { request: self.request.header(name, value), ..self }
    }

    pub fn bearer(self, token: &Sensitive) -> Self {
        self.header("authorization", &format!("Bearer {}", token.expose())).hiding(token.expose())
    }

    /// Keeps `secret` out of the failure, should the server echo it.
    pub fn hiding(mut self, secret: &str) -> Self {
        self.secrets.push(secret.to_owned());
        self
    }

    pub async fn send(self, sender: &Sender, insecure: bool) -> Result<Reply, Failure> {
        let response = sender.request(&self.url, insecure, self.request).await?;
        let status = response.status();
        let mut refusal = (!status.is_success()).then(|| refusal(&response));
        // The status is the verdict. To fail for the body would repeat a message that has arrived.
        let body = response.bytes(MAX_REPLY_BYTES).await.unwrap_or_default();
        let json = serde_json::from_slice(&body).unwrap_or(Value::Null);
        let secrets: Vec<&str> = self.secrets.iter().map(String::as_str).collect();
        let explanation = quote(&explanation(&json), &secrets);
        if let Some(refusal) = refusal.as_mut().filter(|_| !explanation.is_empty()) {
            refusal.message = format!("{} (it says: {explanation})", refusal.message);
        }
        Ok(Reply { status: status.as_u16(), text: String::from_utf8_lossy(&body).into_owned(), json, refusal })
    }
}

impl Reply {
    pub fn accepted(self) -> Result<Value, Failure> {
        self.refusal.map_or(Ok(self.json), Err)
    }
}

/// The words of an error, from the places where these APIs put them.
fn explanation(json: &Value) -> String {
    let error = if json["error"].is_object() { &json["error"] } else { json };
    let details = error["errors"].as_array().into_iter().flatten();
    let details = details.map(|detail| if detail.is_object() { &detail["message"] } else { detail });
    let parts =
        [&error["message"], &error["description"], &error["error"], &error["errors"]].into_iter().chain(details);
    parts.filter_map(Value::as_str).collect::<Vec<_>>().join(": ")
}

/// Appends segments to the path, escaped so that none can reach another endpoint.
pub(super) fn below(base: &Url, segments: &[&str]) -> Url {
    let mut url = base.clone();
    if let Ok(mut path) = url.path_segments_mut() {
        path.pop_if_empty().extend(segments);
    }
    url
}

/// Drops the fields of an object that are null or empty. APIs tend to refuse those, and to have a default.
pub(super) fn without_blanks(mut object: Value) -> Value {
    if let Some(fields) = object.as_object_mut() {
        fields.retain(|_, value| !value.is_null() && value.as_str() != Some(""));
    }
    object
}

pub(super) fn with(object: &Value, name: &str, value: Value) -> Value {
    let mut fields = object.as_object().cloned().unwrap_or_default();
    fields.insert(name.to_owned(), value);
    fields.into()
}

pub(super) fn unless_empty(items: Vec<Value>) -> Option<Vec<Value>> {
    Some(items).filter(|items| !items.is_empty())
}

/// `text`, unless there is none.
pub(super) fn or(text: String, fallback: String) -> String {
    if text.is_empty() { fallback } else { text }
}

/// The entry for `recipient` in the setting that is called `setting`.
pub(super) fn secret_for<'a>(
    secrets: &'a BTreeMap<String, Sensitive>,
    setting: &str,
    recipient: &str,
) -> Result<&'a str, Failure> {
    let missing = || Failure::lasting(format!("the service's `{setting}` has no entry for this recipient; add one"));
    secrets.get(recipient).map(Sensitive::expose).ok_or_else(missing)
}

/// A POST to the recipient's URL, of which the path and the query are secret.
pub(super) fn post_to_secret(url: Url, body: &Value) -> Call {
    /// Shorter parts are words such as `api`, which an error may well use.
    const SHORTEST_SECRET: usize = 12;
    let parts = url.as_str().split(['/', '?', '&', '=']).filter(|part| part.len() >= SHORTEST_SECRET);
    parts.fold(Call::post(url.clone(), body), Call::hiding)
}

pub(super) fn url_for(urls: &BTreeMap<String, Sensitive>, setting: &str, recipient: &str) -> Result<Url, Failure> {
    Url::parse(secret_for(urls, setting, recipient)?).ok().filter(is_web).ok_or_else(|| {
        Failure::lasting(format!("this recipient's entry in `{setting}` is no URL; check the secret that it names"))
    })
}

impl From<HttpError> for Failure {
    fn from(error: HttpError) -> Self {
        match error {
            HttpError::Setup(_) | HttpError::BadRedirect => Self::lasting(error.to_string()),
            _ => Self::passing(error.to_string()),
        }
    }
}

/// What a status other than success means.
pub(super) fn refusal(response: &Response) -> Failure {
    let status = response.status();
    let retry = match status.as_u16() {
        501 | 505 => Retry::Never,
        403 => asked_pause(response).unwrap_or(Retry::Never),
        408 | 425 | 429 | 500.. => asked_pause(response).unwrap_or(Retry::Soon),
        _ => Retry::Never,
    };
    let remedy = match status.as_u16() {
        300..=399 => "; give the service the URL that it redirects to",
        401 | 403 if retry == Retry::Never => "; check the service's credentials",
        _ => "",
    };
    Failure { message: format!("the server answered {status}{remedy}"), retry }
}

fn asked_pause(response: &Response) -> Option<Retry> {
    let now = Timestamp::now().as_second();
    let seconds: i64 = match response.header("retry-after").map(str::trim) {
        Some(value) => {
            let date = || jiff::fmt::rfc2822::DateTimeParser::new().parse_timestamp(value).ok();
            value.parse().ok().or_else(|| Some(date()?.as_second() - now))?
        }
        // GitHub's way to say it.
        None if response.header("x-ratelimit-remaining") == Some("0") => {
            response.header("x-ratelimit-reset")?.parse::<i64>().ok()?.saturating_sub(now)
        }
        None => return None,
    };
    Some(Retry::after_seconds(u64::try_from(seconds).unwrap_or(0)))
}
