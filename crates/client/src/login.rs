//! `login`, `relogin`, `logout`, `context` and `configure`.

use std::io::{IsTerminal, stdin};

use anyhow::{Context, Result, ensure};
use serde_json::{Value, json};

use crate::api::Refusal;
use crate::config::Profile;
use crate::connection::{Connection, Unreachable, host_of};
use crate::fields::{Fields, either};
use crate::{Host, input, output, sso};

/// What `argocd` calls the server and the context of `--core`.
const CORE: &str = "kubernetes";

#[derive(clap::Args)]
pub struct Login {
    /// The server, as HOST[:PORT]
    #[arg(value_name = "SERVER")]
    address: Option<String>,
    /// What to call the context [default: the server's address]
    #[arg(long)]
    name: Option<String>,
    /// The local account [default: asked for]
    #[arg(long, conflicts_with = "sso")]
    username: Option<String>,
    /// Log in with a browser, at the server's identity provider
    #[arg(long, conflicts_with = "password")]
    sso: bool,
    /// Do not offer to go on if TLS fails
    #[arg(long)]
    skip_test_tls: bool,
    #[command(flatten)]
    credentials: Credentials,
}

#[derive(clap::Args)]
pub struct Credentials {
    /// The account's password [default: asked for, or read from standard input]
    #[arg(long)]
    password: Option<String>,
    #[command(flatten)]
    browser: sso::Browser,
}

#[derive(clap::Args)]
pub struct Logout {
    /// [default: the current context]
    context: Option<String>,
}

#[derive(clap::Args)]
pub struct Switch {
    /// The context to switch to; `-` is the one before
    context: Option<String>,
    /// Forget the context instead
    #[arg(long, requires = "context")]
    delete: bool,
}

pub async fn login(args: Login, mut connection: Connection, host: &dyn Host) -> Result<()> {
    let config = connection.config()?;
    connection.server = args.address.or(connection.server);
    let address = if connection.core { Some(CORE) } else { connection.address().map(host_of) };
    let address = address.context("name the server, as in `headway login HOST:PORT`, or pass --core")?;
    let usual_name = match connection.grpc_web_root_path.as_deref().unwrap_or_default().trim_matches('/') {
        "" => address.to_owned(),
        path => format!("{address}/{path}"),
    };
    let mut profile = config.profile_for(either(args.name.as_deref().unwrap_or_default(), &usual_name), address);
    // How to connect is said anew at each login, so that a later one can be stricter.
    ["insecure", "plain-text", "core", "grpc-web-root-path"].iter().for_each(|key| profile.server.unset(key));
    if connection.core {
        host.core(&connection.kube).await?;
        profile.server.set("core", true);
    } else {
        profile = connection.overlay(profile)?;
        // A script may pipe in a `y`, unless the pipe is there for its password.
        let can_answer = stdin().is_terminal() || args.credentials.password.is_some();
        reach(&connection, &mut profile, can_answer && !args.skip_test_tls).await?;
        let username = if args.sso { None } else { Some(args.username.map_or_else(|| input::ask("Username"), Ok)?) };
        sign_in(&connection, &mut profile, username, args.credentials).await?;
    }
    let mut config = connection.config()?;
    config.store(&profile);
    config.document.set("current-context", profile.name.as_str());
    config.write()?;
    say!("Context '{}' updated", profile.name);
    Ok(())
}

/// So that nobody types a password for a server that cannot be reached.
async fn reach(connection: &Connection, profile: &mut Profile, may_ask: bool) -> Result<()> {
    let Err(error) = connection.client(&profile.anonymous())?.get(route!("settings")).await else { return Ok(()) };
    let (key, question) = match error.downcast_ref() {
        Some(Unreachable::Untrusted(url)) => {
            ("insecure", format!("The certificate of {url} cannot be verified. Go on?"))
        }
        Some(Unreachable::WithoutTls(url)) => ("plain-text", format!("{url} does not speak TLS. Go on without?")),
        _ => return Err(error),
    };
    ensure!(may_ask && input::agrees(&question), error);
    profile.server.set(key, true);
    Ok(())
}

