//! Clients for one set of trust and proxy settings, shared by all repositories that have those settings.

use std::sync::LazyLock;
use std::time::Duration;

use headway_model::repository::Access;
use headway_model::{Digest, Digester};
use quick_cache::sync::Cache;
use reqwest::{Client, ClientBuilder, NoProxy, Proxy, redirect};
use rustls::ClientConfig;

use super::HttpError;
use super::tls::{NO_TLS, Trust};

const BAD_PROXY: HttpError = HttpError::Setup("`proxy` is no http:// or https:// URL; correct the Secret");

/// A client holds the system's certificates, which are slow to read and large to keep.
static KNOWN: LazyLock<Cache<Digest, Clients>> = LazyLock::new(|| Cache::new(128));

#[derive(Clone)]
pub(super) struct Clients {
    /// Presents the client certificate, if there is one.
    pub identified: Client,
    pub anonymous: Client,
}

impl Clients {
    pub fn for_access(access: &Access) -> Result<Self, HttpError> {
        let identity = access
            .credential
            .as_ref()
            .filter(|credential| !credential.tls_client_certificate.is_empty() || !credential.tls_client_key.is_empty())
            .map(|credential| format!("{}\n{}", credential.tls_client_certificate, credential.tls_client_key.expose()));
        let key = Digester::default()
            .part([u8::from(access.insecure)])
            .part(access.ca_certificates.as_deref().unwrap_or_default())
            .part(access.proxy.expose())
            .part(&access.no_proxy)
            .part(identity.as_deref().unwrap_or_default());
        KNOWN.get_or_insert_with(&key.finish(), || {
            let trust = Trust::new(access)?;
            let anonymous = build(access, trust.settings(None)?)?;
            let identified = match identity {
                Some(pem) => build(access, trust.settings(Some(&pem))?)?,
                None => anonymous.clone(),
            };
            Ok(Self { identified, anonymous })
        })
    }

    pub fn without_proxy() -> Result<Self, HttpError> {
        let tls = Trust::new(&Access::default())?.settings(None)?;
        let client = builder(tls).no_proxy().build().map_err(|_| NO_TLS)?;
        Ok(Self { identified: client.clone(), anonymous: client })
    }
}

fn build(access: &Access, tls: ClientConfig) -> Result<Client, HttpError> {
    proxy(access)?.into_iter().fold(builder(tls), ClientBuilder::proxy).build().map_err(|_| NO_TLS)
}

fn builder(tls: ClientConfig) -> ClientBuilder {
    Client::builder()
        .user_agent(concat!("headway/", env!("CARGO_PKG_VERSION")))
        .redirect(redirect::Policy::none())
        // Some servers call a `.tgz` gzip-encoded, and its digest is that of the bytes as they are sent.
        .no_gzip()
        .pool_idle_timeout(Duration::from_secs(20))
        .pool_max_idle_per_host(4)
        .tls_backend_preconfigured(tls)
}

/// None leaves the choice to `HTTPS_PROXY` and its kin.
fn proxy(access: &Access) -> Result<Option<Proxy>, HttpError> {
    let url = access.proxy.expose();
    if url.is_empty() {
        return Ok(None);
    }
    if url.split_once("://").is_some_and(|(scheme, _)| !matches!(scheme, "http" | "https")) {
        return Err(BAD_PROXY);
    }
    Ok(Some(Proxy::all(url).map_err(|_| BAD_PROXY)?.no_proxy(NoProxy::from_string(&access.no_proxy))))
}
