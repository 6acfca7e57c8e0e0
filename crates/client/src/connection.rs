//! Which server to talk to, and as whom: from flags, variables and the config file.

use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use bytes::Bytes;
use futures::future::LocalBoxFuture;
use futures::{FutureExt, StreamExt, TryStreamExt};
use headway_model::repository::Access;
use http::{HeaderMap, HeaderName, HeaderValue, Method, Request, Response, header};
use reqwest::redirect;
use serde_json::Value;

use crate::api::{Body, Client, Transport};
use crate::config::{Config, Profile};
use crate::fields::Fields;
use crate::{Host, input, sso};

/// What `argocd login --port-forward` stores as the server.
const PORT_FORWARD: &str = "port-forward";

#[derive(Clone, clap::Args)]
#[command(next_help_heading = "Connection")]
pub struct Connection {
    /// The server's address, as HOST[:PORT] [default: that of the current context]
    #[arg(id = "api_server", long = "server", global = true, env = "ARGOCD_SERVER", value_name = "SERVER")]
    pub(crate) server: Option<String>,
    /// The token to log in with [default: that of the context]
    #[arg(long, global = true, env = "ARGOCD_AUTH_TOKEN", hide_env_values = true, value_name = "TOKEN")]
    pub(crate) auth_token: Option<String>,
    /// Use this context in place of the current one
    #[arg(long, global = true, value_name = "NAME")]
    argocd_context: Option<String>,
    /// Use no server, only a kubeconfig
    #[arg(long, global = true)]
    pub(crate) core: bool,
    /// Do not verify the server's certificate
    #[arg(long, global = true)]
    insecure: bool,
    /// Use HTTP without TLS
    #[arg(long, global = true)]
    plaintext: bool,
    /// The file of contexts and tokens [default: ~/.config/argocd/config]
    #[arg(long, global = true, value_name = "FILE", hide_short_help = true)]
    config: Option<PathBuf>,
    /// Trust this certificate, or the ones that it has signed
    #[arg(long, global = true, value_name = "FILE", hide_short_help = true)]
    server_crt: Option<String>,
    /// A certificate to show to the server
    #[arg(long, global = true, value_name = "FILE", hide_short_help = true)]
    client_crt: Option<String>,
    /// The key of --client-crt
    #[arg(long, global = true, value_name = "FILE", hide_short_help = true)]
    client_crt_key: Option<String>,
    /// Send `NAME: VALUE` with each request; may be repeated
    #[arg(long, short = 'H', global = true, value_delimiter = ',', hide_short_help = true)]
    header: Vec<String>,
    /// The path under which a proxy serves the API
    #[arg(long, global = true, value_name = "PATH", hide_short_help = true)]
    pub(crate) grpc_web_root_path: Option<String>,
    /// How often to try again when the server cannot be reached
    #[arg(long, global = true, default_value_t = 0, value_name = "COUNT", hide_short_help = true)]
    http_retry_max: u32,
    /// Ask before removing anything [default: as `headway configure` has set it]
    #[arg(long, global = true, hide_short_help = true, value_name = "BOOL")]
    #[arg(num_args = 0..=1, require_equals = true, default_missing_value = "true")]
    pub(crate) prompts_enabled: Option<bool>,
    #[command(flatten)]
    pub(crate) kube: Kube,
    #[arg(long, global = true, hide = true)]
    port_forward: bool,
    #[arg(long, global = true, hide = true)]
    port_forward_namespace: Option<String>,
    #[arg(long, global = true, hide = true)]
    grpc_web: bool,
    /// These name parts of Argo CD, or set a log that these commands do not keep.
    #[arg(long = "loglevel", global = true, hide = true, aliases = [
        "logformat", "controller-name", "server-name", "repo-server-name", "redis-name", "redis-haproxy-name",
        "redis-compress",
    ])]
    without_effect: Vec<String>,
}

#[derive(Clone, clap::Args)]
pub struct Kube {
    /// The kubeconfig for --core [default: $KUBECONFIG, else ~/.kube/config]
    #[arg(long, global = true, env = "HEADWAY_KUBECONFIG", value_name = "FILE", hide_short_help = true)]
    pub kubeconfig: Option<PathBuf>,
    /// The kubeconfig's context for --core
    #[arg(long, global = true, value_name = "NAME", hide_short_help = true)]
    pub kube_context: Option<String>,
    /// The namespace that Headway runs in, for --core [default: the context's, else argocd]
    #[arg(long, short = 'n', global = true, env = "HEADWAY_NAMESPACE", value_name = "NAME", hide_short_help = true)]
    pub control_namespace: Option<String>,
}

impl Connection {
    pub(crate) fn config(&self) -> Result<Config> {
        Config::read(self.config.as_deref())
    }

    pub(crate) fn address(&self) -> Option<&str> {
        self.server.as_deref().filter(|address| !address.is_empty())
    }