/// With no `username`, at the identity provider.
async fn sign_in(
    connection: &Connection,
    profile: &mut Profile,
    username: Option<String>,
    with: Credentials,
) -> Result<()> {
    let client = connection.client(&profile.anonymous())?;
    match username {
        Some(username) => {
            let request = json!({"username": username, "password": input::secret(with.password, "Password")?});
            profile.user.set("auth-token", client.post(route!("session"), &request).await?.text("token"));
            profile.user.unset("refresh-token");
        }
        None => sso::log_in(&client, profile, &with.browser).await?,
    }
    let claims = sso::claims(profile.user.text("auth-token"));
    say!("'{}' logged in successfully", either(claims.text("email"), either(claims.text("name"), claims.text("sub"))));
    Ok(())
}

/// The name of the local account that a token with these claims is for.
pub fn local_account(claims: &Value) -> Option<String> {
    claims.text("sub").split(':').next().filter(|_| claims.text("iss") == "argocd").map(str::to_owned)
}

pub async fn relogin(credentials: Credentials, connection: Connection) -> Result<()> {
    let stored = connection.stored_profile(&connection.config()?)?;
    let claims = sso::claims(stored.user.text("auth-token"));
    ensure!(!claims.is_null(), "there is no login to repeat; run `headway login`");
    let (mut profile, username) = (connection.overlay(stored)?, local_account(&claims));
    say!("Relogging in as '{}'", username.as_deref().unwrap_or(either(claims.text("email"), claims.text("sub"))));
    sign_in(&connection, &mut profile, username, credentials).await?;
    keep_token(&connection, &profile)
}

pub fn keep_token(connection: &Connection, profile: &Profile) -> Result<()> {
    let mut config = connection.config()?;
    config.store_user(&profile.user);
    config.write()?;
    say!("Context '{}' updated", profile.name);
    Ok(())
}

pub async fn logout(Logout { context }: Logout, mut connection: Connection) -> Result<()> {
    let mut config = connection.config()?;
    let mut profile = context.map_or_else(|| connection.stored_profile(&config), |name| config.profile(&name))?;
    ensure!(!profile.name.is_empty(), "you are not logged in to {}", profile.server.text("server"));
    connection.auth_token = None;
    if !profile.user.text("auth-token").is_empty() {
        let client = connection.client(&connection.overlay(profile.clone())?)?;
        match client.delete(route!("session")).await {
            Err(error) if Refusal::status_of(&error) != Some(401) => {
                note!("warning: the token is forgotten, but stays valid until it expires: {error}");
            }
            _ => {}
        }
    }
    profile.user.unset("auth-token");
    profile.user.unset("refresh-token");
    config.store_user(&profile.user);
    config.write()?;
    say!("Logged out from '{}'", profile.name);
    Ok(())
}

pub fn configure(connection: &Connection) -> Result<()> {
    let mut config = connection.config()?;
    ensure!(!config.contexts().is_empty(), "there is no context yet; run `headway login SERVER`");
    config.document.set_some("prompts-enabled", connection.prompts_enabled);
    config.write()?;
    say!("Successfully updated the following configuration settings:");
    say!("prompts-enabled: {}", config.document.flag("prompts-enabled"));
    Ok(())
}

pub fn switch(Switch { context, delete }: Switch, connection: &Connection) -> Result<()> {
    let mut config = connection.config()?;
    let Some(mut name) = context else {
        ensure!(!config.contexts().is_empty(), "there is no context yet; run `headway login SERVER`");
        let mark = |context: &Value| if context.text("name") == config.current() { "*" } else { "" };
        let rows = config.contexts().iter().map(|it| row![mark(it), it.text("name"), it.text("server")]);
        output::table("CURRENT,NAME,SERVER", rows);
        return Ok(());
    };
    if name == "-" {
        name = std::fs::read_to_string(config.previous_context_file()).context("there is no context to go back to")?;
    }
    let (profile, before) = (config.profile(&name)?, config.current().to_owned());
    if delete {
        config.remove(&profile);
        config.write()?;
        say!("Context '{name}' deleted");
    } else if before == name {
        say!("Already at context '{name}'");
    } else {
        config.document.set("current-context", name.as_str());
        config.write()?;
        std::fs::write(config.previous_context_file(), before)?;
        say!("Switched to context '{name}'");
    }
    Ok(())
}
