//! HTTP as a repository's Secret asks for it, with deadlines, bounded bodies and credentials that stay with their host.

mod client;
mod error;
mod response;
mod tls;

use base64::Engine as _;
use base64::engine::general_purpose::STANDARD;
use bytes::Bytes;
use headway_model::repository::{Access, Credential};
use reqwest::header::{self, HeaderMap, HeaderName, HeaderValue};
pub use reqwest::{Method, StatusCode};
use tokio::time::{Instant, timeout};
use url::Url;

use self::client::Clients;
pub use self::error::HttpError;
pub use self::response::Response;
pub use self::tls::tls_settings;
use crate::Timing;

const MAX_REDIRECTS: usize = 10;
/// The only headers that follow a redirect to another host.
const HARMLESS: [HeaderName; 4] =
    [header::ACCEPT, header::ACCEPT_ENCODING, header::IF_NONE_MATCH, header::IF_MODIFIED_SINCE];

#[derive(Clone)]
pub struct Http {
    clients: Clients,
    timing: Timing,
}

#[derive(Clone)]
pub struct Request {
    method: Method,
    url: Url,
    headers: HeaderMap,
    body: Option<Bytes>,
    is_anonymous: bool,
    has_bad_header: bool,
    stays_whole: bool,
}

impl Request {
    pub fn new(method: Method, url: Url) -> Self {
        let headers = HeaderMap::new();
        Self { method, url, headers, body: None, is_anonymous: false, has_bad_header: false, stays_whole: false }
    }

    pub fn get(url: Url) -> Self {
        Self::new(Method::GET, url)
    }

    pub(crate) fn method_and_path(&self) -> (&Method, &str) {
        (&self.method, self.url.path())
    }

    pub fn header(mut self, name: &str, value: &str) -> Self {
        match (HeaderName::try_from(name), HeaderValue::try_from(value)) {
            (Ok(name), Ok(mut value)) => {
                value.set_sensitive(!HARMLESS.contains(&name));
                self.headers.insert(name, value);
            }
            _ => self.has_bad_header = true,
        }
        self
    }

    pub fn authorization(self, value: Option<&str>) -> Self {
        match value {
            Some(value) => self.header("authorization", value),
            None => self,
        }
    }

    pub fn body(self, body: impl Into<Bytes>) -> Self {
        Self { body: Some(body.into()), ..self }
    }

    /// For a request that is worth nothing without its body: a redirect that would lose it is returned, not followed.
    pub fn whole(self) -> Self {
        Self { stays_whole: true, ..self }
    }

    /// For a host other than the repository's: no client certificate, and no header that could be a credential.
    pub fn anonymous(self) -> Self {
        let kept = HARMLESS.into_iter().filter_map(|name| Some((name.clone(), self.headers.get(name)?.clone())));
        Self { headers: kept.collect(), is_anonymous: true, ..self }
    }

    fn redirected(self, status: StatusCode, url: Url) -> Self {
        let keeps_method = matches!(status.as_u16(), 307 | 308) || self.method == Method::HEAD;
        let request = if keeps_method { self } else { Self { method: Method::GET, body: None, ..self } };
        if is_same_server(&request.url, &url) {
            Self { url, ..request }
        } else {
            Self { url, body: None, ..request.anonymous() }
        }
    }
}

impl Http {
    /// Cheap but for the first use of some trust settings, which reads the system's certificates.
    pub fn new(access: &Access, timing: Timing) -> Result<Self, HttpError> {
        Ok(Self { clients: Clients::for_access(access)?, timing })
    }

    /// For what runs on this machine or its link, which no proxy can reach.
    pub fn without_proxy(timing: Timing) -> Result<Self, HttpError> {
        Ok(Self { clients: Clients::without_proxy()?, timing })
    }

    /// Follows redirects, and returns the last response whatever its status. Bodies are not decompressed.
    pub async fn send(&self, mut request: Request) -> Result<Response, HttpError> {
        if request.has_bad_header {
            return Err(HttpError::Setup("a credential holds characters that HTTP cannot carry; correct its Secret"));
        }
        let deadline = Instant::now() + self.timing.transfer;
        for _ in 0..=MAX_REDIRECTS {
            let client = if request.is_anonymous { &self.clients.anonymous } else { &self.clients.identified };
            let mut sending = client.request(request.method.clone(), request.url.clone());
            if let Some(body) = &request.body {
                sending = sending.body(body.clone());
            }
            let sent = timeout(self.timing.silence, sending.headers(request.headers.clone()).send()).await;
            let response = sent.map_err(|_| HttpError::Silent)??;
            let location = response.headers().get(header::LOCATION).and_then(|value| value.to_str().ok());
            match location.filter(|_| matches!(response.status().as_u16(), 301..=303 | 307 | 308)) {
                Some(location) => {
                    let url = request.url.join(location).ok().filter(is_web).ok_or(HttpError::BadRedirect)?;
                    let is_repeated =
                        matches!(response.status().as_u16(), 307 | 308) && is_same_server(&request.url, &url);
                    if request.stays_whole && !is_repeated {
                        return Ok(Response::new(response, self.timing.silence, deadline, request.is_anonymous));
                    }
                    request = request.redirected(response.status(), url);
                }
                None => return Ok(Response::new(response, self.timing.silence, deadline, request.is_anonymous)),
            }
        }
        Err(HttpError::BadRedirect)
    }
}

/// The `Authorization` header for a credential's token, or else its password.
pub(crate) fn authorization(credential: &Credential) -> Option<String> {
    if !credential.bearer_token.is_empty() {
        return Some(format!("Bearer {}", credential.bearer_token.expose()));
    }
    let (user, password) = (&credential.username, credential.password.expose());
    (!user.is_empty() || !password.is_empty()).then(|| basic(user, password))
}

pub fn basic(user: &str, password: &str) -> String {
    format!("Basic {}", STANDARD.encode(format!("{user}:{password}")))
}

pub fn is_web(url: &Url) -> bool {
    matches!(url.scheme(), "http" | "https") && url.has_host()
}

/// Whether a credential for `from` may go to `to`: the same scheme, host and port, or the step up to HTTPS.
pub(crate) fn is_same_server(from: &Url, to: &Url) -> bool {
    let is_step_up = to.scheme() == "https" && from.port().is_none() && to.port().is_none();
    from.origin() == to.origin() || is_step_up && from.host() == to.host()
}

/// The URL without the parts that may hold a credential.
pub fn shown(url: &Url) -> String {
    format!("{}{}", url.origin().ascii_serialization(), url.path())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_credential_follows_a_redirect_only_to_the_same_server() {
        let cases = [
            ("https://a.test/x", "https://a.test:443/y", true),
            ("http://a.test/x", "https://a.test/x", true),
            ("https://a.test/x", "http://a.test/x", false),
            ("https://a.test/x", "https://a.test:8443/x", false),
            ("https://a.test/x", "https://cdn.a.test/x", false),
        ];
        for (from, to, follows) in cases {
            let request = Request::get(from.parse().unwrap()).header("x-token", "secret").header("accept", "*/*");
            let request = request.redirected(StatusCode::FOUND, to.parse().unwrap());
            assert_eq!((request.headers.contains_key("x-token"), !request.is_anonymous), (follows, follows), "{to}");
            assert!(request.headers.contains_key("accept"));
        }
    }
}
