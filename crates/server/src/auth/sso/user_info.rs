//! Groups from the provider's userinfo endpoint, for providers that leave them out of the token.

use std::collections::HashMap;
use std::time::Instant;

use parking_lot::Mutex;
use reqwest::StatusCode;
use serde_json::Value;

use super::provider::{Provider, ask, unavailable};
use crate::api::Result;
use crate::auth::jwt::Jwt;
use crate::auth::{invalid_session, now};

const MAX_USERS: usize = 10_000;

/// By `sub`.
#[derive(Default)]
pub(super) struct UserInfo(Mutex<HashMap<String, User>>);

#[derive(Clone)]
struct User {
    access_token: String,
    expires_at: i64,
    groups: Option<(Instant, Value)>,
}

impl Provider {
    /// The endpoint wants the access token, which only a login through us brings.
    pub fn keep_access_token(&self, id_token: &Jwt, access_token: String) {
        if !self.config.enable_user_info_groups {
            return;
        }
        let mut users = self.user_info.0.lock();
        users.retain(|_, user| user.expires_at > now());
        let soonest = users.iter().min_by_key(|(_, user)| user.expires_at).map(|(subject, _)| subject.clone());
        if let Some(soonest) = soonest.filter(|_| users.len() >= MAX_USERS) {
            users.remove(&soonest);
        }
        let expires_at = id_token.time("exp").unwrap_or_default();
        users.insert(id_token.text("sub").to_owned(), User { access_token, expires_at, groups: None });
    }

    pub(super) async fn groups_of(&self, subject: &str) -> Result<Value> {
        let log_in_again = || invalid_session("the provider's userinfo needs a new login through /auth/login");
        let user = self.user_info.0.lock().get(subject).cloned().ok_or_else(log_in_again)?;
        let lifetime = self.config.user_info_lifetime();
        if let Some((_, groups)) = user.groups.filter(|(since, _)| lifetime.is_none_or(|it| since.elapsed() < it)) {
            return Ok(groups);
        }
        let url = self.config.user_info_url().or(self.discovery().await?.userinfo_endpoint.clone());
        let url = url.ok_or_else(|| unavailable("it has no userinfo endpoint; set `userInfoPath`"))?;
        let answer = ask(self.get(&url).await?.bearer_auth(user.access_token)).await?;
        if matches!(answer.status, StatusCode::UNAUTHORIZED | StatusCode::FORBIDDEN) {
            self.user_info.0.lock().remove(subject);
            return Err(log_in_again());
        }
        let info: Value = match std::str::from_utf8(&answer.body).ok().and_then(|text| Jwt::read(text.trim())) {
            Some(signed) if self.has_signed(&signed).await? => signed.claims,
            _ => answer.json("userinfo")?,
        };
        if info["sub"] != subject {
            return Err(invalid_session("the provider's userinfo is about another user"));
        }
        if let Some(user) = self.user_info.0.lock().get_mut(subject) {
            user.groups = Some((Instant::now(), info["groups"].clone()));
        }
        Ok(info["groups"].clone())
    }
}
