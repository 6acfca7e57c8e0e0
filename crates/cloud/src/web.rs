//! Requests to login and metadata services: bounded, repeated when they may yet succeed, and quiet about secrets.

use std::time::Duration;

use headway_model::repository::Access;
use headway_source::Timing;
use headway_source::http::{self, Http, HttpError, Method, Request, StatusCode};
use serde::de::DeserializeOwned;
use serde_json::Value;
use url::{Url, form_urlencoded};

use crate::{Error, Result};

const MAX_ANSWER_BYTES: u64 = 1 << 20;
const PAUSES: [Duration; 2] = [Duration::from_millis(200), Duration::from_millis(800)];
/// Form fields that a service's complaint may quote.
const PUBLIC_FIELDS: [&str; 9] =
    ["Action", "Version", "RoleArn", "RoleSessionName", "audience", "client_id", "grant_type", "scope", "username"];
pub(crate) const FORM: &str = "application/x-www-form-urlencoded";

pub(crate) struct Web(Http);

pub(crate) struct Call {
    url: Url,
    request: Request,
    secrets: Vec<String>,
}

/// Why a call gave nothing.
pub(crate) struct Failure {
    url: String,
    cause: String,
    /// None if no answer came.
    pub status: Option<StatusCode>,
}

impl Call {
    pub fn new(method: Method, url: &Url) -> Self {
        Self { url: url.clone(), request: Request::new(method, url.clone()), secrets: Vec::new() }
    }

    pub fn get(url: &Url) -> Self {
        Self::new(Method::GET, url)
    }

    pub fn form(url: &Url, fields: &[(&str, &str)]) -> Self {
        let mut call = Self::new(Method::POST, url).body(FORM, encode_form(fields));
        let secret = fields.iter().filter(|(name, _)| !PUBLIC_FIELDS.contains(name));
        call.secrets.extend(secret.map(|(_, value)| (*value).to_owned()));
        call
    }

    pub fn body(self, content_type: &str, body: String) -> Self {
        Self { request: self.request.header("content-type", content_type).body(body), ..self }
    }

    pub fn header(self, name: &str, value: &str) -> Self {
        Self { request: self.request.header(name, value), ..self }
    }

    pub fn secret_header(mut self, name: &str, value: &str) -> Self {
        self.secrets.extend(value.rsplit(' ').next().map(str::to_owned));
        self.header(name, value)
    }
}

impl Web {
    /// Through the proxy of `HTTPS_PROXY`, if any. `authorities` are PEM certificates to trust beside the system's.
    pub fn remote(authorities: Option<String>) -> Result<Self> {
        let access = Access { ca_certificates: authorities.map(Into::into), ..Access::default() };
        let unusable = |_| Error::new("the CA bundle holds no PEM certificate; correct it");
        Http::new(&access, timing(15)).map(Self).map_err(unusable)
    }

    /// For a metadata service or an agent on the node.
    pub fn local() -> Result<Self> {
        Http::without_proxy(timing(5)).map(Self).map_err(|error| Error(error.cause()))
    }

    pub async fn text(&self, call: Call) -> std::result::Result<String, Failure> {
        #[cfg(test)]
        assert_eq!(call.url.host_str(), Some("127.0.0.1"), "a test has left a default endpoint in force");
        let mut pauses = PAUSES.into_iter();
        loop {
            let (cause, status, may_pass) = match self.once(&call).await {
                Ok((status, body)) if status.is_success() => return Ok(body),
                Ok((status, body)) => {
                    let cause = format!("it answered {status}{}", complaint(&body, &call.secrets));
                    (cause, Some(status), status.is_server_error() || status == 429 || is_passing(&body))
                }
                Err(error) => (error.cause(), None, matches!(error, HttpError::Connection(_) | HttpError::Silent)),
            };
            match pauses.next().filter(|_| may_pass) {
                Some(pause) => tokio::time::sleep(pause).await,
                None => return Err(Failure { url: http::shown(&call.url), cause, status }),
            }
        }
    }

    pub async fn json<T: DeserializeOwned>(&self, call: Call) -> std::result::Result<T, Failure> {
        let url = http::shown(&call.url);
        let malformed = |_| Failure { url, cause: HttpError::Malformed.cause(), status: Some(StatusCode::OK) };
        serde_json::from_str(&self.text(call).await?).map_err(malformed)
    }

    async fn once(&self, call: &Call) -> std::result::Result<(StatusCode, String), HttpError> {
        let response = self.0.send(call.request.clone()).await?;
        Ok((response.status(), String::from_utf8_lossy(&response.bytes(MAX_ANSWER_BYTES).await?).into_owned()))
    }
}

impl Failure {
    /// `action` follows "cannot".
    pub fn explain(self, action: &str, remedy: &str) -> Error {
        Error(format!("cannot {action} at {}: {}; {remedy}", self.url, self.cause))
    }
}

/// `setting` is where the text comes from.
pub(crate) fn url(text: &str, setting: &str) -> Result<Url> {
    let url = Url::parse(text).ok().filter(http::is_web);
    url.ok_or_else(|| Error(format!("{setting} gives no http:// or https:// URL; correct it")))
}

pub(crate) fn url_below(root: &str, path: &str, setting: &str) -> Result<Url> {
    url(&format!("{}/{path}", root.trim_end_matches('/')), setting)
}

pub(crate) fn encode_form(fields: &[(&str, &str)]) -> String {
    form_urlencoded::Serializer::new(String::new()).extend_pairs(fields).finish()
}

/// The text of the first element of this name. That is enough for the flat answers of AWS STS.
pub(crate) fn xml_text<'a>(xml: &'a str, name: &str) -> Option<&'a str> {
    Some(xml.split_once(&format!("<{name}>"))?.1.split_once(&format!("</{name}>"))?.0.trim())
}

fn timing(seconds: u64) -> Timing {
    Timing { silence: Duration::from_secs(seconds), transfer: Duration::from_secs(seconds * 2), ..Timing::default() }
}

/// STS gives these with status 400.
fn is_passing(body: &str) -> bool {
    matches!(xml_text(body, "Code"), Some("Throttling" | "IDPCommunicationError"))
}

/// The code and the first line of an error in the form of STS, OAuth or Google's APIs. It ends up in a status, so
/// it has no secret, and none of the times and ids that differ from one try to the next.
fn complaint(body: &str, secrets: &[String]) -> String {
    let json: Value = serde_json::from_str(body).unwrap_or_default();
    let code = [&json["error"], &json["error"]["status"]].into_iter().find_map(Value::as_str);
    let text = [&json["error_description"], &json["error"]["message"]].into_iter().find_map(Value::as_str);
    let (code, text) = (code.or_else(|| xml_text(body, "Code")), text.or_else(|| xml_text(body, "Message")));
    let text = text.and_then(|text| text.lines().next()?.split("Trace ID").next());
    let names_a_time = |text: &&str| ["urrent time", "urrent date", "is now"].iter().any(|sign| text.contains(sign));
    let parts = [code, text.filter(|text| !names_a_time(text))];
    let said = parts.into_iter().flatten().map(|part| part.trim().trim_end_matches('.')).collect::<Vec<_>>().join(": ");
    let secrets = secrets.iter().filter(|secret| !secret.is_empty());
    let said = secrets.fold(said, |said, secret| said.replace(secret, "***"));
    let said: String = said.chars().filter(|letter| !letter.is_control()).take(400).collect();
    if said.is_empty() { said } else { format!(" ({said})") }
}
