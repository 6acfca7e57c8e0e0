//! `headway proj role`.

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};

use super::change;
use crate::account::expiry;
use crate::api::Client;
use crate::fields::Fields;
use crate::output::{Listed, table, unix_time};
use crate::{input, sso};

#[derive(clap::Subcommand)]
pub enum Command {
    /// Create a role
    Create {
        #[command(flatten)]
        role: Role,
        /// What it is for
        #[arg(long, default_value = "", hide_default_value = true)]
        description: String,
    },
    /// List the roles of a project
    List {
        project: String,
        #[command(flatten)]
        listed: Listed,
    },
    /// Show a role
    Get(Role),
    /// Delete a role
    Delete(Role),
    /// Allow or deny an action
    AddPolicy(Policy),
    /// Remove such a rule
    RemovePolicy(Policy),
    /// Give the role to a group of the identity provider
    AddGroup(Membership),
    /// Take it from a group
    RemoveGroup(Membership),
    /// Make a token that has the role
    #[command(alias = "token-create")]
    CreateToken {
        #[command(flatten)]
        role: Role,
        /// How long it is valid, as in 12h or 7d; 0s is for ever
        #[arg(long, short, default_value = "0s", value_parser = input::lifetime, value_name = "DURATION")]
        expires_in: u64,
        /// What to call it [default: a random id]
        #[arg(long, short)]
        id: Option<String>,
        /// Print nothing but the token
        #[arg(long, short)]
        token_only: bool,
    },
    /// List the tokens of a role
    #[command(aliases = ["list-token", "token-list"])]
    ListTokens {
        #[command(flatten)]
        role: Role,
        /// Print times as seconds since 1970
        #[arg(long, short)]
        unixtime: bool,
    },
    /// Revoke a token
    #[command(aliases = ["token-delete", "remove-token"])]
    DeleteToken {
        #[command(flatten)]
        role: Role,
        /// Its id, or when it was issued in seconds since 1970
        token: String,
    },
}

#[derive(clap::Args)]
pub struct Role {
    project: String,
    #[arg(value_name = "ROLE")]
    name: String,
}

#[derive(clap::Args)]
pub struct Membership {
    #[command(flatten)]
    role: Role,
    group: String,
}

#[derive(clap::Args)]
pub struct Policy {
    #[command(flatten)]
    role: Role,
    /// Such as get, sync or `*`
    #[arg(long, short)]
    action: String,
    /// The name of an object in the project, or a glob
    #[arg(long, short)]
    object: String,
    /// Whether the action is allowed
    #[arg(long, short, default_value = "allow", value_parser = ["allow", "deny"])]
    permission: String,
    /// What kind of object
    #[arg(long, short, default_value = "applications")]
    resource: String,
}

impl Policy {
    fn line(&self) -> String {
        let Self { role: Role { project, name }, action, object, permission, resource } = self;
        format!("p, proj:{project}:{name}, {resource}, {action}, {project}/{object}, {permission}")
    }
}

impl Role {
    fn is(&self, role: &Value) -> bool {
        role.text("name") == self.name
    }

    fn find(&self, project: &Value) -> Result<Value> {
        let role = project.list("spec.roles").iter().find(|role| self.is(role)).cloned();
        role.with_context(|| {
            format!("there is no role {}; `headway proj role list {}` lists them", self.name, self.project)
        })
    }

    /// With the tokens of the status too.
    async fn read(&self, client: &Client) -> Result<Value> {
        let project = client.get(route!("projects", self.project)).await?;
        let mut role = self.find(&project)?;
        for token in project.at("status.jwtTokensByRole")[&self.name].list("items") {
            role.include("jwtTokens", token.clone());
        }
        Ok(role)
    }

    async fn change(&self, client: &Client, edit: impl Fn(&mut Value) -> bool) -> Result<bool> {
        let edit = |project: &mut Value| {
            let mut role = self.find(project)?;
            let is_changed = edit(&mut role);
            project.put("spec.roles", role, |known| self.is(known));
            Ok(is_changed)
        };
        change(&self.project, client, edit).await
    }
}

