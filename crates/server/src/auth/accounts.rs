//! Local accounts: what they may use is in `argocd-cm`, and their passwords and tokens are in `argocd-secret`.

use std::time::Duration;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use headway_model::names::SETTINGS_SECRET;
use headway_model::settings::{ADMIN, AccountSettings};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::followed::{Contents, Data, KnownSecret};
use super::{Authenticator, SIGNING_KEY, jwt, now};
use crate::api::{Code, Result};

const FIRST_PASSWORD_SECRET: &str = "argocd-initial-admin-secret";
pub(super) const SETTING_UP: &str = "the keys for logins";
/// They share one Secret, which holds 1 MiB.
const MAX_TOKENS: usize = 500;
const MAX_TOKEN_ID_BYTES: usize = 128;

pub(crate) struct Account {
    pub settings: AccountSettings,
    pub(super) password_hash: String,
    pub(super) password_changed_at: i64,
    pub tokens: Vec<ApiKey>,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct ApiKey {
    #[serde(default)]
    pub id: String,
    #[serde(default)]
    pub iat: i64,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub exp: Option<i64>,
}

fn key(account: &str, field: &str) -> String {
    if account == ADMIN { format!("{ADMIN}.{field}") } else { format!("accounts.{account}.{field}") }
}

fn text(data: &Data, key: &str) -> String {
    data.get(key).map(|bytes| String::from_utf8_lossy(bytes).trim().to_owned()).unwrap_or_default()
}

fn tokens(data: &Data, account: &str) -> Vec<ApiKey> {
    serde_json::from_str(&text(data, &key(account, "tokens"))).unwrap_or_default()
}

fn put_password(data: &mut Data, account: &str, hash: &str, changed_at: i64) {
    let time = Timestamp::from_second(changed_at).unwrap_or_default();
    data.insert(key(account, "password"), hash.into());
    data.insert(key(account, "passwordMtime"), time.to_string().into());
}

impl Authenticator {
    pub(crate) fn account(&self, name: &str) -> Result<Account> {
        let settings = self.controller.settings().server.accounts.get(name).copied();
        let settings = settings.ok_or_else(|| Code::NotFound.error(format!("account '{name}' does not exist")))?;
        let data = &self.secret.get().data;
        let changed_at = text(data, &key(name, "passwordMtime")).parse().map_or(0, Timestamp::as_second);
        let password_hash = text(data, &key(name, "password"));
        Ok(Account { settings, password_hash, password_changed_at: changed_at, tokens: tokens(data, name) })
    }

    /// Voids every token that the account has.
    pub(crate) async fn set_password(&self, account: &str, password: String) -> Result<()> {
        let hash = self.passwords.hash(password).await?;
        // Tokens tell their age in whole seconds, so the change counts from the next one.
        self.secret
            .edit(|data| {
                put_password(data, account, &hash, now() + 1);
                Ok(())
            })
            .await?;
        tokio::time::sleep(Duration::from_secs(1)).await;
        Ok(())
    }

    pub(crate) async fn add_api_key(&self, account: &str, id: &str, lifetime: i64) -> Result<(String, String)> {
        if !self.account(account)?.settings.may_have_tokens {
            let remedy = format!("add it to `accounts.{account}` in argocd-cm");
            return Err(
                Code::InvalidArgument.error(format!("account '{account}' does not have apiKey capability; {remedy}"))
            );
        }
        if id.len() > MAX_TOKEN_ID_BYTES {
            return Err(
                Code::InvalidArgument.error(format!("a token's id may have {MAX_TOKEN_ID_BYTES} bytes at most"))
            );
        }
        let (token, issued) = self.issue(&format!("{account}:apiKey"), id, lifetime)?;
        let id = issued.id.unwrap_or_default();
        self.edit_api_keys(account, |keys| {
            if keys.iter().any(|key| key.id == id) {
                return Err(Code::AlreadyExists.error(format!("account already has token with id '{id}'")));
            }
            if keys.len() >= MAX_TOKENS {
                keys.retain(|key| key.exp.is_none_or(|end| end == 0 || end > now()));
            }
            if keys.len() >= MAX_TOKENS {
                return Err(Code::ResourceExhausted.error(format!("the account has {MAX_TOKENS} tokens; delete some")));
            }
            keys.push(ApiKey { id: id.clone(), iat: issued.iat, exp: issued.exp });
            Ok(())
        })
        .await?;
        Ok((token, id))
    }

