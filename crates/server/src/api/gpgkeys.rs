//! The GnuPG keys that commits may be signed with, which are the entries of `argocd-gpg-keys-cm`.

use headway_controller::PublicKey;
use headway_model::names::GPG_KEYS_CONFIG_MAP;
use headway_model::signatures::Keyring;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::records::{Data, List, config_map, edit_config_map, invalid};
use super::{Call, Code, Empty, Error, Operation, Result, Rule};
use crate::auth::Resource::GpgKeys;

const ID_DIGITS: usize = 16;
const FINGERPRINT_DIGITS: usize = 40;

pub(super) fn operations() -> Vec<Operation> {
    let rule = |action| Rule::Policy(GpgKeys, action);
    vec![
        Operation::new("GPGKeyService_List", "GET /api/v1/gpgkeys", rule("get"), list),
        Operation::new("GPGKeyService_Get", "GET /api/v1/gpgkeys/{keyID}", rule("get"), get),
        Operation::new("GPGKeyService_Create", "POST /api/v1/gpgkeys", rule("create"), create).with_body("publickey"),
        Operation::new("GPGKeyService_Delete", "DELETE /api/v1/gpgkeys", rule("delete"), delete),
    ]
}

#[derive(Default, Deserialize, JsonSchema)]
struct Query {
    /// 16 hexadecimal digits, or a fingerprint.
    #[serde(default, rename = "keyID")]
    key_id: String,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
struct Create {
    publickey: GpgKey,
    /// Replace the keys that are stored already, as after a revocation.
    upsert: bool,
}

#[derive(Default, Serialize, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct GpgKey {
    #[serde(rename = "keyID")]
    key_id: String,
    fingerprint: String,
    owner: String,
    trust: String,
    sub_type: String,
    /// Armored. A request may hold several keys here, and needs no other field.
    #[serde(skip_serializing_if = "String::is_empty")]
    key_data: String,
}

impl From<PublicKey> for GpgKey {
    fn from(PublicKey { id, fingerprint, owner, algorithm, armored }: PublicKey) -> Self {
        Self { key_id: id, fingerprint, owner, trust: "unknown".to_owned(), sub_type: algorithm, key_data: armored }
    }
}

impl Query {
    fn id(&self) -> Result<String> {
        let text = self.key_id.to_ascii_uppercase();
        let is_valid =
            [ID_DIGITS, FINGERPRINT_DIGITS].contains(&text.len()) && text.bytes().all(|it| it.is_ascii_hexdigit());
        match text.get(text.len().saturating_sub(ID_DIGITS)..).filter(|_| is_valid) {
            Some(id) => Ok(id.to_owned()),
            None => invalid(format!("`keyID` is not {ID_DIGITS} or {FINGERPRINT_DIGITS} hexadecimal digits")),
        }
    }
}

fn missing(id: &str) -> Error {
    Code::NotFound.error(format!("no such key: {GPG_KEYS_CONFIG_MAP} has no entry {id}"))
}

async fn read(call: &Call, data: &Data, export: impl Fn(&str) -> bool) -> Result<Vec<PublicKey>> {
    let keys = call.api.controller.public_keys(&Keyring::new(data), export).await;
    keys.map_err(|cause| Code::Unavailable.error(format!("cannot read the keys: {cause}")))
}

async fn list(call: Call, _: Empty) -> Result<List<GpgKey>> {
    call.require(GpgKeys, "get", "")?;
    let data = config_map(&call, GPG_KEYS_CONFIG_MAP).await?;
    Ok(read(&call, &data, |_| false).await?.into_iter().map(GpgKey::from).collect())
}

async fn get(call: Call, query: Query) -> Result<GpgKey> {
    call.require(GpgKeys, "get", "")?;
    let (id, data) = (query.id()?, config_map(&call, GPG_KEYS_CONFIG_MAP).await?);
    let keys = read(&call, &data, |other| other == id).await?;
    keys.into_iter().find(|key| key.id == id).map(GpgKey::from).ok_or_else(|| missing(&id))
}

/// Stores what GnuPG exports of each key, so a private key that is sent by mistake is not kept.
async fn create(call: Call, Create { publickey, upsert }: Create) -> Result<Value> {
    call.require(GpgKeys, "create", "")?;
    let keys = read(&call, &[(String::new(), publickey.key_data)].into(), |_| true).await?;
    if keys.is_empty() || keys.iter().any(|key| key.armored.is_empty()) {
        return invalid("`keyData` holds no public key; send what `gpg --armor --export` prints");
    }
    edit_config_map(&call, GPG_KEYS_CONFIG_MAP, |data| {
        let (skipped, created): (Vec<_>, Vec<_>) = keys
            .iter()
            .cloned()
            .partition(|key| data.get(&key.id).is_some_and(|stored| !upsert || *stored == key.armored));
        data.extend(created.iter().map(|key| (key.id.clone(), key.armored.clone())));
        let ids = |keys: &[PublicKey]| keys.iter().map(|key| key.id.clone()).collect::<Vec<_>>();
        let did = format!("added GnuPG keys {}", ids(&created).join(", "));
        let created: List<_> = created.into_iter().map(GpgKey::from).collect();
        Ok((json!({"created": created, "skipped": ids(&skipped)}), did))
    })
    .await
}

async fn delete(call: Call, query: Query) -> Result<Empty> {
    call.require(GpgKeys, "delete", "")?;
    let id = query.id()?;
    edit_config_map(&call, GPG_KEYS_CONFIG_MAP, |data| {
        data.remove(&id).ok_or_else(|| missing(&id))?;
        Ok((Empty {}, format!("deleted GnuPG key {id}")))
    })
    .await
}
