//! Local accounts, their passwords and their tokens. An account needs no permission for what is its own.

use serde::Deserialize;
use serde_json::{Value, json};

use super::{Call, Code, Empty, Operation, Result, Rule, without_empty};
use crate::auth::{Account, Login, Resource, now};

const ACTIONS: [&str; 8] = ["get", "create", "update", "delete", "sync", "override", "action", "invoke"];
/// A provider's user has no password to confirm, so a recent login stands in for it.
const RECENT_SECONDS: i64 = 5 * 60;
/// bcrypt reads no further.
const MAX_PASSWORD_BYTES: usize = 72;

pub(super) fn operations() -> Vec<Operation> {
    let (read, update) = (Rule::Policy(Resource::Accounts, "get"), Rule::Policy(Resource::Accounts, "update"));
    let can_i_route = "GET /api/v1/account/can-i/{resource}/{action}/{subresource}";
    vec![
        Operation::new("AccountService_ListAccounts", "GET /api/v1/account", read, list),
        Operation::new("AccountService_GetAccount", "GET /api/v1/account/{name}", read, get),
        Operation::new("AccountService_CanI", can_i_route, Rule::LoggedIn, can_i).with_open_end(),
        Operation::new("AccountService_UpdatePassword", "PUT /api/v1/account/password", update, update_password),
        Operation::new("AccountService_CreateToken", "POST /api/v1/account/{name}/token", update, create_token),
        Operation::new("AccountService_DeleteToken", "DELETE /api/v1/account/{name}/token/{id}", update, delete_token),
    ]
}

#[derive(Default, Deserialize, schemars::JsonSchema)]
#[serde(default, rename_all = "camelCase")]
struct Request {
    name: String,
    id: String,
    #[serde(deserialize_with = "super::whole_number")]
    expires_in: i64,
    current_password: String,
    new_password: String,
}

fn require(call: &Call, action: &str, account: &str) -> Result<()> {
    call.require(Resource::Accounts, action, account)
        .or_else(|refusal| if call.caller.account() == Some(account) { Ok(()) } else { Err(refusal) })
}

fn audit(call: &Call, did: &str) {
    call.audit("Secret", &call.api.auth.secret.get().metadata, "ResourceUpdated", did);
}

fn describe(name: &str, mut account: Account) -> Value {
    account.tokens.sort_by_key(|token| std::cmp::Reverse(token.iat));
    let tokens =
        account.tokens.iter().map(|it| without_empty(json!({"id": it.id, "issuedAt": it.iat, "expiresAt": it.exp})));
    let capabilities = [("login", account.settings.may_log_in), ("apiKey", account.settings.may_have_tokens)];
    without_empty(json!({
        "name": name,
        "enabled": !account.settings.is_disabled,
        "capabilities": capabilities.iter().filter(|(_, has)| *has).map(|(name, _)| name).collect::<Vec<_>>(),
        "tokens": tokens.collect::<Vec<_>>(),
    }))
}

async fn list(call: Call, _: Empty) -> Result<Value> {
    let settings = call.api.controller.settings();
    let names = settings.server.accounts.keys().filter(|name| require(&call, "get", name).is_ok());
    let items: Vec<_> = names.filter_map(|name| Some(describe(name, call.api.auth.account(name).ok()?))).collect();
    Ok(without_empty(json!({"items": items})))
}

async fn get(call: Call, Request { name, .. }: Request) -> Result<Value> {
    require(&call, "get", &name)?;
    Ok(describe(&name, call.api.auth.account(&name)?))
}

#[derive(Deserialize, schemars::JsonSchema)]
struct Question {
    resource: String,
    action: String,
    #[serde(default)]
    subresource: String,
}

async fn can_i(call: Call, Question { resource, action, subresource }: Question) -> Result<Value> {
    let unknown = |word: &str, known: &[&str]| {
        Code::InvalidArgument.error(format!("[{}] does not contain {word}", known.join(" ")))
    };
    if !ACTIONS.contains(&action.split('/').next().unwrap_or_default()) {
        return Err(unknown(&action, &ACTIONS));
    }
    let resource = Resource::named(&resource).ok_or_else(|| unknown(&resource, &Resource::ALL.map(Resource::name)))?;
    let object = match subresource.split('/').collect::<Vec<_>>()[..] {
        [project, namespace, name] if resource.is_in_projects() => call.policy_name(project, namespace, name),
        _ => subresource,
    };
    let inherits = call.api.controller.settings().application_api.rights_reach_objects;
    let verb = action.split_once('/').map(|(verb, _)| verb).filter(|verb| matches!(*verb, "update" | "delete"));
    let inherited = verb.filter(|_| inherits && resource == Resource::Applications);
    let may = inherited.into_iter().chain([action.as_str()]).any(|action| call.may(resource, action, &object));
    Ok(json!({"value": if may { "yes" } else { "no" }}))
}

async fn update_password(call: Call, request: Request) -> Result<Empty> {
    let (auth, caller) = (&call.api.auth, &call.caller);
    let name = if request.name.is_empty() { caller.account().unwrap_or_default() } else { &request.name };
    require(&call, "update", name)?;
    match (caller.account(), caller.login) {
        (Some(own), _) => {
            auth.check_password(own, request.current_password).await.map_err(|error| match error.code {
                Code::Unauthenticated => Code::InvalidArgument.error("current password does not match"),
                _ => error,
            })?
        }
        (_, Login::Trusted) if !name.is_empty() => {}
        (_, Login::SingleSignOn) if !name.is_empty() => {
            if now().saturating_sub(caller.issued_at) > RECENT_SECONDS {
                return Err(Code::FailedPrecondition.error("SSO token is too old; log in again, and then retry"));
            }
        }
        _ => return Err(Code::InvalidArgument.error("password can only be changed for local users; name the account")),
    }
    auth.account(name)?;
    let settings = call.api.controller.settings();
    if !settings.server.accepts_password(&request.new_password) {
        let pattern = &settings.server.password_pattern;
        return Err(
            Code::InvalidArgument.error(format!("new password does not match the following expression: {pattern}"))
        );
    }
    if !(1..=MAX_PASSWORD_BYTES).contains(&request.new_password.len()) {
        return Err(Code::InvalidArgument.error(format!("a password has 1 to {MAX_PASSWORD_BYTES} bytes")));
    }
    auth.set_password(name, request.new_password).await?;
    audit(&call, &format!("changed the password of the account {name}"));
    Ok(Empty {})
}

async fn create_token(call: Call, Request { name, id, expires_in, .. }: Request) -> Result<Value> {
    require(&call, "update", &name)?;
    let (token, id) = call.api.auth.add_api_key(&name, &id, expires_in).await?;
    audit(&call, &format!("created the token {id} of the account {name}"));
    Ok(json!({"token": token}))
}

async fn delete_token(call: Call, Request { name, id, .. }: Request) -> Result<Empty> {
    require(&call, "update", &name)?;
    call.api.auth.remove_api_key(&name, &id).await?;
    audit(&call, &format!("deleted the token {id} of the account {name}"));
    Ok(Empty {})
}
