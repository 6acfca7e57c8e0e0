//! Logging in and out.

use serde::{Deserialize, Serialize};

use super::{Call, Code, Empty, Operation, Result, Rule};

pub(crate) const CREATE: &str = "SessionService_Create";
pub(crate) const DELETE: &str = "SessionService_Delete";

pub(super) fn operations() -> Vec<Operation> {
    vec![
        Operation::new(CREATE, "POST /api/v1/session", Rule::Public, create),
        Operation::new(DELETE, "DELETE /api/v1/session", Rule::Public, delete),
        Operation::new("SessionService_GetUserInfo", "GET /api/v1/session/userinfo", Rule::Public, user_info),
    ]
}

#[derive(Default, Deserialize, schemars::JsonSchema)]
#[serde(default)]
struct Credentials {
    username: String,
    password: String,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Session {
    pub token: String,
}

async fn create(call: Call, Credentials { username, password }: Credentials) -> Result<Session> {
    if username.is_empty() || password.is_empty() {
        return Err(Code::Unauthenticated.error("no credentials supplied"));
    }
    call.api.auth.check_password(&username, password).await?;
    tracing::info!(user = username, "logged in");
    Ok(Session { token: call.api.auth.login_token(&username)? })
}

async fn delete(call: Call, _: Empty) -> Result<Empty> {
    call.api.auth.revoke(&call.caller).await.map(|()| Empty {})
}

async fn user_info(call: Call, _: Empty) -> Result<serde_json::Value> {
    Ok(super::without_empty(serde_json::json!({
        "loggedIn": call.caller.has_token(),
        "username": call.caller.username,
        "iss": call.caller.claim("iss"),
        "groups": call.api.auth.groups_of(&call.caller),
    })))
}
