//! Logging in at the server's OpenID Connect provider: the code flow with PKCE, and a callback on loopback.

use std::collections::BTreeMap;
use std::net::Ipv4Addr;
use std::process::Stdio;
use std::time::Duration;

use anyhow::{Context, Result, anyhow, bail, ensure};
use base64::Engine;
use base64::prelude::BASE64_URL_SAFE_NO_PAD as BASE64;
use futures::StreamExt;
use futures::stream::FuturesUnordered;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::net::{TcpListener, TcpStream};
use url::{Url, form_urlencoded};

use crate::api::{Client, collect};
use crate::config::Profile;
use crate::connection::{body_of, http_client};
use crate::fields::{Fields, either};

const USER_PATIENCE: Duration = Duration::from_secs(600);
const PROVIDER_PATIENCE: Duration = Duration::from_secs(30);
const MAX_VISITS: usize = 32;

#[derive(clap::Args)]
pub struct Browser {
    /// The local port that the provider sends the browser back to
    #[arg(long, default_value_t = 8085, value_name = "PORT")]
    sso_port: u16,
    /// With `=false`, only print the address to open
    #[arg(long, default_value = "true", num_args = 0..=1, require_equals = true, default_missing_value = "true")]
    sso_launch_browser: Option<bool>,
    /// How the browser reaches that port [default: http://localhost:PORT]
    #[arg(long, value_name = "URL")]
    callback: Option<String>,
}

/// Not verified: that is the server's job. Null if it is no JWT.
pub fn claims(token: &str) -> Value {
    let payload = token.split('.').nth(1).and_then(|payload| BASE64.decode(payload).ok());
    payload.and_then(|bytes| serde_json::from_slice(&bytes).ok()).unwrap_or_default()
}

pub fn needs_renewal(Profile { user, .. }: &Profile) -> bool {
    let expiry = claims(user.text("auth-token"))["exp"].as_i64();
    !user.text("refresh-token").is_empty() && expiry.is_some_and(|it| it < jiff::Timestamp::now().as_second() + 10)
}

struct Provider {
    http: reqwest::Client,
    /// The server's `oidcConfig`.
    settings: Value,
    discovery: Value,
}

impl Provider {
    async fn of(client: &Client, profile: &Profile) -> Result<Self> {
        let server = client.get(route!("settings")).await?;
        let settings = if !server.text("oidcConfig.issuer").is_empty() {
            server["oidcConfig"].clone()
        } else if !server.list("dexConfig.connectors").is_empty() {
            let issuer = format!("{}/api/dex", server.text("url").trim_end_matches('/'));
            json!({"issuer": issuer, "clientID": "argo-cd-cli", "scopes": ["openid", "profile", "email", "groups", "federated:id"]})
        } else {
            bail!("the server has no single sign-on; log in with --username, or set `oidc.config` in argocd-cm")
        };
        let (http, issuer) = (http_client(profile)?, settings.text("issuer").trim_end_matches('/'));
        let discovery = fetch(http.get(format!("{issuer}/.well-known/openid-configuration"))).await;
        let discovery = discovery.with_context(|| format!("cannot ask the identity provider {issuer}"))?;
        Ok(Self { http, settings, discovery })
    }

    fn client_id(&self) -> &str {
        either(self.settings.text("cliClientID"), self.settings.text("clientID"))
    }

    fn scopes(&self) -> String {
        let mut scopes = self.settings.texts("scopes");
        if scopes.is_empty() {
            scopes = vec!["openid", "profile", "email", "groups"];
        }
        let offered = self.discovery.texts("scopes_supported");
        if (offered.is_empty() || offered.contains(&"offline_access")) && !scopes.contains(&"offline_access") {
            scopes.push("offline_access");
        }
        scopes.join(" ")
    }

    async fn redeem(&self, grant: &[(&str, &str)], user: &mut Value) -> Result<()> {
        let mut form = form_urlencoded::Serializer::new(String::new());
        let form = form.extend_pairs(grant).append_pair("client_id", self.client_id()).finish();
        let request = self.http.post(self.discovery.text("token_endpoint"));
        let tokens = fetch(request.header("content-type", "application/x-www-form-urlencoded").body(form)).await;
        let tokens = tokens.context("the identity provider gives no token")?;
        ensure!(tokens.has("id_token"), "the identity provider gives no ID token; the scopes must include openid");
        user.set("auth-token", tokens.text("id_token"));
        user.set_some("refresh-token", tokens["refresh_token"].as_str());
        Ok(())
    }
}

async fn fetch(request: reqwest::RequestBuilder) -> Result<Value> {
    let reply = request.timeout(PROVIDER_PATIENCE).send().await?;
    let status = reply.status();
    let body: Value = serde_json::from_slice(&collect(body_of(reply), 1 << 20).await?).unwrap_or_default();
    ensure!(status.is_success(), "it answers {status} {}", either(body.text("error_description"), body.text("error")));
    Ok(body)
}

