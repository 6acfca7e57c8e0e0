//! The answer of an OAuth token endpoint.

use headway_model::repository::Sensitive;
use jiff::{SignedDuration, Timestamp};
use serde::Deserialize;
use serde_json::Value;

use crate::Token;
use crate::web::{Call, Failure, Web};

/// For a token that does not say how long it lasts.
const ASSUMED_LIFE: SignedDuration = SignedDuration::from_mins(5);

#[derive(Deserialize)]
struct Granted {
    access_token: String,
    #[serde(default)]
    expires_in: Value,
    /// Azure's metadata service hands out tokens from a cache, and this is what counts for those.
    #[serde(default)]
    expires_on: Value,
}

pub(crate) async fn grant(web: &Web, call: Call) -> Result<Token, Failure> {
    let granted: Granted = web.json(call).await?;
    let seconds = |value: &Value| value.as_i64().or_else(|| value.as_str()?.parse().ok());
    let life = seconds(&granted.expires_in).map_or(ASSUMED_LIFE, SignedDuration::from_secs);
    let end = seconds(&granted.expires_on).and_then(|end| Timestamp::from_second(end).ok());
    Ok(Token { text: Sensitive::new(granted.access_token), expires: end.unwrap_or_else(|| after(life)) })
}

pub(crate) fn after(life: SignedDuration) -> Timestamp {
    let now = Timestamp::now();
    now.checked_add(life).unwrap_or(now)
}
