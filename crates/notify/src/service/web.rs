//! What the services that speak HTTP have in common.

use std::time::Duration;

use headway_model::repository::Access;
use headway_source::Timing;
use headway_source::http::{Http, HttpError, Request, Response};
use jiff::Timestamp;
use url::Url;

use super::{Failure, Retry, Sender};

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
        408 | 425 | 429 | 500.. => asked_pause(response).unwrap_or(Retry::Soon),
        _ => Retry::Never,
    };
    let remedy = match status.as_u16() {
        300..=399 => "; give the service the URL that it redirects to",
        401 | 403 => "; check the service's credentials",
        _ => "",
    };
    Failure { message: format!("the server answered {status}{remedy}"), retry }
}

pub(super) fn asked_pause(response: &Response) -> Option<Retry> {
    let value = response.header("retry-after")?.trim();
    let until = || jiff::fmt::rfc2822::DateTimeParser::new().parse_timestamp(value).ok();
    let seconds = value.parse().ok().or_else(|| Some(until()?.as_second() - Timestamp::now().as_second()))?;
    Some(Retry::after_seconds(u64::try_from(seconds).unwrap_or(0)))
}