fn random() -> Result<String> {
    let mut bytes = [0; 32];
    aws_lc_rs::rand::fill(&mut bytes).map_err(|_| anyhow!("the system gives no random numbers"))?;
    Ok(BASE64.encode(bytes))
}

pub async fn renew(client: &Client, profile: &mut Profile) -> Result<()> {
    let token = profile.user.text("refresh-token").to_owned();
    let grant = [("grant_type", "refresh_token"), ("refresh_token", &token)];
    Provider::of(client, profile).await?.redeem(&grant, &mut profile.user).await
}

pub async fn log_in(client: &Client, profile: &mut Profile, browser: &Browser) -> Result<()> {
    let provider = Provider::of(client, profile).await?;
    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, browser.sso_port)).await;
    let listener = listener.with_context(|| format!("cannot listen on port {}; see --sso-port", browser.sso_port))?;
    let origin = browser.callback.clone().unwrap_or(format!("http://localhost:{}", listener.local_addr()?.port()));
    let (callback, state, verifier) = (format!("{}/auth/callback", origin.trim_end_matches('/')), random()?, random()?);

    let url = Url::parse(provider.discovery.text("authorization_endpoint")).ok();
    let url = url.filter(|url| matches!(url.scheme(), "http" | "https"));
    let mut url = url.context("the identity provider names no web address to log in at")?;
    url.query_pairs_mut().extend_pairs([
        ("response_type", "code"),
        ("client_id", provider.client_id()),
        ("redirect_uri", &callback),
        ("scope", &provider.scopes()),
        ("state", &state),
        ("code_challenge", &BASE64.encode(Sha256::digest(&verifier))),
        ("code_challenge_method", "S256"),
        ("access_type", "offline"),
    ]);
    if let Some(claims) = provider.settings["idTokenClaims"].as_object().filter(|claims| !claims.is_empty()) {
        url.query_pairs_mut().append_pair("claims", &json!({"id_token": claims}).to_string());
    }
    say!("To log in, open this address in a browser: {url}");
    if browser.sso_launch_browser != Some(false) {
        let mut opener = tokio::process::Command::new(if cfg!(target_os = "macos") { "open" } else { "xdg-open" });
        // Where there is no browser, the address above will do.
        drop(opener.arg(url.as_str()).stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null()).spawn());
    }

    let code = tokio::time::timeout(USER_PATIENCE, receive_code(listener, &state)).await;
    let code = code.context("the browser has not come back; try again")??;
    let grant = [
        ("grant_type", "authorization_code"),
        ("code", &code),
        ("redirect_uri", &callback),
        ("code_verifier", &verifier),
    ];
    profile.user.unset("refresh-token");
    provider.redeem(&grant, &mut profile.user).await
}

/// Browsers open connections that they never use, so visits are served side by side.
async fn receive_code(listener: TcpListener, state: &str) -> Result<String> {
    let mut visits = FuturesUnordered::new();
    let query = loop {
        tokio::select! {
            accepted = listener.accept(), if visits.len() < MAX_VISITS => {
                visits.push(tokio::time::timeout(PROVIDER_PATIENCE, visit(accepted?.0, state)));
            }
            Some(visited) = visits.next() => if let Ok(Some(query)) = visited { break query },
        }
    };
    let cause = query.get("error_description").or(query.get("error")).map_or("it gives no reason", String::as_str);
    query.get("code").cloned().with_context(|| format!("the identity provider has refused the login: {cause}"))
}

/// The query, if this is the answer to our request.
async fn visit(mut socket: TcpStream, state: &str) -> Option<BTreeMap<String, String>> {
    let mut lines = BufReader::new((&mut socket).take(256 << 10)).lines();
    let request = lines.next_line().await.ok()??;
    while !lines.next_line().await.ok()??.is_empty() {}
    let query = request.split(' ').nth(1).and_then(|target| target.split_once('?')).unwrap_or_default().1;
    let query: BTreeMap<_, _> = form_urlencoded::parse(query.as_bytes()).into_owned().collect();
    let is_ours = query.get("state").is_some_and(|given| given == state);
    let (status, text) = match is_ours {
        true => ("200 OK", "You can close this page and go back to the terminal."),
        false => ("400 Bad Request", "This is not the login that the terminal waits for."),
    };
    let head = format!("HTTP/1.1 {status}\r\ncontent-type: text/plain\r\ncontent-length: {}\r\n\r\n", text.len());
    drop(socket.write_all((head + text).as_bytes()).await);
    is_ours.then_some(query)
}
