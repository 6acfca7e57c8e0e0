//! Finds the operation that a method and a path name.

use std::sync::LazyLock;

use axum::http::{Method, StatusCode};
use percent_encoding::percent_decode_str;

use super::Refusal;
use crate::api::{self, Code, Operation};

/// Each field that the path sets, with its value.
pub(super) type Parameters = Vec<(&'static str, String)>;

/// Where two routes fit, the one with a word beats the one with a parameter.
pub(crate) static OPERATIONS: LazyLock<Vec<Operation>> = LazyLock::new(|| {
    let mut all = api::operations();
    all.sort_by_cached_key(|it| it.route.split('/').map(|part| part.starts_with('{')).collect::<Vec<_>>());
    all
});

pub(super) fn find(method: &Method, path: &str) -> Result<(&'static Operation, Parameters), Refusal> {
    let mut has_other_method = false;
    for operation in OPERATIONS.iter() {
        let (its_method, template) = operation.route.split_once(' ').unwrap_or_default();
        match fit(template, path, operation.has_open_end) {
            Some(parameters) if its_method == method => return Ok((operation, parameters)),
            other => has_other_method |= other.is_some(),
        }
    }
    Err(match has_other_method {
        true => Refusal(StatusCode::METHOD_NOT_ALLOWED, Code::Unimplemented.error("Method Not Allowed")),
        false => Code::NotFound.error("Not Found").into(),
    })
}

/// A path is split before it is decoded, so a parameter can be a URL.
fn fit(template: &'static str, path: &str, has_open_end: bool) -> Option<Parameters> {
    let count = if has_open_end { template.split('/').count() } else { usize::MAX };
    let (mut given, mut wanted) = (path.splitn(count, '/'), template.split('/').peekable());
    let mut parameters = Vec::new();
    while let Some(part) = wanted.next() {
        let may_be_empty = has_open_end && wanted.peek().is_none();
        let segment = given.next().or(may_be_empty.then_some(""))?;
        match part.strip_prefix('{').and_then(|part| part.strip_suffix('}')) {
            Some(field) if may_be_empty || !segment.is_empty() => {
                parameters.push((field, percent_decode_str(segment).decode_utf8().ok()?.into_owned()));
            }
            None if part == segment => {}
            _ => return None,
        }
    }
    given.next().is_none().then_some(parameters)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn found(method: Method, path: &str) -> Result<(&'static str, Vec<String>), u16> {
        let (operation, parameters) = find(&method, path).map_err(|refusal| refusal.0.as_u16())?;
        Ok((operation.id, parameters.into_iter().map(|(_, value)| value).collect()))
    }

    #[test]
    fn a_parameter_is_decoded_once_and_after_the_split() {
        let name = found(Method::GET, "/api/v1/account/https%3A%2F%2Fa%2Fb%2520+c").unwrap().1;
        assert_eq!(name, ["https://a/b%20+c"]);
        assert_eq!(found(Method::GET, "/api/v1/account/can-i/logs/get/a/b").unwrap().1, ["logs", "get", "a/b"]);
        assert_eq!(found(Method::GET, "/api/v1/account/can-i/logs/get").unwrap().1, ["logs", "get", ""]);
        assert_eq!(found(Method::PUT, "/api/v1/account/password").unwrap().0, "AccountService_UpdatePassword");
        assert_eq!(found(Method::GET, "/api/v1/account/a/b"), Err(404));
        assert_eq!(found(Method::GET, "/api/v1/session"), Err(405));
    }

    #[test]
    fn every_operation_can_be_reached() {
        for operation in OPERATIONS.iter() {
            let (method, path) = operation.route.split_once(' ').unwrap();
            assert_eq!(found(method.parse().unwrap(), path).unwrap().0, operation.id);
        }
    }
}
