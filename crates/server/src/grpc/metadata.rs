//! What the headers of a call say, and how its status is written.

use std::time::Duration;

use axum::http::{HeaderMap, HeaderValue};
use headway_model::settings::ServerSettings;
use percent_encoding::{AsciiSet, CONTROLS, percent_decode_str, utf8_percent_encode};
use tokio::time::{Instant, timeout_at};

use super::frames::HEAD_BYTES;
use crate::api::{Code, Error, Result};
use crate::rest::{bearer, cookies, text};

pub(super) const TOKEN: &str = "token";
pub(super) const STATUS: &str = "grpc-status";
pub(super) const MESSAGE: &str = "grpc-message";
/// No more than must be, since `argocd --grpc-web` shows the message as it comes.
const ESCAPED: &AsciiSet = &CONTROLS.add(b'%');
/// Proxies allow all the headers of a reply as little as 4 KiB.
const MAX_MESSAGE_BYTES: usize = 3 << 10;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Dialect {
    Native,
    /// The status is the body's last frame, so it needs no HTTP/2.
    Web,
    /// The same in base64.
    WebText,
}

fn media(headers: &HeaderMap) -> (String, bool) {
    let media = text(headers, "content-type").split(';').next().unwrap_or_default().trim().to_ascii_lowercase();
    let (family, codec) = media.split_once('+').unwrap_or((media.as_str(), "proto"));
    (family.to_owned(), codec == "proto")
}

pub(super) fn is_protobuf(headers: &HeaderMap) -> bool {
    media(headers).1
}

impl Dialect {
    /// None for a request that is not gRPC.
    pub fn of(headers: &HeaderMap) -> Option<Self> {
        match media(headers).0.as_str() {
            "application/grpc" => Some(Self::Native),
            "application/grpc-web" => Some(Self::Web),
            "application/grpc-web-text" => Some(Self::WebText),
            _ => None,
        }
    }

    pub(super) fn content_type(self) -> HeaderValue {
        HeaderValue::from_static(match self {
            Self::Native => "application/grpc",
            Self::Web => "application/grpc-web+proto",
            Self::WebText => "application/grpc-web-text+proto",
        })
    }

    /// The length of a body with one message of this length.
    pub(super) fn body_bytes(self, message_bytes: usize) -> usize {
        let framed = HEAD_BYTES + message_bytes;
        if self == Self::WebText { framed.div_ceil(3) * 4 } else { framed }
    }
}

#[derive(Clone, Copy)]
pub(super) struct Format {
    pub dialect: Dialect,
    /// Only a caller that compresses gets a compressed reply. `argocd --grpc-web` says that it accepts one, but does not.
    pub uses_gzip: bool,
}

impl Format {
    pub fn of(dialect: Dialect, headers: &HeaderMap) -> Result<Self> {
        match text(headers, "grpc-encoding") {
            encoding @ ("" | "identity" | "gzip") => Ok(Self { dialect, uses_gzip: encoding == "gzip" }),
            other => {
                Err(Code::Unimplemented.error(format!("the compression `{other:.40}` is unknown; use gzip or none")))
            }
        }
    }
}

/// A page of another site cannot send these media types without asking first. The origin is checked all the same.
pub(super) fn token(headers: &HeaderMap, dialect: Dialect, settings: &ServerSettings) -> Result<Option<String>> {
    // `argocd` sends it empty before it has logged in.
    let given = Some(text(headers, TOKEN)).filter(|token| !token.is_empty()).or_else(|| bearer(headers));
    if given.is_some() {
        return Ok(given.map(str::to_owned));
    }
    cookies::check_same_origin(headers, settings)?;
    Ok(cookies::token(headers).filter(|_| dialect != Dialect::Native))
}

/// When the caller stops waiting, if ever.
#[derive(Clone, Copy)]
pub(super) struct Deadline(Option<Instant>);

impl Deadline {
    pub fn of(headers: &HeaderMap) -> Result<Self> {
        let given = text(headers, "grpc-timeout");
        if given.is_empty() {
            return Ok(Self(None));
        }
        let malformed = || Code::InvalidArgument.error("grpc-timeout is not up to 8 digits and a unit, such as 30S");
        Ok(Self(Instant::now().checked_add(duration(given).ok_or_else(malformed)?)))
    }

    pub async fn bound<T>(self, work: impl Future<Output = T>) -> Result<T> {
        let Some(end) = self.0 else { return Ok(work.await) };
        let over = || Code::DeadlineExceeded.error("the call's deadline has passed");
        // Work that is always ready, like a busy stream, would never time out.
        if Instant::now() >= end { Err(over()) } else { timeout_at(end, work).await.map_err(|_| over()) }
    }
}

