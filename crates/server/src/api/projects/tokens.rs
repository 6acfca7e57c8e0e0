//! The tokens of a project's roles. Each is listed twice: in the role, and in the status, which a new spec from Git
//! does not overwrite.

use std::collections::BTreeMap;

use headway_model::project::{AppProject, IssuedToken, IssuedTokens};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{read, save};
use crate::api::records::{self, invalid, retrying};
use crate::api::{Call, Code, Empty, Error, Result};
use crate::auth::Resource::Projects;

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct Create {
    project: String,
    role: String,
    /// The default is a random one.
    id: String,
    /// In seconds. The default is never.
    #[serde(deserialize_with = "crate::api::whole_number")]
    expires_in: i64,
}

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default)]
pub(super) struct Delete {
    project: String,
    role: String,
    /// When it was issued. It is used only without `id`.
    iat: i64,
    id: String,
}

#[derive(Serialize)]
pub(super) struct Token {
    token: String,
}

/// Makes both lists of each role hold the tokens of either, as `edit` leaves them. Those of other roles go.
fn edit_tokens(project: &mut AppProject, mut edit: impl FnMut(&str, &mut Vec<IssuedToken>)) {
    let mut recorded = project.status.as_mut().and_then(|status| status.jwt_tokens_by_role.take()).unwrap_or_default();
    let mut by_role = BTreeMap::new();
    for role in project.spec.roles.iter_mut().flatten() {
        let both = [recorded.remove(&role.name).and_then(|it| it.items), role.jwt_tokens.take()].into_iter().flatten();
        let by_id: BTreeMap<_, _> = both
            .flatten()
            .map(|token| (token.id.clone().filter(|id| !id.is_empty()).unwrap_or_else(|| token.iat.to_string()), token))
            .collect();
        let mut tokens: Vec<_> = by_id.into_iter().map(|(id, token)| IssuedToken { id: Some(id), ..token }).collect();
        edit(&role.name, &mut tokens);
        tokens.sort_by_key(|token| std::cmp::Reverse(token.iat));
        role.jwt_tokens = Some(tokens).filter(|tokens| !tokens.is_empty());
        by_role.insert(role.name.clone(), IssuedTokens { items: role.jwt_tokens.clone(), ..IssuedTokens::default() });
    }
    project.status.get_or_insert_default().jwt_tokens_by_role = Some(by_role).filter(|all| !all.is_empty());
}

pub(super) fn reconciled(mut project: AppProject) -> AppProject {
    edit_tokens(&mut project, |_, _| {});
    project
}

/// The members of a role's groups manage its tokens too.
async fn read_for(call: &Call, project: &str, role: &str) -> Result<AppProject> {
    let groups = call.api.auth.groups_of(&call.caller);
    let is_member = |project: &AppProject| {
        let roles = project.spec.roles.iter().flatten().filter(|it| it.name == role);
        roles.flat_map(|role| &role.groups).flatten().any(|group| groups.iter().any(|it| it == group.trim_matches('"')))
    };
    let may_update = call.may(Projects, "update", project);
    if !may_update && !records::find::<AppProject>(call, project).await?.is_some_and(|known| is_member(&known)) {
        return Err(Error::permission_denied());
    }
    Some(read(call, project).await?).filter(|now| may_update || is_member(now)).ok_or_else(Error::permission_denied)
}

pub(super) async fn create(call: Call, Create { project, role, id, expires_in }: Create) -> Result<Token> {
    retrying(|| async {
        let before = read_for(&call, &project, &role).await?;
        let mut after = reconciled(before.clone());
        let Some(known) = after.spec.roles.iter().flatten().find(|it| it.name == role) else {
            return Err(Code::NotFound.error(format!("project '{project}' does not have role '{role}'")));
        };
        if known.jwt_tokens.iter().flatten().any(|token| token.id.as_ref() == Some(&id)) {
            return invalid(format!("Token id '{id}' has been used; choose another"));
        }
        let (token, issued) = call.api.auth.project_token(&project, &role, &id, expires_in)?;
        edit_tokens(&mut after, |name, tokens| tokens.extend((name == role).then(|| issued.clone())));
        let did = format!("created token {} for role {role}", issued.id.unwrap_or_default());
        save(&call, &before, &after, "ResourceCreated", &did).await?;
        Ok(Token { token })
    })
    .await
}

/// One that does not exist counts as deleted.
pub(super) async fn delete(call: Call, Delete { project, role, iat, id }: Delete) -> Result<Empty> {
    retrying(|| async {
        let before = read_for(&call, &project, &role).await?;
        let (mut after, mut removed) = (before.clone(), Vec::new());
        let is_it =
            |token: &mut IssuedToken| if id.is_empty() { token.iat == iat } else { token.id.as_ref() == Some(&id) };
        edit_tokens(&mut after, |name, tokens| {
            removed.extend(tokens.extract_if(.., |token| name == role && is_it(token)).filter_map(|token| token.id));
        });
        if !removed.is_empty() {
            let did = format!("deleted token {} of role {role}", removed.join(", "));
            save(&call, &before, &after, "ResourceDeleted", &did).await?;
        }
        Ok(Empty {})
    })
    .await
}
