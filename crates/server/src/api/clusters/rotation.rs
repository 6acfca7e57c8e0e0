//! Replaces the token of a cluster's service account. The old one ends only once the new one works and is stored.

use std::time::Duration;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use headway_cluster::{Api, ApiError, Path};
use headway_model::ObjectMeta;
use serde::Deserialize;
use serde_json::{Value, json};

use super::settings::registered;
use super::{Query, SECRET_TYPE, described, find};
use crate::api::records::invalid;
use crate::api::secrets::{self, Entry};
use crate::api::{Call, Code, Empty, Result};
use crate::auth::jwt::Jwt;

const CLAIMS: &str = "kubernetes.io/serviceaccount";
const LOOKS: u32 = 150;
const BETWEEN_LOOKS: Duration = Duration::from_millis(200);

/// Where a token says that it comes from.
struct Origin {
    namespace: String,
    account: String,
    secret: String,
}

#[derive(Deserialize)]
struct TokenSecret {
    metadata: ObjectMeta,
    #[serde(default)]
    data: Value,
}

pub(super) async fn rotate(call: Call, query: Query) -> Result<Empty> {
    let before = find(&call, "update", &query.into_id()).await?;
    let (cluster, what) = (registered(&before), described(&before));
    let Some(origin) = Origin::of(cluster.config.bearer_token.expose()).filter(|_| cluster.config.exec.is_none())
    else {
        return invalid(format!(
            "the {what} does not use the token of a service account's Secret; give it new credentials with an update"
        ));
    };
    let failure = |cause: String| Code::Unknown.error(format!("cannot rotate the token of the {what}: {cause}"));
    let old = call.api.controller.connect_to_cluster(&cluster).await.map_err(failure)?;
    let created = origin.request_another(old.api()).await.map_err(|error| failure(error.to_string()))?;
    let name = created.metadata.name.unwrap_or_default();
    let tried = async {
        let after = with_token(&before, &origin.token_in(old.api(), &name).await?);
        call.api.controller.connect_to_cluster(&registered(&after)).await.map(|new| (after, new))
    };
    let (after, new) = match tried.await {
        Ok(working) => working,
        Err(cause) => {
            let left = match origin.delete(old.api(), &name).await {
                Ok(()) => String::new(),
                Err(_) => format!(", and the Secret {}/{name} is yours to delete", origin.namespace),
            };
            return Err(failure(format!("{cause}; the old token stays in use{left}")));
        }
    };
    secrets::store(&call, SECRET_TYPE, after, &format!("the token of {what}")).await.map_err(|error| {
        failure(format!("{error}; both it and that of the Secret {}/{name} are valid", origin.namespace))
    })?;
    origin.retire(new.api(), &name).await.map_err(|error| {
        let Origin { namespace, secret, .. } = &origin;
        Code::Unknown.error(format!(
            "the {what} has a new token, but the old one is still valid: {error}; delete the Secret {namespace}/{secret}"
        ))
    })?;
    Ok(Empty {})
}

/// A client certificate would be taken before the token, and hide that it does not work.
fn with_token(entry: &Entry, token: &str) -> Entry {
    let (mut entry, mut config) =
        (entry.clone(), serde_json::from_str::<Value>(entry.text("config")).unwrap_or_default());
    json_patch::merge(
        &mut config,
        &json!({"bearerToken": token, "tlsClientConfig": {"certData": null, "keyData": null}}),
    );
    entry.set("config", &config.to_string());
    entry
}

impl Origin {
    fn of(token: &str) -> Option<Self> {
        let token = Jwt::read(token.trim())?;
        let claim = |name: &str| Some(token.text(&format!("{CLAIMS}/{name}")).to_owned()).filter(|it| !it.is_empty());
        Some(Self {
            namespace: claim("namespace")?,
            account: claim("service-account.name")?,
            secret: claim("secret.name")?,
        })
    }

    fn path(&self, plural: &str) -> Path {
        Path::collection("", "v1", &self.namespace, plural)
    }

    async fn request_another(&self, api: &Api) -> std::result::Result<TokenSecret, ApiError> {
        let annotations = json!({"kubernetes.io/service-account.name": self.account});
        let metadata = json!({"generateName": format!("{}-token-", self.account), "annotations": annotations});
        let secret = json!({"apiVersion": "v1", "kind": "Secret", "type": "kubernetes.io/service-account-token", "metadata": metadata});
        api.create(&self.path("secrets"), &secret).await?.json()
    }

    /// The cluster's token controller fills it in.
    async fn token_in(&self, api: &Api, name: &str) -> std::result::Result<String, String> {
        for _ in 0..LOOKS {
            let reply = api.get(&self.path("secrets").join(name)).await;
            let secret: TokenSecret = reply.and_then(|reply| reply.json()).map_err(|error| error.to_string())?;
            let token = secret.data["token"].as_str().and_then(|text| BASE64_STANDARD.decode(text).ok());
            if let Some(token) = token.filter(|token| !token.is_empty()) {
                return Ok(String::from_utf8_lossy(&token).into_owned());
            }
            tokio::time::sleep(BETWEEN_LOOKS).await;
        }
        Err(format!("the cluster has issued no token in {} s", (BETWEEN_LOOKS * LOOKS).as_secs()))
    }

    async fn delete(&self, api: &Api, name: &str) -> std::result::Result<(), ApiError> {
        let path = self.path("secrets").join(name);
        let deleted = async {
            let secret: TokenSecret = api.get(&path).await?.json()?;
            api.delete_unchanged(&path, &secret.metadata).await
        };
        match deleted.await {
            Err(error) if !error.is_not_found() => Err(error),
            _ => Ok(()),
        }
    }

    /// A service account that lists the old Secret gets the new one in its place.
    async fn retire(&self, api: &Api, successor: &str) -> std::result::Result<(), ApiError> {
        let path = self.path("serviceaccounts").join(&self.account);
        let account: Value = api.get(&path).await?.json()?;
        if let Some(index) =
            account["secrets"].as_array().into_iter().flatten().position(|it| it["name"] == self.secret)
        {
            let steps = json!([
                {"op": "test", "path": format!("/secrets/{index}/name"), "value": self.secret},
                {"op": "replace", "path": format!("/secrets/{index}"), "value": {"name": successor}},
            ]);
            api.json_patch(&path, &steps).await?;
        }
        self.delete(api, &self.secret).await
    }
}