    /// Whether a flag or a variable, and not only the config file, says which API to use.
    pub fn is_named(&self) -> bool {
        self.core || self.address().is_some() || self.argocd_context.is_some()
    }

    /// A stored token goes only to the server that issued it.
    pub(crate) fn stored_profile(&self, config: &Config) -> Result<Profile> {
        let chosen = config.profile(self.argocd_context.as_deref().unwrap_or(config.current()));
        let Some(address) = self.address() else { return chosen };
        let chosen = if self.argocd_context.is_some() { Some(chosen?) } else { chosen.ok() };
        let others = config.contexts().iter().filter_map(|context| config.profile(context.text("name")).ok());
        let known = chosen.into_iter().chain(others).find(|it| is_at(&it.server, address));
        Ok(known.unwrap_or_else(|| config.profile_for("", host_of(address))))
    }

    /// Flags come before what is stored.
    pub(crate) fn overlay(&self, mut profile: Profile) -> Result<Profile> {
        ensure!(
            !self.port_forward
                && self.port_forward_namespace.as_deref().is_none_or(str::is_empty)
                && profile.server.text("server") != PORT_FORWARD,
            "--port-forward is not supported; use --core, which needs only the kubeconfig, or `kubectl port-forward`"
        );
        let server = &mut profile.server;
        let is_plain = self.plaintext || self.address().is_some_and(|address| address.starts_with("http://"));
        for (key, is_set) in [("insecure", self.insecure), ("plain-text", is_plain), ("grpc-web", self.grpc_web)] {
            server.set_some(key, is_set.then_some(true));
        }
        if self.address().is_some_and(|address| address.starts_with("https://")) {
            server.unset("plain-text");
        }
        server.set_some("grpc-web-root-path", self.grpc_web_root_path.as_deref());
        for (key, file) in [
            ("certificate-authority-data", &self.server_crt),
            ("client-certificate-data", &self.client_crt),
            ("client-certificate-key-data", &self.client_crt_key),
        ] {
            server.set_some(key, input::optional_text(file)?.map(|pem| BASE64_STANDARD.encode(pem)));
        }
        profile.user.set_some("auth-token", self.token());
        Ok(profile)
    }

    pub(crate) fn token(&self) -> Option<&str> {
        self.auth_token.as_deref().map(str::trim).filter(|token| !token.is_empty())
    }

    /// With a token that has been renewed if it had to be.
    pub(crate) async fn profile(&self) -> Result<Profile> {
        let mut config = self.config()?;
        let mut profile = self.overlay(self.stored_profile(&config)?)?;
        if self.token().is_none() && sso::needs_renewal(&profile) {
            let client = self.client(&profile.anonymous())?;
            let renewed = sso::renew(&client, &mut profile).await;
            renewed.context("the login has expired and cannot be renewed; run `headway relogin`")?;
            config.store_user(&profile.user);
            config.write()?;
        }
        Ok(profile)
    }

    pub(crate) async fn open(&self, host: &dyn Host) -> Result<Client> {
        if !self.core {
            let profile = self.profile().await?;
            if !profile.server.flag("core") {
                return self.client(&profile);
            }
        }
        Ok(Client { transport: host.core(&self.kube).await?, url: None, prompts: self.prompts() })
    }

    fn prompts(&self) -> bool {
        self.prompts_enabled
            .unwrap_or_else(|| self.config().is_ok_and(|config| config.document.flag("prompts-enabled")))
    }

    pub(crate) fn client(&self, profile: &Profile) -> Result<Client> {
        let server = &profile.server;
        let scheme = if server.flag("plain-text") { "http" } else { "https" };
        let url =
            format!("{scheme}://{}/{}", server.text("server"), server.text("grpc-web-root-path").trim_matches('/'));
        let url = url.trim_end_matches('/').to_owned();
        ensure!(url::Url::parse(&url).is_ok(), "{} is not an address; write HOST or HOST:PORT", server.text("server"));
        let mut headers = HeaderMap::new();
        for line in &self.header {
            let parse = |(name, value): (&str, &str)| {
                Some((HeaderName::try_from(name.trim()).ok()?, HeaderValue::try_from(value.trim()).ok()?))
            };
            let (name, value) = line.split_once(':').and_then(parse).context("write --header as `NAME: VALUE`")?;
            headers.append(name, value);
        }
        if let token @ [_, ..] = profile.user.text("auth-token").as_bytes() {
            let value = HeaderValue::from_bytes(&[b"Bearer ".as_slice(), token].concat());
            headers.insert(header::AUTHORIZATION, value.context("the token holds characters that no token has")?);
        }
        let remote = Remote { http: http_client(profile)?, url: url.clone(), headers, retries: self.http_retry_max };
        Ok(Client { transport: Box::new(remote), url: Some(url), prompts: self.prompts() })
    }
}