pub async fn run(command: Command, client: &Client) -> Result<()> {
    match command {
        Command::Create { role, description } => {
            let new = json!({"name": role.name, "description": description});
            let add =
                |project: &mut Value| Ok(role.find(project).is_err() && project.include("spec.roles", new.clone()));
            let is_new = change(&role.project, client, add).await?;
            say!("Role '{}' {}", role.name, if is_new { "created" } else { "already exists" });
        }
        Command::List { project, listed } => {
            let project = client.get(route!("projects", project)).await?;
            let row = |role: &Value| row![role.text("name"), role.text("description")];
            listed.output.print(project.list("spec.roles"), "ROLE-NAME,DESCRIPTION", 0, row);
        }
        Command::Get(role) => {
            let role = role.read(client).await?;
            say!("Role Name:     {}\nDescription:   {}", role.text("name"), role.text("description"));
            say!("Policies:\n{}\nGroups:", role.texts("policies").join("\n"));
            role.texts("groups").iter().for_each(|group| say!("  - {group}"));
            say!("JWT Tokens:");
            let row = |it: &Value| row![it.number("iat"), unix_time(it.number("iat")), expiry(it.number("exp"))];
            table("ID,ISSUED-AT,EXPIRES-AT", role.list("jwtTokens").iter().map(row));
        }
        Command::Delete(role) => {
            client.confirm(&format!("Delete the role {}", role.name))?;
            let existed =
                change(&role.project, client, |it| Ok(it.exclude("spec.roles", |known| role.is(known)))).await?;
            say!("Role '{}' {}", role.name, if existed { "deleted" } else { "does not exist in project" });
        }
        Command::AddPolicy(policy) => {
            policy.role.change(client, |role| role.include("policies", policy.line())).await?;
        }
        Command::RemovePolicy(policy) => {
            let is_same = |known: &Value| known.text("").replace(' ', "") == policy.line().replace(' ', "");
            if !policy.role.change(client, |role| role.exclude("policies", is_same)).await? {
                note!("warning: nothing has changed, since the role has no rule `{}`", policy.line());
            }
        }
        Command::AddGroup(Membership { role, group }) => {
            let is_new = role.change(client, |role| role.include("groups", group.as_str())).await?;
            say!("Group '{group}' {} role '{}'", if is_new { "added to" } else { "already present in" }, role.name);
        }
        Command::RemoveGroup(Membership { role, group }) => {
            let existed = role.change(client, |role| role.exclude("groups", |known| *known == group)).await?;
            say!("Group '{group}' {} role '{}'", if existed { "removed from" } else { "not present in" }, role.name);
        }
        Command::CreateToken { role, expires_in, id, token_only } => {
            let request = json!({"expiresIn": expires_in, "id": id.unwrap_or_default()});
            let reply = client.post(route!("projects", role.project, "roles", role.name, "token"), &request).await?;
            let (token, claims) = (reply.text("token"), sso::claims(reply.text("token")));
            if token_only {
                say!("{token}");
            } else {
                say!("Create token succeeded for {}.\n  ID: {}", claims.text("sub"), claims.text("jti"));
                say!(
                    "  Issued At: {}\n  Expires At: {}",
                    unix_time(claims.number("iat")),
                    expiry(claims.number("exp"))
                );
                say!("  Token: {token}");
            }
        }
        Command::ListTokens { role, unixtime } => {
            let row = |it: &Value| match unixtime {
                true => row![it.text("id"), it.number("iat"), it.number("exp")],
                false => row![it.text("id"), unix_time(it.number("iat")), expiry(it.number("exp"))],
            };
            match role.read(client).await?.list("jwtTokens") {
                [] => say!("No tokens for {}.{}", role.project, role.name),
                tokens => table("ID,ISSUED AT,EXPIRES AT", tokens.iter().map(row)),
            }
        }
        Command::DeleteToken { role, token } => {
            let known = role.read(client).await?;
            let is_named = |it: &&Value| it.text("id") == token || token.parse() == Ok(it.number("iat"));
            let named: Vec<_> = known.list("jwtTokens").iter().filter(is_named).collect();
            ensure!(named.len() < 2, "{} tokens were issued at {token}; give the id of one", named.len());
            let found =
                named.first().with_context(|| format!("the role has no token {token}; `list-tokens` lists them"))?;
            client.confirm(&format!("Revoke the token {token}"))?;
            let route = route!("projects", role.project, "roles", role.name, "token", found.number("iat").to_string());
            client.delete(route.with("id", found.text("id"))).await?;
        }
    }
    Ok(())
}
