//! Which identity provider the settings describe.

use std::collections::BTreeMap;
use std::time::Duration;

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE;
use headway_model::settings::Settings;
use headway_model::{parse_duration, yaml};
use serde::Deserialize;
use serde_json::{Value, json};
use url::Url;

use crate::auth::jwt;

pub(crate) const DEX_PATH: &str = "/api/dex";

/// `oidc.config`, or its equivalent for Dex.
#[derive(Clone, Default, PartialEq, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct Config {
    pub name: String,
    pub issuer: String,
    #[serde(rename = "clientID", alias = "clientId")]
    pub client_id: String,
    pub client_secret: String,
    #[serde(rename = "cliClientID", alias = "cliClientId")]
    pub cli_client_id: String,
    pub requested_scopes: Vec<String>,
    #[serde(rename = "requestedIDTokenClaims")]
    pub requested_claims: BTreeMap<String, Value>,
    allowed_audiences: Vec<String>,
    skip_audience_check_when_token_has_no_audience: bool,
    #[serde(rename = "logoutURL", alias = "logoutUrl")]
    pub logout_url: String,
    #[serde(rename = "rootCA")]
    pub root_ca: String,
    #[serde(rename = "enablePKCEAuthentication")]
    pub enable_pkce: bool,
    pub domain_hint: String,
    pub enable_user_info_groups: bool,
    #[serde(rename = "userInfoBaseURL")]
    user_info_base_url: String,
    user_info_path: String,
    user_info_cache_expiration: String,
    #[serde(flatten)]
    pub unsupported: BTreeMap<String, Value>,
    #[serde(skip)]
    pub skips_tls_check: bool,
    #[serde(skip)]
    pub dex: Option<Dex>,
}

#[derive(Clone, PartialEq)]
pub(crate) struct Dex {
    /// Where it is within the cluster.
    pub address: Url,
    /// The name and the type of each.
    pub connectors: Vec<Value>,
}

impl Config {
    /// `secret` looks up what follows a `$`. No error quotes a value.
    pub fn read(
        settings: &Settings,
        key: &[u8],
        secret: impl Fn(&str) -> Option<String>,
    ) -> Result<Option<Self>, String> {
        let server = &settings.server;
        let parse = |name: &str, text: &str| match yaml::from_str::<Value>(text) {
            Ok(Value::Null) => Ok(None),
            Ok(Value::Object(fields)) => Ok(Some(fields).filter(|it| !it.is_empty())),
            _ if text.is_empty() => Ok(None),
            _ => Err(format!("`{name}` in argocd-cm is not a map in YAML")),
        };
        if let Some(mut fields) = parse("oidc.config", server.oidc_config.expose())? {
            fields.retain(|_, value| !value.is_null());
            for (field, value) in &mut fields {
                resolve(value, &secret).map_err(|()| {
                    format!("`{field}` of `oidc.config` refers to a key that is not in argocd-secret, nor in a Secret with the label app.kubernetes.io/part-of=argocd")
                })?;
            }
            let config: Self = serde_path_to_error::deserialize(Value::Object(fields))
                .map_err(|error| format!("`{}` of `oidc.config` has the wrong type", error.path()))?;
            if Url::parse(&config.issuer).is_err() || config.client_id.is_empty() {
                return Err("`oidc.config` needs a URL as `issuer`, and a `clientID`".to_owned());
            }
            return Ok(Some(Self { skips_tls_check: server.skips_oidc_tls_check, ..config }));
        }
        parse("dex.config", server.dex_config.expose())?.map(|dex| Self::of_dex(settings, key, &dex.into())).transpose()
    }

    /// The clients and the secret are those that Argo CD's Dex container registers.
    fn of_dex(settings: &Settings, key: &[u8], dex: &Value) -> Result<Self, String> {
        if settings.server.url.is_empty() {
            return Err("`dex.config` needs `url` in argocd-cm".to_owned());
        }
        let parameters = &settings.parameters;
        let address = parameters.text("server.dex.server").unwrap_or("argocd-dex-server:5556");
        let scheme = if parameters.flag("server.dex.server.plaintext") == Some(true) { "http" } else { "https" };
        let address = if address.contains("://") { address.to_owned() } else { format!("{scheme}://{address}") };
        let address = Url::parse(&address).map_err(|_| "`server.dex.server` is not a host and a port")?;
        let connectors = dex["connectors"].as_array().into_iter().flatten();
        let connectors = connectors.map(|it| json!({"name": it["name"].as_str(), "type": it["type"].as_str()}));
        Ok(Self {
            issuer: format!("{}{DEX_PATH}", settings.server.url),
            client_id: "argo-cd".to_owned(),
            client_secret: URL_SAFE.encode(jwt::sha256(key)).chars().take(40).collect(),
            cli_client_id: "argo-cd-cli".to_owned(),
            skips_tls_check: parameters.flag("server.dex.server.strict.tls") != Some(true),
            dex: Some(Dex { address, connectors: connectors.collect() }),
            ..Self::default()
        })
    }