impl Profile {
    pub fn anonymous(&self) -> Self {
        Self { user: Value::Null, ..self.clone() }
    }
}

pub fn host_of(address: &str) -> &str {
    address.trim_start_matches("https://").trim_start_matches("http://").trim_end_matches('/')
}

/// Over TLS, a port of 443 may be written or not.
fn is_at(server: &Value, address: &str) -> bool {
    let implied = if server.flag("plain-text") || address.starts_with("http://") { "" } else { ":443" };
    let [stored, given] = [server.text("server"), host_of(address)].map(|it| it.strip_suffix(implied).unwrap_or(it));
    stored == given
}

pub fn http_client(Profile { server, .. }: &Profile) -> Result<reqwest::Client> {
    let pem = |key| -> Result<Option<String>> {
        let bytes = BASE64_STANDARD.decode(server.text(key)).with_context(|| format!("`{key}` is not Base64"))?;
        Ok((!bytes.is_empty()).then(|| String::from_utf8_lossy(&bytes).into_owned()))
    };
    let identity = match (pem("client-certificate-data")?, pem("client-certificate-key-data")?) {
        (Some(certificate), Some(key)) => Some(format!("{certificate}\n{key}")),
        (None, None) => None,
        _ => bail!("--client-crt and --client-crt-key go together"),
    };
    let ca_certificates = pem("certificate-authority-data")?.map(Into::into);
    let access = Access { insecure: server.flag("insecure"), ca_certificates, ..Access::default() };
    let tls = headway_source::http::tls_settings(&access, identity.as_deref()).ok();
    let tls = tls.context("cannot set up TLS; --server-crt, --client-crt and --client-crt-key must be PEM files")?;
    let builder = reqwest::Client::builder()
        .user_agent(concat!("headway/", env!("CARGO_PKG_VERSION")))
        .connect_timeout(Duration::from_secs(15))
        .redirect(redirect::Policy::none())
        .tls_backend_preconfigured(tls);
    builder.build().context("cannot set up TLS")
}

#[derive(Debug, thiserror::Error)]
pub enum Unreachable {
    #[error("the certificate of {0} cannot be verified; pass --server-crt FILE, or --insecure to go on regardless")]
    Untrusted(String),
    #[error("{0} does not speak TLS; pass --plaintext if it runs with --insecure")]
    WithoutTls(String),
    #[error("cannot reach {0}; check the address and that the server runs, or use --core")]
    Other(String),
}

struct Remote {
    http: reqwest::Client,
    url: String,
    headers: HeaderMap,
    retries: u32,
}

impl Remote {
    fn explain(&self, error: reqwest::Error) -> anyhow::Error {
        let is_handshake = error.is_connect() && self.url.starts_with("https:");
        let cause = anyhow::Error::from(error).root_cause().to_string();
        let says = |words: &[&str]| is_handshake && words.iter().any(|word| cause.contains(word));
        let kind = match () {
            () if says(&["certificate"]) => Unreachable::Untrusted,
            () if says(&["corrupt message", "handshake eof", "reset by peer"]) => Unreachable::WithoutTls,
            () => Unreachable::Other,
        };
        anyhow::Error::msg(cause).context(kind(self.url.clone()))
    }
}

pub fn body_of(response: reqwest::Response) -> Body {
    response.bytes_stream().map_err(|error| error.without_url().into()).boxed_local()
}

impl Transport for Remote {
    fn send(&self, request: Request<Bytes>) -> LocalBoxFuture<'_, Result<Response<Body>>> {
        async move {
            let mut retries = self.retries;
            loop {
                let outgoing = self.http.request(request.method().clone(), format!("{}{}", self.url, request.uri()));
                let outgoing = outgoing.headers(request.headers().clone()).headers(self.headers.clone());
                let result = outgoing.body(request.body().clone()).send().await;
                // A write that may have arrived is not sent twice.
                let may_repeat = match &result {
                    Ok(reply) => request.method() == Method::GET && matches!(reply.status().as_u16(), 502..=504),
                    Err(error) => request.method() == Method::GET || error.is_connect(),
                };
                if retries == 0 || !may_repeat {
                    let reply = result.map_err(|error| self.explain(error))?;
                    return Ok(Response::builder().status(reply.status()).body(body_of(reply))?);
                }
                retries -= 1;
                tokio::time::sleep(Duration::from_secs(1)).await;
            }
        }
        .boxed_local()
    }
}

#[test]
fn the_usual_port_may_be_left_out() {
    let (secure, plain) =
        (serde_json::json!({"server": "a:443"}), serde_json::json!({"server": "a", "plain-text": true}));
    assert!(is_at(&secure, "a") && is_at(&secure, "https://a/") && is_at(&plain, "a"));
    assert!(!is_at(&secure, "a:8443") && !is_at(&secure, "http://a") && !is_at(&plain, "a:443"));
}