    pub(crate) async fn remove_api_key(&self, account: &str, id: &str) -> Result<()> {
        self.account(account)?;
        self.edit_api_keys(account, |keys| match keys.extract_if(.., |key| key.id == id).count() {
            0 => Err(Code::NotFound.error(format!("token with id '{id}' does not exist"))),
            _ => Ok(()),
        })
        .await
    }

    async fn edit_api_keys(&self, account: &str, edit: impl Fn(&mut Vec<ApiKey>) -> Result<()>) -> Result<()> {
        let edit = |data: &mut Data| {
            let mut keys = tokens(data, account);
            edit(&mut keys)?;
            data.insert(key(account, "tokens"), serde_json::json!(keys).to_string().into());
            Ok(())
        };
        self.secret.edit(edit).await
    }

    /// Makes the signing key and the first password wherever they are missing.
    pub(super) async fn keep_set_up(&self) {
        const LONGEST_PAUSE: Duration = Duration::from_secs(300);
        self.controller.started().await;
        let _ = self.unread.0.subscribe().wait_for(|unread| unread.keys().all(|what| what == SETTING_UP)).await;
        let (mut changes, mut pause, mut has_existed) =
            (self.secret.contents.subscribe(), Duration::from_secs(1), false);
        loop {
            let known = changes.borrow_and_update().clone();
            has_existed |= known.exists();
            // Whatever deleted it may be about to make it anew.
            let stands_by = self.controller.standby().is_some();
            let outcome = if has_existed && !known.exists() {
                tracing::error!("{SETTINGS_SECRET} was deleted; no local login works until it is back, or a restart");
                Ok(false)
            } else if stands_by {
                Ok(false)
            } else {
                self.set_up(&known).await
            };
            self.unread.done(SETTING_UP);
            if let Err(error) = &outcome {
                tracing::error!(%error, "cannot set up logins; trying again in {} s", pause.as_secs());
            }
            // The pause also slows a contest with something that takes the keys out again.
            if outcome != Ok(false) {
                tokio::time::sleep(pause).await;
                pause = LONGEST_PAUSE.min(pause * 2);
            }
            if outcome.is_ok() {
                tokio::select! {
                    _ = changes.changed() => {}
                    () = self.controller.taken_over(), if stands_by => {}
                    // For `admin.enabled`.
                    () = tokio::time::sleep(Duration::from_secs(10)), if known.exists() => {}
                }
            }
        }
    }

    /// Replicas that have just found the same `version` of `argocd-secret` without a password get the same one.
    async fn publish_password(&self, version: Option<&str>) -> Result<String> {
        const JUST_NOW_SECONDS: u64 = 120;
        let occasion = format!("{} ", version.unwrap_or("none"));
        let publish = |data: &mut Data| {
            let made_at = text(data, "occasion").strip_prefix(&occasion).and_then(|time| time.parse::<i64>().ok());
            if made_at.is_none_or(|time| time.abs_diff(now()) > JUST_NOW_SECONDS) {
                data.insert("password".to_owned(), jwt::encode(jwt::random::<12>()?).replace(['-', '_'], "x").into());
                data.insert("occasion".to_owned(), format!("{occasion}{}", now()).into());
            }
            Ok(())
        };
        let published = KnownSecret::new(&self.controller, FIRST_PASSWORD_SECRET);
        published.edit(publish).await?;
        Ok(text(&published.get().data, "password"))
    }

    /// Returns whether anything was missing.
    async fn set_up(&self, known: &Contents) -> Result<bool> {
        let has_admin = self.account(ADMIN).is_ok_and(|admin| !admin.settings.is_disabled);
        let lacks_password = |data: &Data| has_admin && text(data, &key(ADMIN, "password")).is_empty();
        if !lacks_password(&known.data) && !known.bytes(SIGNING_KEY).is_empty() {
            return Ok(false);
        }
        let mut hash = None;
        let stored = self.secret.fetch().await?;
        if lacks_password(&stored.data) {
            // Before the hash, so that no crash leaves a password that nobody can know.
            let password = self.publish_password(stored.metadata.resource_version.as_deref()).await?;
            tracing::info!("the first password of {ADMIN} is in the Secret {FIRST_PASSWORD_SECRET}");
            hash = Some(self.passwords.hash(password).await?);
        }
        let fill = |data: &mut Data| {
            if data.get(SIGNING_KEY).is_none_or(Vec::is_empty) {
                data.insert(SIGNING_KEY.to_owned(), STANDARD.encode(jwt::random::<32>()?).into());
            }
            if let Some(hash) = hash.as_ref().filter(|_| lacks_password(data)) {
                put_password(data, ADMIN, hash, now());
            }
            Ok(())
        };
        self.secret.edit(fill).await.map(|()| true)
    }
}
