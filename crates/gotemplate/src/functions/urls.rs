//! URLs as Go's `net/url` cuts them, which, unlike a browser, changes nothing in the parts.

use super::Type::{Map, Text};
use super::{Call, Function, fixed};
use crate::error::Outcome;
use crate::unicode;
use crate::value::{Element, Value};

pub static TABLE: &[Function] = &[
    fixed("urlParse", &[Text], |c| parse(&c.text(0)).ok_or_else(|| fault!("unable to parse url"))),
    fixed("urlJoin", &[Map], join),
];

/// The signs that need no escape in each part, besides those that need none anywhere.
const IN_USER: &[u8] = b"$&+,;=";
const IN_HOST: &[u8] = b"!$&'()*+,;=:[]<>\"";
const IN_PATH: &[u8] = b"$&+,/:;=@";
const IN_FRAGMENT: &[u8] = b"$&+,/:;=?@!()*";

fn is_allowed(byte: u8, signs: &[u8]) -> bool {
    byte.is_ascii_alphanumeric() || b"-_.~".contains(&byte) || signs.contains(&byte)
}

fn escape(text: &[u8], signs: &[u8]) -> String {
    let mut out = String::new();
    for &byte in text {
        if is_allowed(byte, signs) { out.push(byte.into()) } else { out.push_str(&format!("%{byte:02X}")) }
    }
    out
}

pub(super) fn escape_query(text: &[u8]) -> String {
    escape(text, b" ").replace(' ', "+")
}

fn unescape(text: &str) -> Option<Vec<u8>> {
    let mut pieces = text.split('%');
    let mut bytes = Vec::from(pieces.next()?);
    for piece in pieces {
        let (digits, rest) = piece.split_at_checked(2).filter(|(digits, _)| !digits.starts_with('+'))?;
        bytes.push(u8::from_str_radix(digits, 16).ok()?);
        bytes.extend(rest.bytes());
    }
    Some(bytes)
}

fn parse(text: &str) -> Option<Value> {
    let is_scheme = |name: &str| {
        name.starts_with(|first: char| first.is_ascii_alphabetic())
            && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"+-.".contains(&byte))
    };
    let (rest, fragment) = text.split_once('#').unwrap_or((text, ""));
    if rest.contains(|character: char| character.is_ascii_control()) {
        return None;
    }
    let (scheme, rest) = rest.split_once(':').filter(|(name, _)| is_scheme(name)).unwrap_or(("", rest));
    let (rest, query) = rest.split_once('?').unwrap_or((rest, ""));
    let (authority, path, opaque) = match rest.strip_prefix("//") {
        Some(rest) if !(scheme.is_empty() && rest.starts_with('/')) => {
            let (authority, path) = rest.split_at_checked(rest.find('/').unwrap_or(rest.len()))?;
            (authority, path, "")
        }
        _ if !scheme.is_empty() && !rest.starts_with('/') => ("", "", rest),
        _ if has_colon_in_first_name(rest) => return None,
        _ => ("", rest, ""),
    };
    let (user, host) = authority.rsplit_once('@').unwrap_or(("", authority));
    let parts = [
        ("scheme", scheme.to_ascii_lowercase().into_bytes()),
        ("userinfo", respell_user(user)?.into_bytes()),
        ("host", unescape(host)?),
        ("hostname", unescape(host_name(host)?)?),
        ("path", unescape(path)?),
        ("opaque", opaque.into()),
        ("query", query.into()),
        ("fragment", unescape(fragment)?),
    ];
    Some(Value::map(Element::Any, parts.map(|(name, part)| (name.as_bytes().into(), part.as_slice().into()))))
}

/// Such a path would be read as a scheme.
fn has_colon_in_first_name(path: &str) -> bool {
    path.split('/').next().is_some_and(|name| name.contains(':'))
}

fn host_name(host: &str) -> Option<&str> {
    let (name, port) = match host.strip_prefix('[') {
        Some(bracketed) => bracketed.rsplit_once(']')?,
        None => host.split_at_checked(host.rfind(':').unwrap_or(host.len()))?,
    };
    let is_port = port.is_empty() || port.strip_prefix(':')?.bytes().all(|byte| byte.is_ascii_digit());
    (is_port && name.bytes().all(|byte| !byte.is_ascii() || byte == b'%' || is_allowed(byte, IN_HOST))).then_some(name)
}

fn respell_user(user: &str) -> Option<String> {
    if !user.bytes().all(|byte| is_allowed(byte, b"!$&'()*+,;=:%@")) {
        return None;
    }
    Some(user.splitn(2, ':').map(|part| Some(escape(&unescape(part)?, IN_USER))).collect::<Option<Vec<_>>>()?.join(":"))
}

fn join(call: &Call) -> Outcome<Value> {
    let part = |name: &str| match call.map(0).get(name.as_bytes()) {
        None => Ok(String::new()),
        Some(Value::Text(text)) => call.budget.step(text.len() / 4).map(|()| unicode::decode(&text).into_owned()),
        Some(other) => Err(fault!("{name} must be a string; got {}", other.type_name())),
    };
    let around = |before: &str, part: &str, after: &str| {
        if part.is_empty() { String::new() } else { [before, part, after].concat() }
    };
    let (scheme, opaque, path) = (part("scheme")?, part("opaque")?, escape(part("path")?.as_bytes(), IN_PATH));
    let user = respell_user(&part("userinfo")?).ok_or_else(|| fault!("unable to parse userinfo"))?;
    let host = escape(part("host")?.as_bytes(), IN_HOST);
    let authority = around("", &user, "@") + &host;
    let middle = match (scheme.is_empty(), authority.is_empty()) {
        _ if !opaque.is_empty() => opaque,
        (true, true) if has_colon_in_first_name(&path) => format!("./{path}"),
        (is_relative, true) if is_relative || path.is_empty() => path,
        _ if host.is_empty() || path.starts_with('/') => format!("//{authority}{path}"),
        _ => format!("//{authority}{}", around("/", &path, "")),
    };
    let fragment = escape(part("fragment")?.as_bytes(), IN_FRAGMENT);
    Ok([around("", &scheme, ":"), middle, around("?", &part("query")?, ""), around("#", &fragment, "")].concat().into())
}
