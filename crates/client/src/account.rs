//! `headway account`.

use anyhow::{Result, ensure};
use serde_json::{Value, json};

use crate::api::Client;
use crate::fields::Fields;
use crate::output::{Format, Listed, Shown, field, table, unix_time};
use crate::{Connection, Exit, Host, input, login, sso};

/// What Argo CD hashes with.
const BCRYPT_COST: u32 = 10;

#[derive(clap::Subcommand)]
pub enum Command {
    /// List the local accounts
    List(Listed),
    /// Show an account and its tokens
    Get {
        #[command(flatten)]
        account: Account,
        #[command(flatten)]
        listed: Listed,
    },
    /// Show who you are logged in as
    #[command(alias = "whoami")]
    GetUserInfo(Shown),
    /// Say whether you may do something, as in `can-i sync applications 'default/*'`
    CanI { action: String, resource: String, subresource: String },
    /// Change a password
    UpdatePassword {
        #[command(flatten)]
        account: Account,
        /// Your own password [default: asked for]
        #[arg(long)]
        current_password: Option<String>,
        /// The account's new password [default: asked for]
        #[arg(long)]
        new_password: Option<String>,
    },
    /// Make an API token
    GenerateToken {
        #[command(flatten)]
        account: Account,
        /// How long it is valid, as in 12h or 7d; 0s is for ever
        #[arg(long, short, default_value = "0s", value_parser = input::lifetime, value_name = "DURATION")]
        expires_in: u64,
        /// What to call it [default: a random id]
        #[arg(long)]
        id: Option<String>,
    },
    /// Revoke an API token
    DeleteToken {
        #[command(flatten)]
        account: Account,
        id: String,
    },
    /// Print the token of your login
    SessionToken {
        /// Also say whose it is, and until when
        #[arg(long, short, value_parser = ["json"])]
        output: Option<String>,
    },
    /// Print the hash of a password, for argocd-secret
    Bcrypt {
        /// [default: asked for]
        #[arg(long)]
        password: Option<String>,
    },
}

#[derive(clap::Args)]
pub struct Account {
    /// The account [default: your own]
    #[arg(long, short)]
    account: Option<String>,
}

impl Account {
    async fn name(self, client: &Client) -> Result<String> {
        if let Some(name) = self.account {
            return Ok(name);
        }
        let user = client.get(route!("session", "userinfo")).await?;
        ensure!(user.flag("loggedIn"), "you are not logged in; run `headway login`, or pass --account");
        Ok(user.text("username").to_owned())
    }
}

pub async fn run(command: Command, connection: &Connection, host: &dyn Host) -> Result<()> {
    let open = async || connection.open(host).await;
    match command {
        Command::List(Listed { output }) => {
            let row = |it: &Value| row![it.text("name"), it.flag("enabled"), it.texts("capabilities").join(", ")];
            output.print(&open().await?.items(route!("account")).await?, "NAME,ENABLED,CAPABILITIES", 0, row);
        }
        Command::Get { account, listed } => {
            let client = open().await?;
            let account = client.get(route!("account", account.name(&client).await?)).await?;
            listed.output.print_one(&account, account.text("name"), || describe(&account));
        }
        Command::GetUserInfo(Shown { output }) => {
            let user = open().await?.get(route!("session", "userinfo")).await?;
            output.print(&user, || {
                say!("Logged In: {}", user.flag("loggedIn"));
                if user.flag("loggedIn") {
                    let groups = user.texts("groups").join(",");
                    say!("Username: {}\nIssuer: {}\nGroups: {groups}", user.text("username"), user.text("iss"));
                }
            });
        }
        Command::CanI { action, resource, subresource } => {
            let answer = open().await?.get(route!("account", "can-i", resource, action, subresource)).await?;
            say!("{}", answer.text("value"));
        }
        Command::UpdatePassword { account, current_password, new_password } => {
            update_password(account, current_password, new_password, &open().await?, connection).await?;
        }
        Command::GenerateToken { account, expires_in, id } => {
            let (client, request) = (open().await?, json!({"expiresIn": expires_in, "id": id.unwrap_or_default()}));
            let reply = client.post(route!("account", account.name(&client).await?, "token"), &request).await?;
            say!("{}", reply.text("token"));
        }
        Command::DeleteToken { account, id } => {
            let client = open().await?;
            client.confirm(&format!("Revoke the token {id}"))?;
            client.delete(route!("account", account.name(&client).await?, "token", id)).await?;
        }
        Command::SessionToken { output } => session_token(&connection.profile().await?.user, output.is_some())?,
        Command::Bcrypt { password } => {
            let hash = bcrypt::hash_with_result(input::secret(password, "Password")?, BCRYPT_COST)?;
            crate::output::write(&hash.format_for_version(bcrypt::Version::TwoA));
        }
    }
    Ok(())
}