fn duration(text: &str) -> Option<Duration> {
    let (digits, unit) = text.split_at_checked(text.len().checked_sub(1)?)?;
    let count: u64 = digits.parse().ok().filter(|_| digits.len() <= 8)?;
    match unit {
        "H" => Some(Duration::from_hours(count)),
        "M" => Some(Duration::from_mins(count)),
        "S" => Some(Duration::from_secs(count)),
        "m" => Some(Duration::from_millis(count)),
        "u" => Some(Duration::from_micros(count)),
        "n" => Some(Duration::from_nanos(count)),
        _ => None,
    }
}

pub(super) fn write_status(failure: Option<&Error>) -> HeaderMap {
    let mut status = HeaderMap::new();
    status.insert(STATUS, failure.map_or(0, |error| error.code as u16).into());
    if let Some(message) = failure.and_then(|error| HeaderValue::try_from(escape(&error.message)).ok()) {
        status.insert(MESSAGE, message);
    }
    status
}

/// A long one loses its middle, since a tool's output tends to end with the cause.
fn escape(message: &str) -> String {
    let escaped = |text: &str| utf8_percent_encode(text, ESCAPED).to_string();
    let message = message.trim_matches(' ');
    let whole = escaped(message);
    if whole.len() <= MAX_MESSAGE_BYTES {
        return whole;
    }
    let within_half = |characters: &mut dyn Iterator<Item = char>| {
        let mut length = 0;
        let parts = characters.map(|character| escaped(character.encode_utf8(&mut [0; 4])));
        let fits = |part: &String| {
            length += part.len();
            length <= MAX_MESSAGE_BYTES / 2
        };
        parts.take_while(fits).collect::<Vec<_>>()
    };
    let (start, mut end) = (within_half(&mut message.chars()), within_half(&mut message.chars().rev()));
    end.reverse();
    format!("{} [...] {}", start.concat(), end.concat())
}

pub(super) fn read_status(status: &str, message: &str) -> Result<()> {
    match status.parse().map(Code::numbered) {
        _ if status == "0" => Ok(()),
        code => Err(code.unwrap_or(Code::Unknown).error(percent_decode_str(message).decode_utf8_lossy())),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn headers(pairs: &[(&'static str, &str)]) -> HeaderMap {
        pairs.iter().map(|(name, value)| (name.parse().unwrap(), value.parse().unwrap())).collect()
    }

    #[test]
    fn a_timeout_is_digits_and_a_unit() {
        assert_eq!(duration("1500m"), Some(Duration::from_millis(1500)));
        assert_eq!(duration("99999999H"), Some(Duration::from_hours(99_999_999)));
        assert!(["S", "5", "5s", "-1S", "123456789S", "5é"].iter().all(|text| duration(text).is_none()));
    }

    #[test]
    fn a_status_comes_back_as_it_was_written() {
        let error = Code::NotFound.error("no \"café\" at 100%\r\ngrpc-status: 0");
        let status = write_status(Some(&error));
        assert_eq!(text(&status, MESSAGE), "no \"caf%C3%A9\" at 100%25%0D%0Agrpc-status: 0");
        assert_eq!(read_status(text(&status, STATUS), text(&status, MESSAGE)), Err(error));
        assert_eq!(read_status(text(&write_status(None), STATUS), ""), Ok(()));
        assert_eq!(read_status("", "").unwrap_err().code, Code::Unknown);
    }

    #[test]
    fn a_long_message_keeps_both_ends() {
        let escaped = escape(&format!("helm failed: {} no such value", "é\n".repeat(9000)));
        let message = percent_decode_str(&escaped).decode_utf8().unwrap();
        assert!(escaped.len() < 3100 && message.starts_with("helm failed: é") && message.ends_with("no such value"));
    }

    #[test]
    fn a_cookie_counts_only_for_grpc_web_from_our_own_pages() {
        let found =
            |dialect, sent: &[_]| token(&headers(sent), dialect, &ServerSettings::default()).map_err(|it| it.code);
        let (cookie, bearer) = (("cookie", "argocd.token=c.c.c"), ("authorization", "Bearer b.b.b"));
        let foreign = ("sec-fetch-site", "same-site");
        assert_eq!(found(Dialect::Web, &[("token", "t"), bearer, cookie]), Ok(Some("t".into())));
        assert_eq!(found(Dialect::Web, &[("token", ""), bearer, cookie, foreign]), Ok(Some("b.b.b".into())));
        assert_eq!(found(Dialect::Web, &[cookie]), Ok(Some("c.c.c".into())));
        assert_eq!(found(Dialect::Web, &[cookie, foreign]), Err(Code::PermissionDenied));
        assert_eq!(found(Dialect::Native, &[cookie]), Ok(None));
    }
}
