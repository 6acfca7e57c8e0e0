//! The variables that a plugin's commands get.

use headway_model::application::{PluginOptions, PluginParameter};
use headway_model::desired::Capabilities;
use headway_model::repository::Credential;
use serde_json::{Value, json};

use crate::job::Variables;

pub(super) type Environment = Vec<(String, String)>;

const PASSWORD: &str = "HEADWAY_GIT_PASSWORD";

pub(super) fn of(variables: &Variables, capabilities: &Capabilities, options: Option<&PluginOptions>) -> Environment {
    let variables = (variables.clone())
        .with("KUBE_VERSION", &capabilities.kube_version)
        .with("KUBE_API_VERSIONS", &capabilities.api_versions.join(","));
    let mut environment = variables.all().to_vec();
    let Some(options) = options else { return environment };
    let own = options.env.iter().flatten();
    environment.extend(own.map(|entry| (format!("ARGOCD_ENV_{}", entry.name), variables.expand(&entry.value))));
    // No parameters are `null` in Argo CD, not `[]`.
    let parameters = options.parameters.as_ref().filter(|parameters| !parameters.is_empty());
    let listed = parameters.map(|parameters| parameters.iter().map(to_json).collect::<Vec<_>>());
    environment.push(("ARGOCD_APP_PARAMETERS".to_owned(), json!(listed).to_string()));
    for parameter in parameters.into_iter().flatten() {
        let name = format!("PARAM_{}", shout(parameter.name.as_deref().unwrap_or_default()));
        environment.extend(parameter.string.clone().map(|value| (name.clone(), value)));
        let entries = parameter.map.iter().flatten().map(|(key, value)| (shout(key), value));
        let items = parameter.array.iter().flatten().enumerate().map(|(index, value)| (index.to_string(), value));
        environment.extend(entries.chain(items).map(|(key, value)| (format!("{name}_{key}"), value.clone())));
    }
    environment
}

fn to_json(parameter: &PluginParameter) -> Value {
    let fields = [
        ("array", json!(parameter.array)),
        ("map", json!(parameter.map)),
        ("name", json!(parameter.name.as_deref().unwrap_or_default())),
        ("string", json!(parameter.string)),
    ];
    fields.into_iter().filter(|(_, value)| !value.is_null()).collect()
}

fn shout(name: &str) -> String {
    name.chars().map(|it| if it.is_ascii_alphanumeric() { it.to_ascii_uppercase() } else { '_' }).collect()
}

/// Makes Git answer the repository's own server with its password or token. None for any other way to log in.
pub(super) fn for_git(url: &str, credential: &Credential) -> Option<Environment> {
    let (scheme, rest) = url.split_once("://").filter(|(scheme, _)| matches!(*scheme, "http" | "https"))?;
    let host = rest.split('/').next()?.rsplit('@').next()?;
    let helper = r#"!f() { printf 'username=%s\npassword=%s\n' "$HEADWAY_GIT_USERNAME" "$HEADWAY_GIT_PASSWORD"; }; f"#;
    let variables = [
        ("GIT_CONFIG_COUNT", "1"),
        ("GIT_CONFIG_KEY_0", &format!("credential.{scheme}://{host}.helper")),
        ("GIT_CONFIG_VALUE_0", helper),
        ("HEADWAY_GIT_USERNAME", if credential.username.is_empty() { "x-access-token" } else { &credential.username }),
        (PASSWORD, credential.password.expose()),
    ];
    (!credential.password.is_empty()).then(|| variables.map(|(name, value)| (name.to_owned(), value.to_owned())).into())
}

pub(super) fn without_password(message: String, environment: &Environment) -> String {
    let passwords = environment.iter().filter(|(name, _)| name == PASSWORD);
    passwords.fold(message, |message, (_, password)| message.replace(password, "******"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn options_arrive_under_the_names_that_plugins_expect() {
        let options = serde_json::from_value(json!({
            "env": [{"name": "my-var", "value": "$ARGOCD_APP_NAME@${KUBE_VERSION}$$$HOME"}],
            "parameters": [
                {"name": "a.b", "string": "$1"},
                {"name": "files", "array": ["x", "y"]},
                {"name": "set", "map": {"image.tag": "v1"}, "array": []},
            ],
        }));
        let capabilities =
            Capabilities { kube_version: "1.34.3".into(), api_versions: vec!["v1".into(), "v1/Pod".into()] };
        let environment =
            of(&Variables::default().with("ARGOCD_APP_NAME", "web"), &capabilities, Some(&options.unwrap()));
        let lines: Vec<_> = environment.iter().map(|(name, value)| format!("{name}={value}")).collect();
        let expected = [
            "ARGOCD_APP_NAME=web",
            "KUBE_VERSION=1.34.3",
            "KUBE_API_VERSIONS=v1,v1/Pod",
            "ARGOCD_ENV_my-var=web@1.34.3$",
            concat!(
                r#"ARGOCD_APP_PARAMETERS=[{"name":"a.b","string":"$1"},{"array":["x","y"],"name":"files"},"#,
                r#"{"array":[],"map":{"image.tag":"v1"},"name":"set"}]"#
            ),
            "PARAM_A_B=$1",
            "PARAM_FILES_0=x",
            "PARAM_FILES_1=y",
            "PARAM_SET_IMAGE_TAG=v1",
        ];
        assert_eq!(lines, expected);
    }
}
