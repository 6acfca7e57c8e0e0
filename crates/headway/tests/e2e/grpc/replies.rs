//! Every reply that a scenario gets over REST is checked to reach a gRPC client whole. So the check sees each method's
//! replies as rich as the scenarios of its topic make them.

use headway_protocol::{Method, decode, encode, methods};
use serde_json::Value;

/// Headway's own fields, which the protocol does not have.
const ONLY_IN_REST: [&str; 3] = [".headwayCredentials", ".HeadwayVersion", ".namespaceResourceWhitelist.name"];

/// By a route such as `GET /api/v1/applications/web`. A word of a route beats a parameter.
fn method_of(route: &str) -> Option<&'static Method> {
    let (verb, path) = route.split('?').next()?.split_once(' ')?;
    // The second route of logs has no method of its own.
    let path = path
        .strip_suffix("/logs")
        .filter(|it| !it.contains("/pods/"))
        .map_or(path.into(), |app| format!("{app}/pods/any/logs"));
    let fitting = methods().iter().filter_map(|method| {
        let rest =
            method.rest.filter(|rest| rest.verb == verb && rest.path.split('/').count() == path.split('/').count())?;
        let fits =
            rest.path.split('/').zip(path.split('/')).all(|(part, given)| part == given || part.starts_with('{'));
        fits.then_some((method, rest.path.matches('{').count()))
    });
    Some(fitting.min_by_key(|(_, parameters)| *parameters)?.0)
}

/// The paths of what `sent` has and `received` has not.
fn lost(path: &str, sent: &Value, received: &Value) -> Vec<String> {
    match sent {
        Value::Object(fields) if received.is_object() => {
            fields.iter().flat_map(|(name, it)| lost(&format!("{path}.{name}"), it, &received[name])).collect()
        }
        Value::Array(items) if received.is_array() => {
            items.iter().enumerate().flat_map(|(index, it)| lost(path, it, &received[index])).collect()
        }
        // In the settings it is YAML, which may be spelt in another way.
        Value::String(_) if path.ends_with(".ignoreDifferences") => {
            let read = |text: &Value| headway_model::yaml::from_str::<Value>(text.as_str().unwrap_or("null")).unwrap();
            lost(&format!("{path}(YAML)"), &read(sent), &read(received))
        }
        _ if sent.is_null() || sent == received || ONLY_IN_REST.iter().any(|end| path.ends_with(end)) => Vec::new(),
        _ => vec![format!("{path}: {:.200} arrives as {:.200}", sent.to_string(), received.to_string())],
    }
}

pub fn assert_protocol_carries(route: &str, reply: &Value) {
    let Some(method) = method_of(route) else { return };
    let lost = match encode(method.reply, reply).and_then(|bytes| decode(method.reply, &bytes)) {
        Ok(received) => lost(method.reply.name(), reply, &received),
        Err(error) => vec![error.to_string()],
    };
    assert!(lost.is_empty(), "{} loses {lost:#?}", method.path);
}