fn session_token(user: &Value, as_json: bool) -> Result<()> {
    let (token, claims) = (user.text("auth-token"), sso::claims(user.text("auth-token")));
    ensure!(!token.is_empty(), Exit(1, "you are not logged in; run `headway login`".to_owned()));
    let is_current = claims["exp"].as_i64().is_none_or(|expiry| expiry > jiff::Timestamp::now().as_second());
    ensure!(is_current, Exit(1, "the login has expired; run `headway relogin`".to_owned()));
    let account = login::local_account(&claims);
    let details = json!({
        "type": if account.is_some() { "local" } else { "sso" },
        "issuer": claims["iss"],
        "username": account.as_deref().unwrap_or(claims.text("sub")),
        "token": token,
        "has_refresh_token": user.has("refresh-token"),
        "issued_at": claims["iat"].as_i64().map(unix_time),
        "expires_at": claims["exp"].as_i64().map(unix_time),
    });
    let format = if as_json { Format::Json } else { Format::Wide };
    format.print(&details.without_nulls(), || say!("{token}"));
    Ok(())
}

fn describe(account: &Value) {
    field("Name:", account.text("name"));
    field("Enabled:", account.flag("enabled"));
    field("Capabilities:", account.texts("capabilities").join(", "));
    say!("\nTokens:");
    let row =
        |token: &Value| row![token.text("id"), unix_time(token.number("issuedAt")), expiry(token.number("expiresAt"))];
    match account.list("tokens") {
        [] => say!("NONE"),
        tokens => table("ID,ISSUED AT,EXPIRING AT", tokens.iter().map(row)),
    }
}

pub fn expiry(seconds: i64) -> String {
    match seconds {
        0 => "never".to_owned(),
        _ if seconds < jiff::Timestamp::now().as_second() => format!("{} (expired)", unix_time(seconds)),
        _ => unix_time(seconds),
    }
}

async fn update_password(
    account: Account,
    current: Option<String>,
    new: Option<String>,
    client: &Client,
    connection: &Connection,
) -> Result<()> {
    let stored = if client.url.is_some() { Some(connection.profile().await?) } else { None };
    let own = stored.as_ref().and_then(|profile| login::local_account(&sso::claims(profile.user.text("auth-token"))));
    let name = account.name(client).await?;
    let current =
        if own.is_some() { input::secret(current, "Your current password")? } else { current.unwrap_or_default() };
    let password = input::secret(new.clone(), &format!("The new password of {name}"))?;
    ensure!(input::secret(new, "The new password again")? == password, "the two passwords differ; nothing was changed");
    let request = json!({"name": name, "currentPassword": current, "newPassword": password});
    client.put(route!("account", "password"), &request).await?;
    say!("Password updated");

    // The change has ended every login of the account.
    let Some(mut profile) = stored.filter(|_| own.as_ref() == Some(&name) && connection.token().is_none()) else {
        return Ok(());
    };
    let request = json!({"username": name, "password": password});
    let session = connection.client(&profile.anonymous())?.post(route!("session"), &request).await?;
    profile.user.set("auth-token", session.text("token"));
    login::keep_token(connection, &profile)
}
