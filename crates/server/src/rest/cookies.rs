//! The browser's session, and its safety from other sites.

use axum::http::{HeaderMap, HeaderValue, header};
use axum::response::Response;
use headway_model::settings::ServerSettings;
use url::Url;

use super::text;
use crate::api::{Api, Code, Result};

const TOKEN: &str = "argocd.token";
/// With its name and attributes, a cookie may have 4 KiB.
const PART_BYTES: usize = 3800;
const MAX_PARTS: usize = 20;

fn all(headers: &HeaderMap) -> impl Iterator<Item = (&str, &str)> {
    let lines = headers.get_all(header::COOKIE).iter().filter_map(|line| std::str::from_utf8(line.as_bytes()).ok());
    lines.flat_map(|line| line.split(';')).filter_map(|cookie| cookie.trim().split_once('='))
}

pub(super) fn get<'a>(headers: &'a HeaderMap, name: &str) -> Option<&'a str> {
    all(headers).find(|(its, value)| *its == name && !value.is_empty()).map(|(_, value)| value)
}

/// A long token is split: `argocd.token=<count>:<first part>`, then `argocd.token-1` and so on.
pub(crate) fn token(headers: &HeaderMap) -> Option<String> {
    let first = get(headers, TOKEN)?;
    let (count, first) = first.split_once(':').unwrap_or(("1", first));
    let count = count.parse().ok().filter(|count| *count <= MAX_PARTS)?;
    let others = (1..count).map(|number| get(headers, &format!("{TOKEN}-{number}")));
    [Some(first)].into_iter().chain(others).collect()
}

fn split(token: &str) -> Vec<(String, String)> {
    let parts = token.as_bytes().chunks(PART_BYTES).map(String::from_utf8_lossy);
    let count = parts.len();
    let named = parts.enumerate().map(|(number, part)| match (number, count) {
        (0, 1) => (TOKEN.to_owned(), part.into_owned()),
        (0, _) => (TOKEN.to_owned(), format!("{count}:{part}")),
        _ => (format!("{TOKEN}-{number}"), part.into_owned()),
    });
    named.collect()
}

/// SameSite does not keep out a neighbour under the same domain. A client that is no browser sends neither header.
pub(crate) fn check_same_origin(headers: &HeaderMap, settings: &ServerSettings) -> Result<()> {
    let origin = text(headers, "origin");
    let mut ours = [&settings.url].into_iter().chain(&settings.additional_urls).filter_map(|url| Url::parse(url).ok());
    let is_same = match text(headers, "sec-fetch-site") {
        "same-origin" | "none" => true,
        _ if ours.any(|url| url.origin().ascii_serialization() == origin) => true,
        "" => origin.is_empty() || origin.split_once("://").is_some_and(|(_, host)| host == text(headers, "host")),
        _ => false,
    };
    let refusal = "a page of another site cannot use the browser's login; send the token as `Authorization: Bearer`";
    if is_same { Ok(()) } else { Err(Code::PermissionDenied.error(refusal)) }
}

/// Sets cookies in the answer to one request.
pub(super) struct Jar<'a> {
    request: &'a HeaderMap,
    attributes: String,
}

impl<'a> Jar<'a> {
    pub fn new(api: &Api, request: &'a HeaderMap) -> Self {
        let is_secure = api.serves_tls() || text(request, "x-forwarded-proto") == "https";
        let path = Some(api.base_path()).filter(|path| !path.is_empty()).unwrap_or_else(|| "/".to_owned());
        Self {
            request,
            attributes: format!("Path={path}; SameSite=Lax; HttpOnly{}", if is_secure { "; Secure" } else { "" }),
        }
    }

    /// An empty value removes the cookie.
    pub fn set(&self, response: &mut Response, name: &str, value: &str) {
        let end = if value.is_empty() { "; Max-Age=0" } else { "" };
        if let Ok(cookie) = HeaderValue::try_from(format!("{name}={value}; {}{end}", self.attributes)) {
            response.headers_mut().append(header::SET_COOKIE, cookie);
        }
    }

    /// An empty token removes the login.
    pub fn set_token(&self, response: &mut Response, token: &str) -> Result<()> {
        let parts = split(token);
        if parts.len() > MAX_PARTS {
            return Err(Code::ResourceExhausted.error("the token is too long for cookies; have it name fewer groups"));
        }
        let is_left_over = |name: &&str| name.starts_with(TOKEN) && parts.iter().all(|(new, _)| new != name);
        all(self.request).map(|(name, _)| name).filter(is_left_over).for_each(|name| self.set(response, name, ""));
        parts.iter().for_each(|(name, value)| self.set(response, name, value));
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn headers(pairs: &[(&'static str, &str)]) -> HeaderMap {
        pairs.iter().map(|(name, value)| (name.parse().unwrap(), value.parse().unwrap())).collect()
    }

    #[test]
    fn a_token_of_any_length_comes_back_whole() {
        for length in [1, PART_BYTES, PART_BYTES + 1, 3 * PART_BYTES] {
            let sent: String = ('a'..='z').cycle().take(length).collect();
            let cookies: Vec<_> = split(&sent).iter().rev().map(|(name, value)| format!("{name}={value}")).collect();
            assert_eq!(token(&headers(&[("cookie", "other=1"), ("cookie", &cookies.join("; "))])), Some(sent));
        }
        assert_eq!(token(&headers(&[("cookie", "argocd.token=99999999999:a")])), None);
    }

    #[test]
    fn only_our_own_pages_may_write() {
        let settings = ServerSettings { url: "https://cd.example/argo".to_owned(), ..ServerSettings::default() };
        let cases: [(&[_], _); 7] = [
            (&[], true),
            (&[("sec-fetch-site", "same-origin"), ("origin", "https://alias.example")], true),
            (&[("origin", "https://cd.example"), ("host", "inner:8080")], true),
            (&[("origin", "http://localhost:8080"), ("host", "localhost:8080")], true),
            (&[("sec-fetch-site", "same-site"), ("origin", "https://wiki.example")], false),
            (&[("origin", "https://cd.example.other.example"), ("host", "cd.example")], false),
            (&[("origin", "null")], false),
        ];
        for (sent, is_allowed) in cases {
            assert_eq!(check_same_origin(&headers(sent), &settings).is_ok(), is_allowed, "{sent:?}");
        }
    }
}
