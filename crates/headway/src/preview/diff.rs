//! The difference between two versions of an object, with no Secret's value in it.

use std::time::Duration;

use headway_model::names::annotation;
use headway_model::{ObjectType, redact_repo_url, yaml};
use headway_plan::diff::normalize;
use serde_json::Value;
use similar::TextDiff;

const MASK: &str = "++++++++";
const CHANGED_MASK: &str = "++++++++ (changed)";
/// After this the difference is still right, but may be longer than it has to be.
const EFFORT: Duration = Duration::from_secs(2);

/// A unified diff, which is empty if the two are the same. Null is an object that is not there.
pub(super) fn between(mut before: Value, mut after: Value) -> String {
    for object in [&mut before, &mut after] {
        let text = |key: &str| object[key].as_str().unwrap_or_default();
        let kind = ObjectType::new(text("apiVersion"), text("kind")).kind;
        normalize(&kind, object);
    }
    if before == after {
        return String::new();
    }
    // A list item that has moved is then marked as changed, which gives nothing away.
    hide(&mut after, Some(&before), false);
    hide(&mut before, None, false);
    let [before, after] = [before, after].map(|it| if it.is_null() { String::new() } else { yaml::to_string(&it) });
    TextDiff::configure().timeout(EFFORT).diff_lines(&before, &after).unified_diff().to_string()
}

/// Also finds the Secrets within other objects, such as among a chart's values. `is_secret` is whether all of this
/// value is.
fn hide(value: &mut Value, earlier: Option<&Value>, is_secret: bool) {
    match value {
        Value::Object(object) => {
            let is_a_secret = object.get("kind").is_some_and(|kind| kind == "Secret");
            for (key, value) in object {
                let earlier = earlier.and_then(|earlier| earlier.get(key));
                let holds_values = is_a_secret && matches!(key.as_str(), "data" | "stringData");
                match value.as_str().filter(|_| key == "repoURL" && !is_secret) {
                    Some(url) => *value = without_password(url, earlier.and_then(Value::as_str)).into(),
                    None => hide(value, earlier, is_secret || holds_values || key == annotation::LAST_APPLIED),
                }
            }
        }
        Value::Array(items) => {
            (0_usize..)
                .zip(items)
                .for_each(|(index, item)| hide(item, earlier.and_then(|it| it.get(index)), is_secret));
        }
        _ if is_secret => *value = if earlier.is_some_and(|it| it != value) { CHANGED_MASK } else { MASK }.into(),
        _ => {}
    }
}

fn without_password(url: &str, earlier: Option<&str>) -> String {
    let shown = redact_repo_url(url);
    if earlier.is_some_and(|it| it != url && redact_repo_url(it) == shown) {
        format!("{shown} (changed)")
    } else {
        shown
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_secret_shows_which_keys_change_and_none_of_their_values() {
        let secret =
            |data: Value, text: Value| json!({"apiVersion": "v1", "kind": "Secret", "data": data, "stringData": text});
        let before = secret(json!({"same": "c2FtZQ==", "gone": "Z29uZQ=="}), json!({"token": "swordfish"}));
        let after = secret(json!({}), json!({"same": "same", "token": "marlin", "pin": 1234}));
        let changes =
            |diff: String| diff.lines().filter(|it| it.starts_with(['+', '-'])).map(str::to_owned).collect::<Vec<_>>();
        let keys: Vec<_> =
            changes(between(before.clone(), after.clone())).iter().map(|it| it.replace(['"', '\''], "")).collect();
        let token = ["-  token: ++++++++", "+  token: ++++++++ (changed)"];
        assert_eq!(keys, [&["-  gone: ++++++++"][..], &token, &["+stringData:", "+  pin: ++++++++"]].concat());

        let nested = |secret, url| json!({"kind": "Application", "repoURL": url, "extraObjects": [secret]});
        let diff = between(nested(before, "https://me:swordfish@a.test"), nested(after, "https://me:marlin@a.test"));
        assert!(diff.contains("a.test (changed)") && diff.contains("token"), "{diff}");
        assert!(["swordfish", "marlin", "1234", "Z29uZQ"].iter().all(|value| !diff.contains(value)), "{diff}");
    }
}