    pub fn accepts_audience(&self, claim: &Value) -> bool {
        let accepts = |audience: &Value| match audience.as_str() {
            None | Some("") => false,
            Some(it) if self.allowed_audiences.is_empty() => it == self.client_id || it == self.cli_client_id,
            Some(it) => self.allowed_audiences.iter().any(|allowed| allowed == it),
        };
        match claim {
            Value::Null => self.skip_audience_check_when_token_has_no_audience,
            Value::Array(audiences) => audiences.iter().any(accepts),
            one => accepts(one),
        }
    }

    pub fn scopes(&self) -> String {
        match (&self.requested_scopes[..], &self.dex) {
            ([], None) => "openid profile email groups".to_owned(),
            ([], Some(_)) => "openid profile email groups federated:id".to_owned(),
            (scopes, _) => scopes.join(" "),
        }
    }

    /// None leaves it to discovery.
    pub fn user_info_url(&self) -> Option<String> {
        let base = if self.user_info_base_url.is_empty() { &self.issuer } else { &self.user_info_base_url };
        let path = Some(self.user_info_path.trim_start_matches('/')).filter(|path| !path.is_empty())?;
        Some(format!("{}/{path}", base.trim_end_matches('/')))
    }

    /// None is as long as the token lasts.
    pub fn user_info_lifetime(&self) -> Option<Duration> {
        parse_duration(&self.user_info_cache_expiration).filter(|lifetime| !lifetime.is_zero())
    }
}

/// Replaces `$key` and `$secret:key`, in a text or in a list of texts.
fn resolve(value: &mut Value, secret: &impl Fn(&str) -> Option<String>) -> Result<(), ()> {
    let values = match value {
        Value::Array(items) => items.as_mut_slice(),
        one => std::slice::from_mut(one),
    };
    for value in values {
        if let Some(reference) = value.as_str().and_then(|text| text.strip_prefix('$')) {
            *value = secret(reference).ok_or(())?.trim().into();
        } else if value.is_number() {
            // Some providers' client ids are all digits.
            *value = value.to_string().into();
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(data: &[(&str, &str)]) -> Result<Option<Config>, String> {
        let settings = Settings::from_config_map(&data.iter().map(|(k, v)| (k.to_string(), v.to_string())).collect());
        Config::read(&settings, b"test", |reference| (reference == "sso:secret").then(|| "s3cret\n".to_owned()))
    }

    #[test]
    fn references_are_followed_and_audiences_limited() {
        let text = "issuer: https://id.example\nclientID: 123\nclientSecret: $sso:secret\nazure: {}\nrootCA:";
        let config = read(&[("oidc.config", text)]).unwrap().unwrap();
        assert_eq!((config.client_secret.as_str(), config.unsupported.len()), ("s3cret", 1));
        let audiences = [json!("123"), json!(["x", "123"]), json!("x"), json!(""), json!([]), Value::Null];
        assert_eq!(audiences.map(|it| config.accepts_audience(&it)), [true, true, false, false, false, false]);
        let error = read(&[("oidc.config", &text.replace("sso:secret", "hunter2"))]).err().unwrap();
        assert!(error.contains("clientSecret") && !error.contains("hunter2"), "{error}");
        assert!(read(&[]).unwrap().is_none());
    }

    #[test]
    fn the_secret_for_dex_follows_from_the_signing_key() {
        let config = read(&[("url", "https://cd.example/"), ("dex.config", "connectors: []")]).unwrap().unwrap();
        assert_eq!(config.issuer, "https://cd.example/api/dex");
        assert_eq!(config.client_secret, "n4bQgYhMfWWaL-qgxVrQFaO_TxsrC4Is0V1sFbDw");
    }
}
